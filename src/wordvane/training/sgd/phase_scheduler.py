"""A schedule of short phases, each of which must finish before the next starts.

A phase takes about 0.1 ms, less than it takes to wake a thread pool, so the threads stay in one
kernel and wait by polling. Any thread can run any task, so the phases advance even if only one
thread has a core, and the result does not depend on the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.simd import atomic_add, atomic_load, compare_and_swap
from wordvane.utils.arrays import CACHE_LINE_BYTES, allocate_aligned_zeros
from wordvane.utils.jit import inline_kernel

# About 0.5 ms. The thread then sleeps, because the one that it waits for may need its core.
_POLLS_BEFORE_SLEEP = 1_000_000
# Processors prefetch the adjacent cache line, so each counter has two.
_COUNTER_STRIDE = 2 * CACHE_LINE_BYTES // np.dtype(np.int64).itemsize


class PhaseState(NamedTuple):
    """The state shared by the threads. Task t of phase p has the index p * tasks_per_phase + t.

    Attributes:
        counters: In column 0, the number of phases in which each task has been acquired, and in
            the last row, the number of finished tasks.
        task_count: The number of tasks in all phases.
    """

    counters: NDArray[np.int64]
    task_count: int

    def is_finished(self) -> bool:
        """Return whether every task has finished."""
        return bool(self.counters[-1, 0] >= self.task_count)

    def cancel(self) -> None:
        """Make every thread stop after its current task."""
        self.counters[-1, 0] = self.task_count


def create_phase_state(phase_count: int, tasks_per_phase: int) -> PhaseState:
    """Return the state in which no task has started."""
    return PhaseState(
        counters=allocate_aligned_zeros(tasks_per_phase + 1, _COUNTER_STRIDE, np.int64),
        task_count=phase_count * tasks_per_phase,
    )


@inline_kernel
def acquire_next_task(state: PhaseState, preferred_task: int, finished_count: int) -> int:
    """Report finished tasks and acquire another.

    Args:
        state: The state shared between threads.
        preferred_task: The first task of a phase to try. A thread that runs the same tasks in each
            phase keeps their data in its cache.
        finished_count: 1 if this thread has just finished a task, and otherwise 0.

    Returns:
        The index of a task, or -1 if none is ready.
    """
    counters, task_count = state
    tasks_per_phase = len(counters) - 1
    atomic_add(counters, (tasks_per_phase, 0), finished_count)
    next_phase_start = 0
    for _ in range(_POLLS_BEFORE_SLEEP):
        total_finished: int = atomic_load(counters, (tasks_per_phase, 0))
        if total_finished >= task_count:
            break
        if total_finished >= next_phase_start:
            phase = total_finished // tasks_per_phase
            for offset in range(tasks_per_phase):
                task = (preferred_task + offset) % tasks_per_phase
                is_free = atomic_load(counters, (task, 0)) == phase
                if is_free and compare_and_swap(counters, (task, 0), phase, phase + 1):
                    return phase * tasks_per_phase + task
            next_phase_start = (phase + 1) * tasks_per_phase
    return -1
