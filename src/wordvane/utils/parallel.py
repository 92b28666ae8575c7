"""A shared thread pool, and control of BLAS threads. Nested parallel calls run serially."""

import functools
import itertools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wordvane.utils.validation import check_integer

if TYPE_CHECKING:
    from threadpoolctl import LibController

MAX_WORKERS = 1024
_INTERRUPT_TIMEOUT_SECONDS = 0.4

_thread_state = threading.local()
_blas_lock = threading.Lock()
# For each active `single_threaded_blas` context, the thread counts to restore on exit.
_saved_blas_thread_counts: list[list[tuple[LibController, int]]] = []


def resolve_worker_count(workers: int | None = None) -> int:
    """Validate and return `workers`, or if it is None, the number of usable CPU cores."""
    if workers is not None:
        check_integer("workers", workers, 1, MAX_WORKERS)
        return int(workers)
    core_count = os.process_cpu_count() or 1
    return math.ceil(min(core_count, _get_cpu_quota() or core_count))


@functools.cache
def _get_cpu_quota() -> float | None:
    """Return the CPU limit, in cores, that a container or batch system sets."""
    import proclimits

    return proclimits.get_cpu_limit()


def parallel_map[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    workers: int | None = None,
    *,
    on_stop: Callable[[], None] = lambda: None,
) -> Iterator[R]:
    """Apply `function` to each item on the thread pool.

    After an error or Ctrl-C, this waits for the calls that have started. Keep each call short,
    or make it return early once `on_stop` has been called.

    Args:
        function: The function to apply.
        items: Its arguments, which are consumed lazily: at most two for each thread are pending.
        workers: The number of threads; by default the number of usable cores.
        on_stop: Called when parallel iteration ends, for any reason.

    Yields:
        The results, in the order of `items`.
    """
    thread_count = resolve_worker_count(workers)
    has_multiple_items, items = _peek_multiple(items)
    is_nested = getattr(_thread_state, "in_pool", False)
    if thread_count == 1 or not has_multiple_items or is_nested:
        yield from map(function, items)
        return
    pool = _get_thread_pool(thread_count, os.getpid())
    pending: deque[Future[R]] = deque()
    timeout = None
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 2 * thread_count:
                yield _pop_oldest_result(pending)
        while pending:
            yield _pop_oldest_result(pending)
    except KeyboardInterrupt:
        timeout = _INTERRUPT_TIMEOUT_SECONDS  # A JIT compilation cannot be interrupted.
        raise
    finally:
        on_stop()
        wait([future for future in pending if not future.cancel()], timeout=timeout)


def _peek_multiple[T](items: Iterable[T]) -> tuple[bool, Iterator[T]]:
    """Return whether there are at least two items, and an iterator over all of them."""
    iterator = iter(items)
    head = list(itertools.islice(iterator, 2))
    # An exhausted list iterator releases its list, so the first items are not kept alive.
    return len(head) == 2, itertools.chain(iter(head), iterator)


def _pop_oldest_result[R](pending: deque[Future[R]]) -> R:
    # The future stays in `pending` until it is done, so that Ctrl-C waits for it.
    result = pending[0].result()
    pending.popleft()
    return result


def parallel_for[T](
    function: Callable[[T], object], items: Iterable[T], workers: int | None = None
) -> None:
    """Call `function` on each item on the thread pool, and raise the error of the first that fails.

    Each thread takes items from a shared queue. A future per item would hold the GIL for longer
    than a short call runs.
    """
    queue = deque(enumerate(items))
    errors: dict[int, Exception] = {}

    def drain_queue(_thread_index: int) -> None:
        while True:
            try:
                index, item = queue.popleft()
            except IndexError:
                return
            try:
                function(item)
            except Exception as error:
                errors[index] = error
                queue.clear()

    thread_indices = range(min(resolve_worker_count(workers), len(queue)))
    deque(parallel_map(drain_queue, thread_indices, workers, on_stop=queue.clear), maxlen=0)
    if errors:
        raise errors[min(errors)]


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread, because its rounding depends on the thread count."""
    with _blas_lock:
        # The limit is process-wide: the first context to enter sets it, and the last restores it.
        libraries = [] if _saved_blas_thread_counts else _get_blas_libraries()
        _saved_blas_thread_counts.append(
            [(library, library.get_num_threads()) for library in libraries]
        )
        for library in libraries:
            _set_blas_thread_count(library, 1)
    try:
        yield
    finally:
        with _blas_lock:
            for library, thread_count in _saved_blas_thread_counts.pop():
                _set_blas_thread_count(library, thread_count)


def _set_blas_thread_count(library: LibController, thread_count: int) -> None:
    # threadpoolctl 3.8 lets only the first calling thread control OpenBLAS, until that is cleared.
    clear_controlling_thread = getattr(library, "clear_controlling_thread", lambda force: None)
    clear_controlling_thread(force=True)
    library.set_num_threads(thread_count)
    clear_controlling_thread(force=True)


@functools.cache
def _get_blas_libraries() -> list[LibController]:
    import numpy  # noqa: F401  (The controller finds only libraries that are already loaded.)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@functools.lru_cache(maxsize=8)
def _get_thread_pool(thread_count: int, process_id: int) -> ThreadPoolExecutor:
    # `process_id` is in the cache key because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(thread_count, "wordvane", initializer=_mark_pool_thread)


def _mark_pool_thread() -> None:
    _thread_state.in_pool = True
