"""95% confidence intervals for proportions and rank correlations, and Student's t distribution.

SciPy is imported on use, because `evaluate` needs this module and runs faster than SciPy imports.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.arrays import sort_distinct

# The probability in each tail of a two-sided 95% interval.
TAIL_PROBABILITY = 0.025
# The assumed correlation between two observations of one cluster. It affects the weights only:
# the standard errors are cluster-robust whatever the true correlation is.
INTRACLUSTER_CORRELATION = 0.25
_Z_95 = 1.959963984540054
MIN_CLUSTERS = 3

type Weights = NDArray[np.floating | np.integer] | None


class Estimate(NamedTuple):
    """A point estimate with its 95% confidence interval.

    Attributes:
        value: The point estimate.
        low: The lower bound, or None if there are too few observations for an interval.
        high: The upper bound, or None likewise.
    """

    value: float
    low: float | None
    high: float | None


def compute_wilson_interval(success_count: float, trial_count: float) -> tuple[float, float]:
    """Compute the Wilson score interval of a proportion. The counts may be fractional."""
    denominator = trial_count + _Z_95**2
    center = (success_count + _Z_95**2 / 2) / denominator
    variance = success_count * (1 - success_count / trial_count) + _Z_95**2 / 4
    half_width = _Z_95 * math.sqrt(variance) / denominator
    return max(0.0, center - half_width), min(1.0, center + half_width)


def compute_spearman_interval(spearman: float, count: int) -> tuple[float, float]:
    """Compute the Fisher z interval of a rank correlation over `count` pairs.

    The variance is that of Bonett and Wright (2000).
    """
    if count <= 3:
        return -1.0, 1.0
    # atanh(±1) is infinite, so clip to the correlation after one swap of adjacent ranks.
    max_correlation = 1 - 12 / (count * (count**2 - 1))
    center = math.atanh(max(-max_correlation, min(spearman, max_correlation)))
    half_width = _Z_95 * math.sqrt((1 + spearman**2 / 2) / (count - 3))
    low, high = math.tanh(center - half_width), math.tanh(center + half_width)
    return min(spearman, low), max(spearman, high)


def compute_t_critical(degrees_of_freedom: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Compute the two-sided 95% critical value of Student's t distribution."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(degrees_of_freedom, 1 - TAIL_PROBABILITY))


def compute_t_p_values(
    statistics: NDArray[np.float64], degrees_of_freedom: NDArray[np.float64] | float
) -> NDArray[np.float64]:
    """Compute two-sided p-values from Student's t distribution."""
    from scipy.special import stdtr

    return np.asarray(2 * stdtr(degrees_of_freedom, -abs(statistics)))


def compute_observation_weights(
    cluster_sizes: NDArray[np.integer | np.floating], correlation: float = INTRACLUSTER_CORRELATION
) -> NDArray[np.float64]:
    """Compute the weight of one observation in each cluster: the inverse of its design effect.

    The weights of a cluster sum to at most `1 / correlation`.
    """
    return np.asarray(1 / (1 + correlation * (cluster_sizes - 1)))


def estimate_clustered_proportion(
    values: NDArray[np.floating | np.bool_],
    cluster_ids: NDArray[np.integer],
    weights: Weights = None,
) -> Estimate:
    """Estimate a pooled proportion, with the Wilson interval of its effective sample size.

    Args:
        values: Outcomes, or fractions of successes, of shape (observation_count,).
        cluster_ids: The cluster of each observation.
        weights: The number of trials of each observation. The default is 1.
    """
    from wordvane.numerics.clustered_regression import ClusteredRegression

    weights = np.ones(len(values)) if weights is None else weights
    proportion = float(np.average(values, weights=weights))
    if len(sort_distinct(cluster_ids)) < MIN_CLUSTERS:
        return Estimate(proportion, None, None)
    regression = ClusteredRegression(np.ones((len(values), 1)), cluster_ids, weights)
    _, (error,), degrees_of_freedom = regression.estimate_contrast(values, np.ones(1))
    effective_size = degrees_of_freedom + 1
    if error > 1e-12:
        effective_size = min(
            proportion * (1 - proportion) / float(error) ** 2, float(weights.sum())
        )
    effective_size *= (_Z_95 / float(compute_t_critical(degrees_of_freedom))) ** 2
    low, high = compute_wilson_interval(proportion * effective_size, effective_size)
    return Estimate(proportion, min(low, proportion), max(high, proportion))
