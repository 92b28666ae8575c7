"""A sample of the contexts of all tokens, against which one term's contexts are compared."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.terms import TermSpans
from wordvane.corpus_analysis.context_embeddings import WORK_BYTES_PER_OCCURRENCE, ContextEmbedder
from wordvane.corpus_analysis.examples import hash_positions
from wordvane.corpus_analysis.occurrences import PADDING_ID, get_bytes_per_occurrence
from wordvane.corpus_analysis.term_occurrences import gather_windows


class Background(NamedTuple):
    """Sampled tokens of any word, with the same arrays as `Occurrences`."""

    positions: NDArray[np.int64]
    document_ids: NDArray[np.int64]
    windows: NDArray[np.int32]

    def exclude_near(self, positions: NDArray[np.int64], distance: int) -> Background:
        """Drop the tokens within `distance` of one of the ascending `positions`.

        Their contexts overlap those of the term, and so would carry its own signal.
        """
        starts = positions.searchsorted(self.positions - distance)
        stops = positions.searchsorted(self.positions + distance, "right")
        return Background(*(values[starts == stops] for values in self))


def sample_background(
    embedder: ContextEmbedder, stratum_ids: NDArray[np.int64], sample_size: int
) -> Background:
    """Sample about `sample_size` tokens, equally many from each stratum of documents.

    Args:
        embedder: The corpus and the window size.
        stratum_ids: The stratum of each document, or -1 to exclude it.
        sample_size: The maximum expected number of tokens.
    """
    corpus = embedder.corpus
    bytes_each = WORK_BYTES_PER_OCCURRENCE + 3 * get_bytes_per_occurrence(embedder.window)
    required_bytes = min(sample_size, corpus.tokens) * bytes_each
    embedder.executor.reserve_memory("the background contexts", required_bytes)
    token_counts = np.zeros(stratum_ids.max() + 2)  # the last entry is for excluded documents
    for batch in corpus.iter_sentence_batches():
        np.add.at(token_counts, stratum_ids[batch.document_ids], np.diff(batch.offsets))
    rates = sample_size / np.count_nonzero(token_counts[:-1]) / np.maximum(token_counts, 1)
    rates[-1] = 0
    parts = []
    for batch in corpus.iter_sentence_batches():
        document_ids = batch.get_token_document_ids()
        positions = batch.start_position + np.arange(len(batch.ids))
        mask = (hash_positions(positions) < rates[stratum_ids[document_ids]]) & (batch.ids >= 0)
        parts.append(TermSpans(positions, np.ones_like(positions), document_ids).select(mask))
    spans = TermSpans.concatenate(parts)
    windows, _ = gather_windows(corpus, spans, embedder.window)
    windows[~embedder.has_vector[windows]] = PADDING_ID
    has_context = (windows >= 0).any(axis=1)
    return Background(
        positions=spans.positions[has_context],
        document_ids=spans.document_ids[has_context],
        windows=windows[has_context],
    )
