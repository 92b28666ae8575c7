"""Interoperability with pandas, PyTorch and Keras."""

import numpy as np
import pytest

import wordvane


def test_pandas_round_trip(tmp_path, assert_vectors_equal):
    words = ["the", "Queen", "é", "日本語", "nan", "null", "007", "3.5", "#", ",", "=1+1", "it's"]
    vectors = wordvane.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 6)))
    pandas = pytest.importorskip("pandas")
    frame = wordvane.to_pandas(vectors)
    assert np.array_equal(frame.loc["nan"], vectors["nan"])
    lists = pandas.DataFrame({"token": vectors.words, "count": 1, "e": list(vectors.matrix)})
    for table in frame, frame.reset_index(), lists, lists.set_index("token")["e"]:
        assert_vectors_equal(wordvane.from_pandas(table), vectors)
        pandas.DataFrame(table).rename(columns=str).to_parquet(tmp_path / "m.parquet")
        pandas.DataFrame(table).to_csv(tmp_path / "m.csv")
        assert_vectors_equal(wordvane.load(tmp_path / "m.parquet"), vectors)
        np.testing.assert_allclose(
            wordvane.load(tmp_path / "m.csv")[vectors.words], vectors.matrix, 1e-5
        )
    with pytest.raises(wordvane.SettingError, match="column="):
        wordvane.from_pandas(frame.reset_index(drop=True))


def test_embedding_matrix_fills_special_and_missing_rows():
    vectors = wordvane.Vectors(["a", "b"], [[1, 2], [3, 6]])
    keras = wordvane.embedding_matrix(vectors, {"<OOV>": 1, "b": 2, "a": 3}, unknown="<OOV>")
    assert (keras.dtype, keras.tolist()) == (np.float32, [[0, 0], [2, 4], [3, 6], [1, 2]])
    with pytest.warns(wordvane.WordvaneWarning, match="1 of 3 words.*'c'"):
        rows = {
            fill: wordvane.embedding_matrix(vectors, ["a", "<pad>", "c"], missing=fill).tolist()
            for fill in ("mean", "zeros", "random")
        }
    assert rows["mean"] == [[1, 2], [0, 0], [2, 4]] and rows["zeros"][2] == [0, 0]
    assert rows["random"][2] == pytest.approx(np.random.default_rng(0).normal([2, 4], [1, 2]))
    with pytest.raises(wordvane.SettingError, match="same row"):
        wordvane.embedding_matrix(vectors, {"a": 0, "b": 0})
