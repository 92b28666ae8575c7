import pickle

import numpy as np
import pytest

import wordvane

COUNTS = 6000 // np.arange(1, 61)


@pytest.fixture
def labeled_texts():
    """Texts and labels of two topics with disjoint vocabularies."""
    pytest.importorskip("sklearn")
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 2
    return [" ".join(f"w{i}" for i in rng.integers(8, size=12) + 8 * y) for y in labels], labels


def test_text_vectorizer_in_grid_search(make_random_vectors, labeled_texts, tmp_path):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    wordvane.save(make_random_vectors(), tmp_path / "model.safetensors")
    vectorizer = wordvane.TextVectorizer(tmp_path / "model.safetensors", unit_length=True)
    grid = {"textvectorizer__method": ["mean", "sif"], "textvectorizer__unit_words": [True, False]}
    search = GridSearchCV(make_pipeline(vectorizer, LogisticRegression()), grid, cv=2).fit(
        *labeled_texts
    )
    assert search.best_score_ > 0.95
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    (tmp_path / "model.safetensors").rename(tmp_path / "gone")
    assert restored.score(*labeled_texts) > 0.95


def test_text_vectorizer_fits_sif_on_training_texts_only(make_random_vectors, labeled_texts):
    vectors, (texts, _) = make_random_vectors(counts=COUNTS), labeled_texts
    vectorizer = wordvane.TextVectorizer(vectors, method="sif")
    expected = wordvane.text_vectors(vectors, texts, method="sif", reference=texts[:50])
    np.testing.assert_array_equal(vectorizer.fit_transform(texts[:50]), expected[:50])
    np.testing.assert_array_equal(vectorizer.fit(texts[:50]).transform(texts[50:]), expected[50:])


def test_text_vectorizer_accepts_data_frame(make_random_vectors, labeled_texts):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": labeled_texts[0]}, index=range(500, 620))
    vectorizer = wordvane.TextVectorizer(make_random_vectors(), method="whitened")
    vectorizer.set_output(transform="pandas")
    actual = vectorizer.fit_transform(frame)
    assert list(actual.index) == list(frame.index)
    np.testing.assert_array_equal(
        actual, wordvane.text_vectors(make_random_vectors(), frame["text"])
    )


def test_text_vectorizer_default_weights_words_equally(make_random_vectors):
    pytest.importorskip("sklearn")
    vectors, texts = make_random_vectors(counts=COUNTS), ["w0", "w59", "w0 w59"]
    frequent, rare, both = wordvane.TextVectorizer(vectors, unit_length=False).fit_transform(texts)
    np.testing.assert_allclose(both, (frequent + rare) / 2, atol=1e-6)
    scaled = wordvane.TextVectorizer(vectors).fit_transform(texts)
    np.testing.assert_allclose(scaled[2], 3 * both / np.linalg.norm(both), atol=1e-5)


def test_text_vectorizer_trains_model(labeled_texts):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    vectorizer = wordvane.TextVectorizer(training={"dimensions": 4}, tokenizer="whitespace")
    assert (
        make_pipeline(vectorizer, LogisticRegression()).fit(*labeled_texts).score(*labeled_texts)
        > 0.95
    )
    assert vectorizer.vectors_.dimensions == 4
