"""Detection of new word senses by the mismatch between a word's vector and its context vector.

A word's context vector is the mean of the pretrained vectors that surround it in the new corpus.
As in à la carte embedding (Khodak et al., 2018), a linear map from context vectors to word vectors
is fitted to the words that have both.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.counts import Counts, compute_weighted_counts
from wordvane.cooccurrence.csr_blocks import CsrRows
from wordvane.numerics.dense import compute_row_norms, normalize_rows, safe_reciprocal
from wordvane.utils.parallel import single_threaded_blas

_SUBSAMPLING_THRESHOLD = 1e-3
# A word with this frequency has half the maximum weight in the regression.
_HALF_WEIGHT_COUNT = 50
# Each word is compared with a bin of this many words of similar frequency.
_FREQUENCY_BIN_SIZE = 100
# The score is the product of three factors, each rising from 0 to 1 over one of these ranges: the
# word's frequency, the median similarity in its bin, and its relative deficit from that median.
_COUNT_RANGE = (8, 25)
_MEDIAN_SIMILARITY_RANGE = (0.1, 0.25)
_DEFICIT_RANGE = (0.5, 0.75)


def compute_novelty_scores(counts: Counts, pretrained: NDArray[np.float32]) -> NDArray[np.float32]:
    """Score the evidence that the new corpus uses each word in a new sense.

    Args:
        counts: The co-occurrence counts of the new corpus.
        pretrained: Centered unit vectors of shape (word_count, dimensions), in the order of
            `counts`, with zeros for words that the pretrained model lacks.

    Returns:
        Scores from 0 to 1, of shape (word_count,).
    """
    word_counts, is_pretrained = counts.word_counts, compute_row_norms(pretrained) > 0
    contexts, context_totals = _compute_context_vectors(counts, pretrained, is_pretrained)
    has_context = context_totals > 0
    weighted_sum = np.einsum("i,ij", context_totals, contexts)
    mean_context = (weighted_sum / max(context_totals.sum(), 1e-30)).astype(np.float32)
    weights = (word_counts / (word_counts + _HALF_WEIGHT_COUNT) * is_pretrained).astype(np.float32)
    predictions = _predict_leave_one_out(
        features=normalize_rows(contexts - mean_context * has_context[:, np.newaxis]),
        targets=pretrained,
        weights=weights[:, np.newaxis],
    )
    # The regression needs many words. The raw context covers a short or single-topic corpus.
    similarities = np.maximum(
        np.einsum("ij,ij->i", predictions, pretrained),
        np.einsum("ij,ij->i", normalize_rows(contexts), pretrained),
    )

    scores = np.zeros(len(pretrained), np.float32)
    word_ids = np.flatnonzero(is_pretrained & has_context & (word_counts > _COUNT_RANGE[0]))
    if len(word_ids) == 0:
        return scores
    word_ids = word_ids[np.argsort(-word_counts[word_ids], kind="stable")]
    for bin_ids in np.array_split(word_ids, len(word_ids) // _FREQUENCY_BIN_SIZE + 1):
        median = max(np.median(similarities[bin_ids]), _MEDIAN_SIMILARITY_RANGE[0])
        scores[bin_ids] = (
            np.interp(word_counts[bin_ids], _COUNT_RANGE, (0, 1))
            * np.interp(median, _MEDIAN_SIMILARITY_RANGE, (0, 1))
            * np.interp(1 - similarities[bin_ids] / median, _DEFICIT_RANGE, (0, 1))
        )
    return scores


def _predict_leave_one_out(
    features: NDArray[np.float32], targets: NDArray[np.float32], weights: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Return unit predictions by weighted ridge regression, each excluding its own target."""
    with single_threaded_blas():
        gram = features.T @ (weights * features)
        penalty = np.eye(len(gram), dtype=np.float32) * (np.trace(gram) / len(gram) + 1)
        solution = features @ np.linalg.inv(gram + penalty)
        leverages = weights * np.einsum("ij,ij->i", solution, features)[:, np.newaxis]
        return normalize_rows(solution @ (features.T @ (weights * targets)) - leverages * targets)


def _compute_context_vectors(
    counts: Counts, pretrained: NDArray[np.float32], is_pretrained: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Return the mean vector of each word's context words, other than itself, and their weight."""
    contexts, totals = np.zeros_like(pretrained), np.zeros(len(pretrained))
    keep_probabilities = counts.compute_keep_probabilities(_SUBSAMPLING_THRESHOLD)
    for rows in map(CsrRows.from_block, counts.blocks):
        is_included = is_pretrained[rows.indices] & (rows.indices != rows.get_row_indices())
        weights = compute_weighted_counts(rows, keep_probabilities, counts.window.weight_scale)
        weights = weights * is_included
        sparse_weights = rows._replace(data=weights.astype(np.float32)).to_sparse(len(pretrained))
        contexts[rows.row_slice] = sparse_weights @ pretrained
        totals[rows.row_slice] = rows.sum_by_row(weights)
    contexts *= safe_reciprocal(totals)[:, np.newaxis]
    return contexts, totals
