"""A test of whether words that share character n-grams also have similar contexts."""

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID
from wordvane.numerics.dense import normalize_rows
from wordvane.vectors.subwords import compute_ngram_hashes

_SAMPLE_TOKENS = 1 << 20
_MAX_WORDS = 8000
_SKETCH_DIMENSIONS = 256
_NGRAM_LENGTH = 4
# The two halves of the sample consist of alternating spans of this many tokens.
_SPAN_TOKENS = 64
# Text in four languages gives 0.03 to 0.07, and random identifiers give 0.
_MIN_SIMILARITY_RATIO = 0.012


def has_subword_signal(corpus: Corpus) -> bool:
    """Return whether words with a common n-gram have significantly similar contexts.

    The similarity is relative to that between a word's own contexts in two halves of the sample,
    which sampling noise reduces by the same factor.
    """
    token_ids = next(corpus.iter_id_chunks(_SAMPLE_TOKENS))
    counts = np.bincount(token_ids[token_ids != SENTENCE_SEPARATOR_ID])
    word_ids = np.argsort(-counts, kind="stable")[: min(_MAX_WORDS, np.count_nonzero(counts))]
    rng = np.random.default_rng(0)
    rng.shuffle(word_ids)
    first_sketches, second_sketches = _sketch_contexts(token_ids, counts, word_ids, rng)

    words = list(corpus.vocabulary.words_at(word_ids.tolist()))
    hashes, offsets = compute_ngram_hashes(words, _NGRAM_LENGTH, _NGRAM_LENGTH)
    order = np.argsort(hashes, kind="stable")
    word_indices = np.repeat(np.arange(len(words)), np.diff(offsets))[order]
    matches = np.flatnonzero((np.diff(hashes[order]) == 0) & (np.diff(word_indices) != 0))
    left, right = word_indices[matches], word_indices[matches + 1]
    similarities = np.einsum("ij,ij->i", first_sketches[left], second_sketches[right])
    # Sequential identifiers do have similar contexts, but too few n-grams to be distinguished, so
    # they count against subwords.
    has_digit = np.array([any(map(str.isdigit, word)) for word in words])
    similarities[has_digit[left]] = 0

    self_similarity = np.einsum("ij,ij", first_sketches, second_sketches) / len(words)
    standard_error = np.sqrt(np.square(similarities).sum())
    threshold = _MIN_SIMILARITY_RATIO * self_similarity * len(similarities) + 2 * standard_error
    return bool(similarities.sum() > threshold)


def _sketch_contexts(
    token_ids: NDArray[np.int32],
    counts: NDArray[np.int64],
    word_ids: NDArray[np.int64],
    rng: np.random.Generator,
) -> list[NDArray[np.float32]]:
    """Return normalized count sketches of each word's adjacent tokens, for each half."""
    # All other words share an extra last row, which is discarded.
    sketch_rows = np.full(len(counts), len(word_ids))
    sketch_rows[word_ids] = np.arange(len(word_ids))
    sketch_columns = rng.integers(_SKETCH_DIMENSIONS, size=len(counts))
    weights = rng.choice([-1, 1], len(counts)) / np.sqrt(np.maximum(counts, 1))
    is_word = token_ids != SENTENCE_SEPARATOR_ID
    bigram_positions = np.flatnonzero(is_word[:-1] & is_word[1:])
    sketches = []
    for half in range(2):
        positions = bigram_positions[bigram_positions // _SPAN_TOKENS % 2 == half]
        center_ids = token_ids[np.concatenate([positions, positions + 1])]
        context_ids = token_ids[np.concatenate([positions + 1, positions])]
        flat_indices = sketch_rows[center_ids] * _SKETCH_DIMENSIONS + sketch_columns[context_ids]
        size = (len(word_ids) + 1) * _SKETCH_DIMENSIONS
        sums = np.bincount(flat_indices, weights[context_ids], minlength=size)
        rows = normalize_rows(sums.reshape(-1, _SKETCH_DIMENSIONS)[:-1].astype(np.float32))
        sketches.append(normalize_rows(rows - rows.mean(axis=0)))
    return sketches
