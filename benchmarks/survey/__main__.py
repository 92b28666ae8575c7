"""Run one job's baseline as a process: python -m benchmarks.survey DIRECTORY JOB [GLOVE]."""

import sys
from pathlib import Path

from benchmarks.survey.jobs import JOBS
from benchmarks.survey.samples import Sample

directory, job_name, *optional_arguments = sys.argv[1:]
glove_directory = Path(optional_arguments[0]) if optional_arguments else None
sample = Sample(Path(directory), glove_directory, mmap_mode="r")
next(job for job in JOBS if job.name == job_name).baseline(sample)
