"""Reading plain text files. A large file is split between sentences, or else between words."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from wordvane.corpus.sources.batches import Document, ReadOptions, TextBatch
from wordvane.corpus.sources.discovery import SourceFile
from wordvane.corpus.sources.line_unwrapping import (
    FULL_LINE_FRACTION,
    MAX_WORD_LENGTH,
    WRAP_SAMPLE_BYTES,
    detect_wrap_width,
)
from wordvane.exceptions import FileError, Option
from wordvane.io.encoding import UTF8_BOM, check_encoding, decode_bytes, is_utf8_text, open_text
from wordvane.io.streams import HEAD_BYTES, InputStream, get_filesystem, is_url, open_input
from wordvane.tokenization.arrow_arrays import make_string_array, to_arrow
from wordvane.utils.batching import make_slices

_SEARCH_BLOCK_SIZE = 1 << 16
_MAX_UNSPLITTABLE_LENGTH = 1_000_000
_NON_ASCII_BYTES = bytes(range(0x80, 0x100))

# These patterns apply both to strings and to UTF-8 bytes.
_LINE_ENDING = r"(?:\r\n|\n|\r(?=[^\n]))"
# A line that ends in a hyphen is no split point, because the word may continue on the next line.
_FINAL_CHARACTER = r"[^- \t\r\n](?<!\xad)(?<!‐)"
_SENTENCE_END = rf"(?:{_FINAL_CHARACTER}|\n)[ \t]*{_LINE_ENDING}"
_SPACE = r"[ \t]"
_SPACE_OR_PUNCTUATION = r"[ \t](?![^<>]{0,200}>)|[,;]|，|。"


class ByteRange(NamedTuple):
    """The part of a UTF-8 file between the first split points after `start` and after `stop`."""

    file: SourceFile
    start: int
    stop: int


class _SplitPoint[S: (bytes, str)](NamedTuple):
    """The data that was read on each side of a split point."""

    before: S
    after: S
    is_mid_sentence: bool


def split_into_byte_ranges(head: bytes, file: SourceFile, options: ReadOptions) -> list[ByteRange]:
    """Split uncompressed text into independent ranges, or return [] if it must be streamed."""
    is_utf8 = check_encoding(options.encoding) in ("utf-8", "utf-8-sig")
    if options.documents or not is_utf8 or not is_utf8_text(head):
        return []
    if options.unwrap:
        # The head may end inside a multibyte character.
        sample = decode_bytes(head.rstrip(_NON_ASCII_BYTES), options.encoding, file.location)
        if detect_wrap_width(sample[:WRAP_SAMPLE_BYTES]):
            return []
    # An even number of equal ranges leaves fewer workers idle at the end.
    range_count = 2 * math.ceil(file.size / options.shard_bytes / 2)
    # Adjacent ranges find the same split point only if they search the same blocks.
    range_size = math.ceil(file.size / range_count / _SEARCH_BLOCK_SIZE) * _SEARCH_BLOCK_SIZE
    return [
        ByteRange(file=file, start=offsets.start, stop=offsets.stop)
        for offsets in make_slices(file.size, range_size)
    ]


def read_byte_range(byte_range: ByteRange, options: ReadOptions) -> Iterator[TextBatch]:
    """Read one range from `split_into_byte_ranges` as at most one batch."""
    name = byte_range.file.location
    patterns = [re.compile(pattern.encode()) for pattern in _get_split_patterns(options, 0)]

    def find_split_offset(stream: BinaryIO, offset: int) -> tuple[int, bool]:
        stream.seek(offset)
        split = _read_to_split_point(stream.read, patterns, options, name)
        return offset + len(split.before), split.is_mid_sentence

    with _open_seekable(name) as stream:
        start, starts_mid_sentence = 0, False
        if byte_range.start > 0:
            start, starts_mid_sentence = find_split_offset(stream, byte_range.start)
        stop, ends_mid_sentence = find_split_offset(stream, byte_range.stop)
        stream.seek(start)
        data = stream.read(stop - start)
    if not data:
        return
    if b"\0" in data:
        raise _make_nul_error(name)
    is_document_per_line, fields = _get_document_layout(byte_range.file, options)
    yield TextBatch(
        texts=_decode_to_array(data if start else data.removeprefix(UTF8_BOM), options, name),
        fields={field: to_arrow([value]) for field, value in fields.items()},
        is_document_per_line=is_document_per_line,
        continues_document=starts_mid_sentence if is_document_per_line else start > 0,
        ends_mid_sentence=ends_mid_sentence and stop < byte_range.file.size,
        wrap_width=0,
    )


def read_text_file(
    stream: InputStream, file: SourceFile, options: ReadOptions
) -> Iterator[Document | TextBatch]:
    """Read a small file as one document, or a large one sequentially as several batches."""
    name = file.location
    is_document_per_line, fields = _get_document_layout(file, options)
    if _is_small_file(stream, file, options):
        text = _decode_small_file(stream.read(), options, name)
        yield Document(text=text, fields=fields, is_document_per_line=is_document_per_line)
        return
    chunk_size = options.max_text_bytes if options.documents else options.batch_bytes
    with open_text(stream, name, options.encoding) as reader:
        # Reading the sample first avoids allocating a large buffer for a small file.
        text = reader.read(WRAP_SAMPLE_BYTES)
        if len(text) == WRAP_SAMPLE_BYTES:
            text += reader.read(chunk_size)
        if len(text) < WRAP_SAMPLE_BYTES + chunk_size or options.documents:
            options.check_text_size(len(text), name)
            if "\0" in text:
                raise _make_nul_error(name)
            yield Document(text=text, fields=fields, is_document_per_line=is_document_per_line)
            return
        wrap_width = detect_wrap_width(text[:WRAP_SAMPLE_BYTES]) if options.unwrap else 0
        patterns = [re.compile(pattern) for pattern in _get_split_patterns(options, wrap_width)]
        field_arrays = {field: to_arrow([value]) for field, value in fields.items()}
        continues_document = False
        while text:
            split = _read_to_split_point(reader.read, patterns, options, name)
            chunk = text + split.before
            text = split.after + reader.read(chunk_size)
            if "\0" in chunk:
                raise _make_nul_error(name)
            ends_mid_sentence = split.is_mid_sentence and bool(text)
            yield TextBatch(
                texts=to_arrow([chunk]),
                fields=field_arrays,
                is_document_per_line=is_document_per_line,
                continues_document=continues_document,
                ends_mid_sentence=ends_mid_sentence,
                wrap_width=wrap_width,
            )
            continues_document = ends_mid_sentence or not is_document_per_line


def _is_small_file(stream: InputStream, file: SourceFile, options: ReadOptions) -> bool:
    """Return whether `stream` is known to fit in one batch."""
    has_small_size = not stream.is_compressed and HEAD_BYTES <= file.size <= options.batch_bytes
    return has_small_size or len(stream.head) < HEAD_BYTES


def _decode_small_file(data: bytes, options: ReadOptions, name: str) -> str:
    """Decode a whole file. Valid UTF-8 skips the reader that detects other encodings."""
    if options.encoding is None and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.removeprefix(UTF8_BOM).decode()
    text = decode_bytes(data, options.encoding, name)
    if "\0" in text:
        raise _make_nul_error(name)
    return text


def _decode_to_array(data: bytes, options: ReadOptions, name: str) -> pa.Array:
    """Wrap `data` as an array of one string. Valid UTF-8 is used without a copy."""
    texts = make_string_array(data, np.array([0, len(data)]))
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return to_arrow([decode_bytes(data, options.encoding, name)])
    return texts


def _get_document_layout(file: SourceFile, options: ReadOptions) -> tuple[bool, Mapping[str, str]]:
    """Return whether each line is a document, and the fields of each document."""
    if options.splits_text_file_into_lines:
        return True, {}
    return options.document_per == "line", file.fields


def _get_split_patterns(options: ReadOptions, wrap_width: int) -> list[str]:
    """Return the pattern of a sentence end and, if allowed, that of a mid-sentence split point."""
    if wrap_width:
        full_length = int(FULL_LINE_FRACTION * wrap_width)
        max_short_length = full_length - MAX_WORD_LENGTH - 2
        line_end = rf"[ \t]*{_LINE_ENDING}"
        short_line = rf"(?:[^\r\n]{{0,{max_short_length}}}{_FINAL_CHARACTER})?"
        full_line = rf"[^\r\n]{{{full_length},}}{_FINAL_CHARACTER}"
        sentence_end = rf"(?!\r\n)[\r\n]{short_line}{line_end}"
        mid_sentence = rf"[\r\n]{full_line}{line_end}(?=[ \t]*[^ \t\r\n])"
    else:
        sentence_end = _SENTENCE_END
        mid_sentence = _SPACE_OR_PUNCTUATION if options.strips_punctuation else _SPACE
    return [sentence_end, mid_sentence] if options.can_split_lines else [sentence_end]


def _read_to_split_point[S: (bytes, str)](
    read: Callable[[int], S], patterns: list[re.Pattern[S]], options: ReadOptions, name: str
) -> _SplitPoint[S]:
    """Read blocks until one matches any of `patterns`, or until the end of the file."""
    blocks: list[S] = []
    empty = read(0)
    while block := read(_SEARCH_BLOCK_SIZE):
        for pattern in patterns:
            if match := pattern.search(block):
                blocks.append(block[: match.end()])
                return _SplitPoint(
                    before=empty.join(blocks),
                    after=block[match.end() :],
                    is_mid_sentence=pattern is not patterns[0],
                )
        blocks.append(block)
        length = len(blocks) * _SEARCH_BLOCK_SIZE
        if options.can_split_lines and length > _MAX_UNSPLITTABLE_LENGTH:
            raise FileError(
                f"{name} has over {_MAX_UNSPLITTABLE_LENGTH:,} consecutive characters "
                "without a space"
            )
        options.check_text_size(length, name)
    return _SplitPoint(before=empty.join(blocks), after=empty, is_mid_sentence=False)


def _open_seekable(location: str) -> AbstractContextManager[BinaryIO]:
    if not is_url(location):
        return open_input(location)
    filesystem, path = get_filesystem(location)
    file: BinaryIO = filesystem.open(path, "rb")
    return file


def _make_nul_error(name: str) -> FileError:
    return FileError(
        f"{name} contains NUL bytes, so it is not text in this encoding: "
        "exclude it or, if it is UTF-16, specify ",
        Option("encoding", "utf-16-le"),
    )
