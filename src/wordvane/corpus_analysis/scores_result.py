"""The result of `score_documents`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from inspect import get_annotations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.documents import Documents
from wordvane.results import MAX_DISPLAY_ROWS, ResultList, ResultRow, TabularResult
from wordvane.vectors.vectors import Vectors

SIGNIFICANCE_LEVEL = 0.05
_BATCH_SIZE = 50_000
_SCORE_COLUMNS = ("document", "measure", "score", "standard_error")


class GroupScore(NamedTuple):
    """The mean score of the documents of one period or group.

    Attributes:
        measure: The axis or the concept.
        period: The value or the range of `by`.
        group: The value of `group`, or None without that field.
        score: The mean.
        low: The lower bound of its 95% confidence interval, or None with under 3 sampling units.
        high: The upper bound, or None likewise.
        documents: The number of documents.
        position: The midpoint of the period, or None for a categorical field.
    """

    measure: str
    period: str
    group: str | None
    score: float
    low: float | None
    high: float | None
    documents: int
    position: float | None


class ScoreSlope(NamedTuple):
    """The linear trend of one group's scores.

    Attributes:
        measure: The axis or the concept.
        group: The value of `group`, or None without that field.
        slope: The change in the score per unit of `by`, or per year for a date. None with under 5
            sampling units, or a single value of `by`.
        low: The lower bound of its 95% confidence interval, or None likewise.
        high: The upper bound, or None likewise.
        p: The two-sided p-value of no trend, or None likewise.
    """

    measure: str
    group: str | None
    slope: float | None
    low: float | None
    high: float | None
    p: float | None


class ScoreTest(NamedTuple):
    """A test of whether groups differ.

    Attributes:
        measure: The axis or the concept.
        group: The value of `group` within which means are compared, or None.
        statistic: What is compared: "means" or "slopes".
        field: The field whose values are compared.
        p: The p-value of no difference, or None unless two groups have 5 sampling units.
    """

    measure: str
    group: str | None
    statistic: str
    field: str
    p: float | None


class ScoredPassage(NamedTuple):
    """A sentence at one end of a scale.

    Attributes:
        measure: The axis or the concept.
        end: "low" or "high".
        document: The row index of its document.
        score: The score of the sentence.
        text: Its text.
    """

    measure: str
    end: str
    document: int
    score: float
    text: str


class ScoreRows[T](ResultList[T]):
    """One of the lists of a `DocumentScores`. Its table omits `position` and an unused `group`."""

    def __init__(self, title: str, row_type: type[T], rows: Iterable[object]) -> None:
        super().__init__(row for row in rows if isinstance(row, row_type))
        self._title = title
        has_group = any(getattr(row, "group", None) is not None for row in self)
        omitted = {"position"} if has_group else {"position", "group"}
        self._default_columns = [name for name in get_annotations(row_type) if name not in omitted]

    def _to_row(self, item: T) -> ResultRow:
        return {name: getattr(item, name) for name in self._default_columns}

    def _get_title(self) -> str:
        return self._title


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class DocumentScores(TabularResult):
    """The result of `score_documents`.

    `means`, `slopes`, `tests` and `passages` are lists with `table` and `save` of their own.

    Attributes:
        measures: The label of the axis, and the name of each concept.
        scores: The scores, of shape (document_count, measure_count). NaN for a document with no
            word that has a vector.
        standard_errors: Their standard errors, of the same shape. NaN with under two such words.
        documents: The fields of the documents.
        by: The field that defines the periods or groups, or None.
        group: The field that splits each period, or None.
        cluster: The field whose values are the sampling units, or None if documents are.
        periods: The labels of the values or bins of `by`, in order.
        is_time: Whether `by` is a date, so that positions are decimal years.
        means: The mean score in each period and group.
        slopes: The trend of each group, if `by` is a number or a date.
        tests: The tests of differences between groups.
        passages: The sentences with the lowest and the highest scores.
        matches: The words of each measure, with their frequencies in the corpus.
        composed: Those whose vectors are composed from n-grams.
        vectors: The word embeddings, which later calls can reuse.
        summary: The outcome of the tests and the number of sampling units, as a sentence.
    """

    measures: tuple[str, ...]
    scores: NDArray[np.float64]
    standard_errors: NDArray[np.float64]
    documents: Documents
    by: str | None
    group: str | None
    cluster: str | None
    periods: tuple[str, ...]
    is_time: bool
    means: ScoreRows[GroupScore]
    slopes: ScoreRows[ScoreSlope]
    tests: ScoreRows[ScoreTest]
    passages: ScoreRows[ScoredPassage]
    matches: dict[str, dict[str, int]]
    composed: tuple[str, ...]
    vectors: Vectors
    summary: str

    @property
    def has_finding(self) -> bool:
        """Whether any slope or test has p < 0.05."""
        p_values = [row.p for row in self.slopes] + [row.p for row in self.tests]
        return any(p is not None and p < SIGNIFICANCE_LEVEL for p in p_values)

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each document and measure.

        Returns:
            Dicts with the document's row index, the measure if there are several, the score, its
            standard error and the document's fields. A field that has the name of one of those
            columns gets the prefix "field_".
        """
        return list(self._iter_rows())

    def _iter_rows(self) -> Iterator[ResultRow]:
        for start in range(0, len(self.documents), _BATCH_SIZE):
            yield from self._build_rows(start, _BATCH_SIZE)

    def _build_rows(self, start: int, max_count: int) -> list[ResultRow]:
        field_columns = {}
        for name in self.documents.fields:
            column = name
            while column in _SCORE_COLUMNS or (column != name and column in self.documents.fields):
                column = f"field_{column}"
            field_columns[name] = column
        document_ids = np.arange(start, min(start + max_count, len(self.documents)))
        values = np.stack(
            [self.scores[document_ids], self.standard_errors[document_ids]], axis=2
        ).tolist()
        rows = []
        for document_id, fields in enumerate(self.documents.rows(document_ids), start):
            for measure, estimate in zip(self.measures, values[document_id - start], strict=True):
                score, error = (None if math.isnan(value) else value for value in estimate)
                row = dict(zip(_SCORE_COLUMNS, (document_id, measure, score, error), strict=True))
                if len(self.measures) == 1:
                    del row["measure"]
                rows.append(row | {field_columns[name]: value for name, value in fields.items()})
        return rows

    def _get_title(self) -> str:
        return self.summary

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        rows = self._build_rows(0, MAX_DISPLAY_ROWS)
        return rows[:MAX_DISPLAY_ROWS], self.scores.size
