"""The result of `trend`: its periods and its hypothesis tests."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wordvane.corpus.snippets import Snippet
from wordvane.numerics.confidence_intervals import Estimate
from wordvane.results import ResultList, ResultRow, TabularResult
from wordvane.vectors.neighbors import Neighbor

TrendTestKind = Literal["slope", "difference", "divergence"]


class Period(NamedTuple):
    """The usage of one term in one period, by one group.

    Attributes:
        label: The value or the range of the field.
        position: The midpoint of the period (for dates, a decimal year), or None for a categorical
            field.
        uses: The number of occurrences.
        documents: The number of documents with the term.
        estimates: The mean and its 95% confidence interval, for each of `Trend.measures`.
        neighbors: The context words that are most similar to the mean context embedding.
        sentences: Typical sentences.
        term: The name of the term.
        group: The value of the `group` field, or None.
        shared_drift: The period's drift in each measure, which was subtracted from `estimates`.
    """

    label: str
    position: float | None
    uses: int
    documents: int
    estimates: dict[str, Estimate]
    neighbors: list[Neighbor]
    sentences: list[Snippet]
    term: str
    group: str | None
    shared_drift: dict[str, float]


class TrendTest(NamedTuple):
    """One hypothesis test. A number is None if it does not apply, or there are too few units.

    Attributes:
        term: The name of the term.
        measure: The name of the measure.
        group: The value of the `group` field, or None if there is none or the test spans groups.
        test: "slope" (a line's slope is not 0), "divergence" (the groups' slopes differ), or
            "difference" (the values of a categorical `by` differ).
        slope: The change of the measure per unit of `by`; for dates, per year.
        low: The lower bound of the slope's 95% confidence interval.
        high: Its upper bound.
        p: The p-value.
        q: The false discovery rate over all tests of the trend.
    """

    term: str
    measure: str
    group: str | None
    test: TrendTestKind
    slope: float | None
    low: float | None
    high: float | None
    p: float | None
    q: float | None


class TrendTests(ResultList[TrendTest]):
    """A list of `TrendTest`, which has `table` and `save`."""

    _default_columns = TrendTest._fields

    def _get_title(self) -> str:
        return "Tests of the trend"


@dataclass(frozen=True, repr=False, kw_only=True)
class Trend(TabularResult):
    """The result of `trend`.

    Attributes:
        word: The names of the terms, separated by commas.
        by: The field that defines the periods.
        group: The field that defines the lines, or None.
        cluster: The field of the sampling units, or None if they are documents.
        measures: The names of the measures, which are the keys of each period's `estimates`.
        period_labels: The labels of the periods, in order.
        periods: The periods in which a term occurs, ordered by term, group and period.
        tests: The hypothesis tests.
        matches: For each term, the frequency of each word or phrase that it matched.
        is_time: Whether `by` is a date.
        has_finding: Whether a test has q < 0.05, or None if there is no p-value.
        summary: One line that states what the tests found, and the sampling units.
        subtracts_drift: Whether the shared drift was subtracted.
        has_composed: Whether a measure has a word whose vector is composed from n-grams.
    """

    word: str
    by: str
    group: str | None
    cluster: str | None
    measures: tuple[str, ...]
    period_labels: tuple[str, ...]
    periods: list[Period]
    tests: TrendTests
    matches: dict[str, dict[str, int]]
    is_time: bool
    has_finding: bool | None
    summary: str
    subtracts_drift: bool
    has_composed: bool

    @property
    def slopes(self) -> TrendTests:
        """The test of each line's slope."""
        return TrendTests(test for test in self.tests if test.test == "slope")

    @property
    def divergences(self) -> TrendTests:
        """For each term and measure, the test of whether the groups' slopes differ."""
        return TrendTests(test for test in self.tests if test.test == "divergence")

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each period and measure. `tests` has its own table.

        Returns:
            Dicts with the estimate and the period's counts, neighbors and first sentence, after its
            term and group if there are several. Without measures, there is one for each period.
        """
        rows: list[ResultRow] = []
        for period in self.periods:
            keys: ResultRow = {"term": period.term} if len(self.matches) > 1 else {}
            if period.group is not None:
                keys["group"] = period.group
            keys["period"] = period.label
            details = {
                "uses": period.uses,
                "documents": period.documents,
                "neighbors": ", ".join(neighbor.word for neighbor in period.neighbors),
                "sentence": str(period.sentences[0]),
            }
            if not period.estimates:
                rows.append(keys | details)
            for measure, estimate in period.estimates.items():
                drift = {"shared_drift": period.shared_drift[measure]}
                rows.append(keys | {"measure": measure} | estimate._asdict() | drift | details)
        return rows

    def _get_title(self) -> str:
        return self.summary
