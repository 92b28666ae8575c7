"""Multi-target ridge regression, for a sparse or a dense design matrix."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.numerics.dense import safe_reciprocal
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_for, single_threaded_blas

RIDGE_COLUMNS_PER_TASK = 32


def solve_sparse_ridge(
    design: csr_array,
    targets: NDArray[np.floating],
    prior: NDArray[np.float32],
    penalty: float,
    steps: int,
    workers: int,
) -> NDArray[np.float32]:
    """Approximate the X that minimizes |design·X − targets|² + penalty·|X − prior|².

    Each column is solved independently, by conjugate gradients with a Jacobi preconditioner.

    Args:
        design: A float32 matrix of shape (sample_count, feature_count).
        targets: A matrix of shape (sample_count, target_count).
        prior: The initial solution, of shape (feature_count, target_count).
        penalty: The weight of the squared distance from `prior`.
        steps: The number of conjugate gradient iterations.
        workers: The number of threads, which does not affect the result.

    Returns:
        The solution, with the shape of `prior`.
    """
    transposed = design.T.tocsr()
    diagonal = np.float32(penalty) + transposed.power(2).sum(axis=1)[:, None]
    result = np.empty_like(prior)

    def solve_columns(columns: slice) -> None:
        solution = prior[:, columns].copy()
        residual = transposed @ (targets[:, columns] - design @ solution)
        direction = np.zeros_like(solution)
        previous_squared_norm = np.ones(solution.shape[1], np.float32)
        for _ in range(steps):
            preconditioned = residual / diagonal
            squared_norm = np.einsum("ij,ij->j", residual, preconditioned)
            beta = squared_norm * safe_reciprocal(previous_squared_norm)
            direction = preconditioned + beta * direction
            product = transposed @ (design @ direction) + np.float32(penalty) * direction
            step_size = squared_norm * safe_reciprocal(np.einsum("ij,ij->j", direction, product))
            solution += step_size * direction
            residual -= step_size * product
            previous_squared_norm = squared_norm
        result[:, columns] = solution

    parallel_for(solve_columns, make_slices(prior.shape[1], RIDGE_COLUMNS_PER_TASK), workers)
    return result


def fit_linear_map(
    inputs: NDArray[np.floating], outputs: NDArray[np.floating], penalty: float = 1e-3
) -> NDArray[np.float32]:
    """Fit the matrix W such that `inputs @ W` approximates `outputs`, by ridge regression.

    Args:
        inputs: A matrix of shape (sample_count, input_dimensions).
        outputs: A matrix of shape (sample_count, output_dimensions).
        penalty: The ridge penalty, relative to the mean eigenvalue of the inputs' Gram matrix.

    Returns:
        A matrix of shape (input_dimensions, output_dimensions).
    """
    with single_threaded_blas():
        gram = (inputs.T @ inputs).astype(np.float64)
        gram += np.eye(len(gram)) * max(penalty * np.trace(gram) / len(gram), 1e-30)
        return np.asarray(np.linalg.solve(gram, inputs.T @ outputs), np.float32)
