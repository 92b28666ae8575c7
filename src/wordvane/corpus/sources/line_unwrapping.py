"""Splitting texts into sentences: one per line, after joining hard-wrapped and hyphenated lines.

Word wrapping fills each line so that the next word would not fit. This distinguishes wrapped prose
from text with one sentence, title or list of items per line.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.sources.batches import ReadOptions, TextBatch
from wordvane.corpus.string_columns import match_regex
from wordvane.tokenization.arrow_arrays import (
    from_numpy,
    get_string_buffers,
    make_string_array,
    to_arrow,
    to_numpy,
)

# The wrap width is detected from the start of a text, so it is independent of shard boundaries.
WRAP_SAMPLE_BYTES = 1 << 15
# In a proportional font, as in a PDF, full lines differ in their number of characters.
FULL_LINE_FRACTION = 0.9
MAX_WORD_LENGTH = 20
_MIN_WRAP_WIDTH = 30
_MAX_WRAP_WIDTH = 140
_WIDTH_QUANTILE = 0.98
# The fraction of the lines of a wrapped text that are full.
_MIN_FULL_LINE_RATE = 0.35
# Unpunctuated text needs this many full lines, whose word counts must vary, unlike rows of ids.
_MIN_UNPUNCTUATED_FULL_LINES = 8
_MIN_UNPUNCTUATED_WORD_COUNT_RANGE = 4
_FINAL_PUNCTUATION = r"""(?:[.!?…।؟]["'”’»)\]]*|[。！？][”」』]*)$"""
_INNER_PUNCTUATION = r"[a-z\x{80}-\x{ffff}][.!?] |。"


class SentenceSplit(NamedTuple):
    """The sentences of a batch.

    Attributes:
        sentences: Strings, or lists of tokens.
        document_ids: For each sentence, the index of its document within the batch.
        text_indices: For each document, the index of its text within the batch.
    """

    sentences: pa.Array
    document_ids: NDArray[np.int64]
    text_indices: NDArray[np.int64]


def split_sentences(batch: TextBatch, options: ReadOptions) -> SentenceSplit:
    """Split the texts of `batch` into sentences and assign them to documents."""
    options.check_text_size(batch.texts.nbytes - options.shard_bytes, "the text")
    text_indices = np.arange(len(batch.texts))
    if batch.is_tokenized or options.documents:
        return SentenceSplit(batch.texts, document_ids=text_indices, text_indices=text_indices)
    lines, text_ids = _split_lines(batch.texts)
    is_wrapped = np.zeros(len(lines), bool)
    joins_next = np.zeros(len(lines), bool)
    has_next = np.diff(text_ids, append=-1) == 0
    if options.unwrap and has_next.any():
        if batch.wrap_width != 0:
            metrics = _LineMetrics(lines, text_ids)
            if batch.wrap_width is None:
                widths = metrics.detect_wrap_widths()[text_ids]
            else:
                widths = np.full(len(lines), batch.wrap_width)
            is_wrapped = widths > 0
            joins_next = is_wrapped & metrics.find_full_lines(FULL_LINE_FRACTION * widths)
        if options.strips_punctuation:
            joins_next[_find_hyphenated_lines(lines, has_next)] = True
    starts_sentence = np.roll(~joins_next, 1)
    data, offsets = get_string_buffers(lines)
    sentences = make_string_array(data, offsets[np.append(starts_sentence, True)])
    if not batch.is_document_per_line:
        return SentenceSplit(
            sentences, document_ids=text_ids[starts_sentence], text_indices=text_indices
        )
    # A wrapped paragraph is one document. Any other line stays a document, even if it is joined.
    if is_wrapped.any():
        is_paragraph_break = is_wrapped & match_regex(lines, r"^\s*$")
        sentences = sentences.take(from_numpy(np.flatnonzero(~is_paragraph_break[starts_sentence])))
        starts_sentence &= ~is_paragraph_break
    starts_document = starts_sentence | ~is_wrapped
    return SentenceSplit(
        sentences,
        document_ids=(np.cumsum(starts_document) - 1)[starts_sentence],
        text_indices=text_ids[starts_document],
    )


def detect_wrap_width(sample: str) -> int:
    """Return the wrap width of the text that starts with `sample`, or 0 if it is not wrapped."""
    lines, text_ids = _split_lines(to_arrow([sample or "\n"]))
    return int(_LineMetrics(lines, text_ids).detect_wrap_widths()[0])


def _split_lines(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """Return the lines of all texts, with their line endings, and the text index of each line."""
    data, text_offsets = get_string_buffers(texts)
    candidates = np.flatnonzero(data <= ord("\r"))
    current, following = data[candidates], data.take(candidates + 1, mode="clip")
    is_line_end = (current == ord("\n")) | ((current == ord("\r")) & (following != ord("\n")))
    offsets = np.sort(np.concatenate([text_offsets, candidates[is_line_end] + 1]), kind="stable")
    offsets = offsets[np.diff(offsets, prepend=-1) > 0]
    return make_string_array(data, offsets), text_offsets.searchsorted(offsets[:-1], "right") - 1


def _find_hyphenated_lines(lines: pa.Array, has_next: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return the indices of lines that end in a letter and a hyphen, and precede a letter."""
    data, offsets = get_string_buffers(lines)
    # Prefilter on the byte before the line feed: the last byte of a hyphen, or whitespace.
    is_candidate_byte = np.zeros(256, bool)
    is_candidate_byte[list(b"-\xad\x90 \t\r")] = True
    last_bytes = data.take(offsets[1:] - 2, mode="clip")
    candidates = np.flatnonzero(is_candidate_byte[last_bytes] & has_next)
    ends_in_hyphen = match_regex(
        lines.take(from_numpy(candidates)), r"[\pL\pM][-\x{ad}\x{2010}][ \t]?\r?\n?$"
    )
    precedes_letter = match_regex(lines.take(from_numpy(candidates + 1)), r"^[ \t]*\pL")
    return candidates[ends_in_hyphen & precedes_letter]


class _LineMetrics:
    """The length of each line, with and without the first word of the next line."""

    def __init__(self, lines: pa.Array, text_ids: NDArray[np.int64]) -> None:
        self._lines = pc.ascii_rtrim_whitespace(lines)
        self._text_ids = text_ids
        self._lengths = to_numpy(pc.utf8_length(self._lines))
        first_spaces = to_numpy(pc.find_substring(pc.ascii_ltrim_whitespace(self._lines), " "))
        # A long line without a space is in a script that can break at any character.
        unspaced_lengths = np.where(self._lengths > MAX_WORD_LENGTH, 0, self._lengths)
        first_word_lengths = np.minimum(
            np.where(first_spaces < 0, unspaced_lengths, first_spaces), MAX_WORD_LENGTH
        )
        self._extended_lengths = self._lengths + 1 + np.roll(first_word_lengths, -1)
        is_nonempty = self._lengths > 0
        has_next = np.diff(text_ids, append=-1) == 0
        self._is_continuable = has_next & is_nonempty & np.roll(is_nonempty, -1)
        _, offsets = get_string_buffers(lines)
        end_offsets_in_text = offsets[1:] - offsets[text_ids.searchsorted(text_ids)]
        self._sample = np.flatnonzero((end_offsets_in_text < WRAP_SAMPLE_BYTES) & is_nonempty)

    def find_full_lines(self, widths: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Return a mask of the lines on which the next word would not fit within `widths`."""
        return np.asarray(self._is_continuable & (self._extended_lengths > widths))

    def detect_wrap_widths(self) -> NDArray[np.int64]:
        """Return the wrap width of each text, or 0 for a text that is not wrapped."""
        text_count = self._text_ids[-1] + 1
        text_ids = self._text_ids[self._sample]
        lines = self._lines.take(from_numpy(self._sample))

        def count_per_text(line_mask: NDArray[np.bool_]) -> NDArray[np.int64]:
            return np.bincount(text_ids[line_mask], minlength=text_count)

        # Packing the text id into the high bits sorts the lengths within each text.
        line_counts = np.bincount(text_ids, minlength=text_count)
        sorted_lengths = np.sort(text_ids << 32 | self._lengths[self._sample]) & 0xFFFFFFFF
        outlier_counts = ((1 - _WIDTH_QUANTILE) * line_counts).astype(np.int64)
        widths = np.append(sorted_lengths, 0)[np.cumsum(line_counts) - 1 - outlier_counts]

        ends_sentence = match_regex(lines, _FINAL_PUNCTUATION)
        is_punctuated = ends_sentence | match_regex(lines, _INNER_PUNCTUATION)
        is_prose = 10 * count_per_text(is_punctuated) >= line_counts
        full_widths = np.where(is_prose, FULL_LINE_FRACTION * widths, widths)[self._text_ids]
        ends_clause = ends_sentence | match_regex(lines, "[,;:，；：]$")
        is_full = self.find_full_lines(full_widths)[self._sample] & ~ends_clause
        full_counts = count_per_text(is_full)

        space_counts = to_numpy(pc.count_substring(lines, " "))[is_full]
        max_spaces = np.zeros(text_count, np.int64)
        min_spaces = np.full(text_count, _MAX_WRAP_WIDTH)
        np.maximum.at(max_spaces, text_ids[is_full], space_counts)
        np.minimum.at(min_spaces, text_ids[is_full], space_counts)
        has_varied_lines = (full_counts >= _MIN_UNPUNCTUATED_FULL_LINES) & (
            max_spaces - min_spaces >= _MIN_UNPUNCTUATED_WORD_COUNT_RANGE
        )
        is_wrapped = (
            (full_counts >= _MIN_FULL_LINE_RATE * line_counts)
            & np.where(is_prose, full_counts >= 2, has_varied_lines)
            & (widths >= _MIN_WRAP_WIDTH)
            & (widths <= _MAX_WRAP_WIDTH)
        )
        return np.where(is_wrapped, widths, 0)
