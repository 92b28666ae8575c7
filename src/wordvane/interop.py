"""Interoperability with pandas, PyTorch and Keras."""

import itertools
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.execution.memory import check_memory
from wordvane.formats.source import MAX_WORD_COUNT
from wordvane.formats.tables.column_inference import infer_layout
from wordvane.formats.tables.reader import iter_vector_batches
from wordvane.formats.vectors_builder import FLOAT32_BYTES
from wordvane.io.tables.readers import is_data_frame, open_table
from wordvane.utils.arrays import as_readonly
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_choice, check_integer, import_extra
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors

MissingFill = Literal["mean", "zeros", "random"]

_PADDING_TOKENS = ("<pad>", "<PAD>", "[PAD]", "")


def to_pandas(vectors: Vectors) -> Any:
    """Convert embeddings to a pandas DataFrame.

    Args:
        vectors: The model to convert.

    Returns:
        A DataFrame with the words as its index and one float32 column per dimension.

    Raises:
        MissingExtraError: If pandas is not installed.
    """
    check_vectors(vectors)
    pandas = import_extra("pandas", "pandas")
    # The string dtype of pandas cannot store a word that is not valid UTF-8.
    index = pandas.Index(vectors.words, dtype=object, name="word")
    return pandas.DataFrame(vectors.matrix, index, copy=True)


def from_pandas(
    frame: Any, *, column: str | int | None = None, vector_columns: str | None = None
) -> Vectors:
    """Create embeddings from a data frame.

    The columns are interpreted as `load` interprets those of a file, with the index as the first.

    Args:
        frame: A pandas DataFrame or Series, or a polars or Arrow table.
        column: The word column, by name or by 1-based number. Inferred by default.
        vector_columns: The column of lists, or the first and last dimension columns, as in
            "V1:V300". Inferred by default.

    Returns:
        The embeddings, with a float32 matrix of shape (len(frame), dimensions).

    Raises:
        SettingError: If `frame` is empty or not a data frame, its columns are ambiguous, or a
            value is not a number.
    """
    frame = frame.to_frame() if hasattr(frame, "to_frame") else frame
    if not is_data_frame(frame):
        raise SettingError(f"frame must be a DataFrame or Series, not {type(frame).__name__}")
    if not len(frame):
        raise SettingError("frame must have at least one row, but is empty")
    with open_table(frame) as table:
        layout = infer_layout(table, column, vector_columns)
        word_batches, row_batches = zip(*iter_vector_batches(table, layout), strict=True)
    words = list(itertools.chain.from_iterable(word_batches))
    return Vectors(words, as_readonly(np.concatenate(row_batches)))


def embedding_matrix(
    vectors: Vectors,
    index: Mapping[str, int] | Iterable[str],
    *,
    padding: int | str | None = None,
    unknown: int | str | None = None,
    missing: MissingFill = "mean",
    seed: int = 0,
) -> NDArray[np.float32]:
    """Build the weights of a PyTorch or Keras embedding layer.

    Args:
        vectors: The pretrained embeddings.
        index: A mapping from words to row indices, or the words in row order.
        padding: The padding row, or its word, which is left zero. By default it is the row of
            "<pad>", "[PAD]" or "".
        unknown: The row, or its word, that represents all other words. It gets the mean vector.
        missing: How to initialize words that have no vector: "mean", "zeros", or "random" for
            normal samples with the mean and standard deviation of `vectors`. One warning lists
            those words.
        seed: The seed for `missing="random"`.

    Returns:
        A float32 matrix of shape (highest row index + 1, dimensions) whose row `index[word]` is
        the vector of `word`. Rows without a word, such as row 0 of a Keras word index, are zero.

    Raises:
        SettingError: If `index` is empty or does not map words to distinct non-negative rows, or
            `padding` or `unknown` is a word that is not in it.
        ResourceError: If the matrix does not fit in memory.
    """
    check_vectors(vectors)
    check_choice("missing", missing, get_args(MissingFill))
    check_integer("seed", seed, 0)
    items = _get_index_items(index)
    words, rows = [word for word, _ in items], [row for _, row in items]
    row_by_word = dict(items)
    if padding is None:
        padding = next((token for token in _PADDING_TOKENS if token in row_by_word), None)
    padding_row = _resolve_special_row("padding", padding, row_by_word)
    unknown_row = _resolve_special_row("unknown", unknown, row_by_word)
    special_rows = [row for row in (padding_row, unknown_row) if row is not None]
    row_count = int(max(rows + special_rows)) + 1
    check_memory(FLOAT32_BYTES * row_count * vectors.dimensions, f"an index of {row_count:,} rows")

    matrix = np.zeros((row_count, vectors.dimensions), np.float32)
    matrix[rows], found_mask = vectors.lookup(words)
    missing_items = [
        (word, row)
        for word, row in itertools.compress(items, ~found_mask)
        if row not in special_rows
    ]
    if missing_items:
        warn(
            f"{len(missing_items):,} of {len(words):,} words have no vector and are filled by ",
            Option("missing", missing),
            f": {format_preview([word for word, _ in missing_items], 10)}",
        )
        missing_rows = [row for _, row in missing_items]
        if missing == "mean":
            matrix[missing_rows] = _compute_mean_vector(vectors)
        elif missing == "random":
            matrix[missing_rows] = np.random.default_rng(seed).normal(
                loc=_compute_mean_vector(vectors),
                scale=vectors.matrix.std(axis=0),
                size=(len(missing_rows), vectors.dimensions),
            )
    if unknown_row is not None:
        matrix[unknown_row] = _compute_mean_vector(vectors)
    if padding_row is not None:
        matrix[padding_row] = 0
    return matrix


def _compute_mean_vector(vectors: Vectors) -> NDArray[np.float64]:
    return np.asarray(vectors.matrix.mean(axis=0, dtype=np.float64))


def _get_index_items(index: Any) -> list[tuple[str, int]]:
    """Return the validated (word, row) pairs of a mapping, a pandas Series or a list of words."""
    is_integer_series = hasattr(index, "iloc") and index.dtype.kind in "iu"
    if isinstance(index, Mapping) or is_integer_series:
        items = list(index.items())
    else:
        items = [(word, row) for row, word in enumerate(to_word_list(index))]
    if not items:
        raise SettingError("index must contain at least one word, but is empty")
    word_by_row: dict[int, str] = {}
    for word, row in items:
        if not isinstance(word, str) or not isinstance(row, numbers.Integral) or int(row) < 0:
            raise SettingError(
                f"index must map words to non-negative integers, not {word!r} to {row!r}"
            )
        if row in word_by_row:
            raise SettingError(
                f"index maps {word_by_row[int(row)]!r} and {word!r} to the same row, {row}"
            )
        word_by_row[int(row)] = word
    return items


def _resolve_special_row(
    parameter_name: str, value: int | str | None, row_by_word: Mapping[str, int]
) -> int | None:
    if isinstance(value, str):
        if value not in row_by_word:
            raise SettingError(Option(parameter_name, value), " is not in the index")
        return row_by_word[value]
    if value is not None:
        check_integer(parameter_name, value, 0, MAX_WORD_COUNT)
    return value
