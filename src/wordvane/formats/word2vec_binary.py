"""word2vec's binary format: a header, then each word, a space and its float32 values."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wordvane.formats.output import encode_words, open_output, write_row_chunks
from wordvane.formats.source import MAX_WORD_BYTES, ModelFile
from wordvane.formats.vectors_builder import FLOAT32_BYTES, RowSelection, VectorsBuilder
from wordvane.formats.word2vec_header import TRUNCATION_HINT, Word2VecHeader, read_header
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import track_progress
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word
from wordvane.vectors.vectors import Vectors

_BLOCK_BYTES = 4 << 20
# The range of leading values per row that are tested for plausible magnitudes.
_MIN_PROBED_VALUES = 4
_MAX_PROBED_VALUES = 8
_PHRASE_CONTINUATION = re.compile(rb"[^\0-\x20]{1,60} ")


class _RecordBlock(NamedTuple):
    """Consecutive complete records.

    Attributes:
        words: The word of each record, in the file's encoding.
        value_offsets: The offset in `data` of each record's values.
        data: The bytes of the records.
        file_offset: The offset of `data` in the file.
    """

    words: list[bytes]
    value_offsets: NDArray[np.int64]
    data: bytes
    file_offset: int


class _CopyTask(NamedTuple):
    block: _RecordBlock
    selection: RowSelection
    output_rows: NDArray[np.float32]


def read_word2vec_binary(source: ModelFile) -> Vectors:
    """Read a word2vec binary file."""
    header = read_header(source, min_bytes_per_value=FLOAT32_BYTES)
    builder = VectorsBuilder(source, header.dimensions, header.word_count if source.size else 0)

    def generate_tasks() -> Iterator[_CopyTask]:
        for block in _scan_records(source, header):
            selection, output_rows = builder.reserve_rows(source.to_utf8(block.words))
            yield _CopyTask(block=block, selection=selection, output_rows=output_rows)
            if builder.is_done:
                return

    def copy_rows(task: _CopyTask) -> int:
        task.output_rows[:] = _extract_rows(source, task.block, header.dimensions)[task.selection]
        return len(task.block.words)

    # Threads can fill the matrix during the scan only if it will not be resized.
    is_preallocated = source.size and source.options.words is None
    map_tasks = parallel_map if is_preallocated else map
    with track_progress("Reading", header.word_count) as advance:
        for record_count in map_tasks(copy_rows, generate_tasks()):
            advance(record_count)
    return builder.build()


def write_word2vec_binary(vectors: Vectors, path: PathLike) -> None:
    """Write a word2vec binary file."""
    words = encode_words(vectors, path, rb"[ \n]|\A\Z", "empty words, spaces or newlines")
    with open_output(path) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        write_binary_records(file, words, vectors.matrix)


def write_binary_records(file: BinaryIO, words: list[bytes], matrix: NDArray[np.float32]) -> None:
    """Write each word with its row of `matrix`, without a header."""

    def serialize_chunk(chunk: slice) -> bytes:
        rows = matrix[chunk].astype("<f4", copy=False)
        records = zip(words[chunk], rows, strict=True)
        return b"".join([b"%b %b\n" % (word, row.data) for word, row in records])

    write_row_chunks(file, len(matrix), matrix.shape[1], serialize_chunk)


def _scan_records(source: ModelFile, header: Word2VecHeader) -> Iterator[_RecordBlock]:
    row_bytes = FLOAT32_BYTES * header.dimensions
    # The second alternative consumes an incomplete record, so no search restarts inside one.
    record_pattern = re.compile(
        rb"([^ ]{0,%d}+ ).{%d}|.+" % (MAX_WORD_BYTES + 1, row_bytes), re.DOTALL
    )
    remaining_count, file_offset, leftover = header.word_count, len(header.raw_bytes), b""
    while remaining_count and (new_bytes := source.stream.read(_BLOCK_BYTES)):
        data = leftover + new_bytes
        prefixes = list(filter(None, record_pattern.findall(data)))[:remaining_count]
        consumed_bytes = 0
        if prefixes:
            prefix_lengths = np.fromiter(map(len, prefixes), np.int64, len(prefixes))
            end_offsets = np.cumsum(prefix_lengths + row_bytes)
            consumed_bytes = int(end_offsets[-1])
            # A prefix is a word and a space, optionally after the newline that word2vec.c writes.
            words = re.split(rb" \n*", b"".join(prefixes).lstrip(b"\n"))[:-1]
            yield _RecordBlock(
                words=words,
                value_offsets=end_offsets - row_bytes,
                data=data,
                file_offset=file_offset,
            )
        remaining_count -= len(prefixes)
        file_offset += consumed_bytes
        leftover = data[consumed_bytes:]
        if remaining_count and len(leftover) > MAX_WORD_BYTES + len(b"\n ") + row_bytes:
            raise source.make_error(
                f"a word is longer than {MAX_WORD_BYTES:,} bytes", position=f"byte {file_offset:,}"
            )
    if remaining_count:
        raise source.make_error(
            f"it ends after {header.word_count - remaining_count:,} of {header.word_count:,} "
            f"words: {TRUNCATION_HINT}",
            position=f"byte {file_offset:,}",
        )
    if (leftover + source.stream.read(_BLOCK_BYTES)).strip(b"\r\n"):
        raise header.make_count_error(source, header.word_count + 1)


def _extract_rows(source: ModelFile, block: _RecordBlock, dimensions: int) -> NDArray[np.float32]:
    windows = sliding_window_view(np.frombuffer(block.data, np.uint8), FLOAT32_BYTES * dimensions)
    rows: NDArray[np.float32] = windows[block.value_offsets].view("<f4")
    if dimensions >= _MIN_PROBED_VALUES:
        is_plausible = _has_plausible_magnitudes(rows[:, :_MAX_PROBED_VALUES])
        for row in np.flatnonzero(~is_plausible).tolist():
            _reject_phrase(source, block, row, dimensions)
    return rows


def _reject_phrase(source: ModelFile, block: _RecordBlock, row: int, dimensions: int) -> None:
    """Raise FileError if the record's word contains a space.

    gensim writes such words, and the text after the space would be misread as values.
    """
    start = offset = int(block.value_offsets[row])
    while match := _PHRASE_CONTINUATION.match(block.data, offset):
        offset = match.end()
        if offset - start >= MAX_WORD_BYTES:
            return
        value_count = min(dimensions, (len(block.data) - offset) // FLOAT32_BYTES)
        if value_count < _MIN_PROBED_VALUES:
            return
        if _has_plausible_magnitudes(np.frombuffer(block.data, "<f4", value_count, offset)):
            phrase = decode_word(b"%b %b" % (block.words[row], block.data[start : offset - 1]))
            raise source.make_error(
                f"the word {phrase!r} contains a space, which word2vec's binary format forbids",
                position=f"byte {block.file_offset + start:,}",
            )


def _has_plausible_magnitudes(values: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Test along the last axis whether values resemble an embedding rather than misread text."""
    with np.errstate(invalid="ignore"):
        magnitudes = np.abs(values)
        is_plausible = ((magnitudes > 1e-15) & (magnitudes < 1e6)) | (magnitudes == 0)
    return np.asarray(is_plausible.all(axis=-1))
