"""Parsing and formatting of text lines that consist of a word and its values."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.output import write_row_chunks
from wordvane.formats.source import MAX_WORD_BYTES, ModelFile
from wordvane.io.float_text import MAX_FLOAT_TEXT_BYTES, format_vector_lines, parse_vector_lines
from wordvane.io.tables.numerals import NUMBER_PATTERN
from wordvane.utils.progress import warn
from wordvane.vectors.packed_words import PackedWords, decode_word
from wordvane.vectors.query_validation import format_non_finite_error

SAMPLE_LINE_COUNT = 20
TAIL_BYTES = 2000
_BLOCK_BYTES = 1 << 18
_MAX_LINE_BYTES = 4 << 20
# The number of trailing zeros that a writer may plausibly have dropped from one value.
_MAX_DROPPED_ZEROS = 3
_NUMBER = re.compile(NUMBER_PATTERN.encode(), re.IGNORECASE)
_FRACTIONAL_PART = re.compile(rb"[\s,;]-?\d+(\.\d*|)(?![^\s,;])")
# Values below this bound round to a finite float32.
_FLOAT32_OVERFLOW = float(np.finfo(np.float32).max) * (1 + 2**-25)


class LineError(Exception):
    """A malformed line. The reader adds the file name and the line number."""


class ParsedBlock(NamedTuple):
    """The rows of a block of lines, up to the first malformed line.

    Attributes:
        words: The word of each row, in the file's encoding.
        rows: The values, of shape (len(words), dimensions).
        line_count: The number of lines consumed, including blank lines.
        error_message: The problem with the next line, or None if the entire block was parsed.
    """

    words: list[bytes]
    rows: NDArray[np.float32]
    line_count: int
    error_message: str | None = None


def sample_lines(text: bytes) -> list[bytes]:
    """Return the first `SAMPLE_LINE_COUNT` non-blank lines."""
    return list(filter(bytes.strip, text.split(b"\n")))[:SAMPLE_LINE_COUNT]


def count_trailing_numbers(line: bytes) -> int:
    """Count the numeric fields at the end of `line`. The first field is always the word."""
    fields = line.split()[1:]
    return len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(fields))))


def iter_line_blocks(source: ModelFile) -> Iterator[bytes]:
    """Yield the rest of the file in blocks of complete lines."""
    while block := source.stream.read(_BLOCK_BYTES):
        rest_of_line = source.stream.readline(_MAX_LINE_BYTES)
        if len(rest_of_line) == _MAX_LINE_BYTES:
            raise source.make_error(f"a line is longer than {_MAX_LINE_BYTES:,} bytes")
        yield block + rest_of_line


def parse_block(block: bytes, dimensions: int) -> ParsedBlock:
    """Parse lines with the compiled kernel, and with `parse_line` those that it rejects."""
    data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
    line_count = int(np.count_nonzero(data == ord("\n")))
    rows = np.empty((line_count, dimensions), np.float32)
    bounds = np.empty((line_count, 3), np.int64)
    parse_vector_lines(data, rows, bounds)
    line_starts, word_ends, line_ends = bounds.T
    is_parsed = (word_ends >= 0) & (word_ends - line_starts <= MAX_WORD_BYTES)
    word_spans = zip(line_starts.tolist(), word_ends.clip(0).tolist(), strict=True)
    words = [block[start:end] for start, end in word_spans]
    error_message = None
    for index in np.flatnonzero(~is_parsed).tolist():
        line = block[line_starts[index] : line_ends[index]]
        if not line.strip():
            continue
        try:
            words[index], rows[index] = parse_line(line, dimensions)
        except LineError as error:
            error_message, line_count = str(error), index
            is_parsed[index:] = False
            break
        is_parsed[index] = True
    return ParsedBlock(
        words=list(itertools.compress(words, is_parsed)),
        rows=rows if is_parsed.all() else rows[is_parsed],
        line_count=line_count,
        error_message=error_message,
    )


def parse_line(line: bytes, dimensions: int) -> tuple[bytes, list[float]]:
    """Split `line` into its last `dimensions` values and the word, which may contain spaces.

    Raises:
        LineError: If the line is malformed, or a value is not finite in float32.
    """
    word, *fields = line.rsplit(None, dimensions)
    if len(fields) == dimensions - 1 and line[:1].isspace():  # the word is empty or whitespace
        indent = len(line) - len(line.lstrip())
        word, fields = line[: indent - 1], [word, *fields]
    try:
        values = list(map(float, line[len(word) :].replace(b",", b".").split()))
    except ValueError:
        values = []
    # `float` accepts underscores, which no writer produces.
    if len(values) != dimensions or line.find(b"_", len(word)) >= 0:
        raise LineError(_describe_malformed_line(line, dimensions))
    if len(word) > MAX_WORD_BYTES:
        raise LineError(f"the word is longer than {MAX_WORD_BYTES:,} bytes")
    if not math.hypot(*values) < _FLOAT32_OVERFLOW:  # the negation also catches NaN
        raise LineError(format_non_finite_error(decode_word(word)))
    word_fields = word.split()
    if len(word_fields) > 1 and _is_extra_value(word_fields[-1], fields):
        raise LineError(_describe_malformed_line(line, dimensions))
    return word, values


def check_last_number(source: ModelFile, tail: bytes, position: str) -> None:
    """Check a file without a final newline for truncation inside its last number.

    Args:
        source: The file.
        tail: Its last bytes.
        position: The last line, for error messages.

    Raises:
        FileError: If the last number is clearly shorter than the others. Otherwise this warns.
    """
    *fractions, last_fraction = _FRACTIONAL_PART.findall(tail[-TAIL_BYTES:]) or [b""]
    if len(fractions) >= 3 and len(set(map(len, fractions))) == 1:
        width = len(fractions[0])
        # A writer that drops trailing zeros shortens 0.6790 to 0.679 without any truncation.
        keeps_zeros = width > 4 and any(fraction.endswith(b"0") for fraction in fractions)
        if width - len(last_fraction) > (0 if keeps_zeros else _MAX_DROPPED_ZEROS):
            raise source.make_error("the file is truncated in its last number", position=position)
    warn(f"{source.name} has no final newline: if it is truncated, its last number may be wrong")


def write_vector_lines(
    file: BinaryIO, prefixes: Sequence[bytes], matrix: NDArray[np.float32], separator: bytes
) -> None:
    """Write each row after its prefix, in decimals that parse back to the same float32."""

    def serialize_chunk(chunk: slice) -> memoryview:
        packed, rows = PackedWords.from_encoded(prefixes[chunk]), matrix[chunk]
        output = np.empty(len(packed.data) + rows.size * MAX_FLOAT_TEXT_BYTES, np.uint8)
        byte_count = format_vector_lines(packed.data, packed.offsets, rows, separator[0], output)
        return output[:byte_count].data

    write_row_chunks(file, len(matrix), matrix.shape[1], serialize_chunk)


def _is_extra_value(field: bytes, value_fields: list[bytes]) -> bool:
    """Test whether the last field of a word is really a surplus value.

    The 7 of "Windows 7" belongs to the word if all values are decimals. A 0.7 never does.
    """
    if field.isdigit():
        return any(value.lstrip(b"-").isdigit() for value in value_fields)
    return bool(_NUMBER.fullmatch(field)) and not field.isalpha()


def _describe_malformed_line(line: bytes, dimensions: int) -> str:
    first_field, *fields = line.split()
    word, number_count = decode_word(first_field[:60]), count_trailing_numbers(line)
    if number_count < dimensions <= len(fields):
        invalid_field = decode_word(fields[-number_count - 1][:30])
        return f"{invalid_field!r} in the row of {word!r} is not a number"
    return f"{word!r} has {len(fields):,} numbers, but {dimensions:,} are expected"
