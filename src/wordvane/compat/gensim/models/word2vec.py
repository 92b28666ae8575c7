"""`Word2Vec`, and iterators over the sentences of text files."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from types import GeneratorType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.compat.gensim._persistence import call_on_class_only
from wordvane.compat.gensim.matutils import argsort
from wordvane.compat.gensim.models._sentences import (
    MAX_WORDS_IN_BATCH,
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)
from wordvane.compat.gensim.models._training import TrainableModel, list_ineffective_arguments
from wordvane.compat.gensim.models._vector_store import REAL, Key, pseudorandom_weak_vector
from wordvane.compat.gensim.models._vocabulary import SentenceList
from wordvane.compat.gensim.models.callbacks import CallbackAny2Vec
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.compat.gensim.utils import TrimRule
from wordvane.formats.gensim_objects import MemoryMapMode
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "BrownCorpus",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]

# Programs assert that this is not -1, which in gensim means that training is not compiled.
FAST_VERSION = 0


class Word2Vec(TrainableModel):
    """Word vectors trained by CBOW or skip-gram with negative sampling.

    If a corpus is given, the constructor calls `build_vocab` and `train`. An argument that selects
    an algorithm that wordvane lacks, or only tunes gensim's implementation, gives one warning.

    Args:
        sentences: Lists of tokens, in an iterable that can be read twice.
        corpus_file: Instead, a file with one sentence per line.
        vector_size: The number of dimensions.
        alpha: The initial learning rate.
        window: The maximum distance between a word and its context.
        min_count: Words with a lower frequency are dropped.
        max_vocab_size: While counting, the size above which the rarest words are discarded.
        sample: The subsampling threshold for frequent words; 0 disables it.
        seed: The random seed. The result is the same for any number of workers.
        workers: The maximum number of threads.
        min_alpha: The final learning rate.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 runs as skip-gram with negative sampling.
        negative: The number of negative samples.
        ns_exponent: The exponent on frequencies in the noise distribution.
        cbow_mean: 0 runs as 1, the mean of the context vectors.
        hashfxn: The hash function of `seeded_vector`.
        epochs: The number of passes.
        null_word: Unsupported.
        trim_rule: Decides for each word, as in `utils.keep_vocab_item`.
        sorted_vocab: Order the words by descending frequency.
        batch_words: Has no effect.
        compute_loss: Accumulate the loss for `get_latest_training_loss`.
        callbacks: Objects with the methods of `CallbackAny2Vec`.
        comment: Any text to store with the model.
        max_final_vocab: Raises `min_count` until at most this many words remain.
        shrink_windows: False runs as True.

    Attributes:
        wv: The word vectors, which are also the input weights.
        syn1neg: The output weights, of shape (word_count, vector_size).
    """

    _transient_attributes = frozenset({"load", "random", "hashfxn"})

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        if null_word:
            raise NotImplementedError(f"null_word={null_word} is not supported")
        if isinstance(sentences, GeneratorType):
            raise TypeError("the corpus is read twice, so it cannot be a generator; pass a list")
        self.vector_size = self.layer1_size = int(vector_size)
        self.alpha, self.min_alpha = float(alpha), float(min_alpha)
        self.window, self.shrink_windows = int(window), bool(shrink_windows)
        self.min_count, self.sample = min_count, sample
        self.max_vocab_size, self.max_final_vocab = max_vocab_size, max_final_vocab
        self.sorted_vocab, self.null_word = sorted_vocab, null_word
        self.sg, self.cbow_mean = int(sg), int(cbow_mean)
        self.hs, self.negative, self.ns_exponent = int(hs), int(negative), ns_exponent
        self.epochs, self.workers, self.batch_words = epochs, int(workers), batch_words
        self.compute_loss, self.comment = compute_loss, comment
        self.seed = secrets.randbits(31) if seed is None else int(seed)
        self.hashfxn, self.random = hashfxn, np.random.RandomState(self.seed)
        self.corpus_total_words = 0
        self.raw_vocab = {}
        if not hasattr(self, "wv"):
            self.wv = KeyedVectors(self.vector_size)
        vars(self)["load"] = call_on_class_only
        self._report_substitutions(
            list_ineffective_arguments(batch_words=(batch_words, MAX_WORDS_IN_BATCH))
        )
        if sentences is not None or corpus_file is not None:
            if type(sentences) is list:
                sentences = SentenceList(sentences)
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
            self.train(
                sentences,
                corpus_file,
                total_examples=self.corpus_count,
                epochs=epochs,
                compute_loss=compute_loss,
                callbacks=callbacks,
            )
        elif trim_rule is not None or callbacks:
            warn(
                "trim_rule and callbacks apply only to a corpus given to the constructor; "
                "pass them to build_vocab and train"
            )

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, "
            f"alpha={self.alpha}>"
        )

    @property
    def syn1(self) -> NDArray[np.float32]:
        """The output weights of a model with `hs=1`: gensim's tree, or else `syn1neg`."""
        if not self.hs:
            raise AttributeError("syn1 requires hs=1; the output weights are syn1neg")
        weights: NDArray[np.float32] | None = vars(self).get("syn1")
        return self.syn1neg if weights is None else weights

    @classmethod
    def load(cls, fname: PathLike, mmap: MemoryMapMode | None = None) -> Self:
        """Load a model as `SaveLoad.load` does, raising `AttributeError` if it is not one."""
        model: object = super().load(fname, mmap)
        if not isinstance(model, Word2Vec):
            raise AttributeError(f"{fname} holds a {type(model).__name__}, not a {cls.__name__}")
        return model  # type: ignore[return-value]

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, np.float32]] | None:
        """Find the most probable center words for a context, by the softmax of the output layer.

        Args:
            context_words_list: Words or row indices. Absent ones are skipped.
            topn: The number of results.

        Returns:
            (word, probability) pairs, best first, or None if no context word is known.

        Raises:
            RuntimeError: If `negative` is 0, or the model has no output weights.
        """
        from scipy.special import softmax

        if not self.negative:
            raise RuntimeError("predict_output_word requires negative > 0, but negative=0")
        outputs, wv = self._get_output_weights(), self.wv
        rows = [wv.get_index(word) for word in context_words_list if wv.has_index_for(word)]
        if not rows:
            return None
        hidden = wv.vectors[rows].sum(axis=0) / (len(rows) if self.cbow_mean else 1)
        probabilities = softmax(outputs @ hidden)
        best_rows = argsort(probabilities, topn, reverse=True).tolist()
        return [(wv.index_to_key[row], probabilities[row]) for row in best_rows]

    def score(
        self,
        sentences: Iterable[Iterable[Key]],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> NDArray[np.float32]:
        """Compute the log probability of each sentence's skip-gram pairs.

        The probabilities are a softmax over the vocabulary, not a hierarchical one.

        Args:
            sentences: Lists of tokens. Absent ones are skipped.
            total_sentences: The maximum number of sentences to score.
            chunksize: Has no effect, so another value gives a warning.
            queue_factor: The same.
            report_delay: The same.

        Returns:
            An array of shape (sentence_count,).

        Raises:
            RuntimeError: If `hs` is 0, as in gensim, or the model has no output weights.
        """
        from wordvane.training.likelihood import compute_log_likelihood

        if not self.hs:
            raise RuntimeError("score requires hs=1, but hs=0")
        self._report_substitutions(
            list_ineffective_arguments(
                chunksize=(chunksize, 100),
                queue_factor=(queue_factor, 2),
                report_delay=(report_delay, 1),
            )
        )
        outputs, row_by_word = self._get_output_weights(), self.wv.key_to_index
        log_noise = (self.ns_exponent * np.log(self._get_word_counts())).astype(REAL)
        scores = [
            compute_log_likelihood(
                np.array([row_by_word[word] for word in sentence if word in row_by_word], np.intp),
                inputs=self.wv.vectors,
                outputs=outputs,
                log_noise=log_noise,
                window=self.window,
            )
            for _, sentence in zip(range(total_sentences), sentences, strict=False)
        ]
        return np.array(scores, REAL)

    def seeded_vector(self, seed_string: str, vector_size: int) -> NDArray[np.float32]:
        """Return a small random vector that `seed_string` determines."""
        return pseudorandom_weak_vector(vector_size, seed_string, self.hashfxn)

    def init_sims(self, replace: bool = False) -> None:
        """Apply `KeyedVectors.init_sims` to the word vectors."""
        self.wv.init_sims(replace)

    def _get_output_weights(self) -> NDArray[np.float32]:
        if not hasattr(self, "syn1neg"):
            raise RuntimeError(
                "the model has no negative sampling weights (syn1neg); train it first"
            )
        return self.syn1neg

    def _restore_state(self, attributes: dict[str, Any]) -> None:
        if "wv" not in attributes:
            raise ValueError("models from before gensim 1.0 are not supported")
        defaults: dict[str, Any] = {
            "raw_vocab": {},
            "comment": None,
            "hashfxn": hash,
            "load": call_on_class_only,
        }
        super()._restore_state(defaults | attributes | {"_has_reported_substitutions": False})
        self.random = np.random.RandomState(self.seed)
