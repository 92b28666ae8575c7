"""Continuous bag of words (CBOW): the mean of a word's context vectors predicts the word.

An example reads many input rows, so it belongs to no single block. Training proceeds in rounds
instead, each over P consecutive segments of the text, where P is the number of partitions. Every
token has one row in a buffer, which four phases overwrite in turn:

1. For each segment: the mean of the token's context vectors.
2. For each partition, which trains its output rows: the gradient of that mean.
3. For each segment: the sum of the gradients of the windows that contain the token.
4. For each partition: that sum is added to the token's input row.

A row thus moves between cores once per phase, whatever the window size.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.training.config import NegativeSamplingConfig
from wordvane.training.job import SGD_CAPABILITIES, TrainingJob, TrainingMethod
from wordvane.training.methods.cbow_kernels import (
    PHASES_PER_ROUND,
    CbowChunk,
    CbowSegments,
    train_phases,
)
from wordvane.training.sgd.model import estimate_table_bytes, get_row_bytes
from wordvane.training.sgd.negative_sampling import NegativeSamplingTables
from wordvane.training.sgd.negative_sampling_model import ChunkSize, NegativeSamplingModel
from wordvane.training.sgd.phase_scheduler import create_phase_state
from wordvane.training.sgd_trainer import train_sgd_model
from wordvane.utils.batching import ceil_divide

# A word's gradients within a round are all computed at the same weights, so for a frequent word
# their sum would overshoot. Its occurrence count times the learning rate is capped at this value.
_MAX_TOTAL_STEP = 0.5
# The expected size of a segment, after subsampling.
_SEGMENT_TOKENS = 1024
_ROUNDS_PER_CHUNK = 32
# The buffer has a row for each token before subsampling, so this limits its size.
_MIN_KEPT_FRACTION = 0.25


@dataclass(frozen=True)
class CbowConfig(NegativeSamplingConfig):
    """The hyperparameters of CBOW."""

    add_context: bool = True


class CbowModel(NegativeSamplingModel[CbowConfig, tuple[NDArray[np.int32], int]]):
    """CBOW with negative sampling. A chunk's examples are its token ids and their sampling key."""

    overwrite_inputs = True

    def __init__(self, job: TrainingJob[CbowConfig]) -> None:
        super().__init__(job)
        segment_count = self.layout.partition_count
        kept_fraction = max(
            self.subsampled_counts.sum() / job.word_counts.sum(), _MIN_KEPT_FRACTION
        )
        round_count = math.ceil(self.chunk_tokens * kept_fraction / segment_count / _SEGMENT_TOKENS)
        self._segment_length = ceil_divide(self.chunk_tokens, round_count * segment_count)
        self._buffer = self.allocate_table(segment_count * self._segment_length)
        self._segments = CbowSegments.allocate(segment_count, self._segment_length)
        self._occurrence_counts = np.zeros(len(self.inputs), np.float32)
        ring_length = 1 << (2 * min(self.config.window, self._segment_length) + 2).bit_length()
        self._rings = [self.allocate_table(ring_length) for _ in range(self.scheduler.worker_count)]

    def choose_chunk_size(self, partition_count: int, config: NegativeSamplingConfig) -> ChunkSize:
        """Return a fixed number of rounds, of which only one is in memory."""
        return ChunkSize(
            token_count=_ROUNDS_PER_CHUNK * partition_count * _SEGMENT_TOKENS,
            bytes_per_token=2 * get_row_bytes(config) // _ROUNDS_PER_CHUNK + 8,
        )

    def build_examples(
        self, token_ids: NDArray[np.int32], key: int
    ) -> tuple[NDArray[np.int32], int]:
        """Return the arguments, because each segment is sampled in its first phase."""
        return token_ids, key

    def train_chunk(
        self,
        examples: tuple[NDArray[np.int32], int],
        learning_rate_scales: NDArray[np.float32],
        learning_rate: np.float32,
        key: int,
    ) -> tuple[float, int]:
        """Run the rounds of one chunk."""
        token_ids, sampling_key = examples
        partition_count = self.layout.partition_count
        round_count = ceil_divide(len(token_ids), partition_count * self._segment_length)
        state = create_phase_state(PHASES_PER_ROUND * round_count, partition_count)
        chunk = CbowChunk(
            token_ids=token_ids,
            segment_length=self._segment_length,
            sampling_key=sampling_key,
            negatives_key=key,
            max_batch_size=self.batch_size,
            learning_rate=learning_rate,
            max_occurrences=np.float32(_MAX_TOTAL_STEP / learning_rate),
            totals=np.zeros((partition_count, 2)),
        )
        tables = NegativeSamplingTables(
            inputs=self._buffer,
            outputs=self.outputs,
            input_scales=learning_rate_scales,
            noise_table=self.noise_table,
        )

        def train_tasks(worker_index: int) -> None:
            train_phases(
                inputs=self.inputs,
                occurrence_counts=self._occurrence_counts,
                tables=tables,
                chunk=chunk,
                segments=self._segments,
                sampler=self.window_sampler,
                layout=self.layout,
                state=state,
                preferred_task=worker_index * partition_count // self.scheduler.worker_count,
                queue=self.queues[worker_index],
                ring=self._rings[worker_index],
            )

        self.scheduler.run_until_finished(train_tasks, state)
        losses, example_counts = chunk.totals.T
        return math.fsum(losses.tolist()), int(example_counts.sum())


METHOD = TrainingMethod(
    name="cbow",
    config_type=CbowConfig,
    capabilities=SGD_CAPABILITIES,
    estimate_memory=estimate_table_bytes,
    train=partial(train_sgd_model, CbowModel),
)
