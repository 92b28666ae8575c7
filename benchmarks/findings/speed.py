"""Speed of `contrast` on large corpora and against R's conText, which must be installed."""

import subprocess
import timeit
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import wordvane
from benchmarks.findings import corpora
from benchmarks.harness import WORKERS, BenchmarkRun, run_benchmark


def _create_run(arguments: Namespace) -> BenchmarkRun:
    return BenchmarkRun(data_directory=arguments.data, scratch_directory=arguments.scratch)


def report_context_comparison(arguments: Namespace) -> Iterator[dict]:
    """Yield the estimates and run times of conText and of wordvane."""
    directory, run = arguments.scratch, _create_run(arguments)
    command = ["Rscript", Path(__file__).with_name("context.R"), directory]
    if arguments.jackknife:
        command.append("jackknife")
    subprocess.run(command, check=True)
    reference = pd.read_csv(directory / "estimates.csv")
    metrics = run_benchmark(time_single_word, run, "one-word")
    for field, value in zip(
        ("party", "gender"), reference["normed.estimate.deflated"], strict=True
    ):
        yield {
            "metric": f"estimate for {field}",
            "conText": f"{value:.6f}",
            "wordvane": f"{metrics[field]:.6f}",
        }
    jackknife_seconds = None
    if arguments.jackknife:
        jackknife_seconds = pd.read_csv(directory / "jackknife.csv").seconds[0]
    yield {
        "metric": "seconds, one word with intervals",
        "conText": jackknife_seconds,
        "wordvane": metrics["seconds"],
    }
    yield {
        "metric": "seconds, one word without; all of Reuters",
        "conText": reference.seconds[0],
        "wordvane": run_benchmark(time_reuters, run, "reuters")["seconds"],
    }


def time_single_word(run: BenchmarkRun) -> None:
    """Time the regression of conText's quick start, on the files that context.R wrote."""
    directory = run.scratch_directory
    corpus = wordvane.read_corpus(
        directory / "speeches.csv", column="text", tokenizer="whitespace", min_count=1
    )
    run_contrast = partial(
        wordvane.contrast,
        corpus,
        words="immigration",
        vectors=wordvane.load(directory / "vectors.txt"),
        method="alc",
        cluster=False,
        window=6,
        transform=np.loadtxt(directory / "transform.txt"),
    )
    for _ in range(2):
        with run.measure_time():
            for by, control in (("party", "gender"), ("gender", "party")):
                run.metrics[by] = run_contrast(by, controls=[control])["immigration"].effect


def time_reuters(run: BenchmarkRun) -> None:
    """Time a contrast of every word between random halves of Reuters."""
    news = corpora.load_reuters(run.data_directory)
    halves = np.random.default_rng(0).integers(2, size=len(news))
    corpus = corpora.read_text_column(news.assign(half=halves))
    vectors = wordvane.train(corpus, "svd")
    for _ in range(2):
        with run.measure_time():
            wordvane.contrast(corpus, "half", vectors=vectors, workers=WORKERS)


def report_relative_costs(arguments: Namespace) -> Iterator[dict]:
    """Yield how the time of a contrast of Reuters grows with the groups, and with `table`."""
    news, rng = corpora.load_reuters(arguments.data), np.random.default_rng(0)
    labels = {
        f"groups{count}": rng.integers(count, size=len(news)).astype(str).astype(object) + "g"
        for count in (2, 20, 70, 200)
    }
    corpus = corpora.read_text_column(news.assign(is_earn=news.category == "earn", **labels))
    vectors = wordvane.train(corpus, "svd")
    run_contrast = partial(wordvane.contrast, corpus, vectors=vectors, workers=WORKERS)
    cases = {
        "one word in 200 groups, against 20": (
            lambda: run_contrast("groups200", "said"),
            lambda: run_contrast("groups20", "said"),
        ),
        "all words in 70 groups under 750MB, against 2": (
            lambda: run_contrast("groups70", memory="750MB"),
            lambda: run_contrast("groups2"),
        ),
        "with table(), random halves": (
            lambda: run_contrast("groups2").table(),
            lambda: run_contrast("groups2"),
        ),
        "with table(), earnings reports": (
            lambda: run_contrast("is_earn", cluster=False).table(),
            lambda: run_contrast("is_earn", cluster=False),
        ),
    }
    for name, functions in cases.items():
        seconds, baseline = (min(timeit.repeat(call, number=1, repeat=2)) for call in functions)
        yield {"work": name, "seconds": seconds, "baseline": baseline, "ratio": seconds / baseline}


def report_scaling(arguments: Namespace) -> Iterator[dict]:
    """Yield the time and memory of a contrast between random halves of copies of english.txt."""
    # Train the model here, so that it does not count toward a measured process's peak memory.
    corpora.get_english_model_path(arguments.data, arguments.scratch)
    lines = (arguments.data / "english.txt").read_text("utf-8").splitlines()
    halves = np.random.default_rng(0).integers(2, size=len(lines))
    frame = pd.DataFrame({"text": lines, "half": halves})
    corpus = corpora.read_text_column(frame, keep_text=False)
    words = [
        word for word, count in zip(corpus.words, corpus.word_counts, strict=True) if count >= 20
    ]
    for copy_count, memory in ((1, None), (1, "900MB"), (10, "2GB")):
        document_ids = np.tile(np.arange(len(lines)), copy_count)
        corpus.select(document_ids).save(arguments.scratch / "large.corpus")
        benchmark = partial(time_large_corpus, words=words, memory=memory)
        metrics = run_benchmark(benchmark, _create_run(arguments), "large")
        yield {"copies": copy_count, "memory": memory} | metrics


def time_large_corpus(run: BenchmarkRun, *, words: list[str], memory: str | None) -> None:
    """Time a contrast of `words` on the corpus that `report_scaling` saved."""
    options = {"workers": WORKERS, "memory": memory}
    corpus = wordvane.read_corpus(run.scratch_directory / "large.corpus", **options)
    model_path = corpora.get_english_model_path(run.data_directory, run.scratch_directory)
    vectors = wordvane.load(model_path)
    with run.measure_time():
        result = wordvane.contrast(corpus, "half", words, vectors=vectors, **options)
        run.metrics["words"] = len(result)
