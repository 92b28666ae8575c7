"""Continued training of input and output weights that the caller owns.

`train` starts from random weights, postprocesses the result and discards the output weights. Here
both tables are updated in place and not transformed, so training can resume on any text.
"""

import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.documents import Documents
from wordvane.corpus.partitions import CorpusPartition, make_partition_blocks
from wordvane.corpus.shard_encoding import remap_partitions
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.execution.memory import MemoryBudget
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.training.config import NegativeSamplingConfig
from wordvane.training.job import TrainingJob
from wordvane.training.methods.cbow import CbowConfig, CbowModel
from wordvane.training.methods.fasttext import FastTextConfig, FastTextModel
from wordvane.training.methods.skipgram import SkipGramModel
from wordvane.training.sgd.epochs import check_step_loss
from wordvane.training.sgd.sampling import build_noise_table, compute_keep_probabilities
from wordvane.training.token_encoding import EncodedSentences
from wordvane.utils.batching import ceil_divide
from wordvane.vectors.vocabulary import Vocabulary

# Only the words of the text are copied into the working tables, so that a short text is fast in a
# large model. A sample of the other words, of a size in this range, serves as negatives.
_MIN_NOISE_SAMPLE_SIZE = 256
_MAX_NOISE_SAMPLE_SIZE = 10_000
# Measuring the free memory takes longer than training on a shorter text.
_MIN_BUDGETED_TOKENS = 5000
# CBOW caps a word's update in each step. `train` gives a short text more epochs, but here the
# caller fixes their number, so the text is divided into more steps instead.
_MIN_CBOW_STEPS = 128
_MIN_CBOW_CHUNK_TOKENS = 256


@dataclass(frozen=True, kw_only=True)
class ModelWeights:
    """The writable tables of a model, with one row per word unless stated otherwise.

    Attributes:
        inputs: The word vectors. In a subword model, the means of their components.
        outputs: The output (context) weights.
        learning_rate_scales: The factor on each word's updates, or one for all. 0 freezes a word.
        word_components: A subword model's row for each whole word.
        ngram_components: A subword model's row for each hash bucket.
    """

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    learning_rate_scales: NDArray[np.float32]
    word_components: NDArray[np.float32] | None = None
    ngram_components: NDArray[np.float32] | None = None


class _UnlimitedBudget(MemoryBudget):
    """A budget that measures and spills nothing."""

    def __init__(self) -> None:
        pass

    def get_available_bytes(self) -> int:
        return sys.maxsize

    def reserve(self, nbytes: int, purpose: str) -> None:
        pass

    def store_block[M](self, block: Block[M]) -> Block[M]:
        return block


class _ShortTextExecutor(Executor):
    """An executor with one thread and no memory budget."""

    def __init__(self) -> None:
        self.thread_count = self.worker_count = 1
        self.budget = _UnlimitedBudget()


class TrainingText:
    """Encoded sentences, stored within a memory budget.

    Attributes:
        executor: Holds the budget, and runs the training.
        partitions: The stored ids.
        word_counts: The number of occurrences of each of the model's words.
        sentence_count: The number of sentences.
        raw_token_count: The number of tokens, including out-of-vocabulary ones.
    """

    def __init__(
        self, batches: Iterator[EncodedSentences], word_count: int, worker_count: int
    ) -> None:
        first_batches = list(itertools.islice(batches, 2))
        is_short = sum(batch.raw_token_count for batch in first_batches) < _MIN_BUDGETED_TOKENS
        self.executor = executor = _ShortTextExecutor() if is_short else Executor(worker_count)
        self.partitions: list[CorpusPartition] = []
        self.word_counts = np.zeros(word_count, np.int64)
        self.sentence_count = self.raw_token_count = 0
        executor.reserve_memory("assigning word ids")
        for batch in itertools.chain(first_batches, batches):
            np.add.at(self.word_counts, batch.ids, 1)
            self.sentence_count += batch.sentence_count
            self.raw_token_count += batch.raw_token_count
            ids = batch.insert_separators()
            blocks = make_partition_blocks(ids, np.array([0, len(ids)]), np.zeros(1, np.int64))
            self.partitions.append(
                CorpusPartition.from_blocks([executor.budget.store_block(b) for b in blocks])
            )


class IncrementalTrainer:
    """One run of skip-gram, CBOW or fastText, selected by the type of `config`.

    Call `load_weights`, then `run_epoch` for each epoch, then `store_weights`. Storing and loading
    between epochs exposes the intermediate weights.

    Args:
        text: The training text. It must have at least one token.
        words: The model's words. Only a subword model reads them.
        word_counts: The frequencies that determine subsampling and the noise distribution.
        config: The hyperparameters, with `sample` as a relative frequency.
        final_learning_rate: The learning rate at the end of the last epoch.

    Attributes:
        expected_token_count: The expected number of tokens per epoch, after subsampling.
    """

    def __init__(
        self,
        text: TrainingText,
        *,
        words: Sequence[object],
        word_counts: NDArray[np.int64],
        config: NegativeSamplingConfig,
        final_learning_rate: float,
    ) -> None:
        executor, word_counts = text.executor, np.maximum(word_counts, 1)
        keep_probabilities = compute_keep_probabilities(word_counts, config.sample)
        self.expected_token_count = round(float(text.word_counts @ keep_probabilities))
        noise_weights = _sample_noise_weights(text.word_counts, word_counts, config)
        rows = np.flatnonzero(noise_weights)
        self._rows = rows = rows[np.argsort(-word_counts[rows], kind="stable")]

        new_ids = np.full(len(word_counts), -1, np.int32)
        new_ids[rows] = np.arange(len(rows))
        row_list: list[int] = rows.tolist()
        names = [words[row] for row in row_list] if isinstance(config, FastTextConfig) else row_list
        corpus = Corpus(
            vocabulary=Vocabulary(map(str, names), text.word_counts[rows]),
            documents=Documents(1, {}),
            partitions=remap_partitions(text.partitions, new_ids, executor),
            _tokenizer_config=Tokenizer("whitespace").record,
            _settings={},
        )
        # The threshold is relative to the total of the active words, which is lower.
        sample = config.sample * word_counts.sum() / word_counts[rows].sum()

        def create_job[C: NegativeSamplingConfig](config: C) -> TrainingJob[C]:
            job = TrainingJob(
                method_name="incremental",
                source=corpus,
                config=replace(config, sample=float(sample)),
                executor=executor,
            )
            job.word_counts = word_counts[rows]
            return job

        self._model: SkipGramModel | CbowModel | FastTextModel
        if isinstance(config, FastTextConfig):
            self._model = FastTextModel(create_job(config))
        elif isinstance(config, CbowConfig):
            self._model = CbowModel(create_job(config))
            step_tokens = max(_MIN_CBOW_CHUNK_TOKENS, corpus.tokens // _MIN_CBOW_STEPS)
            self._model.chunk_tokens = min(self._model.chunk_tokens, step_tokens)
            id_count = corpus.tokens + len(corpus)
            self._model.steps_per_epoch = ceil_divide(id_count, self._model.chunk_tokens)
        else:
            self._model = SkipGramModel(create_job(config))
        self._model.noise_table = build_noise_table(noise_weights[rows], 1, self._model.layout)
        self._model.final_rate_fraction = final_learning_rate / config.learning_rate

    def load_weights(self, weights: ModelWeights) -> None:
        """Copy `weights` into the working tables."""
        model, rows = self._model, self._rows
        scales = np.broadcast_to(weights.learning_rate_scales, len(weights.inputs))
        model.load_pretrained(weights.inputs[rows], scales[rows])
        model.strip_padding(model.outputs)[model.word_rows] = weights.outputs[rows]
        if isinstance(model, FastTextModel):
            # The table accumulates only the updates, which are equal for n-grams that share a row.
            model.subword_table[:] = 0

    def run_epoch(self, epoch: int) -> float:
        """Train the zero-based `epoch` and return its summed loss.

        Raises:
            TrainingError: If training diverges.
        """
        total_loss = 0.0
        for result in self._model.run_epoch(epoch, 0):
            check_step_loss(self._model, epoch, result)
            total_loss += result.loss
        return total_loss

    def store_weights(self, weights: ModelWeights) -> None:
        """Write the trained values to `weights`, once per call of `load_weights`.

        Of a subword model only the components are updated. The caller recomposes `inputs`.
        """
        model, rows = self._model, self._rows
        weights.outputs[rows] = model.strip_padding(model.outputs)[model.word_rows]
        if isinstance(model, FastTextModel):
            assert weights.word_components is not None and weights.ngram_components is not None
            index, updates = model.ngram_index, model.strip_padding(model.subword_table)
            weights.word_components[rows] += updates[index.word_rows]
            weights.ngram_components[index.used_buckets] += updates[index.bucket_rows]
        else:
            weights.inputs[rows] = model.strip_padding(model.inputs)[model.word_rows]


def _sample_noise_weights(
    text_counts: NDArray[np.int64], word_counts: NDArray[np.int64], config: NegativeSamplingConfig
) -> NDArray[np.float64]:
    """Return an unbiased estimate of the noise distribution that is 0 for most absent words.

    Args:
        text_counts: The occurrences of each word in the text. Those that occur keep their weight.
        word_counts: The frequencies that determine the distribution.
        config: The hyperparameters.
    """
    weights = np.asarray(word_counts ** float(config.ns_exponent), np.float64)
    absent_rows = np.flatnonzero(text_counts == 0)
    total_tokens = int(text_counts.sum()) * config.epochs
    sample_size = min(max(total_tokens, _MIN_NOISE_SAMPLE_SIZE), _MAX_NOISE_SAMPLE_SIZE)
    if len(absent_rows) > sample_size:
        # Systematic sampling: equally spaced points on the cumulative weights, at a random offset.
        cumulative = weights[absent_rows].cumsum()
        spacing = cumulative[-1] / sample_size
        offset = np.random.default_rng(config.seed).random()
        weights[absent_rows] = spacing * np.diff(np.floor(cumulative / spacing + offset), prepend=0)
    return weights
