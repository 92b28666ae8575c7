"""The truncated SVD of a dense matrix, which is PCA if the matrix is centered."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import map_row_chunks
from wordvane.numerics.lanczos import FLOAT32_MIN_EIGENVALUE_RATIO
from wordvane.numerics.whitening import compute_whitening_matrix
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_map, single_threaded_blas
from wordvane.utils.validation import check_integer

_TILE_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class TruncatedSvd:
    """The leading singular values and right singular vectors of a matrix minus `mean`.

    Attributes:
        singular_values: The values in descending order, of shape (k,).
        components: The right singular vectors as rows, of shape (k, column_count).
        mean: The row that was subtracted, which is zero if the matrix was not centered.
        total_sum_of_squares: The squared Frobenius norm of the matrix minus `mean`.
    """

    singular_values: NDArray[np.floating]
    components: NDArray[np.floating]
    mean: NDArray[np.floating]
    total_sum_of_squares: float

    def transform(self, rows: NDArray[np.floating]) -> NDArray[np.floating]:
        """Project `rows` onto the components, in their own precision: U·S for the fitted rows."""
        output_dtype = np.float32 if rows.dtype == np.float32 else np.float64
        use_float32 = output_dtype is np.float32 and self.is_float32_sufficient(len(rows))
        compute_dtype = np.float32 if use_float32 else np.float64
        axes: NDArray[np.floating] = np.ascontiguousarray(self.components.T, compute_dtype)
        offset = (self.mean @ self.components.T).astype(axes.dtype)

        def project_rows(chunk: NDArray[np.floating]) -> NDArray[np.floating]:
            return np.asarray(chunk @ axes - offset, output_dtype)

        return map_row_chunks(project_rows, rows)

    def get_whitening_matrix(self, power: float, floor: float) -> NDArray[np.float64]:
        """Return the (column_count, k) matrix of `compute_whitening_matrix` for the components."""
        return compute_whitening_matrix(
            self.components.T,
            self.singular_values,
            power,
            spectrum_type="singular_values",
            floor=floor,
        )

    def is_float32_sufficient(self, row_count: int) -> bool:
        """Return whether float32 resolves the last component, given the first and the mean."""
        largest_square = self.singular_values[0] ** 2 + row_count * self.mean @ self.mean
        return bool(self.singular_values[-1] ** 2 > FLOAT32_MIN_EIGENVALUE_RATIO * largest_square)


def compute_truncated_svd(
    matrix: NDArray[np.floating], k: int, *, center: bool = False, workers: int | None = None
) -> TruncatedSvd:
    """Compute the `k` largest singular values of `matrix` and their right singular vectors.

    Args:
        matrix: A matrix of shape (row_count, column_count).
        k: The number of components.
        center: Whether to subtract the mean row first.
        workers: The number of threads, which does not affect the result.

    Returns:
        The decomposition, in float64.

    Raises:
        SettingError: If `k` exceeds a dimension of `matrix`, or `matrix` is not finite.
    """
    row_count, column_count = matrix.shape
    check_integer("dimensions", k, 1, min(row_count, column_count))
    is_tall = row_count > column_count
    with single_threaded_blas():
        if is_tall and matrix.dtype == np.float32:
            svd = _decompose_gram_matrix(matrix, k, center=center, shift=None, workers=workers)
            if svd is not None and svd.is_float32_sufficient(row_count):
                return svd
        check_finite(matrix)
        mean = matrix.mean(axis=0, dtype=np.float64) if center else np.zeros(column_count)
        if is_tall:
            svd = _decompose_gram_matrix(matrix, k, center=center, shift=mean, workers=workers)
            if svd is not None:
                return svd
        _, values, components = np.linalg.svd(matrix - mean, full_matrices=False)
        return build_truncated_svd(values[:k] ** 2, components[:k], mean, float(values @ values))


def _decompose_gram_matrix(
    matrix: NDArray[np.floating],
    k: int,
    *,
    center: bool,
    shift: NDArray[np.float64] | None,
    workers: int | None,
) -> TruncatedSvd | None:
    """Compute the SVD from the eigenvectors of AᵀA, or return None if AᵀA is not finite.

    If `shift` is given, it is subtracted from each row and the products are computed in float64.
    """
    row_count, column_count = matrix.shape

    def compute_moments(rows: slice) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        tile = matrix[rows] if shift is None else matrix[rows] - shift
        with np.errstate(all="ignore"):
            return tile.T @ tile, np.ones(len(tile), tile.dtype) @ tile

    gram, column_sums = np.zeros((column_count, column_count)), np.zeros(column_count)
    tiles = make_slices(row_count, 8 * max(256, _TILE_VALUES // (8 * column_count)))
    for tile_gram, tile_sums in parallel_map(compute_moments, tiles, workers):
        if not np.isfinite(tile_gram).all():
            return None
        gram += tile_gram
        column_sums += tile_sums
    mean = column_sums / row_count if center else np.zeros(column_count)
    gram -= row_count * np.outer(mean, mean)
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    components = eigenvectors[:, ::-1][:, :k].T.copy()
    if shift is not None:
        mean += shift
    return build_truncated_svd(eigenvalues[::-1][:k], components, mean, float(np.trace(gram)))


def build_truncated_svd(
    eigenvalues: NDArray[np.floating],
    components: NDArray[np.floating],
    mean: NDArray[np.floating],
    total_sum_of_squares: float,
) -> TruncatedSvd:
    """Build a `TruncatedSvd` with deterministic signs from the eigenpairs of a Gram matrix.

    Each row of `components` is flipped in place so that its largest-magnitude entry is positive.
    """
    for component in components:
        component *= np.copysign(1, component[np.abs(component).argmax()])
    return TruncatedSvd(
        singular_values=as_readonly(np.sqrt(np.maximum(eigenvalues, 0))),
        components=as_readonly(components),
        mean=as_readonly(mean),
        total_sum_of_squares=max(total_sum_of_squares, 0.0),
    )


def check_finite(matrix: NDArray[np.floating]) -> None:
    """Raise `SettingError` if `matrix` contains NaN or infinity."""
    if not np.isfinite(matrix).all():
        raise SettingError("matrix contains NaN or infinity")
