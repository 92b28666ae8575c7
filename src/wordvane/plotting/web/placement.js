// Collision-free label placement, shared by the HTML figures and the explorer. Units are pixels.
// A box is {left, right, top, bottom}. A label is {text, font, x, y, radius}. A placed label is
// also a box, and has a `baseline` and, if it is far from its point, the end of a `leader` line.

const GRID_CELL_SIZE = 14;
const ADJACENT_DISTANCE = 2;
const RING_SPACING = 14;
const RING_COUNT = 18;
const DIRECTION_COUNT = 16;
// Right, left, above and below, then the diagonals.
const ADJACENT_DIRECTIONS = [0, 8, 4, 12, 2, 10, 6, 14];
const CARDINAL_OFFSET_COUNT = 4;
// With more labels than this, trying every offset is too slow.
const MAX_EXHAUSTIVE_LABEL_COUNT = 120;
const LIMITED_OFFSET_COUNT = 40;

const measuringContext = document.createElement("canvas").getContext("2d");

function createOffset(distance, direction) {
  const angle = (2 * Math.PI * direction) / DIRECTION_COUNT;
  return { distance, unitX: Math.cos(angle), unitY: -Math.sin(angle) };
}

// Candidate label positions relative to a point, nearest first.
const OFFSETS = ADJACENT_DIRECTIONS.map((direction) => createOffset(ADJACENT_DISTANCE, direction));
for (let ring = 1; ring <= RING_COUNT; ring++) {
  for (let direction = 0; direction < DIRECTION_COUNT; direction++) {
    OFFSETS.push(createOffset(RING_SPACING * ring, direction));
  }
}

export const clamp = (value, min, max) => Math.min(max, Math.max(min, value));

export const createBoundingBox = (x, y, radius) => ({
  left: x - radius,
  right: x + radius,
  top: y - radius,
  bottom: y + radius,
});

/** Return whether two boxes overlap or are less than `margin` apart. */
export const isOverlapping = (a, b, margin = 0) =>
  a.left < b.right + margin &&
  b.left < a.right + margin &&
  a.top < b.bottom + margin &&
  b.top < a.bottom + margin;

/**
 * Select the points within the bounds that compete for a label: the first `minCandidateCount`
 * points that are not dimmed, then the first in each grid cell. `scale` is pixels per data unit.
 *
 * Returns the `candidates` (indices), `visibleCount` (points within the bounds) and `activeCount`
 * (visible points that `dimmedMask` does not mark).
 */
export function findLabelCandidates(
  { x, y },
  [minX, minY, maxX, maxY],
  { scale = 1, minCandidateCount, dimmedMask = null },
) {
  // The grid is anchored in data coordinates, so that labels are stable while a map is panned.
  const toCell = (value) => Math.floor((value * scale) / GRID_CELL_SIZE);
  const firstColumn = toCell(minX);
  const firstRow = toCell(minY);
  const columnCount = toCell(maxX) - firstColumn + 1;
  const rowCount = toCell(maxY) - firstRow + 1;
  const occupiedMask = new Uint8Array(columnCount * rowCount);
  const candidates = [];
  let visibleCount = 0;
  let activeCount = 0;
  for (let index = 0; index < x.length; index++) {
    if (x[index] < minX || x[index] > maxX || y[index] < minY || y[index] > maxY) continue;
    visibleCount++;
    if (dimmedMask?.[index]) continue;
    const cell = (toCell(y[index]) - firstRow) * columnCount + toCell(x[index]) - firstColumn;
    if (activeCount < minCandidateCount || !occupiedMask[cell]) candidates.push(index);
    activeCount++;
    occupiedMask[cell] = 1;
  }
  return { visibleCount, activeCount, candidates };
}

/** Greedy label placement within the box `bounds`, avoiding the boxes in `obstacles`. */
export class LabelPlacer {
  placedLabels = [];
  #bounds;
  #obstacles;

  constructor(bounds, obstacles = []) {
    this.#bounds = bounds;
    this.#obstacles = [...obstacles];
  }

  /** Place as many of `labels` as possible. Adjacent positions are assigned before distant ones. */
  placeRequiredLabels(labels) {
    const visibleLabels = labels.filter(({ x, y }) =>
      isOverlapping(createBoundingBox(x, y, 0), this.#bounds),
    );
    for (const { x, y, radius } of visibleLabels) {
      this.#obstacles.push(createBoundingBox(x, y, radius));
    }
    const remainingLabels = [];
    for (const label of visibleLabels) {
      if (!this.#placeLabel(label, ADJACENT_DIRECTIONS.length, 1)) remainingLabels.push(label);
    }
    const offsetCount =
      visibleLabels.length > MAX_EXHAUSTIVE_LABEL_COUNT ? LIMITED_OFFSET_COUNT : OFFSETS.length;
    for (const label of remainingLabels) this.#placeLabel(label, offsetCount, 1);
  }

  /** Place `label` only if it fits next to its point, at least `margin` from other labels. */
  placeOptionalLabel(label, margin) {
    const pointBox = createBoundingBox(label.x, label.y, label.radius);
    if (!this.#isFree(pointBox, margin)) return;
    if (this.#placeLabel(label, CARDINAL_OFFSET_COUNT, margin)) this.#obstacles.push(pointBox);
  }

  /** Try the first `offsetCount` offsets, and return whether the label was placed. */
  #placeLabel(label, offsetCount, margin) {
    const { text, font, x, y, radius } = label;
    measuringContext.font = font;
    const metrics = measuringContext.measureText(text);
    const ascent = Math.max(metrics.fontBoundingBoxAscent, metrics.actualBoundingBoxAscent);
    const descent = Math.max(metrics.fontBoundingBoxDescent, metrics.actualBoundingBoxDescent);
    const height = ascent + descent;
    for (const { distance, unitX, unitY } of OFFSETS.slice(0, offsetCount)) {
      const maxComponent = Math.max(Math.abs(unitX), Math.abs(unitY));
      const getEdgeOffset = (component, length) =>
        distance * component + (component / maxComponent) * (radius + length / 2) - length / 2;
      const left = x + getEdgeOffset(unitX, metrics.width);
      const top = y + getEdgeOffset(unitY, height);
      const box = { left, top, right: left + metrics.width, bottom: top + height };
      if (!this.#isWithinBounds(box) || !this.#isFree(box, margin)) continue;
      const leader =
        distance > ADJACENT_DISTANCE
          ? [clamp(x, left, box.right), clamp(y, top, box.bottom)]
          : null;
      this.placedLabels.push({ ...label, ...box, baseline: top + ascent, leader });
      return true;
    }
    return false;
  }

  #isFree(box, margin) {
    return (
      !this.placedLabels.some((label) => isOverlapping(box, label, margin)) &&
      !this.#obstacles.some((obstacle) => isOverlapping(box, obstacle))
    );
  }

  #isWithinBounds({ left, right, top, bottom }) {
    const bounds = this.#bounds;
    return left > bounds.left && right < bounds.right && top > bounds.top && bottom < bounds.bottom;
  }
}
