"""Render chart specifications as self-contained interactive HTML pages, with Plotly."""

import base64
import html
import textwrap
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import plotly.io
from numpy.typing import NDArray
from plotly.colors import get_colorscale

from wordvane.plotting.chart_specs import (
    MAX_LABELS,
    Chart,
    Heatmap,
    PointGroup,
    Scatter,
    SeriesChart,
    get_marker_style,
)
from wordvane.plotting.text import escape_invisible, format_axis_label, format_label

# An object of Plotly's JSON schema, such as a trace or a layout.
type _Spec = dict[str, Any]

# SVG markers are sharper than WebGL's and need no GPU, but are slow beyond this count.
_MAX_SVG_MARKERS = 5_000
_MAX_LEGEND_LINE_LENGTH = 28
# Three significant digits, without trailing zeros. Larger values keep their integer digits.
_HOVER_FORMAT, _LARGE_HOVER_FORMAT = ".3~r", ",.1~f"
_MIN_LARGE_VALUE = 100
_AXIS_DEFAULTS = {"automargin": True, "zeroline": False, "gridcolor": "#eeeeee"}
_BUTTONS_2D = ["zoom2d", "pan2d", "resetScale2d"]
_BUTTONS_3D = ["pan3d", "tableRotation", "resetCameraLastSave3d"]
_SYMBOLS_3D = ("circle", "square", "diamond", "cross")
_CAMERA = {
    "eye": {"x": 0.9, "y": -1.9, "z": 1.1},
    "center": {"x": 0, "y": 0, "z": -0.1},
    "up": {"x": 0, "y": 0, "z": 1},
    "projection": {"type": "orthographic"},
}
# Plotly interprets tags, templates and TeX in text, but renders a numeric entity literally.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "&<>%$"}


def render_html(chart: Chart) -> str:
    """Render `chart` as an HTML page that makes no network requests."""
    scripts: tuple[str, ...] = ()
    match chart:
        case Scatter():
            traces = [_build_scatter_trace(chart, group) for group in chart.split_by_group()]
            layout = _build_scatter_layout(chart)
            scripts = ("placement.js", "overlay.js")
        case Heatmap():
            traces, layout = [_build_heatmap_trace(chart)], _build_heatmap_layout(chart)
        case SeriesChart():
            indices = range(len(chart.series))
            traces = [trace for index in indices for trace in _build_series_traces(chart, index)]
            layout = _build_series_layout(chart)
    default_layout = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#222222"},
        "margin": {"l": 20, "r": 20, "t": 30, "b": 20},
        "hovermode": "closest",
        "hoverlabel": {"namelength": -1},
        "dragmode": "turntable" if chart.is_3d else "pan",
    }
    config = {
        "modeBarButtons": [_BUTTONS_3D if chart.is_3d else _BUTTONS_2D],
        "displaylogo": False,
        "scrollZoom": True,
        "typesetMath": False,
    }
    plot_html = plotly.io.to_html(
        {"data": traces, "layout": default_layout | layout},
        config,
        full_html=False,
        validate=False,
        div_id="plot",
    )
    return Template(_read_resource("page.html")).substitute(
        name=html.escape(escape_invisible(chart.title or "Word vectors")),
        title=html.escape("\n".join(map(escape_invisible, (chart.title or "").split("\n")))),
        note=html.escape(chart.footnote),
        script="".join(map(_read_resource, scripts)),
        plot=plot_html,
    )


def _build_scatter_trace(chart: Scatter, group: PointGroup) -> _Spec:
    point_count, symbol = len(chart.words), group.style.plotly_symbol
    trace_type = "scattergl" if point_count > _MAX_SVG_MARKERS else "scatter"
    size = 9.0 if point_count <= 100 else 6 if point_count <= _MAX_SVG_MARKERS else 3
    if chart.is_3d:
        # 3-D traces support fewer symbols, and draw them larger.
        trace_type, size = "scatter3d", 0.6 * size
        symbol = symbol if symbol in _SYMBOLS_3D else "circle"
    coordinates = zip("xyz", chart.points[group.rows].T, strict=False)
    return {
        "type": trace_type,
        "mode": "markers",
        **{axis: _encode_typed_array(values) for axis, values in coordinates},
        "text": [format_label(chart.words[row]) for row in group.rows.tolist()],
        "customdata": group.rows.tolist(),
        "hoverinfo": "none",
        "name": "" if group.name is None else _format_legend_label(group.name),
        "showlegend": group.name is not None,
        "marker": {
            "color": group.style.color,
            "symbol": symbol,
            "size": size,
            "opacity": chart.opacity,
        },
    }


def _build_scatter_layout(chart: Scatter) -> _Spec:
    axes = {
        f"{axis}axis": _build_axis(label) | {"visible": bool(label), "automargin": False}
        for axis, label in zip("xyz", chart.axis_labels, strict=False)
    }
    layout: _Spec = {
        "showlegend": bool(chart.group_names),
        "legend": {"itemsizing": "constant" if chart.is_point_cloud else "trace"},
        # overlay.js computes pixel positions from the margins, so Plotly must not expand them.
        # The script itself widens the right margin to fit the rendered legend.
        "margin": {"l": 64, "r": 30, "t": 30, "b": 64, "autoexpand": False},
        # Read by overlay.js.
        "meta": {
            "isColored": bool(chart.group_ids.any()),
            "labeled": chart.labeled_rows,
            "bold": list(chart.bold_rows),
            "arrows": chart.arrows,
            "spokes": chart.spokes,
            "isCloud": chart.is_point_cloud,
            "maxLabels": MAX_LABELS,
        },
    }
    if not chart.is_3d:
        axes["yaxis"]["scaleanchor"] = "x" if chart.equal_aspect else False
        return layout | axes
    all_limits, box_aspect = chart.compute_3d_bounds()
    for spec, label, limits in zip(axes.values(), chart.axis_labels, all_limits, strict=True):
        # A 3-D scene does not decode entities, so a word joiner disables tags instead.
        title = format_axis_label(label).replace("<", "<\u2060")
        spec.update(title={"text": title}, range=limits.tolist())
    ratios = (2 * box_aspect / np.linalg.norm(box_aspect)).tolist()
    scene: _Spec = {"aspectratio": dict(zip("xyz", ratios, strict=True)), "camera": _CAMERA}
    return layout | {"scene": axes | scene}


def _build_heatmap_trace(chart: Heatmap) -> _Spec:
    normalized, ticks = chart.normalize_values()
    return {
        "type": "heatmap",
        "x": list(range(len(chart.column_labels))),
        "y": list(range(len(chart.row_labels))),
        "z": normalized.round(4).tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": get_colorscale(chart.colormap),
        "colorbar": {
            "title": {"text": _escape_label(chart.value_label), "side": "right"},
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "outlinewidth": 0,
        },
        "text": [list(map(chart.format_value, row)) for row in chart.values.tolist()],
        "texttemplate": "%{text}" if chart.is_annotated else "",
        "hovertemplate": "%{y}, %{x}: %{text}<extra></extra>",
    }


def _build_heatmap_layout(chart: Heatmap) -> _Spec:
    x_axis = _build_category_axis(chart.column_labels)
    x_axis.update(constrain="domain", tickangle=-90 if chart.is_square else "auto")
    y_axis = _build_category_axis(chart.row_labels)
    y_axis.update(constrain="domain", autorange="reversed")
    y_axis["scaleanchor"] = "x" if chart.is_square else False
    return {"xaxis": x_axis, "yaxis": y_axis}


def _build_series_layout(chart: SeriesChart) -> _Spec:
    value_axis = _build_axis(chart.value_label)
    value_axis["hoverformat"] = _choose_hover_format(chart.value_limits)
    if chart.is_percentage:
        value_axis.update(tickformat=".0%", hoverformat=".1%")
    value_axis.update(range=chart.value_limits, zeroline=True, zerolinecolor="#999999")
    position_axis = _build_axis(chart.position_label) | {"showgrid": False, "hoverformat": ".6~r"}
    if ticks := chart.position_ticks:
        notes = chart.tick_notes
        tick_labels = [
            _escape_label(name) + (f"<br>{_escape_label(notes[position])}" if notes else "")
            for position, name in ticks.items()
        ]
        position_axis.update(tickvals=list(ticks), ticktext=tick_labels)
    if chart.categories:
        position_axis |= _build_category_axis(chart.categories)
        position_axis["range"] = [len(chart.categories) - 0.5, -0.5]
    position_key, value_key = ("yaxis", "xaxis") if chart.categories else ("xaxis", "yaxis")
    return {
        value_key: value_axis,
        position_key: position_axis,
        "showlegend": any(series.name for series in chart.series),
        "scattermode": "group" if chart.is_dodged else "overlay",
    }


def _build_series_traces(chart: SeriesChart, index: int) -> list[_Spec]:
    """Build the trace of one series, preceded by its confidence band if it has one."""
    series, style = chart.series[index], get_marker_style(index)
    if chart.categories:
        position_key, value_key, positions = "y", "x", list(range(len(series.values)))
    else:
        position_key, value_key, positions = "x", "y", np.asarray(chart.positions).tolist()
    hover_columns = [
        [f"{_escape_label(header)}: {_escape_label(cell)}" for cell in cells]
        for header, cells in chart.side_columns.items()
    ]
    symbol = style.plotly_symbol
    symbols = [f"{symbol}-open" if is_hollow else symbol for is_hollow in series.is_hollow]
    trace: _Spec = {
        "type": "bar" if series.mark == "bar" else "scatter",
        "mode": "markers" if series.mark == "dot" else "lines+markers+text",
        "orientation": "h" if chart.categories else "v",
        position_key: positions,
        value_key: series.values.tolist(),
        "name": _format_legend_label(series.name),
        "legendgroup": str(index),
        "offsetgroup": str(index if chart.categories else 0),
        "text": list(series.annotations),
        "hovertext": list(map("<br>".join, zip(*hover_columns, strict=True))),
        "textposition": "outside" if series.mark == "bar" else "top center",
        "marker": {
            "color": style.color,
            "symbol": symbols or symbol,
            "size": 9 if series.mark == "dot" else 6,
        },
    }
    if series.intervals is None:
        return [trace]
    if series.mark != "line":
        below, above = np.abs(series.intervals - series.values).tolist()
        color = style.color if series.mark == "dot" else "#222222"
        trace["error_x"] = {"array": above, "arrayminus": below, "width": 0, "color": color}
        return [trace]
    lows, highs = np.where(np.isnan(series.intervals), series.values, series.intervals).tolist()
    band = {
        "x": positions + positions[::-1],
        "y": lows + highs[::-1],
        "mode": "none",
        "fill": "toself",
        "fillcolor": style.color,
        "opacity": 0.18,
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": str(index),
    }
    return [band, trace]


def _build_axis(label: str) -> _Spec:
    return _AXIS_DEFAULTS | {"title": {"text": format_axis_label(label).translate(_ENTITIES)}}


def _build_category_axis(names: Sequence[str]) -> _Spec:
    """Build an axis keyed by index, because distinct names can have equal labels."""
    return _AXIS_DEFAULTS | {
        "type": "category",
        "showgrid": False,
        "ticklabelstandoff": 4,
        "labelalias": {str(index): _escape_label(name) for index, name in enumerate(names)},
    }


def _choose_hover_format(limits: tuple[float, float]) -> str:
    return _LARGE_HOVER_FORMAT if max(map(abs, limits)) >= _MIN_LARGE_VALUE else _HOVER_FORMAT


def _format_legend_label(name: str) -> str:
    """Escape `name` and wrap it, so that the legend leaves room for the plot."""
    lines = textwrap.wrap(format_label(name), _MAX_LEGEND_LINE_LENGTH, drop_whitespace=False)
    return "<br>".join(line.translate(_ENTITIES) for line in lines)


def _escape_label(word: str) -> str:
    return format_label(word).translate(_ENTITIES)


def _encode_typed_array(values: NDArray[np.floating]) -> _Spec:
    """Encode `values` as base64 float32, which is a third of the size of JSON numbers."""
    return {"dtype": "f4", "bdata": base64.b64encode(values.astype("<f4").tobytes()).decode()}


def _read_resource(name: str) -> str:
    return files("wordvane.plotting").joinpath("web", name).read_text(encoding="utf-8")
