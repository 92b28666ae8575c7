"""The four phases of a CBOW round, which `cbow` describes.

Sums over windows are differences of running sums, so their cost is independent of the window size.
The running sums are in a ring buffer, whose length is a power of two above twice the window size.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import (
    LANE_WIDTH,
    load_row,
    make_zero_row,
    prefetch_for_write,
    prefetch_item,
    store_row,
    to_int64,
)
from wordvane.training.sgd.block_scheduler import PartitionLayout, get_partition
from wordvane.training.sgd.negative_sampling import (
    MinibatchQueue,
    NegativeSamplingTables,
    stage_example,
    submit_minibatch,
)
from wordvane.training.sgd.phase_scheduler import PhaseState, acquire_next_task
from wordvane.training.sgd.sampling import (
    FIRST_INDEX,
    LAST_INDEX,
    ROW,
    WindowSampler,
    derive_subkey,
    fill_windows,
)
from wordvane.utils.jit import inline_kernel, standalone_kernel

PHASES_PER_ROUND = 4
# As in word2vec, each context word receives the full gradient, but only up to this context size.
_MAX_FULL_GRADIENT_WORDS = 10
_PREFETCH_DISTANCE = 6
# Rows are processed one SIMD vector at a time, so the kernels serve any number of dimensions.
_ONE_VECTOR = (0,)
# The column of a token's row in the buffer, which follows those that `fill_windows` writes.
_SLOT = 3


class CbowChunk(NamedTuple):
    """The input and the results of one training step.

    Attributes:
        token_ids: The word ids and sentence separators.
        segment_length: The number of ids in a segment. No window spans two segments.
        sampling_key: The random key of subsampling and of the window sizes.
        negatives_key: The random key of the negatives.
        max_batch_size: The number of examples that share their negatives.
        learning_rate: The step size.
        max_occurrences: The updates to a word with more occurrences in a round are scaled down.
        totals: Each partition's summed loss and number of examples.
    """

    token_ids: NDArray[np.int32]
    segment_length: int
    sampling_key: int
    negatives_key: int
    max_batch_size: int
    learning_rate: np.float32
    max_occurrences: np.float32
    totals: NDArray[np.float64]


class CbowSegments(NamedTuple):
    """The tokens of the current round. Each segment has a fixed range of slots in the buffer.

    Attributes:
        windows: For each segment, its tokens in text order: their windows and their slots.
        slot_rows: The table row of each slot's word.
        offsets: In segment s, partition p has the slots from offsets[s, p] to offsets[s, p + 1].
            Tokens without a context are in an extra partition, which is not trained.
    """

    windows: NDArray[np.int32]
    slot_rows: NDArray[np.int32]
    offsets: NDArray[np.int32]

    @classmethod
    def allocate(cls, segment_count: int, segment_length: int) -> Self:
        """Allocate for as many partitions as segments."""
        return cls(
            windows=np.zeros((segment_count, segment_length, _SLOT + 1), np.int32),
            slot_rows=np.zeros(segment_count * segment_length + _PREFETCH_DISTANCE, np.int32),
            # The unused columns prevent false sharing.
            offsets=np.zeros((segment_count, segment_count + 2 + LANE_WIDTH), np.int32),
        )


@standalone_kernel
def train_phases(
    inputs: NDArray[np.float32],
    occurrence_counts: NDArray[np.float32],
    tables: NegativeSamplingTables,
    chunk: CbowChunk,
    segments: CbowSegments,
    sampler: WindowSampler,
    layout: PartitionLayout,
    state: PhaseState,
    preferred_task: int,
    queue: MinibatchQueue,
    ring: NDArray[np.float32],
) -> None:
    """Run tasks until none is ready. `tables.inputs` is the buffer."""
    buffer, partition_count = tables.inputs, layout.partition_count
    window, finished_count = min(sampler.window, chunk.segment_length), to_int64(0)
    while True:
        task = acquire_next_task(state, preferred_task, finished_count)
        if task < 0:
            return
        phase, index = task // partition_count % PHASES_PER_ROUND, task % partition_count
        position = task // (partition_count * PHASES_PER_ROUND) * partition_count + index
        windows, offsets = segments.windows[index], segments.offsets[index]
        if phase == 0:
            start = position * chunk.segment_length
            token_ids = chunk.token_ids[start : start + chunk.segment_length]
            key = derive_subkey(chunk.sampling_key, position)
            count = fill_windows(token_ids, sampler, key, windows)
            first_slot = index * chunk.segment_length
            _assign_slots(windows, count, layout, first_slot, offsets, segments.slot_rows)
            _average_contexts(inputs, windows, count, window, ring, buffer)
        elif phase == 1:
            key = derive_subkey(chunk.negatives_key, position)
            _train_outputs(tables, chunk, segments, index, key, queue, occurrence_counts)
        elif phase == 2:
            count = offsets[partition_count + 1] - offsets[0]
            _sum_gradients(windows, count, window, ring, buffer)
        else:
            _update_inputs(
                inputs, tables, segments, index, occurrence_counts, chunk.max_occurrences
            )
        finished_count = to_int64(1)


@inline_kernel
def _assign_slots(
    windows: NDArray[np.int32],
    count: int,
    layout: PartitionLayout,
    first_slot: int,
    offsets: NDArray[np.int32],
    slot_rows: NDArray[np.int32],
) -> None:
    """Sort a segment's tokens by partition, with a counting sort."""
    for partition in range(layout.partition_count + 2):
        offsets[partition] = 0
    for token in range(count):
        has_context = windows[token, FIRST_INDEX] < windows[token, LAST_INDEX]
        partition = get_partition(layout, windows[token, ROW])
        # Until the slot is known, its column holds the partition.
        windows[token, _SLOT] = partition if has_context else layout.partition_count
        offsets[np.uint32(windows[token, _SLOT])] += 1
    for partition in range(layout.partition_count + 2):
        first_slot += offsets[partition]
        offsets[partition] = first_slot
    for token in range(count - 1, -1, -1):
        partition_index = np.uint32(windows[token, _SLOT])
        offsets[partition_index] -= 1
        windows[token, _SLOT] = offsets[partition_index]
        slot_rows[np.uint32(offsets[partition_index])] = windows[token, ROW]


@inline_kernel
def _average_contexts(
    inputs: NDArray[np.float32],
    windows: NDArray[np.int32],
    count: int,
    window: int,
    ring: NDArray[np.float32],
    buffer: NDArray[np.float32],
) -> None:
    """Store each token's mean context vector. Entry t of `ring` sums the first t input rows."""
    mask, width, summed_count = len(ring) - 1, ring.shape[1], 0
    for column in range(0, width, LANE_WIDTH):
        store_row(ring, (0, column), make_zero_row(ring, _ONE_VECTOR))
    for token in range(count):
        while summed_count < min(count, token + window + 1):
            row = windows[summed_count, ROW]
            upcoming = min(summed_count + _PREFETCH_DISTANCE, count - 1)
            upcoming_row, upcoming_slot = windows[upcoming, ROW], windows[summed_count, _SLOT]
            for column in range(0, width, LANE_WIDTH):
                prefetch_item(inputs, (upcoming_row, column))
                prefetch_for_write(buffer, (upcoming_slot, column))
                total = load_row(ring, (summed_count & mask, column), _ONE_VECTOR)
                total = total + load_row(inputs, (row, column), _ONE_VECTOR)
                store_row(ring, (summed_count + 1 & mask, column), total)
            summed_count += 1
        first, last = windows[token, FIRST_INDEX], windows[token, LAST_INDEX]
        row, slot = windows[token, ROW], windows[token, _SLOT]
        weight = np.float32(last > first) / np.float32(max(1, last - first))
        for column in range(0, width, LANE_WIDTH):
            total = load_row(ring, (last + 1 & mask, column), _ONE_VECTOR)
            total = total - load_row(ring, (first & mask, column), _ONE_VECTOR)
            total = total - load_row(inputs, (row, column), _ONE_VECTOR)
            store_row(buffer, (slot, column), weight * total)


@inline_kernel
def _train_outputs(
    tables: NegativeSamplingTables,
    chunk: CbowChunk,
    segments: CbowSegments,
    partition: int,
    key: np.int64,
    queue: MinibatchQueue,
    occurrence_counts: NDArray[np.float32],
) -> None:
    """Train a partition's output rows, count its words, and store its tokens' gradients."""
    _, slot_rows, offsets = segments
    segment, slot = 0, to_int64(offsets[0, partition])
    loss, example_count, batch_index, batch_size = 0.0, 0, to_int64(0), to_int64(1)
    # The last minibatch is empty, which empties the queue.
    while batch_size > 0:
        batch_size = to_int64(0)
        while batch_size < chunk.max_batch_size and segment < len(offsets):
            if slot < offsets[segment, partition + 1]:
                row = slot_rows[np.uint64(slot)]
                occurrence_counts[np.uint32(row)] += 1
                stage_example(queue.records, batch_size, slot, row)
                batch_size, slot = batch_size + 1, slot + 1
            else:
                segment += 1
                slot = to_int64(offsets[min(segment, len(offsets) - 1), partition])
        loss += submit_minibatch(
            queue, tables, batch_size, partition, key, batch_index, chunk.learning_rate
        )
        example_count += batch_size
        batch_index += 1
    chunk.totals[partition, 0] += loss
    chunk.totals[partition, 1] += example_count


@inline_kernel
def _sum_gradients(
    windows: NDArray[np.int32],
    count: int,
    window: int,
    ring: NDArray[np.float32],
    buffer: NDArray[np.float32],
) -> None:
    """Store each token's update. `ring` holds the differences between adjacent tokens' sums."""
    mask, width, added_count = len(ring) - 1, ring.shape[1], to_int64(0)
    zero = make_zero_row(ring, _ONE_VECTOR)
    for entry in range(len(ring)):
        for column in range(0, width, LANE_WIDTH):
            store_row(ring, (entry, column), zero)
    for token in range(count):
        while added_count < min(count, token + window + 1):
            first, last = windows[added_count, FIRST_INDEX], windows[added_count, LAST_INDEX]
            slot, scale = windows[added_count, _SLOT], _get_gradient_scale(windows, added_count)
            upcoming_slot = windows[min(added_count + _PREFETCH_DISTANCE, count - 1), _SLOT]
            for column in range(0, width, LANE_WIDTH):
                prefetch_for_write(buffer, (upcoming_slot, column))
                gradient = scale * load_row(buffer, (slot, column), _ONE_VECTOR)
                start, stop = (first & mask, column), (last + 1 & mask, column)
                store_row(ring, start, load_row(ring, start, _ONE_VECTOR) + gradient)
                store_row(ring, stop, load_row(ring, stop, _ONE_VECTOR) - gradient)
            added_count += 1
        slot, scale = windows[token, _SLOT], _get_gradient_scale(windows, token)
        for column in range(0, width, LANE_WIDTH):
            current, following = (token & mask, column), (token + 1 & mask, column)
            total = load_row(ring, current, _ONE_VECTOR)
            store_row(ring, current, zero)
            store_row(ring, following, load_row(ring, following, _ONE_VECTOR) + total)
            own_gradient = scale * load_row(buffer, (slot, column), _ONE_VECTOR)
            store_row(buffer, (slot, column), total - own_gradient)


@inline_kernel
def _get_gradient_scale(windows: NDArray[np.int32], token: int) -> np.float32:
    context_size = windows[token, LAST_INDEX] - windows[token, FIRST_INDEX]
    divisor = np.float32(max(context_size, _MAX_FULL_GRADIENT_WORDS))
    return np.float32(_MAX_FULL_GRADIENT_WORDS) / divisor


@inline_kernel
def _update_inputs(
    inputs: NDArray[np.float32],
    tables: NegativeSamplingTables,
    segments: CbowSegments,
    partition: int,
    occurrence_counts: NDArray[np.float32],
    max_occurrences: np.float32,
) -> None:
    """Add the updates of a partition's tokens to their input rows, and reset their counts."""
    _, slot_rows, offsets = segments
    buffer = tables.inputs
    for segment in range(len(offsets)):
        stop, next_segment = offsets[segment, partition + 1], min(segment + 1, len(offsets) - 1)
        for slot in range(offsets[segment, partition], stop):
            upcoming = slot + _PREFETCH_DISTANCE
            if upcoming >= stop:
                upcoming += offsets[next_segment, partition] - stop
            row, upcoming_row = np.uint32(slot_rows[slot]), slot_rows[upcoming]
            damping = min(np.float32(1), max_occurrences / occurrence_counts[row])
            scale = tables.input_scales[row] * damping
            for column in range(0, inputs.shape[1], LANE_WIDTH):
                prefetch_item(buffer, (upcoming, column))
                prefetch_for_write(inputs, (upcoming_row, column))
                update = scale * load_row(buffer, (slot, column), _ONE_VECTOR)
                store_row(
                    inputs, (row, column), load_row(inputs, (row, column), _ONE_VECTOR) + update
                )
    for segment in range(len(offsets)):
        for slot in range(offsets[segment, partition], offsets[segment, partition + 1]):
            occurrence_counts[np.uint32(slot_rows[slot])] = 0
