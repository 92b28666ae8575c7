"""Font fallback for matplotlib: find an installed font for each non-ASCII character."""

import functools
import unicodedata
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

# "Last Resort" draws a placeholder for every character. The others map letters to math symbols.
_EXCLUDED_FONT_PREFIXES = ("Last Resort", "cm", "STIXNonUnicode", "STIXSize")


def get_text_properties(text: str) -> dict[str, Any]:
    """Return `Text` properties that disable math parsing and select fonts that cover `text`."""
    fallbacks = dict.fromkeys(_find_fallback_families(text))
    families = [*matplotlib.rcParams["font.family"], *filter(None, fallbacks)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def find_unrenderable_texts(texts: Iterable[str]) -> list[str]:
    """Return the texts with a character for which no installed font has a glyph."""
    return [text for text in texts if not all(_find_fallback_families(text))]


def _find_fallback_families(text: str) -> list[str | None]:
    return [_find_font_family(character) for character in text if character > "~"]


@functools.cache
def _find_font_family(character: str) -> str | None:
    """Find a regular font that has `character`, preferring a sans-serif one for its script."""
    script = unicodedata.name(character, "?").split()[0].lower()
    if script in ("hiragana", "katakana", "hangul"):
        script = "cjk"

    def get_sort_key(font: font_manager.FontEntry) -> tuple[bool, bool, int, str, str]:
        name = font.name.lower()
        return script not in name, "sans" not in name or "mono" in name, len(name), name, font.fname

    for font in sorted(font_manager.fontManager.ttflist, key=get_sort_key):
        is_usable = (
            font.style == font.stretch == "normal"
            and font.weight in (300, 400, 500)
            and not font.name.startswith(_EXCLUDED_FONT_PREFIXES)
        )
        if is_usable and ord(character) in _read_code_points(font.fname, font.index):
            return font.name
    return None


@functools.cache
def _read_code_points(path: str, face_index: int) -> frozenset[int]:
    try:
        return frozenset(FT2Font(str(path), face_index=face_index).get_charmap())
    except OSError, RuntimeError:  # matplotlib's font cache may list uninstalled fonts
        return frozenset()
