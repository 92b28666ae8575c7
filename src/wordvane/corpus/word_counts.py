"""Exact word counts over all shards, from which the vocabulary is selected."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.tokenization.arrow_arrays import (
    copy_string_buffers,
    find_indices,
    from_numpy,
    make_string_array,
    to_arrow,
    to_numpy,
)
from wordvane.utils.arrays import as_readonly, group_indices_by_label
from wordvane.utils.batching import ceil_divide
from wordvane.vectors.packed_words import PackedWords
from wordvane.vectors.vocabulary import Vocabulary

# Merging needs this many bytes per word at its peak, plus three times the word's length.
_MERGE_BYTES_PER_WORD = 150
_MIN_BUCKET_BYTES = 1 << 24
_MAX_BUCKET_BYTES = 1 << 30
# Partitioning costs about as much as merging, so it saves no time on fewer threads than this.
_MIN_PARALLEL_BUCKETS = 4
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class WordCountStats(NamedTuple):
    """The metadata of a block of `WordCounts`: the peak memory needed to merge it."""

    merge_bytes: int


type WordCountBlock = Block[WordCountStats]


class WordCounts(NamedTuple):
    """Distinct words, as an Arrow string array, and the frequency of each."""

    words: pa.Array
    counts: NDArray[np.int64]

    @classmethod
    def from_block(cls, block: WordCountBlock) -> WordCounts:
        """Load the result of `to_block`."""
        data, offsets, counts = block.load_arrays()
        return cls(words=make_string_array(data, offsets), counts=counts)

    @classmethod
    def from_vocabulary(cls, vocabulary: Vocabulary) -> WordCounts:
        """Create a view of a vocabulary that has counts."""
        assert vocabulary.counts is not None
        return cls(words=make_string_array(*vocabulary.packed), counts=vocabulary.counts)

    def to_vocabulary(self) -> Vocabulary:
        """Convert to a vocabulary with the same order."""
        data, offsets = copy_string_buffers(self.words)
        packed = PackedWords(as_readonly(data), as_readonly(offsets))
        return Vocabulary.from_packed(packed, None, self.counts)

    def to_block(self) -> WordCountBlock:
        """Convert to a block that can be spilled to disk."""
        data, offsets = copy_string_buffers(self.words)
        merge_bytes = 3 * len(data) + _MERGE_BYTES_PER_WORD * len(self.counts)
        return Block(data, offsets, self.counts, metadata=WordCountStats(merge_bytes=merge_bytes))

    def take(self, rows: NDArray[np.integer]) -> WordCounts:
        """Select words by index."""
        return WordCounts(words=self.words.take(from_numpy(rows)), counts=self.counts[rows])

    def sort_by_frequency(self, max_words: int | None = None) -> WordCounts:
        """Sort by descending count, then by code points, and keep the first `max_words`."""
        lexical_order = to_numpy(pc.sort_indices(self.words))
        order = lexical_order[np.argsort(-self.counts[lexical_order], kind="stable")]
        return self.take(order[:max_words])

    def filter_words(self, min_count: int, stop_words: Sequence[str] = ()) -> WordCounts:
        """Drop the words that are below `min_count` or in `stop_words`."""
        frequent = self.take(np.flatnonzero(self.counts >= min_count))
        return frequent.take(np.flatnonzero(find_indices(frequent.words, to_arrow(stop_words)) < 0))


def merge_word_counts(tables: Sequence[WordCounts]) -> WordCounts:
    """Sum the counts of each word. Words are ordered by first appearance."""
    encoded = pc.dictionary_encode(pa.concat_arrays([table.words for table in tables]))
    counts = np.zeros(len(encoded.dictionary), np.int64)
    np.add.at(counts, to_numpy(encoded.indices), np.concatenate([table.counts for table in tables]))
    return WordCounts(words=encoded.dictionary, counts=counts)


def count_words(
    executor: Executor,
    blocks: Sequence[WordCountBlock],
    min_count: int,
    stop_words: Sequence[str],
    max_words: int | None,
) -> WordCounts:
    """Merge the word counts of all shards, filter them, and sort them by frequency.

    Large counts are hash-partitioned by word, to fit in memory and to use all threads. All counts
    of a word go to one bucket, so rare words can be dropped per bucket and the result stays exact.
    """
    block_bytes = [block.metadata.merge_bytes for block in blocks]
    total_bytes = sum(block_bytes)
    bucket_bytes = executor.get_bytes_per_worker() // 2
    bucket_bytes = min(max(_MIN_BUCKET_BYTES, bucket_bytes), _MAX_BUCKET_BYTES)
    bucket_count = ceil_divide(total_bytes, bucket_bytes)
    parallel_bucket_count = min(executor.thread_count, total_bytes // _MIN_BUCKET_BYTES)
    if parallel_bucket_count >= _MIN_PARALLEL_BUCKETS:
        bucket_count = max(bucket_count, parallel_bucket_count)
    buckets = [list(blocks)]
    if bucket_count > 1:
        executor.reserve_memory("counting words", per_worker_bytes=2 * max(block_bytes))
        blocks_by_shard = executor.map_to_blocks(_hash_partition, blocks, bucket_count)
        buckets = [list(bucket) for bucket in zip(*blocks_by_shard, strict=True)]
    executor.reserve_memory("counting words", per_worker_bytes=min(total_bytes, bucket_bytes))
    results = executor.map_to_blocks(_merge_bucket, buckets, min_count, stop_words, max_words)
    merged_blocks: list[WordCountBlock] = [block for [block] in results]
    # Sorting copies the words, and a Vocabulary also holds them as Python strings.
    vocabulary_bytes = 2 * sum(block.metadata.merge_bytes for block in merged_blocks)
    executor.get_local_executor().reserve_memory("the vocabulary", fixed_bytes=vocabulary_bytes)
    merged = merge_word_counts([WordCounts.from_block(block) for block in merged_blocks])
    return merged.sort_by_frequency(max_words)


def _hash_partition(block: WordCountBlock, bucket_count: int) -> Iterator[WordCountBlock]:
    # The filter removes the empty word, which is in the dictionary but never occurs.
    table = WordCounts.from_block(block).filter_words(min_count=1)
    data, offsets = copy_string_buffers(table.words)
    lengths = np.diff(offsets)
    hashes = lengths.astype(np.uint64)
    # Sample bytes from the whole word, because noise tokens often share a prefix.
    for eighth in range(8):
        for shift in range(2):
            positions = offsets[1:] - 1 - np.minimum(lengths * eighth // 8 + shift, lengths - 1)
            hashes = (hashes + data[positions]) * _HASH_MULTIPLIER
    bucket_ids = ((hashes >> np.uint64(32)) % np.uint64(bucket_count)).astype(np.uint16)
    for rows in group_indices_by_label(bucket_ids, bucket_count):
        yield table.take(rows).to_block()


def _merge_bucket(
    blocks: Sequence[WordCountBlock],
    min_count: int,
    stop_words: Sequence[str],
    max_words: int | None,
) -> Iterator[WordCountBlock]:
    table = merge_word_counts([WordCounts.from_block(block) for block in blocks])
    table = table.filter_words(min_count, stop_words)
    yield (table if max_words is None else table.sort_by_frequency(max_words)).to_block()
