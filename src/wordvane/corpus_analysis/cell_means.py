"""The regression of context embeddings on the cells of a trend and on its controls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from wordvane.corpus_analysis.context_embeddings import CHUNK_SIZE, ContextEmbedder
from wordvane.numerics.confidence_intervals import compute_observation_weights
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import single_threaded_blas


class CellSample(NamedTuple):
    """Contexts in the cells of a trend. A cell is one period of one group.

    Attributes:
        windows: The context word ids, of shape (context_count, 2 * window).
        cell_ids: The cell of each context.
        cluster_ids: The sampling unit of each context.
        weights: The prior weight of each context, which is below 1 in a repeated passage.
        covariates: The controls, of shape (context_count, column_count).
    """

    windows: NDArray[np.int32]
    cell_ids: NDArray[np.int64]
    cluster_ids: NDArray[np.int64]
    weights: NDArray[np.float64]
    covariates: csr_array


class CellMeans(NamedTuple):
    """The mean context embedding of each cell, at the mean of the controls.

    Attributes:
        means: Of shape (cell_count, dimensions), with zeros for an empty cell.
        weights: The total weight of each cell.
        coefficients: The effects of the controls, of shape (column_count, dimensions).
        control_means: The overall mean of each control.
        context_weights: The weight of each context in the regression.
        cell_control_means: The mean of each control in each cell.
        within_gram: The Gram matrix of the controls within cells.
    """

    means: NDArray[np.float64]
    weights: NDArray[np.float64]
    coefficients: NDArray[np.float64]
    control_means: NDArray[np.float64]
    context_weights: NDArray[np.float64]
    cell_control_means: NDArray[np.float64]
    within_gram: NDArray[np.float64]

    def constrain_means(self, means: NDArray[np.float64]) -> CellMeans:
        """Constrain the cells to `means`, and fit the effects of the controls again."""
        coefficients = self.coefficients + self._fit_controls(self.means - means)
        return self._replace(means=means, coefficients=coefficients)

    def remove_control_effects(self, cell_values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Subtract the part of a vector for each cell that the controls can explain."""
        effects = np.einsum("ck,kd->cd", self._control_deviations, self._fit_controls(cell_values))
        return np.asarray(cell_values - effects)

    @property
    def _control_deviations(self) -> NDArray[np.float64]:
        return self.cell_control_means - self.control_means

    def _fit_controls(self, cell_values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Regress each context's `cell_values` on its controls."""
        weighted_deviations = self._control_deviations.T * self.weights
        with single_threaded_blas():
            gram = self.within_gram + weighted_deviations @ self._control_deviations
            return np.asarray(_invert_gram(gram) @ weighted_deviations @ cell_values)


def fit_cell_means(embedder: ContextEmbedder, sample: CellSample, cell_count: int) -> CellMeans:
    """Regress the context embeddings on the cells and controls, weighted as the estimates are."""
    row_count = len(sample.cell_ids)
    _, unit_ids = np.unique(sample.cluster_ids * cell_count + sample.cell_ids, return_inverse=True)
    unit_sizes = np.maximum(np.bincount(unit_ids, sample.weights), 1)
    weights = sample.weights * compute_observation_weights(unit_sizes)[unit_ids]
    indicators = csr_array(
        (np.ones(row_count), (np.arange(row_count), sample.cell_ids)), (row_count, cell_count)
    )
    design = csr_array(hstack([indicators, sample.covariates]))
    weighted_design = csr_array(design * weights[:, np.newaxis])
    moments = np.zeros((design.shape[1], embedder.dimensions))
    for chunk in make_slices(row_count, CHUNK_SIZE):
        moments += weighted_design[chunk].T @ embedder.embed_windows(sample.windows[chunk])
    gram_matrix = (weighted_design.T @ design).toarray()
    cell_weights = gram_matrix.diagonal()[:cell_count]
    divisors = np.where(cell_weights > 0, cell_weights, 1)[:, np.newaxis]
    # The controls are fitted within cells, so that none absorbs a difference between cells.
    cell_sums = gram_matrix[:cell_count, cell_count:]
    control_means, means = cell_sums / divisors, moments[:cell_count] / divisors
    with single_threaded_blas():
        within_gram = gram_matrix[cell_count:, cell_count:] - cell_sums.T @ control_means
        within_moments = moments[cell_count:] - cell_sums.T @ means
        coefficients = _invert_gram(within_gram) @ within_moments
        overall_means = cell_sums.sum(axis=0) / (cell_weights.sum() or 1)
        means -= (control_means - overall_means) @ coefficients
    return CellMeans(
        means=means * (cell_weights > 0)[:, np.newaxis],
        weights=cell_weights,
        coefficients=coefficients,
        control_means=overall_means,
        context_weights=weights,
        cell_control_means=control_means,
        within_gram=within_gram,
    )


def compute_context_errors(
    embedder: ContextEmbedder, sample: CellSample, fit: CellMeans, contrast: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Compute each context's part of the error of a weighted sum of the cells' inner products.

    Args:
        embedder: The source of the context embeddings.
        sample: The contexts.
        fit: Their regression, from which the residuals are taken.
        contrast: The vector to multiply with each cell's mean. Its weighted sum must be zero.
    """
    with single_threaded_blas():
        intercepts = fit.means - fit.control_means @ fit.coefficients
        # A context also acts on the means of all cells, through the effects of the controls.
        control_sums = fit.cell_control_means.T * fit.weights
        control_loadings = _invert_gram(fit.within_gram) @ control_sums @ contrast
        cell_loadings = contrast + fit.cell_control_means @ control_loadings
    products = np.zeros(len(sample.cell_ids))
    for chunk in make_slices(len(products), CHUNK_SIZE):
        cell_ids, covariates = sample.cell_ids[chunk], sample.covariates[chunk]
        predictions = intercepts[cell_ids] + covariates @ fit.coefficients
        loadings = cell_loadings[cell_ids] - covariates @ control_loadings
        residuals = embedder.embed_windows(sample.windows[chunk]) - predictions
        products[chunk] = np.einsum("ij,ij->i", residuals, loadings)
    return products * fit.context_weights


def _invert_gram(gram: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.linalg.pinv(gram, rtol=1e-9, hermitian=True))
