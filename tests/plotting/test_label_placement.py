import numpy as np
import pytest
from matplotlib.figure import Figure

import wordvane


def make_random_words(rng, count):
    return [
        f"{i}" + "".join(rng.choice(list("aWgilmÅy"), rng.integers(1, 9))) for i in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "dimensions"), [(1, 2), (2, 2), (25, 1), (40, 2), (40, 3), (120, 2), (300, 2)]
)
def test_labels_cover_all_words_inside_axes(
    make_projection, assert_labels_disjoint, count, dimensions
):
    rng = np.random.default_rng(count)
    words = make_random_words(rng, count)
    ax = wordvane.plot(make_projection(words, rng.normal(size=(count, dimensions))))
    boxes = assert_labels_disjoint(ax)
    assert list(boxes) == words
    assert all(ax.bbox.contains(*b.min) and ax.bbox.contains(*b.max) for b in boxes.values())


@pytest.mark.parametrize("scale", [0, 1e-9, 0.01])
@pytest.mark.parametrize("outlier_count", [0, 2])
def test_labels_for_coincident_points(
    make_projection, assert_labels_disjoint, scale, outlier_count
):
    rng = np.random.default_rng(0)
    points = np.vstack([scale * rng.normal(size=(40, 2)), 5 * np.eye(2)[:outlier_count]])
    words = make_random_words(rng, len(points))
    assert list(assert_labels_disjoint(wordvane.plot(make_projection(words, points)))) == words


def test_label_is_adjacent_to_its_point(make_projection, assert_labels_disjoint):
    points = np.indices((5, 5)).reshape(2, -1).T
    ax = wordvane.plot(make_projection([f"word{i}" for i in range(25)], points))
    boxes = assert_labels_disjoint(ax)
    pixels = ax.transData.transform(points)
    for row, box in enumerate(boxes.values()):
        distances = np.linalg.norm(pixels - pixels.clip(box.min, box.max), axis=1)
        assert distances.argmin() == row
        assert 0 < distances[row] < 10


def test_labels_follow_resize_and_limits(make_projection, assert_labels_disjoint):
    rng = np.random.default_rng(1)
    words, points = make_random_words(rng, 50), rng.normal(size=(50, 2))
    ax = wordvane.plot(make_projection(words, points))
    assert_labels_disjoint(ax)
    ax.figure.set(size_inches=(4, 3), dpi=170)
    assert len(assert_labels_disjoint(ax)) > 20
    ax.set(aspect="auto", xlim=(0, 4), ylim=(-4, 4))
    assert set(assert_labels_disjoint(ax)) == {
        w for w, (x, _) in zip(words, points, strict=True) if x > 0
    }


def test_labels_follow_3d_rotation(make_projection, assert_labels_disjoint):
    rng = np.random.default_rng(2)
    ax = wordvane.plot(make_projection(make_random_words(rng, 30), rng.normal(size=(30, 3))))
    before = assert_labels_disjoint(ax)
    ax.view_init(60, 100)
    after = assert_labels_disjoint(ax)
    assert list(after) == list(before)
    assert all(after[word].bounds != before[word].bounds for word in after)


def test_point_cloud_labels_first_words_and_outliers(make_projection, assert_labels_disjoint):
    points = np.random.default_rng(3).normal(size=(20_000, 2))
    points[-1] = 6, 0
    ax = wordvane.plot(make_projection([f"w{i}" for i in range(20_000)], points))
    boxes = assert_labels_disjoint(ax)
    assert len(ax.collections[0].get_offsets()) == 20_000
    assert 100 < len(boxes) < 700
    assert {"w0", "w19999"} <= set(boxes)


def test_point_cloud_reports_label_count(make_projection, tmp_path):
    points = np.random.default_rng(3).normal(size=(6_000, 2))
    ax = wordvane.plot(make_projection(map(str, range(6_000)), points), tmp_path / "cloud.svg")
    label_count = sum(text.get_visible() for text in ax.texts)
    svg = (tmp_path / "cloud.svg").read_text(encoding="utf-8")
    assert f">{label_count} of 6,000 words labeled<" in svg
    assert len(svg) < 1_000_000


@pytest.mark.parametrize("labels", [["w7", "w900", "w3"], []])
def test_plot_labels_selects_words(make_projection, assert_labels_disjoint, labels):
    points = np.random.default_rng(4).normal(size=(1_000, 2))
    ax = wordvane.plot(make_projection([f"w{i}" for i in range(1_000)], points), labels=labels)
    assert list(assert_labels_disjoint(ax)) == labels


def test_save_figure_warns_about_unplaced_labels(make_projection, assert_labels_disjoint, tmp_path):
    ax = Figure((2, 1.5)).add_subplot()
    words = [f"longword{i}" for i in range(40)]
    with pytest.warns(wordvane.WordvaneWarning, match="do not fit: longword"):
        wordvane.plot(make_projection(words, np.zeros((40, 2))), tmp_path / "small.png", ax=ax)
    assert 0 < len(assert_labels_disjoint(ax)) < 40


@pytest.mark.filterwarnings("ignore:Glyph")
def test_labels_disjoint_for_non_latin_and_long_words(
    make_projection, assert_labels_disjoint, special_labels
):
    ax = wordvane.plot(
        make_projection([*special_labels, "x" * 10_000], np.zeros((len(special_labels) + 1, 2)))
    )
    assert set(special_labels.values()) <= set(assert_labels_disjoint(ax))
    assert ax.texts[-1].get_text() == "x" * 59 + "…"
