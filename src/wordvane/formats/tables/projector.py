"""TensorBoard's embedding projector format: a TSV file of vectors, and a metadata file of words."""

import os
import re

from wordvane.exceptions import FileError
from wordvane.formats.output import encode_words, reject_all_quoted, reject_words
from wordvane.formats.text_lines import write_vector_lines
from wordvane.io.atomic import atomic_write
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import encode_word
from wordvane.vectors.vectors import Vectors

# The projector skips lines that JavaScript trims to "", which would misalign all later words.
_BLANK_WORD = re.compile(r"[^\S\x1c-\x1f\x85]*|\ufeff.*|[\s\ufeff]*\ufeff[\s\ufeff]*", re.DOTALL)
_CONVENTIONAL_STEMS = ("tensor", "tensors", "vectors", "vecs", "embeddings", "features")


def write_projector(vectors: Vectors, path: PathLike) -> None:
    """Write the vectors to `path`, and the words to a metadata file in the same directory."""
    if vectors.dimensions < 2:
        raise FileError(
            f"cannot write {path}: the projector requires at least two dimensions, "
            f"not {vectors.dimensions}"
        )
    words = encode_words(vectors, path, rb"[\t\r\n]", "words with tabs or newlines")
    blank_words = list(map(encode_word, filter(_BLANK_WORD.fullmatch, vectors)))
    reject_words(path, blank_words, "blank words")
    reject_all_quoted(path, words)
    directory, file_name = os.path.split(path)
    metadata_path = os.path.join(directory, _get_metadata_name(file_name))
    with atomic_write(metadata_path) as metadata_file, atomic_write(path) as file:
        metadata_file.write(b"\n".join(words) + b"\n")
        metadata_file.flush()  # A full disk must be detected before either file is replaced.
        write_vector_lines(file, [b""] * len(words), vectors.matrix, b"\t")
    log_info(f"Wrote the words to {metadata_path}.")


def list_metadata_names(file_name: str) -> list[str]:
    """Return the possible names of the metadata file of `file_name`, in order of preference."""
    names = [_get_metadata_name(file_name)]
    # A generic metadata.tsv belongs only to a vector file with a conventional name.
    if file_name.split(".")[0] in _CONVENTIONAL_STEMS:
        names += ["metadata.tsv", "meta.tsv"]
    return names


def _get_metadata_name(file_name: str) -> str:
    """Return x_metadata.tsv for x.tsv, and for gensim's x_tensor.tsv."""
    return f"{os.path.splitext(file_name)[0].removesuffix('_tensor')}_metadata.tsv"
