"""The survey's jobs: each task as a wordvane function, as a command and as a baseline."""

from benchmarks.survey.jobs import adapters, analysis, documents, files, plotting, queries, training

JOBS = [
    *training.JOBS,
    *queries.JOBS,
    *files.JOBS,
    *analysis.JOBS,
    *documents.JOBS,
    *adapters.JOBS,
    *plotting.JOBS,
]
