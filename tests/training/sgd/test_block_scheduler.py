import itertools

import numpy as np
import pytest

from wordvane.training.sgd.block_scheduler import (
    BlockScheduler,
    PartitionLayout,
    acquire_next_block,
    get_partition,
)
from wordvane.utils.jit import kernel


@kernel
def log_blocks(state, work_sizes, logs):
    """Append each block to both of its partitions' logs, with a delay that exposes races."""
    partition_count = len(state.counters)
    block = acquire_next_block(state, -1, 0.0)
    while block >= 0:
        input_log, output_log = logs[0, block // partition_count], logs[1, block % partition_count]
        # Element 0 of a log is its length.
        input_length, output_length = input_log[0] + 1, output_log[0] + 1
        loss = np.sqrt(np.arange(work_sizes[block])).sum()
        input_log[input_length], output_log[output_length] = block, block
        input_log[0], output_log[0] = input_length, output_length
        block = acquire_next_block(state, block, loss)


@pytest.mark.parametrize("worker_count", [1, 2, 3, 8, 40])
def test_run_blocks_order_is_independent_of_worker_count(worker_count):
    work_sizes = np.random.default_rng(0).integers(0, 50_000, 256)
    logs = np.zeros((2, 16, 17), int)
    scheduler = BlockScheduler(16, worker_count)
    loss = scheduler.run_blocks(lambda state, _: log_blocks(state, work_sizes, logs), key=5)
    partitions = np.arange(16)[:, None]
    partners = partitions ^ np.arange(16) ^ 5
    expected = [partitions * 16 + partners, partners * 16 + partitions]
    np.testing.assert_array_equal(logs[:, :, 1:], expected)
    assert loss == pytest.approx(sum(np.sqrt(np.arange(size)).sum() for size in work_sizes))


def test_run_blocks_propagates_error_without_deadlock():
    call_counter = itertools.count()

    def fail_on_second_call(state, worker_index):
        if next(call_counter) == 1:
            raise MemoryError

    with pytest.raises(MemoryError):
        BlockScheduler(4, 2).run_blocks(fail_on_second_call, key=0)


def test_partition_layout_balances_token_counts():
    word_counts = 10**5 // np.sqrt(np.arange(1, 60_001))  # a large corpus after subsampling
    layout = PartitionLayout.from_counts(word_counts)
    totals = layout.scatter_to_rows(word_counts).reshape(layout.partition_count, -1).sum(axis=1)
    assert len(np.unique(layout.compute_word_rows())) == len(word_counts)
    assert totals.max() < 1.1 * totals.mean()
    round_robin_maximum = word_counts[:: layout.partition_count].sum()
    assert totals.max() < round_robin_maximum


@kernel
def call_get_partition(layout, row):
    return get_partition(layout, row)


def test_get_partition_is_exact_for_large_vocabulary():
    layout = PartitionLayout.from_counts(np.broadcast_to(np.int64(1000), (30_000_001,)))
    assert layout.partition_count == 64
    for partition in range(1, layout.partition_count):
        first_row = partition * layout.rows_per_partition
        assert call_get_partition(layout, first_row - 1) == partition - 1
        assert call_get_partition(layout, first_row) == partition
