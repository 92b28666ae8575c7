"""Backend-independent chart specifications, which matplotlib and Plotly both render."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.plotting.text import escape_invisible, format_label_list
from wordvane.results import COMPOSED_NOTE

# Okabe and Ito's colorblind-safe palette, with dark gray for black and without yellow, which has
# too little contrast on white.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_UNGROUPED_COLOR = "#999999"
# Each marker's name in matplotlib and in Plotly. Shapes distinguish groups in grayscale too.
_MARKERS = (
    ("o", "circle"),
    ("s", "square"),
    ("^", "triangle-up"),
    ("D", "diamond"),
    ("v", "triangle-down"),
    ("P", "cross"),
    ("X", "x"),
    ("p", "pentagon"),
)
MAX_GROUPS = len(_COLORS) * len(_MARKERS)
# About this many labels fit on a page. A scatter with more points is drawn as a point cloud.
MAX_LABELS = 300
# More rows are not legible on one page.
MAX_ROWS = 100
UNGROUPED = -1
_MAX_ANNOTATED_COLUMNS = 16
_MAX_LABELED_TICKS = 10
# The number of characters of tick labels that fit along a horizontal axis.
_AXIS_CHARACTERS = 66

type Mark = Literal["bar", "line", "dot"]


class MarkerStyle(NamedTuple):
    """The color and shape of one group's markers."""

    color: str
    matplotlib_marker: str
    plotly_symbol: str


def get_marker_style(group_id: int) -> MarkerStyle:
    """Return the style of a group. It depends on `group_id` only, not on the other groups."""
    if group_id == UNGROUPED:
        color, (marker, symbol) = _UNGROUPED_COLOR, _MARKERS[0]
    else:
        color = _COLORS[group_id % len(_COLORS)]
        marker, symbol = _MARKERS[group_id % len(_MARKERS)]
    return MarkerStyle(color=color, matplotlib_marker=marker, plotly_symbol=symbol)


@dataclass(frozen=True, kw_only=True)
class Chart:
    """The base of all chart specifications. Texts are unescaped: each backend escapes them.

    Attributes:
        title: The title, if any.
        missing_words: Requested words that have no vector.
        has_composed: Whether a label marks a word as composed from n-grams.
        note: The first line of the footnote.
    """

    title: str | None
    missing_words: Sequence[str] = ()
    has_composed: bool = False
    note: str = ""

    @property
    def is_3d(self) -> bool:
        """Whether the chart needs 3-D axes."""
        return False

    @property
    def footnote(self) -> str:
        """The text below the chart."""
        lines = [escape_invisible(self.note)] if self.note else []
        if self.has_composed:
            lines.append(COMPOSED_NOTE)
        if self.missing_words:
            lines.append(f"Not in the vocabulary: {format_label_list(self.missing_words)}")
        return "\n".join(lines)


class PointGroup(NamedTuple):
    """The points of a scatter that share a marker style. A None `name` has no legend entry."""

    name: str | None
    style: MarkerStyle
    rows: NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class Scatter(Chart):
    """Labeled points in 2-D or 3-D. Earlier rows have priority for labels.

    Attributes:
        words: The label of each point.
        points: Coordinates of shape (word_count, 2) or (word_count, 3).
        axis_labels: The label of each axis. An empty label hides its axis.
        group_ids: An index into `group_names` for each point, or `UNGROUPED`.
        group_names: The legend entry of each group.
        ungrouped_name: The legend entry of `UNGROUPED` points.
        labeled_rows: The rows to label, or None for as many as fit.
        bold_rows: The rows with bold labels.
        arrows: Pairs of rows to connect with arrows.
        spokes: Pairs of rows to connect with lines, in the first row's color.
        equal_aspect: Whether all axes have the same scale.
    """

    words: Sequence[str]
    points: NDArray[np.float64]
    axis_labels: Sequence[str]
    group_ids: NDArray[np.int64]
    group_names: Sequence[str] = ()
    ungrouped_name: str | None = None
    labeled_rows: Sequence[int] | None = None
    bold_rows: Sequence[int] = ()
    arrows: Sequence[tuple[int, int]] = ()
    spokes: Sequence[tuple[int, int]] = ()
    equal_aspect: bool = True

    @property
    def is_3d(self) -> bool:
        """Whether the points have three coordinates."""
        return bool(self.points.shape[1] == 3)

    @property
    def is_point_cloud(self) -> bool:
        """Whether there are too many points to label all of them."""
        return len(self.words) > MAX_LABELS

    @property
    def opacity(self) -> float:
        """The marker opacity, which falls with density so that labels stay legible."""
        if not self.is_point_cloud:
            return 1.0
        return min(0.4, max(0.03, 30 / math.sqrt(len(self.words))))

    def compute_3d_bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Compute the axis limits, of shape (3, 2), and the box aspect, whose maximum is 1."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        spans = 1.1 * np.where(high > low, high - low, (high - low).max() or 1)
        if self.equal_aspect:
            spans = np.maximum(spans, spans.max() / 2)  # a shorter axis cannot fit its ticks
        limits = np.column_stack([low + high - spans, low + high + spans]) / 2
        return limits, spans / spans.max() if self.equal_aspect else np.ones(3)

    def split_by_group(self) -> list[PointGroup]:
        """Return each group that has at least one point."""
        names = {UNGROUPED: self.ungrouped_name, **dict(enumerate(self.group_names))}
        return [
            PointGroup(
                name=names.get(group_id),
                style=get_marker_style(group_id),
                rows=np.flatnonzero(self.group_ids == group_id),
            )
            for group_id in np.unique(self.group_ids).tolist()
        ]


@dataclass(frozen=True, kw_only=True)
class Heatmap(Chart):
    """A matrix of colored cells.

    Attributes:
        row_labels: The label of each row.
        column_labels: The label of each column.
        values: The matrix. NaN cells stay blank.
        value_label: The label of the color bar.
        color_scale: "cosine" is linear from -1 to 1, "log" is logarithmic from 0, and "quantile"
            is linear from the first quartile of `values` to their maximum.
    """

    row_labels: Sequence[str]
    column_labels: Sequence[str]
    values: NDArray[np.floating]
    value_label: str
    color_scale: Literal["cosine", "log", "quantile"]

    @property
    def is_square(self) -> bool:
        """Whether the rows and the columns have the same labels."""
        return self.row_labels == self.column_labels

    @property
    def is_annotated(self) -> bool:
        """Whether each cell shows its value as text."""
        return len(self.column_labels) <= _MAX_ANNOTATED_COLUMNS

    @property
    def colormap(self) -> str:
        """The name of a ColorBrewer color map, which is the same in both backends."""
        return "RdBu_r" if self.color_scale == "cosine" else "Blues"

    def format_value(self, value: float) -> str:
        """Format the value of a cell or of a color bar tick."""
        if self.color_scale == "log":
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        if math.isnan(value):
            return "–"
        return f"{round(value, 2):z.2f}".replace("-", "−")

    def normalize_values(self) -> tuple[NDArray[np.floating], dict[float, str]]:
        """Map `values` to [0, 1], and return them with the color bar's tick labels by position."""
        if self.color_scale == "log":
            return self._normalize_logarithmically()
        low, high = -1.0, 1.0
        if self.color_scale == "quantile":
            low = float(np.nanquantile(self.values, 0.25))
            high = float(np.nanmax(self.values)) + 1e-9
        ticks = {
            position: self.format_value(low + position * (high - low))
            for position in (0.0, 0.25, 0.5, 0.75, 1.0)
        }
        return ((self.values - low) / (high - low)).clip(0), ticks

    def _normalize_logarithmically(self) -> tuple[NDArray[np.floating], dict[float, str]]:
        max_value = max(float(self.values.max()), 1.0)
        mantissas = (1, 2, 5) if max_value < 100 else (1,)
        candidates = [mantissa * 10**exponent for exponent in range(20) for mantissa in mantissas]
        log_max = np.log1p(max_value)
        ticks = {
            float(np.log1p(tick) / log_max): f"{tick:,}"
            for tick in [0, *candidates]
            if tick <= max_value
        }
        return np.log1p(self.values) / log_max, ticks


class Series(NamedTuple):
    """One data series of a `SeriesChart`.

    Attributes:
        name: The legend entry.
        mark: How to draw the values.
        values: One value for each position.
        annotations: The text at each value.
        intervals: Lower and upper bounds of shape (2, value_count), with NaN where undefined.
        is_hollow: Whether each dot is unfilled.
    """

    name: str
    mark: Mark
    values: NDArray[np.floating]
    annotations: Sequence[str] = ()
    intervals: NDArray[np.float64] | None = None
    is_hollow: Sequence[bool] = ()


@dataclass(frozen=True, kw_only=True)
class SeriesChart(Chart):
    """A bar, line or dot chart.

    Attributes:
        positions: Category names, drawn as rows, or numeric positions on the x-axis.
        position_names: Tick labels for numeric `positions`.
        position_notes: Texts for numeric `positions`, shown above the ticks that have a name.
        position_label: The label of the position axis.
        is_time: Whether numeric `positions` are decimal years, whose ticks must be names.
        series: The data series.
        value_label: The label of the value axis.
        value_limits: The limits of the value axis, including a margin for annotations.
        is_percentage: Whether the values are fractions, to be shown as percentages.
        is_dodged: Whether the series are offset within a row, so that they do not overlap.
        side_columns: Text columns to the right of the rows, by header.
    """

    positions: Sequence[str] | NDArray[np.integer | np.floating]
    position_names: Sequence[str] = ()
    position_notes: Sequence[str] = ()
    position_label: str = ""
    is_time: bool = False
    series: Sequence[Series]
    value_label: str
    value_limits: tuple[float, float]
    is_percentage: bool = False
    is_dodged: bool = True
    side_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def categories(self) -> Sequence[str]:
        """The row labels, which are empty if `positions` is numeric."""
        return () if isinstance(self.positions, np.ndarray) else self.positions

    @property
    def series_width(self) -> float:
        """The width of one bar or dot series, where adjacent positions are 1 apart."""
        return 0.8 / max(1, sum(series.mark != "line" for series in self.series))

    @property
    def position_ticks(self) -> dict[float, str]:
        """The tick labels that fit, by numeric position. Without any, ticks are round numbers."""
        names = self.position_names
        if not names or (len(names) > _MAX_LABELED_TICKS and not self.is_time):
            return {}
        positions = np.asarray(self.positions).tolist()
        label_length = max(map(len, [*names, *self.position_notes]))
        min_gap = (positions[-1] - positions[0]) * (label_length + 1) / _AXIS_CHARACTERS
        ticks = {positions[0]: names[0]}
        for position, name in zip(positions, names, strict=True):
            if position - next(reversed(ticks)) >= min_gap:
                ticks[position] = name
        return ticks

    @property
    def tick_notes(self) -> dict[float, str]:
        """The `position_notes` at the positions of `position_ticks`."""
        notes = zip(np.asarray(self.positions).tolist(), self.position_notes, strict=False)
        ticks = self.position_ticks
        return {position: note for position, note in notes if position in ticks}

    def compute_series_positions(self, series_index: int) -> NDArray[np.integer | np.floating]:
        """Compute the positions of one series, offset so that bars and dots do not overlap."""
        centers = np.arange(len(self.categories)) if self.categories else np.asarray(self.positions)
        if self.series[series_index].mark == "line" or not self.is_dodged:
            return centers
        return centers + self.series_width * (series_index + 0.5) - 0.4
