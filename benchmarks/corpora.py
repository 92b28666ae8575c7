"""Corpus reading and concordance queries.

To print the quality of vectors from wrapped text: python -m benchmarks.corpora DATA
"""

import argparse
import tempfile
import textwrap
from pathlib import Path

import wordvane
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun
from benchmarks.quality import evaluate_quality

WRAPPED_BYTES = 30_000_000
QUERIES = ("the", "welfare", "aardvark", "new york")


def time_read_raw_text(run: BenchmarkRun) -> None:
    for _ in range(3):
        with run.measure_time():
            wordvane.read_corpus(run.data_directory / "english-raw.txt", workers=WORKERS)


def time_concordances(run: BenchmarkRun) -> None:
    """Record the slowest query of a high-, mid- and low-frequency word and a phrase."""
    wordvane.read_corpus(run.data_directory / "english.txt").save(
        run.scratch_directory / "corpus.safetensors"
    )
    corpus = wordvane.read_corpus(run.scratch_directory / "corpus.safetensors")
    durations = []
    for query in QUERIES:
        for _ in range(3):
            with run.measure_time():
                wordvane.concordance(corpus, query).table()
        durations.append(run.metrics.pop("seconds"))
    run.metrics["seconds"] = max(durations)


CASES = [
    BenchmarkCase(key="read-raw", title="read english-raw.txt", wordvane=time_read_raw_text),
    BenchmarkCase(
        key="concordance", title="the first 50 lines of a concordance", wordvane=time_concordances
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    with (data_directory / "english-raw.txt").open(encoding="utf-8") as file:
        lines = [line.rstrip("\n") for line in file.readlines(WRAPPED_BYTES)]
    wrapped = [textwrap.fill(line, 60, break_on_hyphens=False) for line in lines]
    for name, text, unwrap in [
        ("a passage a line", lines, True),
        ("wrapped at 60", wrapped, True),
        ("wrapped at 60, unwrap=False", wrapped, False),
    ]:
        with tempfile.TemporaryDirectory() as directory:
            (path := Path(directory, "text.txt")).write_text("\n".join(text), encoding="utf-8")
            vectors = wordvane.train(path, unwrap=unwrap, workers=WORKERS)
        print(f"{name}: {evaluate_quality(vectors, data_directory)['quality']:.3f}", flush=True)


if __name__ == "__main__":
    main()
