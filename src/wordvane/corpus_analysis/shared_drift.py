"""The drift that the contexts of all words share, as the corpus changes its topics and style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.cell_means import (
    CellMeans,
    CellSample,
    compute_context_errors,
    fit_cell_means,
)
from wordvane.corpus_analysis.context_embeddings import CHUNK_SIZE, ContextEmbedder
from wordvane.numerics.group_estimates import FittedOffset
from wordvane.utils.batching import make_slices

# A unit's mean residual is shrunk as if it had this many more tokens with none, so that a short
# document adds no noise.
_UNIT_PRIOR_SIZE = 300
# A term whose windows are fuller than the average shows somewhat more than the whole drift.
_MAX_DRIFT_FRACTION = 1.25


class SharedDrift(NamedTuple):
    """The amounts to subtract from a term's contexts.

    Attributes:
        cell_offsets: For the mean embedding of each cell, of shape (cell_count, dimensions).
        cosines: For each context's measures, of shape (context_count, measure_count).
        fitted_offsets: For each measure, how the error of the fitted fraction affects it, or None
            if the fraction is at a bound.
    """

    cell_offsets: NDArray[np.float64]
    cosines: NDArray[np.float64]
    fitted_offsets: Sequence[FittedOffset | None]

    @classmethod
    def make_zero(cls, term: CellSample, term_fit: CellMeans, measure_count: int) -> SharedDrift:
        """Create a drift that subtracts nothing."""
        cosines = np.zeros((len(term.cell_ids), measure_count))
        return cls(np.zeros_like(term_fit.means), cosines, [None] * measure_count)


def estimate_shared_drift(
    embedder: ContextEmbedder,
    term: CellSample,
    term_fit: CellMeans,
    background: CellSample,
    directions: NDArray[np.floating],
) -> SharedDrift:
    """Estimate the part of the background's drift that a term shows.

    Subtracting all of it would create a spurious trend for a term that shows none, such as part of
    a fixed phrase. The fraction is fitted over all dimensions, so it does not depend on a measure.

    Args:
        embedder: The source of the context embeddings.
        term: The term's contexts.
        term_fit: Their `fit_cell_means`.
        background: The contexts of other words.
        directions: The measures, as unit vectors of shape (measure_count, dimensions).
    """
    fit = fit_cell_means(embedder, background, len(term_fit.weights))
    weights = term_fit.weights * (fit.weights > 0)
    if np.count_nonzero(weights) < 2:
        return SharedDrift.make_zero(term, term_fit, len(directions))
    drift = fit.means - np.average(fit.means, axis=0, weights=weights)
    drift[weights == 0] = 0
    # Whatever the controls explain is no evidence of the fraction, as it is none of a slope.
    contrast = term_fit.remove_control_effects(drift)
    squared_norm = term_fit.weights @ np.vecdot(contrast, drift)
    fraction = term_fit.weights @ np.vecdot(contrast, term_fit.means) / (squared_norm or 1)
    fraction = np.clip(fraction, 0, _MAX_DRIFT_FRACTION)

    # A unit's own topics move the term and the background together. Subtracting only the cell's
    # mean would remove that noise from the estimate, but leave it in the standard error.
    residuals = _compute_residual_cosines(embedder, background, fit, directions)
    keys = [sample.cluster_ids * len(weights) + sample.cell_ids for sample in (background, term)]
    _, unit_ids = np.unique(np.concatenate(keys), return_inverse=True)
    background_units, term_units = np.split(unit_ids, [len(residuals)])
    sums = np.zeros((unit_ids.max() + 1, len(directions)))
    np.add.at(sums, background_units, residuals)
    divisors = np.bincount(background_units, minlength=len(sums)) + _UNIT_PRIOR_SIZE
    cosines = _project_rows(drift, directions)[term.cell_ids]
    cosines += (sums / divisors[:, np.newaxis])[term_units]
    fitted_offsets: list[FittedOffset | None] = [None] * len(directions)
    if len(directions) and 0 < fraction < _MAX_DRIFT_FRACTION:
        expected_means = np.average(term_fit.means, axis=0, weights=weights) + fraction * drift
        expected_fit = term_fit.constrain_means(expected_means)
        context_errors = compute_context_errors(embedder, term, expected_fit, contrast)
        cluster_ids, indices = np.unique(term.cluster_ids, return_inverse=True)
        errors = np.bincount(indices, context_errors) / squared_norm
        # Noise in the drift biases the fraction towards zero, by its share of the squared norm.
        bias = fraction * _estimate_squared_noise(embedder, background, weights) / squared_norm
        fitted_offsets = [FittedOffset(profile, cluster_ids, errors, bias) for profile in cosines.T]
    return SharedDrift(fraction * drift, fraction * cosines, fitted_offsets)


def _estimate_squared_noise(
    embedder: ContextEmbedder, background: CellSample, cell_weights: NDArray[np.float64]
) -> float:
    """Estimate the weighted squared norm that sampling unit vectors adds to the drift."""
    counts = np.maximum(np.bincount(background.cell_ids, minlength=len(cell_weights)), 1)
    # The windows of adjacent tokens overlap, the more often the denser the sample is.
    design_effect = 1 + embedder.window * min(counts.sum() / embedder.corpus.tokens, 1)
    centering_factors = 1 - cell_weights / cell_weights.sum()
    return float(design_effect * (cell_weights * centering_factors / counts).sum())


def _compute_residual_cosines(
    embedder: ContextEmbedder, sample: CellSample, fit: CellMeans, directions: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Return each context's cosines with `directions`, less those that `fit` predicts."""
    effects = _project_rows(fit.coefficients, directions)
    residuals = -_project_rows(fit.means, directions)[sample.cell_ids]
    residuals -= sample.covariates @ effects - fit.control_means @ effects
    for chunk in make_slices(len(residuals), CHUNK_SIZE):
        residuals[chunk] += _project_rows(embedder.embed_windows(sample.windows[chunk]), directions)
    return residuals


def _project_rows(
    rows: NDArray[np.floating], directions: NDArray[np.floating]
) -> NDArray[np.float64]:
    # Unlike BLAS, einsum sums in an order that does not depend on the number of threads.
    return np.asarray(np.einsum("ij,kj->ik", rows, directions), np.float64)
