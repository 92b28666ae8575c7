"""The Unicode rule for word boundaries, vectorized over all characters of a text.

A word is letters and digits with their combining marks, connected by single apostrophes,
underscores or zero-width joiners. Array operations are ten times as fast as a regular expression
here, and they release the GIL.
"""

import re
import unicodedata
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

# Character classes. `_compute_word_mask` relies on marks and joiners having the largest values.
_OTHER, _SPACE, _LETTER, _MARK, _JOINER = range(5)
_ELIDED_WORDS = (
    "[cdjlmnst] qu jusqu lorsqu puisqu quoiqu un all coll dall dell nell sull quell quest"
)
_ELISION = re.compile(
    "'(?=[aeiouyhàâæèéêëìíîïòóôœùúû])(?:"
    + "|".join(rf"(?<=(?<![\w']){word}')" for word in _ELIDED_WORDS.split())
    + ")",
    re.IGNORECASE,
)
_CASED_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏΆΈ-ϿЀ-ҁҊ-ԯ]"
# An acronym from its first period, because a pattern that starts with a literal is much faster.
# The end of a contraction, as in "it's.I", does not start one.
_ACRONYM_SUFFIX = re.compile(
    rf"\.(?<=(?<!\w){_CASED_LETTER}\.)(?<!\w'[dmst]\.)"
    rf"(?P<letters>(?:{_CASED_LETTER}\.)*{_CASED_LETTER})(?!\w|'(?!s\b)\w)"
    r"(?:(?P<possessive>\.?'s\b)|\.?)"
)
# This control character stands for the periods of acronyms while separators are masked.
_PERIOD_PLACEHOLDER = "\x1a"
_PICTOGRAPH = "[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b55\U0001f000-\U0001faff]"
_MODIFIERS = "[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_EMOJI = re.compile(f"{_FLAG}|{_PICTOGRAPH}{_MODIFIERS}(?:\u200d{_PICTOGRAPH}{_MODIFIERS})*")
_EMOJI_OR_PREFIX = re.compile(rf"{_EMOJI.pattern}|(?:#|(?<!\w)@)(?=[^\W_])")


def mask_separators(text: str, *, whitespace_only: bool, extra_letters: str = "") -> str:
    """Replace each character outside a word with a space, preserving line feeds and offsets.

    Args:
        text: The text.
        whitespace_only: Treat every character except Unicode whitespace as part of a word.
        extra_letters: Other characters to treat as letters.
    """
    code_points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    class_table = np.zeros(int(code_points.max(initial=0)) + 1, np.uint8)
    class_table[code_points] = 1
    distinct = np.flatnonzero(class_table)
    class_table[distinct] = [
        _LETTER if character in extra_letters else _classify_character(character)
        for character in map(chr, distinct.tolist())
    ]
    classes = class_table.take(code_points)
    word_mask = classes != _SPACE if whitespace_only else _compute_word_mask(classes)
    keep_mask = word_mask | (code_points == ord("\n"))
    if keep_mask.all():
        return text
    return np.where(keep_mask, code_points, ord(" ")).tobytes().decode("utf-32-le")


def mask_separators_outside_acronyms(text: str) -> tuple[str, str]:
    """Apply `mask_separators`, but keep each acronym such as U.S. as one word.

    Returns:
        `text` with a final period after each acronym, so that U.S and U.S. are the same word, and
        the masked form of that text.
    """

    def protect_periods(match: re.Match[str]) -> str:
        suffix = f".{match['letters']}{match['possessive'] or '. '}"
        return suffix.replace(".", _PERIOD_PLACEHOLDER)

    text = _ACRONYM_SUFFIX.sub(protect_periods, text.replace(_PERIOD_PLACEHOLDER, " "))
    masked_text = mask_separators(text, whitespace_only=False, extra_letters=_PERIOD_PLACEHOLDER)
    return text, masked_text.replace(_PERIOD_PLACEHOLDER, ".")


def split_elisions(text: str) -> str:
    """Separate a French or Italian elided article or pronoun from the next word, as in l'eau."""
    return _ELISION.sub(" ", text)


def restore_symbols(
    masked_text: str,
    text: str,
    *,
    allowed_symbols: Container[str] | None = None,
    include_prefixes: bool = False,
) -> str:
    """Reinsert, as tokens, the emoji that `mask_separators` removed.

    Args:
        masked_text: The result of `mask_separators(text)`.
        text: The text before masking.
        allowed_symbols: The only symbols to restore, or None for all.
        include_prefixes: Also restore the # of each hashtag and the @ of each mention.
    """
    segments, position = [], 0
    for match in (_EMOJI_OR_PREFIX if include_prefixes else _EMOJI).finditer(text):
        # U+FE0F selects only the presentation, so it does not make a different token.
        symbol = match[0].replace("\ufe0f", "")
        if allowed_symbols is None or symbol in allowed_symbols:
            separator = "" if symbol in "#@" else " "
            segments += [masked_text[position : match.start()], " ", symbol, separator]
            position = match.end()
    return "".join([*segments, masked_text[position:]])


def _classify_character(character: str) -> int:
    if character in "'_\u200c\u200d":
        return _JOINER
    if character.isspace() or character == "\ufeff":
        return _SPACE
    return {"L": _LETTER, "N": _LETTER, "M": _MARK}.get(unicodedata.category(character)[0], _OTHER)


def _compute_word_mask(classes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    word_mask: NDArray[np.bool_] = classes == _LETTER
    padded = np.pad(classes, 1)
    # A mark or joiner is in a word only if its sequence of marks and joiners follows a letter.
    dependent = np.flatnonzero(classes >= _MARK)
    previous, following = padded[dependent], padded[dependent + 2]
    sequence_starts = np.maximum.accumulate(np.where(previous < _MARK, dependent, 0))
    follows_letter = padded[sequence_starts] == _LETTER
    is_connecting = (previous != _JOINER) & ((following == _LETTER) | (following == _MARK))
    word_mask[dependent] = follows_letter & ((classes[dependent] == _MARK) | is_connecting)
    return word_mask
