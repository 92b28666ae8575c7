"""The mapping from words to the rows of a subword model's weight table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.arrays import compute_offsets
from wordvane.vectors.subwords import compute_ngram_hashes

# A fastText file stores a row for every bucket, so a small vocabulary gets fewer buckets.
_MAX_BUCKETS = 2_000_000
_BUCKETS_PER_NGRAM = 32
INDEXING_BYTES_PER_NGRAM = 90


class NgramIndex(NamedTuple):
    """A CSR matrix that expresses each word vector as a weighted sum of table rows.

    Attributes:
        offsets: Word w has the entries from offsets[w] to offsets[w + 1].
        rows: The table row of each entry.
        weights: The weight of each entry.
        row_count: The number of rows in the table.
        bucket_count: The modulus that maps an n-gram's hash to its bucket.
        seen_hashes: The sorted distinct hashes of the vocabulary's n-grams.
        used_buckets: The sorted distinct buckets of those hashes.
        bucket_rows: The table row of each used bucket.
        word_rows: The table row of each whole word.
    """

    offsets: NDArray[np.int64]
    rows: NDArray[np.int32]
    weights: NDArray[np.float32]
    row_count: int
    bucket_count: int
    seen_hashes: NDArray[np.uint32]
    used_buckets: NDArray[np.int64]
    bucket_rows: NDArray[np.int64]
    word_rows: NDArray[np.int64]


def build_ngram_index(
    words: Sequence[str], min_ngram: int, max_ngram: int, bucket_count: int
) -> NgramIndex:
    """Index the words' character n-grams. A `bucket_count` of 0 is chosen automatically.

    N-grams that occur in exactly the same words would receive identical updates, so they share a
    row. That reduces the table, and the memory traffic, to about a third.
    """
    word_count = len(words)
    word_ids = np.arange(word_count)
    hashes, hash_offsets = compute_ngram_hashes(words, min_ngram, max_ngram)
    seen_hashes, hash_inverse = np.unique(hashes, return_inverse=True)
    bucket_count = bucket_count or min(_MAX_BUCKETS, _BUCKETS_PER_NGRAM * len(seen_hashes) + 1)
    used_buckets, bucket_inverse = np.unique(
        seen_hashes.astype(np.int64) % bucket_count, return_inverse=True
    )
    ngram_counts = np.diff(hash_offsets)
    ngram_word_ids = np.repeat(word_ids, ngram_counts)
    ngram_bucket_indices = bucket_inverse[hash_inverse]
    del hashes, hash_inverse

    # The sum of random 64-bit signatures identifies a set of words.
    word_signatures = np.random.default_rng(0).integers(0, 2**64, word_count, np.uint64)
    bucket_signatures = np.zeros(len(used_buckets), np.uint64)
    np.add.at(bucket_signatures, ngram_bucket_indices, word_signatures[ngram_word_ids])
    signatures, rows = np.unique(
        np.concatenate([word_signatures, bucket_signatures]), return_inverse=True
    )
    row_count = len(signatures)

    # Sorting the rows by their most frequent word keeps the frequently updated rows together.
    min_word_ids = np.full(row_count, word_count)
    min_word_ids[rows[:word_count]] = word_ids
    np.minimum.at(min_word_ids, rows[word_count:][ngram_bucket_indices], ngram_word_ids)
    rows = np.argsort(np.argsort(min_word_ids, kind="stable"))[rows]
    word_rows, bucket_rows = rows[:word_count], rows[word_count:]

    entries = np.concatenate(
        [
            word_ids * row_count + word_rows,
            ngram_word_ids * row_count + bucket_rows[ngram_bucket_indices],
        ]
    )
    del ngram_word_ids, ngram_bucket_indices
    entries, multiplicities = np.unique(entries, return_counts=True)
    entry_word_ids, entry_rows = np.divmod(entries, row_count)
    return NgramIndex(
        offsets=compute_offsets(np.bincount(entry_word_ids)),
        rows=entry_rows.astype(np.int32),
        weights=(multiplicities / (ngram_counts + 1)[entry_word_ids]).astype(np.float32),
        row_count=row_count,
        bucket_count=bucket_count,
        seen_hashes=seen_hashes,
        used_buckets=used_buckets,
        bucket_rows=bucket_rows,
        word_rows=word_rows,
    )
