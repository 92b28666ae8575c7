"""The reader of delimited text. It cuts blocks at row boundaries, and Arrow parses the cells."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from wordvane.exceptions import FileError
from wordvane.io.tables.columns import make_string_column
from wordvane.io.tables.dialect import Dialect
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.sniffing import sniff_layout
from wordvane.io.tables.table import (
    ColumnBatch,
    ColumnSelection,
    Table,
    make_long_row_error,
)
from wordvane.utils.parallel import parallel_map

# Small blocks stay in the CPU cache, and most are pure ASCII, which is fast to encode.
_BLOCK_CHARACTERS = 1 << 19
_LONG_HEAD_CHARACTERS = 1 << 22


def read_csv_table(text: TextIO, name: str, options: TableOptions) -> Table:
    """Open delimited text as a table of string columns."""
    reader = _LineReader(text, name, options.max_row_length)
    head = reader.extend(reader.extend("", _BLOCK_CHARACTERS), 0)
    if head.count('"') % 2:  # The sample ends inside a cell, which may be an entire document.
        head = reader.extend(head, _LONG_HEAD_CHARACTERS)
    layout = sniff_layout(head, options)
    if layout is None:
        raise FileError(f"{name} is empty")
    dialect = layout.dialect
    first_block = _TextBlock(
        name=name,
        text=head[layout.data_offset :],
        first_line=1 + _count_line_endings(head[: layout.data_offset]),
    )

    def read_columns(selection: ColumnSelection) -> Iterator[ColumnBatch]:
        blocks = _iter_blocks(first_block, reader, dialect)
        parse = partial(_parse_block, dialect=dialect, selection=selection)
        # Only the float parser does enough work outside the GIL to benefit from threads.
        return parallel_map(parse, blocks) if selection.float_columns else map(parse, blocks)

    return Table(
        name=name,
        column_names=layout.header.column_names,
        sample=_to_columns(layout.sample_rows, list(range(dialect.column_count))),
        read_columns=read_columns,
        has_header=layout.header.has_header,
        delimiter=dialect.delimiter,
        title_rows=layout.title_rows,
    )


class _LineReader(NamedTuple):
    """A text stream that is read in complete lines of limited length."""

    stream: TextIO
    name: str
    max_row_length: int

    def extend(self, text: str, character_count: int) -> str:
        """Return `text` with the next `character_count` characters and the rest of that line."""
        chunk = self.stream.read(character_count)
        line_remainder = self.stream.readline(self.max_row_length)
        if (
            len(line_remainder) == self.max_row_length
            or len(text) > self.max_row_length + _LONG_HEAD_CHARACTERS
        ):
            raise make_long_row_error(self.name, self.max_row_length)
        return text + chunk + line_remainder


class _TextBlock(NamedTuple):
    """Complete rows of the file `name`, starting at line number `first_line`.

    If `is_well_quoted`, the text is known to have no unmatched quote.
    """

    name: str
    text: str
    first_line: int
    is_well_quoted: bool = False

    def locate_offset(self, offset: int) -> str:
        return f"line {self.first_line + _count_line_endings(self.text[:offset]):,}"

    def locate_row(self, dialect: Dialect, row_index: int) -> str:
        row = next(itertools.islice(dialect.iter_rows(self.text), row_index, None))
        return self.locate_offset(row.start)

    def make_error(self, offset: int, message: str) -> FileError:
        return FileError(f"{self.name}, {self.locate_offset(offset)}: {message}")


def _iter_blocks(block: _TextBlock, reader: _LineReader, dialect: Dialect) -> Iterator[_TextBlock]:
    """Yield `block` and all later blocks, doubling each while it ends inside a quoted cell."""
    text = block.text or reader.extend("", _BLOCK_CHARACTERS)
    first_line = block.first_line
    while text:
        is_well_quoted = next(dialect.find_unmatched_quotes(text), None) is None
        while not is_well_quoted and dialect.ends_in_quotes(text):
            extended_text = reader.extend(text, len(text))
            if len(extended_text) == len(text):
                break
            text = extended_text
        yield block._replace(text=text, first_line=first_line, is_well_quoted=is_well_quoted)
        first_line += _count_line_endings(text)
        text = reader.extend("", _BLOCK_CHARACTERS)


def _parse_block(block: _TextBlock, dialect: Dialect, selection: ColumnSelection) -> ColumnBatch:
    """Parse `block` with the fastest parser that supports its content."""
    columns = None
    if selection.float_columns:
        columns = _parse_with_float_kernel(block, dialect, selection)
    if columns is None:
        columns = _parse_with_arrow(block, dialect, selection.indices)
    if columns is None:
        columns = _parse_with_python(block, dialect, selection)
    return ColumnBatch(columns, partial(block.locate_row, dialect))


def _parse_with_float_kernel(
    block: _TextBlock, dialect: Dialect, selection: ColumnSelection
) -> list[pa.Array] | None:
    """Return the word column and a column of float lists, 3 times faster than Arrow.

    The result is None unless every float cell is a plain decimal number.
    """
    from wordvane.io.float_text import parse_numeric_columns

    word_column = selection.indices[0]
    column_indices = np.arange(dialect.column_count)
    float_mask = np.isin(column_indices, selection.float_columns)
    text_mask = ~float_mask | (column_indices == word_column)
    text = block.text if block.text.endswith("\n") else block.text + "\n"
    data = np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)
    values = np.empty(len(data) // 2 + 1, np.float32)
    text_bytes = np.empty(2 * len(data) + 2, np.uint8)
    value_count, byte_count = parse_numeric_columns(
        data, ord(dialect.delimiter), float_mask, text_mask, values, text_bytes
    )
    # The kernel appends a placeholder column to the copied text cells.
    text_columns = _parse_with_arrow(
        block._replace(text=text_bytes[:byte_count].tobytes().decode(errors="surrogateescape")),
        Dialect(dialect.delimiter, int(text_mask.sum()) + 1, dialect.is_padded),
        [int(text_mask[:word_column].sum())],
    )
    if text_columns is None:
        return None
    vectors = pa.FixedSizeListArray.from_arrays(values[:value_count], float_mask.sum())
    return [*text_columns, vectors]


def _parse_with_arrow(
    block: _TextBlock, dialect: Dialect, column_indices: list[int]
) -> list[pa.Array] | None:
    """Return the string columns, or None for blank or short rows, padding and bare quotes."""
    unmatched_offsets = () if block.is_well_quoted else dialect.find_unmatched_quotes(block.text)
    if (quote_offset := next(iter(unmatched_offsets), None)) is not None:
        if dialect.allows_bare_quotes:
            return None
        raise block.make_error(quote_offset, "a quote is not closed or not escaped by doubling")
    if not dialect.is_standard_csv(block.text):
        return None
    # Arrow drops a leading BOM, but within a file it is part of a cell.
    text = "\n" + block.text if block.text.startswith("\ufeff") else block.text
    data = pa.py_buffer(text.encode(errors="surrogateescape"))
    names = list(map(str, range(dialect.column_count)))
    try:
        table = csv.read_csv(
            data,
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(delimiter=dialect.delimiter),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in column_indices],
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.combine_chunks().to_batches()[0].columns) if len(table) else None


def _parse_with_python(
    block: _TextBlock, dialect: Dialect, selection: ColumnSelection
) -> list[pa.Array]:
    rows = []
    for row in dialect.iter_rows(block.text):
        cell_count = len(row.cells)
        is_valid_width = selection.last_required_column < cell_count <= dialect.column_count
        if any(row.cells) and not is_valid_width:
            raise block.make_error(
                row.start,
                f"the row has {cell_count:,} cells, expected {dialect.column_count:,}: "
                f"{row.text[:60]!r}",
            )
        rows.append(row.cells + [""] * (dialect.column_count - cell_count))
    return _to_columns(rows, selection.indices)


def _to_columns(rows: list[list[str]], column_indices: list[int]) -> list[pa.Array]:
    return [make_string_column(row[index] for row in rows) for index in column_indices]


def _count_line_endings(text: str) -> int:
    return text.count("\n") or text.count("\r")
