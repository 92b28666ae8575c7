"""Calendar periods, and the time axis on which a date is a decimal year."""

import re
from datetime import date, datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.corpus.date_parsing import (
    DAY_FIRST,
    MONTH_FIRST,
    TIMESTAMP_DTYPE,
    format_timestamps,
    parse_dates,
    parse_day,
    remove_times,
)
from wordvane.io.tables.columns import format_cell
from wordvane.tokenization.arrow_arrays import to_arrow

type Timestamps = NDArray[np.datetime64]
# A NumPy datetime unit and a multiple of it.
type PeriodLength = tuple[str, int]

PERIOD_LENGTHS: dict[str, PeriodLength] = {
    "hour": ("h", 1),
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("Y", 1),
    "decade": ("Y", 10),
}
_EPOCH_YEAR = 1970
# Periods are aligned to the year 0, and weeks to Monday. 1970 began on a Thursday.
_ALIGNMENT_OFFSETS = {"Y": _EPOCH_YEAR, "D": 3}


def to_positions(timestamps: Timestamps) -> NDArray[np.float64]:
    """Convert timestamps to decimal years, such as 2020.5. NaT becomes NaN."""
    years = timestamps.astype("datetime64[Y]")
    starts, ends = (
        years.astype(TIMESTAMP_DTYPE),
        (years + np.timedelta64(1, "Y")).astype(TIMESTAMP_DTYPE),
    )
    return np.asarray(
        years.astype(np.int64) + _EPOCH_YEAR + (timestamps - starts) / (ends - starts)
    )


def to_datetimes(positions: ArrayLike) -> Timestamps:
    """Convert decimal years to timestamps in seconds."""
    whole_years, fractions = np.divmod(np.asarray(positions, float) - _EPOCH_YEAR, 1)
    starts, ends = (
        (whole_years + offset).astype("datetime64[Y]").astype("datetime64[s]") for offset in (0, 1)
    )
    seconds = np.round(fractions * (ends - starts).astype(float))
    return np.asarray(starts + seconds.astype("timedelta64[s]"))


def format_position(position: float) -> str:
    """Format a decimal year as an ISO date."""
    return str(np.datetime_as_string(to_datetimes(position), "D"))


def floor_timestamps(timestamps: Timestamps, length: PeriodLength) -> Timestamps:
    """Return the start of the period that contains each timestamp, in the period's unit."""
    unit, multiple = length
    offset = _ALIGNMENT_OFFSETS.get(unit, 0)
    counts = timestamps.astype(f"datetime64[{unit}]").astype(np.int64) + offset
    return (counts // multiple * multiple - offset).astype(f"datetime64[{unit}]")


def get_period_ends(starts: Timestamps, length: PeriodLength) -> Timestamps:
    """Return the exclusive end of each period."""
    unit, multiple = length
    return np.asarray(starts + np.array(multiple, f"timedelta64[{unit}]"))


def format_period(start: np.datetime64, length: PeriodLength) -> str:
    """Return a label such as 1950–1959, 2020-Q1, 2020-02 or 2020-W07."""
    moment: datetime = start.astype(TIMESTAMP_DTYPE).item()
    match length:
        case "Y", multiple if multiple > 1:
            return f"{moment.year}–{moment.year + multiple - 1}"
        case "M", 3:
            return f"{moment.year}-Q{(moment.month + 2) // 3}"
        case "D", 7:
            return f"{moment.isocalendar().year}-W{moment.isocalendar().week:02}"
        case "h", _:
            return moment.isoformat(" ", "minutes")
    return str(start)


def format_date_range(start: np.datetime64, end: np.datetime64) -> str:
    """Return a label for a half-open interval. That of whole days includes its last day."""
    bounds = np.array([start, end], TIMESTAMP_DTYPE)
    if (bounds == bounds.astype("datetime64[D]")).all():
        bounds[1] -= np.timedelta64(1, "D")
    return " – ".join(dict.fromkeys(format_timestamps(bounds)))


def parse_period(
    value: object, notation: str, *, is_utc: bool
) -> tuple[np.datetime64, np.datetime64] | None:
    """Return the start and the exclusive end of the time that a user's `value` denotes.

    A year, a quarter, a month or a day covers all of it. The result is None if `value` is not a
    date, or could be day-first or month-first in a field whose `notation` does not decide that.
    """
    is_date_object = isinstance(value, date | np.datetime64)
    cells = to_arrow([str(value) if is_date_object else format_cell(value).strip()])
    day_text = remove_times(cells)[0].as_py()
    readings = {parse_day(day_text, order): order for order in (DAY_FIRST, MONTH_FIRST)}
    readings.pop(None, None)
    if len(readings) == 1:
        [notation] = readings.values()
    elif notation not in (DAY_FIRST, MONTH_FIRST) and "%" not in notation:
        return None
    if (period := parse_day(day_text, notation)) is None:
        return None
    [start] = parse_dates(cells, notation, is_utc=is_utc)
    if np.isnat(start):
        return None
    has_time = day_text != cells[0].as_py()
    if has_time and not (is_date_object and start == start.astype("datetime64[D]")):
        has_seconds = re.search(r":\d\d:\d\d", cells[0].as_py())
        return start, start + np.timedelta64(1, "s" if has_seconds else "m")
    length = PERIOD_LENGTHS["quarter"] if period[1] == "Q" else (period[1], 1)
    end = get_period_ends(floor_timestamps(np.array([start]), length), length)
    return start, end.astype(TIMESTAMP_DTYPE)[0]
