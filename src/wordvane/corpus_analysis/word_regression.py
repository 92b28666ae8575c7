"""Regress the context embeddings of a chunk of words on the groups and the controls."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.analysis_design import AnalysisDesign
from wordvane.corpus_analysis.context_embeddings import (
    CHUNK_SIZE,
    AlaCarteEmbedder,
    ContextEmbedder,
)
from wordvane.corpus_analysis.design_matrix import DesignMatrix
from wordvane.corpus_analysis.occurrences import Occurrences
from wordvane.corpus_analysis.robust_regression import BlockRegression, safe_divide
from wordvane.numerics.confidence_intervals import (
    INTRACLUSTER_CORRELATION,
    compute_observation_weights,
)
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.batching import make_slices
from wordvane.utils.jit import kernel


class RegressionFit(NamedTuple):
    """The fit of a chunk of words. The first axis of every array is the word.

    Attributes:
        regression: The coefficients, and the statistics for their errors.
        contrast_matrix: Maps the coefficients to the differences between the groups.
        mean_matrix: Maps the coefficients to the mean embedding.
        correction: The CR1 factor of an à la carte regression, or None for CR2.
        occurrence_counts: Of shape (word_count, group_count).
        document_counts: Likewise.
        cluster_fractions: Likewise. It sums to 1 over the groups with `min_documents` clusters,
            and is 0 elsewhere.
    """

    regression: BlockRegression
    contrast_matrix: NDArray[np.float64]
    mean_matrix: NDArray[np.float64]
    correction: NDArray[np.float64] | None
    occurrence_counts: NDArray[np.int64]
    document_counts: NDArray[np.int64]
    cluster_fractions: NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class WordRegression:
    """The model that is fitted to each word.

    Attributes:
        embedder: The source of the embeddings.
        design: The groups and the sampling units.
        matrix: The predictors.
        min_documents: A group is compared only for words that occur in this many of its clusters.
        is_per_occurrence: Whether every occurrence is an independent observation, as in conText.
    """

    embedder: ContextEmbedder
    design: AnalysisDesign
    matrix: DesignMatrix
    min_documents: int
    is_per_occurrence: bool

    @property
    def is_alc(self) -> bool:
        """Whether this is conText's à la carte regression."""
        return isinstance(self.embedder, AlaCarteEmbedder)

    def fit_words(self, occurrences: Occurrences, max_blocks: int) -> RegressionFit | None:
        """Fit each word, with its clusters assigned round-robin to at most `max_blocks` blocks.

        Returns:
            The fit, or None if no word has two groups to compare.
        """
        word_count, word_indices = len(occurrences.word_ids), occurrences.word_indices
        weights, cluster_ids = self.design.weigher.weigh_passages(
            occurrences.passage_hashes, occurrences.document_ids, word_indices
        )
        if self.is_per_occurrence:
            weights, cluster_ids = np.ones(len(weights)), np.arange(len(weights))
        id_limit = max(len(self.design.cluster_ids), len(weights) + 1)
        # There is one key for each word and cluster in which it occurs.
        keys, key_indices = np.unique(word_indices * id_limit + cluster_ids, return_inverse=True)
        key_words = keys // id_limit
        cluster_counts = np.bincount(key_words, minlength=word_count)
        cluster_ranks = np.arange(len(keys)) - compute_offsets(cluster_counts)[key_words]
        block_counts = np.minimum(cluster_counts, max_blocks)
        block_ids = (cluster_ranks % max_blocks)[key_indices]
        correlation = 1 if self.is_alc else INTRACLUSTER_CORRELATION
        cluster_sizes = np.bincount(key_indices, weights).round()
        weights *= compute_observation_weights(cluster_sizes, correlation)[key_indices]

        # An occurrence in a document of several groups is an observation of each.
        rows, group_ids = self.design.groups.expand(occurrences.document_ids)
        group_count = len(self.design.groups.labels)
        cell_ids = word_indices[rows] * group_count + group_ids

        def count_cells(ids: NDArray[np.int64]) -> NDArray[np.int64]:
            counts = np.bincount(ids, minlength=word_count * group_count)
            return counts.reshape(word_count, group_count)

        def count_distinct(ids: NDArray[np.integer]) -> NDArray[np.int64]:
            keys = np.sort(cell_ids * id_limit + ids[rows])  # faster than np.unique's hash table
            return count_cells(keys[np.diff(keys, prepend=-1) > 0] // id_limit)

        document_counts = count_distinct(occurrences.document_ids)
        unit_counts = document_counts if self.is_per_occurrence else count_distinct(cluster_ids)
        unit_counts = unit_counts * (np.minimum(unit_counts, document_counts) >= self.min_documents)
        fractions = safe_divide(unit_counts, unit_counts.sum(axis=1, keepdims=True))
        if np.count_nonzero(fractions, axis=1).max() < 2:
            return None

        block_xx, block_xy = self._sum_by_block(
            occurrences, rows, group_ids, block_ids, weights, max(1, block_counts.max())
        )
        correction = None
        if self.is_alc:  # the CR1 correction, as in Stata and conText
            counts = np.bincount(word_indices, minlength=word_count)
            correction = safe_divide(block_counts, block_counts - 1)
            correction *= safe_divide(counts - 1, counts - self.matrix.column_count)
        # The intercept columns sum to 1, so their rows of XᵀWX add up to the weighted sum of x.
        intercept_count = self.matrix.intercept_count
        x_sums = block_xx[:, :, :intercept_count].sum(axis=(1, 2))[:, np.newaxis]
        x_means = safe_divide(x_sums, x_sums[..., :intercept_count].sum(axis=2, keepdims=True))

        return RegressionFit(
            regression=BlockRegression(block_xx, block_xy),
            contrast_matrix=_build_group_contrasts(fractions, self.matrix.group_rows),
            mean_matrix=x_means,
            correction=correction,
            occurrence_counts=count_cells(cell_ids),
            document_counts=document_counts,
            cluster_fractions=fractions,
        )

    def _sum_by_block(
        self,
        occurrences: Occurrences,
        rows: NDArray[np.int64],
        group_ids: NDArray[np.int64],
        block_ids: NDArray[np.int64],
        weights: NDArray[np.float64],
        block_count: int,
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Compute the arguments of `BlockRegression`, with the embeddings as the responses."""
        predictors, column_count = self.matrix.predictors, self.matrix.column_count
        shape = len(occurrences.word_ids), block_count, column_count
        block_xx = np.zeros((*shape, column_count))
        block_xy = np.zeros((*shape, self.embedder.dimensions))
        for chunk in make_slices(len(rows), CHUNK_SIZE):
            chunk_rows = rows[chunk]
            x = predictors[occurrences.document_ids[chunk_rows]]
            _add_observations(
                word_indices=occurrences.word_indices[chunk_rows],
                block_ids=block_ids[chunk_rows],
                weights=weights[chunk_rows],
                intercept_ids=self.matrix.intercept_ids[group_ids[chunk]],
                x_offsets=x.indptr.astype(np.int64),
                x_columns=x.indices.astype(np.int64) + self.matrix.intercept_count,
                x_values=x.data,
                y=self.embedder.embed_windows(occurrences.windows[chunk_rows]),
                block_xx=block_xx,
                block_xy=block_xy,
            )
        return block_xx, block_xy


def _build_group_contrasts(
    fractions: NDArray[np.float64], group_rows: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Build contrasts of shape (word_count, contrast_count, column_count).

    Their squares sum to the expected squared distance between the group means of two clusters
    that are drawn from different groups. A word has one contrast fewer than it has groups with a
    positive fraction, followed by rows of zeros.
    """
    max_group_count = np.count_nonzero(fractions, axis=1).max()
    group_ids = np.argsort(fractions == 0, axis=1, kind="stable")[:, :max_group_count]
    roots = np.sqrt(np.take_along_axis(fractions, group_ids, axis=1))[..., np.newaxis]
    mismatch_probability = (fractions * (1 - fractions)).sum(axis=1)[:, np.newaxis, np.newaxis]
    # A Householder reflection maps `roots` to the first axis, so its other rows sum to zero
    # against `roots`.
    scaled_rows = roots * group_rows[group_ids]
    projections = (fractions @ group_rows)[:, np.newaxis] + scaled_rows[:, :1]
    contrasts = scaled_rows[:, 1:] - roots[:, 1:] * projections / (1 + roots[:, :1])
    return np.asarray(contrasts * np.sqrt(safe_divide(2, mismatch_probability)))


@kernel
def _add_observations(
    word_indices: NDArray[np.int64],
    block_ids: NDArray[np.int64],
    weights: NDArray[np.float64],
    intercept_ids: NDArray[np.int64],
    x_offsets: NDArray[np.int64],
    x_columns: NDArray[np.int64],
    x_values: NDArray[np.float64],
    y: NDArray[np.floating],
    block_xx: NDArray[np.float64],
    block_xy: NDArray[np.float64],
) -> None:
    """Add w·x·xᵀ and w·x·yᵀ to each observation's block. x is its intercept and a sparse row."""
    for row in range(len(weights)):
        xx = block_xx[word_indices[row], block_ids[row]]
        xy = block_xy[word_indices[row], block_ids[row]]
        start, stop = x_offsets[row], x_offsets[row + 1]
        for entry in range(start - 1, stop):
            column = intercept_ids[row] if entry < start else x_columns[entry]
            value = weights[row] if entry < start else weights[row] * x_values[entry]
            xx[column, intercept_ids[row]] += value
            for other in range(start, stop):
                xx[column, x_columns[other]] += value * x_values[other]
            for dimension in range(y.shape[1]):
                xy[column, dimension] += value * y[row, dimension]
