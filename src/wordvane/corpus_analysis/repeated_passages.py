"""Weights under which a repeated passage counts once, however many documents hold it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SentenceBatch
from wordvane.corpus.passages import iter_passage_hashes
from wordvane.execution.executor import Executor

# The peak size of one token while repeats are searched, and of one repeated passage afterwards.
_BYTES_PER_TOKEN = 48
_BYTES_PER_REPEAT = 48
_MIN_TOKENS_PER_PASS = 1 << 20
_MAX_TOKENS_PER_PASS = 1 << 23


class PassageWeights(NamedTuple):
    """For each token, 1 / (the number of copies of its passage), and its sampling unit.

    All copies are in one unit. In their documents' units, they would look like independent
    observations that agree.
    """

    weights: NDArray[np.float64]
    cluster_ids: NDArray[np.int64]


class _Repeats(NamedTuple):
    """The passages with several copies, and the lowest rank among the clusters that hold each."""

    hashes: NDArray[np.uint64]
    copy_counts: NDArray[np.int64]
    ranks: NDArray[np.int64]


@dataclass(frozen=True, kw_only=True, eq=False)
class PassageWeigher:
    """The state for weighting the tokens of the included documents.

    Attributes:
        cluster_ids: The sampling unit of each document, or -1 if it is excluded.
        can_repeat: Whether each document is included, and too long to recur by chance.
        cluster_ranks: The rank of each cluster in an order that depends only on its text. A
            passage belongs to the first cluster that holds it, whatever the documents' order.
        clusters_by_rank: The inverse permutation.
    """

    cluster_ids: NDArray[np.int64]
    can_repeat: NDArray[np.bool_]
    cluster_ranks: NDArray[np.int64]
    clusters_by_rank: NDArray[np.int64]

    def weigh_passages(
        self,
        hashes: NDArray[np.uint64],
        document_ids: NDArray[np.integer],
        term_indices: NDArray[np.int64] | None = None,
    ) -> PassageWeights:
        """Weigh occurrences by their passages' `hashes`, counting the copies within each term."""
        if term_indices is not None:
            hashes = hashes + term_indices.astype(np.uint64)
        rows = np.flatnonzero(self.can_repeat[document_ids])
        repeats = _find_repeats(hashes[rows], self._get_ranks(document_ids[rows]))
        return self._apply_repeats(repeats, hashes, document_ids, rows)

    def iter_weighted_batches(
        self, corpus: Corpus, executor: Executor
    ) -> Iterator[tuple[SentenceBatch, NDArray[np.float64], NDArray[np.int64]]]:
        """Yield each batch with the `PassageWeights` of its ids, counting copies in all batches."""
        repeats = self._find_corpus_repeats(corpus, executor)
        for batch, hashes in iter_passage_hashes(corpus):
            document_ids = batch.get_token_document_ids()
            rows = np.flatnonzero(self.can_repeat[document_ids] & (batch.ids >= 0))
            weights, cluster_ids = self._apply_repeats(repeats, hashes, document_ids, rows)
            yield batch, weights * (batch.ids >= 0), cluster_ids

    def _get_ranks(self, document_ids: NDArray[np.integer]) -> NDArray[np.int64]:
        return np.asarray(self.cluster_ranks[self.cluster_ids[document_ids]])

    def _find_corpus_repeats(self, corpus: Corpus, executor: Executor) -> _Repeats:
        """Search one range of hashes in each pass over the corpus, to limit the memory."""
        pass_size = executor.budget.get_available_bytes() // (2 * _BYTES_PER_TOKEN)
        pass_size = min(max(pass_size, _MIN_TOKENS_PER_PASS), _MAX_TOKENS_PER_PASS, corpus.tokens)
        pass_count = math.ceil(corpus.tokens / pass_size)
        range_width = np.uint64(np.iinfo(np.uint64).max // pass_count)
        parts: list[_Repeats] = []
        for pass_index in range(pass_count):
            # Later passes find about as many repeats as the first.
            repeat_count = len(parts[0].hashes) * (pass_count - pass_index) if parts else 0
            executor.reserve_memory(
                "finding repeated passages",
                pass_size * _BYTES_PER_TOKEN + repeat_count * _BYTES_PER_REPEAT,
            )
            hash_arrays, rank_arrays = [], []
            for batch, hashes in iter_passage_hashes(corpus):
                document_ids = batch.get_token_document_ids()
                mask = self.can_repeat[document_ids] & (batch.ids >= 0)
                mask &= hashes // range_width == pass_index
                hash_arrays.append(hashes[mask])
                rank_arrays.append(self._get_ranks(document_ids[mask]).astype(np.int32))
            parts.append(_find_repeats(np.concatenate(hash_arrays), np.concatenate(rank_arrays)))
        return _Repeats._make(map(np.concatenate, zip(*parts, strict=True)))

    def _apply_repeats(
        self,
        repeats: _Repeats,
        hashes: NDArray[np.uint64],
        document_ids: NDArray[np.integer],
        rows: NDArray[np.int64],
    ) -> PassageWeights:
        """Weigh all tokens, of which only those at `rows` can be copies."""
        cluster_ids = self.cluster_ids[document_ids]
        weights = (cluster_ids >= 0).astype(np.float64)
        copy_rows, indices = _find_members(repeats.hashes, hashes[rows])
        weights[rows[copy_rows]] = 1 / repeats.copy_counts[indices]
        cluster_ids[rows[copy_rows]] = self.clusters_by_rank[repeats.ranks[indices]]
        return PassageWeights(weights=weights, cluster_ids=cluster_ids)


def _find_repeats(hashes: NDArray[np.uint64], ranks: NDArray[np.integer]) -> _Repeats:
    ordered = np.sort(hashes)
    repeated, extra_counts = np.unique(ordered[1:][ordered[1:] == ordered[:-1]], return_counts=True)
    rows, indices = _find_members(repeated, hashes)
    min_ranks = np.full(len(repeated), np.iinfo(np.int64).max)
    np.minimum.at(min_ranks, indices, ranks[rows].astype(np.int64))
    return _Repeats(hashes=repeated, copy_counts=extra_counts + 1, ranks=min_ranks)


def _find_members(
    sorted_hashes: NDArray[np.uint64], queries: NDArray[np.uint64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the rows of `queries` that are in `sorted_hashes`, and their indices there."""
    # A bit filter spares most queries the binary search.
    slot_mask = np.uint64((8 << len(sorted_hashes).bit_length()) - 1)
    is_occupied = np.zeros(int(slot_mask) + 1, bool)
    is_occupied[(sorted_hashes & slot_mask).view(np.int64)] = True
    rows = np.flatnonzero(is_occupied[(queries & slot_mask).view(np.int64)])
    indices = sorted_hashes.searchsorted(queries[rows])
    is_member = sorted_hashes.take(indices, mode="clip") == queries[rows]
    return rows[is_member], indices[is_member]
