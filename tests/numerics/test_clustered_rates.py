import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.measures import measure_rate_coverage
from wordvane.numerics.clustered_rates import CountTable, estimate_rates


def make_table(counts, group_ids, cluster_ids=None):
    counts = csr_array(np.array(counts, float).reshape(len(group_ids), -1))
    cluster_ids = np.arange(len(group_ids)) if cluster_ids is None else cluster_ids
    return CountTable(counts, np.full(len(group_ids), 1000.0), cluster_ids, np.array(group_ids))


def test_estimate_rates_bounds_zero_count_and_omits_small_group():
    [[absent], [small]] = estimate_rates(make_table([0] * 10 + [3, 5], [0] * 10 + [1, 1]), 2)
    assert absent.value == absent.low == 0
    assert 3e-4 < absent.high < 6e-4
    assert small == (0.004, None, None)


@pytest.mark.parametrize("document_counts", [(30, 30), (100, 10), (10, 100)])
def test_rate_intervals_cover_bursty_counts(document_counts):
    coverages = measure_rate_coverage(document_counts, 0.005, "varied rates", run_count=8)
    assert all(0.92 <= coverage <= 0.98 for coverage in coverages.values()), coverages
