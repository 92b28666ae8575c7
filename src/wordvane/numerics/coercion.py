"""Conversion of user-supplied matrices to floating-point arrays."""

from typing import overload

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.io.lazy_array import LazyArray
from wordvane.numerics.quantized_matrix import QuantizedMatrix, RowMatrix
from wordvane.utils.arrays import as_readonly


@overload
def as_float_array(values: object, dtype: None = None) -> NDArray[np.floating]: ...
@overload
def as_float_array[F: np.floating](values: object, dtype: type[F]) -> NDArray[F]: ...
def as_float_array(values: object, dtype: type[np.floating] | None = None) -> NDArray[np.floating]:
    """Convert nested lists, or a dense or sparse array, to a dense floating-point array.

    Args:
        values: The data to convert.
        dtype: The result type; by default float32 for float32 input, and otherwise float64.

    Returns:
        An array that shares memory with `values` if no conversion is necessary.

    Raises:
        SettingError: If `values` is ragged, complex or not numeric.
    """
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype.kind == "c":
            raise TypeError(f"its dtype is {array.dtype}")
        if dtype is None:
            dtype = np.float32 if array.dtype == np.float32 else np.float64
        with np.errstate(over="ignore"):
            return np.asarray(array, dtype)
    except (TypeError, ValueError) as error:
        raise SettingError(
            f"matrix must contain equal-length rows of real numbers: {error}"
        ) from error


def as_readonly_matrix(values: object, word_count: int) -> RowMatrix | LazyArray:
    """Convert `values` to an immutable float32 embedding matrix.

    Args:
        values: One row for each word. It is copied unless it is already read-only float32.
        word_count: The expected number of rows.

    Returns:
        A read-only matrix of shape (word_count, dimensions), or `values` if it is lazy or
        quantized.

    Raises:
        SettingError: If `word_count` is 0, or `values` is not a numeric matrix of that shape.
    """
    if isinstance(values, LazyArray | QuantizedMatrix) and len(values) == word_count:
        return values
    matrix = as_float_array(values, np.float32)
    is_readonly = isinstance(values, np.ndarray) and not values.flags.writeable
    matrix = np.require(matrix, requirements=["C", "A"]) if is_readonly else matrix.copy()
    if word_count == 0:
        raise SettingError("words is empty: vectors need at least one word")
    if matrix.ndim != 2 or matrix.shape[0] != word_count or matrix.shape[1] == 0:
        raise SettingError(
            f"there are {word_count:,} words but the matrix has the shape {matrix.shape}"
        )
    return as_readonly(matrix)
