"""Timing of the survey's jobs: functions in this process, and commands in subprocesses."""

import logging
import shlex
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import BenchmarkRun
from benchmarks.survey.jobs import JOBS
from benchmarks.survey.jobs.job import Job
from benchmarks.survey.samples import Sample, prepare_sample_files

Task = Callable[[], object]

_MAX_ROUNDS = 7
_TIME_BUDGET_SECONDS = 1
_SLOW_BASELINE_SECONDS = 5
_MIN_BATCH_SECONDS = 0.01
# Idle OpenBLAS threads spin for about this long, which would slow the next measurement.
_COOL_DOWN_SECONDS = 0.1
# A task that is faster than this does not use BLAS threads.
_MIN_THREADED_SECONDS = 1e-4


class Timing(NamedTuple):
    """The minimum run time of each implementation of a job."""

    wordvane_seconds: float
    baseline_seconds: float


def select_jobs(suite: str, is_selected: Callable[[str], bool]) -> list[Job]:
    """Return the jobs of `suite` ("functions" or "commands") whose "suite/name" is selected."""
    jobs = [job for job in JOBS if (job.function if suite == "functions" else job.command)]
    return [job for job in jobs if is_selected(f"{suite}/{job.name}")]


def time_jobs(
    suite: str, jobs: list[Job], sizes: list[str], run: BenchmarkRun
) -> Iterator[list[Timing]]:
    """Yield for each job its timing at each of `sizes`."""
    # Functions are timed without import costs. Commands include them on both sides.
    import numba  # noqa: F401

    warnings.simplefilter("ignore")
    logging.disable()
    samples = [Sample(prepare_sample_files(run, size), run.glove_directory) for size in sizes]
    create_tasks = _create_function_tasks if suite == "functions" else _create_process_tasks
    for job in jobs:
        yield [_time_alternately(*create_tasks(job, sample)) for sample in samples]


def _create_function_tasks(job: Job, sample: Sample) -> tuple[Task, Task]:
    return partial(job.function, sample), partial(job.baseline, sample)


def _create_process_tasks(job: Job, sample: Sample) -> tuple[Task, Task]:
    word_lists = {
        "words": sample.words,
        "plot_words": sample.plot_words,
        "heatmap_words": sample.words[:15],
        "first_group": sample.groups[0],
        "groups": map(",".join, sample.groups),
        "pairs": map(":".join, sample.pairs),
        "sentences": sample.sentences,
    }
    command_line = job.command.format(
        word_a=sample.word_a,
        word_b=sample.word_b,
        word_c=sample.word_c,
        dimensions=sample.dimensions,
        **{name: shlex.join(words) for name, words in word_lists.items()},
    )
    wordvane_command = [sys.executable, "-m", "wordvane", *shlex.split(command_line)]
    baseline_command = [sys.executable, "-m", "benchmarks.survey", sample.directory, job.name]
    if sample.run.glove_directory is not None:
        baseline_command.append(sample.run.glove_directory)
    run_silently = partial(
        subprocess.run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    return (
        partial(run_silently, wordvane_command, cwd=sample.directory),
        partial(run_silently, baseline_command, cwd=Path(__file__).parents[2]),
    )


def _time_alternately(wordvane_task: Task, baseline_task: Task) -> Timing:
    """Time the tasks in alternating rounds, so that drift in machine load affects both."""
    wordvane_seconds = timeit.timeit(wordvane_task, number=1)
    baseline_seconds = timeit.timeit(baseline_task, number=1)
    deadline = time.perf_counter() + _TIME_BUDGET_SECONDS
    for _ in range(_MAX_ROUNDS):
        wordvane_seconds = _update_min_seconds(wordvane_task, wordvane_seconds)
        # A first call includes imports and compilation, which are negligible for a slow baseline.
        if baseline_seconds < _SLOW_BASELINE_SECONDS:
            baseline_seconds = _update_min_seconds(baseline_task, baseline_seconds)
        if time.perf_counter() > deadline:
            break
    return Timing(wordvane_seconds=wordvane_seconds, baseline_seconds=baseline_seconds)


def _update_min_seconds(task: Task, min_seconds: float) -> float:
    """Time one batch of calls, and return the new minimum seconds per call."""
    if min_seconds > _MIN_THREADED_SECONDS:
        time.sleep(_COOL_DOWN_SECONDS)
    call_count = int(_MIN_BATCH_SECONDS / min_seconds) + 1
    return min(min_seconds, timeit.timeit(task, number=call_count) / call_count)
