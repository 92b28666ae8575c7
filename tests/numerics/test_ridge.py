import numpy as np
import pytest
from scipy import sparse

from wordvane.numerics.ridge import fit_linear_map, solve_sparse_ridge


@pytest.mark.parametrize("seed", range(3))
def test_solve_sparse_ridge_matches_direct_solution(seed):
    rng = np.random.default_rng(seed)
    design = (rng.random((80, 30)) * (rng.random((80, 30)) < 0.2)).astype(np.float32)
    design[:, 3] = 0
    targets, prior = (rng.normal(size=(n, 40)).astype(np.float32) for n in (80, 30))
    targets[:, 0] = prior[:, 0] = 0
    expected = np.linalg.solve(
        design.T @ design + 0.5 * np.eye(30), design.T @ targets + 0.5 * prior
    )
    serial, parallel = (
        solve_sparse_ridge(sparse.csr_array(design), targets, prior, 0.5, 30, workers)
        for workers in (1, 2)
    )
    assert serial == pytest.approx(expected, abs=1e-3)
    assert serial.tobytes() == parallel.tobytes()


def test_fit_linear_map_recovers_known_matrix():
    rng = np.random.default_rng(0)
    inputs, expected = rng.normal(size=(200, 6)), rng.normal(size=(6, 4))
    assert fit_linear_map(inputs, inputs @ expected) == pytest.approx(expected, abs=0.01)
