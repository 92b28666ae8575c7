"""The largest eigenpairs of a positive semi-definite operator, by thick-restart block Lanczos.

The basis is fully reorthogonalized, and restarted from its best Ritz vectors when it is full.
Dense products use fixed tiles that are summed in order, so the result does not depend on the
number of workers.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.exceptions import TrainingError
from wordvane.utils.arrays import allocate_aligned_zeros
from wordvane.utils.batching import ceil_divide, make_slices, round_up
from wordvane.utils.parallel import parallel_for
from wordvane.utils.progress import track_progress

LANCZOS_BLOCK_SIZE = 16
# The maximum residual, relative to its eigenvalue. The eigenvalue's error is about its square.
TOLERANCE = 2e-3
# Forming a Gram matrix squares the condition number. If the ratio of the smallest requested
# eigenvalue to the largest is below this, float32 cannot resolve the smallest.
FLOAT32_MIN_EIGENVALUE_RATIO = 1e-4
_MIN_TILE_ROWS = 4096
_MAX_TILE_ROWS = 8192
# A multiple of this many tiles divides evenly among the usual numbers of cores.
_TILE_COUNT_MULTIPLE = 16
_MAX_ITERATIONS = 5000
_MAX_ORTHOGONALIZATION_PASSES = 5


def compute_basis_size(k: int) -> int:
    """Return the number of basis vectors that the solver stores to find `k` eigenpairs."""
    return round_up(5 * k // 2 + 8 * LANCZOS_BLOCK_SIZE, LANCZOS_BLOCK_SIZE)


def estimate_solver_bytes(size: int, k: int, dtype: DTypeLike = np.float32) -> int:
    """Estimate the working memory to find `k` eigenpairs of a `size` × `size` operator."""
    return (compute_basis_size(k) + 10 * LANCZOS_BLOCK_SIZE) * size * int(np.dtype(dtype).itemsize)


def compute_largest_eigenpairs[F: np.floating](
    apply_operator: Callable[[NDArray[F]], NDArray[F]],
    size: int,
    k: int,
    dtype: type[F],
    seed: int,
    workers: int | None,
) -> tuple[NDArray[np.float64], NDArray[F]] | None:
    """Compute the `k` largest eigenvalues of an operator, and their eigenvectors.

    Args:
        apply_operator: Multiplies the operator by a matrix of shape (size, LANCZOS_BLOCK_SIZE).
        size: The dimension of the operator.
        k: The number of eigenpairs.
        dtype: The precision of the basis, float32 or float64.
        seed: The seed of the starting vectors.
        workers: The number of threads, which does not affect the result.

    Returns:
        The eigenvalues in descending order, and the eigenvectors as rows of shape (k, size).
        None if `dtype` is float32 and cannot resolve the smallest of them.

    Raises:
        TrainingError: If the iteration does not converge.
    """
    block_size = LANCZOS_BLOCK_SIZE
    basis = _KrylovBasis(size, compute_basis_size(k), dtype, seed, workers)
    block = allocate_aligned_zeros(size, block_size, dtype)
    basis.orthonormalize(block, 0)
    # The upper triangle of the operator in the coordinates of the basis.
    projected = np.zeros((basis.capacity, basis.capacity))
    first_coupled_index = 0
    next_check_iteration = ceil_divide(3 * k // 2, block_size)
    with track_progress("Decomposing") as advance:
        for iteration in range(_MAX_ITERATIONS):
            basis.append(block)
            vector_count = basis.vector_count
            block = apply_operator(block)
            coefficients, residual_factor = basis.orthonormalize(block, first_coupled_index)
            first_coupled_index = vector_count - block_size
            projected[:vector_count, first_coupled_index:vector_count] = coefficients
            is_full = vector_count == basis.capacity
            if not is_full and iteration < next_check_iteration:
                advance()
                continue
            eigenvalues, ritz = np.linalg.eigh(projected[:vector_count, :vector_count], UPLO="U")
            eigenvalues, ritz = eigenvalues[::-1], ritz[:, ::-1]
            residuals = np.linalg.norm(residual_factor @ ritz[-block_size:, :k], axis=0)
            rounding_error = 10 * np.finfo(dtype).eps * eigenvalues[0]
            converged_count = int(np.sum(residuals <= TOLERANCE * eigenvalues[:k] + rounding_error))
            # At most one block of eigenpairs converges in each iteration.
            next_check_iteration = iteration + (k - converged_count) // block_size
            advance(detail=f"{converged_count} of {k} dimensions converged")
            is_ill_conditioned = eigenvalues[k - 1] < FLOAT32_MIN_EIGENVALUE_RATIO * eigenvalues[0]
            if is_ill_conditioned and dtype == np.float32 and (converged_count == k or is_full):
                return None
            if converged_count == k:
                return eigenvalues[:k], basis.extract_vectors(ritz[:, :k])
            if is_full:
                restart_size = (k + (vector_count - k) // 3) // block_size * block_size
                basis.rotate(ritz[:, :restart_size])
                projected[:] = 0
                projected[:restart_size, :restart_size] = np.diag(eigenvalues[:restart_size])
                first_coupled_index = 0
    raise TrainingError(f"the SVD did not converge in {_MAX_ITERATIONS:,} iterations")


class _KrylovBasis[F: np.floating]:
    """Orthonormal vectors, stored as rows so that unused capacity occupies no physical memory."""

    def __init__(
        self, size: int, capacity: int, dtype: type[F], seed: int, workers: int | None
    ) -> None:
        self.capacity = capacity
        self.vector_count = 0
        self._vectors: NDArray[F] = np.empty((capacity, size), dtype)
        tile_count = round_up(ceil_divide(size, _MAX_TILE_ROWS), _TILE_COUNT_MULTIPLE)
        self._tiles = make_slices(size, max(_MIN_TILE_ROWS, ceil_divide(size, tile_count)))
        self._rng = np.random.default_rng(seed)
        self._workers = workers

    def append(self, block: NDArray[F]) -> None:
        """Add the columns of an orthonormalized `block` to the basis."""
        target = self._vectors[self.vector_count : self.vector_count + LANCZOS_BLOCK_SIZE]
        self._apply_to_tiles(lambda tile: np.copyto(target[:, tile], block[tile].T))
        self.vector_count += LANCZOS_BLOCK_SIZE

    def rotate(self, coefficients: NDArray[np.floating]) -> None:
        """Replace the vectors with the linear combinations in the columns of `coefficients`."""
        source = self._vectors[: self.vector_count]
        weights = coefficients.T.astype(self._vectors.dtype)
        self.vector_count = len(weights)
        target = source[: self.vector_count]
        self._apply_to_tiles(lambda tile: np.copyto(target[:, tile], weights @ source[:, tile]))

    def extract_vectors(self, coefficients: NDArray[np.floating]) -> NDArray[F]:
        """Rotate in place, free the unused capacity, and return the vectors as rows."""
        self.rotate(coefficients)
        self._vectors.resize((self.vector_count, self._vectors.shape[1]), refcheck=False)
        return self._vectors

    def orthonormalize(
        self, block: NDArray[F], first_coupled_index: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Orthonormalize the columns of `block` against the basis and each other, in place.

        Args:
            block: A matrix of shape (size, LANCZOS_BLOCK_SIZE).
            first_coupled_index: In exact arithmetic `block` is orthogonal to the basis vectors
                before this index, so the first pass skips them.

        Returns:
            H and R such that old_block = basis·H + new_block·R.
        """
        coefficients = np.zeros((self.vector_count, LANCZOS_BLOCK_SIZE))
        residual_factor = np.eye(LANCZOS_BLOCK_SIZE)
        for pass_index in range(_MAX_ORTHOGONALIZATION_PASSES):
            start = first_coupled_index if pass_index == 0 else 0
            overlap, gram = self._project_out(block, self._vectors[start : self.vector_count])
            coefficients[start:] += overlap @ residual_factor
            squared_norms, rotation = np.linalg.eigh(gram)
            rounding_error = (np.finfo(block.dtype).eps * np.abs(overlap).max(initial=0)) ** 2
            is_null = squared_norms <= max(1e-14 * squared_norms[-1], rounding_error, 1e-60)
            norms = np.sqrt(np.where(is_null, 1, squared_norms))
            self._multiply_in_place(block, (rotation / norms).astype(block.dtype))
            residual_factor = (rotation * np.where(is_null, 0, norms)).T @ residual_factor
            if is_null.any():
                # The Krylov space is exhausted in these directions: continue from random vectors.
                shape = len(block), is_null.sum()
                random_vectors = self._rng.standard_normal(shape, block.dtype)
                block[:, is_null] = random_vectors / np.sqrt(len(block))
            elif pass_index > 0 and squared_norms[0] > 0.25:
                break
        return coefficients, residual_factor

    def _project_out(
        self, block: NDArray[F], vectors: NDArray[F]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Remove the span of `vectors` from `block`; return the overlap and the new Gram matrix."""
        overlap = self._sum_over_tiles(lambda tile: vectors[:, tile] @ block[tile])
        weights = overlap.astype(block.dtype)

        def subtract_projection(tile: slice) -> NDArray[np.float64]:
            block[tile] -= vectors[:, tile].T @ weights
            rows = block[tile].astype(np.float64)
            # Unlike `@`, `dot` releases the GIL even though the result is small.
            return np.asarray(np.dot(rows.T, rows))

        return overlap, self._sum_over_tiles(subtract_projection)

    def _multiply_in_place(self, block: NDArray[F], weights: NDArray[F]) -> None:
        self._apply_to_tiles(lambda tile: np.copyto(block[tile], block[tile] @ weights))

    def _sum_over_tiles(
        self, function: Callable[[slice], NDArray[np.floating]]
    ) -> NDArray[np.float64]:
        terms: dict[slice, NDArray[np.floating]] = {}

        def store_term(tile: slice) -> None:
            terms[tile] = function(tile)

        self._apply_to_tiles(store_term)
        return np.asarray(np.sum([terms[tile] for tile in self._tiles], axis=0, dtype=np.float64))

    def _apply_to_tiles(self, function: Callable[[slice], object]) -> None:
        parallel_for(function, self._tiles, self._workers)
