"""Quantization of rows to float16 or int8. Each row has its own scale, so no value overflows."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.quantized_matrix import dequantize_rows

type QuantizedPrecision = Literal["float16", "int8"]

_INT8_MAX = 127
# float16 overflows just below 2**16, so each row's maximum is scaled to below 2**15.
_FLOAT16_TARGET_EXPONENT = 15


def compute_row_scales(
    matrix: NDArray[np.float32], precision: QuantizedPrecision
) -> NDArray[np.float32]:
    """Compute the scale factor that maps each row into the range of `precision`.

    Args:
        matrix: Embeddings of shape (word_count, dimensions).
        precision: The storage type. For float16 the scales are powers of two, so scaling is exact.

    Returns:
        Positive scale factors of shape (word_count,).
    """
    max_abs = np.abs(matrix).max(axis=1).astype(np.float64)
    if precision == "int8":
        scales = max_abs / _INT8_MAX
    else:
        _, exponents = np.frexp(max_abs)
        scales = np.ldexp(1.0, exponents - _FLOAT16_TARGET_EXPONENT)
    return np.asarray(np.maximum(scales, np.finfo(np.float32).tiny), np.float32)


def quantize_rows(
    matrix: NDArray[np.float32], scales: NDArray[np.float32], precision: QuantizedPrecision
) -> NDArray[np.int8 | np.float16]:
    """Divide each row of `matrix` by its scale and cast the result to `precision`."""
    scaled = matrix / scales[:, np.newaxis]
    if precision == "int8":
        return np.asarray(np.rint(scaled), np.int8)
    return scaled.astype(np.float16)


def round_to_precision(
    matrix: NDArray[np.float32], precision: QuantizedPrecision
) -> NDArray[np.float32]:
    """Return the values that `matrix` would have after being saved with `precision` and loaded."""
    scales = compute_row_scales(matrix, precision)
    return dequantize_rows(quantize_rows(matrix, scales, precision), scales)
