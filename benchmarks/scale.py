"""Out-of-core processing of 200M tokens under a memory limit, and the same tasks on Dask."""

from collections import Counter
from contextlib import contextmanager
from functools import partial

import psutil

import wordvane
from benchmarks import peers, wordvane_tasks
from benchmarks.generated_corpora import get_200m_token_corpus, get_hapax_corpus, run_on_corpus
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun
from wordvane.utils.progress import use_progress_display

MEMORY_LIMIT = "2GB"


def get_english_corpus(run: BenchmarkRun):
    return run.data_directory / "english.txt"


def time_per_20m_tokens(run: BenchmarkRun, *, text, method: str | None, **options: object) -> None:
    """Record `seconds` per 20M tokens."""
    path = text(run)
    with run.measure_time():
        if method == "skipgram":
            metadata = wordvane.train(
                path, method, memory=MEMORY_LIMIT, epochs=2, **options
            ).metadata
        else:
            counts = wordvane.count(path, memory=MEMORY_LIMIT, **options)
            metadata = counts.metadata
            if method:
                wordvane.train(counts, method, memory=MEMORY_LIMIT)
    run.metrics["total_seconds"] = run.metrics["seconds"]
    run.metrics["tokens"] = metadata["corpus"]["tokens"]
    if "counts" in metadata:
        run.metrics["cells"] = metadata["counts"]["cells"]
    run.metrics["seconds"] /= run.metrics["tokens"] / 20e6


def time_read_hapax_corpus(run: BenchmarkRun) -> None:
    path = get_hapax_corpus(run)
    with run.measure_time():
        corpus = wordvane.read_corpus(path, memory="1GB")
    run.metrics["words"] = len(corpus.words)


def time_svd_stages(run: BenchmarkRun, *, text, repeats: int, scheduler: object = None) -> None:
    """Time the SVD after a warm-up run, and record each stage's network traffic."""
    path, bytes_by_stage = text(run), Counter()
    wordvane.train(get_english_corpus(run), "svd", workers=WORKERS, scheduler=scheduler)

    @contextmanager
    def measure_traffic(stage: str, total: object):
        start_bytes = _get_loopback_bytes()
        yield lambda *_, **__: None
        bytes_by_stage[stage] += _get_loopback_bytes() - start_bytes

    for _ in range(repeats):
        bytes_by_stage.clear()
        start_bytes = _get_loopback_bytes()
        with use_progress_display(measure_traffic), run.measure_time():
            wordvane.train(path, "svd", workers=WORKERS, scheduler=scheduler)
    bytes_by_stage["other"] = _get_loopback_bytes() - start_bytes - bytes_by_stage.total()
    del run.metrics["peak_gb"]
    if scheduler:
        run.metrics.update(
            {f"{stage.lower()}_MB": size / 1e6 for stage, size in bytes_by_stage.items()}
        )


def time_svd_on_dask(run: BenchmarkRun, **stage_options) -> None:
    from distributed import Client

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=WORKERS, **options) as client:
        time_svd_stages(run, **stage_options, scheduler=client)


def _get_loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def make_scaling_case(key: str, title: str, **options: object) -> BenchmarkCase:
    benchmark = partial(time_per_20m_tokens, **options)
    return BenchmarkCase(
        key=f"large-{key}",
        title=title,
        wordvane=partial(benchmark, text=get_200m_token_corpus),
        peers={"20M tokens": partial(benchmark, text=get_english_corpus)},
        target_speedup=0.77,
    )


CASES = [
    BenchmarkCase(
        key="large-cooccur",
        title="200M tokens to counts in 2 GB",
        wordvane=partial(
            run_on_corpus,
            benchmark=wordvane_tasks.count_cooccurrences,
            text=get_200m_token_corpus,
            memory=MEMORY_LIMIT,
        ),
        peers={
            "GloVe": partial(
                run_on_corpus,
                benchmark=peers.count_with_glove,
                text=get_200m_token_corpus,
                memory=2,
            )
        },
        target_speedup=3,
    ),
    make_scaling_case(
        "counts", "counts of 200M tokens, per 20M", method=None, window=10, weighting="harmonic"
    ),
    make_scaling_case(
        "svd", "SVD vectors of 200M tokens, per 20M", method="svd", weighting="linear"
    ),
    make_scaling_case(
        "skipgram", "two epochs of skip-gram on 200M tokens, per 20M", method="skipgram"
    ),
    BenchmarkCase(
        key="junk", title="read 30M distinct tokens in 1 GB", wordvane=time_read_hapax_corpus
    ),
    *(
        BenchmarkCase(
            key=key,
            title=f"{size} tokens to SVD vectors on two Dask workers",
            wordvane=partial(time_svd_on_dask, text=text, repeats=repeats),
            peers={"two threads": partial(time_svd_stages, text=text, repeats=repeats)},
            target_speedup=0.67,
        )
        for key, size, text, repeats in [
            ("dask", "20M", get_english_corpus, 3),
            ("large-dask", "200M", get_200m_token_corpus, 1),
        ]
    ),
]
