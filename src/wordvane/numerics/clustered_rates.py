"""Rates of overdispersed counts, by quasi-likelihood.

Words occur in bursts, so their counts vary more than Poisson counts, by a factor called the
dispersion. It is estimated in two ways, and the larger is used: from the cluster-robust
variance, and from Pearson's statistic over all groups, which is at least 1. The second matters when
a small group shows no burst by chance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.numerics.clustered_regression import ClusteredRegression
from wordvane.numerics.confidence_intervals import (
    MIN_CLUSTERS,
    Estimate,
    compute_t_critical,
    compute_wilson_interval,
)

TINY = 1e-30


class CountTable(NamedTuple):
    """Event counts in samples of known size.

    Attributes:
        counts: The counts, of shape (sample_count, event_count).
        sizes: The positive size of each sample, such as its number of tokens.
        cluster_ids: The cluster of each sample.
        group_ids: The group of each sample.
    """

    counts: csr_array
    sizes: NDArray[np.float64]
    cluster_ids: NDArray[np.int64]
    group_ids: NDArray[np.int64]

    def pool_samples(self) -> CountTable:
        """Sum the samples that share a cluster and a group."""
        keys = self.cluster_ids * (self.group_ids.max() + 1) + self.group_ids
        _, first_indices, cell_ids = np.unique(keys, return_index=True, return_inverse=True)
        if len(first_indices) == len(keys):
            return self
        summation = csr_array((np.ones(len(keys)), (cell_ids, np.arange(len(keys)))))
        return CountTable(
            counts=summation @ self.counts,
            sizes=summation @ self.sizes,
            cluster_ids=self.cluster_ids[first_indices],
            group_ids=self.group_ids[first_indices],
        )

    def compute_rates(self) -> csr_array:
        """Divide each sample's counts by its size."""
        return scale_rows(self.counts, 1 / self.sizes)

    def sum_by_group(self, matrix: csr_array, group_count: int) -> NDArray[np.float64]:
        """Sum the rows of `matrix` in each group, giving the shape (group_count, event_count)."""
        sample_count = len(self.sizes)
        entries = np.ones(sample_count), (self.group_ids, np.arange(sample_count))
        return np.asarray((csr_array(entries, (group_count, sample_count)) @ matrix).toarray())


def scale_rows(matrix: csr_array, factors: NDArray[np.float64]) -> csr_array:
    """Multiply each row by its factor, without SciPy's conversion to another format."""
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def estimate_rates(table: CountTable, group_count: int) -> list[list[Estimate]]:
    """Estimate each event's rate in each group, with the Wilson interval of its effective count.

    Returns:
        A list for each group, with an estimate for each event. An empty group has NaN values.
    """
    cells = table.pool_samples()
    rates, totals = cells.compute_rates(), cells.sum_by_group(cells.counts, group_count)
    pooled_dispersions = compute_pearson_dispersions(
        totals,
        cells.sum_by_group(cells.counts * rates, group_count),
        np.bincount(cells.group_ids, cells.sizes, group_count).astype(np.float64),
        np.bincount(cells.group_ids, minlength=group_count),
    )
    pooled_dispersions *= _compute_inflation(max(len(cells.sizes) - group_count, 1))
    estimates = []
    for group_id, counts in enumerate(totals):
        rows = np.flatnonzero(cells.group_ids == group_id)
        size = float(cells.sizes[rows].sum()) or np.nan
        if len(rows) < MIN_CLUSTERS:
            estimates.append([Estimate(count / size, None, None) for count in counts.tolist()])
            continue
        regression = ClusteredRegression(np.ones((len(rows), 1)), rows, cells.sizes[rows])
        _, errors, degrees_of_freedom = regression.estimate_contrast(
            rates[rows].toarray(), np.ones(1)
        )
        dispersions = (
            (errors * size) ** 2 / (counts + TINY) * _compute_inflation(degrees_of_freedom)
        )
        dispersions = np.maximum(dispersions, pooled_dispersions)
        estimates.append(
            [
                Estimate(count / size, *compute_wilson_interval(count / factor, size / factor))
                for count, factor in zip(counts.tolist(), dispersions.tolist(), strict=True)
            ]
        )
    return estimates


def _compute_inflation(degrees_of_freedom: float) -> float:
    """Compute the factor on a variance that turns a normal interval into Student's."""
    return float(compute_t_critical(degrees_of_freedom) / compute_t_critical(np.inf)) ** 2


def compute_pearson_dispersions(
    totals: NDArray[np.float64],
    squares: NDArray[np.float64],
    sizes: NDArray[np.float64],
    sample_counts: NDArray[np.integer],
) -> NDArray[np.float64]:
    """Compute Pearson's statistic per degree of freedom, over the groups that have each event.

    Args:
        totals: The counts, of shape (group_count, event_count).
        squares: The sums of count² / size over the samples, of the same shape.
        sizes: The total size of each group.
        sample_counts: The number of samples in each group.
    """
    statistics = (squares * sizes[:, np.newaxis] / (totals + TINY) - totals).sum(axis=0)
    degrees_of_freedom = (sample_counts - 1) @ (totals > 0)
    return np.asarray(np.maximum(statistics / np.maximum(degrees_of_freedom, 1), 1))
