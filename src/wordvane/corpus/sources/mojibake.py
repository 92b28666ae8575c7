"""Repair of mojibake: UTF-8 that another program decoded as a legacy encoding, as in "cafÃ©"."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.tokenization.arrow_arrays import (
    get_string_buffers,
    make_string_array,
    make_string_scalar,
    to_arrow,
)
from wordvane.utils.progress import log_info

# The bytes around the second character of a misread sequence: at most 4 characters of 3 bytes.
_WINDOW_OFFSETS = np.arange(-3, 9)
_CONTINUATION = (0x80, 0xBF)
# UTF-8 sequences, as the inclusive range of each byte.
_ALL_SEQUENCES = (
    ((0xC2, 0xDF), _CONTINUATION),
    ((0xE0, 0xEF), _CONTINUATION, _CONTINUATION),
    ((0xF0, 0xF4), _CONTINUATION, _CONTINUATION, _CONTINUATION),
)
# Accented Latin letters, punctuation and two Cyrillic letters.
_COMMON_SEQUENCES = (
    ((0xC3, 0xC3), _CONTINUATION),
    ((0xE2, 0xE2), (0x80, 0x80), _CONTINUATION),
    ((0xD0, 0xD1), _CONTINUATION, (0xD0, 0xD1), _CONTINUATION),
)
# Each key names the codecs by which one byte may have been misread. Latin-1 supplies the bytes that
# Windows-1252 leaves undefined. Under the other codecs, most sequences are ordinary text.
_SEQUENCES_BY_CODECS = {
    ("cp1252", "latin-1"): _ALL_SEQUENCES,
    ("cp1250",): _COMMON_SEQUENCES,
    ("cp1251",): _COMMON_SEQUENCES,
    ("mac-roman",): _COMMON_SEQUENCES,
}


def repair_mojibake(texts: pa.Array) -> pa.Array:
    """Repair the doubly encoded lines of `texts`, a large string array without nulls.

    ftfy is much slower than a regular expression in Arrow, so it receives only the
    lines that contain a misread UTF-8 sequence.
    """
    data, _ = get_string_buffers(texts)
    if data.max(initial=0) < 0x80:
        return texts
    pattern = _build_candidate_pattern()
    if not pc.match_substring_regex(_extract_candidate_windows(data), pattern).true_count:
        return texts
    lines = pc.split_pattern(texts, "\n")
    mask = pc.match_substring_regex(lines.values, pattern)
    repaired = to_arrow(map(_repair_line, lines.values.filter(mask).to_pylist()))
    values = pc.replace_with_mask(lines.values, mask, repaired)
    return pc.binary_join(type(lines).from_arrays(lines.offsets, values), make_string_scalar("\n"))


def _extract_candidate_windows(data: NDArray[np.uint8]) -> pa.Array:
    """Return one string with the bytes around each two adjacent non-ASCII characters of `data`."""
    starts_second_character = (data[1:] >= 0xC0) & (data[:-1] >= 0x80)
    # In a non-Latin script the windows would be longer than the text.
    if np.count_nonzero(starts_second_character) * len(_WINDOW_OFFSETS) < len(data) // 8:
        offsets = np.flatnonzero(starts_second_character) + 1
        data = data.take(offsets[:, None] + _WINDOW_OFFSETS, mode="clip").ravel()
    return make_string_array(data, np.array([0, len(data)]))


@functools.cache
def _build_candidate_pattern() -> str:
    def build_class(codecs: tuple[str, ...], first: int, last: int) -> str:
        data = bytes(range(first, last + 1))
        return f"[{''.join(data.decode(codec, 'ignore') for codec in codecs)}]"

    return "|".join(
        "".join(build_class(codecs, *byte_range) for byte_range in sequence)
        for codecs, sequences in _SEQUENCES_BY_CODECS.items()
        for sequence in sequences
    )


def _repair_line(line: str) -> str:
    import ftfy

    repaired_line = ftfy.fix_encoding(line)
    if repaired_line != line:
        _log_repair_once()
    return repaired_line


@functools.cache
def _log_repair_once() -> None:
    log_info("Repaired text that had been encoded as UTF-8 twice.")
