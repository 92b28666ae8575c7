"""fastText's mapping from a line of text to the rows of its input matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.examples import LABEL_PREFIX
from wordvane.execution.memory import check_memory
from wordvane.formats.fasttext_file import FastTextArguments
from wordvane.utils.arrays import as_readonly
from wordvane.utils.jit import inline_kernel, kernel
from wordvane.vectors.packed_words import PackedWords, encode_word
from wordvane.vectors.subwords import MAX_NGRAM, hash_ngrams

END_OF_LINE = "</s>"
_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619
_WORD_NGRAM_MULTIPLIER = np.uint64(116049371)
_LABEL_PREFIX_BYTES = np.frombuffer(LABEL_PREFIX.encode(), np.uint8)
_END_OF_LINE_BYTES = np.frombuffer(END_OF_LINE.encode(), np.uint8)
_ABSENT = -1


class InputRows(NamedTuple):
    """The rows to average: line i has `rows[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    rows: NDArray[np.int32]


class Dictionary(NamedTuple):
    """The lookup tables of a model, in a form that kernels accept.

    Attributes:
        entry_data: The concatenated words, then labels.
        entry_offsets: The start of each entry in `entry_data`, then the end.
        slots: An open-addressing table of entry indices, whose length is a power of two.
        row_by_bucket: The input row of each n-gram bucket, or -1 if it was pruned.
        word_count: The number of entries that are words.
        min_ngram: The minimum length of character n-grams.
        max_ngram: Their maximum length, or 0 if there are none.
        word_ngrams: The maximum length of word n-grams.
    """

    entry_data: NDArray[np.uint8]
    entry_offsets: NDArray[np.int64]
    slots: NDArray[np.int32]
    row_by_bucket: NDArray[np.int32]
    word_count: int
    min_ngram: int
    max_ngram: int
    word_ngrams: int


def build_dictionary(
    arguments: FastTextArguments,
    words: list[bytes],
    labels: list[bytes],
    pruning_index: NDArray[np.int64] | None = None,
) -> Dictionary:
    """Build the lookup tables from the parts of a `FastTextFile`."""
    bucket_count = max(arguments.buckets, 0)
    check_memory(4 * bucket_count, f"a table of {bucket_count:,} buckets")
    if pruning_index is None:
        row_by_bucket = np.arange(len(words), len(words) + bucket_count, dtype=np.int32)
    else:
        row_by_bucket = np.full(bucket_count, _ABSENT, np.int32)
        row_by_bucket[pruning_index[:, 0]] = len(words) + pruning_index[:, 1]
    entries = PackedWords.from_encoded(words + labels)
    slots = np.full(4 << len(entries.offsets).bit_length(), _ABSENT, np.int32)
    _fill_slots(entries.data, entries.offsets, slots)
    return Dictionary(
        entry_data=entries.data,
        entry_offsets=entries.offsets,
        slots=slots,
        row_by_bucket=as_readonly(row_by_bucket),
        word_count=len(words),
        min_ngram=arguments.min_ngram,
        max_ngram=min(max(arguments.max_ngram, 0), MAX_NGRAM) if bucket_count else 0,
        word_ngrams=max(arguments.word_ngrams, 1) if bucket_count else 1,
    )


def find_input_rows(dictionary: Dictionary, lines: Sequence[str]) -> InputRows:
    """Find the rows of each line's words, character n-grams and word n-grams, as fastText does.

    A line feed is treated as a space.
    """
    packed = PackedWords.from_words([f"{line} {END_OF_LINE} " for line in lines])
    return InputRows(*_find_input_rows(dictionary, packed.data, packed.offsets))


def hash_token(token: str) -> int:
    """Compute fastText's 32-bit hash of a word or a character n-gram."""
    return _hash_token(np.frombuffer(encode_word(token), np.uint8))


def average_rows(matrix: NDArray[np.float32], input_rows: InputRows) -> NDArray[np.float32]:
    """Average each line's rows of `matrix`. A line without any gets zeros."""
    means = np.zeros((len(input_rows.offsets) - 1, matrix.shape[1]), np.float32)
    _average_rows(as_readonly(matrix), *input_rows, means)
    return means


@inline_kernel
def average_line(
    matrix: NDArray[np.float32], rows: NDArray[np.int32], mean: NDArray[np.float32]
) -> None:
    """Add the mean of some `rows` of `matrix` to the zeros in `mean`."""
    for row in rows:
        for column in range(len(mean)):
            mean[column] += matrix[row, column]
    for column in range(len(mean)):
        mean[column] /= np.float32(max(len(rows), 1))


@kernel
def _average_rows(
    matrix: NDArray[np.float32],
    offsets: NDArray[np.int64],
    rows: NDArray[np.int32],
    means: NDArray[np.float32],
) -> None:
    for line in range(len(means)):
        average_line(matrix, rows[offsets[line] : offsets[line + 1]], means[line])


@kernel
def _hash_token(token: NDArray[np.uint8]) -> int:
    state = _FNV_OFFSET_BASIS
    for byte in token:
        signed_byte = (int(np.int64(byte)) ^ 0x80) - 0x80
        state = (((state ^ signed_byte) & 0xFFFFFFFF) * _FNV_PRIME) & 0xFFFFFFFF
    return state


@inline_kernel
def _starts_with(token: NDArray[np.uint8], prefix: NDArray[np.uint8]) -> bool:
    index = 0
    while index < min(len(token), len(prefix)) and token[index] == prefix[index]:
        index += 1
    return index == len(prefix)


@inline_kernel
def _find_slot(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    slots: NDArray[np.int32],
    token: NDArray[np.uint8],
    token_hash: int,
) -> int:
    """Return the slot that has `token`, or else the free slot in which it belongs."""
    slot = token_hash & (len(slots) - 1)
    while slots[slot] != _ABSENT:
        entry = data[offsets[slots[slot]] : offsets[slots[slot] + 1]]
        if len(entry) == len(token) and _starts_with(entry, token):
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inline_kernel
def _is_separator(byte: np.uint8) -> bool:
    return bool(byte == ord(" ") or ord("\t") <= byte <= ord("\r") or byte == 0)


@kernel
def _fill_slots(
    data: NDArray[np.uint8], offsets: NDArray[np.int64], slots: NDArray[np.int32]
) -> None:
    for index in range(len(offsets) - 1):
        entry = data[offsets[index] : offsets[index + 1]]
        slots[_find_slot(data, offsets, slots, entry, _hash_token(entry))] = index


@kernel
def _find_input_rows(
    dictionary: Dictionary, data: NDArray[np.uint8], line_offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Each line must end with the end-of-line token and a space."""
    entry_data, entry_offsets, slots, row_by_bucket, word_count = dictionary[:5]
    min_ngram, max_ngram, word_ngrams = dictionary[5:]
    max_length = np.diff(line_offsets).max() if len(data) else 0
    # A token takes at least two bytes with its separator, and three with its boundary markers.
    max_token_count, max_wrapped_bytes = max_length // 2, 3 * max_length // 2
    rows = np.empty(len(data) * (min(word_ngrams, max_token_count) + 2 * max_ngram), np.int32)
    offsets = np.zeros(len(line_offsets), np.int64)
    token_hashes = np.empty(max_token_count, np.int32)
    wrapped = np.empty(max_wrapped_bytes, np.uint8)
    wrapped_offsets = np.zeros(max_token_count + 1, np.int64)
    ngram_hashes = np.empty(max_wrapped_bytes * max_ngram, np.uint32)
    ngram_offsets = np.zeros(max_token_count + 1, np.int64)
    row_count = 0
    for line in range(len(line_offsets) - 1):
        stop, token_count, is_last = line_offsets[line], 0, False
        while not is_last:
            while _is_separator(data[stop]):
                stop += 1
            start = stop
            while not _is_separator(data[stop]):
                stop += 1
            token = data[start:stop]
            token_hash = _hash_token(token)
            entry = slots[_find_slot(entry_data, entry_offsets, slots, token, token_hash)]
            is_last = len(token) == len(_END_OF_LINE_BYTES) and _starts_with(
                token, _END_OF_LINE_BYTES
            )
            if entry >= word_count or (entry < 0 and _starts_with(token, _LABEL_PREFIX_BYTES)):
                continue
            if entry >= 0:
                rows[row_count] = entry
                row_count += 1
            end = wrapped_offsets[token_count]
            if max_ngram > 0 and not is_last:
                wrapped[end], wrapped[end + len(token) + 1] = ord("<"), ord(">")
                for index in range(len(token)):
                    wrapped[end + 1 + index] = token[index]
                end += len(token) + 2
            token_hashes[token_count], wrapped_offsets[token_count + 1] = token_hash, end
            token_count += 1
        first_ngram = row_count
        word_offsets = wrapped_offsets[: token_count + 1]
        hash_ngrams(wrapped, word_offsets, min_ngram, max_ngram, ngram_hashes, ngram_offsets)
        for ngram_hash in ngram_hashes[: ngram_offsets[token_count]]:
            rows[row_count] = row_by_bucket[ngram_hash % np.uint32(len(row_by_bucket))]
            row_count += 1
        for first in range(token_count):
            state = np.uint64(np.int64(token_hashes[first]))  # fastText extends the sign
            for last in range(first + 1, min(first + word_ngrams, token_count)):
                state = state * _WORD_NGRAM_MULTIPLIER + np.uint64(np.int64(token_hashes[last]))
                rows[row_count] = row_by_bucket[state % np.uint64(len(row_by_bucket))]
                row_count += 1
        ngram_rows, row_count = rows[first_ngram:row_count], first_ngram
        for row in ngram_rows:  # drop the pruned buckets
            rows[row_count] = row
            row_count += row != _ABSENT
        offsets[line + 1] = row_count
    return offsets, rows[:row_count]
