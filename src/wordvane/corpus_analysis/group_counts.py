"""Word counts by group of documents, standardized for display. `keyness` has the test."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SentenceBatch


class GroupCounts(NamedTuple):
    """Word frequencies by group of documents.

    Attributes:
        counts: Occurrence counts of shape (word_count, group_count).
        token_fractions: Each group's fraction of the counted tokens, of shape (group_count,).
        z_scores: Binomial z-scores of `counts`, under the null hypothesis that each word is
            distributed over the groups as `token_fractions`.
    """

    counts: NDArray[np.float64]
    token_fractions: NDArray[np.float64]
    z_scores: NDArray[np.float64]


def compute_group_z_scores(
    corpus: Corpus, group_ids: NDArray[np.integer], group_count: int
) -> GroupCounts:
    """Count every word in each group of documents, and standardize the counts.

    Args:
        corpus: The corpus to count.
        group_ids: The group of each document, or -1 to exclude it.
        group_count: The number of groups.
    """
    shape = len(corpus.vocabulary), group_count
    partition_counts = corpus.map_partitions(_count_words_by_group, group_ids, shape)
    counts = np.asarray(sum(partition_counts), np.float64)
    token_fractions = counts.sum(axis=0) / max(counts.sum(), 1)
    expected = counts.sum(axis=1)[:, np.newaxis] * token_fractions
    # Adding 1 to the variance shrinks the scores of rare words, and avoids division by zero.
    z_scores = (counts - expected) / np.sqrt(expected * (1 - token_fractions) + 1)
    return GroupCounts(counts=counts, token_fractions=token_fractions, z_scores=z_scores)


def _count_words_by_group(
    batch: SentenceBatch, group_ids: NDArray[np.integer], shape: tuple[int, int]
) -> NDArray[np.int64]:
    word_count, group_count = shape
    token_groups = group_ids[batch.get_token_document_ids()]
    flat_indices = batch.ids.astype(np.int64) * group_count + token_groups
    is_counted = (batch.ids >= 0) & (token_groups >= 0)
    return np.bincount(flat_indices[is_counted], minlength=word_count * group_count).reshape(shape)
