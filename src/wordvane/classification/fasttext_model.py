"""Prediction with a supervised fastText model, for each of its four losses."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.classifier import Classifier
from wordvane.classification.examples import LABEL_PREFIX
from wordvane.classification.fasttext_dictionary import (
    average_rows,
    build_dictionary,
    find_input_rows,
)
from wordvane.exceptions import FileError, SettingError
from wordvane.formats.fasttext_file import FastTextFile, Loss
from wordvane.utils.arrays import as_readonly
from wordvane.utils.jit import inline_kernel, kernel
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word

# fastText looks sigmoids up in a table of this many steps, and saturates them beyond the limit.
_SIGMOID_STEP_COUNT = 512
_SIGMOID_LIMIT = 8
_SOFTMAX, _HIERARCHICAL_SOFTMAX = int(Loss.SOFTMAX), int(Loss.HS)


class FastTextModel:
    """The forward pass of a supervised fastText model.

    Attributes:
        file: The model's arguments, dictionary entries and matrices.
        dictionary: The lookup tables.
    """

    def __init__(self, file: FastTextFile) -> None:
        if not file.labels or file.arguments.loss not in Loss:
            raise FileError(
                f"the fastText model is corrupt: it has {len(file.labels)} labels "
                f"and loss {file.arguments.loss}"
            )
        self.file = file
        self.dictionary = build_dictionary(
            file.arguments, file.words, file.labels, file.pruning_index
        )
        self._children = build_huffman_tree(file.counts[len(file.words) :])

    def compute_hidden(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Compute fastText's sentence vectors, of shape (text_count, dimensions)."""
        return average_rows(self.file.input_matrix, find_input_rows(self.dictionary, texts))

    def compute_probabilities(
        self, texts: Sequence[str], epsilon: float = 0.0
    ) -> NDArray[np.float64]:
        """Compute the probabilities, of shape (text_count, label_count).

        Args:
            texts: The texts.
            epsilon: What to add to each probability, or to each factor of a hierarchical softmax.
        """
        return _compute_output(
            self.compute_hidden(texts),
            as_readonly(self.file.output_matrix),
            int(self.file.arguments.loss),
            self._children,
            epsilon,
        )

    def save(self, path: PathLike, classifier: Classifier) -> None:
        """Write the model in fastText's format."""
        if os.fspath(path).lower().endswith(".safetensors"):
            raise SettingError(f"cannot write {path}: a fastText model is saved as .bin or .ftz")
        self.file.save(path)


def make_fasttext_classifier(file: FastTextFile) -> Classifier:
    """Wrap a supervised model. One with the one-vs-all loss is multi-label."""
    return Classifier(
        labels=tuple(decode_word(label).removeprefix(LABEL_PREFIX) for label in file.labels),
        is_multilabel=file.arguments.loss == Loss.OVA,
        model=FastTextModel(file),
    )


def build_huffman_tree(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Build the tree of the hierarchical softmax, breaking ties as fastText does.

    Args:
        counts: The frequencies of the labels, in descending order. Label i is node i.

    Returns:
        The left and right child of each inner node, of shape (label_count - 1, 2). Inner node i is
        node `label_count + i`, and the last is the root.
    """
    weights, children = counts.tolist(), []
    next_leaf, next_inner = len(counts) - 1, len(counts)
    for _ in range(2 * len(counts) - 2):
        has_inner = next_inner < len(weights)
        if next_leaf >= 0 and (not has_inner or weights[next_leaf] < weights[next_inner]):
            children.append(next_leaf)
            next_leaf -= 1
        else:
            children.append(next_inner)
            next_inner += 1
        if len(children) % 2 == 0:
            weights.append(weights[children[-2]] + weights[children[-1]])
    return np.array(children, np.int64).reshape(-1, 2)


@inline_kernel
def compute_logit(
    output_matrix: NDArray[np.float32], row: int, hidden: NDArray[np.float32]
) -> np.float32:
    """Multiply one row of `output_matrix` by `hidden`."""
    logit = np.float32(0)
    for column in range(len(hidden)):
        logit += output_matrix[row, column] * hidden[column]
    return logit


@inline_kernel
def compute_softmax(
    output_matrix: NDArray[np.float32], hidden: NDArray[np.float32], output: NDArray[np.float64]
) -> None:
    """Write the probability of each label to `output`."""
    max_logit, total = -np.inf, 0.0
    for label in range(len(output)):
        output[label] = compute_logit(output_matrix, label, hidden)
        max_logit = max(max_logit, output[label])
    for label in range(len(output)):
        output[label] = np.exp(np.float32(output[label] - max_logit))
        total += output[label]
    for label in range(len(output)):
        output[label] /= total


@inline_kernel
def _compute_tabulated_sigmoid(logit: np.float32) -> float:
    if abs(logit) > _SIGMOID_LIMIT:
        return 1.0 if logit > 0 else 0.0
    step = 2 * _SIGMOID_LIMIT / _SIGMOID_STEP_COUNT
    rounded = np.floor((logit + np.float32(_SIGMOID_LIMIT)) / step) * step - _SIGMOID_LIMIT
    return float(1 / (1 + np.exp(-rounded)))


@kernel
def _compute_output(
    hidden: NDArray[np.float32],
    output_matrix: NDArray[np.float32],
    loss: int,
    children: NDArray[np.int64],
    epsilon: float,
) -> NDArray[np.float64]:
    label_count = len(output_matrix)
    probabilities = np.empty((len(hidden), label_count))
    nodes = np.ones(2 * label_count - 1)
    for line in range(len(hidden)):
        vector, output = hidden[line], probabilities[line]
        if loss == _HIERARCHICAL_SOFTMAX:
            for inner in range(label_count - 2, -1, -1):
                right = 1 / (1 + np.exp(-compute_logit(output_matrix, inner, vector)))
                nodes[children[inner, 0]] = nodes[label_count + inner] * (1 - right + epsilon)
                nodes[children[inner, 1]] = nodes[label_count + inner] * (right + epsilon)
            for label in range(label_count):
                output[label] = nodes[label]
            continue
        if loss == _SOFTMAX:
            compute_softmax(output_matrix, vector, output)
        for label in range(label_count):
            if loss != _SOFTMAX:
                logit = compute_logit(output_matrix, label, vector)
                output[label] = _compute_tabulated_sigmoid(logit)
            output[label] += epsilon
    return probabilities
