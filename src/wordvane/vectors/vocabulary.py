"""The `Vocabulary` class: the words of a corpus or a model, in row order."""

import bisect
import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import FileError, SettingError, UnknownWordError
from wordvane.io.lazy_array import LazyArray
from wordvane.utils.arrays import as_readonly
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.vectors.normalization import LookupNormalizer, coerce_word
from wordvane.vectors.packed_words import (
    PackedWords,
    argsort_unique_words,
    decode_word,
    encode_word,
)
from wordvane.vectors.spell_check import SpellChecker

# Above this fraction of the vocabulary, decoding all words is faster than one search per word.
_DECODE_ALL_FRACTION = 0.02
_MAX_REPORTED_WORDS = 10

# An exact-match lookup with the signature of `dict.get`. Any hashable key is accepted.
_ExactLookup = Callable[[Any, int], int]


class Vocabulary:
    """Unique words in a fixed order, with their corpus counts if those are known.

    Args:
        words: Unique strings, or unique integers, which are converted to their digits.
        counts: The corpus frequency of each word, of shape (word_count,).

    Raises:
        SettingError: If `words` has duplicates or invalid items, or `counts` has the wrong shape.
    """

    normalizer = LookupNormalizer()
    _stored_sorted_rows: NDArray[np.int64] | LazyArray | None = None

    def __init__(self, words: Iterable[str], counts: ArrayLike | None = None) -> None:
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise SettingError(f"words must be a list of strings, not {words!r:.60}")
        items = tuple(words)
        non_strings = [item for item in items if not isinstance(item, str)]
        are_all_ids = len(non_strings) == len(items) and all(
            isinstance(coerce_word(item), str) for item in non_strings
        )
        if non_strings and not are_all_ids:
            raise SettingError(f"words must be strings, but one is {non_strings[0]!r:.60}")
        self.words = tuple(map(str, items))
        self._initialize(len(items), None if counts is None else np.array(counts, np.int64))
        if len(self._row_by_word) != len(items):
            word, count = Counter(items).most_common(1)[0]
            raise SettingError(f"words must be distinct, but {word!r} occurs {count} times")

    @classmethod
    def from_packed(
        cls,
        packed: PackedWords,
        sorted_rows: NDArray[np.int64] | LazyArray | None,
        counts: NDArray[np.int64] | LazyArray | None,
    ) -> Vocabulary:
        """Create a vocabulary that decodes unique packed words lazily. This method is internal."""
        size = len(packed.offsets) - 1
        if sorted_rows is not None and len(sorted_rows) != size:
            raise FileError(
                f"the file is corrupt: its index has {len(sorted_rows):,} rows for {size:,} words"
            )
        vocabulary = cls.__new__(cls)
        vocabulary._stored_words = packed
        vocabulary._stored_sorted_rows = sorted_rows
        vocabulary._initialize(size, counts)
        return vocabulary

    def _initialize(self, size: int, counts: NDArray[np.int64] | LazyArray | None) -> None:
        if counts is not None and counts.shape != (size,):
            raise SettingError(f"counts must have shape ({size},), not {counts.shape}")
        self._size = size
        self._counts = counts
        self._search_cache: dict[str, int] = {}

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words in row order."""
        self.packed.check_offsets()
        return tuple(self.packed.decode())

    @property
    def counts(self) -> NDArray[np.int64] | None:
        """The read-only int64 corpus frequencies, of shape (word_count,), or None if unknown."""
        return None if self._counts is None else as_readonly(np.asarray(self._counts))

    @cached_property
    def packed(self) -> PackedWords:
        """The words in their serialized form. This property is internal."""
        stored = self._stored_words
        return PackedWords(data=np.asarray(stored.data), offsets=np.asarray(stored.offsets))

    @cached_property
    def sorted_rows(self) -> NDArray[np.int64]:
        """The rows sorted by their words' bytes, as saved in a file. This property is internal."""
        if self._stored_sorted_rows is not None:
            return np.asarray(self._stored_sorted_rows)
        sorted_rows = argsort_unique_words(self.packed)
        if sorted_rows is None:
            raise SettingError("two words encode to the same bytes: one contains surrogate escapes")
        return sorted_rows

    @cached_property
    def _stored_words(self) -> PackedWords:
        """Like `packed`, but its arrays may be lazily read from a file."""
        return PackedWords.from_words(self.words)

    @cached_property
    def _row_by_word(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _spell_checker(self) -> SpellChecker:
        return SpellChecker(self.words, self._row_by_word)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self.find(word) is not None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def word_at(self, row: int) -> str:
        """Get one word without decoding the others.

        Args:
            row: A row index.

        Returns:
            The word at `row`.
        """
        if "words" in self.__dict__:
            return self.words[row]
        return decode_word(self._stored_words.get_bytes(row))

    def words_at(self, rows: Sequence[int]) -> Iterator[str]:
        """Get several words.

        Args:
            rows: Row indices.

        Returns:
            An iterator over the words at `rows`.
        """
        get_word = self.words.__getitem__ if self._should_decode_all(len(rows)) else self.word_at
        return map(get_word, rows)

    def find(self, word: object) -> int | None:
        """Find the row of a word.

        An exact match takes precedence. Next are the word's other Unicode forms and apostrophes,
        and then the form that the model's tokenizer would produce, such as lowercase.

        Args:
            word: A string, or an integer that stands for its digits.

        Returns:
            The row index, or None if the word is out of vocabulary.
        """
        row = self._find_any_form(word, self._select_exact_lookup(1))
        return None if row < 0 else row

    def find_all(self, words: Iterable[str | None], *, exact: bool = False) -> NDArray[np.int64]:
        """Find the row of each word, as `find` does.

        Args:
            words: The words to look up.
            exact: Accept only exact matches.

        Returns:
            An int64 array of shape (len(words),), with -1 for an out-of-vocabulary word.
        """
        word_list = list(words)
        find_exact = self._select_exact_lookup(len(word_list))
        rows = np.fromiter(map(find_exact, word_list, repeat(-1)), np.int64, len(word_list))
        if not exact:
            for index in np.flatnonzero(rows < 0).tolist():
                rows[index] = self._find_any_form(word_list[index], find_exact)
        return rows

    def row(self, word: str) -> int:
        """Get the row of a word that must be in the vocabulary.

        Args:
            word: The word, which is looked up as by `find`.

        Returns:
            The row index.

        Raises:
            UnknownWordError: If `word` is out of vocabulary. The error has spelling suggestions.
        """
        row = self.find(word)
        if row is None:
            raise self.make_unknown_word_error(word)
        return row

    def suggestions(self, word: str) -> list[str]:
        """Suggest corrections for a misspelled word.

        Args:
            word: The word to correct.

        Returns:
            Up to three similarly spelled words, in vocabulary order.
        """
        return self._spell_checker.suggest_words(word, self.normalizer)

    def take(self, rows: NDArray[np.integer]) -> Vocabulary:
        """Select some rows.

        Args:
            rows: A 1-D array of unique row indices.

        Returns:
            A vocabulary of those words and their counts, in the order of `rows`.
        """
        counts = None if self._counts is None else self._counts[rows]
        return Vocabulary(self.words_at(rows.tolist()), counts).with_normalizer(self.normalizer)

    def frequencies(self) -> NDArray[np.float64]:
        """Compute the relative frequency of each word in the corpus.

        Returns:
            A float64 array of shape (word_count,) that sums to 1. Without counts, it is estimated
            from the row order by Zipf's law.
        """
        counts = self.counts
        weights = 1 / np.arange(1, len(self) + 1) if counts is None or not counts.any() else counts
        return np.asarray(weights / weights.sum())

    def get_stored_form(self, word: str) -> str:
        """Return the entry that `word` resolves to, or else `word`. This method is internal."""
        row = self.find(word)
        return word if row is None else self.word_at(row)

    def make_unknown_word_error(self, word: object) -> UnknownWordError:
        """Create the error for an out-of-vocabulary word. This method is internal."""
        word = coerce_word(word)
        return UnknownWordError(word, self.suggestions(word) if isinstance(word, str) else ())

    def report_missing_words(
        self, words: Sequence[str], found_mask: NDArray[np.bool_]
    ) -> list[str]:
        """Warn about the `words` that were not found, and return them. This method is internal."""
        missing_words = list(map(str, compress(words, ~found_mask)))
        if missing_words:
            message = (
                f"skipped {len(missing_words):,} of {len(words):,} words as unknown: "
                + format_preview(missing_words, _MAX_REPORTED_WORDS)
            )
            suggestion_lists = map(self.suggestions, missing_words[:_MAX_REPORTED_WORDS])
            if corrections := [suggestions[0] for suggestions in suggestion_lists if suggestions]:
                message += f"; did you mean {format_preview(corrections, _MAX_REPORTED_WORDS)}?"
            warn(message)
        return missing_words

    def with_normalizer(self, normalizer: LookupNormalizer) -> Vocabulary:
        """Return the same words, looked up through `normalizer`. This method is internal."""
        if normalizer == self.normalizer:
            return self
        vocabulary = copy.copy(self)
        vocabulary.normalizer = normalizer
        return vocabulary

    def _find_any_form(self, key: object, find_exact: _ExactLookup) -> int:
        word = coerce_word(key)
        if not isinstance(word, str):
            return -1
        # Generating the other forms is slow, so the exact match is tried first.
        if (row := find_exact(word, -1)) >= 0:
            return row
        for form in self.normalizer.generate_forms(word)[1:]:
            if (row := find_exact(form, -1)) >= 0:
                return row
        return -1

    def _should_decode_all(self, lookup_count: int) -> bool:
        """Decide between decoding all words and reading each from the packed bytes."""
        return "words" in self.__dict__ or lookup_count > self._size * _DECODE_ALL_FRACTION

    def _select_exact_lookup(self, lookup_count: int) -> _ExactLookup:
        if self._should_decode_all(lookup_count):
            return self._row_by_word.get
        return self._search_packed_words

    def _search_packed_words(self, word: object, default: int) -> int:
        """Find `word` by binary search, without decoding the vocabulary."""
        if not isinstance(word, str):
            return default
        if word in self._search_cache:
            return self._search_cache[word]
        try:
            key = encode_word(word)
            stored_rows = self._stored_sorted_rows
            sorted_rows = self.sorted_rows if stored_rows is None else stored_rows
            position = bisect.bisect_left(sorted_rows, key, key=self._stored_words.get_bytes)
            row = int(sorted_rows[min(position, self._size - 1)])
            if self._stored_words.get_bytes(row) != key:
                return default
        except SettingError:  # A word that cannot be encoded cannot be stored.
            return default
        except IndexError as error:
            raise FileError(
                f"the file is corrupt: its index is out of range for {self._size:,} words"
            ) from error
        self._search_cache[word] = row
        return row
