import numpy as np
import pytest

import wordvane
from tests.plotting.helpers import get_legend_colors, get_points_by_color, get_texts, normalize

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


def test_plot_neighbors_labels_nearest_words(vectors, assert_labels_disjoint):
    cosines = normalize(vectors.matrix) @ normalize(vectors["oil"])
    nearest = [vectors.words[row] for row in np.argsort(-cosines)[:7]]
    assert list(assert_labels_disjoint(wordvane.plot_neighbors(vectors, "oil", topn=6))) == nearest


def test_plot_neighbors_colors_shared_neighbor_by_nearest():
    vectors = wordvane.Vectors(["a", "b", "between"], [[1, 0], [0, 1], [1, 2]])
    ax = wordvane.plot_neighbors(vectors, ["zzz", "a", "b"], topn=1)
    assert get_texts(ax) == ["a", "b", "between", "Not in the vocabulary: zzz"]
    assert {
        name: len(get_points_by_color(ax)[color]) for name, color in get_legend_colors(ax).items()
    } == {"a": 1, "b": 2}


def test_plot_analogies_connects_known_steps(vectors, tmp_path, monkeypatch):
    from matplotlib.patches import FancyArrowPatch

    arrow_positions = []
    monkeypatch.setattr(
        FancyArrowPatch, "draw", lambda self, _: arrow_positions.append(self._posA_posB)
    )
    chains = [("zzz", "w1"), ("man", "woman"), ("king", "queen", "oil")]
    ax = wordvane.plot_analogies(vectors, chains, tmp_path / "arrows.png")
    (man, king), (_, woman, queen), (oil,) = get_points_by_color(ax).values()
    expected = ax.transData.transform([man, woman, king, queen, queen, oil]) * 72 / ax.figure.dpi
    np.testing.assert_allclose(arrow_positions[-3:], expected.reshape(3, 2, 2), atol=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_plot_analogies_aligns_similar_offsets(seed):
    rng = np.random.default_rng(seed)
    starts = normalize(rng.normal(size=(6, 50)))
    ends = starts + 0.3 * (
        normalize(rng.normal(size=50)) + 0.8 * normalize(rng.normal(size=(6, 50)))
    )
    words = [f"{prefix}{i}" for prefix in "ab" for i in range(6)]
    vectors = wordvane.Vectors(words, np.vstack([starts, ends]))
    ax = wordvane.plot_analogies(vectors, zip(words[:6], words[6:], strict=True))
    tails, heads = get_points_by_color(ax).values()
    assert (normalize(heads - tails)[:, 0] > 0.8).all()
    offsets = normalize(normalize(ends) - starts)
    assert get_texts(ax)[-1].endswith(f"{((offsets @ offsets.T).sum() - 6) / 30:.2f}")


def test_plot_analogies_separates_two_relations():
    rng = np.random.default_rng(0)
    starts = normalize(rng.normal(size=(6, 50)))
    ends = starts + 0.3 * np.eye(50)[[0, 0, 0, 1, 1, 1]]
    words = [f"{prefix}{i}" for prefix in "ab" for i in range(6)]
    vectors = wordvane.Vectors(words, np.vstack([starts, ends]))
    tails, heads = get_points_by_color(
        wordvane.plot_analogies(vectors, dict(zip(words, words[6:], strict=False)))
    ).values()
    arrows = normalize(heads - tails)
    np.testing.assert_allclose(arrows @ arrows.T, np.kron(np.eye(2), np.ones((3, 3))), atol=0.15)
