"""Kernels for exact conversion between decimal text and float32.

The parsers are fast paths: they report input that they cannot convert exactly, and the caller
falls back to a general parser. Positions are uint64, so that Numba omits its check for negative
indices.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.jit import inline_kernel, kernel

_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(80)])
_TAB, _LF, _CR, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E, _QUOTE = b'\t\n\r +-.0e"'
_ASCII_LOWERCASE_BIT = 0x20
# A few float64 rounding errors. A value this near a float32 rounding boundary is ambiguous.
_LOWER_MARGIN, _UPPER_MARGIN = 1 - 1e-15, 1 + 1e-15
# The length of "-0.000123456789" and a separator.
MAX_FLOAT_TEXT_BYTES = 16


@kernel
def parse_vector_lines(
    data: NDArray[np.uint8], matrix: NDArray[np.float32], bounds: NDArray[np.int64]
) -> None:
    """Parse lines that consist of a word and whitespace-separated decimals.

    Args:
        data: Text that ends in LF and has one line for each row of `matrix`.
        matrix: Receives the values, of shape (line_count, dimensions).
        bounds: Receives the offsets of each line's start, word end and line end, of shape
            (line_count, 3). The word end is -1 for a line that needs the general parser.
    """
    one = np.uint64(1)
    position = np.uint64(0)
    for line in range(len(matrix)):
        bounds[line, 0] = line_start = position
        while data[position] > _SPACE:
            position += one
        bounds[line, 1] = position
        is_valid = bool(position > line_start)
        row = matrix[line]
        for column in range(len(row)):
            is_valid &= data[position] == _SPACE or data[position] == _TAB
            if not is_valid:
                break
            while data[position] == _SPACE or data[position] == _TAB:
                position += one
            row[column], position, is_valid = _parse_decimal(data, position)
        while data[position] != _LF:
            is_valid &= data[position] == _SPACE or data[position] == _CR or data[position] == _TAB
            position += one
        bounds[line, 2] = position
        if not is_valid:
            bounds[line, 1] = -1
        position += one


@kernel
def parse_numeric_columns(
    data: NDArray[np.uint8],
    delimiter: int,
    is_numeric: NDArray[np.bool_],
    is_copied: NDArray[np.bool_],
    values: NDArray[np.float32],
    copied_text: NDArray[np.uint8],
) -> tuple[int, int]:
    """Parse the numeric columns of delimited text, and copy other columns for a general parser.

    Args:
        data: Text that ends in LF.
        delimiter: The byte between fields.
        is_numeric: For each column, whether to parse it into `values`.
        is_copied: For each column, whether to copy it to `copied_text`.
        values: Receives the numbers in row-major order.
        copied_text: Receives the copied columns, followed by a placeholder column of zeros.

    Returns:
        The number of elements written to `values` and to `copied_text`. Both are 0 if any row
        spans lines, has the wrong number of fields, or has a number that needs the general parser.
    """
    one = np.uint64(1)
    position, value_count, copied_length = np.uint64(0), 0, 0
    while position < len(data):
        for column in range(len(is_numeric)):
            field_start, is_valid, is_quoted = position, True, False
            if is_numeric[column]:
                values[value_count], position, is_valid = _parse_decimal(data, position)
                value_count += 1
            else:
                while data[position] not in (_LF, _CR) and (
                    is_quoted or data[position] != delimiter
                ):
                    is_quoted ^= data[position] == _QUOTE
                    position += one
            if is_copied[column]:
                end = copied_length + int(position - field_start)
                copied_text[copied_length:end] = data[field_start:position]
                copied_text[end] = delimiter
                copied_length = end + 1
            is_last_column = column == len(is_numeric) - 1
            position += np.uint64(is_last_column and data[position] == _CR)
            terminator = _LF if is_last_column else delimiter
            if is_quoted or not is_valid or data[position] != terminator:
                return 0, 0
            position += one
        copied_text[copied_length] = _ZERO
        copied_text[copied_length + 1] = _LF
        copied_length += 2
    return value_count, copied_length


@kernel
def format_vector_lines(
    prefixes: NDArray[np.uint8],
    prefix_offsets: NDArray[np.integer],
    matrix: NDArray[np.float32],
    separator: int,
    output: NDArray[np.uint8],
) -> int:
    """Write a line for each row: its prefix, then values with just enough digits to round-trip.

    Args:
        prefixes: The concatenated line prefixes, each including its trailing separator.
        prefix_offsets: Offsets into `prefixes`, of shape (row_count + 1,).
        matrix: Finite values of shape (row_count, dimensions).
        separator: The byte between values.
        output: Receives the text. It needs `MAX_FLOAT_TEXT_BYTES` per value, plus the prefixes.

    Returns:
        The number of bytes written.
    """
    position = 0
    for line in range(len(matrix)):
        for index in range(prefix_offsets[line], prefix_offsets[line + 1]):
            output[position] = prefixes[index]
            position += 1
        for value in matrix[line]:
            output[position] = _MINUS  # Overwritten if the value is positive, to avoid a branch.
            position += int(np.signbit(value))
            digits, exponent = _find_shortest_decimal(abs(value))
            digit_count = 1
            while digits >= _POWERS_OF_TEN[digit_count]:
                digit_count += 1
            magnitude = exponent + digit_count - 1
            if -4 <= magnitude < 9:
                if exponent >= 0:
                    digits, exponent = digits * int(_POWERS_OF_TEN[exponent + 1]), -1
                position = _write_digits(output, position, digits, max(magnitude, 0) + 1, -exponent)
            else:
                position = _write_digits(output, position, digits, 1, digit_count - 1)
                output[position] = _E
                output[position + 1] = _MINUS if magnitude < 0 else _PLUS
                position = _write_digits(output, position + 2, abs(magnitude), 2, 0)
            output[position] = separator
            position += 1
        output[position - 1] = _LF
    return position


@inline_kernel
def _parse_decimal(
    data: NDArray[np.uint8], position: np.uint64
) -> tuple[np.float64, np.uint64, bool]:
    """Return the number at `position`, its end, and whether its float32 is correctly rounded."""
    one = np.uint64(1)
    is_negative = data[position] == _MINUS
    position += np.uint64(is_negative)
    start, digits, exponent = position, np.int64(0), 0
    while _ZERO <= data[position] <= _ZERO + 9 and digits < 10**17:
        digits = digits * 10 + (np.int64(data[position]) - _ZERO)
        position += one
    is_valid = position > start
    if data[position] == _POINT:
        position += one
        while _ZERO <= data[position] <= _ZERO + 9:
            if digits < 10**17:
                digits = digits * 10 + (np.int64(data[position]) - _ZERO)
                exponent -= 1
            position += one
    if data[position] | _ASCII_LOWERCASE_BIT == _E:
        position += one
        sign = -1 if data[position] == _MINUS else 1
        position += np.uint64(data[position] == _MINUS or data[position] == _PLUS)
        start, power = position, np.int64(0)
        while _ZERO <= data[position] <= _ZERO + 9 and power < 1000:
            power = power * 10 + (np.int64(data[position]) - _ZERO)
            position += one
        is_valid &= position > start
        exponent += sign * int(power)
    is_valid &= abs(exponent) < len(_POWERS_OF_TEN)
    value = _scale_by_power_of_ten(np.float64(digits), exponent if is_valid else 0)
    # The float64 is correctly rounded if both the digits and the power of ten are exact.
    if digits >= 2**53 or abs(exponent) > 22:
        is_valid &= np.float32(value * _LOWER_MARGIN) == np.float32(value * _UPPER_MARGIN)
    is_valid &= value < 1e38
    return -value if is_negative else value, position, bool(is_valid)


@inline_kernel
def _scale_by_power_of_ten(value: np.float64, exponent: int) -> np.float64:
    scaled: np.float64 = (
        value / _POWERS_OF_TEN[-exponent] if exponent < 0 else value * _POWERS_OF_TEN[exponent]
    )
    return scaled


@inline_kernel
def _find_shortest_decimal(value: np.float32) -> tuple[int, int]:
    """Return the digits and base-10 exponent of a short decimal that parses back to `value`."""
    if value == 0:
        return 0, 0
    binary_exponent = (int(np.float32(value).view(np.int32)) >> 23) - 127
    # 1233 / 4096 is log10(2). The estimate may be one too low, so this starts at 6 or 7 digits.
    exponent = (binary_exponent * 1233 >> 12) - 5
    while True:
        digits = int(_scale_by_power_of_ten(np.float64(value), -exponent) + 0.5)
        parsed = _scale_by_power_of_ten(np.float64(digits), exponent)
        if (
            np.float32(parsed * _LOWER_MARGIN) == value
            and np.float32(parsed * _UPPER_MARGIN) == value
        ):
            break
        exponent -= 1
    while digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    return digits, exponent


@inline_kernel
def _write_digits(
    output: NDArray[np.uint8], start: int, digits: int, integer_width: int, fraction_width: int
) -> int:
    """Write `digits` with the given widths before and after the point; return the end offset."""
    end = start + integer_width + fraction_width + (fraction_width > 0)
    remaining, ten = np.uint64(digits), np.uint64(10)
    for position in range(end - 1, start - 1, -1):
        if position == start + integer_width:
            output[position] = _POINT
        else:
            output[position] = np.uint64(_ZERO) + remaining % ten
            remaining //= ten
    return end
