// Plotly does not avoid label collisions, so a scatter plot's labels are drawn on an SVG overlay
// and laid out again whenever the view changes. placement.js precedes this file in the same module.

const MIN_ARROW_LENGTH = 14;
const LEGEND_GAP = 10;

const plot = document.getElementById("plot");
const overlay = document.getElementById("words");
const tooltip = document.getElementById("tip");
const chart = plot.layout.meta;

/** Decode one of Plotly's base64 typed arrays. */
const decodeFloat32Array = ({ bdata }) =>
  new Float32Array(Uint8Array.from(atob(bdata), (byte) => byte.charCodeAt(0)).buffer);

/** Return {traceIndex, text, coordinates} for each row of the chart. */
function readPoints() {
  const points = [];
  for (const [traceIndex, { x, y, z, text, customdata }] of plot.data.entries()) {
    const columns = (z ? [x, y, z] : [x, y]).map(decodeFloat32Array);
    for (const [index, row] of customdata.entries()) {
      const coordinates = columns.map((column) => column[index]);
      points[row] = { traceIndex, text: text[index], coordinates };
    }
  }
  return points;
}

const points = readPoints();
const labeledRows = chart.labeled ?? [...points.keys()];
const getTrace = (row) => plot.data[points[row].traceIndex];
const isRowVisible = (row) => getTrace(row).visible !== "legendonly";
const getRowColor = (row) => (chart.isColored ? getTrace(row).marker.color : "#222");

function appendSvgElement(tag, attributes) {
  const element = document.createElementNS(overlay.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return overlay.appendChild(element);
}

const dotProduct = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const crossProduct = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const normalizeVector = (vector) => vector.map((value) => value / Math.hypot(...vector));
const toVector = ({ x, y, z }) => [x, y, z];

/**
 * Return a function from data coordinates to pixels.
 * During a drag, `pendingLayout` holds the changes that `plot.layout` does not have yet.
 */
function createProjector({ left, right, top, bottom }, pendingLayout) {
  const { scene } = plot.layout;
  const ranges = (scene ? ["xaxis", "yaxis", "zaxis"] : ["xaxis", "yaxis"]).map((axis) =>
    (scene ?? plot.layout)[axis].range.map(
      (limit, i) => pendingLayout[`${axis}.range[${i}]`] ?? limit,
    ),
  );
  // Maps each axis range to [-0.5, 0.5].
  const normalizeCoordinates = (coordinates) =>
    ranges.map(([min, max], i) => (coordinates[i] - min) / (max - min) - 0.5);
  const width = right - left;
  const height = bottom - top;
  const toPixel = (x, y) => [left + width / 2 + x, top + height / 2 - y];
  if (!scene) {
    return (coordinates) => {
      const [x, y] = normalizeCoordinates(coordinates);
      return toPixel(x * width, y * height);
    };
  }
  // The camera is orthographic, and its view is two scene units high.
  const camera = pendingLayout["scene.camera"] ?? scene.camera;
  const center = toVector(camera.center);
  const aspectRatio = toVector(scene.aspectratio);
  const viewAxis = normalizeVector(toVector(camera.eye).map((value, i) => value - center[i]));
  const horizontalAxis = normalizeVector(crossProduct(toVector(camera.up), viewAxis));
  const verticalAxis = crossProduct(viewAxis, horizontalAxis);
  return (coordinates) => {
    const position = normalizeCoordinates(coordinates).map(
      (value, i) => ((value * aspectRatio[i] - center[i]) * height) / 2,
    );
    return toPixel(dotProduct(position, horizontalAxis), dotProduct(position, verticalAxis));
  };
}

function placeLabels(bounds, getPixel) {
  const rows = labeledRows.filter(isRowVisible);
  const pixels = rows.map(getPixel);
  const [x, y] = [0, 1].map((axis) => pixels.map((pixel) => pixel[axis]));
  const { activeCount, candidates } = findLabelCandidates(
    { x, y },
    [bounds.left, bounds.top, bounds.right, bounds.bottom],
    { minCandidateCount: chart.maxLabels },
  );
  const labels = candidates.map((index) => {
    const row = rows[index];
    const font = `${chart.bold.includes(row) ? "bold 15px" : "13px"} system-ui, sans-serif`;
    return { row, text: points[row].text, font, x: x[index], y: y[index], radius: 4 };
  });
  const placer = new LabelPlacer(bounds);
  if (activeCount <= chart.maxLabels) placer.placeRequiredLabels(labels);
  else labels.forEach((label) => placer.placeOptionalLabel(label, 3));
  return placer.placedLabels;
}

function drawArrow([x0, y0], [x1, y1]) {
  const length = Math.hypot(x1 - x0, y1 - y0);
  if (length <= MIN_ARROW_LENGTH) return;
  const degrees = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
  appendSvgElement("path", {
    d: `M6 0H${length - 7}m-8 -4l8 4l-8 4`,
    transform: `translate(${x0},${y0}) rotate(${degrees})`,
    stroke: "#777",
    fill: "none",
  });
}

function drawLabel({ row, text, font, x, y, left, right, baseline, leader }) {
  if (leader) {
    appendSvgElement("polyline", { points: [x, y, leader], stroke: "#222", opacity: 0.35 });
  }
  if (chart.isCloud) appendSvgElement("circle", { cx: x, cy: y, r: 2 });
  const style = `font: ${font}; fill: color-mix(in srgb, ${getRowColor(row)} 75%, #222)`;
  appendSvgElement("text", { x: (left + right) / 2, y: baseline, style }).textContent = text;
}

function drawOverlay(pendingLayout = {}) {
  const { l, r, t, b } = plot.layout.margin;
  const bounds = { left: l, right: plot.clientWidth - r, top: t, bottom: plot.clientHeight - b };
  const project = createProjector(bounds, pendingLayout);
  const getPixel = (row) => project(points[row].coordinates);
  const labels = placeLabels(bounds, getPixel);

  overlay.replaceChildren();
  overlay.style.clipPath = `inset(${t}px ${r}px ${b}px ${l}px)`;
  for (const rows of chart.spokes.filter((rows) => rows.every(isRowVisible))) {
    const stroke = getRowColor(rows[0]);
    appendSvgElement("polyline", { points: rows.map(getPixel), stroke, opacity: 0.25 });
  }
  for (const [from, to] of chart.arrows.filter((rows) => rows.every(isRowVisible))) {
    drawArrow(getPixel(from), getPixel(to));
  }
  labels.forEach(drawLabel);
}

/** Widen the right margin by the legend's rendered width, which depends on the reader's fonts. */
async function fitLegend() {
  const legend = plot.querySelector(".legend .bg");
  if (!legend) return;
  const margin = plot.layout.margin.r + Math.ceil(legend.getBBox().width) + LEGEND_GAP;
  await Plotly.relayout(plot, { "margin.r": margin, "legend.x": 1.01 });
}

await fitLegend();
for (const eventName of ["plotly_afterplot", "plotly_relayout", "plotly_restyle"]) {
  plot.on(eventName, () => drawOverlay());
}
plot.on("plotly_relayouting", drawOverlay);
// The overlay would cover Plotly's own tooltip.
plot.on("plotly_hover", (event) => (tooltip.textContent = points[event.points[0].customdata].text));
plot.on("plotly_unhover", () => (tooltip.textContent = ""));
addEventListener(
  "pointermove",
  ({ x, y }) => (tooltip.style.translate = `${x + 12}px ${y + 12}px`),
);
drawOverlay();
