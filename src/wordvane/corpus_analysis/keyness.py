"""Keyness: the words that a group of documents uses more often than the other groups do."""

from collections.abc import Iterator
from typing import Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.hypothesis_tests import compute_q_values
from wordvane.corpus_analysis.keyness_result import Keyness, KeywordRows
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.trend_tests import MIN_TEST_UNITS
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.rate_ratios import RateComparer, RateRatios
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.utils.validation import check_integer


def compute_keyness(
    corpus: CorpusSource,
    by: str,
    *,
    bins: Bins = None,
    cluster: Cluster = None,
    min_documents: int = 5,
    **options: Unpack[ReadCorpusOptions],
) -> Keyness:
    """Find the words that each group of documents uses more often than the rest.

    Documents or clusters are the sampling units, so a word that is frequent in a few documents is
    not a keyword. A repeated passage counts once.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        by: The field that defines the groups.
        bins: For a number or a date: a bin width, a period such as "year", or bin edges.
        cluster: The field whose values are the sampling units. By default it is detected; False
            makes each document a unit.
        min_documents: Test only the words that occur in this many sampling units.
        **options: Options of `read_corpus`.

    Returns:
        A log ratio with its confidence interval, a p-value and a q-value for each word and group.

    Raises:
        SettingError: If an argument is invalid, fewer than two groups have 5 sampling units, or no
            word reaches `min_documents`.
        FileError: If an input file cannot be read.
    """
    check_integer("min_documents", min_documents, 1)
    if by is None:
        raise SettingError("compute_keyness requires the name of a field as ", Option("by"))
    corpus = read_corpus(corpus, **options)
    design = design_analysis(corpus, by, bins=bins, cluster=cluster)
    design.check_cluster_counts(MIN_TEST_UNITS)
    counts = _count_words(design)
    token_counts = counts.sum(axis=1)
    document_ids = np.flatnonzero(token_counts)
    comparer = RateComparer(
        counts[document_ids],
        token_counts[document_ids],
        design.cluster_ids[document_ids],
        min_documents,
    )
    word_ids = comparer.event_indices
    if not len(word_ids):
        raise SettingError(
            "no word occurs in ", Option("min_documents", min_documents), f" {design.unit_name}"
        )
    ratios = dict(_compare_groups(design, comparer, document_ids))
    rows = _build_rows(
        [corpus.words[word_id] for word_id in word_ids], ratios, _is_binary(design, ratios)
    )
    keyword_count = len(np.unique(rows.word_indices[: rows.significant_count]))
    finding = f"{keyword_count:,} of" if keyword_count else "None of"
    summary = (
        f"{finding} {len(word_ids):,} words are keywords by {by} at q < {FDR_THRESHOLD}, "
        f"with {design.summary}"
    )
    return Keyness(by=by, groups=tuple(ratios), cluster=design.cluster, rows=rows, summary=summary)


def _count_words(design: AnalysisDesign) -> csr_array:
    """Count the words of each document, as a matrix of shape (document_count, word_count)."""
    shape = len(design.corpus.documents), len(design.corpus.vocabulary)
    parts = []
    for batch, weights, _ in design.iter_weighted_batches():
        mask = weights > 0
        coordinates = batch.get_token_document_ids()[mask], batch.ids[mask]
        # The conversion sums the duplicates much faster than `coo_array.sum_duplicates`.
        parts.append(csr_array((weights[mask], coordinates), shape).tocoo())
    rows, columns = np.concatenate([part.coords for part in parts], axis=1)
    return csr_array((np.concatenate([part.data for part in parts]), (rows, columns)), shape)


def _compare_groups(
    design: AnalysisDesign, comparer: RateComparer, document_ids: NDArray[np.intp]
) -> Iterator[tuple[str, RateRatios]]:
    """Compare each group with the rest, if both have enough sampling units."""
    tested_count = 0
    for group_id, label in enumerate(design.groups.labels):
        in_group = design.groups.get_mask(group_id)[document_ids]
        if min(map(comparer.count_clusters, (in_group, ~in_group))) >= MIN_TEST_UNITS:
            tested_count += 1
            yield label, comparer.compare_rates(in_group)
    if not tested_count:
        raise SettingError(
            f"too few sampling units: no group has {MIN_TEST_UNITS} non-empty "
            f"{design.unit_name} both inside and outside it"
        )


def _is_binary(design: AnalysisDesign, ratios: dict[str, RateRatios]) -> bool:
    """Return whether the two comparisons are mirror images, and so only one test."""
    return len(design.groups.labels) == len(ratios) == 2 and not design.groups.is_overlapping


def _build_rows(words: list[str], ratios: dict[str, RateRatios], is_binary: bool) -> KeywordRows:
    log_ratios = np.array([group_ratios.log_ratios for group_ratios in ratios.values()])
    p_values = np.array([group_ratios.p_values for group_ratios in ratios.values()])
    is_kept = np.ones(p_values.shape, bool)
    if is_binary:
        is_kept = np.arange(2)[:, np.newaxis] == log_ratios.argmax(axis=0)
    lows = np.array([group_ratios.lows for group_ratios in ratios.values()])[is_kept]
    q_values = compute_q_values(p_values[is_kept])
    is_significant = (q_values < FDR_THRESHOLD) & (log_ratios[is_kept] > 0)
    order = np.lexsort((-lows, ~is_significant))
    group_indices, word_indices = np.nonzero(is_kept)
    return KeywordRows(
        words=words,
        ratios=ratios,
        word_indices=word_indices[order],
        group_indices=group_indices[order],
        q_values=q_values[order],
        significant_count=int(is_significant.sum()),
    )
