import numpy as np
import pytest

from wordvane.numerics.topk import TopKSelector, select_top_k


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("shape", [(40,), (3000,), (7, 40), (7, 3000)])
def test_select_top_k_matches_stable_sort(dtype, shape):
    rng = np.random.default_rng(0)
    # Includes many ties, both signed zeros, and differences below float32 resolution.
    scores = rng.integers(-30, 2, shape) * (1 + 1e-12 * rng.integers(3, size=shape))
    scores = (scores * np.where(scores == 0, rng.choice([-1, 1], shape), 1)).astype(dtype)
    for k in (0, 1, 11, 200, 5000):
        expected = np.argsort(-scores, kind="stable")[..., :k]
        indices, values = select_top_k(scores, k)
        np.testing.assert_array_equal(indices, expected)
        np.testing.assert_array_equal(values, np.take_along_axis(scores, expected, -1))


@pytest.mark.parametrize("seed", range(20))
def test_selector_matches_stable_sort_across_tiles(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 30, (rng.integers(1, 6), rng.integers(1, 200))).astype(float)
    k, width = int(rng.integers(1, 40)), int(rng.integers(1, 50))
    selector = TopKSelector(len(scores), k)
    for start in range(0, scores.shape[1], width):
        selector.add_scores(scores[:, start : start + width], start)
    np.testing.assert_array_equal(
        selector.get_result()[0], np.argsort(-scores, kind="stable")[:, :k]
    )


@pytest.mark.parametrize("seed", range(10))
def test_select_top_k_wide_rows(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 10 ** (1 + seed % 4), (5, rng.integers(400, 2000))).astype(float)
    scores[0].sort()  # The highest scores are in the last, incomplete group of columns.
    expected = np.argsort(-scores, kind="stable")[:, : seed + 1]
    np.testing.assert_array_equal(select_top_k(scores, seed + 1)[0], expected)
