"""The syntax of terms, and wildcard matching in a vocabulary. `corpus.terms` finds them in text."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import log_info
from wordvane.vectors.normalization import coerce_word, normalize_text
from wordvane.vectors.vocabulary import Vocabulary

# A query (a word, a phrase or a pattern), a list with one query per term, or named lists.
Terms = str | Iterable[str] | Mapping[str, str | Iterable[str]]

WILDCARD = "*"
MAX_REPORTED_MATCHES = 8
# Any comma that is not a thousands separator, as in 1,000.
LIST_SEPARATOR = re.compile(r"\s*(?:(?<!\d),|,(?!\d{3}(?!\d)))\s*")


def group_queries(terms: Terms, parameter: str = "terms") -> dict[str, list[str]]:
    """Validate `terms`, and return the queries of each term by its name.

    Raises:
        SettingError: If `terms` or one of its lists is empty, or a query is not a string.
    """
    if isinstance(terms, Mapping) and terms:
        return {
            str(name): _to_queries(queries, f"{parameter}[{name!r}]")
            for name, queries in terms.items()
        }
    return {query: [query] for query in _to_queries(terms, parameter)}


def parse_term_syntax(text: str) -> Terms:
    """Parse `a`, `a,b` or `name=a,b;name=c` into a query, a list or named lists."""
    if "=" not in text.strip("= "):
        queries = _split_queries(text)
        return queries if len(queries) > 1 else text.strip()
    named_lists: dict[str, list[str]] = {}
    for definition in filter(str.strip, text.split(";")):
        name, _, items = map(str.strip, definition.partition("="))
        if not name or not items or "=" in items:
            raise SettingError(f"expected named lists as NAME=A,B;NAME=C, got {definition!r}")
        named_lists.setdefault(name, []).extend(_split_queries(items))
    return named_lists


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a word pattern, in which `*` matches any characters, for use with `fullmatch`."""
    first, *others = map(re.escape, pattern.split(WILDCARD))
    # The first match of an inner literal is as good as any, so atomic groups avoid backtracking.
    inner = "".join(f"(?>.*?{literal})" for literal in others[:-1])
    return re.compile(f"{first}{inner}.*{others[-1]}" if others else first, re.DOTALL)


def find_pattern_rows(vocabulary: Vocabulary, pattern: str) -> NDArray[np.int64]:
    """Return the ascending rows of the words that match `pattern`, normalized as in lookup."""
    if not pattern.strip(f"{WILDCARD} "):
        raise SettingError(f"the pattern {pattern!r} must have a character other than {WILDCARD}")
    if vocabulary.normalizer.phrases:
        pattern = "_".join(pattern.split())
    regex = compile_pattern(normalize_text(pattern, vocabulary.normalizer.lowercase))
    return np.flatnonzero([regex.fullmatch(word) is not None for word in vocabulary.words])


def expand_patterns(vocabulary: Vocabulary, words: Iterable[str]) -> list[str]:
    """Replace each pattern with the words that it matches, if there are any, and log them."""
    expanded = []
    for word in words:
        matches = []
        if isinstance(word, str) and WILDCARD in word and word not in vocabulary:
            matches = list(vocabulary.words_at(find_pattern_rows(vocabulary, word).tolist()))
        if matches:
            preview = format_preview(matches, MAX_REPORTED_MATCHES, str)
            log_info(f"{word} matched {len(matches):,} word(s): {preview}")
        expanded += matches or [word]
    return expanded


def expand_queries(vocabulary: Vocabulary, queries: Iterable[str]) -> list[str]:
    """Return the words that one term pools. A phrase that has no vector stands for its words."""
    words = []
    for query in queries:
        matches, parts = expand_patterns(vocabulary, [query]), query.split()
        is_unknown_phrase = len(parts) > 1 and matches[0] not in vocabulary
        words += expand_patterns(vocabulary, parts) if is_unknown_phrase else matches
    return words


def _split_queries(text: str) -> list[str]:
    return [query for query in LIST_SEPARATOR.split(text.strip()) if query]


def _to_queries(value: object, parameter: str) -> list[str]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    queries = [coerce_word(item) for item in items]
    if not queries:
        raise SettingError(f"{parameter} must contain a word, got {value!r}")
    for query in queries:
        if not isinstance(query, str):
            raise SettingError(
                f"{parameter} must be a word, a phrase, a pattern or a list of those (a dict names "
                f"several lists), but contains {query!r:.60}"
            )
    return list(dict.fromkeys(map(str, queries)))
