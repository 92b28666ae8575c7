"""Mean-centering and partial whitening of trained vectors.

SGD leaves a common offset and a few dominant directions, which encode frequency rather than
meaning. The correction is affine, so it applies to n-gram rows as well as to word vectors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.svd import compute_truncated_svd
from wordvane.training.config import SgdConfig
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_for, single_threaded_blas

# The transform is fitted to the most frequent words, whose vectors are well trained.
_MAX_FIT_WORDS = 30_000
# With fewer words per dimension the weak directions are noise, which whitening would amplify.
_MIN_WORDS_PER_DIMENSION = 10
# Singular values are clipped from below at a multiple of the typical one, interpolated by the
# number of dimensions. More of a wide model's directions are noise, so only its strongest shrink.
_REFERENCE_DIMENSIONS = (100, 300)
_SINGULAR_VALUE_FLOORS = (0.25, 1.5)
_ROWS_PER_TASK = 4096


@dataclass(frozen=True)
class Postprocessor:
    """The affine transform `(row - mean) @ whitening_matrix`."""

    mean: NDArray[np.float32]
    whitening_matrix: NDArray[np.float32] | None
    worker_count: int

    def transform_in_place(self, rows: NDArray[np.float32]) -> None:
        """Transform an array of shape (row_count, dimensions)."""

        def transform_slice(row_slice: slice) -> None:
            rows[row_slice] -= self.mean
            if self.whitening_matrix is not None:
                np.matmul(rows[row_slice], self.whitening_matrix, out=rows[row_slice])

        with single_threaded_blas():
            parallel_for(transform_slice, make_slices(len(rows), _ROWS_PER_TASK), self.worker_count)


def fit_postprocessor(
    matrix: NDArray[np.float32], config: SgdConfig, worker_count: int
) -> Postprocessor:
    """Fit the transform that `config.centre` and `config.whiten` request to the word vectors."""
    frequent_rows, dimensions = matrix[:_MAX_FIT_WORDS], config.dimensions
    mean = np.zeros(dimensions, np.float32)
    if config.centre:
        mean = frequent_rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    whitening_matrix = None
    if config.whiten and len(frequent_rows) >= _MIN_WORDS_PER_DIMENSION * dimensions:
        svd = compute_truncated_svd(
            frequent_rows, dimensions, center=config.centre, workers=worker_count
        )
        floor = float(np.interp(dimensions, _REFERENCE_DIMENSIONS, _SINGULAR_VALUE_FLOORS))
        with single_threaded_blas():
            projection = svd.get_whitening_matrix(config.whiten, floor)
            whitening_matrix = (projection @ svd.components).astype(np.float32)
    return Postprocessor(mean=mean, whitening_matrix=whitening_matrix, worker_count=worker_count)
