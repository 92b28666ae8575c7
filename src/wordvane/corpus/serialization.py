"""The file format of a saved corpus.

Version 1 stores only the ids, so each of its sentences is read as a document. Version 2 adds the
sentence layout, the original text and the document fields. Version 3 adds the fields' schemas,
which are inferred for a file of version 2.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.corpus.documents import Documents
from wordvane.corpus.field_schema import FieldSchema
from wordvane.corpus.partitions import (
    SENTENCE_SEPARATOR_ID,
    CorpusPartition,
    LayoutBlockStats,
    TokenBlock,
    TokenBlockStats,
    count_redundant_separators,
    split_rows_by_cost,
)
from wordvane.corpus.storage import (
    get_data_slice,
    get_offset_slice,
    get_vocabulary_arrays,
    make_file_block,
)
from wordvane.corpus.string_columns import StringBlock, StringBlockStats, read_string_block
from wordvane.corpus.word_counts import WordCounts
from wordvane.execution.blocks import Block
from wordvane.io.safetensors_file import (
    StreamedArray,
    TensorFile,
    check_native_extension,
    write_tensor_file,
)
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.utils.batching import make_slices
from wordvane.utils.types import PathLike
from wordvane.vectors.vocabulary import Vocabulary

_FORMAT_VERSION = 3
_IDS_PER_BLOCK = 1 << 21
_STRING_BLOCK_BYTES = 1 << 23
_BYTES_PER_OFFSET = 8
_PLACEHOLDER_WORD = "<EMPTY>"


def write_corpus(
    path: PathLike,
    metadata: dict[str, Any],
    vocabulary: Vocabulary,
    partitions: Sequence[CorpusPartition],
    documents: Documents,
) -> None:
    """Write a corpus, one block at a time. The file does not depend on the partitioning.

    Words that do not occur are left out, because they come from documents that were not selected.
    """
    check_native_extension(path)
    vocabulary, new_ids = _drop_unused_words(vocabulary)
    arrays: dict[str, NDArray[Any] | StreamedArray] = {
        **_stream_sentence_arrays(partitions, new_ids),
        **get_vocabulary_arrays(vocabulary),
    }
    if text_blocks := [partition.text for partition in partitions if partition.text]:
        arrays |= _stream_string_arrays("text", text_blocks)
    for field_index, blocks in enumerate(documents.field_blocks.values()):
        arrays |= _stream_string_arrays(f"field_{field_index}", blocks)
    description = metadata | {
        "documents": {
            "count": len(documents),
            "fields": list(documents.fields),
            "schemas": {
                name: schema._asdict() for name, schema in documents.infer_schemas().items()
            },
        },
        "format_version": _FORMAT_VERSION,
    }
    write_tensor_file(path, "corpus", description, arrays)


def read_partitions(
    file: TensorFile, vocabulary: Vocabulary
) -> tuple[list[CorpusPartition], Documents]:
    """Open the partitions and documents of a saved corpus, leaving their arrays in the file.

    All arrays are validated here, because kernels do not check bounds.

    Raises:
        FileError: If the arrays are invalid or inconsistent.
    """
    reader = _TokenBlockReader(file, len(vocabulary))
    read = _read_version_2 if "sentence_starts" in file else _read_version_1
    partitions, documents = read(file, reader)
    assert vocabulary.counts is not None
    if not np.array_equal(reader.word_counts, vocabulary.counts):
        raise file.make_corruption_error("ids is inconsistent with word_counts")
    return partitions, documents


class _TokenBlockReader:
    """A reader that validates the ids of each block, and accumulates the word frequencies."""

    def __init__(self, file: TensorFile, vocabulary_size: int) -> None:
        self._file = file
        self.id_count = len(file.open_array("ids", np.int32, 1))
        self.word_counts = np.zeros(vocabulary_size, np.int64)

    def open_block(self, id_slice: slice) -> TokenBlock:
        array_slices, vocabulary_size = [("ids", id_slice)], len(self.word_counts)
        [ids] = make_file_block(self._file, array_slices, None).load_arrays()
        if ids.min(initial=0) < SENTENCE_SEPARATOR_ID or ids.max(initial=0) >= vocabulary_size:
            raise self._file.make_corruption_error(
                f"an id is out of range for its vocabulary of {vocabulary_size:,} words"
            )
        self.word_counts += np.bincount(ids + 1, minlength=vocabulary_size + 1)[1:]
        return make_file_block(self._file, array_slices, TokenBlockStats.from_ids(ids))


def _drop_unused_words(vocabulary: Vocabulary) -> tuple[Vocabulary, NDArray[np.int32] | None]:
    """Return the words that occur, and the new value of each id, or None if all words occur."""
    assert vocabulary.counts is not None
    is_used = vocabulary.counts > 0
    if is_used.all():
        return vocabulary, None
    used_words = WordCounts.from_vocabulary(vocabulary).filter_words(1)
    if not is_used.any():  # The format requires at least one word.
        used_words = WordCounts(words=to_arrow([_PLACEHOLDER_WORD]), counts=np.zeros(1, np.int64))
    # The separator's id is -1, so it indexes the appended last entry and maps to itself.
    new_ids = np.append(is_used.cumsum() - 1, SENTENCE_SEPARATOR_ID).astype(np.int32)
    return used_words.to_vocabulary(), new_ids


def _stream_sentence_arrays(
    partitions: Sequence[CorpusPartition], new_ids: NDArray[np.int32] | None
) -> dict[str, StreamedArray]:
    token_blocks = [partition.ids for partition in partitions]
    skip_counts = count_redundant_separators(token_blocks)
    id_count = sum(block.metadata.id_count for block in token_blocks) - sum(skip_counts)
    sentence_count = sum(partition.layout.metadata.sentence_count for partition in partitions)

    def iter_ids() -> Iterator[NDArray[np.int32]]:
        for block, skip_count in zip(token_blocks, skip_counts, strict=True):
            [ids] = block.load_arrays()
            yield ids[skip_count:] if new_ids is None else new_ids[ids[skip_count:]]

    def iter_offsets() -> Iterator[NDArray[np.int64]]:
        for partition, skip_count in zip(partitions, skip_counts, strict=True):
            offsets, _ = partition.layout.load_arrays()
            yield np.maximum(offsets - offsets[0] - skip_count, 0)

    def iter_document_ids() -> Iterator[NDArray[np.int64]]:
        for partition in partitions:
            _, document_ids = partition.layout.load_arrays()
            yield document_ids + np.int64(partition.document_offset)

    sentence_offsets = _concatenate_offsets(iter_offsets())
    return {
        "ids": StreamedArray(np.int32, (id_count,), iter_ids()),
        "sentence_starts": StreamedArray(np.int64, (sentence_count + 1,), sentence_offsets),
        "sentence_documents": StreamedArray(np.int64, (sentence_count,), iter_document_ids()),
    }


def _stream_string_arrays(name: str, blocks: Sequence[StringBlock]) -> dict[str, StreamedArray]:
    string_count = sum(block.metadata.string_count for block in blocks)
    offset_bytes = _BYTES_PER_OFFSET * (string_count + len(blocks))
    data_bytes = sum(block.nbytes for block in blocks) - offset_bytes
    data_chunks = (data for data, _ in (block.load_arrays() for block in blocks))
    offset_chunks = (offsets for _, offsets in (block.load_arrays() for block in blocks))
    return {
        f"{name}_bytes": StreamedArray(np.uint8, (data_bytes,), data_chunks),
        f"{name}_offsets": StreamedArray(
            np.int64, (string_count + 1,), _concatenate_offsets(offset_chunks)
        ),
    }


def _concatenate_offsets(chunks: Iterable[NDArray[np.int64]]) -> Iterator[NDArray[np.int64]]:
    """Yield the offsets of several ragged arrays, shifted to index their concatenated data."""
    end_offset = np.zeros(1, np.int64)
    yield end_offset
    for offsets in chunks:
        shift = end_offset - offsets[0]
        yield offsets[1:] + shift
        end_offset = offsets[-1] + shift


def _read_version_1(
    file: TensorFile, reader: _TokenBlockReader
) -> tuple[list[CorpusPartition], Documents]:
    partitions, document_count = [], 0
    for id_slice in make_slices(reader.id_count, _IDS_PER_BLOCK):
        token_block = reader.open_block(id_slice)
        [ids] = token_block.load_arrays()
        sentence_ends = np.flatnonzero(ids == SENTENCE_SEPARATOR_ID) + 1
        offsets = np.unique(np.concatenate([[0], sentence_ends, [len(ids)]]))
        stats = LayoutBlockStats(sentence_count=len(offsets) - 1)
        layout = Block(offsets, np.arange(stats.sentence_count), metadata=stats)
        partitions.append(
            CorpusPartition(ids=token_block, layout=layout, document_offset=document_count)
        )
        document_count += len(sentence_ends)
    return partitions, Documents(document_count, {})


def _read_version_2(
    file: TensorFile, reader: _TokenBlockReader
) -> tuple[list[CorpusPartition], Documents]:
    match file.description.get("documents"):
        case {"count": int(document_count), "fields": list(field_names)}:
            document_ids = file.read_array("sentence_documents", np.int64, 1)
        case _:
            raise file.make_corruption_error("its metadata has no valid 'documents' entry")
    if (np.diff(document_ids, prepend=0, append=document_count - 1) < 0).any():
        raise file.make_corruption_error(
            f"sentence_documents must be non-decreasing from 0 to {document_count - 1:,}"
        )
    sentence_count = len(document_ids)
    offsets = file.read_offsets("sentence_starts", sentence_count, reader.id_count)
    row_slices = split_rows_by_cost(np.diff(offsets) + 1, _IDS_PER_BLOCK)
    text_blocks: Sequence[StringBlock | None] = [None] * len(row_slices)
    if "text_bytes" in file:
        text_blocks = _open_string_blocks(file, "text", sentence_count, row_slices)
    partitions = []
    for rows, text in zip(row_slices, text_blocks, strict=True):
        layout = make_file_block(
            file,
            [("sentence_starts", get_offset_slice(rows)), ("sentence_documents", rows)],
            LayoutBlockStats(sentence_count=rows.stop - rows.start),
        )
        ids = reader.open_block(get_data_slice(offsets, rows))
        partitions.append(CorpusPartition(ids=ids, layout=layout, text=text))
    columns = {
        str(name): _open_string_blocks(file, f"field_{field_index}", document_count)
        for field_index, name in enumerate(field_names)
    }
    return partitions, Documents(document_count, columns, _read_schemas(file))


def _read_schemas(file: TensorFile) -> dict[str, FieldSchema]:
    records = file.description["documents"].get("schemas", {})
    if not isinstance(records, dict):
        raise file.make_corruption_error("its metadata has no valid 'schemas' entry")
    schemas = {}
    for name, record in records.items():
        if (schema := FieldSchema.from_record(record)) is None:
            raise file.make_corruption_error(f"the schema of the field {name!r} is invalid")
        schemas[name] = schema
    return schemas


def _open_string_blocks(
    file: TensorFile, name: str, string_count: int, row_slices: Sequence[slice] | None = None
) -> list[StringBlock]:
    data_name, offsets_name = f"{name}_bytes", f"{name}_offsets"
    data_bytes = len(file.open_array(data_name, np.uint8, 1))
    offsets = file.read_offsets(offsets_name, string_count, data_bytes)
    if row_slices is None:
        row_slices = split_rows_by_cost(np.diff(offsets) + _BYTES_PER_OFFSET, _STRING_BLOCK_BYTES)
    blocks = [
        make_file_block(
            file,
            [(data_name, get_data_slice(offsets, rows)), (offsets_name, get_offset_slice(rows))],
            StringBlockStats(string_count=rows.stop - rows.start),
        )
        for rows in row_slices
    ]
    try:
        for block in blocks:
            read_string_block(block).validate(full=True)
    except pa.ArrowInvalid as error:
        raise file.make_corruption_error(f"{data_name} is not valid UTF-8") from error
    return blocks
