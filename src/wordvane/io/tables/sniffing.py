"""Inference of the layout of delimited text: its delimiter, title rows and header."""

import re
from collections.abc import Collection
from typing import NamedTuple

from wordvane.io.tables.dialect import CsvRow, Dialect, detect_delimiter
from wordvane.io.tables.header import TEXT_COLUMN_NAMES, Header, detect_header
from wordvane.io.tables.options import TableOptions

_SNIFF_BYTES = 4096
# Up to 4 words that do not start with a digit, or an empty cell.
_COLUMN_NAME = r'"?(?:(?!\d)[\w.#/()-]+(?: [\w.#/()-]+){0,3})?"?'
_ROW_OF_NAMES = re.compile(
    rf"{_COLUMN_NAME}([\t,;|]){_COLUMN_NAME}(?:\1{_COLUMN_NAME})*\r?\n(?=.*\1)"
)


class CsvLayout(NamedTuple):
    """The layout of delimited text.

    Attributes:
        dialect: The rules for splitting rows.
        header: The column names and the number of title rows.
        title_rows: The text of the rows above the table.
        sample_rows: The first data rows, padded to the number of columns.
        data_offset: The character offset of the first data row.
    """

    dialect: Dialect
    header: Header
    title_rows: list[str]
    sample_rows: list[list[str]]
    data_offset: int


def sniff_layout(head: str, options: TableOptions) -> CsvLayout | None:
    """Infer the layout from `head`, the start of the text. Return None if it has no rows."""
    delimiter = detect_delimiter(
        head,
        options.expected_names or TEXT_COLUMN_NAMES,
        allow_spaces=options.allow_spaces,
        min_columns=options.min_columns,
    )
    rows = Dialect(delimiter).sample_rows(head)
    if not rows:
        return None
    if delimiter == "\t":  # Quotes in TSV are interpreted according to the number of columns.
        rows = Dialect(delimiter, len(rows[0].cells)).sample_rows(head)
    header = detect_header([row.cells for row in rows], options)
    title_rows, table_rows = rows[: header.title_row_count], rows[header.title_row_count :]
    column_count = len(header.column_names)
    dialect = Dialect(delimiter, column_count, _is_padded(table_rows, delimiter, column_count))
    data_rows = table_rows[1 + header.subheader_row_count :] if header.has_header else table_rows
    padding = [""] * column_count
    return CsvLayout(
        dialect=dialect,
        header=header,
        title_rows=[row.text for row in title_rows],
        sample_rows=[(dialect.split_row(row.text) + padding)[:column_count] for row in data_rows],
        data_offset=table_rows[header.subheader_row_count].end
        if header.has_header
        else table_rows[0].start,
    )


def is_table_with_header(head: bytes, expected_names: Collection[str] = ()) -> bool:
    """Return whether a file of unknown type is delimited text with a header, and not prose."""
    text = head[:_SNIFF_BYTES].replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff\r\n")
    first_line = _ROW_OF_NAMES.match(text)
    if first_line is None:
        return False
    names = {*TEXT_COLUMN_NAMES, *(name.strip().casefold() for name in expected_names)}
    layout = sniff_layout(text, TableOptions(expected_names=names))
    if layout is None or not layout.header.has_header:
        return False
    columns = zip(*layout.sample_rows, strict=True)
    nonempty_count = sum(bool("".join(cells).strip()) for cells in columns)
    name_count = first_line[0].count(first_line[1]) + 1
    return layout.dialect.column_count == name_count and nonempty_count > 1


def _is_padded(rows: list[CsvRow], delimiter: str, column_count: int) -> bool:
    padded_counts = (row.text.count(f"{delimiter} ") for row in rows)
    return column_count > 1 and min(padded_counts) >= column_count - 1
