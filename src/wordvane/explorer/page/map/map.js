// The map canvas: the points, with labels and highlights above them. It redraws only on demand.

import { getSwatchColor } from "../theme.js";
import { drawAxes } from "./axes.js";
import { Camera } from "./camera.js";
import { findNearestPoint } from "./geometry.js";
import { NO_HIGHLIGHTS, Painter } from "./overlay.js";
import {
  clamp,
  createBoundingBox,
  findLabelCandidates,
  isOverlapping,
  LabelPlacer,
} from "./placement.js";
import { rasterizePoints } from "./points.js";

const POINT_HIT_RADIUS = 14;
const MARKER_HIT_RADIUS = 5;
const PIXELS_PER_MAJOR_LABEL = 20_000;
// With fewer active points than this, each is a candidate for a label in the major style.
const SPARSE_POINT_COUNT = 150;
const LASSO_POLL_MS = 50;
const LABEL_STYLES = {
  term: { font: "700 16px", radius: 5.5 },
  neighbor: { font: "600 13px", radius: 3.5 },
  major: { font: "500 13px", radius: 3 },
  minor: { font: "400 11.5px", radius: 2.5 },
};

/** Truncate a text of more than 32 code points. */
const truncateLabel = (text) => text.replace(/^(.{31}).{2,}/su, "$1…");

export class WordMap {
  /** The result of `loadMap`. */
  data = null;
  palette = null;
  highlights = NO_HIGHLIGHTS;
  hoveredIndex = -1;
  /** The selection polygon as x, y, x, y, ... */
  lasso = null;
  /** The [x, y] vertices of a lasso that is still being drawn. */
  pendingLasso = null;
  isCrosshairVisible = false;
  /** The color groups: {title, clusters, labels} and, when colored by a field, {field, ordered}. */
  legend = null;
  #placedLabels = [];
  #dimmedMask = null;
  #animationFrameId = 0;
  #pointImage = null;
  #pointImageInputs = [];
  #floatingElements;
  #onDraw;

  /**
   * Labels avoid `floatingElements`, which cover parts of the canvas. `onDraw` receives the index
   * of the point under the pointer or the crosshair, or -1.
   */
  constructor(canvas, floatingElements, { onCameraMove, onDraw }) {
    this.canvas = canvas;
    this.#floatingElements = floatingElements;
    this.#onDraw = onDraw;
    this.camera = new Camera(() => {
      this.update();
      onCameraMove();
    });
    new ResizeObserver(() => this.#updateViewportSize()).observe(canvas);
  }

  /** The color of each legend entry. */
  get legendColors() {
    const { legend, palette } = this;
    return legend?.clusters.map((_, index) => getSwatchColor(legend, index, palette)) ?? [];
  }

  setData(data) {
    this.legend = null;
    this.#dimmedMask = null;
    this.#placedLabels = [];
    this.#updateViewportSize();
    // `computeFit` falls back to `defaultSpan` if all points coincide.
    this.camera.defaultSpan = 1;
    const [, , span] = this.camera.computeFit(data);
    this.camera.defaultSpan = span;
    this.update({
      data,
      highlights: NO_HIGHLIGHTS,
      hoveredIndex: -1,
      lasso: null,
      pendingLasso: null,
    });
  }

  /** Wait until no lasso is being drawn. */
  async waitForLasso() {
    while (this.pendingLasso) await new Promise((resolve) => setTimeout(resolve, LASSO_POLL_MS));
  }

  /** Dim every point except those at `indices`. If `indices` is null, dim none. */
  dimAllExcept(indices) {
    this.#dimmedMask = indices && new Uint8Array(this.data.words.length).fill(1);
    for (const index of indices ?? []) this.#dimmedMask[index] = 0;
    this.update();
  }

  /** Assign `changes` to the public properties and schedule a redraw. */
  update(changes = {}) {
    Object.assign(this, changes);
    this.#animationFrameId ||= requestAnimationFrame(() => {
      this.#animationFrameId = 0;
      this.draw();
    });
  }

  /** Return the index of the point whose label or marker is at a pixel, or -1. */
  findPointAt(left, top) {
    if (!this.data) return -1;
    const pointerBox = createBoundingBox(left, top, 1);
    const label =
      this.#placedLabels.find((label) => isOverlapping(label, pointerBox)) ??
      this.#placedLabels.find(({ x, y }) => Math.hypot(x - left, y - top) < MARKER_HIT_RADIUS);
    const maxDistance = POINT_HIT_RADIUS / this.camera.scale;
    return label?.index ?? findNearestPoint(this.data, this.camera.toMap(left, top), maxDistance);
  }

  /**
   * Draw synchronously. `isExport` omits the hover state, ignores the floating elements, and labels
   * every point of a sparse view that it can. Returns the numbers of labels and of points in view.
   */
  draw({ pixelRatio = devicePixelRatio, isExport = false } = {}) {
    const { canvas, data, camera, palette, highlights } = this;
    if (!data) return;
    const bounds = [...camera.toMap(0, camera.height), ...camera.toMap(camera.width, 0)];
    const { visibleCount, activeCount, candidates } = findLabelCandidates(data, bounds, {
      scale: camera.scale,
      minCandidateCount: SPARSE_POINT_COUNT,
      dimmedMask: this.#dimmedMask,
    });
    const hasHighlights = highlights.terms.length + highlights.neighbors.length > 0;
    const opacity = hasHighlights ? 0.8 : 1;
    const image = this.#getPointImage(pixelRatio, { visibleCount, activeCount, opacity });
    if (canvas.width !== image.width) canvas.width = image.width;
    if (canvas.height !== image.height) canvas.height = image.height;
    const context = canvas.getContext("2d");
    context.reset();
    context.putImageData(image, 0, 0);
    context.scale(pixelRatio, pixelRatio);
    const activeIndex = this.isCrosshairVisible
      ? this.findPointAt(camera.width / 2, camera.height / 2)
      : this.hoveredIndex;
    this.#onDraw(activeIndex);
    const painter = new Painter(context, camera, palette);
    const obstacles = drawAxes(painter, data);
    if (!isExport) obstacles.push(...this.#getFloatingBoxes());
    this.#placedLabels = this.#placeLabels(obstacles, { candidates, activeCount, isExport });
    this.#drawLinks(painter);
    this.#drawLabels(painter, hasHighlights ? palette.muted : palette.foreground);
    this.#drawLasso(painter);
    if (!isExport) this.#drawHoverState(painter, activeIndex);
    Object.assign(canvas.dataset, { words: data.words.length, method: data.method });
    return { labelCount: this.#placedLabels.length, pointCount: visibleCount };
  }

  /** Return the rasterized points. The image is cached, so hovering does not rasterize again. */
  #getPointImage(pixelRatio, style) {
    const { data, camera, palette, legend } = this;
    const width = Math.round(camera.width * pixelRatio);
    const height = Math.round(camera.height * pixelRatio);
    if (this.#pointImage?.width !== width || this.#pointImage.height !== height) {
      this.#pointImage = new ImageData(width, height);
      this.#pointImageInputs = [];
    }
    const dimmedMask = this.#dimmedMask;
    const { x, y, span } = camera;
    const inputs = [data, dimmedMask, legend, palette, style.opacity, x, y, span];
    if (inputs.some((input, i) => input !== this.#pointImageInputs[i])) {
      rasterizePoints(this.#pointImage, data, camera, palette, {
        ...style,
        dimmedMask,
        colorIndices: legend?.labels,
        colors: this.legendColors,
      });
      this.#pointImageInputs = inputs;
    }
    return this.#pointImage;
  }

  #updateViewportSize() {
    this.camera.width = this.canvas.clientWidth || 1;
    this.camera.height = this.canvas.clientHeight || 1;
    this.update();
  }

  #getScreenPosition(index) {
    return this.camera.toScreen(this.data.x[index], this.data.y[index]);
  }

  #getFloatingBoxes() {
    return this.#floatingElements.map(({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) => ({
      left: offsetLeft,
      top: offsetTop,
      right: offsetLeft + offsetWidth,
      bottom: offsetTop + offsetHeight,
    }));
  }

  #createLabel(index, styleName) {
    const [x, y] = this.#getScreenPosition(index);
    const { font, radius } = LABEL_STYLES[styleName];
    const text = truncateLabel(this.data.getDisplayName(index));
    return { index, styleName, text, font: `${font} ${this.palette.fontFamily}`, x, y, radius };
  }

  #createHighlightLabels() {
    const { terms, neighbors } = this.highlights;
    return [
      ...terms.map((index) => this.#createLabel(index, "term")),
      ...neighbors.map((index) => this.#createLabel(index, "neighbor")),
    ];
  }

  /** Place the highlighted labels, then the candidates in order. Dense views get wider margins. */
  #placeLabels(obstacles, { candidates, activeCount, isExport }) {
    const { width, height } = this.camera;
    const bounds = { left: 2, top: 2, right: width - 2, bottom: height - 2 };
    const placer = new LabelPlacer(bounds, obstacles);
    const highlightLabels = this.#createHighlightLabels();
    placer.placeRequiredLabels(highlightLabels);
    if (isExport && activeCount < SPARSE_POINT_COUNT) {
      const isHighlighted = (index) => highlightLabels.some((label) => label.index === index);
      const indices = candidates.filter((index) => !isHighlighted(index));
      placer.placeRequiredLabels(indices.map((index) => this.#createLabel(index, "minor")));
      return placer.placedLabels;
    }
    const hasHighlights = highlightLabels.length > 0;
    const logDensity = Math.log10(activeCount / 300);
    const margin = hasHighlights ? clamp(12 * logDensity, 1, 30) : clamp(7 * logDensity, 1, 20);
    const maxMajorCount = hasHighlights ? 0 : (width * height) / PIXELS_PER_MAJOR_LABEL;
    for (const index of candidates) {
      const isMajor =
        placer.placedLabels.length < maxMajorCount || activeCount < SPARSE_POINT_COUNT;
      // A highlighted point is already an obstacle, so it cannot get a second label.
      placer.placeOptionalLabel(this.#createLabel(index, isMajor ? "major" : "minor"), margin);
    }
    return placer.placedLabels;
  }

  /** Draw the lines from a single term to its neighbors, or the arrows of an analogy. */
  #drawLinks(painter) {
    const { terms, neighbors, arrows, isSingleTerm } = this.highlights;
    const { accent, highlight } = this.palette;
    if (isSingleTerm && terms.length) {
      const origin = this.#getScreenPosition(terms[0]);
      for (const index of neighbors) {
        const line = [origin, this.#getScreenPosition(index)];
        painter.drawLine(line, { color: accent, opacity: 0.35 });
      }
    }
    for (const [from, to] of arrows) {
      painter.drawArrow(this.#getScreenPosition(from), this.#getScreenPosition(to), highlight);
    }
  }

  #drawLabels(painter, defaultTextColor) {
    const { legendColors, legend, palette } = this;
    // If color encodes a field, a highlight must not change it, so it becomes an outline.
    const highlightColors = legend?.field
      ? { term: palette.foreground, neighbor: palette.foreground }
      : { term: palette.highlight, neighbor: palette.accent };
    const markers = [...this.#placedLabels, ...this.#createHighlightLabels().reverse()];
    for (const { index, styleName, x, y, radius, leader } of markers) {
      if (leader) painter.drawLine([x, y, leader], { color: palette.muted, opacity: 0.6 });
      const groupColor = legendColors[legend?.labels[index]] ?? palette.point;
      if (legend?.field) painter.drawMarker([x, y], radius, groupColor, highlightColors[styleName]);
      else painter.drawMarker([x, y], radius, highlightColors[styleName] ?? groupColor);
    }
    for (const { text, styleName, font, left, top, bottom } of this.#placedLabels) {
      const color = highlightColors[styleName] ?? defaultTextColor;
      painter.context.font = font;
      painter.drawText(text, left, (top + bottom) / 2, color);
    }
  }

  #drawLasso(painter) {
    const { camera, lasso, pendingLasso } = this;
    const vertices = [];
    if (pendingLasso) {
      vertices.push(...pendingLasso);
      if (this.isCrosshairVisible) vertices.push([camera.x, camera.y]);
    } else if (lasso) {
      for (let i = 0; i < lasso.length; i += 2) vertices.push([lasso[i], lasso[i + 1]]);
    }
    if (!vertices.length) return;
    const screenVertices = vertices.map(([x, y]) => camera.toScreen(x, y));
    painter.drawLasso(screenVertices, { isClosed: !pendingLasso });
  }

  #drawHoverState(painter, index) {
    this.canvas.classList.toggle("keyboard-active", this.isCrosshairVisible);
    if (index < 0) return;
    const placedLabel = this.#placedLabels.find((label) => label.index === index);
    painter.drawTooltip(placedLabel ?? this.#createLabel(index, "neighbor"));
    painter.drawMarker(this.#getScreenPosition(index), 4, this.palette.foreground);
  }
}
