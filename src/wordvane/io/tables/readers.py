"""`open_table`: the entry point that dispatches a file or an in-memory table to its reader."""

import io
import itertools
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from wordvane.exceptions import FileError, SettingError
from wordvane.io.encoding import open_text
from wordvane.io.file_types import JSON_RECORD_TYPES, FileType
from wordvane.io.streams import InputStream, ensure_seekable, open_input
from wordvane.io.tables.bibliography_reader import (
    DEFAULT_TEXT_COLUMN,
    iter_pubmed_records,
    iter_ris_records,
)
from wordvane.io.tables.columns import format_cell, to_column
from wordvane.io.tables.csv_reader import read_csv_table
from wordvane.io.tables.dialect import SAMPLE_ROW_COUNT
from wordvane.io.tables.header import make_default_names, normalize_column_name
from wordvane.io.tables.json_reader import iter_json_records
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.records import Record, iter_record_batches
from wordvane.io.tables.statistics_reader import read_labeled_table, read_r_frame
from wordvane.io.tables.table import (
    BATCH_ROW_COUNT,
    ColumnBatch,
    ColumnSelection,
    Table,
    format_row_number,
)
from wordvane.io.tables.xml_reader import iter_xml_records
from wordvane.utils.progress import warn

_WORKBOOK_CONTAINERS = (FileType.ZIP, FileType.OLE)
_LABELED_TYPES = (FileType.STATA, FileType.SPSS)
_BIBLIOGRAPHY_TYPES = (FileType.RIS, FileType.PUBMED)
# The content types that `open_table` does not read as delimited text.
STRUCTURED_TABLE_TYPES = (
    *(FileType.PARQUET, FileType.R_DATA),
    *(*_WORKBOOK_CONTAINERS, *JSON_RECORD_TYPES, *_LABELED_TYPES, *_BIBLIOGRAPHY_TYPES),
)
# Each column takes memory for every row, and records that use ids as keys have no end of them.
_MAX_EXTRA_COLUMNS = 1000


class RecordSource(NamedTuple):
    """In-memory records, as a source for `open_table`."""

    records: Iterable[Record]


def is_data_frame(source: object) -> bool:
    """Return whether `source` is a table (not a column) of pandas, polars, Arrow or similar."""
    has_columns = hasattr(source, "columns") or hasattr(source, "schema")
    return has_columns and hasattr(source, "__arrow_c_stream__")


@contextmanager
def open_table(
    source: object,
    name: str | None = None,
    *,
    expected_names: Collection[str] = (),
    has_header: bool | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    allow_spaces: bool = False,
    min_columns: int = 2,
    max_row_length: int = sys.maxsize,
    text_column: str | None = None,
    sheet: str | None = None,
) -> Iterator[Table]:
    """Open a table. The content of a file determines its format.

    Args:
        source: A path or URL, an `InputStream`, a `StringIO`, a data frame, a `RecordSource` or
            a list of rows.
        name: The name for error messages. The default is the path.
        expected_names: Column names that help to detect the header and the delimiter.
        has_header: Whether delimited text or a sheet has a header, or None to infer it.
        encoding: The text encoding, or None to detect it.
        errors: The name of the decoding error handler.
        allow_spaces: Whether runs of spaces can be the delimiter.
        min_columns: The number of columns that the delimiter should preferably produce.
        max_row_length: A text row that far exceeds this many characters is rejected before it
            is fully in memory. It also sets the budget of a format that cannot be streamed.
        text_column: The name or number of the column of documents, if the table has one. It
            locates the rows in nested JSON and XML, and enables the detection of survey headers.
        sheet: The name or 1-based number of a workbook's sheet, or of an R file's data frame.

    Yields:
        The table, whose rows must be read before the context exits.

    Raises:
        FileError: If a file is unreadable, malformed or empty.
        SettingError: If an in-memory `source` is not a table or has no rows.
    """
    options = TableOptions(
        expected_names={expected_name.strip().casefold() for expected_name in expected_names},
        has_header=has_header,
        allow_spaces=allow_spaces,
        min_columns=min_columns,
        max_row_length=max_row_length,
        text_column=text_column,
        sheet=sheet,
    )
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            name = name or os.fspath(source)
            source = stack.enter_context(open_input(source))
        name = name or "the table"
        if isinstance(source, io.StringIO):
            yield read_csv_table(source, name, options)
        elif is_data_frame(source):
            yield _make_table(name, _iter_frame_batches(source), is_file=False)
        elif isinstance(source, RecordSource):
            yield _make_table(name, iter_record_batches(source.records, options), is_file=False)
        elif not isinstance(source, InputStream):
            yield _make_table(name, _iter_list_batches(source), is_file=False, has_header=False)
        else:
            yield _open_file_table(source, name, options, stack, encoding, errors)


def _open_file_table(
    stream: InputStream,
    name: str,
    options: TableOptions,
    stack: ExitStack,
    encoding: str | None,
    errors: str | None,
) -> Table:
    """Dispatch `stream` to the reader of its format. `stack` closes what the reader opens."""

    def make_record_table(records: Iterable[Record]) -> Table:
        return _make_table(name, iter_record_batches(records, options, stream.get_bytes_read))

    content_type = stream.content_type
    if content_type in _WORKBOOK_CONTAINERS:
        from wordvane.io.tables.excel_reader import read_workbook_table

        return read_workbook_table(ensure_seekable(stream, name, stack), name, options)
    if content_type is FileType.PARQUET:
        from wordvane.io.tables.parquet_reader import iter_parquet_batches

        seekable_stream = ensure_seekable(stream, name, stack)
        return _make_table(name, iter_parquet_batches(seekable_stream, name, options))
    if content_type is FileType.R_DATA:
        return _make_table(name, _iter_frame_batches(read_r_frame(stream, name, options, encoding)))
    if content_type in _LABELED_TYPES:
        frame = read_labeled_table(ensure_seekable(stream, name, stack), name, options, encoding)
        return _make_table(name, _iter_frame_batches(frame))
    if stream.file_type is FileType.XML and options.text_column is not None:
        records = iter_xml_records(
            stream, name, options.text_column, encoding, options.max_row_length
        )
        return make_record_table(records)
    text = stack.enter_context(open_text(stream, name, encoding, errors))
    # JSON that starts with a comment must give a syntax error, and not be read as delimited text.
    is_named_json = stream.file_type is FileType.JSON_RECORDS and b'{"' in stream.head
    if content_type in JSON_RECORD_TYPES or is_named_json:
        return make_record_table(iter_json_records(text, name, options.max_row_length))
    if stream.file_type in _BIBLIOGRAPHY_TYPES:
        iter_records = iter_ris_records if stream.file_type is FileType.RIS else iter_pubmed_records
        table = make_record_table(iter_records(text, name))
        table.default_column = DEFAULT_TEXT_COLUMN
        return table
    return read_csv_table(text, name, options)


def _make_table(
    name: str, batches: Iterator[pa.RecordBatch], *, is_file: bool = True, has_header: bool = True
) -> Table:
    """Wrap Arrow record batches as a table, whose columns are those of the first batch."""
    batches = map(_flatten_structs, batches)
    first_batch = next(batches, None)
    if first_batch is None:
        error_class = FileError if is_file else SettingError
        raise error_class(f"{name} has no rows")

    def read_columns(selection: ColumnSelection) -> Iterator[ColumnBatch]:
        first_row_number = 1
        names = first_batch.schema.names
        extra_names: dict[str, None] = {}
        for batch in itertools.chain([first_batch], batches):
            locate_row = partial(format_row_number, first_row_number)
            first_row_number += len(batch)
            if batch.schema.names == names:
                yield ColumnBatch(batch.select(selection.indices).columns, locate_row)
                continue
            arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = [
                arrays.get(names[index], pa.nulls(len(batch))) for index in selection.indices
            ]
            new_names = [key for key in arrays if key not in extra_names and key not in names]
            if new_names and len(extra_names) >= _MAX_EXTRA_COLUMNS:
                warn(f"{name}: keys beyond the first {len(names) + len(extra_names):,} are ignored")
            else:
                extra_names |= dict.fromkeys(new_names)
            extra_columns = [(key, arrays[key]) for key in extra_names if key in arrays]
            yield ColumnBatch(columns, locate_row, extra_columns)

    return Table(
        name=name,
        column_names=list(map(normalize_column_name, first_batch.schema.names)),
        sample=first_batch[:SAMPLE_ROW_COUNT].columns,
        read_columns=read_columns,
        has_header=has_header,
        is_file=is_file,
    )


def _flatten_structs(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Replace each struct column with its members, under dotted names such as user.name."""
    while any(map(pa.types.is_struct, batch.schema.types)):
        table = pa.Table.from_batches([batch]).flatten()
        batch = pa.record_batch([c.combine_chunks() for c in table.columns], table.column_names)
    return batch


def _iter_frame_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    if hasattr(frame, "iloc"):  # Arrow's own conversion rejects pandas columns of mixed types.
        columns = [(str(name), column) for name, column in frame.items()]
        if frame.index.name is not None or frame.index.dtype.kind not in "iu":
            columns.insert(0, (format_cell(frame.index.name), frame.index))
        names = [name for name, _ in columns]
        frame = pa.table([to_column(column) for _, column in columns], names)
    table = pa.RecordBatchReader.from_stream(frame).read_all()
    # Few Arrow functions support the string views that polars exports.
    for index, field in enumerate(table.schema):
        if "string_view" in str(field.type):
            column = to_column(table[index].to_pylist())
            if getattr(field.type, "ordered", False) and table[index].num_chunks:
                categories = to_column(table[index].chunk(0).dictionary.to_pylist())
                indices = pa.concat_arrays([chunk.indices for chunk in table[index].chunks])
                column = pa.DictionaryArray.from_arrays(indices, categories, ordered=True)
            table = table.set_column(index, field.name, column)
    yield from table.to_batches(BATCH_ROW_COUNT)


def _iter_list_batches(source: object) -> Iterator[pa.RecordBatch]:
    if not isinstance(source, Iterable):
        raise SettingError(f"expected a file, a data frame or a list of rows, not {source!r}")
    rows = []
    for row in source.items() if isinstance(source, dict) else source:
        if isinstance(row, str) or not isinstance(row, Iterable):
            raise SettingError(f"each row must be a tuple of cells, not {row!r}")
        rows.append(map(format_cell, row))
    if columns := list(map(to_column, itertools.zip_longest(*rows, fillvalue=""))):
        yield pa.record_batch(columns, make_default_names(len(columns)))
