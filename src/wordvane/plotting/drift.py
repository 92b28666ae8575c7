"""The semantic change of one word across a sequence of models."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.model_analysis.alignment import align, compute_baseline_cosine
from wordvane.numerics.dense import normalize_rows
from wordvane.plotting.chart_specs import UNGROUPED, Chart, Heatmap, Scatter
from wordvane.plotting.output import check_figure_path, render_chart
from wordvane.plotting.scatter import build_scatter
from wordvane.plotting.text import format_label
from wordvane.plotting.validation import split_named_items
from wordvane.projection.projection import project
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors

# A trajectory through more models crosses itself and its labels.
_MAX_SCATTER_MODELS = 3
_DEFAULT_SCATTER_NEIGHBORS = 8
_DEFAULT_HEATMAP_NEIGHBORS = 4


def plot_drift(
    models: Mapping[str, Vectors],
    word: str,
    path: PathLike | None = None,
    *,
    topn: int | None = None,
    within: int | Iterable[str] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the nearest neighbors of a word change across two or more models.

    Two or three models give a scatter plot, aligned to the last model. A neighbor has the color
    and the position from its model, or is gray if several models share it. More models give a heat
    map of the word's cosine with each neighbor, earliest first.

    A footnote compares the word's cosine with its last position to that of words of similar
    frequency. A model without the word is omitted, even if it can compose it from n-grams.

    Args:
        models: The models by name, in chronological order.
        word: The word to follow.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: The number of neighbors from each model. The default is 8 for a scatter plot and 4
            for a heat map.
        within: Restrict the neighbors to these words, or to this many of the first words.
        title: The title of the figure. By default, it names `word`.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are fewer than two models.
        UnknownWordError: If no model has `word`.
        FileError: If `path` cannot be written.
    """
    check_figure_path(path)
    names, model_list = split_named_items("models", models, Vectors)
    if len(model_list) < 2:
        raise SettingError(f"models must have at least 2 entries, got {len(model_list)}")
    is_scatter = len(model_list) <= _MAX_SCATTER_MODELS
    if topn is None:
        topn = _DEFAULT_SCATTER_NEIGHBORS if is_scatter else _DEFAULT_HEATMAP_NEIGHBORS
    check_integer("topn", topn, 1)
    indices = [index for index, model in enumerate(model_list) if _is_trained_word(model, word)]
    if not indices:
        raise model_list[-1].vocabulary.make_unknown_word_error(word)
    within = to_word_list(within) if isinstance(within, Iterable) else within
    labels = [f"{word} ({name})" for name in names]
    last_index = indices[-1]
    last_model = model_list[last_index]
    neighbors: dict[int, list[str]] = {}
    aligned_rows: dict[int, NDArray[np.float32]] = {}
    comparisons: list[str] = []
    for index in indices:
        model = model_list[index]
        nearest = model.neighbors([word], topn, within=within)[0]
        neighbors[index] = [neighbor.word for neighbor in nearest]
        aligned = model if index == last_index else align(model, last_model)
        aligned_rows[index] = normalize_rows(aligned[[word, *neighbors[index]]])
        if index != last_index:
            cosine = last_model.similarity(word, aligned_rows[index][0])
            baseline = compute_baseline_cosine(aligned, last_model, word)
            explanation = "" if comparisons else " is typical at this frequency"
            comparisons.append(f"{cosine:.2f} in {names[index]} ({baseline:.2f}{explanation})")
    chart: Chart
    if is_scatter:
        chart = _build_trajectory(names, labels, neighbors, aligned_rows)
    else:
        chart = _build_neighbor_heatmap(names, word, neighbors, model_list)
    chart = replace(
        chart,
        title=f"The drift of {format_label(word)}" if title is None else title,
        missing_words=[label for index, label in enumerate(labels) if index not in indices],
        # A projection of few words exaggerates any displacement, so report its true size.
        note=f"Cosine with {labels[last_index]}: {'; '.join(comparisons)}" if comparisons else "",
    )
    return render_chart(chart, path, ax)


def _is_trained_word(model: Vectors, word: str) -> bool:
    return word in model and not model.composed([word])


def _build_trajectory(
    names: list[str],
    labels: list[str],
    neighbors: dict[int, list[str]],
    aligned_rows: dict[int, NDArray[np.float32]],
) -> Scatter:
    """Build the scatter plot. By model index, `aligned_rows` has the word, then its `neighbors`."""
    vectors_by_neighbor: dict[str, dict[int, NDArray[np.float32]]] = {}
    for index, words in neighbors.items():
        for word, vector in zip(words, aligned_rows[index][1:], strict=True):
            vectors_by_neighbor.setdefault(word, {})[index] = vector
    points = [rows[0] for rows in aligned_rows.values()]
    group_ids = list(neighbors)
    for vectors_by_model in vectors_by_neighbor.values():
        points.append(np.mean(list(vectors_by_model.values()), axis=0))
        group_ids.append(min(vectors_by_model) if len(vectors_by_model) == 1 else UNGROUPED)
    point_labels = [*(labels[index] for index in neighbors), *vectors_by_neighbor]
    return replace(
        build_scatter(project(np.array(points), point_labels)),
        group_ids=np.array(group_ids),
        group_names=names,
        ungrouped_name="several",
        bold_rows=range(len(neighbors)),
        arrows=list(pairwise(range(len(neighbors)))),
    )


def _build_neighbor_heatmap(
    names: list[str], word: str, neighbors: dict[int, list[str]], models: list[Vectors]
) -> Heatmap:
    row_words = list(dict.fromkeys(neighbor for words in neighbors.values() for neighbor in words))
    if not row_words:
        raise SettingError(f"word {word!r} has no neighbors in any model")
    cosines = np.full((len(row_words), len(names)), np.nan)
    for index in neighbors:
        model = models[index]
        word_row = model.vocabulary.row(word)
        for row, neighbor in enumerate(row_words):
            # In a lowercased model, another model's neighbor `Bank` resolves to `bank` itself.
            if _is_trained_word(model, neighbor) and model.vocabulary.row(neighbor) != word_row:
                cosines[row, index] = model.similarity(word, neighbor)
    # Sort the rows by the soft argmax of their cosines, so that a drift forms a diagonal.
    weights = np.nan_to_num(np.exp(20 * cosines))
    order = np.argsort(weights @ np.arange(len(names)) / weights.sum(axis=1), kind="stable")
    return Heatmap(
        title=None,
        row_labels=[row_words[row] for row in order],
        column_labels=names,
        values=cosines[order],
        value_label=f"Cosine with {format_label(word)}",
        color_scale="quantile",
    )
