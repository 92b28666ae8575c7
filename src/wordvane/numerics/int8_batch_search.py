"""Search for many queries at once, screening in 8 bits and scoring the survivors in float32.

A batch is limited by the arithmetic of its matrix product, and an x86 core computes two (AVX2)
or four (AVX-512 VNNI) times as many products in 8 bits as in float32. Rows are quantized as they
are scanned, so no copy of the matrix is kept. The quantization errors bound the error of each
cosine, and a row is scored only if its upper bound reaches the query's k-th best score so far.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import compute_row_norms
from wordvane.numerics.simd import (
    INT8_GROUP_SIZE,
    INT8_MAX_QUERY_CODE,
    INT8_TILE_QUERIES,
    INT8_TILE_ROWS,
    multiply_int8_tile,
)
from wordvane.utils.arrays import allocate_aligned_zeros, as_readonly
from wordvane.utils.batching import round_up
from wordvane.utils.jit import inline_kernel, kernel

_INT8_MAX = 127
# The instruction takes one operand as unsigned, so the rows' codes are shifted by this.
_UNSIGNED_OFFSET = 128
# The rows that are quantized together. They stay in the cache while all queries pass over them.
_BLOCK_ROWS = 16 * INT8_TILE_ROWS
_FLOAT32_ERROR_MARGIN = 1e-5


class PackedQueries(NamedTuple):
    """Unit-norm queries and their int8 codes. Only `vectors` is not padded to whole tiles.

    Attributes:
        vectors: The queries, of shape (query_count, dimensions).
        codes: One row per tile of queries, interleaved as `multiply_int8_tile` requires.
        offsets: The part of each product that is due to the shift of the rows' codes.
        scales: The factor from a query's codes to its values.
        error_bounds: The norm of each query's quantization error.
    """

    vectors: NDArray[np.float32]
    codes: NDArray[np.int8]
    offsets: NDArray[np.int32]
    scales: NDArray[np.float32]
    error_bounds: NDArray[np.float32]

    @classmethod
    def from_vectors(cls, vectors: NDArray[np.float32]) -> PackedQueries:
        """Quantize unit-norm `vectors` of shape (query_count, dimensions)."""
        query_count, dimensions = vectors.shape
        shape = round_up(query_count, INT8_TILE_QUERIES), round_up(dimensions, INT8_GROUP_SIZE)
        padded = np.zeros(shape, np.float32)
        padded[:query_count, :dimensions] = vectors
        scales = np.asarray(abs(padded).max(axis=1).clip(1e-30) / INT8_MAX_QUERY_CODE, np.float32)
        codes = np.rint(padded / scales[:, np.newaxis])
        tiles = codes.reshape(-1, INT8_TILE_QUERIES, shape[1] // INT8_GROUP_SIZE, INT8_GROUP_SIZE)
        interleaved = allocate_aligned_zeros(len(tiles), INT8_TILE_QUERIES * shape[1], np.int8)
        interleaved[:] = tiles.swapaxes(1, 2).reshape(len(tiles), -1)
        return cls(
            vectors=as_readonly(np.ascontiguousarray(vectors)),
            codes=interleaved,
            offsets=(_UNSIGNED_OFFSET * codes.sum(axis=1)).astype(np.int32),
            scales=scales,
            error_bounds=compute_row_norms(padded - codes * scales[:, np.newaxis]),
        )


class Int8BatchScanner:
    """The `k` rows with the highest cosine to each query, among those that one thread scanned.

    Attributes:
        rows: Row indices of shape (query_count, k), best first. Ties go to the lower index.
        scores: Their float32 cosines, or -inf where fewer than `k` rows were scanned.
    """

    def __init__(self, queries: PackedQueries, k: int) -> None:
        self._queries = queries
        self.rows = np.zeros((len(queries.vectors), k), np.intp)
        self.scores = np.full((len(queries.vectors), k), -np.inf, np.float32)
        # The padding of the last tile of queries can never be reached.
        self._thresholds = np.full(len(queries.scales), np.inf, np.float32)
        self._thresholds[: len(queries.vectors)] = -np.inf
        width = queries.codes.shape[1] // INT8_TILE_QUERIES
        self._row_codes = allocate_aligned_zeros(_BLOCK_ROWS, width, np.uint8)
        self._row_bounds = np.zeros((_BLOCK_ROWS, 2), np.float32)
        self._products = allocate_aligned_zeros(INT8_TILE_ROWS, INT8_TILE_QUERIES, np.int32)

    def scan_rows(
        self, matrix: NDArray[np.float32], inverse_norms: NDArray[np.float32], first_row: int
    ) -> bool:
        """Add consecutive rows, which must follow all earlier ones. Return False if one has NaN."""
        return _scan_rows(
            as_readonly(matrix),
            as_readonly(inverse_norms),
            first_row,
            self._queries,
            (self._row_codes, self._row_bounds, self._products),
            (self.rows, self.scores, self._thresholds),
        )


@kernel
def _scan_rows(
    matrix: NDArray[np.float32],
    inverse_norms: NDArray[np.float32],
    first_row: int,
    queries: PackedQueries,
    buffers: tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.int32]],
    best: tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.float32]],
) -> bool:
    row_codes, row_bounds, products = buffers
    best_rows, best_scores, thresholds = best
    for block_start in range(0, len(matrix), _BLOCK_ROWS):
        block_size = min(_BLOCK_ROWS, len(matrix) - block_start)
        for index in range(block_size):
            row = block_start + index
            scale, error_bound = _quantize_row(matrix[row], inverse_norms[row], row_codes[index])
            if np.isnan(error_bound):
                return False
            row_bounds[index, 0], row_bounds[index, 1] = scale, error_bound
        for query_tile in range(len(queries.codes)):
            first_query = np.uint64(query_tile * INT8_TILE_QUERIES)
            for tile_start in range(0, block_size, INT8_TILE_ROWS):
                multiply_int8_tile(row_codes, tile_start, queries.codes, query_tile, products)
                for index in range(tile_start, min(tile_start + INT8_TILE_ROWS, block_size)):
                    row_products = products[index - tile_start]
                    bounds = row_bounds[index, 0], row_bounds[index, 1]
                    # This loop has no branch, so it is vectorized. Few rows get past it.
                    candidate_count = np.int32(0)
                    for lane in range(np.uint64(INT8_TILE_QUERIES)):
                        query = first_query + lane
                        upper_bound = _bound_cosine(row_products[lane], bounds, queries, query)
                        is_candidate = np.int32(upper_bound >= thresholds[query])
                        candidate_count = np.int32(candidate_count + is_candidate)
                    for lane in range(np.uint64(INT8_TILE_QUERIES if candidate_count else 0)):
                        query = first_query + lane
                        upper_bound = _bound_cosine(row_products[lane], bounds, queries, query)
                        if upper_bound < thresholds[query]:
                            continue
                        row = block_start + index
                        score = _compute_dot(
                            queries.vectors[query], matrix[row], inverse_norms[row]
                        )
                        scores = best_scores[query]
                        _insert_sorted(best_rows[query], scores, first_row + row, score)
                        thresholds[query] = scores[-1]
    return True


@inline_kernel
def _bound_cosine(
    product: np.int32,
    row_bounds: tuple[np.float32, np.float32],
    queries: PackedQueries,
    query: np.uint64,
) -> np.float32:
    """Return an upper bound on a cosine, given the product of the codes and the row's bounds."""
    scale, error_bound = row_bounds
    cosine = np.float32(np.int32(product - queries.offsets[query])) * scale * queries.scales[query]
    query_error = queries.error_bounds[query] * (np.float32(1) + error_bound)
    return np.float32(cosine + error_bound + query_error)


@inline_kernel
def _quantize_row(
    row: NDArray[np.float32], inverse_norm: np.float32, codes: NDArray[np.uint8]
) -> tuple[np.float32, np.float32]:
    """Write the codes of the normalized `row`, and return their scale and error bound."""
    # A float's magnitude is ordered like its bits, and an integer maximum is vectorized.
    max_bits = np.int32(0)
    for column in range(len(row)):
        bits = np.float32(row[column] * inverse_norm).view(np.int32)
        max_bits = np.int32(max(max_bits, np.int32(bits & 0x7FFFFFFF)))
    scale = max(np.int32(max_bits).view(np.float32), np.float32(1e-30)) / np.float32(_INT8_MAX)
    inverse_scale, squared_error = np.float32(1) / scale, np.float32(0)
    for column in range(len(row)):
        value = row[column] * inverse_norm
        code = np.rint(value * inverse_scale)
        codes[column] = np.int32(code + np.float32(_UNSIGNED_OFFSET))
        squared_error += (value - code * scale) * (value - code * scale)
    return scale, np.sqrt(squared_error) + np.float32(_FLOAT32_ERROR_MARGIN)


@inline_kernel
def _compute_dot(
    query: NDArray[np.float32], row: NDArray[np.float32], inverse_norm: np.float32
) -> np.float32:
    total = np.float32(0)
    for column in range(len(row)):
        total += query[column] * (row[column] * inverse_norm)
    return total


@inline_kernel
def _insert_sorted(
    rows: NDArray[np.intp], scores: NDArray[np.float32], row: int, score: np.float32
) -> None:
    """Insert into a list in descending order of score, dropping its last entry."""
    position = len(scores) - 1
    if score <= scores[position]:
        return
    while position > 0 and scores[position - 1] < score:
        rows[position], scores[position] = rows[position - 1], scores[position - 1]
        position -= 1
    rows[position], scores[position] = row, score
