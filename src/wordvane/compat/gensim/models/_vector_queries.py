"""The similarity queries of `KeyedVectors`."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.compat.gensim.matutils import argsort, compute_cosine, unitvec
from wordvane.compat.gensim.models._vector_store import KEY_TYPES, REAL, Key, Matrix, VectorStore
from wordvane.numerics.dense import compute_row_norms
from wordvane.utils.progress import logger

# (key, score) pairs, best first. With topn=None, an array of the scores of all rows instead.
type Ranking = Any

_COSMUL_EPSILON = 1e-6
_MIN_NORM = float(np.finfo(REAL).tiny)


class VectorQueries(VectorStore):
    """Exact queries by cosine similarity. A zero vector has a similarity of 0 to everything."""

    def get_mean_vector(
        self,
        keys: Sequence[Key | Matrix],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Matrix:
        """Compute the weighted sum of several vectors, divided by the sum of absolute weights.

        Args:
            keys: Keys, or arrays, which are used as given.
            weights: One weight per key; 1 by default.
            pre_normalize: Scale each key's vector to unit length.
            post_normalize: Scale the result to unit length.
            ignore_missing: Skip absent keys.

        Returns:
            A vector of shape (vector_size,), which is zero if every key is absent.

        Raises:
            KeyError: If a key is absent and `ignore_missing` is false.
            ValueError: If `keys` is empty or differs in length from `weights`.
        """
        weight_list = [1.0] * len(keys) if weights is None else np.asarray(weights).tolist()
        if not len(keys) or len(keys) != len(weight_list):
            raise ValueError(
                "keys must be non-empty and as long as weights, "
                f"but their lengths are {len(keys)} and {len(weight_list)}"
            )
        total: Matrix = np.zeros(self.vector_size, self.vectors.dtype)
        total_weight = 0.0
        for key, weight in zip(keys, weight_list, strict=True):
            if isinstance(key, np.ndarray):
                total += weight * key
            elif not ignore_missing or key in self:
                total += weight * self.get_vector(key, norm=pre_normalize)
            else:
                continue
            total_weight += abs(weight)
        total /= total_weight or 1
        mean: Matrix = unitvec(total) if post_normalize else total
        return mean

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Ranking:
        """Find the keys nearest to a weighted sum of terms, excluding the terms themselves.

        Args:
            positive: Keys, vectors or (key or vector, weight) pairs, with default weight 1.
            negative: The same, with default weight -1.
            topn: The number of results, or None for the score of every row.
            clip_start: The first row to search.
            clip_end: The row at which to stop.
            restrict_vocab: Search only this many leading rows, overriding the clip range.
            indexer: An approximate index with the method `most_similar(vector, topn)`.

        Returns:
            (key, similarity) pairs, best first, or an array of similarities if `topn` is None.

        Raises:
            KeyError: If a key is absent.
            ValueError: If there is no term.
        """
        if topn is not None and topn < 1:
            return []
        terms, weights = [], []
        for items, default_weight in ((positive, 1.0), (negative, -1.0)):
            for item in _to_term_list(items):
                is_pair = not isinstance(item, (*KEY_TYPES, np.ndarray))
                terms.append(item[0] if is_pair else item)
                weights.append(item[1] if is_pair else default_weight)
        query = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(query, topn)
        rows = slice(0, restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        return self._rank_keys(self._compute_cosines(query, rows), terms, topn, rows.start)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Ranking:
        """Rank keys by the 3CosMul objective. The arguments are those of `most_similar`."""
        if topn is not None and topn < 1:
            return []
        positive_terms, negative_terms = _to_term_list(positive), _to_term_list(negative)
        if not positive_terms:
            raise ValueError(f"positive must have a key or vector, but is {positive!r}")

        def compute_shifted_cosines(term: Any) -> Matrix:
            query = term if isinstance(term, np.ndarray) else self.get_vector(term, norm=True)
            return (1 + self._compute_cosines(query, slice(restrict_vocab or None))) / 2

        numerators = math.prod(map(compute_shifted_cosines, positive_terms))
        denominators = math.prod(map(compute_shifted_cosines, negative_terms)) + _COSMUL_EPSILON
        scores = np.asarray(numerators / denominators)
        return self._rank_keys(scores, positive_terms + negative_terms, topn)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """Apply `most_similar` to one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """Apply `most_similar` to one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Matrix, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """Apply `most_similar` to one vector."""
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Return the item of `keys_list` that is nearest to `key1`."""
        return keys_list[int(np.argmax(self.cosine_similarities(self[key1], self[keys_list])))]

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        """Return the cosine similarity of two keys."""
        return REAL(compute_cosine(self[w1], self[w2]))

    def distance(self, w1: Key, w2: Key) -> np.float32:
        """Return 1 minus the cosine similarity of two keys."""
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        """Return the cosine similarity of the mean vectors of two non-empty lists of keys."""
        if not len(ws1) or not len(ws2):
            raise ZeroDivisionError(
                f"ws1 and ws2 have {len(ws1)} and {len(ws2)} keys; one is empty"
            )
        first, second = (self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2))
        return REAL(compute_cosine(first, second))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Divide the similarity of two keys by the sum over the `topn` neighbors of `wa`."""
        if not (neighbors := self.similar_by_key(wa, topn)):
            raise ValueError(f"wa={wa!r} has no neighbors with topn={topn}")
        return float(self.similarity(wa, wb)) / math.fsum(score for _, score in neighbors)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Matrix:
        """Return the cosine similarity of one vector to each row of a matrix."""
        matrix = np.asarray(vectors_all)
        matrix = matrix.astype(np.promote_types(matrix.dtype, REAL), copy=False)
        return _compute_cosines(matrix, compute_row_norms(matrix), unitvec(np.asarray(vector_1)))

    def distances(self, word_or_vector: Key | Matrix, other_words: Iterable[Key] = ()) -> Matrix:
        """Return the cosine distance to each of `other_words`, or by default to every key."""
        is_key = isinstance(word_or_vector, KEY_TYPES)
        query = self.get_vector(word_or_vector) if is_key else np.asarray(word_or_vector)
        rows = [self.get_index(word) for word in other_words]
        return 1 - self.cosine_similarities(query, self.vectors[rows or slice(None)])

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Return the keys that are closer to `key1` than `key2` is, in row order."""
        distances = self.distances(key1)
        is_closer = distances < distances[self.get_index(key2)]
        is_closer[self.get_index(key1)] = False
        return [self.index_to_key[index] for index in np.flatnonzero(is_closer).tolist()]

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        """Apply `closer_than`."""
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """Return the position of `key2` among the neighbors of `key1`, starting at 1."""
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[np.floating, Key]]:
        """Return (score, word) pairs, nearest to the words' mean first. Absent ones are skipped."""
        known_words = self._select_known_keys(words)
        if not known_words:
            raise ValueError(f"none of words={words!r:.80} is in the vocabulary")
        matrix = np.array([self.get_vector(word, norm=use_norm) for word in known_words])
        scores = matrix @ unitvec(matrix.mean(axis=0))
        return sorted(zip(scores, known_words, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Return the word that is farthest from the mean of `words`."""
        _, word = self.rank_by_centrality(words)[-1]
        return word

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Compute Word Mover's Distance, which requires the extra "wmd".

        Args:
            document1: A list of words. Absent ones are skipped.
            document2: The same.
            norm: Scale the word vectors to unit length.

        Returns:
            The distance, which is infinite if a document has no known word.
        """
        from wordvane.text_embedding.wmd import WordDistribution, compute_transport_cost

        bags = [Counter(self._select_known_keys(words)) for words in (document1, document2)]
        if not all(bags):
            return math.inf
        source, target = (
            WordDistribution.from_counts(
                self[bag].astype(REAL), np.array(list(bag.values())), unit_words=norm
            )
            for bag in bags
        )
        return compute_transport_cost(source, target)

    def _select_known_keys(self, keys: Iterable[Key]) -> list[Key]:
        key_list = list(keys)
        known_keys = [key for key in key_list if key in self]
        if len(known_keys) < len(key_list):
            logger.info("Skipped %d out-of-vocabulary keys.", len(key_list) - len(known_keys))
        return known_keys

    def _compute_cosines(self, unit_query: Matrix, rows: slice) -> Matrix:
        return _compute_cosines(self.vectors[rows], self._get_norms()[rows], unit_query)

    def _rank_keys(
        self, scores: NDArray[np.floating], terms: list[Any], topn: int | None, first_row: int = 0
    ) -> Ranking:
        if topn is None:
            return scores
        excluded_rows = {self.get_index(term, -1) for term in terms if isinstance(term, KEY_TYPES)}
        best = argsort(scores, int(topn) + len(excluded_rows), reverse=True)
        candidates = zip((best + first_row).tolist(), scores[best].tolist(), strict=True)
        keys = self.index_to_key
        return [(keys[row], score) for row, score in candidates if row not in excluded_rows][:topn]


def _compute_cosines(matrix: Matrix, norms: Matrix, unit_query: Matrix) -> Matrix:
    return np.asarray(matrix @ unit_query / np.maximum(norms, _MIN_NORM))


def _to_term_list(terms: Any) -> list[Any]:
    if terms is None:
        return []
    is_single = isinstance(terms, KEY_TYPES) or (isinstance(terms, np.ndarray) and terms.ndim == 1)
    return [terms] if is_single else list(terms)
