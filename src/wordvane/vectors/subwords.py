"""Out-of-vocabulary vectors from character n-grams, hashed as in fastText."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.io.lazy_array import LazyArray
from wordvane.numerics.quantized_matrix import RowMatrix
from wordvane.utils.arrays import as_readonly, compute_offsets
from wordvane.utils.batching import make_slices
from wordvane.utils.jit import kernel
from wordvane.utils.parallel import parallel_for
from wordvane.utils.validation import check_integer
from wordvane.vectors.normalization import normalize_text
from wordvane.vectors.packed_words import PackedWords

MAX_NGRAM = 100
_WORDS_PER_CHUNK = 8192
_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619


def compute_ngram_hashes(
    words: Sequence[str], min_ngram: int, max_ngram: int
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Hash the character n-grams of `words`.

    Returns:
        `hashes` and `offsets`, where word i has `hashes[offsets[i]:offsets[i + 1]]`.
    """
    # fastText gives its end-of-sentence token no n-grams.
    packed = PackedWords.from_words(["" if word == "</s>" else f"<{word}>" for word in words])
    ngram_length_count = max(0, max_ngram - max(min_ngram, 1) + 1)
    hashes = np.empty(len(packed.data) * ngram_length_count, np.uint32)
    hash_offsets = np.zeros(len(words) + 1, np.int64)
    hash_ngrams(packed.data, packed.offsets, min_ngram, max_ngram, hashes, hash_offsets)
    return hashes[: hash_offsets[-1]], hash_offsets


@dataclass(frozen=True, eq=False, repr=False)
class Subwords:
    """A table of n-gram vectors. An n-gram's bucket is its hash modulo `buckets`.

    A dense table has one row per bucket. A sparse table has `keys` and `rows`. The attribute names
    are also the keys in saved files.

    Attributes:
        matrix: The n-gram vectors, of shape (row_count, dimensions).
        min_ngram: The minimum n-gram length, in characters.
        max_ngram: The maximum n-gram length, in characters.
        buckets: The number of hash buckets.
        keys: The sorted buckets of a sparse table.
        rows: The row of each of `keys`. Several buckets may share a row.
        seen: The sorted hashes that occurred in training. A word whose n-grams merely collide
            with trained ones is then not reported as composable.
        pruned: Whether absent buckets are excluded from a mean, instead of counting as zero.
        lowercase: Whether the training text was lowercased.
    """

    matrix: RowMatrix | LazyArray
    min_ngram: int
    max_ngram: int
    buckets: int
    keys: NDArray[np.int64] | LazyArray | None = None
    rows: NDArray[np.int64] | LazyArray | None = None
    seen: NDArray[np.uint32] | LazyArray | None = None
    pruned: bool = False
    lowercase: bool = False

    def __post_init__(self) -> None:
        check_integer("max_ngram", self.max_ngram, 1, MAX_NGRAM)
        check_integer("min_ngram", self.min_ngram, 0, self.max_ngram)
        check_integer("buckets", self.buckets, 1, 2**32)
        if self.matrix.ndim != 2 or self.matrix.dtype != np.float32:
            raise SettingError(
                "the n-gram matrix must be 2-D float32, "
                f"not {self.matrix.dtype} of shape {self.matrix.shape}"
            )
        if self.keys is None or self.rows is None:
            if len(self.matrix) != self.buckets:
                raise SettingError(
                    f"the n-gram matrix has {len(self.matrix):,} rows, but buckets={self.buckets}"
                )
        elif self.keys.shape != self.rows.shape:
            raise SettingError(
                f"the n-gram keys have shape {self.keys.shape}, but rows has {self.rows.shape}"
            )
        for name in ("matrix", "keys", "rows", "seen"):
            if isinstance(array := getattr(self, name), np.ndarray):
                object.__setattr__(self, name, as_readonly(array))

    def normalize_word(self, word: str) -> str:
        """Normalize `word` as the training text was normalized."""
        return normalize_text(word, lowercase=True) if self.lowercase else word

    def find_rows(self, hashes: NDArray[np.integer]) -> NDArray[np.int64]:
        """Return the row of `matrix` for each n-gram hash, or -1 if its bucket is absent."""
        buckets = hashes.astype(np.int64) % self.buckets
        if self.keys is None or self.rows is None:
            return buckets
        if len(self.keys) == 0:
            return np.full(len(hashes), -1)
        indices, found_mask = _search_sorted(self.keys, buckets)
        rows = np.where(found_mask, self.rows[indices], -1)
        if rows.max(initial=-1) >= len(self.matrix):
            raise SettingError(
                f"the n-gram table is corrupt: row {rows.max():,} is out of range "
                f"for {len(self.matrix):,} rows"
            )
        return rows

    def compose(
        self, words: Sequence[str], word_rows: NDArray[np.float32] | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Average the n-gram vectors of each word.

        Args:
            words: Normalized words.
            word_rows: One more vector per word to include in its mean, as fastText does for
                in-vocabulary words.

        Returns:
            The means, of shape (len(words), dimensions), and a mask of the words that have at
            least one trained n-gram.
        """
        means = np.zeros((len(words), self.matrix.shape[1]), np.float32)
        trained_mask = np.zeros(len(words), bool)

        def compose_chunk(chunk: slice) -> None:
            hashes, offsets = compute_ngram_hashes(words[chunk], self.min_ngram, self.max_ngram)
            rows = self.find_rows(hashes)
            trained_counts = _count_per_word(rows >= 0, offsets)
            divisors = trained_counts if self.pruned else np.diff(offsets)
            if word_rows is not None:
                means[chunk] = word_rows[chunk]
                divisors = divisors + 1
            table, table_rows = self._load_rows(rows)
            _accumulate_rows(table, table_rows, offsets, means[chunk])
            means[chunk] /= np.maximum(divisors, 1)[:, None].astype(np.float32)
            if self.seen is not None and len(self.seen):
                _, seen_mask = _search_sorted(self.seen, hashes)
                trained_counts = _count_per_word(seen_mask, offsets)
            trained_mask[chunk] = trained_counts > 0

        parallel_for(compose_chunk, make_slices(len(words), _WORDS_PER_CHUNK))
        return means, trained_mask

    def _load_rows(self, rows: NDArray[np.int64]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return an in-memory table and the indices of `rows` in it, reading no other rows."""
        if isinstance(self.matrix, np.ndarray):
            return self.matrix, rows
        unique_rows = np.unique(rows[rows >= 0])
        indices = np.where(rows >= 0, np.searchsorted(unique_rows, rows), -1)
        return as_readonly(self.matrix[unique_rows]), indices


def _search_sorted(
    sorted_keys: NDArray[np.integer] | LazyArray, values: NDArray[np.integer]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return an index into `sorted_keys` for each value, and a mask of the exact matches."""
    indices = np.minimum(np.searchsorted(sorted_keys, values), len(sorted_keys) - 1)
    return indices, sorted_keys[indices] == values


def _count_per_word(mask: NDArray[np.bool_], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.diff(compute_offsets(mask)[offsets])


@kernel
def hash_ngrams(
    data: NDArray[np.uint8],
    word_offsets: NDArray[np.int64],
    min_ngram: int,
    max_ngram: int,
    hashes: NDArray[np.uint32],
    hash_offsets: NDArray[np.int64],
) -> None:
    """Fill `hashes` and `hash_offsets` for packed words that have their boundary markers."""
    hash_count = 0
    for word in range(len(word_offsets) - 1):
        word_start, word_end = word_offsets[word], word_offsets[word + 1]
        for ngram_start in range(word_start, word_end):
            if data[ngram_start] & 0xC0 == 0x80:  # A UTF-8 continuation byte.
                continue
            state = np.int64(_FNV_OFFSET_BASIS)
            length = 0
            for position in range(ngram_start, word_end):
                # fastText applies FNV-1a to sign-extended bytes.
                signed_byte = (np.int64(data[position]) ^ 0x80) - 0x80
                state = (((state ^ signed_byte) & 0xFFFFFFFF) * _FNV_PRIME) & 0xFFFFFFFF
                if position + 1 < word_end and data[position + 1] & 0xC0 == 0x80:
                    continue
                length += 1
                is_boundary_marker = length == 1 and (
                    ngram_start == word_start or position + 1 == word_end
                )
                if length >= min_ngram and not is_boundary_marker:
                    hashes[hash_count] = state
                    hash_count += 1
                if length == max_ngram:
                    break
        hash_offsets[word + 1] = hash_count


@kernel
def _accumulate_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.int64],
    offsets: NDArray[np.int64],
    sums: NDArray[np.float32],
) -> None:
    for word in range(len(sums)):
        word_sum = sums[word]
        for row in rows[offsets[word] : offsets[word + 1]]:
            if row >= 0:
                ngram_vector = table[row]
                for column in range(len(word_sum)):
                    word_sum[column] += ngram_vector[column]
