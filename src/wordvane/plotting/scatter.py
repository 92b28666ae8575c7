"""The labeled scatter plot of a projection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.plotting.chart_specs import UNGROUPED, Scatter
from wordvane.plotting.output import render_chart
from wordvane.plotting.text import format_label_list, has_composed_marker
from wordvane.plotting.validation import check_group_count, check_result_type
from wordvane.projection.clustering import Cluster
from wordvane.projection.projection import Projection
from wordvane.results import mark_composed_words
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.vectors.query_validation import to_unique_words, to_word_list

# Words by group name, a group name by word, or clusters. A name is any hashable value.
Groups = Mapping[Any, Any] | Sequence[Cluster]

# The string forms of None, NaN and pandas.NA.
_MISSING_VALUE_STRINGS = ("None", "nan", "<NA>")


def plot(
    projection: Projection,
    path: PathLike | None = None,
    *,
    groups: Groups | None = None,
    labels: Iterable[str] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a projection as a scatter plot in 1-D, 2-D or 3-D, with non-overlapping labels.

    Out-of-vocabulary words that were requested for the projection are listed below the figure.

    Args:
        projection: A result of `project`. Of more than three dimensions, the first two are drawn.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        groups: The groups by which to color the words: a mapping from each group's name to its
            words, a mapping from each word to its group, or a result of `clusters`.
        labels: The only words to label. By default, up to 300 words are all labeled. With more
            words, those whose labels fit are labeled, earlier words first.
        title: The title of the figure.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, a word is in two groups, or there are more than
            56 groups.
        FileError: If `path` cannot be written.
    """
    check_result_type("projection", projection, Projection, "project")
    chart = build_scatter(projection, groups=groups, title=title)
    if labels is not None:
        rows = _find_rows(projection, to_unique_words(labels), "labels")
        chart = replace(chart, labeled_rows=list(dict.fromkeys(rows.values())))
    return render_chart(chart, path, ax)


def build_scatter(
    projection: Projection, *, groups: Groups | None = None, title: str | None = None
) -> Scatter:
    """Build the chart specification of `projection`, with `groups` as in `plot`."""
    points = np.asarray(projection.coordinates, np.float64)
    if not np.isfinite(points).all():
        raise SettingError("projection.coordinates contains NaN or infinity")
    axis_labels, equal_aspect = list(projection.axis_labels), projection.method != "axes"
    if points.shape[1] == 1:
        # Use the rank as the y coordinate, so that each word has its own row.
        points = np.column_stack([points, points[:, 0].argsort(kind="stable").argsort()])
        axis_labels, equal_aspect = [*axis_labels, ""], False
    elif points.shape[1] > 3:
        points, axis_labels = points[:, :2], axis_labels[:2]
    group_names, group_ids = _assign_groups(projection, groups)
    return Scatter(
        title=title,
        missing_words=projection.missing,
        words=mark_composed_words(projection.words, projection.composed),
        has_composed=bool(projection.composed) or has_composed_marker(axis_labels),
        points=points,
        axis_labels=axis_labels,
        group_ids=group_ids,
        group_names=group_names,
        equal_aspect=equal_aspect,
    )


def _assign_groups(
    projection: Projection, groups: Groups | None
) -> tuple[list[str], NDArray[np.int64]]:
    """Return the group names and each point's group id.

    A group without points keeps its id, so that colors do not depend on the vocabulary.
    """
    if isinstance(groups, list | tuple) and all(isinstance(group, Cluster) for group in groups):
        groups = {cluster.name: cluster.words for cluster in groups}
    if groups is None or (isinstance(groups, Mapping) and not groups):
        return [], np.zeros(len(projection.words), np.int64)
    if not isinstance(groups, Mapping):
        # A list of names would be misaligned after each out-of-vocabulary word.
        raise SettingError(
            "groups must map names to lists of words, or words to names, got "
            f"{type(groups).__name__}; for one name per word, pass dict(zip(words, names))"
        )
    if any(isinstance(value, Iterable) and not isinstance(value, str) for value in groups.values()):
        pairs = [(word, name) for name, words in groups.items() for word in to_word_list(words)]
        names = list(groups)
    else:
        pairs = [(word, name) for word, name in groups.items() if not _is_missing_value(name)]
        names = list(dict.fromkeys(name for _, name in pairs))
    check_group_count("groups", len(names))
    grouped_words = [word for word, _ in pairs]
    if not any(word in projection for word in grouped_words):
        raise SettingError(
            f"none of the words in groups is in the projection: {format_label_list(grouped_words)}"
        )
    rows = _find_rows(projection, grouped_words, "groups")
    ids_by_name = {name: group_id for group_id, name in enumerate(names)}
    group_ids = np.full(len(projection), UNGROUPED)
    for word, name in pairs:
        if word not in rows:
            continue
        previous_id = group_ids[rows[word]]
        if previous_id not in (UNGROUPED, ids_by_name[name]):
            raise SettingError(f"groups has {word!r} in both {names[previous_id]!r} and {name!r}")
        group_ids[rows[word]] = ids_by_name[name]
    return list(map(str, names)), group_ids


def _is_missing_value(value: object) -> bool:
    return not isinstance(value, str) and str(value) in _MISSING_VALUE_STRINGS


def _find_rows(projection: Projection, words: list[str], parameter: str) -> dict[str, int]:
    """Find the rows of `words`, and warn about those that the projection did not request."""
    rows = {word: row for word in words if (row := projection.find(word)) is not None}
    if absent := [word for word in words if word not in rows and word not in projection.missing]:
        preview = format_label_list(absent)
        warn(Option(parameter), f" has words that are not in the projection: {preview}")
    return rows
