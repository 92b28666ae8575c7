"""The relative frequency of terms in each group or period, with confidence intervals."""

from dataclasses import dataclass
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins
from wordvane.corpus.terms import Term, resolve_terms
from wordvane.corpus_analysis.analysis_design import AnalysisDesign, design_analysis
from wordvane.corpus_analysis.document_cells import assign_cells
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.numerics.clustered_rates import CountTable, estimate_rates
from wordvane.numerics.confidence_intervals import MIN_CLUSTERS
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.validation import check_integer
from wordvane.vectors.word_patterns import Terms

DEFAULT_RATE_BASE = 10_000


class Frequency(NamedTuple):
    """The rate of one term in one period or group.

    Attributes:
        term: The name of the term.
        period: The value or the range of `by`.
        group: The value of `group`, or None without that field.
        rate: The occurrences per `Frequencies.per` tokens.
        low: The lower bound of its 95% confidence interval, or None with under 3 sampling units.
        high: The upper bound, or None likewise.
        uses: The number of occurrences, with a repeated passage counted once.
        tokens: The number of tokens, counted likewise.
        documents: The number of documents, with or without the term.
        position: The midpoint of the period, or None for a categorical field.
    """

    term: str
    period: str
    group: str | None
    rate: float
    low: float | None
    high: float | None
    uses: float
    tokens: float
    documents: int
    position: float | None


@dataclass(frozen=True, repr=False)
class Frequencies(TabularResult):
    """The result of `compute_frequencies`.

    Attributes:
        by: The field that defines the periods, or None.
        group: The field that splits each period, or None.
        cluster: The field whose values are the sampling units, or None if documents are.
        per: The number of tokens that rates refer to.
        periods: The labels of the periods, in order.
        is_time: Whether `by` is a date, so that positions are decimal years.
        rows: The rates, by term, group and period. A period without the term has a rate of 0.
        matches: For each term, the frequency of each word and phrase that it matched.
        summary: The unit of the rates and the number of sampling units, as a sentence.
    """

    by: str | None
    group: str | None
    cluster: str | None
    per: int
    periods: tuple[str, ...]
    is_time: bool
    rows: list[Frequency]
    matches: dict[str, dict[str, int]]
    summary: str

    def table(self) -> list[ResultRow]:
        """Convert `rows` to records.

        Returns:
            A dict with the attributes of each `Frequency`, without `position` and an unused
            `group`.
        """
        omitted = {"position"} if self.group is not None else {"position", "group"}
        return [
            {name: value for name, value in row._asdict().items() if name not in omitted}
            for row in self.rows
        ]

    def _get_title(self) -> str:
        return self.summary


def compute_frequencies(
    corpus: CorpusSource,
    terms: Terms,
    by: str | None = None,
    *,
    group: str | None = None,
    bins: Bins = None,
    cluster: Cluster = None,
    per: int = DEFAULT_RATE_BASE,
    **options: Unpack[ReadCorpusOptions],
) -> Frequencies:
    """Compute the rate of each term in each group or period, with a confidence interval.

    Documents or clusters are the sampling units, and a repeated passage counts once.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`, which is read with all its rare words.
        terms: A word, a phrase, a pattern such as "immigr*", a list with one of those for each
            term, or a dict of named lists.
        by: The field that defines the periods or groups. By default, the corpus is one group.
        group: A second field, which splits each period.
        bins: For a number or a date: a bin width, a period such as "year", or bin edges.
        cluster: The field whose values are the sampling units. By default it is detected; False
            makes each document a unit.
        per: The number of tokens that rates refer to.
        **options: Options of `read_corpus`.

    Returns:
        A rate for each term, period and group.

    Raises:
        SettingError: If an argument is invalid.
        UnknownWordError: If no term matches anything.
        FileError: If an input file cannot be read.
    """
    check_integer("per", per, 1)
    if not isinstance(corpus, Corpus):
        options.setdefault("min_count", 1)
    corpus = read_corpus(corpus, **options)
    resolved_terms = resolve_terms(corpus, terms)
    design = design_analysis(corpus, by, bins=bins, cluster=cluster, group=group)
    counts, token_counts = _count_terms(design, resolved_terms)
    cells = assign_cells(design, np.flatnonzero(token_counts))
    table = CountTable(
        counts=csr_array(counts[cells.document_ids]),
        sizes=token_counts[cells.document_ids],
        cluster_ids=design.cluster_ids[cells.document_ids],
        group_ids=cells.cell_ids,
    )
    estimates = estimate_rates(table, len(cells.labels))
    uses = table.sum_by_group(table.counts, len(cells.labels)).round(6).tolist()
    tokens = np.bincount(cells.cell_ids, table.sizes).round(6).tolist()
    document_counts = np.bincount(cells.cell_ids).tolist()
    rows = []
    for term_index, term in enumerate(resolved_terms):
        for cell_id, label in enumerate(cells.labels):
            rate, low, high = estimates[cell_id][term_index]
            frequency = Frequency(
                term=term.name,
                rate=rate * per,
                low=None if low is None else low * per,
                high=None if high is None else high * per,
                uses=uses[cell_id][term_index],
                tokens=tokens[cell_id],
                documents=document_counts[cell_id],
                **label._asdict(),
            )
            rows.append(frequency)
    summary = f"Uses per {per:,} tokens{'' if by is None else f' by {by}'}, with {design.summary}"
    if any(row.low is None for row in rows):
        summary += f"; no interval where there are fewer than {MIN_CLUSTERS}"
    return Frequencies(
        by=by,
        group=group,
        cluster=design.cluster,
        per=per,
        periods=design.groups.labels,
        is_time=design.groups.is_time,
        rows=rows,
        matches={term.name: term.matches for term in resolved_terms},
        summary=summary,
    )


def _count_terms(
    design: AnalysisDesign, terms: list[Term]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Count each document's occurrences of each term, and its tokens, weighted for repeats."""
    document_count = len(design.corpus.documents)
    counts, token_counts = np.zeros((document_count, len(terms))), np.zeros(document_count)
    spans_by_term = [term.find_spans() for term in terms]
    for batch, weights, _ in design.iter_weighted_batches():
        np.add.at(token_counts, batch.get_token_document_ids(), weights)
        for column, spans in zip(counts.T, spans_by_term, strict=True):
            bounds = batch.start_position, batch.start_position + len(batch.ids)
            rows = slice(*spans.positions.searchsorted(bounds))
            span_weights = weights[spans.positions[rows] - batch.start_position]
            np.add.at(column, spans.document_ids[rows], span_weights)
    return counts, token_counts
