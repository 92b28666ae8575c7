"""An int8 copy of a matrix that excludes most rows from a search without changing its result.

A single query is limited by memory bandwidth, so reading a quarter of the bytes is nearly four
times as fast. The norm of each row's quantization error bounds the error of its cosine.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import compute_row_norms
from wordvane.numerics.quantized_matrix import QuantizedMatrix, RowMatrix
from wordvane.numerics.simd import integer_dot, prefetch_item
from wordvane.utils.arrays import CACHE_LINE_BYTES, allocate_aligned_zeros
from wordvane.utils.batching import ceil_divide, make_slices, round_up
from wordvane.utils.jit import kernel
from wordvane.utils.parallel import parallel_for, parallel_map, resolve_worker_count

_INT8_MAX = 127
_INT16_MAX = 32767
# `integer_dot` requires a row length that is a multiple of this.
_ROW_ALIGNMENT = 32
_GROUP_ROWS = 256
_QUANTIZE_CHUNK_ROWS = 1024
_PREFETCH_BYTES = 2048
_MIN_SCAN_CHUNK_BYTES = 12 << 20
_FLOAT32_ERROR_MARGIN = 1e-5


class Int8Prefilter:
    """The normalized rows of a matrix, quantized to int8, with an error bound for each row."""

    def __init__(self, matrix: RowMatrix, inverse_norms: NDArray[np.float32]) -> None:
        row_count, dimensions = matrix.shape
        padded_width = round_up(dimensions, _ROW_ALIGNMENT)
        if isinstance(matrix, QuantizedMatrix) and dimensions == padded_width:
            self._codes = matrix.codes
            self._scales = matrix.scales * inverse_norms
            self._error_bounds = np.full(row_count, _FLOAT32_ERROR_MARGIN, np.float32)
        else:
            self._quantize_matrix(matrix, inverse_norms, padded_width)
        self._max_row_norm = 1 + float(self._error_bounds.max())
        # Compile the kernel now, rather than during the first query.
        self.find_candidates(np.ones(dimensions, np.float32), 1)

    def _quantize_matrix(
        self, matrix: RowMatrix, inverse_norms: NDArray[np.float32], padded_width: int
    ) -> None:
        row_count, dimensions = matrix.shape
        self._codes = allocate_aligned_zeros(row_count, padded_width, np.int8)
        self._scales = np.empty(row_count, np.float32)
        self._error_bounds = np.empty(row_count, np.float32)

        def quantize_rows(rows: slice) -> None:
            normalized = matrix[rows] * inverse_norms[rows, None]
            scales = np.maximum(abs(normalized).max(axis=1), 1e-30) / _INT8_MAX
            codes = np.rint(normalized / scales[:, None])
            self._codes[rows, :dimensions] = codes
            self._scales[rows] = scales
            errors = compute_row_norms(normalized - codes * scales[:, None])
            self._error_bounds[rows] = errors + _FLOAT32_ERROR_MARGIN

        parallel_for(quantize_rows, make_slices(row_count, _QUANTIZE_CHUNK_ROWS))

    def find_candidates(self, query: NDArray[np.float32], k: int) -> NDArray[np.intp] | None:
        """Find a superset of the `k` rows with the highest cosine similarity to `query`.

        Args:
            query: A normalized vector of shape (dimensions,).
            k: The number of nearest rows.

        Returns:
            Ascending row indices, or None if `k` is too large for the filter to be effective.
        """
        row_count, padded_width = self._codes.shape
        if 4 * k * _GROUP_ROWS > row_count:
            return None
        # Integer products have twice the throughput. This is the largest scale at which no sum
        # can overflow int32, and the query's own quantization error widens every bound.
        query_scale = min(_INT16_MAX, 2**31 / 140 / np.sqrt(len(query)))
        query_codes = np.zeros(padded_width, np.int16)
        query_codes[: len(query)] = np.rint(query * query_scale)
        query_error = np.linalg.norm(query_codes[: len(query)] / query_scale - query)
        margin = self._max_row_norm * query_error
        upper_bounds = np.empty(row_count, np.float32)

        def scan_rows(rows: slice) -> NDArray[np.float32]:
            return _compute_cosine_bounds(
                self._codes[rows],
                self._scales[rows],
                self._error_bounds[rows],
                query_codes,
                np.float32(1 / query_scale),
                upper_bounds[rows],
            )

        chunk_rows = max(
            _MIN_SCAN_CHUNK_BYTES // padded_width, ceil_divide(row_count, resolve_worker_count())
        )
        chunks = make_slices(row_count, chunk_rows)
        # The groups are disjoint, so k distinct rows reach the k-th highest group lower bound.
        lower_bounds = np.concatenate(list(parallel_map(scan_rows, chunks)))
        threshold = np.float32(np.sort(lower_bounds)[-k] - 2 * margin)
        return np.flatnonzero(upper_bounds >= threshold)


@kernel
def _compute_cosine_bounds(
    codes: NDArray[np.int8],
    scales: NDArray[np.float32],
    error_bounds: NDArray[np.float32],
    query_codes: NDArray[np.int16],
    inverse_query_scale: np.float32,
    upper_bounds: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Fill each row's `upper_bounds`, and return the highest lower bound in each group of rows."""
    lower_bounds = np.full(len(codes) // _GROUP_ROWS + 1, -np.inf, np.float32)
    for row in range(len(codes)):
        for column in range(0, codes.shape[1], CACHE_LINE_BYTES):
            prefetch_item(codes, row * codes.shape[1] + column + _PREFETCH_BYTES)
        product = np.float32(integer_dot(codes, row, query_codes))
        cosine = product * scales[row] * inverse_query_scale
        upper_bounds[row] = cosine + error_bounds[row]
        group = np.uint64(row) // np.uint64(_GROUP_ROWS)
        lower_bounds[group] = max(lower_bounds[group], cosine - error_bounds[row])
    return lower_bounds
