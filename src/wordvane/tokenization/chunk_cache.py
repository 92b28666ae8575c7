"""A cache from the chunks of a text, between whitespace, to the rows of their tokens.

Most tokenizers treat each chunk independently, and most chunks of a text have occurred before. A
kernel looks them up in a hash table, so that the tokenizer itself sees each distinct chunk once.
"""

import threading
from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.utils.jit import kernel

# Called with texts, it returns the rows of their tokens and the offset of each text in those.
type RowFunction = Callable[[Sequence[str]], tuple[NDArray[np.int64], NDArray[np.int64]]]

# This byte never occurs in UTF-8.
_TEXT_END = 0xFF
_INITIAL_CAPACITY = 1 << 12
# A full cache of this many chunks is emptied, which bounds the memory of a long-running server.
_MAX_CAPACITY = 1 << 18
_GROWTH_FACTOR = 8
_KEY_BYTES_PER_ENTRY = 16
# A long text has at most about one distinct chunk for this many bytes.
_TEXT_BYTES_PER_ENTRY = 64
# The digest of a chunk of up to this many bytes is the chunk itself.
_DIGEST_BYTES = 8
_FIBONACCI_MULTIPLIER = 0x9E3779B97F4A7C15
# An entry has the starts of its key and rows, which end where the next entry's start, and a digest.
_KEY, _ROWS, _DIGEST = 0, 1, 2


class _ByteClass(IntEnum):
    LETTER = 0
    WHITESPACE = 1
    ISOLATED = 2


class ChunkCache(threading.local):
    """The rows of the chunks that one thread has seen. Each thread has its own table.

    Args:
        isolated_characters: ASCII characters that the tokenizer always splits from their neighbors.
    """

    def __init__(self, isolated_characters: str = "") -> None:
        self._byte_classes = np.full(256, _ByteClass.LETTER, np.uint8)
        self._byte_classes[[*b" \t\r\n", _TEXT_END]] = _ByteClass.WHITESPACE
        self._byte_classes[list(isolated_characters.encode("ascii"))] = _ByteClass.ISOLATED
        self._max_rows_per_byte = 1
        self._allocate_table(_INITIAL_CAPACITY)

    def find_rows(
        self, texts: Sequence[str], find_chunk_rows: RowFunction
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Compute `find_chunk_rows(texts)`, calling it only for the chunks that are new.

        Raises:
            SettingError: If a text has a surrogate, which is not Unicode.
        """
        try:
            data = b"\xff".join([*map(str.encode, texts), b""])
        except UnicodeEncodeError as error:
            raise SettingError(f"a text is not a Unicode string: {error}") from error
        offsets = np.empty(len(texts) + 1, np.int64)
        while True:
            rows = np.empty(len(data) * self._max_rows_per_byte, np.int64)
            known_count = self._entry_count
            entry_count = _look_up_chunks(data, *self._table, known_count, rows, offsets)
            if entry_count == known_count:
                return rows[: offsets[-1]], offsets
            if entry_count < 0:
                self._allocate_table(self._choose_capacity(len(data)))
                continue
            try:
                self._resolve_entries(entry_count, find_chunk_rows)
            except BaseException:
                self._allocate_table(_INITIAL_CAPACITY)  # It has keys without rows.
                raise

    def _choose_capacity(self, byte_count: int) -> int:
        """Return the capacity with which to start again after the table has overflowed."""
        if self._entry_count and self._capacity >= _MAX_CAPACITY:
            return self._capacity
        expected_count = min(byte_count // _TEXT_BYTES_PER_ENTRY, _MAX_CAPACITY - 1)
        return max(self._capacity * _GROWTH_FACTOR, 1 << expected_count.bit_length())

    def _allocate_table(self, capacity: int) -> None:
        self._capacity, self._entry_count = capacity, 0
        self._table = (
            self._byte_classes,
            np.full(2 * capacity, -1, np.int32),
            np.zeros((capacity + 1, 3), np.int64),
            np.empty(capacity * _KEY_BYTES_PER_ENTRY, np.uint8),
            np.empty(capacity, np.int64),
        )

    def _resolve_entries(self, entry_count: int, find_chunk_rows: RowFunction) -> None:
        """Store the rows of the entries that the kernel has just added."""
        byte_classes, slots, entries, keys, values = self._table
        new_entries = entries[self._entry_count : entry_count + 1]
        key_bytes = keys[new_entries[0, _KEY] : new_entries[-1, _KEY]].tobytes()
        rows, offsets = find_chunk_rows(key_bytes.decode().split(" ")[:-1])
        new_entries[:, _ROWS] = new_entries[0, _ROWS] + offsets
        start, stop = new_entries[0, _ROWS], new_entries[-1, _ROWS]
        if stop > len(values):
            values = np.resize(values, 2 * stop)
        values[start:stop] = rows
        rows_per_byte = np.diff(offsets) / (np.diff(new_entries[:, _KEY]) - 1)
        self._max_rows_per_byte = max(self._max_rows_per_byte, int(np.ceil(rows_per_byte.max())))
        self._table, self._entry_count = (byte_classes, slots, entries, keys, values), entry_count


@kernel
def _look_up_chunks(
    data: bytes,
    byte_classes: NDArray[np.uint8],
    slots: NDArray[np.int32],
    entries: NDArray[np.int64],
    keys: NDArray[np.uint8],
    values: NDArray[np.int64],
    known_count: int,
    rows: NDArray[np.int64],
    offsets: NDArray[np.int64],
) -> int:
    """Write the `rows` and `offsets` of the texts in `data`, and add each new chunk as an entry.

    Each key is stored with a space after it. The output is complete only if no chunk was new.

    Returns:
        The number of entries, or -1 if the table is full.
    """
    # Unsigned indices spare Numba its check for negative ones.
    one, slot_mask = np.uint64(1), np.uint64(len(slots) - 1)
    entry_count, row_count, text_count, start = known_count, np.uint64(0), 0, np.uint64(0)
    offsets[0] = 0
    while start < np.uint64(len(data)):
        first_byte, stop = data[start], start + one
        if byte_classes[first_byte] == _ByteClass.WHITESPACE.value:
            if first_byte == _TEXT_END:
                text_count += 1
                offsets[text_count] = row_count
            start = stop
            continue
        digest = np.uint64(first_byte)
        if byte_classes[first_byte] == _ByteClass.LETTER.value:
            while byte_classes[data[stop]] == _ByteClass.LETTER.value:
                digest = (digest << np.uint64(8) | digest >> np.uint64(56)) ^ np.uint64(data[stop])
                stop += one
        length = stop - start
        slot = ((digest ^ digest >> np.uint64(29)) * np.uint64(_FIBONACCI_MULTIPLIER)) >> np.uint64(
            32
        )
        entry = slots[slot & slot_mask]
        while entry >= 0:
            key_start = np.uint64(entries[np.uint64(entry), _KEY])
            key_length = np.uint64(entries[np.uint64(entry) + one, _KEY]) - key_start - one
            if key_length == length and np.uint64(entries[np.uint64(entry), _DIGEST]) == digest:
                matched = length if length <= np.uint64(_DIGEST_BYTES) else np.uint64(0)
                while matched < length and keys[key_start + matched] == data[start + matched]:
                    matched += one
                if matched == length:
                    break
            slot += one
            entry = slots[slot & slot_mask]
        if entry < 0:
            key_start = np.uint64(entries[entry_count, _KEY])
            if entry_count == len(entries) - 1 or key_start + length >= np.uint64(len(keys)):
                return -1
            for index in range(length):
                keys[key_start + index] = data[start + index]
            keys[key_start + length] = ord(" ")
            slots[slot & slot_mask], entries[entry_count, _DIGEST] = entry_count, digest
            entry_count += 1
            entries[entry_count, _KEY] = key_start + length + one
        elif entry < known_count:
            for position in range(entries[entry, _ROWS], entries[entry + 1, _ROWS]):
                rows[row_count] = values[np.uint64(position)]
                row_count += one
        start = stop
    return entry_count
