"""Spherical k-means: clustering by cosine similarity."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_map, single_threaded_blas
from wordvane.utils.progress import track_progress

_MAX_ITERATIONS = 100
# Iteration stops once at most this fraction of the rows changes cluster.
_CONVERGENCE_FRACTION = 0.002
_CHUNK_ROWS = 2048
_SAMPLE_ROWS_PER_CLUSTER = 50
_MIN_SAMPLE_ROWS = 2048
_MAX_SAMPLE_ROWS = 20_000
# Rows that are closer than this cosine distance have the same direction.
_MIN_DISTANCE = 1e-6
# Small inputs are clustered repeatedly, within this total of multiplications per iteration.
_RESTART_BUDGET = 20_000_000


class _Clustering(NamedTuple):
    labels: NDArray[np.int64]
    centers: NDArray[np.floating]
    total_similarity: float


def fit_spherical_kmeans(
    rows: NDArray[np.floating], cluster_count: int, seed: int, max_restarts: int = 8
) -> tuple[NDArray[np.int64], NDArray[np.floating]]:
    """Cluster normalized rows by cosine similarity.

    Args:
        rows: Unit-norm rows of shape (row_count, dimensions).
        cluster_count: The maximum number of clusters. Identical rows are never separated, so
            there can be fewer.
        seed: The seed of the initialization.
        max_restarts: The maximum number of initializations, of which the best is kept.

    Returns:
        The cluster index of each row, and the unit-norm float32 cluster centers as rows.
    """
    rng = np.random.default_rng(seed)
    restart_count = min(max(1, _RESTART_BUDGET // (rows.size * cluster_count)), max_restarts)
    with single_threaded_blas():
        clusterings = [
            _run_lloyd(rows, _choose_initial_centers(rows, cluster_count, rng))
            for _ in range(restart_count)
        ]
    best = max(clusterings, key=lambda clustering: clustering.total_similarity)
    return best.labels, best.centers


def _choose_initial_centers(
    rows: NDArray[np.floating], cluster_count: int, rng: np.random.Generator
) -> NDArray[np.floating]:
    """Choose centers by greedy k-means++ on a random sample of `rows`."""
    sample_size = min(
        max(_MIN_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * cluster_count),
        max(_MAX_SAMPLE_ROWS, 2 * cluster_count),
    )
    sample = rows[np.sort(rng.permutation(len(rows))[:sample_size])]
    center_indices = [int(rng.integers(len(sample)))]
    distances = 1 - sample @ sample[center_indices[0]]
    trial_count = 2 + int(math.log(cluster_count))
    while len(center_indices) < cluster_count and distances.max() > _MIN_DISTANCE:
        cumulative = np.cumsum(np.where(distances > _MIN_DISTANCE, distances, 0), dtype=np.float64)
        trial_indices = np.searchsorted(cumulative, rng.random(trial_count) * cumulative[-1])
        trial_distances = np.minimum(distances, 1 - sample[trial_indices] @ sample.T)
        best_trial = int(trial_distances.sum(axis=1).argmin())
        center_indices.append(int(trial_indices[best_trial]))
        distances = trial_distances[best_trial]
    return np.asarray(sample[center_indices])


def _run_lloyd(rows: NDArray[np.floating], centers: NDArray[np.floating]) -> _Clustering:
    """Run Lloyd's algorithm from the initial `centers`."""
    labels = np.full(len(rows), -1, np.int64)
    cluster_sums = np.zeros(centers.shape)
    chunks = make_slices(len(rows), _CHUNK_ROWS)

    def reassign_rows(chunk: slice) -> tuple[int, NDArray[np.int64], NDArray[np.floating]]:
        """Return the number of moved rows, the affected clusters, and the changes in their sums."""
        nearest = (rows[chunk] @ centers.T).argmax(axis=1)
        moved = np.flatnonzero(nearest != labels[chunk])
        new_labels, old_labels = nearest[moved], labels[chunk][moved]
        labels[chunk][moved] = new_labels
        affected = np.union1d(new_labels, old_labels[old_labels >= 0])
        is_added, is_removed = affected[:, None] == new_labels, affected[:, None] == old_labels
        signs = is_added.astype(np.float32) - is_removed
        return len(moved), affected, signs @ rows[chunk][moved]

    with track_progress("Clustering") as advance:
        for _ in range(_MAX_ITERATIONS):
            total_moved = 0
            for moved_count, affected, sum_changes in parallel_map(reassign_rows, chunks):
                total_moved += moved_count
                cluster_sums[affected] += sum_changes
            centers = normalize_rows(cluster_sums).astype(np.float32)
            advance(1, f"{total_moved:,} words reassigned")
            if total_moved <= _CONVERGENCE_FRACTION * len(rows):
                break
    total_similarity = float(compute_row_norms(cluster_sums).sum())
    return _Clustering(labels=labels, centers=centers, total_similarity=total_similarity)
