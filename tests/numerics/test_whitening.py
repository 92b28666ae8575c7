import numpy as np

from wordvane.numerics.whitening import compute_whitening_matrix


def test_compute_whitening_matrix_equalizes_variances():
    rows = np.random.default_rng(0).normal(size=(500, 4)) * [5, 2, 1, 0.5]
    _, singular_values, components = np.linalg.svd(rows, full_matrices=False)
    variances = singular_values**2
    for spectrum_type, spectrum in ("singular_values", singular_values), ("variances", variances):
        matrix = compute_whitening_matrix(components.T, spectrum, 1, spectrum_type=spectrum_type)
        whitened = rows @ matrix
        np.testing.assert_allclose(whitened.T @ whitened / variances.mean(), np.eye(4), atol=1e-9)


def test_compute_whitening_matrix_ridge_and_floor_bound_the_gain():
    axes, variances = np.eye(2), np.array([2.0, 0.0])
    with_ridge = compute_whitening_matrix(axes, variances, 1, spectrum_type="variances", ridge=0.25)
    with_floor = compute_whitening_matrix(axes, variances, 1, spectrum_type="variances", floor=0.25)
    np.testing.assert_allclose(np.diag(with_ridge), [1 / 1.5, 2])
    np.testing.assert_allclose(np.diag(with_floor), [2**-0.5, 2])
