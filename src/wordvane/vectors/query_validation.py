"""Coerce and validate query arguments: words, integer ids and vectors, with optional weights.

Parameters of type `Any` are unvalidated user input.
"""

from collections.abc import Container, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.utils.formatting import format_preview
from wordvane.vectors.normalization import coerce_word

Key = str | int | NDArray[np.floating | np.integer]
Terms = Key | Iterable[Key | tuple[Key, float]] | None


class Query(NamedTuple):
    """Query terms resolved against a model.

    Attributes:
        words: Each term's word, or None for a vector.
        rows: Each term's row, or -1 for a vector or an out-of-vocabulary word.
        matrix: The terms' vectors, of shape (term_count, dimensions).
        composed_words: The words whose vectors are composed from n-grams.
    """

    words: list[str | None]
    rows: list[int]
    matrix: NDArray[np.float64]
    composed_words: list[str]

    def check_nonzero_words(self) -> None:
        """Raise `SettingError` if a word has a zero vector."""
        for word, vector in zip(self.words, self.matrix, strict=True):
            if word is not None and not vector.any():
                raise SettingError(f"{word!r} has a zero vector, which has no neighbors")


def to_item_list(items: Any) -> list[Any]:
    """Convert an iterable or a one-column table to a list. A string or an integer is one item."""
    if isinstance(coerce_word(items), str):
        return [items]
    if not isinstance(items, Iterable):
        raise SettingError(f"expected a word or a list of words, not {items!r}")
    # Iterating over a data frame would yield its column names, and over a 2-D array its rows.
    is_text_column = (
        isinstance(items, np.ndarray) and items.shape[1:] == (1,) and items.dtype.kind in "OU"
    )
    if is_text_column or hasattr(items, "columns"):
        table = np.asarray(items, object)
        if table.shape[1] != 1:
            raise SettingError(
                f"expected words, not a table of {table.shape[1]} columns: "
                "pass one column, or its to_numpy()"
            )
        return list(table[:, 0])
    # The iteration order of a set varies between runs, and results must be reproducible.
    return sorted(items, key=str) if isinstance(items, set | frozenset) else list(items)


def to_word_list(words: str | int | Iterable[str]) -> list[str]:
    """Convert `words` to a list, replacing each integer with its digits."""
    return [word if type(word) is str else coerce_word(word) for word in to_item_list(words)]


def to_unique_words(words: str | Iterable[str]) -> list[str]:
    """Convert `words` to a list of strings without duplicates, preserving their order."""
    word_list = to_word_list(words)
    if invalid_items := [word for word in word_list if not isinstance(word, str)]:
        raise SettingError(f"words must be strings, but one is {invalid_items[0]!r:.60}")
    return list(dict.fromkeys(word_list))


def to_key_list(keys: Any, dimensions: int, vocabulary: Container[object]) -> list[Any]:
    """Convert a word, a vector, a matrix, or a list of words and vectors to a list of keys.

    A list of integers is a list of ids if `vocabulary` contains any of them, and else one vector.
    """
    items = to_item_list(keys)
    if not items or not all(isinstance(item, Real) for item in items):
        return items
    is_single_id = coerce_word(keys) is not keys
    are_integers = all(isinstance(item, Integral) for item in items)
    are_ids = is_single_id or (are_integers and any(item in vocabulary for item in items))
    if not are_ids:
        return [items]
    if len(items) == dimensions > 1:
        raise SettingError(
            f"ambiguous query: {dimensions} integers may be ids or one vector; "
            "pass strings for ids, or floats for a vector"
        )
    return items


def to_weighted_keys(
    terms: Terms, default_weight: float, dimensions: int, vocabulary: Container[object]
) -> list[tuple[Key, float]]:
    """Convert `terms` to (key, weight) pairs.

    As in gensim, an explicit weight replaces `default_weight`, including its sign.
    """

    def is_weighted(term: Any) -> bool:
        if not (isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real)):
            return False
        # Two numbers are an id and its weight only if they cannot be a vector.
        return not isinstance(term[0], Real) or (dimensions != 2 and term[0] in vocabulary)

    if terms is None:
        return []
    if isinstance(terms, Mapping):
        terms = [(coerce_word(key), weight) for key, weight in terms.items()]
    is_single_term = (
        isinstance(terms, tuple)
        and not all(isinstance(item, Integral) for item in terms)
        and is_weighted(terms)
    )
    items: list[Any] = [terms] if is_single_term else to_key_list(terms, dimensions, vocabulary)
    return [
        (item[0], float(item[1])) if is_weighted(item) else (item, default_weight) for item in items
    ]


def to_query_vector(values: object, dimensions: int) -> NDArray[np.float64]:
    """Convert `values` to a finite vector of shape (dimensions,)."""
    try:
        vector = np.asarray(values, np.float64)
    except TypeError, ValueError:
        raise SettingError(f"a query must be a word or a vector, not {values!r}") from None
    if vector.shape != (dimensions,):
        raise SettingError(
            f"a query must be a word or a vector of shape ({dimensions},), not {vector.shape}"
        )
    if not np.isfinite(vector).all():
        raise SettingError("a query vector contains NaN or infinity")
    return vector


def format_non_finite_error(word: str) -> str:
    """Format the error message for a word whose vector or norm is not finite."""
    return (
        f"the vector of {format_preview([word])} contains NaN, infinity "
        "or a value too large for float32"
    )
