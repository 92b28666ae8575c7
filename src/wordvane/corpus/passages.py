"""Hashes that identify the passage around a token, so that its copies can be counted."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID, SentenceBatch
from wordvane.utils.jit import inline_kernel, kernel

# Shorter n-grams often recur in independent texts.
PASSAGE_LENGTH = 8
_MARGIN = PASSAGE_LENGTH - 1


@inline_kernel
def mix_hash(state: np.uint64, value: int) -> np.uint64:
    """Combine a hash with one more integer."""
    product = (state ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return product ^ (product >> np.uint64(29))


@inline_kernel
def hash_passage(ids: NDArray[np.int32], index: int) -> np.uint64:
    """Hash the `PASSAGE_LENGTH` tokens nearest to `index` in its sentence, and its offset there."""
    start, stop = index, index + 1
    for _ in range(_MARGIN):
        if stop - start < PASSAGE_LENGTH and start > 0 and ids[start - 1] >= 0:
            start -= 1
        if stop - start < PASSAGE_LENGTH and stop < len(ids) and ids[stop] >= 0:
            stop += 1
    state = mix_hash(np.uint64(PASSAGE_LENGTH), index - start)
    for position in range(start, stop):
        state = mix_hash(state, ids[position])
    return state


def iter_passage_hashes(corpus: Corpus) -> Iterator[tuple[SentenceBatch, NDArray[np.uint64]]]:
    """Yield each batch with a hash for each of its ids. A separator's hash is meaningless."""
    for batch, padded_ids in _iter_padded_batches(corpus):
        yield batch, _hash_passages(padded_ids, np.arange(len(batch.ids)) + _MARGIN)


def hash_passages_at(corpus: Corpus, positions: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Hash the passage of the token at each corpus position."""
    hashes = np.zeros(len(positions), np.uint64)
    for batch, padded_ids in _iter_padded_batches(corpus):
        indices = positions - batch.start_position
        is_inside = (indices >= 0) & (indices < len(batch.ids))
        hashes[is_inside] = _hash_passages(padded_ids, indices[is_inside] + _MARGIN)
    return hashes


def _iter_padded_batches(corpus: Corpus) -> Iterator[tuple[SentenceBatch, NDArray[np.int32]]]:
    """Pad each batch's ids with those of its neighbors, since a sentence may span batches."""
    tail = separators = np.full(_MARGIN, SENTENCE_SEPARATOR_ID, np.int32)
    batches = (batch for batch in corpus.iter_sentence_batches() if len(batch.ids))
    for batch, next_batch in itertools.pairwise(itertools.chain(batches, [None])):
        assert batch is not None
        head = separators if next_batch is None else next_batch.ids[:_MARGIN]
        padded_ids = np.concatenate([tail, batch.ids, head])
        yield batch, padded_ids
        tail = padded_ids[len(batch.ids) :][:_MARGIN].copy()


@kernel
def _hash_passages(ids: NDArray[np.int32], indices: NDArray[np.int64]) -> NDArray[np.uint64]:
    hashes = np.empty(len(indices), np.uint64)
    for row in range(len(indices)):
        hashes[row] = hash_passage(ids, indices[row])
    return hashes
