"""The choice of the number of senses: only clusters that are stable and particular to a term."""

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.context_embeddings import ContextEmbedder
from wordvane.corpus_analysis.stable_clusters import MIN_STABILITY, Clustering, ResamplingClusterer
from wordvane.numerics.kmeans import fit_spherical_kmeans
from wordvane.utils.progress import track_progress

MAX_AUTOMATIC_SENSES = 8
_MIN_OCCURRENCES_PER_SENSE = 10
# Clusters must explain this multiple of the variance that they explain in shuffled contexts.
_MIN_VARIANCE_RATIO = 1.25
# Between the centroids, a term's contexts must have this multiple of other words' variance.
_MIN_SPECIFICITY = 1.25
_MIN_BACKGROUND_SIZE = 50
# Fewer senses are preferred only if they are more stable by this margin.
_STABILITY_MARGIN = 0.01


def select_stable_clustering(
    embedder: ContextEmbedder,
    clusterer: ResamplingClusterer,
    windows: NDArray[np.int32],
    background_windows: NDArray[np.int32],
    seed: int,
) -> Clustering | None:
    """Return the most stable clustering that passes all checks, or None for a single sense.

    Args:
        embedder: The source of the context embeddings.
        clusterer: The clusterer of the embeddings of `windows`.
        windows: The term's contexts.
        background_windows: The contexts of other words. The topics of a corpus are stable clusters
            in the contexts of a word like "the", but these vary as much between them.
        seed: The random seed.
    """
    shuffled = windows.copy()
    rng = np.random.default_rng(seed)
    for column, has_word in zip(shuffled.T, (windows >= 0).T, strict=True):
        column[has_word] = rng.permutation(column[has_word])
    embeddings, null_embeddings, background = map(
        embedder.embed_windows, (windows, shuffled, background_windows)
    )
    max_count = min(MAX_AUTOMATIC_SENSES, len(windows) // _MIN_OCCURRENCES_PER_SENSE)
    best, required_stability = None, MIN_STABILITY
    with track_progress("Counting senses", max(max_count - 1, 0)) as advance:
        for count in range(max_count, 1, -1):
            advance()
            centroids = clusterer.fit_centroids(count)
            if len(centroids) < count or not _is_specific(embeddings, background, centroids):
                continue
            clustering = clusterer.measure_stability(centroids, required_stability)
            if clustering.stabilities.min() < required_stability:
                continue
            null_labels, _ = fit_spherical_kmeans(null_embeddings, count, seed)
            null_variance = _compute_explained_variance(null_embeddings, null_labels)
            labels = np.einsum("ij,kj->ik", embeddings, centroids).argmax(axis=1)
            variance = _compute_explained_variance(embeddings, labels)
            if variance > _MIN_VARIANCE_RATIO * null_variance + 1e-6:
                best = clustering
                required_stability = clustering.stabilities.min() + _STABILITY_MARGIN
    return best


def _is_specific(
    embeddings: NDArray[np.floating],
    background: NDArray[np.floating],
    centroids: NDArray[np.floating],
) -> bool:
    """Return whether the term's contexts vary more between `centroids` than other words' do."""
    if len(background) < _MIN_BACKGROUND_SIZE:
        return True
    offsets = centroids - centroids.mean(axis=0)
    variance, background_variance = (
        np.einsum("ij,kj->ik", rows, offsets).var(axis=0).sum() for rows in (embeddings, background)
    )
    return bool(variance > _MIN_SPECIFICITY * background_variance)


def _compute_explained_variance(
    embeddings: NDArray[np.floating], labels: NDArray[np.int64]
) -> float:
    """Compute the variance between the clusters that `labels` defines."""
    centered = embeddings - embeddings.mean(axis=0)
    clusters = (centered[labels == label] for label in np.unique(labels))
    sum_of_squares = sum(len(rows) * np.square(rows.mean(axis=0)).sum() for rows in clusters)
    return float(sum_of_squares / len(embeddings))
