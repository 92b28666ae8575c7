import numpy as np

from wordvane.corpus_analysis.context_embeddings import ContextEmbedder, prepare_inputs
from wordvane.corpus_analysis.examples import ExampleSelector


def test_find_distinctive_words_matches_dense_computation(corpus, topic_vectors):
    rng = np.random.default_rng(0)
    embedder = ContextEmbedder(prepare_inputs(corpus, topic_vectors, 0, {}), 5)
    word_ids = np.array([corpus.vocabulary.row(word) for word in ("split", "moved")])
    [occurrences] = embedder.find_occurrences([word_ids], np.ones(len(corpus.documents), bool))
    # The third set of each word is empty.
    set_ids = 3 * occurrences.word_indices + rng.integers(2, size=len(occurrences.positions))
    directions = rng.normal(size=(6, embedder.dimensions))
    selector = ExampleSelector(
        embedder=embedder, occurrences=occurrences, set_ids=set_ids, directions=directions
    )

    means = np.zeros((6, len(corpus.words)))
    for set_id, window in zip(set_ids, occurrences.windows, strict=True):
        weights = embedder.word_weights[window] * embedder.slot_weights * (window >= 0)
        np.add.at(means[set_id], window, weights / np.count_nonzero(set_ids == set_id))
    baselines = np.repeat(means.reshape(2, 3, -1).sum(axis=1) / 2, 3, axis=0)
    scores = np.maximum(means - baselines, 0) * (directions @ embedder.word_embeddings.T)
    expected = [[corpus.words[i] for i in np.argsort(-row)[:5] if row[i] > 0] for row in scores]
    assert list(map(len, expected)) == [5, 5, 0] * 2
    assert selector.find_distinctive_words(5, sets_per_word=3) == expected
