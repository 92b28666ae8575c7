import pytest

import wordvane
from tests.plotting.helpers import get_texts
from wordvane.results import COMPOSED_NOTE

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


@pytest.mark.parametrize(
    "make_plot",
    [
        lambda v: wordvane.plot(wordvane.project(v, ["w1", "wnew", "w2"])),
        lambda v: wordvane.plot(wordvane.project(v, ["w1"], axes=[("w2", "wnew")])),
        lambda v: wordvane.plot_neighbors(v, "wnew", topn=2),
        lambda v: wordvane.plot_analogies(v, [("w1", "wnew")]),
        lambda v: wordvane.plot_heatmap(v, ["w1", "wnew"]),
    ],
)
def test_plots_mark_composed_words(subword_vectors, make_plot):
    ax = make_plot(subword_vectors)
    labels = [*get_texts(ax), ax.get_xlabel(), *(tick.get_text() for tick in ax.get_yticklabels())]
    assert any(text.endswith("wnew*") for text in labels)
    assert "wnew" not in labels
    assert get_texts(ax)[-1].split() == COMPOSED_NOTE.split()


@pytest.mark.parametrize(
    "make_plot",
    [
        lambda v: wordvane.plot_heatmap(v),
        lambda v: wordvane.plot_heatmap(v, v.words[:2], title="A long title " * 9),
        lambda v: wordvane.plot_neighbors(v, ["W" * 55, *v.words[:2]], title="A long title " * 9),
        lambda v: wordvane.plot(wordvane.project(v, dimensions=3), groups={"W" * 30: v.words[:2]}),
        lambda v: wordvane.plot(wordvane.project(v), groups={w: w for w in v.words[:56]}),
    ],
)
def test_plots_fit_inside_figure(vectors, assert_labels_disjoint, make_plot):
    ax = make_plot(wordvane.Vectors([f"rather_long_{word}" for word in vectors], vectors.matrix))
    assert_labels_disjoint(ax)
    bounding_box = ax.get_tightbbox()
    assert ax.figure.bbox.contains(*bounding_box.min)
    assert ax.figure.bbox.contains(*bounding_box.max)
