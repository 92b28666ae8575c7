import numpy as np
import pandas as pd
import pytest

import wordvane

WORDS = ["word", '12"', "new york", '"', *(f"w{n}" for n in range(56))]


@pytest.fixture
def vectors():
    return wordvane.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 10)))


@pytest.fixture
def frame(vectors):
    return wordvane.to_pandas(vectors)


@pytest.mark.parametrize("extra", [{"n": range(60)}, {"score": 0.5}, {"PC1": 0.5, "year": 1990}])
@pytest.mark.parametrize("source_type", ["csv", "parquet", "frame"])
def test_load_ignores_columns_outside_numbered_series(
    tmp_path, assert_vectors_equal, vectors, frame, extra, source_type
):
    table = frame.add_prefix("dim").reset_index().assign(**extra)
    table.to_csv(tmp_path / "csv", index=False)
    table.to_parquet(tmp_path / "parquet")
    with pytest.warns(wordvane.WordvaneWarning, match=f"'{next(iter(extra))}'.*ignored"):
        actual = (
            wordvane.from_pandas(table)
            if source_type == "frame"
            else wordvane.load(tmp_path / source_type)
        )
    assert_vectors_equal(actual, vectors)


@pytest.mark.parametrize("options", [{}, {"header": False}, {"header": False, "sep": " "}])
def test_load_rejects_integer_column_among_decimals(load_bytes, frame, options):
    table = frame.iloc[4:, :3].set_axis([*"xyz"], axis=1).assign(n=range(56))
    with pytest.raises(wordvane.FileError, match="integers among columns of decimals"):
        load_bytes(table.to_csv(**options))
    assert load_bytes(table.assign(n=0).to_csv(**options)).dimensions == 4


def test_load_rejects_named_column_with_short_series(load_bytes, frame):
    with pytest.raises(wordvane.FileError, match=r"'score'.*vector_columns="):
        load_bytes(frame.iloc[:, :3].assign(score=0.5).to_csv())


def test_load_rejects_named_column_inside_series(load_bytes, frame):
    with pytest.raises(wordvane.FileError, match=r"'odd'.*vector_columns="):
        load_bytes(frame.add_prefix("V").rename(columns={"V4": "odd"}).to_csv())


@pytest.mark.parametrize("name", [None, "lemma"])
def test_load_index_starting_with_numbers(load_bytes, frame, name):
    words = [*(f"{n / 4}" for n in range(59)), "a"]
    text = frame.set_axis(pd.Index(words, name=name)).to_csv()
    assert list(load_bytes(text)) == words


@pytest.mark.parametrize("nonempty_rows", [slice(0, 20), slice(45, 60), slice(0, 60, 2)])
@pytest.mark.parametrize(("name", "value"), [("note", "rare"), ("count", 7)])
def test_load_last_column_with_empty_cells(
    load_bytes, assert_vectors_equal, vectors, frame, nonempty_rows, name, value
):
    cells = np.full(len(frame), None)
    cells[nonempty_rows] = value
    assert_vectors_equal(load_bytes(frame.assign(**{name: cells}).to_csv()), vectors)


def load_as_frame_csv_and_tsv(tmp_path, frame):
    yield wordvane.from_pandas(frame)
    for separator in ",\t":
        frame.to_csv(tmp_path / "table", sep=separator)
        yield wordvane.load(tmp_path / "table")


@pytest.mark.parametrize(
    "words",
    [
        ["cat", "dog", "term"],
        ["yes", "no", "maybe"],
        ["count", "word", *(f"{a}{b}" for a in "abcdefg" for b in "abcdefg"), "0.5", "label"],
        [*map(str, range(100, 135)), *(a + b for a in "mnopqrs" for b in "mnopqrs"), "word", "z"],
    ],
)
@pytest.mark.parametrize("scale", [1, 0.25])
def test_load_word_by_word_matrix(tmp_path, assert_vectors_equal, words, scale):
    matrix = np.random.default_rng(0).integers(0, 9, (len(words), len(words))) * scale
    for actual in load_as_frame_csv_and_tsv(tmp_path, pd.DataFrame(matrix, words, words)):
        assert_vectors_equal(actual, wordvane.Vectors(words, matrix))


@pytest.mark.parametrize(
    "column_names",
    [
        range(1990, 2090, 10),
        ["X", *(f"X.{n}" for n in range(1, 10))],
        ["vector", *(f"Unnamed: {n}" for n in range(2, 11))],
        [*"abcd", "no", *"efghi"],
    ],
)
def test_load_dimension_name_patterns(tmp_path, assert_vectors_equal, vectors, frame, column_names):
    for actual in load_as_frame_csv_and_tsv(tmp_path, frame.set_axis(column_names, axis=1)):
        assert_vectors_equal(actual, vectors)


def test_from_pandas_keeps_second_series():
    names = [*(f"glove_{n}" for n in range(300)), *(f"char_{n}" for n in range(25))]
    assert wordvane.from_pandas(pd.DataFrame(0.5, ["a"], names)).dimensions == 325


def test_load_word_column_starting_with_numbers(load_bytes, frame):
    words = [*map(str, range(59)), "a"]
    frame.insert(0, "word", words)
    assert list(load_bytes(frame.rename_axis("tag").to_csv())) == words
