import numpy as np
import pytest

import wordvane


def make_counted_vectors(**counts):
    vocabulary = wordvane.Vocabulary(counts, list(counts.values()))
    return wordvane.Vectors(vocabulary, np.ones((len(counts), 2)))


@pytest.mark.parametrize(("keep", "shared_count"), [(None, 5), ("mean", 5), ("last", 7)])
def test_merge_preserves_counts(keep, shared_count):
    merged = wordvane.merge(
        make_counted_vectors(a=9, b=5), make_counted_vectors(b=7, c=2), keep=keep
    )
    assert merged.vocabulary.counts.tolist() == [9, shared_count, 2]


def test_extend_preserves_counts():
    extended = wordvane.extend(
        make_counted_vectors(a=9, b=5), ["b", "new"], np.eye(2), replace=True
    )
    assert extended.vocabulary.counts.tolist() == [9, 5, 0]


def test_apply_linear_map_drops_pooling_scales(analogy_vectors):
    pooling = {"unit_length": False, "scales": [1, 2, 3, 4]}
    distilled = wordvane.Vectors(
        analogy_vectors.words, analogy_vectors.matrix, metadata={"pooling": pooling}
    )
    debiased = wordvane.remove_direction(distilled, [("man", "woman")])
    assert debiased.metadata["pooling"] == {"unit_length": False}
