"""Aggregate the scores of words into those of sentences and documents."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.corpus import Corpus
from wordvane.corpus_analysis.analysis_design import AnalysisDesign
from wordvane.corpus_analysis.scores_result import ScoredPassage
from wordvane.utils.arrays import compute_offsets

# A passage is ranked as if it had this much more weight of neutral words, so that a heading of one
# seed word does not lead.
_PASSAGE_PRIOR_WEIGHT = 10
_CANDIDATES_PER_PASSAGE = 50


class SentenceSums(NamedTuple):
    """The sufficient statistics of each sentence, where w is a token's weight and s its score.

    Attributes:
        document_ids: The document of each sentence.
        token_counts: Its number of tokens.
        original_counts: The same, with each of n copies of a passage counted as 1 / n.
        weights: Σw.
        squared_weights: Σw².
        totals: Σws, of shape (sentence_count, measure_count).
        first_moments: Σw²s, of the same shape.
        second_moments: Σw²s², of the same shape.
    """

    document_ids: NDArray[np.int64]
    token_counts: NDArray[np.float64]
    original_counts: NDArray[np.float64]
    weights: NDArray[np.float64]
    squared_weights: NDArray[np.float64]
    totals: NDArray[np.float64]
    first_moments: NDArray[np.float64]
    second_moments: NDArray[np.float64]


class DocumentEstimates(NamedTuple):
    """The weighted mean score of each document.

    Attributes:
        scores: The means, of shape (document_count, measure_count), or NaN without a scored word.
        standard_errors: Their standard errors.
        originalities: The fraction of each document that counts, given the copies of its passages.
    """

    scores: NDArray[np.float64]
    standard_errors: NDArray[np.float64]
    originalities: NDArray[np.float64]


def sum_sentences(
    design: AnalysisDesign, word_scores: NDArray[np.float64], word_weights: NDArray[np.floating]
) -> SentenceSums:
    """Sum `word_scores`, of shape (word_count, measure_count), over each sentence of the corpus."""
    parts = _iter_sentence_sums(design, word_scores, word_weights)
    return SentenceSums._make(map(np.concatenate, zip(*parts, strict=True)))


def estimate_document_scores(sums: SentenceSums, document_count: int) -> DocumentEstimates:
    """Compute each document's score and its standard error.

    The error is the larger of two: the CR2 error with sentences as clusters, which is unreliable
    with few sentences, and the error with tokens as independent observations.
    """
    sentence_count = len(sums.document_ids)
    entries = np.ones(sentence_count), (sums.document_ids, np.arange(sentence_count))
    summation = csr_array(entries, (document_count, sentence_count))
    weights = (summation @ sums.weights)[:, np.newaxis]
    squared_weights = (summation @ sums.squared_weights)[:, np.newaxis]
    scores = _divide(summation @ sums.totals, weights)

    token_squares = summation @ sums.second_moments
    token_squares += scores * (scores * squared_weights - 2 * (summation @ sums.first_moments))
    token_variances = _divide(np.maximum(token_squares, 0), weights**2 - squared_weights)

    sentence_weights, totals = sums.weights[:, np.newaxis], weights[sums.document_ids]
    residuals = sums.totals - sentence_weights * scores[sums.document_ids]
    contributions = _divide(residuals**2, totals * (totals - sentence_weights))
    sentence_variances = summation @ np.nan_to_num(contributions)
    return DocumentEstimates(
        scores=scores,
        standard_errors=np.sqrt(np.maximum(token_variances, sentence_variances)),
        originalities=_divide(summation @ sums.original_counts, summation @ sums.token_counts),
    )


def find_extreme_passages(
    corpus: Corpus, sums: SentenceSums, measures: tuple[str, ...], topn: int
) -> list[ScoredPassage]:
    """Find `topn` distinct sentences at each end of each measure, at most one per document."""
    passages: list[ScoredPassage] = []
    for measure, totals in zip(measures, sums.totals.T, strict=True):
        shrunk_scores = totals / (sums.weights + _PASSAGE_PRIOR_WEIGHT)
        for end, sign in (("low", -1), ("high", 1)):
            rows = np.flatnonzero(sign * shrunk_scores > 0)
            rows = rows[np.argsort(-sign * shrunk_scores[rows], kind="stable")]
            rows = rows[np.sort(np.unique(sums.document_ids[rows], return_index=True)[1])]
            by_text: dict[str, ScoredPassage] = {}
            for row in rows[: topn * _CANDIDATES_PER_PASSAGE].tolist():
                text = _read_sentence(corpus, row)
                score = float(totals[row] / sums.weights[row])
                passage = ScoredPassage(measure, end, int(sums.document_ids[row]), score, text)
                by_text.setdefault(text, passage)
                if len(by_text) == topn:
                    break
            passages += sorted(by_text.values(), key=lambda passage: -abs(passage.score))
    return passages


def _iter_sentence_sums(
    design: AnalysisDesign, word_scores: NDArray[np.float64], word_weights: NDArray[np.floating]
) -> Iterator[SentenceSums]:
    for batch, copy_weights, cluster_ids in design.iter_weighted_batches():
        is_word = batch.ids >= 0
        # A document that lacks a field is excluded from the groups, but still gets a score.
        copy_weights = np.where(cluster_ids >= 0, copy_weights, 1)[is_word]
        word_ids, offsets = batch.ids[is_word], compute_offsets(is_word)[batch.offsets]
        shape = len(batch.document_ids), len(word_scores)
        weights = copy_weights * word_weights[word_ids]
        copy_matrix, matrix, squared_matrix = (
            csr_array((values, word_ids, offsets), shape)
            for values in (copy_weights, weights, weights**2)
        )
        yield SentenceSums(
            document_ids=batch.document_ids,
            token_counts=np.diff(offsets).astype(np.float64),
            original_counts=copy_matrix.sum(axis=1),
            weights=matrix.sum(axis=1),
            squared_weights=squared_matrix.sum(axis=1),
            totals=matrix @ word_scores,
            first_moments=squared_matrix @ word_scores,
            second_moments=squared_matrix @ word_scores**2,
        )


def _read_sentence(corpus: Corpus, sentence_id: int) -> str:
    counts = [partition.layout.metadata.sentence_count for partition in corpus.partitions]
    offsets = compute_offsets(np.array(counts))
    index = int(offsets.searchsorted(sentence_id, "right")) - 1
    [text] = corpus.iter_sentence_texts(corpus.partitions[index], [sentence_id - offsets[index]])
    return " ".join(text.split())


def _divide(
    numerators: NDArray[np.float64], denominators: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Divide elementwise, giving NaN where the denominator is zero but for rounding error."""
    return numerators / np.where(denominators > 1e-14, denominators, np.nan)
