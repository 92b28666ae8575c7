"""Greedy placement of non-overlapping point labels.

Lengths are in typographic points. A box is a row (left, bottom, right, top), and a line is a row
(x0, y0, x1, y1). A row of NaN is absent, and intersects nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MARKER_RADIUS = 3.5
# The distance between a point and an adjacent label.
_ADJACENT_GAP = 4.5
# The minimum horizontal and vertical distance between two labels.
_LABEL_PADDING = np.array([3.0, 0.6])
# A leader line costs less than covering a marker, or than lying next to another point's marker.
_LEADER_COST = 3.0
_DISTANCE_COST = 0.12
_AMBIGUITY_COST = 3.5
_CROSSING_COST = 5.0
_OCCLUSION_COST = 40.0


class LabelLayout(NamedTuple):
    """The box and the leader line of each label, both of shape (label_count, 4)."""

    boxes: NDArray[np.float64]
    leaders: NDArray[np.float64]


class _CandidateRing(NamedTuple):
    """Candidate label positions around a point.

    Attributes:
        offsets: The offset from the point to the label's edge.
        directions: The offset from that edge to the label's center, in label half-sizes.
        costs: The base cost of each candidate.
    """

    offsets: NDArray[np.float64]
    directions: NDArray[np.float64]
    costs: NDArray[np.float64]


def _make_ring(radii: tuple[float, ...], angle_count: int) -> _CandidateRing:
    grids = np.meshgrid(radii, np.arange(angle_count) / angle_count)
    radius, turn = (grid.ravel() for grid in grids)
    unit = np.column_stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)]).round(9)
    # In order of preference: right, above, left, below, then the diagonals.
    costs = 0.15 * (1 - unit[:, 0]) - 0.05 * unit[:, 1] + np.abs(unit.prod(axis=1))
    costs += np.where(radius > _ADJACENT_GAP, _LEADER_COST + _DISTANCE_COST * radius, 0)
    return _CandidateRing(
        offsets=unit * radius[:, np.newaxis],
        directions=unit / np.abs(unit).max(axis=1, keepdims=True),
        costs=costs,
    )


_ADJACENT_RING = _make_ring((_ADJACENT_GAP,), 16)
_ALL_RINGS = (
    _ADJACENT_RING,
    _make_ring((12, 19, 28, 40), 16),
    _make_ring(tuple(range(52, 200, 12)), 32),
)


def place_labels(
    anchors: NDArray[np.float64],
    *,
    sizes: NDArray[np.float64],
    bounds: NDArray[np.float64],
    obstacles: NDArray[np.float64],
    markers: NDArray[np.float64] | None,
    lines: NDArray[np.float64],
) -> LabelLayout:
    """Place a label for as many anchors as possible.

    Args:
        anchors: The labeled points, of shape (label_count, 2).
        sizes: The width and height of each label.
        bounds: The box that contains all labels.
        obstacles: Boxes that no label may overlap.
        markers: Points that labels avoid where possible. If None, the plot is crowded: a label is
            placed next to its anchor or not at all.
        lines: Lines that labels avoid where possible.
    """
    placer = _LabelPlacer(
        anchors,
        sizes=sizes,
        bounds=bounds,
        obstacles=obstacles,
        markers=np.empty((0, 2)) if markers is None else markers,
        lines=lines,
    )
    if markers is None:
        placer.place_adjacent()
    else:
        placer.place_with_leaders()
    return LabelLayout(boxes=placer.boxes[: len(anchors)], leaders=placer.lines[: len(anchors)])


class _LabelPlacer:
    """The state of a placement. `boxes` and `lines` start with one row for each label."""

    def __init__(
        self,
        anchors: NDArray[np.float64],
        *,
        sizes: NDArray[np.float64],
        bounds: NDArray[np.float64],
        obstacles: NDArray[np.float64],
        markers: NDArray[np.float64],
        lines: NDArray[np.float64],
    ) -> None:
        self._anchors = anchors
        self._half_sizes = sizes / 2
        self._bounds = bounds
        self._marker_boxes = _make_boxes(markers, _MARKER_RADIUS)
        unplaced = np.full((len(anchors), 4), np.nan)
        self.boxes = np.vstack([unplaced, obstacles])
        self.lines = np.vstack([unplaced, lines])

    def place_adjacent(self) -> None:
        """Label each uncovered anchor that has a free adjacent position, and keep it uncovered."""
        for index, marker_box in enumerate(_make_boxes(self._anchors, _MARKER_RADIUS)):
            is_covered = _find_overlaps(marker_box[np.newaxis], self.boxes).any()
            if not is_covered and self._move_label(index, (_ADJACENT_RING,)) < np.inf:
                self.boxes = np.vstack([self.boxes, marker_box])

    def place_with_leaders(self) -> None:
        """Label every anchor that has a free position at any distance."""
        indices = range(len(self._anchors))
        # Assign adjacent positions first, so that no label with a leader line occupies one.
        costs = [self._move_label(index, (_ADJACENT_RING,), _OCCLUSION_COST) for index in indices]
        # Two more passes move the labels that later leader lines cross.
        for index in [*np.flatnonzero(np.isinf(costs)), *indices, *indices]:
            if costs[index] > 1 or _find_crossings(self.lines, self.boxes[[index]]).any():
                costs[index] = self._move_label(index, _ALL_RINGS)

    def _move_label(
        self, index: int, rings: tuple[_CandidateRing, ...], max_cost: float = np.inf
    ) -> float:
        """Move a label to its cheapest free position, and return the cost (infinite if none)."""
        anchor, half_size, best_cost = self._anchors[index], self._half_sizes[index], np.inf
        self.boxes[index] = self.lines[index] = np.nan
        if not _is_inside(_make_boxes(anchor[np.newaxis], 0), self._bounds)[0]:
            return best_cost
        lines = self.lines[~np.isnan(self.lines[:, 0])]
        for ring in rings:
            if best_cost <= ring.costs.min():
                break
            centers = anchor + ring.offsets + ring.directions * half_size
            boxes = _make_boxes(centers, half_size)
            region = np.concatenate([boxes[:, :2].min(axis=0) - 8, boxes[:, 2:].max(axis=0) + 8])
            nearby_boxes = _select_overlapping(self.boxes, region)
            padded = _make_boxes(centers, half_size + _LABEL_PADDING)
            is_free = _is_inside(padded, self._bounds)
            is_free &= ~_find_overlaps(padded, nearby_boxes).any(axis=1)
            if not is_free.any():
                continue
            boxes, markers = boxes[is_free], _select_overlapping(self._marker_boxes, region)
            occlusion_counts = _find_overlaps(boxes, markers).sum(axis=1)
            costs = ring.costs[is_free] + _OCCLUSION_COST * occlusion_counts
            costs += _CROSSING_COST * _find_crossings(lines, boxes).sum(axis=0)
            leaders = np.full_like(boxes, np.nan)
            if ring is _ADJACENT_RING:
                is_other = np.abs(markers[:, :2] + _MARKER_RADIUS - anchor).max(axis=1) > 1e-6
                margins = _make_boxes(centers[is_free], half_size + 3)
                costs += _AMBIGUITY_COST * _find_overlaps(margins, markers[is_other]).sum(axis=1)
            else:
                leaders[:, :2] = anchor
                leaders[:, 2:] = anchor.clip(boxes[:, :2] - 0.5, boxes[:, 2:] + 0.5)
                costs += _CROSSING_COST * _find_crossings(leaders, nearby_boxes).sum(axis=1)
            cheapest = int(costs.argmin())
            if costs[cheapest] < min(best_cost, max_cost):
                best_cost = float(costs[cheapest])
                self.boxes[index], self.lines[index] = boxes[cheapest], leaders[cheapest]
        return best_cost


def _make_boxes(
    centers: NDArray[np.float64], half_size: NDArray[np.float64] | float
) -> NDArray[np.float64]:
    return np.hstack([centers - half_size, centers + half_size])


def _is_inside(boxes: NDArray[np.float64], bounds: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] >= bounds[:2]) & (boxes[:, 2:] <= bounds[2:])).all(axis=1))


def _select_overlapping(
    boxes: NDArray[np.float64], region: NDArray[np.float64]
) -> NDArray[np.float64]:
    return np.asarray(boxes[_find_overlaps(region[np.newaxis], boxes)[0]])


def _find_overlaps(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return whether each box of `first` overlaps each box of `second`."""
    left, bottom, right, top = first.T[:, :, np.newaxis]
    overlaps_in_x = (left < second[:, 2]) & (right > second[:, 0])
    return np.asarray(overlaps_in_x & (bottom < second[:, 3]) & (top > second[:, 1]))


def _find_crossings(lines: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return whether each line intersects each box, by the slab method."""
    shape = len(lines), len(boxes)
    entry_time, exit_time = np.zeros(shape), np.ones(shape)
    for axis in (0, 1):
        start = lines[:, axis, np.newaxis]
        delta = lines[:, axis + 2, np.newaxis] - start + 1e-9
        low, high = (boxes[:, axis] - start) / delta, (boxes[:, axis + 2] - start) / delta
        entry_time = np.maximum(entry_time, np.minimum(low, high))
        exit_time = np.minimum(exit_time, np.maximum(low, high))
    return entry_time < exit_time
