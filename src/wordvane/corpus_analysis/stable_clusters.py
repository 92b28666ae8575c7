"""Clustering of context embeddings, with each cluster's stability under resampling."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import normalize_rows
from wordvane.numerics.kmeans import fit_spherical_kmeans
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import suppress_reporting

MIN_STABILITY = 0.85
# Later components are mostly noise, and k-means is much faster without them.
_COMPONENT_COUNT = 24
_RESAMPLE_COUNT = 30
_RESAMPLE_RESTARTS = 3
# A search abandons a clustering whose running mean is this far below the requirement, divided by
# the square root of the number of resamples so far.
_ABANDON_MARGIN = 0.35
# With fewer sampling units, resamples of them would be too alike, so rows are resampled.
_MIN_UNITS = 10


class Clustering(NamedTuple):
    """A clustering of context embeddings.

    Attributes:
        centroids: Unit vectors of shape (cluster_count, dimensions).
        stabilities: Each cluster's mean Jaccard index with its best match in a resample.
    """

    centroids: NDArray[np.floating]
    stabilities: NDArray[np.float64]


class ResamplingClusterer:
    """Spherical k-means on the leading components, with the cluster bootstrap of Hennig (2007).

    Args:
        embeddings: Unit vectors of shape (row_count, dimensions).
        unit_ids: The sampling unit of each row.
        max_clusters: The largest number of clusters that will be requested.
        seed: The random seed.
    """

    def __init__(
        self,
        embeddings: NDArray[np.floating],
        unit_ids: NDArray[np.integer],
        max_clusters: int,
        seed: int,
    ) -> None:
        with single_threaded_blas():
            _, axes = np.linalg.eigh(embeddings.T @ embeddings)
            self._basis = axes[:, -max(_COMPONENT_COUNT, max_clusters) :]
            self._rows = normalize_rows(embeddings @ self._basis)
        units, self._unit_ids = np.unique(unit_ids, return_inverse=True)
        if len(units) < _MIN_UNITS:
            self._unit_ids = np.arange(len(embeddings))
        self._seed = seed

    def fit_centroids(self, cluster_count: int) -> NDArray[np.floating]:
        """Return at most `cluster_count` unit-length centroids, as rows."""
        with suppress_reporting(), single_threaded_blas():
            _, centers = fit_spherical_kmeans(self._rows, cluster_count, self._seed)
            return np.asarray(centers @ self._basis.T)

    def measure_stability(
        self, centroids: NDArray[np.floating], required_stability: float = 0
    ) -> Clustering:
        """Cluster each resample of the sampling units anew, and compare it with `centroids`.

        Resampling stops early once a cluster is clearly below `required_stability`.
        """
        rng = np.random.default_rng(self._seed)
        unit_count, cluster_count = self._unit_ids.max() + 1, len(centroids)
        jaccard_indices = []
        with suppress_reporting(), single_threaded_blas():
            labels = (self._rows @ (centroids @ self._basis).T).argmax(axis=1)
            for resample_count in range(1, _RESAMPLE_COUNT + 1):
                draws = np.bincount(rng.integers(unit_count, size=unit_count), minlength=unit_count)
                resample = np.repeat(self._rows, draws[self._unit_ids], axis=0)
                seed = int(rng.integers(2**31))
                _, centers = fit_spherical_kmeans(resample, cluster_count, seed, _RESAMPLE_RESTARTS)
                new_labels = (self._rows @ centers.T).argmax(axis=1)
                jaccard_indices.append(_match_clusters(labels, new_labels, cluster_count))
                bound = required_stability - _ABANDON_MARGIN / np.sqrt(resample_count)
                if np.mean(jaccard_indices, axis=0).min() < bound:
                    break
        return Clustering(centroids, np.mean(jaccard_indices, axis=0))


def _match_clusters(
    labels: NDArray[np.int64], new_labels: NDArray[np.int64], cluster_count: int
) -> NDArray[np.float64]:
    """Return the Jaccard index of each cluster of `labels` with its best match in `new_labels`."""
    overlaps = np.zeros((cluster_count, new_labels.max() + 1))
    np.add.at(overlaps, (labels, new_labels), 1)
    unions = overlaps.sum(axis=0) + overlaps.sum(axis=1, keepdims=True) - overlaps
    return np.asarray((overlaps / np.maximum(unions, 1)).max(axis=1))
