"""The definition of a survey job."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.survey.samples import Sample

JobFunction = Callable[[Sample], object]

MODEL_FILE = "model.safetensors"
OTHER_MODEL_FILE = "other.safetensors"
COUNTS_FILE = "counts.safetensors"


@dataclass(frozen=True, kw_only=True)
class Job:
    """One task with its implementations.

    Attributes:
        name: The task's name, which starts with a public name of wordvane.
        peer: The baseline's library. A name in parentheses is a lower bound, such as the memory
            traffic or the matrix product alone, for a task that no library implements.
        baseline: The peer's implementation.
        function: wordvane's implementation in Python, if it is timed.
        command: The template of wordvane's command line, which runs in the sample's directory.
    """

    name: str
    peer: str
    baseline: JobFunction
    function: JobFunction | None = None
    command: str | None = None


def add_save_step(baseline: JobFunction) -> JobFunction:
    """Extend `baseline` to save its matrix, for comparison with a command that writes a file."""

    def run_and_save(sample: Sample) -> None:
        result = baseline(sample)
        matrix = result if isinstance(result, np.ndarray) else result.vectors
        np.save(sample.get_path("out.npy"), matrix)

    return run_and_save
