"""Skip-gram: each word predicts each word in its context window."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import to_int64
from wordvane.training.config import NegativeSamplingConfig
from wordvane.training.job import SGD_CAPABILITIES, TrainingMethod
from wordvane.training.sgd.block_scheduler import (
    BlockedPairs,
    SchedulerState,
    acquire_next_block,
    get_pair_range,
    sort_into_blocks,
)
from wordvane.training.sgd.model import estimate_table_bytes
from wordvane.training.sgd.negative_sampling import (
    MinibatchQueue,
    NegativeSamplingTables,
    stage_example,
    submit_minibatch,
)
from wordvane.training.sgd.negative_sampling_model import ChunkSize, NegativeSamplingModel
from wordvane.training.sgd.sampling import (
    LAST_INDEX,
    ROW,
    WindowSampler,
    derive_subkey,
    fill_windows,
)
from wordvane.training.sgd_trainer import train_sgd_model
from wordvane.utils.jit import standalone_kernel

# A word with more occurrences than this over all epochs gets a lower learning rate, as in AdaGrad.
_MAX_FULL_RATE_OCCURRENCES = 1000
_FREQUENCY_SCALE_EXPONENT = 0.35
# Writing at least this many pairs per token, and overwriting the surplus, avoids a branch.
_UNROLLED_PAIR_COUNT = 5


@dataclass(frozen=True)
class SkipGramConfig(NegativeSamplingConfig):
    """The hyperparameters of skip-gram."""

    whiten: float = 0.15


class SkipGramBase[C: NegativeSamplingConfig, E](NegativeSamplingModel[C, E]):
    """Training on word pairs, with or without subwords."""

    # Every pair has the same cost, and a distant one is less informative.
    prefer_short_windows = True

    def get_learning_rate_scales(self, epoch: int) -> NDArray[np.float32]:
        """Return the factor on each input row's updates, reduced for frequent words."""
        occurrence_counts = self.subsampled_counts * self.config.epochs
        scales = (_MAX_FULL_RATE_OCCURRENCES / occurrence_counts) ** _FREQUENCY_SCALE_EXPONENT
        frequency_scales = self.layout.scatter_to_rows(np.minimum(scales, 1, dtype=np.float32))
        return np.asarray(super().get_learning_rate_scales(epoch) * frequency_scales)

    def choose_chunk_size(self, partition_count: int, config: NegativeSamplingConfig) -> ChunkSize:
        """Aim for a few thousand pairs per block, which amortizes loading the block's rows."""
        token_count = 24_000 * max(8, partition_count) ** 1.5 / max(config.window, 5)
        # Sorting holds two copies of each pair.
        return ChunkSize(token_count=int(token_count), bytes_per_token=8 * config.window + 40)

    def sample_windows(self, token_ids: NDArray[np.int32], key: int) -> NDArray[np.int32]:
        """Return the tokens that remain after subsampling, as `fill_windows` writes them."""
        windows = np.empty((len(token_ids), 3), np.int32)
        return windows[: _fill_windows(token_ids, self.window_sampler, key, windows)]

    def build_pairs(self, windows: NDArray[np.int32]) -> BlockedPairs:
        """List each pair once. Training it in both directions halves the cost of sorting."""
        pair_count = int(windows[:, LAST_INDEX].sum(dtype=np.int64)) - math.comb(len(windows), 2)
        pairs = np.empty((pair_count + _UNROLLED_PAIR_COUNT, 2), np.int32)
        _fill_pairs(windows, pairs)
        return sort_into_blocks(pairs[:pair_count], self.layout)

    def train_pairs(
        self,
        examples: BlockedPairs,
        learning_rate_scales: NDArray[np.float32],
        learning_rate: np.float32,
        key: int,
    ) -> tuple[float, int]:
        """Train each pair in both directions and return the summed loss and the example count."""
        tables = NegativeSamplingTables(
            inputs=self.inputs,
            outputs=self.outputs,
            input_scales=learning_rate_scales,
            noise_table=self.noise_table,
        )

        def train_blocks(state: SchedulerState, worker_index: int) -> None:
            _train_blocks(
                tables=tables,
                examples=examples,
                state=state,
                queue=self.queues[worker_index],
                max_batch_size=self.batch_size,
                learning_rate=learning_rate,
                key=key,
            )

        return self.scheduler.run_blocks(train_blocks, key), 2 * len(examples.pairs)


class SkipGramModel(SkipGramBase[NegativeSamplingConfig, BlockedPairs]):
    """Skip-gram with one input vector per word."""

    def build_examples(self, token_ids: NDArray[np.int32], key: int) -> BlockedPairs:
        """Return the chunk's word pairs."""
        return self.build_pairs(self.sample_windows(token_ids, key))

    def train_chunk(
        self,
        examples: BlockedPairs,
        learning_rate_scales: NDArray[np.float32],
        learning_rate: np.float32,
        key: int,
    ) -> tuple[float, int]:
        """Train on the chunk's word pairs."""
        return self.train_pairs(examples, learning_rate_scales, learning_rate, key)


@standalone_kernel
def _fill_windows(
    token_ids: NDArray[np.int32], sampler: WindowSampler, key: int, windows: NDArray[np.int32]
) -> int:
    return fill_windows(token_ids, sampler, key, windows)


@standalone_kernel
def _fill_pairs(windows: NDArray[np.int32], pairs: NDArray[np.int32]) -> None:
    pair_count = 0
    for token in range(len(windows)):
        row, window_size = windows[token, ROW], windows[token, LAST_INDEX] - token
        for offset in range(max(window_size, _UNROLLED_PAIR_COUNT)):
            slot = np.uint64(pair_count + offset)
            context = np.uint64(min(token + offset + 1, len(windows) - 1))
            pairs[slot, 0], pairs[slot, 1] = row, windows[context, ROW]
        pair_count += window_size


@standalone_kernel
def _train_blocks(
    tables: NegativeSamplingTables,
    examples: BlockedPairs,
    state: SchedulerState,
    queue: MinibatchQueue,
    max_batch_size: int,
    learning_rate: np.float32,
    key: int,
) -> None:
    offsets, pairs = examples
    partition_count = len(tables.noise_table)
    block, loss = to_int64(-1), 0.0
    while True:
        block = acquire_next_block(state, block, loss)
        if block < 0:
            return
        partition, loss = block % partition_count, 0.0
        for input_column in range(2):
            start, stop = get_pair_range(offsets, block, partition_count, input_column)
            subkey = derive_subkey(key, 2 * block + input_column)
            batch_count = (stop - start + max_batch_size - 1) // max_batch_size
            # After the second direction, an empty minibatch empties the queue.
            for batch_index in range(batch_count + input_column):
                batch_size, index = to_int64(0), start + batch_index
                while index < stop and batch_index < batch_count:
                    input_row = pairs[np.uint64(index), np.uint64(input_column)]
                    target = pairs[np.uint64(index), np.uint64(1 - input_column)]
                    stage_example(queue.records, batch_size, input_row, target)
                    batch_size += 1
                    # Adjacent pairs share a token, so a minibatch takes a strided selection.
                    index += batch_count
                loss += submit_minibatch(
                    queue, tables, batch_size, partition, subkey, batch_index, learning_rate
                )


METHOD = TrainingMethod(
    name="skipgram",
    config_type=SkipGramConfig,
    capabilities=SGD_CAPABILITIES,
    estimate_memory=estimate_table_bytes,
    train=partial(train_sgd_model, SkipGramModel),
)
