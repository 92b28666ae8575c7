import itertools

import numpy as np
import pytest
from scipy import stats

import wordvane
from wordvane.vectors.subwords import Subwords


def make_word_sets(*sizes):
    words = (f"w{i}" for i in itertools.count())
    return [list(itertools.islice(words, size)) for size in sizes]


def compute_association(vectors, word, a, b):
    return np.subtract(
        *(np.mean([vectors.similarity(word, w) for w in word_set]) for word_set in (a, b))
    )


@pytest.mark.parametrize("sizes", [(5, 5, 4, 4), (3, 6, 1, 7)])
def test_weat_matches_definition(make_random_vectors, sizes):
    vectors = make_random_vectors()
    x, y, a, b = make_word_sets(*sizes)
    x_scores, y_scores = (
        [compute_association(vectors, word, a, b) for word in word_set] for word_set in (x, y)
    )
    sums = [sum(split) for split in itertools.combinations(x_scores + y_scores, len(x))]
    result = wordvane.weat(vectors, x, y, a, b)
    assert result.statistic == pytest.approx(sum(x_scores) - sum(y_scores))
    assert result.effect_size == pytest.approx(
        (np.mean(x_scores) - np.mean(y_scores)) / np.std(x_scores + y_scores)
    )
    assert result.p_value == pytest.approx(np.mean(np.array(sums) >= sum(x_scores) - 1e-12))
    assert result.exact


def test_weat_sampled_p_value_is_seeded_and_accurate(make_random_vectors):
    vectors, word_sets = make_random_vectors(), make_word_sets(8, 8, 4, 4)
    exact, sampled = (
        wordvane.weat(vectors, *word_sets),
        wordvane.weat(vectors, *word_sets, permutations=3000),
    )
    assert (exact.exact, sampled.exact) == (True, False)
    assert sampled.p_value == pytest.approx(exact.p_value, abs=0.03)
    assert sampled == wordvane.weat(vectors, *word_sets, permutations=3000)


def test_weat_matches_wefe(make_random_vectors, to_gensim):
    metrics = pytest.importorskip("wefe.metrics")
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    vectors, word_sets = make_random_vectors(), make_word_sets(8, 8, 5, 6)
    model = WordEmbeddingModel(to_gensim(vectors), "random")
    expected = metrics.WEAT().run_query(Query(word_sets[:2], word_sets[2:]), model)
    result = wordvane.weat(vectors, *word_sets)
    assert result.statistic == pytest.approx(expected["weat"], abs=1e-6)
    assert result.effect_size == pytest.approx(expected["effect_size"], abs=1e-6)


def test_weat_skips_unknown_words_and_rejects_invalid_sets(make_random_vectors):
    vectors, (x, y, a, b) = make_random_vectors(), make_word_sets(3, 3, 2, 2)
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        result = wordvane.weat(vectors, [*x, "nope", x[0]], y, a, b)
    assert result == wordvane.weat(vectors, x, y, a, b)._replace(missing=("nope",))
    with pytest.raises(wordvane.SettingError, match="in both x and y"):
        wordvane.weat(vectors, x, x, a, b)
    with pytest.raises(wordvane.SettingError, match=r"b requires at least 1 .* got 0"):
        wordvane.weat(vectors, x, y, a, [])


def test_remove_direction_is_orthogonal_projection(subword_vectors):
    axes = [("w0", "w1"), ("w2", "w3"), ("w1", "w0")]
    normalized = subword_vectors.normalized()
    directions = np.array([normalized[b] - normalized[a] for a, b in axes[:2]], float)
    projector = np.eye(12) - np.linalg.pinv(directions) @ directions
    result = wordvane.remove_direction(subword_vectors, axes, keep=["w0"])
    np.testing.assert_array_equal(result["w0"], subword_vectors["w0"])
    words = [*subword_vectors.words[1:], "unseen"]
    np.testing.assert_allclose(result[words], subword_vectors[words] @ projector, atol=1e-5)


def test_remove_direction_and_rank_words_normalize_case():
    rng = np.random.default_rng(0)
    subwords = Subwords(rng.normal(size=(50, 4)).astype(np.float32), 3, 4, 50, lowercase=True)
    words = ["he", "she", "king", "nurse"]
    model = wordvane.Vectors(words, rng.normal(size=(4, 4)), subwords=subwords)
    debiased = wordvane.remove_direction(model, [("He", "She")], keep=["King"])
    assert np.array_equal(debiased["king"], model["king"])
    assert {word for word, _ in wordvane.rank_words(model, ("He", "She"))} == {"king", "nurse"}


def test_weat_deduplicates_word_forms(make_random_vectors):
    base_vectors, (x, y, a, b) = make_random_vectors(), make_word_sets(3, 3, 2, 2)
    config = wordvane.Tokenizer().record
    model = wordvane.Vectors(base_vectors.words, base_vectors.matrix, tokenizer_config=config)
    assert wordvane.weat(model, ["W0", *x], y, a, b) == wordvane.weat(base_vectors, x, y, a, b)
    with pytest.raises(wordvane.SettingError, match="in both x and y"):
        wordvane.weat(model, x, [*y, "W0"], a, b)


def test_weat_and_rank_words_mark_composed_words(subword_vectors):
    x, y, a, b = make_word_sets(3, 3, 2, 2)
    rows = wordvane.weat(subword_vectors, [*x, "unseen"], y, a, b).table()
    assert [(row["word"], row["set"]) for row in rows if row["composed"]] == [("unseen", "X")]
    assert wordvane.rank_words(subword_vectors, ("w0", "w1"), ["w2", "unseen"]).composed == (
        "unseen",
    )


def test_weat_interval_matches_jackknife(make_random_vectors):
    vectors, word_sets = make_random_vectors(), make_word_sets(5, 7, 4, 3)

    def compute_fisher_z(x, y, a, b):
        scores = [compute_association(vectors, word, a, b) for word in x + y]
        return np.arctanh(np.corrcoef(scores, [1] * len(x) + [0] * len(y))[0, 1])

    variance = 0
    for words in word_sets:
        replicates = [
            compute_fisher_z(*([w for w in word_set if w != omitted] for word_set in word_sets))
            for omitted in words
        ]
        variance += np.var(replicates) * (len(words) - 1)
    z_bounds = stats.norm.interval(0.95, compute_fisher_z(*word_sets), np.sqrt(variance))
    result = wordvane.weat(vectors, *word_sets)
    assert (result.low, result.high) == pytest.approx(
        np.tanh(z_bounds) * 12 / np.sqrt(35), abs=1e-5
    )
