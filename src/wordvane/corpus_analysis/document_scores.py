"""Score documents along a semantic axis, or by their closeness to a concept."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Unpack

import numpy as np

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.context_embeddings import ContextEmbedder, prepare_inputs
from wordvane.corpus_analysis.document_cells import assign_cells
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.scores_result import (
    SIGNIFICANCE_LEVEL,
    DocumentScores,
    GroupScore,
    ScoredPassage,
    ScoreRows,
    ScoreSlope,
    ScoreTest,
)
from wordvane.corpus_analysis.sentence_scores import (
    DocumentEstimates,
    estimate_document_scores,
    find_extreme_passages,
    sum_sentences,
)
from wordvane.corpus_analysis.trend_measures import compute_measure_directions
from wordvane.corpus_analysis.trend_tests import MeasureSample
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.group_estimates import estimate_slopes
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions, ResourceOptions
from wordvane.options.schema import select_options
from wordvane.training.train import train
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import AxisLike, to_axis
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import Terms, group_queries

# Whitening keeps the corpus's main topics from dominating every axis. Full whitening is better for
# ideology, but suppresses an axis that is itself a main direction, such as sentiment in reviews.
_WHITENING = 0.5
# A few seeds define a more specific axis in 300 dimensions than in the usual 100.
_DIMENSION_RANGE = 10, 300
_WORDS_PER_DIMENSION = 20
# The mean cosines of long documents differ only in the third decimal.
_SCORE_SCALE = 100


def score_documents(
    corpus: CorpusSource,
    axis: AxisLike | Terms | None = None,
    vectors: Vectors | PathLike | None = None,
    by: str | None = None,
    *,
    terms: Terms | None = None,
    group: str | None = None,
    bins: Bins = None,
    cluster: Cluster = None,
    controls: Sequence[str] = (),
    topn: int = 5,
    seed: int = 0,
    **options: Unpack[ReadCorpusOptions],
) -> DocumentScores:
    """Score each document along a semantic axis, or by its closeness to a concept.

    A score is 100 times the weighted mean cosine of a document's words with the axis or concept.
    The vectors are centered on the corpus, so its average text scores about 0.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        axis: An `Axis`, or its endpoints. A single string or a dict is taken as `terms`.
        vectors: Word embeddings, or their path. By default, they are trained on the corpus.
        by: A field by which to average the scores. A number or a date also gets a trend.
        terms: Concepts: a word, a phrase, a pattern, a list with one of those for each concept, or
            a dict with the list of each named concept.
        group: A second field, with means and a trend for each of its values.
        bins: For a number or a date: a bin width, a period such as "year", or bin edges.
        cluster: The field whose values are the sampling units. By default it is detected; False
            makes each document a unit.
        controls: Fields to adjust the means and the trends for.
        topn: The number of passages at each end.
        seed: The random seed for training `vectors`.
        **options: Options of `read_corpus`.

    Returns:
        The scores with standard errors, group means and trends with confidence intervals, and the
        passages at each end.

    Raises:
        SettingError: If an argument is invalid, or neither `axis` nor `terms` is given.
        UnknownWordError: If an end of `axis`, or a concept, has no known word.
        FileError: If an input file cannot be read.
        ResourceError: If the memory limit is too low.
    """
    check_integer("topn", topn, 1)
    if isinstance(axis, str | Mapping) and terms is None:
        axis, terms = None, axis
    if axis is None and terms is None:
        raise SettingError("score_documents requires ", Option("axis"), " or ", Option("terms"))
    if by is None and (group is not None or controls):
        raise SettingError(Option("group"), " and ", Option("controls"), " require ", Option("by"))
    try:
        checked_axis = None if axis is None else to_axis(axis)
    except SettingError as error:
        raise SettingError(*error.args, "; for a concept, use ", Option("terms")) from None
    queries = None if terms is None else group_queries(terms)
    corpus = read_corpus(corpus, **options)
    design = design_analysis(corpus, by, bins=bins, cluster=cluster, controls=controls, group=group)
    if vectors is None:
        dimensions = int(np.clip(len(corpus.words) // _WORDS_PER_DIMENSION, *_DIMENSION_RANGE))
        resources = select_options(ResourceOptions, options)
        vectors = train(corpus, "svd", dimensions=dimensions, seed=seed, **resources)
    inputs = prepare_inputs(corpus, vectors, seed, options)
    embedder = ContextEmbedder(inputs, window=1, whitening=_WHITENING)
    directions, seeds = compute_measure_directions(embedder, checked_axis, queries, "terms")
    names, direction_matrix = tuple(directions), np.array([*directions.values()], np.float64)
    word_scores = _SCORE_SCALE * np.einsum("ij,kj->ik", embedder.word_embeddings, direction_matrix)

    sums = sum_sentences(design, word_scores, embedder.word_weights)
    estimates = estimate_document_scores(sums, len(corpus.documents))
    if unscored_count := np.count_nonzero(np.isnan(estimates.scores[:, 0])):
        warn(f"{unscored_count:,} document(s) have no score: none of their words has a vector")
    if len(corpus.documents) == 1:
        warn("scores are relative to the corpus's average text, so its only document scores 0")
    rows = [] if by is None else list(_compare_groups(design, estimates, names, by, group))
    slopes = ScoreRows(f"Slopes by {by}", ScoreSlope, rows)
    tests = ScoreRows("Tests of group differences", ScoreTest, rows)
    passages = find_extreme_passages(corpus, sums, names, topn)
    return DocumentScores(
        measures=names,
        scores=estimates.scores,
        standard_errors=estimates.standard_errors,
        documents=corpus.documents,
        by=by,
        group=group,
        cluster=design.cluster,
        periods=design.groups.labels,
        is_time=design.groups.is_time,
        means=ScoreRows(f"Mean scores by {by}", GroupScore, rows),
        slopes=slopes,
        tests=tests,
        passages=ScoreRows("The passages at each end", ScoredPassage, passages),
        matches={name: _count_seeds(corpus, words) for name, words in seeds.items()},
        composed=tuple(embedder.vectors.composed(dict.fromkeys(chain(*seeds.values())))),
        vectors=embedder.vectors,
        summary=_summarize_tests(design, names, slopes, tests),
    )


def _count_seeds(corpus: Corpus, words: Sequence[str]) -> dict[str, int]:
    rows = corpus.vocabulary.find_all(words)
    return dict(zip(words, np.where(rows >= 0, corpus.word_counts[rows], 0).tolist(), strict=True))


def _compare_groups(
    design: AnalysisDesign,
    estimates: DocumentEstimates,
    measures: tuple[str, ...],
    by: str,
    group: str | None,
) -> Iterator[GroupScore | ScoreSlope | ScoreTest]:
    """Yield the means, slopes and tests of each measure, with documents as the observations."""
    cells = assign_cells(design, np.flatnonzero(~np.isnan(estimates.scores[:, 0])))
    document_ids = cells.document_ids
    controls = design.covariates[document_ids]
    collinearity_error = SettingError(Option("by", by), " is collinear with ", Option("controls"))
    document_counts = np.bincount(cells.cell_ids).tolist()
    for measure, scores in zip(measures, estimates.scores[document_ids].T, strict=True):
        sample = MeasureSample(
            values=scores,
            period_ids=cells.period_ids,
            line_ids=cells.series_ids,
            cluster_ids=design.cluster_ids[document_ids],
            weights=estimates.originalities[document_ids],
            controls=controls,
        )
        means = sample.estimate_cell_means(cells.cell_ids)
        if all(math.isnan(mean.value) for mean in means):
            raise collinearity_error
        for label, mean, count in zip(cells.labels, means, document_counts, strict=True):
            if not math.isnan(mean.value):
                yield GroupScore(measure, label.period, label.group, *mean, count, label.position)
        if design.values is None or design.is_code:
            is_testable = sample.get_testable_mask(cells.cell_ids)
            for series_id, series in enumerate(cells.series_labels):
                mask = is_testable & (cells.series_ids == series_id)
                p = sample.estimate_means(cells.period_ids, mask).difference_p
                yield ScoreTest(measure, series, "means", by, p)
            continue
        mask = sample.get_testable_mask(cells.series_ids)
        fit = estimate_slopes(
            scores[mask],
            sample.cluster_ids[mask],
            design.values[document_ids[mask]],
            cells.series_ids[mask],
            len(cells.series_labels),
            controls=controls[mask],
            weights=sample.weights[mask],
        )
        if (
            mask.any()
            and controls.shape[1]
            and all(math.isnan(slope) for slope, *_ in fit.estimates)
        ):
            raise collinearity_error
        for series, (slope, low, high), p in zip(cells.series_labels, *fit[:2], strict=True):
            yield ScoreSlope(measure, series, None if math.isnan(slope) else slope, low, high, p)
        if group is not None:
            yield ScoreTest(measure, None, "slopes", group, fit.difference_p)


def _summarize_tests(
    design: AnalysisDesign,
    measures: tuple[str, ...],
    slopes: list[ScoreSlope],
    tests: list[ScoreTest],
) -> str:
    def describe_outcome(row: ScoreSlope | ScoreTest, positive: str, negative: str) -> str:
        subject = "" if row.group is None else f" for {row.group}"
        if row.p is None:
            return f"too few groups or {design.unit_name} to test{subject}"
        outcome = positive if row.p < SIGNIFICANCE_LEVEL else negative
        return f"{outcome}{subject} (p = {row.p:.2g})"

    findings: dict[str, list[str]] = {measure: [] for measure in measures}
    for slope in slopes:
        trend = "a rising trend" if (slope.slope or 0) > 0 else "a falling trend"
        findings[slope.measure].append(describe_outcome(slope, trend, "no trend found"))
    for test in tests:
        values = f"{test.statistic} by {test.field}"
        findings[test.measure].append(
            describe_outcome(test, f"different {values}", f"no difference found in {values}")
        )
    if not any(findings.values()):
        return f"Scores for {'; '.join(measures)}"
    outcomes = "; ".join(
        f"{measure}: {', '.join(dict.fromkeys(texts))}" for measure, texts in findings.items()
    )
    return f"{outcomes}, with {design.summary}"
