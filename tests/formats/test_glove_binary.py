"""GloVe's vectors.bin."""

import numpy as np
import pytest

import wordvane


def test_load_glove_binary_sums_vectors_without_biases(tmp_path):
    parameters = np.random.default_rng(0).normal(size=(2, 3, 5))
    parameters.tofile(tmp_path / "vectors.bin")
    with pytest.raises(wordvane.FileError, match=r"vocab\.txt"):
        wordvane.load(tmp_path / "vectors.bin")
    (tmp_path / "vocab.txt").write_bytes(b"the 9\nof 5\n7 2\n")
    vectors = wordvane.load(tmp_path)
    assert (vectors.words, vectors.vocabulary.counts.tolist()) == (("the", "of", "7"), [9, 5, 2])
    assert np.array_equal(vectors.matrix, np.float32(parameters.sum(axis=0)[:, :4]))
    parameters.ravel()[:-1].tofile(tmp_path / "vectors.bin")
    with pytest.raises(wordvane.FileError, match="truncated"):
        wordvane.load(tmp_path)
