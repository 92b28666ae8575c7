"""Inference of the columns that contain the words and the dimensions of a vector table."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from wordvane.exceptions import Option, WordvaneError
from wordvane.formats.dimension_checks import MIN_PATTERN_SIZE, are_integers, find_dimension_problem
from wordvane.formats.registry import VECTOR_NAMES, WORD_NAMES
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.table import Table
from wordvane.io.tables.word_column import find_text_columns, find_word_column
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn

_NON_DIMENSION_NAMES = {
    *("", "__index_level_0__", "#", "id", "idx", "index", "no", "row", "rank"),
    *("count", "counts", "freq", "frequency", "cluster", "label", "norm"),
}


class ColumnLayout(NamedTuple):
    """The column indices of a vector table. `word_column` is None for a matrix without words."""

    word_column: int | None
    value_columns: list[int]


def infer_layout(
    table: Table, column: str | int | None, vector_columns: str | None
) -> ColumnLayout:
    """Apply the `column` and `vector_columns` options of `load`, and infer any that is None."""
    if column is None and vector_columns is None and _is_word_by_word_matrix(table):
        return ColumnLayout(word_column=0, value_columns=list(range(1, len(table.column_names))))
    word_column = (
        _infer_word_column(table) if column is None else table.find_column(column, "column")
    )
    if vector_columns is None:
        value_columns = _infer_value_columns(table, word_column)
    else:
        is_one_name = vector_columns in table.column_names
        endpoints = [vector_columns] if is_one_name else vector_columns.split(":", 1)
        indices = [table.find_column(endpoint, "vector_columns") for endpoint in endpoints]
        value_columns = [i for i in range(min(indices), max(indices) + 1) if i != word_column]
    return ColumnLayout(word_column=word_column, value_columns=value_columns)


def get_used_columns(table: Table) -> list[int]:
    """Return all column indices except the empty columns created by trailing delimiters."""
    last = len(table.column_names) - 1
    while last > 0:
        if (table.has_header and table.column_names[last]) or any(to_strings(table.sample[last])):
            break
        last -= 1
    return list(range(last + 1))


def is_list_column(table: Table, index: int) -> bool:
    """Return whether each cell of a column is an entire vector: a list, or a printed one."""
    cells = filter(None, to_strings(table.sample[index][:3]))
    return index in table.numeric_columns and not any(map(is_number, cells))


def _is_word_by_word_matrix(table: Table) -> bool:
    """Return whether the column names are words, so that "word" and "count" are not special."""
    names, words = table.column_names[1:], to_strings(table.sample[0])
    common_count = len(set(names).intersection(words))
    is_numeric = set(range(1, len(table.column_names))) <= set(table.numeric_columns)
    names_are_words = common_count > max(1, min(len(names), len(words)) / 2)
    return table.has_header and is_numeric and names_are_words and not _find_name_series(names)


def _infer_word_column(table: Table) -> int | None:
    word_column = find_word_column(table, WORD_NAMES, fallback="index")
    if word_column is not None:
        return word_column
    if not find_text_columns(table):
        # Unique integers, such as product ids, act as words.
        first_cells = to_strings(table.sample[0])
        if are_integers(first_cells) and len(set(first_cells)) == len(first_cells):
            return 0
        # A sorted vocabulary can start with numbers, but it is not named like a dimension.
        dimension_names = _find_name_series(table.column_names) or table.column_names
        if not table.column_names[0] or table.column_names[0] not in dimension_names:
            return 0
        if not table.has_header:
            return None
    return table.find_column(None, "column")  # This raises the error that lists the columns.


def _infer_value_columns(table: Table, word_column: int | None) -> list[int]:
    indices = [index for index in get_used_columns(table) if index != word_column]
    if table.has_header:
        indices = _select_dimensions_by_name(table, indices)
    elif word_column is not None:  # A number before the word is an index or a count.
        indices = [index for index in indices if index > word_column] or indices
    if set(indices).isdisjoint(table.numeric_columns):
        raise table.make_error("it has no columns of numbers")
    if pa.types.is_string(table.sample[indices[0]].type):
        columns = [to_strings(table.sample[index]) for index in indices]
        min_row_count = MIN_PATTERN_SIZE
    else:  # In a typed column, one row shows whether the type is an integer.
        columns = [list(map(str, table.sample[index].to_pylist())) for index in indices]
        min_row_count = 1
    if problem := find_dimension_problem(columns, _get_names(table, indices), min_row_count):
        raise _make_ambiguity_error(table, problem, indices)
    return indices


def _select_dimensions_by_name(table: Table, indices: list[int]) -> list[int]:
    names = table.column_names
    candidates = [index for index in indices if names[index].lower() not in _NON_DIMENSION_NAMES]
    if list_columns := [index for index in candidates if is_list_column(table, index)]:
        list_columns = [i for i in list_columns if names[i].lower() in VECTOR_NAMES] or list_columns
        if len(list_columns) > 1:
            problem = f"the columns {format_preview(_get_names(table, list_columns))} contain lists"
            raise _make_ambiguity_error(table, problem, list_columns[:1])
        return list_columns
    series = _find_name_series(_get_names(table, candidates))
    numeric_columns = [i for i in candidates if i in table.numeric_columns or names[i] in series]
    dimensions = [index for index in numeric_columns if names[index] in series] or numeric_columns
    if not dimensions:
        return []
    # A column between dimensions is included, so that its invalid cells are reported.
    is_short_series = len(dimensions) < MIN_PATTERN_SIZE
    eligible_columns = candidates if is_short_series else indices
    span = [index for index in eligible_columns if dimensions[0] <= index <= dimensions[-1]]
    if series and (extra_columns := sorted({*numeric_columns, *span} - set(dimensions))):
        problem = (
            f"the dimensions are named like {names[dimensions[0]]!r}, "
            f"unlike the columns {format_preview(_get_names(table, extra_columns))}"
        )
        if is_short_series or span != dimensions:
            raise _make_ambiguity_error(table, problem, dimensions)
        warn(f"{problem}, which are ignored")
    return span


def _find_name_series(names: Sequence[str]) -> set[str]:
    """Return the names in numbered series such as V1, V2, ..., if they are the majority."""
    templates = ["0" if is_number(name) else re.sub(r"\d+", "0", name) for name in names]
    sizes = Counter(template for template in templates if "0" in template)
    min_size = max(2, min(MIN_PATTERN_SIZE, max(sizes.values(), default=0) / 10))
    series = {
        name for name, template in zip(names, templates, strict=True) if sizes[template] >= min_size
    }
    # pandas and R rename duplicates to X, X.1, X.2, and missing names to "Unnamed: 2".
    for name, next_name in itertools.pairwise(names):
        if next_name in series and next_name.startswith(("Unnamed: ", f"{name}.1", f"{name}_1")):
            series.add(name)
    return series if 2 * len(series) > len(names) else set()


def _make_ambiguity_error(table: Table, problem: str, likely_columns: list[int]) -> WordvaneError:
    endpoints = dict.fromkeys(_get_names(table, [likely_columns[0], likely_columns[-1]]))
    return table.make_error(
        f"{problem}; specify the first and last dimension, as in ",
        Option("vector_columns", ":".join(endpoints)),
    )


def _get_names(table: Table, indices: list[int]) -> list[str]:
    return [table.column_names[index] for index in indices]
