"""Answer many analogies in one pass over the vocabulary.

A dataset reuses its words, so each tile of the vocabulary is multiplied by the unique words only.
A question's scores combine the row of its (a, b) pair with the row of its c. The maxima of those
two rows give an upper bound for the tile, which prunes nearly every question.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.dense import normalize_rows, safe_reciprocal
from wordvane.numerics.exact_search import check_scores
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_map, single_threaded_blas
from wordvane.utils.progress import track_progress
from wordvane.vectors.analogy import COSMUL, OFFSET, AnalogyRuleName
from wordvane.vectors.vectors import Vectors

_SCORES_PER_TILE = 1 << 19
_TILES_PER_TASK = 4
_MIN_TILE_WIDTH = 128
_MAX_TILE_WIDTH = 4096
# Closer scores differ only by rounding, which varies by processor, so the lower row wins.
_TIE_TOLERANCE = 1e-6


def answer_analogies(
    vectors: Vectors,
    questions: NDArray[np.int64],
    canonical_rows: NDArray[np.int64],
    rule: AnalogyRuleName,
) -> NDArray[np.int64]:
    """Find the best answer to each question.

    Args:
        vectors: The model.
        questions: The rows of a, b, c and the expected answer, of shape (question_count, 4).
        canonical_rows: For each candidate row, the first row that differs from it only in case.
        rule: The scoring rule.

    Returns:
        The row of each answer, or -1 if the question's own words are the only candidates.
    """
    scanner = _AnalogyScanner(vectors, questions, canonical_rows, rule)
    best_scores = np.full(len(questions), 0 if rule == "mul" else -np.inf, np.float32)
    answers = np.full(len(questions), -1)
    tiles = make_slices(len(canonical_rows), scanner.tile_width)
    tasks = [tiles[span] for span in make_slices(len(tiles), _TILES_PER_TASK)]
    with single_threaded_blas(), track_progress("Answering analogies", len(tasks)) as advance:
        # Each round prunes with the results of the previous rounds only, so the answers are
        # independent of the number of workers.
        completed_count = 0
        while round_tasks := tasks[completed_count : 2 * completed_count + 2]:
            scan_tiles = partial(scanner.scan_tiles, best_scores.copy())
            for scores, rows in parallel_map(scan_tiles, round_tasks):
                is_better = (rows >= 0) & (scores > best_scores + scanner.tolerances)
                best_scores[is_better] = scores[is_better]
                answers[is_better] = rows[is_better]
                advance()
            completed_count += len(round_tasks)
    return answers


class _AnalogyScanner:
    """The questions, indexed by their unique words and (a, b) pairs, for scoring against tiles."""

    def __init__(
        self,
        vectors: Vectors,
        questions: NDArray[np.int64],
        canonical_rows: NDArray[np.int64],
        rule: AnalogyRuleName,
    ) -> None:
        word_rows, word_indices = np.unique(questions[:, :3], return_inverse=True)
        word_indices = word_indices.reshape(-1, 3)
        word_count = len(word_rows)
        a_indices, b_indices, self._c_indices = word_indices.T
        pair_codes, self._pair_indices = np.unique(
            a_indices * word_count + b_indices, return_inverse=True
        )
        self._pair_a_indices, self._pair_b_indices = np.divmod(pair_codes, word_count)
        self._variant_rows, self._variant_word_indices = _find_case_variants(
            canonical_rows, word_rows
        )

        self._rule = COSMUL if rule == "mul" else OFFSET
        self._matrix = vectors.matrix
        self._inverse_norms = safe_reciprocal(vectors.norms[: len(canonical_rows)])[:, None]
        if rule == "raw":
            self._word_vectors = vectors.matrix[word_rows]
            word_norms = vectors.norms[word_rows]
        else:
            self._word_vectors = normalize_rows(vectors.matrix[word_rows])
            word_norms = np.ones(word_count, np.float32)
        self.tolerances = _TIE_TOLERANCE * word_norms[word_indices].max(axis=1)
        tile_width = _SCORES_PER_TILE // max(word_count, len(pair_codes))
        self.tile_width = int(np.clip(tile_width, _MIN_TILE_WIDTH, _MAX_TILE_WIDTH))

    def scan_tiles(
        self, min_scores: NDArray[np.float32], tiles: list[slice]
    ) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Return each question's best score and row in `tiles`; -1 if none beats `min_scores`."""
        best_scores, best_rows = min_scores.copy(), np.full(len(min_scores), -1)
        for tile in tiles:
            word_scores, pair_scores = self._score_tile(tile)
            upper_bounds = self._rule.combine(
                pair_scores.max(axis=1)[self._pair_indices],
                word_scores.max(axis=1)[self._c_indices],
            )
            unpruned = np.flatnonzero(upper_bounds > best_scores)
            for chunk in make_slices(len(unpruned), _SCORES_PER_TILE // 2 // self.tile_width):
                indices = unpruned[chunk]
                scores = self._rule.combine(
                    pair_scores.take(self._pair_indices[indices], axis=0),
                    word_scores.take(self._c_indices[indices], axis=0),
                )
                maxima = scores.max(axis=1)
                improved = np.flatnonzero(maxima > best_scores[indices] + self.tolerances[indices])
                indices, maxima = indices[improved], maxima[improved]
                is_tied = scores[improved] >= (maxima - self.tolerances[indices])[:, None]
                best_scores[indices] = maxima
                best_rows[indices] = is_tied.argmax(axis=1) + tile.start
        return best_scores, best_rows

    def _score_tile(self, tile: slice) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
        """Score the rows of `tile` against each unique word and each unique (a, b) pair."""
        word_scores = self._word_vectors @ (self._matrix[tile] * self._inverse_norms[tile]).T
        check_scores(word_scores)
        if self._rule is COSMUL:
            np.maximum(word_scores, -1, out=word_scores)
        span = slice(*np.searchsorted(self._variant_rows, (tile.start, tile.stop)))
        variant_cells = self._variant_word_indices[span], self._variant_rows[span] - tile.start
        # A question's own words get the worst score: the highest as a, and the lowest as b or c.
        word_scores[variant_cells] = np.inf
        a_scores = word_scores.take(self._pair_a_indices, axis=0)
        word_scores[variant_cells] = self._rule.min_score
        b_scores = word_scores.take(self._pair_b_indices, axis=0)
        return word_scores, self._rule.score_pair(a_scores, b_scores)


def _find_case_variants(
    canonical_rows: NDArray[np.int64], word_rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the sorted rows that equal a word up to case, and that word's index in `word_rows`."""
    word_indices = defaultdict(list)
    for index, canonical_row in enumerate(canonical_rows[word_rows].tolist()):
        word_indices[canonical_row].append(index)
    variant_rows = np.flatnonzero(np.isin(canonical_rows, list(word_indices)))
    pairs = np.array(
        [(row, index) for row in variant_rows for index in word_indices[canonical_rows[row]]]
    )
    return pairs[:, 0], pairs[:, 1]
