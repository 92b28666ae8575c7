import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import wordvane
from tests.text_embedding.helpers import make_token_lists


def test_wmd_matches_optimal_assignment(make_random_vectors):
    pytest.importorskip("ot")
    vectors = make_random_vectors()
    first, second = vectors.words[:9], vectors.words[6:15]
    costs = cdist(vectors[first], vectors[second])
    actual = wordvane.wmd(vectors, " ".join(first), second, unit_words=False)
    assert actual == pytest.approx(costs[linear_sum_assignment(costs)].mean())
    assert wordvane.wmd(vectors, first, first[::-1]) == 0
    with pytest.warns(wordvane.WordvaneWarning, match="infinite"):
        assert wordvane.wmd(vectors, "w1", "nope") == np.inf


def test_wmd_matrix_matches_gensim(make_random_vectors, to_gensim):
    pytest.importorskip("ot")
    vectors, texts = make_random_vectors(), make_token_lists(6)
    gensim_vectors = to_gensim(vectors)
    expected = np.array([[gensim_vectors.wmdistance(a, b) for b in texts] for a in texts])
    np.testing.assert_allclose(wordvane.wmd_matrix(vectors, texts), expected, atol=1e-6)
    np.testing.assert_allclose(
        wordvane.wmd_matrix(vectors, texts[:2], texts), expected[:2], atol=1e-6
    )
