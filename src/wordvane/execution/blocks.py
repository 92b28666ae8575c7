"""Blocks of a large result, stored in memory, in a file or on a cluster."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Self, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.exceptions import Option, ResourceError
from wordvane.utils.arrays import CACHE_LINE_BYTES, as_readonly, map_file_region
from wordvane.utils.batching import round_up
from wordvane.utils.types import PathLike

# The dtypes differ between the arrays of a block, and only its producer knows them.
type BlockArrays = tuple[NDArray[Any], ...]


class FileRegion(NamedTuple):
    """The location of a one-dimensional array within a file.

    Attributes:
        start: The byte offset of the first element.
        dtype: The element type.
        length: The number of elements.
    """

    start: int
    dtype: DTypeLike
    length: int

    @property
    def nbytes(self) -> int:
        """The size of the array in bytes."""
        return self.length * np.dtype(self.dtype).itemsize


class ArrayFile:
    """An open file of arrays, which is closed when the last reference to it is dropped."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        weakref.finalize(self, file.close)

    def read(self, region: FileRegion) -> NDArray[Any]:
        """Return `region` as a read-only, memory-mapped array of `region.dtype`."""
        data = map_file_region(self._file.fileno(), region.start, region.nbytes)
        return np.frombuffer(data, region.dtype)


class SpillFile(ArrayFile):
    """An anonymous temporary file, which the operating system removes even after a crash."""

    def __init__(self, directory: PathLike | None) -> None:
        self._directory = directory or tempfile.gettempdir()
        self._end_offset = 0
        with self._wrap_write_errors():
            file = tempfile.TemporaryFile(dir=self._directory, buffering=0)  # noqa: SIM115
        super().__init__(file)

    def write(self, array: NDArray[np.generic]) -> FileRegion:
        """Append a contiguous one-dimensional array, and return its location."""
        remaining = array.view(np.uint8).data
        with self._lock, self._wrap_write_errors():
            start = self._file.seek(self._end_offset)
            while remaining:
                remaining = remaining[self._file.write(remaining) :]
            self._end_offset += round_up(array.nbytes, CACHE_LINE_BYTES)
        return FileRegion(start=start, dtype=array.dtype, length=len(array))

    @contextmanager
    def _wrap_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ResourceError(
                f"cannot write scratch data in {self._directory}: {error.strerror or error}; "
                "free disk space there, or choose another directory with ",
                Option("scratch"),
            ) from error


class _FileStorage(NamedTuple):
    file: ArrayFile
    regions: Sequence[FileRegion]


class Block[M]:
    """Read-only one-dimensional arrays that can be spilled to disk, with typed metadata.

    Attributes:
        metadata: A small summary that is available without loading the arrays.
        nbytes: The total size of the arrays.
    """

    metadata: M

    @overload
    def __init__(self: Block[None], *arrays: NDArray[np.generic]) -> None: ...
    @overload
    def __init__(self, *arrays: NDArray[np.generic], metadata: M) -> None: ...
    def __init__(self, *arrays: NDArray[np.generic], metadata: Any = None) -> None:
        self.metadata = metadata
        self.nbytes = sum(array.nbytes for array in arrays)
        # A single attribute, so that a spill is atomic for threads that are reading the block.
        self._storage: list[NDArray[np.generic]] | _FileStorage = [
            as_readonly(np.ascontiguousarray(array)) for array in arrays
        ]

    @classmethod
    def from_file(cls, file: ArrayFile, regions: Sequence[FileRegion], metadata: M) -> Self:
        """Create a block whose arrays are read from `regions` of `file` on each use."""
        block = cls(metadata=metadata)
        block.nbytes = sum(region.nbytes for region in regions)
        block._storage = _FileStorage(file, regions)
        return block

    def load_arrays(self) -> BlockArrays:
        """Return the read-only arrays. Those read from a file use memory only while referenced."""
        storage = self._storage
        if isinstance(storage, _FileStorage):
            return tuple(storage.file.read(region) for region in storage.regions)
        return tuple(storage)

    def spill(self, spill_file: SpillFile) -> None:
        """Move the arrays from memory to `spill_file`, unless they are already in a file."""
        storage = self._storage
        if not isinstance(storage, _FileStorage):
            self._storage = _FileStorage(spill_file, [spill_file.write(array) for array in storage])

    def __sizeof__(self) -> int:
        return self.nbytes

    def __reduce__(self) -> tuple[Callable[..., object], BlockArrays]:
        return partial(Block, metadata=self.metadata), self.load_arrays()
