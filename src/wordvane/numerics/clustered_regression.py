"""Weighted least squares with cluster-robust (CR2) errors and Satterthwaite degrees of freedom.

The method is that of Bell and McCaffrey (2002), with weights as inverse working variances. The
design stays sparse, so indicators of hundreds of groups cost little more than a single column.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordvane.utils.arrays import compute_offsets

# Observations of shape (observation_count,), or (observation_count, response_count).
type Responses = NDArray[np.floating | np.integer | np.bool_]

_TOLERANCE = 1e-9
# Eigenvalues of the Gram matrix, which has a unit diagonal, are rounding error below this.
_MIN_EIGENVALUE = 1e-11
_MAX_BATCH_CELLS = 1 << 21


class ContrastEstimate(NamedTuple):
    """A linear combination of the coefficients, for each response.

    Attributes:
        values: The estimates, of shape (response_count,). NaN if the design does not identify them.
        standard_errors: Their standard errors. NaN if one cluster determines a part of the fit.
        degrees_of_freedom: The degrees of freedom of the standard errors, or NaN likewise.
    """

    values: NDArray[np.float64]
    standard_errors: NDArray[np.float64]
    degrees_of_freedom: float


class ClusteredRegression:
    """A factorized design, which estimates contrasts for any number of responses.

    Args:
        design: The design matrix, of shape (observation_count, column_count). It may be singular.
        cluster_ids: The cluster of each observation.
        weights: The positive weight of each observation.
    """

    def __init__(
        self,
        design: NDArray[np.floating | np.bool_] | sparse.csr_array,
        cluster_ids: NDArray[np.integer],
        weights: NDArray[np.floating | np.integer],
    ) -> None:
        self._cluster_indices = np.unique(cluster_ids, return_inverse=True)[1]
        self._cluster_order = np.argsort(self._cluster_indices, kind="stable")
        self._cluster_offsets = compute_offsets(np.bincount(self._cluster_indices))
        self._root_weights = np.sqrt(weights, dtype=np.float64)
        matrix = sparse.csr_array(design, dtype=np.float64, copy=True)
        matrix.data *= np.repeat(self._root_weights, np.diff(matrix.indptr))
        gram = (matrix.T @ matrix).toarray()
        norms = np.sqrt(gram.diagonal())
        self._column_scales = np.where(norms > 0, norms, 1)
        matrix.data /= self._column_scales[matrix.indices]
        self._design = matrix
        eigenvalues, eigenvectors = np.linalg.eigh(
            gram / np.outer(self._column_scales, self._column_scales)
        )
        is_identified = eigenvalues > _MIN_EIGENVALUE
        self._row_space = eigenvectors[:, is_identified]
        whitening = self._row_space / np.sqrt(eigenvalues[is_identified])
        self._inverse_gram = whitening @ whitening.T
        block_ids = _assign_blocks(matrix, self._cluster_indices)
        self._hat_blocks = list(_decompose_hat_blocks(matrix, whitening, block_ids))

    def estimate_contrast(
        self, values: Responses, contrast: NDArray[np.float64]
    ) -> ContrastEstimate:
        """Estimate `contrast @ coefficients` in the regression of each column of `values`."""
        responses = np.reshape(values, (len(values), -1)) * self._root_weights[:, np.newaxis]
        unknown = np.full(responses.shape[1], np.nan)
        scaled_contrast = contrast / self._column_scales
        remainder = scaled_contrast - self._row_space @ (scaled_contrast @ self._row_space)
        if np.linalg.norm(remainder) > 1e-6 * np.linalg.norm(scaled_contrast):
            return ContrastEstimate(unknown, unknown, np.nan)
        coefficients = self._inverse_gram @ (self._design.T @ responses)
        estimates = scaled_contrast @ coefficients

        loadings = self._design @ (self._inverse_gram @ scaled_contrast)
        influence = self._adjust_for_leverage(loadings)
        summation = self._build_cluster_summation(influence)
        cluster_loadings = summation @ self._design
        loading_products = (cluster_loadings.T @ cluster_loadings).tocsr()
        degrees_of_freedom = compute_degrees_of_freedom(
            np.bincount(self._cluster_indices, loadings**2),
            np.bincount(self._cluster_indices, influence**2),
            loading_products @ self._inverse_gram,
        )
        if np.isnan(degrees_of_freedom):
            return ContrastEstimate(estimates, unknown, np.nan)
        variances = ((summation @ responses - cluster_loadings @ coefficients) ** 2).sum(axis=0)
        return ContrastEstimate(estimates, np.sqrt(variances), degrees_of_freedom)

    def compute_cluster_errors(
        self, values: NDArray[np.float64], contrast: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Compute each cluster's part of a contrast's error, without the adjustment for leverage.

        The clusters are in ascending order of their ids.
        """
        responses = values * self._root_weights
        residuals = responses - self._design @ (self._inverse_gram @ (self._design.T @ responses))
        loadings = self._design @ (self._inverse_gram @ (contrast / self._column_scales))
        return np.bincount(self._cluster_indices, loadings * residuals).astype(np.float64)

    def _build_cluster_summation(self, weights: NDArray[np.float64]) -> sparse.csr_array:
        """Build the matrix that sums each cluster's observations with `weights`."""
        order = self._cluster_order
        return sparse.csr_array((weights[order], order, self._cluster_offsets))

    def _adjust_for_leverage(self, loadings: NDArray[np.float64]) -> NDArray[np.float64]:
        """Multiply each cluster's `loadings` by the inverse square root of its block of I − H."""
        influence = loadings.copy()
        for rows, eigenvectors, factors in self._hat_blocks:
            coordinates = np.einsum("bsk,bs->bk", eigenvectors, loadings[rows])
            influence[rows] += np.einsum("bsk,bk->bs", eigenvectors, coordinates * (factors - 1))
        return influence


class _HatBlocks(NamedTuple):
    """The eigendecompositions of diagonal blocks of the hat matrix H that have the same size.

    Attributes:
        rows: The observations, of shape (block_count, block_size).
        eigenvectors: Their eigenvectors, of shape (block_count, block_size, rank).
        factors: The CR2 factor of each eigenvalue, of shape (block_count, rank).
    """

    rows: NDArray[np.intp]
    eigenvectors: NDArray[np.float64]
    factors: NDArray[np.float64]


def _assign_blocks(design: sparse.csr_array, cluster_indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """Split the clusters by the connected components of `design`, between which H is zero."""
    if design.shape[1] == 1 or cluster_indices.max() + 1 == len(cluster_indices):
        return cluster_indices
    from scipy.sparse.csgraph import connected_components

    pattern = design.astype(bool)
    component_count, component_ids = connected_components(pattern.T @ pattern, directed=False)
    # A row of zeros has no leverage, so it may be in any block of its cluster.
    first_columns = np.append(design.indices, 0)[design.indptr[:-1]]
    keys = cluster_indices * component_count + component_ids[first_columns]
    return np.unique(keys, return_inverse=True)[1]


def _decompose_hat_blocks(
    design: sparse.csr_array, whitening: NDArray[np.float64], block_ids: NDArray[np.intp]
) -> Iterator[_HatBlocks]:
    """Decompose each block of H = BBᵀ, where B is `design @ whitening`, in batches."""
    sizes = np.bincount(block_ids)
    order, starts = np.argsort(block_ids, kind="stable"), np.cumsum(sizes) - sizes
    rank = whitening.shape[1]
    for size in np.unique(sizes).tolist():
        all_rows = order[starts[sizes == size, np.newaxis] + np.arange(size)]
        batch_size = max(_MAX_BATCH_CELLS // (size * max(rank, 1)), 1)
        for rows in np.split(all_rows, range(batch_size, len(all_rows), batch_size)):
            blocks = (design[rows.ravel()] @ whitening).reshape(*rows.shape, rank)
            if size == 1:
                # The closed form avoids a LAPACK call for each of millions of documents.
                leverages = np.einsum("bsk,bsk->bs", blocks, blocks)
                eigenvectors = np.ones((len(rows), 1, 1))
            elif size <= rank:
                leverages, eigenvectors = np.linalg.eigh(blocks @ blocks.mT)
            else:
                eigenvectors, singular_values, _ = np.linalg.svd(blocks, full_matrices=False)
                leverages = singular_values**2
            yield _HatBlocks(rows, eigenvectors, compute_cr2_factors(leverages))


def compute_cr2_factors(leverages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Compute 1 / √(1 − leverage), or 0 where a leverage of 1 leaves no residual."""
    variances = 1 - leverages
    return np.asarray((variances > _TOLERANCE) / np.sqrt(np.maximum(variances, _TOLERANCE)))


def compute_degrees_of_freedom(
    variances: NDArray[np.float64],
    adjusted_variances: NDArray[np.float64],
    leverage_matrix: NDArray[np.float64],
) -> float:
    """Match two moments of the variance estimator, or return NaN if it is biased.

    Args:
        variances: Each cluster's part of the contrast's variance under the working model.
        adjusted_variances: The same after the CR2 adjustment.
        leverage_matrix: A matrix with the nonzero eigenvalues of GᵀHG, where G has a column with
            the adjusted loadings of each cluster.
    """
    variance = variances.sum()
    if adjusted_variances.sum() - leverage_matrix.trace() < (1 - 1e-4) * variance:
        return np.nan
    leverages = adjusted_variances - variances
    off_diagonal = (leverage_matrix * leverage_matrix.T).sum() - (leverages**2).sum()
    return max(1.0, float(variance**2 / ((variances**2).sum() + max(off_diagonal, 0))))
