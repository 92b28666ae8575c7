import numpy as np
import pytest

import wordvane
from tests.synthetic import make_topic_lines


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model_path(analogy_vectors):
    wordvane.save(analogy_vectors, "analogy.safetensors")
    return "analogy.safetensors"


@pytest.fixture
def trained_model_directory(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(make_topic_lines(2000, 4)), encoding="utf-8")
    wordvane.save(wordvane.train("text.txt", dimensions=8), "model")
    return tmp_path


@pytest.fixture
def subword_model_path(tmp_path):
    """A subword model, which would compose a vector for a word with a trailing comma."""
    words = ["cat", "dog", "fox", "owl", ",", "so,", "1", "000", "1990", "1991"]
    lines = np.random.default_rng(0).choice(words, (100, 8)).tolist()
    wordvane.save(wordvane.train(lines, "fasttext", dimensions=8), tmp_path / "model")
    return tmp_path / "model"
