"""Run one benchmark in a separate process and record its metrics."""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WORKERS = 2


@dataclass(frozen=True)
class BenchmarkRun:
    """The input paths, timer and output metrics of one benchmark."""

    data_directory: Path
    scratch_directory: Path
    glove_directory: Path | None = None
    name: str = ""
    pword2vec_path: Path | None = None
    metrics: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def measure_time(self) -> Iterator[None]:
        """Time the block. If several blocks are timed, record the minimum."""
        start_time = time.perf_counter()
        yield
        seconds = time.perf_counter() - start_time
        self.metrics["seconds"] = min(seconds, self.metrics.get("seconds", seconds))
        self.metrics["peak_gb"] = _get_peak_memory_bytes() / 1e9

    def save_vectors(self, words: Sequence[str], matrix: NDArray[np.floating]) -> None:
        """Save trained vectors, so that the same code evaluates every library's output."""
        np.savez(self.vectors_path, words="\n".join(words), matrix=matrix.astype(np.float32))

    @property
    def vectors_path(self) -> Path:
        """The file that `save_vectors` writes."""
        return self.scratch_directory / f"{self.name}.npz"


type Benchmark = Callable[[BenchmarkRun], None]


@dataclass(frozen=True)
class BenchmarkCase:
    """One row of a results table: a task, as implemented with wordvane and with each peer."""

    key: str
    title: str
    wordvane: Benchmark
    peers: dict[str, Benchmark] = field(default_factory=dict)
    target_speedup: float | None = None


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `create_run` reads."""
    parser.add_argument("data", type=Path, help="the input directory; see docs/benchmarks.md")
    parser.add_argument("--glove", type=Path, help="the directory of Stanford GloVe's executables")
    parser.add_argument("--pword2vec", type=Path, help="Intel's pWord2Vec executable")
    parser.add_argument(
        "--scratch", type=Path, default=Path(tempfile.gettempdir(), "wordvane-bench")
    )


def create_run(arguments: argparse.Namespace) -> BenchmarkRun:
    """Create the scratch directory and a run from parsed command-line arguments."""
    arguments.scratch.mkdir(exist_ok=True)
    return BenchmarkRun(
        data_directory=arguments.data.resolve(),
        scratch_directory=arguments.scratch.resolve(),
        glove_directory=arguments.glove,
        pword2vec_path=arguments.pword2vec,
    )


def run_benchmark(
    benchmark: Benchmark, run: BenchmarkRun, name: str, *, reuse: bool = False
) -> dict[str, float]:
    """Return the benchmark's metrics. With `reuse`, prefer those cached under `name`."""
    metrics_path = run.scratch_directory / f"{name}.json"
    if not (reuse and metrics_path.exists()):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            future = pool.submit(_collect_metrics, benchmark, replace(run, name=name, metrics={}))
            metrics_path.write_text(json.dumps(future.result()))
    return json.loads(metrics_path.read_text())


def _collect_metrics(benchmark: Benchmark, run: BenchmarkRun) -> dict[str, float]:
    benchmark(run)
    return run.metrics


def _get_peak_memory_bytes() -> int:
    # ru_maxrss of this process would include the parent's pages at the fork.
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    process_kilobytes = int(status.split("VmHWM:")[1].split()[0])
    return 1024 * max(process_kilobytes, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
