// Pointer and keyboard input on the map.

const MAX_CLICK_DISTANCE = 5;
const MAX_LASSO_VERTICES = 64;
const PAN_STEP = 60;
const FINE_PAN_STEP = 8;
const PIXELS_PER_WHEEL_LINE = 30;
const PAN_DIRECTIONS = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

const getPointerPosition = (event) => [event.offsetX, event.offsetY];
const computeDistance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

export class GestureHandler {
  isLassoMode = false;
  #map;
  #camera;
  #callbacks;
  /** The last position of each pressed pointer, by pointer id. */
  #pointerPositions = new Map();
  #dragDistance = 0;

  /** `callbacks` has onSelectPoint(index), onLasso(polygon) and onLassoModeChange(isLassoMode). */
  constructor(map, callbacks) {
    this.#map = map;
    this.#camera = map.camera;
    this.#callbacks = callbacks;
    const addListener = (type, listener) =>
      map.canvas.addEventListener(type, listener, { passive: false });
    addListener("pointerdown", (event) => this.#handlePointerDown(event));
    addListener("pointermove", (event) => this.#handlePointerMove(event));
    addListener("pointerup", (event) => this.#handlePointerUp(event));
    addListener("pointercancel", (event) => {
      this.#pointerPositions.delete(event.pointerId);
      map.update({ pendingLasso: null });
    });
    addListener("pointerleave", () => map.update({ hoveredIndex: -1 }));
    addListener("wheel", (event) => this.#handleWheel(event));
    addListener("keydown", (event) => this.#handleKeyDown(event));
    addListener("blur", () => map.update({ isCrosshairVisible: false }));
  }

  setLassoMode(isLassoMode) {
    this.isLassoMode = isLassoMode;
    this.#map.canvas.style.cursor = isLassoMode ? "crosshair" : "";
    this.#map.update({ pendingLasso: null, hoveredIndex: -1 });
    this.#callbacks.onLassoModeChange(isLassoMode);
  }

  /** Pan if the event's key is an arrow key, and return whether it was. */
  handleArrowKey({ key, shiftKey }) {
    if (!(key in PAN_DIRECTIONS)) return false;
    this.#map.canvas.focus();
    this.#map.update({ isCrosshairVisible: true });
    const step = shiftKey ? FINE_PAN_STEP : PAN_STEP;
    this.#camera.pan(...PAN_DIRECTIONS[key].map((sign) => sign * step));
    return true;
  }

  #handlePointerDown(event) {
    if (event.button !== 0) return;
    const position = getPointerPosition(event);
    this.#map.canvas.setPointerCapture(event.pointerId);
    this.#pointerPositions.set(event.pointerId, position);
    const isSinglePointer = this.#pointerPositions.size === 1;
    // A multi-touch gesture never counts as a click.
    this.#dragDistance = isSinglePointer ? 0 : Infinity;
    const startsLasso = isSinglePointer && (this.isLassoMode || event.shiftKey);
    const pendingLasso = startsLasso ? [this.#camera.toMap(...position)] : null;
    this.#map.update({ pendingLasso, isCrosshairVisible: false });
  }

  #handlePointerMove(event) {
    const map = this.#map;
    const camera = this.#camera;
    const positions = this.#pointerPositions;
    const current = getPointerPosition(event);
    const previous = positions.get(event.pointerId);
    if (!previous) return this.#updateHover(current);
    const pinchAnchor = [...positions.values()].find((position) => position !== previous);
    positions.set(event.pointerId, current);
    this.#dragDistance += computeDistance(current, previous);
    if (map.pendingLasso) {
      return map.update({ pendingLasso: [...map.pendingLasso, camera.toMap(...current)] });
    }
    camera.pan(...current.map((value, i) => (value - previous[i]) / positions.size));
    if (!pinchAnchor) return;
    const midpoint = current.map((value, i) => (value + pinchAnchor[i]) / 2);
    const factor =
      (computeDistance(current, pinchAnchor) || 1) / (computeDistance(previous, pinchAnchor) || 1);
    camera.zoomAt(factor, ...midpoint);
  }

  #updateHover(position) {
    if (this.isLassoMode) return;
    const map = this.#map;
    const hoveredIndex = map.findPointAt(...position);
    map.canvas.style.cursor = hoveredIndex < 0 ? "" : "pointer";
    if (hoveredIndex !== map.hoveredIndex) map.update({ hoveredIndex, isCrosshairVisible: false });
  }

  #handlePointerUp(event) {
    if (!this.#pointerPositions.delete(event.pointerId)) return;
    if (this.#map.pendingLasso) {
      this.#closeLasso(this.#map.pendingLasso);
    } else if (this.#dragDistance < MAX_CLICK_DISTANCE) {
      this.#callbacks.onSelectPoint(this.#map.findPointAt(...getPointerPosition(event)));
    }
  }

  #handleWheel(event) {
    event.preventDefault();
    const isInPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
    const pixels = event.deltaY * (isInPixels ? 1 : PIXELS_PER_WHEEL_LINE);
    // A touchpad pinch arrives as a wheel event with ctrlKey set and much smaller deltas.
    const factor = Math.exp(-pixels / (event.ctrlKey ? 100 : 450));
    this.#camera.zoomAt(factor, ...getPointerPosition(event));
  }

  #handleKeyDown(event) {
    const map = this.#map;
    const camera = this.#camera;
    const vertices = [...(map.pendingLasso ?? []), [camera.x, camera.y]];
    if (event.key === " " && this.isLassoMode) {
      map.update({ pendingLasso: vertices, isCrosshairVisible: true });
    } else if (event.key === "Enter" && this.isLassoMode) {
      this.#closeLasso(vertices.length > 2 ? vertices : this.#getViewportCorners());
    } else if (event.key === "Enter") {
      const index = map.findPointAt(camera.width / 2, camera.height / 2);
      map.update({ isCrosshairVisible: true });
      if (index >= 0) this.#callbacks.onSelectPoint(index);
    } else {
      return;
    }
    event.preventDefault();
  }

  #getViewportCorners() {
    const camera = this.#camera;
    const { width, height } = camera;
    return [
      camera.toMap(0, 0),
      camera.toMap(width, 0),
      camera.toMap(width, height),
      camera.toMap(0, height),
    ];
  }

  #closeLasso(vertices) {
    this.setLassoMode(false);
    if (vertices.length < 3) return;
    // The polygon is stored in the URL, so it is subsampled and rounded.
    const stride = Math.ceil(vertices.length / MAX_LASSO_VERTICES);
    const polygon = vertices.filter((_, index) => index % stride === 0).flat();
    this.#callbacks.onLasso(polygon.map((value) => this.#camera.roundCoordinate(value)));
  }
}
