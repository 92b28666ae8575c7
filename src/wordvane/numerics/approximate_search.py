"""The approximate nearest neighbor of every row of a matrix, from an inverted file index."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordvane.numerics.dense import map_row_chunks, normalize_rows
from wordvane.numerics.topk import select_top_k
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_for, single_threaded_blas
from wordvane.utils.progress import track_progress

# Ranking the cells and searching them cost about the same at this multiple of sqrt(row_count).
_CELL_COUNT_FACTOR = 4
_MAX_CELL_COUNT = 1200
# Each row searches its nearest cells, up to this many and up to about this many candidate rows.
_MAX_PROBE_COUNT = 20
_MAX_CANDIDATE_COUNT = 900
_MIN_PROBE_COUNT = 2
_TRAINING_ROWS_PER_CELL = 20
_TRAINING_ITERATIONS = 3
_TILE_VALUES = 1 << 20
_CELLS_PER_BATCH = 128


def find_approximate_neighbors(
    normalized: NDArray[np.float32],
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Find each row's most similar other row within its nearest k-means cells.

    The work per row is bounded, so the recall falls slowly with the row count.

    Args:
        normalized: Unit-norm rows of shape (row_count, dimensions).

    Returns:
        Row indices and cosine similarities, of shape (row_count,). The similarity is -inf if the
        cells have no other row.
    """
    row_count = len(normalized)
    probes = _find_nearest_cells(normalized)
    probe_count = probes.shape[1]
    members_by_cell = _group_indices(probes[:, 0], int(probes.max()) + 1)
    slots_by_cell = _group_indices(probes.ravel(), len(members_by_cell))
    neighbors = np.arange(row_count).repeat(probe_count)
    cosines = np.full(len(neighbors), -np.inf, np.float32)

    def search_cell(cell: int) -> None:
        members, all_slots = members_by_cell[cell], slots_by_cell[cell]
        member_rows = normalized[members]
        for tile in make_slices(len(all_slots), _TILE_VALUES // len(members) + 1):
            slots = all_slots[tile]
            queries = slots // probe_count
            scores = normalized[queries] @ member_rows.T
            is_member = slots % probe_count == 0
            scores[is_member, np.searchsorted(members, queries[is_member])] = -np.inf
            best = scores.argmax(axis=1)
            neighbors[slots], cosines[slots] = members[best], scores[np.arange(len(best)), best]

    cells = np.unique(probes[:, 0]).tolist()
    with track_progress("Finding neighbors", len(cells)) as advance, single_threaded_blas():
        for batch in make_slices(len(cells), _CELLS_PER_BATCH):
            parallel_for(search_cell, cells[batch])
            advance(len(cells[batch]))
    best_slots = cosines.reshape(probes.shape).argmax(axis=1) + probe_count * np.arange(row_count)
    return neighbors[best_slots], cosines[best_slots]


def sum_rows_by_label(
    rows: NDArray[np.float32], labels: NDArray[np.integer], label_count: int
) -> NDArray[np.float32]:
    """Sum the `rows` that have each label, into an array of shape (label_count, dimensions)."""
    entries = np.ones(len(rows), np.float32), (labels, np.arange(len(rows)))
    return np.asarray(sparse.csr_array(entries, shape=(label_count, len(rows))) @ rows)


def _find_nearest_cells(normalized: NDArray[np.float32]) -> NDArray[np.intp]:
    """Fit k-means cells to a sample, and return the nearest cells of every row, nearest first."""
    row_count = len(normalized)
    cell_count = min(_CELL_COUNT_FACTOR * math.isqrt(row_count), _MAX_CELL_COUNT, row_count)
    affordable_count = _MAX_CANDIDATE_COUNT * cell_count // row_count
    probe_count = min(max(affordable_count, _MIN_PROBE_COUNT), _MAX_PROBE_COUNT)
    sample_rows = np.random.default_rng(0).permutation(row_count)
    sample = normalized[sample_rows[: _TRAINING_ROWS_PER_CELL * cell_count]]
    # k-means++ and full convergence would take longer than the search itself.
    centers = sample[:cell_count]
    for _ in range(_TRAINING_ITERATIONS):
        labels = _rank_cells(sample, centers, 1)[:, 0]
        centers = normalize_rows(sum_rows_by_label(sample, labels, cell_count))
    return _rank_cells(normalized, centers, probe_count)


def _rank_cells(
    rows: NDArray[np.float32], centers: NDArray[np.float32], count: int
) -> NDArray[np.intp]:
    return map_row_chunks(lambda chunk: select_top_k(chunk @ centers.T, count)[0], rows)


def _group_indices(labels: NDArray[np.intp], label_count: int) -> list[NDArray[np.intp]]:
    """Return the ascending indices at which each label occurs."""
    boundaries = np.bincount(labels, minlength=label_count).cumsum()[:-1]
    return np.split(np.argsort(labels, kind="stable"), boundaries)
