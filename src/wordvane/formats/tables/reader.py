"""Reading words and vectors from the rows of a table, in a file or a data frame."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.formats.registry import WORD_NAMES
from wordvane.formats.source import ModelFile
from wordvane.formats.tables.column_inference import (
    ColumnLayout,
    get_used_columns,
    infer_layout,
    is_list_column,
)
from wordvane.formats.tables.projector import list_metadata_names
from wordvane.formats.tables.vocabulary_file import read_row_words
from wordvane.formats.text_lines import TAIL_BYTES, check_last_number
from wordvane.formats.vectors_builder import VectorsBuilder, build_vectors
from wordvane.io.encoding import UTF8_BOM
from wordvane.io.file_types import FileType
from wordvane.io.streams import wrap_read_errors
from wordvane.io.tables.columns import to_numbers, to_strings
from wordvane.io.tables.csv_writer import unescape_formula
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.readers import open_table
from wordvane.io.tables.table import RowBatch, Table
from wordvane.utils.progress import track_progress
from wordvane.vectors.vectors import Vectors

_EXACT_TYPES = (FileType.PARQUET, FileType.JSON_RECORDS)
_PADDING = " \xa0"

type _VectorBatch = tuple[list[str], NDArray[np.float32]]


def read_table_vectors(source: ModelFile) -> Vectors:
    """Read a model from CSV, TSV, Parquet, Excel or JSON records."""
    options = source.options
    # Spreadsheets write Windows-1252, which is detected. wordvane writes a BOM and any bytes.
    has_known_encoding = bool(options.encoding) or source.head.startswith(UTF8_BOM)
    with (
        wrap_read_errors(source.name),
        open_table(
            source.stream,
            source.name,
            expected_names=WORD_NAMES,
            allow_spaces=True,
            sheet=None if options.sheet is None else str(options.sheet),
            encoding=source.encoding if has_known_encoding else None,
            errors="surrogateescape" if has_known_encoding else None,
        ) as table,
    ):
        if options.format == "projector" or _has_separate_vocabulary(source, table):
            layout = ColumnLayout(word_column=None, value_columns=get_used_columns(table))
        else:
            layout = infer_layout(table, options.column, options.vector_columns)
        if layout.word_column is not None:
            return _read_labeled_rows(source, table, layout)
        file = source.open_vocabulary_file(*list_metadata_names(source.location.file_name))
        matrix = np.concatenate([values for _, values in iter_vector_batches(table, layout)])
        return build_vectors(source, read_row_words(file, len(matrix), options), matrix)


def iter_vector_batches(table: Table, layout: ColumnLayout) -> Iterator[_VectorBatch]:
    """Yield the words of each batch, and their vectors of shape (word_count, dimensions)."""
    value_columns = layout.value_columns
    has_lists = len(value_columns) == 1 and is_list_column(table, value_columns[0])
    dimensions = None
    for batch in table.iter_batches(
        [layout.word_column or 0, *value_columns], float_columns=[] if has_lists else value_columns
    ):
        words = to_strings(batch.columns[0])
        if not all(words):
            batch = batch.drop_empty_rows()
            words = to_strings(batch.columns[0])
            if not words:
                continue
        if has_lists or pa.types.is_fixed_size_list(batch.columns[1].type):
            values = _stack_lists(batch, dimensions)
        else:
            values = batch.to_matrix(slice(1, None), np.float32).astype(np.float32, copy=False)
        dimensions = values.shape[1]
        if layout.word_column is not None:
            _check_words(batch, words, values)
        yield words, values


def _read_labeled_rows(source: ModelFile, table: Table, layout: ColumnLayout) -> Vectors:
    builder = None
    has_escaped_formulas = _is_written_by_wordvane(source, table)
    batches = iter_vector_batches(table, layout)
    # wordvane and typed formats store words exactly; people and spreadsheets pad them.
    if not has_escaped_formulas and source.stream.content_type not in _EXACT_TYPES:
        batches = _strip_words(batches)
    with track_progress("Reading") as advance:
        for words, values in batches:
            if builder is None:
                dimensions = values.shape[1]
                row_count = _estimate_row_count(source, table, dimensions)
                builder = VectorsBuilder(source, dimensions, row_count)
            if has_escaped_formulas:
                words = list(map(unescape_formula, words))
            source.count_undecodable(words)
            builder.add_rows(words, values)
            advance(len(words))
            if builder.is_done:
                break
    if builder is None:
        raise source.make_error("it contains no vectors")
    if table.delimiter and source.size and not builder.is_done:
        tail = source.map_bytes()[-TAIL_BYTES:].tobytes()
        if tail[-1] in b"0123456789.":
            check_last_number(source, tail, "last line")
    return builder.build()


def _strip_words(batches: Iterator[_VectorBatch]) -> Iterator[_VectorBatch]:
    """Strip the spaces around words, until two words differ only in those, as tokens can."""
    originals: dict[str, str] = {}
    for words, values in batches:
        stripped_words = [word.strip(_PADDING) or word for word in words]
        if list(map(originals.setdefault, stripped_words, words, strict=True)) != words:
            yield words, values
            break
        yield stripped_words, values
    yield from batches


def _estimate_row_count(source: ModelFile, table: Table, dimensions: int) -> int:
    if table.delimiter:
        return source.estimate_line_count(max(1, dimensions))
    # A Parquet file consists mostly of the raw values.
    return (source.size or 0) // max(1, dimensions * np.dtype(np.float32).itemsize)


def _is_written_by_wordvane(source: ModelFile, table: Table) -> bool:
    names = {name.lower().replace(" ", "_") for name in table.column_names}
    return "word" in names and (source.head.startswith(UTF8_BOM) or "dimension_1" in names)


def _has_separate_vocabulary(source: ModelFile, table: Table) -> bool:
    """Return whether a numeric first column is a dimension, as a vocabulary file implies."""
    if not table.column_names[0] or not all(map(is_number, to_strings(table.sample[0]))):
        return False
    metadata_names = list_metadata_names(source.location.file_name)
    return bool(source.options.vocabulary or source.open_sibling(*metadata_names))


def _check_words(batch: RowBatch, words: list[str], values: NDArray[np.float32]) -> None:
    """Reject missing words, and a repeated header whose names 0, 1, 2 would parse as a vector."""
    if batch.columns[0].null_count or (len(words) > 1 and not any(words)):
        raise batch.make_error(words.index(""), "the word is missing")
    word_name, *value_names = (batch.table.column_names[index] for index in batch.column_indices)
    if batch.table.has_header and word_name in words and all(map(str.isdecimal, value_names)):
        is_header = np.array(words, object) == word_name
        is_header &= (values == list(map(int, value_names))).all(axis=1)
        if is_header.any():
            raise batch.make_error(
                int(is_header.argmax()),
                "the header is repeated, as in concatenated files: remove that line",
            )


def _stack_lists(batch: RowBatch, dimensions: int | None) -> NDArray[np.float32]:
    """Stack the lists in column 1, whose length must be `dimensions` or that of the first."""
    lists = batch.columns[1]
    if not pa.types.is_nested(lists.type):
        lists = pa.array([re.findall(r"[^][\s,]+", cell) for cell in to_strings(lists)])
    lengths = np.nan_to_num(lists.value_lengths().to_numpy(zero_copy_only=False)).astype(int)
    dimensions = dimensions or int(lengths[0])
    if (is_wrong_length := lengths != dimensions).any():
        row = int(is_wrong_length.argmax())
        raise batch.make_error(
            row, f"the row has {lengths[row]:,} numbers, expected {dimensions:,}"
        )
    values, invalid_mask = to_numbers(lists.flatten(), np.float32)
    if invalid_mask.any():
        row = int(invalid_mask.argmax()) // dimensions
        raise batch.make_error(row, "its list contains a value that is not a number")
    return values.astype(np.float32, copy=False).reshape(len(lengths), dimensions)
