import numpy as np
import pytest
from scipy.linalg import sqrtm

import wordvane
from tests.text_embedding.helpers import make_token_lists
from wordvane.tokenization.tokenizer import Tokenizer

COUNTS = 6000 // np.arange(1, 61)


def attach_tokenizer(vectors, tokenizer):
    return wordvane.Vectors(vectors.words, vectors.matrix, tokenizer_config=tokenizer.record)


@pytest.mark.parametrize("unit_words", [True, False])
def test_text_vectors_mean_matches_gensim(make_random_vectors, to_gensim, unit_words):
    vectors, texts = make_random_vectors(), make_token_lists(1100)
    gensim_vectors = to_gensim(vectors)
    expected = [gensim_vectors.get_mean_vector(text, pre_normalize=unit_words) for text in texts]
    for inputs in (texts, (" ".join(text) for text in texts)):
        actual = wordvane.text_vectors(vectors, inputs, method="mean", unit_words=unit_words)
        np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("method", ["whitened", "mean"])
def test_text_vectors_independent_of_sharding(make_random_vectors, monkeypatch, method):
    vectors, texts = (
        make_random_vectors(2000),
        [" ".join(text).upper() for text in make_token_lists(200)],
    )
    individual = [wordvane.text_vectors(vectors, text, method=method) for text in texts]
    monkeypatch.setattr("wordvane.text_embedding.encoder._MAX_SHARD_LENGTH", 500)
    monkeypatch.setattr("wordvane.text_embedding.encoder._MIN_SHARD_LENGTH", 0)
    monkeypatch.setattr("wordvane.text_embedding.token_rows._MAX_CACHED_TOKENS", 20)
    np.testing.assert_array_equal(wordvane.text_vectors(vectors, texts, method=method), individual)


def test_text_vectors_sif_matches_reference(make_random_vectors):
    vectors, texts = make_random_vectors(counts=COUNTS), make_token_lists(50)
    weights = dict(zip(vectors.words, 1e-3 / (1e-3 + COUNTS / COUNTS.sum()), strict=True))
    means = np.array(
        [np.mean([weights[w] * vectors[w] for w in text if w in vectors], axis=0) for text in texts]
    )
    common_component = np.linalg.svd(means)[2][0]
    actual = wordvane.text_vectors(vectors, texts, method="sif", unit_words=False, reference=texts)
    np.testing.assert_allclose(
        actual, means - np.outer(means @ common_component, common_component), atol=1e-6
    )


def test_text_vectors_sif_independent_of_batch(make_random_vectors, caplog):
    vectors, texts = make_random_vectors(), [" ".join(text) for text in make_token_lists(30)]
    with caplog.at_level("INFO", "wordvane"):
        batched = wordvane.text_vectors(vectors, texts, method="sif")
    assert "estimates frequencies from its word order" in caplog.text
    np.testing.assert_array_equal(
        wordvane.text_vectors(vectors, texts[7], method="sif"), batched[7]
    )
    frequencies = 1 / np.arange(1, 61) / sum(1 / np.arange(1, 61))
    average_text = (frequencies * 1e-3 / (1e-3 + frequencies)) @ vectors.normalized().matrix
    np.testing.assert_allclose(batched @ average_text, 0, atol=1e-7)
    assert batched.any(axis=1).all()


def test_text_vectors_default_matches_whitened_tf_idf(make_random_vectors):
    vectors, texts = make_random_vectors(counts=COUNTS), make_token_lists(20)
    unit_vectors, frequencies = vectors.normalized().matrix.astype(float), COUNTS / COUNTS.sum()
    idf = np.log(1 + 0.03 / frequencies)
    covariance = np.cov(unit_vectors.T, aweights=frequencies * idf, bias=True)
    covariance += 0.3 * np.trace(covariance) / 12 * np.eye(12)
    rows = (unit_vectors - np.average(unit_vectors, 0, frequencies * idf)) @ np.linalg.inv(
        sqrtm(12 * covariance)
    )
    counts = np.array([[text.count(word) for word in vectors.words] for text in texts])
    weights = np.where(counts, 1 + np.log(counts.clip(1)), 0) * idf
    expected = weights @ rows / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(wordvane.text_vectors(vectors, texts), expected, atol=1e-5)


@pytest.mark.parametrize("matrix", [[[1, 2]], [[1, 2], [1, 2]], [[1, 0], [0, 0]]])
def test_text_vectors_finite_for_degenerate_model(matrix):
    vectors = wordvane.Vectors(wordvane.Vocabulary(["a", "b"][: len(matrix)]), matrix)
    assert np.isfinite(wordvane.text_vectors(vectors, ["a b", "a"])).all()


@pytest.mark.parametrize(("scales", "expected"), [([2, 3], [1, 6]), ([2], [0.5, 2])])
def test_text_vectors_applies_pooling_scales(scales, expected):
    metadata = {"pooling": {"scales": scales}}
    vectors = wordvane.Vectors(["a", "b"], [[1, 0], [0, 4]], metadata=metadata)
    assert wordvane.text_vectors(vectors, "a b").tolist() == expected
    assert wordvane.text_vectors(vectors, "a b", method="mean").tolist() == [0.5, 2]


def test_text_vectors_preserves_vocabulary_tokens():
    words = ["e-mail", "e", "mail", "#river", "river", "river_NOUN", "😀", "U.S.", "mail.", ","]
    vectors = wordvane.Vectors(words, np.eye(len(words)))
    text = "E-mail, (#river) river_NOUN😀 river_NOUN , U.S., river-mail mail."
    tokens = ["e-mail", "#river", "river_NOUN", "😀", "river_NOUN", "U.S.", "river", "mail", "mail"]
    actual = wordvane.text_vectors(vectors, text, method="mean")
    np.testing.assert_allclose(actual, vectors[tokens].mean(axis=0), atol=1e-6)


def test_text_vectors_uses_model_tokenizer(analogy_vectors):
    vectors = attach_tokenizer(analogy_vectors, Tokenizer(phrases=[[("new", "york")]]))
    actual = wordvane.text_vectors(vectors, "A CAFÉ in New York!", method="mean", unit_words=False)
    np.testing.assert_allclose(actual, analogy_vectors[["café", "new_york"]].mean(axis=0))


def test_text_vectors_requires_custom_tokenizer_only_for_strings(analogy_vectors):
    vectors = attach_tokenizer(analogy_vectors, Tokenizer(lambda text: text.split("/")))
    with pytest.raises(wordvane.SettingError, match="tokenizer="):
        wordvane.text_vectors(vectors, ["man/king"])
    np.testing.assert_array_equal(
        wordvane.text_vectors(vectors, ["man/king"], tokenizer=lambda text: text.split("/")),
        wordvane.text_vectors(vectors, [["man", "king"]]),
    )


def test_text_vectors_falls_back_to_lowercase():
    vectors = wordvane.Vectors(["apple", "Apple", "pie"], np.eye(3))
    np.testing.assert_array_equal(
        wordvane.text_vectors(vectors, "Apple, PIE.", method="mean"), [0, 0.5, 0.5]
    )


def test_text_vectors_composes_oov_words(subword_vectors):
    actual = wordvane.text_vectors(subword_vectors, "w1 unseen", method="mean", unit_words=False)
    np.testing.assert_allclose(actual, subword_vectors[["w1", "unseen"]].mean(axis=0), atol=1e-6)


def test_text_vectors_handles_empty_and_long_texts(analogy_vectors):
    texts = ["", "king " * 300_000, "???", "man", "nothing known"]
    with pytest.warns(wordvane.WordvaneWarning, match="3 of 5 texts"):
        actual = wordvane.text_vectors(analogy_vectors, texts, method="mean", unit_words=False)
    zero = np.zeros(4)
    np.testing.assert_allclose(
        actual, [zero, analogy_vectors["king"], zero, analogy_vectors["man"], zero], rtol=1e-4
    )
    assert wordvane.text_vectors(analogy_vectors, []).shape == (0, 4)
    with pytest.warns(wordvane.WordvaneWarning):
        assert not wordvane.text_vectors(
            analogy_vectors, [""], method="sif", unit_length=True
        ).any()


@pytest.mark.parametrize("texts", [["man", 3.5], ["man", ["king"]], [1.5], 7, np.full((2, 2), "a")])
def test_text_vectors_rejects_non_text(analogy_vectors, texts):
    with pytest.raises(wordvane.SettingError):
        wordvane.text_vectors(analogy_vectors, texts)
