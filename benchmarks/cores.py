"""The time from a text file to vectors, by number of workers.

Usage: python -m benchmarks.cores CORPUS [TASK...] [--workers 1,2,4,8,16] [--repeats 3]

A task is a training method, or "read" for `read_corpus`. Kernels are compiled beforehand, and the
minimum of the repeats is reported. The last column says whether all runs gave identical bytes.
"""

import argparse
import hashlib
import time
from pathlib import Path

import wordvane
from wordvane.utils.parallel import resolve_worker_count

TASKS = ["read", "cbow", "svd", "fasttext", "skipgram", "glove"]


def time_task(task: str, path: Path, workers: int) -> tuple[float, bytes]:
    """Return the task's duration in seconds, and a digest of its result."""
    start_time = time.perf_counter()
    if task == "read":
        result = wordvane.read_corpus(path, workers=workers).word_counts
    else:
        result = wordvane.train(path, task, workers=workers).matrix
    return time.perf_counter() - start_time, hashlib.sha256(result.tobytes()).digest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--workers", help="by default, the powers of two up to the core count")
    parser.add_argument("--repeats", type=int, default=3, help="one worker is timed only once")
    arguments = parser.parse_intermixed_args()
    worker_counts = [1 << power for power in range(resolve_worker_count().bit_length())]
    if arguments.workers:
        worker_counts = [int(count) for count in arguments.workers.split(",")]
    with arguments.corpus.open(encoding="utf-8") as lines:
        sample = lines.readlines(200_000)
    print(f"| Workers | {' | '.join(map(str, worker_counts))} | Speedup | Identical |")
    print("|---" * (3 + len(worker_counts)) + "|")
    for task in arguments.tasks:
        if task == "read":
            wordvane.read_corpus(sample)
        else:
            wordvane.train(sample, task)
        durations, digests = [], set()
        for workers in worker_counts:
            repeat_count = arguments.repeats if workers > 1 else 1
            runs = [time_task(task, arguments.corpus, workers) for _ in range(repeat_count)]
            durations.append(min(seconds for seconds, _ in runs))
            digests |= {digest for _, digest in runs}
        cells = [
            f"`{task}`",
            *(f"{seconds:.2f} s" for seconds in durations),
            f"{durations[0] / durations[-1]:.1f}×",
            "yes" if len(digests) == 1 else "NO",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
