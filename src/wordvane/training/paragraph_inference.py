"""Inference of a document's vector in a trained paragraph vector model (Le and Mikolov 2014)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.training.sgd.sampling import generate_random_bits, reduce_to_range
from wordvane.utils.jit import kernel


class ParagraphModel(NamedTuple):
    """The fixed parameters of a model that was trained by negative sampling.

    Attributes:
        inputs: The word vectors, of shape (word_count, dimensions).
        outputs: The output weights, of the same shape.
        keep_probabilities: Each word's probability of surviving subsampling.
        cumulative_noise: The cumulative noise distribution, scaled to at most 2**32.
        negative_count: The number of negative samples per token.
        window: The context size of PV-DM, or 0 for PV-DBOW.
        uses_mean: Whether PV-DM averages the context vectors instead of summing them.
    """

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    keep_probabilities: NDArray[np.float32]
    cumulative_noise: NDArray[np.uint32]
    negative_count: int
    window: int
    uses_mean: bool


@kernel
def fit_paragraph_vector(
    model: ParagraphModel,
    token_ids: NDArray[np.int32],
    learning_rates: NDArray[np.float64],
    vector: NDArray[np.float32],
    key: int,
) -> None:
    """Train `vector` in place to predict the tokens, for one epoch per learning rate."""
    counter = 0
    kept_ids = np.empty_like(token_ids)
    for learning_rate in learning_rates:
        kept_count = 0
        for word in token_ids:
            counter += 1
            uniform = reduce_to_range(generate_random_bits(key, counter), 1 << 24) / (1 << 24)
            kept_ids[kept_count] = word
            kept_count += uniform < model.keep_probabilities[word]
        for position in range(kept_count):
            hidden, weight = vector.copy(), 1.0
            if model.window:
                counter += 1
                reach = 1 + int(reduce_to_range(generate_random_bits(key, counter), model.window))
                start, stop = max(0, position - reach), min(kept_count, position + reach + 1)
                for index in range(start, stop):
                    if index != position:
                        hidden += model.inputs[kept_ids[index]]
                if model.uses_mean:
                    hidden /= stop - start
                else:
                    weight /= stop - start
            for sample in range(model.negative_count + 1):
                word = kept_ids[position]
                if sample:
                    counter += 1
                    bits = generate_random_bits(key, counter)
                    slot = reduce_to_range(bits, model.cumulative_noise[-1])
                    word = np.searchsorted(model.cumulative_noise, slot, side="right")
                    if word == kept_ids[position]:
                        continue
                output = model.outputs[word]
                score = 0.0
                for column in range(len(vector)):
                    score += hidden[column] * output[column]
                error = (sample == 0) - 0.5 * (1 + math.tanh(score / 2))
                step = np.float32(weight * learning_rate * error)
                for column in range(len(vector)):
                    vector[column] += step * output[column]
