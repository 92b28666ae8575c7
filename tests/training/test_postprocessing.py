import numpy as np
import pytest

from wordvane.training.config import SgdConfig
from wordvane.training.postprocessing import fit_postprocessor


def make_anisotropic_matrix(row_count):
    deviations = np.linspace(1, 4, 8)
    return np.random.default_rng(0).normal(3, deviations, (row_count, 8)).astype(np.float32)


@pytest.mark.parametrize("whiten", [0.35, 1.0])
def test_postprocessor_raises_singular_values_to_power(whiten):
    matrix = make_anisotropic_matrix(5000)
    before = np.linalg.svd(matrix - matrix.mean(axis=0), compute_uv=False)
    fit_postprocessor(matrix, SgdConfig(dimensions=8, whiten=whiten), 2).transform_in_place(matrix)
    after = np.linalg.svd(matrix, compute_uv=False)
    np.testing.assert_allclose(after / after[0], (before / before[0]) ** (1 - whiten), rtol=1e-3)
    np.testing.assert_allclose(matrix.mean(axis=0), 0, atol=1e-4)


def test_postprocessor_only_centers_small_vocabulary():
    matrix = make_anisotropic_matrix(79)
    expected = matrix - matrix.mean(axis=0)
    fit_postprocessor(matrix, SgdConfig(dimensions=8, whiten=1), 1).transform_in_place(matrix)
    np.testing.assert_allclose(matrix, expected, atol=1e-5)
