"""Conversions between Arrow columns and Python strings, numbers and objects."""

import re
from collections.abc import Iterable, Set
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from wordvane.io.tables.numerals import NUMBER_PATTERN

# U+DC80 to U+DCFF are excluded: the surrogateescape handler stores undecodable bytes there.
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def to_numbers(
    column: pa.Array, dtype: DTypeLike = np.float64
) -> tuple[NDArray[np.floating], NDArray[np.bool_]]:
    """Convert `column` to floats. Return the values, and a mask of the invalid cells (NaN)."""
    arrow_type = pa.from_numpy_dtype(dtype)
    try:
        values = column.cast(arrow_type, safe=False)
    except pa.ArrowException:
        values = _normalize_numerals(_cast_to_string(column)).cast(arrow_type)
    invalid_mask = values.is_null() if values.null_count else np.zeros(len(values), bool)
    return values.to_numpy(zero_copy_only=False), np.asarray(invalid_mask)


def to_strings(column: pa.Array) -> list[str]:
    """Convert `column` to strings, as a CSV file would store it. Null becomes ""."""
    cells = _cast_to_string(column).cast(pa.large_binary()).to_pylist()
    return [cell.decode(errors="surrogateescape") if cell else "" for cell in cells]


def to_column(values: Iterable[Any]) -> pa.Array:
    """Convert Python values to an Arrow array. Values of mixed types become strings."""
    if not hasattr(values, "dtype") or values.dtype.name == "object":
        # The iteration order of a set of strings differs between processes.
        values = list(values)
        if any(issubclass(value_type, Set) for value_type in set(map(type, values))):
            values = [sorted(cell, key=str) if isinstance(cell, Set) else cell for cell in values]
    with suppress(pa.ArrowException, UnicodeError, OverflowError):
        return pa.array(values, from_pandas=True)
    # Truncated text can end in half of a surrogate pair.
    return make_string_column(_LONE_SURROGATE.sub(" ", format_cell(value)) for value in values)


def make_string_column(cells: Iterable[str]) -> pa.Array:
    """Build a string array without UTF-8 validation, restoring surrogate-escaped bytes."""
    encoded_cells = [cell.encode(errors="surrogateescape") for cell in cells]
    return pa.array(encoded_cells, pa.binary()).view(pa.string())


def format_cell(value: object) -> str:
    """Format `value` as a spreadsheet displays it: 1984.0 as "1984", a missing value as ""."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or type(value).__name__ == "NAType" else str(value)


def _cast_to_string(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array(map(format_cell, column.to_pylist()), pa.string())
    return column if column.type == pa.string() else column.cast(pa.large_string(), safe=False)


def _normalize_numerals(strings: pa.Array) -> pa.Array:
    """Replace decimal commas and Unicode minus signs, and set non-numeric cells to null."""
    from pyarrow import compute

    strings = compute.ascii_trim_whitespace(strings)
    valid_mask = compute.match_substring_regex(strings, f"(?i)^{NUMBER_PATTERN}$")
    strings = compute.if_else(valid_mask, strings, pa.scalar(None))
    return compute.replace_substring(compute.replace_substring(strings, ",", "."), "−", "-")
