"""A sparse word-context association matrix, stored in blocks, and its truncated SVD."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.counts import Counts
from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrRows
from wordvane.execution.executor import Executor
from wordvane.numerics.dense import safe_reciprocal
from wordvane.numerics.lanczos import (
    LANCZOS_BLOCK_SIZE,
    compute_basis_size,
    compute_largest_eigenpairs,
    estimate_solver_bytes,
)
from wordvane.numerics.simd import make_lanes
from wordvane.numerics.sparse_matmul import multiply_csr_by_dense
from wordvane.numerics.svd import TruncatedSvd, build_truncated_svd, compute_truncated_svd
from wordvane.options.training import Association
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import pop_each
from wordvane.utils.jit import standalone_kernel
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import track_progress

_WORKING_COPIES = 4


class _Measure(NamedTuple):
    """A function of a scaled count. Counts that do not exceed `threshold` map to 0."""

    function: np.ufunc
    threshold: float


_MEASURES: dict[Association, _Measure] = {
    "ppmi": _Measure(function=np.log, threshold=1.0),
    "log": _Measure(function=np.log1p, threshold=0.0),
    "count": _Measure(function=np.positive, threshold=0.0),
}


class _Scaling(NamedTuple):
    """The factors that multiply each row and each column of the counts."""

    row_scales: NDArray[np.float64]
    column_scales: NDArray[np.float64]


class CountBlocks(NamedTuple):
    """The blocks of a `Counts`, detached from it so that they can be freed one at a time.

    Attributes:
        blocks: The integer counts.
        word_scales: The factors that convert an integer count to a subsampled, weighted count:
            one for its row and one for its column.
    """

    blocks: list[CsrBlock]
    word_scales: NDArray[np.float64]

    @classmethod
    def from_counts(cls, counts: Counts, sample: float) -> CountBlocks:
        """Take the blocks of `counts`, with the scales for the subsampling threshold `sample`."""
        word_scales = as_readonly(
            counts.compute_keep_probabilities(sample) / np.sqrt(counts.window.weight_scale)
        )
        return cls(blocks=list(counts.blocks), word_scales=word_scales)


class AssociationMatrix:
    """The associations between words and contexts.

    The constructor empties `counts.blocks`, which frees each block once it is transformed.

    Attributes:
        word_count: The number of rows and of columns.
        word_blocks: The matrix, with one row per word.
        squared_row_norms: The squared L2 norm of each word's row.
    """

    def __init__(
        self,
        counts: CountBlocks,
        *,
        association: Association,
        smoothing: float,
        shift: float,
        executor: Executor,
    ) -> None:
        blocks, scales = counts.blocks, counts.word_scales
        self.word_count = len(scales)
        self._executor = executor
        self._max_block_bytes = max(block.nbytes for block in blocks)
        executor.reserve_memory(
            "weighting the counts", 40 * self.word_count, _WORKING_COPIES * self._max_block_bytes
        )
        if association == "ppmi":
            # PMI is the log of a count times one factor for its word and one for its context.
            totals = np.concatenate(list(executor.map(_compute_row_totals, blocks, scales)))
            smoothed = np.where(totals > 0, totals**smoothing, 0.0)
            word_scales = as_readonly(scales * safe_reciprocal(totals * shift))
            context_scales = as_readonly(scales * smoothed.sum() * safe_reciprocal(smoothed))
            scalings = [
                _Scaling(row_scales=word_scales, column_scales=context_scales),
                _Scaling(row_scales=context_scales, column_scales=word_scales),
            ]
        else:  # The matrix is symmetric, so it serves as its own transpose.
            scalings = [_Scaling(row_scales=scales, column_scales=scales)]
        with track_progress("Weighting", len(blocks) * len(scalings)) as advance:
            outputs = executor.map_to_blocks(
                _transform_block,
                pop_each(blocks),
                association,
                scalings,
                on_block=lambda _: advance(),
            )
        self.word_blocks = [output[0] for output in outputs]
        self._context_blocks = [output[-1] for output in outputs]
        self.squared_row_norms = np.concatenate(
            list(executor.map(_compute_squared_row_norms, self.word_blocks))
        )

    def compute_svd(self, rank: int, seed: int) -> TruncatedSvd:
        """Return the SVD of the transpose, whose `components` have one column per word."""
        local_executor, size = self._executor.get_local_executor(), self.word_count
        purpose = f"the SVD of {size:,} words"
        if size <= compute_basis_size(rank) + 4 * LANCZOS_BLOCK_SIZE:
            # The Lanczos basis would span almost the whole space.
            local_executor.reserve_memory(purpose, 64 * size**2)
            dense = np.zeros((size, size))
            for rows in map(CsrRows.from_block, self._context_blocks):
                dense[rows.get_row_indices(), rows.indices] = rows.data
            return compute_truncated_svd(dense, min(rank, size))

        def solve[F: np.floating](dtype: type[F]) -> TruncatedSvd | None:
            local_executor.reserve_memory(
                purpose, estimate_solver_bytes(size, rank, dtype), 2 * self._max_block_bytes
            )
            with single_threaded_blas():
                eigenpairs = compute_largest_eigenpairs(
                    apply_gram_matrix, size, rank, dtype, seed, local_executor.thread_count
                )
            if eigenpairs is None:
                return None
            eigenvalues, eigenvectors = eigenpairs
            return build_truncated_svd(
                eigenvalues,
                eigenvectors,
                mean=np.zeros(size),
                total_sum_of_squares=float(self.squared_row_norms.sum()),
            )

        apply_gram_matrix = self._executor.chain_stages(
            _multiply_block, [self._context_blocks, self.word_blocks]
        )
        # The solver returns None if the spectrum is too ill-conditioned for float32.
        svd = solve(np.float32) or solve(np.float64)
        assert svd is not None
        return svd


def _compute_row_totals(block: CsrBlock, scales: NDArray[np.float64]) -> NDArray[np.float64]:
    rows = _scale_block(block, _Scaling(row_scales=scales, column_scales=scales), threshold=0.0)
    return rows.sum_by_row(rows.data.astype(np.float64))


def _compute_squared_row_norms(block: CsrBlock) -> NDArray[np.float64]:
    rows = CsrRows.from_block(block)
    return rows.sum_by_row(np.square(rows.data, dtype=np.float64))


def _transform_block(
    block: CsrBlock, association: Association, scalings: list[_Scaling]
) -> Iterator[CsrBlock]:
    """Yield the block's rows of the association matrix under each scaling."""
    measure = _MEASURES[association]
    for scaling in scalings:
        rows = _scale_block(block, scaling, measure.threshold)
        measure.function(rows.data, out=rows.data)
        yield rows.to_block()


def _scale_block(block: CsrBlock, scaling: _Scaling, threshold: float) -> CsrRows:
    """Return the block's scaled entries that exceed `threshold`, as float32."""
    rows = CsrRows.from_block(block)
    output = CsrRows(
        first_row=rows.first_row,
        indptr=np.zeros_like(rows.indptr),
        indices=np.empty_like(rows.indices),
        data=np.empty(len(rows.data), np.float32),
    )
    _scale_and_filter(rows, scaling.row_scales, scaling.column_scales, threshold, output)
    nnz = output.indptr[-1]
    return output._replace(indices=output.indices[:nnz].copy(), data=output.data[:nnz].copy())


@standalone_kernel
def _scale_and_filter(
    rows: CsrRows,
    row_scales: NDArray[np.float64],
    column_scales: NDArray[np.float64],
    threshold: float,
    output: CsrRows,
) -> None:
    nnz = np.uint64(0)
    for row in range(len(rows.indptr) - 1):
        for entry in range(np.uint64(rows.indptr[row]), np.uint64(rows.indptr[row + 1])):
            column = np.uint32(rows.indices[entry])
            scale = row_scales[rows.first_row + row] * column_scales[column]
            value = np.float32(scale * rows.data[entry])
            output.indices[nnz], output.data[nnz] = column, value
            nnz += np.uint64(value > threshold)
        output.indptr[row + 1] = nnz


def _multiply_block[F: np.floating](block: CsrBlock, dense: NDArray[F], output: NDArray[F]) -> None:
    rows = CsrRows.from_block(block)
    lanes = make_lanes(dense.shape[1])
    multiply_csr_by_dense(rows.indptr, rows.indices, rows.data, dense, output, lanes)
