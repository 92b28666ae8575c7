"""The estimates and hypothesis tests of one measure of one term in a trend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus_analysis.analysis_design import AnalysisDesign
from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.hypothesis_tests import compute_q_values
from wordvane.corpus_analysis.trend_result import TrendTest, TrendTests
from wordvane.numerics.confidence_intervals import Estimate
from wordvane.numerics.group_estimates import (
    FittedOffset,
    GroupEstimates,
    estimate_clustered_mean,
    estimate_group_means,
    estimate_slopes,
)
from wordvane.utils.arrays import count_distinct_by_label

# As in `contrast`, a line or a category with fewer sampling units is not tested.
MIN_TEST_UNITS = 5
_FINDINGS = {
    "slope": ("no significant trend", "a significant trend"),
    "difference": ("no significant difference", "a significant difference"),
    "divergence": ("no significant divergence of the groups", "the groups diverge"),
}


@dataclass(frozen=True, kw_only=True)
class MeasureSample:
    """The values of one measure. Each array has a row for each occurrence in each of its cells.

    Attributes:
        values: The cosines.
        period_ids: An index into the design's `groups`.
        line_ids: An index into the design's `series`, or 0.
        cluster_ids: The sampling units.
        weights: The prior weights.
        controls: The covariates, of shape (row_count, column_count).
        offset: The shared drift that was subtracted from `values`, if its fraction was fitted.
    """

    values: NDArray[np.floating]
    period_ids: NDArray[np.int64]
    line_ids: NDArray[np.int64]
    cluster_ids: NDArray[np.int64]
    weights: NDArray[np.float64]
    controls: NDArray[np.float64] | csr_array
    offset: FittedOffset | None = None

    def estimate_cell_means(self, cell_ids: NDArray[np.int64]) -> list[Estimate]:
        """Estimate the mean of each cell. `cell_ids` must be consecutive from 0."""
        if self.controls.shape[1]:
            return estimate_group_means(
                self.values,
                self.cluster_ids,
                cell_ids,
                int(cell_ids.max()) + 1,
                controls=self.controls,
                weights=self.weights,
                offset=self.offset,
                tests_difference=False,
            ).estimates
        # Without controls the cells share no coefficient, and separate fits are much faster.
        return [
            estimate_clustered_mean(
                self.values[mask],
                self.cluster_ids[mask],
                self.weights[mask],
                self._select_offset(mask),
            )
            for mask in (cell_ids == cell_id for cell_id in range(cell_ids.max() + 1))
        ]

    def estimate_means(
        self, group_ids: NDArray[np.int64], mask: NDArray[np.bool_]
    ) -> GroupEstimates:
        """Estimate the mean of each group from the rows in `mask`."""
        return estimate_group_means(
            self.values[mask],
            self.cluster_ids[mask],
            group_ids[mask],
            int(group_ids.max()) + 1,
            controls=self.controls[mask],
            weights=self.weights[mask],
            offset=self._select_offset(mask),
        )

    def estimate_slopes(
        self, positions: NDArray[np.float64], line_count: int, mask: NDArray[np.bool_]
    ) -> GroupEstimates:
        """Estimate each line's slope over the periods' `positions`, from the rows in `mask`."""
        return estimate_slopes(
            self.values[mask],
            self.cluster_ids[mask],
            positions[self.period_ids[mask]],
            self.line_ids[mask],
            line_count,
            controls=self.controls[mask],
            weights=self.weights[mask],
            offset=self._select_offset(mask),
        )

    def get_testable_mask(self, group_ids: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Return which rows are in a group with `MIN_TEST_UNITS` sampling units."""
        group_count = int(group_ids.max()) + 1
        unit_counts = count_distinct_by_label(self.cluster_ids, group_ids, group_count)
        return np.asarray(unit_counts[group_ids] >= MIN_TEST_UNITS)

    def _select_offset(self, mask: NDArray[np.bool_]) -> FittedOffset | None:
        return self.offset and self.offset._replace(profile=self.offset.profile[mask])


def run_trend_tests(
    design: AnalysisDesign, sample: MeasureSample, term: str, measure: str
) -> list[TrendTest]:
    """Test each line for a slope, or for a difference between categories, and the divergence."""
    labels: Sequence[str | None] = [None] if design.series is None else design.series.labels
    line_ids = np.unique(sample.line_ids).tolist()
    make_test = partial(TrendTest, term, measure, slope=None, low=None, high=None, q=None)
    if design.groups.positions is None or design.is_code:
        cell_ids = sample.line_ids * len(design.groups.labels) + sample.period_ids
        mask = sample.get_testable_mask(cell_ids)
        tests = []
        for line_id in line_ids:
            line_mask = mask & (sample.line_ids == line_id)
            p_value = None
            if line_mask.any():
                p_value = sample.estimate_means(sample.period_ids, line_mask).difference_p
            tests.append(make_test(labels[line_id], "difference", p=p_value))
        return tests
    mask = sample.get_testable_mask(sample.line_ids)
    fit = GroupEstimates([Estimate(math.nan, None, None)] * len(labels), [None] * len(labels), None)
    if mask.any():
        fit = sample.estimate_slopes(np.array(design.groups.positions), len(labels), mask)
    tests = []
    for line_id in line_ids:
        slope, low, high = fit.estimates[line_id]
        test = make_test(labels[line_id], "slope", p=fit.p_values[line_id])
        tests.append(test._replace(slope=None if math.isnan(slope) else slope, low=low, high=high))
    if design.series is not None:
        tests.append(make_test(None, "divergence", p=fit.difference_p))
    return tests


def add_q_values(tests: Sequence[TrendTest]) -> TrendTests:
    """Fill in the false discovery rate over the tests that have a p-value."""
    p_values = np.array([test.p for test in tests if test.p is not None])
    q_values = iter(compute_q_values(p_values).tolist() if len(p_values) else ())
    return TrendTests(test if test.p is None else test._replace(q=next(q_values)) for test in tests)


def describe_findings(tests: Sequence[TrendTest], unit_name: str) -> list[str]:
    """State the outcome of each kind of test in a clause."""
    clauses = []
    for kind, (negative, positive) in _FINDINGS.items():
        kind_tests = [test for test in tests if test.test == kind]
        q_values = [test.q for test in kind_tests if test.q is not None]
        significant_count = sum(q < FDR_THRESHOLD for q in q_values)
        if kind_tests and not q_values:
            clauses.append(f"too few periods or {unit_name} to test the {kind}")
        elif len(q_values) == 1:
            clauses.append(f"{positive if significant_count else negative} (q = {q_values[0]:.2g})")
        elif significant_count:
            counts = f"{significant_count} of {len(q_values)} tests"
            clauses.append(f"{positive} in {counts} (q < {FDR_THRESHOLD})")
        elif q_values:
            clauses.append(f"{negative} in {len(q_values)} tests")
    return clauses
