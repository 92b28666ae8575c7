"""The usage of terms in each period or group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus.terms import Term, Terms, resolve_terms
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.background import Background, sample_background
from wordvane.corpus_analysis.cell_means import CellSample, fit_cell_means
from wordvane.corpus_analysis.context_embeddings import ContextEmbedder, prepare_inputs
from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.shared_drift import SharedDrift, estimate_shared_drift
from wordvane.corpus_analysis.term_occurrences import (
    describe_occurrence_sets,
    find_term_occurrences,
    make_no_context_error,
)
from wordvane.corpus_analysis.trend_measures import compute_measure_directions
from wordvane.corpus_analysis.trend_result import Period, Trend, TrendTest
from wordvane.corpus_analysis.trend_tests import (
    MeasureSample,
    add_q_values,
    describe_findings,
    run_trend_tests,
)
from wordvane.exceptions import Option, SettingError
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import AxisLike
from wordvane.vectors.vectors import Vectors

_BACKGROUND_SAMPLE_SIZE = 200_000
# The regression has a dense column for each period of each group.
_MAX_CELLS = 1000


def trend(
    corpus: CorpusSource,
    word: Terms,
    by: str,
    axis: AxisLike | None = None,
    *,
    similar_to: Terms | None = None,
    group: str | None = None,
    controls: Sequence[str] = (),
    bins: Bins = None,
    cluster: Cluster = None,
    subtract_drift: bool = True,
    vectors: Vectors | PathLike | None = None,
    topn: int = 10,
    window: int = 5,
    seed: int = 0,
    **options: Unpack[ReadCorpusOptions],
) -> Trend:
    """Measure and test the semantic change of terms over the values or bins of a metadata field.

    A measure is the mean cosine of a term's context embeddings with `axis`, or with one term of
    `similar_to`, less the drift that the term shares with all words.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        word: The terms to follow: a word, a phrase, a pattern such as "immigr*", a list of those,
            or a dict of named lists.
        by: The field that defines the periods.
        axis: An `Axis`, or its endpoints, such as ("war", "peace").
        similar_to: Terms that each define a measure.
        group: A field, such as the party. Each of its values has its own line.
        controls: The fields of covariates to control for.
        bins: A bin width, a calendar period such as "month", or a list of bin edges. By default,
            numbers and dates with too few documents per value are binned automatically.
        cluster: A field whose values are the independent sampling units, or False for documents.
            By default, it is detected.
        subtract_drift: Whether to subtract the shared drift.
        vectors: Word embeddings, or their path. By default, they are trained on the whole corpus.
        topn: The number of neighbors for each period.
        window: The number of context words on each side of an occurrence.
        seed: The random seed for training `vectors`.
        **options: Options of `read_corpus`.

    Returns:
        The neighbors, typical sentences and measures of each period, with confidence intervals, and
        the tests of each slope and of the groups' divergence.

    Raises:
        SettingError: If an argument is invalid, `by` or `group` is collinear with `controls`, or no
            term has an occurrence with a context.
        UnknownWordError: If `word` matches nothing, or a measure has no known word.
        FileError: If an input file cannot be read.
        ResourceError: If the memory limit is too low.
    """
    check_integer("topn", topn, 1)
    if group == by:
        raise SettingError(Option("group", group), " must differ from ", Option("by", by))
    corpus = read_corpus(corpus, **options)
    terms = resolve_terms(corpus, word, "word")
    design = design_analysis(corpus, by, bins=bins, cluster=cluster, controls=controls, group=group)
    grid = _CellGrid(design)
    embedder = ContextEmbedder(prepare_inputs(corpus, vectors, seed, options), window)
    measures, seeds = compute_measure_directions(embedder, axis, similar_to)
    background = None
    if subtract_drift:
        background = sample_background(embedder, grid.first_cell_ids, _BACKGROUND_SAMPLE_SIZE)
    estimator = _TrendEstimator(
        grid=grid, embedder=embedder, measures=measures, background=background, topn=topn
    )
    results = {term.name: estimator.estimate_term(term) for term in terms}
    periods = [period for term_periods, _ in results.values() for period in term_periods]
    if not periods:
        raise make_no_context_error(terms[0], window)
    if absent_names := [name for name, (term_periods, _) in results.items() if not term_periods]:
        warn(f"excluded terms with no context in the periods: {format_preview(absent_names)}")
    tests = add_q_values([test for _, term_tests in results.values() for test in term_tests])
    q_values = [test.q for test in tests if test.q is not None]
    matches = {term.name: term.matches for term in terms if term.name not in absent_names}
    names = ", ".join(matches)
    clauses = [*describe_findings(tests, design.unit_name), design.summary]
    return Trend(
        word=names,
        by=by,
        group=group,
        cluster=design.cluster,
        measures=tuple(measures),
        period_labels=design.groups.labels,
        periods=periods,
        tests=tests,
        matches=matches,
        is_time=design.groups.is_time,
        has_finding=min(q_values) < FDR_THRESHOLD if q_values else None,
        summary=f"{names} by {by}: {'; '.join(clauses)}",
        subtracts_drift=subtract_drift,
        has_composed=any(map(embedder.vectors.composed, seeds.values())),
    )


class _CellGrid:
    """The cells of a trend, numbered as `line_id * period_count + period_id`."""

    def __init__(self, design: AnalysisDesign) -> None:
        self.design = design
        self.period_count = len(design.groups.labels)
        line_count = 1 if design.series is None else len(design.series.labels)
        self.cell_count = line_count * self.period_count
        if self.cell_count > _MAX_CELLS:
            raise SettingError(
                f"{line_count} values of ",
                Option("group"),
                f" in {self.period_count} periods exceed the maximum of {_MAX_CELLS:,} "
                "combinations; use wider ",
                Option("bins"),
            )

    @property
    def first_cell_ids(self) -> NDArray[np.int64]:
        """One cell of each document, or -1 if it is excluded."""
        first_ids = np.full(len(self.design.cluster_ids), -1)
        document_ids, cell_ids = self.expand(np.arange(len(first_ids)))
        _, first_rows = np.unique(document_ids, return_index=True)
        first_ids[document_ids[first_rows]] = cell_ids[first_rows]
        return first_ids

    def expand(
        self, document_ids: NDArray[np.integer]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return an index into `document_ids` and a cell id, for each cell of each document."""
        rows, period_ids = self.design.groups.expand(document_ids)
        if self.design.series is None:
            return rows, period_ids
        indices, line_ids = self.design.series.expand(document_ids[rows])
        return rows[indices], line_ids * self.period_count + period_ids[indices]


@dataclass(frozen=True, kw_only=True)
class _TrendEstimator:
    """The state that all terms of a trend share. `background` is None to keep the drift."""

    grid: _CellGrid
    embedder: ContextEmbedder
    measures: dict[str, NDArray[np.floating]]
    background: Background | None
    topn: int

    def estimate_term(self, term: Term) -> tuple[list[Period], list[TrendTest]]:
        """Return the term's periods and tests, which are empty if it has no usable occurrence."""
        embedder, grid, design = self.embedder, self.grid, self.grid.design
        occurrences = find_term_occurrences(embedder, [term], design.groups.included_mask)
        if not len(occurrences.positions):
            return [], []
        positions = occurrences.positions
        weights, cluster_ids = design.weigh_positions(positions, occurrences.document_ids)
        rows, cell_ids = grid.expand(occurrences.document_ids)
        occurrences = occurrences.select(rows)
        sample = CellSample(
            windows=occurrences.windows,
            cell_ids=cell_ids,
            cluster_ids=cluster_ids[rows],
            weights=weights[rows],
            covariates=design.covariates[occurrences.document_ids],
        )
        cell_means = fit_cell_means(embedder, sample, grid.cell_count)
        directions = np.reshape(list(self.measures.values()), (-1, embedder.dimensions))
        drift = SharedDrift.make_zero(sample, cell_means, len(directions))
        if self.background is not None:
            distant_tokens = self.background.exclude_near(positions, embedder.window)
            background = self._make_background_sample(distant_tokens)
            drift = estimate_shared_drift(embedder, sample, cell_means, background, directions)

        cells, set_ids = np.unique(cell_ids, return_inverse=True)
        cosines = np.concatenate(list(embedder.iter_cosines(occurrences, directions)))
        line_ids, period_ids = np.divmod(cell_ids, grid.period_count)
        estimates, tests = {}, []
        for index, measure in enumerate(self.measures):
            measure_sample = MeasureSample(
                values=cosines[:, index] - drift.cosines[:, index],
                period_ids=period_ids,
                line_ids=line_ids,
                cluster_ids=sample.cluster_ids,
                weights=sample.weights,
                controls=sample.covariates.toarray(),
                offset=drift.fitted_offsets[index],
            )
            estimates[measure] = measure_sample.estimate_cell_means(set_ids)
            if any(math.isnan(estimate.value) for estimate in estimates[measure]):
                raise SettingError(
                    Option("controls"),
                    f" are collinear with the periods or groups in which {term.name!r} occurs; "
                    "for a field whose documents are not independent, use ",
                    Option("cluster"),
                )
            tests += run_trend_tests(design, measure_sample, term.name, measure)

        adjusted_means = (cell_means.means - drift.cell_offsets)[cells]
        neighbor_lists, snippet_lists = describe_occurrence_sets(
            embedder, term, occurrences, set_ids, adjusted_means, self.topn
        )
        drift_cosines = np.einsum("ij,kj->ik", drift.cell_offsets[cells], directions)
        periods = []
        for set_id, cell_id in enumerate(cells.tolist()):
            line_id, period_id = divmod(cell_id, grid.period_count)
            document_ids = occurrences.document_ids[set_ids == set_id]
            midpoints = design.groups.positions
            period = Period(
                label=design.groups.labels[period_id],
                position=None if midpoints is None else midpoints[period_id],
                uses=len(document_ids),
                documents=len(np.unique(document_ids)),
                estimates={measure: values[set_id] for measure, values in estimates.items()},
                neighbors=neighbor_lists[set_id],
                sentences=snippet_lists[set_id],
                term=term.name,
                group=None if design.series is None else design.series.labels[line_id],
                shared_drift=dict(zip(self.measures, drift_cosines[set_id].tolist(), strict=True)),
            )
            periods.append(period)
        return periods, tests

    def _make_background_sample(self, background: Background) -> CellSample:
        design = self.grid.design
        rows, cell_ids = self.grid.expand(background.document_ids)
        document_ids = background.document_ids[rows]
        return CellSample(
            windows=background.windows[rows],
            cell_ids=cell_ids,
            cluster_ids=design.cluster_ids[document_ids],
            weights=np.ones(len(rows)),
            covariates=design.covariates[document_ids],
        )
