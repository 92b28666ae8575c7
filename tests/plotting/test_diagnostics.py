import numpy as np
import pytest
from matplotlib.figure import Figure

import wordvane
from tests.plotting.helpers import get_texts, normalize

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


def test_plot_heatmap_of_cosines(vectors, assert_labels_disjoint):
    ax = wordvane.plot_heatmap(vectors, ["oil", "zzz", "king", "gas"])
    normalized = normalize(vectors[["oil", "king", "gas"]])
    cosines = normalized @ normalized.T
    np.testing.assert_allclose(ax.images[0].get_array(), (cosines + 1) / 2, atol=1e-6)
    assert get_texts(ax)[:9] == [f"{value:.2f}".replace("-", "−") for value in cosines.ravel()]
    assert list(assert_labels_disjoint(ax, ax.get_yticklabels())) == ["oil", "king", "gas"]
    assert get_texts(ax)[9] == "Not in the vocabulary: zzz"


def test_plot_heatmap_of_counts():
    sentences = ["all that glitters is not gold", "all is well that ends well"]
    counts = wordvane.count(
        wordvane.read_corpus(sentences, boundaries=True), window=1, weighting="flat"
    )
    assert sum(map(int, get_texts(wordvane.plot_heatmap(counts)))) == 28
    assert get_texts(wordvane.plot_heatmap(counts, ["<START>", "all"])) == ["0", "2", "2", "0"]


@pytest.mark.parametrize("inches", [None, 3])
def test_plot_heatmap_row_labels_are_disjoint(vectors, assert_labels_disjoint, inches):
    ax = wordvane.plot_heatmap(vectors, ax=inches and Figure((inches, inches)).add_subplot())
    assert tuple(assert_labels_disjoint(ax, ax.get_yticklabels())) == vectors.words


def test_plot_variance_matches_eigenvalues(vectors):
    variances = np.linalg.eigvalsh(np.cov(vectors.matrix.T))[::-1]
    ax = wordvane.plot_variance(vectors, dimensions=5)
    ratios = variances[:5] / variances.sum()
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], ratios, rtol=1e-4)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), ratios.cumsum(), rtol=1e-4)
    assert len(wordvane.plot_variance(wordvane.project(vectors)).patches) == 2


def test_plot_sections_with_several_models(vectors, assert_labels_disjoint, tmp_path):
    correct, incorrect = (
        neighbor.word for neighbor in vectors.analogy("man", "woman", "king", topn=2)
    )
    fuel = vectors.analogy("w1", "w2", "oil")[0].word
    path = tmp_path / "questions.txt"
    path.write_text(
        f": royal\nman woman king {correct}\nman woman king {incorrect}\n"
        f": fuel\nw1 w2 oil {fuel}\n",
        encoding="utf-8",
    )
    small_model = vectors.subset(["man", "woman", "king", correct, incorrect])
    reports = {
        "_all": wordvane.evaluate(vectors, path),
        "few": wordvane.evaluate(small_model, path),
    }
    ax = wordvane.plot_sections(reports)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.5, 1, 2 / 3, 0.5, 0, 0.5])
    assert get_texts(ax)[3:] == ["50% of 2", "too few known words", "50% of 2"]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_all", "few"]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["royal", "fuel", "all"]
    assert_labels_disjoint(ax)
    other = wordvane.evaluate(vectors, [("man", "woman", "king", correct)])
    with pytest.raises(wordvane.SettingError, match="reports must be of one"):
        wordvane.plot_sections(reports | {"other": other})
