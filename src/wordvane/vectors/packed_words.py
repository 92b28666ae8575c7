"""Words packed into one byte buffer. Python strings and a dict would take 150 bytes per word."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError, SettingError
from wordvane.utils.arrays import as_readonly, compute_offsets


def encode_word(word: str) -> bytes:
    """Encode `word` as UTF-8, restoring the invalid bytes that `decode_word` escaped."""
    try:
        return word.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise SettingError(f"word {word!r} contains an unpaired surrogate") from None


def decode_word(data: bytes) -> str:
    """Decode UTF-8, escaping invalid bytes as surrogates."""
    return data.decode("utf-8", "surrogateescape")


class PackedWords(NamedTuple):
    """Concatenated UTF-8 words: word i is `data[offsets[i]:offsets[i + 1]]`."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def from_words(cls, words: Sequence[str]) -> PackedWords:
        """Encode and pack `words`."""
        return cls.from_encoded(list(map(encode_word, words)))

    @classmethod
    def from_encoded(cls, encoded_words: Sequence[bytes]) -> PackedWords:
        """Pack words that are already encoded."""
        lengths = np.fromiter(map(len, encoded_words), np.int64, len(encoded_words))
        return cls(
            data=np.frombuffer(b"".join(encoded_words), np.uint8),
            offsets=as_readonly(compute_offsets(lengths)),
        )

    def get_bytes(self, row: int) -> bytes:
        """Return the encoded word at `row`."""
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()

    def to_bytes_list(self) -> list[bytes]:
        """Return all the encoded words."""
        data, offsets = self.data.tobytes(), self.offsets.tolist()
        return [data[start:stop] for start, stop in itertools.pairwise(offsets)]

    def decode(self, count: int | None = None, transform: Callable[[str], str] = str) -> list[str]:
        """Decode the first `count` words (default: all) and apply `transform` to each."""
        offsets = self.offsets if count is None else self.offsets[: count + 1]
        # One newline-separated string is several times faster than one call per word.
        joined = np.insert(self.data[: offsets[-1]], offsets[1:-1], ord("\n")).tobytes()
        words = transform(decode_word(joined)).split("\n")
        if len(words) == len(offsets) - 1:
            return words
        # Some word contains a newline.
        return [transform(decode_word(word)) for word in self.to_bytes_list()[:count]]

    def check_offsets(self) -> None:
        """Raise `FileError` unless `offsets` is non-decreasing from 0 to the length of `data`."""
        offsets = self.offsets
        spans_data = offsets[:1].tolist() == [0] and offsets[-1] == len(self.data)
        if not spans_data or (offsets[1:] < offsets[:-1]).any():
            raise FileError(
                "the file is corrupt: word offsets must be non-decreasing "
                f"from 0 to {len(self.data):,}"
            )


def argsort_unique_words(words: PackedWords) -> NDArray[np.int64] | None:
    """Return the rows sorted by their words' bytes, or None if there are duplicate words."""
    import pyarrow as pa
    import pyarrow.compute as pc

    buffers = [None, pa.py_buffer(words.offsets), pa.py_buffer(words.data)]
    keys = pa.Array.from_buffers(pa.large_binary(), len(words.offsets) - 1, buffers)
    sorted_rows = pc.sort_indices(keys)
    sorted_keys = keys.take(sorted_rows)
    has_duplicates = pc.equal(sorted_keys[1:], sorted_keys[:-1]).true_count > 0
    return None if has_duplicates else np.from_dlpack(sorted_rows).view(np.int64)
