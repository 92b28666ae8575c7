"""The layout of fastText's .bin and .ftz files, shared by word vectors and classifiers."""

import itertools
import re
import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError
from wordvane.execution.memory import check_memory
from wordvane.formats.output import open_output
from wordvane.formats.registry import FLORET_DESCRIPTION
from wordvane.formats.source import MAX_WORD_BYTES, ModelFile
from wordvane.formats.vectors_builder import FLOAT32_BYTES
from wordvane.utils.types import PathLike

_MAGIC_NUMBER = 793712314
_VERSION = 12
_NOT_PRUNED = -1
_NOT_QUANTIZED = b"\0"
_CENTROID_COUNT = 256
MAX_ROW_COUNT = 2**31 - 1

_SIGNATURE = struct.Struct("<2i")  # magic number, version
_ARGUMENTS = struct.Struct("<12id")
_DICTIONARY_HEADER = struct.Struct("<3iq")  # numbers of entries, words, labels and tokens
_ENTRY_SUFFIX = struct.Struct("<xqb")  # after the word: NUL, count, whether it is a label
_MATRIX_SHAPE = struct.Struct("<2q")
# The empty alternative stops the search at the first bytes that are not an entry.
_ENTRY_PATTERN = re.compile(rb"([^\0]{0,%d}+)\0(.{8})[\0\1]|" % MAX_WORD_BYTES, re.DOTALL)

# floret inserts its mode and hash count at this offset of the arguments.
_FLORET_FIELDS_OFFSET = 44
_FLORET_FIELDS = struct.Struct("<2i")
_FLORET_FASTTEXT_MODE = 1
_FLORET_HASHED_MODE = 2


class Loss(IntEnum):
    """The values of `FastTextArguments.loss`, under fastText's names."""

    HS = 1
    NS = 2
    SOFTMAX = 3
    OVA = 4


class ModelType(IntEnum):
    """The values of `FastTextArguments.model`."""

    CBOW = 1
    SKIPGRAM = 2
    SUPERVISED = 3


class FastTextArguments(NamedTuple):
    """The training arguments, in file order. The defaults describe skip-gram without n-grams."""

    dimensions: int
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = Loss.NS
    model: int = ModelType.SKIPGRAM
    buckets: int = 0
    min_ngram: int = 0
    max_ngram: int = 0
    learning_rate_update_interval: int = 100
    sample: float = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class FastTextFile:
    """The content of a fastText model. Matrices that were read are mapped from the file.

    Attributes:
        arguments: The training arguments.
        words: The encoded words.
        labels: The encoded labels, with their prefix.
        counts: The frequency of each word, then of each label.
        input_matrix: A row for each word, then for each n-gram bucket that is retained.
        output_matrix: A row for each label, or if the model is unsupervised for each word.
        pruning_index: A (bucket, n-gram row) pair for each retained bucket, or None if all are.
        ngram_offset: The position of the n-gram rows in a file that is not quantized.
        quantized_bytes: The whole file if it is quantized, since the matrices are decoded.
    """

    arguments: FastTextArguments
    words: list[bytes]
    labels: list[bytes]
    counts: NDArray[np.int64]
    input_matrix: NDArray[np.float32]
    output_matrix: NDArray[np.float32]
    pruning_index: NDArray[np.int64] | None = None
    ngram_offset: int = 0
    quantized_bytes: NDArray[np.uint8] | None = None

    @property
    def is_supervised(self) -> bool:
        """Whether the model is a classifier."""
        return self.arguments.model == ModelType.SUPERVISED

    def copy_into_memory(self) -> FastTextFile:
        """Return a copy that does not depend on the file, which may then be overwritten."""
        check_memory(self.input_matrix.nbytes + self.output_matrix.nbytes, "the fastText model")
        return replace(
            self,
            input_matrix=np.require(self.input_matrix, requirements="O"),
            output_matrix=np.require(self.output_matrix, requirements="O"),
            quantized_bytes=None if self.quantized_bytes is None else self.quantized_bytes.copy(),
        )

    def save(self, path: PathLike) -> None:
        """Write a file that fastText loads."""
        with open_output(path) as file:
            if self.quantized_bytes is not None:
                file.write(self.quantized_bytes.data)
                return
            write_header(file, self.arguments, self.words, self.labels, self.counts.tolist())
            for matrix in (self.input_matrix, self.output_matrix):
                write_matrix_header(file, *matrix.shape)
                file.write(np.ascontiguousarray(matrix, "<f4").reshape(-1).data)


class _Cursor:
    """A bounds-checked sequential reader of a memory-mapped file."""

    def __init__(self, source: ModelFile) -> None:
        self.source = source
        self.data = source.map_bytes()
        self.offset = 0

    def read_bytes(self, byte_count: int) -> NDArray[np.uint8]:
        if not 0 <= byte_count <= len(self.data) - self.offset:
            raise self.make_error(
                f"expected {byte_count:,} more bytes, but the file is truncated or corrupt"
            )
        self.offset += byte_count
        return self.data[self.offset - byte_count : self.offset]

    def read_array[T: np.number](self, dtype: type[T], count: int) -> NDArray[T]:
        little_endian = np.dtype(dtype).newbyteorder("<")
        return self.read_bytes(count * little_endian.itemsize).view(little_endian)

    def read_struct(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self.read_bytes(layout.size).data)

    def read_integer(self, dtype: type[np.integer]) -> int:
        return int(self.read_array(dtype, 1)[0])

    def read_flag(self) -> bool:
        return bool(self.read_integer(np.uint8))

    def make_error(self, cause: str) -> FileError:
        return self.source.make_error(cause, position=f"byte {self.offset:,}")


def read_fasttext_file(source: ModelFile) -> FastTextFile:
    """Parse and validate a .bin or .ftz file. A partial load omits the output matrix."""
    cursor = _Cursor(source)
    magic_number, version = cursor.read_struct(_SIGNATURE)
    # Files from before May 2017 have no signature, pruning or quantization.
    is_legacy = magic_number != _MAGIC_NUMBER
    if is_legacy:
        cursor.offset = 0
    elif version > _VERSION:
        raise source.make_error(f"it has fastText version {version}, but the maximum is {_VERSION}")
    arguments = _read_arguments(cursor)
    if version == 11 and arguments.model == ModelType.SUPERVISED:
        arguments = arguments._replace(max_ngram=0)  # these classifiers did not use n-grams

    entry_count, word_count, _, _ = cursor.read_struct(_DICTIONARY_HEADER)
    source.check_shape(word_count, arguments.dimensions)
    retained_ngram_count = _NOT_PRUNED if is_legacy else cursor.read_integer(np.int64)
    entries, counts = _read_dictionary(cursor, entry_count, word_count)
    ngram_row_count, pruning_index = arguments.buckets, None
    if retained_ngram_count >= 0:
        ngram_row_count = retained_ngram_count
        pairs = cursor.read_array(np.int32, 2 * retained_ngram_count)
        pruning_index = pairs.reshape(-1, 2).astype(np.int64)
        _check_pruning_index(source, pruning_index, arguments.buckets)

    is_quantized = not is_legacy and cursor.read_flag()
    input_shape = (word_count + ngram_row_count, arguments.dimensions)
    input_matrix = _read_matrix(cursor, is_quantized=is_quantized, expected_shape=input_shape)
    ngram_offset = cursor.offset - input_matrix[word_count:].nbytes
    output_matrix = input_matrix[:0]
    if not source.options.is_partial:
        has_quantized_output = not is_legacy and cursor.read_flag()
        is_supervised = arguments.model == ModelType.SUPERVISED
        output_shape = (entry_count - word_count, arguments.dimensions) if is_supervised else None
        output_matrix = _read_matrix(
            cursor, is_quantized=is_quantized and has_quantized_output, expected_shape=output_shape
        )
    return FastTextFile(
        arguments=arguments,
        words=entries[:word_count],
        labels=entries[word_count:],
        counts=counts,
        input_matrix=input_matrix,
        output_matrix=output_matrix,
        pruning_index=pruning_index,
        ngram_offset=ngram_offset,
        quantized_bytes=cursor.data if is_quantized else None,
    )


def write_header(
    file: BinaryIO,
    arguments: FastTextArguments,
    words: list[bytes],
    labels: list[bytes],
    counts: list[int],
) -> None:
    """Write everything that precedes the input matrix. `counts` covers words, then labels."""
    token_count = min(sum(counts), np.iinfo(np.int64).max)
    file.write(_SIGNATURE.pack(_MAGIC_NUMBER, _VERSION))
    file.write(_ARGUMENTS.pack(*arguments))
    file.write(_DICTIONARY_HEADER.pack(len(counts), len(words), len(labels), token_count))
    file.write(_NOT_PRUNED.to_bytes(8, "little", signed=True))
    entries = enumerate(zip(words + labels, counts, strict=True))
    file.writelines(
        entry + _ENTRY_SUFFIX.pack(count, index >= len(words)) for index, (entry, count) in entries
    )


def write_matrix_header(file: BinaryIO, row_count: int, dimensions: int) -> None:
    """Write what precedes the float32 rows of a matrix."""
    file.write(_NOT_QUANTIZED + _MATRIX_SHAPE.pack(row_count, dimensions))


def _check_pruning_index(source: ModelFile, index: NDArray[np.int64], bucket_count: int) -> None:
    if len(index) and (index.min() < 0 or (index.max(axis=0) >= (bucket_count, len(index))).any()):
        raise source.make_error(
            f"its pruning index is out of range for {bucket_count:,} buckets "
            f"and {len(index):,} n-gram rows"
        )


def _read_arguments(cursor: _Cursor) -> FastTextArguments:
    data = cursor.read_bytes(_ARGUMENTS.size).tobytes()
    mode, hash_count = _FLORET_FIELDS.unpack_from(data, _FLORET_FIELDS_OFFSET)
    if mode in (_FLORET_FASTTEXT_MODE, _FLORET_HASHED_MODE) and 1 <= hash_count <= 4:
        if mode == _FLORET_HASHED_MODE:
            raise cursor.source.make_error(f"it is {FLORET_DESCRIPTION}")
        data += cursor.read_bytes(_FLORET_FIELDS.size).tobytes()
        data = data[:_FLORET_FIELDS_OFFSET] + data[_FLORET_FIELDS_OFFSET + _FLORET_FIELDS.size :]
    return FastTextArguments._make(_ARGUMENTS.unpack(data))


def _read_dictionary(
    cursor: _Cursor, entry_count: int, word_count: int
) -> tuple[list[bytes], NDArray[np.int64]]:
    """Return the words followed by the labels, and their counts."""
    if not word_count <= entry_count <= len(cursor.data) // _ENTRY_SUFFIX.size:
        raise cursor.make_error(
            f"it declares {entry_count:,} dictionary entries, which is inconsistent with its "
            f"{word_count:,} words and {len(cursor.data):,} bytes"
        )
    entries, encoded_counts = [], []
    matches = _ENTRY_PATTERN.finditer(cursor.data.data, cursor.offset)
    for match in itertools.islice(matches, entry_count):
        entry, encoded_count = match.groups()
        if entry is None:
            cursor.offset = match.start()
            raise cursor.make_error("the dictionary is truncated or corrupt")
        entries.append(entry)
        encoded_counts.append(encoded_count)
    cursor.offset = match.end()
    return entries, np.frombuffer(b"".join(encoded_counts), "<i8")


def _read_matrix(
    cursor: _Cursor, *, is_quantized: bool, expected_shape: tuple[int, int] | None = None
) -> NDArray[np.float32]:
    has_norms = is_quantized and cursor.read_flag()
    row_count, dimensions = shape = cursor.read_struct(_MATRIX_SHAPE)
    is_in_range = 0 <= min(shape) <= max(shape) <= MAX_ROW_COUNT
    if not is_in_range or expected_shape not in (None, shape):
        raise cursor.make_error(f"a matrix has shape {shape}, which does not match the header")
    if not is_quantized:
        return cursor.read_array(np.float32, row_count * dimensions).reshape(shape)
    codes = cursor.read_bytes(cursor.read_integer(np.int32))
    matrix = _decode_product_quantization(cursor, codes, row_count, dimensions)
    if has_norms:
        norms = _decode_product_quantization(cursor, cursor.read_bytes(row_count), row_count, 1)
        with np.errstate(all="ignore"):
            matrix *= norms
    return matrix


def _decode_product_quantization(
    cursor: _Cursor, codes: NDArray[np.uint8], row_count: int, dimensions: int
) -> NDArray[np.float32]:
    """Read a quantizer and decode `codes`, which select one centroid per row and subspace."""
    total_width, subspace_count, width, last_width = cursor.read_array(np.int32, 4).tolist()
    is_consistent = (
        min(subspace_count, width, last_width) > 0
        and (subspace_count - 1) * width + last_width == total_width == dimensions
        and len(codes) == row_count * subspace_count
    )
    if not is_consistent:
        raise cursor.make_error(
            f"the quantizer does not match the matrix of shape {(row_count, dimensions)}"
        )
    cursor.source.check_memory(FLOAT32_BYTES * row_count * dimensions)
    matrix = np.empty((row_count, dimensions), np.float32)
    for subspace, subspace_codes in enumerate(codes.reshape(-1, subspace_count).T):
        column_count = last_width if subspace == subspace_count - 1 else width
        centroids = cursor.read_array(np.float32, _CENTROID_COUNT * column_count)
        columns = slice(subspace * width, subspace * width + column_count)
        matrix[:, columns] = centroids.reshape(_CENTROID_COUNT, column_count)[subspace_codes]
    return matrix
