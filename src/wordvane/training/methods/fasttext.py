"""Skip-gram with character n-grams, as in fastText.

Before each chunk, the vector of every distinct word is composed once, as the mean of its subword
rows. Those vectors are trained as in skip-gram. Each word's update is then added to all its rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.simd import Lanes, load_row, make_zero_row, prefetch_row, store_row
from wordvane.training.config import ConfigValues, NegativeSamplingConfig
from wordvane.training.job import SGD_CAPABILITIES, TrainingJob, TrainingMethod
from wordvane.training.methods.skipgram import SkipGramBase, SkipGramModel
from wordvane.training.ngram_index import INDEXING_BYTES_PER_NGRAM, NgramIndex, build_ngram_index
from wordvane.training.postprocessing import Postprocessor
from wordvane.training.sgd.block_scheduler import BlockedPairs
from wordvane.training.sgd.model import estimate_table_bytes, get_row_bytes
from wordvane.training.sgd.sampling import ROW
from wordvane.training.sgd_trainer import train_sgd_model
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.jit import standalone_kernel
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors

# Words that share a subword row each correct the same error, and their updates add up on that row.
# A word corrects about this fraction of its error per pair and unit of learning rate, at most 1.
_CORRECTION_PER_PAIR = 0.5
# The sum of those fractions on a row is capped, so the step is stable however similar the words.
_MAX_TOTAL_CORRECTION = 2.0
_PREFETCH_DISTANCE = 12
_STRIPE_ROWS = 64


@dataclass(frozen=True)
class FastTextConfig(NegativeSamplingConfig):
    """The hyperparameters of fastText. `buckets=0` derives the count from the vocabulary."""

    min_ngram: int = 3
    max_ngram: int = 6
    buckets: int = 0

    def __post_init__(self) -> None:
        if self.min_ngram > self.max_ngram > 0:
            raise SettingError(
                Option("min_ngram", self.min_ngram),
                " must not exceed ",
                Option("max_ngram", self.max_ngram),
            )

    @classmethod
    def get_fine_tuning_constraints(cls, pretrained: Vectors) -> ConfigValues:
        """Also require the n-gram hashing of the pretrained subword table, if there is one."""
        constraints = super().get_fine_tuning_constraints(pretrained)
        if subwords := pretrained.subwords:
            constraints["min_ngram"] = subwords.min_ngram
            constraints["max_ngram"] = subwords.max_ngram
            constraints["buckets"] = subwords.buckets
        return constraints


class FastTextExamples(NamedTuple):
    """The word pairs of a chunk, with its word frequencies.

    Attributes:
        pairs: The skip-gram examples.
        distinct_rows: The input rows of the words that occur in the chunk.
        occurrence_counts: The number of tokens for each input row. Training overwrites it.
        token_count: The number of tokens after subsampling.
    """

    pairs: BlockedPairs
    distinct_rows: NDArray[np.int32]
    occurrence_counts: NDArray[np.float32]
    token_count: int


class _WordComposition(NamedTuple):
    """Input row r is the weighted sum of the entries from ranges[r, 0] to ranges[r, 1]."""

    ranges: NDArray[np.int64]
    subword_rows: NDArray[np.int32]
    weights: NDArray[np.float32]


class _InvertedIndex(NamedTuple):
    """Subword row s is part of the input rows word_rows[offsets[s]:offsets[s + 1]]."""

    offsets: NDArray[np.int64]
    word_rows: NDArray[np.int32]


class _ActiveStripe(NamedTuple):
    """One thread's scratch copy of a stripe of `_InvertedIndex`, with only the chunk's words."""

    subword_rows: NDArray[np.int64]
    offsets: NDArray[np.int64]
    word_rows: NDArray[np.uint32]

    @classmethod
    def allocate(cls, entry_count: int) -> Self:
        return cls(
            subword_rows=np.zeros(_STRIPE_ROWS + 1, np.int64),
            offsets=np.zeros(_STRIPE_ROWS + 2, np.int64),
            word_rows=np.empty(entry_count + 1, np.uint32),
        )


class FastTextModel(SkipGramBase[FastTextConfig, FastTextExamples]):
    """Skip-gram in which `inputs` is a working copy, composed from `subword_table`."""

    ngram_index: NgramIndex

    def __init__(self, job: TrainingJob[FastTextConfig]) -> None:
        config = job.config
        job.executor.get_local_executor().reserve_memory(job.description, _estimate_memory(job))
        self.ngram_index = index = build_ngram_index(
            job.vocabulary.words, config.min_ngram, config.max_ngram, config.buckets
        )
        job.metadata["settings"]["buckets"] = index.bucket_count
        super().__init__(job, extra_bytes=2 * index.row_count * get_row_bytes(config))
        self._is_lowercase = bool(job.source.metadata["tokenizer"]["lowercase"])
        self.subword_table = self.allocate_table(index.row_count)
        entry_ranges = np.column_stack([index.offsets[:-1], index.offsets[1:]])
        self._composition = _WordComposition(
            ranges=self.layout.scatter_to_rows(entry_ranges),
            subword_rows=index.rows,
            weights=index.weights,
        )
        entry_word_rows = np.repeat(self.word_rows, np.diff(index.offsets))
        # Sorting (row, position) keys is a stable argsort, but uses NumPy's SIMD sort.
        keys = np.sort(index.rows.astype(np.int64) << 32 | np.arange(len(index.rows)))
        self._inverted_index = _InvertedIndex(
            offsets=compute_offsets(np.bincount(index.rows)),
            word_rows=entry_word_rows[keys & 0xFFFFFFFF],
        )
        offsets = self._inverted_index.offsets
        self._max_stripe_entries = int(np.diff(offsets[::_STRIPE_ROWS], append=offsets[-1]).max())
        # When fine-tuning, `subword_table` holds only the residual on top of these vectors.
        self._pretrained_inputs = self.allocate_table(0)
        self._inputs_before_chunk = self.allocate_table(min(len(self.inputs), self.chunk_tokens))

    def initialize_weights(self) -> None:
        """Set the subword rows to their random initial values."""
        self.fill_uniform(self.subword_table)

    def load_pretrained(
        self, matrix: NDArray[np.float32], learning_rate_scales: NDArray[np.float32]
    ) -> None:
        """Keep the pretrained vectors as fixed offsets to the composed vectors."""
        super().load_pretrained(matrix, learning_rate_scales)
        self._pretrained_inputs = self.inputs
        self.inputs = self.allocate_table(len(self.inputs))

    def get_state(self) -> dict[str, NDArray[np.float32]]:
        """Return the subword and output weights, by their names in a checkpoint file."""
        return {"parts": self.subword_table, "outputs": self.outputs}

    def build_matrix(self) -> NDArray[np.float32]:
        """Compose and return the vectors of all words."""
        self._compose_inputs(np.arange(len(self.inputs), dtype=np.int32), copies=self.inputs)
        return super().build_matrix()

    def build_subwords(self, postprocessor: Postprocessor, *, is_final: bool) -> Subwords:
        """Return the postprocessed n-gram table. If `is_final`, free the other weights first."""
        index = self.ngram_index
        used_rows, bucket_rows = np.unique(index.bucket_rows, return_inverse=True)
        if is_final:
            self.inputs = self.outputs = self.allocate_table(0)
            self._inputs_before_chunk = self._pretrained_inputs = self.allocate_table(0)
        matrix = self.strip_padding(self.subword_table)[used_rows]
        postprocessor.transform_in_place(matrix)
        return Subwords(
            matrix=matrix,
            min_ngram=self.config.min_ngram,
            max_ngram=self.config.max_ngram,
            buckets=index.bucket_count,
            keys=index.used_buckets,
            rows=bucket_rows,
            seen=index.seen_hashes,
            lowercase=self._is_lowercase,
        )

    def build_examples(self, token_ids: NDArray[np.int32], key: int) -> FastTextExamples:
        """Return the chunk's word pairs and word frequencies."""
        windows = self.sample_windows(token_ids, key)
        occurrence_counts = np.bincount(windows[:, ROW], minlength=len(self.inputs)).astype(
            np.float32
        )
        return FastTextExamples(
            pairs=self.build_pairs(windows),
            distinct_rows=np.flatnonzero(occurrence_counts).astype(np.int32),
            occurrence_counts=occurrence_counts,
            token_count=len(windows),
        )

    def train_chunk(
        self,
        examples: FastTextExamples,
        learning_rate_scales: NDArray[np.float32],
        learning_rate: np.float32,
        key: int,
    ) -> tuple[float, int]:
        """Compose the chunk's words, train them, and propagate their updates to the subwords."""
        self._compose_inputs(examples.distinct_rows, copies=self._inputs_before_chunk)
        loss, example_count = self.train_pairs(
            examples.pairs, learning_rate_scales, learning_rate, key
        )
        correction_per_occurrence = np.float32(
            _CORRECTION_PER_PAIR * learning_rate * example_count / max(1, examples.token_count)
        )

        def compute_word_updates(worker_index: int, worker_count: int) -> None:
            _compute_word_updates(
                word_rows=examples.distinct_rows,
                inputs_before_chunk=self._inputs_before_chunk,
                learning_rate_scales=learning_rate_scales,
                correction_per_occurrence=correction_per_occurrence,
                inputs=self.inputs,
                occurrence_counts=examples.occurrence_counts,
                lanes=self.lanes,
                worker_index=worker_index,
                worker_count=worker_count,
            )

        def update_subwords(worker_index: int, worker_count: int) -> None:
            _update_subwords(
                subword_table=self.subword_table,
                inverted_index=self._inverted_index,
                word_updates=self.inputs,
                corrections=examples.occurrence_counts,
                stripe=_ActiveStripe.allocate(self._max_stripe_entries),
                lanes=self.lanes,
                worker_index=worker_index,
                worker_count=worker_count,
            )

        self.scheduler.run_on_workers(compute_word_updates)
        self.scheduler.run_on_workers(update_subwords)
        return loss, example_count

    def _compose_inputs(self, word_rows: NDArray[np.int32], copies: NDArray[np.float32]) -> None:
        """Recompute the given rows of `inputs`, and also store them consecutively in `copies`."""

        def compose_words(worker_index: int, worker_count: int) -> None:
            _compose_words(
                subword_table=self.subword_table,
                composition=self._composition,
                pretrained_inputs=self._pretrained_inputs,
                residual_scales=self.learning_rate_scales,
                word_rows=word_rows,
                inputs=self.inputs,
                copies=copies,
                lanes=self.lanes,
                worker_index=worker_index,
                worker_count=worker_count,
            )

        self.scheduler.run_on_workers(compose_words)


@standalone_kernel
def _compose_words(
    subword_table: NDArray[np.float32],
    composition: _WordComposition,
    pretrained_inputs: NDArray[np.float32],
    residual_scales: NDArray[np.float32],
    word_rows: NDArray[np.int32],
    inputs: NDArray[np.float32],
    copies: NDArray[np.float32],
    lanes: Lanes,
    worker_index: int,
    worker_count: int,
) -> None:
    ranges, subword_rows, weights = composition
    word_count = len(word_rows)
    start = worker_index * word_count // worker_count
    for index in range(start, (worker_index + 1) * word_count // worker_count):
        row, upcoming = word_rows[index], word_rows[min(index + 1, word_count - 1)]
        for entry in range(ranges[upcoming, 0], ranges[upcoming, 1]):
            prefetch_row(subword_table, subword_rows[np.uint64(entry)], lanes)
        total = make_zero_row(subword_table, lanes)
        for entry in range(ranges[row, 0], ranges[row, 1]):
            weight, subword_row = weights[np.uint64(entry)], subword_rows[np.uint64(entry)]
            total = total + weight * load_row(subword_table, subword_row, lanes)
        if len(pretrained_inputs):
            total = load_row(pretrained_inputs, row, lanes) + residual_scales[row] * total
        store_row(inputs, row, total)
        store_row(copies, index, total)


@standalone_kernel
def _compute_word_updates(
    word_rows: NDArray[np.int32],
    inputs_before_chunk: NDArray[np.float32],
    learning_rate_scales: NDArray[np.float32],
    correction_per_occurrence: np.float32,
    inputs: NDArray[np.float32],
    occurrence_counts: NDArray[np.float32],
    lanes: Lanes,
    worker_index: int,
    worker_count: int,
) -> None:
    """Overwrite each word's input row with its update, and its count with its correction."""
    word_count = len(word_rows)
    start = worker_index * word_count // worker_count
    for index in range(start, (worker_index + 1) * word_count // worker_count):
        row = word_rows[index]
        prefetch_row(inputs, word_rows[min(index + 8, word_count - 1)], lanes)
        update = load_row(inputs, row, lanes) - load_row(inputs_before_chunk, index, lanes)
        store_row(inputs, row, update)
        occurrence_counts[row] = min(
            1, occurrence_counts[row] * learning_rate_scales[row] * correction_per_occurrence
        )


@standalone_kernel
def _update_subwords(
    subword_table: NDArray[np.float32],
    inverted_index: _InvertedIndex,
    word_updates: NDArray[np.float32],
    corrections: NDArray[np.float32],
    stripe: _ActiveStripe,
    lanes: Lanes,
    worker_index: int,
    worker_count: int,
) -> None:
    """Add to each subword row the updates of its words that have a positive correction."""
    offsets, word_rows = inverted_index
    max_correction = np.float32(_MAX_TOTAL_CORRECTION)
    active_rows, active_offsets, active_words = stripe
    stride = worker_count * _STRIPE_ROWS
    for start in range(worker_index * _STRIPE_ROWS, len(subword_table), stride):
        stop = min(start + _STRIPE_ROWS, len(subword_table))
        # Collecting the active rows and words first is branch-free and allows prefetching.
        word_count, row_count = 0, 0
        for row in range(start, stop):
            for entry in range(offsets[row], offsets[row + 1]):
                word_row = word_rows[np.uint64(entry)]
                active_words[np.uint64(word_count)] = word_row
                word_count += corrections[np.uint32(word_row)] > 0
            active_rows[row_count], active_offsets[row_count + 1] = row, word_count
            row_count += word_count > active_offsets[row_count]
        for index in range(row_count):
            prefetch_row(subword_table, active_rows[min(index + 4, row_count - 1)], lanes)
            total, total_correction = make_zero_row(subword_table, lanes), np.float32(0)
            for entry in range(active_offsets[index], active_offsets[index + 1]):
                upcoming = active_words[min(entry + _PREFETCH_DISTANCE, word_count - 1)]
                prefetch_row(word_updates, upcoming, lanes)
                total = total + load_row(word_updates, active_words[np.uint64(entry)], lanes)
                total_correction += corrections[active_words[np.uint64(entry)]]
            damping = max_correction / max(max_correction, total_correction)
            updated = load_row(subword_table, active_rows[index], lanes) + damping * total
            store_row(subword_table, active_rows[index], updated)


def _estimate_memory(job: TrainingJob[FastTextConfig]) -> int:
    """Estimate the peak bytes of indexing or training, before the n-gram count is known."""
    word_count = len(job.vocabulary)
    length_count = max(0, job.config.max_ngram - job.config.min_ngram + 1)
    max_ngram_count = length_count * (len(job.vocabulary.packed.data) + word_count)
    subword_bytes = 2 * length_count * word_count * get_row_bytes(job.config)
    return max(
        INDEXING_BYTES_PER_NGRAM * max_ngram_count, estimate_table_bytes(job) + subword_bytes
    )


def _train_fasttext(job: TrainingJob[FastTextConfig]) -> Vectors:
    if job.config.max_ngram > 0:
        return train_sgd_model(FastTextModel, job)
    # As in fastText, max_ngram=0 disables subwords.
    del job.metadata["settings"]["buckets"]
    return train_sgd_model(SkipGramModel, job)


METHOD = TrainingMethod(
    name="fasttext",
    config_type=FastTextConfig,
    capabilities=SGD_CAPABILITIES,
    estimate_memory=_estimate_memory,
    train=_train_fasttext,
)
