import numpy as np

import wordvane
from wordvane.corpus_analysis.group_counts import compute_group_z_scores


def test_compute_group_z_scores_standardizes_counts_of_included_documents():
    corpus = wordvane.read_corpus(["a a a b", "a b b b b b", "a a"])
    keyness = compute_group_z_scores(corpus, np.array([0, 1, -1]), 2)
    row = corpus.vocabulary.row("a")
    assert keyness.counts[row].tolist() == [3, 1]
    np.testing.assert_allclose(keyness.token_fractions, [0.4, 0.6])
    # The expected counts are 1.6 and 2.4, and the regularized variance is 4 * 0.4 * 0.6 + 1.
    np.testing.assert_allclose(keyness.z_scores[row], [1, -1])
