"""The rows of the README, on inputs small enough for every peer to finish in one run."""

import itertools
from functools import partial
from pathlib import Path

from benchmarks import analysis, core, files, peers, training, wordvane_tasks
from benchmarks.files import get_or_create_file
from benchmarks.harness import Benchmark, BenchmarkCase, BenchmarkRun

# With 8.5M tokens, wordvane's default is five epochs, as the peers' is.
LINE_COUNT = 300_000
ANALOGY_WORD_COUNT = 30_000


def get_corpus_path(run: BenchmarkRun) -> Path:
    def write_first_lines(path: Path) -> None:
        with (run.data_directory / "english.txt").open("rb") as file:
            path.write_bytes(b"".join(itertools.islice(file, LINE_COUNT)))

    return get_or_create_file(run, "headline.txt", write_first_lines)


def run_on_corpus(run: BenchmarkRun, *, task: Benchmark, **options: object) -> None:
    task(run, corpus=get_corpus_path(run), **options)


def compile_and_train(run: BenchmarkRun, *, corpus: Path, method: str) -> None:
    """Train twice and keep the shorter time, which leaves out the compilation of kernels."""
    for _ in range(2):
        wordvane_tasks.train_vectors(run, corpus=str(corpus), method=method)


def make_training_case(
    method: str, title: str, peer_name: str, peer_task: Benchmark, **peer_options: object
) -> BenchmarkCase:
    return BenchmarkCase(
        key=f"headline-{method}-{peer_name}",
        title=title,
        wordvane=partial(run_on_corpus, task=compile_and_train, method=method),
        peers={peer_name: partial(run_on_corpus, task=peer_task, **peer_options)},
        target_speedup=2,
    )


GENSIM = partial(peers.train_gensim_word2vec, from_file=True)
CASES = [
    make_training_case("skipgram", "Skip-gram", "pWord2Vec", peers.train_pword2vec, dimensions=100),
    make_training_case("skipgram", "Skip-gram", "gensim", GENSIM, sg=1, sample=1e-4, alpha=0.05),
    make_training_case("cbow", "CBOW", "gensim", GENSIM),
    make_training_case("fasttext", "Subwords", "fastText", peers.train_fasttext, dimensions=100),
    make_training_case("glove", "GloVe", "GloVe", peers.train_glove, dimensions=100),
    make_training_case("svd", "PPMI and SVD", "hyperhyper", peers.train_hyperhyper_svd),
    *(case for case in training.CASES if case.key.startswith("small-")),
    *(case for case in core.CASES if case.key in ("batch", "query", "neighbors-process")),
    *(case for case in files.CASES if case.key in ("load-text", "load-binary")),
    BenchmarkCase(
        key="headline-analogies",
        title=f"19,544 analogies among {ANALOGY_WORD_COUNT:,} words",
        wordvane=partial(analysis.time_analogies, within=ANALOGY_WORD_COUNT),
        peers={"gensim": partial(analysis.time_gensim_analogies, within=ANALOGY_WORD_COUNT)},
        target_speedup=2,
    ),
]
