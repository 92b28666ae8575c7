"""`Doc2Vec`: document vectors, pooled from word vectors that are trained on the documents."""

import copy
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.compat.gensim.matutils import compute_cosine
from wordvane.compat.gensim.models._sentences import iter_brown_sentences, iter_line_tokens
from wordvane.compat.gensim.models._vector_store import (
    KEY_TYPES,
    REAL,
    Key,
    Matrix,
    pseudorandom_weak_vector,
    wrap_matrix,
)
from wordvane.compat.gensim.models._vocabulary import VocabularyModel, to_relative_sample
from wordvane.compat.gensim.models.callbacks import CallbackAny2Vec
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.compat.gensim.models.word2vec import FAST_VERSION as FAST_VERSION
from wordvane.compat.gensim.models.word2vec import Word2Vec
from wordvane.compat.gensim.utils import TrimRule
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from wordvane.training.config import ConfigValues, NegativeSamplingConfig
    from wordvane.training.token_encoding import EncodedSentences

# A document that is a bag of words is shuffled, so its contexts are random samples of this size.
_BAG_WINDOW = 15
_TAG_SEED_OFFSET = 7919
_BYTES_PER_INTEGER_TAG = 60
_BYTES_PER_STRING_TAG = 140


class TaggedDocument(NamedTuple):
    """A document's tokens and its tags: strings, or integers that count from 0."""

    words: Sequence[str]
    tags: Sequence[Key]

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class TaggedLineDocument:
    """Each line of the path or seekable file `source`, tagged with its zero-based number."""

    def __init__(self, source: PathLike | IO[Any]) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for index, tokens in enumerate(iter_line_tokens(self.source)):
            yield TaggedDocument(tokens, [index])


class TaggedBrownCorpus:
    """The sentences of `BrownCorpus`, each tagged with its file name and line."""

    def __init__(self, dirname: PathLike) -> None:
        self.dirname = dirname

    def __iter__(self) -> Iterator[TaggedDocument]:
        return (TaggedDocument(tokens, [tag]) for tag, tokens in iter_brown_sentences(self.dirname))


class Doc2Vec(Word2Vec):
    """Vectors for tagged documents.

    Word vectors are trained by skip-gram. A document's vector is their whitened TF-IDF mean, as in
    `wordvane.text_vectors`, and a tag's is the mean over its documents. One warning says so. A
    model that gensim trained retains its own vectors and its method of inference.

    The other arguments are those of `Word2Vec`.

    Args:
        documents: `TaggedDocument`s, in an iterable that can be read twice.
        dm_mean: Stored as `cbow_mean`.
        dm: With 0, word order is ignored unless `dbow_words` is 1.
        dbow_words: See `dm`.
        dm_concat: Stored only.
        dm_tag_count: Stored only.
        dv: The object in which to store the vectors of the tags.
        dv_mapfile: Unsupported.

    Attributes:
        dv: The vectors of the tags.
    """

    _transient_attributes = Word2Vec._transient_attributes | {"_paragraph_model"}
    # Files that gensim saved lack these.
    _uses_pooling = False
    _pooling_fields: dict[str, Any] | None = None

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: str | None = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[CallbackAny2Vec] = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        if dv_mapfile is not None:
            raise NotImplementedError(f"dv_mapfile={dv_mapfile!r} is not supported")
        if dm_mean is not None:
            kwargs["cbow_mean"] = dm_mean
        self._uses_pooling = True
        self.dbow_words, self.dm_concat = int(dbow_words), int(dm_concat)
        self.dm_tag_count = int(dm_tag_count)
        self.dv = KeyedVectors(vector_size) if dv is None else dv
        super().__init__(
            documents,
            corpus_file,
            vector_size=vector_size,
            sg=not dm,
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            **kwargs,
        )

    def __str__(self) -> str:
        if self.dbow:
            mode = "dbow+w" if self.dbow_words else "dbow"
        else:
            mode = "dm/c" if self.dm_concat else "dm/m" if self.cbow_mean else "dm/s"
        parts = {
            f'"{self.comment}"': self.comment,
            mode: True,
            f"d{self.vector_size}": True,
            f"n{self.negative}": self.negative,
            "hs": self.hs,
            f"w{self.window}": self.dm or self.dbow_words,
            f"mc{self.min_count}": self.min_count > 1,
            f"s{self.sample:g}": self.sample,
            f"t{self.workers}": self.workers > 1,
        }
        return f"{type(self).__name__}<{','.join(itertools.compress(parts, parts.values()))}>"

    def __getitem__(self, tag: Key | Iterable[Key]) -> Matrix:
        """Return the vector of a word or else of a tag, or a matrix for several."""
        if isinstance(tag, KEY_TYPES):
            return self.wv[tag] if tag in self.wv.key_to_index else self.dv[tag]
        return np.vstack([self[item] for item in tag])

    @property
    def dm(self) -> bool:
        """Whether the model was created with `dm=1`."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether the model was created with `dm=0`."""
        return bool(self.sg)

    @property
    def docvecs(self) -> KeyedVectors:
        """The name of `dv` in gensim 3."""
        return self.dv

    def infer_vector(
        self,
        doc_words: Iterable[str],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> NDArray[np.float32]:
        """Compute the vector of a new document. The result is deterministic.

        Args:
            doc_words: The tokens. Those outside the vocabulary are skipped.
            alpha: The initial learning rate, if gensim trained the model.
            min_alpha: The final learning rate, if gensim trained the model.
            epochs: The number of passes, if gensim trained the model.

        Returns:
            A vector of shape (vector_size,), which is small and random if no token is known.

        Raises:
            TypeError: If `doc_words` is a string.
            NotImplementedError: If gensim trained the model with `dm_concat=1` or `negative=0`.
        """
        from wordvane.training.token_encoding import encode_sentences

        if isinstance(doc_words, str):
            raise TypeError(f"doc_words must be a list of tokens, not the string {doc_words!r:.60}")
        tokens = list(doc_words)
        [document] = encode_sentences([tokens], self.wv.key_to_index)
        if self._uses_pooling and len(document.ids):
            return np.asarray(self._pool_documents(document)[0])
        vector = pseudorandom_weak_vector(self.vector_size, f"document {tokens}")
        if not self._uses_pooling:
            rates = np.linspace(
                alpha or self.alpha, min_alpha or self.min_alpha, epochs or self.epochs
            )
            self._fit_paragraph_vector(document.ids, rates, vector)
        return vector

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[str],
        doc_words2: Iterable[str],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.float32:
        """Return the cosine similarity of the results of `infer_vector` for two documents."""
        first = self.infer_vector(doc_words1, alpha, min_alpha, epochs)
        second = self.infer_vector(doc_words2, alpha, min_alpha, epochs)
        return REAL(compute_cosine(first, second))

    def save_word2vec_format(
        self,
        fname: PathLike,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: PathLike | None = None,
        binary: bool = False,
    ) -> None:
        """Write the words, the tags or both to one file in word2vec's format.

        Args:
            fname: The output file.
            doctag_vec: Include the tags.
            word_vec: Include the words.
            prefix: Text to prepend to each tag.
            fvocab: A second file, for the words and their counts.
            binary: Use the binary format instead of text.
        """
        if word_vec:
            row_count = len(self.wv) + len(self.dv) * doctag_vec
            self.wv.save_word2vec_format(fname, fvocab, binary, total_vec=row_count)
        if doctag_vec:
            self.dv.save_word2vec_format(
                fname, binary=binary, write_header=not word_vec, prefix=prefix, append=word_vec
            )

    def init_sims(self, replace: bool = False) -> None:
        """Apply `KeyedVectors.init_sims` to the vectors of the tags."""
        self.dv.init_sims(replace)

    def update_weights(self) -> None:
        """Initialize the weights of the new words and tags."""
        super().update_weights()
        self.dv.resize_vectors(seed=self.seed + _TAG_SEED_OFFSET)
        self._pooling_fields = None

    def reset_from(self, other_model: VocabularyModel) -> None:
        """Copy the vocabulary and the tags of `other_model`, and initialize new weights."""
        if isinstance(other_model, Doc2Vec):
            self.dv = KeyedVectors(self.vector_size)
            for name in ("index_to_key", "key_to_index", "expandos"):
                setattr(self.dv, name, copy.deepcopy(getattr(other_model.dv, name)))
        super().reset_from(other_model)

    def estimated_lookup_memory(self) -> int:
        """Estimate the bytes of the tags, as gensim reports them."""
        return (_BYTES_PER_INTEGER_TAG + _BYTES_PER_STRING_TAG) * len(self.dv)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the bytes of each part of the model, including the tags."""
        tag_sizes = {
            "doctag_lookup": self.estimated_lookup_memory(),
            "doctag_syn0": len(self.dv) * self.vector_size * REAL().nbytes,
        }
        return super().estimate_memory(vocab_size, (report or {}) | tag_sizes)

    def _open_corpus_file(self, path: PathLike) -> Iterable[Any]:
        return TaggedLineDocument(path)

    def _scan_corpus(
        self, corpus: Iterable[Any], trim_rule: TrimRule | None, update: bool
    ) -> tuple[int, int]:
        tags: list[Sequence[Key]] = []
        totals = super()._scan_corpus(_split_documents(corpus, tags), trim_rule, update)
        distinct_tags = dict.fromkeys(itertools.chain.from_iterable(tags))
        dv = self.dv
        if update:
            dv._append_keys([tag for tag in distinct_tags if not dv.has_index_for(tag)])
            return totals
        # As in gensim, each integer up to the largest has the row of that index.
        integer_tags = {tag for tag in distinct_tags if isinstance(tag, int | np.integer)}
        if min(integer_tags, default=0) < 0:
            raise ValueError(f"integer tags must not be negative, but one is {min(integer_tags)}")
        dv.index_to_key = list(range(max(integer_tags, default=-1) + 1))
        dv.key_to_index, dv.expandos, dv.vectors = {}, {}, dv.vectors[:0]
        dv._append_keys([tag for tag in distinct_tags if tag not in integer_tags])
        return totals

    def _train_corpus(
        self, corpus: Iterable[Any], callbacks: Sequence[CallbackAny2Vec]
    ) -> tuple[int, int]:
        from scipy.sparse import csr_array

        from wordvane.training.token_encoding import encode_sentences

        if not self._uses_pooling:
            raise NotImplementedError(
                "train cannot continue a Doc2Vec model that gensim trained; train a new model"
            )
        tags: list[Sequence[Key]] = []
        batches = list(encode_sentences(_split_documents(corpus, tags), self.wv.key_to_index))
        pairs = [(self.dv.get_index(tag, -1), i) for i, group in enumerate(tags) for tag in group]
        tag_rows, document_ids = np.array(pairs, np.intp).reshape(-1, 2).T
        lengths = np.concatenate([[], *(np.diff(batch.offsets) for batch in batches)])
        locks = np.resize(self.dv.vectors_lockf, len(self.dv) + 1)
        is_used = (tag_rows >= 0) & (lengths[document_ids] > 0) & (locks[tag_rows] != 0)
        rows, indices, sizes = np.unique(tag_rows[is_used], return_inverse=True, return_counts=True)
        averaging_matrix = csr_array(
            (1 / sizes[indices].astype(REAL), (indices, document_ids[is_used])),
            shape=(len(rows), len(tags)),
        )

        def update_tag_vectors() -> None:
            self._pooling_fields = self.wv.norms = self.dv.norms = None
            documents = np.concatenate(list(map(self._pool_documents, batches)))
            self.dv.vectors[rows] = averaging_matrix @ documents

        training_batches = iter(batches)
        if self._ignores_word_order():
            rng = np.random.default_rng([self.seed, self.train_count])
            training_batches = map(operator.methodcaller("shuffle_tokens", rng), batches)
        return self._run_epochs(training_batches, callbacks, update_tag_vectors)

    def _pool_documents(self, documents: EncodedSentences) -> NDArray[np.float32]:
        from wordvane.text_embedding.pooling import WhitenedPooling
        from wordvane.text_embedding.token_pooling import pool_token_ids

        if self._pooling_fields is None:
            vectors = wrap_matrix(self.wv.vectors, self._get_word_counts())
            self._pooling_fields = asdict(
                WhitenedPooling.from_vectors(vectors, unit_words=True, use_idf=True)
            )
        pooling = WhitenedPooling(**self._pooling_fields)
        return pool_token_ids(pooling, np.asarray(self.wv.vectors, REAL), documents)

    def _fit_paragraph_vector(
        self, token_ids: NDArray[np.int32], rates: NDArray[np.float64], vector: NDArray[np.float32]
    ) -> None:
        from wordvane.training.paragraph_inference import ParagraphModel, fit_paragraph_vector
        from wordvane.training.sgd.sampling import compute_keep_probabilities

        if self.dm_concat or not self.negative:
            raise NotImplementedError(
                "infer_vector does not support a model that gensim trained with "
                f"dm_concat={self.dm_concat} and negative={self.negative}"
            )
        if "_paragraph_model" not in vars(self):
            counts = self._get_word_counts()[: len(self.syn1neg)]
            sample = to_relative_sample(self.sample, counts)
            self._paragraph_model = ParagraphModel(
                inputs=np.asarray(self.wv.vectors, REAL),
                outputs=np.asarray(self.syn1neg),
                keep_probabilities=compute_keep_probabilities(counts, sample),
                cumulative_noise=self.cum_table[: len(counts)],
                negative_count=self.negative,
                window=self.window if self.dm else 0,
                uses_mean=bool(self.cbow_mean),
            )
        # A word that was added after training has no weights, and the kernel checks no bounds.
        model = self._paragraph_model
        trained_ids = token_ids[token_ids < min(len(model.inputs), len(model.outputs))]
        fit_paragraph_vector(model, trained_ids, rates, vector, self.seed)

    def _ignores_word_order(self) -> bool:
        return self.window == 0 or (self.dbow and not self.dbow_words)

    def _get_training_window(self) -> int:
        return _BAG_WINDOW if self._ignores_word_order() else self.window

    def _create_config(self, values: ConfigValues) -> NegativeSamplingConfig:
        from wordvane.training.methods.skipgram import SkipGramConfig

        return SkipGramConfig(**values)

    def _list_substitutions(self) -> list[str]:
        substitution = (
            f"dm={int(self.dm)} runs as skip-gram, with each document the whitened TF-IDF mean of "
            "its word vectors, so dm_mean, dm_concat, dm_tag_count and the alpha and epochs of "
            "infer_vector have no effect"
        )
        return [substitution, *super()._list_substitutions()] if self._uses_pooling else []


def _split_documents(documents: Iterable[Any], tags: list[Sequence[Key]]) -> Iterator[Any]:
    """Yield the words of each document, and append its tags to `tags`."""
    for document in documents:
        tags.append(document.tags)
        yield document.words
