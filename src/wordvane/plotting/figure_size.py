"""Choose the size of a figure from its content. All lengths are in inches."""

import math
from collections.abc import Sequence

import numpy as np

from wordvane.plotting.chart_specs import MAX_LABELS, Chart, Heatmap, Scatter, SeriesChart
from wordvane.plotting.text import format_label

MAX_LEGEND_ROWS = 28
_CHARACTER_WIDTH = 0.08


def compute_figure_size(chart: Chart) -> tuple[float, float]:
    """Compute the width and height. The figure grows with its content, at a fixed font size."""
    match chart:
        case Scatter():
            width, height = _compute_scatter_size(chart)
            return width + estimate_legend_width(chart.group_names), height
        case Heatmap():
            return _compute_heatmap_size(chart)
        case SeriesChart():
            return _compute_series_chart_size(chart)
    raise TypeError(f"unsupported chart type {type(chart).__name__}")


def estimate_side_column_widths(chart: SeriesChart) -> list[float]:
    """Estimate the width of each of `chart.side_columns`."""
    return [
        0.15 + 0.8 * _estimate_text_width([header, *texts])
        for header, texts in chart.side_columns.items()
    ]


def estimate_legend_width(names: Sequence[str]) -> float:
    """Estimate the width of a legend, which is omitted if all `names` are empty."""
    if not any(names):
        return 0.0
    return math.ceil(len(names) / MAX_LEGEND_ROWS) * (0.4 + _estimate_text_width(names))


def _compute_scatter_size(chart: Scatter) -> tuple[float, float]:
    points = chart.points if chart.labeled_rows is None else chart.points[list(chart.labeled_rows)]
    label_count = len(points)
    if chart.is_3d:
        zoom = min(max(1.0, math.sqrt(label_count / 60)), 1.5)
        return 7.4 * zoom, 6.8 * zoom
    if not chart.axis_labels[1]:
        return 7.2, 1.5 + 0.2 * min(max(label_count, 5), 100)
    spans = np.ptp(chart.points, axis=0) + 1e-30
    aspect = float(np.clip(spans[0] / spans[1], 1.1, 1.7)) if chart.equal_aspect else 1.35
    area = 80.0 if label_count > MAX_LABELS else 32.0
    if 20 < label_count <= MAX_LABELS:
        # Grow the area until the median distance to a fifth-nearest point is about half an inch.
        axis_scales = np.array([aspect**0.5, aspect**-0.5]) / spans
        scaled = points * (axis_scales.min() if chart.equal_aspect else axis_scales)
        distances = np.linalg.norm(scaled[:, np.newaxis] - scaled, axis=2)
        spacing = np.median(np.sort(distances)[:, 5])
        area = float(np.clip((0.55 / (spacing + 1e-9)) ** 2, area, max(area, 0.75 * label_count)))
    return math.sqrt(area * aspect) + 0.6, math.sqrt(area / aspect) + 0.8


def _compute_heatmap_size(chart: Heatmap) -> tuple[float, float]:
    row_count, label_width = len(chart.row_labels), _estimate_text_width(chart.row_labels)
    if not chart.is_square:
        width = 0.6 * len(chart.column_labels) + label_width + 1.6
        return max(width, 5.5), 0.21 * row_count + 2
    cell_size = min(max(6 / row_count, 0.21), 0.55)
    side = max(row_count * cell_size, 2.5) + label_width
    return side + 1.3, side + 0.5


def _compute_series_chart_size(chart: SeriesChart) -> tuple[float, float]:
    legend_width = estimate_legend_width([series.name for series in chart.series])
    if not chart.categories:
        return 6.5 + legend_width, 4.5 if chart.note else 4.0
    side_width = sum(estimate_side_column_widths(chart))
    axes_width = 3.4 if side_width else 5.2
    width = axes_width + _estimate_text_width(chart.categories) + legend_width + side_width
    row_height = 0.1 + 0.14 * (len(chart.series) if chart.is_dodged else 1)
    height = 1.3 + len(chart.categories) * row_height
    return width, max(height, 2.4) + (0.4 if chart.note else 0.0)


def _estimate_text_width(texts: Sequence[str]) -> float:
    return _CHARACTER_WIDTH * max((len(format_label(text)) for text in texts), default=0)
