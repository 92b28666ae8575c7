"""The `Vectors` class: word embeddings and the similarity queries on them."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import SettingError
from wordvane.io.lazy_array import LazyArray
from wordvane.numerics.coercion import as_readonly_matrix
from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.numerics.exact_search import METRICS, Metric, compute_pair_scores
from wordvane.numerics.quantized_matrix import QuantizedMatrix, RowMatrix
from wordvane.utils.arrays import as_readonly
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.analogy import ANALOGY_RULES, AnalogyRuleName
from wordvane.vectors.config import PoolingConfig, TokenizerConfig
from wordvane.vectors.gensim_hints import make_attribute_error
from wordvane.vectors.neighbors import NeighborLists, Neighbors
from wordvane.vectors.normalization import LookupNormalizer, coerce_word
from wordvane.vectors.query_validation import (
    Key,
    Query,
    Terms,
    format_non_finite_error,
    to_key_list,
    to_query_vector,
    to_unique_words,
    to_weighted_keys,
    to_word_list,
)
from wordvane.vectors.search import WordSearch
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vocabulary import Vocabulary

Within = int | Iterable[str] | None


class _Default(Enum):
    """The default of a parameter for which None is a meaningful value."""

    UNCHANGED = auto()


class Vectors:
    """Immutable word embeddings: one float32 vector per word.

    Values are stored as given and never rescaled. Words are looked up as by `Vocabulary.find`.

    Every search is exact and accepts `within`: a list of candidate words, or an integer that
    restricts the search to that many leading rows. A zero vector has no neighbors and is never
    returned as one.

    Args:
        words: Unique words in row order, or a `Vocabulary`.
        matrix: Embeddings of shape (word_count, dimensions). Copied unless it is already a
            read-only float32 array.
        subwords: The character n-gram table that composes out-of-vocabulary words.
        metadata: A JSON-serializable description of how the vectors were made. Its keys
            "normalized", "pooling", "tokenizer" and "composed" supply the defaults of the last
            four parameters.
        norms: Precomputed float32 row norms of shape (word_count,), so that a saved matrix need
            not be read.
        is_normalized: Whether the rows are L2-normalized, so that composed vectors must be too.
        pooling: The pooling settings, for a model that was trained for mean pooling.
        tokenizer_config: The `Tokenizer.record` of the tokenizer of the training text.
        composed_words: The words whose rows were composed from n-grams instead of trained.

    Raises:
        SettingError: If `words` is empty or has duplicates, a shape is inconsistent, `matrix`
            has non-finite values, or `metadata` is not JSON-serializable.
    """

    def __init__(
        self,
        words: Iterable[str] | Vocabulary,
        matrix: ArrayLike,
        *,
        subwords: Subwords | None = None,
        metadata: Mapping[str, Any] | None = None,
        norms: NDArray[np.float32] | LazyArray | None = None,
        is_normalized: bool | None = None,
        pooling: PoolingConfig | None = None,
        tokenizer_config: Mapping[str, Any] | None = None,
        composed_words: Iterable[str] | None = None,
    ) -> None:
        self._vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        self._matrix = as_readonly_matrix(matrix, len(self._vocabulary))
        self._norms = self._compute_norms() if norms is None else norms
        self._subwords = subwords
        if norms is None and not np.isfinite(self._norms).all():
            word = self._vocabulary.word_at(int(np.argmin(np.isfinite(self._norms))))
            raise SettingError(format_non_finite_error(word))
        self._check_shapes()

        try:
            entries = dict(metadata or {})
            _store_settings(entries, is_normalized, pooling, tokenizer_config, composed_words)
            # JSON text is immutable, and parsing it makes a deep copy.
            self._metadata_json = json.dumps(entries)
        except (TypeError, ValueError) as error:
            raise SettingError(f"metadata must be JSON-serializable: {error}") from error

        # A user's metadata may have these keys with unrelated values, which are ignored.
        pooling_entry, composed_entry = entries.get("pooling"), entries.get("composed")
        self._is_normalized = bool(entries.get("normalized"))
        self._pooling = (
            PoolingConfig.from_dict(pooling_entry) if isinstance(pooling_entry, dict) else None
        )
        self._composed_words: tuple[str, ...] = (
            tuple(composed_entry) if isinstance(composed_entry, list | tuple) else ()
        )

        normalizer = LookupNormalizer.from_tokenizer_config(entries.get("tokenizer"))
        if subwords is not None:
            normalizer = normalizer._replace(lowercase=subwords.lowercase)
        self._vocabulary = self._vocabulary.with_normalizer(normalizer)

    @property
    def vocabulary(self) -> Vocabulary:
        """The words, with their row indices and corpus counts."""
        return self._vocabulary

    @property
    def words(self) -> tuple[str, ...]:
        """The words in row order."""
        return self._vocabulary.words

    @property
    def matrix(self) -> NDArray[np.float32]:
        """The read-only float32 embeddings, of shape (word_count, dimensions)."""
        return np.asarray(self._matrix)

    @property
    def stored_matrix(self) -> RowMatrix:
        """The embeddings in memory, which stay quantized if the file was int8 (internal)."""
        return self._matrix if isinstance(self._matrix, QuantizedMatrix) else self.matrix

    @property
    def norms(self) -> NDArray[np.float32]:
        """The read-only float32 L2 norms of the rows, of shape (word_count,)."""
        return as_readonly(np.asarray(self._norms))

    @property
    def dimensions(self) -> int:
        """The number of components of each vector."""
        return int(self._matrix.shape[1])

    @property
    def subwords(self) -> Subwords | None:
        """The character n-gram table of a subword model, or None."""
        return self._subwords

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of the description of how the vectors were made: tokenizer, method, settings."""
        return dict(json.loads(self._metadata_json))

    @property
    def is_normalized(self) -> bool:
        """Whether the rows were L2-normalized, in which case composed vectors are too."""
        return self._is_normalized

    @property
    def pooling(self) -> PoolingConfig | None:
        """The pooling settings of a model that was trained for mean pooling, or None."""
        return self._pooling

    @property
    def tokenizer_config(self) -> TokenizerConfig | None:
        """A copy of the tokenizer's configuration for `Tokenizer.from_record`, or None."""
        config = self.metadata.get("tokenizer")
        return cast(TokenizerConfig, config) if isinstance(config, dict) else None

    @property
    def composed_words(self) -> tuple[str, ...]:
        """The words whose rows were composed from n-grams, by `subset` or `extend`."""
        return self._composed_words

    def __len__(self) -> int:
        return len(self._vocabulary)

    def __iter__(self) -> Iterator[str]:
        return iter(self._vocabulary)

    def __contains__(self, word: object) -> bool:
        """Return whether `word` has a row. See also `can_compose`."""
        return word in self._vocabulary

    def __getitem__(self, words: str | int | Iterable[str]) -> NDArray[np.float32]:
        """Return the vector of a word, or a matrix for a list of words.

        A subword model composes out-of-vocabulary words from their n-grams.

        Args:
            words: A word, an integer that stands for its digits, or a list of words.

        Returns:
            A float32 array of shape (dimensions,), or (len(words), dimensions) for a list.

        Raises:
            UnknownWordError: If a word has no row and cannot be composed.
        """
        if (row := self._vocabulary.find(words)) is not None:
            return np.asarray(self._matrix[row])
        word_list = to_word_list(words)
        matrix, found_mask = self.lookup(word_list)
        if not found_mask.all():
            raise self._vocabulary.make_unknown_word_error(word_list[int(np.argmin(found_mask))])
        return matrix if isinstance(words, Iterable) and not isinstance(words, str) else matrix[0]

    # A type checker that saw __getattr__ would accept every misspelled attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise make_attribute_error(name)

    def __repr__(self) -> str:
        suffix = ", with subwords" if self._subwords else ""
        return f"<Vectors: {len(self):,} words, {self.dimensions} dimensions{suffix}>"

    def __reduce__(self) -> tuple[Callable[..., Vectors], tuple[object, ...]]:
        return _unpickle_vectors, (self._vocabulary, self.matrix, self._subwords, self.metadata)

    def __deepcopy__(self, memo: object) -> Vectors:
        return self

    def lookup(self, words: Iterable[str]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Look up several words without raising an error for unknown ones.

        Args:
            words: The words to look up.

        Returns:
            A float32 matrix of shape (len(words), dimensions), and a boolean mask of shape
            (len(words),) of the words that were found or composed. Other rows are zero.
        """
        word_list = to_word_list(words)
        rows = self.rows_of(word_list)
        matrix, found_mask = self._matrix[rows], rows >= 0
        matrix[~found_mask] = 0
        if self._subwords and not found_mask.all():
            missing_indices = np.flatnonzero(~found_mask).tolist()
            oov_indices = [i for i in missing_indices if isinstance(word_list[i], str)]
            oov_words = [self._subwords.normalize_word(word_list[i]) for i in oov_indices]
            oov_vectors, trained_mask = self._subwords.compose(oov_words)
            oov_vectors[~trained_mask] = 0
            if self._is_normalized:
                oov_vectors = normalize_rows(oov_vectors)
            matrix[oov_indices] = oov_vectors
            found_mask[oov_indices] = trained_mask
        return matrix, found_mask

    def can_compose(self, word: str) -> bool:
        """Check whether `vectors[word]` succeeds.

        Args:
            word: The word to check.

        Returns:
            True if `word` has a row or can be composed from its n-grams.
        """
        _, found_mask = self.lookup([word])
        return bool(found_mask[0])

    def composed(self, words: Iterable[str]) -> list[str]:
        """Select the words whose vectors are inferred from n-grams instead of trained.

        Args:
            words: The words to check.

        Returns:
            The composable words that have no row, or that `subset` or `extend` gave one.
        """
        if not self._subwords and not self._composed_rows:
            return []
        word_list = to_word_list(words)
        return [
            word
            for word, row in zip(word_list, self.rows_of(word_list).tolist(), strict=True)
            if (self.can_compose(word) if row < 0 else row in self._composed_rows)
        ]

    def similarity(self, a: Key, b: Key) -> float:
        """Compute the cosine similarity of two words or vectors.

        Args:
            a: A word, or a vector of shape (dimensions,).
            b: A word, or a vector of shape (dimensions,).

        Returns:
            The cosine similarity, or 0 if either is a zero vector.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If a vector has the wrong shape or non-finite values.
        """
        return float(compute_pair_scores(self._resolve_key(a), self._resolve_key(b), "cosine"))

    def distance(self, a: Key, b: Key, metric: Metric = "cosine") -> float:
        """Compute the distance between two words or vectors.

        Args:
            a: A word, or a vector of shape (dimensions,).
            b: A word, or a vector of shape (dimensions,).
            metric: "cosine" or "euclidean".

        Returns:
            1 - cosine similarity, or the Euclidean distance.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If `metric` or a vector is invalid.
        """
        check_choice("metric", metric, METRICS)
        score = float(compute_pair_scores(self._resolve_key(a), self._resolve_key(b), metric))
        return 1 - score if metric == "cosine" else score

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        *,
        within: Within = None,
    ) -> Neighbors:
        """Find the nearest words, by cosine similarity, to a weighted sum of terms.

        A term is a word, a vector, or a pair of either and a weight. As in gensim, words are
        normalized to unit length, arrays are used as given, and an explicit weight keeps its
        sign in both `positive` and `negative`.

        Args:
            positive: A term or a list of terms, with default weight 1.
            negative: A term or a list of terms, with default weight -1.
            topn: The maximum number of results.
            within: The candidate words, or the number of leading rows to search.

        Returns:
            (word, similarity) pairs, best first, excluding the words of the query.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If there is no term, a word or the sum is a zero vector, or an argument
                is invalid.
        """
        terms = to_weighted_keys(positive, 1.0, self.dimensions, self)
        terms += to_weighted_keys(negative, -1.0, self.dimensions, self)
        if not terms:
            raise SettingError(
                "most_similar requires at least one word or vector, but got "
                f"positive={positive!r} and negative={negative!r}"
            )
        keys, weights = zip(*terms, strict=True)
        return self._get_search(within).search_weighted_sum(self._build_query(keys), weights, topn)

    def neighbors(
        self,
        queries: Key | Iterable[Key],
        topn: int = 10,
        *,
        metric: Metric = "cosine",
        within: Within = None,
    ) -> NeighborLists:
        """Find the nearest neighbors of each query.

        Args:
            queries: A word, a vector, a list of either, or a matrix with one query per row.
            topn: The maximum number of results per query.
            metric: "cosine" or "euclidean".
            within: The candidate words, or the number of leading rows to search.

        Returns:
            One list per query, nearest first. A word is not its own neighbor.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If a query has a zero vector or an argument is invalid.
        """
        check_choice("metric", metric, METRICS)
        query = self._build_query(to_key_list(queries, self.dimensions, self))
        return self._get_search(within).search_each(query, topn, metric)

    def analogy(
        self,
        a: Key,
        b: Key,
        c: Key,
        *,
        rule: AnalogyRuleName = "add",
        topn: int = 1,
        within: Within = None,
    ) -> Neighbors:
        """Solve the analogy "a is to b as c is to ?".

        Args:
            a: The first word or vector of the example pair.
            b: The second word or vector of the example pair.
            c: The word or vector whose counterpart is sought.
            rule: "add" ranks by cosine similarity to b - a + c on unit vectors (3CosAdd), "raw"
                does so on the stored vectors, and "mul" is 3CosMul.
            topn: The maximum number of results.
            within: The candidate words, or the number of leading rows to search.

        Returns:
            (word, score) pairs, best first, excluding `a`, `b` and `c`.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If a word has a zero vector or an argument is invalid.
        """
        check_choice("rule", rule, ANALOGY_RULES)
        return self._get_search(within).solve_analogy(self._build_query([a, b, c]), rule, topn)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """Find the outlier in a group of words.

        Args:
            words: At least two words.

        Returns:
            The word least similar to the mean of the group's unit vectors.

        Raises:
            UnknownWordError: If a word has no vector.
            SettingError: If there are fewer than two words, or one has a zero vector.
        """
        word_list = to_word_list(words)
        if len(word_list) < 2:
            raise SettingError(f"words must have at least 2 items, but got {word_list}")
        query = self._build_query(word_list)
        query.check_nonzero_words()
        unit_vectors = normalize_rows(query.matrix)
        return word_list[int(np.argmin(unit_vectors @ unit_vectors.sum(axis=0)))]

    def subset(self, words: Iterable[str], *, skip_unknown: bool = False) -> Vectors:
        """Select some words.

        Args:
            words: The words to keep. Duplicates are dropped.
            skip_unknown: Skip words that have no vector, with one warning.

        Returns:
            Vectors of `words` in the given order, without the n-gram table.

        Raises:
            UnknownWordError: If a word has no vector and `skip_unknown` is false.
        """
        word_list = to_unique_words(words)
        if skip_unknown:
            word_list = self.known(word_list)
        rows, counts = self.rows_of(word_list), self._vocabulary.counts
        if counts is not None:
            counts = np.where(rows >= 0, counts[rows], 0)
        return self.replace(
            vocabulary=Vocabulary(word_list, counts),
            matrix=as_readonly(self[word_list]),
            subwords=None,
            composed_words=self.composed(word_list),
        )

    def known(self, words: Iterable[str]) -> list[str]:
        """Filter out the words that have no vector, listing them in one warning.

        Args:
            words: The words to filter.

        Returns:
            The words that have a row or can be composed, in the given order.
        """
        word_list = to_word_list(words)
        found_mask = self.lookup(word_list)[1] if self._subwords else self.rows_of(word_list) >= 0
        self._vocabulary.report_missing_words(word_list, found_mask)
        return list(compress(word_list, found_mask))

    def sample(self, size: int, *, keep: Iterable[str] = (), seed: int = 0) -> Vectors:
        """Draw a random sample of the words.

        Args:
            size: The total number of words, including `keep`.
            keep: Words that are always included.
            seed: The random seed.

        Returns:
            Vectors of the sampled words in their current order, without the n-gram table.

        Raises:
            UnknownWordError: If a word in `keep` has no row.
            SettingError: If `size` is below 1 or the size of `keep`, or `seed` is negative.
        """
        keep_rows = [self._vocabulary.row(word) for word in to_word_list(keep)]
        required_rows = np.unique(np.array(keep_rows, np.int64))
        check_integer("size", size, max(1, len(required_rows)))
        check_integer("seed", seed, 0)
        other_rows = np.delete(np.arange(len(self)), required_rows)
        shuffled_rows = np.random.default_rng(seed).permutation(other_rows)
        rows = np.sort(np.concatenate([required_rows, shuffled_rows[: size - len(required_rows)]]))
        return self.replace(
            vocabulary=self._vocabulary.take(rows),
            matrix=as_readonly(self._matrix[rows]),
            subwords=None,
        )

    def normalized(self) -> Vectors:
        """L2-normalize the vectors.

        Returns:
            The same words with vectors of unit length. Zero vectors stay zero.
        """
        matrix = as_readonly(normalize_rows(self.matrix, self.norms))
        return self.replace(matrix=matrix, is_normalized=True)

    def replace(
        self,
        *,
        vocabulary: Vocabulary | None = None,
        matrix: ArrayLike | None = None,
        subwords: Subwords | Literal[_Default.UNCHANGED] | None = _Default.UNCHANGED,
        extra_metadata: Mapping[str, Any] | None = None,
        is_normalized: bool | None = None,
        pooling: PoolingConfig | None = None,
        composed_words: Iterable[str] | None = None,
        basis_changed: bool = False,
    ) -> Vectors:
        """Create a copy in which the given attributes differ and all others are unchanged.

        Args:
            vocabulary: The new vocabulary.
            matrix: The new embeddings, of shape (word_count, dimensions).
            subwords: The new n-gram table, or None to drop it.
            extra_metadata: Entries to add to `metadata`, or to overwrite in it.
            is_normalized: Whether the rows are L2-normalized.
            pooling: The new pooling settings.
            composed_words: The words whose rows were composed from n-grams.
            basis_changed: Whether `matrix` was rotated or projected. If so, the current
                `pooling.scales` are dropped, because they apply to the original dimensions.

        Returns:
            The modified copy, which shares the unchanged arrays.

        Raises:
            SettingError: If the constructor rejects the new attributes.
        """
        if basis_changed and pooling is None and self._pooling is not None:
            pooling = dataclasses.replace(self._pooling, scales=None)
        return Vectors(
            self._vocabulary if vocabulary is None else vocabulary,
            self.stored_matrix if matrix is None else matrix,
            subwords=self._subwords if subwords is _Default.UNCHANGED else subwords,
            metadata=self.metadata | dict(extra_metadata or {}),
            is_normalized=is_normalized,
            pooling=pooling,
            composed_words=composed_words,
        )

    def prepare_search(self) -> None:
        """Build the index that accelerates single queries.

        Otherwise it is built automatically once enough queries have run.
        """
        self._full_search.index.build_prefilter()

    def rows_of(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Find the row index of each word.

        Args:
            words: The words to look up. A model of lowercased text finds "King" as "king".

        Returns:
            An int64 array of shape (len(words),), with -1 for a word that has no row.
        """
        return self._vocabulary.find_all(words)

    @cached_property
    def _full_search(self) -> WordSearch:
        return WordSearch(self._vocabulary, self.stored_matrix, self.norms, self._composed_rows)

    @cached_property
    def _composed_rows(self) -> set[int]:
        rows = self._vocabulary.find_all(self._composed_words, exact=True)
        return set(rows[rows >= 0].tolist())

    def _compute_norms(self) -> NDArray[np.float32]:
        if isinstance(self._matrix, QuantizedMatrix):
            return self._matrix.compute_norms()
        return compute_row_norms(self.matrix)

    def _check_shapes(self) -> None:
        if self._norms.shape != (len(self),) or self._norms.dtype != np.float32:
            raise SettingError(
                f"norms must be float32 of shape ({len(self)},), "
                f"but got {self._norms.dtype} of shape {self._norms.shape}"
            )
        if self._subwords is not None and self._subwords.matrix.shape[1] != self.dimensions:
            raise SettingError(
                f"subwords has {self._subwords.matrix.shape[1]} dimensions, "
                f"but matrix has {self.dimensions}"
            )

    def _resolve_key(self, key: Key) -> NDArray[np.floating]:
        word = coerce_word(key)
        return self[word] if isinstance(word, str) else to_query_vector(key, self.dimensions)

    def _build_query(self, keys: Sequence[Key]) -> Query:
        matrix = np.array([self._resolve_key(key) for key in keys], np.float64)
        words = [word if isinstance(word, str) else None for word in map(coerce_word, keys)]
        return Query(
            words=words,
            rows=self._vocabulary.find_all(words).tolist(),
            matrix=matrix.reshape(-1, self.dimensions),
            composed_words=self.composed(filter(None, words)),
        )

    def _get_search(self, within: Within) -> WordSearch:
        if within is None:
            return self._full_search
        if not isinstance(within, Iterable):
            check_integer("within", within, 1)
            matrix = self.stored_matrix
            prefix: RowMatrix
            if isinstance(matrix, QuantizedMatrix):
                prefix = matrix.truncate_rows(within)
            else:
                prefix = matrix[:within]
            return WordSearch(self._vocabulary, prefix, self.norms[:within], self._composed_rows)
        rows = np.setdiff1d(self.rows_of(self.known(within)), -1)
        if len(rows) == 0:
            raise SettingError(f"no word of within={within!r:.60} is in the vocabulary")
        return WordSearch(
            self._vocabulary, self._matrix[rows], self._norms[rows], self._composed_rows, rows
        )


def check_vectors(*values: object) -> None:
    """Raise `SettingError` unless every value is a `Vectors` object."""
    for value in values:
        if not isinstance(value, Vectors):
            hint = "; open it with wordvane.load" if isinstance(value, str | os.PathLike) else ""
            raise SettingError(f"expected Vectors, not {value!r:.80}{hint}")


def _store_settings(
    metadata: dict[str, Any],
    is_normalized: bool | None,
    pooling: PoolingConfig | None,
    tokenizer_config: Mapping[str, Any] | None,
    composed_words: Iterable[str] | None,
) -> None:
    """Write each setting that is not None to `metadata`, under the key that saved files use."""
    if tokenizer_config is not None:
        metadata["tokenizer"] = dict(tokenizer_config)
    if pooling is not None:
        metadata["pooling"] = pooling.to_dict()
    # Saved files omit these two keys when they are false or empty.
    if is_normalized:
        metadata["normalized"] = True
    elif is_normalized is not None:
        metadata.pop("normalized", None)
    if composed_words is not None:
        metadata.pop("composed", None)
        if word_list := list(composed_words):
            metadata["composed"] = word_list


def _unpickle_vectors(
    vocabulary: Vocabulary,
    matrix: NDArray[np.float32],
    subwords: Subwords | None,
    metadata: dict[str, Any],
) -> Vectors:
    return Vectors(vocabulary, as_readonly(matrix), subwords=subwords, metadata=metadata)
