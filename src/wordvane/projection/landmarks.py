"""Fast 2-D layout and clustering of a whole vocabulary, from a sample of landmarks."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import map_row_chunks, normalize_rows
from wordvane.numerics.topk import select_top_k
from wordvane.options.projection import ProjectionMethod, ProjectionOptions
from wordvane.options.schema import validate_options
from wordvane.projection.clustering import WORDS_PER_CLUSTER_NAME, clusters
from wordvane.projection.manifolds import fit_tsne, fit_umap
from wordvane.projection.neighbor_groups import NeighborGroups
from wordvane.projection.projection import (
    Projection,
    attach_lookup_info,
    make_manifold_projection,
    project,
)
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import AxisLike
from wordvane.vectors.query_validation import to_unique_words
from wordvane.vectors.vectors import Vectors, check_vectors

_CLUSTERING_SAMPLE_SIZE = 6000
# The number of nearest landmarks from which a group's position is interpolated.
_NEIGHBOR_COUNT = 12
# The temperature of the softmax over the cosine similarities of those landmarks.
_SOFTMAX_TEMPERATURE = 0.1
# The bandwidth of the Gaussian kernel between landmarks, as a fraction of the layout's radius.
_RELATIVE_BANDWIDTH = 0.2


def map_words(
    vectors: Vectors,
    words: Iterable[str] | None = None,
    *,
    method: ProjectionMethod | None = None,
    axes: Sequence[AxisLike] | None = None,
    landmarks: int = 3000,
    seed: int = 0,
) -> Projection:
    """Project words to two dimensions, with t-SNE and UMAP fast enough for a whole vocabulary.

    Given more words than `landmarks`, each word is first joined to its nearest neighbor, which
    forms small groups that stay together on the map. t-SNE or UMAP is fitted to the mean vectors
    of `landmarks` groups, preferring large ones and those near the start of the list, where the
    most frequent words usually are. Every other group is interpolated among its most similar
    landmarks. The other methods behave as in `project`.

    Args:
        vectors: The word embeddings.
        words: The words to project; by default the whole vocabulary.
        method: The method, as in `project`.
        axes: Semantic axes, as in `project`.
        landmarks: The maximum number of points to which t-SNE or UMAP is fitted, at least 12.
        seed: The random seed.

    Returns:
        The projection, whose coordinates have the shape (word_count, 2), or one column for each
        of `axes`.

    Raises:
        SettingError: If an argument is invalid, or does not apply to `method`.
        UnknownWordError: If none of `words` has a vector.
        MissingExtraError: If the library for t-SNE or UMAP is not installed.
    """
    check_vectors(vectors)
    check_integer("landmarks", landmarks, _NEIGHBOR_COUNT)
    if method not in ("tsne", "umap") or axes is not None:
        return project(vectors, words, method=method, axes=axes, seed=seed)
    validate_options(ProjectionOptions, {"seed": seed}, "map_words")
    requested_words = () if words is None else to_unique_words(words)
    selected = vectors if words is None else vectors.subset(requested_words, skip_unknown=True)
    if len(selected) <= landmarks:
        coordinates = project(selected.matrix, method=method, seed=seed).coordinates
    else:
        groups = NeighborGroups(normalize_rows(selected.matrix), min_count=landmarks)
        landmark_ids = _select_landmarks(groups.labels, landmarks)
        landmark_matrix = groups.centroids[landmark_ids]
        fit_manifold = partial(fit_tsne, is_coarse=True) if method == "tsne" else fit_umap
        landmark_positions = fit_manifold(landmark_matrix, 2, seed, None)
        positions = _interpolate_positions(groups.centroids, landmark_matrix, landmark_positions)
        positions[landmark_ids] = landmark_positions
        coordinates = groups.position_members(positions)
    projection = make_manifold_projection(selected.words, coordinates, method)
    return attach_lookup_info(projection, vectors, requested_words)


def assign_map_clusters(
    vectors: Vectors, cluster_count: int
) -> tuple[list[list[str]], NDArray[np.int64]]:
    """Cluster a sample of the vocabulary, and assign every word to its nearest cluster.

    Args:
        vectors: The word embeddings.
        cluster_count: The maximum number of clusters.

    Returns:
        The words that name each cluster, and each word's cluster index, or -1 for a zero vector.
    """
    nonzero_rows = np.flatnonzero(vectors.norms)
    sample_rows = nonzero_rows[_sample_rows(len(nonzero_rows), _CLUSTERING_SAMPLE_SIZE)]
    if len(sample_rows) == 0:
        return [], np.full(len(vectors), -1)
    sample = vectors.subset(map(vectors.vocabulary.word_at, sample_rows.tolist()))
    sample_clusters = clusters(sample, groups=min(cluster_count, len(sample_rows)))
    centers = np.array([cluster.centre for cluster in sample_clusters])
    labels = map_row_chunks(lambda rows: (rows @ centers.T).argmax(axis=1), vectors.matrix)
    names = []
    for cluster in sample_clusters:
        # The very center of a large cluster tends to contain misspellings, so the name is the most
        # frequent words of the central tenth.
        central_words = cluster.words[: max(WORDS_PER_CLUSTER_NAME, len(cluster.words) // 10)]
        names.append(sorted(central_words, key=vectors.vocabulary.row)[:WORDS_PER_CLUSTER_NAME])
    return names, np.where(vectors.norms > 0, labels, -1)


def _select_landmarks(labels: NDArray[np.integer], count: int) -> NDArray[np.intp]:
    """Return the `count` groups with the most words, where a word's weight falls with its rank."""
    weights = np.bincount(labels, (np.arange(len(labels)) + count) ** -0.5)
    return np.sort(select_top_k(weights, count)[0])


def _sample_rows(row_count: int, sample_size: int) -> NDArray[np.int64]:
    """Return distinct row indices from the first to the last, with gaps that grow with the rank."""
    if row_count <= sample_size:
        return np.arange(row_count)
    skipped_counts = (row_count - sample_size) * np.linspace(0, 1, sample_size) ** 3
    return np.arange(sample_size) + skipped_counts.astype(np.int64)


def _interpolate_positions(
    matrix: NDArray[np.float32],
    normalized_landmarks: NDArray[np.float32],
    landmark_positions: NDArray[np.floating],
) -> NDArray[np.floating]:
    """Position each row of `matrix` at a weighted mean of its nearest landmarks' positions."""
    squared_bandwidth = _RELATIVE_BANDWIDTH**2 * landmark_positions.var(axis=0).sum()

    def interpolate_rows(rows: NDArray[np.float32]) -> NDArray[np.floating]:
        all_cosines = normalize_rows(rows) @ normalized_landmarks.T
        neighbors, cosines = select_top_k(all_cosines, _NEIGHBOR_COUNT)
        weights = np.exp((cosines - cosines[:, :1]) / _SOFTMAX_TEMPERATURE)
        # A plain mean would put a polysemous word between its senses, among unrelated words.
        # Instead, find the neighbor with the highest kernel density, and average around that mode.
        x, y = landmark_positions[:, 0][neighbors], landmark_positions[:, 1][neighbors]
        squared_distances = np.square(x[:, None] - x[..., None]) + np.square(
            y[:, None] - y[..., None]
        )
        kernel_weights = np.exp(-squared_distances / squared_bandwidth) * weights[:, None]
        modes = kernel_weights.sum(axis=2).argmax(axis=1)
        mode_weights = kernel_weights[np.arange(len(rows)), modes]
        fractions = mode_weights / mode_weights.sum(axis=1, keepdims=True)
        return np.asarray(np.einsum("wn,wnd->wd", fractions, landmark_positions[neighbors]))

    return map_row_chunks(interpolate_rows, matrix)
