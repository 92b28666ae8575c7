import time
from concurrent.futures import ThreadPoolExecutor

import proclimits
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from wordvane.utils import parallel
from wordvane.utils.parallel import (
    parallel_for,
    parallel_map,
    resolve_worker_count,
    single_threaded_blas,
)


def test_parallel_map_preserves_order_when_nested():
    def sum_range(length):
        return sum(parallel_map(abs, range(length), 2))

    assert list(parallel_map(sum_range, range(40), 2)) == [sum(range(n)) for n in range(40)]


def test_parallel_map_propagates_errors():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda n: 1 / n, [3, 0, 1], 2))


@pytest.mark.parametrize("workers", [1, 3, 16])
def test_parallel_for_visits_each_item_once(workers):
    visited = []
    parallel_for(visited.append, range(1000), workers)
    assert sorted(visited) == list(range(1000))


def test_parallel_for_raises_first_error_and_stops():
    visited = []

    def fail_from_five(index):
        visited.append(index)
        if index == 5:
            time.sleep(0.05)
        if index >= 5:
            raise ValueError(index)

    with pytest.raises(ValueError, match=r"^5$"):
        parallel_for(fail_from_five, range(1000), 4)
    assert max(visited) < 5 + 4


def test_single_threaded_blas_limits_and_restores_from_any_thread():
    def get_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def get_limited_thread_count():
        with single_threaded_blas():
            return min(get_thread_counts(), default=1)

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        initial_counts = get_thread_counts()
        assert get_limited_thread_count() == pool.submit(get_limited_thread_count).result() == 1
        assert get_thread_counts() == initial_counts


@pytest.mark.parametrize(("quota", "expected"), [(0.25, 1), (2.5, 3), (64, 8), (None, 8)])
def test_resolve_worker_count_respects_cpu_quota(monkeypatch, quota, expected):
    monkeypatch.setattr("os.process_cpu_count", lambda: 8)
    monkeypatch.setattr(parallel, "_get_cpu_quota", parallel._get_cpu_quota.__wrapped__)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    assert (resolve_worker_count(), resolve_worker_count(5)) == (expected, 5)
