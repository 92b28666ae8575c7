"""Conversions between Python, NumPy and Arrow arrays that do not import pandas.

PyArrow imports pandas, if it is installed, to convert any Python or NumPy value. That takes longer
than a small job, so values go to Arrow as buffers and come back through DLPack.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.vectors.packed_words import PackedWords

STRING_TYPE = pa.large_string()


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Return a zero-copy view of a numeric Arrow array without nulls, in its own dtype."""
    return np.from_dlpack(array)


def from_numpy(values: NDArray[np.number]) -> pa.Array:
    """Wrap a one-dimensional numeric array as an Arrow array."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_arrow(texts: Iterable[Any]) -> pa.Array:
    """Convert strings to a string array, or token lists to a list array.

    Raises:
        SettingError: If `texts` mixes strings with lists, or has a null or invalid item.
    """
    items = list(texts)
    is_string = [issubclass(item_type, str) for item_type in set(map(type, items))]
    try:
        if all(is_string):
            return make_string_array(*PackedWords.from_encoded(list(map(str.encode, items))))
        if not any(is_string):
            array = pa.array(items, pa.large_list(STRING_TYPE))
            if not array.null_count and not array.values.null_count:
                return array
    except (pa.ArrowException, TypeError, UnicodeEncodeError) as error:
        raise SettingError(f"a text or token is not a string, or not Unicode: {error}") from error
    raise SettingError("texts must be all strings or all lists of strings, with no missing values")


def make_string_scalar(text: str) -> pa.Scalar:
    """Convert `text` to an Arrow scalar."""
    return to_arrow([text])[0]


def make_string_array(data: NDArray[np.integer] | bytes, offsets: NDArray[np.integer]) -> pa.Array:
    """Create a string array over UTF-8 `data` and int64 byte `offsets`, without copying."""
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
    )


def join_lines(strings: pa.Array) -> pa.Array:
    """Join `strings` with line feeds, into an array of one string."""
    lists = pa.LargeListArray.from_arrays(from_numpy(np.array([0, len(strings)])), strings)
    return pc.binary_join(lists, make_string_scalar("\n"))


def get_string_buffers(strings: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return a view of the bytes of `strings`, and their `len(strings) + 1` offsets in it."""
    _, offset_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, 8 * strings.offset)
    data = np.frombuffer(data_buffer or b"", np.uint8)
    return data[offsets[0] : offsets[-1]], offsets - offsets[0]


def copy_string_buffers(strings: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return the result of `get_string_buffers` in memory that Arrow does not own."""
    data, offsets = get_string_buffers(strings)
    return data.copy(), offsets


def replace_matching(
    strings: pa.Array,
    find_candidates: Callable[[NDArray[np.uint8]], NDArray[np.int64]],
    rewrite: Callable[[str], str],
) -> pa.Array:
    """Apply a slow Python function to only those strings that a vectorized prefilter selects.

    Args:
        strings: The string array.
        find_candidates: Returns byte offsets in the concatenated UTF-8 of `strings`.
        rewrite: Returns the replacement for a string that contains one of those offsets.
    """
    data, offsets = get_string_buffers(strings)
    is_candidate = np.zeros(len(strings), np.uint8)
    is_candidate[offsets.searchsorted(find_candidates(data), "right") - 1] = True
    if not is_candidate.any():
        return strings
    mask = from_numpy(is_candidate).cast(pa.bool_())
    replacements = to_arrow(map(rewrite, strings.filter(mask).to_pylist()))
    return pc.replace_with_mask(strings, mask, replacements)


def find_indices(words: pa.Array, value_set: pa.Array) -> NDArray[np.int32]:
    """Return the index of each of `words` in `value_set`, or -1 if it is absent."""
    missing_index = from_numpy(np.array([-1], np.int32))[0]
    return to_numpy(pc.index_in(words, value_set).fill_null(missing_index))
