"""Benchmarks of wordvane from a text file to counts, phrases and vectors, in a new process."""

import wordvane
from benchmarks.harness import WORKERS, BenchmarkRun


def train_vectors(
    run: BenchmarkRun, *, corpus: str, workers: int = WORKERS, **options: object
) -> None:
    with run.measure_time():
        vectors = wordvane.train(run.data_directory / corpus, workers=workers, **options)
    run.save_vectors(vectors.words, vectors.matrix)


def count_cooccurrences(run: BenchmarkRun, *, corpus: str, **options: object) -> None:
    with run.measure_time():
        counts = wordvane.count(
            run.data_directory / corpus,
            window=10,
            weighting="harmonic",
            min_count=5,
            workers=WORKERS,
            **options,
        )
    run.metrics["cells"] = counts.cells


def detect_phrases(run: BenchmarkRun, *, corpus: str) -> None:
    with run.measure_time():
        wordvane.read_corpus(run.data_directory / corpus, phrases=1, workers=WORKERS)
