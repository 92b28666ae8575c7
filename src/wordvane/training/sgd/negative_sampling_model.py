"""The pass over a corpus that skip-gram, CBOW and fastText share."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.training.config import NegativeSamplingConfig
from wordvane.training.job import TrainingJob
from wordvane.training.sgd.block_scheduler import PartitionLayout
from wordvane.training.sgd.microkernel_layout import MAX_BATCH_SIZE, MicrokernelConfig
from wordvane.training.sgd.model import SgdModel, StepResult, estimate_table_bytes
from wordvane.training.sgd.negative_sampling import allocate_queue
from wordvane.training.sgd.sampling import (
    WindowSampler,
    build_noise_table,
    compute_keep_probabilities,
    derive_key,
)
from wordvane.utils.batching import ceil_divide

_MIN_LEARNING_RATE_FRACTION = 1e-3
_MIN_CHUNK_TOKENS = 4096
_MIN_CHUNK_COUNT = 16


class ChunkSize(NamedTuple):
    """A model's preferred number of tokens per chunk, after subsampling, and their memory cost."""

    token_count: int
    bytes_per_token: int


class _PreparedChunk[E](NamedTuple):
    step: int
    token_count: int
    key: int
    examples: E


class NegativeSamplingModel[C: NegativeSamplingConfig, E](SgdModel[C]):
    """A model that predicts words from their contexts. `E` is the type of a chunk's examples.

    Attributes:
        prefer_short_windows: Whether to skew the sampled window sizes toward 1.
        overwrite_inputs: Whether an update replaces its example's input row.
        window_sampler: The parameters of subsampling and of the window sizes.
        subsampled_counts: Each word's expected count after subsampling.
        noise_table: The rows from which negatives are sampled, for each partition.
        chunk_tokens: The number of token ids that each step reads.
        batch_size: The number of examples that share their negatives.
        queues: Each worker's minibatch queue.
        final_rate_fraction: The fraction of the initial learning rate at which the decay ends.
    """

    throughput_unit = "tokens"
    prefer_short_windows: ClassVar[bool] = False
    overwrite_inputs: ClassVar[bool] = False
    final_rate_fraction = 0.0

    def __init__(self, job: TrainingJob[C], extra_bytes: int = 0) -> None:
        corpus, config, executor = job.source, job.config, job.executor.get_local_executor()
        assert isinstance(corpus, Corpus)
        layout = PartitionLayout.from_counts(job.word_counts)
        chunk_size = self.choose_chunk_size(layout.partition_count, config)
        max_block_bytes = max(block.nbytes for block in corpus.token_blocks)
        executor.reserve_memory(
            job.description,
            estimate_table_bytes(job) + extra_bytes + 2 * max_block_bytes,
            min(corpus.tokens, 2 * chunk_size.token_count) * chunk_size.bytes_per_token,
        )
        super().__init__(job.word_counts, config, executor.worker_count)
        self._corpus = corpus
        self.window_sampler = WindowSampler(
            keep_probabilities=compute_keep_probabilities(job.word_counts, config.sample),
            word_rows=self.word_rows,
            window=config.window,
            prefer_short_windows=self.prefer_short_windows,
        )
        self.subsampled_counts = job.word_counts * self.window_sampler.keep_probabilities
        self.noise_table = build_noise_table(job.word_counts, config.ns_exponent, self.layout)
        self.baseline_loss = (config.negative + 1) * math.log(2)

        id_count = corpus.tokens + len(corpus)  # each sentence ends with a separator
        subsampled_total = self.subsampled_counts.sum()
        preferred_tokens = int(
            chunk_size.token_count * int(job.word_counts.sum()) / subsampled_total
        )
        max_tokens = ceil_divide(id_count, _MIN_CHUNK_COUNT)
        self.chunk_tokens = max(_MIN_CHUNK_TOKENS, min(preferred_tokens, max_tokens))
        self.steps_per_epoch = ceil_divide(id_count, self.chunk_tokens)
        # Examples in a minibatch do not see each other's updates. That is harmless unless they
        # involve the same few words, so the batch size follows the effective vocabulary size.
        effective_word_count = subsampled_total**2 / np.square(self.subsampled_counts).sum()
        self.batch_size = int(np.clip(effective_word_count / 8, 1, MAX_BATCH_SIZE))
        microkernel_config = MicrokernelConfig(
            dimensions=config.dimensions,
            row_width=self.inputs.shape[1],
            negative_count=config.negative,
            overwrite_inputs=self.overwrite_inputs,
        )
        self.queues = [
            allocate_queue(microkernel_config) for _ in range(self.scheduler.worker_count)
        ]

    def run_epoch(self, epoch: int, first_step: int) -> Iterator[StepResult]:
        """Train on one chunk of the corpus per step, with a linearly decaying learning rate."""
        config = self.config
        learning_rate_scales = self.get_learning_rate_scales(epoch)

        def prepare_chunk(numbered_chunk: tuple[int, NDArray[np.int32]]) -> _PreparedChunk[E]:
            step, token_ids = numbered_chunk
            sampling_key = derive_key(config.seed, epoch + 1, step)
            return _PreparedChunk(
                step=step,
                token_count=len(token_ids),
                key=derive_key(sampling_key),
                examples=self.build_examples(token_ids, sampling_key),
            )

        all_chunks = enumerate(self._corpus.iter_id_chunks(self.chunk_tokens))
        remaining_chunks = itertools.islice(all_chunks, first_step, None)
        for chunk in self.scheduler.map_in_batches(prepare_chunk, remaining_chunks):
            global_step = max(epoch, 0) * self.steps_per_epoch + chunk.step
            progress = global_step / (config.epochs * self.steps_per_epoch)
            decay = max(1 - progress * (1 - self.final_rate_fraction), _MIN_LEARNING_RATE_FRACTION)
            learning_rate = np.float32(config.learning_rate * decay)
            loss, example_count = self.train_chunk(
                chunk.examples, learning_rate_scales, learning_rate, chunk.key
            )
            yield StepResult(loss=loss, example_count=example_count, item_count=chunk.token_count)

    @abstractmethod
    def choose_chunk_size(self, partition_count: int, config: NegativeSamplingConfig) -> ChunkSize:
        """Return the preferred chunk size. This is called before the tables are allocated."""

    @abstractmethod
    def build_examples(self, token_ids: NDArray[np.int32], key: int) -> E:
        """Sample a chunk's examples with the random `key`, without reading the weights."""

    @abstractmethod
    def train_chunk(
        self,
        examples: E,
        learning_rate_scales: NDArray[np.float32],
        learning_rate: np.float32,
        key: int,
    ) -> tuple[float, int]:
        """Train on a chunk and return its summed loss and its number of examples."""
