"""`FastTextKeyedVectors`: word vectors that are composed from character n-grams."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.compat.gensim.matutils import unitvec
from wordvane.compat.gensim.models._vector_store import REAL, Key, Matrix, prep_vectors
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.vectors.subwords import Subwords, compute_ngram_hashes


def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]:
    """Return the bucket of each n-gram of `word` with a length from `minn` to `maxn`."""
    hashes, _ = compute_ngram_hashes([word], minn, maxn)
    buckets: list[int] = (hashes % num_buckets).tolist()
    return buckets


class FastTextKeyedVectors(KeyedVectors):
    """Vectors for any string, if there are buckets: `word in vectors` is then always true.

    Args:
        vector_size: The number of dimensions.
        min_n: The minimum n-gram length.
        max_n: The maximum n-gram length.
        bucket: The number of hash buckets.
        count: The number of rows to preallocate.
        dtype: The element type of `vectors`.

    Attributes:
        vectors_vocab: The whole-word component of each word, of shape (word_count, vector_size).
        vectors_ngrams: The component of each bucket, of shape (bucket, vector_size).
    """

    def __init__(
        self,
        vector_size: int,
        min_n: int,
        max_n: int,
        bucket: int,
        count: int = 0,
        dtype: DTypeLike = REAL,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n, self.bucket = min_n, max_n, bucket
        self.compatible_hash = True
        self.vectors_vocab: Matrix = np.zeros((count, vector_size), dtype)
        self.vectors_ngrams: Matrix = np.zeros((0, vector_size), REAL)
        self.vectors_vocab_lockf = np.ones(1, REAL)
        self.vectors_ngrams_lockf = np.ones(1, REAL)

    def __contains__(self, word: Key) -> bool:
        return self.bucket > 0 or self.has_index_for(word)

    @property
    def buckets_word(self) -> list[NDArray[np.uint32]]:
        """The buckets of each word's n-grams."""
        max_n = self.max_n if self.bucket else 0
        hashes, offsets = compute_ngram_hashes(self.index_to_key, self.min_n, max_n)
        buckets = hashes % np.uint32(self.bucket or 1)
        return [buckets[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]

    def get_vector(self, word: Key, norm: bool = False) -> Matrix:
        """Return the vector of `word`. For an unknown word it is the mean over its n-grams."""
        if not isinstance(word, str) or not self.bucket or word in self.key_to_index:
            return super().get_vector(word, norm)
        buckets = ft_ngram_hashes(word, self.min_n, self.max_n, self.bucket)
        vector: Matrix = self.vectors_ngrams[buckets].sum(axis=0) / max(1, len(buckets))
        return unitvec(vector) if norm else vector

    def get_sentence_vector(self, sentence: Sequence[Key]) -> Matrix:
        """Return the mean of the unit vectors of a list of words."""
        return self.get_mean_vector(sentence)

    def resize_vectors(self, seed: int = 0) -> None:
        """Give random components to the new words and to a missing n-gram table."""
        # After a new vocabulary is selected, `vectors` is empty and no component is retained.
        retained = self.vectors_vocab[: len(self.vectors)]
        self.vectors_vocab = prep_vectors((len(self), self.vector_size), retained, seed)
        self.vectors_ngrams = prep_vectors(
            (self.bucket, self.vector_size), self.vectors_ngrams, seed + 1
        )
        self.allocate_vecattrs()
        self.adjust_vectors()

    def adjust_vectors(self) -> None:
        """Recompute `vectors` as the mean of each word's components."""
        self.norms = None
        if not self.bucket or self.max_n < max(1, self.min_n):
            self.vectors = self.vectors_vocab
            return
        subwords = Subwords(
            np.asarray(self.vectors_ngrams, REAL),
            min_ngram=self.min_n,
            max_ngram=self.max_n,
            buckets=self.bucket,
        )
        self.vectors, _ = subwords.compose(self.index_to_key, np.asarray(self.vectors_vocab, REAL))

    def _reorder_rows(self, order: NDArray[np.intp]) -> None:
        if len(self.vectors) == len(self.vectors_vocab) == len(order):
            self.vectors_vocab = self.vectors_vocab[order]
        super()._reorder_rows(order)

    def _restore_state(self, attributes: dict[str, Any]) -> None:
        if not attributes.get("compatible_hash"):
            raise ValueError(
                "the model has the n-gram hash of gensim before 3.7, which gensim 4 cannot use "
                "either; wordvane.load reads its in-vocabulary words"
            )
        locks = {f"vectors_{name}_lockf": np.ones(1, REAL) for name in ("vocab", "ngrams")}
        super()._restore_state(locks | attributes)
        if attributes.get("vectors") is None:  # gensim saves only the components
            self.adjust_vectors()
