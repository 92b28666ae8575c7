"""Reading texts from tables, records and lists. A table's other columns become fields."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordvane.corpus.field_schema import MULTI_VALUE_SEPARATOR, FieldHint
from wordvane.corpus.sources.batches import (
    ReadOptions,
    TextBatch,
    batch_texts,
    split_batch,
    to_text_array,
)
from wordvane.corpus.sources.discovery import check_not_file_names
from wordvane.corpus.sources.mojibake import repair_mojibake
from wordvane.exceptions import Option, SettingError
from wordvane.io.printed_lists import is_printed_list, parse_printed_list
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.numerals import is_quantity
from wordvane.io.tables.readers import RecordSource, open_table
from wordvane.io.tables.table import RowBatch, Table
from wordvane.tokenization.arrow_arrays import STRING_TYPE, from_numpy, make_string_scalar, to_arrow

_TEXT_SAMPLE_SIZE = 100
_MAX_ARRANGED_LEVELS = 50


def get_expected_names(options: ReadOptions) -> list[str]:
    """Return the column names that identify the header: `column`, unless it is a number."""
    return [] if options.column is None or options.column.isdecimal() else [options.column]


def read_table(
    source: object, name: str | None, file_fields: Mapping[str, str], options: ReadOptions
) -> Iterator[TextBatch]:
    """Read the text column of a table. Every row also gets `file_fields`."""
    with open_table(
        source,
        name,
        expected_names=get_expected_names(options),
        encoding=options.encoding,
        max_row_length=options.max_text_bytes,
        text_column=options.column,
        sheet=options.sheet,
    ) as table:
        text_column = table.find_column(options.column or table.default_column, "column")
        sample = to_strings(table.sample[text_column])
        if options.sheet is not None and options.is_single_file and table.delimiter:
            raise table.make_error("it is not a workbook, so it has no ", Option("sheet"))
        if not table.is_file:
            check_not_file_names(sample)
        is_nested = pa.types.is_nested(table.sample[text_column].type)
        has_printed_lists = not is_nested and _are_printed_lists(sample)
        field_columns = _get_field_columns(table, text_column)
        column_indices = [text_column, *field_columns.values()]
        for batch in table.iter_batches(column_indices, last_required_column=text_column):
            if table.is_file and len(column_indices) > 1 and not (batch := _drop_blank_rows(batch)):
                continue
            cells, *columns = batch.columns
            if pa.types.is_primitive(cells.type) and cells.null_count < len(cells):
                raise batch.make_error(0, f"{options.column!r} contains {cells.type}, not text")
            if pa.types.is_nested(cells.type) or has_printed_lists:
                try:
                    texts = _to_token_array(cells.to_pylist(), has_printed_lists, options)
                except SettingError as error:
                    raise table.make_error(*error.args) from error
            else:
                texts = _to_string_array(cells)
            named_columns = dict([*zip(field_columns, columns, strict=True), *batch.extra_columns])
            fields, field_hints = _convert_fields(named_columns, table, options)
            for field, value in file_fields.items():
                if field not in fields:
                    zeros = from_numpy(np.zeros(len(texts), np.int64))
                    fields[field] = to_arrow([value]).take(zeros)
            text_batch = TextBatch(
                texts=texts,
                fields=fields,
                is_document_per_line=options.document_per == "line",
                field_hints=field_hints,
            )
            yield from split_batch(text_batch, options)


def read_items(items: Iterator[object], options: ReadOptions) -> Iterator[TextBatch]:
    """Read an iterable of strings, token lists or records."""
    first_items = list(itertools.islice(items, 1))
    items = itertools.chain(first_items, items)
    if options.column is not None or (first_items and isinstance(first_items[0], Mapping)):
        if first_items:
            records = RecordSource(_check_record(item, options.column) for item in items)
            yield from read_table(records, None, {}, options)
        return
    has_printed_lists = None
    for texts in batch_texts(items, options):
        if has_printed_lists is None:
            has_printed_lists = _are_printed_lists(texts[:_TEXT_SAMPLE_SIZE])
        if has_printed_lists:
            array = _to_token_array(texts, has_printed_lists, options)
        else:
            array = to_text_array(texts)
        yield TextBatch(texts=array, fields={}, is_document_per_line=options.document_per == "line")


def format_field_values(column: pa.Array, table: Table) -> pa.Array:
    """Convert `column` to trimmed strings, with dates and timestamps in ISO format."""
    values = pc.utf8_trim_whitespace(_to_string_array(column))
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(values, r"( 00:00:00)?(\.0+)?$", "")
    return values


def make_field_hint(column: pa.Array, table: Table) -> FieldHint:
    """Return what the source declares about `column`, beyond what its strings show."""
    if pa.types.is_nested(column.type):
        return FieldHint(type="categories")
    # Categorical numbers and dates, such as years, keep their own type.
    if pa.types.is_dictionary(column.type) and not pa.types.is_primitive(column.type.value_type):
        labels = [
            label
            for _, dictionary in _select_field_columns({"": column.dictionary})
            for label in format_field_values(dictionary, table).to_pylist()
        ]
        if column.type.ordered or _has_custom_order(labels):
            return FieldHint(type="category", categories=tuple(labels))
    # Locales that use the semicolon as a delimiter write 0.5 as 0,5.
    return FieldHint(decimal_comma=table.delimiter == ";")


def _has_custom_order(labels: list[str]) -> bool:
    """Return whether the levels of an unordered factor were arranged, as R users commonly do."""
    if len(labels) > _MAX_ARRANGED_LEVELS or any(map(is_quantity, labels)):
        return False
    return labels not in (sorted(labels), sorted(labels, key=str.casefold))


def _convert_fields(
    columns: Mapping[str, pa.Array], table: Table, options: ReadOptions
) -> tuple[dict[str, pa.Array], dict[str, FieldHint]]:
    """Return the strings of each field, and the hints of those that have any."""
    fields, hints = {}, {}
    for name, column in _select_field_columns(columns):
        values = format_field_values(column, table)
        fields[name] = repair_mojibake(values) if options.encoding is None else values
        if (hint := make_field_hint(columns[name], table)) != FieldHint():
            hints[name] = hint
    return fields, hints


def _drop_blank_rows(batch: RowBatch) -> RowBatch:
    """Drop the rows of delimiters that a spreadsheet exports for its blank rows."""
    if batch.table.delimiter is None or pc.min(pc.binary_length(batch.columns[0])).as_py():
        return batch
    return batch.drop_empty_rows()


def _get_field_columns(table: Table, text_column: int) -> dict[str, int]:
    """Map a unique field name to the index of each column other than `text_column`."""
    field_columns: dict[str, int] = {}
    for index, name in enumerate(table.column_names):
        if not name and index == 0:  # The row index that pandas and R write.
            name = "index"
        if index == text_column or not (name or index in table.nonempty_columns):
            continue
        if not name or name in field_columns:
            name = f"{name}_{index + 1}".strip("_")
        field_columns[name] = index
    return field_columns


def _to_string_array(column: pa.Array) -> pa.Array:
    """Cast `column` to strings. A list is joined, and null becomes ""."""
    if pa.types.is_nested(column.type):
        separator = make_string_scalar(MULTI_VALUE_SEPARATOR)
        column = pc.binary_join(column.cast(pa.large_list(STRING_TYPE)), separator)
    column = column.cast(STRING_TYPE)
    return column.fill_null(make_string_scalar("")) if column.null_count else column


def _select_field_columns(columns: Mapping[str, pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    """Yield the columns that can be fields, without vectors and binary data."""
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        value_type = getattr(column.type, "value_type", column.type)
        if pa.types.is_nested(column.type):
            if pa.types.is_integer(value_type) or value_type in (pa.string(), STRING_TYPE):
                yield name, column
        elif str(value_type).startswith("extension<pandas."):  # Periods and intervals.
            cells = zip(column.to_pandas(), column.is_valid().to_pylist(), strict=True)
            yield name, to_arrow(str(cell) if is_valid else "" for cell, is_valid in cells)
        elif "binary" not in str(value_type) and not isinstance(value_type, pa.BaseExtensionType):
            yield name, column


def _check_record(item: object, column: str | None) -> dict[str, object]:
    if not isinstance(item, Mapping):
        raise SettingError(f"column is {column!r}, but {item!r:.60} has no such field")
    return dict(item)


def _are_printed_lists(cells: Sequence[object]) -> bool:
    nonempty_cells = list(filter(None, cells))
    return bool(nonempty_cells) and all(map(is_printed_list, nonempty_cells))


def _to_token_array(
    cells: Iterable[object], has_printed_lists: bool, options: ReadOptions
) -> pa.Array:
    items = map(_parse_token_list, cells) if has_printed_lists else cells
    return to_text_array(list(itertools.chain.from_iterable(batch_texts(items, options))))


def _parse_token_list(cell: object) -> list[str] | None:
    if not cell:
        return None
    tokens = parse_printed_list(cell)
    if tokens is None:
        raise SettingError(f"the first texts are printed lists of tokens, but not {cell!r:.60}")
    return tokens
