"""The text form of a semantic axis, which the command line and the explorer share."""

import json
import re
from collections.abc import Container, Iterable

from wordvane.exceptions import SettingError
from wordvane.vectors.axis import Axis
from wordvane.vectors.expression import AXIS_ARROW, QUOTED_WORD, unquote_word

_ITEM_START = r"(?<![^\s,:>→])"
_ITEM_END = r"(?=\s*(?:[,:]|$|" + AXIS_ARROW + "))"
# Quotes are syntax only around a whole item, so a word such as 12" needs no escape.
_QUOTED_ITEM = _ITEM_START + f"(?:{QUOTED_WORD})" + _ITEM_END
_REQUIRES_QUOTES = re.compile(rf'[,:"“]|{AXIS_ARROW}|^\s|\s$')


def parse_axis_text(text: str, vocabulary: Container[str] = ()) -> Axis:
    """Parse `man:woman`, `he,man:she,woman`, or the pairs `man:woman,he:she`.

    An arrow (`->` or `→`) can replace every colon. Any word can be written in double quotes, with
    JSON escapes. Words are not looked up, so they can be patterns.

    Args:
        text: The text to parse.
        vocabulary: Words that are not split at their own commas, such as `1,000`.

    Raises:
        SettingError: If `text` does not have two non-empty endpoints, and is not a list of pairs.
    """
    separator = AXIS_ARROW if len(_split_unquoted(text, AXIS_ARROW)) > 1 else ":"
    endpoints = [_split_items(part, vocabulary) for part in _split_unquoted(text, separator)]
    if len(endpoints) == 2 and all(endpoints):
        start, end = (list(map(unquote_word, items)) for items in endpoints)
        return Axis(start, end)
    pairs = [_split_unquoted(item, separator) for item in _split_items(text, ())]
    if pairs and all(len(pair) == 2 and all(pair) for pair in pairs):
        return Axis.from_pairs([list(map(unquote_word, pair)) for pair in pairs])
    message = (
        f"{text!r} is not an axis: expected FROM:TO, such as man:woman or he,man:she,woman, "
        "or pairs, such as man:woman,he:she"
    )
    match endpoints:
        case [[first, second]]:
            message += f"; did you mean {f'{first}:{second}'!r}?"
    raise SettingError(message)


def is_axis_text(text: str, vocabulary: Container[str] = ()) -> bool:
    """Return whether `text` has a colon or an arrow outside quotes and `vocabulary` words."""
    return any(
        item not in vocabulary and len(_split_unquoted(item, f":|{AXIS_ARROW}")) > 1
        for item in _split_items(text, vocabulary)
    )


def format_axis_text(axis: Axis) -> str:
    """Format the words of `axis` as the text that `parse_axis_text` reads."""
    if axis.is_paired:
        return ",".join(_join_words(pair, ":") for pair in zip(axis.start, axis.end, strict=True))
    return ":".join(_join_words(words, ",") for words in axis)


def _join_words(words: Iterable[str], separator: str) -> str:
    return separator.join(
        json.dumps(word, ensure_ascii=not word.isprintable())
        if _REQUIRES_QUOTES.search(word) or not word.isprintable()
        else word
        for word in words
    )


def _split_items(text: str, vocabulary: Container[str]) -> list[str]:
    items = []
    for part in _split_unquoted(text, r",\s"):
        items += [part] if part in vocabulary else _split_unquoted(part, ",")
    return list(filter(None, items))


def _split_unquoted(text: str, separator: str) -> list[str]:
    """Split `text` at the matches of the regex `separator` outside quotes, and strip each part."""
    parts, start = [], 0
    for match in re.finditer(f"{_QUOTED_ITEM}|(?P<separator>{separator})", text):
        if match["separator"]:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]
