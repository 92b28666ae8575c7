"""Conversion between `KeyedVectors` and word2vec's files, by the core's readers and writers."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from wordvane.compat.gensim import utils
from wordvane.compat.gensim._errors import translate_file_errors
from wordvane.compat.gensim.models._vector_store import REAL, VectorStore
from wordvane.formats.api import read_vectors
from wordvane.formats.output import open_output, reject_words
from wordvane.formats.source import FileLocation, LoadConfig, check_path, open_model_file
from wordvane.utils.progress import collect_warnings, warn
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors


def convert_vectors[S: VectorStore](
    vectors: Vectors, store_type: type[S], keys: Sequence[str] | None = None
) -> S:
    """Move freshly loaded `vectors` into a new store, with placeholder counts if they have none."""
    store = store_type(vectors.dimensions)
    store._append_keys(vectors.words if keys is None else keys)
    store.vectors = vectors.matrix.view()
    try:
        store.vectors.setflags(write=True)
    except ValueError:  # it is mapped from a file
        store.vectors = store.vectors.copy()
    counts = vectors.vocabulary.counts
    store.expandos["count"] = np.arange(len(store), 0, -1) if counts is None else counts.copy()
    return store


def read_word2vec_format[S: VectorStore](
    store_type: type[S],
    fname: PathLike,
    *,
    fvocab: PathLike | None = None,
    binary: bool,
    encoding: str,
    unicode_errors: str,
    limit: int | None = None,
    datatype: DTypeLike = REAL,
    no_header: bool = False,
) -> S:
    """Implement `KeyedVectors.load_word2vec_format`."""
    if no_header and binary:
        raise NotImplementedError("no_header=True requires binary=False")
    format_name = "glove" if no_header else "word2vec-binary" if binary else "word2vec-text"
    location = FileLocation(check_path("fname", fname))
    options = LoadConfig(limit=int(limit) if limit else None, encoding=encoding)
    with (
        translate_file_errors(),
        collect_warnings() as messages,
        open_model_file(location, options) as source,
    ):
        vectors = read_vectors(source, format_name)
    keys = None
    if source.undecodable_count:
        codec = source.encoding
        encoded_words = (word.encode(codec, "surrogateescape") for word in vectors.words)
        keys = [word.decode(codec, unicode_errors) for word in encoded_words]
    for message in messages:
        if "keep their raw bytes" not in message:
            warn(message)
    store = convert_vectors(vectors, store_type, keys)
    if np.dtype(datatype).itemsize > store.vectors.itemsize and not binary:
        warn(f"datatype={np.dtype(datatype)} holds values that were parsed as float32")
    store.vectors = store.vectors.astype(datatype, copy=False)
    if fvocab is not None:
        with utils.open(fvocab, "rb") as file:
            for line in file:
                word, count = line.decode(encoding, unicode_errors).rsplit(maxsplit=1)
                if word in store.key_to_index:
                    store.expandos["count"][store.key_to_index[word]] = int(count)
    return store


def write_word2vec_format(
    store: VectorStore,
    fname: PathLike,
    *,
    fvocab: PathLike | None,
    binary: bool,
    total_vec: int | None,
    write_header: bool,
    prefix: str,
    append: bool,
    sort_attr: str,
) -> None:
    """Implement `KeyedVectors.save_word2vec_format`."""
    from wordvane.formats.text_lines import write_vector_lines
    from wordvane.formats.word2vec_binary import write_binary_records

    rows = np.flatnonzero([key is not None for key in store.index_to_key])
    if (sort_values := store.expandos.get(sort_attr)) is not None:
        rows = rows[np.argsort(-sort_values[rows], kind="stable")]
    elif fvocab is not None:
        raise ValueError(f"fvocab requires the attribute sort_attr={sort_attr!r}, which is absent")
    words = [f"{prefix}{store.index_to_key[row]}".encode() for row in rows.tolist()]
    is_in_order = np.array_equal(rows, np.arange(len(store.vectors)))
    matrix = np.asarray(store.vectors if is_in_order else store.vectors[rows], REAL)

    def open_file(path: PathLike) -> AbstractContextManager[IO[Any]]:
        return utils.open(path, "ab") if append else open_output(path)

    separator_pattern = re.compile(rb"[ \n]" if binary else rb"\n")
    with translate_file_errors():
        description = "spaces or newlines" if binary else "newlines"
        reject_words(fname, list(filter(separator_pattern.search, words)), description)
        file: Any
        with open_file(fname) as file:
            if write_header:
                file.write(b"%d %d\n" % (total_vec or len(words), store.vector_size))
            if binary:
                write_binary_records(file, words, matrix)
            else:
                write_vector_lines(file, [word + b" " for word in words], matrix, b" ")
        if fvocab is not None and sort_values is not None:
            with open_file(fvocab) as file:
                entries = zip(words, sort_values[rows].tolist(), strict=True)
                file.writelines(word + f" {value}\n".encode() for word, value in entries)
