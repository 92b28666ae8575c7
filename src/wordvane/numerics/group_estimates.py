"""The mean or the slope of each group, with cluster-robust intervals and tests."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from wordvane.numerics.clustered_regression import ClusteredRegression
from wordvane.numerics.confidence_intervals import (
    MIN_CLUSTERS,
    Estimate,
    Weights,
    compute_observation_weights,
    compute_t_critical,
    compute_t_p_values,
)
from wordvane.utils.arrays import sort_distinct

type Controls = NDArray[np.floating | np.bool_] | csr_array | None


class GroupEstimates(NamedTuple):
    """A mean or a slope for each group, with tests.

    Attributes:
        estimates: Each group's estimate. Its value is NaN if the data do not identify it.
        p_values: The two-sided p-value of each estimate against 0, or None if it has no interval.
        difference_p: The p-value of the hypothesis that the groups with an interval are equal, or
            None if there are fewer than two. Each is tested against the others, pooled, with
            Bonferroni's correction.
    """

    estimates: list[Estimate]
    p_values: list[float | None]
    difference_p: float | None


class FittedOffset(NamedTuple):
    """A multiple of `profile` that was subtracted from the values, with a fitted multiplier.

    Fitting the multiplier to the same clusters removes a part of their noise from an estimate, or
    adds noise from other clusters. The delta method accounts for both.

    Attributes:
        profile: The offset of each observation at a multiplier of 1.
        cluster_ids: The ascending ids of the fit's clusters, which include the observations'.
        cluster_errors: Each such cluster's part of the multiplier's error.
        bias: The size of the multiplier's bias, which widens an interval as an error does.
    """

    profile: NDArray[np.float64]
    cluster_ids: NDArray[np.integer]
    cluster_errors: NDArray[np.float64]
    bias: float = 0


class _Cells(NamedTuple):
    """Pooled observations, with one entry for each distinct cluster and design row."""

    values: NDArray[np.float64]
    offset: FittedOffset | None
    weights: NDArray[np.float64]
    cluster_ids: NDArray[np.integer]
    group_ids: NDArray[np.integer]
    positions: NDArray[np.float64]
    controls: csr_array


def estimate_clustered_mean(
    values: NDArray[np.floating],
    cluster_ids: NDArray[np.integer],
    weights: Weights = None,
    offset: FittedOffset | None = None,
) -> Estimate:
    """Estimate the mean of `values`, as `estimate_group_means` does for one group."""
    group_ids = np.zeros(len(values), np.int64)
    fit = estimate_group_means(values, cluster_ids, group_ids, 1, weights=weights, offset=offset)
    return fit.estimates[0]


def estimate_group_means(
    values: NDArray[np.floating],
    cluster_ids: NDArray[np.integer],
    group_ids: NDArray[np.integer],
    group_count: int,
    *,
    controls: Controls = None,
    weights: Weights = None,
    offset: FittedOffset | None = None,
    tests_difference: bool = True,
) -> GroupEstimates:
    """Estimate the mean of each group, down-weighting the observations of large clusters.

    Args:
        values: Observations of shape (observation_count,).
        cluster_ids: The cluster of each observation. A cluster may span groups.
        group_ids: The group of each observation, from 0 to `group_count` − 1.
        group_count: The number of groups.
        controls: Covariates of shape (observation_count, control_count), without an intercept.
            The means are adjusted to the overall mean of each.
        weights: Positive prior weights, such as 1 / n for each of n copies. The default is 1.
        offset: What was subtracted from `values`, if it was estimated from them.
        tests_difference: Whether to compute `difference_p`, which doubles the time.
    """
    positions = np.zeros(len(values))
    cells = _pool_observations(values, cluster_ids, group_ids, positions, controls, weights, offset)
    indicators = _build_group_matrix(np.ones(len(cells.values)), cells.group_ids, group_count)
    control_means = (cells.weights / cells.weights.sum()) @ cells.controls
    return _estimate_coefficients(
        cells, indicators, [cells.controls], control_means, tests_difference=tests_difference
    )


def estimate_slopes(
    values: NDArray[np.floating],
    cluster_ids: NDArray[np.integer],
    positions: NDArray[np.floating | np.integer],
    group_ids: NDArray[np.integer] | None = None,
    group_count: int = 1,
    *,
    controls: Controls = None,
    weights: Weights = None,
    offset: FittedOffset | None = None,
) -> GroupEstimates:
    """Fit a line to each group, and estimate its slope per unit of `positions`.

    The other arguments are those of `estimate_group_means`.
    """
    group_ids = np.zeros(len(values), np.int64) if group_ids is None else group_ids
    cells = _pool_observations(values, cluster_ids, group_ids, positions, controls, weights, offset)
    indicators = _build_group_matrix(np.ones(len(cells.values)), cells.group_ids, group_count)
    return _estimate_coefficients(
        cells,
        _build_group_matrix(cells.positions, cells.group_ids, group_count),
        [indicators, cells.controls],
        np.zeros(group_count + cells.controls.shape[1]),
        tests_difference=True,
    )


def _build_group_matrix(
    values: NDArray[np.float64], group_ids: NDArray[np.integer], group_count: int
) -> csr_array:
    """Build a matrix with each of `values` in its own row, and in the column of its group."""
    return csr_array((values, group_ids, np.arange(len(values) + 1)), (len(values), group_count))


def _pool_observations(
    values: NDArray[np.floating],
    cluster_ids: NDArray[np.integer],
    group_ids: NDArray[np.integer],
    positions: NDArray[np.floating | np.integer],
    controls: Controls,
    weights: Weights,
    offset: FittedOffset | None,
) -> _Cells:
    """Average the observations that share a cluster and a design row, and center `positions`."""
    weights = np.ones(len(values)) if weights is None else weights
    controls = csr_array(np.empty((len(values), 0)) if controls is None else controls)
    sample_ids = _assign_row_ids([cluster_ids, group_ids])
    sample_sizes = np.maximum(np.bincount(sample_ids, weights), 1)
    weights = weights * compute_observation_weights(sample_sizes)[sample_ids]
    # A random projection tells the rows apart without a sort for each column.
    control_hashes = controls @ np.random.default_rng(0).random(controls.shape[1])
    cell_ids = _assign_row_ids([sample_ids, positions, control_hashes])
    first_indices = np.unique(cell_ids, return_index=True)[1]
    cell_weights = np.bincount(cell_ids, weights).astype(np.float64)
    if offset is not None:
        profile = np.bincount(cell_ids, weights * offset.profile) / cell_weights
        offset = offset._replace(profile=profile)
    # Subtracting one position first makes constant positions exactly zero.
    distances = (positions[first_indices] - positions[:1]).astype(np.float64)
    return _Cells(
        values=np.bincount(cell_ids, weights * values) / cell_weights,
        offset=offset,
        weights=cell_weights,
        cluster_ids=cluster_ids[first_indices],
        group_ids=group_ids[first_indices],
        positions=distances - (cell_weights / cell_weights.sum()) @ distances,
        controls=controls[first_indices].astype(np.float64),
    )


def _assign_row_ids(columns: Sequence[NDArray[np.number]]) -> NDArray[np.intp]:
    row_ids = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        levels, codes = np.unique(column, return_inverse=True)
        row_ids = np.unique(row_ids * len(levels) + codes, return_inverse=True)[1]
    return row_ids


def _estimate_coefficients(
    cells: _Cells,
    group_columns: csr_array,
    nuisance_columns: list[csr_array],
    nuisance_values: NDArray[np.float64],
    *,
    tests_difference: bool,
) -> GroupEstimates:
    """Estimate and compare the coefficients of `group_columns`, which has one for each group.

    The estimates are those at which the `nuisance_columns` have the `nuisance_values`.
    """
    group_count = group_columns.shape[1]
    if not len(cells.values):
        return GroupEstimates(
            [Estimate(math.nan, None, None)] * group_count, [None] * group_count, None
        )
    design = hstack([group_columns, *nuisance_columns], format="csr")
    regression = ClusteredRegression(design, cells.cluster_ids, cells.weights)

    # Constant values leave only rounding error in both an estimate and its standard error.
    column_scale = float(np.abs(group_columns.data).max()) or 1
    rounding_error = 1e-10 * (float(np.abs(cells.values).max()) or 1) / column_scale

    def test_contrast(group_contrast: NDArray[np.float64]) -> tuple[Estimate, float | None]:
        contrast = np.concatenate([group_contrast, group_contrast.sum() * nuisance_values])
        value, error, degrees_of_freedom = _estimate_contrast(regression, cells, contrast)
        if math.isnan(degrees_of_freedom):
            return Estimate(value, None, None), None
        half_width = float(compute_t_critical(degrees_of_freedom) * error)
        statistic = np.asarray(value / max(error, rounding_error))
        p_value = float(compute_t_p_values(statistic, degrees_of_freedom))
        return Estimate(value, value - half_width, value + half_width), p_value

    estimates, p_values = [], []
    group_weights = np.zeros(group_count)
    for group_id, unit_contrast in enumerate(np.eye(group_count)):
        in_group = cells.group_ids == group_id
        estimate, p_value = test_contrast(unit_contrast)
        if len(sort_distinct(cells.cluster_ids[in_group])) < MIN_CLUSTERS:
            estimate, p_value = Estimate(estimate.value, None, None), None
        if p_value is not None:
            group_weights[group_id] = cells.weights[in_group].sum()
        estimates.append(estimate)
        p_values.append(p_value)
    if not tests_difference:
        return GroupEstimates(estimates, p_values, None)
    difference_tests = map(test_contrast, _build_one_vs_rest_contrasts(group_weights))
    difference_p_values = [p_value for _, p_value in difference_tests if p_value is not None]
    if not difference_p_values:
        return GroupEstimates(estimates, p_values, None)
    difference_p = min(1.0, min(difference_p_values) * len(difference_p_values))
    return GroupEstimates(estimates, p_values, difference_p)


def _estimate_contrast(
    regression: ClusteredRegression, cells: _Cells, contrast: NDArray[np.float64]
) -> tuple[float, float, float]:
    """Return the estimate, its standard error and their degrees of freedom."""
    offset = cells.offset
    responses = cells.values if offset is None else np.column_stack([cells.values, offset.profile])
    values, errors, degrees_of_freedom = regression.estimate_contrast(responses, contrast)
    value, error = float(values[0]), float(errors[0])
    if offset is None or math.isnan(degrees_of_freedom):
        return value, error, degrees_of_freedom
    # The two kinds of error nearly cancel, so adjust for leverage only after subtracting them.
    regression_errors = regression.compute_cluster_errors(cells.values, contrast)
    leverage_factor = error / (_compute_norm(regression_errors) or 1)
    sensitivity = float(values[1])
    net_errors = -sensitivity * offset.cluster_errors
    net_errors[offset.cluster_ids.searchsorted(sort_distinct(cells.cluster_ids))] += (
        regression_errors
    )
    error = math.hypot(leverage_factor * _compute_norm(net_errors), sensitivity * offset.bias)
    return value, error, degrees_of_freedom


def _compute_norm(values: NDArray[np.float64]) -> float:
    # Unlike BLAS, this sums in an order that does not depend on the number of threads.
    return math.sqrt((values**2).sum())


def _build_one_vs_rest_contrasts(group_weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Build the distinct contrasts of a group of positive weight with the mean of the others."""
    group_ids = np.flatnonzero(group_weights)
    if len(group_ids) <= 2:
        group_ids = group_ids[1:]
    indicators = np.eye(len(group_weights))[group_ids]
    rest_weights = (1 - indicators) * group_weights
    return np.asarray(indicators - rest_weights / rest_weights.sum(axis=1, keepdims=True))
