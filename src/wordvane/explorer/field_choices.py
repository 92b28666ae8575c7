"""Which fields and periods the page offers for comparing, coloring and clustering documents."""

import re

import numpy as np

from wordvane.corpus import periods
from wordvane.corpus.documents import Documents
from wordvane.corpus.fields import Field
from wordvane.corpus.grouping import MAX_CATEGORICAL_LEVELS, MAX_GROUPS
from wordvane.exceptions import SettingError
from wordvane.explorer.protocol import JsonObject

_IDENTIFIER_NAME = re.compile(
    r"(?i:(?<![a-z])(uu)?id(?![a-z])|^index$|^unnamed: 0$)|[a-z]I[Dd]$|(?i:^(case|doc|user)id$)"
)
_YEAR_RANGE = 1000, 2100
# Distinct integers that fill this fraction of their range are serial numbers.
_MIN_SERIAL_DENSITY = 0.5
_MIN_CODE_DIGITS = 7
_MAX_LINE_COUNT = 8
_TOO_MANY_VALUES = "too many different values"
_HOURS_PER_UNIT = {"h": 1, "D": 24, "M": 730, "Y": 8766}
_YEAR_WIDTHS = 2, 5, 20, 50, 100, 200, 500, 1000


def describe_fields(documents: Documents) -> JsonObject:
    """Classify the fields that have several values.

    Returns:
        The names that are usable as `by` ("fields"), `cluster` ("units"), `group` ("series")
        and for colors ("color_fields");
        the `bins` of each number and date ("bins"); the field that holds the time, or None
        ("time_field"); and why each other field cannot be compared ("excluded").
    """
    fields: list[Field] = []
    units, color_fields, excluded = [], [], {}
    for name in documents.fields:
        try:
            field = documents.get_field(name)
        except SettingError as error:  # The order of day and month is ambiguous.
            excluded[name] = str(error)
            continue
        if len(field.labels) < 2:
            continue
        if field.membership.sizes.max() > 1:
            units.append(name)
        if reason := _find_exclusion_reason(field):
            excluded[name] = reason
        else:
            fields.append(field)
        if reason in (None, _TOO_MANY_VALUES):
            color_fields.append(name)
    time_fields = [field for field in fields if field.type == "datetime"]
    time_fields += filter(_has_years, fields)
    return {
        "fields": [field.name for field in fields],
        "units": units,
        "color_fields": color_fields,
        "series": [
            field.name
            for field in fields
            if len(field.labels) <= _MAX_LINE_COUNT or not field.is_quantity
        ],
        "bins": {field.name: list_bin_choices(field) for field in fields if field.is_quantity},
        "time_field": time_fields[0].name if time_fields else None,
        "excluded": excluded,
    }


def list_bin_choices(field: Field, max_count: int = MAX_GROUPS) -> list[str | float]:
    """List the periods or round widths that give from 2 to `max_count` bins, narrowest first."""
    values = np.unique(field.values[~field.missing_mask])
    counts: dict[str | float, int] = {}
    if field.type == "datetime":
        lengths: dict[str | float, periods.PeriodLength] = dict(periods.PERIOD_LENGTHS.items())
        lengths |= {width: ("Y", width) for width in _YEAR_WIDTHS}
        for choice, length in sorted(lengths.items(), key=lambda item: _to_hours(item[1])):
            starts = np.unique(periods.floor_timestamps(values, length))
            # Dates without a time of day have no hours to compare.
            if choice != "hour" or (starts != starts.astype("datetime64[D]")).any():
                counts[choice] = len(starts)
    elif len(values) > 1:
        exponent = int(np.floor(np.log10(np.ptp(values) / max_count)))
        if not (values % 1).any():
            exponent = max(exponent, 0)
        for power in range(exponent, exponent + 4):
            for factor in (1, 2, 5):
                width = factor * 10**power if power >= 0 else float(f"{factor}e{power}")
                counts[width] = len(np.unique(np.floor(np.round(values / width, 9))))
    choices_by_count: dict[int, str | float] = {}
    for choice, count in counts.items():
        # Of the choices with equal groups, a calendar period has the best labels.
        if 2 <= count <= max_count and (count not in choices_by_count or isinstance(choice, str)):
            choices_by_count[count] = choice
    return list(choices_by_count.values())


def _to_hours(length: periods.PeriodLength) -> int:
    unit, count = length
    return count * _HOURS_PER_UNIT[unit]


def _find_exclusion_reason(field: Field) -> str | None:
    value_count = len(field.labels)
    document_count = np.count_nonzero(~field.missing_mask)
    if field.type == "text":
        return "free text or an identifier"
    if value_count > MAX_CATEGORICAL_LEVELS and _IDENTIFIER_NAME.search(field.name):
        return "an identifier"
    if field.is_quantity:
        return "an identifier" if value_count == document_count and _is_serial(field) else None
    if value_count == document_count and not field.membership.is_overlapping:
        return "an identifier"
    if value_count > min(MAX_GROUPS, len(field.membership.indices) / 2):
        return _TOO_MANY_VALUES
    return None


def _is_serial(field: Field) -> bool:
    """Return whether distinct values are serial numbers or long codes, and not measurements."""
    values = field.values[~field.missing_mask]
    if field.type != "number" or (values % 1).any() or _has_years(field):
        return False
    is_dense = len(values) >= _MIN_SERIAL_DENSITY * (np.ptp(values) + 1)
    lengths = set(map(len, field.labels))
    return bool(is_dense) or (len(lengths) == 1 and lengths.pop() >= _MIN_CODE_DIGITS)


def _has_years(field: Field) -> bool:
    if field.type != "number":
        return False
    values = field.values[~field.missing_mask]
    first_year, last_year = _YEAR_RANGE
    return not (values % 1).any() and first_year <= np.median(values) <= last_year
