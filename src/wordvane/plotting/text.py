"""Format arbitrary words as visible label text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_MAX_LABEL_LENGTH = 60
_MAX_LISTED_WORDS = 12
# Zero-width non-joiner and joiner. Persian, Indic scripts and emoji need them unescaped.
_JOINERS = "\u200c\u200d"
_LEFT_TO_RIGHT_MARK = "\u200e"
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp")


def escape_invisible(value: object) -> str:
    r"""Escape the characters that are invisible or invalid in XML, as in `\n` or `\xe9`."""
    text = str(value)
    return text if text.isprintable() else "".join(map(_escape_character, text))


def format_axis_label(text: str) -> str:
    """Format an axis label such as `man → woman`, keeping its endpoints in left-to-right order."""
    label = escape_invisible(text)
    if not any(unicodedata.bidirectional(character) in ("R", "AL") for character in label):
        return label
    # Between right-to-left words, the bidirectional algorithm would swap the endpoints.
    arrow = f"{_LEFT_TO_RIGHT_MARK} → {_LEFT_TO_RIGHT_MARK}"
    return _LEFT_TO_RIGHT_MARK + label.replace(" → ", arrow)


def format_label(word: object) -> str:
    """Escape and truncate a word, quoting it if it is blank or has surrounding whitespace."""
    label = escape_invisible(word)
    if not label.strip(_JOINERS) or label != label.strip():
        label = f"“{label}”"
    return label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1] + "…"


def format_label_list(words: Sequence[str]) -> str:
    """Join the labels of the first words with commas, and count the remainder."""
    omitted_count = len(words) - _MAX_LISTED_WORDS
    labels = ", ".join(map(format_label, words[:_MAX_LISTED_WORDS]))
    return f"{labels} and {omitted_count:,} more" if omitted_count > 0 else labels


def has_composed_marker(labels: Iterable[str]) -> bool:
    """Return whether any label, such as `man → wommen*`, marks a word as composed from n-grams."""
    return any(re.search(r"\w\*(,| →|$)", label) for label in labels)


def _escape_character(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # the surrogate escape of a byte that was not UTF-8
        return f"\\x{ord(character) - 0xDC00:02x}"
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES and character not in _JOINERS:
        return character.encode("unicode_escape").decode()
    return character
