"""Evaluation of every library's vectors on two analogy and five word similarity datasets."""

import json
from pathlib import Path
from statistics import fmean

import numpy as np

import wordvane
from benchmarks.harness import BenchmarkRun

ANALOGY_WORDS = 30_000
ANALOGY_DATASETS = {"google": "questions-words.txt", "msr": "msr.tsv"}
SIMILARITY_DATASETS = {
    "wordsim": "wordsim353.tsv",
    "simlex": "simlex999.txt",
    "men": "men.tsv",
    "rare": "rare-words.tsv",
    "mturk": "mturk-287.tsv",
}


def evaluate_quality(vectors: wordvane.Vectors, data_directory: Path) -> dict[str, float]:
    """Return the score on each dataset, and their mean as `quality`."""
    scores = {
        name: wordvane.evaluate(vectors, data_directory / file_name, within=ANALOGY_WORDS).score
        for name, file_name in ANALOGY_DATASETS.items()
    }
    scores |= {
        name: wordvane.evaluate(vectors, data_directory / file_name).score
        for name, file_name in SIMILARITY_DATASETS.items()
    }
    return {"quality": fmean(scores.values())} | scores


def load_saved_vectors(path: Path) -> wordvane.Vectors:
    with np.load(path) as arrays:
        return wordvane.Vectors(str(arrays["words"]).split("\n"), arrays["matrix"])


def add_quality_metrics(
    metrics: dict[str, float], run: BenchmarkRun, name: str
) -> dict[str, float]:
    """Add the scores of the vectors that the benchmark saved, if any, and cache the result."""
    vectors_path = run.scratch_directory / f"{name}.npz"
    if vectors_path.exists() and "quality" not in metrics:
        scores = evaluate_quality(load_saved_vectors(vectors_path), run.data_directory)
        metrics |= {
            "quality": scores["quality"],
            "analogies": fmean(map(scores.get, ANALOGY_DATASETS)),
            "pairs": fmean(map(scores.get, SIMILARITY_DATASETS)),
        }
        (run.scratch_directory / f"{name}.json").write_text(json.dumps(metrics))
    return metrics
