"""GloVe: a word vector, a context vector and their biases predict the log co-occurrence count.

The counts are symmetric, so only their upper triangle is stored. Each entry is a record of three
int32 values: two table rows, and the bits of the float32 log count.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.counts import Counts, compute_weighted_counts
from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrRows
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.numerics.approximations import approximate_exp_negative
from wordvane.numerics.simd import Lanes, dot, load_row, prefetch_row, store_row, to_int64
from wordvane.training.config import ConfigValues, CooccurrenceConfig, SgdConfig
from wordvane.training.job import SGD_CAPABILITIES, Capability, TrainingJob, TrainingMethod
from wordvane.training.sgd.block_scheduler import (
    BlockedPairs,
    PartitionLayout,
    SchedulerState,
    acquire_next_block,
    get_pair_range,
    sort_into_blocks,
)
from wordvane.training.sgd.model import SgdModel, StepResult, estimate_table_bytes
from wordvane.training.sgd.sampling import derive_key, generate_random_bits, reduce_to_range
from wordvane.training.sgd_trainer import train_sgd_model
from wordvane.utils.arrays import allocate_aligned_zeros, group_indices_by_label
from wordvane.utils.batching import ceil_divide, pop_each
from wordvane.utils.jit import inline_kernel, standalone_kernel

_CHUNK_NNZ = 1 << 22
# A record has 12 bytes and represents two nonzero counts.
_CHUNK_BYTES = 6 * _CHUNK_NNZ
_MIN_CHUNK_COUNT = 8
_SMALL_CORPUS_TOKENS = 15_000_000
_WEIGHT_EXPONENT = 0.75
_PREFETCH_DISTANCE = 6
_RECORD_LENGTH = 3
# The columns of each row's scalar state. AdaGrad keeps one accumulator per row rather than one per
# weight, which halves the memory traffic.
_BIAS, _BIAS_ACCUMULATOR, _VECTOR_ACCUMULATOR, _LEARNING_RATE_SCALE = range(4)


@dataclass(frozen=True)
class GloveConfig(SgdConfig, CooccurrenceConfig):
    """The hyperparameters of GloVe."""

    # Additional epochs overfit the few counts of a small corpus.
    reference_token_count = 1e6

    sample: float = 0.0
    epochs: int = 15
    add_context: bool = True
    x_max: float = 10.0

    @classmethod
    def get_defaults(cls, options: ConfigValues, token_count: int) -> ConfigValues:
        """Disable centering and raise the learning rate for a small corpus."""
        defaults = super().get_defaults(options, token_count)
        if token_count < _SMALL_CORPUS_TOKENS:
            # Most vectors stay near zero, so centering would give them all the same direction.
            defaults |= {"centre": False, "learning_rate": 0.08}
        return defaults


class GloveModel(SgdModel[GloveConfig]):
    """GloVe, trained by AdaGrad on shuffled chunks of the co-occurrence counts."""

    throughput_unit = "cells"

    def __init__(self, job: TrainingJob[GloveConfig]) -> None:
        counts, executor = job.take_counts(job.config), job.executor.get_local_executor()
        self._chunks = _build_chunks(counts, job.config, executor)
        executor.reserve_memory(job.description, estimate_table_bytes(job) + 2 * _CHUNK_BYTES)
        super().__init__(job.word_counts, job.config, executor.thread_count)
        self.steps_per_epoch = len(self._chunks)
        untrained_loss = math.fsum(chunk.metadata.loss for chunk in self._chunks)
        self.baseline_loss = untrained_loss / max(1, counts.cells)
        # Indexed by table (inputs, outputs), row and column.
        self._scalars = allocate_aligned_zeros(2 * len(self.inputs), 4).reshape(2, -1, 4)
        self._scalars[:, :, _BIAS_ACCUMULATOR:] = 1

    def initialize_weights(self) -> None:
        """Give both tables the same values, so that they cancel less when they are summed."""
        self.fill_uniform(self.inputs, scale=0.5)
        self.outputs[:] = self.inputs

    def load_pretrained(
        self, matrix: NDArray[np.float32], learning_rate_scales: NDArray[np.float32]
    ) -> None:
        """Initialize both tables so that `build_matrix` reproduces `matrix`."""
        summed_table_count = np.float32(2 if self.config.add_context else 1)
        super().load_pretrained(matrix / summed_table_count, learning_rate_scales)
        self.outputs[:] = self.inputs

    def get_state(self) -> dict[str, NDArray[np.float32]]:
        """Also include the biases and the AdaGrad accumulators."""
        return super().get_state() | {"scalars": self._scalars}

    def run_epoch(self, epoch: int, first_step: int) -> Iterator[StepResult]:
        """Train on one chunk per step, in random order. The warm-up fits only the biases."""
        seed = self.config.seed
        self._scalars[:, :, _LEARNING_RATE_SCALE] = self.get_learning_rate_scales(epoch)
        chunk_order = np.random.default_rng([seed, 2, epoch + 1]).permutation(self.steps_per_epoch)
        for step in range(first_step, self.steps_per_epoch):
            chunk = self._chunks[chunk_order[step]]
            loss = self._train_chunk(chunk, derive_key(seed, epoch + 1, step))
            yield chunk.metadata._replace(loss=loss)

    def _train_chunk(self, chunk: Block[StepResult], key: int) -> float:
        offsets, records = chunk.load_arrays()
        examples = BlockedPairs(offsets=offsets, pairs=records.reshape(-1, _RECORD_LENGTH))

        def train_blocks(state: SchedulerState, _worker_index: int) -> None:
            _train_blocks(
                inputs=self.inputs,
                outputs=self.outputs,
                input_scalars=self._scalars[0],
                output_scalars=self._scalars[1],
                examples=examples,
                float_records=examples.pairs.view(np.float32),
                state=state,
                partition_count=self.layout.partition_count,
                learning_rate=np.float32(self.config.learning_rate),
                log_x_max=np.float32(math.log(self.config.x_max)),
                inverse_dimensions=np.float32(1 / self.config.dimensions),
                lanes=self.lanes,
            )

        return self.scheduler.run_blocks(train_blocks, key)


def _build_chunks(
    counts: Counts, config: GloveConfig, executor: Executor
) -> list[Block[StepResult]]:
    """Hash-partition the records into chunks, whose metadata is the result of a zero model."""
    chunk_count = max(_MIN_CHUNK_COUNT, ceil_divide(counts.cells, _CHUNK_NNZ))
    max_block_bytes = max(block.nbytes for block in counts.blocks)
    executor.reserve_memory("shuffling the counts", per_worker_bytes=7 * max_block_bytes)
    layout = PartitionLayout.from_counts(counts.word_counts)
    partition_records = partial(
        _partition_records,
        keep_probabilities=counts.compute_keep_probabilities(config.sample),
        weight_scale=counts.window.weight_scale,
        word_rows=layout.compute_word_rows(),
        chunk_count=chunk_count,
        key=derive_key(config.seed),
    )
    fragments_by_block = executor.map_to_blocks(partition_records, counts.blocks)
    fragments_by_chunk = list(zip(*fragments_by_block, strict=True))
    del fragments_by_block  # lets each chunk's fragments be freed once they are merged
    executor.reserve_memory(
        "shuffling the counts",
        per_worker_bytes=4 * _CHUNK_BYTES * counts.cells // (chunk_count * _CHUNK_NNZ),
    )
    merged = executor.map_to_blocks(
        _merge_fragments, pop_each(fragments_by_chunk), layout, config.x_max
    )
    return [chunk for [chunk] in merged]


def _partition_records(
    block: CsrBlock,
    *,
    keep_probabilities: NDArray[np.float64],
    weight_scale: int,
    word_rows: NDArray[np.int32],
    chunk_count: int,
    key: int,
) -> Iterator[Block[None]]:
    """Yield, for each chunk, its records from this block of the counts."""
    rows = CsrRows.from_block(block)
    word_ids = rows.get_row_indices()
    upper_triangle = np.flatnonzero(rows.indices >= word_ids)
    records = np.empty((len(upper_triangle), _RECORD_LENGTH), np.int32)
    records[:, 0] = word_rows[word_ids[upper_triangle]]
    records[:, 1] = word_rows[rows.indices[upper_triangle]]
    records.view(np.float32)[:, 2] = np.log(
        compute_weighted_counts(rows, keep_probabilities, weight_scale)[upper_triangle]
    )
    chunk_ids = np.empty(len(records), np.min_scalar_type(max(chunk_count, 256)))
    _assign_chunks(records, chunk_count, key, chunk_ids)
    for indices in group_indices_by_label(chunk_ids, chunk_count):
        yield Block(records.take(indices, axis=0).ravel())


def _merge_fragments(
    fragments: Sequence[Block[None]], layout: PartitionLayout, x_max: float
) -> Iterator[Block[StepResult]]:
    """Yield the chunk that consists of these fragments, sorted by scheduler block."""
    arrays = [fragment.load_arrays()[0] for fragment in fragments]
    records = np.concatenate(arrays).reshape(-1, _RECORD_LENGTH)
    del arrays
    examples = sort_into_blocks(records, layout)
    log_counts = records[:, 2].view(np.float32)
    # An off-diagonal record is trained in both directions.
    multiplicities = np.where(records[:, 0] == records[:, 1], np.int8(1), np.int8(2))
    log_ratios = np.minimum(0, log_counts - np.float32(math.log(x_max)))
    weights = np.exp(np.float32(_WEIGHT_EXPONENT) * log_ratios)
    loss = float(np.sum(multiplicities * weights * log_counts * log_counts, dtype=np.float64)) / 2
    nnz = int(multiplicities.sum())
    untrained_result = StepResult(loss=loss, example_count=nnz, item_count=nnz)
    yield Block(examples.offsets, examples.pairs.ravel(), metadata=untrained_result)


_approximate_exp_negative = inline_kernel(approximate_exp_negative)


@standalone_kernel
def _assign_chunks(
    records: NDArray[np.int32], chunk_count: int, key: int, chunk_ids: NDArray[np.unsignedinteger]
) -> None:
    for index in range(len(records)):
        pair_id = (np.int64(records[index, 0]) << 32) + records[index, 1]
        chunk_ids[index] = reduce_to_range(generate_random_bits(key, pair_id), chunk_count)


@standalone_kernel
def _train_blocks(
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    input_scalars: NDArray[np.float32],
    output_scalars: NDArray[np.float32],
    examples: BlockedPairs,
    float_records: NDArray[np.float32],
    state: SchedulerState,
    partition_count: int,
    learning_rate: np.float32,
    log_x_max: np.float32,
    inverse_dimensions: np.float32,
    lanes: Lanes,
) -> None:
    offsets, records = examples
    block, loss = to_int64(-1), 0.0
    while True:
        block = acquire_next_block(state, block, loss)
        if block < 0:
            return
        loss = 0.0
        for input_column in range(2):
            start, stop = get_pair_range(offsets, block, partition_count, input_column)
            for index in range(start, stop):
                current = np.uint64(index)
                upcoming = np.uint64(min(index + _PREFETCH_DISTANCE, stop - 1))
                prefetch_row(inputs, records[upcoming, input_column], lanes)
                prefetch_row(outputs, records[upcoming, 1 - input_column], lanes)
                input_row = records[current, input_column]
                output_row = records[current, 1 - input_column]
                if input_column and input_row == output_row:
                    continue
                # Unsigned indices spare Numba its check for negative ones.
                i, j = np.uint32(input_row), np.uint32(output_row)
                input_vector = load_row(inputs, input_row, lanes)
                output_vector = load_row(outputs, output_row, lanes)
                log_deficit = max(np.float32(0), log_x_max - float_records[current, 2])
                weight = _approximate_exp_negative(np.float32(_WEIGHT_EXPONENT) * log_deficit)
                biases = input_scalars[i, _BIAS] + output_scalars[j, _BIAS]
                error = dot(input_vector, output_vector) + biases - float_records[current, 2]
                loss += np.float32(0.5) * weight * error * error

                step = learning_rate * weight * error
                input_scale = input_scalars[i, _LEARNING_RATE_SCALE] / np.sqrt(
                    input_scalars[i, _VECTOR_ACCUMULATOR]
                )
                output_scale = output_scalars[j, _LEARNING_RATE_SCALE] / np.sqrt(
                    output_scalars[j, _VECTOR_ACCUMULATOR]
                )
                store_row(inputs, input_row, input_vector - step * input_scale * output_vector)
                store_row(outputs, output_row, output_vector - step * output_scale * input_vector)

                squared_step = step * step
                input_scalars[i, _VECTOR_ACCUMULATOR] += (
                    squared_step * inverse_dimensions * dot(output_vector, output_vector)
                )
                output_scalars[j, _VECTOR_ACCUMULATOR] += (
                    squared_step * inverse_dimensions * dot(input_vector, input_vector)
                )
                input_scalars[i, _BIAS] -= step / np.sqrt(input_scalars[i, _BIAS_ACCUMULATOR])
                output_scalars[j, _BIAS] -= step / np.sqrt(output_scalars[j, _BIAS_ACCUMULATOR])
                input_scalars[i, _BIAS_ACCUMULATOR] += squared_step
                output_scalars[j, _BIAS_ACCUMULATOR] += squared_step


METHOD = TrainingMethod(
    name="glove",
    config_type=GloveConfig,
    capabilities=SGD_CAPABILITIES | Capability.COUNTS_INPUT,
    estimate_memory=estimate_table_bytes,
    train=partial(train_sgd_model, GloveModel),
)
