"""Blocks of consecutive rows of a CSR matrix, the unit in which counts are computed and stored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.utils.arrays import compute_offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class CsrBlockStats(NamedTuple):
    """The rows that a CSR block covers, and its number of nonzeros."""

    row_slice: slice
    nnz: int


type CsrBlock = Block[CsrBlockStats]


class CsrRows(NamedTuple):
    """Consecutive rows of a matrix in compressed sparse row (CSR) format.

    Attributes:
        first_row: The index of the first row in the whole matrix.
        indptr: Row `first_row + i` has the nonzeros `indptr[i]:indptr[i + 1]`.
        indices: The column of each nonzero, ascending within a row.
        data: The value of each nonzero: uint32 or int64 for counts, a float for association scores.
    """

    first_row: int
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    data: NDArray[Any]

    @classmethod
    def from_block(cls, block: CsrBlock) -> CsrRows:
        """Load the rows of `block`."""
        indptr, indices, data = block.load_arrays()
        # A block in a saved file has offsets into the whole matrix.
        return cls(
            first_row=block.metadata.row_slice.start,
            indptr=indptr - indptr[0],
            indices=indices,
            data=data,
        )

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.indptr) - 1

    @property
    def row_slice(self) -> slice:
        """The position of these rows in the whole matrix."""
        return slice(self.first_row, self.first_row + self.row_count)

    def select_row(self, row: int) -> CsrRows:
        """Return a view of the single row that has the index `row` in the whole matrix."""
        offsets = self.indptr[row - self.first_row :][:2]
        start, stop = offsets
        return CsrRows(
            first_row=row,
            indptr=offsets - start,
            indices=self.indices[start:stop],
            data=self.data[start:stop],
        )

    def to_block(self) -> CsrBlock:
        """Wrap the arrays in a block."""
        stats = CsrBlockStats(row_slice=self.row_slice, nnz=len(self.indices))
        return Block(self.indptr, self.indices, self.data, metadata=stats)

    def to_sparse(self, column_count: int) -> csr_array:
        """Convert to a SciPy array of shape (row_count, column_count)."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), (self.row_count, column_count))

    def repeat_per_nonzero[T: np.generic](self, row_values: NDArray[T]) -> NDArray[T]:
        """Return each nonzero's entry in `row_values`, an array over the whole matrix's rows."""
        return np.repeat(row_values[self.row_slice], np.diff(self.indptr))

    def get_row_indices(self) -> NDArray[np.int32]:
        """Return the row index of each nonzero in the whole matrix."""
        rows = np.arange(self.row_slice.start, self.row_slice.stop, dtype=np.int32)
        return np.repeat(rows, np.diff(self.indptr))

    def sum_by_row[T: np.number](self, values: NDArray[T]) -> NDArray[T]:
        """Sum `values`, which has one entry for each nonzero, within each row."""
        nonempty_rows = np.flatnonzero(np.diff(self.indptr))
        sums = np.zeros(self.row_count, values.dtype)
        if len(nonempty_rows):
            sums[nonempty_rows] = np.add.reduceat(values, self.indptr[nonempty_rows])
        return sums


def group_blocks_by_size[M](
    blocks: Sequence[Block[M]], sizes: Sequence[int], max_groups: int
) -> list[list[Block[M]]]:
    """Split `blocks` into at most `max_groups` consecutive groups of similar total size."""
    weights = np.array(sizes, np.float64) + 1
    midpoints = np.cumsum(weights) - weights / 2
    group_indices = midpoints * max_groups // weights.sum()
    groups: dict[float, list[Block[M]]] = {}
    for block, group_index in zip(blocks, group_indices.tolist(), strict=True):
        groups.setdefault(group_index, []).append(block)
    return list(groups.values())


def compute_indptr(blocks: Sequence[CsrBlock]) -> NDArray[np.int64]:
    """Return the CSR row offsets of the matrix that consists of `blocks`."""
    return compute_offsets(np.concatenate([np.diff(block.load_arrays()[0]) for block in blocks]))
