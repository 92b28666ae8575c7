"""Recognition of numbers and missing values in text cells."""

import itertools
import re
from collections.abc import Iterable

# A decimal point or a decimal comma is accepted; thousands separators are not.
NUMBER_PATTERN = r"[-+−]?(?:(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?|nan|inf|infinity)"
_NUMBER = re.compile(NUMBER_PATTERN, re.IGNORECASE)
# A vector in one cell, as pandas writes a column of lists or arrays.
_NUMBER_LIST = re.compile(
    rf"\[?\s*(?>{NUMBER_PATTERN.replace('[.,]', '[.]')}[,\s]*)++\]?", re.IGNORECASE
)
# A number in any format, a date or a time: digits with at most one short word, such as a month.
_QUANTITY = re.compile(r"[\W\dTZ]*(?:[^\W\d]{2,9}\b[\W\d]*)?")
_MISSING_VALUE = re.compile(r"|n/?a|nan|none|null|[-?.]|#[A-Z/0]+[!?]|#N/A", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Return whether `cell` is one number, ignoring surrounding whitespace."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_quantity(cell: str) -> bool:
    """Return whether `cell` looks like a number, a date or a time, in any format."""
    digit_count = sum(map(str.isdigit, cell))
    return 0 < digit_count >= sum(map(str.isalpha, cell)) / 2 and bool(_QUANTITY.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Return whether `cell` denotes a missing value in a numeric column."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


def is_numeric_column(cells: Iterable[str]) -> bool:
    """Return whether most non-missing cells contain a number or a list of numbers."""
    values = list(itertools.filterfalse(_MISSING_VALUE.fullmatch, map(str.strip, cells)))
    non_scalars = itertools.filterfalse(_NUMBER.fullmatch, values)
    non_numeric = list(itertools.filterfalse(_NUMBER_LIST.fullmatch, non_scalars))
    return 2 * len(non_numeric) < len(values)
