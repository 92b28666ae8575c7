"""The kernels that count co-occurrences one row at a time.

A task indexes the positions of its words, adds one word's windows into a dense accumulator, and
emits a sparse row. This needs neither a hash table of pairs nor a global sort. Indices are cast to
unsigned types so that Numba omits its check for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID
from wordvane.numerics.simd import count_trailing_zeros, prefetch_item
from wordvane.utils.jit import inline_kernel, standalone_kernel

_PREFETCH_DISTANCE = 8


@standalone_kernel
def count_occurrences(ids: NDArray[np.int32], counts: NDArray[np.int32]) -> None:
    """Add each word's number of occurrences to `counts[word_id + 1]`. The separator id is -1."""
    for position in range(len(ids)):
        counts[np.uint32(ids[position] + 1)] += 1


@standalone_kernel
def index_positions(
    ids: NDArray[np.int32],
    position_offset: int,
    is_assigned: NDArray[np.uint8],
    cursors: NDArray[np.int32],
    matches: NDArray[np.uint32],
    positions: NDArray[np.int32],
) -> None:
    """Build an inverted index of the words that are assigned to a task.

    Args:
        ids: The token ids.
        position_offset: A constant to add to each position.
        is_assigned: 1 at `word_id + 1` for each word to index, and otherwise 0.
        cursors: Each word's start offset in `positions`, which is advanced in place.
        matches: A workspace, whose length is the number of ids to filter at a time.
        positions: Receives the positions of each word's occurrences, grouped by word.
    """
    for start in range(0, len(ids), len(matches)):
        match_count = 0
        for position in range(start, min(start + len(matches), len(ids))):
            # An unconditional write with a conditional increment is faster than a branch.
            matches[np.uint64(match_count)] = position
            match_count += int(is_assigned[np.uint32(ids[np.uint64(position)] + 1)])
        for index in range(match_count):
            word_id = np.uint32(ids[matches[index]])
            positions[np.uint32(cursors[word_id])] = matches[index] + position_offset
            cursors[word_id] += 1


@standalone_kernel
def accumulate_rows(
    ids: NDArray[np.int32],
    position_offsets: NDArray[np.int64],
    positions: NDArray[np.int32],
    weights: NDArray[np.int64],
    sums: NDArray[np.int64],
    touched_columns: NDArray[np.int32],
    column_bitmap: NDArray[np.uint64],
    summary_bitmap: NDArray[np.uint64],
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    data: NDArray[np.integer],
) -> None:
    """Count the context words of consecutive rows into CSR arrays.

    Args:
        ids: The token ids, with a margin of one window at each end.
        position_offsets: Each row's start offset in `positions`, from the first row to count.
        positions: The inverted index from `index_positions`.
        weights: The weight of a context word at each distance, from 1 to the window size.
        sums: A zeroed workspace with an entry for each column.
        touched_columns: A workspace with an entry for each column, plus one.
        column_bitmap: A zeroed workspace with a bit for each column.
        summary_bitmap: A zeroed workspace with a bit for each element of `column_bitmap`.
        indptr: Receives the row offsets, of shape (row_count + 1,). It must start with 0.
        indices: Receives the column indices, ascending within each row.
        data: Receives the summed weights.
    """
    last_occurrence = len(positions) - 1
    for row in range(len(indptr) - 1):
        touched_count = 0
        for occurrence in range(position_offsets[row], position_offsets[row + 1]):
            prefetch_position = positions[min(occurrence + _PREFETCH_DISTANCE, last_occurrence)]
            prefetch_item(ids, prefetch_position - len(weights))
            prefetch_item(ids, prefetch_position + len(weights))
            position = positions[occurrence]
            for direction in range(-1, 2, 2):
                for gap in range(len(weights)):
                    context_id = ids[np.uint64(position + direction * (1 + gap))]
                    if context_id == SENTENCE_SEPARATOR_ID:
                        break
                    touched_count = _add_weight(
                        sums, touched_columns, touched_count, context_id, weights[gap]
                    )
        _mark_columns(touched_columns, touched_count, column_bitmap, summary_bitmap)
        row_end = indptr[row]
        if touched_count:
            row_end = _emit_row(sums, column_bitmap, summary_bitmap, indices, data, row_end)
        indptr[row + 1] = row_end


@inline_kernel
def _add_weight(
    sums: NDArray[np.int64],
    touched_columns: NDArray[np.int32],
    touched_count: int,
    column: int,
    weight: int,
) -> int:
    """Add `weight` to the sum of `column`, and return the new number of touched columns."""
    touched_columns[np.uint64(touched_count)] = column
    previous_sum = sums[np.uint32(column)]
    sums[np.uint32(column)] = previous_sum + weight
    return int(touched_count + (previous_sum == 0))


@inline_kernel
def _mark_columns(
    touched_columns: NDArray[np.int32],
    touched_count: int,
    column_bitmap: NDArray[np.uint64],
    summary_bitmap: NDArray[np.uint64],
) -> None:
    """Set the bits of the touched columns in a two-level bitmap, which sorts them."""
    one = np.uint64(1)
    for index in range(touched_count):
        column = np.uint32(touched_columns[index])
        column_bitmap[column >> 6] |= one << np.uint64(column & 63)
        summary_bitmap[column >> 12] |= one << np.uint64((column >> 6) & 63)


@inline_kernel
def _emit_row(
    sums: NDArray[np.int64],
    column_bitmap: NDArray[np.uint64],
    summary_bitmap: NDArray[np.uint64],
    indices: NDArray[np.int32],
    data: NDArray[np.integer],
    offset: int,
) -> int:
    """Move the marked sums to the row at `offset`, clearing the workspace; return the row's end."""
    one = np.uint64(1)
    for summary_index in range(len(summary_bitmap)):
        summary_bits, summary_bitmap[summary_index] = summary_bitmap[summary_index], 0
        while summary_bits:
            bitmap_index = 64 * summary_index + count_trailing_zeros(summary_bits)
            summary_bits &= summary_bits - one
            column_bits, column_bitmap[bitmap_index] = column_bitmap[bitmap_index], 0
            while column_bits:
                column = np.uint64(64 * bitmap_index + count_trailing_zeros(column_bits))
                column_bits &= column_bits - one
                indices[np.uint64(offset)] = column
                data[np.uint64(offset)], sums[column] = sums[column], 0
                offset += 1
    return offset
