import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from wordvane.numerics.clustered_regression import ClusteredRegression
from wordvane.numerics.rate_ratios import RateComparer


def compare_documents(counts, group_ids):
    counts = csr_array(np.array(counts, float).reshape(len(group_ids), -1))
    comparer = RateComparer(counts, np.full(len(group_ids), 1000.0), np.arange(len(group_ids)))
    return comparer.compare_rates(np.array(group_ids) == 1)


def test_compare_rates_equals_log_likelihood_without_overdispersion():
    result = compare_documents([2] * 10 + [4] * 10, [0] * 10 + [1] * 10)
    statistic = stats.power_divergence([20, 40], lambda_="log-likelihood").statistic
    assert result.p_values[0] == pytest.approx(stats.f.sf(statistic, 1, 18))
    assert result.log_ratios[0] == pytest.approx(np.log2(40.5 / 20.5))


def test_compare_rates_interval_excludes_zero_when_significant():
    counts = np.random.default_rng(0).negative_binomial(1, 0.3, (30, 400))
    result = compare_documents(counts, [0] * 22 + [1] * 8)
    excludes_zero = (result.lows > 0) | (result.highs < 0)
    is_significant = result.p_values < 0.05
    assert is_significant.any()
    assert excludes_zero[is_significant].all()
    assert 0 < excludes_zero.mean() < 0.08


def test_compare_rates_is_unbounded_if_one_group_has_no_event():
    result = compare_documents([0] * 10 + [3] * 10, [0] * 10 + [1] * 10)
    assert 0 < result.lows[0] < result.log_ratios[0] < result.highs[0] == np.inf


def test_compare_rates_matches_regression_when_clusters_span_groups():
    rng = np.random.default_rng(0)
    sizes, cluster_ids = rng.uniform(100, 900, 60), rng.integers(25, size=60)
    counts, in_group = rng.negative_binomial(1, 0.2, (60, 40)) / 3, rng.random(60) < 0.3
    result = RateComparer(csr_array(counts), sizes, cluster_ids).compare_rates(in_group)

    design = np.column_stack([~in_group, in_group])
    _, errors, degrees_of_freedom = ClusteredRegression(
        design, cluster_ids, sizes
    ).estimate_contrast(counts / sizes[:, None], np.array([-1.0, 1.0]))
    totals, group_sizes = design.T @ counts, design.T @ sizes
    expected_totals = np.outer(group_sizes / sizes.sum(), totals.sum(axis=0))
    deviances = stats.power_divergence(totals, expected_totals, lambda_=0).statistic
    dispersions = errors**2 / (group_sizes**-2 @ totals)
    robust_p_values = stats.f.sf(deviances / dispersions, 1, degrees_of_freedom)
    np.testing.assert_allclose(result.counts, totals)
    assert (result.p_values >= robust_p_values - 1e-9).all()
    assert np.isclose(result.p_values, robust_p_values).sum() >= 10
