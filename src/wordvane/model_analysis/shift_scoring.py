"""Score the semantic change of words between two models, relative to their frequency."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.model_analysis.alignment import compute_cross_covariance, solve_procrustes
from wordvane.numerics.dense import map_row_chunks, normalize_rows
from wordvane.numerics.exact_search import compute_pair_scores, find_nearest_excluding_self
from wordvane.vectors.vectors import Vectors

# The rotation is refitted to this fraction of the words, which the first fit aligns best.
_STABLE_FRACTION = 0.8
_MAX_NEIGHBORHOOD_SIZE = 30
_WORDS_PER_FREQUENCY_BIN = 100
_MAX_FREQUENCY_BINS = 20
_CANDIDATE_COUNT_WITHOUT_FREQUENCIES = 50_000
# The median absolute deviation of a standard normal distribution.
_NORMAL_MAD = 0.6745
# Smaller differences between cosines are rounding error or negligible.
_MIN_SCALE = 0.005


class CenteredModel:
    """One side of a comparison, with unit vectors that are centered on the compared words.

    Attributes:
        vectors: The model.
        rows: The rows of the compared words.
        embeddings: The centered, normalized vectors of the compared words.
        candidate_count: The number of leading words that are frequent enough to list as neighbors.
    """

    def __init__(self, vectors: Vectors, rows: NDArray[np.int64], min_count: int) -> None:
        self.vectors = vectors
        self.rows = rows
        normalized = normalize_rows(vectors.matrix[rows])
        self._mean = normalized.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.embeddings: NDArray[np.float32] = normalize_rows(normalized - self._mean)
        counts = vectors.vocabulary.counts
        frequent_count = _CANDIDATE_COUNT_WITHOUT_FREQUENCIES
        if counts is not None:
            frequent_count = int(np.flatnonzero(counts >= min_count)[-1]) + 1
        self.candidate_count = max(frequent_count, int(rows.max()) + 1)

    def center_rows(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """Center and normalize any rows of the model."""
        return normalize_rows(normalize_rows(self.vectors.matrix[rows]) - self._mean)

    def find_nearest(
        self, rows: NDArray[np.int64], count: int
    ) -> tuple[NDArray[np.integer], NDArray[np.floating]]:
        """Find each row's nearest compared words, as indices into `embeddings` and cosines."""
        indices = np.full(len(self.vectors), -1)
        indices[self.rows] = np.arange(len(self.rows))
        queries = self.center_rows(rows)
        return find_nearest_excluding_self(self.embeddings, queries, indices[rows], count)

    def compute_mean_cosines(
        self, rows: NDArray[np.int64], neighbor_indices: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Compute each row's mean cosine with the compared words in its `neighbor_indices`."""
        sums = sum(self.embeddings[column] for column in neighbor_indices.T)
        return np.asarray(np.vecdot(self.center_rows(rows), sums / neighbor_indices.shape[1]))


class ShiftMeasures(NamedTuple):
    """The unstandardized measures of some words, each of shape (word_count,).

    Attributes:
        distances: The cosine distance after alignment.
        similarity_losses: The drop in mean cosine with one model's nearest neighbors, in the other.
        overlaps: The fraction of nearest neighbors that the models share.
        log_noise: The logarithm of the relative sampling variance, which falls with frequency.
    """

    distances: NDArray[np.floating]
    similarity_losses: NDArray[np.floating]
    overlaps: NDArray[np.float64]
    log_noise: NDArray[np.float64]


class ShiftScorer:
    """Two aligned models, with the typical change of the compared words at each frequency.

    Attributes:
        first: The first model.
        second: The second model.
        neighbor_count: The length of the neighbor lists whose overlap is measured.
        measures: The measures of the compared words.
    """

    def __init__(self, first: CenteredModel, second: CenteredModel, neighbor_count: int) -> None:
        self.first = first
        self.second = second
        self.neighbor_count = min(neighbor_count, len(first.rows) - 1)
        self._rotation = _fit_robust_rotation(first.embeddings, second.embeddings)
        self.measures = measures = self.measure_words(first.rows, second.rows)
        bin_count = min(max(1, len(first.rows) // _WORDS_PER_FREQUENCY_BIN), _MAX_FREQUENCY_BINS)
        bins = np.array_split(np.argsort(measures.log_noise, kind="stable"), bin_count)
        self._bin_centers = [np.median(measures.log_noise[indices]) for indices in bins]
        # The median and the scale of each change in each bin: shape (2, bin_count, 2).
        self._baselines = np.array(
            [
                [_compute_median_and_scale(changes[indices]) for indices in bins]
                for changes in _stack_changes(measures)
            ]
        )
        _, scale = _compute_median_and_scale(self._sum_z_scores(measures))
        self._score_scale = max(scale, 1)

    def measure_words(
        self, first_rows: NDArray[np.int64], second_rows: NDArray[np.int64]
    ) -> ShiftMeasures:
        """Measure the change of the words that have these rows in the two models."""
        first, second, neighbor_count = self.first, self.second, self.neighbor_count
        cosines = _compute_aligned_cosines(
            first.center_rows(first_rows), second.center_rows(second_rows), self._rotation
        )
        size = min(_MAX_NEIGHBORHOOD_SIZE, max(2, len(first.rows) // 10))
        first_nearest, first_cosines = first.find_nearest(first_rows, max(size, neighbor_count))
        second_nearest, second_cosines = second.find_nearest(second_rows, max(size, neighbor_count))
        # Distance alone also flags words without close neighbors, whose vectors vary between runs.
        # A new sense causes a loss in one direction only, so take the larger loss.
        similarity_losses = np.maximum(
            first_cosines[:, :size].mean(axis=1)
            - second.compute_mean_cosines(second_rows, first_nearest[:, :size]),
            second_cosines[:, :size].mean(axis=1)
            - first.compute_mean_cosines(first_rows, second_nearest[:, :size]),
        )
        neighbor_lists = first_nearest[:, :neighbor_count], second_nearest[:, :neighbor_count]
        merged = np.sort(np.hstack(neighbor_lists))
        return ShiftMeasures(
            distances=1 - cosines,
            similarity_losses=similarity_losses,
            overlaps=(merged[:, 1:] == merged[:, :-1]).sum(axis=1) / neighbor_count,
            log_noise=self._compute_log_noise(first_rows, second_rows),
        )

    def compute_scores(self, measures: ShiftMeasures) -> NDArray[np.float64]:
        """Combine the distances and the losses into one robust z-score for each word."""
        return self._sum_z_scores(measures) / self._score_scale

    def _compute_log_noise(
        self, first_rows: NDArray[np.int64], second_rows: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Add the variances of a word's two vectors, each inversely proportional to its count."""
        vocabularies = self.first.vectors.vocabulary, self.second.vectors.vocabulary
        has_counts = all(vocabulary.counts is not None for vocabulary in vocabularies)
        first_counts, second_counts = (
            np.asarray(vocabulary.counts if has_counts else vocabulary.frequencies(), float)
            for vocabulary in vocabularies
        )
        first_variances = 1 / first_counts[first_rows].clip(1e-12)
        second_variances = 1 / second_counts[second_rows].clip(1e-12)
        return np.asarray(np.log(first_variances + second_variances))

    def _sum_z_scores(self, measures: ShiftMeasures) -> NDArray[np.float64]:
        total = np.zeros(len(measures.log_noise))
        for changes, baseline in zip(_stack_changes(measures), self._baselines, strict=True):
            medians, scales = (
                np.interp(measures.log_noise, self._bin_centers, values) for values in baseline.T
            )
            total += (changes - medians) / scales
        return total


def _stack_changes(measures: ShiftMeasures) -> NDArray[np.floating]:
    return np.array([measures.distances, measures.similarity_losses])


def _fit_robust_rotation(
    first: NDArray[np.float32], second: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Fit a rotation, then refit it without the most changed words, which would bias it."""
    initial_rotation = solve_procrustes(compute_cross_covariance(first, second))
    cosines = _compute_aligned_cosines(first, second, initial_rotation)
    is_stable = cosines >= np.quantile(cosines, 1 - _STABLE_FRACTION)
    if is_stable.sum() < 2 * max(first.shape[1], second.shape[1]):
        return initial_rotation
    return solve_procrustes(compute_cross_covariance(first[is_stable], second[is_stable]))


def _compute_aligned_cosines(
    first: NDArray[np.float32], second: NDArray[np.float32], rotation: NDArray[np.float32]
) -> NDArray[np.floating]:
    rotated = map_row_chunks(lambda rows: rows @ rotation, first)
    return np.asarray(compute_pair_scores(rotated, second, "cosine"))


def _compute_median_and_scale(values: NDArray[np.floating]) -> tuple[float, float]:
    """Compute the median, and a standard deviation from the median absolute deviation."""
    median = np.median(values)
    return float(median), max(float(np.median(np.abs(values - median))) / _NORMAL_MAD, _MIN_SCALE)
