"""The co-occurrence matrix, and adding and loading it."""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.addition import add_count_matrices
from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrRows, compute_indptr
from wordvane.cooccurrence.serialization import read_csr_blocks, write_counts_file
from wordvane.cooccurrence.table import CooccurrenceTable
from wordvane.cooccurrence.window import WindowConfig
from wordvane.corpus.corpus import VocabularyMixin
from wordvane.corpus.storage import get_data_slice, read_vocabulary
from wordvane.exceptions import SettingError
from wordvane.execution.executor import Executor
from wordvane.io.safetensors_file import check_native_extension, open_tensor_file
from wordvane.numerics.topk import select_top_k
from wordvane.utils.arrays import as_readonly
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.neighbors import Neighbors, build_neighbors
from wordvane.vectors.query_validation import to_word_list

if TYPE_CHECKING:
    from scipy.sparse import csr_array

CollocationMeasure = Literal["dice", "pmi", "count"]
MAX_TABLE_WORDS = 2000


def compute_weighted_counts(
    rows: CsrRows, keep_probabilities: NDArray[np.float64], weight_scale: int
) -> NDArray[np.float64]:
    """Convert the integer weights in `rows` to co-occurrence counts after subsampling.

    Args:
        rows: Rows of the integer count matrix.
        keep_probabilities: The subsampling keep probability of each word.
        weight_scale: The integer weight that represents one co-occurrence.

    Returns:
        The count of each nonzero.
    """
    row_probabilities = rows.repeat_per_nonzero(keep_probabilities)
    column_probabilities = keep_probabilities.take(rows.indices)
    return np.asarray(row_probabilities * column_probabilities * rows.data / weight_scale)


@dataclass(frozen=True, eq=False)
class Counts(VocabularyMixin):
    """A symmetric word-by-word co-occurrence matrix, created by `count` or `load_counts`.

    `counts["a", "b"]` is the count of one pair of words. `first + second` adds the counts of
    separate runs, as `add_counts` does.

    Attributes:
        vocabulary: The words that label the rows and columns, with their frequencies.
        window: The `window`, `weighting` and `sample` settings of the count.
    """

    blocks: Sequence[CsrBlock]
    window: WindowConfig
    _source_metadata: dict[str, Any]

    def __post_init__(self) -> None:
        self._set_lookup_normalizer(self._source_metadata["tokenizer"])

    @property
    def cells(self) -> int:
        """The number of nonzero entries."""
        return sum(block.metadata.nnz for block in self.blocks)

    @property
    def metadata(self) -> dict[str, Any]:
        """The tokenizer, corpus and counting settings, as JSON-serializable values."""
        return {
            "tokenizer": self._source_metadata["tokenizer"],
            "corpus": self._source_metadata["corpus"],
            "counts": {**asdict(self.window), "cells": self.cells},
        }

    @cached_property
    def matrix(self) -> csr_array:
        """The whole matrix in memory: a read-only float64 SciPy CSR array with both triangles."""
        from scipy.sparse import csr_array

        indptr = compute_indptr(self.blocks)
        nnz = indptr[-1]
        index_dtype = np.int32 if nnz < 2**31 else np.int64
        data, indices = np.empty(nnz), np.empty(nnz, index_dtype)
        for rows in map(CsrRows.from_block, self.blocks):
            nonzeros = get_data_slice(indptr, rows.row_slice)
            data[nonzeros] = self._compute_values(rows)
            indices[nonzeros] = rows.indices
        arrays = as_readonly(data), as_readonly(indices), as_readonly(indptr.astype(index_dtype))
        matrix = csr_array(arrays, shape=(len(self), len(self)))
        matrix.has_canonical_format = True
        return matrix

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __getitem__(self, pair: tuple[str, str]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise SettingError(f'index counts with two words, as in counts["a", "b"], not {pair!r}')
        return float(self._get_submatrix(pair[:1], pair[1:])[0, 0])

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary)

    def __add__(self, other: Counts) -> Counts:
        return add_counts([self, other])

    def __radd__(self, other: int) -> Counts:
        # The built-in `sum` starts from 0.
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return (
            f"<Counts: {len(self):,} words, {self.cells:,} cells, "
            f"{self.window.weighting} window of {self.window.window}>"
        )

    def compute_keep_probabilities(self, sample: float | None = None) -> NDArray[np.float64]:
        """Compute each word's subsampling keep probability, by the word2vec paper's formula.

        The count of a pair is multiplied by the probabilities of both words.

        Args:
            sample: The subsampling threshold; by default `window.sample`.

        Returns:
            A float64 array of shape (word_count,).
        """
        sample = self.window.sample if sample is None else sample
        if not sample:
            return np.ones(len(self))
        counts = self.word_counts
        return np.asarray(np.minimum(1, np.sqrt(sample * counts.sum() / counts)))

    def table(self, words: Iterable[str] | None = None) -> CooccurrenceTable:
        """Build a labeled table of the counts among some words.

        Args:
            words: At most 2,000 words; by default the whole vocabulary.

        Returns:
            A list with a dict for each word, which `pandas.DataFrame` accepts. Its `values` is the
            float64 array of shape (len(words), len(words)).

        Raises:
            SettingError: If there are more than 2,000 words.
            UnknownWordError: If a word is out of vocabulary.
        """
        word_list = list(self.words) if words is None else to_word_list(words)
        if len(word_list) > MAX_TABLE_WORDS:
            raise SettingError(
                f"a table has at most {MAX_TABLE_WORDS:,} words, not {len(word_list):,}: "
                "select fewer words"
            )
        return CooccurrenceTable(word_list, self._get_submatrix(word_list, word_list))

    def collocates(
        self, word: str, topn: int = 10, *, measure: CollocationMeasure = "dice"
    ) -> Neighbors:
        """Find the words that are most strongly associated with `word`.

        Args:
            word: The node word, which is excluded from the result.
            topn: The maximum number of collocates.
            measure: The association measure. "dice" is twice the pair's count divided by the sum
                of the two words' totals, and favors neither frequent nor rare words. "pmi"
                (pointwise mutual information, in nats) favors rare words, and "count" frequent
                ones.

        Returns:
            (word, score) pairs in descending order of score.

        Raises:
            SettingError: If `measure` or `topn` is invalid.
            UnknownWordError: If `word` is out of vocabulary.
        """
        check_choice("measure", measure, get_args(CollocationMeasure))
        check_integer("topn", topn, 0)
        row = self.vocabulary.row(word)
        columns, scores = self._read_row(row)
        if measure == "dice":
            scores = 2 * scores / (self._row_sums[row] + self._row_sums[columns])
        elif measure == "pmi":
            marginal_products = self._row_sums[row] * self._row_sums[columns]
            scores = np.log(scores * self._row_sums.sum() / marginal_products)
        top_indices, top_scores = select_top_k(scores, topn + 1)
        neighbors = build_neighbors(
            self.vocabulary, columns[top_indices].tolist(), top_scores.tolist(), [row], topn
        )
        return Neighbors(neighbors, f"Collocates of {word!r}")

    def save(self, path: PathLike) -> None:
        """Save the counts to one safetensors file, which `load_counts` and `train` read.

        Args:
            path: The output file.

        Raises:
            SettingError: If the extension of `path` belongs to a different format.
            FileError: If the file cannot be written.
        """
        check_native_extension(path)
        write_counts_file(path, self.vocabulary, self.blocks, self.metadata)

    @cached_property
    def _keep_probabilities(self) -> NDArray[np.float64]:
        return self.compute_keep_probabilities()

    @cached_property
    def _row_sums(self) -> NDArray[np.float64]:
        row_blocks = map(CsrRows.from_block, self.blocks)
        return np.concatenate([rows.sum_by_row(self._compute_values(rows)) for rows in row_blocks])

    def _compute_values(self, rows: CsrRows) -> NDArray[np.float64]:
        return compute_weighted_counts(rows, self._keep_probabilities, self.window.weight_scale)

    def _read_row(self, row: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Return the column indices and the values of the nonzeros in `row`."""
        index = bisect.bisect(self.blocks, row, key=lambda block: block.metadata.row_slice.stop)
        single_row = CsrRows.from_block(self.blocks[index]).select_row(row)
        return single_row.indices, self._compute_values(single_row)

    def _get_submatrix(
        self, row_words: Sequence[str], column_words: Sequence[str]
    ) -> NDArray[np.float64]:
        requested = np.array([self.vocabulary.row(word) for word in column_words], np.int32)
        submatrix = np.zeros((len(row_words), len(requested)))
        for output_row, word in zip(submatrix, row_words, strict=True):
            columns, values = self._read_row(self.vocabulary.row(word))
            if len(columns):
                positions = np.minimum(columns.searchsorted(requested), len(columns) - 1)
                output_row[:] = np.where(columns[positions] == requested, values[positions], 0)
        return submatrix


def add_counts(
    parts: Iterable[Counts],
    *,
    workers: int | None = None,
    memory: str | int | None = None,
    scratch: PathLike | None = None,
) -> Counts:
    """Add the counts of separate runs, over the union of their vocabularies.

    The sum equals the counts of the concatenated corpora if no run dropped a word, as with
    `min_count=1`.

    Args:
        parts: The counts to add.
        workers: The number of threads; by default all cores.
        memory: A memory limit, such as "2GB".
        scratch: The directory for data that spills to disk.

    Returns:
        The sum, with the most frequent word first.

    Raises:
        SettingError: If `parts` is empty, contains anything but `Counts`, or mixes window or
            tokenizer settings.
        ResourceError: If memory or scratch space is insufficient.
    """
    operands = list(parts)
    if not operands:
        raise SettingError("parts is empty: it must contain at least one Counts")
    for operand in operands:
        if not isinstance(operand, Counts):
            raise SettingError(f"only Counts can be added to Counts, not {type(operand).__name__}")
    metadata = _merge_metadata(operands)
    vocabulary, blocks = add_count_matrices(
        [operand.vocabulary for operand in operands],
        [operand.blocks for operand in operands],
        Executor(workers, memory, scratch),
    )
    return Counts(
        vocabulary=vocabulary, blocks=blocks, window=operands[0].window, _source_metadata=metadata
    )


def _merge_metadata(operands: Sequence[Counts]) -> dict[str, Any]:
    """Check that `operands` are compatible, and return the metadata of their sum."""
    first = operands[0]
    for other in operands[1:]:
        if other.window != first.window:
            raise SettingError(f"cannot add counts made with {first.window} and {other.window}")
        if other.metadata["tokenizer"] != first.metadata["tokenizer"]:
            raise SettingError("cannot add counts made with different tokenizer settings")
    corpora = [operand.metadata["corpus"] for operand in operands]
    common_items = {
        key: value
        for key, value in corpora[0].items()
        if all(corpus.get(key) == value for corpus in corpora)
    }
    totals = {key: sum(corpus[key] for corpus in corpora) for key in ("tokens", "sentences")}
    return first.metadata | {"corpus": common_items | totals}


def load_counts(path: PathLike) -> Counts:
    """Open saved counts. They stay on disk, and are read one block at a time.

    Args:
        path: A file that `Counts.save` wrote.

    Returns:
        The counts.

    Raises:
        FileError: If the file is unreadable or corrupt, or does not contain counts.
    """
    file = open_tensor_file(path, "counts")
    vocabulary = read_vocabulary(file)
    blocks = read_csr_blocks(file, len(vocabulary))
    settings = file.description.get("counts", {})
    window = WindowConfig(
        window=settings.get("window"),
        weighting=settings.get("weighting"),
        sample=settings.get("sample"),
    )
    return Counts(
        vocabulary=vocabulary, blocks=blocks, window=window, _source_metadata=file.description
    )
