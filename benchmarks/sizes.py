"""Each method's scores by corpus size, compared with its peers.

Usage: python -m benchmarks.sizes DATA
"""

import argparse
import itertools
from functools import partial

import wordvane
from benchmarks import peers
from benchmarks.harness import BenchmarkRun, add_run_options, create_run, run_benchmark
from benchmarks.quality import (
    ANALOGY_DATASETS,
    SIMILARITY_DATASETS,
    evaluate_quality,
    load_saved_vectors,
)

LINE_COUNTS = {"1M": 36_000, "7M": 250_000, "20M": None}
GENSIM = partial(peers.train_gensim_word2vec, from_file=True, vector_size=100)
PEERS = {
    "svd": {"hyperhyper": peers.train_hyperhyper_svd},
    "skipgram": {
        "gensim-skipgram": partial(GENSIM, sg=1, sample=1e-4, alpha=0.05),
        "pWord2Vec": partial(peers.train_pword2vec, dimensions=100),
    },
    "cbow": {"gensim-cbow": GENSIM},
    "fasttext": {"fastText": partial(peers.train_fasttext, dimensions=100)},
    "glove": {"GloVe": partial(peers.train_glove, dimensions=100)},
    "auto": {},
}


def iter_result_rows(size: str, run: BenchmarkRun, train_peers: bool):
    path = run.scratch_directory / f"english-{size}.txt"
    with (run.data_directory / "english.txt").open("rb") as file:
        path.write_bytes(b"".join(itertools.islice(file, LINE_COUNTS[size])))
    corpus = wordvane.read_corpus(path, keep_text=False)
    for method, benchmarks in PEERS.items():
        scores = evaluate_quality(wordvane.train(corpus, method), run.data_directory)
        peer_scores = []
        for name, benchmark in benchmarks.items():
            if train_peers:
                run_benchmark(
                    partial(benchmark, corpus=str(path)), run, f"{size}.{name}", reuse=True
                )
            if (vectors_path := run.scratch_directory / f"{size}.{name}.npz").exists():
                peer_vectors = load_saved_vectors(vectors_path)
                quality = evaluate_quality(peer_vectors, run.data_directory)["quality"]
                peer_scores.append(f"{name} {quality:.3f}")
        yield [
            size,
            f"`{method}`",
            *(f"{score:.3f}" for score in scores.values()),
            ", ".join(peer_scores),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser)
    parser.add_argument("--sizes", nargs="+", choices=LINE_COUNTS, default=LINE_COUNTS)
    parser.add_argument(
        "--peers", action="store_true", help="train the peers not cached in --scratch"
    )
    arguments = parser.parse_args()
    column_names = [
        "Tokens",
        "Method",
        "quality",
        *ANALOGY_DATASETS,
        *SIMILARITY_DATASETS,
        "Peers' quality",
    ]
    print(f"| {' | '.join(column_names)} |\n" + "|---" * len(column_names) + "|")
    for size in arguments.sizes:
        for cells in iter_result_rows(size, create_run(arguments), arguments.peers):
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
