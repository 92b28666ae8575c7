"""The assignment of documents to groups, of which a document may have none, one or several."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.arrays import compute_offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Membership:
    """The groups of each document, in compressed sparse row form.

    Attributes:
        offsets: The start of each document's groups in `indices`, of shape (document_count + 1,).
        indices: The concatenated group ids of all documents.
        group_count: The number of groups.
    """

    offsets: NDArray[np.int64]
    indices: NDArray[np.int64]
    group_count: int

    @staticmethod
    def from_group_ids(group_ids: NDArray[np.int64], group_count: int) -> Membership:
        """Create a membership from one group id per document, which is -1 for no group."""
        has_group = group_ids >= 0
        return Membership(compute_offsets(has_group), group_ids[has_group], group_count)

    @cached_property
    def included_mask(self) -> NDArray[np.bool_]:
        """Whether each document is in a group."""
        return np.diff(self.offsets) > 0

    @cached_property
    def is_overlapping(self) -> bool:
        """Whether any document is in several groups."""
        return bool(len(self.indices) > self.included_mask.sum())

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of documents in each group."""
        return np.bincount(self.indices, minlength=self.group_count)

    @cached_property
    def first_group_ids(self) -> NDArray[np.int64]:
        """The first group of each document, or -1 if it has none."""
        return np.where(self.included_mask, np.append(self.indices, -1)[self.offsets[:-1]], -1)

    def expand(
        self, document_ids: NDArray[np.integer]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Pair each item with each group of its document.

        Args:
            document_ids: The document of each item, such as an occurrence of a word.

        Returns:
            The item index, in ascending order, and the group id of each pair.
        """
        starts = self.offsets[document_ids]
        counts = self.offsets[document_ids + 1] - starts
        row_indices = np.repeat(np.arange(len(counts)), counts)
        shifts = starts - compute_offsets(counts)[:-1]
        return row_indices, self.indices[shifts[row_indices] + np.arange(len(row_indices))]

    def get_mask(self, group_id: int | NDArray[np.integer]) -> NDArray[np.bool_]:
        """Return whether each document is in the group, or in any of an array of groups."""
        match_counts = compute_offsets(np.isin(self.indices, group_id))
        return np.diff(match_counts[self.offsets]) > 0

    def to_matrix(self) -> csr_array[np.bool_]:
        """Return the indicator matrix, of shape (document_count, group_count)."""
        from scipy.sparse import csr_array

        data = np.ones(len(self.indices), bool)
        shape = (len(self.offsets) - 1, self.group_count)
        return csr_array((data, self.indices, self.offsets), shape, copy=True)

    def restrict(self, included_mask: NDArray[np.bool_]) -> tuple[Membership, list[int]]:
        """Keep only the included documents' entries. Also return the groups that are not empty."""
        counts = np.diff(self.offsets)
        kept_ids, indices = np.unique(
            self.indices[np.repeat(included_mask, counts)], return_inverse=True
        )
        offsets = compute_offsets(counts * included_mask)
        return Membership(offsets, indices, len(kept_ids)), kept_ids.tolist()
