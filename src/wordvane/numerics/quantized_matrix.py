"""An int8 matrix that behaves as a float32 one, converting only the rows that are requested."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.numerics.dense import compute_row_norms
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices

_CHUNK_VALUES = 1 << 18


def dequantize_rows(
    quantized: NDArray[np.int8 | np.float16], scales: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Multiply each quantized row by its scale."""
    with np.errstate(all="ignore"):
        return np.multiply(quantized, scales[..., np.newaxis], dtype=np.float32)


class QuantizedMatrix:
    """A read-only matrix whose row i is `codes[i] * scales[i]`.

    Indexing dequantizes the selected rows. `np.asarray` dequantizes all, and caches the result.

    Attributes:
        codes: The quantized values, of shape (row_count, dimensions).
        scales: The factor of each row.
    """

    dtype = np.dtype(np.float32)
    ndim = 2

    def __init__(self, codes: NDArray[np.int8], scales: NDArray[np.float32]) -> None:
        if scales.shape != (len(codes),):
            raise ValueError(f"there are {len(codes):,} rows but {len(scales):,} scales")
        self.codes = as_readonly(codes)
        self.scales = as_readonly(scales)
        self.shape: tuple[int, ...] = codes.shape
        self.size = codes.size
        self._full_array: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        return dequantize_rows(self.codes[rows], np.asarray(self.scales[rows]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._full_array is None:
            self._full_array = as_readonly(self[:])
        return np.array(self._full_array, dtype, copy=copy)

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return QuantizedMatrix, (self.codes, self.scales)

    def truncate_rows(self, row_count: int) -> QuantizedMatrix:
        """Return a view of the first `row_count` rows."""
        return QuantizedMatrix(self.codes[:row_count], self.scales[:row_count])

    def compute_norms(self) -> NDArray[np.float32]:
        """Compute the Euclidean norm of each row, dequantizing one chunk at a time."""
        chunks = make_slices(len(self), _CHUNK_VALUES // self.shape[1] + 1)
        return np.concatenate([compute_row_norms(self[chunk]) for chunk in chunks])


# A matrix that is in memory, and whose rows are float32 when indexed.
type RowMatrix = NDArray[np.float32] | QuantizedMatrix
