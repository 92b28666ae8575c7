import numpy as np
import pytest

import wordvane
from wordvane.utils import parallel


@pytest.mark.parametrize("seed", range(3))
def test_clusters_recovers_groups_and_names_central_words(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(6), [50, 40, 30, 20, 10, 5]))
    matrix = (np.eye(20)[labels] + rng.normal(0, 0.1, (155, 20))) * rng.uniform(1, 9, (155, 1))
    vectors = wordvane.Vectors([f"{label}.{i}" for i, label in enumerate(labels)], matrix)
    clusters = wordvane.clusters(vectors, groups=6, seed=seed)
    assert [{word[0] for word in cluster.words} for cluster in clusters] == [{c} for c in "012345"]
    for cluster in clusters:
        mean = vectors.normalized()[cluster.words].mean(axis=0)
        ranked = vectors.most_similar(mean, topn=99, within=cluster.words)
        assert cluster.name == ", ".join(word for word, _ in ranked[:3])
        assert cluster.similarities == pytest.approx([score for _, score in ranked], abs=1e-5)


def test_clusters_independent_of_core_count(make_random_vectors, monkeypatch):
    vectors, results = make_random_vectors(5000), []
    for core_count in (1, 3):
        monkeypatch.setattr(
            parallel, "resolve_worker_count", lambda _=None, core_count=core_count: core_count
        )
        results.append([cluster[:3] for cluster in wordvane.clusters(vectors)])
    assert results[0] == results[1]
    assert sorted(word for cluster in results[0] for word in cluster[1]) == sorted(vectors.words)


def test_clusters_keeps_duplicates_together_and_skips_zero_vectors():
    vectors = wordvane.Vectors(list("abcz"), [[1, 0], [2, 0], [0, 1], [0, 0]])
    with pytest.warns(wordvane.WordvaneWarning, match="zero"):
        assert [c.words for c in wordvane.clusters(vectors, groups=3)] == [("a", "b"), ("c",)]
    with pytest.raises(wordvane.SettingError, match="groups must be"):
        wordvane.clusters(vectors, ["a", "c"], groups=3)
