"""Arrays that are read on demand from a file that stays open.

By default the files are read, not memory-mapped: a mapping exposes later writes to the file, and
raises SIGBUS if the file is truncated.
"""

import math
import operator
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, override

import numpy as np
from numpy.typing import DTypeLike, NDArray
from zlib_ng import zlib_ng

from wordvane.exceptions import FileError
from wordvane.execution.blocks import ArrayFile, FileRegion
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.arrays import allocate_aligned_zeros, as_readonly
from wordvane.utils.batching import ceil_divide, make_slices, round_up
from wordvane.utils.parallel import parallel_for

CHECKSUM_BLOCK_BYTES = 1 << 14
CRC_BYTES = 4
_READ_TASK_BYTES = 128 * CHECKSUM_BLOCK_BYTES
_CACHE_CHUNK_BYTES = 1 << 12
# Reading one chunk by itself costs about as much as reading this many sequentially.
_RANDOM_READ_COST = 32


class ModificationCheckedFile(ArrayFile):
    """A file whose reads return the bytes that it had when it was opened, or raise `FileError`.

    Attributes:
        name: The name of the file in error messages.
        size: The size of the file in bytes when it was opened.
    """

    def __init__(self, path: str, name: str) -> None:
        super().__init__(open(path, "rb"))  # noqa: SIM115
        self.name = name
        self._initial_state = self._get_size_and_mtime()
        self.size, _ = self._initial_state

    @override
    def read(self, region: FileRegion) -> NDArray[Any]:
        return as_readonly(self._read_bytes(region.start, region.nbytes).view(region.dtype))

    def map_region(self, region: FileRegion) -> NDArray[Any]:
        """Memory-map `region`, without protection from later modifications of the file."""
        return super().read(region)

    def _read_bytes(self, start: int, byte_count: int) -> NDArray[np.uint8]:
        data = allocate_aligned_zeros(1, byte_count, np.uint8).ravel()
        parallel_for(
            lambda span: self._read_into(data[span], start + span.start),
            make_slices(byte_count, _READ_TASK_BYTES),
        )
        if self._is_modified():
            raise self._make_read_error()
        return data

    def _read_into(self, buffer: NDArray[np.uint8], start: int) -> None:
        with wrap_read_errors(self.name):
            if hasattr(os, "preadv"):  # Unlike seek, this is safe in forked processes.
                byte_count = os.preadv(self._file.fileno(), [buffer.data], start)
            else:
                with self._lock:
                    self._file.seek(start)
                    byte_count = self._file.readinto(buffer.data)  # type: ignore[attr-defined]
        if byte_count < len(buffer):
            raise self._make_read_error()

    def _get_size_and_mtime(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def _is_modified(self) -> bool:
        return self._get_size_and_mtime() != self._initial_state

    def _make_read_error(self) -> FileError:
        if self._is_modified():
            return FileError(f"{self.name} was overwritten while it was open: open it again")
        return FileError(f"{self.name} is corrupt: its checksum does not match its content")


class ChecksummedFile(ModificationCheckedFile):
    """A native file, whose last four bytes are the CRC-32 of all preceding bytes.

    The data section is divided into blocks. The running CRC before and after a block is enough to
    verify that block alone.

    Args:
        path: The file to open.
        name: Its name in error messages.
        data_offset: The start of the data section.
        checksums_offset: The start of the table of running CRCs, which follows the data. None
            for a file from an early release, which has no such table.
    """

    def __init__(
        self, path: str, name: str, data_offset: int, checksums_offset: int | None
    ) -> None:
        super().__init__(path, name)
        self._data_start = data_offset
        self._data_end = checksums_offset or self.size - CRC_BYTES
        self._header_crc = zlib_ng.crc32(super()._read_bytes(0, data_offset).data)
        if checksums_offset:
            self._running_crcs = self._read_crc_table()

    def verify(self) -> None:
        """Read the whole file, and raise `FileError` if any checksum does not match."""
        parallel_for(
            lambda span: self._read_bytes(self._data_start + span.start, span.stop - span.start),
            make_slices(self._data_end - self._data_start, _READ_TASK_BYTES),
        )

    def _read_crc_table(self) -> NDArray[np.uint32]:
        trailer = super()._read_bytes(self._data_end, self.size - self._data_end)
        table_bytes = (len(trailer) // CRC_BYTES - 1) * CRC_BYTES
        crcs: NDArray[np.uint32] = trailer[:table_bytes].view("<u4")
        block_count = ceil_divide(self._data_end - self._data_start, CHECKSUM_BLOCK_BYTES)
        if len(crcs) != block_count + 1 or crcs[0] != self._header_crc:
            raise self._make_read_error()
        self._check_final_crc(zlib_ng.crc32(trailer[:-CRC_BYTES].data, int(crcs[-1])))
        return crcs

    @cached_property
    def _running_crcs(self) -> NDArray[np.uint32]:
        """The CRC at each block boundary. A file without a table is read in full to compute it."""
        crcs = [self._header_crc]
        for span in make_slices(self._data_end - self._data_start, _READ_TASK_BYTES):
            data = super()._read_bytes(self._data_start + span.start, span.stop - span.start).data
            for block in make_slices(len(data), CHECKSUM_BLOCK_BYTES):
                crcs.append(zlib_ng.crc32(data[block], crcs[-1]))
        self._check_final_crc(crcs[-1])
        return np.array(crcs, np.uint32)

    def _check_final_crc(self, crc: int) -> None:
        stored_crc = super()._read_bytes(self.size - CRC_BYTES, CRC_BYTES).tobytes()
        if stored_crc != crc.to_bytes(CRC_BYTES, "little"):
            raise self._make_read_error()

    @override
    def _read_bytes(self, start: int, byte_count: int) -> NDArray[np.uint8]:
        crcs = self._running_crcs
        first_block, padding = divmod(start - self._data_start, CHECKSUM_BLOCK_BYTES)
        aligned_start = start - padding
        aligned_length = min(
            round_up(padding + byte_count, CHECKSUM_BLOCK_BYTES), self._data_end - aligned_start
        )
        data = allocate_aligned_zeros(1, aligned_length, np.uint8).ravel()

        def read_and_verify(span: slice) -> None:
            self._read_into(data[span], aligned_start + span.start)
            initial_crc = crcs[first_block + span.start // CHECKSUM_BLOCK_BYTES]
            expected_crc = crcs[first_block + ceil_divide(span.stop, CHECKSUM_BLOCK_BYTES)]
            if zlib_ng.crc32(data[span].data, int(initial_crc)) != expected_crc:
                raise self._make_read_error()

        parallel_for(read_and_verify, make_slices(aligned_length, _READ_TASK_BYTES))
        return data[padding : padding + byte_count]


class LazyArray:
    """A C-ordered array in a file, whose dtype is known only at run time.

    Indexing reads only the requested rows. `np.asarray` reads all of them, and caches the result.
    """

    def __init__(
        self, file: ModificationCheckedFile, start: int, dtype: DTypeLike, shape: tuple[int, ...]
    ) -> None:
        self.dtype = np.dtype(dtype)
        self.shape = shape
        self.ndim = len(shape)
        self._file = file
        self._start = start
        self._row_length = math.prod(shape[1:])
        self._row_bytes = self._row_length * self.dtype.itemsize
        self._rows_per_chunk = max(1, _CACHE_CHUNK_BYTES // max(1, self._row_bytes))
        self._cached_chunks: dict[int, NDArray[Any]] = {}
        self._full_array: NDArray[Any] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._full_array is None:
            self._full_array = self._read_rows(0, len(self))
            self._cached_chunks = {}
        return np.array(self._full_array, dtype, copy=copy)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return as_readonly, (np.asarray(self),)

    def __getitem__(self, key: Any) -> Any:
        if self._full_array is not None:
            return self._full_array[key]
        if isinstance(key, int | np.integer):
            row = range(len(self))[operator.index(key)]  # Checks bounds; wraps negative indices.
            chunk_index, offset = divmod(row, self._rows_per_chunk)
            return self._get_chunk(chunk_index)[offset]
        if isinstance(key, slice) and key.step is None:
            start, stop, _ = key.indices(len(self))
            chunk_index, offset = divmod(start, self._rows_per_chunk)
            if start <= stop <= start - offset + self._rows_per_chunk:
                return self._get_chunk(chunk_index)[offset : offset + stop - start]
            return self._read_rows(start, max(start, stop))
        indices = np.asarray(key)
        if indices.dtype.kind == "i":
            if indices.ndim == 1 and _is_consecutive(indices):
                return self[indices[0] : indices[-1] + 1].copy()
            if _RANDOM_READ_COST * indices.size * self._rows_per_chunk < len(self):
                rows = np.array([self[row] for row in indices.ravel().tolist()], self.dtype)
                return rows.reshape(*indices.shape, *self.shape[1:])
        return np.asarray(self)[key]

    def _get_chunk(self, chunk_index: int) -> NDArray[Any]:
        chunk = self._cached_chunks.get(chunk_index)
        if chunk is None:
            start = chunk_index * self._rows_per_chunk
            rows = self._read_rows(start, min(start + self._rows_per_chunk, len(self)))
            # Copying frees the rest of the checksum blocks that were read.
            chunk = self._cached_chunks[chunk_index] = as_readonly(rows.copy())
        return chunk

    def _read_rows(self, start: int, stop: int) -> NDArray[Any]:
        region = FileRegion(
            start=self._start + start * self._row_bytes,
            dtype=self.dtype,
            length=(stop - start) * self._row_length,
        )
        return self._file.read(region).reshape(stop - start, *self.shape[1:])


def _is_consecutive(indices: NDArray[np.integer]) -> bool:
    return len(indices) > 1 and indices[0] >= 0 and bool((np.diff(indices) == 1).all())
