import numpy as np
import pandas as pd
import pytest

import wordvane
from wordvane.cli.word_arguments import parse_axis
from wordvane.vectors.axis import Axis
from wordvane.vectors.directions import compute_direction

PAIRS = [("w0", "w1"), ("w2", "w3")]


@pytest.fixture
def vectors():
    matrix = np.random.default_rng(0).normal(size=(12, 5))
    return wordvane.Vectors([f"w{index}" for index in range(12)], matrix)


@pytest.mark.parametrize(
    "axis",
    [
        Axis(["w0", "w2"], ["w1", "w3"]),
        Axis.from_pairs(PAIRS),
        Axis.from_pairs(pd.DataFrame(PAIRS)),
        (["w0", "w2"], ["w1", "w3"]),
    ],
)
def test_compute_direction_averages_unit_vectors(vectors, axis):
    unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    expected = unit[1] - unit[0] + unit[3] - unit[2]
    actual = compute_direction(vectors, axis).vector
    np.testing.assert_allclose(actual, expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize("axis", [PAIRS, tuple(PAIRS), list(map(list, PAIRS)), np.array(PAIRS)])
def test_compute_direction_rejects_ambiguous_pairs(vectors, axis):
    with pytest.raises(wordvane.SettingError) as error:
        compute_direction(vectors, axis)
    assert "Axis.from_pairs([('w0', 'w1'), ('w2', 'w3')])" in str(error.value)
    assert "Axis(['w0', 'w1'], ['w2', 'w3'])" in str(error.value)


def test_compute_direction_skips_unknown_word_and_its_pair(vectors):
    with pytest.warns(wordvane.WordvaneWarning, match="absent"):
        assert compute_direction(vectors, Axis(["w0", "absent"], "w1")).label == "w0 → w1"
    with pytest.warns(wordvane.WordvaneWarning, match="absent"):
        direction = compute_direction(vectors, Axis.from_pairs([("w0", "w1"), ("absent", "w3")]))
    assert direction.words == ("w0", "w1")


def test_compute_direction_rejects_endpoint_without_known_word(vectors):
    with pytest.raises(wordvane.UnknownWordError, match="absent"):
        compute_direction(vectors, Axis("absent", "w1"))


def test_compute_direction_expands_patterns(vectors):
    direction = compute_direction(vectors, Axis("w0", "w1*", name="size"))
    assert (direction.axis.end, direction.label) == (("w1", "w10", "w11"), "size")


@pytest.mark.parametrize("pairs", [[], ["w0", "w1"], [("w0", "w1", "w2")]])
def test_from_pairs_rejects_items_that_are_not_pairs(pairs):
    with pytest.raises(wordvane.SettingError, match=r"pairs|axis"):
        Axis.from_pairs(pairs)


def test_project_and_remove_direction_accept_axis(vectors):
    axis = Axis.from_pairs(PAIRS, name="first")
    projection = wordvane.project(vectors, axes=[axis, ("w4", "w5")])
    assert list(projection.axis_labels) == ["first", "w4 → w5"]
    debiased = wordvane.remove_direction(vectors, axis)
    assert debiased.matrix @ compute_direction(vectors, axis).vector == pytest.approx(0, abs=1e-5)


def test_parse_axis_reads_lists_pairs_and_files(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("w0,w1\nw2,w3\n")
    assert parse_axis("w0,w2:w1,w3") == Axis(["w0", "w2"], ["w1", "w3"])
    assert parse_axis("w0:w1,w2:w3") == parse_axis(str(path)) == Axis.from_pairs(PAIRS)
