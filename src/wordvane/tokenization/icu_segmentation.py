"""Word segmentation with ICU for Chinese, Japanese, Thai, Lao, Khmer and Burmese."""

import functools
import re
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

_THAI_RANGE = "\u0e01-\u0eff"
_KHMER_AND_BURMESE_RANGES = "\u1000-\u103f\u1050-\u108f\u109a-\u109d\u1780-\u17d3\u17dc\u17dd"
_HAN_AND_KANA_RANGES = "々\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_ALPHABETIC_LETTER = re.compile(f"[{_THAI_RANGE}{_KHMER_AND_BURMESE_RANGES}]")
# On average, words are shorter than this and clauses are longer. An alphabetic letter is a half.
_MAX_MEAN_WORD_LENGTH = 3.5


def find_unspaced_script_candidates(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Return the offsets in UTF-8 `data` at which a character of these scripts may start."""
    if data.max(initial=0) < 0xE0:
        return np.zeros(0, np.int64)
    offsets = np.flatnonzero(data[:-1] >= 0xE0)
    lead_bytes, next_bytes = data[offsets], data[offsets + 1]
    is_thai = (lead_bytes == 0xE0) & (next_bytes >= 0xB8)
    is_khmer_or_burmese = (lead_bytes == 0xE1) & (
        (next_bytes <= 0x82) | (next_bytes == 0x9E) | (next_bytes == 0x9F)
    )
    is_han_or_kana = (lead_bytes >= 0xE3) & (lead_bytes <= 0xE9)
    is_supplementary_han = (lead_bytes == 0xF0) & (next_bytes >= 0xA0)
    return np.asarray(
        offsets[is_han_or_kana | is_thai | is_khmer_or_burmese | is_supplementary_han]
    )


def segment_words(
    text: str,
    *,
    include_khmer_and_burmese: bool,
    protected_tokens: Container[str],
    protected_prefixes: tuple[str, ...],
) -> str:
    """Insert spaces around each word of these scripts, unless `text` is already segmented.

    Args:
        text: The text.
        include_khmer_and_burmese: Whether to segment these two scripts too.
        protected_tokens: Letter sequences to leave unsplit.
        protected_prefixes: Prefixes, such as the # of a hashtag, after which nothing is split.
    """
    letter_sequence = _compile_letter_sequence(include_khmer_and_burmese)
    if _is_segmented(text, letter_sequence):
        return text
    from icu4py.breakers import WordBreaker

    def segment_match(match: re.Match[str]) -> str:
        letters = "".join(match[0].split())
        if text.endswith(protected_prefixes, 0, match.start()):
            return letters
        if letters in protected_tokens:
            return f" {letters} "
        return f" {' '.join(WordBreaker(letters, 'und'))} "

    return letter_sequence.sub(segment_match, text)


@functools.cache
def _compile_letter_sequence(include_khmer_and_burmese: bool) -> re.Pattern[str]:
    extra_ranges = _KHMER_AND_BURMESE_RANGES if include_khmer_and_burmese else ""
    letter = f"[{_THAI_RANGE}{_HAN_AND_KANA_RANGES}{extra_ranges}]"
    # A line may be wrapped in the middle of a word.
    return re.compile(rf"{letter}+(?:\r?\n{letter}+)*")


def _is_segmented(text: str, letter_sequence: re.Pattern[str]) -> bool:
    """Return whether another tool has already inserted spaces between the words."""
    letters = "".join(letter_sequence.findall(text))
    length = len(letters) - len(_ALPHABETIC_LETTER.findall(letters)) / 2
    chunks = text.split()
    if length > _MAX_MEAN_WORD_LENGTH * len(chunks):
        return False
    word_count = sum(1 for chunk in chunks if letter_sequence.search(chunk))
    return not letters or (word_count > 1 and length <= _MAX_MEAN_WORD_LENGTH * word_count)
