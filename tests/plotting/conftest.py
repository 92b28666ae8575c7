from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import wordvane


@pytest.fixture
def vectors():
    words = ["king", "queen", "man", "woman", "oil", "gas", *(f"w{i}" for i in range(54))]
    return wordvane.Vectors(words, np.random.default_rng(0).normal(size=(60, 8)))


@pytest.fixture
def make_projection():
    """A factory for a projection with the given words and coordinates."""

    def build_projection(words, points):
        points = np.asarray(points, float)
        return wordvane.Projection(tuple(words), points, "pca", tuple("xyz"[: points.shape[1]]))

    return build_projection


@pytest.fixture
def special_labels():
    """The expected label of each word that a backend could interpret as markup."""
    literal = ["$x$", r"$\frac$", "<b>", "</script>", "<!--", "_a", "%{x}", "a&amp;b", "{plot_id}"]
    literal += ["$plot", "東京", "한국어", "مرحبا", "नमस्ते", "می\u200cروم", "1990"]
    escaped = {"a\nb": r"a\nb", "\0": r"\x00", "caf\udce9": r"caf\xe9", "\ud800": r"\ud800"}
    escaped |= {"\u202eab": r"\u202eab", "\uffff": r"\uffff", "": "“”", "a ": "“a ”"}
    return dict(zip(literal, literal, strict=True)) | escaped


@pytest.fixture
def assert_labels_disjoint():
    """A function that draws the axes, asserts that no texts overlap, and returns their boxes."""

    def check_labels(ax, texts=None):
        canvas = FigureCanvasAgg(ax.figure)
        canvas.draw()
        visible = [t for t in (ax.texts if texts is None else texts) if t.get_visible()]
        boxes = [(t.get_text(), t.get_window_extent(canvas.get_renderer())) for t in visible]
        assert [(a, b) for (a, x), (b, y) in combinations(boxes, 2) if x.overlaps(y)] == []
        return dict(boxes)

    return check_labels
