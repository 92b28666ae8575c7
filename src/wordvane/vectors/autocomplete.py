"""Prefix completion of words and of word expressions."""

import bisect

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.topk import select_top_k
from wordvane.utils.validation import check_integer
from wordvane.vectors.expression import find_word_spans, quote_word
from wordvane.vectors.packed_words import encode_word
from wordvane.vectors.vectors import Vectors, check_vectors
from wordvane.vectors.vocabulary import Vocabulary


def complete(vectors: Vectors, prefix: str, topn: int = 10) -> list[str]:
    """Find the words that start with a prefix.

    Args:
        vectors: The model whose vocabulary is searched.
        prefix: Matched as typed and in lower, title and upper case. A space also matches the `_`
            of a phrase.
        topn: The maximum number of results.

    Returns:
        `prefix` itself if it is a word, then the other matches in vocabulary order, which is
        usually by descending frequency. If nothing matches, spelling suggestions for `prefix`.

    Raises:
        SettingError: If `prefix` is not a string or `topn` is negative.
    """
    check_vectors(vectors)
    if not isinstance(prefix, str):
        raise SettingError(f"prefix must be a string, not {prefix!r}")
    check_integer("topn", topn, 0)
    vocabulary = vectors.vocabulary
    return (_find_prefix_matches(vocabulary, prefix, topn) or vocabulary.suggestions(prefix))[:topn]


def complete_expression(
    vectors: Vectors, expression: str, topn: int = 10, *, caret: int | None = None
) -> dict[str, str]:
    """Map each completion of the word at `caret` (default: the end) to the resulting expression."""
    caret = len(expression) if caret is None else caret
    *longer_spans, span = find_word_spans(vectors, expression, caret)
    for candidate in longer_spans:
        if _find_prefix_matches(vectors.vocabulary, expression[candidate.start : caret], 1):
            span = candidate
            break
    prefix = expression[span.start : caret]
    return {
        word: expression[: span.start] + quote_word(word) + expression[span.stop :]
        for word in (complete(vectors, prefix, topn) if prefix else [])
        # Quotes are recognized only between spaced operators.
        if not span.is_unspaced or quote_word(word) == word
    }


def _find_prefix_matches(vocabulary: Vocabulary, prefix: str, topn: int) -> list[str]:
    case_variants = (prefix, prefix.lower(), prefix.capitalize(), prefix.title(), prefix.upper())
    prefix_forms = dict.fromkeys(
        form
        for variant in case_variants
        for separator in " _"
        for form in vocabulary.normalizer.generate_forms(variant.replace(" ", separator))
    )
    rows = np.concatenate([_find_prefix_rows(vocabulary, form, topn) for form in prefix_forms])
    ranked_rows = dict.fromkeys([vocabulary.find(prefix), *np.unique(rows)[:topn].tolist()])
    return [vocabulary.word_at(row) for row in ranked_rows if row is not None][:topn]


def _find_prefix_rows(vocabulary: Vocabulary, prefix: str, max_count: int) -> NDArray[np.int64]:
    """Return the lowest `max_count` rows of the words that start with `prefix`."""
    encoded_prefix = encode_word(prefix)

    def get_leading_bytes(row: int) -> bytes:
        return vocabulary.packed.get_bytes(row)[: len(encoded_prefix)]

    sorted_rows = vocabulary.sorted_rows
    start = bisect.bisect_left(sorted_rows, encoded_prefix, key=get_leading_bytes)
    stop = bisect.bisect_right(sorted_rows, encoded_prefix, start, key=get_leading_bytes)
    _, negated_rows = select_top_k(-sorted_rows[start:stop].astype(np.int64), max_count)
    return -negated_rows
