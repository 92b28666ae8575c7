"""Run benchmarks and print the results as Markdown tables.

Usage: python -m benchmarks DATA [NAME...]
"""

import argparse
import importlib
import os
import re
import sys
from fnmatch import fnmatch

from benchmarks.harness import (
    Benchmark,
    BenchmarkCase,
    BenchmarkRun,
    add_run_options,
    create_run,
    run_benchmark,
)
from benchmarks.quality import add_quality_metrics
from benchmarks.survey import timing
from benchmarks.survey.samples import SIZES

SUITES = (
    "headline",
    "core",
    "training",
    "teacher",
    "files",
    "text",
    "corpora",
    "analysis",
    "explorer",
    "inputs",
    "scale",
)
SURVEYS = ("functions", "commands")
# These environment variables would slow the matrix products or the imports of every library.
_EXCLUDED_VARIABLES = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_run_options(parser)
    parser.add_argument(
        "names", nargs="*", help=f"suites ({', '.join(SUITES + SURVEYS)}) or case patterns"
    )
    parser.add_argument("--sizes", default=",".join(SIZES), help="for functions and commands")
    parser.add_argument("--reuse", choices=["peers", "all"], help="use results cached in --scratch")
    arguments = parser.parse_intermixed_args()
    if os.environ.keys() & _EXCLUDED_VARIABLES:  # They are read at startup, so restart.
        environment = {name: os.environ[name] for name in os.environ.keys() - _EXCLUDED_VARIABLES}
        os.execve(sys.executable, sys.orig_argv, environment)
    run, patterns = create_run(arguments), arguments.names or ["*"]
    finished_keys: set[str] = set()
    for suite in SUITES:
        all_cases = importlib.import_module(f"benchmarks.{suite}").CASES
        cases = [case for case in all_cases if is_selected(suite, case.key, patterns)]
        # The headline suite repeats cases of the others.
        cases = [case for case in cases if case.key not in finished_keys]
        finished_keys.update(case.key for case in cases)
        if cases:
            print(f"\n## {suite}\n\n| Work | wordvane | Fastest peer | Ratio | Target | Notes |")
            print("|---|---|---|---|---|---|")
        for case in cases:
            print(run_case(case, run, arguments.reuse), flush=True)
    for suite in SURVEYS:
        print_survey(suite, patterns, arguments.sizes.split(","), run)


def is_selected(suite: str, key: str, patterns: list[str]) -> bool:
    return suite in patterns or any(fnmatch(key, pattern) for pattern in patterns)


def print_survey(suite: str, patterns: list[str], sizes: list[str], run: BenchmarkRun) -> None:
    jobs = timing.select_jobs(suite, lambda key: is_selected(suite, key, patterns))
    if not jobs:
        return
    print(f"\n## {suite}\n\n| Job | Peer or (limit) | {' | '.join(sizes)} |")
    print("|---" * (2 + len(sizes)) + "|")
    for job, timings in zip(jobs, timing.time_jobs(suite, jobs, sizes, run), strict=True):
        name = job.name
        if suite == "commands":
            name = re.sub("^[^,]*", job.command.split()[0], name)
        cells = [
            f"{format_duration(seconds)}, {format_speedup(peer_seconds / seconds)}"
            for seconds, peer_seconds in timings
        ]
        print(f"| {' | '.join([name, job.peer, *cells])} |", flush=True)


def run_case(case: BenchmarkCase, run: BenchmarkRun, reuse: str | None) -> str:
    """Run wordvane and each peer, and return a Markdown table row."""

    def get_metrics(name: str, benchmark: Benchmark, *, use_cache: bool) -> dict[str, float]:
        # A name of the form "case.peer" shares the cached result of another case.
        is_qualified = "." in name and " " not in name
        cache_name = name if is_qualified else f"{case.key}.{name}"
        metrics = run_benchmark(benchmark, run, cache_name, reuse=use_cache)
        return add_quality_metrics(metrics, run, cache_name)

    metrics = get_metrics("wordvane", case.wordvane, use_cache=reuse == "all")
    metrics_by_peer = {
        name: get_metrics(name, benchmark, use_cache=reuse is not None)
        for name, benchmark in case.peers.items()
    }
    peer_name, peer_metrics = min(
        metrics_by_peer.items(), key=lambda item: item[1]["seconds"], default=("", {})
    )
    notes = []
    for key, value in metrics.items():
        if key != "seconds" and (key != "peak_gb" or metrics["seconds"] > 1):
            peer_note = f" ({format_number(peer_metrics[key])})" if key in peer_metrics else ""
            notes.append(f"{key.replace('_', ' ')} {format_number(value)}{peer_note}")
    peer_cell = speedup_cell = ""
    if peer_metrics:
        peer_cell = f"{peer_name.rpartition('.')[2]}, {format_duration(peer_metrics['seconds'])}"
        speedup_cell = f"{format_number(peer_metrics['seconds'] / metrics['seconds'])}×"
    cells = [
        case.title,
        format_duration(metrics["seconds"]),
        peer_cell,
        speedup_cell,
        f"{case.target_speedup:g}×" if case.target_speedup else "",
        ", ".join(notes),
    ]
    return f"| {' | '.join(cells)} |"


def format_duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{format_number(seconds * 1e6)} µs"
    if seconds < 0.1:
        return f"{format_number(seconds * 1000)} ms"
    return f"{format_number(seconds)} s"


def format_speedup(value: float) -> str:
    return f"{format_number(value)}×" if value >= 0.01 else "under 0.01×"


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
