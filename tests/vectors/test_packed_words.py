import numpy as np
import pytest

import wordvane
from wordvane.vectors.packed_words import PackedWords, argsort_unique_words, encode_word


def test_argsort_unique_words_matches_builtin_sort():
    rng = np.random.default_rng(0)
    for _ in range(200):
        prefixes = ["", "a" * 6, "a" * 7, "ab" * 7, "\0" * 13, "\udcff" * 30]
        suffixes = (
            "".join("\0aé"[i] for i in rng.integers(0, 3, n)) for n in rng.integers(0, 4, 40)
        )
        words = list(dict.fromkeys(prefixes[rng.integers(6)] + suffix for suffix in suffixes))
        expected = sorted(range(len(words)), key=lambda row: encode_word(words[row]))
        assert argsort_unique_words(PackedWords.from_words(words)).tolist() == expected
        assert argsort_unique_words(PackedWords.from_words([*words, words[0]])) is None


def test_save_rejects_words_with_identical_bytes(tmp_path):
    vectors = wordvane.Vectors(["é", "\udcc3\udca9"], np.eye(2))
    with pytest.raises(wordvane.SettingError, match="same bytes"):
        wordvane.save(vectors, tmp_path / "model.safetensors")
