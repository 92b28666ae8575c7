"""The negative sampling update, shared by skip-gram, CBOW and fastText.

A minibatch of examples shares its negatives, so their rows are loaded once and the update is bound
by arithmetic rather than by memory latency. The arithmetic is in `microkernel`, which kernels call
by its address. They are therefore compiled once, for any number of dimensions.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import call_function_pointer, prefetch_item
from wordvane.training.sgd.microkernel_layout import (
    INPUTS_COLUMN,
    MAX_BATCH_SIZE,
    NEGATIVES_COLUMN,
    SIZE_COLUMN,
    TARGETS_COLUMN,
    MicrokernelConfig,
)
from wordvane.training.sgd.sampling import generate_random_bits, reduce_to_range
from wordvane.utils.arrays import allocate_aligned_zeros
from wordvane.utils.jit import inline_kernel
from wordvane.utils.object_cache import get_target_cpu, load_function

_PENDING, _STAGED = 0, 1


class MinibatchQueue(NamedTuple):
    """One thread's two minibatches: the staged one is prefetched while the pending one is trained.

    Attributes:
        microkernel: The address of the compiled update.
        records: The pending and the staged minibatch, laid out as in `microkernel_layout`.
        errors: The microkernel's scratch matrix.
    """

    microkernel: int
    records: NDArray[np.int32]
    errors: NDArray[np.float32]


class NegativeSamplingTables(NamedTuple):
    """The arrays that an update reads and writes.

    Attributes:
        inputs: The examples' hidden vectors.
        outputs: The output weights.
        input_scales: The factor on the updates to each row of `inputs`.
        noise_table: The rows of `outputs` from which negatives are sampled, for each partition.
    """

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    input_scales: NDArray[np.float32]
    noise_table: NDArray[np.int32]


def allocate_queue(config: MicrokernelConfig) -> MinibatchQueue:
    """Allocate an empty queue, and compile its microkernel if necessary."""
    # Each allocation has an unused last row, which prevents false sharing between threads.
    return MinibatchQueue(
        microkernel=_load_microkernel(config),
        records=allocate_aligned_zeros(3, NEGATIVES_COLUMN + config.negative_count, np.int32)[:-1],
        errors=allocate_aligned_zeros(config.negative_count + 2, MAX_BATCH_SIZE)[:-1],
    )


@functools.cache
def _load_microkernel(config: MicrokernelConfig) -> int:
    def build_modules() -> list[str]:
        from wordvane.training.sgd.microkernel import build_microkernel

        _, features = get_target_cpu()
        return [build_microkernel(config, vector_width=16 if "+avx512f" in features else 8)]

    return load_function(f"{__name__}.microkernel", config, build_modules)


@inline_kernel
def stage_example(records: NDArray[np.int32], slot: int, input_row: int, target: int) -> None:
    """Put an example in a slot of the staged minibatch."""
    records[_STAGED, np.uint64(INPUTS_COLUMN + slot)] = input_row
    records[_STAGED, np.uint64(TARGETS_COLUMN + slot)] = target


@inline_kernel
def submit_minibatch(
    queue: MinibatchQueue,
    tables: NegativeSamplingTables,
    batch_size: int,
    partition: int,
    key: np.int64,
    batch_index: int,
    learning_rate: np.float32,
) -> float:
    """Train the pending minibatch, replace it with the staged one, and return the summed loss.

    Args:
        queue: This thread's minibatches.
        tables: The weights, which are updated in place.
        batch_size: The number of staged examples. Submit 0 to empty the queue.
        partition: The partition from which the staged minibatch's negatives are sampled.
        key: The random key of a sequence of minibatches.
        batch_index: The staged minibatch's position in that sequence.
        learning_rate: The step size.
    """
    microkernel, records, errors = queue
    inputs, outputs, input_scales, noise_table = tables
    records[_STAGED, SIZE_COLUMN] = batch_size
    negative_count, slot_count = records.shape[1] - NEGATIVES_COLUMN, noise_table.shape[1]
    for index in range(negative_count):
        counter = batch_index * negative_count + index
        slot = reduce_to_range(generate_random_bits(key, counter), slot_count)
        records[_STAGED, NEGATIVES_COLUMN + index] = noise_table[
            np.uint64(partition), np.uint64(slot)
        ]
        next_slot = reduce_to_range(generate_random_bits(key, counter + negative_count), slot_count)
        prefetch_item(noise_table, (partition, next_slot))
    loss, pending_size = 0.0, records[_PENDING, SIZE_COLUMN]
    if pending_size > 0:
        # Examples with the same target all take the same step, so repeats lower the learning rate.
        seen_bits, distinct_count = 0, 0
        for index in range(pending_size):
            bit = 1 << (records[_PENDING, TARGETS_COLUMN + index] & 63)
            distinct_count += seen_bits & bit == 0
            seen_bits |= bit
        rate = learning_rate * np.float32(min(1.0, 2 * distinct_count / pending_size))
        loss = call_function_pointer(
            microkernel, (inputs, outputs, input_scales, records, errors, rate)
        )
    for index in range(records.shape[1]):
        records[_PENDING, index] = records[_STAGED, index]
    return loss
