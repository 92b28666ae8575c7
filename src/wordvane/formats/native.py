"""The native format: one safetensors file whose rows are read on demand."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError, SettingError
from wordvane.formats.quantization import compute_row_scales, quantize_rows
from wordvane.formats.registry import Precision
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import FLOAT32_BYTES, build_vectors, make_row_chunks
from wordvane.io.lazy_array import LazyArray
from wordvane.io.safetensors_file import (
    StreamedArray,
    TensorFile,
    open_tensor_file,
    write_tensor_file,
)
from wordvane.numerics.quantized_matrix import QuantizedMatrix, RowMatrix, dequantize_rows
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import PackedWords
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

type _NamedArrays = dict[str, NDArray[np.number] | StreamedArray]
type _DequantizingReader = Callable[[slice | NDArray[np.int64]], NDArray[np.float32]]

_LOADER_BY_KIND = {
    "counts": "load_counts",
    "corpus": "read_corpus",
    "classifier": "load_classifier",
}


def open_safetensors(source: ModelFile) -> TensorFile:
    """Open `source` as a safetensors file, verifying its checksum if the options request it."""
    options = source.options
    return open_tensor_file(
        source.get_local_path(), verify=options.verify, mmap=options.mmap, name=source.name
    )


def read_native(source: ModelFile) -> Vectors:
    """Read a native file. The arrays of a large float32 file remain on disk until used."""
    tensors = open_safetensors(source)
    if (kind := tensors.description.get("kind")) != "vectors":
        loader = _LOADER_BY_KIND.get(str(kind))
        hint = f": open it with wordvane.{loader}" if loader else ""
        raise source.make_error(f"its kind is {kind!r}, not 'vectors'{hint}")
    try:
        return decode_vectors(source, tensors)
    except (SettingError, KeyError, TypeError, IndexError, ValueError) as error:
        raise FileError(f"{source.name} is corrupt: {error}") from error


def write_native(vectors: Vectors, path: PathLike, *, precision: Precision = "float32") -> None:
    """Write a native file, with the counts, n-grams and metadata of `vectors`."""
    write_tensor_file(path, "vectors", *encode_vectors(vectors, precision))


def encode_vectors(
    vectors: Vectors, precision: Precision = "float32"
) -> tuple[dict[str, Any], _NamedArrays]:
    """Return the description and the arrays that store `vectors` in a native file."""
    vocabulary, subwords = vectors.vocabulary, vectors.subwords
    description: dict[str, Any] = {"metadata": vectors.metadata}
    arrays: _NamedArrays = {
        **_encode_matrix("matrix", vectors.matrix, precision),
        "words": vocabulary.packed.data,
        "offsets": vocabulary.packed.offsets,
        "order": vocabulary.sorted_rows,
    }
    if precision == "float32":
        arrays["norms"] = vectors.norms
    if vocabulary.counts is not None:
        arrays["counts"] = vocabulary.counts
    if subwords is not None:
        description["subwords"] = {
            "min_ngram": int(subwords.min_ngram),
            "max_ngram": int(subwords.max_ngram),
            "buckets": int(subwords.buckets),
            "pruned": bool(subwords.pruned),
            "lowercase": bool(subwords.lowercase),
        }
        arrays |= _encode_matrix("ngram_matrix", np.asarray(subwords.matrix), precision)
        if subwords.keys is not None:
            arrays["ngram_keys"] = np.asarray(subwords.keys, np.int64)
        if subwords.rows is not None:
            arrays["ngram_rows"] = np.asarray(subwords.rows, np.int64)
        if subwords.seen is not None:
            arrays["ngram_seen"] = np.asarray(subwords.seen, np.uint32)
    return description, arrays


def decode_vectors(source: ModelFile, tensors: TensorFile) -> Vectors:
    """Build the model whose description and arrays `encode_vectors` returned."""
    # A LazyArray supports the indexing that PackedWords uses, so the words can stay on disk.
    packed = PackedWords(
        data=cast(NDArray[np.uint8], tensors.open_array("words", np.uint8, 1)),
        offsets=cast(NDArray[np.int64], tensors.open_array("offsets", np.int64, 1)),
    )
    vocabulary = Vocabulary.from_packed(
        packed,
        tensors.open_array("order", np.int64, 1),
        _open_optional_array(tensors, "counts", np.int64),
    )
    metadata = dict(tensors.description["metadata"])
    subwords = None
    if "subwords" in tensors.description and source.options.reads_ngrams:
        subwords = _read_subwords(source, tensors)
    matrix = _open_matrix(source, tensors, "matrix")
    if callable(matrix) or source.options.is_partial:
        read_rows = matrix.__getitem__ if isinstance(matrix, QuantizedMatrix) else matrix
        return build_vectors(source, vocabulary, read_rows, subwords=subwords, metadata=metadata)
    is_quantized = isinstance(matrix, QuantizedMatrix)
    norms = None if is_quantized else tensors.open_array("norms", np.float32, 1)
    return Vectors(vocabulary, matrix, subwords=subwords, metadata=metadata, norms=norms)


def _read_subwords(source: ModelFile, tensors: TensorFile) -> Subwords:
    matrix = _open_matrix(source, tensors, "ngram_matrix")
    if callable(matrix):
        row_count, dimensions = tensors.open_array("ngram_matrix").shape
        source.check_memory(FLOAT32_BYTES * row_count * dimensions)
        matrix = matrix(slice(None))
    return Subwords(
        matrix,
        keys=_open_optional_array(tensors, "ngram_keys", np.int64),
        rows=_open_optional_array(tensors, "ngram_rows", np.int64),
        seen=_open_optional_array(tensors, "ngram_seen", np.uint32),
        **tensors.description["subwords"],
    )


def _open_optional_array[T: np.integer](
    tensors: TensorFile, name: str, dtype: type[T]
) -> NDArray[T] | LazyArray | None:
    return tensors.open_array(name, dtype, 1) if name in tensors else None


def _open_matrix(
    source: ModelFile, tensors: TensorFile, name: str
) -> RowMatrix | LazyArray | _DequantizingReader:
    """Return a float32 or int8 matrix, or else a function that dequantizes given rows."""
    if f"{name}_scales" not in tensors:
        return tensors.open_array(name, np.float32, 2)
    quantized = tensors.open_array(name, None, 2)
    scales = tensors.open_array(f"{name}_scales", np.float32, 1)
    if quantized.dtype == np.int8 and not source.options.is_partial:
        source.check_memory(quantized.shape[0] * quantized.shape[1])
        return QuantizedMatrix(np.asarray(quantized), np.asarray(scales))
    if source.options.mmap:
        raise source.make_error(
            "it is float16, which is converted on loading and cannot be shared; "
            "save it as float32 or int8 to use mmap=True"
        )
    return lambda rows: dequantize_rows(quantized[rows], scales[rows])


def _encode_matrix(name: str, matrix: NDArray[np.float32], precision: Precision) -> _NamedArrays:
    """Return the arrays that store `matrix` with `precision`."""
    if precision == "float32" or not len(matrix):
        return {name: matrix}
    chunks = make_row_chunks(*matrix.shape)
    scales = np.concatenate([compute_row_scales(matrix[chunk], precision) for chunk in chunks])
    quantized_chunks = (quantize_rows(matrix[chunk], scales[chunk], precision) for chunk in chunks)
    return {
        name: StreamedArray(dtype=np.dtype(precision), shape=matrix.shape, chunks=quantized_chunks),
        f"{name}_scales": scales,
    }
