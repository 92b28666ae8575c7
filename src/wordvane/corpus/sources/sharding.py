"""Splitting a source into shards that workers can read independently."""

import os
from collections.abc import Iterator, Sequence

from wordvane.corpus.sources.batches import ReadOptions, TextBatch, merge_batches
from wordvane.corpus.sources.discovery import UNKNOWN_SIZE, SourceFile
from wordvane.corpus.sources.files import (
    is_skipped_output,
    read_file,
    read_stream,
    select_file_type,
)
from wordvane.corpus.sources.metadata_join import filter_corpus_files
from wordvane.corpus.sources.mojibake import repair_mojibake
from wordvane.corpus.sources.resolution import FileSource, FrameSource, IterableSource, TextSource
from wordvane.corpus.sources.tables import read_items, read_table
from wordvane.corpus.sources.text_files import ByteRange, read_byte_range, split_into_byte_ranges
from wordvane.io.file_types import FileType
from wordvane.io.streams import open_input
from wordvane.utils.batching import batch_by_size

_TYPICAL_COMPRESSION_RATIO = 4

# Part of a large text file, a group of complete files, or text that has already been read.
Shard = ByteRange | tuple[SourceFile, ...] | TextBatch


def iter_shards(source: TextSource, options: ReadOptions, is_remote: bool) -> Iterator[Shard]:
    """Split `source` into shards. `is_remote` means that the workers are other processes."""
    match source:
        case FileSource(files):
            files = filter_corpus_files(files, options, lambda file: open_input(file.location))
            return _iter_file_shards(files, options, is_remote)
        case FrameSource(frame):
            return merge_batches(read_table(frame, None, {}, options), options)
        case IterableSource(items):
            return merge_batches(read_items(items, options), options)


def read_shard(shard: Shard, options: ReadOptions) -> Iterator[TextBatch]:
    """Read the text of `shard`, and repair mojibake unless the user specified the encoding."""
    for batch in _read_raw_batches(shard, options):
        if options.encoding is None and not batch.is_tokenized:
            yield batch._replace(texts=repair_mojibake(batch.texts))
        else:
            yield batch


def _read_raw_batches(shard: Shard, options: ReadOptions) -> Iterator[TextBatch]:
    if isinstance(shard, TextBatch):
        return iter([shard])
    if isinstance(shard, ByteRange):
        return read_byte_range(shard, options)
    return merge_batches((item for file in shard for item in read_file(file, options)), options)


def _iter_file_shards(
    files: Sequence[SourceFile], options: ReadOptions, is_remote: bool
) -> Iterator[Shard]:
    def is_small(file: SourceFile) -> bool:
        return file.size * _TYPICAL_COMPRESSION_RATIO <= options.shard_bytes

    if is_remote:  # A remote worker has a different working directory.
        files = list(map(_make_location_absolute, files))
    for group in batch_by_size(files, lambda file: file.size, options.batch_bytes, is_small):
        if is_small(group[0]):
            yield tuple(group)
        else:
            for file in group:
                yield from _iter_large_file_shards(file, options, is_remote)


def _iter_large_file_shards(
    file: SourceFile, options: ReadOptions, is_remote: bool
) -> Iterator[Shard]:
    """Split uncompressed plain text into byte ranges, and read any other file sequentially."""
    with open_input(file.location, keep_zip=True) as stream:
        if is_skipped_output(stream, file):
            return
        file_type = select_file_type(stream, options)
        has_size = file.size != UNKNOWN_SIZE
        byte_ranges = []
        if has_size and file_type is FileType.UNKNOWN and not stream.is_compressed:
            byte_ranges = split_into_byte_ranges(stream.head, file, options)
        if byte_ranges:
            yield from byte_ranges
        elif has_size and is_remote:
            yield (file,)
        else:
            yield from merge_batches(read_stream(stream, file_type, file, options), options)


def _make_location_absolute(file: SourceFile) -> SourceFile:
    if not os.path.isfile(file.location):
        return file
    return file._replace(location=os.path.abspath(file.location))
