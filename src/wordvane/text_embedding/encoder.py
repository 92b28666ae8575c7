"""Embed texts by pooling the vectors of their words."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.dense import compute_row_norms
from wordvane.numerics.quantized_matrix import QuantizedMatrix
from wordvane.options.corpus import TokenRule
from wordvane.text_embedding.pooling import (
    MeanPooling,
    ScaledMeanPooling,
    SifPooling,
    WhitenedPooling,
)
from wordvane.text_embedding.pooling_kernels import (
    finalize_rows,
    sum_weighted_rows,
)
from wordvane.text_embedding.text_lists import Text, Texts, to_uniform_texts
from wordvane.text_embedding.token_rows import find_token_rows
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import (
    parallel_map,
    resolve_worker_count,
    single_threaded_blas,
)
from wordvane.utils.progress import track_progress, warn
from wordvane.utils.validation import check_choice, check_number
from wordvane.vectors.vectors import Vectors, check_vectors

PoolingMethod = Literal["auto", "whitened", "sif", "mean"]

# With fewer texts, the first singular vector reflects their topics instead of a common component.
MIN_REFERENCE_TEXTS = 20
# In characters or tokens. Below the minimum, threads cost more than they save.
_MIN_SHARD_LENGTH = 1 << 14
_MAX_SHARD_LENGTH = 1 << 22
_TEXTS_PER_CHUNK = 512


class _ModelPooling(NamedTuple):
    """A pooling method, and the arrays of one model in the form that the kernel takes.

    Attributes:
        method: The pooling method.
        matrix: The word vectors, or their codes if the model is quantized.
        weights: The result of `compute_weights` for every word, including any quantization scale.
    """

    method: MeanPooling
    matrix: NDArray[np.float32 | np.int8]
    weights: NDArray[np.float32]


# The method, `unit_words`, `smoothing` and `use_idf`.
type _PoolingSettings = tuple[PoolingMethod, bool, float, bool]

# Building a pooling scans the model, which is too slow to repeat for one text per call.
_pooling_cache: WeakKeyDictionary[Vectors, tuple[_PoolingSettings, _ModelPooling]] = (
    WeakKeyDictionary()
)


def text_vectors(
    vectors: Vectors,
    texts: str | Texts,
    *,
    method: PoolingMethod = "auto",
    unit_words: bool | None = None,
    unit_length: bool | None = None,
    smoothing: float = 1e-3,
    reference: Texts | None = None,
    tokenizer: TokenRule | Tokenizer | None = None,
) -> NDArray[np.float32]:
    """Compute an embedding for each text.

    Unknown words are skipped. A text with no known word gets a zero vector, and one warning
    counts such texts. A text's embedding never depends on the other texts in the batch.

    Args:
        vectors: The word embeddings.
        texts: One string, a list of strings, or a list of token lists. A missing text, such as
            None, NaN or "NA", is empty.
        method: The pooling method. "whitened" weights words by TF-IDF and whitens the space
            using the model's word frequencies. "sif" weights a word by
            smoothing / (smoothing + frequency) and removes the component common to all texts.
            "mean" is the unweighted mean, as in gensim. "auto" is "whitened", or "mean" for a
            model that was trained for mean pooling, such as a model2vec model.
        unit_words: L2-normalize each word vector first. On by default, unless the model was
            trained for mean pooling.
        unit_length: L2-normalize each result. Off by default, unless a model that was trained
            for mean pooling specifies it.
        smoothing: The smoothing parameter of "sif".
        reference: At least 20 texts from which "sif" estimates the common component. By default
            it is estimated from the model.
        tokenizer: The rule, function or `Tokenizer` that splits strings. By default, the model's.

    Returns:
        A float32 array of shape (text_count, dimensions), or (dimensions,) for one string.

    Raises:
        SettingError: If an argument is invalid, `reference` is too small or `method` is not
            "sif", or the model was tokenized by a function that is not passed as `tokenizer`.
    """
    encoder = TextEncoder(
        vectors,
        method,
        unit_words=unit_words,
        unit_length=unit_length,
        smoothing=smoothing,
        tokenizer=tokenizer,
    )
    if reference is not None:
        if method != "sif":
            raise SettingError(
                Option("reference"), " requires ", Option("method", "sif"), f", not {method!r}"
            )
        reference_sums = encoder.compute_sums(reference)
        if not encoder.fit_common_component(reference_sums):
            raise SettingError(
                Option("reference"),
                f" requires at least {MIN_REFERENCE_TEXTS} texts with known words, "
                f"but has {reference_sums.any(axis=1).sum()}",
            )
    matrix = encoder.encode(texts)
    return matrix[0] if isinstance(texts, str) else matrix


class TextEncoder:
    """The stages of `text_vectors`, separated so that `TextVectorizer` can fit between them."""

    def __init__(
        self,
        vectors: Vectors,
        method: PoolingMethod,
        *,
        unit_words: bool | None = None,
        unit_length: bool | None = None,
        smoothing: float = 1e-3,
        tokenizer: TokenRule | Tokenizer | None = None,
        use_idf: bool = True,
    ) -> None:
        check_vectors(vectors)
        config = vectors.pooling
        # A model with a pooling configuration encodes each word's weight in its vector's norm.
        if unit_words is None:
            unit_words = config is None
        if unit_length is None:
            unit_length = config is not None and config.unit_length and method in ("auto", "mean")
        self._vectors = vectors
        self._tokenizer = tokenizer
        self._unit_length = unit_length
        settings = method, unit_words, smoothing, use_idf
        self._pooling, self._matrix, self._weights = _get_pooling(vectors, settings)

    def encode(self, texts: str | Texts) -> NDArray[np.float32]:
        """Compute `postprocess(compute_sums(texts))` in one pass: (text_count, dimensions)."""
        text_list = to_uniform_texts(texts)
        matrix = np.empty((len(text_list), self._matrix.shape[1]), np.float32)
        if len(text_list) == 1:
            self._sum_texts(text_list, matrix)
            zero_count = self._postprocess_chunk(matrix)
        else:
            zero_count = sum(_map_shards(self._encode_texts, text_list, matrix))
        if zero_count:
            _warn_about_zero_rows(matrix)
        return matrix

    def compute_sums(self, texts: str | Texts) -> NDArray[np.float32]:
        """Compute the weighted sum of each text's word vectors: (text_count, dimensions)."""
        text_list = to_uniform_texts(texts)
        sums = np.empty((len(text_list), self._matrix.shape[1]), np.float32)
        _map_shards(self._sum_texts, text_list, sums)
        return sums

    def _encode_texts(self, texts: list[Text], output: NDArray[np.float32]) -> int:
        self._sum_texts(texts, output)
        return sum(map(self._postprocess_chunk, _split_into_chunks(output)))

    def _sum_texts(self, texts: list[Text], sums: NDArray[np.float32]) -> None:
        tokens = find_token_rows(self._vectors, texts, self._tokenizer)
        rows, offsets, composed = tokens
        matrix, weights = self._matrix, self._weights
        if composed is not None:
            # The kernel takes one matrix, so gather the words of these texts into a new one.
            is_known = rows >= 0
            distinct_rows, rows[is_known] = np.unique(rows[is_known], return_inverse=True)
            matrix = as_readonly(tokens.take_vectors(self._vectors, distinct_rows))
            model_rows = np.where(distinct_rows < len(self._vectors), distinct_rows, -1)
            weights = self._pooling.compute_weights(model_rows, compute_row_norms(matrix))
        sum_weighted_rows(matrix, weights, rows, offsets, self._pooling.is_sublinear, sums)

    def fit_common_component(self, sums: NDArray[np.float32]) -> bool:
        """Estimate SIF's common component from `sums`.

        Returns:
            False if the method is not SIF, or too few texts have a known word.
        """
        if not isinstance(self._pooling, SifPooling):
            return False
        if sums.any(axis=1).sum() < MIN_REFERENCE_TEXTS:
            return False
        self._pooling = self._pooling.fit_common_component(sums)
        return True

    def postprocess(self, sums: NDArray[np.float32]) -> NDArray[np.float32]:
        """Convert `sums` to text embeddings in place, and return them."""
        with single_threaded_blas():
            zero_count = sum(parallel_map(self._postprocess_chunk, _split_into_chunks(sums)))
        if zero_count:
            _warn_about_zero_rows(sums)
        return sums

    def _postprocess_chunk(self, sums: NDArray[np.float32]) -> int:
        """Convert `sums` to text embeddings in place, and return the number of zero rows."""
        self._pooling.postprocess(sums)
        return finalize_rows(sums, self._unit_length)


def _map_shards[R](
    function: Callable[[list[Text], NDArray[np.float32]], R],
    texts: list[Text],
    output: NDArray[np.float32],
) -> list[R]:
    """Call `function` on shards of `texts` and their rows of `output`, in parallel if long."""
    if (total_length := sum(map(len, texts))) < _MIN_SHARD_LENGTH:
        return [function(texts, output)]
    # Each shard looks up its own unique words, so use as few as keep every worker busy.
    worker_count = resolve_worker_count()
    shard_count = worker_count * (total_length // (worker_count * _MAX_SHARD_LENGTH) + 1)
    shards = make_slices(len(texts), len(texts) // shard_count + 1)
    results = []
    with track_progress("Embedding texts", len(texts)) as advance, single_threaded_blas():
        shard_results = parallel_map(lambda shard: function(texts[shard], output[shard]), shards)
        for shard, result in zip(shards, shard_results, strict=True):
            results.append(result)
            advance(len(output[shard]))
    return results


def _split_into_chunks(matrix: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    return [matrix[chunk] for chunk in make_slices(len(matrix), _TEXTS_PER_CHUNK)]


def _warn_about_zero_rows(matrix: NDArray[np.float32]) -> None:
    zero_rows = np.flatnonzero(~matrix.any(axis=1))
    warn(
        f"{len(zero_rows):,} of {len(matrix):,} texts have no known word and get a zero "
        f"vector; the first is number {zero_rows[0] + 1:,}"
    )


def _get_pooling(vectors: Vectors, settings: _PoolingSettings) -> _ModelPooling:
    cached = _pooling_cache.get(vectors)
    if cached is not None and cached[0] == settings:
        return cached[1]
    method = _build_pooling(vectors, *settings)
    weights = method.compute_weights(np.arange(len(vectors)), vectors.norms)
    matrix = vectors.stored_matrix
    if isinstance(matrix, QuantizedMatrix):
        weights[:, 0] *= matrix.scales
        pooling = _ModelPooling(method, matrix.codes, weights)
    else:
        pooling = _ModelPooling(method, matrix, weights)
    _pooling_cache[vectors] = settings, pooling
    return pooling


def _build_pooling(
    vectors: Vectors, method: PoolingMethod, unit_words: bool, smoothing: float, use_idf: bool
) -> MeanPooling:
    check_choice("method", method, get_args(PoolingMethod))
    check_number("smoothing", smoothing, 1e-12)
    config = vectors.pooling
    if method == "sif":
        return SifPooling.from_vectors(vectors, unit_words, smoothing)
    if method == "mean":
        return MeanPooling(unit_words=unit_words)
    if method == "whitened" or config is None:
        return WhitenedPooling.from_vectors(vectors, unit_words, use_idf)
    if config.scales is not None and len(config.scales) == vectors.dimensions:
        return ScaledMeanPooling(unit_words=unit_words, scales=np.array(config.scales, np.float32))
    return MeanPooling(unit_words=unit_words)
