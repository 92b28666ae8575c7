"""Construction of `Vectors` from the rows of a file: selection, deduplication and validation."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError, Option, SettingError
from wordvane.formats.source import ModelFile
from wordvane.io.lazy_array import LazyArray
from wordvane.numerics.dense import compute_row_norms, map_row_chunks
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.utils.formatting import format_preview
from wordvane.utils.parallel import parallel_for
from wordvane.utils.progress import warn
from wordvane.vectors.normalization import LookupNormalizer
from wordvane.vectors.packed_words import PackedWords, argsort_unique_words, encode_word
from wordvane.vectors.query_validation import format_non_finite_error
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

type RowReader = Callable[[NDArray[np.int64]], NDArray[np.number]]
type RowSelection = slice | list[int]

FLOAT32_BYTES = 4
NGRAMS_DROPPED_WARNING = "the n-grams are dropped, so out-of-vocabulary words will have no vector"
_VALUES_PER_CHUNK = 1 << 19
_GROWTH_FACTOR = 1.125


class VectorsBuilder:
    """Accumulator for the requested rows of a file that is read sequentially.

    Args:
        source: The file being read.
        dimensions: The number of values per row.
        expected_row_count: The number of rows to preallocate. The caller must bound it by the
            file size, because a header may be corrupt.

    Attributes:
        scanned_row_count: The number of rows scanned so far, whether retained or not.
    """

    def __init__(self, source: ModelFile, dimensions: int, expected_row_count: int = 0) -> None:
        source.check_shape(1, dimensions)
        self._source = source
        self._limit = source.options.limit
        self._pending_words = set(map(encode_word, source.options.words or ()))
        self._requested_forms = set(map(encode_word, _generate_forms(source, LookupNormalizer())))
        capacity = expected_row_count
        if self._limit:
            capacity = min(capacity, self._limit)
        if self._requested_forms:
            capacity = min(capacity, len(self._requested_forms))
        source.check_memory(FLOAT32_BYTES * capacity * dimensions)
        self._matrix = np.empty((capacity, dimensions), np.float32)
        self._words: list[bytes] = []
        self.scanned_row_count = 0

    @property
    def is_done(self) -> bool:
        """Whether the rest of the file can be skipped."""
        has_all_words = bool(self._requested_forms) and not self._pending_words
        return self.scanned_row_count == self._limit or has_all_words

    def add_rows(self, words: list[str], rows: NDArray[np.number]) -> None:
        """Append the requested ones among the next `words` and their `rows`."""
        selection, output_rows = self.reserve_rows(list(map(encode_word, words)))
        with np.errstate(all="ignore"):  # `build` reports an overflow with its word
            output_rows[:] = rows[selection]

    def reserve_rows(self, words: list[bytes]) -> tuple[RowSelection, NDArray[np.float32]]:
        """Append the requested ones among the next `words`, leaving their rows to the caller.

        Returns:
            The index of the requested words within `words`, and a view of their output rows.
            The view becomes invalid if a later call exceeds the preallocated capacity.
        """
        if self._limit is not None:
            words = words[: self._limit - self.scanned_row_count]
        self.scanned_row_count += len(words)
        selection: RowSelection = slice(len(words))
        if self._requested_forms:
            selection = [row for row, word in enumerate(words) if word in self._requested_forms]
            words = [words[row] for row in selection]
            self._pending_words.difference_update(words)
        start = len(self._words)
        self._words += words
        if len(self._words) > len(self._matrix):
            self._resize_matrix(int(len(self._words) * _GROWTH_FACTOR))
        return selection, self._matrix[start : len(self._words)]

    def build(self) -> Vectors:
        """Validate the accumulated rows and return them as `Vectors`."""
        if not self._words:
            raise _make_no_words_error(self._source)
        self._resize_matrix(len(self._words))
        packed = PackedWords.from_encoded(self._words)
        sorted_rows = argsort_unique_words(packed)
        if sorted_rows is None:  # there are duplicates
            return _assemble_vectors(self._source, packed.decode(), self._matrix)
        vocabulary = Vocabulary.from_packed(packed, sorted_rows, None)
        return _assemble_vectors(self._source, vocabulary, self._matrix)

    def _resize_matrix(self, row_count: int) -> None:
        dimensions = self._matrix.shape[1]
        self._source.check_memory(FLOAT32_BYTES * row_count * dimensions)
        # An in-place resize remaps pages, whereas a copy would double the peak memory.
        self._matrix.resize((row_count, dimensions), refcheck=False)


def build_vectors(
    source: ModelFile,
    words: Sequence[str] | Vocabulary,
    table: NDArray[np.number] | LazyArray | RowReader,
    *,
    counts: NDArray[np.integer] | None = None,
    subwords: Subwords | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Vectors:
    """Build `Vectors` from the requested rows of a file that supports random access.

    Args:
        source: The file being read.
        words: All words of the file.
        table: A matrix of shape (len(words), dimensions), or a function from row indices to rows.
        counts: The frequency of each word.
        subwords: The file's n-gram table.
        metadata: The file's metadata.
    """
    if not callable(table):
        if table.ndim != 2 or table.dtype.kind not in "fiu":
            raise source.make_error(
                f"expected a numeric matrix, but got dtype {table.dtype} and shape {table.shape}"
            )
        if len(table) != len(words):
            raise source.make_error(f"there are {len(words):,} words but {len(table):,} vectors")
    read_rows: RowReader = table if callable(table) else table.__getitem__
    if not len(words):
        raise _make_no_words_error(source)
    dimensions = read_rows(np.arange(1)).shape[1]
    source.check_shape(len(words), dimensions)
    if not source.options.reads_ngrams:
        subwords = None
    normalizer = LookupNormalizer.from_tokenizer_config(metadata and metadata.get("tokenizer"))
    if subwords is not None:
        normalizer = normalizer._replace(lowercase=subwords.lowercase)
    row_indices = _find_requested_rows(source, words, normalizer)
    source.check_memory(FLOAT32_BYTES * len(row_indices) * dimensions)
    matrix = np.empty((len(row_indices), dimensions), np.float32)

    def fill_chunk(chunk: slice) -> None:
        with np.errstate(all="ignore"):  # `_assemble_vectors` reports an overflow with its word
            matrix[chunk] = read_rows(row_indices[chunk])

    parallel_for(fill_chunk, make_row_chunks(len(row_indices), dimensions))
    if len(row_indices) < len(words):
        if isinstance(words, Vocabulary):
            words = words.take(row_indices)
        else:
            words = [words[row] for row in row_indices]
    if counts is not None:
        counts = counts[row_indices]
    return _assemble_vectors(
        source, words, matrix, counts=counts, subwords=subwords, metadata=metadata
    )


def drop_placeholder_counts(counts: NDArray[np.integer]) -> NDArray[np.integer] | None:
    """Return `counts`, or None if they are n, n - 1, ..., 1, which gensim uses when it has none."""
    return None if np.array_equal(counts, np.arange(len(counts), 0, -1)) else counts


def subset_in_model_order(vectors: Vectors, words: list[str]) -> Vectors:
    """Select `words` in the model's order and stored forms, with out-of-vocabulary words last."""
    rows = vectors.rows_of(words)
    stored_words = vectors.vocabulary.words_at(np.unique(rows[rows >= 0]).tolist())
    return vectors.subset([*stored_words, *itertools.compress(words, rows < 0)])


def make_row_chunks(row_count: int, dimensions: int) -> list[slice]:
    """Split the rows of a matrix into chunks of about 2 MB of float32 values."""
    return make_slices(row_count, max(1, _VALUES_PER_CHUNK // dimensions))


def _generate_forms(source: ModelFile, normalizer: LookupNormalizer) -> set[str]:
    """Return every form under which the file might store a requested word."""
    requested_words = source.options.words or ()
    return {form for word in requested_words for form in normalizer.generate_forms(word)}


def _find_requested_rows(
    source: ModelFile, words: Sequence[str] | Vocabulary, normalizer: LookupNormalizer
) -> NDArray[np.int64]:
    """Return the sorted indices of the rows to read.

    Row 0 is always included, so that the model is not empty if all words are out of vocabulary.
    """
    row_count = min(len(words), source.options.limit or len(words))
    forms = _generate_forms(source, normalizer)
    if not forms:
        return np.arange(row_count)
    if isinstance(words, Vocabulary):
        rows = words.find_all(forms, exact=True)
    else:
        rows = np.flatnonzero(np.fromiter(map(forms.__contains__, words), bool, row_count))
    return np.union1d(rows[(rows >= 0) & (rows < row_count)], [0])


def _assemble_vectors(
    source: ModelFile,
    words: Sequence[str] | Vocabulary,
    matrix: NDArray[np.float32],
    *,
    counts: NDArray[np.integer] | None = None,
    subwords: Subwords | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Vectors:
    """Reject non-finite rows, drop duplicate words and select the requested words."""
    norms = map_row_chunks(compute_row_norms, matrix)
    if not np.isfinite(norms).all():
        row = int(np.argmin(np.isfinite(norms)))
        position = "" if source.options.words else f"row {row + 1:,}"
        raise source.make_error(format_non_finite_error(list(words)[row]), position=position)
    if source.undecodable_count:
        warn(
            f"{source.name}: {source.undecodable_count:,} words are not valid {source.encoding} "
            "and keep their raw bytes; if the file has another encoding, specify it with ",
            Option("encoding"),
        )
    try:
        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words, counts)
    except SettingError:  # there are duplicates
        words = list(words)
        rows = _find_first_occurrences(source, words)
        vocabulary = Vocabulary(
            [words[row] for row in rows], None if counts is None else counts[rows]
        )
        # Compacting in place, one chunk at a time, avoids a copy of the matrix.
        for chunk in make_row_chunks(len(rows), matrix.shape[1]):
            matrix[chunk] = matrix[rows[chunk]]
        matrix, norms = matrix[: len(rows)], norms[rows]
    vectors = Vectors(
        vocabulary, as_readonly(matrix), norms=norms, subwords=subwords, metadata=metadata
    )
    if source.options.words is None:
        return vectors
    return _select_requested_words(source, vectors, source.options.words)


def _find_first_occurrences(source: ModelFile, words: list[str]) -> list[int]:
    """Return the first row of each distinct word, and warn about the duplicates."""
    first_rows: dict[str, int] = {}
    duplicates = []
    for row, word in enumerate(words):
        if word in first_rows:
            duplicates.append(word)
        else:
            first_rows[word] = row
    noun = "word" if len(duplicates) == 1 else "words"
    warn(
        f"{source.name}: skipped {len(duplicates):,} duplicate {noun}, keeping the first "
        f"occurrence of each: {format_preview(duplicates)}"
    )
    return list(first_rows.values())


def _select_requested_words(source: ModelFile, vectors: Vectors, words: list[str]) -> Vectors:
    _, found_mask = vectors.lookup(words)
    if not found_mask.any():
        raise _make_no_words_error(source)
    if missing_words := list(itertools.compress(words, ~found_mask)):
        warn(
            f"{source.name} lacks {len(missing_words):,} of {len(words):,} words: "
            f"{format_preview(missing_words, 10)}"
        )
    if vectors.subwords is not None and source.options.keep_ngrams:
        warn(NGRAMS_DROPPED_WARNING)
    return subset_in_model_order(vectors, list(itertools.compress(words, found_mask)))


def _make_no_words_error(source: ModelFile) -> FileError:
    if words := source.options.words:
        return source.make_error(f"it contains none of the words {format_preview(words)}")
    return source.make_error("it is empty")
