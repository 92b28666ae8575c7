"""Heat maps, explained variance and evaluation scores."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes

from wordvane.cooccurrence.counts import Counts
from wordvane.evaluation.reports import Report, Section
from wordvane.exceptions import SettingError
from wordvane.numerics.dense import normalize_rows
from wordvane.plotting.chart_specs import MAX_ROWS, Heatmap, Series, SeriesChart
from wordvane.plotting.output import check_figure_path, render_chart
from wordvane.plotting.validation import split_named_items
from wordvane.projection.projection import Projection, project
from wordvane.results import mark_composed_words
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.operations import split_known_words
from wordvane.vectors.vectors import Vectors

_DEFAULT_COMPONENT_COUNT = 30


def plot_heatmap(
    source: Vectors | Counts,
    words: Iterable[str] | None = None,
    path: PathLike | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a heat map of the cosine similarity or co-occurrence count of every pair of words.

    Cosines always use a color scale from -1 to 1, so that figures are comparable. Counts use a
    logarithmic scale.

    Args:
        source: `Vectors` for cosines, or `Counts` for counts.
        words: Up to 100 words, in row order. The default is the whole vocabulary.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 100 words.
        UnknownWordError: If none of `words` is in the vocabulary.
        FileError: If `path` cannot be written.
    """
    if not isinstance(source, Vectors | Counts):
        raise SettingError(f"source must be Vectors or Counts, got {type(source).__name__}")
    lookup = source.vocabulary if isinstance(source, Counts) else source
    known, missing = (lookup, []) if words is None else split_known_words(lookup, words)
    if len(known) > MAX_ROWS:
        raise SettingError(f"a heat map is limited to {MAX_ROWS} words, got {len(known):,}")
    words = list(known)
    if isinstance(source, Counts):
        values, composed = np.asarray(source.table(words).values, np.float64), []
    else:
        normalized = normalize_rows(source[words].astype(np.float64))
        values, composed = (normalized @ normalized.T).clip(-1, 1), source.composed(words)
    labels = mark_composed_words(words, composed)
    chart = Heatmap(
        title=title,
        missing_words=missing,
        has_composed=bool(composed),
        row_labels=labels,
        column_labels=labels,
        values=values,
        value_label="Co-occurrences" if isinstance(source, Counts) else "Cosine similarity",
        color_scale="log" if isinstance(source, Counts) else "cosine",
    )
    return render_chart(chart, path, ax)


def plot_variance(
    source: Vectors | Projection,
    path: PathLike | None = None,
    *,
    dimensions: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the explained variance ratio of each component, and its cumulative sum.

    Args:
        source: A PCA or SVD projection, or `Vectors`, whose principal components are computed.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        dimensions: The number of components. The default is 30 for `Vectors`, and all those of a
            projection.
        title: The title of the figure.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or `source` has no explained variance.
        FileError: If `path` cannot be written.
    """
    check_figure_path(path)
    if dimensions is not None:
        check_integer("dimensions", dimensions, 1)
    if isinstance(source, Vectors):
        component_count = dimensions or min(_DEFAULT_COMPONENT_COUNT, source.dimensions)
        source = project(source, dimensions=component_count)
    requirement = "source must be Vectors, or a projection with method 'pca' or 'svd'"
    if not isinstance(source, Projection):
        raise SettingError(f"{requirement}, got {type(source).__name__}")
    if source.explained_variance_ratio is None:
        raise SettingError(f"{requirement}, got method {source.method!r}")
    ratios = source.explained_variance_ratio[:dimensions]
    total = float(ratios.sum())
    annotations = [""] * (len(ratios) - 1) + [f"{total:.0%}"]
    chart = SeriesChart(
        title=title,
        missing_words=source.missing,
        positions=np.arange(1, len(ratios) + 1),
        position_label="Component",
        series=[
            Series(name="Each component", mark="bar", values=ratios),
            Series(
                name="Running total", mark="line", values=ratios.cumsum(), annotations=annotations
            ),
        ],
        value_label="Share of the variance",
        value_limits=(0, 1.1 * total or 1),
        is_percentage=True,
    )
    return render_chart(chart, path, ax)


def plot_sections(
    reports: Report | Mapping[str, Report],
    path: PathLike | None = None,
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the score in each section of one evaluation data set, for one or more models.

    Each bar is annotated with its number of questions, because models with different
    vocabularies answer different questions.

    Args:
        reports: A result of `evaluate`, or a mapping from model names to such results.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        title: The title of the figure. The default is the name of the data set.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, the reports are of different data sets, or there
            are more than 100 sections.
        FileError: If `path` cannot be written.
    """
    named_reports = {"": reports} if isinstance(reports, Report) else reports
    model_names, report_list = split_named_items("reports", named_reports, Report)
    signatures = {
        (report.kind, report.total, *(section.name for section in report.sections))
        for report in report_list
    }
    if len(signatures) > 1:
        dataset_names = ", ".join(dict.fromkeys(report.name for report in report_list))
        raise SettingError(f"reports must be of one evaluation data set, got {dataset_names}")
    first_report = report_list[0]
    section_names = [section.name for section in first_report.summary_sections]
    if len(section_names) > MAX_ROWS:
        raise SettingError(
            f"reports must have at most {MAX_ROWS} sections, got {len(section_names):,}"
        )
    is_accuracy = first_report.kind == "analogies"
    all_series = [
        Series(
            name=name,
            mark="bar",
            values=np.array([section.score or 0.0 for section in report.summary_sections]),
            annotations=[
                _format_score(section, is_accuracy) for section in report.summary_sections
            ],
        )
        for name, report in zip(model_names, report_list, strict=True)
    ]
    min_score = min(float(series.values.min()) for series in all_series)
    chart = SeriesChart(
        title=first_report.name if title is None else title,
        positions=section_names,
        series=all_series,
        value_limits=(min_score - 0.35 if min_score < 0 else 0, 1.19),
        value_label="Accuracy" if is_accuracy else "Spearman's correlation with the ratings",
        is_percentage=is_accuracy,
    )
    return render_chart(chart, path, ax)


def _format_score(section: Section, is_accuracy: bool) -> str:
    if section.score is None:
        return "too few known words"
    if is_accuracy:
        return f"{section.score:.0%} of {section.used:,}"
    return f"{section.score:.2f} on {section.used:,}".replace("-", "−")
