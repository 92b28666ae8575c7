"""Evaluate a model on analogies, word similarity ratings or a bilingual dictionary."""

import os
from collections.abc import Iterable
from typing import TypedDict, Unpack

from wordvane.evaluation.datasets import BUNDLED_DATASETS, read_dataset, read_dictionary
from wordvane.evaluation.reports import Report, Reports
from wordvane.evaluation.scoring import Evaluator, InsufficientCoverageError
from wordvane.evaluation.word_tables import WordTableSource
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.analogy import ANALOGY_RULES, AnalogyRuleName
from wordvane.vectors.vectors import Vectors, check_vectors


class EvaluateOptions(TypedDict, total=False):
    """The keyword arguments of `evaluate`."""

    target: Vectors | None
    rule: AnalogyRuleName
    within: int | None
    case_sensitive: bool
    count_unknown: bool
    score_column: str | int | None
    encoding: str | None


def evaluate(
    vectors: Vectors,
    path: WordTableSource = "questions-words",
    *,
    target: Vectors | None = None,
    rule: AnalogyRuleName = "add",
    within: int | None = 300_000,
    case_sensitive: bool = False,
    count_unknown: bool = False,
    score_column: str | int | None = None,
    encoding: str | None = None,
) -> Report:
    """Evaluate a model on analogies (a b c d) or word similarity ratings (word word number).

    Args:
        vectors: The model to evaluate.
        path: A file, a directory, a list of rows, or the name of a bundled dataset:
            "questions-words" or "wordsim353".
        target: A model in the same space as `vectors`. If given, `path` is a bilingual
            dictionary, and translations are scored by CSLS.
        rule: The analogy rule, as in `Vectors.analogy`.
        within: Use only this many leading words, in both questions and answers. None uses all.
        case_sensitive: If false, case is ignored in answers, and in words that are not found as
            written.
        count_unknown: Count a question with an out-of-vocabulary word as wrong, or as having a
            similarity of zero, instead of skipping it.
        score_column: The name or 1-based number of the ratings column, among several numeric ones.
        encoding: The text encoding of the file. By default it is detected.

    Returns:
        The score with its confidence interval, the sections' scores and the wrong answers.

    Raises:
        FileError: If the dataset cannot be read or is malformed.
        SettingError: If an argument is invalid, or the model covers too few questions.
    """
    check_vectors(vectors)
    check_choice("rule", rule, ANALOGY_RULES)
    if within is not None:
        check_integer("within", within, 1)
    evaluator = Evaluator(
        vectors=vectors, within=within, case_sensitive=case_sensitive, count_unknown=count_unknown
    )
    if target is not None:
        return evaluator.score_translations(read_dictionary(path, encoding), target)
    dataset = read_dataset(path, encoding, score_column)
    if dataset.ratings is None:
        return evaluator.score_analogies(dataset, rule)
    return evaluator.score_pairs(dataset)


def evaluate_all(
    vectors: Vectors,
    paths: Iterable[WordTableSource] | None = None,
    **options: Unpack[EvaluateOptions],
) -> Reports:
    """Evaluate a model on several datasets.

    A dataset of which the model covers too few questions is skipped with a warning.

    Args:
        vectors: The model to evaluate.
        paths: The datasets, each as for `evaluate`. By default, the bundled ones.
        **options: The keyword arguments of `evaluate`.

    Returns:
        A list with one `Report` per scored dataset, whose `table` has one row per report.

    Raises:
        FileError: If a dataset cannot be read or is malformed.
        SettingError: If an argument is invalid, or every dataset is skipped.
    """
    sources = [paths] if isinstance(paths, str | os.PathLike) else paths or BUNDLED_DATASETS
    reports = Reports()
    coverage_errors = []
    for source in sources:
        try:
            reports.append(evaluate(vectors, source, **options))
        except InsufficientCoverageError as error:
            coverage_errors.append(error)
    if coverage_errors and not reports:
        raise coverage_errors[0]
    for coverage_error in coverage_errors:
        warn("no score on ", *coverage_error.args)
    return reports
