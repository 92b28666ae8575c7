"""The interface between `train` and a training method."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import Flag, auto
from typing import Any, Final

from wordvane.cooccurrence.builder import count_cooccurrences
from wordvane.cooccurrence.counts import Counts
from wordvane.cooccurrence.window import WindowConfig
from wordvane.corpus.corpus import Corpus
from wordvane.execution.executor import Executor
from wordvane.options.training import EpochCallback
from wordvane.training.config import CooccurrenceConfig, TrainingConfig
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors


class Capability(Flag):
    """The optional features that a training method may support."""

    COUNTS_INPUT = auto()
    FINE_TUNING = auto()
    CHECKPOINTS = auto()
    EPOCH_CALLBACK = auto()


SGD_CAPABILITIES = Capability.FINE_TUNING | Capability.CHECKPOINTS | Capability.EPOCH_CALLBACK


class MethodNotApplicableError(Exception):
    """A signal that an automatically selected method is unsuitable for the corpus."""


class TrainingJob[C: TrainingConfig]:
    """The input of one training run.

    Attributes:
        config: The method's hyperparameters.
        executor: The executor, with its memory budget.
        pretrained: The vectors to fine-tune, if any.
        freeze: Whether the pretrained vectors must stay unchanged.
        checkpoint_path: The checkpoint file, if any.
        callback: The function to call after each epoch, if any.
        has_fallback: Whether the method may raise `MethodNotApplicableError`, because another
            method can then be tried.
        vocabulary: The vocabulary of the source.
        word_counts: The token frequency of each word, which determines how it is sampled.
        metadata: The metadata of the resulting vectors.
    """

    def __init__(
        self,
        *,
        method_name: str,
        source: Corpus | Counts,
        config: C,
        executor: Executor,
        is_automatic: bool = False,
        pretrained: Vectors | None = None,
        freeze: bool = False,
        checkpoint_path: PathLike | None = None,
        callback: EpochCallback | None = None,
        has_fallback: bool = False,
    ) -> None:
        self._source: Corpus | Counts | None = source
        self.config: Final = config
        self.executor = executor
        self.pretrained = pretrained
        self.freeze = freeze
        self.checkpoint_path = checkpoint_path
        self.callback = callback
        self.has_fallback = has_fallback
        self.vocabulary = source.vocabulary
        self.word_counts = source.word_counts
        self.metadata: dict[str, Any] = {
            "method": method_name,
            "automatic": is_automatic,
            "tokenizer": source.metadata["tokenizer"],
            "corpus": source.metadata["corpus"],
            "settings": asdict(config),
        }
        if pretrained is not None:
            inherited = pretrained.metadata
            if "teacher" in inherited:
                self.metadata["teacher"] = inherited["teacher"]
            if pretrained.pooling is not None:
                self.metadata["pooling"] = pretrained.pooling.to_dict()
            self.metadata["start"] = {"frozen": freeze, "method": inherited.get("method")}

    @property
    def source(self) -> Corpus | Counts:
        """The training data, which is unavailable after `take_counts`."""
        if self._source is None:
            raise RuntimeError("source was released by take_counts")
        return self._source

    @property
    def description(self) -> str:
        """A phrase that identifies the job in out-of-memory errors."""
        return f"training {len(self.vocabulary):,} words in {self.config.dimensions} dimensions"

    def take_counts(self, config: CooccurrenceConfig) -> Counts:
        """Return the source as counts, and release it so that its memory can be freed."""
        source, self._source = self.source, None
        if isinstance(source, Counts):
            return source
        window = WindowConfig(window=config.window, weighting=config.weighting)
        return count_cooccurrences(source, window, self.executor)


@dataclass(frozen=True, kw_only=True)
class TrainingMethod[C: TrainingConfig]:
    """The declaration of a method. Each module in `methods` has one, named METHOD.

    Attributes:
        name: The value of `train`'s `method` parameter.
        config_type: The method's hyperparameters.
        capabilities: The optional features that the method supports.
        estimate_memory: Returns the bytes of the model and its working tables, so that a job that
            cannot fit is rejected before it starts.
        train: Runs the job.
    """

    name: str
    config_type: type[C]
    capabilities: Capability
    estimate_memory: Callable[[TrainingJob[C]], int]
    train: Callable[[TrainingJob[C]], Vectors]
