import numpy as np
import pytest
from scipy import sparse, stats

from wordvane.numerics.clustered_regression import ClusteredRegression
from wordvane.numerics.confidence_intervals import estimate_clustered_proportion
from wordvane.numerics.group_estimates import (
    FittedOffset,
    estimate_clustered_mean,
    estimate_group_means,
    estimate_slopes,
)


def compute_cr2_by_definition(design, values, cluster_ids, weights, contrast):
    design, values = design * np.sqrt(weights)[:, None], values * np.sqrt(weights)
    inverse = np.linalg.inv(design.T @ design)
    annihilator = np.eye(len(design)) - design @ inverse @ design.T
    columns = []
    for cluster_id in np.unique(cluster_ids):
        mask = cluster_ids == cluster_id
        eigenvalues, axes = np.linalg.eigh(annihilator[np.ix_(mask, mask)])
        adjustment = axes / np.sqrt(eigenvalues) @ axes.T
        columns.append(annihilator[:, mask] @ adjustment @ design[mask] @ inverse @ contrast)
    gram = np.array(columns) @ np.array(columns).T
    estimate = contrast @ inverse @ design.T @ values
    return estimate, np.linalg.norm(columns @ values), np.trace(gram) ** 2 / (gram**2).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_estimate_contrast_matches_definition_of_cr2(seed, convert):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(40), rng.normal(size=(40, 2))])
    values, contrast = rng.poisson(0.7, (40, 2)).astype(float), rng.normal(size=3)
    cluster_ids, weights = rng.integers(12, size=40), rng.uniform(0.2, 3, 40)
    regression = ClusteredRegression(convert(design), cluster_ids, weights)
    result = regression.estimate_contrast(values, contrast)
    expected = compute_cr2_by_definition(design, values[:, 1], cluster_ids, weights, contrast)
    actual = result.values[1], result.standard_errors[1], result.degrees_of_freedom
    assert actual == pytest.approx(expected)


def test_estimate_clustered_mean_equals_t_interval_without_clusters():
    values = np.random.default_rng(0).normal(size=9)
    estimate = estimate_clustered_mean(values, np.arange(9))
    assert estimate[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_estimate_clustered_mean_counts_weighted_copies_once():
    values, copies = np.random.default_rng(0).normal(size=6), [0, 0, 0, 1, 2, 3, 4, 5]
    weights = np.r_[np.full(3, 1 / 3), np.ones(5)]
    actual = estimate_clustered_mean(values[copies], np.array(copies), weights)
    assert actual == pytest.approx(estimate_clustered_mean(values, np.arange(6)))


def test_estimate_group_means_equals_t_test_for_equal_groups():
    values = np.random.default_rng(0).normal(size=20)
    result = estimate_group_means(values, np.arange(20), np.arange(20) // 10, 2)
    assert result.difference_p == pytest.approx(stats.ttest_ind(values[:10], values[10:]).pvalue)


def test_estimate_group_means_omits_intervals_of_small_and_empty_groups():
    result = estimate_group_means(np.arange(6.0), np.arange(6), np.array([0, 0, 0, 0, 1, 1]), 3)
    assert result.estimates[1] == (pytest.approx(4.5), None, None)
    assert np.isnan(result.estimates[2].value)
    assert result.p_values[1:] == [None, None]
    assert result.difference_p is None


def test_estimate_group_means_finds_no_difference_in_constant_values():
    result = estimate_group_means(np.full(20, 0.1), np.arange(20), np.arange(20) % 2, 2)
    assert result.difference_p > 0.99


def test_estimate_slopes_removes_confounding_by_controls():
    rng = np.random.default_rng(0)
    years = rng.uniform(1950, 2000, 200)
    control = years / 10 + rng.normal(size=200)
    values = 0.02 * years + control + rng.normal(0, 0.1, 200)
    [slope] = estimate_slopes(values, np.arange(200), years, controls=control[:, None]).estimates
    design = np.column_stack([years, control, np.ones(200)])
    assert slope.value == pytest.approx(np.linalg.lstsq(design, values)[0][0])
    assert slope.low < 0.02 < slope.high < 0.03


def test_estimate_slopes_gives_nan_for_group_at_one_position():
    positions, group_ids = np.r_[np.arange(5), np.full(5, 3)], np.arange(10) // 5
    result = estimate_slopes(np.arange(10.0) ** 2, np.arange(10), positions, group_ids, 2)
    assert result.estimates[0].value == pytest.approx(4)
    assert np.isnan(result.estimates[1].value)


def test_estimate_slopes_is_calibrated_when_clusters_span_groups():
    rng = np.random.default_rng(0)
    is_covered, is_rejected = [], []
    for _ in range(300):
        cluster_ids, group_ids = rng.integers(20, size=150), rng.integers(2, size=150)
        positions = cluster_ids + rng.normal(size=150)
        values = 0.5 * positions + rng.normal(size=20)[cluster_ids] + rng.normal(size=150)
        result = estimate_slopes(values, cluster_ids, positions, group_ids, 2)
        is_covered.append(result.estimates[0].low < 0.5 < result.estimates[0].high)
        is_rejected.append(result.difference_p < 0.05)
    assert 0.92 <= np.mean(is_covered) <= 0.98
    assert 0.02 <= np.mean(is_rejected) <= 0.08


def test_estimate_clustered_proportion_pools_weighted_trials():
    trials, successes = np.array([100, 200, 300, 400]), np.array([1, 6, 0, 3])
    estimate = estimate_clustered_proportion(successes / trials, np.arange(4), trials)
    assert estimate.value == pytest.approx(0.01)
    assert 0 < estimate.low < 0.01 < estimate.high


@pytest.mark.parametrize("control_count", [0, 2])
@pytest.mark.parametrize("cluster_count", [4, 15, 500])
def test_estimate_contrast_matches_definition_with_indicators(control_count, cluster_count):
    rng = np.random.default_rng(0)
    indicators = rng.integers(4, size=(80, 1)) == np.arange(4)
    design = np.column_stack([indicators, rng.normal(size=(80, control_count))])
    values, contrast = rng.normal(size=80), rng.normal(size=design.shape[1])
    cluster_ids, weights = rng.integers(cluster_count, size=80), rng.uniform(0.2, 3, 80)
    result = ClusteredRegression(design, cluster_ids, weights).estimate_contrast(values, contrast)
    expected = compute_cr2_by_definition(design, values, cluster_ids, weights, contrast)
    actual = result.values[0], result.standard_errors[0], result.degrees_of_freedom
    assert actual == pytest.approx(expected)


def test_estimate_clustered_mean_with_offset_from_other_clusters_equals_welch_error():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    # The multiplier is the mean of `second`, whose clusters are not among the observations.
    errors = np.concatenate([np.zeros(12), second - second.mean()]) / 12
    offset = FittedOffset(np.ones(12), np.arange(24), errors)
    estimate = estimate_clustered_mean(first - second.mean(), np.arange(12), offset=offset)
    expected_error = np.hypot(stats.sem(first), stats.sem(second))
    assert estimate.high - estimate.value == pytest.approx(stats.t.ppf(0.975, 11) * expected_error)
