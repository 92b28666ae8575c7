"""One-vs-rest linear SVMs with the squared hinge loss, by dual coordinate descent.

The method is that of Hsieh et al. (2008). Sixteen labels are solved at once, so that a feature's
weights are one cache line and one SIMD vector. Such label groups are independent of each other,
which makes the result the same on any number of threads.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.numerics.simd import (
    LANE_WIDTH,
    Lanes,
    load_row,
    make_lanes,
    make_zero_row,
    prefetch_row,
    store_row,
)
from wordvane.utils.arrays import allocate_aligned_zeros, as_readonly
from wordvane.utils.batching import ceil_divide
from wordvane.utils.jit import inline_kernel, kernel

GROUP_SIZE = LANE_WIDTH
_LANES = make_lanes(GROUP_SIZE)
_MAX_EPOCHS = 100
# An example that every label classifies with this margin is skipped in the next epoch.
_SKIP_MARGIN = 1.1
_PREFETCH_DISTANCE = 16


class SparseRows(NamedTuple):
    """A CSR matrix of features, with a row per text."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]


# The arrays of a `SparseRows`. The metadata is the index of each row's example.
type FeatureBlock = Block[NDArray[np.int64]]


def allocate_weights(feature_count: int, label_count: int) -> NDArray[np.float32]:
    """Allocate zeros of shape (group_count, feature_count, GROUP_SIZE), aligned to cache lines."""
    group_count = ceil_divide(label_count, GROUP_SIZE)
    weights = allocate_aligned_zeros(group_count * feature_count, GROUP_SIZE)
    return weights.reshape(group_count, feature_count, GROUP_SIZE)


def fit_label_group(
    blocks: Sequence[FeatureBlock],
    targets: NDArray[np.bool_],
    is_training: NDArray[np.bool_],
    weights: NDArray[np.float32],
    *,
    cost: float,
    tolerance: float,
    seed: int,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Fit the SVMs of up to `GROUP_SIZE` labels.

    Args:
        blocks: The features of all examples. Each block should be a random sample.
        targets: Whether each example has each label, of shape (example_count, label_count).
        is_training: A mask of the examples to fit.
        weights: Zeros of shape (feature_count, GROUP_SIZE), which receive the result.
        cost: The weight of the loss relative to the L2 penalty, usually called C.
        tolerance: Stop after an epoch that improves the dual objective by less than this fraction.
        seed: The seed of the order of the examples.
        is_cancelled: Returns True if the result is no longer needed.
    """
    rng = np.random.default_rng(seed)
    duals = np.zeros(targets.shape, np.float32)
    is_skipped = np.zeros(len(targets), bool)
    objective = 0.0
    for _ in range(_MAX_EPOCHS):
        gain = 0.0
        for block_index in rng.permutation(len(blocks)):
            if is_cancelled():
                return
            block = blocks[block_index]
            examples = block.metadata
            rows = rng.permutation(np.flatnonzero(is_training[examples]))
            features = SparseRows(*block.load_arrays())
            gain += _update_rows(
                features, rows, examples, targets, 0.5 / cost, duals, is_skipped, weights, _LANES
            )
        objective += gain
        if gain <= tolerance * objective:
            return


def compute_scores(features: SparseRows, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Multiply `features` by `weights`, of shape (group_count, feature_count, GROUP_SIZE).

    Returns:
        Scores of shape (text_count, group_count * GROUP_SIZE).
    """
    row_count, group_count = len(features.offsets) - 1, len(weights)
    scores = np.empty((row_count * group_count, GROUP_SIZE), np.float32)
    # Spilled blocks are read-only, and a writable array would need a second compilation.
    offsets, columns, values = features
    _multiply_rows(
        as_readonly(offsets), as_readonly(columns), as_readonly(values), weights, scores, _LANES
    )
    return scores.reshape(row_count, group_count * GROUP_SIZE)


@inline_kernel
def _score_row(
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    weights: NDArray[np.float32],
    scores: NDArray[np.float32],
    score_index: int,
    lanes: Lanes,
) -> None:
    total = make_zero_row(weights, lanes)
    for entry in range(len(columns)):
        prefetch_row(weights, columns[min(entry + _PREFETCH_DISTANCE, len(columns) - 1)], lanes)
        total = total + values[entry] * load_row(weights, columns[entry], lanes)
    store_row(scores, score_index, total)


@kernel
def _multiply_rows(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    weights: NDArray[np.float32],
    scores: NDArray[np.float32],
    lanes: Lanes,
) -> None:
    for group in range(len(weights)):
        for row in range(len(offsets) - 1):
            entries = slice(offsets[row], offsets[row + 1])
            index = row * len(weights) + group
            _score_row(columns[entries], values[entries], weights[group], scores, index, lanes)


@kernel
def _update_rows(
    features: SparseRows,
    rows: NDArray[np.int64],
    examples: NDArray[np.int64],
    targets: NDArray[np.bool_],
    diagonal: float,
    duals: NDArray[np.float32],
    is_skipped: NDArray[np.bool_],
    weights: NDArray[np.float32],
    lanes: Lanes,
) -> float:
    """Optimize the dual variables of each of `rows` in turn, and return the objective's gain."""
    scores = np.zeros((1, GROUP_SIZE), np.float32)
    steps = np.zeros((1, GROUP_SIZE), np.float32)
    total_gain = 0.0
    for row in rows:
        example = examples[row]
        if is_skipped[example]:
            is_skipped[example] = False
            continue
        entries = slice(features.offsets[row], features.offsets[row + 1])
        columns, values = features.columns[entries], features.values[entries]
        _score_row(columns, values, weights, scores, 0, lanes)
        squared_norm = np.float32(0)
        for entry in range(len(values)):
            squared_norm += values[entry] * values[entry]
        curvature = squared_norm + diagonal
        gain, min_margin = 0.0, np.inf
        for label in range(targets.shape[1]):
            sign = 1.0 if targets[example, label] else -1.0
            margin, dual = sign * scores[0, label], duals[example, label]
            gradient = margin - 1 + diagonal * dual
            change = max(-gradient / curvature, -dual)
            duals[example, label] = dual + change
            steps[0, label] = sign * change
            gain -= change * (gradient + 0.5 * curvature * change)
            min_margin = min(min_margin, margin)
        if gain > 0:
            total_gain += gain
            step = load_row(steps, 0, lanes)
            for entry in range(len(columns)):
                updated = load_row(weights, columns[entry], lanes) + values[entry] * step
                store_row(weights, columns[entry], updated)
        else:
            is_skipped[example] = min_margin > _SKIP_MARGIN
    return total_gain
