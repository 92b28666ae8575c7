import numpy as np
import pytest

from wordvane import FileError
from wordvane.numerics import exact_search
from wordvane.numerics.dense import compute_row_norms
from wordvane.numerics.exact_search import ExactSearchIndex
from wordvane.numerics.int8_tile_llvm import select_instruction_set

pytestmark = pytest.mark.skipif(
    select_instruction_set() is None, reason="this CPU has no fast 8-bit products"
)


@pytest.fixture(autouse=True)
def screen_every_batch(monkeypatch):
    monkeypatch.setattr(exact_search, "_INT8_BATCH_THRESHOLD_PRODUCTS", 0)
    monkeypatch.setattr(exact_search, "_INT8_BATCH_MIN_ROWS_PER_CANDIDATE", 1)
    monkeypatch.setattr(exact_search, "_TILE_VALUES", 1 << 14)


@pytest.mark.parametrize("dimensions", [2, 7, 64, 301])
@pytest.mark.parametrize("offset", [0, 30])
def test_find_nearest_matches_brute_force(dimensions, offset):
    rng = np.random.default_rng(dimensions)
    lengths = 10.0 ** rng.uniform(-20, 20, (1501, 1))
    matrix = np.float32((rng.standard_t(2, (1501, dimensions)) + offset) * lengths)
    matrix[5], matrix[700:703] = 0, matrix[3]
    queries = np.vstack([matrix[:5], rng.normal(size=(70, dimensions))]).astype(np.float64)
    _, scores = ExactSearchIndex(matrix, compute_row_norms(matrix)).find_nearest(queries, 9)
    cosines = exact_search.compute_pair_scores(matrix, queries[:, np.newaxis], "cosine")
    np.testing.assert_allclose(scores, -np.sort(-cosines)[:, :9], atol=1e-12)


def test_find_nearest_breaks_ties_by_row():
    matrix = np.ones((3000, 50), np.float32)
    rows, _ = ExactSearchIndex(matrix, compute_row_norms(matrix)).find_nearest(matrix[:40], 3)
    assert rows.tolist() == [[0, 1, 2]] * 40


def test_find_nearest_rejects_nan_row():
    matrix = np.ones((500, 8), np.float32)
    norms = compute_row_norms(matrix)
    matrix[400, 3] = np.nan
    with pytest.raises(FileError, match="NaN"):
        ExactSearchIndex(matrix, norms).find_nearest(matrix[:40], 3)
