"""Parse word arithmetic such as `king - man + woman`, where words may contain operators."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from wordvane.exceptions import SettingError
from wordvane.vectors.neighbors import Neighbors
from wordvane.vectors.vectors import Vectors, Within, check_vectors
from wordvane.vectors.word_patterns import LIST_SEPARATOR

MAX_EXPRESSION_LENGTH = 2000
QUOTED_WORD = r'"(?:[^"\\]|\\.)*"|“[^"”]*”'
AXIS_ARROW = "(?:[-−–—=]+>|→)"
# This bounds the number of lookups for a long expression without spaces.
_MAX_WORD_PARTS = 6
_CANCELLATION_TOLERANCE = 1e-12

# Word processors replace a hyphen with a minus sign or a dash, and straight quotes with curly ones.
_SIGN = "[-+−–]"
_WEIGHT = r"(?:(?P<weight>[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)\s*[*×]\s*)?"
_TERM = re.compile(
    rf"""\s* (?P<sign>{_SIGN}|,)? \s* {_WEIGHT}
    (?: (?P<quoted>{QUOTED_WORD}) | (?P<bare>\S.*?) )
    (?= \s+{_SIGN} | \s*,\s | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_BEFORE_LAST_WORD = re.compile(rf"(?:.*(?:\s{_SIGN}|,\s))?\s*{_WEIGHT}", re.DOTALL)
_TERM_SEPARATOR = re.compile(rf"\s+{_SIGN}|,\s")
_UNSPACED_PLUS = re.compile(r"(?<=\S)\+(?=\w)|(?<=[^\s+])\+\s+(?=\S)")
_UNSPACED_MINUS = re.compile(r"(?<=\w)[-−–]\s*(?=\w)")
# Unlike the hyphen of a compound word, this is an operator even without a plus sign.
_MINUS_BEFORE_SPACE = re.compile(r"(?<=\w)[-−–]\s+(?=\w)")
_WORD_END = re.compile(rf"{_SIGN}|,|\Z")
_AXIS_SEPARATOR = re.compile(rf"(?<=\w)\s*(?::|{AXIS_ARROW})\s*(?=\w)")
_OPERATOR_AT_BOUNDARY = re.compile(f'^(?:{_SIGN}|[,"“])|[,*×]$')
_UNSUPPORTED_OPERATOR = re.compile(r"\s[*×/=]|[*×/=]\s")


class WordSpan(NamedTuple):
    """The offsets of a word in an expression, and whether other terms adjoin it without spaces."""

    start: int
    stop: int
    is_unspaced: bool


class Term(NamedTuple):
    """One term of an expression.

    Attributes:
        word: The word.
        weight: Its signed weight.
    """

    word: str
    weight: float


def calculate(
    vectors: Vectors, expression: str, topn: int = 10, *, within: Within = None
) -> Neighbors:
    """Find the nearest words to a word arithmetic expression.

    This is `vectors.most_similar` on the terms from `parse_expression`, so each word is
    normalized to unit length.

    Args:
        vectors: The model to search.
        expression: A sum such as `king - man + woman` or `e-mail + 0.5 * letter`.
        topn: The maximum number of results.
        within: The candidate words, or the number of leading rows to search.

    Returns:
        (word, similarity) pairs, best first, excluding the words of `expression`.

    Raises:
        SettingError: If `expression` is malformed or sums to zero.
        UnknownWordError: If a word has no vector.
    """
    terms = parse_expression(vectors, expression)
    return vectors.most_similar(terms, topn=topn, within=within)


def parse_expression(vectors: Vectors, expression: str) -> list[Term]:
    """Parse a word arithmetic expression into weighted words.

    A sign is an operator when whitespace precedes or follows it, unless it ends a word such as
    `c++`. A comma adds. `king-man+woman` is also parsed as a sum, because of its plus sign, but
    `well-being` is never `well - being`. Any word can be written in double quotes, with JSON
    escapes.

    Args:
        vectors: The model whose vocabulary resolves ambiguous input.
        expression: The text to parse, of at most 2,000 characters.

    Returns:
        (word, weight) named tuples, in order of appearance.

    Raises:
        SettingError: If `expression` is empty, too long or malformed, or its terms cancel out.
        UnknownWordError: If a word has no vector.
    """
    check_vectors(vectors)
    _check_expression(expression)
    text = expression.strip()
    for candidate in (expression, text):
        if candidate in vectors:
            return [Term(candidate, 1.0)]
    if not text:
        raise SettingError("expression is empty: enter a word, or a sum such as king - man + woman")
    _check_not_axis(text, vectors)
    terms = _parse_terms(text, vectors)
    total_weights = dict.fromkeys((term.word for term in terms), 0.0)
    for word, weight in terms:
        total_weights[word] += weight
    if max(map(abs, total_weights.values())) < _CANCELLATION_TOLERANCE:
        raise SettingError(f"the terms of expression {text!r} cancel out to a zero vector")
    return terms


def parse_word_list(vectors: Vectors, text: str) -> list[str]:
    """Parse a list such as `he, man, boy`, which is an expression whose weights are all 1."""
    terms = parse_expression(vectors, text)
    if any(term.weight != 1 for term in terms):
        raise SettingError(f"expected words separated by commas, not {text!r}")
    return [term.word for term in terms]


def find_word_spans(vectors: Vectors, expression: str, caret: int) -> list[WordSpan]:
    """List the spans that the incomplete word at the offset `caret` can have, longest first.

    There are several if a preceding sign or comma can be either an operator or part of the word.
    """
    _check_expression(expression)
    caret = min(caret, len(expression))
    preceding = _BEFORE_LAST_WORD.match(expression, 0, caret)
    following = _TERM_SEPARATOR.search(expression, caret)
    term_start = preceding.end() if preceding else 0
    term_stop = following.start() if following else len(expression)
    operators = [_UNSPACED_PLUS, LIST_SEPARATOR]
    has_plus = _UNSPACED_PLUS.search(expression, term_start, term_stop)
    operators.append(_UNSPACED_MINUS if has_plus else _MINUS_BEFORE_SPACE)
    starts = {term_start}
    for operator in operators:
        for match in re.compile(f"(?:{operator.pattern}){_WEIGHT}").finditer(
            expression, term_start, caret
        ):
            starts.add(match.end())
    stops = [match.start() for match in _WORD_END.finditer(expression, caret, term_stop)]
    spans = []
    for start in sorted(starts):
        stop = max((stop for stop in stops if expression[start:stop] in vectors), default=stops[0])
        spans.append(WordSpan(start, stop, is_unspaced=(start, stop) != (term_start, term_stop)))
    return spans


def unquote_word(text: str) -> str:
    """Decode `text` if it is in double quotes, and otherwise return it unchanged."""
    if not re.fullmatch(QUOTED_WORD, text, re.DOTALL):
        return text
    try:
        return str(json.loads(f'"{text[1:-1]}"', strict=False))
    except ValueError:
        raise SettingError(rf"invalid escape in {text}: write a backslash as \\") from None


def quote_word(word: str) -> str:
    """Format `word` as a term of an expression, in quotes if it would otherwise be ambiguous."""
    match = _TERM.match(word)
    is_bare = match and match["bare"] == word and word.isprintable() and word == word.strip()
    if is_bare and not _OPERATOR_AT_BOUNDARY.search(word):
        return word
    return json.dumps(word, ensure_ascii=not word.isprintable())


def _check_expression(expression: object) -> None:
    if not isinstance(expression, str):
        raise SettingError(f"expression must be a string, not {type(expression).__name__}")
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise SettingError(
            f"expression must have at most {MAX_EXPRESSION_LENGTH:,} characters, "
            f"not {len(expression):,}"
        )


def _check_not_axis(text: str, vectors: Vectors) -> None:
    """Reject `military:welfare`, for which a subword model would compose a meaningless vector."""
    match _AXIS_SEPARATOR.split(text):
        case [start, end] if start in vectors and end in vectors:
            difference = f"{quote_word(end)} - {quote_word(start)}"
            raise SettingError(
                f"{text!r} is an axis, but a word or a sum is expected; "
                f"did you mean {start!r}, {end!r} or {difference!r}?"
            )


def _parse_terms(text: str, vectors: Vectors) -> list[Term]:
    return [term for match in _TERM.finditer(text) for term in _parse_match(match, vectors)]


def _parse_match(match: re.Match[str], vectors: Vectors) -> list[Term]:
    # A leading sign may be part of the word, as in "-1 + 2".
    if match.start() == 0 and match["sign"] and match[0] in vectors:
        return [Term(match[0], 1.0)]
    weight = float(match["weight"] or 1)
    if match["sign"] not in (None, "+", ","):
        weight = -weight
    if match["quoted"] is not None:
        word = unquote_word(match["quoted"])
        if not vectors.can_compose(word):
            raise vectors.vocabulary.make_unknown_word_error(word)
        return [Term(word, weight)]
    word = match["bare"]
    if not match["sign"] and re.fullmatch(f"{_SIGN}|,", word):
        raise SettingError(f"invalid expression: a word must follow {word!r}")
    unspaced_terms = [] if word in vectors else list(_split_unspaced_terms(word, vectors))
    if len(unspaced_terms) > 1:
        first, *remaining = _parse_terms(" ".join(unspaced_terms), vectors)
        return [Term(first.word, first.weight * weight), *remaining]
    _check_bare_word(word, vectors)
    return [Term(word, weight)]


def _split_unspaced_terms(text: str, vectors: Vectors) -> Iterator[str]:
    """Yield the terms of `king-man+woman` or `he,man`, each with its sign and a space before it."""
    minus = _UNSPACED_MINUS if _UNSPACED_PLUS.search(text) else _MINUS_BEFORE_SPACE
    for summand in _UNSPACED_PLUS.split(text):
        for item in filter(None, _split_between_words(summand, LIST_SEPARATOR, vectors)):
            added, *subtracted = _split_between_words(item, minus, vectors)
            yield f"+ {added}"
            yield from (f"- {word}" for word in subtracted)


def _split_between_words(text: str, separator: re.Pattern[str], vectors: Vectors) -> list[str]:
    """Split `text` at `separator`, except within the longest words of the vocabulary."""
    parts = []
    while text not in vectors and (matches := list(separator.finditer(text))):
        candidates = reversed(matches[:_MAX_WORD_PARTS])
        split = next(
            (match for match in candidates if text[: match.start()] in vectors), matches[0]
        )
        parts.append(text[: split.start()])
        text = text[split.end() :]
    return [*parts, text]


def _check_bare_word(word: str, vectors: Vectors) -> None:
    """Reject a word that has no vector, reporting a syntax error if that is the likely cause."""
    if word in vectors:
        return
    # A subword model could compose a vector for any syntax error, so it must reject these too.
    if word[0] == "(" or word[-1] == ")" or _UNSUPPORTED_OPERATOR.search(word):
        raise SettingError(
            f"{word!r} is not in the vocabulary; an expression supports only +, - and weights, "
            "as in king - 0.5 * man"
        )
    if " " in word or not vectors.can_compose(word):
        raise vectors.vocabulary.make_unknown_word_error(word)
