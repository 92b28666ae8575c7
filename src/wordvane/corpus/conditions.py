"""The conditions of `select` and `where`: values, lists of values, and intervals."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.fields import Field
from wordvane.corpus.labels import get_label_key
from wordvane.corpus.missing_values import MISSING_MARKERS
from wordvane.corpus.number_parsing import parse_numbers
from wordvane.exceptions import Option, SettingError
from wordvane.io.tables.columns import format_cell
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.utils.formatting import format_preview

_MAX_VALUES_IN_MESSAGE = 20
_RANGE_SEPARATOR = ".."


def match_condition(field: Field, condition: object) -> NDArray[np.bool_]:
    """Return a mask of the documents whose `field` satisfies `condition`.

    Args:
        field: The field to test.
        condition: A value; None for a missing value; a `slice` or "A..B", with both ends included;
            a `range`, without its stop; or a collection of those, of which any may match.

    Raises:
        SettingError: If `condition` is invalid for the field's type, or no document matches.
    """
    is_interval = isinstance(condition, range) and condition.step == 1 and field.is_quantity
    is_collection = isinstance(condition, Iterable) and not isinstance(condition, str)
    alternatives: Any = condition if is_collection and not is_interval else [condition]
    mask = np.zeros(len(field.missing_mask), bool)
    values = []
    for alternative in alternatives:
        if (interval := _to_interval(field, alternative)) is not None:
            mask |= _match_interval(field, interval)
        elif format_cell(alternative) in ("", "NaT"):
            mask |= field.missing_mask
        else:
            values.append(alternative)
    if values:
        mask |= _match_values(field, values)
    if not mask.any():
        available = format_preview(field.labels, _MAX_VALUES_IN_MESSAGE)
        raise SettingError(
            f"no document has {field.name}={condition!r:.60}; available values: {available}"
        )
    return mask


def _to_interval(field: Field, value: object) -> slice | range | None:
    if isinstance(value, slice | range):
        if value.step not in (None, 1):
            raise SettingError(f"the interval {field.name}={value!r} must not have a step")
        return value
    if not isinstance(value, str) or value.count(_RANGE_SEPARATOR) != 1:
        return None
    if not field.is_quantity and value in field.labels:
        return None
    start, _, stop = map(str.strip, value.partition(_RANGE_SEPARATOR))
    return slice(start or None, stop or None)


def _match_interval(field: Field, interval: slice | range) -> NDArray[np.bool_]:
    if not field.is_ordered:
        raise SettingError(
            f"an interval requires numbers, dates or ordered categories, but {field.name!r} has "
            f"the type {field.type!r}; to change that, use ",
            Option("field_types"),
        )
    if not field.is_quantity:
        first = 0 if interval.start is None else _get_rank(field, interval.start)
        last = np.inf if interval.stop is None else _get_rank(field, interval.stop)
        ranks = {label: rank for rank, label in enumerate(field.schema.categories)}
        is_inside = [first <= ranks.get(label, -1) <= last for label in field.labels]
        return field.membership.get_mask(np.flatnonzero(is_inside))
    mask = ~field.missing_mask
    if interval.start is not None:
        mask &= field.values >= _get_bounds(field, interval.start)[0]
    if interval.stop is not None:
        first, end = _get_bounds(field, interval.stop)
        mask &= field.values < (first if isinstance(interval, range) else end)
    return mask


def _get_rank(field: Field, value: object) -> int:
    keys = list(map(get_label_key, field.schema.categories))
    if (key := get_label_key(format_cell(value))) not in keys:
        available = format_preview(field.schema.categories, _MAX_VALUES_IN_MESSAGE)
        raise SettingError(f"{field.name} has no category {value!r}; available values: {available}")
    return keys.index(key)


def _get_bounds(field: Field, value: object) -> tuple[Any, Any]:
    """Return the half-open interval that a number or a date covers."""
    if field.type == "datetime":
        return field.parse_period(value, field.name)
    [number] = _parse_requested_numbers(field, [value])
    if np.isnan(number):
        raise SettingError(f"{field.name} is a numeric field, but {value!r} is not a number")
    return number, np.nextafter(number, np.inf)


def _parse_requested_numbers(field: Field, values: Iterable[object]) -> NDArray[np.float64]:
    cells = to_arrow(format_cell(value).strip() for value in values)
    numbers = parse_numbers(cells, ".")
    return np.where(np.isnan(numbers), parse_numbers(cells, field.schema.notation), numbers)


def _match_values(field: Field, values: list[object]) -> NDArray[np.bool_]:
    texts = set(map(format_cell, values))
    if field.type == "datetime":
        mask = np.zeros(len(field.values), bool)
        for value in values:
            mask |= _match_interval(field, slice(value, value))
        return mask
    if field.schema.is_integer and all(text.removeprefix("-").isdecimal() for text in texts):
        return np.isin(field.values, list(map(int, texts)))  # float64 cannot hold a long id
    if field.type == "number":
        return np.isin(field.values, _parse_requested_numbers(field, texts))
    # An exact match takes precedence, because identifiers may differ only in case.
    inexact_texts = texts.difference(field.labels)
    keys = set(map(get_label_key, inexact_texts))
    is_match = [label in texts or (keys and get_label_key(label) in keys) for label in field.labels]
    mask = field.membership.get_mask(np.flatnonzero(list(map(bool, is_match))))
    if inexact_texts & MISSING_MARKERS:
        mask |= field.missing_mask
    if field.type == "categories" and inexact_texts:
        mask |= np.array([cell in inexact_texts for cell in field.values], bool)
    return mask
