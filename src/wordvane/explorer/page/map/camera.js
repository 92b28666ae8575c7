// The visible part of the map. A position is [x, y, span]: the center of the viewport and the
// length of its shorter side, in map units.

import { computeExtent } from "./geometry.js";
import { clamp } from "./placement.js";

const ANIMATION_MS = 380;
const MAX_ZOOM_IN = 5000;
const MAX_ZOOM_OUT = 8;
// The pixels that `computeFit` reserves for labels.
const LABEL_MARGIN_X = 110;
const LABEL_MARGIN_Y = 60;
// The axes cover the left and bottom edges, so a fitted map is shifted by this many pixels.
const AXIS_OFFSET = 20;

const reducedMotionQuery = matchMedia("(prefers-reduced-motion: reduce)");
const easeOutCubic = (progress) => 1 - (1 - progress) ** 3;

export class Camera {
  x = 0;
  y = 0;
  span = 1;
  /** The viewport size in CSS pixels. */
  width = 1;
  height = 1;
  /** The span that fits the whole map, to which the zoom limits are relative. */
  defaultSpan = 1;
  #animationFrameId = 0;
  #animationTarget = null;
  #onMove;

  constructor(onMove) {
    this.#onMove = onMove;
  }

  /** Pixels per map unit. */
  get scale() {
    return Math.min(this.width, this.height) / this.span;
  }

  /** The position at the end of the running animation, or else the current position. */
  get targetPosition() {
    return this.#animationTarget ?? [this.x, this.y, this.span];
  }

  toScreen(x, y) {
    return [
      this.width / 2 + (x - this.x) * this.scale,
      this.height / 2 - (y - this.y) * this.scale,
    ];
  }

  toMap(left, top) {
    const { scale } = this;
    return [this.x + (left - this.width / 2) / scale, this.y - (top - this.height / 2) / scale];
  }

  /** Round a map coordinate to about the screen's resolution, which keeps URLs short. */
  roundCoordinate(value) {
    const [, , span] = this.targetPosition;
    return Number(value.toFixed(clamp(Math.ceil(4 - Math.log10(span)), 0, 100)));
  }

  /** Return the position that shows all the points, with a margin for their labels. */
  computeFit({ x, y }, paddingFactor = 1.1) {
    const [minX, maxX] = computeExtent(x);
    const [minY, maxY] = computeExtent(y);
    const shorterSide = Math.min(this.width, this.height);
    const getUsableRatio = (length, margin) => Math.max(length - margin, length / 2) / shorterSide;
    const minSpan = Math.max(
      (maxX - minX) / getUsableRatio(this.width, LABEL_MARGIN_X),
      (maxY - minY) / getUsableRatio(this.height, LABEL_MARGIN_Y),
    );
    const span = paddingFactor * minSpan || this.defaultSpan;
    const offset = (AXIS_OFFSET * span) / shorterSide;
    return [(minX + maxX) / 2 - offset, (minY + maxY) / 2 - offset, span];
  }

  jumpTo(position) {
    cancelAnimationFrame(this.#animationFrameId);
    this.#animationTarget = null;
    this.#setPosition(position);
  }

  animateTo(target) {
    if (reducedMotionQuery.matches) return this.jumpTo(target);
    cancelAnimationFrame(this.#animationFrameId);
    const start = [this.x, this.y, this.span];
    const startTime = performance.now();
    const advanceFrame = () => {
      const progress = (performance.now() - startTime) / ANIMATION_MS;
      if (progress >= 1) return this.jumpTo(target);
      const weight = easeOutCubic(progress);
      this.#setPosition(start.map((value, i) => value + (target[i] - value) * weight));
      this.#animationFrameId = requestAnimationFrame(advanceFrame);
    };
    this.#animationTarget = target;
    this.#animationFrameId = requestAnimationFrame(advanceFrame);
  }

  /** Move the map by an offset in pixels. */
  pan(deltaX, deltaY) {
    this.jumpTo([...this.toMap(this.width / 2 - deltaX, this.height / 2 - deltaY), this.span]);
  }

  /** Zoom by `factor`, keeping the map point at the pixel (left, top) fixed. */
  zoomAt(factor, left, top) {
    const [x, y] = this.toMap(left, top);
    const ratio = this.#clampSpan(this.span / factor) / this.span;
    this.jumpTo([x + (this.x - x) * ratio, y + (this.y - y) * ratio, this.span * ratio]);
  }

  zoom(factor) {
    const [x, y, span] = this.targetPosition;
    this.animateTo([x, y, this.#clampSpan(span / factor)]);
  }

  #clampSpan(span) {
    return clamp(span, this.defaultSpan / MAX_ZOOM_IN, this.defaultSpan * MAX_ZOOM_OUT);
  }

  #setPosition([x, y, span]) {
    Object.assign(this, { x, y, span: this.#clampSpan(span) });
    this.#onMove();
  }
}
