import contextlib

import numpy as np
import pandas as pd
import pytest

import wordvane

WORDS = ["word", '12"', "new york", '"', *(f"w{n}" for n in range(56))]


@pytest.fixture
def vectors():
    return wordvane.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 10)))


@pytest.mark.parametrize(
    "options",
    [{}, {"header": False}, {"sep": "\t"}, {"sep": "\t", "header": False}, {"index": False}],
)
def test_load_npy_with_pandas_vocabulary_file(tmp_path, assert_vectors_equal, vectors, options):
    np.save(tmp_path / "m.npy", vectors.matrix)
    pd.Series(WORDS, name="word").to_csv(tmp_path / "list", **options)
    assert_vectors_equal(wordvane.load(tmp_path / "m.npy", vocabulary=tmp_path / "list"), vectors)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"label": [*"abcc"], "id": ["Q0", "Q1", "Q2", "Q3"]}, "abc"),
        ({"item": [7, 8, 9, 5], "genre": [*"abab"]}, "7895"),
        ({"label": [*"abab"], "title": [*"wxyz"]}, "wxyz"),
    ],
)
def test_load_projector_selects_distinct_column(tmp_path, columns, words):
    np.savetxt(tmp_path / "m.tsv", np.eye(4), delimiter="\t")
    pd.DataFrame(columns).to_csv(tmp_path / "m_metadata.tsv", sep="\t", index=False)
    with pytest.warns(match="1 duplicate") if len(words) < 4 else contextlib.nullcontext():
        assert wordvane.load(tmp_path / "m.tsv").words == tuple(words)
