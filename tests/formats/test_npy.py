"""NumPy's .npy files."""

import pickle

import numpy as np
import pytest

import wordvane


@pytest.mark.parametrize(
    "pickled_vocabulary",
    [
        b"(lp0\nS'the'\np1\naV\\u00e9t\\u00e9\np2\na.",  # as Python 2 writes a list
        pickle.dumps([b"the", "été"], 2),
        pickle.dumps(np.array(["the", "été"])),
        pickle.dumps({"été": 1, "the": 0}),
    ],
)
def test_load_histwords_with_pickled_vocabulary(tmp_path, pickled_vocabulary):
    np.save(tmp_path / "1990-w.npy", [[0.6, 0.8], [0, 1]])
    (tmp_path / "1990-vocab.pkl").write_bytes(pickled_vocabulary)
    vectors = wordvane.load(tmp_path / "1990-w.npy")
    assert (vectors.words, vectors["été"].tolist()) == (("the", "été"), [0, 1])
