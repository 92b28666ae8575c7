import numpy as np
import pytest

from wordvane.training.sgd.block_scheduler import PartitionLayout
from wordvane.training.sgd.sampling import build_noise_table


@pytest.mark.parametrize("exponent", [0.75, 0.0, -0.5])
def test_build_noise_table_follows_noise_distribution(exponent):
    word_counts = 100_000 // np.arange(1, 601)
    layout = PartitionLayout.from_counts(word_counts)
    word_rows = layout.compute_word_rows()
    noise_table = build_noise_table(word_counts, exponent, layout)
    negatives = noise_table[1]
    actual = np.bincount(negatives, minlength=word_rows.max() + 1)[word_rows]
    expected = word_counts**exponent * (word_rows // layout.rows_per_partition == 1)
    expected *= len(negatives) / expected.sum()
    assert (np.abs(actual - expected) <= (expected > 0)).all()
