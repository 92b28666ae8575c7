"""The reader of Excel and OpenDocument workbooks, using calamine."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from wordvane.exceptions import FileError
from wordvane.io.parser_memory import reserve_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors
from wordvane.io.tables.columns import format_cell, make_string_column
from wordvane.io.tables.dialect import SAMPLE_ROW_COUNT
from wordvane.io.tables.header import detect_header, has_expected_name
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.sheets import select_sheet
from wordvane.io.tables.table import (
    BATCH_ROW_COUNT,
    ColumnBatch,
    ColumnSelection,
    Table,
)
from wordvane.io.tables.workbook_memory import estimate_workbook_bytes

# In a sheet with one column, a shorter run of blank rows is a run of empty cells.
_MAX_BLANK_RUN = 100

# The cells of a row, as calamine returns them: strings, numbers, booleans, dates and times.
type _SheetRow = Sequence[object]
# Maps the 1-based number of each row to its cells.
type _SheetRows = dict[int, _SheetRow]


def read_workbook_table(stream: InputStream, name: str, options: TableOptions) -> Table:
    """Open one sheet as a table. `stream` must be seekable."""
    rows = _load_sheet(stream, name, options)
    if not rows:
        raise FileError(f"{name}: the sheet {options.sheet!r} is empty")
    # Only header detection needs the cells as text; the columns are built from their values.
    sample = _sample_rows(rows)
    sample_numbers, sample_cells = list(sample), list(sample.values())
    header = detect_header(sample_cells, options)
    data_start = sample_numbers[header.title_row_count]
    if header.has_header:
        data_start = sample_numbers[header.title_row_count + header.subheader_row_count] + 1
    row_numbers = [number for number in rows if number >= data_start]
    if len(header.column_names) == 1:
        row_numbers = list(_fill_short_gaps(row_numbers))

    def read_columns(selection: ColumnSelection) -> Iterator[ColumnBatch]:
        for numbers in itertools.batched(row_numbers, BATCH_ROW_COUNT, strict=False):
            columns = _to_columns([rows.get(number, [""]) for number in numbers], selection.indices)
            yield ColumnBatch(columns, partial(_locate_row, numbers))

    sample_rows = [rows[number] for number in sample_numbers if number >= data_start]
    return Table(
        name=name,
        column_names=header.column_names,
        sample=_to_columns(sample_rows, range(len(header.column_names))),
        read_columns=read_columns,
        has_header=header.has_header,
        title_rows=[" ".join(cells).strip() for cells in sample_cells[: header.title_row_count]],
    )


def _load_sheet(stream: InputStream, name: str, options: TableOptions) -> _SheetRows:
    """Read `options.sheet`, or else the longest visible sheet that has an expected column."""
    with wrap_read_errors(name):
        byte_count = estimate_workbook_bytes(stream, options.max_row_length)
    with wrap_read_errors(name), reserve_parser_memory(byte_count, name, options.max_row_length):
        workbook = CalamineWorkbook.from_filelike(stream)

        def read_sheet(sheet_name: str) -> _SheetRows:
            return _read_nonblank_rows(
                workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
            )

        if options.sheet is not None:
            return read_sheet(select_sheet(name, workbook.sheet_names, options.sheet, {}))
        sheets = {
            sheet.name: read_sheet(sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        }
    ranks = {key: _rank_sheet(rows, options) for key, rows in sheets.items() if rows}
    return sheets[select_sheet(name, workbook.sheet_names, None, ranks)]


def _read_nonblank_rows(sheet: CalamineSheet) -> _SheetRows:
    """Skip blank rows, of which one stray cell at the bottom of a sheet creates a million."""
    if not sheet.height:
        return {}
    return {
        number: row
        for number, row in enumerate(sheet.iter_rows(), 1)
        if row.count("") < len(row) and any(format_cell(cell).strip() for cell in row)
    }


def _sample_rows(rows: _SheetRows) -> dict[int, list[str]]:
    first_rows = itertools.islice(rows.items(), SAMPLE_ROW_COUNT)
    return {number: list(map(format_cell, row)) for number, row in first_rows}


def _rank_sheet(rows: _SheetRows, options: TableOptions) -> tuple[bool, int]:
    """Return whether the sheet has an expected column, and its row count."""
    names = detect_header(list(_sample_rows(rows).values()), options).column_names
    return has_expected_name(names, options.expected_names), len(rows)


def _fill_short_gaps(row_numbers: list[int]) -> Iterator[int]:
    for number, next_number in itertools.pairwise(row_numbers):
        yield from (
            range(number, next_number) if next_number - number <= _MAX_BLANK_RUN else [number]
        )
    yield from row_numbers[-1:]


def _locate_row(row_numbers: Sequence[int], row_index: int) -> str:
    return f"row {row_numbers[row_index]:,}"


def _to_columns(rows: Sequence[_SheetRow], column_indices: Sequence[int]) -> list[pa.Array]:
    """Convert cell values to string columns."""
    return [make_string_column(format_cell(row[index]) for row in rows) for index in column_indices]
