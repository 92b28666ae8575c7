"""The probability of a sentence under a model that was trained by negative sampling."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from wordvane.utils.batching import make_slices

_SCORES_PER_CHUNK = 1 << 22


def compute_log_likelihood(
    token_ids: NDArray[np.intp],
    *,
    inputs: NDArray[np.floating],
    outputs: NDArray[np.float32],
    log_noise: NDArray[np.float32],
    window: int,
) -> float:
    """Sum the log probabilities of the words within `window` of each token.

    Negative sampling estimates the ratio of a word's probability to its noise probability, so
    `log_noise`, of shape (word_count,), is added to the scores before they are normalized.
    """
    offsets = np.delete(np.arange(-window, window + 1), window)
    total = 0.0
    for chunk in make_slices(len(token_ids), max(1, _SCORES_PER_CHUNK // len(outputs))):
        center_ids = token_ids[chunk]
        positions = np.arange(chunk.start, chunk.start + len(center_ids))[:, np.newaxis] + offsets
        is_context = (positions >= 0) & (positions < len(token_ids))
        context_ids = token_ids.take(positions, mode="clip")
        log_probabilities = log_softmax(inputs[center_ids] @ outputs.T + log_noise, axis=1)
        total += float(np.take_along_axis(log_probabilities, context_ids, axis=1)[is_context].sum())
    return total
