"""Word translation between two aligned spaces by CSLS (Conneau et al., 2018).

CSLS scores a target word by twice its cosine similarity to the query, minus its mean similarity to
its nearest source words. That penalizes hubs, which are near to many words.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.numerics.exact_search import ExactSearchIndex
from wordvane.utils.batching import make_slices
from wordvane.utils.progress import track_progress

CANDIDATE_COUNT = 10
_CSLS_NEIGHBOR_COUNT = 10
_ROWS_PER_CHUNK = 4096
# A unit vector and its penalty have a squared norm of at most 2. The rest allows for rounding.
_AUGMENTED_SQUARED_NORM = 2.01


def find_translations(
    rows: NDArray[np.integer], source: NDArray[np.float32], target: NDArray[np.float32]
) -> NDArray[np.int64]:
    """Find the best `CANDIDATE_COUNT` rows of `target`, at most, for each of `source[rows]`."""
    source_index = ExactSearchIndex(source, compute_row_norms(source))
    # Two extra coordinates reduce CSLS to cosine search: the penalty, and one that equalizes norms.
    augmented = np.empty((len(target), target.shape[1] + 2), np.float32)
    with track_progress("Computing hubness", len(target)) as advance:
        for chunk in make_slices(len(target), _ROWS_PER_CHUNK):
            _, similarities = source_index.find_nearest(target[chunk], _CSLS_NEIGHBOR_COUNT)
            penalties = similarities.mean(axis=1) / 2
            unit_vectors = normalize_rows(target[chunk])
            # The maximum penalty keeps a zero vector from being a translation.
            penalties[~unit_vectors.any(axis=1)] = 1
            squared_norms = np.vecdot(unit_vectors, unit_vectors)
            padding = np.sqrt(_AUGMENTED_SQUARED_NORM - squared_norms - penalties**2)
            augmented[chunk] = np.column_stack([unit_vectors, -penalties, padding])
            advance(len(unit_vectors))
    queries = np.column_stack([normalize_rows(source[rows]), np.tile([1, 0], (len(rows), 1))])
    target_index = ExactSearchIndex(augmented, compute_row_norms(augmented))
    candidates, _ = target_index.find_nearest(queries, CANDIDATE_COUNT)
    return candidates


def compute_translation_ranks(
    candidates: NDArray[np.integer], correct_rows: Sequence[Sequence[int]]
) -> NDArray[np.int64]:
    """Return the 1-based rank of each query's first correct candidate, or `CANDIDATE_COUNT + 1`."""
    ranks = (
        next((rank for rank, row in enumerate(rows, 1) if row in expected), CANDIDATE_COUNT + 1)
        for rows, expected in zip(candidates.tolist(), correct_rows, strict=True)
    )
    return np.fromiter(ranks, np.int64)
