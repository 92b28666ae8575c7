"""Select the sentences and context words that characterize sets of occurrences."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.snippets import Snippet, extract_snippets
from wordvane.corpus_analysis.context_embeddings import CHUNK_SIZE, ContextEmbedder
from wordvane.corpus_analysis.occurrences import PADDING_ID, Occurrences
from wordvane.numerics.dense import normalize_rows
from wordvane.numerics.topk import select_top_k
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.batching import make_slices
from wordvane.utils.jit import kernel
from wordvane.vectors.neighbors import Neighbor, Neighbors

# Less frequent words have noisy vectors.
_MIN_NEIGHBOR_COUNT = 10
_INVERSE_GOLDEN_RATIO = 0.6180339887498949


def hash_positions(positions: NDArray[np.int64]) -> NDArray[np.float64]:
    """Map corpus positions to numbers that are evenly spread from 0 to 1, for sampling."""
    return np.asarray((positions * _INVERSE_GOLDEN_RATIO) % 1)


def get_sample_mask(
    positions: NDArray[np.int64], set_ids: NDArray[np.int64], max_size: int
) -> NDArray[np.bool_]:
    """Return a mask that keeps about `max_size` occurrences of each larger set.

    A hash of the corpus position decides, so a sample does not depend on the other sets.
    """
    return np.asarray(hash_positions(positions) * np.bincount(set_ids)[set_ids] < max_size)


def sample_occurrences(
    occurrences: Occurrences, set_ids: NDArray[np.int64], max_size: int
) -> tuple[Occurrences, NDArray[np.int64]]:
    """Return the occurrences that `get_sample_mask` keeps, with their set ids."""
    keep_mask = get_sample_mask(occurrences.positions, set_ids, max_size)
    return occurrences.select(keep_mask), set_ids[keep_mask]


@dataclass(frozen=True, kw_only=True)
class ExampleSelector:
    """Sets of occurrences, each with a direction in which to search for examples.

    Attributes:
        embedder: The source of the context embeddings.
        occurrences: The occurrences of all sets.
        set_ids: An index into `directions` for each occurrence.
        directions: Of shape (set_count, dimensions).
        lengths: The number of tokens of each occurrence, or None if each is one.
    """

    embedder: ContextEmbedder
    occurrences: Occurrences
    set_ids: NDArray[np.int64]
    directions: NDArray[np.floating]
    lengths: NDArray[np.int64] | None = None

    def find_nearest_words(self, topn: int) -> list[Neighbors]:
        """Find the context words of each set that are most similar to its direction."""
        corpus, neighbor_lists = self.embedder.corpus, []
        for set_id, direction in enumerate(normalize_rows(self.directions)):
            word_ids = np.setdiff1d(self.occurrences.windows[self.set_ids == set_id], PADDING_ID)
            word_ids = word_ids[~self.embedder.function_word_mask[word_ids]]
            is_frequent = corpus.word_counts[word_ids] >= _MIN_NEIGHBOR_COUNT
            if is_frequent.sum() >= topn:
                word_ids = word_ids[is_frequent]
            cosines = np.vecdot(self.embedder.word_embeddings[word_ids], direction)
            indices, scores = select_top_k(cosines, min(topn, len(word_ids)))
            words = corpus.vocabulary.words_at(word_ids[indices].tolist())
            neighbor_lists.append(Neighbors(map(Neighbor, words, scores.tolist(), strict=True)))
        return neighbor_lists

    def find_typical_rows(self, topn: int) -> NDArray[np.int64]:
        """Find the occurrences of each set furthest along its direction, one per document."""
        corpus, occurrences, set_ids = self.embedder.corpus, self.occurrences, self.set_ids
        scores = np.zeros(len(set_ids))
        for chunk in make_slices(len(set_ids), CHUNK_SIZE):
            embeddings = self.embedder.embed_windows(occurrences.windows[chunk])
            scores[chunk] = np.vecdot(embeddings, self.directions[set_ids[chunk]])
        # A short context can score highly by chance, and is a poor example.
        scores *= np.sqrt((occurrences.windows >= 0).sum(axis=1))
        order = np.argsort(-scores, kind="stable")
        order = order[np.argsort(set_ids[order], kind="stable")]
        keys = set_ids[order] * len(corpus.documents) + occurrences.document_ids[order]
        _, first_indices = np.unique(keys, return_index=True)
        return _take_first_per_set(order[np.sort(first_indices)], set_ids, topn)

    def find_typical_sentences(self, topn: int) -> list[list[Snippet]]:
        """Read the sentences of each set's `find_typical_rows`."""
        corpus, occurrences, set_ids = self.embedder.corpus, self.occurrences, self.set_ids
        selected = self.find_typical_rows(topn)
        lengths = None if self.lengths is None else self.lengths[selected]
        snippets = extract_snippets(corpus, occurrences.positions[selected], lengths=lengths)
        snippet_lists: list[list[Snippet]] = [[] for _ in self.directions]
        for set_id, snippet in zip(set_ids[selected], snippets, strict=True):
            snippet_lists[set_id].append(snippet)
        return snippet_lists

    def find_distinctive_words(self, topn: int, *, sets_per_word: int) -> list[list[str]]:
        """Find the context words that contribute most to each set's direction.

        Each `sets_per_word` consecutive sets belong to one target word. A context word is weighted
        by the excess of its mean weight in a set over the mean of that target word's sets.
        """
        embedder = self.embedder
        # A repeated passage counts once, or boilerplate would supply the words.
        keys = self.occurrences.passage_hashes + self.set_ids.astype(np.uint64)
        _, rows = np.unique(keys, return_index=True)
        rows = rows[np.argsort(self.set_ids[rows], kind="stable")]
        set_sizes = np.bincount(self.set_ids[rows], minlength=len(self.directions))
        word_ids, word_offsets = _rank_context_words(
            windows=self.occurrences.windows[rows],
            set_offsets=compute_offsets(set_sizes),
            sets_per_word=sets_per_word,
            word_weights=embedder.word_weights * ~embedder.function_word_mask,
            slot_weights=embedder.slot_weights,
            word_embeddings=embedder.word_embeddings,
            directions=self.directions.astype(np.float32),
            topn=min(topn, len(embedder.word_weights)),
        )
        words = list(embedder.corpus.vocabulary.words_at(word_ids.tolist()))
        return [words[start:stop] for start, stop in itertools.pairwise(word_offsets.tolist())]


@kernel
def _rank_context_words(
    windows: NDArray[np.int32],
    set_offsets: NDArray[np.int64],
    sets_per_word: int,
    word_weights: NDArray[np.float32],
    slot_weights: NDArray[np.float32],
    word_embeddings: NDArray[np.float32],
    directions: NDArray[np.float32],
    topn: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the ids of each set's `topn` distinctive words, and the start of each set in them."""
    set_count = len(directions)
    word_ids, scores = np.empty(windows.size, np.int64), np.empty(windows.size)
    word_offsets = np.zeros(set_count + 1, np.int64)
    totals, means = np.zeros(len(word_weights)), np.zeros(len(word_weights))

    def add_mean_weights(set_id: int, sums: NDArray[np.float64]) -> None:
        start, stop = set_offsets[set_id], set_offsets[set_id + 1]
        for row in range(start, stop):
            for slot in range(windows.shape[1]):
                word_id = windows[row, slot]
                if word_id >= 0:
                    sums[word_id] += word_weights[word_id] * slot_weights[slot] / (stop - start)

    for first_set in range(0, set_count, sets_per_word):
        last_set, nonempty_count = first_set + sets_per_word, 0
        for set_id in range(first_set, last_set):
            add_mean_weights(set_id, totals)
            nonempty_count += set_offsets[set_id + 1] > set_offsets[set_id]
        for set_id in range(first_set, last_set):
            add_mean_weights(set_id, means)
            start = stop = word_offsets[set_id]
            for word_id in windows[set_offsets[set_id] : set_offsets[set_id + 1]].ravel():
                if word_id < 0:
                    continue
                excess = means[word_id] - totals[word_id] / nonempty_count
                means[word_id] = 0  # so that its later occurrences have no excess
                if excess <= 0:
                    continue
                projection = np.float32(0)
                for dimension in range(directions.shape[1]):
                    projection += (
                        word_embeddings[word_id, dimension] * directions[set_id, dimension]
                    )
                score = excess * projection
                is_full = stop - start == topn
                if score <= (scores[stop - 1] if is_full else 0):
                    continue
                stop += not is_full
                index = stop - 1
                while index > start and scores[index - 1] < score:
                    word_ids[index], scores[index] = word_ids[index - 1], scores[index - 1]
                    index -= 1
                word_ids[index], scores[index] = word_id, score
            word_offsets[set_id + 1] = stop
        for word_id in windows[set_offsets[first_set] : set_offsets[last_set]].ravel():
            if word_id >= 0:
                totals[word_id] = 0
    return word_ids[: word_offsets[-1]], word_offsets


def _take_first_per_set(
    order: NDArray[np.int64], set_ids: NDArray[np.integer], count: int
) -> NDArray[np.int64]:
    """Keep the first `count` indices of each set from `order`, which is sorted by set."""
    sorted_ids = set_ids[order]
    ranks = np.arange(len(order)) - np.searchsorted(sorted_ids, sorted_ids)
    return np.asarray(order[ranks < count])
