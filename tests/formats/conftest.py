import functools
import http.server
import threading
import warnings
from contextlib import contextmanager

import numpy as np
import pytest

import wordvane
from wordvane.numerics.dense import normalize_rows
from wordvane.vectors.subwords import Subwords, compute_ngram_hashes

WORDS = [
    "the",
    "king",
    "Queen",
    "é",
    "日本語",
    "nan",
    "null",
    "007",
    "3.5",
    "#",
    ",",
    "=1+1",
    "it's",
]


@pytest.fixture(autouse=True)
def fail_on_unexpected_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", wordvane.WordvaneWarning)
        yield


@pytest.fixture(scope="session")
def small_vectors():
    return wordvane.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 6)))


@pytest.fixture(scope="session")
def sparse_subword_vectors(small_vectors):
    """A subword model as training builds it: only the buckets of its words have rows."""
    hashes = compute_ngram_hashes(small_vectors.words, 2, 4)[0]
    buckets = np.unique(hashes.astype(np.int64) % 500)
    rng = np.random.default_rng(1)
    ngram_matrix = rng.normal(size=(len(buckets), 6)).astype(np.float32)
    subwords = Subwords(
        ngram_matrix, 2, 4, 500, buckets, rng.permutation(len(buckets)), np.unique(hashes)
    )
    vocabulary = wordvane.Vocabulary(small_vectors.words, np.arange(len(small_vectors), 0, -1) * 3)
    return wordvane.Vectors(
        vocabulary, small_vectors.matrix, subwords=subwords, metadata={"method": "x"}
    )


@pytest.fixture(scope="session")
def sentences():
    words = "the king queen été 日本語 русский مرحبا 🙂ok a dog cat walking walked".split()  # noqa: SIM905
    rng = np.random.default_rng(0)
    return [rng.choice(words, 8).tolist() for _ in range(200)]


@pytest.fixture
def load_bytes(tmp_path):
    def load_content(content, name="model", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wordvane.load(tmp_path / name, **options)

    return load_content


@pytest.fixture(scope="session")
def serve_http():
    """A context manager that serves a request handler on loopback and yields its URL."""

    @contextmanager
    def run_server(handler):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=functools.partial(server.serve_forever, 0.01), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            server.server_close()

    return run_server


@pytest.fixture
def oov_words():
    """Words that are not in `sentences`, but share n-grams with words that are."""
    return ["kings", "étés", "日本", "русская", "مرحبًا", "🙂🙂", "walks"]


@pytest.fixture(scope="session")
def assert_matches_reference():
    """Compare vectors with those of a gensim, fastText or wordvane model."""

    def assert_matches(vectors, reference, words, tolerance=1e-6):
        expected = np.array([reference[word] for word in words])
        if hasattr(reference, "get_subwords"):
            # Some builds of fastText normalize their results, so the norm comes from the rows.
            row_ids = [reference.get_subwords(word)[1] for word in words]
            means = np.array(
                [np.mean(list(map(reference.get_input_vector, ids)), axis=0) for ids in row_ids]
            )
            np.testing.assert_allclose(normalize_rows(means), normalize_rows(expected), atol=1e-4)
            expected = means
        np.testing.assert_allclose(vectors[words], expected, atol=tolerance)

    return assert_matches
