"""Draw chart specifications on matplotlib axes."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import BarContainer
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d import Axes3D
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from wordvane.exceptions import SettingError
from wordvane.plotting.chart_specs import Chart, Heatmap, Scatter, SeriesChart, get_marker_style
from wordvane.plotting.figure_size import MAX_LEGEND_ROWS, estimate_side_column_widths
from wordvane.plotting.fonts import get_text_properties
from wordvane.plotting.label_artist import LabelArtist
from wordvane.plotting.text import escape_invisible, format_axis_label, format_label

type _LegendHandle = Artist | BarContainer

# With more points, SVG and PDF files rasterize the markers. Labels remain text.
_MAX_VECTOR_MARKERS = 5_000
_MAX_LINE_MARKERS = 50
_POINTS_PER_INCH = 72
_TICK_STEPS = (1, 2, 5, 10)
_LUMA_WEIGHTS = (0.3, 0.6, 0.1)


def draw_chart(chart: Chart, ax: Axes) -> None:
    """Draw `chart` on `ax`, which must be 3-D if and only if the chart is."""
    if chart.is_3d != (ax.name == "3d"):
        requirement = "must" if chart.is_3d else "must not"
        raise SettingError(
            f"ax {requirement} have projection='3d' for this figure, got projection={ax.name!r}"
        )
    match chart:
        case Scatter():
            _draw_scatter(chart, ax)
        case Heatmap():
            _draw_heatmap(chart, ax)
        case SeriesChart():
            _draw_series_chart(chart, ax)
    if chart.title:
        title = _wrap_text(chart.title, ax, font_size=12)
        properties = get_text_properties(title)
        ax.set_title(title, loc="left", pad=14, size=12, weight="bold", **properties)
    if chart.footnote:
        footnote = _wrap_text(chart.footnote, ax, font_size=8)
        ax.annotate(
            footnote,
            xy=(0, 0),
            xytext=(0, -6),
            xycoords="axes fraction" if chart.is_3d else ("axes fraction", ax.xaxis.label),
            textcoords="offset points",
            va="top",
            size=8,
            alpha=0.7,
            annotation_clip=False,
            **get_text_properties(footnote),
        )


def _draw_scatter(chart: Scatter, ax: Axes) -> None:
    point_count = len(chart.words)
    properties: dict[str, Any] = {"zorder": 2, "rasterized": point_count > _MAX_VECTOR_MARKERS}
    if chart.is_point_cloud:
        properties.update(s=max(2, 500 / point_count**0.5), lw=0, alpha=chart.opacity, zorder=1.5)
    else:
        properties.update(s=40 if point_count <= 100 else 26, ec=ax.get_facecolor(), lw=0.5)
    if chart.is_3d:
        properties["depthshade"] = False  # shading would make the group colors ambiguous
    handles, names = [], []
    for group in chart.split_by_group():
        color, marker = group.style.color, group.style.matplotlib_marker
        ax.scatter(*chart.points[group.rows].T, color=color, marker=marker, **properties)
        if group.name is not None:
            handles.append(Line2D([], [], ls="", marker=marker, color=color, mew=0, ms=7))
            names.append(group.name)
    if chart.is_3d:
        _format_3d_axes(chart, ax)
    else:
        _format_2d_axes(chart, ax)
    _add_legend(ax, handles, names)
    LabelArtist(ax, chart)


def _format_2d_axes(chart: Scatter, ax: Axes) -> None:
    for axis, label in zip((ax.xaxis, ax.yaxis), chart.axis_labels, strict=True):
        _set_axis_label(axis, label)
        axis.set_major_locator(MaxNLocator(7, steps=_TICK_STEPS))
    # Extend the data limits, because matplotlib drops margins to reach an equal aspect.
    padding = (0.05 if len(chart.words) <= 100 else 0.01) * np.ptp(chart.points, axis=0)
    ax.update_datalim([chart.points.min(axis=0) - padding, chart.points.max(axis=0) + padding])
    ax.margins(0.03)
    ax.spines[["top", "right"]].set_visible(False)
    if not chart.axis_labels[1]:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
    if chart.equal_aspect:
        ax.set_aspect("equal", adjustable="datalim")


def _format_3d_axes(chart: Scatter, ax: Axes3D) -> None:
    ax.computed_zorder = False
    for axis, label in zip((ax.xaxis, ax.yaxis, ax.zaxis), chart.axis_labels, strict=True):
        _set_axis_label(axis, label)
        axis.set_major_locator(MaxNLocator(5, steps=_TICK_STEPS))
        axis.set_pane_color((0.5, 0.5, 0.5, 0.04))
    (x_limits, y_limits, z_limits), box_aspect = chart.compute_3d_bounds()
    ax.set(xlim=x_limits, ylim=y_limits, zlim=z_limits)
    ax.set_box_aspect(box_aspect, zoom=0.97)
    ax.view_init(elev=30, azim=-65)
    if len(chart.words) <= 100:
        # A vertical line from each point to the bottom plane shows its depth.
        base_points = chart.points.copy()
        base_points[:, 2] = ax.get_zlim()[0]
        colors = [get_marker_style(group_id).color for group_id in chart.group_ids]
        segments = np.stack([chart.points, base_points], axis=1)
        stems = Line3DCollection(segments, colors=colors, lw=0.6, alpha=0.3, zorder=1)
        ax.add_collection(stems, autolim=False)


def _draw_heatmap(chart: Heatmap, ax: Axes) -> None:
    normalized, ticks = chart.normalize_values()
    image = ax.imshow(
        normalized,
        chart.colormap,
        vmin=0,
        vmax=1,
        interpolation="none",
        aspect="equal" if chart.is_square else "auto",
    )
    colorbar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
    colorbar.set_ticks(list(ticks), labels=list(ticks.values()), size=8)
    colorbar.set_label(chart.value_label, size=9.5, **get_text_properties(chart.value_label))
    colorbar.ax.spines[:].set_visible(False)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.tick_params(length=0)
    rotation = {}
    if chart.is_square or max(map(len, chart.column_labels)) > 6:
        rotation = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    tick_labels = _set_tick_labels(ax.yaxis, chart.row_labels)
    tick_labels += _set_tick_labels(ax.xaxis, chart.column_labels, **rotation)
    cell_pixels = np.divide(ax.bbox.size, normalized.shape[::-1])
    width, height = cell_pixels * _POINTS_PER_INCH / ax.figure.dpi
    _limit_font_size(tick_labels, 0.5 * min(width, height) if chart.is_square else 0.7 * height)
    if chart.is_annotated:
        is_dark = image.cmap(np.nan_to_num(normalized))[..., :3] @ _LUMA_WEIGHTS < 0.5
        annotations = [
            ax.text(
                column,
                row,
                chart.format_value(float(value)),
                ha="center",
                va="center",
                size=8,
                color="white" if is_dark[row, column] else "#222222",
                in_layout=False,
            )
            for (row, column), value in np.ndenumerate(chart.values)
        ]
        max_length = max(len(text.get_text()) for text in annotations)
        _limit_font_size(annotations, min(0.7 * height, 1.4 * width / max_length))


def _draw_series_chart(chart: SeriesChart, ax: Axes) -> None:
    position_axis, value_axis = (ax.yaxis, ax.xaxis) if chart.categories else (ax.xaxis, ax.yaxis)
    handles, annotations = [], []
    for index in range(len(chart.series)):
        handle, texts = _draw_series(chart, index, ax)
        handles.append(handle)
        annotations += texts
    if chart.categories:
        ax.set(xlim=chart.value_limits, ylim=(len(chart.categories) - 0.5, -0.5))
        ax.tick_params(axis="y", length=0)
        row_height = ax.bbox.height * _POINTS_PER_INCH / ax.figure.dpi / len(chart.categories)
        tick_labels = _set_tick_labels(position_axis, chart.categories)
        _limit_font_size(tick_labels + _draw_side_columns(chart, ax), 0.75 * row_height)
        _limit_font_size(annotations, 0.85 * chart.series_width * row_height)
    else:
        ax.set_ylim(chart.value_limits)
        position_axis.set_major_locator(MaxNLocator(integer=True, steps=_TICK_STEPS, min_n_ticks=1))
        if ticks := chart.position_ticks:
            position_axis.set_ticks(list(ticks), list(ticks.values()))
        for position, note in chart.tick_notes.items():
            transform = ax.get_xaxis_transform()
            properties = get_text_properties(note)
            ax.text(position, 0.02, note, transform=transform, ha="center", size=7.5, **properties)
    if chart.value_limits[0] < 0 < chart.value_limits[1]:
        draw_zero_line = ax.axvline if chart.categories else ax.axhline
        draw_zero_line(0, color="#999999", lw=0.8, zorder=1)
    value_axis.set_major_locator(MaxNLocator(7, steps=_TICK_STEPS))
    if chart.is_percentage:
        value_axis.set_major_formatter(lambda fraction, _: f"{100 * fraction:g}%")
    value_axis.grid(True)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    _set_axis_label(position_axis, chart.position_label)
    _set_axis_label(value_axis, chart.value_label)
    _add_legend(ax, handles, [series.name for series in chart.series])


def _draw_series(chart: SeriesChart, index: int, ax: Axes) -> tuple[_LegendHandle, list[Text]]:
    """Draw one series, and return its legend handle and its annotations."""
    series, positions = chart.series[index], chart.compute_series_positions(index)
    style = get_marker_style(index)
    color, marker = style.color, style.matplotlib_marker
    text_properties = {"size": 7.5, **get_text_properties("")}
    if series.intervals is not None:
        lows, highs = series.intervals
        if series.mark == "line":
            ax.fill_between(positions, lows, highs, color=color, alpha=0.18, lw=0)
            # A band needs two adjacent intervals, so an isolated one is drawn as a bar.
            has_interval = np.pad(~np.isnan(lows), 1)
            isolated = has_interval[1:-1] & ~has_interval[:-2] & ~has_interval[2:]
            if isolated.any():
                bar_ends = lows[isolated], highs[isolated]
                ax.vlines(positions[isolated], *bar_ends, color=color, alpha=0.3, lw=4)
        else:
            line_color = color if series.mark == "dot" else "#222222"
            ax.hlines(positions, lows, highs, color=line_color, lw=1.1, zorder=2)
    if series.mark == "bar":
        draw_bars = ax.barh if chart.categories else ax.bar
        bars = draw_bars(positions, series.values, 0.92 * chart.series_width, color=color)
        if not series.annotations:
            return bars, []
        return bars, list(ax.bar_label(bars, series.annotations, padding=3, **text_properties))
    if series.mark == "dot":
        fill = ["white" if is_hollow else color for is_hollow in series.is_hollow] or color
        dots = ax.scatter(series.values, positions, s=26, c=fill, marker=marker, ec=color, zorder=3)
        return dots, []
    line_marker = marker if len(positions) <= _MAX_LINE_MARKERS else ""
    [line] = ax.plot(positions, series.values, color=color, marker=line_marker, ms=3.5)
    return line, [
        ax.annotate(text, xy=(x, y), xytext=(0, 5), textcoords="offset points", **text_properties)
        for text, x, y in zip(series.annotations, positions, series.values, strict=False)
    ]


def _draw_side_columns(chart: SeriesChart, ax: Axes) -> list[Text]:
    annotations: list[Text] = []
    offsets = np.cumsum([0.1, *estimate_side_column_widths(chart)]) * _POINTS_PER_INCH
    for offset, (header, cells) in zip(offsets, chart.side_columns.items(), strict=False):
        for row, text in enumerate(map(format_label, [header, *cells]), start=-1):
            annotation = ax.annotate(
                text,
                xy=(1, row),
                xytext=(offset, 0),
                xycoords=("axes fraction", "data"),
                textcoords="offset points",
                annotation_clip=False,
                va="center",
                size=8,
                weight=700 if row < 0 else 400,
                **get_text_properties(text),
            )
            annotations.append(annotation)
    return annotations


def _limit_font_size(texts: Sequence[Text], max_size: float) -> None:
    """Shrink the texts that exceed their row height, as they may on the caller's axes."""
    for text in texts:
        text.set_fontsize(max(1.0, min(float(text.get_fontsize()), max_size)))


def _set_axis_label(axis: Axis, label: str) -> None:
    line_length = 60 if axis is axis.axes.xaxis else 44
    text = textwrap.fill(format_axis_label(label), line_length, max_lines=3, placeholder="…")
    axis.set_label_text(text, **get_text_properties(text))


def _set_tick_labels(axis: Axis, names: Sequence[str], **properties: Any) -> list[Text]:
    labels = [format_label(name) for name in names]
    properties |= get_text_properties("".join(labels))
    axis.set_ticks(range(len(labels)), labels, size=9.5, **properties)
    axis.set_tick_params(labelcolor=axis.label.get_color())
    return axis.get_ticklabels()


def _add_legend(ax: Axes, handles: Sequence[_LegendHandle], names: Sequence[str]) -> None:
    if not any(names):
        return
    legend = ax.legend(
        handles,
        list(map(format_label, names)),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        ncols=math.ceil(len(handles) / MAX_LEGEND_ROWS),
        fontsize=9,
        handlelength=1.2,
        borderaxespad=0,
    )
    for text in legend.get_texts():
        text.set(**get_text_properties(text.get_text()))


def _wrap_text(text: str, ax: Axes, font_size: float) -> str:
    width_pixels = ax.get_position(original=True).width * ax.figure.bbox.width
    width_points = width_pixels * _POINTS_PER_INCH / ax.figure.dpi
    line_length = max(20, int(width_points / (0.6 * font_size)))
    lines = text.split("\n")
    return "\n".join(textwrap.fill(escape_invisible(line), line_length) for line in lines)
