import numpy as np
import pytest

from wordvane.training.sgd.block_scheduler import BlockScheduler
from wordvane.training.sgd.phase_scheduler import acquire_next_task, create_phase_state
from wordvane.utils.jit import kernel


@kernel
def add_previous_phase(state, preferred_task, work_sizes, values):
    """Add the sum of the previous phase's values to each task's, after a delay."""
    task = acquire_next_task(state, preferred_task, np.int64(0))
    while task >= 0:
        phase, index = divmod(task, values.shape[1])
        previous_sum = values[phase].sum()
        delay = np.sqrt(np.arange(work_sizes[task])).sum()
        values[phase + 1, index] += previous_sum * (delay >= 0)
        task = acquire_next_task(state, preferred_task, np.int64(1))


@pytest.mark.parametrize("worker_count", [1, 2, 3, 8])
def test_acquire_next_task_runs_each_task_once_after_the_previous_phase(worker_count):
    work_sizes = np.random.default_rng(0).integers(0, 50_000, 12 * 8)
    values = np.zeros((13, 8), np.int64)
    values[0] = 1
    state = create_phase_state(phase_count=12, tasks_per_phase=8)
    BlockScheduler(8, worker_count).run_until_finished(
        lambda worker_index: add_previous_phase(state, worker_index, work_sizes, values), state
    )
    assert (values == 8 ** np.arange(13)[:, None]).all()
