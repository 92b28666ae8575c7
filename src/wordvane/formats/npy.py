"""NumPy's .npy: a matrix whose words are in another file, or a pickled dict."""

import numpy as np

from wordvane.formats.glove_binary import read_words_and_counts
from wordvane.formats.numpy_arrays import open_array
from wordvane.formats.safe_pickle import (
    get_type_name,
    load_pickle,
    restore_numpy_value,
    restore_string,
)
from wordvane.formats.source import ModelFile
from wordvane.formats.spacy import read_spacy_vectors
from wordvane.formats.tables.vocabulary_file import read_row_words
from wordvane.formats.vectors_builder import build_vectors
from wordvane.formats.word_dicts import build_vectors_from_items
from wordvane.io.file_types import FileType
from wordvane.io.streams import wrap_read_errors
from wordvane.vectors.vectors import Vectors


def read_npy(source: ModelFile) -> Vectors:
    """Read a .npy file, including those of spaCy and HistWords."""
    matrix, file_name = open_array(source), source.location.file_name
    if matrix.shape == () and isinstance(content := matrix[()], dict):
        with wrap_read_errors(source.name):
            return build_vectors_from_items(source, content.items())
    if file_name == "vectors" and source.options.vocabulary is None:
        return read_spacy_vectors(source, matrix)
    stem = file_name.removesuffix(".npy")
    histwords_name = f"{stem.removesuffix('-w')}-vocab.pkl"
    vocabulary_file = source.open_vocabulary_file(
        f"{stem}.vocab", "vocab.txt", "words.txt", histwords_name
    )
    if vocabulary_file.stream.content_type is FileType.PICKLE:
        return build_vectors(source, _read_pickled_words(vocabulary_file), matrix)
    words, counts = read_words_and_counts(vocabulary_file)
    if counts is None and matrix.ndim > 0:
        words = read_row_words(vocabulary_file, len(matrix), source.options)
    return build_vectors(source, words, matrix, counts=counts)


def _read_pickled_words(vocabulary_file: ModelFile) -> list[str]:
    """Read a list of words, or a dict that maps each word to its row index."""
    with wrap_read_errors(vocabulary_file.name):
        content = restore_numpy_value(load_pickle(vocabulary_file.stream.read()))
        if isinstance(content, dict):
            word_by_row = {restore_numpy_value(row): word for word, row in content.items()}
            if word_by_row.keys() != set(range(len(content))):
                raise vocabulary_file.make_error(
                    f"its dict must map the words to distinct rows from 0 to {len(content) - 1:,}"
                )
            content = [word_by_row[row] for row in range(len(content))]
        if not isinstance(content, list | tuple | np.ndarray):
            raise vocabulary_file.make_error(
                f"it is a pickled {get_type_name(content)}, not a list of words"
            )
        return list(map(restore_string, content))
