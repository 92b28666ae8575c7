"""Word weights and a whitening transform for pooling, estimated from a model's frequencies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import normalize_rows
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import log_info
from wordvane.vectors.vectors import Vectors

# This many frequent words cover nearly all tokens, so they suffice to model an average text.
_FREQUENT_WORD_COUNT = 50_000
# A word's weight is log(1 + this / frequency), its IDF in texts of about 30 words.
_IDF_FREQUENCY = 0.03
# The fraction of the mean variance that is added to each, so that whitening does not amplify noise.
_SHRINKAGE = 0.3


class Whitening(NamedTuple):
    """The parameters of whitened pooling.

    Attributes:
        word_weights: One weight per word. The last, for row -1, applies to composed words.
        center: The mean of an average text, of shape (dimensions,).
        matrix: The ZCA transform, of shape (dimensions, dimensions).
    """

    word_weights: NDArray[np.float32]
    center: NDArray[np.float32]
    matrix: NDArray[np.float64]


def fit_whitening(vectors: Vectors, *, unit_words: bool, use_idf: bool) -> Whitening:
    """Fit the transform under which an average text's words have isotropic covariance."""
    frequencies = get_frequencies(vectors)
    min_frequency = frequencies[frequencies > 0].min()
    word_weights = np.log1p(_IDF_FREQUENCY / np.append(frequencies, 0).clip(min_frequency))
    if not use_idf:
        word_weights[:] = 1
    matrix, fractions = build_average_text(vectors, unit_words, frequencies, word_weights)
    center = np.einsum("i,ij->j", fractions, matrix)
    matrix = (matrix - center) * np.sqrt(fractions)[:, None]
    with single_threaded_blas():
        variances, axes = np.linalg.eigh((matrix.T @ matrix).astype(np.float64))
        variances += _SHRINKAGE * (variances.mean() or 1)
        # Rotating back to the model's basis keeps a text close to its words.
        whitening_matrix = (axes / np.sqrt(variances * len(variances))) @ axes.T
    return Whitening(word_weights.astype(np.float32), center, whitening_matrix)


def get_frequencies(vectors: Vectors) -> NDArray[np.float64]:
    """Return each word's relative frequency, which is estimated if the model has no counts."""
    if vectors.vocabulary.counts is None:
        log_info("The model has no counts, so weighting estimates frequencies from its word order.")
    return vectors.vocabulary.frequencies()


def build_average_text(
    vectors: Vectors,
    unit_words: bool,
    frequencies: NDArray[np.float64],
    word_weights: NDArray[np.floating],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the most frequent words' vectors, and their fractions of a long text's mean."""
    rows = np.argsort(-frequencies, kind="stable")[:_FREQUENT_WORD_COUNT]
    weights = frequencies[rows] * word_weights[rows]
    matrix = (
        normalize_rows(vectors.stored_matrix[rows]) if unit_words else vectors.stored_matrix[rows]
    )
    return matrix, (weights / weights.sum()).astype(np.float32)
