"""A block schedule with which threads update one model deterministically and without races.

Words are split into P partitions by id. Block (i, j) contains the examples whose input word is in
partition i and whose output word is in partition j. Round r consists of the blocks (i, i xor r),
which share no row. A block starts as soon as its two partitions have completed the previous round,
so there is no barrier between rounds, yet the updates to each row have a fixed order. The result
depends on P and the seed, but not on the number of threads.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import atomic_load, compare_and_swap
from wordvane.training.sgd.phase_scheduler import PhaseState
from wordvane.utils.batching import ceil_divide, pop_each
from wordvane.utils.jit import inline_kernel, standalone_kernel
from wordvane.utils.parallel import parallel_map

# Negatives are sampled within a partition, so it must be representative of the vocabulary.
_MIN_WORDS_PER_PARTITION = 128
_RECIPROCAL_BITS = 56
# A thread that finds no block ready polls this many partitions, which takes about as long as one
# block, and then sleeps: the thread that it waits for may need its core.
_POLLS_BEFORE_SLEEP = 200_000
_SLEEP_SECONDS = 2e-4
_PARTITION_COUNT_BY_MIN_TOKENS = {400_000_000: 64, 15_000_000: 32, 4_000_000: 16, 400_000: 8, 0: 4}
# A partition occupies whole cache lines, even in a table with one float32 per row.
_ROW_ALIGNMENT = 16


class PartitionLayout(NamedTuple):
    """The assignment of words to partitions and to rows of the weight tables.

    Words are assigned in serpentine order, which balances the partitions' token counts. The rows
    of a partition are contiguous, so a block uses all cache sets and few memory pages.

    Attributes:
        word_count: The vocabulary size.
        partition_count: A power of two.
        rows_per_partition: The number of rows in each partition, including padding.
        reciprocal: 1 / `rows_per_partition` in fixed point, which saves kernels a division.
    """

    word_count: int
    partition_count: int
    rows_per_partition: int
    reciprocal: int

    @classmethod
    def from_counts(cls, word_counts: NDArray[np.integer]) -> Self:
        """Choose the layout for a vocabulary with these token frequencies."""
        word_count, token_count = len(word_counts), word_counts.sum()
        limit_by_tokens = next(
            limit
            for min_tokens, limit in _PARTITION_COUNT_BY_MIN_TOKENS.items()
            if token_count >= min_tokens
        )
        limit_by_words = 1 << max(0, (word_count // _MIN_WORDS_PER_PARTITION).bit_length() - 1)
        partition_count = min(limit_by_tokens, limit_by_words)
        row_count = ceil_divide(word_count, _ROW_ALIGNMENT * partition_count) * _ROW_ALIGNMENT
        return cls(
            word_count=word_count,
            partition_count=partition_count,
            rows_per_partition=row_count,
            reciprocal=ceil_divide(1 << _RECIPROCAL_BITS, row_count),
        )

    def compute_word_rows(self) -> NDArray[np.int32]:
        """Return the table row of each word id."""
        word_ids = np.arange(self.word_count, dtype=np.int32)
        offsets, partitions = np.divmod(word_ids, self.partition_count)
        partitions ^= offsets % 2 * (self.partition_count - 1)
        return np.asarray(partitions * self.rows_per_partition + offsets)

    def scatter_to_rows[T: np.generic](self, word_values: NDArray[T]) -> NDArray[T]:
        """Reorder values from word id order to table row order, with zeros in padding rows."""
        row_count = self.partition_count * self.rows_per_partition
        row_values = np.zeros((row_count, *word_values.shape[1:]), word_values.dtype)
        row_values[self.compute_word_rows()] = word_values
        return row_values


@inline_kernel
def get_partition(layout: PartitionLayout, row: int) -> int:
    """Return the partition that contains a table row."""
    return (row * layout.reciprocal) >> _RECIPROCAL_BITS


class BlockedPairs(NamedTuple):
    """Unordered pairs of table rows, sorted by block.

    Block (i, j) has the index b = i * P + j and contains pairs[offsets[b]:offsets[b + 1]].
    """

    offsets: NDArray[np.int64]
    pairs: NDArray[np.int32]


class SchedulerState(NamedTuple):
    """The state shared by the threads that train one chunk.

    Attributes:
        counters: For each input partition, twice the number of its completed rounds, plus 1 while
            a thread is training it.
        round_mask: In round r, input partition i is paired with i xor r xor `round_mask`.
        losses: The summed loss of each input partition.
    """

    counters: NDArray[np.int64]
    round_mask: int
    losses: NDArray[np.float64]

    def is_finished(self) -> bool:
        """Return whether every block has been acquired."""
        return bool(self.counters.min() >= 2 * len(self.counters) - 1)

    def cancel(self) -> None:
        """Make every thread stop after its current block."""
        self.counters[:] = 2 * len(self.counters)


class BlockScheduler:
    """A runner of training tasks on at most one thread per partition."""

    def __init__(self, partition_count: int, worker_count: int) -> None:
        self.partition_count = partition_count
        self.worker_count = min(worker_count, partition_count)

    def run_blocks(self, train_blocks: Callable[[SchedulerState, int], object], key: int) -> float:
        """Train every block of a chunk and return the summed loss.

        Args:
            train_blocks: Called on each thread, with the worker's index. It trains blocks until
                `acquire_next_block` returns -1.
            key: The random key that selects the order of the rounds.
        """
        state = SchedulerState(
            counters=np.zeros(self.partition_count, np.int64),
            round_mask=key % self.partition_count,
            losses=np.zeros(self.partition_count),
        )
        self.run_until_finished(lambda worker_index: train_blocks(state, worker_index), state)
        return math.fsum(state.losses.tolist())

    def run_until_finished(
        self, run_ready_tasks: Callable[[int], object], state: SchedulerState | PhaseState
    ) -> None:
        """Call `run_ready_tasks(worker_index)` on each thread, repeatedly, until none is left."""

        def run_worker(worker_index: int) -> None:
            try:
                run_ready_tasks(worker_index)
                while not state.is_finished():
                    time.sleep(_SLEEP_SECONDS)
                    run_ready_tasks(worker_index)
            except BaseException:
                # Otherwise the other threads would wait forever for this thread's task.
                state.cancel()
                raise

        self.map_tasks(run_worker, range(self.worker_count))

    def map_tasks[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Apply `function` to the items in parallel and return the results in order."""
        return list(parallel_map(function, items, self.worker_count))

    def run_on_workers(self, function: Callable[[int, int], object]) -> None:
        """Call `function(worker_index, worker_count)` once per worker, in parallel."""
        self.map_tasks(lambda index: function(index, self.worker_count), range(self.worker_count))

    def map_in_batches[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply `function` lazily, one item per worker at a time, so it never delays a block."""
        for batch in itertools.batched(items, self.worker_count, strict=False):
            yield from pop_each(self.map_tasks(function, batch))


@inline_kernel
def acquire_next_block(state: SchedulerState, finished_block: int, loss: float) -> int:
    """Release a finished block and acquire the ready block of the earliest round.

    Args:
        state: The state shared between threads.
        finished_block: The block that this thread has just trained, or -1 on the first call.
        loss: The summed loss of `finished_block`.

    Returns:
        A block index, or -1 if no block is ready.
    """
    counters, partition_count = state.counters, len(state.counters)
    last_partition = max(finished_block, 0) // partition_count
    if finished_block >= 0:
        state.losses[last_partition] += loss
        last_counter = atomic_load(counters, last_partition)
        compare_and_swap(counters, last_partition, last_counter, last_counter + (last_counter & 1))
    for _ in range(_POLLS_BEFORE_SLEEP // partition_count):
        selected, min_counter, has_pending = -1, 2 * partition_count, False
        for offset in range(partition_count):
            # Ties go to the last partition, whose rows are still in the cache.
            partition = last_partition ^ offset
            counter = atomic_load(counters, partition)
            has_pending |= counter < 2 * partition_count - 1
            if counter & 1 == 0 and counter < min_counter:
                # The input partition that used the same output partition in the previous round.
                predecessor = partition ^ (counter // 2) ^ max(counter // 2 - 1, 0)
                if atomic_load(counters, predecessor) >= counter:
                    selected, min_counter = partition, counter
        if selected >= 0 and compare_and_swap(counters, selected, min_counter, min_counter + 1):
            return selected * partition_count + (selected ^ (min_counter // 2) ^ state.round_mask)
        if not has_pending:
            break
    return -1


@inline_kernel
def get_pair_range(
    offsets: NDArray[np.int64], block: int, partition_count: int, input_column: int
) -> tuple[int, int]:
    """Return the range of the block's pairs whose input word is in `input_column` (0 or 1)."""
    transposed_block = block % partition_count * partition_count + block // partition_count
    stored_block = transposed_block if input_column else block
    return offsets[stored_block], offsets[stored_block + 1]


def sort_into_blocks(pairs: NDArray[np.int32], layout: PartitionLayout) -> BlockedPairs:
    """Stably sort records by block. Columns 0 and 1 are table rows; a third is carried along."""
    offsets = np.zeros(layout.partition_count**2 + 1, np.int64)
    sorted_pairs = np.empty_like(pairs)
    _sort_by_counting(pairs, layout, offsets, sorted_pairs)
    return BlockedPairs(offsets=offsets, pairs=sorted_pairs)


@standalone_kernel
def _sort_by_counting(
    pairs: NDArray[np.int32],
    layout: PartitionLayout,
    offsets: NDArray[np.int64],
    sorted_pairs: NDArray[np.int32],
) -> None:
    for index in range(len(pairs)):
        offsets[_get_block(pairs, index, layout)] += 1
    for index in range(1, len(offsets)):
        offsets[index] += offsets[index - 1]
    # Filling each block from its end leaves its offset at its start.
    for index in range(len(pairs) - 1, -1, -1):
        block = _get_block(pairs, index, layout)
        offsets[block] -= 1
        source, slot = np.uint64(index), np.uint64(offsets[block])
        sorted_pairs[slot, 0], sorted_pairs[slot, 1] = pairs[source, 0], pairs[source, 1]
        if pairs.shape[1] > 2:
            sorted_pairs[slot, 2] = pairs[source, 2]


@inline_kernel
def _get_block(pairs: NDArray[np.int32], index: int, layout: PartitionLayout) -> np.uint64:
    first = get_partition(layout, pairs[np.uint64(index), 0])
    second = get_partition(layout, pairs[np.uint64(index), 1])
    return np.uint64(first * layout.partition_count + second)
