"""The kernels that pool word vectors. One text and a batch take the same arithmetic."""

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.jit import inline_kernel, kernel

_FIBONACCI_MULTIPLIER = 0x9E3779B1


@kernel
def sum_weighted_rows(
    matrix: NDArray[np.float32 | np.int8],
    weights: NDArray[np.float32],
    rows: NDArray[np.int64],
    offsets: NDArray[np.int64],
    is_sublinear: bool,
    sums: NDArray[np.float32],
) -> None:
    """Write the weighted mean of each text's rows to `sums`.

    Args:
        matrix: The word vectors, of shape (word_count, dimensions).
        weights: For each word, the coefficient of its row and its share of the denominator.
        rows: The row of each token, or -1 to skip it.
        offsets: The start of each text in `rows`, and the end of the last.
        is_sublinear: Whether a word that occurs n times counts 1 + log(n) times.
        sums: The output, of shape (text_count, dimensions).
    """
    max_length = 0
    for text in range(len(sums)):
        max_length = max(max_length, min(offsets[text + 1] - offsets[text], len(matrix)))
    slots = np.empty(_get_slot_count(max_length), np.uint32)
    distinct_rows = np.empty(max_length + 4, np.int64)
    factors = np.empty(max_length + 4, np.float64)
    for text in range(len(sums)):
        text_rows = rows[offsets[text] : offsets[text + 1]]
        stop = 1 + _count_rows(text_rows, slots, distinct_rows, factors)
        total_weight = 0.0
        for index in range(1, stop):
            frequency = factors[index]
            if is_sublinear and frequency > 1:
                frequency = 1 + np.log(frequency)
            factors[index] = frequency * weights[distinct_rows[index], 0]
            total_weight += frequency * weights[distinct_rows[index], 1]
        scale = 1 / total_weight if total_weight > 0 else 0.0
        for index in range(stop, stop + 3):
            distinct_rows[index], factors[index] = 0, 0
        output = sums[text]
        for column in range(len(output)):
            output[column] = 0
        # Four rows per pass overlap their cache misses, and store the output a quarter as often.
        for index in range(1, stop, 4):
            row0, factor0 = matrix[distinct_rows[index]], np.float32(scale * factors[index])
            row1, factor1 = matrix[distinct_rows[index + 1]], np.float32(scale * factors[index + 1])
            row2, factor2 = matrix[distinct_rows[index + 2]], np.float32(scale * factors[index + 2])
            row3, factor3 = matrix[distinct_rows[index + 3]], np.float32(scale * factors[index + 3])
            for column in range(len(output)):
                output[column] += (
                    factor0 * np.float32(row0[column])
                    + factor1 * np.float32(row1[column])
                    + factor2 * np.float32(row2[column])
                    + factor3 * np.float32(row3[column])
                )


@inline_kernel
def _get_slot_count(length: int) -> int:
    """Return a power of two that keeps a hash table of `length` items at most a quarter full."""
    slot_count = 4
    while slot_count < 4 * length:
        slot_count *= 2
    return slot_count


@inline_kernel
def _count_rows(
    rows: NDArray[np.int64],
    slots: NDArray[np.uint32],
    distinct_rows: NDArray[np.int64],
    counts: NDArray[np.float64],
) -> int:
    """Write the distinct non-negative `rows` in order of occurrence, and return their number.

    The output starts at index 1. Index 0 is a sentinel that matches every row, so that a probe
    needs no unpredictable branch to tell a new row from a repeated one.
    """
    slot_count, distinct_count = min(_get_slot_count(len(rows)), len(slots)), np.uint32(0)
    for slot in range(slot_count):
        slots[slot] = 0
    for row in rows:
        if row < 0:
            continue
        distinct_rows[0], counts[distinct_count + 1] = row, 0
        slot = (row * _FIBONACCI_MULTIPLIER >> 16) & (slot_count - 1)
        while distinct_rows[slots[slot]] != row:
            slot = (slot + 1) & (slot_count - 1)
        is_new = slots[slot] == 0
        distinct_count += np.uint32(is_new)
        index = np.uint32(slots[slot] + is_new * distinct_count)
        slots[slot], distinct_rows[index] = index, row
        counts[index] += 1
    return int(distinct_count)


@kernel
def finalize_rows(matrix: NDArray[np.float32], unit_length: bool) -> int:
    """Scale each nonzero row to unit norm if `unit_length`, and return the number of zero rows."""
    zero_count = 0
    for row in range(len(matrix)):
        values, squared_norm = matrix[row], 0.0
        for column in range(len(values)):
            squared_norm += np.float64(values[column]) * values[column]
        if squared_norm == 0:
            zero_count += 1
        elif unit_length:
            norm = np.float32(np.sqrt(squared_norm))
            for column in range(len(values)):
                values[column] /= norm
    return zero_count
