"""Pooling of texts that are already row indices of a matrix."""

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import compute_row_norms
from wordvane.text_embedding.pooling import MeanPooling
from wordvane.text_embedding.pooling_kernels import sum_weighted_rows
from wordvane.training.token_encoding import EncodedSentences
from wordvane.utils.arrays import as_readonly


def pool_token_ids(
    pooling: MeanPooling, matrix: NDArray[np.float32], texts: EncodedSentences
) -> NDArray[np.float32]:
    """Return the embedding of each text, of shape (text_count, dimensions)."""
    rows, indices = np.unique(texts.ids.astype(np.int64), return_inverse=True)
    embeddings = as_readonly(matrix[rows])
    weights = pooling.compute_weights(rows, compute_row_norms(embeddings))
    sums = np.empty((texts.sentence_count, matrix.shape[1]), np.float32)
    sum_weighted_rows(embeddings, weights, indices, texts.offsets, pooling.is_sublinear, sums)
    pooling.postprocess(sums)
    return sums
