"""`FastText`, and the .bin files of Facebook's fastText."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wordvane.compat.gensim._errors import translate_file_errors
from wordvane.compat.gensim.models._sentences import MAX_WORDS_IN_BATCH
from wordvane.compat.gensim.models._subword_vectors import FastTextKeyedVectors, ft_ngram_hashes
from wordvane.compat.gensim.models._vector_store import REAL
from wordvane.compat.gensim.models.callbacks import CallbackAny2Vec
from wordvane.compat.gensim.models.word2vec import Word2Vec
from wordvane.compat.gensim.utils import TrimRule
from wordvane.formats.fasttext_file import (
    FastTextArguments,
    FastTextFile,
    Loss,
    ModelType,
    read_fasttext_file,
)
from wordvane.formats.source import FileLocation, LoadConfig, check_path, open_model_file
from wordvane.utils.progress import suppress_reporting
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from wordvane.training.config import ConfigValues, NegativeSamplingConfig
    from wordvane.training.incremental import ModelWeights

__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "ft_ngram_hashes",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]

# The sizes of a list, and of an array without its data, in gensim's memory report.
_LIST_BYTES = 64
_ARRAY_BYTES = 100


class FastText(Word2Vec):
    """Word vectors with character n-grams, trained by skip-gram even if `sg` is 0.

    The arguments are those of `Word2Vec`, and the following.

    Args:
        word_ngrams: Must be 1.
        min_n: The minimum n-gram length.
        max_n: The maximum n-gram length. Below `min_n`, there are no n-grams.
        bucket: The number of hash buckets.
    """

    wv: FastTextKeyedVectors

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2000000,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Sequence[CallbackAny2Vec] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError(f"word_ngrams={word_ngrams} is not supported")
        self.word_ngrams = word_ngrams
        has_ngrams = max_n >= max(1, min_n)
        self.wv = FastTextKeyedVectors(vector_size, min_n, max_n, bucket if has_ngrams else 0)
        super().__init__(
            sentences,
            corpus_file,
            vector_size=vector_size,
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers,
            min_alpha=min_alpha,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            trim_rule=trim_rule,
            sorted_vocab=sorted_vocab,
            batch_words=batch_words,
            callbacks=callbacks,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
        )

    @classmethod
    def load_fasttext_format(cls, model_file: PathLike, encoding: str = "utf8") -> FastText:
        """Apply `load_facebook_model`."""
        return load_facebook_model(model_file, encoding)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the bytes of each part of the model, including the n-gram tables."""
        sizes = super().estimate_memory(vocab_size, report)
        del sizes["total"]
        sizes["syn0_vocab"] = sizes.pop("vectors")
        if self.wv.bucket:
            sizes["syn0_ngrams"] = self.wv.bucket * self.vector_size * REAL().nbytes
            array_sizes = (_ARRAY_BYTES + buckets.nbytes for buckets in self.wv.buckets_word)
            sizes["buckets_word"] = _LIST_BYTES + sum(array_sizes)
        return sizes | {"total": sum(sizes.values())}

    def _create_config(self, values: ConfigValues) -> NegativeSamplingConfig:
        from wordvane.training.methods.fasttext import FastTextConfig

        wv = self.wv
        if not wv.bucket:
            return super()._create_config(values)
        return FastTextConfig(**values, min_ngram=wv.min_n, max_ngram=wv.max_n, buckets=wv.bucket)

    def _get_weights(self) -> ModelWeights:
        wv = self.wv
        for name in ("vectors_lockf", "vectors_vocab_lockf", "vectors_ngrams_lockf"):
            if (np.asarray(getattr(wv, name)) != 1).any():
                raise NotImplementedError(f"FastText does not support {name} other than 1")
        if not wv.bucket:
            wv.vectors_vocab = wv.vectors
        tables: Any = {"word_components": wv.vectors_vocab, "ngram_components": wv.vectors_ngrams}
        return replace(super()._get_weights(), **tables)

    def _update_derived_vectors(self) -> None:
        self.wv.adjust_vectors()

    def _list_substitutions(self) -> list[str]:
        substitutions = super()._list_substitutions()
        if not self.sg and self.wv.bucket:
            substitutions.append("sg=0 runs as skip-gram with n-grams")
        return substitutions


def load_facebook_model(path: PathLike, encoding: str = "utf-8") -> FastText:
    """Load an unsupervised fastText .bin file as a model that can be trained further.

    Args:
        path: A path or URL, which may be compressed.
        encoding: The encoding of the words.

    Returns:
        The model.

    Raises:
        NotImplementedError: If the file is a classifier, which `wordvane.load_classifier` opens.
    """
    return _read_facebook_file(path, encoding, with_outputs=True)


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """Load only the vectors of a file that `load_facebook_model` accepts."""
    return _read_facebook_file(path, encoding, with_outputs=False).wv


def save_facebook_model(
    model: FastText,
    path: PathLike,
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Save a model as a fastText .bin file.

    Args:
        model: The model.
        path: The output file.
        encoding: The encoding of the words.
        lr_update_rate: The value of fastText's argument of this name.
        word_ngrams: The same.
    """
    wv = model.wv
    arguments = FastTextArguments(
        dimensions=model.vector_size,
        window=model.window,
        epochs=model.epochs,
        min_count=model.min_count,
        negatives=model.negative,
        word_ngrams=word_ngrams,
        loss=Loss.HS if model.hs else Loss.NS,
        model=ModelType.SKIPGRAM if model.sg else ModelType.CBOW,
        buckets=wv.bucket,
        min_ngram=wv.min_n,
        max_ngram=wv.max_n if wv.bucket else 0,
        learning_rate_update_interval=lr_update_rate,
        sample=model.sample,
    )
    content = FastTextFile(
        arguments=arguments,
        words=[word.encode(encoding) for word in wv.index_to_key],
        labels=[],
        counts=model._get_word_counts(),
        input_matrix=np.concatenate([wv.vectors_vocab, wv.vectors_ngrams], dtype=REAL),
        output_matrix=model.syn1 if model.hs else model.syn1neg,
    )
    with translate_file_errors():
        content.save(path)


def _read_facebook_file(path: PathLike, encoding: str, *, with_outputs: bool) -> FastText:
    location = FileLocation(check_path("path", path))
    with translate_file_errors(), open_model_file(location, LoadConfig()) as source:
        content = read_fasttext_file(source)
        if content.is_supervised or content.pruning_index is not None:
            raise NotImplementedError(f"{path} is a classifier; use wordvane.load_classifier")
        inputs = np.array(content.input_matrix)
        outputs = np.array(content.output_matrix[: None if with_outputs else 0])
    arguments, word_count = content.arguments, len(content.words)
    # Any substitution is reported when the model is trained.
    with suppress_reporting():
        model = FastText(
            sg=arguments.model == ModelType.SKIPGRAM,
            hs=arguments.loss == Loss.HS,
            vector_size=arguments.dimensions,
            window=arguments.window,
            min_count=arguments.min_count,
            sample=arguments.sample,
            negative=arguments.negatives,
            epochs=arguments.epochs,
            min_n=arguments.min_ngram,
            max_n=arguments.max_ngram,
            bucket=arguments.buckets,
        )
    model._has_reported_substitutions = False
    model.corpus_total_words = int(content.counts.sum())
    if model.hs:  # the rows are the nodes of a tree, which negative sampling cannot continue
        vars(model)["syn1"] = outputs
    else:
        model.syn1neg = outputs
    wv = model.wv
    wv._append_keys([word.decode(encoding, "backslashreplace") for word in content.words])
    wv.expandos["count"] = np.array(content.counts, np.int64)
    wv.vectors_vocab, wv.vectors_ngrams = inputs[:word_count], inputs[word_count:][: wv.bucket]
    wv.adjust_vectors()
    return model
