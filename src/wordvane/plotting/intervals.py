"""Plots of contrasts, trends and senses, with 95% confidence intervals."""

from collections import Counter
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.contrast_result import Contrast
from wordvane.corpus_analysis.sense_induction import Senses
from wordvane.corpus_analysis.trend_result import Trend
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.confidence_intervals import Estimate
from wordvane.plotting.chart_specs import MAX_ROWS, Series, SeriesChart
from wordvane.plotting.output import check_figure_path, render_chart
from wordvane.plotting.period_chart import (
    PeriodPoint,
    build_period_chart,
    build_series,
    compute_value_limits,
    format_count_range,
    format_interval_note,
)
from wordvane.plotting.text import format_label
from wordvane.plotting.validation import check_group_count, check_result_type
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer

# The distinctive words of more groups do not fit beside a row.
_MAX_SIDE_COLUMNS = 3


def plot_contrast(
    contrast: Contrast,
    path: PathLike | None = None,
    *,
    topn: int = 20,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the effect sizes of the first words of a contrast, with 95% confidence intervals.

    A hollow dot is not significant (q ≥ 0.05). With two or three groups, each row also lists the
    context words that are distinctive of each group.

    Args:
        contrast: A result of `contrast`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: The number of words, up to 100.
        title: The title of the figure. By default, it names the contrasted field, and says if no
            word is significant.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid.
        FileError: If `path` cannot be written.
    """
    check_result_type("contrast", contrast, Contrast, "contrast")
    check_figure_path(path)
    check_integer("topn", topn, 1, MAX_ROWS)
    differences = contrast.differences[:topn]
    words = [difference.word for difference in differences]
    estimates = [Estimate(value=row.effect, low=row.low, high=row.high) for row in differences]
    is_hollow = [difference.q >= FDR_THRESHOLD for difference in differences]
    effects = build_series("", "dot", estimates)._replace(is_hollow=is_hollow)
    side_columns = {}
    if len(contrast.groups) <= _MAX_SIDE_COLUMNS:
        evidence = contrast.evidence(words, topn=2)
        side_columns = {
            f"{group} leans to": [", ".join(row.leanings[group]) for row in evidence]
            for group in contrast.groups
        }
    default_title = f"Words whose use differs by {contrast.by}"
    if all(difference.q >= FDR_THRESHOLD for difference in contrast.differences):
        default_title = f"No significant difference by {contrast.by}"
    chart = SeriesChart(
        title=default_title if title is None else title,
        note=f"Lines are 95% intervals. Hollow dots have q ≥ {FDR_THRESHOLD}. {contrast.summary}.",
        positions=words,
        series=[effects],
        side_columns=side_columns,
        value_label=f"Effect: {contrast.effect_name}",
        value_limits=compute_value_limits([effects], include_zero=True),
    )
    return render_chart(chart, path, ax)


def plot_trend(
    trend: Trend, path: PathLike | None = None, *, title: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each term, group and measure of a trend as a line with its 95% confidence band.

    For a categorical field, they are drawn as dots with confidence intervals. The footnote gives
    the sample sizes and the outcome of the tests.

    Args:
        trend: A result of `trend`, computed with `axis` or `similar_to`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure. By default, it names the term and the field, and says if no
            test is significant.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or `trend` has no measures or over 56 lines.
        FileError: If `path` cannot be written.
    """
    check_result_type("trend", trend, Trend, "trend")
    if not trend.measures:
        raise SettingError(
            "the trend has no measures to plot; pass ", Option("axis"), " or ", Option("similar_to")
        )
    default_title = f"{format_label(trend.word)}, by {trend.by}"
    if trend.group is not None:
        default_title += f" and {trend.group}"
    if trend.has_finding is None:
        default_title += ": too little data for a test"
    elif not trend.has_finding:
        default_title += f": no significant {'trend' if trend.slopes else 'difference'}"
    use_counts = [period.uses for period in trend.periods]
    notes = [f"They hold {format_count_range(use_counts, 'use')}; n is a period's total."]
    if trend.subtracts_drift:
        notes.append("The drift that all words share is subtracted.")
    reference = trend.measures[0] if len(trend.measures) == 1 else "each measure"
    chart = build_period_chart(
        _build_trend_points(trend),
        trend.period_labels,
        title=default_title if title is None else title,
        note=" ".join([*notes, _describe_trend_tests(trend)]),
        by=trend.by,
        value_label=f"Cosine with {reference}",
        is_time=trend.is_time,
    )
    chart = _add_use_counts(chart, trend)
    return render_chart(replace(chart, has_composed=trend.has_composed), path, ax)


def plot_senses(
    senses: Senses,
    path: PathLike | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the fraction of a word's occurrences in each sense, by group if there are groups.

    Args:
        senses: A result of `senses`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure. By default, it names the term and the field, and says if no
            stable senses were found.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 56 senses.
        FileError: If `path` cannot be written.
    """
    check_result_type("senses", senses, Senses, "senses")
    check_group_count("senses", len(senses.senses))
    default_title = f"The senses of {format_label(senses.word)}"
    if len(senses.senses) == 1:
        default_title = f"No distinct senses of {format_label(senses.word)}"
    elif not all(sense.is_stable for sense in senses.senses):
        default_title = f"Unstable clusters of {format_label(senses.word)}"
    stabilities = [
        f"{sense.stability:.2f}" for sense in senses.senses if sense.stability is not None
    ]
    side_columns = {}
    if senses.groups:
        default_title += f", by {senses.by}"
        all_series = [
            build_series(sense.name, "bar", [sense.shares[group] for group in senses.groups])
            for sense in senses.senses
        ]
        note, annotation_margin = format_interval_note(all_series, "Lines"), 1.0
        categories = _append_counts(senses.group_uses)
        note += " n is the number of uses."
        if stabilities:
            note += f" Stability under resampling, in the legend's order: {', '.join(stabilities)}."
    else:
        categories = [sense.name for sense in senses.senses]
        fractions = np.array([sense.share for sense in senses.senses])
        annotations = [f"{sense.uses:,} uses" for sense in senses.senses]
        all_series = [Series(name="", mark="bar", values=fractions, annotations=annotations)]
        note, annotation_margin = "", 1.2
        side_columns = {"stability": stabilities} if stabilities else {}
    _, upper_limit = compute_value_limits(all_series, include_zero=True)
    chart = SeriesChart(
        title=default_title if title is None else title,
        note=f"{note} {senses.summary}.".strip(),
        side_columns=side_columns,
        positions=categories,
        series=all_series,
        value_label="Share of the uses",
        value_limits=(0, upper_limit * annotation_margin),
        is_percentage=True,
    )
    return render_chart(chart, path, ax)


def _build_trend_points(trend: Trend) -> list[PeriodPoint]:
    """Make a point for each period and measure, in a series named after what varies."""
    has_terms, has_measures = len(trend.matches) > 1, len(trend.measures) > 1
    return [
        PeriodPoint(
            series=", ".join(
                filter(None, [period.term * has_terms, period.group, measure * has_measures])
            ),
            period=period.label,
            position=period.position,
            estimate=estimate,
            documents=period.documents,
        )
        for period in trend.periods
        for measure, estimate in period.estimates.items()
    ]


def _add_use_counts(chart: SeriesChart, trend: Trend) -> SeriesChart:
    """Show each period's number of uses, summed over the terms and groups."""
    totals = Counter[str]()
    for period in trend.periods:
        totals[period.label] += period.uses
    counts = {label: totals[label] for label in chart.categories or chart.position_names}
    if chart.categories:
        return replace(chart, positions=_append_counts(counts))
    low, high = chart.value_limits
    return replace(
        chart,
        position_notes=[f"n = {count:,}" for count in counts.values()],
        value_limits=(low - 0.07 * (high - low), high),
    )


def _append_counts(counts: dict[str, int]) -> list[str]:
    return [f"{label} (n = {count:,})" for label, count in counts.items()]


def _describe_trend_tests(trend: Trend) -> str:
    """Give a single slope with its interval, and the summary of the tests."""
    findings = trend.summary.removeprefix(f"{trend.word} by {trend.by}: ")
    summary = f"{findings[0].upper()}{findings[1:]}."
    match trend.slopes:
        case [slope] if slope.low is not None:
            unit = "year" if trend.is_time else trend.by
            interval = f"{slope.low:.2g} to {slope.high:.2g}"
            estimate = f"{slope.slope:.2g} ({interval})".replace("-", "−")
            return f"The slope is {estimate} per {unit}. {summary}"
    return summary
