"""Time text embeddings against model2vec and gensim, for one text and for batches.

Usage: python -m benchmarks.text_embedding DATA --model2vec PYTHON

PYTHON is the interpreter of an environment with model2vec, which pins an older `tokenizers`.
"""

import argparse
import csv
import gzip
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from subprocess import PIPE

MODEL = "minishlab/potion-base-8M"
SHORT_TEXT_COUNT = 10_000
SINGLE_CALL_COUNT = 2000
# The two sides alternate, so that a shared machine's drift slows both alike.
ROUND_COUNT = 41


def read_workloads(data_directory):
    path = data_directory / "classification" / "banking77-train.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        short_texts = [row["text"] for row in csv.DictReader(file)][:SHORT_TEXT_COUNT]
    paths = sorted((data_directory / "reuters").glob("*/*"))
    return short_texts, [path.read_text(encoding="latin-1") for path in paths]


def measure_time(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def measure_single_calls(encode, texts):
    sample = texts[:SINGLE_CALL_COUNT]
    return measure_time(lambda: [encode(text) for text in sample]) / len(sample)


def iter_encoder_timings(encode, data_directory):
    """Yield the time of each workload, by title: once for the first call, then round by round."""
    short_texts, articles = read_workloads(data_directory)
    encode(["compile and start threads"] * 1000)
    yield {"Reuters articles, on the first call": measure_time(lambda: encode(articles))}
    while True:
        yield {
            "One short text": measure_single_calls(encode, short_texts),
            f"{len(short_texts):,} short texts": measure_time(lambda: encode(short_texts)),
            f"{len(articles):,} Reuters articles": measure_time(lambda: encode(articles)),
        }


def serve_model2vec_timings(data_directory):
    """Print one round's timings as JSON for each line of standard input."""
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(MODEL)
    # wordvane does not truncate a text either.
    rounds = iter_encoder_timings(
        lambda texts: model.encode(texts, max_length=None), data_directory
    )
    for _ in sys.stdin:
        print(json.dumps(next(rounds)), flush=True)


def measure_encoders(data_directory, peer_python):
    """Return, by title, wordvane's and model2vec's times in each round."""
    import wordvane

    vectors = wordvane.load(f"hf:{MODEL}")
    rounds = iter_encoder_timings(partial(wordvane.text_vectors, vectors), data_directory)
    command = [peer_python, "-P", __file__, data_directory, "--peer-only"]
    timings = defaultdict(list)
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as peer:
        for _ in range(1 + ROUND_COUNT):
            print(file=peer.stdin, flush=True)
            peer_round = json.loads(peer.stdout.readline())
            for title, seconds in next(rounds).items():
                timings[title].append((seconds, peer_round[title]))
    return timings


def measure_token_list(data_directory):
    """Return wordvane's and gensim's times for the mean vector of one list of tokens."""
    from gensim.models import KeyedVectors

    import wordvane

    vectors = wordvane.load(data_directory / "googlenews-44k.txt")
    keyed_vectors = KeyedVectors(vectors.dimensions)
    keyed_vectors.add_vectors(list(vectors.words), vectors.matrix.copy())
    token_lists = [text.lower().split() for text in read_workloads(data_directory)[0]]
    encoders = [
        lambda tokens: wordvane.text_vectors(vectors, [tokens], method="mean"),
        keyed_vectors.get_mean_vector,
    ]
    return [
        [measure_single_calls(encode, token_lists) for encode in encoders]
        for _ in range(ROUND_COUNT)
    ]


def print_row(title, peer_name, rounds):
    seconds, peer_seconds = map(statistics.median, zip(*rounds, strict=True))
    timings = f"{1000 * seconds:.3g} ms | {peer_name}, {1000 * peer_seconds:.3g} ms"
    print(f"| {title} | {timings} | {peer_seconds / seconds:.2g}× |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model2vec", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--peer-only", action="store_true", help="print model2vec's times as JSON")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.peer_only:
        serve_model2vec_timings(arguments.data)
        return
    print("| Work | wordvane | Peer | Ratio |\n|---|---|---|---|")
    for title, rounds in measure_encoders(arguments.data, arguments.model2vec).items():
        print_row(f"{title}, `potion-base-8M`", "model2vec", rounds)
    print_row("One list of tokens, a word model", "gensim", measure_token_list(arguments.data))


if __name__ == "__main__":
    main()
