"""Removal of HTML tags, character entities, URLs and line-end hyphenation."""

import functools
import html
import re
from html.entities import html5

import numpy as np
from numpy.typing import NDArray

_NAME = r"[a-z][\w:.-]{0,40}"
_VALUE = r"""\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+)"""
# The first attribute must have a value, so that "if a <b and c> d" and <Acme Corp> stay text.
_TAG = re.compile(
    rf"<(?:(script|style)\b[^<>]*>(?:[^<]++|<(?!/?\1))*+</\1>"
    rf"|/?{_NAME}(?:\s+{_NAME}{_VALUE}(?:\s*{_NAME}(?:{_VALUE})?)*+)?\s*/?>"
    r"|!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->|(?:!doctype|\?xml)\s[^<>]*>)",
    re.IGNORECASE,
)
# Scraped pages are often escaped twice. Other names between escaped brackets are treated as text.
_ESCAPED_TAG = re.compile(r"&lt;/?(?:br|p|b|i|u|em|strong|div|span|ul|li) ?/?&gt;", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|wbr)>", re.IGNORECASE)
_LINE_END_HYPHEN = re.compile(r"[-\xad\u2010](?<=[^\W\d_].) ?\r?\n[ \t]*(?=([^\W\d_]))")
ENTITY_PATTERN = re.compile(
    r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});"
)
_LINK = re.compile(
    r"(?:(?:https?|ftp)://|\bwww\.[a-z0-9]"
    r"|\b(?:[a-z0-9-]{1,63}\.){1,4}(?:com|org|net|edu|gov|co|io|ly|be|gl|me|uk|de)/)"
    # In Chinese and Thai, text follows a link without a space.
    r"[^\s\"<>\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]*",
    re.ASCII | re.IGNORECASE,
)
# The last UTF-8 bytes of the hyphen-minus, the soft hyphen and U+2010.
_HYPHEN_FINAL_BYTES = b"-\xad\x90"
_ASCII_LOWERCASE_BIT = 0x20


def find_markup_candidates(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Return the offsets in UTF-8 `data` at which `strip_markup` may find a match."""
    if not any(map(data.tobytes().__contains__, b"<&" + _HYPHEN_FINAL_BYTES)):
        return np.zeros(0, np.int64)
    ampersands = np.flatnonzero(data[:-1] == ord("&"))
    escaped_tags = ampersands[data[ampersands + 1] == ord("l")]
    line_ends = np.flatnonzero(data == ord("\n"))
    for trailing_byte in b"\r ":
        line_ends -= data[line_ends - 1] == trailing_byte
    hyphenations = line_ends[np.isin(data[line_ends - 1], list(_HYPHEN_FINAL_BYTES))]
    return np.concatenate([np.flatnonzero(data == ord("<")), escaped_tags, hyphenations])


def strip_markup(text: str) -> str:
    """Remove tags, and rejoin the words that are hyphenated at the end of a line."""
    text = _ESCAPED_TAG.sub(" ", _TAG.sub(" ", _INLINE_TAG.sub("", text)))
    if "\n" not in text.rstrip():
        return text
    return _LINE_END_HYPHEN.sub(lambda match: match[0] if _is_compound_hyphen(match) else "", text)


def find_link_candidates(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Return the offsets in UTF-8 `data` at which `strip_links` may find a match."""

    def is_preceded(offsets: NDArray[np.int64], character: str, distance: int) -> NDArray[np.bool_]:
        preceding = data.take(offsets - distance, mode="clip") | _ASCII_LOWERCASE_BIT
        return np.asarray(preceding == ord(character))

    slashes, dots = np.flatnonzero(data == ord("/")), np.flatnonzero(data == ord("."))
    follows_domain = is_preceded(slashes, ".", 3) | is_preceded(slashes, ".", 4)
    link_slashes = slashes[is_preceded(slashes, ":", 1) | follows_domain]
    www_dots = dots[is_preceded(dots, "w", 1) & is_preceded(dots, "w", 2)]
    return np.append(link_slashes, www_dots)


def strip_links(text: str) -> str:
    """Replace each URL with a space."""
    return _LINK.sub(" ", text)


def decode_entities(text: str) -> str:
    """Decode HTML character entities, without changing the number of lines."""
    return ENTITY_PATTERN.sub(lambda match: _decode_entity(match[1]) or match[0], text)


def mask_markup(text: str) -> str:
    """Overwrite tags, URLs and line-end hyphens with spaces, preserving character offsets."""
    for pattern in _TAG, _ESCAPED_TAG, _LINE_END_HYPHEN, _LINK:
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return text


def _is_compound_hyphen(match: re.Match[str]) -> bool:
    """Return whether a line-end hyphen belongs to a compound such as Anglo-Saxon."""
    return match[1].isupper() and match.string[match.start() - 1].islower()


@functools.lru_cache(maxsize=1024)
def _decode_entity(name: str) -> str:
    decoded = html.unescape(f"&{name};") if name[0] == "#" else html5.get(f"{name};", "")
    return decoded.replace("\n", " ").replace("\r", " ")
