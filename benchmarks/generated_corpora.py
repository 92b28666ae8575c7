"""Corpora derived from english.txt and cached in the scratch directory."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import wordvane
from benchmarks.files import get_or_create_file
from benchmarks.harness import BenchmarkRun


def run_on_corpus(
    run: BenchmarkRun, *, benchmark, text: Callable[[BenchmarkRun], Path], **options: object
) -> None:
    """Run a benchmark on a generated corpus."""
    benchmark(run, corpus=str(text(run)), **options)


def read_prefix(run: BenchmarkRun, size: int, name: str = "english.txt") -> str:
    with (run.data_directory / name).open(encoding="utf-8") as file:
        return "".join(file.readlines(size))


def get_transformed_corpus(
    run: BenchmarkRun,
    name: str,
    transform: Callable[[str], str],
    size: int,
    source: str = "english.txt",
) -> Path:
    return get_or_create_file(
        run, name, lambda path: path.write_text(transform(read_prefix(run, size, source)), "utf-8")
    )


def get_200m_token_corpus(run: BenchmarkRun) -> Path:
    """Return ten perturbed copies of english.txt, so that vocabulary and pair counts keep growing.

    In each copy, half of the tokens are replaced by a word of similar frequency, and a quarter of
    the rare words get a new suffix.
    """

    def write_corpus(path: Path) -> None:
        corpus = wordvane.read_corpus(run.data_directory / "english.txt", min_count=1)
        words, rng = np.array(corpus.words, object), np.random.default_rng(0)
        with path.open("wb") as file:
            for copy_index in range(10):
                is_renamed = (rng.random(len(words)) < 0.25) & (np.arange(len(words)) > 20_000)
                variants = np.where(
                    is_renamed & (copy_index > 0), words + "q" + "abcdefghij"[copy_index], words
                )
                table = pa.array([*(variants + " "), "\n"], pa.large_string())
                for ids in corpus.iter_id_chunks(1 << 22):
                    is_replaced = (rng.random(len(ids)) < 0.5) & (ids >= 0) & (copy_index > 0)
                    replacement_ids = np.minimum(
                        ids * rng.uniform(0.9, 1.1, len(ids)), len(words) - 1
                    )
                    tokens = table.take(
                        np.where(is_replaced, replacement_ids.round(), ids % len(table)).astype(int)
                    )
                    file.write(tokens.buffers()[2][: pc.sum(pc.binary_length(tokens)).as_py()])

    return get_or_create_file(run, "tenfold.txt", write_corpus)


def get_hapax_corpus(run: BenchmarkRun) -> Path:
    """Return english.txt followed by thirty million tokens that each occur once."""

    def write_corpus(path: Path) -> None:
        with path.open("wb") as file:
            file.write((run.data_directory / "english.txt").read_bytes())
            for start in range(0, 30_000_000, 1000):
                file.write(("id%d " * 1000 % tuple(range(start, start + 1000)) + "\n").encode())

    return get_or_create_file(run, "junk.txt", write_corpus)
