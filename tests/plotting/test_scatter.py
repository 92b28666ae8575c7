import numpy as np
import pytest

import wordvane
from tests.plotting.helpers import get_legend_colors, get_points_by_color, get_texts

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


def test_plot_draws_coordinates_and_variance_labels(vectors):
    projection = wordvane.project(vectors)
    ax = wordvane.plot(projection)
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), projection.coordinates)
    squares = np.linalg.svd(vectors.matrix - vectors.matrix.mean(axis=0))[1] ** 2
    assert f"{squares[0] / squares.sum():.1%}" in ax.get_xlabel()
    assert f"{squares[1] / squares.sum():.1%}" in ax.get_ylabel()
    assert ax.get_aspect() == 1


def test_plot_draws_first_two_dimensions(vectors):
    projection = wordvane.project(vectors, dimensions=5)
    points = wordvane.plot(projection).collections[0].get_offsets()
    np.testing.assert_array_equal(points, projection.coordinates[:, :2])


@pytest.mark.parametrize("by_word", [False, True])
def test_plot_lists_missing_words_and_keeps_colors(vectors, by_word):
    def plot_groups(groups):
        words = [word for members in groups.values() for word in members]
        projection = wordvane.project(vectors, [*words, "w0"])
        groups_by_word = {word: name for name, members in groups.items() for word in members}
        return projection, wordvane.plot(projection, groups=groups_by_word if by_word else groups)

    _, reference_ax = plot_groups({"first": ["man"], "royal": ["king", "queen"], "fuel": ["oil"]})
    projection, ax = plot_groups(
        {"first": ["zzz"], "royal": ["qqq", "king", "queen"], "fuel": ["oil"]}
    )
    assert get_legend_colors(ax) == {
        name: get_legend_colors(reference_ax)[name] for name in ("royal", "fuel")
    }
    np.testing.assert_array_equal(
        get_points_by_color(ax)[get_legend_colors(ax)["fuel"]], [projection["oil"]]
    )
    np.testing.assert_array_equal(get_points_by_color(ax)["#999999"], [projection["w0"]])
    assert get_texts(ax) == ["king", "queen", "oil", "w0", "Not in the vocabulary: zzz, qqq"]


def test_plot_gives_each_group_distinct_style(vectors):
    ax = wordvane.plot(wordvane.project(vectors), groups={w: w for w in vectors.words[:56]})
    entries = ax.get_legend().legend_handles
    assert len({(handle.get_color(), handle.get_marker()) for handle in entries}) == 56


def test_plot_axis_label_keeps_right_to_left_order():
    vectors = wordvane.Vectors(["رجل", "امرأة"], np.eye(2))
    ax = wordvane.plot(wordvane.project(vectors, axes=[vectors.words]))
    assert ax.get_xlabel() == "\u200eرجل\u200e → \u200eامرأة"
