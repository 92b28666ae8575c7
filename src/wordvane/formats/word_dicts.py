"""Dicts that map words to vectors, as stored in pickle, JSON and NumPy files."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.safe_pickle import restore_numpy_value, restore_string
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import build_vectors
from wordvane.vectors.vectors import Vectors


def build_vectors_from_items(
    source: ModelFile, items: Collection[tuple[object, object]]
) -> Vectors:
    """Build `Vectors` from (word, vector) pairs, which may contain pickle stubs."""
    words = [restore_string(key) for key, _ in items]
    rows: list[NDArray[np.number]] = []
    for word, (_, value) in zip(words, items, strict=True):
        if (row := _to_numeric_row(value)) is None:
            raise source.make_error(f"the value of {word!r} is not a vector of numbers")
        if rows and len(row) != len(rows[0]):
            raise source.make_error(
                f"{word!r} has {len(row):,} numbers, but {words[0]!r} has {len(rows[0]):,}"
            )
        rows.append(row)
    return build_vectors(
        source, words, lambda indices: np.array([rows[index] for index in indices.tolist()])
    )


def _to_numeric_row(value: object) -> NDArray[np.number] | None:
    row = restore_numpy_value(value)
    if isinstance(row, list | tuple):
        if set(map(type, row)) != {float}:  # plain floats are common and need no restoring
            row = list(map(restore_numpy_value, row))
        if not set(map(type, row)) <= {int, float}:
            return None
        row = np.array(row)
    if isinstance(row, np.ndarray) and row.dtype.kind in "fiu" and row.ndim == 1:
        return row
    return None
