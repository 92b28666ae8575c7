"""Reading of arrays in NumPy's .npy layout, with header validation and safe unpickling."""

import math
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from wordvane.formats.safe_pickle import load_pickle, restore_numpy_value
from wordvane.formats.source import ModelFile
from wordvane.io.lazy_array import LazyArray
from wordvane.io.streams import wrap_read_errors

# The dtype is whatever the file declares: numbers, strings or objects.
type StoredArray = NDArray[Any]


class ArrayHeader(NamedTuple):
    """The header of a .npy array."""

    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[np.generic]

    @property
    def byte_count(self) -> int:
        """The size of the array's data."""
        return math.prod(self.shape) * self.dtype.itemsize

    def view_buffer(self, data: bytes) -> StoredArray:
        """Interpret `data` as the array, raising EOFError if it is too short."""
        if len(data) < self.byte_count:
            raise EOFError
        values = np.frombuffer(data, self.dtype, math.prod(self.shape))
        return values.reshape(self.shape, order="F" if self.is_fortran else "C")


def read_array_header(stream: IO[bytes]) -> ArrayHeader:
    """Read a .npy header, leaving `stream` at the start of the data."""
    if npy_format.read_magic(stream) == (1, 0):
        shape, is_fortran, dtype = npy_format.read_array_header_1_0(stream)
    else:
        shape, is_fortran, dtype = npy_format.read_array_header_2_0(stream)
    if min(shape, default=0) < 0:
        raise ValueError(f"its array has the invalid shape {shape}")
    return ArrayHeader(shape=shape, is_fortran=is_fortran, dtype=dtype)


def read_array(
    source: ModelFile, stream: IO[bytes], header: ArrayHeader | None = None
) -> StoredArray:
    """Read an entire array of `source` into memory. Pass `header` if it was already consumed."""
    with wrap_read_errors(source.name):
        header = header or read_array_header(stream)
        if header.dtype.hasobject:
            return np.asarray(restore_numpy_value(load_pickle(stream.read())))
        source.check_memory(header.byte_count)
        return header.view_buffer(stream.read())


def open_array(source: ModelFile) -> StoredArray | LazyArray:
    """Open a .npy file. A row-major matrix stays on disk, so only requested rows are read."""
    with wrap_read_errors(source.name), open(source.get_local_path(), "rb") as file:
        header = read_array_header(file)
        if header.dtype.hasobject or header.is_fortran or len(header.shape) != 2:
            return read_array(source, file, header)
        if file.tell() + header.byte_count > (source.size or 0):
            raise EOFError
        return source.open_lazy_array(file.tell(), header.dtype, header.shape)
