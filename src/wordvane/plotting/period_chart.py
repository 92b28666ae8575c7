"""Series of estimates with confidence intervals, and their chart over periods or categories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordvane.numerics.confidence_intervals import Estimate
from wordvane.plotting.chart_specs import Mark, Series, SeriesChart
from wordvane.plotting.validation import check_group_count

_MISSING = Estimate(np.nan, None, None)


class PeriodPoint(NamedTuple):
    """One estimate of a chart.

    Attributes:
        series: The legend entry, which is empty if the chart has one series.
        period: The label of the period or category.
        position: The period's position on the axis, or None for a category.
        estimate: The value and its confidence interval.
        documents: The sample size.
    """

    series: str
    period: str
    position: float | None
    estimate: Estimate
    documents: int


def build_period_chart(
    points: Sequence[PeriodPoint],
    periods: Sequence[str],
    *,
    title: str,
    note: str,
    by: str,
    value_label: str,
    is_time: bool = False,
) -> SeriesChart:
    """Build lines with bands over numbers or dates, or else dots with intervals.

    Args:
        points: The estimates. A series may lack some periods.
        periods: The labels of the periods, in order.
        title: The title.
        note: Sentences for the footnote, after those on the intervals and the sample sizes.
        by: The label of the period axis.
        value_label: The label of the value axis.
        is_time: Whether the positions are decimal years, whose ticks must be the periods' labels.
    """
    positions = {point.period: point.position for point in points}
    periods = [period for period in periods if period in positions]
    is_numeric = points[0].position is not None
    estimates: dict[str, dict[str, Estimate]] = {}
    for point in points:
        estimates.setdefault(point.series, {})[point.period] = point.estimate
    check_group_count("the list of terms, groups and measures", len(estimates))
    all_series = [
        build_series(
            name,
            "line" if is_numeric else "dot",
            [by_period.get(period, _MISSING) for period in periods],
        )
        for name, by_period in estimates.items()
    ]
    sizes = format_count_range([point.documents for point in points], "document")
    interval_note = format_interval_note(all_series, "Bands" if is_numeric else "Lines")
    return SeriesChart(
        title=title,
        note=f"{interval_note} Each point has {sizes}. {note}",
        positions=np.array([positions[period] for period in periods]) if is_numeric else periods,
        position_names=periods if is_numeric else (),
        position_label=by,
        is_time=is_time,
        series=all_series,
        value_label=value_label,
        value_limits=compute_value_limits(all_series, include_zero=False),
    )


def build_series(name: str, mark: Mark, estimates: Sequence[Estimate]) -> Series:
    """Build a series of values with their confidence intervals."""
    values = np.array([estimate.value for estimate in estimates], np.float64)
    # An undefined bound is None, which becomes NaN.
    bounds = np.array([(estimate.low, estimate.high) for estimate in estimates], np.float64)
    return Series(name=name, mark=mark, values=values, intervals=bounds.T)


def format_count_range(counts: Sequence[int], noun: str) -> str:
    """Format the smallest and largest of `counts`, as in "3 to 9 documents"."""
    bounds = dict.fromkeys(f"{count:,}" for count in (min(counts), max(counts)))
    return f"{' to '.join(bounds)} {noun}{'' if max(counts) == 1 else 's'}"


def format_interval_note(all_series: Sequence[Series], shape_name: str) -> str:
    """Explain the intervals, and why some values have none."""
    note = f"{shape_name} are 95% intervals"
    for series in all_series:
        if (
            series.intervals is not None
            and np.isnan(series.intervals[0, ~np.isnan(series.values)]).any()
        ):
            return f"{note}, where there are enough documents."
    return f"{note}."


def compute_value_limits(
    all_series: Sequence[Series], *, include_zero: bool
) -> tuple[float, float]:
    """Compute axis limits that hold every value and interval, with a margin."""
    arrays = [series.values for series in all_series]
    arrays += [series.intervals.ravel() for series in all_series if series.intervals is not None]
    if include_zero:
        arrays.append(np.zeros(1))
    values = np.concatenate(arrays)
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.04 * (high - low) or 0.1
    return low - margin, high + margin
