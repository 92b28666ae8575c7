import numpy as np
import pytest
from scipy.spatial import KDTree

import wordvane
from wordvane.projection.landmarks import assign_map_clusters


@pytest.fixture(scope="module")
def vectors():
    """Four well-separated clusters, with word i in cluster i % 4."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(4, 16))[np.arange(1500) % 4] + 0.3 * rng.normal(size=(1500, 16))
    return wordvane.Vectors([f"word{i}" for i in range(1500)], matrix)


def test_map_words_interpolates_into_correct_group(vectors):
    pytest.importorskip("openTSNE")
    projection = wordvane.map_words(vectors, method="tsne", landmarks=100)
    assert projection.words == vectors.words
    positions = projection.coordinates
    nearest = KDTree(positions).query(positions, 2)[1][:, 1]
    assert np.mean(nearest % 4 == np.arange(len(positions)) % 4) > 0.99
    assert len(np.unique(positions, axis=0)) == len(positions)


def test_map_words_keeps_nearest_neighbors_together():
    pytest.importorskip("openTSNE")
    # Each word has one similar word, which no landmark among the other random words would reveal.
    rng = np.random.default_rng(0)
    matrix = np.tile(rng.normal(size=(500, 64)), (2, 1)) + 0.7 * rng.normal(size=(1000, 64))
    vectors = wordvane.Vectors(map(str, range(1000)), matrix)
    positions = wordvane.map_words(vectors, method="tsne", landmarks=60).coordinates
    closest_tenth = KDTree(positions).query(positions, 100)[1]
    partners = (np.arange(1000) + 500) % 1000
    assert (closest_tenth == partners[:, None]).any(axis=1).mean() > 0.95


def test_map_words_handles_hub_duplicates_and_zero_vectors():
    pytest.importorskip("openTSNE")
    matrix = np.eye(60) + np.random.default_rng(0).normal(1, 0.02, (60, 60))
    matrix[0], matrix[1:4], matrix[4:8] = 1, 0, matrix[8]
    vectors = wordvane.Vectors(map(str, range(60)), matrix)
    positions = wordvane.map_words(vectors, method="tsne", landmarks=20).coordinates
    assert np.isfinite(positions).all()
    assert len(np.unique(positions[8:], axis=0)) == 52


def test_map_words_short_list_matches_project(vectors):
    pytest.importorskip("openTSNE")
    words = vectors.words[20:0:-1]
    with pytest.warns(wordvane.WordvaneWarning, match="absent"):
        projection = wordvane.map_words(vectors, ["absent", *words], method="tsne")
    assert (projection.words, projection.missing) == (words, ("absent",))
    expected = wordvane.project(vectors, words, method="tsne")
    assert np.array_equal(projection.coordinates, expected.coordinates)


def test_assign_map_clusters_recovers_groups_and_skips_zero_vector():
    true_labels = np.arange(9000) % 3
    matrix = np.eye(3)[true_labels] + 0.05 * np.random.default_rng(0).normal(size=(9000, 3))
    matrix[0] = 0
    names, labels = assign_map_clusters(wordvane.Vectors(map(str, range(9000)), matrix), 3)
    assert labels[0] == -1
    assert len(set(zip(true_labels[1:], labels[1:], strict=True))) == len(names) == 3
    assert [labels[int(name[0])] for name in names] == [0, 1, 2]
