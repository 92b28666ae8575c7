"""Plots of keyness, frequencies, document scores and semantic axes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.frequencies import Frequencies
from wordvane.corpus_analysis.keyness_result import Keyness
from wordvane.corpus_analysis.scores_result import DocumentScores
from wordvane.exceptions import SettingError
from wordvane.model_analysis.axis_analysis import AxisEvaluation, Ranking
from wordvane.numerics.confidence_intervals import Estimate, compute_t_critical
from wordvane.plotting.chart_specs import MAX_ROWS, Series, SeriesChart
from wordvane.plotting.output import render_chart
from wordvane.plotting.period_chart import (
    PeriodPoint,
    build_period_chart,
    build_series,
    compute_value_limits,
)
from wordvane.plotting.validation import check_group_count, check_result_type
from wordvane.results import mark_composed_words
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer

_MISSING = Estimate(np.nan, None, None)
_MAX_LABEL_FIELDS = 2


def plot_keyness(
    keyness: Keyness,
    path: PathLike | None = None,
    *,
    topn: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first keywords of each group, with 95% confidence intervals of their log ratios.

    If there is no keyword, the title says so, and the first rows are drawn as hollow dots.

    Args:
        keyness: A result of `compute_keyness`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: The number of words for each group. It is reduced so that at most 100 are drawn.
        title: The title of the figure. By default, it names the field.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 56 groups.
        FileError: If `path` cannot be written.
    """
    check_result_type("keyness", keyness, Keyness, "compute_keyness")
    check_integer("topn", topn, 1)
    check_group_count("keyness.groups", len(keyness.groups))
    rows = keyness.select_top_rows(min(topn, MAX_ROWS // len(keyness.groups)))
    has_keywords = rows[0].is_significant
    values = [value for row in rows for value in (row.log_ratio, row.low, row.high)]
    finite_values = [0, *(value for value in values if value is not None)]
    left, right = min(finite_values) - 0.2, max(finite_values) + 0.5
    all_series = []
    for group in keyness.groups:
        estimates = [
            Estimate(row.log_ratio, row.low or left, row.high or right)
            if row.group == group
            else _MISSING
            for row in rows
        ]
        is_hollow = [not has_keywords] * len(rows)
        all_series.append(build_series(group, "dot", estimates)._replace(is_hollow=is_hollow))
    note = "Lines are 95% intervals"
    if None in values:
        note += ", unbounded where they reach the edge"
    if not has_keywords:
        note += f". Hollow dots have q ≥ {FDR_THRESHOLD}"
    default_title = f"Keywords by {keyness.by}" if has_keywords else f"No keywords by {keyness.by}"
    chart = SeriesChart(
        title=default_title if title is None else title,
        note=f"{note}. {keyness.summary}.",
        positions=[row.word for row in rows],
        series=all_series,
        is_dodged=False,
        value_label="Log₂ of the ratio to the rate in the other groups",
        value_limits=(left, right),
    )
    return render_chart(chart, path, ax)


def plot_frequencies(
    frequencies: Frequencies,
    path: PathLike | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rate of each term by period or group, with 95% confidence intervals.

    Args:
        frequencies: A result of `compute_frequencies`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure. By default, it names the term and the field.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 56 lines.
        FileError: If `path` cannot be written.
    """
    check_result_type("frequencies", frequencies, Frequencies, "compute_frequencies")
    terms = list(frequencies.matches)
    points = [
        PeriodPoint(
            series=_format_series_name(row.term, row.group, len(terms)),
            period=row.period,
            position=row.position,
            estimate=Estimate(row.rate, row.low, row.high),
            documents=row.documents,
        )
        for row in frequencies.rows
    ]
    default_title = f"Frequency of {terms[0] if len(terms) == 1 else 'the terms'}"
    if frequencies.by is not None:
        default_title += f", by {frequencies.by}"
    chart = build_period_chart(
        points,
        frequencies.periods,
        title=default_title if title is None else title,
        note=f"{frequencies.summary}.",
        is_time=frequencies.is_time,
        by=frequencies.by or "",
        value_label=f"Uses per {frequencies.per:,} tokens",
    )
    return render_chart(replace(chart, value_limits=(0, chart.value_limits[1])), path, ax)


def plot_scores(
    scores: DocumentScores,
    path: PathLike | None = None,
    *,
    topn: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean scores by period or group, with 95% confidence intervals.

    Without `by`, the documents at each end of the first measure are drawn instead.

    Args:
        scores: A result of `score_documents`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: Without `by`, the number of documents at each end, up to 50.
        title: The title of the figure. By default, it names the fields.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 56 lines.
        FileError: If `path` cannot be written.
    """
    check_result_type("scores", scores, DocumentScores, "score_documents")
    check_integer("topn", topn, 1, MAX_ROWS // 2)
    if scores.by is None:
        chart = _build_document_chart(scores, topn)
    else:
        points = [
            PeriodPoint(
                series=_format_series_name(row.measure, row.group, len(scores.measures)),
                period=row.period,
                position=row.position,
                estimate=Estimate(row.score, row.low, row.high),
                documents=row.documents,
            )
            for row in scores.means
        ]
        fields = " and ".join(filter(None, [scores.by, scores.group]))
        outcome = ": no trend found" if scores.slopes else f": no difference found by {scores.by}"
        chart = build_period_chart(
            points,
            scores.periods,
            title=f"Mean score by {fields}{'' if scores.has_finding else outcome}",
            note=f"{scores.summary}.",
            is_time=scores.is_time,
            by=scores.by,
            value_label=f"Score: {scores.measures[0]}" if len(scores.measures) == 1 else "Score",
        )
    title = chart.title if title is None else title
    return render_chart(replace(chart, title=title, has_composed=bool(scores.composed)), path, ax)


def plot_axis(
    result: AxisEvaluation | Ranking,
    path: PathLike | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how each seed agrees with its axis, or ranked words with 95% confidence intervals.

    Args:
        result: A result of `evaluate_axis` or of `rank_words`. Of more than 100 rows, 50 at each
            end are drawn.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure. By default, it names the axis.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or `result` is empty.
        FileError: If `path` cannot be written.
    """
    if isinstance(result, AxisEvaluation):
        seeds = _take_ends(result.seeds[::-1], MAX_ROWS // 2)
        labels = [seed.seed for seed in seeds]
        series = Series("", "dot", np.array([seed.agreement for seed in seeds]))
        default_title, value_label = "Agreement of each seed", "Cosine with the axis of the others"
        note = f"{result.summary}."
        side_columns = {"Stability": [f"{seed.stability:.3f}" for seed in seeds]}
    else:
        check_result_type("result", result, Ranking, "evaluate_axis or wordvane.rank_words")
        if not result:
            raise SettingError("result has no words to plot")
        pairs = _take_ends(result, MAX_ROWS // 2)
        labels = [word for word, _ in pairs]
        estimates = [
            result.intervals.get(word, Estimate(score, None, None)) for word, score in pairs
        ]
        series = build_series("", "dot", estimates)
        default_title, value_label, side_columns = result.title, "Cosine with the axis", {}
        note = "Lines are 95% intervals over the choice of seeds." if result.intervals else ""
    chart = SeriesChart(
        title=default_title if title is None else title,
        note=note,
        has_composed=bool(result.composed),
        positions=mark_composed_words(labels, result.composed),
        series=[series],
        side_columns=side_columns,
        value_label=value_label,
        value_limits=compute_value_limits([series], include_zero=True),
    )
    return render_chart(chart, path, ax)


def _format_series_name(measure: str, group: str | None, measure_count: int) -> str:
    return ", ".join(filter(None, [measure if measure_count > 1 else "", group]))


def _build_document_chart(scores: DocumentScores, topn: int) -> SeriesChart:
    values, errors = scores.scores[:, 0], scores.standard_errors[:, 0]
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    document_ids = _take_ends(order.tolist(), topn)
    half_widths = compute_t_critical(np.inf) * errors[document_ids]
    intervals = values[document_ids] + np.array([-half_widths, half_widths])
    series = Series("", "dot", values[document_ids], intervals=intervals)
    fields = scores.documents.rows(document_ids)
    return SeriesChart(
        title="The documents at each end",
        note="Lines are 95% intervals.",
        positions=[str(document_id) for document_id in document_ids],
        position_label="document",
        series=[series],
        side_columns={
            name: ["–" if row[name] is None else str(row[name]) for row in fields]
            for name in scores.documents.fields[:_MAX_LABEL_FIELDS]
        },
        value_label=f"Score: {scores.measures[0]}",
        value_limits=compute_value_limits([series], include_zero=False),
    )


def _take_ends[T](items: Sequence[T], count: int) -> list[T]:
    """Return the first and the last `count` items, or all of them if those overlap."""
    return [*items[:count], *items[count:][-count:]]
