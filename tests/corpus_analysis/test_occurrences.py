from types import SimpleNamespace

import numpy as np
import pytest

import wordvane
from wordvane.corpus.partitions import SentenceBatch
from wordvane.corpus_analysis.occurrences import find_occurrences


@pytest.mark.parametrize("batch_size", [1, 2, 7, 1000])
def test_find_occurrences_matches_brute_force_for_any_batch_size(batch_size):
    rng = np.random.default_rng(0)
    ids = np.append(rng.integers(-1, 12, 300), -1).astype(np.int32)
    sentence_ids = np.cumsum(ids < 0) - (ids < 0)
    document_ids = sentence_ids // 2

    def iter_sentence_batches():
        for start in range(0, len(ids), batch_size):
            batch = slice(start, start + batch_size)
            _, offsets = np.unique(sentence_ids[batch], return_index=True)
            yield SentenceBatch(
                ids=ids[batch],
                offsets=np.append(offsets, len(ids[batch])),
                document_ids=document_ids[batch][offsets],
                start_position=start,
            )

    def get_context_id(position, offset):
        index = position + offset
        in_sentence = 0 <= index < len(ids) and sentence_ids[index] == sentence_ids[position]
        return ids[index] if in_sentence and ids[index] > 3 and ids[index] != ids[position] else -1

    counts = np.bincount(ids[ids >= 0])
    corpus = SimpleNamespace(
        iter_sentence_batches=iter_sentence_batches, word_counts=counts, vocabulary=counts
    )
    _, occurrences = find_occurrences(
        corpus,
        [np.array([1]), np.array([5, 2])],
        window=3,
        context_mask=np.arange(12) > 3,
        included_mask=np.arange(99) != 2,
        include_target=False,
    )
    expected = []
    for word_index, word_id in enumerate([5, 2]):
        for position in np.flatnonzero((ids == word_id) & (document_ids != 2)):
            window = [get_context_id(position, offset) for offset in (-3, -2, -1, 1, 2, 3)]
            if max(window) >= 0:
                expected.append([word_index, position, document_ids[position], *window])
    columns = occurrences.word_indices, occurrences.positions, occurrences.document_ids
    assert np.column_stack([*columns, occurrences.windows]).tolist() == expected


def test_find_occurrences_samples_frequent_word_evenly():
    [occurrences] = find_occurrences(
        wordvane.read_corpus(["a b"] * 100),
        [np.array([0])],
        window=3,
        context_mask=np.ones(2, bool),
        included_mask=np.ones(100, bool),
        include_target=False,
        max_sample_size=25,
    )
    assert occurrences.document_ids.tolist() == list(range(3, 100, 4))
