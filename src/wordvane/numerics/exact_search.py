"""Exact nearest-neighbor search among the rows of a matrix.

Rows are ranked approximately in float32, and the few candidates are rescored in float64. A query
therefore has the same result alone, in a batch, and with the int8 prefilter.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError
from wordvane.numerics.dense import compute_row_norms, normalize_rows, safe_reciprocal
from wordvane.numerics.int8_batch_search import Int8BatchScanner, PackedQueries
from wordvane.numerics.int8_prefilter import Int8Prefilter
from wordvane.numerics.quantized_matrix import RowMatrix
from wordvane.numerics.topk import TopKSelector, select_top_k
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_map, resolve_worker_count, single_threaded_blas

Metric = Literal["cosine", "euclidean"]
METRICS: tuple[Metric, ...] = get_args(Metric)

# Cosines that differ by less than this may be misordered in float32.
_FLOAT32_ERROR = 2e-6
_EXTRA_CANDIDATES = 4
_MAX_QUERY_BATCH_SIZE = 1024
_TILE_VALUES = 1 << 20
# Scanning this many values takes about as long as importing Numba and building the prefilter.
_PREFILTER_THRESHOLD_VALUES = 2_000_000_000
# This many float32 products take about as long as importing Numba.
_INT8_BATCH_THRESHOLD_PRODUCTS = 40_000_000_000
# With fewer queries, or fewer rows per candidate, quantizing or rescoring outweighs the screening.
_INT8_BATCH_MIN_QUERIES = 32
_INT8_BATCH_MIN_ROWS_PER_CANDIDATE = 500
_CORRUPT_MODEL_MESSAGE = "the model file is corrupt: it contains NaN or infinity"


def compute_pair_scores(
    left: NDArray[np.floating], right: NDArray[np.floating], metric: Metric
) -> NDArray[np.float64]:
    """Compute cosine similarity or Euclidean distance along the last axis, with broadcasting."""
    left, right = left.astype(np.float64, copy=False), right.astype(np.float64, copy=False)
    if metric == "euclidean":
        differences = left - right
        scores = np.sqrt(np.vecdot(differences, differences))
    else:
        norm_products = np.sqrt(np.vecdot(left, left) * np.vecdot(right, right))
        dot_products = np.vecdot(left, right)
        # With this denominator a zero vector scores 0, and rounding never takes a cosine past 1.
        scores = dot_products / np.maximum(norm_products + 1e-300, abs(dot_products))
    return cast("NDArray[np.float64]", scores)


def check_scores(scores: NDArray[np.floating]) -> None:
    """Raise `FileError` if a (query_count, row_count) tile of scores reveals a non-finite row.

    Only rows that are read lazily from a file are unvalidated. Such a row affects every query, so
    checking the first is sufficient.
    """
    if np.isnan(scores[0]).any():
        raise FileError(_CORRUPT_MODEL_MESSAGE)


def find_nearest_excluding_self(
    matrix: NDArray[np.float32],
    queries: NDArray[np.floating],
    self_indices: NDArray[np.integer],
    k: int,
    norms: NDArray[np.float32] | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Find the `k` rows of `matrix` nearest to each query by cosine, excluding the query's own.

    Args:
        matrix: The rows to search, of shape (row_count, dimensions).
        queries: A matrix of shape (query_count, dimensions).
        self_indices: The row index to exclude for each query.
        k: The number of neighbors.
        norms: The row norms of `matrix`, if they are already known.

    Returns:
        Row indices and cosine similarities, nearest first, of shape (query_count, k).
    """
    index = ExactSearchIndex(matrix, compute_row_norms(matrix) if norms is None else norms)
    rows, cosines = index.find_nearest(queries, k + 1)
    retained = np.argsort(rows == self_indices[:, None], axis=1, kind="stable")[:, :k]
    return np.take_along_axis(rows, retained, 1), np.take_along_axis(cosines, retained, 1)


class ExactSearchIndex:
    """An exact nearest-neighbor index over the rows of a matrix, given their norms."""

    def __init__(self, matrix: RowMatrix, norms: NDArray[np.float32]) -> None:
        self._matrix = matrix
        self._norms = norms
        self._scanned_value_count = 0
        self._batch_product_count = 0
        self._prefilter: Int8Prefilter | None = None

    @cached_property
    def _inverse_norms(self) -> NDArray[np.float32]:
        return safe_reciprocal(self._norms)

    def build_prefilter(self) -> None:
        """Speed up single cosine queries on a large matrix, at the cost of 25% more memory."""
        if self._prefilter is None and self._matrix.size > _TILE_VALUES:
            self._prefilter = Int8Prefilter(self._matrix, self._inverse_norms)

    def find_nearest(
        self, queries: NDArray[np.floating], k: int, metric: Metric = "cosine"
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Find the `k` rows nearest to each query.

        Args:
            queries: A matrix of shape (query_count, dimensions).
            k: The number of neighbors.
            metric: The similarity or distance to rank by.

        Returns:
            Row indices and their cosine similarities or distances, nearest first, of shape
            (query_count, min(k, row_count)).
        """
        k = min(k, len(self._matrix))
        rows, scores = np.zeros((len(queries), k), np.int64), np.zeros((len(queries), k))
        if k == 0:
            return rows, scores
        is_cosine = metric == "cosine"
        find_candidates = self._find_cosine_candidates if is_cosine else self._find_l2_candidates
        batch_size = min(_MAX_QUERY_BATCH_SIZE, _TILE_VALUES // (k + 1) + 1)
        for batch in make_slices(len(queries), batch_size):
            candidates = np.sort(find_candidates(queries[batch], k))
            exact_scores = self._rescore(queries[batch], candidates, metric)
            order = np.argsort(-exact_scores if is_cosine else exact_scores, kind="stable")[:, :k]
            rows[batch] = np.take_along_axis(candidates, order, 1)
            scores[batch] = np.take_along_axis(exact_scores, order, 1)
        return rows, scores

    def find_best_by_ratio(
        self,
        queries: NDArray[np.floating],
        compute_ratio: Callable[[NDArray[np.floating]], NDArray[np.floating]],
        k: int,
    ) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
        """Find the `k` best rows by a multiplicative objective, such as 3CosMul.

        Args:
            queries: Unit-norm rows of shape (query_count, dimensions).
            compute_ratio: Maps cosines of shape (query_count, n) to n scores. It must be a product
                or quotient of the terms 1 + cosine, which the error bound assumes.
            k: The number of rows.

        Returns:
            Row indices and their scores, best first, of shape (1, k).
        """
        queries32 = queries.astype(np.float32)
        tiles = make_slices(len(self._matrix), _TILE_VALUES // queries.shape[1] + 1)
        cosines = np.hstack([self._compute_cosines(queries32, rows) for rows in tiles]).clip(-1, 1)
        check_scores(cosines)
        relative_error = 2 * len(queries) * _FLOAT32_ERROR / max(1 + cosines.min(), _FLOAT32_ERROR)
        approximate_scores = compute_ratio(cosines)
        _, top_scores = select_top_k(approximate_scores, k)
        candidates = np.flatnonzero(approximate_scores >= top_scores[-1] * (1 - relative_error))
        exact_cosines = self._rescore(queries, np.tile(candidates, (len(queries), 1)), "cosine")
        order, scores = select_top_k(compute_ratio(exact_cosines), k)
        return candidates[order][None], scores[None]

    def _find_cosine_candidates(self, queries: NDArray[np.floating], k: int) -> NDArray[np.intp]:
        queries64 = normalize_rows(queries.astype(np.float64))
        queries32 = queries64.astype(np.float32)
        if len(queries) == 1:
            self._scanned_value_count += self._matrix.size
            if self._scanned_value_count > _PREFILTER_THRESHOLD_VALUES:
                self.build_prefilter()
            if self._prefilter is not None:
                candidates = self._prefilter.find_candidates(queries32[0], k)
                if candidates is not None:
                    return candidates[None]
        candidate_count = k + _EXTRA_CANDIDATES
        if self._should_screen_batch(len(queries), candidate_count):
            rows, scores = self._screen_batch(queries32, candidate_count)
        else:
            rows, scores = self._scan_rows(self._compute_cosines, queries32, candidate_count)
        # If even the last extra candidate is within rounding of the k-th, float32 cannot decide.
        is_ambiguous = scores[:, k - 1] - scores[:, -1] < _FLOAT32_ERROR
        if rows.shape[1] < len(self._matrix) and is_ambiguous.any():
            rows[is_ambiguous], _ = self._scan_rows(
                self._compute_cosines, queries64[is_ambiguous], candidate_count
            )
        return rows

    def _should_screen_batch(self, query_count: int, k: int) -> bool:
        """Count the work of a batch, and return whether 8-bit screening would be faster."""
        min_row_count = k * _INT8_BATCH_MIN_ROWS_PER_CANDIDATE
        if query_count < _INT8_BATCH_MIN_QUERIES or len(self._matrix) < min_row_count:
            return False
        self._batch_product_count += query_count * self._matrix.size
        if self._batch_product_count < _INT8_BATCH_THRESHOLD_PRODUCTS:
            return False
        from wordvane.numerics.int8_tile_llvm import select_instruction_set

        return select_instruction_set() is not None

    def _screen_batch(
        self, queries: NDArray[np.float32], k: int
    ) -> tuple[NDArray[np.intp], NDArray[np.floating]]:
        """Compute the result of `_scan_rows` for cosines, with 8-bit screening."""
        packed_queries, inverse_norms = PackedQueries.from_vectors(queries), self._inverse_norms
        tile_queue = iter(make_slices(len(self._matrix), _TILE_VALUES // queries.shape[1] + 1))

        def scan_tiles(_: int) -> Int8BatchScanner:
            scanner = Int8BatchScanner(packed_queries, k)
            for rows in tile_queue:
                if not scanner.scan_rows(self._matrix[rows], inverse_norms[rows], rows.start):
                    raise FileError(_CORRUPT_MODEL_MESSAGE)
            return scanner

        scanners = list(parallel_map(scan_tiles, range(resolve_worker_count())))
        rows = np.hstack([scanner.rows for scanner in scanners])
        scores = np.hstack([scanner.scores for scanner in scanners])
        order = np.lexsort((rows, -scores))[:, :k]
        return np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)

    def _find_l2_candidates(self, queries: NDArray[np.floating], k: int) -> NDArray[np.intp]:
        # |q - x|² = |q|² - 2 q·x + |x|² cancels catastrophically far from the origin.
        center = queries.mean(axis=0, dtype=np.float64)

        def score_rows(doubled_queries: NDArray[np.floating], rows: slice) -> NDArray[np.floating]:
            tile = self._matrix[rows] - center
            return np.asarray(doubled_queries @ tile.T - np.vecdot(tile, tile))

        candidates, _ = self._scan_rows(score_rows, 2 * (queries - center), k + _EXTRA_CANDIDATES)
        return candidates

    def _compute_cosines(self, queries: NDArray[np.floating], rows: slice) -> NDArray[np.floating]:
        """Compute the cosines of unit-norm `queries` with `rows`, in the queries' precision."""
        tile, inverse_norms = self._matrix[rows], self._inverse_norms[rows]
        if queries.dtype == np.float64:
            return np.asarray(queries @ normalize_rows(tile.astype(np.float64)).T)
        # Scale the rows or the products, whichever is the smaller matrix.
        if len(queries) > tile.shape[1]:
            return np.asarray(queries @ (tile * inverse_norms[:, None]).T)
        return np.asarray(queries @ tile.T * inverse_norms)

    def _scan_rows(
        self,
        score_rows: Callable[[NDArray[np.floating], slice], NDArray[np.floating]],
        queries: NDArray[np.floating],
        k: int,
    ) -> tuple[NDArray[np.intp], NDArray[np.floating]]:
        """Select the `k` highest-scoring rows from each tile of scores while it is in the cache."""
        tiles = make_slices(len(self._matrix), _TILE_VALUES // max(queries.shape) + 1)
        tile_queue = iter(tiles)  # All threads share this iterator, which balances the load.

        def scan_tiles(_: int) -> TopKSelector[np.floating]:
            selector: TopKSelector[np.floating] = TopKSelector(len(queries), k)
            for rows in tile_queue:
                with np.errstate(invalid="ignore"):
                    scores = score_rows(queries, rows)
                check_scores(scores)
                selector.add_scores(scores, rows.start)
            return selector

        thread_count = min(resolve_worker_count(), len(tiles))
        with single_threaded_blas():
            merged, *other_selectors = parallel_map(scan_tiles, range(thread_count))
        for selector in other_selectors:
            merged.merge(selector)
        return merged.get_result()

    def _rescore(
        self, queries: NDArray[np.floating], candidates: NDArray[np.intp], metric: Metric
    ) -> NDArray[np.float64]:
        """Score each query against its own row of `candidates`, in float64."""
        scores = np.empty(candidates.shape)
        for columns in make_slices(candidates.shape[1], _TILE_VALUES // 16 // queries.size + 1):
            vectors = self._matrix[candidates[:, columns]]
            scores[:, columns] = compute_pair_scores(vectors, queries[:, None], metric)
        return scores
