"""Long string columns stored in blocks: the original text of a corpus, and its fields."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.tokenization.arrow_arrays import (
    from_numpy,
    get_string_buffers,
    join_lines,
    make_string_array,
    to_numpy,
)
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.batching import batch_by_size

_MIN_CHUNK_LENGTH = 1 << 8
_MAX_CHUNK_LENGTH = 1 << 17
_MERGED_BLOCK_BYTES = 1 << 22


class StringBlockStats(NamedTuple):
    """The metadata of a block with two arrays: UTF-8 bytes and their int64 offsets.

    Attributes:
        string_count: The number of strings.
        field_name: The document field, where it must be told apart from others in a task's result.
    """

    string_count: int
    field_name: str | None = None


type StringBlock = Block[StringBlockStats]


def make_string_block(strings: pa.Array, field_name: str | None = None) -> StringBlock:
    """Store an Arrow string array in a block."""
    stats = StringBlockStats(string_count=len(strings), field_name=field_name)
    return Block(*get_string_buffers(strings), metadata=stats)


def read_string_block(block: StringBlock) -> pa.Array:
    """Load a block as an Arrow string array."""
    data, offsets = block.load_arrays()
    return make_string_array(data, offsets - offsets[0])


def read_string_column(blocks: Iterable[StringBlock]) -> pa.Array:
    """Load consecutive blocks as one Arrow string array."""
    return pa.concat_arrays([make_empty_strings(0), *map(read_string_block, blocks)])


def iter_string_chunks(blocks: Iterable[StringBlock]) -> Iterator[pa.Array]:
    """Yield the strings of `blocks` in arrays of growing length, for scans that may stop early."""
    length = _MIN_CHUNK_LENGTH
    # Callers do some work in Python per distinct string of a chunk, so small blocks are merged.
    arrays = map(read_string_block, blocks)
    for group in batch_by_size(arrays, lambda array: array.nbytes, _MERGED_BLOCK_BYTES):
        strings = pa.concat_arrays(group)
        start = 0
        while start < len(strings):
            yield strings.slice(start, length)
            start += length
            length = min(8 * length, _MAX_CHUNK_LENGTH)


def count_strings(strings: pa.Array) -> dict[str, int]:
    """Return the frequency of each distinct string, in order of appearance."""
    values, counts = pc.value_counts(strings).flatten()
    return dict(zip(values.to_pylist(), to_numpy(counts).tolist(), strict=True))


def make_empty_strings(count: int) -> pa.Array:
    """Create an Arrow array of `count` empty strings."""
    return make_string_array(b"", np.zeros(count + 1, np.int64))


def match_regex(strings: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Return a mask of the strings that contain a match of the RE2 `pattern`."""
    return to_numpy(pc.match_substring_regex(strings, pattern).cast(pa.uint8())).view(bool)


def has_any_match(strings: pa.Array, pattern: str) -> bool:
    """Compute `match_regex(strings, pattern).any()`, faster if the result is False."""
    # RE2's cost per call dominates short strings, so they are joined. A match can then span two
    # strings, so it must be confirmed.
    is_possible = match_regex(join_lines(strings), f"(?m){pattern}")[0]
    return bool(is_possible and match_regex(strings, pattern).any())


def has_only_matches(strings: pa.Array, pattern: str) -> bool:
    """Return whether every string is a full match of `pattern`, which cannot match a line feed."""
    if not len(strings):
        return True
    data, _ = get_string_buffers(strings)
    lines_pattern = rf"(?m)\A(?:{pattern})(?:\n(?:{pattern}))*\z"
    return ord("\n") not in data and bool(match_regex(join_lines(strings), lines_pattern)[0])


class TakePlan:
    """A plan for taking rows, in any order and with repeats, from a column stored in blocks.

    Args:
        block_lengths: The number of rows in each block.
        rows: The indices of the rows to take.

    Attributes:
        block_indices: The blocks that contain any of the rows, in ascending order.
    """

    def __init__(self, block_lengths: Sequence[int], rows: NDArray[np.integer]) -> None:
        block_offsets = compute_offsets(block_lengths)
        row_blocks = block_offsets.searchsorted(rows, "right") - 1
        self._sort_order = row_blocks.argsort(kind="stable")
        block_indices, group_starts = np.unique(row_blocks[self._sort_order], return_index=True)
        self.block_indices: list[int] = block_indices.tolist()
        local_rows = rows - block_offsets[row_blocks]
        self._rows_by_block = np.split(local_rows[self._sort_order], group_starts[1:])

    def take(self, arrays: Iterable[pa.Array]) -> pa.Array:
        """Take the rows from `arrays`: the strings of `block_indices`, consumed one at a time."""
        chunks = [
            array.take(from_numpy(rows))
            for array, rows in zip(arrays, self._rows_by_block, strict=False)
        ]
        sorted_strings = pa.concat_arrays([make_empty_strings(0), *chunks])
        return sorted_strings.take(from_numpy(self._sort_order.argsort()))
