"""Query results: lists of words and scores that display as tables."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from wordvane.results import ResultList, ResultRow, TabularResult
from wordvane.vectors.vocabulary import Vocabulary


class Neighbor(NamedTuple):
    """A word and its score.

    Attributes:
        word: The word.
        score: A similarity, or a distance under the Euclidean metric.
    """

    word: str
    score: float

    def __repr__(self) -> str:
        return f"Neighbor(word={self.word!r}, score={self.score:.4g})"


class Neighbors(ResultList[Neighbor]):
    """A list of (word, score) pairs, best first.

    Args:
        pairs: The items of the list.
        title: The caption of the displayed table.
        composed: The words whose vectors are composed from n-grams.

    Attributes:
        title: The caption of the displayed table.
        composed: The words of the query or of the list whose vectors are composed from n-grams.
            If there are any, `table` has a column "composed" that flags the scores that depend
            on one.
    """

    _default_columns = Neighbor._fields

    def __init__(
        self, pairs: Iterable[Neighbor] = (), title: str = "Words", composed: Sequence[str] = ()
    ) -> None:
        super().__init__(pairs)
        self.title = title
        self.composed = tuple(composed)

    def _to_row(self, item: Neighbor) -> ResultRow:
        row = item._asdict()
        if self.composed:
            row["composed"] = self._is_query_composed or item.word in self.composed
        return row

    @cached_property
    def _is_query_composed(self) -> bool:
        return not {word for word, _ in self}.issuperset(self.composed)

    def _get_title(self) -> str:
        return self.title


class NeighborLists(TabularResult, list[Neighbors]):
    """A list with the `Neighbors` of each query.

    Args:
        lists: The neighbors of each query.
        queries: The label of each query.

    Attributes:
        queries: For each query, its word, or its index if it is a vector.
        composed: The words, in any of the lists, whose vectors are composed from n-grams.
    """

    _default_columns = ("query", *Neighbor._fields)

    def __init__(self, lists: Iterable[Neighbors], queries: Sequence[str | int]) -> None:
        super().__init__(lists)
        self.queries = tuple(queries)
        composed_words = (word for neighbors in self for word in neighbors.composed)
        self.composed = tuple(dict.fromkeys(composed_words))

    def table(self) -> list[ResultRow]:
        """Convert the lists to records.

        Returns:
            One dict per neighbor of each query, as `pandas.DataFrame` accepts.
        """
        rows = [
            {"query": query, **row}
            for query, neighbors in zip(self.queries, self, strict=False)
            for row in neighbors.table()
        ]
        if self.composed:
            for row in rows:
                row.setdefault("composed", False)
        return rows

    def _get_title(self) -> str:
        return "Nearest words"


def build_neighbors(
    vocabulary: Vocabulary,
    rows: list[int],
    scores: list[float],
    excluded_rows: list[int],
    topn: int,
) -> Neighbors:
    """Convert the first `topn` of the ranked `rows` that are not in `excluded_rows` to words."""
    ranked = [
        (row, score) for row, score in zip(rows, scores, strict=True) if row not in excluded_rows
    ]
    pairs = (Neighbor(vocabulary.word_at(row), score) for row, score in ranked[:topn])
    return Neighbors(pairs, title="Nearest words")
