"""Training from a file to vectors, compared with gensim, fastText and Stanford's GloVe."""

import itertools
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import wordvane
from benchmarks import peers, wordvane_tasks
from benchmarks.files import get_or_create_file
from benchmarks.harness import WORKERS, Benchmark, BenchmarkCase, BenchmarkRun

ENGLISH = {"corpus": "english.txt"}
GENSIM_DEFAULTS = {"sample": 1e-3, "learning_rate": 0.025, "epochs": 5}
SMALL_LINE_COUNT = 30_000
SMALL_REPEATS = 5
# gensim is faster from a file than from lists. Like the command, the program saves its vectors.
GENSIM_PROGRAM = """
import sys
from gensim.models import Word2Vec
corpus, output, is_skipgram, workers = sys.argv[1:]
Word2Vec(corpus_file=corpus, sg=int(is_skipgram), workers=int(workers)).wv.save(output)
"""


def get_small_corpus(run: BenchmarkRun) -> Path:
    def write_first_lines(path: Path) -> None:
        with (run.data_directory / "english.txt").open("rb") as file:
            path.write_bytes(b"".join(itertools.islice(file, SMALL_LINE_COUNT)))

    return get_or_create_file(run, "small.txt", write_first_lines)


def time_train_command(run: BenchmarkRun, *, method: str, cache_state: str) -> None:
    """Time `wordvane train` with a kernel cache that is "warm", "empty" or for "other" sizes."""
    output = run.scratch_directory / "small.safetensors"
    command = [sys.executable, "-m", "wordvane", "train", get_small_corpus(run), "-o", output]
    command += ["--method", method, "--workers", str(WORKERS)]

    def run_command(cache_directory: str, *options: str) -> None:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        subprocess.run([*command, *options], check=True, capture_output=True, env=environment)

    for _ in range(1 if cache_state == "warm" else SMALL_REPEATS):
        with tempfile.TemporaryDirectory(dir=run.scratch_directory) as cache_directory:
            if cache_state != "empty":
                dimensions = "100" if cache_state == "warm" else "50"
                run_command(cache_directory, "--epochs", "1", "--dimensions", dimensions)
            for _ in range(SMALL_REPEATS if cache_state == "warm" else 1):
                with run.measure_time():
                    run_command(cache_directory)
    vectors = wordvane.load(output)
    run.save_vectors(vectors.words, vectors.matrix)


def time_gensim_program(run: BenchmarkRun, *, method: str) -> None:
    from gensim.models import KeyedVectors

    output = str(run.scratch_directory / "small.kv")
    arguments = [get_small_corpus(run), output, str(int(method == "skipgram")), str(WORKERS)]
    for _ in range(SMALL_REPEATS):
        with run.measure_time():
            subprocess.run([sys.executable, "-c", GENSIM_PROGRAM, *arguments], check=True)
    vectors = KeyedVectors.load(output)
    run.save_vectors(vectors.index_to_key, vectors.vectors)


def make_small_case(
    *, key: str, title: str, method: str, cache_state: str, target_speedup: float | None
) -> BenchmarkCase:
    """Compare whole processes on under a million tokens, each with its own defaults."""
    return BenchmarkCase(
        key=key,
        title=f"`wordvane train` on 0.85M tokens: {title}",
        wordvane=partial(time_train_command, method=method, cache_state=cache_state),
        peers={f"small-{method}.gensim": partial(time_gensim_program, method=method)},
        target_speedup=target_speedup,
    )


def make_training_cases(dimensions: int) -> list[BenchmarkCase]:
    train = partial(wordvane_tasks.train_vectors, dimensions=dimensions, **ENGLISH)
    gensim = partial(peers.train_gensim_word2vec, vector_size=dimensions, **ENGLISH)
    fasttext = partial(peers.train_fasttext, dimensions=dimensions, **ENGLISH)

    def make_file_peers(**settings: float) -> dict[str, Benchmark]:
        return {"gensim-file": partial(gensim, from_file=True, **settings)}

    def make_file_and_list_peers(**settings: float) -> dict[str, Benchmark]:
        # One embedding size suffices to show which of gensim's two input types is faster.
        list_peers = {"gensim-list": partial(gensim, from_file=False, **settings)}
        return make_file_peers(**settings) | (list_peers if dimensions == 100 else {})

    def make_case(
        key: str,
        title: str,
        benchmark: Benchmark,
        peer_benchmarks: dict[str, Benchmark],
        target_speedup: float,
    ) -> BenchmarkCase:
        return BenchmarkCase(
            key=f"{key}-{dimensions}",
            title=f"{title}, {dimensions}-D",
            wordvane=benchmark,
            peers=peer_benchmarks,
            target_speedup=target_speedup,
        )

    return [
        make_case(
            "skipgram",
            "skip-gram, gensim's settings",
            partial(train, method="skipgram", **GENSIM_DEFAULTS),
            make_file_and_list_peers(sg=1),
            target_speedup=15,
        ),
        make_case(
            "skipgram-tuned",
            "skip-gram, sample 1e-4, rate 0.05",
            partial(train, method="skipgram", sample=1e-4, learning_rate=0.05),
            make_file_peers(sg=1, sample=1e-4, alpha=0.05),
            target_speedup=10,
        ),
        make_case(
            "skipgram-intel",
            "skip-gram, the same, compared with pWord2Vec",
            partial(train, method="skipgram"),
            {"pWord2Vec": partial(peers.train_pword2vec, dimensions=dimensions, **ENGLISH)},
            target_speedup=6,
        ),
        make_case(
            "cbow",
            "CBOW",
            partial(train, method="cbow"),
            make_file_and_list_peers(),
            target_speedup=4,
        ),
        make_case(
            "fasttext",
            "subwords",
            partial(train, method="fasttext"),
            {"fastText": fasttext},
            target_speedup=12,
        ),
        make_case(
            "glove",
            "GloVe, window 10, 15 passes",
            partial(train, method="glove"),
            {"GloVe": partial(peers.train_glove, dimensions=dimensions, **ENGLISH)},
            target_speedup=10,
        ),
        # A dotted name is another case's peer, whose result --reuse shares.
        make_case(
            "auto", "auto", train, {f"fasttext-{dimensions}.fastText": fasttext}, target_speedup=10
        ),
    ]


CASES = [
    *(
        make_small_case(
            key=key, title=title, method=method, cache_state=cache_state, target_speedup=target
        )
        for key, title, method, cache_state, target in [
            ("small-skipgram", "skip-gram", "skipgram", "warm", 4),
            ("small-skipgram-first", "skip-gram, first run", "skipgram", "empty", 2),
            ("new-dimensions", "skip-gram, a new `dimensions`", "skipgram", "other", None),
            ("small-cbow", "CBOW", "cbow", "warm", 2.5),
            ("small-cbow-first", "CBOW, first run", "cbow", "empty", 1),
        ]
    ),
    *make_training_cases(100),
    *make_training_cases(300),
    BenchmarkCase(
        key="phrases",
        title="phrases, learn and apply",
        wordvane=partial(wordvane_tasks.detect_phrases, **ENGLISH),
        peers={"gensim": partial(peers.detect_gensim_phrases, **ENGLISH)},
        target_speedup=8,
    ),
    BenchmarkCase(
        key="two-workers",
        title="skip-gram on two workers",
        wordvane=partial(wordvane_tasks.train_vectors, method="skipgram", **ENGLISH),
        peers={
            "one worker": partial(
                wordvane_tasks.train_vectors, method="skipgram", workers=1, **ENGLISH
            )
        },
        target_speedup=1.8,
    ),
]
