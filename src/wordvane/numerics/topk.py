"""Top-k selection."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_GROUP_SIZE = 8


class _Candidates[T: np.number](NamedTuple):
    """Entries of the score matrix, in coordinate format."""

    query_indices: NDArray[np.intp]
    column_indices: NDArray[np.intp]
    scores: NDArray[T]


class TopKSelector[T: np.number]:
    """The `k` highest scores seen so far for each query. Ties go to the lower column index."""

    def __init__(self, query_count: int, k: int) -> None:
        self._query_count = query_count
        self._k = k
        self._candidates: list[_Candidates[T]] = []
        self._pending_count = 0
        # Each query's k-th highest score at the last compaction.
        self._thresholds: NDArray[T] | None = None

    def add_scores(self, scores: NDArray[T], first_column: int = 0) -> None:
        """Add a (query_count, column_count) tile. Tiles must be added in column order."""
        if self._candidates and self._pending_count >= self._query_count * self._k:
            self.get_result()  # Compacts the candidates and raises the thresholds.
        column_count = scores.shape[1]
        if self._thresholds is not None:
            is_candidate = scores > self._thresholds
        elif column_count > self._k > 0:
            is_candidate = scores >= _estimate_thresholds(scores, self._k)
        else:
            is_candidate = np.ones(scores.shape, bool)
        queries, columns = np.divmod(np.flatnonzero(is_candidate), column_count)
        self._candidates.append(
            _Candidates(queries, columns + first_column, scores[queries, columns])
        )
        self._pending_count += len(queries)

    def merge(self, other: TopKSelector[T]) -> None:
        """Add the candidates of a selector that saw different columns for the same queries."""
        self._candidates += other._candidates

    def get_result(self) -> tuple[NDArray[np.intp], NDArray[T]]:
        """Return column indices and scores, best first, of shape (query_count, at most k)."""
        queries = np.concatenate([batch.query_indices for batch in self._candidates])
        columns = np.concatenate([batch.column_indices for batch in self._candidates])
        scores = np.concatenate([batch.scores for batch in self._candidates])
        order = np.lexsort((columns, -scores, queries))
        candidate_counts = np.bincount(queries, minlength=self._query_count)
        result_width = candidate_counts.min(initial=self._k)
        start_offsets = candidate_counts.cumsum() - candidate_counts
        selected = order[start_offsets[:, None] + np.arange(result_width)]
        top_columns, top_scores = columns[selected], scores[selected]
        self._candidates = [
            _Candidates(queries[selected].ravel(), top_columns.ravel(), top_scores.ravel())
        ]
        self._pending_count = 0
        if result_width == self._k:
            self._thresholds = top_scores[:, -1:]
        return top_columns, top_scores


def select_top_k[T: np.number](scores: NDArray[T], k: int) -> tuple[NDArray[np.intp], NDArray[T]]:
    """Return the indices and values of the `k` highest scores along the last axis, best first."""
    score_matrix = np.atleast_2d(scores)
    selector: TopKSelector[T] = TopKSelector(len(score_matrix), k)
    selector.add_scores(score_matrix)
    indices, values = selector.get_result()
    return (indices, values) if scores.ndim == 2 else (indices[0], values[0])


def _estimate_thresholds[T: np.number](scores: NDArray[T], k: int) -> NDArray[T]:
    """Return a tight lower bound on the k-th highest score of each row, as a column."""
    group_count = scores.shape[1] // _GROUP_SIZE
    if group_count >= 4 * k:
        # The maxima of groups of columns give a valid bound, and are cheaper to partition.
        groups = scores[:, : group_count * _GROUP_SIZE]
        scores = groups.reshape(len(scores), _GROUP_SIZE, group_count).max(axis=1)
    return np.partition(scores, -k)[:, -k, None]
