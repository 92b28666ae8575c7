"""Distillation from a small sentence transformer, compared with fastText and model2vec."""

from functools import partial
from pathlib import Path

import wordvane
from benchmarks import peers
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun
from benchmarks.text import compute_sts_correlation

TEACHER = "hf:Xenova/all-MiniLM-L6-v2"
SMALL_CORPUS_LINES = 31_845


def get_english_corpus(run: BenchmarkRun) -> Path:
    return run.data_directory / "english.txt"


def read_small_corpus(run: BenchmarkRun) -> list[str]:
    """Return the first 0.9M tokens."""
    return get_english_corpus(run).read_text(encoding="utf-8").split("\n", SMALL_CORPUS_LINES)[:-1]


def time_distillation(run: BenchmarkRun, *, text, dimensions: int) -> None:
    source = text(run)
    with run.measure_time():
        vectors = wordvane.train(source, dimensions=dimensions, teacher=TEACHER, workers=WORKERS)
    run.save_vectors(vectors.words, vectors.matrix)
    run.metrics["STS-B"] = compute_sts_correlation(
        vectors, run.data_directory / "stsb-test.csv", "auto"
    )


def evaluate_model2vec(run: BenchmarkRun) -> None:
    """Evaluate a prebuilt model, because model2vec requires an older version of tokenizers."""
    with run.measure_time():
        vectors = wordvane.load(run.data_directory / "distilled")
    run.metrics["STS-B"] = compute_sts_correlation(
        vectors, run.data_directory / "stsb-test.csv", "auto"
    )


CASES = [
    BenchmarkCase(
        key="taught-300",
        title="distilled, english.txt, 300-D",
        wordvane=partial(time_distillation, text=get_english_corpus, dimensions=300),
        peers={
            "fasttext-300.fastText": partial(
                peers.train_fasttext, dimensions=300, corpus="english.txt"
            )
        },
        target_speedup=2,
    ),
    BenchmarkCase(
        key="taught-small",
        title="distilled, 0.9M tokens, 100-D (limit 60 s)",
        wordvane=partial(time_distillation, text=read_small_corpus, dimensions=100),
    ),
    BenchmarkCase(
        key="distilled",
        title="model2vec's distillation of the same teacher",
        wordvane=evaluate_model2vec,
    ),
]
