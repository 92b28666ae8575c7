"""The training of `Word2Vec` and its subclasses, by the core's incremental trainer."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wordvane.compat.gensim._errors import warn_substitutions
from wordvane.compat.gensim.models._vector_store import REAL
from wordvane.compat.gensim.models._vocabulary import (
    SentenceList,
    VocabularyModel,
    to_relative_sample,
)
from wordvane.compat.gensim.models.callbacks import CallbackAny2Vec
from wordvane.exceptions import rename_error_options
from wordvane.options.schema import validate_options
from wordvane.options.training import Hyperparameters
from wordvane.utils.parallel import resolve_worker_count
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from wordvane.training.config import ConfigValues, NegativeSamplingConfig
    from wordvane.training.incremental import ModelWeights
    from wordvane.training.token_encoding import EncodedSentences

DEFAULT_NEGATIVE_COUNT = 5
# In text most words are rare, and the core's damped updates need twice gensim's learning rate. If
# even the median word occurs this often over all epochs, as in walks on a graph, they do not.
_MAX_LEARNING_RATE_FACTOR = 2
_UNSCALED_RATE_OCCURRENCES = 400
# The factor applies only up to this rate times the number of negatives, to avoid divergence.
_MAX_SCALED_RATE_TIMES_NEGATIVES = 0.75
# Skip-gram damps the updates of frequent words, so most of their pairs cost time and change
# little. Their subsampling threshold is lowered, but not below this many occurrences in all epochs.
_MAX_SAMPLE_DIVISOR = 5
_MIN_LOWERED_SAMPLE_OCCURRENCES = 1500


class TrainableModel(VocabularyModel):
    """The part of `Word2Vec` that trains its weights."""

    sg: int
    alpha: float
    min_alpha: float
    window: int
    workers: int
    epochs: int
    # Files from older versions of gensim lack some of these.
    cbow_mean = 1
    shrink_windows = True
    compute_loss = False
    running_training_loss = 0.0
    min_alpha_yet_reached = np.inf
    train_count = 0
    total_train_time = 0.0
    _has_reported_substitutions = False

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Train the current weights on a corpus, which is read once.

        Args:
            corpus_iterable: Lists of tokens. Those outside the vocabulary are skipped.
            corpus_file: Instead, a file with one sentence per line.
            total_examples: The number of sentences. This or `total_words` is required, as in
                gensim, but the learning rate follows the actual size.
            total_words: The number of tokens.
            epochs: The number of passes.
            start_alpha: Replaces `alpha`, the initial learning rate.
            end_alpha: Replaces `min_alpha`, the final learning rate.
            word_count: Has no effect, so another value gives a warning.
            queue_factor: The same.
            report_delay: The same.
            compute_loss: Accumulate the loss for `get_latest_training_loss`.
            callbacks: Objects with the methods of `CallbackAny2Vec`.

        Returns:
            The expected number of tokens after subsampling, and the number read, over all epochs.

        Raises:
            TypeError: Unless exactly one valid corpus is given.
            RuntimeError: If there is no vocabulary.
            ValueError: If an argument is missing or out of range.
            TrainingError: If training diverges.
        """
        corpus = self._resolve_corpus(corpus_iterable, corpus_file)
        if not self.wv.key_to_index or not len(self.wv.vectors):
            raise RuntimeError(
                f"the vocabulary is empty; call build_vocab on text with words that reach "
                f"min_count={self.min_count}"
            )
        if total_examples is None and total_words is None:
            raise ValueError("train requires total_examples or total_words, such as corpus_count")
        if epochs is None or epochs <= 0:
            raise ValueError(f"epochs must be a positive integer, not {epochs}")
        if not self.hs and not self.negative:
            raise ValueError("hs=0 and negative=0 leave nothing to train")
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        self.epochs, self.compute_loss, self.running_training_loss = epochs, compute_loss, 0.0
        self._report_substitutions(
            list_ineffective_arguments(
                word_count=(word_count, 0),
                queue_factor=(queue_factor, 2),
                report_delay=(report_delay, 1),
            )
        )
        if self.alpha > self.min_alpha_yet_reached:
            self.add_lifecycle_event("train", msg=f"the learning rate rises to alpha={self.alpha}")

        start_time = time.perf_counter()
        trained_count, raw_count = self._train_corpus(corpus, callbacks)
        self.min_alpha_yet_reached = self.min_alpha
        self.train_count += 1
        self.total_train_time += time.perf_counter() - start_time
        self.add_lifecycle_event("train", epochs=epochs, raw_token_count=raw_count)
        for callback in callbacks:
            callback.on_train_end(self)
        return trained_count * epochs, raw_count * epochs

    def get_latest_training_loss(self) -> float:
        """Return the loss summed over the epochs of the last `train` with `compute_loss=True`."""
        return self.running_training_loss

    def _train_corpus(
        self, corpus: Iterable[Any], callbacks: Sequence[CallbackAny2Vec]
    ) -> tuple[int, int]:
        from wordvane.training.token_encoding import encode_sentences

        if isinstance(corpus, SentenceList) and not self.max_vocab_size:
            batches = corpus.indexed.encode(self.wv.key_to_index)
        else:
            batches = encode_sentences(corpus, self.wv.key_to_index)
        return self._run_epochs(batches, callbacks, self._update_derived_vectors)

    def _run_epochs(
        self,
        batches: Iterator[EncodedSentences],
        callbacks: Sequence[CallbackAny2Vec],
        update_derived_vectors: Callable[[], None],
    ) -> tuple[int, int]:
        """Train, and return the numbers of subsampled and of raw tokens per epoch."""
        from wordvane.training.incremental import IncrementalTrainer, TrainingText

        config, core_count = self._build_config(), resolve_worker_count()
        worker_count = min(self.workers, core_count) if self.workers > 0 else core_count
        text = TrainingText(batches, len(self.wv), worker_count)
        if not text.word_counts.any():
            warn(
                f"nothing was trained: none of the corpus's {text.raw_token_count:,} tokens is in "
                "the vocabulary; an iterator that build_vocab has consumed is empty"
            )
            return 0, text.raw_token_count
        trainer = IncrementalTrainer(
            text,
            words=self.wv.index_to_key,
            word_counts=self._get_word_counts(),
            config=config,
            final_learning_rate=config.learning_rate * self.min_alpha / self.alpha,
        )
        if len(getattr(self, "syn1neg", ())) != len(self.wv):
            self.update_weights()
        for callback in callbacks:
            callback.on_train_begin(self)
        for epoch in range(config.epochs):
            for callback in callbacks:
                callback.on_epoch_begin(self)
            if callbacks or epoch == 0:
                trainer.load_weights(self._get_weights())
            loss = trainer.run_epoch(epoch)
            if self.compute_loss:
                self.running_training_loss += loss
            if callbacks or epoch == config.epochs - 1:
                trainer.store_weights(self._get_weights())
                update_derived_vectors()
            for callback in callbacks:
                callback.on_epoch_end(self)
        return trainer.expected_token_count, text.raw_token_count

    def _build_config(self) -> NegativeSamplingConfig:
        from wordvane.training.sgd.sampling import derive_key

        negative_count = self.negative or DEFAULT_NEGATIVE_COUNT
        word_counts = self._get_word_counts()
        median_occurrences = float(np.median(word_counts)) * self.epochs
        factor = min(_MAX_LEARNING_RATE_FACTOR, _UNSCALED_RATE_OCCURRENCES / median_occurrences)
        max_scaled_rate = _MAX_SCALED_RATE_TIMES_NEGATIVES / max(
            negative_count, DEFAULT_NEGATIVE_COUNT
        )
        scaled_rate = min(factor * self.alpha, max_scaled_rate)
        values: Any = {
            "dimensions": self.vector_size,
            # Repeated calls of train must draw different samples.
            "seed": derive_key(self.seed, self.train_count),
            "sample": self._choose_sample(word_counts),
            "epochs": self.epochs,
            "learning_rate": max(self.alpha, scaled_rate),
            "window": self._get_training_window(),
            "negative": negative_count,
            "ns_exponent": float(self.ns_exponent),
        }
        with rename_error_options(dimensions="vector_size", learning_rate="alpha"):
            return self._create_config(dict(validate_options(Hyperparameters, values, "train")))

    def _choose_sample(self, word_counts: NDArray[np.int64]) -> float:
        """Return the subsampling threshold to train with, as a relative frequency."""
        sample = to_relative_sample(self.sample, word_counts)
        if not self.sg and not self.hs:
            return sample
        lowest_sample = _MIN_LOWERED_SAMPLE_OCCURRENCES / (int(word_counts.sum()) * self.epochs)
        return min(sample, max(sample / _MAX_SAMPLE_DIVISOR, lowest_sample))

    def _create_config(self, values: ConfigValues) -> NegativeSamplingConfig:
        from wordvane.training.methods.cbow import CbowConfig
        from wordvane.training.methods.skipgram import SkipGramConfig

        # Hierarchical softmax learns rare words from few occurrences, which CBOW does not match.
        return SkipGramConfig(**values) if self.sg or self.hs else CbowConfig(**values)

    def _get_training_window(self) -> int:
        return self.window

    def _get_weights(self) -> ModelWeights:
        from wordvane.training.incremental import ModelWeights

        return ModelWeights(
            inputs=np.asarray(self.wv.vectors),
            outputs=self.syn1neg,
            learning_rate_scales=self._get_learning_rate_scales(),
        )

    def _get_learning_rate_scales(self) -> NDArray[np.float32]:
        scales = np.asarray(self.wv.vectors_lockf, REAL)
        # The trainer broadcasts a single factor, which np.resize would copy once per word.
        return scales if scales.size == 1 else np.resize(scales, len(self.wv))

    def _update_derived_vectors(self) -> None:
        self.wv.norms = None

    def _list_substitutions(self) -> list[str]:
        """Describe what runs in place of each algorithm that the core does not have."""
        substitutions = []
        if self.hs:
            negative_count = self.negative or DEFAULT_NEGATIVE_COUNT
            substitutions.append(f"hs=1 runs as skip-gram with negative={negative_count}")
        if not self.cbow_mean and not self.sg:
            substitutions.append("cbow_mean=0 runs as the mean of the context vectors")
        if not self.shrink_windows:
            substitutions.append("shrink_windows=False runs with randomly shortened windows")
        return substitutions

    def _report_substitutions(self, additional: list[str]) -> None:
        """Warn about `additional`, and once per model about the model's substitutions."""
        unreported = [] if self._has_reported_substitutions else self._list_substitutions()
        self._has_reported_substitutions = True
        warn_substitutions(type(self).__name__, unreported + additional)


def list_ineffective_arguments(**values_and_defaults: tuple[object, object]) -> list[str]:
    """Describe the non-default arguments among those that tune only gensim's implementation."""
    return [
        f"{name}={value!r} has no effect"
        for name, (value, default) in values_and_defaults.items()
        if value != default
    ]
