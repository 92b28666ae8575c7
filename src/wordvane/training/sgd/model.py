"""The base class of the models that are trained by stochastic gradient descent."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import LANE_WIDTH, make_lanes
from wordvane.training.config import SgdConfig
from wordvane.training.job import TrainingJob
from wordvane.training.ngram_index import NgramIndex
from wordvane.training.postprocessing import Postprocessor
from wordvane.training.sgd.block_scheduler import BlockScheduler, PartitionLayout
from wordvane.utils.arrays import allocate_aligned_zeros
from wordvane.utils.batching import make_slices
from wordvane.vectors.subwords import Subwords

# Fine-tuning begins with an epoch that fits the other parameters to the pretrained vectors.
WARMUP_EPOCH = -1
_FLOAT32_BYTES = 4
_OVERHEAD_BYTES_PER_WORD = 200
# It must be even, so that each slice of `fill_uniform` starts at a whole 64-bit draw.
_ROWS_PER_SLICE = 4096


class StepResult(NamedTuple):
    """The totals of one training step.

    Attributes:
        loss: The summed loss.
        example_count: The number of training examples.
        item_count: The amount of input consumed, in `SgdModel.throughput_unit`.
    """

    loss: float
    example_count: int
    item_count: int


def get_row_bytes(config: SgdConfig) -> int:
    """Return the size of one padded row of a weight table."""
    return _FLOAT32_BYTES * LANE_WIDTH * len(make_lanes(config.dimensions))


def estimate_table_bytes(job: TrainingJob[SgdConfig]) -> int:
    """Estimate the memory of the weight tables and of the vectors built from them."""
    word_count = len(job.vocabulary)
    row_count = 3 * word_count
    if job.pretrained is not None:
        row_count += 3 * word_count + len(job.pretrained)
    return row_count * get_row_bytes(job.config) + _OVERHEAD_BYTES_PER_WORD * word_count


class SgdModel[C: SgdConfig](ABC):
    """Input and output weight tables, with a procedure that trains them for one epoch.

    Attributes:
        throughput_unit: What the progress display counts per second.
        steps_per_epoch: The number of results that a complete `run_epoch` yields.
        baseline_loss: The mean loss of an untrained model, used to detect divergence.
        ngram_index: The n-grams of each word, in a subword model.
        word_rows: The table row of each word id.
        learning_rate_scales: The factor on the updates to each input row. 0 freezes the row.
        inputs: The input weights, of shape (row_count, padded_dimensions).
        outputs: The output (context) weights, of the same shape.
    """

    throughput_unit: ClassVar[str]
    steps_per_epoch: int
    baseline_loss: float
    ngram_index: NgramIndex | None = None

    def __init__(self, word_counts: NDArray[np.integer], config: C, worker_count: int) -> None:
        self.config: Final = config
        self.layout = PartitionLayout.from_counts(word_counts)
        self.word_rows = self.layout.compute_word_rows()
        self.scheduler = BlockScheduler(self.layout.partition_count, worker_count)
        self.lanes = make_lanes(config.dimensions)
        self.learning_rate_scales = self.layout.scatter_to_rows(
            np.ones(len(word_counts), np.float32)
        )
        row_count = len(self.learning_rate_scales)
        self.inputs = self.allocate_table(row_count)
        self.outputs = self.allocate_table(row_count)

    def allocate_table(self, row_count: int) -> NDArray[np.float32]:
        """Allocate a table of zeros whose rows are padded to a multiple of the SIMD width."""
        return allocate_aligned_zeros(row_count, LANE_WIDTH * len(self.lanes))

    def strip_padding(self, table: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return a view of the table without its padding columns."""
        return table[:, : self.config.dimensions]

    def fill_uniform(self, table: NDArray[np.float32], scale: float = 1) -> None:
        """Fill a table with uniform random values between ±scale / dimensions."""
        dimensions = self.config.dimensions

        def fill_rows(row_slice: slice) -> None:
            # Skip to this slice's part of one random stream, whose every draw gives two values.
            stream = np.random.PCG64([self.config.seed, 0])
            rng = np.random.Generator(stream.advance(row_slice.start * dimensions // 2))
            rows = self.strip_padding(table[row_slice])
            rows[:] = rng.random(rows.shape, np.float32) - 0.5
            rows *= 2 * scale / dimensions

        self.scheduler.map_tasks(fill_rows, make_slices(len(table), _ROWS_PER_SLICE))

    def initialize_weights(self) -> None:
        """Set the weights to their random initial values."""
        self.fill_uniform(self.inputs)

    def load_pretrained(
        self, matrix: NDArray[np.float32], learning_rate_scales: NDArray[np.float32]
    ) -> None:
        """Set the initial vector and the learning rate scale of each word id, for fine-tuning."""
        self.strip_padding(self.inputs)[self.word_rows] = matrix
        self.learning_rate_scales[self.word_rows] = learning_rate_scales

    def get_state(self) -> dict[str, NDArray[np.float32]]:
        """Return the arrays that training modifies, by their names in a checkpoint file."""
        return {"inputs": self.inputs, "outputs": self.outputs}

    def get_learning_rate_scales(self, epoch: int) -> NDArray[np.float32]:
        """Return the factor on each input row's updates, which is 0 during the warm-up."""
        if epoch == WARMUP_EPOCH:
            return np.zeros_like(self.learning_rate_scales)
        return self.learning_rate_scales

    def build_matrix(self) -> NDArray[np.float32]:
        """Return a copy of the word vectors, of shape (word_count, dimensions)."""
        matrix = self.strip_padding(self.inputs)[self.word_rows]
        if self.config.add_context:
            for row_slice in make_slices(len(matrix), _ROWS_PER_SLICE):
                matrix[row_slice] += self.strip_padding(self.outputs)[self.word_rows[row_slice]]
        return matrix

    def build_subwords(self, postprocessor: Postprocessor, *, is_final: bool) -> Subwords | None:
        """Return the postprocessed n-gram table, if any. `is_final` permits freeing the weights."""
        return None

    @abstractmethod
    def run_epoch(self, epoch: int, first_step: int) -> Iterator[StepResult]:
        """Train from `first_step` to the end of the epoch, yielding after each step."""
