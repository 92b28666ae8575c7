"""Helpers for read-only, aligned and memory-mapped NumPy arrays."""

import mmap
import sys
from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE_BYTES = 64


def as_readonly[T: np.generic](array: NDArray[T]) -> NDArray[T]:
    """Return a read-only view of `array`.

    Numba compiles separately for read-only and writable arrays, so passing read-only views
    consistently also avoids a second compilation.
    """
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


def compute_offsets(lengths: NDArray[np.integer | np.bool_] | Sequence[int]) -> NDArray[np.int64]:
    """Return the start offset of each consecutive span, followed by the total of `lengths`."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def sort_distinct[T: np.integer](values: NDArray[T]) -> NDArray[T]:
    """Compute `np.unique(values)` by sorting, which beats its hash table for many distinct ids."""
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered[is_first]


def count_distinct_by_label(
    ids: NDArray[np.integer], labels: NDArray[np.integer], label_count: int
) -> NDArray[np.intp]:
    """Count the distinct `ids` of each label in `range(label_count)`."""
    pair_ids = sort_distinct(ids * label_count + labels)
    return np.bincount(pair_ids % label_count, minlength=label_count)


def group_indices_by_label(labels: NDArray[np.integer], label_count: int) -> list[NDArray[np.intp]]:
    """Return the ascending indices into `labels` of each label in `range(label_count)`."""
    end_offsets = np.bincount(labels, minlength=label_count).cumsum()
    return np.split(labels.argsort(kind="stable"), end_offsets[:-1])


@overload
def allocate_aligned_zeros(row_count: int, column_count: int) -> NDArray[np.float32]: ...
@overload
def allocate_aligned_zeros[T: np.generic](
    row_count: int, column_count: int, dtype: type[T] | np.dtype[T]
) -> NDArray[T]: ...
def allocate_aligned_zeros(
    row_count: int, column_count: int, dtype: DTypeLike = np.float32
) -> NDArray[np.generic]:
    """Allocate a zero matrix that starts on a cache line, so that no SIMD load spans two."""
    byte_count = row_count * column_count * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE_BYTES
    return np.ndarray((row_count, column_count), dtype, buffer, offset)


def map_file_region(descriptor: int, start: int, byte_count: int) -> NDArray[np.uint8]:
    """Memory-map part of a file as read-only bytes. The mapping is freed with the array."""
    if byte_count == 0:
        return np.frombuffer(b"", np.uint8)
    padding = start % mmap.ALLOCATIONGRANULARITY
    length, offset = padding + byte_count, start - padding
    if sys.platform == "win32":
        mapping = mmap.mmap(descriptor, length, access=mmap.ACCESS_READ, offset=offset)
    else:
        # A merge can map hundreds of blocks, and by default each would hold a file descriptor.
        mapping = mmap.mmap(
            descriptor, length, access=mmap.ACCESS_READ, offset=offset, trackfd=False
        )
    return np.frombuffer(mapping, np.uint8, offset=padding)
