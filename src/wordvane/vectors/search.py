"""Nearest-neighbor search over some or all of a model's rows, with results as words."""

from collections.abc import Callable, Sequence, Set
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.numerics.exact_search import ExactSearchIndex, Metric
from wordvane.numerics.quantized_matrix import RowMatrix
from wordvane.utils.validation import check_integer
from wordvane.vectors.analogy import COSMUL, OFFSET, AnalogyRuleName
from wordvane.vectors.neighbors import NeighborLists, Neighbors, build_neighbors
from wordvane.vectors.query_validation import Query
from wordvane.vectors.vocabulary import Vocabulary

# The best rows and their scores, both of shape (query_count, k).
_Ranking = tuple[NDArray[np.int64], NDArray[np.floating]]
# Called with the query vectors and k.
_RankingFunction = Callable[[NDArray[np.floating], int], _Ranking]


class WordSearch:
    """An exact search whose results exclude the query's own words and zero vectors.

    Args:
        vocabulary: The model's complete vocabulary.
        matrix: The candidate vectors, of shape (candidate_count, dimensions).
        norms: Their norms.
        composed_rows: The vocabulary rows whose vectors are composed from n-grams.
        candidate_rows: The vocabulary row of each candidate. By default, the leading rows.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        matrix: RowMatrix,
        norms: NDArray[np.float32],
        composed_rows: Set[int],
        candidate_rows: NDArray[np.integer] | None = None,
    ) -> None:
        self.index = ExactSearchIndex(matrix, norms)
        self._vocabulary = vocabulary
        self._norms = norms
        self._composed_rows = composed_rows
        self._candidate_rows = candidate_rows

    def search_each(self, query: Query, topn: int, metric: Metric) -> NeighborLists:
        """Find the neighbors of each term of `query` separately."""
        composed_words = set(query.composed_words)
        term_queries = [
            Query(
                words=[word],
                rows=[row],
                matrix=vector[None],
                composed_words=[word] if word in composed_words else [],
            )
            for word, row, vector in zip(query.words, query.rows, query.matrix, strict=True)
        ]
        if metric == "cosine":
            _check_query_vectors(query, query.matrix)
        rank_rows = partial(self.index.find_nearest, metric=metric)
        labels = [index if word is None else word for index, word in enumerate(query.words)]
        return NeighborLists(self._run_queries(rank_rows, query.matrix, term_queries, topn), labels)

    def search_weighted_sum(self, query: Query, weights: Sequence[float], topn: int) -> Neighbors:
        """Find the neighbors of a sum in which words are normalized and arrays are not."""
        is_word = np.array([[word is not None] for word in query.words])
        terms = np.where(is_word, normalize_rows(query.matrix), query.matrix)
        return self._search_vector(query, np.einsum("i,ij->j", weights, terms), topn)

    def solve_analogy(self, query: Query, rule: AnalogyRuleName, topn: int) -> Neighbors:
        """Find the best answers to the analogy whose terms are a, b and c."""
        terms = query.matrix.copy() if rule == "raw" else normalize_rows(query.matrix)
        if rule == "mul":
            return self._run_queries(self._rank_by_cosmul, terms[None], [query], topn)[0]
        return self._search_vector(query, OFFSET.apply(terms), topn)

    def _rank_by_cosmul(self, unit_terms: NDArray[np.floating], k: int) -> _Ranking:
        """Rank the rows for one analogy, given as an array of shape (1, 3, dimensions)."""
        rows, doubled_scores = self.index.find_best_by_ratio(unit_terms[0], COSMUL.apply, k)
        return rows, doubled_scores / 2

    def _search_vector(self, query: Query, vector: NDArray[np.floating], topn: int) -> Neighbors:
        _check_query_vectors(query, vector[None])
        return self._run_queries(self.index.find_nearest, vector[None], [query], topn)[0]

    def _run_queries(
        self,
        rank_rows: _RankingFunction,
        query_vectors: NDArray[np.floating],
        queries: list[Query],
        topn: int,
    ) -> list[Neighbors]:
        check_integer("topn", topn, 0)
        for query in queries:
            query.check_nonzero_words()
        # Request enough rows to leave `topn` after the query's own words are excluded.
        k = topn + max((len(query.rows) for query in queries), default=0)
        all_rows, all_scores = rank_rows(query_vectors, k)
        results = []
        for query, vector, rows, scores in zip(
            queries, query_vectors, all_rows, all_scores, strict=True
        ):
            # Zero vectors are rare, so retrying is cheaper than masking them in every search.
            if not self._norms[rows].all():
                zero_count = int((self._norms == 0).sum())
                [rows], [scores] = rank_rows(vector[None], k + zero_count)
                is_nonzero = self._norms[rows] > 0
                rows, scores = rows[is_nonzero], scores[is_nonzero]
            if self._candidate_rows is not None:
                rows = self._candidate_rows[rows]
            results.append(self._build_result(query, rows.tolist(), scores.tolist(), topn))
        return results

    def _build_result(
        self, query: Query, rows: list[int], scores: list[float], topn: int
    ) -> Neighbors:
        neighbors = build_neighbors(self._vocabulary, rows, scores, query.rows, topn)
        composed_rows = [row for row in rows if row in self._composed_rows]
        composed_words = set(self._vocabulary.words_at(composed_rows))
        neighbors.composed = (
            *query.composed_words,
            *(word for word, _ in neighbors if word in composed_words),
        )
        return neighbors


def _check_query_vectors(query: Query, vectors: NDArray[np.floating]) -> None:
    norms = compute_row_norms(vectors)
    if not np.isfinite(norms).all():
        raise SettingError("the query contains NaN, infinity or a value that overflows its norm")
    if not norms.all():
        # If a word is the cause, this raises an error that names it.
        query.check_nonzero_words()
        raise SettingError("the query is a zero vector, which has no neighbors")
