"""Compute the scores of each kind of evaluation, and build its report."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.evaluation.analogies import answer_analogies
from wordvane.evaluation.datasets import Dataset
from wordvane.evaluation.reports import (
    RatedPair,
    Report,
    ReportKind,
    ScoringRule,
    Section,
    WrongAnswer,
    WrongTranslation,
)
from wordvane.evaluation.translation import (
    CANDIDATE_COUNT,
    compute_translation_ranks,
    find_translations,
)
from wordvane.evaluation.word_lookup import WordMatches, match_words
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.confidence_intervals import (
    compute_spearman_interval,
    compute_wilson_interval,
)
from wordvane.numerics.exact_search import compute_pair_scores
from wordvane.utils.formatting import format_preview
from wordvane.vectors.analogy import AnalogyRuleName
from wordvane.vectors.vectors import Vectors, check_vectors

# A score requires this many questions, or half of all questions if that is fewer.
_MIN_QUESTIONS = 20


class InsufficientCoverageError(SettingError):
    """The model's vocabulary covers too few questions of a dataset for a score."""


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """A model, and the options of `evaluate` that apply to every kind of dataset."""

    vectors: Vectors
    within: int | None
    case_sensitive: bool
    count_unknown: bool

    def score_analogies(self, dataset: Dataset, rule: AnalogyRuleName) -> Report:
        """Compute the accuracy on analogies."""
        matches, rows = self._match_questions(dataset)
        known_mask = rows.min(axis=1) >= 0
        used_mask = self._select_questions(dataset.name, known_mask, matches.missing_words)
        canonical_rows = matches.canonical_rows
        answers = np.full(len(rows), -1)
        answers[known_mask] = answer_analogies(self.vectors, rows[known_mask], canonical_rows, rule)

        accepted_rows = {
            word: canonical_rows[form_rows].tolist() for word, form_rows in matches.rows.items()
        }
        canonical_answers = np.where(answers >= 0, canonical_rows[answers], -1).tolist()
        correct_mask = np.array(
            [
                answer in accepted_rows[question[-1]]
                for answer, question in zip(canonical_answers, dataset.words, strict=True)
            ]
        )
        return self._build_report(
            _compute_accuracy(dataset.name, correct_mask, used_mask),
            kind="analogies",
            rule=rule,
            sections=[
                _compute_accuracy(name, correct_mask[span], used_mask[span])
                for name, span in dataset.sections
            ],
            wrong=self._list_wrong_answers(dataset, answers.tolist(), used_mask & ~correct_mask),
            missing=matches.missing_words,
            within=matches.candidate_count,
        )

    def score_pairs(self, dataset: Dataset) -> Report:
        """Compute the correlation of cosine similarities with the ratings of word pairs."""
        matches, rows = self._match_questions(dataset)
        known_mask = rows.min(axis=1) >= 0
        used_mask = self._select_questions(dataset.name, known_mask, matches.missing_words)
        ratings = np.array(dataset.ratings)
        similarities = np.zeros(len(rows))
        first_rows, second_rows = rows[known_mask].T
        matrix = self.vectors.matrix
        similarities[known_mask] = compute_pair_scores(
            matrix[first_rows], matrix[second_rows], "cosine"
        )

        overall = _compute_spearman(dataset.name, ratings, similarities, used_mask)
        if overall.score is None:
            raise InsufficientCoverageError(
                f"{dataset.name}: a correlation requires pairs that differ in rating and in "
                f"similarity, and the model covers {overall.used:,} of the {overall.total:,} pairs"
            )
        used_values = np.array([ratings, similarities])[:, used_mask]
        return self._build_report(
            overall,
            kind="pairs",
            rule="cosine",
            sections=[
                _compute_spearman(name, ratings[span], similarities[span], used_mask[span])
                for name, span in dataset.sections
            ],
            wrong=_rank_pairs(
                itertools.compress(dataset.words, used_mask),
                ratings[used_mask],
                similarities[used_mask],
            ),
            missing=matches.missing_words,
            within=matches.candidate_count,
            pearson=float(np.corrcoef(used_values)[0, 1]),
        )

    def score_translations(self, dictionary: Dataset, target: Vectors) -> Report:
        """Compute the precision of translation into `target`, with one question per source word."""
        source = self.vectors
        check_vectors(target)
        if source.dimensions != target.dimensions:
            raise SettingError(
                Option("target"),
                f" has {target.dimensions} dimensions, but the model has {source.dimensions}: "
                "align them first",
            )
        source_words = [entry[0] for entry in dictionary.words]
        translations = [entry[1:] for entry in dictionary.words]
        source_matches = match_words(
            source, source_words, within=self.within, case_sensitive=self.case_sensitive
        )
        target_matches = match_words(
            target,
            itertools.chain.from_iterable(translations),
            within=self.within,
            case_sensitive=self.case_sensitive,
        )
        missing_words = source_matches.missing_words + target_matches.missing_words
        source_rows = source_matches.get_first_rows(source_words)
        canonical_rows = target_matches.canonical_rows
        correct_rows = [
            [int(canonical_rows[row]) for word in words for row in target_matches.rows[word]]
            for words in translations
        ]
        known_mask = (source_rows >= 0) & np.array([len(rows) > 0 for rows in correct_rows])
        used_mask = self._select_questions(dictionary.name, known_mask, missing_words)

        candidates = find_translations(
            source_rows[known_mask],
            source.matrix[: source_matches.candidate_count],
            target.matrix[: target_matches.candidate_count],
        )
        ranks = np.full(len(source_rows), CANDIDATE_COUNT + 1)
        ranks[known_mask] = compute_translation_ranks(
            canonical_rows[candidates], list(itertools.compress(correct_rows, known_mask))
        )
        best_words = map(target.vocabulary.word_at, candidates[:, 0].tolist())
        answers = dict(zip(np.flatnonzero(known_mask).tolist(), best_words, strict=True))
        overall = _compute_accuracy(dictionary.name, ranks == 1, used_mask)
        return self._build_report(
            overall,
            kind="translations",
            rule="csls",
            sections=[overall],
            wrong=tuple(
                WrongTranslation(
                    word=source_words[index],
                    expected="/".join(translations[index]),
                    answer=answers.get(index),
                )
                for index in np.flatnonzero(used_mask & (ranks > 1)).tolist()
            ),
            missing=missing_words,
            within=target_matches.candidate_count,
            precision={k: float(np.mean(ranks[used_mask] <= k)) for k in (1, 5, CANDIDATE_COUNT)},
        )

    def _match_questions(self, dataset: Dataset) -> tuple[WordMatches, NDArray[np.int64]]:
        """Look up the words, and return their rows with shape (question_count, word_count)."""
        words = list(itertools.chain.from_iterable(dataset.words))
        matches = match_words(
            self.vectors,
            words,
            within=self.within,
            case_sensitive=self.case_sensitive,
            generate_forms=dataset.generate_forms,
        )
        return matches, matches.get_first_rows(words).reshape(len(dataset.words), -1)

    def _select_questions(
        self, name: str, known_mask: NDArray[np.bool_], missing_words: tuple[str, ...]
    ) -> NDArray[np.bool_]:
        """Return the mask of the questions to score, checking that there are enough."""
        used_mask = np.ones_like(known_mask) if self.count_unknown else known_mask
        if not known_mask.any() or not _has_enough_questions(used_mask):
            raise InsufficientCoverageError(
                f"{name}: the model covers {known_mask.sum():,} of the {len(known_mask):,} "
                f"questions, too few for a score; it lacks {format_preview(missing_words, 3)}"
            )
        return used_mask

    def _list_wrong_answers(
        self, dataset: Dataset, answer_rows: list[int], wrong_mask: NDArray[np.bool_]
    ) -> tuple[WrongAnswer, ...]:
        word_by_row = {row: self.vectors.vocabulary.word_at(row) for row in set(answer_rows) - {-1}}
        wrong_answers = []
        for name, span in dataset.sections:
            for index in (np.flatnonzero(wrong_mask[span]) + span.start).tolist():
                a, b, c, expected = dataset.words[index]
                answer = word_by_row.get(answer_rows[index])
                wrong_answers.append(
                    WrongAnswer(section=name, a=a, b=b, c=c, expected=expected, answer=answer)
                )
        return tuple(wrong_answers)

    def _build_report(
        self,
        overall: Section,
        *,
        kind: ReportKind,
        rule: ScoringRule,
        sections: list[Section],
        wrong: tuple[WrongAnswer, ...] | tuple[RatedPair, ...] | tuple[WrongTranslation, ...],
        missing: tuple[str, ...],
        within: int,
        pearson: float | None = None,
        precision: dict[int, float] | None = None,
    ) -> Report:
        # The coverage checks guarantee an overall score.
        assert overall.score is not None and overall.interval is not None
        return Report(
            name=overall.name,
            kind=kind,
            rule=rule,
            score=overall.score,
            interval=overall.interval,
            used=overall.used,
            total=overall.total,
            sections=tuple(sections),
            wrong=wrong,
            missing=missing,
            within=within,
            case_sensitive=self.case_sensitive,
            correct=overall.correct,
            pearson=pearson,
            precision=precision,
        )


def _has_enough_questions(used_mask: NDArray[np.bool_]) -> bool:
    return bool(used_mask.sum() >= min(_MIN_QUESTIONS, len(used_mask) / 2))


def _compute_accuracy(
    name: str, correct_mask: NDArray[np.bool_], used_mask: NDArray[np.bool_]
) -> Section:
    correct_count, used_count = int(correct_mask.sum()), int(used_mask.sum())
    has_score = _has_enough_questions(used_mask)
    return Section(
        name=name,
        score=correct_count / used_count if has_score else None,
        interval=compute_wilson_interval(correct_count, used_count) if has_score else None,
        used=used_count,
        total=len(used_mask),
        correct=correct_count,
    )


def _compute_spearman(
    name: str,
    ratings: NDArray[np.float64],
    similarities: NDArray[np.float64],
    used_mask: NDArray[np.bool_],
) -> Section:
    ratings, similarities = ratings[used_mask], similarities[used_mask]
    used_count = len(ratings)
    score = interval = None
    has_enough_pairs = used_count >= 2 and _has_enough_questions(used_mask)
    if has_enough_pairs and np.ptp(ratings) > 0 and np.ptp(similarities) > 0:
        score = float(np.corrcoef(_compute_ranks(ratings), _compute_ranks(similarities))[0, 1])
        interval = compute_spearman_interval(score, used_count)
    return Section(name=name, score=score, interval=interval, used=used_count, total=len(used_mask))


def _rank_pairs(
    word_pairs: Iterable[list[str]], ratings: NDArray[np.float64], similarities: NDArray[np.float64]
) -> tuple[RatedPair, ...]:
    """List the pairs by descending disagreement between the model and the ratings."""
    rank_gaps = _compute_ranks(similarities) - _compute_ranks(ratings)
    pairs = [
        RatedPair(first=first, second=second, rating=rating, similarity=similarity, rank_gap=gap)
        for (first, second), rating, similarity, gap in zip(
            word_pairs, ratings.tolist(), similarities.tolist(), rank_gaps.tolist(), strict=True
        )
    ]
    return tuple(sorted(pairs, key=lambda pair: -abs(pair.rank_gap)))


def _compute_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rank `values`, averaging ties. `scipy.stats` would take half a second to import."""
    sorted_values = np.sort(values)
    first_ranks = sorted_values.searchsorted(values) + 1
    last_ranks = sorted_values.searchsorted(values, "right")
    return (first_ranks + last_ranks) / 2
