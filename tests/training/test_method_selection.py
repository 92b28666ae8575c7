"""The choices of `method="auto"`, evaluated by the resulting vectors."""

import numpy as np
import pytest

import wordvane
from tests.synthetic import make_topic_lines
from wordvane import train
from wordvane.training import method_selection
from wordvane.training.subword_signal import has_subword_signal


def make_baskets(names, count, skew=0.0):
    """Return lists of ten names, each from one row of `names`."""
    rng, weights = np.random.default_rng(0), np.arange(1, len(names) + 1) ** -skew
    groups = rng.choice(len(names), (count, 1), p=weights / weights.sum())
    return names[groups, rng.integers(names.shape[1], size=(count, 10))].tolist()


def compute_group_purity(vectors, names):
    group_by_name = {str(name): group for group, row in enumerate(names) for name in row}
    queries = vectors.words[::5]
    nearest = zip(queries, vectors.neighbors(queries, 1), strict=True)
    return np.mean(
        [group_by_name[word] == group_by_name[neighbor.word] for word, [neighbor] in nearest]
    )


@pytest.mark.parametrize("is_sequential", [False, True])
def test_auto_avoids_subwords_for_numeric_ids(is_sequential, monkeypatch):
    monkeypatch.setattr(method_selection, "_MAX_SVD_TOKENS", 0)
    ids = np.arange(2300) if is_sequential else np.random.default_rng(0).permutation(900_000)[:2300]
    names = 100_000 + ids.reshape(-1, 23)
    vectors = train(make_baskets(names, 6000), epochs=10)
    assert vectors.subwords is None and compute_group_purity(vectors, names) > 0.97


def test_auto_selects_fasttext_only_with_subword_signal(monkeypatch):
    monkeypatch.setattr(method_selection, "_MAX_SVD_TOKENS", 0)
    assert not has_subword_signal(wordvane.read_corpus(make_topic_lines(6000, 40)))
    assert (
        train(make_topic_lines(suffixes=("", "s", "ed")), epochs=2).metadata["method"] == "fasttext"
    )


@pytest.mark.parametrize("text", [["a", "b"], ["a b"], ["aaaa aaaab"] * 3])
def test_has_subword_signal_false_for_tiny_corpus(text):
    assert not has_subword_signal(wordvane.read_corpus(text))


def test_auto_falls_back_when_topics_exceed_dimensions():
    names = np.arange(1500).reshape(150, 10)
    corpus = wordvane.read_corpus(make_baskets(names, 6000, skew=0.5))
    assert not train(corpus, "svd", dimensions=50).norms.all()
    vectors = train(corpus, dimensions=50)
    assert vectors.norms.all() and compute_group_purity(vectors, names) > 0.97
    assert train(make_baskets(names[:10], 600), dimensions=50).metadata["method"] == "svd"
