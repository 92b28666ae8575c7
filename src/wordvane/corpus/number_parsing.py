"""Vectorized parsing of numbers as statistics packages and spreadsheets write them."""

import itertools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.string_columns import has_only_matches, match_regex
from wordvane.tokenization.arrow_arrays import from_numpy, to_arrow, to_numpy

# This excludes codes such as 007, and ids with more digits than int64 can hold.
INTEGER_PATTERN = r"^-?(0|[1-9]\d{0,17})$"
_FULL_WIDTH_SIGNS = str.maketrans("．，＋－％", ".,+-%")
_SPACE = r"[ \x{a0}\x{202f}\x{2009}]"


def _get_number_pattern(decimal_mark: str) -> str:
    """Return the RE2 pattern of a number with optional digit groups, currency or percent sign."""
    mark, separator = (",", r"\.") if decimal_mark == "," else (r"\.", ",")
    grouped = rf"[1-9]\d{{0,2}}(({separator}|['’]|{_SPACE})\d{{3}}){{1,4}}"
    digits = rf"((0*\d{{1,15}}|{grouped})({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?"
    amount = rf"(\p{{Sc}}{_SPACE}?)?{digits}({_SPACE}?[%\p{{Sc}}])?"
    # Accountants write a negative amount in parentheses.
    return rf"^([-+−]?{amount}|\p{{Sc}}-{digits}|\({amount}\)|-?[iI]nf)$"


def match_numbers(cells: pa.Array, decimal_mark: str) -> NDArray[np.bool_]:
    """Return a mask of the strings that `parse_numbers` converts."""
    numerals, pattern = _to_ascii_digits(cells), _get_number_pattern(decimal_mark)
    if has_only_matches(numerals, pattern):
        return np.ones(len(cells), bool)
    return match_regex(numerals, pattern)


def convert_decimal_commas(cells: list[str]) -> list[str]:
    """Rewrite numbers such as 1.200,5 as 1200.5, if any number among `cells` has a comma."""
    is_number = match_numbers(to_arrow(cells), ",").tolist()
    if not any("," in cell for cell in itertools.compress(cells, is_number)):
        return cells
    return [
        cell.replace(".", "").replace(",", ".") if is_valid else cell
        for cell, is_valid in zip(cells, is_number, strict=True)
    ]


def parse_numbers(cells: pa.Array, decimal_mark: str) -> NDArray[np.float64]:
    """Convert strings to numbers, with NaN for each one that is not a number."""
    valid_rows = np.flatnonzero(match_numbers(cells, decimal_mark))
    numerals = _to_ascii_digits(cells.take(from_numpy(valid_rows)))
    if decimal_mark == "," or match_regex(numerals, r"[^-.\de]").any():
        numerals = pc.replace_substring_regex(numerals, r"[(−]", "-")
        numerals = pc.replace_substring_regex(numerals, rf"[^-\deEiInf{decimal_mark}]", "")
        numerals = pc.replace_substring(numerals, ",", ".")
    values = np.full(len(cells), np.nan)
    values[valid_rows] = to_numpy(numerals.cast(pa.float64()))
    return values


def _to_ascii_digits(cells: pa.Array) -> pa.Array:
    """Replace the digits of other scripts, such as full-width or Arabic-Indic ones."""
    if not pc.string_is_ascii(cells).false_count or not match_regex(cells, r"[^\P{Nd}0-9]").any():
        return cells
    return to_arrow(
        re.sub(r"\d", lambda digit: str(int(digit[0])), cell).translate(_FULL_WIDTH_SIGNS)
        for cell in cells.to_pylist()
    )
