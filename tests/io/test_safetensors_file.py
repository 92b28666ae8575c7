import zlib

import numpy as np
import pytest
from safetensors.numpy import load_file

from wordvane import FileError
from wordvane.io import safetensors_file
from wordvane.io.lazy_array import CHECKSUM_BLOCK_BYTES
from wordvane.io.safetensors_file import StreamedArray, open_tensor_file, write_tensor_file

VALUES = np.arange(10, dtype=np.int32)


@pytest.fixture
def tensor_path(tmp_path):
    path = tmp_path / "file"
    streamed = StreamedArray(np.int32, (10,), np.split(VALUES, 2))
    write_tensor_file(path, "test", {"note": "é"}, {"bytes": np.ones(3, np.uint8), "ids": streamed})
    return path


def test_write_tensor_file_is_valid_safetensors(tensor_path):
    np.testing.assert_array_equal(load_file(tensor_path)["ids"], VALUES)
    assert open_tensor_file(tensor_path, "test").description["note"] == "é"


def test_open_tensor_file_detects_bit_flip(tensor_path):
    content = bytearray(tensor_path.read_bytes())
    content[-20] ^= 1
    tensor_path.write_bytes(content)
    with pytest.raises(FileError, match="checksum"):
        open_tensor_file(tensor_path)


@pytest.mark.parametrize(
    "size", [0, 1, CHECKSUM_BLOCK_BYTES // 4, CHECKSUM_BLOCK_BYTES // 4 + 1, 700_000]
)
def test_write_tensor_file_stores_running_crcs_for_any_chunking(tmp_path, monkeypatch, size):
    monkeypatch.setattr(safetensors_file, "_EAGER_READ_BYTES", 0)
    path, values = tmp_path / "file", np.arange(size, dtype=np.int32)
    chunks = np.split(values, np.sort(np.random.default_rng(0).integers(0, size + 1, 5)))
    write_tensor_file(path, "test", {}, {"a": StreamedArray(np.int32, (size,), chunks)})
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    end = start + values.nbytes
    offsets = (*range(start, end, CHECKSUM_BLOCK_BYTES), end, -4)
    expected = [zlib.crc32(content[:offset]) for offset in offsets]
    assert np.frombuffer(content[end:], "<u4").tolist() == expected
    assert np.array_equal(open_tensor_file(path, verify=True).read_array("a"), values)
