import numpy as np
import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane.numerics import lanczos


def compute_reference_matrix(counts, association, smoothing=0.75, shift=1):
    matrix = counts.matrix.toarray()
    if association != "ppmi":
        return np.log1p(matrix) if association == "log" else matrix
    totals = matrix.sum(axis=1)
    contexts = totals**smoothing / (totals**smoothing).sum()
    with np.errstate(all="ignore"):
        return np.fmax(0, np.log(matrix / np.outer(totals, contexts) / shift))


@pytest.fixture(scope="module")
def large_counts():
    counts = wordvane.count(make_zipf_sentences(0, 9000, 1100), window=2, min_count=1)
    assert len(counts) > 1000  # too large for the dense solver
    return counts


@pytest.mark.parametrize(
    ("association", "settings"),
    [("count", {}), ("log", {}), ("ppmi", {"smoothing": 0.5, "shift": 1.5})],
)
@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_dense_svd_matches_numpy(association, settings, power):
    counts = wordvane.count(make_zipf_sentences(1), window=2)
    u, s, _ = np.linalg.svd(compute_reference_matrix(counts, association, **settings))
    expected = u[:, :6] * s[:6] ** power
    expected *= np.sign(expected[np.abs(expected).argmax(axis=0), range(6)])
    vectors = wordvane.train(
        counts, "svd", association=association, power=power, dimensions=6, sample=0, **settings
    )
    np.testing.assert_allclose(vectors.matrix, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("association", ["count", "log", "ppmi"])
@pytest.mark.parametrize("is_restarted", [False, True])
def test_lanczos_svd_matches_numpy(large_counts, association, is_restarted, monkeypatch):
    if is_restarted:
        monkeypatch.setattr(lanczos, "compute_basis_size", lambda k: 96)
    u, s, _ = np.linalg.svd(compute_reference_matrix(large_counts, association))
    matrix = wordvane.train(
        large_counts, "svd", association=association, power=1, dimensions=30, sample=0
    ).matrix
    norms = np.linalg.norm(matrix, axis=0)
    np.testing.assert_allclose(norms, s[:30], rtol=1e-4)
    assert np.linalg.norm(u[:, :31].T @ (matrix / norms), axis=0).min() > 0.995


def test_svd_ranks_negative_eigenvalues_by_magnitude():
    rng = np.random.default_rng(0)
    sentences = [[f"a{a}", f"b{b}"] for a, b in rng.integers(0, 500, (20_000, 2))]
    counts = wordvane.count(sentences)
    eigenvalues = np.linalg.eigvalsh(counts.matrix.toarray())
    assert eigenvalues[0] == pytest.approx(-eigenvalues[-1])
    matrix = wordvane.train(counts, "svd", association="count", power=1, dimensions=4).matrix
    np.testing.assert_allclose(
        np.linalg.norm(matrix, axis=0), np.sort(np.abs(eigenvalues))[::-1][:4], rtol=1e-4
    )


def test_svd_pads_low_rank_matrix_with_zeros():
    counts = wordvane.count([["hub", f"leaf{n}"] for n in range(1000)], min_count=1)
    matrix = wordvane.train(counts, "svd", association="count", power=0, dimensions=10).matrix
    np.testing.assert_allclose(
        np.linalg.norm(matrix.astype(float), axis=0), [1, 1] + [0] * 8, atol=1e-6
    )


def test_svd_gives_zero_vector_to_word_without_context():
    vectors = wordvane.train([*make_zipf_sentences(0), ["alone"]], "svd", dimensions=5)
    assert not vectors["alone"].any()


def test_svd_gives_zero_vectors_to_orthogonal_words():
    lines = [[f"t{topic}w{n}" for n in range(4 + (topic < 10) * 8)] for topic in range(250)]
    vectors = wordvane.train(lines, "svd", association="count", dimensions=10)
    nonzero_words = {word for word, norm in zip(vectors.words, vectors.norms, strict=True) if norm}
    assert nonzero_words == {word for line in lines[:10] for word in line}
