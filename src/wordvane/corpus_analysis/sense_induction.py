"""Word sense induction, by clustering the context embeddings of a word."""

from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus.snippets import Snippet
from wordvane.corpus.terms import Terms, resolve_pooled_term
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.background import sample_background
from wordvane.corpus_analysis.context_embeddings import ContextEmbedder, prepare_inputs
from wordvane.corpus_analysis.occurrences import Occurrences
from wordvane.corpus_analysis.repeated_passages import PassageWeights
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.sense_count import MAX_AUTOMATIC_SENSES, select_stable_clustering
from wordvane.corpus_analysis.stable_clusters import MIN_STABILITY, Clustering, ResamplingClusterer
from wordvane.corpus_analysis.term_occurrences import (
    describe_occurrence_sets,
    find_term_occurrences,
    make_no_context_error,
)
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.confidence_intervals import Estimate, estimate_clustered_proportion
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.neighbors import Neighbor
from wordvane.vectors.vectors import Vectors

_SAMPLE_SIZE = 2000
_BACKGROUND_SAMPLE_SIZE = 10_000
# Tokens this near the term share the context words that have most weight.
_BACKGROUND_DISTANCE = 5
# The resamples are a fixed design, so that a stability near its threshold does not make the number
# of senses depend on `seed`.
_CLUSTERING_SEED = 0
_MAX_SENSES = 100
_NAME_WORD_COUNT = 3


class Sense(NamedTuple):
    """One cluster of a word's occurrences.

    Attributes:
        name: The three nearest context words, without function words.
        uses: The number of occurrences.
        share: The fraction of the word's occurrences, in which a repeated passage counts once.
        neighbors: The context words that are most similar to the cluster's centroid.
        sentences: Typical sentences.
        shares: The fraction of the word's occurrences in each of `Senses.groups`, with its 95%
            confidence interval.
        stability: The mean Jaccard index of the cluster with its best match in resamples of the
            documents, from 0 to 1, or None if it is the only sense.
    """

    name: str
    uses: int
    share: float
    neighbors: list[Neighbor]
    sentences: list[Snippet]
    shares: dict[str, Estimate]
    stability: float | None

    @property
    def is_stable(self) -> bool:
        """Whether this is the only sense, or its stability is high enough to be reported."""
        return self.stability is None or self.stability >= MIN_STABILITY


@dataclass(frozen=True, repr=False, eq=False)
class Senses(TabularResult):
    """The result of `senses`.

    Attributes:
        word: The name of the term.
        by: The field that defines the groups, or None.
        groups: The values or bins of `by` in which the word occurs.
        group_uses: The number of occurrences in each of `groups`.
        senses: The senses, most frequent first.
        labels: An index into `senses` for each occurrence: int64 of shape (occurrence_count,).
        documents: The document index of each occurrence: int32 of shape (occurrence_count,).
        cluster: The field of the sampling units of `Sense.shares`, or None if they are documents.
        matches: The frequency of each word or phrase that the term matched, under its name.
        summary: One line that states whether stable senses were found.
    """

    word: str
    by: str | None
    groups: tuple[str, ...]
    group_uses: dict[str, int]
    senses: list[Sense]
    labels: NDArray[np.int64]
    documents: NDArray[np.int32]
    cluster: str | None
    matches: dict[str, dict[str, int]]
    summary: str

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each sense.

        Returns:
            A dict for each sense, including its fraction in each group and the confidence interval.
        """
        rows = []
        for number, sense in enumerate(self.senses, start=1):
            row: ResultRow = {
                "sense": number,
                "uses": sense.uses,
                "share": sense.share,
                "stability": sense.stability,
                "neighbors": ", ".join(neighbor.word for neighbor in sense.neighbors),
                "sentence": str(sense.sentences[0]) if sense.sentences else "",
            }
            for group, estimate in sense.shares.items():
                row[f"share {group}"] = estimate.value
                row[f"low {group}"] = estimate.low
                row[f"high {group}"] = estimate.high
            rows.append(row)
        return rows

    def _get_title(self) -> str:
        return self.summary


def senses(
    corpus: CorpusSource,
    word: Terms,
    groups: int | None = None,
    by: str | None = None,
    *,
    bins: Bins = None,
    cluster: Cluster = None,
    vectors: Vectors | PathLike | None = None,
    topn: int = 10,
    window: int = 20,
    seed: int = 0,
    **options: Unpack[ReadCorpusOptions],
) -> Senses:
    """Induce the senses of a word by clustering its occurrences.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        word: A word, a phrase or a pattern. The occurrences of a list or dict of those are pooled.
        groups: The number of senses. By default, it is the number, up to 8, that is most stable
            under resampling, or 1 if none is stable.
        by: A field. Each sense's fraction is estimated for each of its values or bins, with a
            confidence interval.
        bins: The bins of a number or a date `by`, as in `trend`.
        cluster: A field whose values are the independent sampling units of those intervals, or
            False for documents. By default, it is detected.
        vectors: Word embeddings, or their path. By default, they are trained on the whole corpus.
        topn: The number of neighbors for each sense.
        window: The number of context words on each side of an occurrence.
        seed: The random seed for training `vectors`.
        **options: Options of `read_corpus`.

    Returns:
        The senses with their stability, and the sense of each occurrence.

    Raises:
        SettingError: If an argument is invalid, `bins` or `cluster` is given without `by`, or
            `word` has fewer occurrences than `groups`.
        UnknownWordError: If `word` matches nothing.
        FileError: If an input file cannot be read.
        ResourceError: If the memory limit is too low.
    """
    check_integer("topn", topn, 1)
    if groups is not None:
        check_integer("groups", groups, 1, _MAX_SENSES)
    for name, value in (("bins", bins), ("cluster", cluster)):
        if by is None and value is not None:
            raise SettingError(Option(name, value), " requires ", Option("by"))
    corpus = read_corpus(corpus, **options)
    term = resolve_pooled_term(corpus, word, "word")
    # The senses are those of the whole corpus, whatever `by` excludes.
    design = design_analysis(corpus, None, cluster=False)
    group_design = None if by is None else design_analysis(corpus, by, bins=bins, cluster=cluster)
    # Senses differ in topic, which a wide window and the leading principal components capture.
    inputs = prepare_inputs(corpus, vectors, seed, options)
    embedder = ContextEmbedder(inputs, window, whitening=0.5, decay=1)
    occurrences = find_term_occurrences(embedder, [term], design.groups.included_mask)
    occurrence_count = len(occurrences.positions)
    if not occurrence_count:
        raise make_no_context_error(term, window)
    if groups is not None and groups > occurrence_count:
        raise SettingError(
            Option("groups", groups),
            f" exceeds the {occurrence_count:,} occurrence(s) of {term.name!r}",
        )
    passage_weights = design.weigh_positions(occurrences.positions, occurrences.document_ids)
    clustering = _fit_senses(embedder, occurrences, passage_weights, groups)
    chunks = embedder.iter_cosines(occurrences, clustering.centroids)
    labels = np.concatenate([cosines.argmax(axis=1) for cosines in chunks])
    masses = np.bincount(labels, passage_weights.weights)
    order = np.argsort(-masses, kind="stable")
    sense_ids, order = np.argsort(order)[labels], order[: np.count_nonzero(masses)]
    neighbor_lists, snippet_lists = describe_occurrence_sets(
        embedder,
        term,
        occurrences,
        sense_ids,
        clustering.centroids[order],
        max(topn, _NAME_WORD_COUNT),
    )
    shares: dict[str, list[Estimate]] = {}
    group_uses: dict[str, int] = {}
    if group_design is not None:
        shares, group_uses = _estimate_shares(group_design, occurrences, sense_ids)
    sense_list = [
        Sense(
            name=", ".join(word for word, _ in neighbor_lists[sense_id][:_NAME_WORD_COUNT])
            or f"sense {sense_id + 1}",
            uses=int(np.count_nonzero(sense_ids == sense_id)),
            share=float(masses[label] / masses.sum()),
            neighbors=neighbor_lists[sense_id][:topn],
            sentences=snippet_lists[sense_id],
            shares={group: estimates[sense_id] for group, estimates in shares.items()},
            stability=float(clustering.stabilities[label]) if len(order) > 1 else None,
        )
        for sense_id, label in enumerate(order.tolist())
    ]
    clauses = [_describe_senses(sense_list, is_count_given=groups is not None)]
    if group_design is not None:
        clauses.append(group_design.summary)
    return Senses(
        word=term.name,
        by=by,
        groups=tuple(shares),
        group_uses=group_uses,
        senses=sense_list,
        labels=sense_ids,
        documents=occurrences.document_ids,
        cluster=None if group_design is None else group_design.cluster,
        matches={term.name: term.matches},
        summary=f"Senses of {term.name}: {'; '.join(clauses)}",
    )


def _fit_senses(
    embedder: ContextEmbedder,
    occurrences: Occurrences,
    passage_weights: PassageWeights,
    sense_count: int | None,
) -> Clustering:
    """Cluster a sample of the occurrences, which has one copy of each repeated passage."""
    is_sampled = passage_weights.weights == 1
    is_sampled[np.unique(occurrences.passage_hashes, return_index=True)[1]] = True
    rows = np.random.default_rng(_CLUSTERING_SEED).permutation(np.flatnonzero(is_sampled))[
        :_SAMPLE_SIZE
    ]
    windows = occurrences.windows[rows]
    embeddings = embedder.embed_windows(windows)
    clustering = None
    if sense_count != 1:
        unit_ids = passage_weights.cluster_ids[rows]
        clusterer = ResamplingClusterer(
            embeddings, unit_ids, sense_count or MAX_AUTOMATIC_SENSES, _CLUSTERING_SEED
        )
        if sense_count is not None:
            return clusterer.measure_stability(clusterer.fit_centroids(sense_count))
        stratum_ids = np.zeros(len(embedder.corpus.documents), np.int64)
        background = sample_background(embedder, stratum_ids, _BACKGROUND_SAMPLE_SIZE)
        background = background.exclude_near(occurrences.positions, _BACKGROUND_DISTANCE)
        clustering = select_stable_clustering(
            embedder, clusterer, windows, background.windows, _CLUSTERING_SEED
        )
    return clustering or Clustering(embeddings.mean(axis=0, keepdims=True), np.ones(1))


def _estimate_shares(
    design: AnalysisDesign, occurrences: Occurrences, sense_ids: NDArray[np.int64]
) -> tuple[dict[str, list[Estimate]], dict[str, int]]:
    """Return the fraction of each sense, and the occurrence count, in each non-empty group."""
    weights, cluster_ids = design.weigh_positions(occurrences.positions, occurrences.document_ids)
    rows, group_ids = design.groups.expand(occurrences.document_ids)
    shares, counts = {}, {}
    for group_id in np.unique(group_ids).tolist():
        group_rows = rows[group_ids == group_id]
        counts[design.groups.labels[group_id]] = len(group_rows)
        shares[design.groups.labels[group_id]] = [
            estimate_clustered_proportion(
                sense_ids[group_rows] == sense_id, cluster_ids[group_rows], weights[group_rows]
            )
            for sense_id in range(sense_ids.max() + 1)
        ]
    return shares, counts


def _describe_senses(sense_list: list[Sense], *, is_count_given: bool) -> str:
    if len(sense_list) == 1:
        return "1 sense" if is_count_given else "no distinct, stable senses were found"
    if unstable_count := sum(not sense.is_stable for sense in sense_list):
        return (
            f"{len(sense_list)} clusters, {unstable_count} of them unstable "
            f"(stability below {MIN_STABILITY})"
        )
    return f"{len(sense_list)} stable senses"
