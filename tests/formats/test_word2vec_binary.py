"""word2vec's binary format."""

import numpy as np
import pytest

import wordvane


def test_load_binary_rejects_word_with_space(load_bytes, small_vectors):
    for phrase in (b"new york", b"new yorkers", b"new old york"):
        rows = zip([b"a", phrase, b"c"], small_vectors.matrix, strict=False)
        with pytest.raises(wordvane.FileError, match=r"'new .*contains a space"):
            load_bytes(b"3 6\n" + b"".join(word + b" " + row.tobytes() for word, row in rows))


def test_load_real_binary_matches_text(real_data):
    text = wordvane.load(real_data / "web-343k.txt", limit=20_000)
    binary = wordvane.load(real_data / "web-343k.bin", limit=20_000)
    assert text.words == binary.words
    np.testing.assert_allclose(text.matrix, binary.matrix, rtol=1e-5)
