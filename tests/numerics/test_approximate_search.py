import numpy as np
import pytest

from wordvane.numerics.approximate_search import find_approximate_neighbors
from wordvane.numerics.dense import normalize_rows


@pytest.mark.parametrize("row_count", [2, 13, 2000])
def test_find_approximate_neighbors_matches_brute_force(row_count):
    rows = normalize_rows(np.random.default_rng(0).normal(size=(row_count, 12)).astype(np.float32))
    all_cosines = rows @ rows.T
    np.fill_diagonal(all_cosines, -np.inf)
    neighbors, cosines = find_approximate_neighbors(rows)
    assert np.mean(neighbors == all_cosines.argmax(axis=1)) > 0.95
    np.testing.assert_allclose(cosines, all_cosines[np.arange(row_count), neighbors], atol=1e-6)
