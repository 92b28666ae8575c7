"""Convert texts to the rows of a model's matrix."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.options.corpus import TokenRule
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.tokenization.chunk_cache import ChunkCache
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.tokenization.word_pieces import WordPieceTokenizer
from wordvane.vectors.vectors import Vectors

if TYPE_CHECKING:
    from wordvane.text_embedding.text_lists import Text

# The lookup cache starts again at this size, which bounds the memory of a long-running server.
_MAX_CACHED_TOKENS = 1 << 19
# From this many texts on, the word tokenizer's fixed cost per call no longer matters.
_MIN_BATCH_SIZE = 16


class TokenRows(NamedTuple):
    """The tokens of several texts, as rows of a model.

    Attributes:
        rows: Each token's row, or -1 if it has no vector. Rows from `len(vectors)` on index
            `composed`.
        offsets: Text i is `rows[offsets[i]:offsets[i + 1]]`.
        composed: The vectors that a subword model composes for out-of-vocabulary tokens, if any.
    """

    rows: NDArray[np.int64]
    offsets: NDArray[np.int64]
    composed: NDArray[np.float32] | None = None

    def take_vectors(self, vectors: Vectors, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return the vectors of non-negative `rows`, of shape (len(rows), dimensions)."""
        is_composed = rows >= len(vectors)
        matrix = vectors.stored_matrix[np.where(is_composed, 0, rows)]
        if self.composed is not None:
            matrix[is_composed] = self.composed[rows[is_composed] - len(vectors)]
        return matrix


def find_token_rows(
    vectors: Vectors, texts: Sequence[Text], tokenizer: TokenRule | Tokenizer | None
) -> TokenRows:
    """Tokenize `texts` as the model's training text was tokenized, and look up the tokens.

    A model from another tool has no tokenizer configuration. Its texts are split into words with
    their case preserved, and an out-of-vocabulary word is looked up again in lowercase. A
    vocabulary entry such as e-mail is not split.

    Args:
        vectors: The model.
        texts: All strings, or all lists of tokens.
        tokenizer: Overrides the model's tokenizer.
    """
    are_token_lists = bool(texts) and not isinstance(texts[0], str)
    # Token lists need the model's phrases, but not the function that tokenized its training text.
    if are_token_lists and not isinstance(tokenizer, Tokenizer):
        tokenizer = "whitespace"
    finders = _finder_cache.get(vectors)
    if finders is None:
        finders = _finder_cache[vectors] = {}
    finder = finders.get(are_token_lists)
    if finder is None or finder.argument != tokenizer:
        finder = finders[are_token_lists] = _RowFinder(vectors, tokenizer)
    return finder.find_rows(vectors, texts, are_token_lists)


class _RowFinder:
    """The tokenizer for one `tokenizer` argument, and the rows of the tokens seen so far.

    It holds no reference to the model, which would keep the cache's weak key alive.
    """

    def __init__(self, vectors: Vectors, argument: TokenRule | Tokenizer | None) -> None:
        config, vocabulary = vectors.tokenizer_config or {}, vectors.vocabulary
        if "rule" not in config:
            vocabulary = vocabulary.with_normalizer(vocabulary.normalizer._replace(lowercase=True))
        self.argument = argument
        self._vocabulary = vocabulary
        self._row_by_token: dict[str, int] = {}
        self._tokenizer: Tokenizer | WordPieceTokenizer
        if isinstance(argument, Tokenizer):
            self._tokenizer = argument
        elif argument is None and config.get("rule") == "pieces":
            self._tokenizer = WordPieceTokenizer(config, vocabulary)
        else:
            restored = Tokenizer.from_record({"lowercase": False, **config}, argument)
            self._tokenizer = restored.keeping(vocabulary)
        self._chunk_cache = ChunkCache(getattr(self._tokenizer, "isolated_characters", None) or "")

    def find_rows(
        self, vectors: Vectors, texts: Sequence[Text], are_token_lists: bool
    ) -> TokenRows:
        """Tokenize and look up `texts`."""
        tokenizer, strings = self._tokenizer, cast("Sequence[str]", texts)
        if isinstance(tokenizer, WordPieceTokenizer):
            if tokenizer.isolated_characters is None:
                return TokenRows(*tokenizer.find_rows(strings))
            return TokenRows(*self._chunk_cache.find_rows(strings, tokenizer.find_rows))
        is_small = not are_token_lists and len(texts) < _MIN_BATCH_SIZE
        if is_small and all(map(tokenizer.has_independent_chunks, strings)):
            rows, offsets = self._chunk_cache.find_rows(strings, self._find_chunk_rows)
            if vectors.subwords is None or rows.min(initial=0) >= 0:
                return TokenRows(rows, offsets)
        if are_token_lists and not tokenizer.phrases:
            tokens, token_indices = list(itertools.chain.from_iterable(texts)), None
            offsets = np.array([0, *itertools.accumulate(map(len, texts))], np.int64)
        else:
            batch = tokenizer.encode(texts)
            tokens, token_indices, offsets = batch.words.to_pylist(), batch.ids, batch.offsets
        rows = self._look_up_tokens(tokens)
        composed = None if vectors.subwords is None else _compose_missing(vectors, tokens, rows)
        if token_indices is not None:
            rows, offsets = rows[token_indices], offsets.copy()
        return TokenRows(rows, offsets, composed)

    def _find_chunk_rows(
        self, chunks: Sequence[str]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        batch = self._tokenizer.encode(to_arrow(chunks))
        return self._look_up_tokens(batch.words.to_pylist())[batch.ids], batch.offsets

    def _look_up_tokens(self, tokens: list[str]) -> NDArray[np.int64]:
        cache = self._row_by_token
        try:
            return np.fromiter(map(cache.__getitem__, tokens), np.int64, len(tokens))
        except KeyError, TypeError:
            pass
        for token_type in set(map(type, tokens)):
            if not issubclass(token_type, str):
                raise SettingError(f"a token must be a string, not {token_type.__name__}")
        # Replacing the cache, instead of clearing it, is safe while other threads read it.
        if len(cache) > _MAX_CACHED_TOKENS:
            cache = self._row_by_token = {}
        new_tokens = list(itertools.filterfalse(cache.__contains__, dict.fromkeys(tokens)))
        cache.update(zip(new_tokens, self._vocabulary.find_all(new_tokens).tolist(), strict=True))
        return np.fromiter(map(cache.__getitem__, tokens), np.int64, len(tokens))


# The last finder for strings (False) and for token lists (True). Building one parses the model's
# phrases or tokenizer.json, which is too slow to repeat for one text per call.
_finder_cache: WeakKeyDictionary[Vectors, dict[bool, _RowFinder]] = WeakKeyDictionary()


def _compose_missing(
    vectors: Vectors, tokens: list[str], rows: NDArray[np.int64]
) -> NDArray[np.float32] | None:
    """Compose the vectors of the tokens that have no row, and point their `rows` to them."""
    missing_indices = np.flatnonzero(rows < 0)
    if not len(missing_indices):
        return None
    index_by_token: dict[str, int] = {}
    indices = np.array(
        [
            index_by_token.setdefault(tokens[i], len(index_by_token))
            for i in missing_indices.tolist()
        ]
    )
    composed, found_mask = vectors.lookup(list(index_by_token))
    rows[missing_indices] = np.where(found_mask[indices], len(vectors) + indices, -1)
    return composed
