"""The matplotlib artist for a scatter's labels, leader lines, spokes and arrows.

Labels are placed on every draw, so they do not overlap after the caller resizes the figure,
changes its limits or rotates it in 3-D.
"""

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, TransformedPatchPath
from mpl_toolkits.mplot3d import Axes3D, proj3d
from numpy.typing import NDArray

from wordvane.plotting.chart_specs import MAX_LABELS, UNGROUPED, Scatter, get_marker_style
from wordvane.plotting.fonts import get_text_properties
from wordvane.plotting.label_placement import LabelLayout, place_labels
from wordvane.plotting.text import format_label

# The grid from which a crowded plot samples its label candidates, by number of dimensions.
_GRID_SHAPES = {2: (18, 30), 3: (10, 10, 10)}


class LabelArtist(Artist):
    """An artist that positions the labels, which are in `ax.texts` and are drawn after it."""

    def __init__(self, ax: Axes, chart: Scatter) -> None:
        super().__init__()
        self.set(zorder=1.8, in_layout=False)
        self._ax = ax
        self._chart = chart
        self._text_color = matplotlib.rcParams["text.color"]
        rows = range(len(chart.words)) if chart.labeled_rows is None else chart.labeled_rows
        self._requested_count = len(rows)
        self._is_crowded = len(rows) > MAX_LABELS
        self._rows = np.array(rows, np.int64)
        if self._is_crowded:
            self._rows = _sample_rows_by_grid(chart.points, self._rows)
        font_size = 10 if len(rows) <= 60 else 9 if len(rows) <= 150 else 8
        # Without a shared clip path, matplotlib computes one for each text.
        self._clip_path = TransformedPatchPath(ax.patch)
        self._texts = [self._add_label(row, font_size) for row in self._rows.tolist()]
        self._layout_cache: dict[bytes, LabelLayout] = {}
        ax.add_artist(self)

    def get_unplaced_labels(self) -> list[str]:
        """Return the labels that the last draw omitted, or none if the plot is crowded."""
        if self._is_crowded:
            return []
        return [text.get_text() for text in self._texts if not text.get_visible()]

    def draw(self, renderer: RendererBase) -> None:
        """Position the labels, and draw the lines and arrows."""
        ax, chart = self._ax, self._chart
        to_pixels = Affine2D().scale(_get_pixels_per_point(renderer))
        points = to_pixels.inverted().transform(self._project_to_pixels())
        boxes, leaders = self._compute_layout(points, renderer)
        is_placed = ~np.isnan(boxes[:, 0])
        to_axes = to_pixels + ax.transAxes.inverted()
        centers = to_axes.transform(np.nan_to_num(boxes[:, :2] + boxes[:, 2:]) / 2)
        for text, center, is_visible in zip(self._texts, centers, is_placed.tolist(), strict=True):
            text.set_position(center)
            text.set_visible(is_visible)

        spokes = [points[list(spoke)] for spoke in chart.spokes]
        spoke_colors = [get_marker_style(chart.group_ids[row]).color for row, _ in chart.spokes]
        leaders = leaders[~np.isnan(leaders[:, 0])].reshape(-1, 2, 2)
        artists: list[Artist] = [
            LineCollection(spokes, colors=spoke_colors, lw=0.7, alpha=0.3),
            LineCollection(list(leaders), colors=self._text_color, lw=0.5, alpha=0.45),
            *(self._make_arrow(points[start], points[end]) for start, end in chart.arrows),
        ]
        if chart.is_point_cloud:
            x, y = points[self._rows[is_placed]].T
            artists.append(Line2D(x, y, ls="", marker="o", ms=2.8, mew=0, color=self._text_color))
        for artist in artists:
            artist.set(figure=ax.figure, transform=to_pixels, clip_box=ax.bbox)
            artist.draw(renderer)
        if is_placed.sum() < self._requested_count:
            message = f"{is_placed.sum():,} of {len(chart.words):,} words labeled"
            counter = Text(1, 1.004, message, size=7.5, ha="right", va="bottom", alpha=0.7)
            counter.set(figure=ax.figure, transform=ax.transAxes)
            counter.draw(renderer)

    def _add_label(self, row: int, font_size: float) -> Text:
        chart = self._chart
        label = format_label(chart.words[row])
        color = np.array(to_rgb(self._text_color))
        if chart.group_ids.any() and chart.group_ids[row] != UNGROUPED:
            # Text needs more contrast than a marker, so blend with the default text color.
            group_color = np.array(to_rgb(get_marker_style(chart.group_ids[row]).color))
            color += (0.5 if chart.is_point_cloud else 0.75) * (group_color - color)
        properties = get_text_properties(label)
        properties["fontsize"] = font_size
        if row in chart.bold_rows:
            properties.update(fontsize=font_size + 1.5, fontweight="bold")
        text = Text(
            text=label,
            color=tuple(color),
            horizontalalignment="center",
            verticalalignment="center",
            zorder=4,
            in_layout=False,
            transform=self._ax.transAxes,
            clip_on=False,
            clip_path=self._clip_path,
            **properties,
        )
        self._ax.add_artist(text)
        return text

    def _make_arrow(self, start: NDArray[np.float64], end: NDArray[np.float64]) -> Artist:
        return FancyArrowPatch(
            tuple(start),
            tuple(end),
            arrowstyle="-|>",
            mutation_scale=11,
            shrinkA=4,
            shrinkB=4,
            color=self._text_color,
            alpha=0.55,
            lw=1,
        )

    def _project_to_pixels(self) -> NDArray[np.float64]:
        points = self._chart.points
        if isinstance(self._ax, Axes3D):
            points = np.column_stack(proj3d.proj_transform(*points.T, self._ax.get_proj())[:2])
        return self._ax.transData.transform(points)

    def _compute_layout(self, points: NDArray[np.float64], renderer: RendererBase) -> LabelLayout:
        scale = _get_pixels_per_point(renderer)
        for text in self._texts:
            text.set_visible(True)  # a hidden text has no extent
        text_sizes = [text.get_window_extent(renderer).size for text in self._texts]
        extents = [artist.get_window_extent(renderer).extents for artist in self._find_obstacles()]
        anchors = points[self._rows]
        sizes = np.reshape(text_sizes, (-1, 2)) / scale
        bounds = np.asarray(self._ax.bbox.extents) / scale
        obstacles = np.reshape(extents, (-1, 4)) / scale
        # Saving draws a figure twice, first for its layout, so keep the latest result.
        key = b"".join(array.round(2).tobytes() for array in (anchors, sizes, bounds, obstacles))
        if key not in self._layout_cache:
            markers = anchors if self._chart.is_point_cloud else points
            layout = place_labels(
                anchors,
                sizes=sizes,
                bounds=bounds,
                obstacles=obstacles,
                markers=None if self._is_crowded else markers,
                lines=points[np.array(self._chart.arrows, np.int64)].reshape(-1, 4),
            )
            self._layout_cache = {key: layout}
        return self._layout_cache[key]

    def _find_obstacles(self) -> list[Artist]:
        """Find the legend and the other texts that may lie inside the axes."""
        labels = set(self._texts)
        texts = [text for text in self._ax.texts if text not in labels]
        if isinstance(self._ax, Axes3D):
            for axis in (self._ax.xaxis, self._ax.yaxis, self._ax.zaxis):
                texts += [axis.label, *axis.get_ticklabels()]
        obstacles: list[Artist] = [text for text in texts if text.get_visible() and text.get_text()]
        if legend := self._ax.get_legend():
            obstacles.append(legend)
        return obstacles


def _get_pixels_per_point(renderer: RendererBase) -> float:
    return float(np.asarray(renderer.points_to_pixels(1.0)))


def _sample_rows_by_grid(points: NDArray[np.float64], rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Select the first of `rows` in each grid cell, so that sparse regions get labels too."""
    grid_shape = _GRID_SHAPES[points.shape[1]]
    selected = points[rows]
    normalized = (selected - selected.min(axis=0)) / np.maximum(np.ptp(selected, axis=0), 1e-30)
    coordinates = (normalized * grid_shape).astype(np.int64)
    cell_ids = np.ravel_multi_index(tuple(coordinates.T), grid_shape, mode="clip")
    _, first_indices = np.unique(cell_ids, return_index=True)
    # Outliers can put all other points in one cell, so always include the first rows.
    return rows[np.union1d(first_indices, np.arange(MAX_LABELS // 3))]
