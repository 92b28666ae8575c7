"""Detect semantic change by comparing two models."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.model_analysis.alignment import find_shared_rows
from wordvane.model_analysis.shift_scoring import CenteredModel, ShiftScorer
from wordvane.numerics.topk import select_top_k
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_integer
from wordvane.vectors.neighbors import Neighbor
from wordvane.vectors.query_validation import to_unique_words
from wordvane.vectors.vectors import Vectors, check_vectors
from wordvane.vectors.word_patterns import Terms, expand_patterns, group_queries

_NEIGHBOR_FIELDS = ("first_neighbors", "second_neighbors")
# The default `min_count` is lowered if it would leave fewer than `_TARGET_WORD_COUNT` words.
_DEFAULT_MIN_COUNT = 20
_TARGET_WORD_COUNT = 200
_MIN_WORDS_PER_DIMENSION = 4
_MIN_COMPARED_WORDS = 3
_COMPOSED_REASON = "a vector composed from n-grams cannot show semantic change"


class Shift(NamedTuple):
    """The semantic change of one word between two models.

    Attributes:
        word: The word.
        score: The change, in standard deviations above the typical one at the word's frequency. It
            combines `distance` with how much less similar the word's 30 nearest neighbors in one
            model are to it in the other.
        distance: The cosine distance (1 - cosine) after alignment.
        overlap: The fraction of its nearest compared words that the models share.
        first_count: Its frequency in the first model, or None if that has no counts.
        second_count: Its frequency in the second model, or None likewise.
        first_neighbors: Its nearest neighbors in the first model.
        second_neighbors: Its nearest neighbors in the second model.
    """

    word: str
    score: float
    distance: float
    overlap: float
    first_count: int | None
    second_count: int | None
    first_neighbors: list[Neighbor]
    second_neighbors: list[Neighbor]


class Comparison(TabularResult):
    """The result of `compare`. `comparison[word]` returns the `Shift` of any shared word.

    Attributes:
        shifts: The words with the highest scores, or the requested words.
        words: All compared words, most frequent first.
        scores: The score of each of `words`: float64 of shape (len(words),).
        distances: The cosine distance of each of `words`: floats of shape (len(words),).
        overlap: The mean neighbor overlap of `words`.
        shared: The number of words that are in both models.
        min_count: The frequency threshold that was applied.
        matches: The words of `shifts` that each requested term matched.
    """

    _default_columns = Shift._fields

    def __init__(
        self,
        scorer: ShiftScorer,
        *,
        shared: int,
        min_count: int,
        words: Terms | None,
        topn: int,
    ) -> None:
        self._scorer = scorer
        self.shared = shared
        self.min_count = min_count
        self.words = tuple(map(scorer.first.vectors.vocabulary.word_at, scorer.first.rows.tolist()))
        self.scores = scorer.compute_scores(scorer.measures)
        self.distances = scorer.measures.distances
        self.overlap = float(scorer.measures.overlaps.mean())
        self.matches: dict[str, list[str]] = {}
        if words is None:
            top_indices, _ = select_top_k(self.scores, topn)
            self.shifts = self._compute_shifts([self.words[index] for index in top_indices])
        else:
            self.shifts = self._compute_shifts(self._resolve_terms(words))

    def __getitem__(self, word: str) -> Shift:
        if self._find_composed_words([word]):
            raise SettingError(f"{word!r} is not in both models: {_COMPOSED_REASON}")
        return self._compute_shifts([word])[0]

    def as_dict(self) -> dict[str, Any]:
        """Convert the summary and `shifts` to JSON-serializable values.

        Returns:
            A dict with the keys "shared", "compared", "min_count", "overlap", "matches" and
            "shifts".
        """
        records = [shift._asdict() for shift in self.shifts]
        for record in records:
            for field in _NEIGHBOR_FIELDS:
                record[field] = [neighbor._asdict() for neighbor in record[field]]
        return {
            "shared": self.shared,
            "compared": len(self.words),
            "min_count": self.min_count,
            "overlap": self.overlap,
            "matches": self.matches,
            "shifts": records,
        }

    def table(self) -> list[ResultRow]:
        """Convert `shifts` to rows for `pandas.DataFrame`.

        Returns:
            A dict for each shift, with each model's neighbors as comma-separated text. If a term
            is a pattern or a named list, "term" gives the terms that matched each word.
        """
        rows = [shift._asdict() for shift in self.shifts]
        for row in rows:
            for field in _NEIGHBOR_FIELDS:
                row[field] = ", ".join(neighbor.word for neighbor in row[field])
        if any(words != [name] for name, words in self.matches.items()):
            names_by_word: dict[str, list[str]] = {}
            for name, words in self.matches.items():
                for word in words:
                    names_by_word.setdefault(word, []).append(name)
            for row in rows:
                row["term"] = ", ".join(names_by_word[row["word"]])
        return rows

    def _get_title(self) -> str:
        return f"Comparison of {len(self.words):,} words"

    def _find_composed_words(self, words: list[str]) -> set[str]:
        first, second = self._scorer.first.vectors, self._scorer.second.vectors
        return {*first.composed(words), *second.composed(words)}

    def _resolve_terms(self, terms: Terms) -> list[str]:
        """Fill in `matches`, and return the distinct words of all terms."""
        if not isinstance(terms, Mapping):
            terms = to_unique_words(terms)
        if not terms:
            return []
        words_by_name = {
            name: [word for query in queries for word in self._expand_query(query)]
            for name, queries in group_queries(terms, "words").items()
        }
        forms = self._find_shared_forms(itertools.chain(*words_by_name.values()))
        for name, words in words_by_name.items():
            if matches := [forms[word] for word in words if word in forms]:
                self.matches[name] = list(dict.fromkeys(matches))
        return list(dict.fromkeys(forms.values()))

    def _expand_query(self, query: str) -> list[str]:
        """Return the shared words that a pattern matches, or else `query`."""
        matches = expand_patterns(self._scorer.first.vectors.vocabulary, [query])
        second_vocabulary = self._scorer.second.vectors.vocabulary
        return [word for word in matches if word in second_vocabulary] or [query]

    def _find_shared_forms(self, words: Iterable[str]) -> dict[str, str]:
        """Map each word that both models have to its first form, and warn about the others."""
        requested = to_unique_words(words)
        composed = self._find_composed_words(requested)
        first_rows = self._scorer.first.vectors.rows_of(requested).tolist()
        second_rows = self._scorer.second.vectors.rows_of(requested).tolist()
        words_by_rows: dict[tuple[int, int], str] = {}
        forms, missing = {}, []
        for word, first_row, second_row in zip(requested, first_rows, second_rows, strict=True):
            if first_row < 0 or second_row < 0 or word in composed:
                missing.append(word)
            else:
                forms[word] = words_by_rows.setdefault((first_row, second_row), word)
        if missing:
            preview = format_preview(missing, 10) + (f" ({_COMPOSED_REASON})" if composed else "")
            if not words_by_rows:
                raise SettingError(f"the requested words are not in both models: {preview}")
            warn(f"skipped {len(missing):,} word(s) that are not in both models: {preview}")
        return forms

    def _compute_shifts(self, words: list[str]) -> list[Shift]:
        if not words:
            return []
        scorer = self._scorer
        first = _look_up_words(scorer.first, words, scorer.neighbor_count)
        second = _look_up_words(scorer.second, words, scorer.neighbor_count)
        measures = scorer.measure_words(first.rows, second.rows)
        scores = scorer.compute_scores(measures)
        return [
            Shift(
                word=word,
                score=float(scores[index]),
                distance=float(measures.distances[index]),
                overlap=float(measures.overlaps[index]),
                first_count=first.counts[index],
                second_count=second.counts[index],
                first_neighbors=first.neighbor_lists[index],
                second_neighbors=second.neighbor_lists[index],
            )
            for index, word in enumerate(words)
        ]


class _WordLookup(NamedTuple):
    """The row, the frequency and the nearest neighbors of each of some words in one model."""

    rows: NDArray[np.int64]
    counts: list[int | None]
    neighbor_lists: list[list[Neighbor]]


def compare(
    first: Vectors,
    second: Vectors,
    words: Terms | None = None,
    *,
    topn: int = 20,
    neighbors: int = 10,
    min_count: int | None = None,
    within: int = 10_000,
) -> Comparison:
    """Find the words whose meaning differs most between two models.

    Any two models disagree more on less frequent words, so a word's score measures how unusual
    its change is among words of similar frequency.

    Args:
        first: One model, such as that of the earlier corpus.
        second: The other model.
        words: The words, joined phrases, patterns or named lists to report, instead of the words
            with the highest scores. Each word that a term matches has its own shift.
        topn: The number of words to report.
        neighbors: The length of the neighbor lists that are reported and whose overlap is measured.
        min_count: The minimum frequency of a compared word in both corpora. The default is 20, or
            less for very small corpora.
        within: The maximum number of compared words, which are the most frequent shared ones.

    Returns:
        The reported words' shifts, and the scores of all compared words.

    Raises:
        SettingError: If an argument is invalid, fewer than 3 words can be compared, or none of
            `words` is in both models.
    """
    check_vectors(first, second)
    check_integer("topn", topn, 0)
    check_integer("neighbors", neighbors, 1, 1000)
    check_integer("within", within, _MIN_COMPARED_WORDS)
    first_method, second_method = first.metadata.get("method"), second.metadata.get("method")
    if first_method and second_method and first_method != second_method:
        warn(
            f"the models were trained by different methods, {first_method} and {second_method}, "
            "which alone causes shifts; train both with the same method"
        )
    first_rows, second_rows = find_shared_rows(first, second)
    shared_count = len(first_rows)
    counts = np.minimum(_get_counts(first)[first_rows], _get_counts(second)[second_rows])
    min_count = _resolve_min_count(min_count, counts, max(first.dimensions, second.dimensions))
    compared = np.flatnonzero(counts >= min_count)[:within]
    if len(compared) < _MIN_COMPARED_WORDS:
        condition = (
            (" with ", Option("min_count", min_count)) if len(compared) < shared_count else ()
        )
        raise SettingError(
            f"compare requires {_MIN_COMPARED_WORDS} shared words, got {len(compared)}", *condition
        )
    dimensions = min(first.dimensions, second.dimensions)
    if len(compared) < _MIN_WORDS_PER_DIMENSION * dimensions:
        warn(
            f"the ranking is unreliable with {len(compared)} shared words for {dimensions} "
            "dimensions; train on more text, or with fewer dimensions"
        )
    scorer = ShiftScorer(
        CenteredModel(first, first_rows[compared], min_count),
        CenteredModel(second, second_rows[compared], min_count),
        neighbors,
    )
    return Comparison(scorer, shared=shared_count, min_count=min_count, words=words, topn=topn)


def _look_up_words(model: CenteredModel, words: list[str], neighbor_count: int) -> _WordLookup:
    vectors, counts = model.vectors, model.vectors.vocabulary.counts
    rows = np.array([vectors.vocabulary.row(word) for word in words])
    return _WordLookup(
        rows=rows,
        counts=[None] * len(words) if counts is None else counts[rows].tolist(),
        neighbor_lists=list(vectors.neighbors(words, neighbor_count, within=model.candidate_count)),
    )


def _get_counts(vectors: Vectors) -> NDArray[np.integer | np.floating]:
    """Return the word frequencies, or infinity if there are none, so that any threshold passes."""
    counts = vectors.vocabulary.counts
    return np.full(len(vectors), np.inf) if counts is None else counts


def _resolve_min_count(
    min_count: int | None, counts: NDArray[np.integer | np.floating], dimensions: int
) -> int:
    has_counts = np.isfinite(counts[0])
    if min_count is None:
        if not has_counts:
            return 0
        target_count = max(_TARGET_WORD_COUNT, _MIN_WORDS_PER_DIMENSION * dimensions)
        return int(min(_DEFAULT_MIN_COUNT, np.sort(counts)[-target_count:][0]))
    check_integer("min_count", min_count, 0)
    if not has_counts:
        raise SettingError(
            Option("min_count", min_count),
            " requires word counts, which neither model has; use ",
            Option("within"),
        )
    return min_count
