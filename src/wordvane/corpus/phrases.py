"""Phrase detection: scored pairs of words that are adjacent, or have only connectors between."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import TokenBlock
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.options.corpus import PhraseScore

_DEFAULT_THRESHOLDS = {"npmi": 0.5, "ratio": 10.0}
# In a small corpus, two adjacent words that each occur once would have the maximum NPMI.
_MIN_BIGRAM_COUNT = 3
_BYTES_PER_BIGRAM = 60
_BIGRAMS_PER_BUCKET = 1 << 21
# A bigram is packed into an int64 key, with the left word's id in the high half.
_ID_BITS = 32
# The connectors between its words are packed into an int64 code, by their numbers from 1.
_MAX_CONNECTORS = 3
_CONNECTOR_BITS = 21


class PhraseConfig(NamedTuple):
    """The rule that selects phrases.

    Attributes:
        score: The scoring function.
        threshold: The score that a phrase must exceed, or None for the function's default.
        min_count: The minimum frequency of a phrase.
        connector_words: The words that may be inside a phrase, but not at either end.
    """

    score: PhraseScore
    threshold: float | None
    min_count: int
    connector_words: Collection[str]


def learn_phrases(
    corpus: Corpus, token_count: int, config: PhraseConfig, executor: Executor
) -> list[tuple[str, ...]]:
    """Return the words of each phrase.

    Args:
        corpus: The corpus, with a sentence separator in place of each dropped word.
        token_count: The number of tokens, including dropped ones.
        config: The rule that selects phrases.
        executor: Runs the counting.
    """
    blocks, word_counts, words = corpus.token_blocks, corpus.word_counts, corpus.words
    connectors = [word for word in config.connector_words if word in corpus.vocabulary]
    connector_numbers = np.zeros(len(words) + 1, np.int64)  # the last is for the separator, -1
    connector_numbers[list(map(corpus.vocabulary.row, connectors))] = range(1, len(connectors) + 1)
    max_bigrams = max(_BIGRAMS_PER_BUCKET, *(block.metadata.id_count for block in blocks))
    executor.reserve_memory("finding phrases", per_worker_bytes=_BYTES_PER_BIGRAM * max_bigrams)
    # Bigrams are range-partitioned by their left word, so each bucket has complete counts.
    max_entries = word_counts if connectors else np.minimum(word_counts, len(words) * len(blocks))
    bucket_starts = np.flatnonzero(np.diff(np.cumsum(max_entries) // _BIGRAMS_PER_BUCKET)) + 1
    counts_by_block = executor.map_to_blocks(
        _count_bigrams, blocks, bucket_starts, connector_numbers if connectors else None
    )
    buckets = list(map(list, zip(*counts_by_block, strict=True)))
    scale = token_count
    if config.score == "ratio":  # gensim's scale: the number of distinct words and bigrams
        scale = len(words) - len(connectors) + sum(executor.map(_count_distinct, buckets))
    results = executor.map(_select_bigrams, buckets, word_counts, scale, config)
    return [
        (words[left], *_decode_connectors(code, connectors), words[right])
        for bigrams in results
        for left, right, code in bigrams.tolist()
    ]


def _count_bigrams(
    block: TokenBlock, bucket_starts: NDArray[np.int64], connector_numbers: NDArray[np.int64] | None
) -> Iterator[Block[None]]:
    """Yield a block of bigram keys, connector codes and counts for each bucket."""
    [ids] = block.load_arrays()
    codes: NDArray[np.integer]
    if connector_numbers is None:
        keys = _pack_bigrams(ids)
        keys, counts = np.unique(keys[keys >= 0], return_counts=True)
        codes = np.zeros(len(keys), np.uint8)
    else:
        numbers = connector_numbers[ids]
        positions = np.flatnonzero(numbers == 0)
        keys, gaps = _pack_bigrams(ids[positions]), np.diff(positions) - 1
        codes = np.zeros(len(keys), np.int64)
        for index in range(_MAX_CONNECTORS):
            rows = np.flatnonzero(gaps > index)
            codes[rows] |= numbers[positions[rows] + index + 1] << index * _CONNECTOR_BITS
        is_valid = (keys >= 0) & (gaps <= _MAX_CONNECTORS)
        keys, codes, counts = _sum_counts(keys[is_valid], codes[is_valid], is_valid[is_valid])
    split_indices = keys.searchsorted(bucket_starts << _ID_BITS)
    parts = (np.split(array, split_indices) for array in (keys, codes, counts))
    for bucket_keys, bucket_codes, bucket_counts in zip(*parts, strict=True):
        yield Block(bucket_keys.copy(), bucket_codes.copy(), bucket_counts.astype(np.int32))


def _pack_bigrams(ids: NDArray[np.int32]) -> NDArray[np.int64]:
    """Return the key of each pair of adjacent ids, which is negative if either is a separator."""
    return np.asarray(ids[:-1].astype(np.int64) << _ID_BITS | ids[1:])


def _decode_connectors(code: int, connectors: Sequence[str]) -> Iterator[str]:
    while code:
        code, number = divmod(code, 1 << _CONNECTOR_BITS)
        yield connectors[number - 1]


def _sum_counts(
    keys: NDArray[np.int64], codes: NDArray[np.integer], counts: NDArray[np.integer | np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.integer], NDArray[np.int64]]:
    """Return the distinct pairs of a key and a code, sorted by key, with their total counts."""
    order = np.lexsort((codes, keys))
    is_start = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(codes[order], prepend=0) != 0)
    totals = np.add.reduceat(counts[order], np.flatnonzero(is_start), dtype=np.int64)
    return keys[order[is_start]], codes[order[is_start]], totals


def _merge_bucket(
    bucket: Sequence[Block[None]],
) -> tuple[NDArray[np.int64], NDArray[np.integer], NDArray[np.int64]]:
    arrays = zip(*(block.load_arrays() for block in bucket), strict=True)
    return _sum_counts(*map(np.concatenate, arrays))


def _count_distinct(bucket: Sequence[Block[None]]) -> int:
    return len(_merge_bucket(bucket)[0])


def _select_bigrams(
    bucket: Sequence[Block[None]], word_counts: NDArray[np.int64], scale: int, config: PhraseConfig
) -> NDArray[np.int64]:
    """Return the two word ids and the connector code of each phrase, of shape (phrase_count, 3)."""
    keys, codes, counts = _merge_bucket(bucket)
    is_frequent = counts >= max(config.min_count, _MIN_BIGRAM_COUNT)
    codes, counts = codes[is_frequent], counts[is_frequent]
    left_ids, right_ids = np.divmod(keys[is_frequent], 1 << _ID_BITS)
    left_counts, right_counts = word_counts[left_ids], word_counts[right_ids]
    threshold = _DEFAULT_THRESHOLDS[config.score] if config.threshold is None else config.threshold
    if config.score == "ratio":
        is_phrase = (counts - config.min_count) / left_counts / right_counts * scale > threshold
    else:
        log_joint = np.log(counts / scale)
        pmi = log_joint - np.log(left_counts / scale) - np.log(right_counts / scale)
        is_phrase = pmi > threshold * -log_joint
    return np.column_stack([left_ids, right_ids, codes]).compress(is_phrase, axis=0)
