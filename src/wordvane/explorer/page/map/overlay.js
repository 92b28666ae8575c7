// The layer above the points: which points to highlight, and drawing primitives in CSS pixels.

const MIN_ARROW_LENGTH = 20;

export const NO_HIGHLIGHTS = { terms: [], neighbors: [], arrows: [], isSingleTerm: false };

/**
 * Return the indices in `words` of a query's terms and neighbors, omitting those not on the map.
 * An analogy also gets two `arrows`, each [from, to].
 */
export function findHighlights({ terms = [], neighbors }, words) {
  const findIndices = (items) => items.map(({ word }) => words.indexOf(word));
  const isOnMap = (index) => index >= 0;
  const positive = findIndices(terms.filter(({ weight }) => weight > 0));
  const negative = findIndices(terms.filter(({ weight }) => weight < 0));
  const neighborIndices = findIndices(neighbors);
  const isAnalogy = positive.length === 2 && negative.length === 1;
  const arrows = [
    [negative[0], positive[0]],
    [positive[1], neighborIndices[0]],
  ];
  return {
    terms: [...new Set([...positive, ...negative])].filter(isOnMap),
    neighbors: neighborIndices.filter(isOnMap),
    arrows: isAnalogy ? arrows.filter((arrow) => arrow.every(isOnMap)) : [],
    isSingleTerm: terms.length === 1,
  };
}

export class Painter {
  constructor(context, camera, palette) {
    this.context = context;
    this.camera = camera;
    this.palette = palette;
    Object.assign(context, { textBaseline: "middle", lineJoin: "round", lineCap: "round" });
  }

  /** Draw text with an outline in the background color. */
  drawText(text, x, y, color) {
    const { context, palette } = this;
    Object.assign(context, { strokeStyle: palette.background, lineWidth: 3, fillStyle: color });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }

  /** Draw a label in inverted colors: in its placed box, or else to the right of its point. */
  drawTooltip({ text, font, x, y, left = x + 10, top = y, bottom = y }) {
    const { context, palette } = this;
    const centerY = (top + bottom) / 2;
    Object.assign(context, { font, fillStyle: palette.foreground });
    context.beginPath();
    context.roundRect(left - 5, centerY - 11, context.measureText(text).width + 10, 22, 5);
    context.fill();
    context.fillStyle = palette.background;
    context.fillText(text, left, centerY);
  }

  /** Draw a polyline through `points`, given as x, y, x, y, ... or as [x, y] pairs. */
  drawLine(points, { color, width = 1, opacity = 1 }) {
    const { context } = this;
    Object.assign(context, { strokeStyle: color, lineWidth: width, globalAlpha: opacity });
    context.beginPath();
    const values = points.flat();
    for (let i = 0; i < values.length; i += 2) context.lineTo(values[i], values[i + 1]);
    context.stroke();
    context.globalAlpha = 1;
  }

  drawArrow([x0, y0], [x1, y1], color) {
    if (Math.hypot(x1 - x0, y1 - y0) < MIN_ARROW_LENGTH) return;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const getHeadPoint = (distance, rotation) => [
      x1 - distance * Math.cos(angle + rotation),
      y1 - distance * Math.sin(angle + rotation),
    ];
    const tip = getHeadPoint(9, 0);
    const points = [[x0, y0], tip, getHeadPoint(18, 0.27), tip, getHeadPoint(18, -0.27)];
    this.drawLine(points, { color, width: 1.8 });
  }

  drawMarker([x, y], radius, color, outlineColor = this.palette.background) {
    const { context } = this;
    Object.assign(context, { fillStyle: color, strokeStyle: outlineColor, lineWidth: 2.5 });
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.stroke();
    context.fill();
  }

  drawLasso(vertices, { isClosed }) {
    const { context, palette } = this;
    context.setLineDash([5, 5]);
    const points = isClosed ? [...vertices, vertices[0]] : vertices;
    this.drawLine(points, { color: palette.accent, width: 1.6 });
    context.setLineDash([]);
    Object.assign(context, { fillStyle: palette.accent, globalAlpha: 0.06 });
    context.fill("evenodd");
    context.globalAlpha = 1;
  }
}
