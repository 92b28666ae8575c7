"""The word vectors of fastText's .bin, whose n-grams are read on demand, and of its .ftz."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError, SettingError
from wordvane.formats.fasttext_file import (
    MAX_ROW_COUNT,
    FastTextArguments,
    FastTextFile,
    read_fasttext_file,
    write_header,
    write_matrix_header,
)
from wordvane.formats.output import encode_words, open_output, write_row_chunks
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import build_vectors, drop_placeholder_counts, make_row_chunks
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word
from wordvane.vectors.subwords import Subwords, compute_ngram_hashes
from wordvane.vectors.vectors import Vectors


def read_fasttext(source: ModelFile) -> Vectors:
    """Read the word vectors and n-grams of a .bin or .ftz file."""
    model = read_fasttext_file(source)
    matrix, encoded_words = model.input_matrix, model.words
    try:
        subwords = build_subwords(model)
    except SettingError as error:
        raise source.make_error(f"its n-gram settings are corrupt: {error}") from error

    def compose_rows(rows: NDArray[np.int64]) -> NDArray[np.float32]:
        if subwords is None:
            return matrix[rows]
        # N-grams are hashed from the stored bytes, whatever their encoding.
        words = [decode_word(encoded_words[row]) for row in rows.tolist()]
        composed, _ = subwords.compose(words, matrix[rows])
        return composed

    retained_subwords = subwords
    if subwords is not None and source.encoding != "utf-8":
        warn(f"{source.name} is not UTF-8, so its n-grams cannot embed out-of-vocabulary words")
        retained_subwords = None
    elif subwords is not None and model.quantized_bytes is None:
        lazy_matrix = source.open_lazy_array(model.ngram_offset, "<f4", subwords.matrix.shape)
        retained_subwords = replace(subwords, matrix=lazy_matrix)
    metadata = None
    if model.labels and model.is_supervised:
        labels = source.decode_words(model.labels)
        metadata = {"labels": labels}
        warn(
            f"{source.name} is a classifier, of which only the word vectors are read "
            "(load_classifier opens all of it); its "
            f"{len(labels):,} labels are listed in the metadata: {format_preview(labels)}"
        )
    return build_vectors(
        source,
        source.decode_words(encoded_words),
        compose_rows,
        counts=drop_placeholder_counts(model.counts[: len(encoded_words)]),
        subwords=retained_subwords,
        metadata=metadata,
    )


def write_fasttext(vectors: Vectors, path: PathLike) -> None:
    """Write a .bin file from which fastText and gensim compute the same vectors as `vectors`."""
    words = encode_words(vectors, path, rb"\0", "words that contain NUL")
    word_count, dimensions = vectors.matrix.shape
    arguments, subwords = FastTextArguments(dimensions=dimensions), vectors.subwords
    if subwords is not None:
        if word_count + subwords.buckets > MAX_ROW_COUNT:
            raise FileError(
                f"cannot write {path}: {word_count:,} words and buckets={subwords.buckets:,} "
                f"exceed fastText's limit of {MAX_ROW_COUNT:,} rows"
            )
        if subwords.pruned or vectors.is_normalized:
            warn(f"in {path}, out-of-vocabulary vectors keep their direction but not their norm")
        subwords = replace(subwords, pruned=False)
        arguments = arguments._replace(
            buckets=subwords.buckets, min_ngram=subwords.min_ngram, max_ngram=subwords.max_ngram
        )
    with open_output(path) as file:
        write_header(file, arguments, words, [], _get_positive_counts(vectors))
        write_matrix_header(file, word_count + arguments.buckets, dimensions)
        write_row_chunks(
            file, word_count, dimensions, partial(_compute_word_rows, vectors, subwords)
        )
        if subwords is not None:
            write_row_chunks(
                file, subwords.buckets, dimensions, partial(_gather_bucket_rows, subwords)
            )
        # The output layer is only needed for further training, so it is written as zeros.
        write_matrix_header(file, word_count, dimensions)
        write_row_chunks(
            file, word_count, dimensions, lambda chunk: bytes(vectors.matrix[chunk].nbytes)
        )


def convert_to_fasttext(vectors: Vectors, arguments: FastTextArguments) -> FastTextFile:
    """Build in memory the model that `write_fasttext` writes. `arguments` must match `vectors`."""
    word_count, dimensions = vectors.matrix.shape
    matrix = np.zeros((word_count + arguments.buckets, dimensions), np.float32)
    for chunk in make_row_chunks(word_count, dimensions):
        matrix[chunk] = _compute_word_rows(vectors, vectors.subwords, chunk)
    if (subwords := vectors.subwords) is not None:
        for chunk in make_row_chunks(subwords.buckets, dimensions):
            matrix[word_count:][chunk] = _gather_bucket_rows(subwords, chunk)
    return FastTextFile(
        arguments=arguments,
        words=vectors.vocabulary.packed.to_bytes_list(),
        labels=[],
        counts=np.array(_get_positive_counts(vectors), np.int64),
        input_matrix=matrix,
        output_matrix=np.zeros((word_count, dimensions), np.float32),
    )


def build_subwords(model: FastTextFile) -> Subwords | None:
    """Return the table of character n-grams, or None if the model has none."""
    arguments, ngram_matrix = model.arguments, model.input_matrix[len(model.words) :]
    if not len(ngram_matrix) or arguments.max_ngram < max(1, arguments.min_ngram):
        return None
    buckets = rows = None
    if (index := model.pruning_index) is not None:
        buckets, rows = np.ascontiguousarray(index[np.argsort(index[:, 0])].T)
    return Subwords(
        ngram_matrix,
        min_ngram=arguments.min_ngram,
        max_ngram=arguments.max_ngram,
        buckets=arguments.buckets,
        keys=buckets,
        rows=rows,
        pruned=index is not None,
    )


def _get_positive_counts(vectors: Vectors) -> list[int]:
    # fastText and gensim require positive counts. The placeholders are the same as gensim's.
    if vectors.vocabulary.counts is None:
        return list(range(len(vectors), 0, -1))
    return list(np.maximum(vectors.vocabulary.counts, 1).tolist())


def _compute_word_rows(
    vectors: Vectors, subwords: Subwords | None, chunk: slice
) -> NDArray[np.float32]:
    """Compute rows such that the mean of a word's row and n-gram rows is its vector."""
    rows: NDArray[np.floating] = vectors.matrix[chunk]
    if subwords is not None:
        words = vectors.words[chunk]
        _, offsets = compute_ngram_hashes(words, subwords.min_ngram, subwords.max_ngram)
        ngram_counts = np.diff(offsets)[:, np.newaxis]
        ngram_means, _ = subwords.compose(words)
        rows = rows * (ngram_counts + 1.0) - ngram_means * ngram_counts
    return np.ascontiguousarray(rows, "<f4")


def _gather_bucket_rows(subwords: Subwords, chunk: slice) -> NDArray[np.float32]:
    """Gather one row per hash bucket, with zeros for the buckets that have none."""
    row_indices = subwords.find_rows(np.arange(chunk.start, chunk.stop))
    has_row = row_indices >= 0
    rows = np.zeros((len(row_indices), subwords.matrix.shape[1]), "<f4")
    rows[has_row] = subwords.matrix[row_indices[has_row]]
    return rows
