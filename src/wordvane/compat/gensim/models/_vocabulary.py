"""The vocabulary and weight initialization of the trainable models."""

import copy
import functools
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wordvane.compat.gensim._errors import warn_substitutions
from wordvane.compat.gensim._persistence import SaveLoad
from wordvane.compat.gensim.models._sentences import LineSentence
from wordvane.compat.gensim.models._vector_store import REAL, Key
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.compat.gensim.utils import TrimRule, keep_vocab_item, prune_vocab
from wordvane.formats.output import split_compression_suffix
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from wordvane.training.token_encoding import IndexedSentences

_NOISE_TABLE_TOTAL = 2**31 - 1
# The approximate size of a key with its dictionary entry and attributes.
_BYTES_PER_KEY = 500
_BYTES_PER_HUFFMAN_CODE = 200


class SentenceList(list[Any]):
    """A corpus that does not change between `build_vocab` and `train`, which share one pass."""

    @functools.cached_property
    def indexed(self) -> IndexedSentences[Key]:
        """The counts and ids of the tokens."""
        from wordvane.training.token_encoding import IndexedSentences

        return IndexedSentences(self)


class VocabularyModel(SaveLoad):
    """The part of `Word2Vec` that counts words, selects them and allocates their weights."""

    wv: KeyedVectors
    syn1neg: NDArray[np.float32]
    vector_size: int
    min_count: int
    effective_min_count: int
    sample: float
    seed: int
    hs: int
    negative: int
    raw_vocab: dict[Key, int]
    # Files from older versions of gensim lack some of these.
    max_vocab_size: int | None = None
    max_final_vocab: int | None = None
    sorted_vocab = 1
    ns_exponent = 0.75
    corpus_count = 0
    corpus_total_words: int | None = None

    @property
    def cum_table(self) -> NDArray[np.uint32]:
        """The cumulative noise distribution, scaled to 2**31 - 1. It follows the word counts."""
        cumulative = np.cumsum(self._get_word_counts() ** float(self.ns_exponent))
        return np.rint(cumulative / cumulative[-1:] * _NOISE_TABLE_TOTAL).astype(np.uint32)

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        """Count the words of a corpus, select the vocabulary and initialize its weights.

        Args:
            corpus_iterable: Lists of tokens.
            corpus_file: Instead, a file with one sentence per line.
            update: Extend the existing vocabulary, retaining its weights.
            progress_per: Progress is not logged, so another value gives a warning.
            keep_raw_vocab: Retain all counts in `raw_vocab`.
            trim_rule: Decides for each word, as in `utils.keep_vocab_item`.
            **kwargs: Further arguments of `prepare_vocab`.

        Raises:
            TypeError: Unless exactly one valid corpus is given.
            RuntimeError: If `update` is true and there is no vocabulary.
        """
        if progress_per != 10000:
            warn_substitutions("build_vocab", [f"progress_per={progress_per} has no effect"])
        self._check_update(update)
        corpus = self._resolve_corpus(corpus_iterable, corpus_file)
        self.corpus_total_words, self.corpus_count = self._scan_corpus(corpus, trim_rule, update)
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, **kwargs)
        self.prepare_weights(update)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Apply `build_vocab` to the word counts of a corpus of `corpus_count` sentences."""
        self.raw_vocab = dict(word_freq)
        self.corpus_count = corpus_count or 0
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)
        self.prepare_weights(update)

    def scan_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count words into `raw_vocab`, and return the numbers of tokens and sentences."""
        return self._scan_corpus(
            self._resolve_corpus(corpus_iterable, corpus_file), trim_rule, False
        )

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Select the vocabulary from `raw_vocab`. The first arguments are as in `build_vocab`.

        Args:
            update: Extend the existing vocabulary.
            keep_raw_vocab: Retain `raw_vocab`.
            trim_rule: Decides for each word.
            min_count: Overrides the model's.
            sample: Overrides the model's.
            dry_run: Only report the result.

        Returns:
            The numbers of dropped, retained and subsampled words and tokens.
        """
        from wordvane.training.sgd.sampling import compute_keep_probabilities

        self._check_update(update)
        min_count, sample = min_count or self.min_count, sample or self.sample
        threshold, max_words = min_count, self.max_final_vocab
        if max_words is not None and max_words < len(self.raw_vocab):
            threshold = max(min_count, sorted(self.raw_vocab.values())[-max_words - 1] + 1)
        retained = {
            word: count
            for word, count in self.raw_vocab.items()
            if keep_vocab_item(word, count, threshold, trim_rule)
        }
        counts = np.fromiter(retained.values(), np.int64, len(retained))
        relative_sample = to_relative_sample(sample, counts)
        keep_probabilities = compute_keep_probabilities(np.maximum(counts, 1), relative_sample)
        report = {
            "drop_unique": len(self.raw_vocab) - len(retained),
            "retain_total": int(counts.sum()),
            "downsample_unique": int((keep_probabilities < 1).sum()),
            "downsample_total": int(counts @ keep_probabilities),
            "num_retained_words": len(retained),
        }
        if dry_run:
            return report
        self.min_count, self.sample, self.effective_min_count = min_count, sample, threshold
        wv = self.wv
        if not update:
            wv.index_to_key, wv.key_to_index, wv.expandos = [], {}, {}
            wv.vectors = wv.vectors[:0]
        wv._append_keys([word for word in retained if word not in wv.key_to_index])
        wv.allocate_vecattrs(["count"], [np.int64])
        # An existing word gains its new occurrences even if they are below the threshold.
        counted_words = [word for word in self.raw_vocab if word in wv.key_to_index]
        rows = [wv.key_to_index[word] for word in counted_words]
        wv.expandos["count"][rows] += np.array([self.raw_vocab[w] for w in counted_words], np.int64)
        if self.sorted_vocab and not update:
            wv.sort_by_descending_frequency()
        if not keep_raw_vocab:
            self.raw_vocab = {}
        self.add_lifecycle_event("prepare_vocab", **report)
        return report

    def prepare_weights(self, update: bool = False) -> None:
        """Initialize the weights of all words, or with `update` only of the new ones."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    def init_weights(self) -> None:
        """Give the words without a vector a random one, and set the output weights to zero."""
        self.syn1neg = np.zeros((0, self.vector_size), REAL)
        self.update_weights()

    def update_weights(self) -> None:
        """Initialize the weights of the words that were added to the vocabulary."""
        wv = self.wv
        wv.resize_vectors(seed=self.seed)
        if len(wv.vectors_lockf) > 1:
            padding = np.ones(max(0, len(wv) - len(wv.vectors_lockf)), REAL)
            wv.vectors_lockf = np.concatenate([wv.vectors_lockf[: len(wv)], padding])
        outputs = np.zeros((len(wv), self.vector_size), REAL)
        if hasattr(self, "syn1neg"):
            outputs[: len(self.syn1neg)] = self.syn1neg
        self.syn1neg = outputs

    def reset_from(self, other_model: VocabularyModel) -> None:
        """Copy the vocabulary of `other_model`, and initialize new weights for it."""
        self.wv.index_to_key = list(other_model.wv.index_to_key)
        self.wv.key_to_index = dict(other_model.wv.key_to_index)
        self.wv.expandos = copy.deepcopy(other_model.wv.expandos)
        self.wv.vectors = self.wv.vectors[:0]
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        self.init_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the bytes of each part of the model, and their "total", as gensim reports them.

        Args:
            vocab_size: The number of words; by default the current one.
            report: Entries to include.
        """
        word_count = vocab_size or len(self.wv)
        table_bytes = word_count * self.vector_size * REAL().nbytes
        sizes = dict(report or {}) | {"vectors": table_bytes}
        sizes["vocab"] = word_count * (_BYTES_PER_KEY + _BYTES_PER_HUFFMAN_CODE * bool(self.hs))
        for name, is_used in (("syn1", self.hs), ("syn1neg", self.negative)):
            if is_used:
                sizes[name] = table_bytes
        return sizes | {"total": sum(sizes.values())}

    def _get_word_counts(self) -> NDArray[np.int64]:
        counts = self.wv.expandos.get("count", np.ones(len(self.wv)))
        return np.asarray(np.maximum(counts, 1), np.int64)

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise RuntimeError(
                "update=True requires a vocabulary; call build_vocab without it first"
            )

    def _resolve_corpus(
        self, corpus_iterable: Iterable[Any] | None, corpus_file: PathLike | None
    ) -> Iterable[Any]:
        if (corpus_iterable is None) == (corpus_file is None):
            raise TypeError("exactly one of corpus_iterable and corpus_file must be given")
        if corpus_file is None:
            if not isinstance(corpus_iterable, Iterable):
                raise TypeError(f"corpus_iterable must be iterable, not {corpus_iterable!r:.60}")
            return corpus_iterable
        if not isinstance(corpus_file, str | os.PathLike) or not os.path.isfile(corpus_file):
            raise TypeError(f"corpus_file must be the path of a file, not {corpus_file!r:.60}")
        if split_compression_suffix(corpus_file)[1]:
            raise TypeError(f"corpus_file={corpus_file!r} is compressed; read it with LineSentence")
        return self._open_corpus_file(corpus_file)

    def _open_corpus_file(self, path: PathLike) -> Iterable[Any]:
        return LineSentence(path)

    def _scan_corpus(
        self, corpus: Iterable[Any], trim_rule: TrimRule | None, update: bool
    ) -> tuple[int, int]:
        if isinstance(corpus, SentenceList) and corpus and not self.max_vocab_size:
            _check_sentence(corpus[0])
            self.raw_vocab = Counter(corpus.indexed.token_counts)
            return self.raw_vocab.total(), len(corpus)
        counts: Counter[Key] = Counter()
        sentence_count = pruned_token_count = 0
        prune_threshold = 1
        # A limit on the size is checked after every sentence.
        for batch in itertools.batched(corpus, 1 if self.max_vocab_size else 64, strict=False):
            if not sentence_count:
                _check_sentence(batch[0])
            sentence_count += len(batch)
            counts.update(itertools.chain.from_iterable(batch))
            if self.max_vocab_size and len(counts) > self.max_vocab_size:
                pruned_token_count += prune_vocab(counts, prune_threshold, trim_rule)
                prune_threshold += 1
        self.raw_vocab = counts
        return counts.total() + pruned_token_count, sentence_count


def _check_sentence(sentence: object) -> None:
    if isinstance(sentence, str):
        warn(f"each sentence must be a list of words, but the first is {sentence!r:.60}")


def to_relative_sample(sample: float, word_counts: NDArray[np.int64]) -> float:
    """Convert gensim's `sample`, which from 1 upward is a count, to a relative frequency."""
    if sample < 1:
        return sample or 0.0
    return int(sample * (3 + math.sqrt(5)) / 2) / max(1, int(word_counts.sum()))
