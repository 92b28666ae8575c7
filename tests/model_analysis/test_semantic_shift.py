import numpy as np
import pytest
from scipy.stats import ortho_group

import wordvane
from wordvane.numerics.dense import normalize_rows

SHIFTED_WORDS = {"w20", "w150", "w400"}


@pytest.fixture(scope="module")
def model_pair():
    """Two rotated, reordered copies of a space, with frequency-dependent noise and 3 shifts."""
    rng, size = np.random.default_rng(0), 2000
    words, counts = np.array([f"w{i}" for i in range(size)]), 20_000 // np.arange(1, size + 1)
    original = rng.normal(size=(40, 30))[np.arange(size) % 40] + rng.normal(0, 0.5, (size, 30))
    shifted = original.copy()
    shifted[[20, 150, 400]] += 1.5 * original[[21, 151, 401]]

    def make_model(matrix, order, seed):
        noisy = matrix + 1 + rng.normal(size=matrix.shape) * 4 / np.sqrt(counts)[:, None]
        rotated = noisy @ ortho_group.rvs(30, random_state=seed)
        return wordvane.Vectors(wordvane.Vocabulary(words[order], counts[order]), rotated[order])

    swapped = np.arange(size).reshape(-1, 2)[:, ::-1].ravel()
    return make_model(original, np.arange(size), 1), make_model(shifted, swapped, 2)


@pytest.mark.parametrize("options", [{}, {"min_count": 0}])
def test_compare_ranks_injected_shifts_above_rare_word_noise(model_pair, options):
    result = wordvane.compare(*model_pair, topn=3, **options)
    assert {shift.word for shift in result.shifts} == SHIFTED_WORDS
    assert len(result.words) == (2000 if options else 1000)
    assert {result.words[i] for i in np.argsort(-result.distances)[:3]} - SHIFTED_WORDS
    neighbor_lists = result["w20"].first_neighbors, result["w20"].second_neighbors
    assert [int(neighbors[0].word[1:]) % 40 for neighbors in neighbor_lists] == [20, 21]
    assert result["w20"].first_count == 20_000 // 21


def test_compare_detects_shift_injected_in_text():
    """Each sentence has one of 20 topics. In the second corpus, two words swap topics."""
    rng, frequencies = np.random.default_rng(0), 1 / np.arange(1, 26)

    def train_model(replacements):
        word_indices = rng.choice(25, (4000, 10), p=frequencies / frequencies.sum())
        texts = [[f"t{n % 20}w{i}" for i in row] for n, row in enumerate(word_indices)]
        texts = [[replacements.get(word, word) for word in text] for text in texts]
        return wordvane.train(texts, "svd", dimensions=20)

    result = wordvane.compare(train_model({}), train_model({"t3w4": "t9w4", "t9w4": "t3w4"}))
    assert {shift.word for shift in result.shifts[:2]} == {"t3w4", "t9w4"}
    assert result.shifts[1].score > 3 * result.shifts[2].score
    assert result["t3w4"].second_neighbors[0].word.startswith("t9")


def test_compare_uses_word_order_without_counts(model_pair):
    models_without_counts = [wordvane.Vectors(model.words, model.matrix) for model in model_pair]
    assert {
        shift.word for shift in wordvane.compare(*models_without_counts, topn=3).shifts
    } == SHIFTED_WORDS
    with pytest.raises(wordvane.SettingError, match="min_count=5"):
        wordvane.compare(*models_without_counts, min_count=5)


def test_compare_overlap_matches_brute_force(model_pair):
    result = wordvane.compare(*model_pair, within=200, neighbors=5)
    nearest = []
    for model in model_pair:
        rows = normalize_rows(model[result.words].astype(float))
        rows = normalize_rows(rows - rows.mean(axis=0))
        nearest.append(np.argsort(-rows @ rows.T)[:, 1:6])
    overlaps = [len(set(a) & set(b)) / 5 for a, b in zip(*nearest, strict=True)]
    assert result.overlap == pytest.approx(np.mean(overlaps))
    assert result[result.words[7]].overlap == overlaps[7]


def test_compare_identical_models(make_random_vectors):
    result = wordvane.compare(make_random_vectors(), make_random_vectors())
    assert result.overlap == 1
    assert np.abs(result.scores).max() < 0.01


def test_compare_keeps_requested_order_for_rare_words(model_pair):
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        result = wordvane.compare(*model_pair, ["w1900", "nope", "w20"])
    assert [(shift.word, shift.score > 4) for shift in result.shifts] == [
        ("w1900", False),
        ("w20", True),
    ]


def test_compare_warns_on_few_shared_words(make_random_vectors):
    with pytest.warns(wordvane.WordvaneWarning, match="40 shared words for 12 dimensions"):
        wordvane.compare(make_random_vectors(40), make_random_vectors(40, seed=1))


def test_compare_lowers_min_count_for_small_corpora(make_random_vectors):
    models = [
        make_random_vectors(seed=seed, counts=np.arange(60, 0, -1) // 6 + 1) for seed in (0, 1)
    ]
    result = wordvane.compare(*models)
    assert (result.min_count, len(result.words), len(result.shifts)) == (1, 60, 20)


def test_compare_excludes_composed_words(subword_vectors):
    larger_model = wordvane.Vectors(
        [*subword_vectors.words, "unseen"], np.vstack([subword_vectors.matrix, np.ones(12)])
    )
    with pytest.warns(wordvane.WordvaneWarning, match="'unseen'.*composed"):
        result = wordvane.compare(subword_vectors, larger_model, ["w3", "unseen"])
    assert [shift.word for shift in result.shifts] == ["w3"]
    with pytest.raises(wordvane.SettingError, match="composed from n-grams"):
        result["unseen"]
    materialized = subword_vectors.subset([*subword_vectors.words, "unseen"])
    assert "unseen" not in wordvane.compare(materialized, larger_model).words


def test_compare_normalizes_requested_words(make_random_vectors):
    config = wordvane.Tokenizer().record
    models = [
        wordvane.Vectors(m.words, m.matrix, tokenizer_config=config)
        for m in (make_random_vectors(), make_random_vectors(seed=1))
    ]
    result = wordvane.compare(*models, ["W3", "w3"])
    assert [shift[1:] for shift in result.shifts] == [result["W3"][1:]] == [result["w3"][1:]]


def test_compare_expands_patterns_and_named_lists(model_pair):
    with pytest.warns(wordvane.WordvaneWarning, match="absent"):
        result = wordvane.compare(*model_pair, {"a": ["w199*", "w20"], "b": ["w20", "absent*"]})
    expected = ["w199", *(f"w199{digit}" for digit in range(10)), "w20"]
    assert result.matches == {"a": expected, "b": ["w20"]}
    assert result.shifts == wordvane.compare(*model_pair, expected).shifts
    assert [row["term"] for row in result.table()] == ["a"] * 11 + ["a, b"]
