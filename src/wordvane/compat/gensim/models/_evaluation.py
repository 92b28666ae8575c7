"""Evaluation of `KeyedVectors` with gensim's rules for files, case and unknown words."""

import itertools
from typing import Any

import numpy as np

from wordvane.compat.gensim import utils
from wordvane.compat.gensim.models._vector_store import Key, VectorStore, wrap_matrix
from wordvane.numerics.exact_search import compute_pair_scores
from wordvane.utils.progress import logger
from wordvane.utils.types import PathLike

type Section = dict[str, Any]


def score_analogies(
    store: VectorStore,
    path: PathLike,
    *,
    candidate_count: int | None,
    ignore_case: bool,
    count_unknown: bool,
) -> tuple[float, list[Section]]:
    """Implement `KeyedVectors.evaluate_word_analogies`."""
    from wordvane.evaluation.analogies import answer_analogies

    keys, row_by_key = _index_candidates(store, candidate_count, ignore_case)
    sections: list[Section] = []
    questions: list[tuple[Section, tuple[str, ...], bool]] = []
    with utils.open(path, encoding="utf-8") as file:
        for line_number, line in enumerate(file, 1):
            if line.startswith(": "):
                sections.append({"section": line[1:].strip(), "correct": [], "incorrect": []})
            elif not sections:
                raise ValueError(f"{path}, line {line_number}: expected a ': section' header")
            elif len(words := tuple((line.upper() if ignore_case else line).split())) == 4:
                is_known = all(map(row_by_key.__contains__, words))
                if is_known or count_unknown:
                    questions.append((sections[-1], words, is_known))
    rows = np.array([[row_by_key[w] for w in words] for _, words, known in questions if known])
    outcomes: list[bool] = []
    if len(rows):
        canonical_rows = np.fromiter(map(row_by_key.__getitem__, keys), np.int64, len(keys))
        vectors = wrap_matrix(store.vectors[: len(keys)])
        answers = answer_analogies(vectors, rows, canonical_rows, "add")
        outcomes = ((answers >= 0) & (canonical_rows[answers] == rows[:, 3])).tolist()
    remaining_outcomes = iter(outcomes)
    for section, words, is_known in questions:
        is_correct = is_known and next(remaining_outcomes)
        section["correct" if is_correct else "incorrect"].append(words)
    total: Section = {"section": "Total accuracy"}
    for outcome in ("correct", "incorrect"):
        total[outcome] = list(itertools.chain.from_iterable(part[outcome] for part in sections))
    sections.append(total)
    for section in sections:
        log_accuracy(section)
    return len(total["correct"]) / max(1, len(questions)), sections


def score_word_pairs(
    store: VectorStore,
    path: PathLike,
    *,
    delimiter: str,
    encoding: str,
    candidate_count: int | None,
    ignore_case: bool,
    count_unknown: bool,
) -> tuple[Any, Any, float]:
    """Implement `KeyedVectors.evaluate_word_pairs`."""
    from scipy import stats

    _, row_by_key = _index_candidates(store, candidate_count, ignore_case)
    pairs, ratings = [], []
    with utils.open(path, encoding=encoding) as file:
        for line in file:
            try:
                *words, rating_text = line.split(delimiter)
                rating = float(rating_text)
            except ValueError:  # a header
                continue
            if len(words) == 2 and not line.startswith("#"):
                pairs.append([row_by_key.get(w.upper() if ignore_case else w, -1) for w in words])
                ratings.append(rating)
    rows = np.array(pairs, np.intp).reshape(-1, 2)
    is_known = (rows >= 0).all(axis=1)
    if not len(rows) or not (count_unknown or is_known.any()):
        raise ValueError(f"{path} has no pair of known words with delimiter={delimiter!r}")
    scores = is_known * compute_pair_scores(
        store.vectors[rows[:, 0]], store.vectors[rows[:, 1]], "cosine"
    )
    is_used = is_known | count_unknown
    samples = np.array(ratings)[is_used], scores[is_used]
    result = stats.pearsonr(*samples), stats.spearmanr(*samples), 100 * float((~is_known).mean())
    log_evaluate_word_pairs(*result, path)
    return result


def log_accuracy(section: Section) -> None:
    """Log the accuracy of a section that has questions."""
    correct_count = len(section["correct"])
    if question_count := correct_count + len(section["incorrect"]):
        logger.info("%s: %d of %d correct", section["section"], correct_count, question_count)


def log_evaluate_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: PathLike) -> None:
    """Log the result of `evaluate_word_pairs` for the file `pairs`."""
    logger.info(
        "%s: Pearson %.4f, Spearman %.4f, %.1f%% unknown", pairs, pearson[0], spearman[0], oov
    )


def _index_candidates(
    store: VectorStore, candidate_count: int | None, ignore_case: bool
) -> tuple[list[Key], dict[Key, int]]:
    """Return the leading keys, in uppercase if case is ignored, and the first row of each."""
    keys = store.index_to_key[:candidate_count]
    if ignore_case:
        keys = list(map(str.upper, keys))
    return keys, dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
