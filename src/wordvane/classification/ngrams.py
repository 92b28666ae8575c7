"""Hashed word and character n-grams of texts.

The corpus tokenizer drops punctuation and symbols, which predict many labels, and costs too much
per call for one short text. This module therefore splits text itself, in the kernel that hashes it.
Saved classifiers depend on these hashes, so any change needs a new `FEATURE_VERSION`.
"""

import functools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.arrays import compute_offsets
from wordvane.utils.jit import inline_kernel, kernel
from wordvane.vectors.normalization import normalize_text

FEATURE_VERSION = 1
MAX_BUCKET_COUNT = 1 << 24
# The lowest bit of a bucket is the kind of its n-grams.
WORD_KIND, CHARACTER_KIND = 0, 1

_MIN_CHARACTER_NGRAM = 3
_MAX_CHARACTER_NGRAM = 5
# Only this prefix of a text has character n-grams. A longer text has enough whole words.
_CHARACTER_PREFIX_LENGTH = 200
# A text's first one, two and three tokens are also features: they mark the type of a question.
_LEADING_TOKEN_COUNT = 3

_SPACE, _LETTER, _SYMBOL = range(3)
_BASIC_PLANE_SIZE = 0x10000
# Kana and Han, which are written without spaces. Each character is a token.
_UNSPACED_RANGES = (slice(0x3040, 0xA000), slice(0xF900, 0xFB00))
# Hashes are unsigned, because signed overflow is undefined in a kernel.
_FNV_OFFSET_BASIS = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_MIX_MULTIPLIER = np.uint64(0x2545F4914F6CDD1D)
_TEXT_START_HASH = np.uint64(0x51ED270B0A1F3C47)
_MIN_TABLE_SIZE = 2048


class NgramCounts(NamedTuple):
    """A CSR matrix of counts, with a row per text and a column per hash bucket."""

    offsets: NDArray[np.int64]
    buckets: NDArray[np.int32]
    counts: NDArray[np.int32]


def count_ngrams(texts: Sequence[str], bucket_count: int) -> NgramCounts:
    """Count the n-grams of each text. `bucket_count` must be a power of two."""
    normalized = list(map(_normalize_case, texts))
    text_offsets = compute_offsets(list(map(len, normalized)))
    code_points = np.frombuffer("".join(normalized).encode("utf-32-le", "surrogatepass"), np.uint32)
    return NgramCounts(
        *_count_ngrams(code_points, text_offsets, _get_character_classes(), bucket_count)
    )


def _normalize_case(text: str) -> str:
    return text.lower() if text.isascii() else normalize_text(text, lowercase=True)


@functools.cache
def _get_character_classes() -> NDArray[np.uint8]:
    """Classify the basic Unicode plane. One more entry, for all other planes, is a symbol."""
    class_by_category = {"L": _LETTER, "N": _LETTER, "M": _LETTER, "Z": _SPACE, "C": _SPACE}
    categories = map(unicodedata.category, map(chr, range(_BASIC_PLANE_SIZE)))
    classes = np.array([class_by_category.get(name[0], _SYMBOL) for name in categories], np.uint8)
    for code_points in _UNSPACED_RANGES:
        classes[code_points] = _SYMBOL
    return np.append(classes, np.uint8(_SYMBOL))


@inline_kernel
def _get_max_ngram_count(text_length: int) -> int:
    ngram_length_count = _MAX_CHARACTER_NGRAM - _MIN_CHARACTER_NGRAM + 1
    character_ngram_count = ngram_length_count * min(text_length, _CHARACTER_PREFIX_LENGTH)
    return 2 * text_length + _LEADING_TOKEN_COUNT + character_ngram_count


@inline_kernel
def _get_bucket(state: np.uint64, kind: int, bucket_count: int) -> int:
    mixed = ((state ^ (state >> np.uint64(29))) * _MIX_MULTIPLIER) >> np.uint64(32)
    return (int(np.int64(mixed)) & (bucket_count - 2)) | kind


@inline_kernel
def _hash_ngrams(
    text: NDArray[np.uint32],
    classes: NDArray[np.uint8],
    bucket_count: int,
    buckets: NDArray[np.int32],
) -> int:
    """Write the bucket of each n-gram occurrence to `buckets`, and return their number.

    A token is a run of letters, digits and marks, or any other single visible character.
    """
    count = token_count = stop = 0
    previous_hash, prefix_hash = _TEXT_START_HASH, _FNV_OFFSET_BASIS
    while stop < len(text):
        start, stop = stop, stop + 1
        first_class = classes[min(text[start], _BASIC_PLANE_SIZE)]
        if first_class == _SPACE:
            continue
        token_hash = (_FNV_OFFSET_BASIS ^ text[start]) * _FNV_PRIME
        while first_class == _LETTER and stop < len(text):
            if classes[min(text[stop], _BASIC_PLANE_SIZE)] != _LETTER:
                break
            token_hash = (token_hash ^ text[stop]) * _FNV_PRIME
            stop += 1
        bigram_hash = previous_hash * _MIX_MULTIPLIER + token_hash
        buckets[count] = _get_bucket(token_hash, WORD_KIND, bucket_count)
        buckets[count + 1] = _get_bucket(bigram_hash, WORD_KIND, bucket_count)
        previous_hash, count, token_count = token_hash, count + 2, token_count + 1
        if token_count <= _LEADING_TOKEN_COUNT:
            prefix_hash = prefix_hash * _MIX_MULTIPLIER + token_hash
            buckets[count] = _get_bucket(prefix_hash, WORD_KIND, bucket_count)
            count += 1
        # The token is padded with a zero on each side, which marks its prefixes and suffixes.
        for first in range(start - 1, min(stop, _CHARACTER_PREFIX_LENGTH) - 1):
            state = _FNV_OFFSET_BASIS
            for position in range(first, min(first + _MAX_CHARACTER_NGRAM, stop + 1)):
                character = text[position] if start <= position < stop else np.uint32(0)
                state = (state ^ character) * _FNV_PRIME
                if position - first + 1 >= _MIN_CHARACTER_NGRAM:
                    buckets[count] = _get_bucket(state, CHARACTER_KIND, bucket_count)
                    count += 1
    return count


@kernel
def _count_ngrams(
    code_points: NDArray[np.uint32],
    text_offsets: NDArray[np.int64],
    classes: NDArray[np.uint8],
    bucket_count: int,
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]:
    capacity = 0
    for row in range(len(text_offsets) - 1):
        capacity += _get_max_ngram_count(text_offsets[row + 1] - text_offsets[row])
    offsets = np.zeros(len(text_offsets), np.int64)
    buckets, counts = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    # An open-addressing table from a bucket to its index in `buckets`. An index that belongs to an
    # earlier text marks a free slot, so the table is never cleared.
    table = np.full(_MIN_TABLE_SIZE, -1, np.int64)
    for row in range(len(text_offsets) - 1):
        text = code_points[text_offsets[row] : text_offsets[row + 1]]
        start = end = offsets[row]
        occurrence_count = _hash_ngrams(text, classes, bucket_count, buckets[start:])
        while len(table) < 3 * occurrence_count:
            table = np.full(2 * len(table), -1, np.int64)
        slot_mask = len(table) - 1
        for index in range(start, start + occurrence_count):  # merge repeats in place
            bucket = buckets[index]
            slot = bucket & slot_mask
            while table[slot] >= start and buckets[table[slot]] != bucket:
                slot = (slot + 1) & slot_mask
            if table[slot] >= start:
                counts[table[slot]] += 1
            else:
                table[slot], buckets[end], counts[end] = end, bucket, 1
                end += 1
        offsets[row + 1] = end
    return offsets, buckets[: offsets[-1]], counts[: offsets[-1]]
