"""Find and drop documents that are nearly the same."""

from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.shingles import fingerprint_documents
from wordvane.execution.executor import Executor
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.validation import check_number

DEFAULT_THRESHOLD = 0.8
# Below this, MinHash misses many pairs.
_MIN_THRESHOLD = 0.2


class Duplicate(NamedTuple):
    """A document that repeats an earlier one.

    Attributes:
        document: Its row index.
        duplicate_of: The row index of the earlier document.
        similarity: The Jaccard similarity of their 5-grams, from `threshold` to 1.
    """

    document: int
    duplicate_of: int
    similarity: float


@dataclass(frozen=True, repr=False, eq=False)
class Duplicates(TabularResult):
    """The result of `find_duplicates`.

    Attributes:
        duplicates: The documents that repeat an earlier one, in corpus order.
        summary: A caption with their number.
    """

    duplicates: list[Duplicate]
    summary: str
    _corpus: Corpus

    _default_columns = Duplicate._fields

    def __len__(self) -> int:
        return len(self.duplicates)

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each duplicate.

        Returns:
            Dicts with the fields of `Duplicate`, and both files' paths if each document is a file.
        """
        rows = [duplicate._asdict() for duplicate in self.duplicates]
        names = self._corpus.documents.names
        if names[0] != "0":
            for row in rows:
                row["path"] = names[row["document"]]
                row["duplicate_of_path"] = names[row["duplicate_of"]]
        return rows

    def drop_duplicates(self) -> Corpus:
        """Select the documents that repeat no earlier one.

        Returns:
            A corpus with the first copy of each document, and its fields.
        """
        keep_mask = np.ones(len(self._corpus.documents), bool)
        keep_mask[[duplicate.document for duplicate in self.duplicates]] = False
        return self._corpus.select(keep_mask)

    def _get_title(self) -> str:
        return self.summary


def find_duplicates(
    corpus: CorpusSource,
    threshold: float = DEFAULT_THRESHOLD,
    **options: Unpack[ReadCorpusOptions],
) -> Duplicates:
    """Find the documents that are nearly the same as an earlier one, such as reprints.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        threshold: The minimum Jaccard similarity of two documents' 5-grams, from 0.2 to 1.
        **options: Options of `read_corpus`.

    Returns:
        Each duplicate with the document that it repeats. Empty documents are not duplicates.

    Raises:
        SettingError: If an argument is invalid.
        FileError: If an input file cannot be read.
        ResourceError: If the memory limit is too low.
    """
    check_number("threshold", threshold, _MIN_THRESHOLD, 1)
    corpus = read_corpus(corpus, **options)
    executor = Executor(options.get("workers"), options.get("memory"), options.get("scratch"))
    _, _, original_ids, similarities = fingerprint_documents(corpus, threshold, executor)
    duplicates = [
        Duplicate(document, int(original_ids[document]), float(similarities[document]))
        for document in np.flatnonzero(original_ids != np.arange(len(original_ids))).tolist()
    ]
    summary = (
        f"{len(duplicates):,} of {len(original_ids):,} documents repeat an earlier one, "
        f"with a similarity of at least {threshold:g}"
    )
    return Duplicates(duplicates=duplicates, summary=summary, _corpus=corpus)
