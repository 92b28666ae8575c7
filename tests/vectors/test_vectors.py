import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import wordvane
from wordvane import SettingError, Vectors


def make_vectors(words=500, dimensions=24, seed=0, offset=0):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(words, dimensions)) * rng.uniform(0.2, 5, (words, 1)) + offset
    return Vectors([f"w{row}" for row in range(words)], matrix)


@pytest.fixture(scope="module")
def vectors():
    return make_vectors()


@pytest.fixture(scope="module")
def gensim_vectors(vectors):
    keyed_vectors = pytest.importorskip("gensim.models").KeyedVectors(vectors.dimensions)
    keyed_vectors.add_vectors(list(vectors.words), np.array(vectors.matrix))
    return keyed_vectors


def assert_neighbors_equal(actual, expected):
    assert [word for word, _ in actual] == [word for word, _ in expected]
    np.testing.assert_allclose([s for _, s in actual], [s for _, s in expected], rtol=1e-5)


def test_vectors_immutable_and_unscaled():
    source = np.array([[3, 4], [0, 2]], np.float32)
    vectors = Vectors(["a", "b"], source)
    source[0, 0] = 99
    assert vectors["a"].tolist() == [3, 4]
    with pytest.raises(ValueError, match="read-only"):
        vectors["a"][0] = 1
    with pytest.raises(AttributeError):
        vectors.matrix = source
    assert not pickle.loads(pickle.dumps(vectors)).matrix.flags.writeable


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a", "a"], [[1], [2]], "distinct"),
        (["a", "b"], [[1]], "shape"),
        (["a", "b"], [[1], [np.nan]], "'b' contains NaN"),
        (["a", "b"], [[1], [1e60]], "too large"),
        (["a", 2], [[1], [2]], "string"),
        (["a", "b"], [[1], [2, 3]], "matrix"),
        (None, [[1]], "list of strings"),
        ([], np.zeros((0, 3)), "at least one"),
    ],
)
def test_vectors_rejects_invalid_input(words, matrix, message):
    with pytest.raises(SettingError, match=message):
        Vectors(words, matrix)


def test_most_similar_matches_gensim(vectors, gensim_vectors):
    array = 3 * np.array(vectors["w9"])
    for positive, negative in [
        ("w1", None),
        (["w1", "w2"], ["w3"]),
        ([array, "w2"], None),
        (array, "w4"),
        ([("w1", 2.0), ("w2", -0.5)], [("w3", 0.7), "w4"]),
    ]:
        assert_neighbors_equal(
            vectors.most_similar(positive, negative),
            gensim_vectors.most_similar(positive, negative),
        )
    assert vectors.most_similar({"w1": 2, "w2": -1}) == vectors.most_similar([("w1", 2)], "w2")
    assert_neighbors_equal(
        vectors.most_similar("w1", within=50), gensim_vectors.most_similar("w1", restrict_vocab=50)
    )


def test_analogy_and_doesnt_match_match_gensim(vectors, gensim_vectors):
    for a, b, c in np.random.default_rng(0).permutation(vectors.words)[:30].reshape(10, 3).tolist():
        assert_neighbors_equal(
            vectors.analogy(a, b, c, topn=5), gensim_vectors.most_similar([b, c], [a], topn=5)
        )
        assert_neighbors_equal(
            vectors.analogy(a, b, c, rule="mul", topn=5),
            gensim_vectors.most_similar_cosmul([b, c], [a], topn=5),
        )
        raw = gensim_vectors.similar_by_vector(
            gensim_vectors[b] - gensim_vectors[a] + gensim_vectors[c], topn=8
        )
        assert_neighbors_equal(
            vectors.analogy(a, b, c, rule="raw", topn=5),
            [p for p in raw if p[0] not in (a, b, c)][:5],
        )
        assert vectors.doesnt_match([a, b, c]) == gensim_vectors.doesnt_match([a, b, c])


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(
    ("words", "queries", "topn"), [(7, 3, 50), (9000, 300, 10), (3000, 1100, 3), (5000, 1, 2000)]
)
def test_neighbors_matches_brute_force(metric, words, queries, topn):
    vectors = make_vectors(words, seed=words, offset=1000 * (metric == "euclidean"))
    distances = cdist(vectors.matrix[:queries].astype(float), vectors.matrix.astype(float), metric)
    expected = np.argsort(distances, kind="stable")[:, 1 : topn + 1]
    results = vectors.neighbors(vectors.words[:queries], topn, metric=metric)
    assert [[int(neighbor.word[1:]) for neighbor in row] for row in results] == expected.tolist()
    scores = np.take_along_axis(distances, expected, 1)
    np.testing.assert_allclose(
        [[n.score for n in row] for row in results],
        1 - scores if metric == "cosine" else scores,
        atol=1e-9,
    )


def test_neighbors_exact_with_prefilter():
    vectors = make_vectors(90_000, 100)
    queries = vectors.words[:260]
    expected = vectors.neighbors(queries)
    assert [vectors.neighbors(word)[0] for word in queries] == expected
    assert vectors._full_search.index._prefilter is not None


def test_most_similar_within_word_list(vectors):
    candidates = ["w40", "w7", "w300", "w1"]
    expected = sorted(candidates[:3], key=lambda word: -vectors.similarity("w1", word))
    assert [neighbor.word for neighbor in vectors.most_similar("w1", within=candidates)] == expected


def test_queries_finite_for_zero_and_extreme_vectors():
    vectors = Vectors(["zero", "huge", "tiny", "plain"], [[0, 0], [1e30, 1e30], [1e-30, 0], [1, 0]])
    assert vectors.similarity("zero", "plain") == 0
    assert vectors.similarity("tiny", "huge") == pytest.approx(0.5**0.5)
    assert [n.word for n in vectors.most_similar("plain")] == ["tiny", "huge"]
    assert vectors.normalized().norms.tolist() == pytest.approx([0, 1, 1, 1])
    for rule in ("add", "raw", "mul"):
        assert np.isfinite(vectors.analogy("tiny", "huge", "tiny", rule=rule)[0].score)


def test_queries_reject_zero_vectors():
    vectors = Vectors(["zero", "a", "b", "c"], [[0, 0], [1, 0], [0, 1], [1, 1]])
    for run_query in (
        lambda: vectors.most_similar("zero"),
        lambda: vectors.most_similar(["a", "zero"]),
        lambda: vectors.neighbors(["a", "zero"]),
        lambda: vectors.neighbors("zero", metric="euclidean"),
        lambda: vectors.analogy("a", "zero", "b", rule="mul"),
        lambda: vectors.doesnt_match(["a", "b", "zero"]),
    ):
        with pytest.raises(SettingError, match="'zero' has a zero vector"):
            run_query()
    for terms in ([np.zeros(2)], [("a", 1), ("a", -1)]):
        with pytest.raises(SettingError, match="the query is a zero vector"):
            vectors.most_similar(terms)


@pytest.mark.parametrize("within", [None, 40, [f"w{row}" for row in range(5, 50)]])
def test_search_ignores_zero_rows(within):
    dense = make_vectors(60, 3)
    nonzero_words = [word for row, word in enumerate(dense.words) if row % 3 != 2]
    with_zero_rows = Vectors(dense.words, dense.matrix * (np.arange(60) % 3 != 2)[:, None])
    candidates = dense.words[:within] if not isinstance(within, list) else within
    nonzero_candidates = [word for word in candidates if word in nonzero_words]
    for run_query in (
        lambda v, candidates: v.neighbors(["w0", "w1"], 25, within=candidates),
        lambda v, candidates: v.neighbors(["w0", "w1"], 25, metric="euclidean", within=candidates),
        lambda v, candidates: v.analogy("w0", "w1", "w3", rule="mul", topn=25, within=candidates),
    ):
        assert run_query(with_zero_rows, within) == run_query(dense, nonzero_candidates)


def test_getattr_names_gensim_replacements(vectors):
    for name, replacement in [
        ("wv", "themselves"),
        ("vector_size", "dimensions"),
        ("save", "save.v"),
    ]:
        with pytest.raises(AttributeError, match=f"'{name}'; use .*{replacement}"):
            getattr(vectors, name)
    assert not hasattr(vectors, "columns")


def test_similarity_suggests_spellings_for_unknown_words():
    vectors = Vectors(["king", "Paris", "new_york"], np.eye(3))
    for query, expected in [("kign", "king"), ("paris", "Paris"), ("new york", "new_york")]:
        with pytest.raises(KeyError, match=f"did you mean '{expected}'") as exc_info:
            vectors.similarity(query, "king")
        assert isinstance(exc_info.value, wordvane.WordvaneError)


def test_subset_and_sample_select_rows(vectors):
    subset = vectors.subset(["w9", "w2", "w9"])
    assert subset.words == ("w9", "w2")
    np.testing.assert_array_equal(subset.matrix, vectors.matrix[[9, 2]])
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        assert vectors.subset(["nope", "w1"], skip_unknown=True).words == ("w1",)
    sample = vectors.sample(20, keep=["w499"], seed=3)
    assert len(sample) == 20 and "w499" in sample
    assert (
        sample.words
        == vectors.sample(20, keep=["w499"], seed=3).words
        != vectors.sample(20, seed=4).words
    )
    np.testing.assert_array_equal(sample.matrix, vectors[sample.words])


def test_queries_match_google_news_reference(real_data):
    vectors = wordvane.load(real_data / "word_embeddings_subset.p")
    assert vectors.similarity("king", "queen") == pytest.approx(0.6510956, rel=1e-6)
    assert vectors.distance("king", "queen", "euclidean") == pytest.approx(2.4796925, rel=1e-6)
    [answer] = vectors.analogy("Athens", "Greece", "Cairo", rule="raw")
    assert answer == ("Egypt", pytest.approx(0.7626821, rel=1e-6))


def test_search_exact_below_float32_resolution():
    vectors = make_vectors(5000, 50, offset=3000)
    cosines = 1 - cdist(vectors.matrix[:3].astype(float), vectors.matrix.astype(float), "cosine")
    assert [n.word for n in vectors.most_similar("w0")] == [
        f"w{r}" for r in np.argsort(-cosines[0])[1:11]
    ]
    a, b, c = (1 + cosines[:, 3:]) / 2
    assert (
        vectors.analogy("w0", "w1", "w2", rule="mul")[0].word
        == f"w{3 + np.argmax(b * c / (a + 1e-6))}"
    )


@pytest.mark.parametrize(("words", "dimensions"), [(500, 2), (500, 24), (20_000, 60)])
def test_analogy_cosmul_matches_brute_force(words, dimensions):
    vectors = make_vectors(words, dimensions)
    rows = vectors.matrix.astype(float)
    a, b, c = 1 - cdist(rows[:3], rows[3:], "cosine") / 2
    scores = b * c / (a + 1e-6)
    expected = [(f"w{3 + row}", scores[row]) for row in np.argsort(-scores)[:5]]
    assert_neighbors_equal(vectors.analogy("w0", "w1", "w2", rule="mul", topn=5), expected)
