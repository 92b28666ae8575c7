"""Compare the rates of overdispersed counts between a group of samples and the rest.

The two estimates of the dispersion are those of `clustered_rates`. The robust variance is the
closed form of `ClusteredRegression` for two indicators, so that a group takes a few matrix-vector
products instead of copies of the whole table.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import xlogy

from wordvane.numerics.clustered_rates import TINY, compute_pearson_dispersions, scale_rows
from wordvane.numerics.clustered_regression import compute_cr2_factors, compute_degrees_of_freedom
from wordvane.numerics.confidence_intervals import compute_t_critical, compute_t_p_values

_BISECTION_STEPS = 26
# A bound that is further than this from the estimate, in natural log units, is infinite.
_MAX_LOG_DISTANCE = 50.0
# Bursts of a fixed size do not make the dispersion grow with the rate, so its growth is limited.
_MAX_RELATIVE_RATE = 1.3
_MAX_ROUNDING_ERROR = 1e-9


class RateRatios(NamedTuple):
    """For each event, the base-2 logarithm of its rate in group 1 over its rate in group 0.

    Attributes:
        counts: The total counts, of shape (2, event_count).
        rates: The rates, of the same shape.
        log_ratios: The estimates. One event, split by group size, is added to keep them finite.
        lows: The lower bounds of the 95% intervals, which are −inf if group 1 has no event.
        highs: The upper bounds, which are inf if group 0 has no event.
        p_values: The two-sided p-values of equal rates.
    """

    counts: NDArray[np.float64]
    rates: NDArray[np.float64]
    log_ratios: NDArray[np.float64]
    lows: NDArray[np.float64]
    highs: NDArray[np.float64]
    p_values: NDArray[np.float64]


class _Split(NamedTuple):
    """The clusters' counts in group 0 (the rest) and group 1.

    Attributes:
        sizes: The size of each cluster in each group, of shape (2, cluster_count).
        rows: The clusters with a sample in group 1. The others are wholly in group 0.
        counts: The counts of those clusters in each group.
    """

    sizes: NDArray[np.float64]
    rows: NDArray[np.intp]
    counts: tuple[csr_array, csr_array]


class RateComparer:
    """Compares any subset of the samples with the rest.

    Args:
        counts: The counts, of shape (sample_count, event_count).
        sizes: The positive size of each sample, such as its number of tokens.
        cluster_ids: The cluster of each sample.
        min_clusters: Compare only the events that occur in this many clusters. A count below 1 is
            that fraction of a cluster.

    Attributes:
        event_indices: The columns of `counts` that are compared.
    """

    def __init__(
        self,
        counts: csr_array,
        sizes: NDArray[np.float64],
        cluster_ids: NDArray[np.int64],
        min_clusters: int = 1,
    ) -> None:
        self._counts, self._sizes = counts, sizes
        self._cluster_indices = np.unique(cluster_ids, return_inverse=True)[1]
        pooled = self._sum_by_cluster(np.arange(len(sizes)), self._cluster_indices)
        cluster_counts = np.bincount(pooled.indices, np.minimum(pooled.data, 1), counts.shape[1])
        self.event_indices = np.flatnonzero(cluster_counts >= min_clusters)
        self._pooled = pooled[:, self.event_indices]
        self._squares = _square_cells(self._pooled)

    def count_clusters(self, mask: NDArray[np.bool_]) -> int:
        """Count the clusters with a sample in `mask`."""
        return int(np.count_nonzero(np.bincount(self._cluster_indices[mask])))

    def compare_rates(self, in_group: NDArray[np.bool_]) -> RateRatios:
        """Compare the samples `in_group` with the others. Each side needs two clusters."""
        split = self._split_clusters(in_group)
        is_outside = split.sizes[1] == 0
        inverse_sizes = (split.sizes > 0) / (split.sizes + TINY)
        totals = np.array([counts.sum(axis=0) for counts in split.counts])
        totals[0] += is_outside @ self._pooled
        squares = np.array(
            [
                factors[split.rows] @ _square_cells(counts)
                for factors, counts in zip(inverse_sizes, split.counts, strict=True)
            ]
        )
        squares[0] += (inverse_sizes[0] * is_outside) @ self._squares
        sizes, cell_counts = split.sizes.sum(axis=1), (split.sizes > 0).sum(axis=1)
        variances, degrees_of_freedom = self._estimate_robust_variances(split, totals)
        return _test_ratios(
            totals,
            sizes[:, np.newaxis],
            robust_dispersions=variances / (sizes**-2 @ totals),
            robust_degrees_of_freedom=degrees_of_freedom,
            pooled_excess=compute_pearson_dispersions(totals, squares, sizes, cell_counts) - 1,
            pooled_degrees_of_freedom=int(cell_counts.sum()) - 2,
        )

    def _sum_by_cluster(self, sample_ids: NDArray[np.intp], rows: NDArray[np.intp]) -> csr_array:
        """Add the counts of each of `sample_ids` to its row of a new matrix."""
        shape = int(rows.max()) + 1, len(self._sizes)
        return csr_array((np.ones(len(rows)), (rows, sample_ids)), shape) @ self._counts

    def _split_clusters(self, in_group: NDArray[np.bool_]) -> _Split:
        sizes = [
            np.bincount(self._cluster_indices, self._sizes * mask) for mask in (~in_group, in_group)
        ]
        rows, row_indices = np.unique(self._cluster_indices[in_group], return_inverse=True)
        inside = self._sum_by_cluster(np.flatnonzero(in_group), row_indices)[:, self.event_indices]
        outside = self._pooled[rows] - inside
        outside.data[outside.data < _MAX_ROUNDING_ERROR] = 0
        return _Split(sizes=np.array(sizes), rows=rows, counts=(outside, inside))

    def _estimate_robust_variances(
        self, split: _Split, totals: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], float]:
        """Return the CR2 variance of each difference of rates, and its degrees of freedom."""
        group_sizes = split.sizes.sum(axis=1, keepdims=True)
        factors = compute_cr2_factors(split.sizes / group_sizes) * [[-1], [1]] / group_sizes
        # A cluster's residual is its scaled counts minus its loadings times the rates. Expanding
        # the square avoids the dense matrix of residuals.
        rates, loadings = totals / group_sizes, factors * split.sizes
        outside, inside = map(scale_rows, split.counts, factors[:, split.rows], strict=True)
        scaled_counts, outside_factors = outside + inside, factors[0] * (split.sizes[1] == 0)
        squares = _square_cells(scaled_counts).sum(axis=0) + outside_factors**2 @ self._squares
        products = loadings[:, split.rows] @ scaled_counts
        products[0] += (loadings[0] * outside_factors) @ self._pooled
        loading_products = loadings @ loadings.T
        variances = squares + (rates * (loading_products @ rates - 2 * products)).sum(axis=0)
        degrees_of_freedom = compute_degrees_of_freedom(
            (split.sizes / group_sizes**2).sum(axis=0),
            (factors * loadings).sum(axis=0),
            loading_products / group_sizes,
        )
        return np.maximum(variances, 0), degrees_of_freedom


def _square_cells(matrix: csr_array) -> csr_array:
    """Square each cell. `matrix.power` would sort the indices first."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)


def _test_ratios(
    totals: NDArray[np.float64],
    sizes: NDArray[np.float64],
    *,
    robust_dispersions: NDArray[np.float64],
    robust_degrees_of_freedom: float,
    pooled_excess: NDArray[np.float64],
    pooled_degrees_of_freedom: int,
) -> RateRatios:
    """Test each ratio by the log-likelihood statistic G², divided by the dispersion.

    The intervals invert G² with the pooled degrees of freedom. The p-values allow for the fewer of
    the robust dispersion, which matter in the tails that multiple testing relies on.
    """
    total_counts, size_ratio = totals.sum(axis=0), float(sizes[1, 0] / sizes[0, 0])
    max_likelihood = xlogy(totals, totals / total_counts).sum(axis=0)
    critical_deviance = compute_t_critical(pooled_degrees_of_freedom) ** 2

    def compute_deviances(odds: NDArray[np.float64] | float) -> NDArray[np.float64]:
        """Compute G² for the `odds` that an event is in group 1."""
        likelihood = totals[1] * np.log(odds) - total_counts * np.log1p(odds)
        return np.asarray(2 * np.maximum(max_likelihood - likelihood, 0))

    def is_inside(log_ratios: NDArray[np.float64]) -> NDArray[np.bool_]:
        ratios = np.exp(log_ratios)
        odds = ratios * size_ratio
        # Dispersion grows with the rate, and the group with fewer events dominates the error. So
        # the pooled value is scaled by that group's rate under the ratio, relative to the mean.
        relative_rates = np.minimum(
            ratios * ((1 + size_ratio) / (1 + odds)) ** 2, _MAX_RELATIVE_RATE
        )
        dispersions = np.maximum(robust_dispersions, 1 + pooled_excess * relative_rates)
        return np.asarray(compute_deviances(odds) < critical_deviance * dispersions)

    null_statistics = np.sqrt(
        compute_deviances(size_ratio) / np.array([robust_dispersions + TINY, 1 + pooled_excess])
    )
    degrees_of_freedom = np.array([[robust_degrees_of_freedom], [pooled_degrees_of_freedom]])
    smoothed_rates = totals / sizes + 1 / sizes.sum()
    log_ratios = np.log(smoothed_rates[1] / smoothed_rates[0])
    lows, highs = (_find_bounds(is_inside, log_ratios, sign) for sign in (-1, 1))
    return RateRatios(
        counts=totals,
        rates=totals / sizes,
        log_ratios=log_ratios / np.log(2),
        lows=lows / np.log(2),
        highs=highs / np.log(2),
        p_values=compute_t_p_values(null_statistics, degrees_of_freedom).max(axis=0),
    )


def _find_bounds(
    is_inside: Callable[[NDArray[np.float64]], NDArray[np.bool_]],
    estimates: NDArray[np.float64],
    sign: int,
) -> NDArray[np.float64]:
    """Bisect for the end of each interval, in the direction `sign` from its estimate."""
    inner, outer = estimates, estimates + sign * _MAX_LOG_DISTANCE
    is_unbounded = is_inside(outer)
    for _ in range(_BISECTION_STEPS):
        middle = (inner + outer) / 2
        mask = is_inside(middle)
        inner, outer = np.where(mask, middle, inner), np.where(mask, outer, middle)
    return np.where(is_unbounded, sign * np.inf, inner)
