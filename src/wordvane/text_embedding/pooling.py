"""Pooling methods: how a text's words are weighted, and how their sum is postprocessed."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import normalize_rows, safe_reciprocal
from wordvane.numerics.svd import compute_truncated_svd
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_weighting import build_average_text, fit_whitening, get_frequencies


@dataclass(frozen=True, kw_only=True)
class MeanPooling:
    """The unweighted mean, and the base class of the other methods.

    Attributes:
        unit_words: Whether word vectors are L2-normalized first.
        is_sublinear: Whether a word that occurs n times in a text counts 1 + log(n) times.
    """

    unit_words: bool
    is_sublinear: ClassVar[bool] = False

    def compute_weights(
        self, rows: NDArray[np.int64], norms: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Compute each word's coefficient in a text's sum, and its share of the denominator.

        Args:
            rows: The words' rows in the model, or -1 for a composed word.
            norms: The norms of their vectors.

        Returns:
            An array of shape (len(rows), 2).
        """
        ones = np.ones_like(norms)
        return np.column_stack([safe_reciprocal(norms) if self.unit_words else ones, ones])

    def postprocess(self, sums: NDArray[np.float32]) -> None:
        """Convert weighted sums of shape (text_count, dimensions) to embeddings, in place.

        The zero vector of a text without known words stays zero.
        """


@dataclass(frozen=True, kw_only=True)
class ScaledMeanPooling(MeanPooling):
    """The mean, multiplied by the per-dimension `scales` of a distilled model."""

    scales: NDArray[np.float32]

    def postprocess(self, sums: NDArray[np.float32]) -> None:
        """Scale each dimension, in place."""
        sums *= self.scales


@dataclass(frozen=True, kw_only=True)
class SifPooling(MeanPooling):
    """Smooth inverse frequency weighting, with common component removal.

    Attributes:
        word_weights: One weight per word. The last, for row -1, applies to composed words.
        common_component: The unit vector that is projected out of every text.
    """

    word_weights: NDArray[np.float32]
    common_component: NDArray[np.float32]

    @classmethod
    def from_vectors(cls, vectors: Vectors, unit_words: bool, smoothing: float) -> SifPooling:
        """Estimate the weights and the common component from the model's word frequencies."""
        frequencies = get_frequencies(vectors)
        word_weights = np.append(smoothing / (smoothing + frequencies), 1).astype(np.float32)
        matrix, fractions = build_average_text(vectors, unit_words, frequencies, word_weights)
        mean = np.einsum("i,ij->j", fractions, matrix)
        return cls(
            unit_words=unit_words,
            word_weights=word_weights,
            common_component=normalize_rows(mean[None])[0],
        )

    def fit_common_component(self, sums: NDArray[np.float32]) -> SifPooling:
        """Return a copy whose common component is the first singular vector of `sums`."""
        component = compute_truncated_svd(sums, 1).components[0]
        return replace(self, common_component=component.astype(np.float32))

    def compute_weights(
        self, rows: NDArray[np.int64], norms: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Compute the mean's weights, with the coefficients multiplied by the SIF weights."""
        weights = super().compute_weights(rows, norms)
        weights[:, 0] *= self.word_weights[rows]
        return weights

    def postprocess(self, sums: NDArray[np.float32]) -> None:
        """Remove the common component, in place."""
        # Unlike BLAS, einsum rounds a row identically at any position in the matrix.
        projections = np.einsum("ij,j->i", sums, self.common_component)
        sums -= projections[:, None] * self.common_component


@dataclass(frozen=True, kw_only=True)
class WhitenedPooling(MeanPooling):
    """TF-IDF weighting, in a space where an average text's words have isotropic covariance.

    Without whitening, a few high-variance directions dominate every cosine similarity.

    Attributes:
        word_weights: One IDF per word. The last, for row -1, applies to composed words.
        center: The mean of an average text, of shape (dimensions,).
        whitening_matrix: The ZCA transform, of shape (dimensions, dimensions).
    """

    word_weights: NDArray[np.float32]
    center: NDArray[np.float32]
    whitening_matrix: NDArray[np.float64]
    is_sublinear: ClassVar[bool] = True

    @classmethod
    def from_vectors(cls, vectors: Vectors, unit_words: bool, use_idf: bool) -> WhitenedPooling:
        """Estimate the weights and the whitening transform from the model's word frequencies."""
        whitening = fit_whitening(vectors, unit_words=unit_words, use_idf=use_idf)
        return cls(
            unit_words=unit_words,
            word_weights=whitening.word_weights,
            center=whitening.center,
            whitening_matrix=whitening.matrix,
        )

    def compute_weights(
        self, rows: NDArray[np.int64], norms: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Compute the IDF weights, ignoring zero vectors."""
        idf_weights = np.where(norms > 0, self.word_weights[rows], np.float32(0))
        return np.asarray(super().compute_weights(rows, norms) * idf_weights[:, np.newaxis])

    def postprocess(self, sums: NDArray[np.float32]) -> None:
        """Center and whiten, in place."""
        np.subtract(sums, self.center, out=sums, where=sums.any(axis=1, keepdims=True))
        # BLAS rounding depends on a row's position. In float64 it is below float32 resolution.
        sums[:] = sums.astype(np.float64) @ self.whitening_matrix
