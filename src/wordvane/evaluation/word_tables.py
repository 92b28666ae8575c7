"""Read small tables of words, which may have comments, section headers and row numbers."""

import io
import os
import re
import statistics
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from wordvane.io.encoding import open_text
from wordvane.io.streams import open_input
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.dialect import Dialect, detect_delimiter
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.readers import STRUCTURED_TABLE_TYPES, open_table
from wordvane.io.tables.table import RowBatch, Table
from wordvane.utils.progress import warn

WordTableSource = str | os.PathLike[str] | Iterable[Sequence[object]]

_EXPECTED_COLUMN_NAMES = ("word1", "word 1", "word_1", "term1")
# A section header has no further cells, unlike a row whose first cell is a section's name.
_SECTION_HEADER = re.compile(r'"?:(?: (?!(?:.*[\t,;|]\w){4})(.*?)|([^\s,;|]*?))"?[\s,;|]*')
_BLANK_LINE = re.compile(r"```\w*|[\s,;|]*")
_COMMENT_MARKER = re.compile(r'"?#+ ')
_SAMPLE_LINE_COUNT = 1000


@dataclass(frozen=True, kw_only=True)
class WordTable:
    """A table of words in memory.

    Attributes:
        table: The closed source table, with its name and its column names.
        columns: The cells by column index, without any column of row numbers.
        section_names: The section of each row, or an empty list if there are no section headers.
        batches: The batches that were read from `table`.
        source_rows: For each row, its index in the concatenation of `batches`.
    """

    table: Table
    columns: dict[int, list[str]]
    section_names: list[str]
    batches: list[RowBatch]
    source_rows: list[int]

    def get_words(self, column_indices: Iterable[int]) -> list[list[str]]:
        """Return the cells of some columns, row by row. An empty cell raises `FileError`."""
        columns = [self.columns[index] for index in column_indices]
        rows = list(map(list, zip(*columns, strict=True)))
        for index, row in enumerate(rows):
            if not all(row):
                raise self.make_error(index, f"expected {len(row)} words, but found {row}")
        return rows

    def count_unique_values(self, column_index: int) -> int:
        """Count the unique cells of a column."""
        return len(set(self.columns[column_index]))

    def make_error(self, row: int, cause: str) -> Exception:
        """Create an error that gives the position of `row` in the source."""
        batch_row = self.source_rows[row]
        for batch in self.batches:
            if batch_row < len(batch):
                return batch.make_error(batch_row, cause)
            batch_row -= len(batch)
        raise IndexError(f"row={row} is out of range")


def read_word_table(source: WordTableSource, encoding: str | None, min_columns: int) -> WordTable:
    """Read the rows that contain more than a row number.

    Args:
        source: A path, a URL or a list of rows.
        encoding: The text encoding, or None to detect it.
        min_columns: The expected minimum number of cells per row, for delimiter detection.
    """
    with ExitStack() as stack:
        name = None
        content: object = source
        section_names: list[str] = []
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            content = stream = stack.enter_context(open_input(source))
            if stream.content_type not in STRUCTURED_TABLE_TYPES:
                with open_text(stream, name, encoding) as text:
                    lines = [line.rstrip("\r\n").replace("\xa0", " ") for line in text]
                lines, section_names = _extract_sections(_blank_comments(lines, min_columns))
                content = io.StringIO("\n".join(lines))
        table = stack.enter_context(
            open_table(
                content,
                name,
                expected_names=_EXPECTED_COLUMN_NAMES,
                encoding=encoding,
                allow_spaces=True,
                min_columns=min_columns,
            )
        )
        column_indices = table.nonempty_columns
        if not column_indices:
            raise table.make_error("it has no rows")
        batches = [
            batch.drop_empty_rows()
            for batch in table.iter_batches(column_indices, last_required_column=0)
        ]
    if table.title_rows:
        warn(f"{table.name}: skipped the lines above the table, from {table.title_rows[0][:60]!r}")

    columns = {
        index: [cell.strip() for batch in batches for cell in to_strings(batch.columns[position])]
        for position, index in enumerate(column_indices)
    }
    row_count = len(columns[column_indices[0]])
    rows = list(range(row_count))
    has_sections = any(section_names)
    if _has_row_numbers(table, columns, min_columns, has_sections):
        del columns[column_indices[0]]
        rows = [row for row in rows if any(cells[row] for cells in columns.values())]
        columns = {index: [cells[row] for row in rows] for index, cells in columns.items()}
    return WordTable(
        table=table,
        columns=columns,
        # Indexed from the end, because the title and header lines have a section but no row.
        section_names=[section_names[row - row_count] for row in rows] if has_sections else [],
        batches=batches,
        source_rows=rows,
    )


def read_word_pairs(source: WordTableSource, encoding: str | None = None) -> list[list[str]]:
    """Read two words per row, as in a bilingual dictionary."""
    data = read_word_table(source, encoding, min_columns=2)
    if len(data.columns) != 2:
        raise data.make_error(0, f"expected two words, but found {len(data.columns)} columns")
    return data.get_words(data.columns)


def _has_row_numbers(
    table: Table, columns: dict[int, list[str]], min_columns: int, has_sections: bool
) -> bool:
    """Return whether the first column numbers the rows."""
    first_index, cells = next(iter(columns.items()))
    if len(columns) == 1 or not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    # Under section headers, four columns are an analogy even if its words are numbers.
    has_extra_column = len(columns) > min_columns and not (has_sections and len(columns) == 4)
    return has_extra_column or not table.column_names[first_index]


def _blank_comments(lines: list[str], min_columns: int) -> list[str]:
    """Replace each comment with an empty line, which preserves the line numbers.

    A line that starts with # is data, such as a pair of hashtags, if it has the other rows' shape.
    """
    lines = ["" if _BLANK_LINE.fullmatch(line) else line for line in lines]
    candidate_indices = [index for index, line in enumerate(lines) if line.startswith(("#", '"#'))]
    if not candidate_indices:
        return lines
    sample = "\n".join(
        line for line in lines[:_SAMPLE_LINE_COUNT] if not line.startswith(("# ", ":"))
    )
    dialect = Dialect(
        detect_delimiter(sample, _EXPECTED_COLUMN_NAMES, allow_spaces=True, min_columns=min_columns)
    )

    def get_shape(line: str) -> tuple[int, bool]:
        cells = list(filter(None, dialect.split_row(line)))
        return len(cells), any(map(is_number, cells))

    # Reversed, so that a tie goes to the later rows, which are less likely to be comments.
    shapes = [get_shape(row.text) for row in reversed(dialect.sample_rows(sample))]
    row_shape = statistics.mode(shapes) if shapes else None
    for index in candidate_indices:
        shape = get_shape(lines[index])
        _, has_number = shape
        if shape != row_shape or (_COMMENT_MARKER.match(lines[index]) and not has_number):
            lines[index] = ""
    return lines


def _extract_sections(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return `lines` with the section headers blanked, and the section of each nonempty line."""
    section_name = ""
    data_lines, section_names = [], []
    for line in lines:
        if header := _SECTION_HEADER.fullmatch(line):
            section_name = (header[1] or header[2] or "").strip()
            data_lines.append("")
        else:
            data_lines.append(line)
            if line:
                section_names.append(section_name)
    return data_lines, section_names
