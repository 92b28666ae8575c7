"""The grouping of documents by a field: by its values, by numeric bins or by calendar periods."""

import itertools
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus import periods
from wordvane.corpus.date_parsing import TIMESTAMP_DTYPE
from wordvane.corpus.documents import Documents
from wordvane.corpus.fields import Field, format_number, index_values
from wordvane.corpus.membership import Membership
from wordvane.exceptions import Option, SettingError
from wordvane.utils.progress import log_info, warn
from wordvane.utils.validation import check_number

# A bin width, the name of a calendar period, or bin edges.
Bins = float | str | Sequence[float | str | date] | None

MAX_GROUPS = 200
# A numeric field with no more distinct values may be a categorical code, without an order.
MAX_CATEGORICAL_LEVELS = 12
_MIN_DOCUMENTS_PER_VALUE = 3
_TARGET_DOCUMENTS_PER_BIN = 6
_MAX_AUTOMATIC_BINS = 20
# More distinct dates are always binned: a daily series is too noisy to read.
_MAX_UNBINNED_DATES = 50
_AUTOMATIC_PERIODS: tuple[str | int, ...] = (
    *("hour", "day", "week", "month", "quarter", "year"),
    *(2, 5, 10, 20, 50, 100, 200, 500, 10_000),
)


@dataclass(frozen=True, eq=False)
class DocumentGroups(Membership):
    """The non-empty groups of documents that one field defines, in order.

    Attributes:
        field_name: The field.
        labels: The name of each group.
        positions: The value or the bin's midpoint of each group, or None for a field of labels.
        is_time: Whether `positions` are decimal years.
        is_ordered: Whether the order of the groups is meaningful.
    """

    field_name: str
    labels: tuple[str, ...]
    positions: tuple[float, ...] | None = None
    is_time: bool = False
    is_ordered: bool = False

    @property
    def group_ids(self) -> NDArray[np.int64]:
        """The only group of each document, or -1. Raises `SettingError` if groups overlap."""
        if self.is_overlapping:
            raise SettingError(
                f"the field {self.field_name!r} is multi-valued, but each document must have one "
                "value here; to treat each combination as one value, use ",
                Option("field_types", {self.field_name: "category"}),
            )
        return self.first_group_ids


class _Levels(NamedTuple):
    membership: Membership
    labels: Iterable[str]
    positions: NDArray[np.float64] | None


def get_included_mask(documents: Documents, *fields: str | None) -> NDArray[np.bool_]:
    """Return which documents have a value in all `fields`, and warn about the others."""
    names = list(dict.fromkeys(field for field in fields if field is not None))
    included_mask = np.ones(len(documents), bool)
    for name in names:
        missing_mask = documents.get_field(name).missing_mask
        if missing_mask.any():
            warn(f"excluded {missing_mask.sum():,} document(s) with no value for {name!r}")
        included_mask &= ~missing_mask
    if not included_mask.any():
        raise SettingError(f"no document has a value for {' and '.join(map(repr, names))}")
    return included_mask


def group_documents(
    documents: Documents,
    by: str,
    bins: Bins = None,
    *,
    included_mask: NDArray[np.bool_] | None = None,
    auto_bins: bool = True,
    max_groups: int | None = MAX_GROUPS,
    parameter: str = "by",
) -> DocumentGroups:
    """Group the documents by a field. A document belongs to each of its values' groups.

    Args:
        documents: The documents and their fields.
        by: The field.
        bins: For numbers, a width or edges. For dates, a period such as "month", a width in years,
            or edges. A bin includes its lower edge and excludes its upper edge.
        included_mask: The documents to group. By default all, with a warning about those that have
            no value.
        auto_bins: Whether numbers or dates with too few documents per value are binned if `bins` is
            None.
        max_groups: The maximum number of groups, or None for no limit.
        parameter: The option that gave `by`, for error messages.

    Raises:
        SettingError: If `by` or `bins` is invalid, or there are no groups or too many.
    """
    field = documents.get_field(by)
    if included_mask is None:
        included_mask = get_included_mask(documents, by)
    included_mask = included_mask & ~field.missing_mask
    if bins is None and auto_bins and field.is_quantity:
        bins = _choose_bins(field, included_mask, max_groups or MAX_GROUPS)
        if bins is not None:
            width = bins if isinstance(bins, str) else format_number(bins)
            unit = " years" if field.type == "datetime" and not isinstance(bins, str) else ""
            log_info(f"Binned {by} by {width}{unit}, so that each period has several documents.")
    if bins is None:
        levels = _group_by_values(field, included_mask)
    elif field.type == "datetime":
        levels = _bin_dates(field, bins, included_mask)
    elif field.type == "number":
        levels = _bin_numbers(field, bins, included_mask)
    else:
        raise SettingError(
            Option("bins", bins),
            " requires a numeric or date field, but ",
            Option(parameter, by),
            f" has the type {field.type!r}; to change that, use ",
            Option("field_types"),
        )
    group_count = levels.membership.group_count
    if group_count == 0:
        raise SettingError(Option(parameter, by), " gives no groups: every document is excluded")
    if max_groups is not None and group_count > max_groups:
        advice = ("; use wider ", Option("bins")) if field.is_quantity and parameter == "by" else ()
        raise SettingError(
            Option(parameter, by),
            f" gives {group_count:,} groups, but the maximum is {max_groups}",
            *advice,
        )
    return DocumentGroups(
        offsets=levels.membership.offsets,
        indices=levels.membership.indices,
        group_count=group_count,
        field_name=field.name,
        labels=tuple(levels.labels),
        positions=None if levels.positions is None else tuple(levels.positions.tolist()),
        is_time=field.type == "datetime",
        is_ordered=field.is_ordered,
    )


def parse_bins(argument: str) -> Bins:
    """Convert the text form of `bins`, such as "10", "month" or "1950,1970,1990"."""

    def parse_item(item: str) -> float | str:
        try:
            return float(item)
        except ValueError:
            return item.strip()

    items = list(map(parse_item, argument.split(",")))
    return items[0] if len(items) == 1 else items


def _choose_bins(
    field: Field, included_mask: NDArray[np.bool_], max_groups: int
) -> float | str | None:
    """Choose a round width or a period, or None if each value can be its own group."""
    values = field.values[included_mask]
    levels, counts = np.unique(values, return_counts=True)
    is_date = field.type == "datetime"
    is_sparse = (
        len(counts) > MAX_CATEGORICAL_LEVELS and np.median(counts) < _MIN_DOCUMENTS_PER_VALUE
    )
    max_levels = min(max_groups, _MAX_UNBINNED_DATES) if is_date else max_groups
    if not is_sparse and len(counts) <= max_levels:
        return None
    max_bins = max(2, min(len(values) // _TARGET_DOCUMENTS_PER_BIN, _MAX_AUTOMATIC_BINS))
    if is_date:
        return _choose_period(levels, min(max_bins, max_groups))
    # Bins are aligned to multiples of their width, which can add one.
    min_width = np.ptp(values) / max(1, min(max_bins, max_groups - 1))
    candidates = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(min_width))
    return float(candidates[candidates >= min_width][0])


def _choose_period(dates: NDArray[np.datetime64], max_bins: int) -> str | int:
    """Return the shortest period that gives at most `max_bins` groups, but not a single one."""
    previous = _AUTOMATIC_PERIODS[0]
    for period in _AUTOMATIC_PERIODS:
        count = len(np.unique(periods.floor_timestamps(dates, _get_period_length(period))))
        if count <= max_bins:
            return previous if count == 1 else period
        previous = period
    return previous


def _group_by_values(field: Field, included_mask: NDArray[np.bool_]) -> _Levels:
    membership, level_ids = field.membership.restrict(included_mask)
    labels = [field.labels[level_id] for level_id in level_ids]
    if field.positions is None:
        return _Levels(membership, labels, None)
    positions = np.empty(membership.group_count)
    positions[membership.indices] = field.positions[included_mask]
    return _Levels(membership, labels, positions)


def _bin_numbers(field: Field, bins: Any, included_mask: NDArray[np.bool_]) -> _Levels:
    values = field.values
    if isinstance(bins, str):
        raise SettingError(
            Option("bins", bins),
            f" is not a width, and {field.name!r} is a numeric field; if it holds dates, use ",
            Option("field_types", {field.name: "datetime"}),
        )
    if isinstance(bins, Iterable):
        for edge in (edges := list(bins)):
            check_number("each edge in bins", edge, -np.finfo(float).max)
        membership, lows, highs = _bin_by_edges(values, np.array(edges, float), bins, included_mask)
    else:
        check_number("bins", bins, 1e-9)
        # Rounding assigns 0.3 to the bin that starts there, although 0.3 / 0.1 < 3.
        multiples, membership = index_values(np.floor(np.round(values / bins, 9)), included_mask)
        lows, highs = multiples * bins + 0.0, (multiples + 1) * bins
    if not any((array % 1).any() for array in (values[included_mask], lows, highs)):
        highs = highs - 1  # Integer bins have inclusive bounds, as in 1950–1959.
    labels = (
        "–".join(dict.fromkeys(map(format_number, bounds)))
        for bounds in zip(lows.tolist(), highs.tolist(), strict=True)
    )
    return _Levels(membership, labels, (lows + highs) / 2)


def _bin_dates(field: Field, bins: Any, included_mask: NDArray[np.bool_]) -> _Levels:
    if isinstance(bins, Iterable) and not isinstance(bins, str):
        edges = np.array([field.parse_period(edge, "bins")[0] for edge in bins], TIMESTAMP_DTYPE)
        membership, starts, ends = _bin_by_edges(field.values, edges, bins, included_mask)
        labels = map(periods.format_date_range, starts, ends, strict=True)
    else:
        length = _get_period_length(bins)
        starts, membership = index_values(
            periods.floor_timestamps(field.values, length), included_mask
        )
        ends = periods.get_period_ends(starts, length)
        labels = map(periods.format_period, starts, itertools.repeat(length))
    midpoints = (periods.to_positions(starts) + periods.to_positions(ends)) / 2
    return _Levels(membership, labels, midpoints)


def _get_period_length(bins: object) -> periods.PeriodLength:
    if isinstance(bins, str) and bins.lower() in periods.PERIOD_LENGTHS:
        return periods.PERIOD_LENGTHS[bins.lower()]
    is_number = isinstance(bins, numbers.Real) and not isinstance(bins, bool)
    if is_number and (years := float(str(bins))).is_integer() and 1 <= years <= 10_000:
        return "Y", int(years)
    raise SettingError(
        Option("bins", bins),
        f" must be one of {', '.join(periods.PERIOD_LENGTHS)}, a whole number of years, or a list "
        "of edges for a date field",
    )


def _bin_by_edges(
    values: NDArray[Any], edges: NDArray[Any], bins: object, included_mask: NDArray[np.bool_]
) -> tuple[Membership, NDArray[Any], NDArray[Any]]:
    """Return the membership, and the lower and upper edge of each non-empty bin."""
    if len(edges) < 2 or (edges[:-1] >= edges[1:]).any():
        raise SettingError(f"bins must be a width or at least 2 increasing edges, got {bins!r}")
    values = values.astype(edges.dtype)
    is_inside = included_mask & (values >= edges[0]) & (values < edges[-1])
    if outside_count := np.count_nonzero(included_mask & ~is_inside):
        warn(f"excluded {outside_count:,} document(s) outside the bins {bins}")
    indices, membership = index_values(edges.searchsorted(values, "right") - 1, is_inside)
    return membership, edges[indices], edges[indices + 1]
