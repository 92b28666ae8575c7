"""An open file returns the saved values or raises an error, however its bytes are modified."""

import json
import pickle
import shutil
import zlib

import numpy as np
import pytest

import wordvane
from wordvane.io import safetensors_file
from wordvane.io.lazy_array import LazyArray
from wordvane.io.safetensors_file import open_tensor_file, write_tensor_file
from wordvane.vectors.subwords import Subwords


@pytest.fixture(autouse=True)
def disable_eager_reads(monkeypatch):
    monkeypatch.setattr(safetensors_file, "_EAGER_READ_BYTES", 0)


def make_model(seed=0, word_count=4000):
    rng = np.random.default_rng(seed)
    subwords = Subwords(rng.random((3000, 64), np.float32), 3, 4, 3000)
    matrix = rng.normal(size=(word_count, 64))
    return wordvane.Vectors([f"w{n}" for n in range(word_count)], matrix, subwords=subwords)


def remove_block_checksums(path):
    """Rewrite a file in the layout of the first release, which has only the final checksum."""
    content = path.read_bytes()
    header_length = int.from_bytes(content[:8], "little")
    header = json.loads(content[8 : 8 + header_length])
    data_end = header.pop("block_checksums")["data_offsets"][0]
    header["checksum"]["data_offsets"] = [data_end, data_end + 4]
    header_bytes = json.dumps(header, separators=(",", ":")).encode().ljust(header_length)
    content = content[:8] + header_bytes + content[8 + header_length :][:data_end]
    path.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))


@pytest.mark.parametrize("shape", [(40_000,), (9000, 7), (70, 3000)])
def test_lazy_array_indexing_matches_numpy(tmp_path, shape):
    rng = np.random.default_rng(0)
    path, values, row_count = tmp_path / "file", rng.random(shape, np.float32), shape[0]
    write_tensor_file(path, "test", {}, {"a": values})
    for i, j in rng.integers(-row_count, row_count, (40, 2)):
        lazy = open_tensor_file(path).open_array("a")
        slices = slice(i, j), slice(i, i + 2), slice(row_count, None)
        pair, consecutive = np.array([i, j]), np.arange(abs(i) // 2, abs(i))
        strided = np.arange(row_count)[::-2]
        for key in i, *slices, pair, consecutive, pair[:0], strided, j:
            assert np.array_equal(lazy[key], values[key])
    assert isinstance(lazy, LazyArray)
    assert np.array_equal(pickle.loads(pickle.dumps(lazy)), values)


@pytest.mark.parametrize("has_block_checksums", [True, False])
def test_load_never_returns_or_saves_corrupt_data(tmp_path, has_block_checksums):
    expected, path, rng = make_model(), tmp_path / "model", np.random.default_rng(0)
    wordvane.save(expected, path)
    if not has_block_checksums:
        remove_block_checksums(path)
    content, words = path.read_bytes(), [*expected.words[::400], "unknown"]
    assert np.array_equal(wordvane.load(path)[words], expected[words])
    success_count = 0
    for offset in [0, 100, *rng.integers(0, len(content) - 600, 20), len(content) - 600]:
        path.write_bytes(content[:offset] + bytes(600) + content[offset + 600 :])
        for word in words:
            try:
                assert np.array_equal(wordvane.load(path)[word], expected[word])
                success_count += 1
            except wordvane.FileError:
                pass
        with pytest.raises(wordvane.FileError):
            wordvane.save(wordvane.load(path), tmp_path / "copy")
    # With block checksums, only the blocks that a lookup needs are read.
    assert success_count > 100 if has_block_checksums else success_count == 0


@pytest.mark.parametrize("word_count", [10, 4000, 5000])
@pytest.mark.parametrize("format", ["native", "fasttext"])
def test_load_detects_in_place_overwrite(tmp_path, format, word_count):
    path = tmp_path / "model"
    wordvane.save(make_model(), path, format=format)
    wordvane.save(make_model(1, word_count), tmp_path / "other", format=format)
    unread, cached = wordvane.load(path), wordvane.load(path)
    row, neighbors = cached["w7"], cached.most_similar("w7")
    shutil.copyfile(tmp_path / "other", path)
    assert cached.most_similar("w7") == neighbors
    assert np.allclose(row, make_model()["w7"], atol=1e-4)
    with pytest.raises(wordvane.FileError, match="overwritten while it was open"):
        unread["unknown"]


def test_save_over_open_file_preserves_loaded_model(tmp_path):
    path = tmp_path / "model"
    wordvane.save(make_model(), path)
    loaded = wordvane.load(path)
    wordvane.save(make_model(1), path)
    assert np.array_equal(loaded.matrix, make_model().matrix)
