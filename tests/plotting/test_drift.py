import numpy as np
import pytest

import wordvane
from tests.plotting.helpers import get_legend_colors, get_points_by_color, get_texts, normalize

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


def test_plot_drift_omits_composed_word(subword_vectors):
    trained = wordvane.Vectors(["wnew", *subword_vectors.words[1:]], subword_vectors.matrix)
    ax = wordvane.plot_drift({"old": subword_vectors, "new": trained}, "wnew")
    assert "wnew (old)" not in get_texts(ax)
    assert get_texts(ax)[-1] == "Not in the vocabulary: wnew (old)"


def test_plot_drift_heatmap_is_sorted_diagonally():
    matrix = np.random.default_rng(0).normal(size=(60, 30))
    words = [f"w{i}" for i in range(60)]
    models = {
        f"19{i}0s": wordvane.Vectors(words, np.vstack([matrix[10 - i], matrix[1:]]))
        for i in range(7)
    }
    ax = wordvane.plot_drift(models, "w0", topn=1)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == list(models)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == words[10:3:-1]
    cosines = normalize(matrix[10:3:-1]) @ normalize(matrix[10:3:-1]).T
    annotations = [float(text.replace("−", "-")) for text in get_texts(ax)[:49]]
    np.testing.assert_allclose(annotations, cosines.ravel(), atol=0.0051)


def test_plot_drift_shows_shift_but_not_rotation():
    rng = np.random.default_rng(0)
    words, before = [f"w{i}" for i in range(300)], rng.normal(size=(300, 10))
    after = before.copy()
    after[0] = before[1] + 0.01
    after = after @ np.linalg.qr(rng.normal(size=(10, 10)))[0]
    models = {"old": wordvane.Vectors(words, before), "new": wordvane.Vectors(words, after)}

    def measure_displacement(word):
        ax = wordvane.plot_drift(models, word, topn=3)
        old, new = (get_points_by_color(ax)[get_legend_colors(ax)[name]][0] for name in models)
        return np.linalg.norm(new - old), get_texts(ax)

    distance, labels = measure_displacement("w0")
    assert distance > 0.5
    assert labels[:2] == ["w0 (old)", "w0 (new)"]
    assert "w1" in labels
    assert measure_displacement("w2")[0] < 0.05


def test_plot_drift_keeps_colors_when_model_lacks_word(vectors):
    models = {"a": vectors, "b": vectors.subset(vectors.words[1:]), "c": vectors}
    ax = wordvane.plot_drift(models, "king")
    assert get_texts(ax)[-1].splitlines() == [
        "Cosine with king (c): 1.00 in a (1.00 is typical at this frequency)",
        "Not in the vocabulary: king (b)",
    ]
    assert get_legend_colors(ax)["c"] == get_legend_colors(wordvane.plot_drift(models, "oil"))["c"]


def test_plot_drift_heatmap_omits_case_variant_that_model_lacks():
    matrix = np.random.default_rng(0).normal(size=(60, 30))
    matrix[1] = matrix[0] + 0.5 * matrix[1]
    words = ["bank", "Bank", *(f"w{i}" for i in range(58))]
    cased = wordvane.Vectors(words, matrix)
    lowercased = wordvane.Vectors(
        ["bank", *words[2:]], np.delete(matrix, 1, 0), metadata={"tokenizer": {"lowercase": True}}
    )
    assert "Bank" in lowercased
    models = {"a": cased, "b": lowercased, "c": cased.subset(words[2:] + words[:1]), "d": cased}
    ax = wordvane.plot_drift(models, "bank", topn=1)
    row = [tick.get_text() for tick in ax.get_yticklabels()].index("Bank")
    cosine = f"{normalize(matrix[:2]).prod(axis=0).sum():.2f}"
    assert get_texts(ax)[4 * row : 4 * row + 4] == [cosine, "–", "–", cosine]
