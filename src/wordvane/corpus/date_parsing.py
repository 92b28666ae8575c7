"""Parsing of dates and timestamps.

The time of day is split off with Arrow's regular expressions. A column has few distinct days, so
only those go through the slower parsers of Python and dateutil.
"""

import functools
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.number_parsing import parse_numbers
from wordvane.corpus.string_columns import has_any_match, has_only_matches
from wordvane.tokenization.arrow_arrays import make_string_scalar, to_numpy

# The notations of a date field. Any other notation is a `strptime` format.
DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"
AMBIGUOUS = "ambiguous"
UNIX_SECONDS = "unix-seconds"
UNIX_MILLISECONDS = "unix-milliseconds"
EXCEL_DAYS = "excel-days"

TIMESTAMP_DTYPE = np.dtype("datetime64[ms]")
# The origin and the milliseconds per unit of each numeric notation.
_EPOCHS = {
    UNIX_SECONDS: ("1970-01-01", 1000),
    UNIX_MILLISECONDS: ("1970-01-01", 1),
    EXCEL_DAYS: ("1899-12-30", 86_400_000),
}
_MAX_EPOCH_MILLISECONDS = 2.5e14  # the year 9892
_TIME_PATTERN = (
    r"(?:T|,? (?:at )?)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:\.\d+)?))?(?:[ \x{202f}]?(?P<meridiem>[AaPp])\.?[Mm]\.?)?"
    r"(?: ?(?:Z|[A-Z]{2,3}T|UTC))?(?: ?(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
    r"(?: \([A-Za-z ]+\))?"
)
_ISO_TIMESTAMP_PATTERN = r"^(\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?Z?)?$"
_ZONE_PATTERN = r":\d\d[\d.]* ?(?:GMT|UTC)?(?P<zone>[-+]\d\d|Z)"
_YEAR_FIRST = re.compile(
    r"([12]\d{3}|0\d{3}(?=-\d\d-))(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)日?|月)?)?"
)
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)/([12]\d{3})")
# With dots and a short year, only two-digit parts are accepted: 1.2.10 is a version.
_YEAR_LAST = re.compile(r"\d\d?([-/]|\. ?)\d\d?\1\d{4}|\d\d?([-/])\d\d?\2\d\d|\d\d\.\d\d\.\d\d")
_QUARTER = re.compile(r"(?i)(?=.*\b(\d{4})(?!\d))(?:\d{4}[- ]?q([1-4])|q([1-4])[- ]\d{4})")
_MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_MAX_DATE_LENGTH = 40
# Documents are dated in the past, so a year of two digits is between 1940 and 2039.
_MIN_SHORT_YEAR = 1940


def parse_dates(cells: pa.Array, notation: str, *, is_utc: bool = False) -> NDArray[np.datetime64]:
    """Convert strings to timestamps in milliseconds, with NaT for each one that is not a date.

    Args:
        cells: The strings.
        notation: One of this module's notations, or a `strptime` format.
        is_utc: Whether to subtract each timestamp's UTC offset, instead of keeping its local time.
    """
    if notation in _EPOCHS:
        origin, unit = _EPOCHS[notation]
        offsets = np.round(parse_numbers(cells, ".") * unit)
        offsets[np.abs(offsets) > _MAX_EPOCH_MILLISECONDS] = np.nan
        return np.asarray(np.datetime64(origin, "ms") + offsets.astype("timedelta64[ms]"))
    if "%H" in notation or "%I" in notation:
        return _parse_distinct(cells, notation)
    days = _parse_distinct(remove_times(cells), notation)
    return np.asarray(days + _parse_times(cells, is_utc))


def remove_times(cells: pa.Array) -> pa.Array:
    """Remove the time of day and the time zone from each timestamp."""
    if not pc.match_substring(cells, ":").true_count:
        return cells
    if has_only_matches(cells, _ISO_TIMESTAMP_PATTERN):
        return pc.utf8_slice_codeunits(cells, 0, len("YYYY-MM-DD"))  # several times faster
    return pc.replace_substring_regex(cells, _TIME_PATTERN, "")


def find_zone_hours(cells: pa.Array) -> set[int]:
    """Return the distinct UTC offsets of the timestamps, in whole hours."""
    if not has_any_match(cells, _ZONE_PATTERN):
        return set()
    zoned_cells = cells.filter(pc.match_substring_regex(cells, _ZONE_PATTERN))
    zones = pc.extract_regex(zoned_cells, _ZONE_PATTERN).field("zone").unique().to_pylist()
    return {0 if zone == "Z" else int(zone) for zone in zones}


@functools.lru_cache(maxsize=1 << 16)
def parse_day(text: str, notation: str) -> tuple[datetime, str] | None:
    """Return the start of the period that `text` names and its unit ("Y", "Q", "M" or "D")."""
    with suppress(ValueError, OverflowError, re.PatternError):
        if "%" in notation:
            parsed = datetime.strptime(text, notation)
            return (parsed.astimezone(UTC).replace(tzinfo=None) if parsed.tzinfo else parsed), "D"
        if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
            unit = "D" if match[3] else "M" if match[2] else "Y"
            return datetime(int(match[1]), int(match[2] or 1), int(match[3] or 1)), unit
        if _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, re.findall(r"\d+", text))
            day, month = (first, second) if notation == DAY_FIRST else (second, first)
            return datetime(_expand_year(year), month, day), "D"
        if match := _MONTH_AND_YEAR.fullmatch(text):
            return datetime(int(match[2]), int(match[1]), 1), "M"
        if match := _QUARTER.fullmatch(text):
            return datetime(int(match[1]), 3 * int(match[2] or match[3]) - 2, 1), "Q"
        if len(text) <= _MAX_DATE_LENGTH and _MONTH_NAME.search(text) and re.search(r"\d\d", text):
            return _parse_named_month(text)
    return None


def narrow_timestamps(values: NDArray[np.datetime64]) -> NDArray[np.datetime64]:
    """Convert `values` to days, or else to seconds, if that loses nothing."""
    for dtype in ("datetime64[D]", "datetime64[s]"):
        if np.array_equal(narrowed := values.astype(dtype), values, equal_nan=True):
            return narrowed
    return values


def format_timestamps(values: NDArray[np.datetime64]) -> list[Any]:
    """Format timestamps in ISO 8601, without a time of midnight. NaT becomes None."""
    return [
        None
        if text == "NaT"
        else text.removesuffix(".000").replace("T", " ").removesuffix(" 00:00:00")
        for text in np.datetime_as_string(values, "ms").tolist()
    ]


def _expand_year(year: int) -> int:
    return year if year >= 100 else _MIN_SHORT_YEAR + (year - _MIN_SHORT_YEAR) % 100


def _parse_named_month(text: str) -> tuple[datetime, str] | None:
    from dateutil import parser

    if re.fullmatch(r"[A-Za-z]{3}-\d\d", text):  # Excel's format for a month
        text = f"{text[:3]} {_expand_year(int(text[4:]))}"
    # A component that `text` lacks is taken from the default, so it differs between the results.
    first, second = (
        parser.parse(text, default=datetime(2000 + 4 * n, n, n), ignoretz=True) for n in (1, 2)
    )
    if (first.year, first.month) != (second.year, second.month):
        return None
    if not re.search(r"\d{4}", text):
        first = first.replace(year=_expand_year(first.year % 100))
    return first, "D" if first.day == second.day else "M"


def _parse_distinct(cells: pa.Array, notation: str) -> NDArray[np.datetime64]:
    encoded = pc.dictionary_encode(cells)
    periods = (parse_day(text, notation) for text in encoded.dictionary.to_pylist())
    starts: list[date | None] = [period[0] if period else None for period in periods]
    return np.array(starts, TIMESTAMP_DTYPE).take(to_numpy(encoded.indices))


def _parse_times(cells: pa.Array, is_utc: bool) -> NDArray[np.timedelta64]:
    """Return the time of day of each cell, which is 0 if it has none."""
    if not pc.match_substring(cells, ":").true_count:
        return np.zeros(len(cells), "timedelta64[ms]")
    times = pc.extract_regex(cells, _TIME_PATTERN)

    def read_part(name: str) -> NDArray[np.float64]:
        encoded = pc.dictionary_encode(
            pc.struct_field(times, name).fill_null(make_string_scalar(""))
        )
        parts = encoded.dictionary.to_pylist()
        if name == "meridiem":
            parts = [{"a": "0", "p": "12"}.get(part.lower(), "nan") for part in parts]
        return np.array([float(part or 0) for part in parts]).take(to_numpy(encoded.indices))

    hours, meridiem_hours = read_part("hour"), read_part("meridiem")
    hours = np.where(np.isnan(meridiem_hours), hours, hours % 12 + meridiem_hours)
    minutes = 60 * hours + read_part("minute")
    if is_utc:
        zone_hours = read_part("zone_hour")
        minutes -= 60 * zone_hours + np.copysign(read_part("zone_minute"), zone_hours)
    # Truncate, so that 23:59:59.9999 stays in its day. The addend absorbs the rounding error.
    milliseconds = 60_000 * minutes + np.floor(1000 * read_part("second") + 1e-7)
    return milliseconds.astype("timedelta64[ms]")
