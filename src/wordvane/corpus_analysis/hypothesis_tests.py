"""Effect sizes, confidence intervals, p-values and q-values for squared distances."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from wordvane.numerics.confidence_intervals import TAIL_PROBABILITY, compute_t_critical

_BISECTION_STEPS = 30
# Embeddings are float32, so a smaller fraction of a squared norm is rounding error.
_ROUNDING_ERROR = 1e-9
# The far tail depends on the largest noise eigenvalues, not on their mean. This exponent on the
# effective dimensions kept p calibrated down to 0.0001 on news and speeches with shuffled labels.
_TAIL_EXPONENT = 0.25
_MAX_COSINE_DISTANCE = 2


class DistanceStats(NamedTuple):
    """The inputs of the test, each of shape (word_count,).

    Attributes:
        squared_distance: The unbiased squared distance between the groups' mean embeddings.
        null_variance: Its variance under the null hypothesis.
        effective_dimensions: As in `NullDistribution`.
        degrees_of_freedom: As in `NullDistribution`.
        radial_variance: The difference's variance in its own direction, times its squared norm.
        squared_norm: The unbiased squared norm of the overall mean embedding.
        squared_norm_variance: The variance of `squared_norm`.
    """

    squared_distance: NDArray[np.float64]
    null_variance: NDArray[np.float64]
    effective_dimensions: NDArray[np.float64]
    degrees_of_freedom: NDArray[np.float64]
    radial_variance: NDArray[np.float64]
    squared_norm: NDArray[np.float64]
    squared_norm_variance: NDArray[np.float64]


class EffectTests(NamedTuple):
    """Each word's effect size, the bounds of its 95% confidence interval, and its p-value."""

    effects: NDArray[np.float64]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    p_values: NDArray[np.float64]


def compute_effects_and_p_values(stats: DistanceStats, *, is_relative: bool) -> EffectTests:
    """Test each word for a zero distance, and invert the test for a confidence interval.

    Args:
        stats: The distances and their noise.
        is_relative: If false, the effect is the squared distance d. If true, it is
            d / (2 * squared_norm + d / 2), which is the cosine distance for two equal groups whose
            mean embeddings have equal norms.
    """
    degrees_of_freedom = stats.degrees_of_freedom
    squared_distance = np.maximum(stats.squared_distance, 0)
    zeros = np.zeros(len(squared_distance))
    min_variance = (_ROUNDING_ERROR * (abs(stats.squared_norm) + squared_distance)) ** 2 + 1e-60
    null_variance = np.maximum(stats.null_variance, min_variance)
    if is_relative:
        squared_norm, norm_variance = stats.squared_norm, stats.squared_norm_variance
    else:
        squared_norm, norm_variance = squared_distance + np.sqrt(null_variance), zeros
    # The unbiased estimate of a small squared norm can be negative.
    scale = np.maximum(squared_norm, np.sqrt(norm_variance) / 2 + 1e-30)
    # The variance along the true difference is at most the noise covariance's Frobenius norm.
    radial_variance = stats.radial_variance / np.maximum(squared_distance, 1e-30)
    radial_variance = np.minimum(radial_variance, np.sqrt(null_variance / 2))
    inflation = (compute_t_critical(degrees_of_freedom) / compute_t_critical(np.inf)) ** 2

    def compute_tail_probability(
        effect: NDArray[np.float64], observed: NDArray[np.float64], dimensions: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Compute P(squared distance ≥ observed | effect) by a three-moment F approximation."""
        ratio = 4 * effect / (2 - effect)
        true_distance = ratio * scale
        added_variance = 4 * true_distance * radial_variance + ratio**2 * norm_variance
        variance = null_variance + inflation * added_variance
        null_third_moment = np.sqrt(8 / dimensions) * null_variance**1.5
        skewness = (null_third_moment + 24 * true_distance * radial_variance**2) / variance**1.5
        numerator_df = np.clip(8 / skewness**2, 1, 1e6)
        slope = np.sqrt(2 / numerator_df * (1 + 1 / degrees_of_freedom) / variance)
        statistic = np.maximum(1 + (observed - ratio * squared_norm) * slope, 0)
        return np.asarray(fdtrc(numerator_df, numerator_df * degrees_of_freedom, statistic))

    tail_dimensions = stats.effective_dimensions**_TAIL_EXPONENT

    def is_below_lower_bound(effect: NDArray[np.float64]) -> NDArray[np.bool_]:
        probability = compute_tail_probability(effect, stats.squared_distance, tail_dimensions)
        return probability < TAIL_PROBABILITY

    def is_below_upper_bound(effect: NDArray[np.float64]) -> NDArray[np.bool_]:
        probability = compute_tail_probability(effect, squared_distance, stats.effective_dimensions)
        return probability < 1 - TAIL_PROBABILITY

    effects = squared_distance / (2 * scale + squared_distance / 2)
    lows = _bisect_effects(is_below_lower_bound, zeros, effects)
    highs = _bisect_effects(is_below_upper_bound, effects, zeros + _MAX_COSINE_DISTANCE)
    p_values = compute_tail_probability(zeros, stats.squared_distance, tail_dimensions)
    if not is_relative:
        effects = squared_distance
        lows, highs = scale * 4 * lows / (2 - lows), scale * 4 * highs / (2 - highs)
    return EffectTests(effects=effects, lows=lows, highs=highs, p_values=p_values)


def compute_q_values(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Adjust p-values for the false discovery rate, by the Benjamini-Hochberg procedure."""
    # scipy.stats has this too, but importing it takes longer than a typical contrast.
    count, order = len(p_values), np.argsort(-p_values)
    q_values = np.empty(count)
    q_values[order] = np.minimum.accumulate(p_values[order] * count / np.arange(count, 0, -1))
    return q_values


def _bisect_effects(
    is_below: Callable[[NDArray[np.float64]], NDArray[np.bool_]],
    low: NDArray[np.float64],
    high: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Find each word's effect between `low` and `high` at which `is_below` becomes false."""
    for _ in range(_BISECTION_STEPS):
        middle = np.minimum((low + high) / 2, _MAX_COSINE_DISTANCE - 1e-9)
        mask = is_below(middle)
        low, high = np.where(mask, middle, low), np.where(mask, high, middle)
    return low
