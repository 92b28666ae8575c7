"""The product of a CSR matrix and a narrow dense matrix."""

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import Lanes, load_row, make_zero_row, prefetch_row, store_row
from wordvane.utils.jit import standalone_kernel

_PREFETCH_DISTANCE = 48


@standalone_kernel
def multiply_csr_by_dense(
    indptr: NDArray[np.integer],
    indices: NDArray[np.integer],
    data: NDArray[np.floating],
    dense: NDArray[np.floating],
    output: NDArray[np.floating],
    lanes: Lanes,
) -> None:
    """Write the product of a CSR matrix and `dense` to `output`.

    Args:
        indptr: The CSR row offsets, of shape (row_count + 1,).
        indices: The CSR column indices, of shape (nnz,).
        data: The CSR values, of shape (nnz,).
        dense: A C-contiguous matrix of shape (column_count, width).
        output: A C-contiguous matrix of shape (row_count, width), with the dtype of `dense`.
        lanes: `make_lanes(width)`, where width is a multiple of 16.
    """
    last_index = len(indices) - 1
    for row in range(len(indptr) - 1):
        even_sum = odd_sum = make_zero_row(dense, lanes)
        for index in range(indptr[row], indptr[row + 1]):
            prefetch_index = np.uint64(min(index + _PREFETCH_DISTANCE, last_index))
            prefetch_row(dense, indices[prefetch_index], lanes)
            term = data[np.uint64(index)] * load_row(dense, indices[np.uint64(index)], lanes)
            # Alternating between two accumulators hides the latency of the addition.
            even_sum, odd_sum = odd_sum, even_sum + term
        store_row(output, row, even_sum + odd_sum)
