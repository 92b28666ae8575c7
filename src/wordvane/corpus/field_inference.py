"""Inference of a field's type from its cells. The result does not depend on their blocks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus import date_parsing
from wordvane.corpus.field_schema import FieldHint, FieldSchema
from wordvane.corpus.label_inference import infer_label_schema
from wordvane.corpus.missing_values import is_missing_quantity
from wordvane.corpus.number_parsing import INTEGER_PATTERN, match_numbers, parse_numbers
from wordvane.corpus.string_columns import (
    StringBlock,
    count_strings,
    has_any_match,
    has_only_matches,
    iter_string_chunks,
)
from wordvane.exceptions import Option, SettingError
from wordvane.tokenization.arrow_arrays import from_numpy, to_arrow, to_numpy
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn

# The fields that name a file, whose values are never interpreted.
_FILE_NAME_FIELDS = ("path", "name")
_MAX_DISTINCT_INVALID_CELLS = 100
_MAX_CELLS_IN_MESSAGE = 5
# Words such as "n.d." or "refused" stand for missing values. Cells with digits, such as "12a",
# suggest a field of codes, so fewer of them are tolerated.
_MAX_WORD_FRACTION = 0.25
_MAX_CODE_FRACTION = 0.1
# A leading zero, a phone number, an item such as (1), or more digits than a number can hold.
_CODE_PATTERN = r"^(0\d|\+\d{7}|\(\d\d?\)$|\d{16,}$)"
_TRAILING_ZERO_PATTERN = r"^\d+\.\d*[1-9]0+$"
# A comma that does not merely separate single digits, as in the multiple-choice answer "1,3".
_DECIMAL_COMMA_PATTERN = r"^[-−0].*,|,\d\d|,0|,\d+\D+$"
_DATE_FIELD_NAME = re.compile(
    r"(?i:(?<![a-z])(date(time)?|time(stamp)?|created|published|utc|epoch)(?![a-z]))"
    r"|[a-z](Date|Time|Timestamp|At)$|_at$"
)
# The range of the largest magnitude in a field of dates that are written as numbers.
_NUMERIC_DATE_RANGES = {
    "%Y%m%d": (1e7, 3e7),
    date_parsing.UNIX_SECONDS: (3e8, 4.2e9),
    date_parsing.UNIX_MILLISECONDS: (1e10, 4.2e12),
}
# From 1982, which excludes the days of Stata and R. A duration could have such values too.
_EXCEL_DATE_RANGES = {date_parsing.EXCEL_DAYS: (3e4, 6e4)}
# These formats declare only an order, so they fit any delimiter and years of two digits.
_DATE_ORDERS = {"%d/%m/%Y": date_parsing.DAY_FIRST, "%m/%d/%Y": date_parsing.MONTH_FIRST}

type _Validator = Callable[[pa.Array], NDArray[np.bool_]]


def infer_schema(name: str, blocks: Sequence[StringBlock], hint: FieldHint) -> FieldSchema:
    """Infer what `hint` leaves open, and warn about cells that become missing.

    Raises:
        SettingError: If no cell has the type that `hint` declares.
    """
    if hint.type is None and name in _FILE_NAME_FIELDS:
        return FieldSchema("text", keeps_na=True)
    column = _Column(name, blocks, hint)
    if hint.type == "datetime":
        schema = column.infer_numeric_dates() or column.infer_dates()
    elif hint.type == "number":
        schema = column.infer_numbers()
    elif hint.type is None and not hint.categories:
        schema = column.infer_numeric_dates() or column.infer_numbers() or column.infer_dates()
    else:
        schema = None
    if schema is not None:
        return schema
    if hint.type in ("number", "datetime") and (example := column.find_example()):
        raise SettingError(
            Option("field_types", {name: hint.date_format or hint.type}),
            f" fits no cell of {name!r}, such as {example!r:.60}",
        )
    if hint.type in ("number", "datetime"):
        return FieldSchema(hint.type, notation=".")
    column.warn_if_mostly_quantities()
    return infer_label_schema(name, blocks, hint)


class _Column:
    """The cells of a field, with the tests for each notation of numbers and dates."""

    def __init__(self, name: str, blocks: Sequence[StringBlock], hint: FieldHint) -> None:
        self._name = name
        self._blocks = blocks
        self._hint = hint
        self._is_declared = hint.type is not None
        self._rejected_cells: list[str] = []

    def __iter__(self) -> Iterator[pa.Array]:
        return iter_string_chunks(self._blocks)

    def find_example(self) -> str | None:
        """Return the first cell that is not missing."""
        cells = (cell for chunk in self for cell in chunk.unique().to_pylist())
        return next((cell for cell in cells if not is_missing_quantity(cell)), None)

    def warn_if_mostly_quantities(self) -> None:
        """Warn that a field holds labels although most of its cells are numbers or dates."""
        if self._rejected_cells and not self._has_codes():
            warn(
                f"most cells of the field {self._name!r} are numbers or dates, but it holds labels "
                f"because of {format_preview(self._rejected_cells, _MAX_CELLS_IN_MESSAGE)}; "
                "to choose its type, use field_types"
            )

    def infer_numbers(self) -> FieldSchema | None:
        """Return the schema of a numeric field, or None if the cells are not numbers."""
        if all(has_only_matches(cells, INTEGER_PATTERN) for cells in self):
            return FieldSchema("number", notation=".", is_integer=True)
        candidates = {}
        for mark in self._iter_decimal_marks():
            validate = partial(match_numbers, decimal_mark=mark)
            invalid_cells = self._find_invalid_cells(validate)
            if invalid_cells is not None:
                candidates[mark] = invalid_cells
                if not invalid_cells:
                    break
        if not candidates or (
            not self._is_declared and (self._has_codes() or self._has_mixed_currencies())
        ):
            return None
        mark = min(candidates, key=lambda mark: candidates[mark].total())
        self._warn_invalid_cells(candidates[mark], "numbers")
        return FieldSchema("number", notation=mark)

    def infer_numeric_dates(self) -> FieldSchema | None:
        """Return the schema of Unix times and the like, which only a field's name can reveal."""
        if self._hint.date_format or not (self._is_declared or _DATE_FIELD_NAME.search(self._name)):
            return None
        magnitude = 0.0
        for cells in self:
            magnitude = np.nanmax(np.abs(parse_numbers(cells, ".")), initial=magnitude)
        is_date = self._is_declared or "date" in self._name.lower()
        ranges = _NUMERIC_DATE_RANGES | (_EXCEL_DATE_RANGES if is_date else {})
        for notation, (low, high) in ranges.items():
            if low <= magnitude < high:
                return self._try_date_notation(notation)
        return None

    def infer_dates(self) -> FieldSchema | None:
        """Return the schema of a field of dates, or None if the cells are not dates."""
        if date_format := self._hint.date_format:
            return self._try_date_notation(_DATE_ORDERS.get(date_format, date_format))
        orders = (date_parsing.DAY_FIRST, date_parsing.MONTH_FIRST)
        # For the days whose two readings differ: whether each reading is valid.
        valid_orders: set[tuple[bool, bool]] = set()

        @cache
        def validate_day(text: str) -> bool:
            day_first, month_first = (date_parsing.parse_day(text, order) for order in orders)
            if day_first != month_first:
                valid_orders.add((day_first is not None, month_first is not None))
            return bool(day_first or month_first)

        def validate(cells: pa.Array) -> NDArray[np.bool_]:
            days = pc.dictionary_encode(date_parsing.remove_times(cells))
            is_valid = np.array(list(map(validate_day, days.dictionary.to_pylist())), bool)
            return is_valid.take(to_numpy(days.indices))

        invalid_cells = self._find_invalid_cells(validate)
        if invalid_cells is None or (not self._is_declared and self._has_only_numbers()):
            return None
        self._warn_invalid_cells(invalid_cells, "dates")
        # The order is decided by cells that have only one valid reading, if they all agree.
        evidence = {orders[pair.index(True)] for pair in valid_orders if not all(pair)}
        if len(evidence) == 1:
            notation = evidence.pop()
        else:
            notation = date_parsing.AMBIGUOUS if valid_orders else ""
        return self._make_date_schema(notation)

    def _try_date_notation(self, notation: str) -> FieldSchema | None:
        invalid_cells = self._find_invalid_cells(
            lambda cells: ~np.isnat(date_parsing.parse_dates(cells, notation))
        )
        if invalid_cells is None:
            return None
        self._warn_invalid_cells(invalid_cells, "dates")
        return self._make_date_schema(notation)

    def _make_date_schema(self, notation: str) -> FieldSchema:
        zone_hours = {hour for cells in self for hour in date_parsing.find_zone_hours(cells)}
        # Daylight saving time moves the offset of one zone by an hour.
        is_utc = bool(zone_hours) and max(zone_hours) - min(zone_hours) > 1
        return FieldSchema("datetime", notation=notation, is_utc=is_utc)

    def _iter_decimal_marks(self) -> Iterator[str]:
        """Yield the possible decimal marks. The first wins if both fit, as for 1,200."""
        if self._hint.decimal_comma:
            # Without any comma or plain integer, 1.125 is more likely a fraction than 1125.
            yield from ",." if self._contains(r",|^-?\d+$") else ".,"
        else:
            yield "."
            if self._is_declared or self._contains(_DECIMAL_COMMA_PATTERN):
                yield ","

    def _contains(self, pattern: str) -> bool:
        return any(has_any_match(cells, pattern) for cells in self)

    def _has_only_numbers(self) -> bool:
        """Return whether no cell needs a date parser: 2020.1 and 2020.10 may be versions."""
        return not self._contains(r"\d.*[^\d.]|[^\d.].*\d|\..*\.\d")

    def _has_mixed_currencies(self) -> bool:
        # ASCII has only one currency symbol.
        if not any(pc.string_is_ascii(cells).false_count for cells in self):
            return False
        symbols: set[str] = set()
        for cells in self:
            amounts = cells.filter(pc.match_substring_regex(cells, r"\p{Sc}"))
            symbols.update(count_strings(pc.replace_substring_regex(amounts, r"\P{Sc}", "")))
        return len(symbols) > 1

    def _has_codes(self) -> bool:
        """Return whether conversion to numbers would lose a zero, as in 007, or 1.10 beside 1.1."""
        if self._contains(_CODE_PATTERN):
            return True
        padded: set[str] = set()
        for cells in self:
            candidates = cells.filter(pc.ends_with(cells, "0")).unique()
            is_padded = pc.match_substring_regex(candidates, _TRAILING_ZERO_PATTERN)
            padded.update(candidates.filter(is_padded).to_pylist())
        shortened = to_arrow({cell.rstrip("0") for cell in padded})
        return bool(padded) and any(pc.is_in(cells, shortened).true_count for cells in self)

    def _find_invalid_cells(self, validate: _Validator) -> Counter[str] | None:
        """Count the cells that are neither valid nor missing, or return None if too many are."""
        invalid_cells: Counter[str] = Counter()
        valid_count = 0
        for cells in self:
            is_valid = validate(cells)
            valid_count += int(is_valid.sum())
            counts = count_strings(cells.take(from_numpy(np.flatnonzero(~is_valid))))
            invalid_cells.update({c: n for c, n in counts.items() if not is_missing_quantity(c)})
            if len(invalid_cells) > _MAX_DISTINCT_INVALID_CELLS and not self._is_declared:
                return None
        cell_count = valid_count + invalid_cells.total()
        code_count = sum(count for cell, count in invalid_cells.items() if re.search(r"\d", cell))
        is_tolerable = self._is_declared or (
            invalid_cells.total() <= _MAX_WORD_FRACTION * cell_count
            and code_count <= _MAX_CODE_FRACTION * cell_count
        )
        if not is_tolerable and valid_count > invalid_cells.total():
            self._rejected_cells = list(invalid_cells)
        return invalid_cells if valid_count and is_tolerable else None

    def _warn_invalid_cells(self, invalid_cells: Counter[str], noun: str) -> None:
        if invalid_cells:
            examples = [cell for cell, _ in invalid_cells.most_common()]
            warn(
                f"{invalid_cells.total():,} cell(s) of the field {self._name!r} are not {noun}, "
                f"and are treated as missing: {format_preview(examples, _MAX_CELLS_IN_MESSAGE)}; "
                "to keep them, give the field the type 'category' in field_types"
            )
