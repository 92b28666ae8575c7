"""Sampling of short passages from a corpus, as input for a teacher."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID
from wordvane.utils.arrays import compute_offsets

# In a short passage, every word has a measurable effect on the teacher's embedding.
MAX_PASSAGE_TOKENS = 16
MIN_PASSAGE_TOKENS = 3
PADDING_ID = SENTENCE_SEPARATOR_ID
_CHUNK_TOKENS = 1 << 19


def sample_passages(corpus: Corpus, max_count: int, seed: int) -> NDArray[np.int32]:
    """Sample passages without replacement, weighted toward those with rare words.

    Returns:
        Word ids of shape (passage_count, MAX_PASSAGE_TOKENS), padded with PADDING_ID.
    """
    rng = np.random.default_rng(seed)
    # PADDING_ID is -1, so it indexes the appended zero.
    word_weights = np.append(np.maximum(corpus.word_counts, 1) ** -0.5, 0)
    reservoir, keys = np.zeros((0, MAX_PASSAGE_TOKENS), np.int32), np.zeros(0)
    for token_ids in corpus.iter_id_chunks(_CHUNK_TOKENS):
        passages = _split_into_passages(token_ids)
        weights = word_weights[passages].sum(axis=1) / (passages != PADDING_ID).sum(axis=1)
        # Priority sampling: the smallest keys are a weighted sample of the passages so far.
        keys = np.concatenate([keys, rng.random(len(passages)) / weights])
        selected = np.argsort(keys, kind="stable")[:max_count]
        reservoir, keys = np.concatenate([reservoir, passages])[selected], keys[selected]
    return reservoir


def count_passage_words(passages: NDArray[np.int32], word_count: int) -> csr_array:
    """Return the float32 term frequencies, of shape (passage_count, word_count)."""
    is_word = passages != PADDING_ID
    word_ids = passages[is_word]
    counts = csr_array(
        (np.ones(len(word_ids), np.float32), word_ids, compute_offsets(is_word.sum(axis=1))),
        shape=(len(passages), word_count),
    )
    counts.sum_duplicates()
    return counts


def _split_into_passages(token_ids: NDArray[np.int32]) -> NDArray[np.int32]:
    """Split each sentence evenly into the minimum number of passages, and drop short ones."""
    sentence_stops = np.append(np.flatnonzero(token_ids == SENTENCE_SEPARATOR_ID), len(token_ids))
    lengths = np.diff(sentence_stops, prepend=-1) - 1
    passage_counts = (lengths + MAX_PASSAGE_TOKENS - 1) // MAX_PASSAGE_TOKENS
    sentence_ids = np.repeat(np.arange(len(lengths)), passage_counts)
    # From here on, each array has one element per passage.
    ordinals = np.arange(len(sentence_ids)) - compute_offsets(passage_counts)[sentence_ids]
    sentence_starts = (sentence_stops - lengths)[sentence_ids]
    lengths, passage_counts = lengths[sentence_ids], passage_counts[sentence_ids]
    starts = sentence_starts + lengths * ordinals // passage_counts
    stops = sentence_starts + lengths * (ordinals + 1) // passage_counts
    positions = starts[:, np.newaxis] + np.arange(MAX_PASSAGE_TOKENS)
    is_inside = positions < stops[:, np.newaxis]
    passages = np.where(is_inside, token_ids.take(positions, mode="clip"), PADDING_ID)
    return np.asarray(passages[stops - starts >= MIN_PASSAGE_TOKENS], np.int32)
