"""NumPy's .npz: an array of words and a matrix, or one array per word."""

import math
import zipfile

import numpy as np

from wordvane.formats.numpy_arrays import ArrayHeader, StoredArray, read_array, read_array_header
from wordvane.formats.output import encode_words
from wordvane.formats.registry import VECTOR_NAMES, WORD_NAMES
from wordvane.formats.safe_pickle import restore_string
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import VectorsBuilder, build_vectors, make_row_chunks
from wordvane.formats.word_dicts import build_vectors_from_items
from wordvane.io.atomic import atomic_write
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors

_NUMERIC_KINDS = "fiu"
_STRING_KINDS = "USO"
# Words are stored as objects only if padding exceeds both limits and twice the matrix size.
_MAX_PADDED_WORD_LENGTH = 256
_MAX_PADDED_BYTES = 1 << 20


def read_npz(source: ModelFile) -> Vectors:
    """Read a .npz file, identifying its arrays by dtype and shape, and then by name."""
    with wrap_read_errors(source.name), zipfile.ZipFile(source.get_local_path()) as archive:

        def read_member(name: str) -> StoredArray:
            with archive.open(f"{name}.npy") as stream:
                return read_array(source, stream)

        names = [name.removesuffix(".npy") for name in archive.namelist()]
        headers = {}
        for name in names:
            with archive.open(f"{name}.npy") as stream:
                headers[name] = read_array_header(stream)
        if all(_is_array_of(header, _NUMERIC_KINDS, ndim=1) for header in headers.values()):
            return build_vectors_from_items(source, [(name, read_member(name)) for name in names])
        matrices = [name for name in names if _is_array_of(headers[name], _NUMERIC_KINDS, ndim=2)]
        word_arrays = [name for name in names if _is_array_of(headers[name], _STRING_KINDS, ndim=1)]
        matrix_name = _select_array(matrices, VECTOR_NAMES, "matrix")
        if source.options.vocabulary is not None:
            words = source.open_vocabulary_file().lines
        else:
            word_array = read_member(_select_array(word_arrays, WORD_NAMES, "array of words"))
            words = word_array.tolist()
            if word_array.dtype.kind != "U":
                words = list(map(restore_string, words))
        if headers[matrix_name].is_fortran or headers[matrix_name].shape[0] != len(words):
            return build_vectors(source, words, read_member(matrix_name))
        return _stream_matrix(source, archive, matrix_name, words)


def write_npz(vectors: Vectors, path: PathLike) -> None:
    """Write the arrays "words" and "vectors"."""
    encode_words(vectors, path, rb"\0\Z", "words that end in NUL")
    # NumPy pads every string to the longest one, at 4 bytes per character.
    longest_word = max(vectors.words, key=len)
    padded_bytes = 4 * len(longest_word) * len(vectors)
    max_padded_bytes = max(2 * vectors.matrix.nbytes, _MAX_PADDED_BYTES)
    use_objects = len(longest_word) > _MAX_PADDED_WORD_LENGTH and padded_bytes > max_padded_bytes
    if use_objects:
        warn(
            f"the word {longest_word[:30]!r}... has {len(longest_word):,} characters, so {path} "
            "stores its words as objects: numpy.load requires allow_pickle=True"
        )
    words = np.array(vectors.words, object if use_objects else str)
    with atomic_write(path) as file:
        np.savez(file, words=words, vectors=vectors.matrix)


def _stream_matrix(
    source: ModelFile, archive: zipfile.ZipFile, matrix_name: str, words: list[str]
) -> Vectors:
    """Read a row-major matrix in chunks, stopping once all requested rows are read."""
    with archive.open(f"{matrix_name}.npy") as stream:
        header = read_array_header(stream)
        row_count, dimensions = header.shape
        builder = VectorsBuilder(source, dimensions, row_count)
        for chunk in make_row_chunks(row_count, dimensions):
            chunk_header = header._replace(shape=(chunk.stop - chunk.start, dimensions))
            rows = chunk_header.view_buffer(stream.read(chunk_header.byte_count))
            builder.add_rows(words[chunk], rows)
            if builder.is_done:
                break
    return builder.build()


def _select_array(names: list[str], conventional_names: tuple[str, ...], description: str) -> str:
    """Return the only one of `names`, or the only one that is conventional."""
    candidates = [name for name in names if name.lower() in conventional_names] or names
    if not candidates:
        raise ValueError(f"it has no {description}")
    if len(candidates) > 1:
        raise ValueError(
            f"it has more than one {description} ({format_preview(candidates, 8, str)}): "
            f"name the correct one {conventional_names[0]!r}"
        )
    return candidates[0]


def _is_array_of(header: ArrayHeader, dtype_kinds: str, *, ndim: int) -> bool:
    is_empty = math.prod(header.shape) == 0
    return header.dtype.kind in dtype_kinds and len(header.shape) == ndim and not is_empty
