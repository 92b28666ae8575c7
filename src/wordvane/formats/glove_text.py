"""GloVe's text format: one word and its values per line, without a header."""

import itertools
import re
import statistics

from wordvane.exceptions import Option
from wordvane.formats.dimension_checks import MIN_PATTERN_SIZE, find_dimension_problem
from wordvane.formats.output import open_output, reject_all_quoted, reject_words
from wordvane.formats.source import ModelFile
from wordvane.formats.text_lines import (
    SAMPLE_LINE_COUNT,
    count_trailing_numbers,
    iter_line_blocks,
    sample_lines,
    write_vector_lines,
)
from wordvane.formats.word2vec_text import encode_text_words, read_text_rows
from wordvane.io.encoding import UTF8_BOM
from wordvane.io.tables.numerals import is_number
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors


def read_glove_text(source: ModelFile) -> Vectors:
    """Read a text file without a header, inferring the dimensions from its first lines."""
    blocks = iter_line_blocks(source)
    first_block = next(blocks, b"").removeprefix(UTF8_BOM)
    lines = sample_lines(first_block)
    value_counts = [count for count in map(count_trailing_numbers, lines[1:] or lines) if count]
    if not value_counts:
        raise source.make_error("expected a word followed by numbers", position="line 1")
    dimensions = statistics.mode(value_counts)
    if source.options.format is None:
        _check_resembles_vectors(source, lines, dimensions)
    return read_text_rows(source, itertools.chain([first_block], blocks), dimensions)


def write_glove_text(vectors: Vectors, path: PathLike) -> None:
    """Write a text file without a header."""
    words = encode_text_words(vectors, path)
    if words[0].startswith(UTF8_BOM):
        reject_words(path, words[:1], "a first word that starts with a byte order mark")
    reject_all_quoted(path, words[:SAMPLE_LINE_COUNT])
    with open_output(path) as file:
        write_vector_lines(file, [word + b" " for word in words], vectors.matrix, b" ")


def _check_resembles_vectors(source: ModelFile, lines: list[bytes], dimensions: int) -> None:
    """Reject other tables of numbers, such as word counts, that would parse as GloVe text."""
    rows = (line.decode("latin-1").rsplit(None, dimensions) for line in lines)
    words, *columns = zip(*(row for row in rows if len(row) > dimensions), strict=True)
    if all(is_number(word) and not word.isalnum() for word in words):
        problem = "its lines start with decimals, not with words"
    elif len(words) >= MIN_PATTERN_SIZE and all(re.match(r"\d+\s", word) for word in words):
        problem = "its words follow a column of integers"
    else:
        column_numbers = [str(number) for number in range(2, dimensions + 2)]
        problem = find_dimension_problem(columns, column_numbers)
    if problem:
        raise source.make_error(
            f"{problem}; if it does contain vectors, specify ", Option("format", "glove")
        )
