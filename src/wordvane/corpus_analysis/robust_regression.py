"""Batched multivariate least squares with cluster-robust (CR2) errors.

The first axis of every array is the word. A block is a set of whole clusters, so blocks are
independent. Words with fewer blocks than others are padded with zeros.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MIN_DENOMINATOR = 1e-60
_RELATIVE_TOLERANCE = 1e-6


class NullDistribution(NamedTuple):
    """The distribution of each word's unbiased squared norm if the true contrast is zero.

    Attributes:
        variance: Its variance.
        effective_dimensions: The number of isotropic dimensions that the noise is equivalent to.
        degrees_of_freedom: The degrees of freedom that the blocks provide for each dimension.
    """

    variance: NDArray[np.float64]
    effective_dimensions: NDArray[np.float64]
    degrees_of_freedom: NDArray[np.float64]


class LinearContrast(NamedTuple):
    """Linear combinations of the coefficients, with each block's contribution to their error.

    Attributes:
        estimate: The combinations, of shape (word_count, contrast_count, dimensions).
        error_contributions: Of shape (word_count, block_count, contrast_count * dimensions). Their
            squares sum to the variance of `estimate`.
        block_variances: Each block's contribution to the covariance under homoskedastic noise.
        correlations: The correlations that the fit induces between the error contributions, of
            shape (word_count, block_count, block_count).
        value_counts: The size of each word's `estimate`, without the contrasts that are padding.
        is_estimable: Whether the contrast is identified, and no block has a leverage of 1.
    """

    estimate: NDArray[np.float64]
    error_contributions: NDArray[np.float64]
    block_variances: NDArray[np.float64]
    correlations: NDArray[np.float64]
    value_counts: NDArray[np.int64]
    is_estimable: NDArray[np.bool_]

    def compute_bias(self) -> NDArray[np.float64]:
        """Compute the expected contribution of noise to the squared norm of `estimate`."""
        return compute_inner_products(self.error_contributions, self.error_contributions)

    def compute_unbiased_squared_norm(self) -> NDArray[np.float64]:
        """Compute the squared norm of `estimate`, minus its bias."""
        return compute_inner_products(self.estimate, self.estimate) - self.compute_bias()

    def compute_radial_variance(self) -> NDArray[np.float64]:
        """Compute the variance of `estimate` in its own direction, times its squared norm."""
        flat_estimate = self.estimate.reshape(len(self.error_contributions), -1)
        projections = np.einsum("wbi,wi->wb", self.error_contributions, flat_estimate)
        return np.asarray(np.vecdot(projections, projections))

    def compute_null_distribution(self) -> NullDistribution:
        """Estimate the null distribution of the unbiased squared norm."""
        products = self.error_contributions @ self.error_contributions.mT
        norms = np.sqrt(_get_diagonals(products))
        products -= self.correlations * _compute_outer_products(norms)
        products **= 2
        pair_weights = self.block_variances @ self.block_variances.mT
        squared_correlations = self.correlations**2
        expected = pair_weights * (1 - squared_correlations) ** 2
        # Estimate the trace of the squared noise covariance. Weighting blocks by their influence
        # is accurate if a small group is noisier. Equal weights are conservative if its few blocks
        # agree by chance. Take the larger estimate.
        equalizer = _compute_outer_products(safe_divide(1, np.sqrt(_get_diagonals(pair_weights))))
        squared_trace = np.maximum(
            safe_divide(_sum_entries(products), _sum_entries(expected)),
            safe_divide(_sum_entries(products * equalizer), _sum_entries(expected * equalizer)),
        )
        total_weight = _sum_entries(pair_weights)
        correlated_weight = _sum_entries(pair_weights * squared_correlations)
        # With controls, too few blocks may have influence for any pair to reveal the noise.
        # Isotropic noise gives a lower bound.
        squared_bias = self.compute_bias() ** 2
        isotropic = safe_divide(squared_bias, total_weight * self.value_counts)
        squared_trace = np.maximum(squared_trace, isotropic)
        effective_dimensions = safe_divide(squared_bias, squared_trace * total_weight)
        return NullDistribution(
            variance=2 * squared_trace * (total_weight + correlated_weight),
            effective_dimensions=np.maximum(effective_dimensions, 1),
            degrees_of_freedom=np.maximum(safe_divide(total_weight, correlated_weight), 1),
        )


class BlockRegression:
    """Weighted least squares from the sufficient statistics of each block.

    Args:
        block_xx: Sums of w·x·xᵀ, of shape (word_count, block_count, column_count, column_count).
        block_xy: Sums of w·x·yᵀ, of shape (word_count, block_count, column_count, dimensions).

    Attributes:
        coefficients: The solution, of shape (word_count, column_count, dimensions).
    """

    def __init__(self, block_xx: NDArray[np.float64], block_xy: NDArray[np.float64]) -> None:
        self._block_xx = block_xx
        self._block_xy = block_xy
        self._xx = block_xx.sum(axis=1)
        self._xx_inverse = _invert_gram_matrices(self._xx)
        self.coefficients: NDArray[np.float64] = self._xx_inverse @ block_xy.sum(axis=1)

    def is_identified(self, contrast_matrix: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Return whether each word's contrasts lie in the row space of its observations."""
        projected = contrast_matrix @ self._xx_inverse @ self._xx
        row_space_error = np.abs(projected - contrast_matrix).max(axis=(1, 2))
        tolerance = _RELATIVE_TOLERANCE * np.abs(contrast_matrix).max(axis=(1, 2))
        return np.asarray(row_space_error < tolerance)

    def estimate_contrast(
        self, contrast_matrix: NDArray[np.float64], correction: NDArray[np.float64] | None = None
    ) -> LinearContrast:
        """Estimate `contrast_matrix @ coefficients` and its error.

        Args:
            contrast_matrix: Of shape (word_count, contrast_count, column_count).
            correction: A small-sample factor for each word's variance, to replace CR2's.
        """
        word_count, block_count, column_count, _ = self._block_xx.shape
        flat_shape = word_count, block_count, -1
        loadings = contrast_matrix @ self._xx_inverse
        block_loadings = loadings[:, np.newaxis]
        influence = block_loadings @ self._block_xx
        errors = (block_loadings @ self._block_xy).reshape(flat_shape)
        fitted = influence.reshape(word_count, -1, column_count) @ self.coefficients
        errors -= fitted.reshape(errors.shape)

        covariances = influence @ block_loadings.mT
        variances = np.trace(covariances, axis1=2, axis2=3)
        weighted_influence = influence.reshape(word_count, -1, column_count) @ self._xx_inverse
        leverage = weighted_influence.reshape(flat_shape) @ influence.reshape(flat_shape).mT
        residual_variances = variances - _get_diagonals(leverage)
        has_influence = variances > _RELATIVE_TOLERANCE**2 * variances.sum(axis=1, keepdims=True)
        has_residual = has_influence & (residual_variances > _RELATIVE_TOLERANCE * variances)
        inverse_std = np.sqrt(safe_divide(1, residual_variances * has_residual))
        correlations = -leverage * _compute_outer_products(inverse_std)
        _get_diagonals(correlations)[:] = 1
        if correction is None:
            factors = inverse_std * np.sqrt(abs(variances))
        else:
            factors = np.sqrt(correction)[:, np.newaxis]
        errors *= factors[..., np.newaxis]

        is_identified = self.is_identified(contrast_matrix)
        return LinearContrast(
            estimate=contrast_matrix @ self.coefficients,
            error_contributions=errors,
            block_variances=covariances.reshape(flat_shape) * has_influence[..., np.newaxis],
            correlations=correlations,
            value_counts=contrast_matrix.any(axis=2).sum(axis=1) * self.coefficients.shape[2],
            is_estimable=is_identified & (has_residual == has_influence).all(axis=1),
        )


def compute_inner_products(
    first: NDArray[np.float64], second: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Compute the Frobenius inner product of each word's two matrices."""
    return np.asarray(np.einsum("wij,wij->w", first, second))


def safe_divide(
    numerator: NDArray[np.integer | np.floating] | float,
    denominator: NDArray[np.integer | np.floating],
) -> NDArray[np.float64]:
    """Divide elementwise, giving 0 where `denominator` is not positive."""
    is_positive = denominator > _MIN_DENOMINATOR
    return np.asarray(numerator * is_positive / np.maximum(denominator, _MIN_DENOMINATOR))


def _invert_gram_matrices(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    """Compute pseudo-inverses. Groups without controls give diagonal matrices, which is faster."""
    diagonals = _get_diagonals(matrices)
    if np.count_nonzero(matrices) > np.count_nonzero(diagonals):
        return np.asarray(np.linalg.pinv(matrices, 1e-11, hermitian=True))
    inverses = np.zeros_like(matrices)
    _get_diagonals(inverses)[:] = safe_divide(1, diagonals)
    return inverses


def _get_diagonals(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a writable view of each matrix's diagonal."""
    return np.asarray(np.einsum("wii->wi", matrices))


def _compute_outer_products(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(rows[:, :, np.newaxis] * rows[:, np.newaxis])


def _sum_entries(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(matrices.sum(axis=(1, 2)))
