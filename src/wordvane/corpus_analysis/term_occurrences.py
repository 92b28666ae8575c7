"""The context windows of terms, which may pool several words or span several tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.passages import hash_passages_at
from wordvane.corpus.snippets import Snippet
from wordvane.corpus.terms import Term, TermSpans
from wordvane.corpus_analysis.context_embeddings import (
    CHUNK_SIZE,
    WORK_BYTES_PER_OCCURRENCE,
    ContextEmbedder,
)
from wordvane.corpus_analysis.examples import ExampleSelector, sample_occurrences
from wordvane.corpus_analysis.occurrences import (
    MAX_OCCURRENCES,
    PADDING_ID,
    Occurrences,
    get_bytes_per_occurrence,
)
from wordvane.exceptions import Option, SettingError
from wordvane.utils.batching import make_slices
from wordvane.vectors.neighbors import Neighbors

# The approximate number of occurrences in each set that are searched for examples.
_EXAMPLE_SAMPLE_SIZE = 2000
_SENTENCE_COUNT = 3


def find_term_occurrences(
    embedder: ContextEmbedder, terms: Sequence[Term], included_mask: NDArray[np.bool_]
) -> Occurrences:
    """Find the occurrences of `terms` in the included documents, omitting those with no context.

    `word_indices` indexes `terms`, `word_ids` has one token id of each term, and `positions` has
    the first token of each occurrence.
    """
    bytes_each = WORK_BYTES_PER_OCCURRENCE + 3 * get_bytes_per_occurrence(embedder.window)
    required_bytes = sum(min(term.count, MAX_OCCURRENCES) for term in terms) * bytes_each
    required_bytes += 24 * CHUNK_SIZE * embedder.dimensions
    embedder.executor.reserve_memory("the word's occurrences", required_bytes)
    span_lists = [term.find_spans(MAX_OCCURRENCES) for term in terms]
    term_indices = np.repeat(np.arange(len(terms)), [len(spans.positions) for spans in span_lists])
    spans = TermSpans.concatenate(span_lists)
    windows, first_ids = gather_windows(embedder.corpus, spans, embedder.window)
    word_ids = first_ids[term_indices.searchsorted(np.arange(len(terms)))].astype(np.int64)
    for index, term in enumerate(terms):
        context_mask = np.append(embedder.has_vector, False)  # the last entry is for padding
        if not embedder.includes_target:
            context_mask[term.word_ids] = False
        term_windows = windows[slice(*term_indices.searchsorted([index, index + 1]))]
        term_windows[~context_mask[term_windows]] = PADDING_ID
    occurrences = Occurrences(
        word_ids=word_ids,
        word_indices=term_indices,
        positions=spans.positions,
        document_ids=spans.document_ids.astype(np.int32),
        windows=windows,
        passage_hashes=hash_passages_at(embedder.corpus, spans.positions),
    )
    return occurrences.select(included_mask[spans.document_ids] & (windows >= 0).any(axis=1))


def make_no_context_error(term: Term, window: int) -> SettingError:
    """Create the error for a term of which `find_term_occurrences` found nothing."""
    return SettingError(
        f"word {term.name!r} has no occurrence with an in-vocabulary context word within ",
        Option("window", window),
        " in the included documents",
    )


def describe_occurrence_sets(
    embedder: ContextEmbedder,
    term: Term,
    occurrences: Occurrences,
    set_ids: NDArray[np.int64],
    directions: NDArray[np.floating],
    topn: int,
) -> tuple[list[Neighbors], list[list[Snippet]]]:
    """Find each set's `topn` context words and typical sentences, along its row of `directions`."""
    sample, sample_set_ids = sample_occurrences(occurrences, set_ids, _EXAMPLE_SAMPLE_SIZE)
    selector = ExampleSelector(
        embedder=embedder,
        occurrences=sample,
        set_ids=sample_set_ids,
        directions=directions,
        lengths=term.get_lengths(sample.positions),
    )
    return selector.find_nearest_words(topn), selector.find_typical_sentences(_SENTENCE_COUNT)


def gather_windows(
    corpus: Corpus, spans: TermSpans, window: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the ids around each span within its sentence, and the id of its first token."""
    windows = np.full((len(spans.positions), 2 * window), PADDING_ID, np.int32)
    first_ids = np.zeros(len(windows), np.int32)
    stops = spans.positions + spans.lengths
    offsets = np.r_[-window:0, 0:window]
    # A long sentence may continue in the next partition, so each fills the slots that it holds.
    for batch in corpus.iter_sentence_batches():
        start, stop = batch.start_position, batch.start_position + len(batch.ids)
        nearby_rows = np.flatnonzero((stops + window > start) & (spans.positions - window < stop))
        for chunk in make_slices(len(nearby_rows) if len(batch.ids) else 0, CHUNK_SIZE):
            rows = nearby_rows[chunk]
            anchors = np.where(offsets < 0, spans.positions[rows, None], stops[rows, None])
            indices = anchors + offsets - start
            is_inside = (indices >= 0) & (indices < len(batch.ids))
            windows[rows] = np.where(is_inside, batch.ids.take(indices, mode="clip"), windows[rows])
        is_inside = (spans.positions >= start) & (spans.positions < stop)
        first_ids[is_inside] = batch.ids[spans.positions[is_inside] - start]
    for side in (windows[:, window - 1 :: -1], windows[:, window:]):
        side[np.logical_or.accumulate(side < 0, axis=1)] = PADDING_ID
    return windows, first_ids
