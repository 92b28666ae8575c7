"""Scatter plots of nearest neighbors and of analogy offsets.

Both project unit-length vectors, so that distances reflect cosine similarity.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import normalize_rows
from wordvane.plotting.output import render_chart
from wordvane.plotting.scatter import build_scatter
from wordvane.plotting.text import format_label_list
from wordvane.plotting.validation import check_group_count
from wordvane.projection.projection import Projection, attach_lookup_info, project
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.operations import split_known_words
from wordvane.vectors.query_validation import to_unique_words, to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors

# A singular vector of the unit offsets counts as a relation if its eigenvalue reaches both a
# fraction of the largest and an absolute minimum. A single offset contributes 1.
_MIN_RELATIVE_EIGENVALUE = 0.3
_MIN_EIGENVALUE = 1.2


def plot_neighbors(
    vectors: Vectors,
    words: str | Iterable[str],
    path: PathLike | None = None,
    *,
    topn: int = 15,
    within: int | Iterable[str] | None = None,
    dimensions: int = 2,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a PCA plot of one or more words, each connected to its nearest neighbors.

    Each word has a color. A neighbor of several words has the color of the most similar one.

    Args:
        vectors: The embeddings.
        words: The query word or words.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        topn: The number of neighbors of each word.
        within: Restrict the neighbors to these words, or to this many of the first words.
        dimensions: 2 or 3.
        title: The title of the figure. By default, it lists `words`.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or there are more than 56 words.
        UnknownWordError: If none of `words` is in the vocabulary.
        FileError: If `path` cannot be written.
    """
    check_integer("topn", topn, 1)
    check_vectors(vectors)
    check_integer("dimensions", dimensions, 2, 3)
    requested = to_unique_words(words)
    check_group_count("words", len(requested))
    queries, missing = split_known_words(vectors, requested)
    # One query may be a neighbor of another, under its stored form instead of the requested one.
    queries_by_stored_form = {vectors.vocabulary.get_stored_form(query): query for query in queries}
    neighbor_lists = vectors.neighbors(queries, topn, within=within)
    edges = [
        (query, queries_by_stored_form.get(word, word), score)
        for query, neighbors in zip(queries, neighbor_lists, strict=True)
        for word, score in neighbors
    ]
    nearest_query = {query: query for query in queries}
    for query, word, _ in sorted(edges, key=lambda edge: -edge[2]):
        nearest_query.setdefault(word, query)
    rows = {word: row for row, word in enumerate(nearest_query)}
    if title is None:
        title = f"Neighbors of {format_label_list(queries)}"
    chart = replace(
        build_scatter(_project_normalized(vectors, list(rows), dimensions), title=title),
        missing_words=missing,
        group_ids=np.array([requested.index(query) for query in nearest_query.values()]),
        group_names=requested if len(requested) > 1 else (),
        bold_rows=range(len(queries)),
        spokes=[(rows[query], rows[word]) for query, word, _ in edges],
    )
    return render_chart(chart, path, ax)


def plot_analogies(
    vectors: Vectors,
    pairs: Iterable[Sequence[str]] | Mapping[str, str],
    path: PathLike | None = None,
    *,
    dimensions: int = 2,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw an arrow for each pair of words, projected onto the plane of their offsets.

    Arrows of one relation point in the same direction. A footnote gives the mean cosine between
    the offsets in the full embedding space. Arrows with an out-of-vocabulary word are omitted.

    Args:
        vectors: The embeddings.
        pairs: Pairs such as ("France", "Paris"), or a mapping. A longer sequence, such as
            ("slow", "slower", "slowest"), has an arrow for each step.
        path: The output file, ending in .png, .svg, .pdf or .html. If None, no file is written.
        dimensions: 2 or 3.
        title: The title of the figure.
        ax: The matplotlib axes to draw on. By default, a new figure is created.

    Returns:
        The axes, which a notebook displays when they are the last value of a cell.

    Raises:
        SettingError: If an argument is invalid, or a pair has fewer than two words.
        UnknownWordError: If none of the words is in the vocabulary.
        FileError: If `path` cannot be written.
    """
    check_vectors(vectors)
    check_integer("dimensions", dimensions, 2, 3)
    chains = list(map(to_word_list, pairs.items() if isinstance(pairs, Mapping) else pairs))
    step_by_word: dict[str, int] = {}
    for chain in chains:
        if len(chain) < 2:
            raise SettingError(
                f"each entry of pairs must have two words, such as ('man', 'woman'), got {chain}"
            )
        for step, word in enumerate(chain):
            step_by_word.setdefault(word, step)
    known, missing = split_known_words(vectors, step_by_word)
    steps = np.array([step_by_word[word] for word in known])
    projection = _project_normalized(vectors, known, dimensions)
    chain_rows = [[projection.find(word) for word in chain] for chain in chains]
    arrows = [
        (start, end)
        for rows in chain_rows
        for start, end in pairwise(rows)
        if start is not None and end is not None
    ]
    chart = build_scatter(projection, title=title)
    chart = replace(chart, missing_words=missing, group_ids=steps, arrows=arrows)
    if arrows:
        normalized = normalize_rows(vectors[known].astype(np.float64))
        differences = [normalized[end] - normalized[start] for start, end in arrows]
        offsets = normalize_rows(np.array(differences))
        known_rows = [[row for row in rows if row is not None] for rows in chain_rows]
        centroids = np.array([normalized[rows].mean(axis=0) for rows in known_rows if rows])
        basis, relation_count = _compute_offset_basis(offsets, centroids, dimensions)
        chart = replace(
            chart,
            points=(normalized - normalized.mean(axis=0)) @ basis.T,
            axis_labels=[
                f"Shared offset {axis + 1}" if axis < relation_count else "Across the offsets"
                for axis in range(dimensions)
            ],
            note=_format_offset_similarity(offsets, steps[[start for start, _ in arrows]]),
        )
    return render_chart(chart, path, ax)


def _compute_offset_basis(
    offsets: NDArray[np.float64], centroids: NDArray[np.float64], dimensions: int
) -> tuple[NDArray[np.float64], int]:
    """Compute the projection axes as rows, and the number of them that represent a relation.

    PCA of the words can project similar offsets in opposite directions. So the first axes are the
    leading singular vectors of `offsets`, and the others separate the `centroids` of the pairs.
    """
    _, singular_values, components = np.linalg.svd(offsets, full_matrices=False)
    threshold = max(_MIN_EIGENVALUE, _MIN_RELATIVE_EIGENVALUE * singular_values[0] ** 2)
    relation_count = int(np.clip(np.count_nonzero(singular_values**2 >= threshold), 1, dimensions))
    relation_axes = components[:relation_count]
    signs = np.where((relation_axes @ offsets.T).sum(axis=1) < 0, -1, 1)
    relation_axes = relation_axes * signs[:, np.newaxis]
    centered = centroids - centroids.mean(axis=0)
    residuals = centered - centered @ relation_axes.T @ relation_axes
    _, residual_values, residual_axes = np.linalg.svd(residuals, full_matrices=False)
    padding = np.zeros((dimensions, offsets.shape[1]))
    basis = np.vstack([relation_axes, residual_axes[residual_values > 1e-6], padding])
    return basis[:dimensions], len(relation_axes)


def _format_offset_similarity(offsets: NDArray[np.float64], steps: NDArray[np.int64]) -> str:
    """Format the mean cosine between offsets that are at the same step of their chains."""
    cosines = (offsets @ offsets.T)[np.triu(steps[:, np.newaxis] == steps, 1)]
    return f"Mean cosine between the offsets: {cosines.mean():.2f}" if len(cosines) else ""


def _project_normalized(vectors: Vectors, words: list[str], dimensions: int) -> Projection:
    normalized = normalize_rows(vectors[words])
    projection = project(normalized, words, dimensions=min(dimensions, vectors.dimensions))
    return attach_lookup_info(projection, vectors, words)
