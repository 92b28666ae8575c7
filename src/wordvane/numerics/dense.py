"""Row-wise operations on dense matrices."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_for, single_threaded_blas

_CHUNK_ROWS = 2048


def compute_row_norms[F: np.floating](matrix: NDArray[F]) -> NDArray[F]:
    """Compute the Euclidean norm of each row. NaN and infinity propagate to the row's norm."""
    with np.errstate(all="ignore"):
        norms: NDArray[F] = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        # In float32, squares overflow or underflow long before the values do.
        is_extreme = ~((norms > 1e-15) & (norms < 1e18))
        if is_extreme.any():
            norms[is_extreme] = np.linalg.norm(matrix[is_extreme].astype(np.float64), axis=1)
    return norms


def safe_reciprocal[F: np.floating](values: NDArray[F]) -> NDArray[F]:
    """Compute 1 / `values`, with 0 where a value is below the smallest positive normal number."""
    is_invertible = values >= np.finfo(values.dtype).tiny
    reciprocals = np.zeros(values.shape, values.dtype)
    np.divide(1, values, out=reciprocals, where=is_invertible)
    return reciprocals


def normalize_rows[F: np.floating](
    matrix: NDArray[F], norms: NDArray[np.floating] | None = None
) -> NDArray[F]:
    """Return a copy of `matrix` with unit-norm rows, reusing `norms` if given. Zero rows stay 0."""
    if norms is None:
        norms = compute_row_norms(matrix)
    return np.asarray(matrix * safe_reciprocal(norms)[:, None])


def map_row_chunks[T: np.generic, R: np.generic](
    function: Callable[[NDArray[T]], NDArray[R]], matrix: NDArray[T]
) -> NDArray[R]:
    """Apply `function` to fixed-size chunks of rows on threads, and concatenate the results.

    The result does not depend on the number of cores.
    """
    sample = function(matrix[:1])
    result = np.empty((len(matrix), *sample.shape[1:]), sample.dtype)

    def fill_rows(rows: slice) -> None:
        result[rows] = function(matrix[rows])

    with single_threaded_blas():
        parallel_for(fill_rows, make_slices(len(matrix), _CHUNK_ROWS))
    return result
