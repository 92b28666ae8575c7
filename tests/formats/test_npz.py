"""NumPy's .npz files."""

import numpy as np
import pytest

import wordvane


def test_load_common_numpy_layouts(tmp_path, small_vectors, assert_vectors_equal):
    words, matrix = list(small_vectors), small_vectors.matrix
    for arrays in (
        {"vocab": np.array(words, object), "emb": matrix.astype(float)},
        {
            "a": np.char.encode(words, "utf-8"),
            "vectors": np.asfortranarray(matrix),
            "b": matrix * 2,
        },
        dict(zip(words, matrix, strict=True)),
    ):
        np.savez_compressed(tmp_path / "m.npz", **arrays)
        assert_vectors_equal(wordvane.load(tmp_path / "m.npz"), small_vectors)
    np.save(tmp_path / "dict.npy", dict(zip(words, matrix, strict=True)))
    assert_vectors_equal(wordvane.load(tmp_path / "dict.npy"), small_vectors)
    np.save(tmp_path / "m.npy", matrix)
    (tmp_path / "list").write_text("\r\n".join(words), encoding="utf-8-sig", newline="")
    assert_vectors_equal(
        wordvane.load(tmp_path / "m.npy", vocabulary=tmp_path / "list"), small_vectors
    )
    np.savez(tmp_path / "m.npz", words=words, a=matrix, b=matrix)
    with pytest.raises(wordvane.FileError, match="more than one matrix"):
        wordvane.load(tmp_path / "m.npz")


def test_write_npz_stores_long_word_without_padding(tmp_path, assert_vectors_equal):
    vectors = wordvane.Vectors(["x" * 9000, *map(str, range(5000))], np.ones((5001, 2)))
    with pytest.warns(wordvane.WordvaneWarning, match="allow_pickle"):
        wordvane.save(vectors, path := tmp_path / "m.npz")
    assert path.stat().st_size < 200_000
    assert_vectors_equal(wordvane.load(path), vectors)
    assert np.load(path, allow_pickle=True)["words"].tolist() == list(vectors)
