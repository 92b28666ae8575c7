"""Word lists and evaluation sets from pandas: as data frames, or as CSV with an index."""

import numpy as np
import pandas as pd
import pytest

import wordvane


@pytest.fixture(scope="module")
def vectors():
    return wordvane.Vectors(
        [f"w{n}" for n in range(40)], np.random.default_rng(0).normal(size=(40, 4))
    )


def sample_word_rows(vectors, *names):
    """Return a frame of random words with a shuffled index."""
    rng = np.random.default_rng(1)
    rows = [rng.choice(vectors.words, len(names), replace=False) for _ in range(300)]
    return pd.DataFrame(rows, columns=names).sample(200, random_state=0)


@pytest.fixture(params=["frame", "csv", "csv read back"])
def to_source(request, tmp_path):
    def convert_frame(frame):
        frame.to_csv(path := tmp_path / "table.csv")
        return {"frame": frame, "csv": path, "csv read back": pd.read_csv(path)}[request.param]

    return convert_frame


@pytest.mark.parametrize("names", [("word1", "word2"), ("cue", "target")])
def test_evaluate_ignores_label_and_deviation_columns(vectors, to_source, names):
    frame = sample_word_rows(vectors, *names)
    ratings = list(map(vectors.similarity, *frame.to_numpy().T, strict=True))
    frame.insert(0, "kind", ["w1", "w2"] * 100)
    frame = frame.assign(sd=np.linspace(0, 1, 200), score=ratings)
    for options in {}, {"score_column": "score"}:
        report = wordvane.evaluate(vectors, to_source(frame), **options)
        assert (report.score, report.total) == (pytest.approx(1), 200)


def test_evaluate_analogies_with_index_column(vectors, to_source, tmp_path):
    frame = sample_word_rows(vectors, *"abc")
    frame["d"] = [vectors.analogy(*row)[0].word for row in frame.to_numpy()]
    frame.to_csv(tmp_path / "bare.csv", header=False)
    for source in to_source(frame), tmp_path / "bare.csv":
        report = wordvane.evaluate(vectors, source)
        assert (report.score, report.total) == (1, 200)


def test_align_ignores_index_and_header(vectors, to_source):
    frame = sample_word_rows(vectors, "w1", "w2")
    expected = wordvane.align(vectors, vectors, pairs=frame.to_numpy().tolist())
    actual = wordvane.align(vectors, vectors, pairs=to_source(frame))
    assert actual.matrix.tobytes() == expected.matrix.tobytes()


def test_subset_uses_frame_values(vectors):
    assert vectors.subset(pd.DataFrame({"w0": ["w1", "w2"]})).words == ("w1", "w2")
    with pytest.raises(wordvane.SettingError, match="to_numpy"):
        vectors.neighbors(wordvane.to_pandas(vectors))


def test_project_uses_frame_index_as_words(vectors):
    frame = wordvane.to_pandas(vectors)
    assert wordvane.project(frame).words == vectors.words
    with pytest.raises(wordvane.SettingError, match=r"words differs.*index"):
        wordvane.project(frame, vectors.words[::-1])


def test_word_arguments_accept_arrays_and_series(vectors):
    pairs, words = [["w0", "w1"], ["w2", "w3"]], ["w4", "w5"]
    matrices = [
        wordvane.remove_direction(vectors, axes).matrix for axes in (pairs, np.array(pairs))
    ]
    np.testing.assert_array_equal(*matrices)
    column = np.array(words)[:, None]
    assert wordvane.rank_words(vectors, pairs[0], column) == wordvane.rank_words(
        vectors, pairs[0], words
    )
    assert wordvane.wmd(vectors, pd.Series(words, [5, 6]), words) == 0
    table = wordvane.embedding_matrix(vectors, pd.Series({"w1": 0, "w0": 1}))
    np.testing.assert_array_equal(table, vectors.matrix[[1, 0]])


def test_plot_ignores_missing_groups(vectors):
    groups = {"w0": "a", "w1": np.nan, "w2": None, "w3": pd.NA, "w4": "b"}
    legend = wordvane.plot(wordvane.project(vectors, groups), groups=groups).get_legend()
    assert [text.get_text() for text in legend.texts] == ["a", "b"]
