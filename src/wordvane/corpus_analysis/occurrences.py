"""Find the occurrences of words in a corpus, with their context windows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.passages import PASSAGE_LENGTH, hash_passage
from wordvane.utils.arrays import as_readonly, compute_offsets
from wordvane.utils.jit import kernel

PADDING_ID = -1
# More occurrences of one word add little precision, and would exceed a modest memory limit.
MAX_OCCURRENCES = 300_000
# The columns of the table that samples each word's occurrences at even steps. Each occurrence
# adds the sample size to the accumulator, and is sampled whenever that reaches the frequency.
_ACCUMULATOR, _SAMPLE_SIZE, _FREQUENCY = range(3)


class Occurrences(NamedTuple):
    """The occurrences of some words, ordered by word and then by corpus position.

    Attributes:
        word_ids: The vocabulary id of each word.
        word_indices: An index into `word_ids` for each occurrence.
        positions: The token position of each occurrence in the corpus.
        document_ids: The document of each occurrence.
        windows: The word ids before and after each occurrence, of shape
            (occurrence_count, 2 * window), with `PADDING_ID` for absent or excluded words.
        passage_hashes: Equal for occurrences in copies of one passage.
    """

    word_ids: NDArray[np.int64]
    word_indices: NDArray[np.int64]
    positions: NDArray[np.int64]
    document_ids: NDArray[np.int32]
    windows: NDArray[np.int32]
    passage_hashes: NDArray[np.uint64]

    def select(self, mask: NDArray[np.bool_ | np.integer]) -> Occurrences:
        """Return the occurrences that a mask or an array of indices selects."""
        return Occurrences(
            word_ids=self.word_ids,
            word_indices=self.word_indices[mask],
            positions=self.positions[mask],
            document_ids=self.document_ids[mask],
            windows=self.windows[mask],
            passage_hashes=self.passage_hashes[mask],
        )


class _OverlappingBatch(NamedTuple):
    """A batch of sentences, prefixed with the end of a sentence that the previous batch split.

    Attributes:
        ids: The token ids.
        offsets: The start of each sentence in `ids`, and the end of the last.
        document_ids: The document of each sentence.
        start_position: The corpus position of `ids[0]`.
        scan_start: The first index to scan. Earlier tokens are only context.
        scan_stop: The end of the scan. Later tokens are scanned with the next batch.
    """

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    document_ids: NDArray[np.integer]
    start_position: int
    scan_start: int
    scan_stop: int


def get_bytes_per_occurrence(window: int) -> int:
    """Return the size of one occurrence's position, document id, passage hash and window."""
    return 20 + 8 * window


def compute_sample_sizes(corpus: Corpus, max_size: int = MAX_OCCURRENCES) -> NDArray[np.int64]:
    """Compute the number of occurrences of each word that `find_occurrences` samples."""
    return np.asarray(np.minimum(corpus.word_counts, max_size))


def find_occurrences(
    corpus: Corpus,
    word_chunks: list[NDArray[np.int64]],
    *,
    window: int,
    context_mask: NDArray[np.bool_],
    included_mask: NDArray[np.bool_],
    include_target: bool,
    max_sample_size: int = MAX_OCCURRENCES,
) -> Iterator[Occurrences]:
    """Find occurrences in one pass over the corpus, omitting those with an empty context.

    Args:
        corpus: The corpus to scan.
        word_chunks: Disjoint arrays of word ids. One `Occurrences` is yielded for each.
        window: The number of context words on each side.
        context_mask: Whether each word of the vocabulary may appear in a window.
        included_mask: Whether each document is scanned.
        include_target: Whether a word may appear in its own windows.
        max_sample_size: The number of occurrences to sample of a more frequent word.
    """
    word_ids = np.concatenate(word_chunks)
    sample_sizes = compute_sample_sizes(corpus, max_sample_size)
    sampling = np.zeros((len(sample_sizes), 3), np.int64)
    sampling[:, _SAMPLE_SIZE] = sample_sizes
    sampling[:, _FREQUENCY] = corpus.word_counts
    offsets = compute_offsets(sample_sizes[word_ids])
    first_rows = np.full(len(corpus.vocabulary), -1)
    first_rows[word_ids] = offsets[:-1]
    next_rows = first_rows.copy()
    positions = np.empty(offsets[-1], np.int64)
    document_ids = np.empty(offsets[-1], np.int32)
    windows = np.empty((offsets[-1], 2 * window), np.int32)
    passage_hashes = np.empty(offsets[-1], np.uint64)
    for batch in _iter_overlapping_batches(corpus, max(window, PASSAGE_LENGTH)):
        _collect_occurrences(
            ids=batch.ids,
            offsets=batch.offsets,
            sentence_documents=batch.document_ids,
            start_position=batch.start_position,
            scan_start=batch.scan_start,
            scan_stop=batch.scan_stop,
            context_mask=as_readonly(context_mask),
            included_mask=as_readonly(included_mask),
            include_target=include_target,
            sampling=sampling,
            next_rows=next_rows,
            positions=positions,
            document_ids=document_ids,
            windows=windows,
            passage_hashes=passage_hashes,
        )
    for chunk in word_chunks:
        counts = next_rows[chunk] - first_rows[chunk]
        word_indices = np.repeat(np.arange(len(chunk)), counts)
        row_shifts = first_rows[chunk] - compute_offsets(counts)[:-1]
        rows = np.arange(len(word_indices)) + row_shifts[word_indices]
        yield Occurrences(
            word_ids=chunk,
            word_indices=word_indices,
            positions=positions[rows],
            document_ids=document_ids[rows],
            windows=windows[rows],
            passage_hashes=passage_hashes[rows],
        )


def _iter_overlapping_batches(corpus: Corpus, window: int) -> Iterator[_OverlappingBatch]:
    """Yield batches that overlap, so that windows do not depend on the batch boundaries."""
    overlap, deferred_count = np.zeros(0, np.int32), 0
    for batch in corpus.iter_sentence_batches():
        if not len(batch.ids):
            continue
        ids = np.concatenate([overlap, batch.ids])
        offsets = batch.offsets + np.int64(len(overlap))
        offsets[0] = 0
        start_position = batch.start_position - len(overlap)
        scan_start = len(overlap) - deferred_count
        ends_mid_sentence = ids[-1] >= 0
        overlap = ids[offsets[-2] :][-2 * window :] if ends_mid_sentence else ids[:0]
        deferred_count = min(window, len(overlap))
        yield _OverlappingBatch(
            ids=ids,
            offsets=offsets,
            document_ids=as_readonly(batch.document_ids),
            start_position=start_position,
            scan_start=scan_start,
            scan_stop=len(ids) - deferred_count,
        )


@kernel
def _collect_occurrences(
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    sentence_documents: NDArray[np.integer],
    start_position: int,
    scan_start: int,
    scan_stop: int,
    context_mask: NDArray[np.bool_],
    included_mask: NDArray[np.bool_],
    include_target: bool,
    sampling: NDArray[np.int64],
    next_rows: NDArray[np.int64],
    positions: NDArray[np.int64],
    document_ids: NDArray[np.int32],
    windows: NDArray[np.int32],
    passage_hashes: NDArray[np.uint64],
) -> None:
    """Write each sampled occurrence of a word to row `next_rows[word]`, unless that is -1."""
    window = windows.shape[1] // 2
    for sentence in range(len(sentence_documents)):
        document = sentence_documents[sentence]
        if not included_mask[document]:
            continue
        start, stop = offsets[sentence], offsets[sentence + 1]
        for index in range(max(start, scan_start), min(stop, scan_stop)):
            word = ids[index]
            if word < 0 or next_rows[word] < 0:
                continue
            sampling[word, _ACCUMULATOR] += sampling[word, _SAMPLE_SIZE]
            if sampling[word, _ACCUMULATOR] < sampling[word, _FREQUENCY]:
                continue
            sampling[word, _ACCUMULATOR] -= sampling[word, _FREQUENCY]
            row, context_count = next_rows[word], 0
            for slot in range(2 * window):
                context_index = index + slot - window + (slot >= window)
                context = ids[context_index] if start <= context_index < stop else PADDING_ID
                is_valid = (
                    context >= 0 and context_mask[context] and (include_target or context != word)
                )
                windows[row, slot] = context if is_valid else PADDING_ID
                context_count += is_valid
            if context_count:
                positions[row] = start_position + index
                document_ids[row] = document
                passage_hashes[row] = hash_passage(ids, index)
                next_rows[word] += 1
