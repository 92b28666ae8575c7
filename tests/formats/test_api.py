"""Round trips through `save` and `load`, for every writable format."""

import errno
import os
import warnings

import numpy as np
import pytest

import wordvane
from wordvane.formats.output import COMPRESSION_SUFFIXES
from wordvane.formats.registry import FORMATS, WRITABLE_FILE_FORMATS

UNUSUAL_WORDS = [
    "new york", " ", "", "a\tb", "a\nb", "a\rb", "\u00a0", "\x85", "a\u2028b", "\u200b", "\ufeffa",
    "bad\udcff", '"', '""', '"a"', "'", "'=a", "a,b", "a;b", "-", "1e5", "a\0", "\0", "<html>",
    "word", "a ", "e\u0301", "x" * 10_001,
]  # fmt: skip
pytestmark = pytest.mark.parametrize("format", WRITABLE_FILE_FORMATS)


@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (1, 2), (3, 2), (40, 7), (2, 9000)])
def test_round_trip_any_shape_with_format_detection(tmp_path, assert_vectors_equal, format, shape):
    if format == "projector" and shape[1] == 1:
        with pytest.raises(wordvane.FileError, match="two dimensions"):
            wordvane.save(wordvane.Vectors(["a"], [[1]]), tmp_path / "model.tsv")
        return
    for seed in range(3):
        matrix = np.random.default_rng(seed).normal(size=shape)
        vectors = wordvane.Vectors([f"w{i}" for i in range(shape[0])], matrix)
        wordvane.save(vectors, tmp_path / "model.dat", format=format)
        assert_vectors_equal(wordvane.load(tmp_path / "model.dat"), vectors)
    assert wordvane.info(tmp_path / "model.dat")["format"] == format


def test_round_trip_is_bit_exact(tmp_path, assert_vectors_equal, format):
    values = np.random.default_rng(0).integers(0, 2**32, 4000, np.uint32).view(np.float32)
    values[~np.isfinite(values) | (values.view(np.uint32) << 1 >= 0xFC000000)] = 1
    values[:6] = 0.0, -0.0, 1e-45, 7.038531e-26, 16777216, 1e-5
    vectors = wordvane.Vectors(map(str, range(200)), values.reshape(200, 20))
    wordvane.save(vectors, tmp_path / "model", format=format)
    assert_vectors_equal(wordvane.load(tmp_path / "model"), vectors)


@pytest.mark.parametrize("index", [0, 1])
def test_save_preserves_or_rejects_unusual_word(
    tmp_path, assert_vectors_equal, small_vectors, format, index
):
    path = tmp_path / "model"
    for word in UNUSUAL_WORDS:
        words = ["a", "b"]
        words.insert(index, word)
        vectors = wordvane.Vectors(words, small_vectors.matrix[:3])
        path.write_bytes(b"old")
        try:
            wordvane.save(vectors, path, format=format)
        except wordvane.FileError as error:
            assert format != "native" and repr(word[:60]) in str(error)
            assert path.read_bytes() == b"old"
            continue
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*not valid utf-8")
            assert_vectors_equal(wordvane.load(path), vectors)


def test_load_limit_and_words_select_rows(tmp_path, assert_vectors_equal, small_vectors, format):
    path = tmp_path / "model"
    wordvane.save(small_vectors, path, format=format)
    assert_vectors_equal(
        wordvane.load(path, limit=3), small_vectors.subset(small_vectors.words[:3])
    )
    assert_vectors_equal(wordvane.load(path, limit=1000), small_vectors)
    assert_vectors_equal(
        wordvane.load(path, words=["007", "king", "007"]), small_vectors.subset(["king", "007"])
    )
    with pytest.warns(wordvane.WordvaneWarning, match="lacks 2 of 3 words: 'missing', '007'"):
        assert wordvane.load(path, words=["missing", "king", "007"], limit=4).words == ("king",)
    with pytest.raises(wordvane.FileError, match="none of the words"):
        wordvane.load(path, words=["missing"])


def test_load_words_uses_lookup_normalization(tmp_path, format):
    vectors = wordvane.Vectors(["don't", "e\u0301te\u0301", "7", "don’t", "it's"], np.eye(5))
    wordvane.save(vectors, path := tmp_path / "model", format=format)
    subset = wordvane.load(path, words=["it’s", "don’t", "été", 7])
    assert subset.words == vectors.words[1:]


@pytest.mark.parametrize("suffix", COMPRESSION_SUFFIXES)
def test_save_compressed_is_reproducible(
    tmp_path, assert_vectors_equal, small_vectors, format, suffix
):
    path = tmp_path / f"model{suffix}"
    if not FORMATS[format].can_compress:
        with pytest.raises(wordvane.SettingError, match="does not support compression"):
            wordvane.save(small_vectors, path, format=format)
        return
    wordvane.save(small_vectors, path, format=format)
    first = path.read_bytes()
    wordvane.save(small_vectors, path, format=format)
    assert path.read_bytes() == first
    assert_vectors_equal(wordvane.load(path), small_vectors)


def test_save_keeps_old_file_when_disk_is_full(tmp_path, small_vectors, format, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(wordvane.FileError, match="No space left"):
        wordvane.save(small_vectors, tmp_path / "model", format=format)
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("model", b"old")]


def test_save_warns_once_when_dropping_ngrams(tmp_path, sparse_subword_vectors, format):
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", wordvane.WordvaneWarning)
        wordvane.save(sparse_subword_vectors, tmp_path / "model", format=format)
    has_ngrams = wordvane.load(tmp_path / "model").subwords is not None
    assert (has_ngrams, len(caught_warnings)) == (
        (True, 0) if FORMATS[format].has_ngrams else (False, 1)
    )
