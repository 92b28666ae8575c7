import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import wordvane
from wordvane.cli.main import main


@pytest.fixture(scope="session")
def real_data():
    """The directory of large public corpora and vectors. Tests that use it skip without it."""
    directory = os.environ.get("WORDVANE_TEST_DATA")
    if not directory:
        pytest.skip("WORDVANE_TEST_DATA is not set")
    return Path(directory)


@pytest.fixture
def run_command(capsys):
    """Run the command in this process: the result has .status, .out and .err."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=exit_info.value.code, out=out, err=err)

    return run


@pytest.fixture
def make_random_vectors():
    """Make a model of the words w0, w1, ..., whose rows differ in length."""

    def make_vectors(size=60, dimensions=12, seed=0, counts=None):
        rng = np.random.default_rng(seed)
        matrix = rng.normal(size=(size, dimensions)) * rng.uniform(0.5, 3, (size, 1))
        words = [f"w{i}" for i in range(size)]
        return wordvane.Vectors(wordvane.Vocabulary(words, counts), matrix)

    return make_vectors


@pytest.fixture
def to_gensim():
    def convert(vectors):
        keyed_vectors = pytest.importorskip("gensim.models").KeyedVectors(vectors.dimensions)
        keyed_vectors.add_vectors(list(vectors.words), np.array(vectors.matrix))
        return keyed_vectors

    return convert


@pytest.fixture(scope="session")
def assert_vectors_equal():
    def assert_equal(actual, expected):
        assert actual.words == expected.words
        assert actual.matrix.tobytes() == expected.matrix.tobytes()

    return assert_equal


@pytest.fixture
def analogy_vectors():
    """Rank, sex and location each have a dimension, so the expected analogies are known."""
    rows = {
        "man": [1, 0, 1, 0],
        "woman": [1, 0, -1, 0],
        "king": [1, 2, 1, 0],
        "queen": [1, 2, -1, 0],
        "prince": [1, 1.1, 1, 0.1],
        "café": [0.1, 0, 0, 1],
        "new_york": [0, 0.3, 0.1, 2],
    }
    return wordvane.Vectors(rows, list(rows.values()))


@pytest.fixture
def subword_vectors(make_random_vectors):
    from wordvane.vectors.subwords import Subwords

    vectors = make_random_vectors()
    ngram_matrix = np.random.default_rng(1).normal(size=(50, 12)).astype(np.float32)
    return wordvane.Vectors(
        vectors.words, vectors.matrix, subwords=Subwords(ngram_matrix, 2, 3, 50)
    )
