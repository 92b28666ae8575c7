import numpy as np
import pytest

from wordvane.utils.arrays import count_distinct_by_label, sort_distinct


@pytest.mark.parametrize("length", [0, 1, 2, 500])
def test_sort_distinct_matches_numpy(length):
    values = np.random.default_rng(length).integers(-50, 50, length)
    np.testing.assert_array_equal(sort_distinct(values), np.unique(values), strict=True)


def test_count_distinct_by_label_matches_sets():
    rng = np.random.default_rng(0)
    ids, labels = rng.integers(30, size=80), rng.integers(4, size=80)
    expected = [len(set(ids[labels == label])) for label in range(5)]
    assert count_distinct_by_label(ids, labels, 5).tolist() == expected
