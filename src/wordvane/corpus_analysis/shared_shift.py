"""The group difference that is common to all words, such as one of style or topic.

The first axis of every array argument is the word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.robust_regression import compute_inner_products, safe_divide


class SharedShift(NamedTuple):
    """A model of a word's regression coefficients: `intercept + slope * mean_embedding`."""

    intercept: NDArray[np.float64]
    slope: NDArray[np.float64]

    def subtract_from(
        self,
        coefficients: NDArray[np.float64],
        contrast_matrix: NDArray[np.float64],
        mean_embeddings: NDArray[np.float64],
    ) -> NDArray[np.float64]:
        """Subtract from each word's coefficients the fraction of the shift that the word shows.

        Subtracting all of it would create a spurious difference for a word that shows none, such
        as part of a fixed phrase.
        """
        predicted = self.intercept + self.slope * mean_embeddings
        predicted_contrast = contrast_matrix @ predicted
        fractions = safe_divide(
            compute_inner_products(contrast_matrix @ coefficients, predicted_contrast),
            compute_inner_products(predicted_contrast, predicted_contrast),
        ).clip(0, 1)
        return np.asarray(coefficients - fractions[:, np.newaxis, np.newaxis] * predicted)


class ShiftSample(NamedTuple):
    """The weighted normal equations of the reference words, with C for their contrast matrix.

    Attributes:
        gram_matrices: weight * CᵀC, of shape (word_count, column_count, column_count).
        moments: weight * CᵀC @ coefficients, of shape (word_count, column_count, dimensions).
        mean_embeddings: Mean context embeddings of shape (word_count, 1, dimensions).
        weights: The weight of each word.
    """

    gram_matrices: NDArray[np.float64]
    moments: NDArray[np.float64]
    mean_embeddings: NDArray[np.float64]
    weights: NDArray[np.int64]


def fit_shared_shift(samples: Sequence[ShiftSample]) -> SharedShift:
    """Fit the shift to chunks of reference words by weighted least squares."""
    weights = np.concatenate([sample.weights for sample in samples])
    means = np.concatenate([sample.mean_embeddings for sample in samples])
    center = np.average(means, 0, weights) if weights.any() else means[0]
    slope_gram = np.zeros(samples[0].gram_matrices.shape[1:])
    intercept_gram, slope_moments = slope_gram.copy(), []
    for sample in samples:
        centered = sample.mean_embeddings - center
        squared_norms = compute_inner_products(centered, centered)
        slope_gram += np.einsum("wij,w->ij", sample.gram_matrices, squared_norms)
        intercept_gram += sample.gram_matrices.sum(axis=0)
        slope_moments.append(sample.moments @ centered.mT)
    slope = _solve_with_shrinkage(slope_gram, slope_moments)
    intercept = _solve_with_shrinkage(intercept_gram, [sample.moments for sample in samples])
    return SharedShift(intercept=intercept - slope * center, slope=slope)


def _solve_with_shrinkage(
    gram_matrix: NDArray[np.float64], moment_chunks: Sequence[NDArray[np.float64]]
) -> NDArray[np.float64]:
    """Solve the normal equations, and shrink the solution to its between-word component.

    The shrinkage keeps noise, or the difference of a single word, out of the shared shift.
    """
    inverse = np.linalg.pinv(gram_matrix, 1e-9, hermitian=True)
    moment_sum = sum(moments.sum(axis=0) for moments in moment_chunks)
    solution = inverse @ moment_sum
    within_words = sum(np.vdot(inverse @ moments, moments) for moments in moment_chunks)
    total = (solution * moment_sum).sum()
    return np.asarray(solution * (1 - within_words / total if total > within_words else 0))
