"""Render a chart to axes, to a file or to a notebook."""

import dataclasses
import functools
import html
import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from wordvane.exceptions import SettingError
from wordvane.io.atomic import atomic_write, check_writable
from wordvane.plotting.chart_specs import Chart
from wordvane.plotting.figure_size import compute_figure_size
from wordvane.plotting.fonts import find_unrenderable_texts
from wordvane.plotting.label_artist import LabelArtist
from wordvane.plotting.matplotlib_backend import draw_chart
from wordvane.plotting.plotly_backend import render_html
from wordvane.plotting.text import format_label_list
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike

# The `savefig` metadata of each static format. Omitting timestamps makes the files reproducible.
_STATIC_FORMAT_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_DPI = 200
_LIBRARY_STYLE = {
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "text.color": "#222222",
    "axes.edgecolor": "#bbbbbb",
    "axes.labelcolor": "#222222",
    "axes.labelsize": 9.5,
    "grid.color": "#e8e8e8",
    "figure.constrained_layout.h_pad": 0.15,
    "figure.constrained_layout.w_pad": 0.15,
    **{f"{axis}tick.color": "#bbbbbb" for axis in "xy"},
    **{f"{axis}tick.labelcolor": "#666666" for axis in "xy"},
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
}
# Keep labels as searchable, editable text, and make SVG element ids deterministic.
_EXPORT_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "wordvane", "pdf.fonttype": 42}
# matplotlib reads these settings from the global rcParams only.
_rc_params_lock = threading.RLock()


def check_figure_path(path: PathLike | None) -> str | None:
    """Check that a figure can be written to `path`, and return its format (None for no path)."""
    if path is None:
        return None
    file_format = Path(str(path)).suffix.lower().removeprefix(".")
    if file_format not in (*_STATIC_FORMAT_METADATA, "html"):
        raise SettingError(f"figure path must end in .png, .svg, .pdf or .html, got {str(path)!r}")
    check_writable(path)
    return file_format


def render_chart(chart: Chart, path: PathLike | None, ax: Axes | None) -> Axes:
    """Draw `chart`, and save it if `path` is given.

    Args:
        chart: The chart to draw.
        path: The output file, or None.
        ax: Axes to draw on in the caller's style, or None for a new figure in the library's style.
    """
    file_format = check_figure_path(path)
    if ax is not None and not isinstance(ax, Axes):
        raise SettingError(f"ax must be a matplotlib Axes, got {type(ax).__name__}")
    chart = dataclasses.replace(chart, title=None if chart.title is None else str(chart.title))
    with _apply_style(use_library_style=ax is None):
        if ax is None:
            # pyplot would select a GUI backend, and keep a reference to the figure.
            figure = Figure(compute_figure_size(chart), layout="compressed")
            ax = figure.add_subplot(projection="3d" if chart.is_3d else None)
            html_chart = chart if file_format == "html" else None
            display = functools.partial(_build_mime_bundle, ax, html_chart)
            ax._repr_mimebundle_ = display  # type: ignore[attr-defined]
        draw_chart(chart, ax)
    if path is not None and file_format == "html":
        with atomic_write(path) as file:
            file.write(render_html(chart).encode())
    elif path is not None:
        save_figure(ax, path)
    return ax


def save_figure(ax: Axes, path: PathLike) -> None:
    """Save the whole figure that contains `ax`, for example after modifying it.

    Unlike `savefig`, this keeps words as text in SVG and PDF files, writes the same bytes each
    time, and leaves an existing file intact on failure. It warns about labels that do not fit and
    about characters that no installed font has.

    Args:
        ax: Any axes of the figure.
        path: The output file, ending in .png, .svg or .pdf.

    Raises:
        SettingError: If `path` has another extension.
        FileError: If the file cannot be written.
    """
    file_format = check_figure_path(path)
    if file_format not in _STATIC_FORMAT_METADATA:
        raise SettingError(
            f"save_figure path must end in .png, .svg or .pdf, got {str(path)!r}; "
            "pass an .html path to the plot function instead"
        )
    with atomic_write(path) as file:
        figure = _write_figure(ax, file, file_format)
    artists = figure.findobj(LabelArtist)
    if unplaced := [label for artist in artists for label in artist.get_unplaced_labels()]:
        warn(
            f"omitted labels that do not fit: {format_label_list(unplaced)}; "
            "an .html figure shows more labels when zoomed in"
        )
    texts = dict.fromkeys(text.get_text() for text in figure.findobj(Text) if text.get_visible())
    if file_format != "svg" and (unrenderable := find_unrenderable_texts(texts)):
        warn(
            f"no installed font has glyphs for {format_label_list(unrenderable)}; "
            "install one, or save as .svg or .html"
        )


@contextmanager
def _apply_style(*, use_library_style: bool) -> Iterator[None]:
    styles: list[Any] = ["default", _LIBRARY_STYLE] if use_library_style else []
    styles.append(_EXPORT_STYLE)
    with _rc_params_lock, matplotlib.style.context(styles), warnings.catch_warnings():
        # `save_figure` gives one warning instead of one for each character.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        yield


def _write_figure(ax: Axes, file: BinaryIO, file_format: str) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    metadata = _STATIC_FORMAT_METADATA[file_format]
    # Only the axes that `render_chart` created have this attribute.
    with _apply_style(use_library_style=hasattr(ax, "_repr_mimebundle_")):
        figure.savefig(file, format=file_format, dpi=_DPI, metadata=metadata)
    return figure


def _build_mime_bundle(
    ax: Axes, html_chart: Chart | None, **_: object
) -> tuple[dict[str, str | bytes], dict[str, dict[str, int]]]:
    """Build IPython's display data and metadata: `html_chart` in an iframe, or else a PNG."""
    if html_chart is not None:
        page = html.escape(render_html(html_chart))
        style = "width: 100%; height: 640px; border: 0"
        return {"text/html": f'<iframe srcdoc="{page}" style="{style}"></iframe>'}, {}
    buffer = io.BytesIO()
    display_width = round(_write_figure(ax, buffer, "png").get_figwidth() * _DPI / 2)
    return {"image/png": buffer.getvalue()}, {"image/png": {"width": display_width}}
