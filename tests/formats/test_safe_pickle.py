"""Pickles are read as data, and their code is never executed."""

import collections
import os
import pickle

import numpy as np
import pytest

import wordvane


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("dict_type", [dict, collections.OrderedDict])
def test_load_pickled_dict_with_mixed_key_and_value_types(load_bytes, protocol, dict_type):
    content = {
        "é": np.float32([1, 2]),
        "ü".encode(): np.array([3, 4], ">f8"),
        np.str_("c"): [np.float32(5), 6],
        7: np.int8([7, 8]),
    }
    vectors = load_bytes(pickle.dumps(dict_type(content), protocol))
    assert vectors.words == ("é", "ü", "c", "7")
    assert vectors.matrix.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]


def test_load_never_executes_pickled_code(load_bytes, tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    for content in (DirectoryCreator(), {"a": DirectoryCreator()}):
        with pytest.raises(wordvane.FileError):
            load_bytes(pickle.dumps(content))
    np.savez(tmp_path / "m.npz", words=np.array([DirectoryCreator()]), vectors=np.ones((1, 2)))
    with pytest.raises(wordvane.FileError, match="not a word"):
        wordvane.load(tmp_path / "m.npz")
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"a": [1, 2], "b": [1]}), "'b' has 1 numbers"),
        (pickle.dumps({"a": [1, float("nan")]}), "'a' contains NaN"),
        (pickle.dumps([1, 2]), "pickled list"),
        (b"\x80\x04}r\xff\xff\xff\x7f.", "corrupt"),
        (b"\x80\x04}p2000000000\n.", "corrupt"),
        (b"\x80\x04\x82\x01.", "corrupt"),
        (b"\x80\x04\x95\x02" + bytes(7) + b"\x8c\x02ab.", "corrupt"),
        (b"\x80\x04\x8e" + (1 << 40).to_bytes(8, "little") + b".", "truncated"),
    ],
)
def test_load_rejects_invalid_pickle(load_bytes, content, message):
    with pytest.raises(wordvane.FileError, match=message):
        load_bytes(content)


def test_load_real_pickled_dict(real_data):
    vectors = wordvane.load(real_data / "word_embeddings_subset.p")
    assert vectors.matrix.shape == (243, 300)
    assert vectors.similarity("king", "queen") == pytest.approx(0.6510956)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_load_large_pickled_arrays_in_every_protocol(tmp_path, protocol):
    matrix = np.random.default_rng(0).random((3, 20_000), np.float32)
    data = pickle.dumps(dict(zip("abc", matrix, strict=True)), protocol)
    (tmp_path / "complete").write_bytes(data)
    np.testing.assert_array_equal(wordvane.load(tmp_path / "complete").matrix, matrix)
    (tmp_path / "truncated").write_bytes(data[:-50_000])
    with pytest.raises(wordvane.FileError, match="truncated"):
        wordvane.load(tmp_path / "truncated")
