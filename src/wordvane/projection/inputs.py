"""The rows to project and their labels, from a model, a matrix or a data frame."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.coercion import as_float_array
from wordvane.vectors.operations import select_words
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors


def resolve_labeled_rows(
    vectors: Vectors | ArrayLike, words: Iterable[str] | None, within: int | None
) -> tuple[tuple[str, ...], NDArray[np.floating]]:
    """Return the labels and the matrix to project, given the arguments of `project`."""
    if isinstance(vectors, Vectors):
        return select_words(vectors, words, within)
    if within is not None:
        raise SettingError(
            Option("within", within), " applies only to Vectors; slice a matrix instead"
        )
    frame_words, values = (
        _read_data_frame(vectors) if hasattr(vectors, "columns") else ((), vectors)
    )
    matrix = as_nonempty_matrix(values)
    if words is not None:
        labels = tuple(map(str, to_word_list(words)))
    else:
        labels = tuple(map(str, frame_words or range(len(matrix))))
    if labels != frame_words and not set(frame_words).isdisjoint(labels):
        raise SettingError("words differs from the data frame's index: select rows with its loc")
    if len(labels) != len(matrix):
        raise SettingError(f"there are {len(labels):,} words for {len(matrix):,} rows")
    return labels, matrix


def as_nonempty_matrix(matrix: ArrayLike) -> NDArray[np.floating]:
    """Convert `matrix` to a non-empty two-dimensional float array, or raise `SettingError`."""
    if isinstance(matrix, str | os.PathLike):
        check_vectors(matrix)  # Raises the error that explains how to load a file.
    array = as_float_array(matrix)
    if array.ndim != 2 or array.size == 0:
        raise SettingError(f"matrix must have rows and columns, not the shape {array.shape}")
    return array


def _read_data_frame(frame: Any) -> tuple[tuple[str, ...], ArrayLike]:
    """Return the words in a data frame's index or first column, if any, and its other columns."""
    from wordvane.io.tables.columns import to_strings
    from wordvane.io.tables.readers import open_table

    with open_table(frame) as table:
        has_index_column = len(table.column_names) > len(frame.columns)
        has_words = has_index_column or 0 not in table.numeric_columns
        first_numeric_column = 1 if has_words else 0
        if len(table.column_names) <= first_numeric_column:
            raise table.make_error("it has no numeric column")
        batches = list(table.iter_batches())
    words: list[str] = []
    if has_words:
        words = [word for batch in batches for word in to_strings(batch.columns[0])]
    matrices = [batch.to_matrix(slice(first_numeric_column, None)) for batch in batches]
    return tuple(words), np.concatenate(matrices) if matrices else []
