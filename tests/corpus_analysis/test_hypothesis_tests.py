import numpy as np
import pytest
from scipy.stats import false_discovery_control

from wordvane.corpus_analysis.hypothesis_tests import (
    DistanceStats,
    compute_effects_and_p_values,
    compute_q_values,
)
from wordvane.corpus_analysis.robust_regression import BlockRegression


def make_indicators(*group_sizes):
    return np.repeat(np.eye(len(group_sizes)), group_sizes, axis=0)


def estimate_difference(x, y):
    """Contrast the first two columns of `x` (blocks × columns). `y` is words × blocks × values."""
    word_count, (block_count, column_count) = len(y), x.shape
    block_xx = np.broadcast_to(
        x[:, :, None] * x[:, None], (word_count, block_count, column_count, column_count)
    )
    contrast_matrix = np.zeros((word_count, 1, column_count))
    contrast_matrix[:, 0, :2] = -1, 1
    regression = BlockRegression(block_xx, x[:, :, None] * y[:, :, None])
    return regression.estimate_contrast(contrast_matrix)


def compute_p_values(x, y):
    difference = estimate_difference(x, y)
    null_distribution = difference.compute_null_distribution()
    stats = DistanceStats(
        squared_distance=difference.compute_unbiased_squared_norm(),
        null_variance=null_distribution.variance,
        effective_dimensions=null_distribution.effective_dimensions,
        degrees_of_freedom=null_distribution.degrees_of_freedom,
        radial_variance=difference.compute_radial_variance(),
        squared_norm=np.ones(len(y)),
        squared_norm_variance=np.zeros(len(y)),
    )
    return compute_effects_and_p_values(stats, is_relative=False).p_values


def test_unbiased_squared_norm_matches_chen_qin_statistic():
    y = np.random.default_rng(0).normal(size=(1, 13, 5)) + 2
    a, b = y[0, :4], y[0, 4:]
    within = sum((rows @ rows.T)[np.triu_indices(len(rows), 1)].mean() for rows in (a, b))
    [actual] = estimate_difference(make_indicators(4, 9), y).compute_unbiased_squared_norm()
    assert actual == pytest.approx(within - 2 * (a @ b.T).mean())


def test_contrast_not_estimable_with_single_block():
    y = np.random.default_rng(0).normal(size=(1, 8, 3))
    assert not estimate_difference(make_indicators(1, 7), y).is_estimable[0]


@pytest.mark.parametrize(
    ("sizes", "noise"), [((5, 6), 1), ((6, 54), 1), ((6, 54), 2), ((30, 30), 1)]
)
def test_p_values_calibrated_with_unequal_groups_and_control(sizes, noise):
    rng, group_ids = np.random.default_rng(0), np.repeat([0, 1], sizes)
    control = group_ids + rng.normal(size=len(group_ids))
    y = rng.normal(size=(1000, len(group_ids), 20)) / np.sqrt(np.arange(1, 21))
    y = y * np.where(group_ids, 1, noise)[:, None] + control[:, None]
    p_values = compute_p_values(np.column_stack([make_indicators(*sizes), control]), y)
    assert 0.01 < (p_values < 0.05).mean() <= 0.06
    assert p_values.min() > 0.05 / len(p_values)


def test_p_values_conservative_with_three_noisy_blocks():
    """Three residuals that sum to zero do not determine their noise covariance."""
    y = np.random.default_rng(0).normal(size=(200, 40, 50))
    y[:, 3:] *= 1e-3
    assert compute_p_values(make_indicators(3, 37), y).min() > 1e-3


def test_compute_q_values_matches_scipy():
    p_values = np.random.default_rng(0).random(50) ** 3
    np.testing.assert_allclose(compute_q_values(p_values), false_discovery_control(p_values))
