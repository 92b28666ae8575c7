"""The native container: named arrays and a JSON description in one safetensors file.

The safetensors library validates the layout. It can neither verify an array as it is read nor write
one that is larger than memory, so this module does both.
"""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from zlib_ng import zlib_ng

from wordvane.exceptions import FileError, SettingError
from wordvane.execution.blocks import FileRegion
from wordvane.io.atomic import atomic_write
from wordvane.io.lazy_array import (
    CHECKSUM_BLOCK_BYTES,
    CRC_BYTES,
    ChecksummedFile,
    LazyArray,
    ModificationCheckedFile,
)
from wordvane.utils.arrays import CACHE_LINE_BYTES
from wordvane.utils.batching import ceil_divide
from wordvane.utils.types import PathLike

# A kind of file whose layout has changed overrides "format_version" in its description.
DEFAULT_FORMAT_VERSION = 1
MAX_FORMAT_VERSION = 3
_METADATA_KEY = "wordvane"
_BLOCK_CHECKSUMS_KEY = "block_checksums"
_HEADER_LENGTH_BYTES = 8
# A file up to this size is verified and read immediately, so it does not need to stay open.
_EAGER_READ_BYTES = 16 << 20
_FOREIGN_EXTENSIONS = """
    .kv .model .wv .wordvectors .w2v .ftz .magnitude .floret .pkl .pickle .p .joblib .npy .npz .pt
    .pth .ckpt .h5 .hdf5 .keras .onnx .gguf .mat .rds .rda .rdata .json .jsonl .xls .xlsx .feather
    .arrow .parquet .csv .tsv .txt .vec .db .sqlite .html .pdf .png .svg .tar .gz .bz2 .xz .zst .zip
"""
_DTYPES_BY_CODE = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "BF16": "<u2",  # NumPy has no bfloat16, so these are read as raw bits.
    "I64": "<i8",
    "I32": "<i4",
    "U32": "<u4",
    "I8": "i1",
    "U8": "u1",
}
_CODES_BY_DTYPE = {np.dtype(dtype): code for code, dtype in _DTYPES_BY_CODE.items()}


class TensorEntry(TypedDict):
    """The entry of one array in a safetensors header."""

    dtype: str
    shape: list[int]
    data_offsets: list[int]


@dataclass(frozen=True)
class StreamedArray:
    """An array to write in `chunks`, which are converted to `dtype` and concatenated."""

    dtype: DTypeLike
    shape: tuple[int, ...]
    chunks: Iterable[NDArray[np.generic]]


@dataclass(frozen=True)
class TensorFile:
    """An open safetensors file.

    Attributes:
        path: The name of the file in error messages.
        description: The JSON description, which is empty if another program wrote the file.
        reader: The underlying file.
        entries: The header entry of each array.
        data_offset: The start of the data section, to which the entries' offsets are relative.
        is_mapped: Whether arrays are memory-mapped, so that processes share them.
    """

    path: str
    description: dict[str, Any]
    reader: ModificationCheckedFile
    entries: dict[str, TensorEntry]
    data_offset: int
    is_mapped: bool = False

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def get_region(self, name: str, elements: slice) -> FileRegion:
        """Locate a slice of a one-dimensional array that `open_array` has already validated."""
        dtype = np.dtype(_DTYPES_BY_CODE[self.entries[name]["dtype"]])
        start = self._get_array_offset(name) + elements.start * dtype.itemsize
        return FileRegion(start=start, dtype=dtype, length=elements.stop - elements.start)

    @overload
    def read_array[T: np.generic](
        self, name: str, dtype: type[T], ndim: int | None = None
    ) -> NDArray[T]: ...
    @overload
    def read_array(
        self, name: str, dtype: DTypeLike | None = None, ndim: int | None = None
    ) -> NDArray[Any]: ...
    def read_array(
        self, name: str, dtype: DTypeLike | None = None, ndim: int | None = None
    ) -> NDArray[Any]:
        """Read a whole array as read-only, with the validation of `open_array`."""
        return np.asarray(self.open_array(name, dtype, ndim))

    def open_array(
        self, name: str, dtype: DTypeLike | None = None, ndim: int | None = None
    ) -> NDArray[Any] | LazyArray:
        """Open an array. In a large file, its rows are read and verified on first use.

        Args:
            name: The name of the array.
            dtype: The required dtype; by default any that is supported.
            ndim: The required number of dimensions; by default any but 0.

        Returns:
            A read-only array if the file is small or mapped, or else a `LazyArray`.

        Raises:
            FileError: If the array is missing, or does not match `dtype` or `ndim`.
        """
        entry = self.entries.get(name)
        if entry is None:
            raise self.make_corruption_error(f"the array {name} is missing")
        stored_dtype = _DTYPES_BY_CODE.get(entry["dtype"])
        if stored_dtype is None or (dtype is not None and np.dtype(stored_dtype) != dtype):
            raise self.make_corruption_error(f"{name} has the wrong dtype {entry['dtype']}")
        shape = tuple(entry["shape"])
        if not shape or (ndim is not None and len(shape) != ndim):
            raise self.make_corruption_error(f"{name} has the wrong shape {shape}")
        start = self._get_array_offset(name)
        if self.is_mapped:
            region = FileRegion(start=start, dtype=np.dtype(stored_dtype), length=math.prod(shape))
            return self.reader.map_region(region).reshape(shape)
        array = LazyArray(self.reader, start, stored_dtype, shape)
        return np.asarray(array) if self.reader.size <= _EAGER_READ_BYTES else array

    def read_offsets(self, name: str, count: int, end: int) -> NDArray[np.int64]:
        """Read and validate the offsets that split an array of length `end` into `count` spans."""
        offsets = self.read_array(name, np.int64, 1)
        has_valid_ends = len(offsets) == count + 1 > 0 and offsets[0] == 0 and offsets[-1] == end
        if not has_valid_ends or (np.diff(offsets) < 0).any():
            raise self.make_corruption_error(
                f"{name} must have {count + 1:,} non-decreasing offsets from 0 to {end:,}"
            )
        return offsets

    def make_corruption_error(self, cause: str) -> FileError:
        """Return the error that reports this file as corrupt because of `cause`."""
        return FileError(f"{self.path} is corrupt: {cause}")

    def _get_array_offset(self, name: str) -> int:
        return self.data_offset + self.entries[name]["data_offsets"][0]


def check_native_extension(path: PathLike) -> None:
    """Raise `SettingError` if the extension of `path` belongs to a different file format."""
    extension = os.path.splitext(path)[1].lower()
    if extension in _FOREIGN_EXTENSIONS.split():
        raise SettingError(
            f"cannot write {path}: programs that open {extension} files cannot read wordvane's "
            "native format; use the extension .safetensors"
        )


def write_tensor_file(
    path: PathLike,
    kind: str,
    description: Mapping[str, object],
    arrays: Mapping[str, NDArray[np.generic] | StreamedArray],
) -> None:
    """Write a native file atomically. The same arguments always produce the same bytes.

    Args:
        path: The output file.
        kind: The type of content, such as "vectors" or "corpus".
        description: JSON-serializable metadata.
        arrays: The arrays by name.

    Raises:
        FileError: If the file cannot be written.
    """

    def get_sort_key(name: str) -> tuple[int, int, str]:
        # Widest dtype first keeps every array aligned, and largest first puts the embedding matrix
        # at the start of a cache line.
        return -np.dtype(arrays[name].dtype).itemsize, -math.prod(arrays[name].shape), name

    sorted_arrays = {name: arrays[name] for name in sorted(arrays, key=get_sort_key)}
    header = _encode_header(
        {"kind": kind, "format_version": DEFAULT_FORMAT_VERSION, **description}, sorted_arrays
    )
    with atomic_write(path) as file:
        file.write(header)
        running_crcs, bytes_written = [zlib_ng.crc32(header)], 0
        for array in sorted_arrays.values():
            for chunk in array.chunks if isinstance(array, StreamedArray) else [array]:
                data = np.ascontiguousarray(chunk, array.dtype).reshape(-1).view(np.uint8).data
                file.write(data)
                _update_running_crcs(running_crcs, bytes_written, data)
                bytes_written += len(data)
        crc_table = np.array(running_crcs, "<u4").tobytes()
        final_crc = zlib_ng.crc32(crc_table, running_crcs[-1])
        file.write(crc_table + final_crc.to_bytes(CRC_BYTES, "little"))


def _encode_header(
    description: Mapping[str, object], arrays: Mapping[str, NDArray[np.generic] | StreamedArray]
) -> bytes:
    """Encode the length-prefixed header for `arrays` in order, followed by the checksum arrays."""
    entries: dict[str, TensorEntry] = {}
    offset = 0

    def add_entry(name: str, dtype: np.dtype, shape: list[int]) -> None:
        nonlocal offset
        end = offset + math.prod(shape) * dtype.itemsize
        entries[name] = TensorEntry(
            dtype=_CODES_BY_DTYPE[dtype], shape=shape, data_offsets=[offset, end]
        )
        offset = end

    for name, array in arrays.items():
        add_entry(name, np.dtype(array.dtype), [int(length) for length in array.shape])
    crc_count = ceil_divide(offset, CHECKSUM_BLOCK_BYTES) + 1
    add_entry(_BLOCK_CHECKSUMS_KEY, np.dtype(np.uint8), [crc_count * CRC_BYTES])
    add_entry("checksum", np.dtype(np.uint8), [CRC_BYTES])
    metadata = {_METADATA_KEY: json.dumps(description, sort_keys=True)}
    header = json.dumps({"__metadata__": metadata, **entries}, separators=(",", ":")).encode()
    header += b" " * (-(_HEADER_LENGTH_BYTES + len(header)) % CACHE_LINE_BYTES)
    return len(header).to_bytes(_HEADER_LENGTH_BYTES, "little") + header


def _update_running_crcs(running_crcs: list[int], bytes_written: int, data: memoryview) -> None:
    """Extend `running_crcs`, which has the CRC at each block start and then the current CRC."""
    bytes_left_in_block = -bytes_written % CHECKSUM_BLOCK_BYTES
    running_crcs[-1] = zlib_ng.crc32(data[:bytes_left_in_block], running_crcs[-1])
    for start in range(bytes_left_in_block, len(data), CHECKSUM_BLOCK_BYTES):
        block = data[start : start + CHECKSUM_BLOCK_BYTES]
        running_crcs.append(zlib_ng.crc32(block, running_crcs[-1]))


def open_tensor_file(
    path: PathLike,
    kind: str | None = None,
    *,
    verify: bool = False,
    mmap: bool = False,
    name: str | None = None,
) -> TensorFile:
    """Open a safetensors file without loading its arrays.

    Args:
        path: A local file.
        kind: The kind of native file that it must be; by default any safetensors file is accepted.
        verify: Whether to verify all checksums now, even if the file is large.
        mmap: Whether to verify the file now, and memory-map its arrays.
        name: The name for error messages, such as the original of a temporary copy.

    Returns:
        The open file.

    Raises:
        FileError: If the file is unreadable, corrupt, of a newer version, or not of `kind`.
    """
    from safetensors import SafetensorError, safe_open

    path = os.path.expanduser(path)
    name = name or path
    try:
        with open(path, "rb") as file, safe_open(path, "numpy"):
            header_length = int.from_bytes(file.read(_HEADER_LENGTH_BYTES), "little")
            entries = json.loads(file.read(header_length))
        metadata = entries.pop("__metadata__", None) or {}
        description = dict(json.loads(metadata.get(_METADATA_KEY, "{}")))
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror or error}") from error
    except (SafetensorError, ValueError, TypeError) as error:
        raise FileError(
            f"{name} is truncated, corrupt or not a safetensors file: {error}"
        ) from error
    version = description.get("format_version", DEFAULT_FORMAT_VERSION)
    if version not in range(1, MAX_FORMAT_VERSION + 1):
        raise FileError(
            f"{name} has format version {version!r}, but this release reads versions up to "
            f"{MAX_FORMAT_VERSION}: upgrade wordvane"
        )
    if kind is not None and description.get("kind") != kind:
        actual_kind = description.get("kind", "another program's arrays")
        raise FileError(f"{name} contains {actual_kind}, not {kind}")
    data_offset = _HEADER_LENGTH_BYTES + header_length
    if description:
        checksums_offset = None
        if _BLOCK_CHECKSUMS_KEY in entries:
            checksums_offset = data_offset + entries[_BLOCK_CHECKSUMS_KEY]["data_offsets"][0]
        checksummed_file = ChecksummedFile(path, name, data_offset, checksums_offset)
        if verify or mmap or checksummed_file.size <= _EAGER_READ_BYTES:
            checksummed_file.verify()
        reader: ModificationCheckedFile = checksummed_file
    else:
        reader = ModificationCheckedFile(path, name)
    return TensorFile(
        path=name,
        description=description,
        reader=reader,
        entries=entries,
        data_offset=data_offset,
        is_mapped=mmap,
    )
