"""End-to-end latency of the explorer, with a server process, a browser and real sockets."""

import http.client
import json
import math
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

import wordvane
from benchmarks.files import get_saved_model
from benchmarks.harness import BenchmarkCase, BenchmarkRun

CLIENT_COUNT = 8
QUERIES_PER_CLIENT = 100
# The page's startup limit, during which the server builds its search index.
WARM_UP_SECONDS = 3
CHROMIUM_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",  # Software WebGL, for machines without a GPU.
    "--no-first-run",
)


def time_startup(run: BenchmarkRun) -> None:
    """Time from starting the command until an open browser shows the map and a search result."""
    from playwright.sync_api import sync_playwright

    model_path = _get_model_path(run)
    min_seconds = math.inf
    with sync_playwright() as playwright:
        executable = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        for _ in range(3):
            page = browser.new_page()
            page.set_default_timeout(10_000)
            start_time = time.perf_counter()
            with _start_server(model_path) as url:
                page.goto(url)
                page.fill("#query", "king")
                page.press("#query", "Enter")
                page.wait_for_function(
                    "() => document.querySelector('#map[data-words]')"
                    " && document.querySelector('.neighbors')"
                )
                page.screenshot()  # Blocks until the frame has been rendered.
                min_seconds = min(min_seconds, time.perf_counter() - start_time)
                page.close()
    run.metrics["seconds"] = min_seconds


def time_concurrent_queries(run: BenchmarkRun) -> None:
    """Measure the 95th percentile latency while every client sends queries back to back."""
    model_path = _get_model_path(run)
    words = [word for word in wordvane.load(model_path).words[:50_000] if word.isalpha()]
    sampled_words = np.random.default_rng(0).permutation(words)
    triples = sampled_words[: 3 * CLIENT_COUNT * QUERIES_PER_CLIENT].reshape(-1, 3).tolist()
    queries = [f"{a} - {b} + {c}" if index % 2 else a for index, (a, b, c) in enumerate(triples)]
    batches = [queries[client::CLIENT_COUNT] for client in range(CLIENT_COUNT)]
    with _start_server(model_path) as url, ThreadPoolExecutor(CLIENT_COUNT) as pool:
        time.sleep(WARM_UP_SECONDS)
        latencies = np.concatenate(list(pool.map(partial(_time_queries, url), batches)))
    run.metrics["seconds"] = float(np.percentile(latencies, 95))
    run.metrics["median"] = float(np.median(latencies))


def time_tsne_map(run: BenchmarkRun) -> None:
    """Time t-SNE of the whole vocabulary."""
    vectors = wordvane.load(_get_model_path(run))
    with run.measure_time():
        wordvane.map_words(vectors, method="tsne")


def time_sentences(run: BenchmarkRun) -> None:
    """Measure the maximum latency of `sentences` over 100 words, from frequent to rare."""
    corpus_path, model_path = _prepare_reuters(run)
    words = [word for word in wordvane.load(model_path).words if word.isalpha()][:10_000:100]
    with _start_server(model_path, "--corpus", corpus_path) as url:
        time.sleep(WARM_UP_SECONDS)
        latencies = [_time_post(url, "sentences", word=word) for word in words]
    run.metrics.update(seconds=max(latencies), median=float(np.median(latencies)))


def time_contrast(run: BenchmarkRun) -> None:
    """Time a first request: a contrast of every word between the training and test articles."""
    corpus_path, model_path = _prepare_reuters(run)
    with _start_server(model_path, "--corpus", corpus_path) as url:
        time.sleep(WARM_UP_SECONDS)
        run.metrics["seconds"] = _time_post(url, "contrast", by="folder")


def _get_model_path(run: BenchmarkRun) -> Path:
    return get_saved_model(run, "native.safetensors")


def _prepare_reuters(run: BenchmarkRun) -> tuple[Path, Path]:
    """Return the paths of the Reuters corpus and of its model, which is trained on first use."""
    corpus_path = run.data_directory / "reuters"
    model_path = run.scratch_directory / "reuters.safetensors"
    if not model_path.exists():
        wordvane.save(wordvane.train(corpus_path), model_path)
    return corpus_path, model_path


@contextmanager
def _start_server(*arguments: Path | str) -> Iterator[str]:
    """Run `wordvane explore` in a subprocess and yield its URL."""
    flags = ["--port", "0", "--no-browser"]
    command = [sys.executable, "-m", "wordvane", "explore", *arguments, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield next(word for word in server.stdout.readline().split() if "://" in word)
        finally:
            server.terminate()


def _time_post(url: str, endpoint: str, **arguments: str) -> float:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    start_time = time.perf_counter()
    headers = {"Content-Type": "application/json"}
    connection.request(
        "POST", f"{urlsplit(url).path}api/{endpoint}", json.dumps(arguments), headers
    )
    response = connection.getresponse()
    content = response.read()
    assert response.status == 200, content
    connection.close()
    return time.perf_counter() - start_time


def _time_queries(url: str, queries: list[str]) -> list[float]:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    latencies = []
    for query in queries:
        start_time = time.perf_counter()
        connection.request("GET", f"{urlsplit(url).path}api/neighbors?{urlencode({'q': query})}")
        content = connection.getresponse().read()
        latencies.append(time.perf_counter() - start_time)
        assert len(json.loads(content)["neighbors"]) == 10
    connection.close()
    return latencies


CASES = [
    BenchmarkCase(
        key="explorer-start",
        title="Explorer on web-343k: until usable (limit 3 s)",
        wordvane=time_startup,
    ),
    BenchmarkCase(
        key="explorer-query",
        title="Explorer: 95th percentile, 8 clients (limit 50 ms)",
        wordvane=time_concurrent_queries,
    ),
    BenchmarkCase(
        key="explorer-sentences",
        title="Explorer on Reuters: sentences (limit 100 ms)",
        wordvane=time_sentences,
    ),
    BenchmarkCase(
        key="explorer-contrast",
        title="Explorer on Reuters: a contrast (limit 5 s)",
        wordvane=time_contrast,
    ),
    BenchmarkCase(
        key="map-tsne", title="Map all of web-343k by t-SNE on landmarks", wordvane=time_tsne_map
    ),
]
