"""The confusion matrix of a classifier."""

import numpy as np
from matplotlib.axes import Axes

from wordvane.classification.report import ClassificationReport
from wordvane.exceptions import SettingError
from wordvane.plotting.chart_specs import MAX_ROWS, Heatmap
from wordvane.plotting.output import render_chart
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer


def plot_confusion(
    report: ClassificationReport,
    path: PathLike | None = None,
    *,
    topn: int = 16,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a confusion matrix, with a row per expected label and a column per predicted label.

    Args:
        report: `Classifier.report`, or the result of `Classifier.evaluate`.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: The number of labels to show, up to 100. If there are more, those of the most often
            confused pairs are shown.
        title: The title of the figure. By default, it gives the accuracy.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid.
        FileError: If `path` cannot be written.
    """
    if not isinstance(report, ClassificationReport):
        raise SettingError(f"report must be a ClassificationReport, got {type(report).__name__}")
    check_integer("topn", topn, 2, MAX_ROWS)
    entries = sorted(report.confusion_entries, key=lambda e: (e[0] == e[1], -e[2]))
    ranked = list(dict.fromkeys(index for entry in entries for index in entry[:2]))
    indices = ranked[:topn] if len(ranked) > topn else sorted(ranked)
    if not indices:
        raise SettingError("report has no label that was predicted for a labeled text")
    if title is None:
        title = f"Accuracy {report.accuracy:.3f} on {report.text_count:,} texts"
        if len(ranked) > topn:
            title += f": the {topn} most confused of {len(report.labels):,} labels"
    labels = [str(report.labels[index]) for index in indices]
    chart = Heatmap(
        title=title,
        row_labels=labels,
        column_labels=labels,
        values=report.confusion_matrix[np.ix_(indices, indices)].astype(np.float64),
        value_label="Texts (row: expected label, column: predicted label)",
        color_scale="log",
    )
    return render_chart(chart, path, ax)
