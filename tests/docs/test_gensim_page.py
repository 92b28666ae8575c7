"""The rows of docs/gensim.md that promise gensim's own results, each beside gensim."""

import numpy as np
import pytest

import wordvane

FIRST_TOKENS, SECOND_TOKENS = ["w1", "w2", "w2", "w3"], ["w4", "w1", "w9"]


def get_scores(pairs):
    return [score for _, score in pairs]


ROWS = {
    "getitem": (lambda kv: kv[FIRST_TOKENS], lambda v: v[FIRST_TOKENS]),
    "distance": (lambda kv: kv.distance("w1", "w2"), lambda v: v.distance("w1", "w2")),
    "key_to_index": (lambda kv: kv.key_to_index["w7"], lambda v: v.vocabulary.row("w7")),
    "similar_by_vector": (
        lambda kv: get_scores(kv.similar_by_vector(kv["w1"], restrict_vocab=30)),
        lambda v: get_scores(v.most_similar(v["w1"], within=30)),
    ),
    "most_similar_to_given": (
        lambda kv: kv.get_index(kv.most_similar_to_given("w0", SECOND_TOKENS)),
        lambda v: v.vocabulary.row(v.most_similar("w0", within=SECOND_TOKENS, topn=1)[0].word),
    ),
    "get_normed_vectors": (lambda kv: kv.get_normed_vectors(), lambda v: v.normalized().matrix),
    "vectors_for_all": (
        lambda kv: kv.vectors_for_all([*FIRST_TOKENS, "absent"]).vectors,
        lambda v: v.subset([*FIRST_TOKENS, "absent"], skip_unknown=True).matrix,
    ),
    "get_mean_vector": (
        lambda kv: kv.get_mean_vector([*FIRST_TOKENS, "absent"]),
        lambda v: wordvane.text_vectors(v, [[*FIRST_TOKENS, "absent"]], method="mean")[0],
    ),
    "n_similarity": (
        lambda kv: kv.n_similarity(FIRST_TOKENS, SECOND_TOKENS),
        lambda v: v.similarity(
            *wordvane.text_vectors(
                v, [FIRST_TOKENS, SECOND_TOKENS], method="mean", unit_words=False
            )
        ),
    ),
}


@pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")
@pytest.mark.parametrize("row", ROWS)
def test_documented_equivalent_matches_gensim(row, make_random_vectors, to_gensim):
    call_gensim, call_wordvane = ROWS[row]
    vectors = make_random_vectors()
    np.testing.assert_allclose(
        call_wordvane(vectors), call_gensim(to_gensim(vectors)), rtol=1e-5, atol=1e-6
    )
