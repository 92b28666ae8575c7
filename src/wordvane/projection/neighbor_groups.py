"""Groups of words that a map keeps together: the components of the nearest-neighbor graph."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from wordvane.numerics.approximate_search import find_approximate_neighbors, sum_rows_by_label
from wordvane.numerics.dense import map_row_chunks, normalize_rows
from wordvane.utils.parallel import single_threaded_blas

# The radius of a group, relative to that of its proportional share of the map's area.
_RELATIVE_RADIUS = 0.7


class NeighborGroups:
    """A partition of rows in which each row is grouped with its nearest neighbor.

    Args:
        normalized: Unit-norm rows of shape (row_count, dimensions).
        min_count: The minimum number of groups. The least similar neighbors are separated to
            reach it.

    Attributes:
        labels: The group index of each row.
        centroids: The normalized mean of each group, of shape (group_count, dimensions).
    """

    def __init__(self, normalized: NDArray[np.float32], min_count: int) -> None:
        self._normalized = normalized
        row_count = len(normalized)
        neighbors, cosines = find_approximate_neighbors(normalized)
        rows = np.arange(row_count)
        # Mutual neighbors are one edge, and a zero vector has no neighbor.
        is_repeat = (neighbors[neighbors] == rows) & (neighbors < rows)
        linked = np.flatnonzero((cosines > 0) & ~is_repeat)
        linked = linked[np.argsort(-cosines[linked], kind="stable")[: row_count - min_count]]
        edges = np.ones(len(linked), bool), (linked, neighbors[linked])
        graph = sparse.coo_array(edges, shape=(row_count, row_count))
        group_count, labels = connected_components(graph, directed=False)
        self.labels: NDArray[np.int32] = labels
        self.centroids = normalize_rows(sum_rows_by_label(normalized, labels, group_count))

    def position_members(self, group_positions: NDArray[np.floating]) -> NDArray[np.floating]:
        """Spread each group's rows around its position, over an area proportional to its size.

        A row's offset is a linear function of its vector that approximates the whole layout, so
        the row leans toward the region of the map that it is most similar to.

        Args:
            group_positions: The layout of the groups, of shape (group_count, 2).

        Returns:
            The position of each row, of shape (row_count, 2).
        """
        labels, sizes = self.labels, np.bincount(self.labels)
        with single_threaded_blas():
            directions = self.centroids.T @ (group_positions - group_positions.mean(axis=0))
        offsets = map_row_chunks(lambda rows: rows @ directions, self._normalized)
        offsets -= (sum_rows_by_label(offsets, labels, len(sizes)) / sizes[:, None])[labels]
        offsets = _whiten_offsets(offsets)
        spreads = np.sqrt(np.bincount(labels, np.vecdot(offsets, offsets)) / sizes)
        map_variance = group_positions.var(axis=0).sum()
        radii = _RELATIVE_RADIUS * np.sqrt(map_variance * sizes / len(labels))
        offsets *= np.divide(radii, spreads, out=np.zeros(len(sizes)), where=spreads > 0)[
            labels, None
        ]
        return np.asarray(group_positions[labels] + offsets)


def _whiten_offsets(offsets: NDArray[np.float32]) -> NDArray[np.float32]:
    """Decorrelate the columns, or else every group would be stretched in the same direction."""
    covariance = np.einsum("ri,rj->ij", offsets, offsets, dtype=np.float64)
    variances, axes = np.linalg.eigh(covariance)
    inverse_root = np.linalg.pinv(axes * np.sqrt(variances.clip(0)) @ axes.T, rtol=1e-4)
    return np.asarray(offsets @ inverse_root, np.float32)
