"""Counting, SVD and search, compared with GloVe, SciPy, hyperhyper, faiss and gensim."""

import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import wordvane
from benchmarks import peers, wordvane_tasks
from benchmarks.files import get_saved_gensim_model, get_saved_model, load_gensim_model, load_model
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun

ENGLISH = {"corpus": "english.txt"}
QUERY_COUNT = 1000


def build_ppmi_matrix(run: BenchmarkRun):
    from wordvane.execution.executor import Executor
    from wordvane.training.association_matrix import AssociationMatrix, CountBlocks

    counts = wordvane.count(run.data_directory / "english.txt", weighting="linear")
    matrix = AssociationMatrix(
        CountBlocks.from_counts(counts, sample=1e-5),
        association="ppmi",
        smoothing=0.75,
        shift=1,
        executor=Executor(WORKERS),
    )
    return counts.words, matrix


def time_svd(run: BenchmarkRun) -> None:
    words, matrix = build_ppmi_matrix(run)
    with run.measure_time():
        svd = matrix.compute_svd(100, seed=0)
    reference_path = run.scratch_directory / "svd-exact.npy"
    if not reference_path.exists():
        time_scipy_svds(
            BenchmarkRun(data_directory=run.data_directory, scratch_directory=run.scratch_directory)
        )
    queries = words[:: len(words) // 2000]
    actual = wordvane.Vectors(words, svd.components.T).neighbors(queries)
    expected = wordvane.Vectors(words, np.load(reference_path)).neighbors(queries)
    overlap_counts = [
        len(dict(first).keys() & dict(second).keys())
        for first, second in zip(actual, expected, strict=True)
    ]
    run.metrics["neighbors_kept"] = statistics.mean(overlap_counts) / 10


def time_scipy_svds(run: BenchmarkRun) -> None:
    from scipy import sparse
    from scipy.sparse.linalg import svds

    from wordvane.cooccurrence.csr_blocks import CsrRows

    words, matrix = build_ppmi_matrix(run)
    # 64-bit offsets would make SciPy use slower 64-bit column indices too.
    blocks = [
        rows._replace(indptr=rows.indptr.astype(np.int32)).to_sparse(len(words))
        for rows in map(CsrRows.from_block, matrix.word_blocks)
    ]
    full_matrix = sparse.vstack(blocks, format="csr")
    with run.measure_time():
        left_vectors, _, _ = svds(full_matrix, 100, random_state=0)
    np.save(run.scratch_directory / "svd-exact.npy", left_vectors)


def time_batch_search(run: BenchmarkRun) -> None:
    vectors = load_model(run)
    for _ in range(3):
        with run.measure_time():
            vectors.neighbors(vectors.words[:QUERY_COUNT], topn=10)


def time_faiss_search(run: BenchmarkRun) -> None:
    # faiss's old OpenBLAS takes a recent processor for one without AVX, unless it is told.
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text(encoding="utf-8")
    os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if has_avx512 else "Haswell"
    import faiss

    normalized_rows = np.array(load_model(run).normalized().matrix)
    index = faiss.IndexFlatIP(normalized_rows.shape[1])
    index.add(normalized_rows)
    for _ in range(3):
        with run.measure_time():
            index.search(normalized_rows[:QUERY_COUNT], 11)


def time_single_queries(run: BenchmarkRun, *, load) -> None:
    """Record the median latency of 300 different queries."""
    vectors, durations = load(run), []
    for word in load_model(run, 300).words:
        start = time.perf_counter()
        vectors.most_similar(word)
        durations.append(time.perf_counter() - start)
    run.metrics["seconds"] = statistics.median(durations)


def time_process(run: BenchmarkRun, *, arguments) -> None:
    command = [sys.executable, *map(str, arguments(run) if callable(arguments) else arguments)]
    for _ in range(5):
        with run.measure_time():
            subprocess.run(
                command, check=True, stdout=subprocess.DEVNULL, cwd=run.scratch_directory
            )
    del run.metrics["peak_gb"]


def get_neighbors_arguments(run: BenchmarkRun) -> list[object]:
    return ["-m", "wordvane", "neighbors", get_saved_model(run, "native.safetensors"), "king"]


def get_gensim_neighbors_arguments(run: BenchmarkRun) -> list[object]:
    load_code = (
        "from gensim.models import KeyedVectors as K; import sys; v = K.load(sys.argv[1], mmap='r')"
    )
    return ["-c", f"{load_code}; print(v.most_similar('king'))", get_saved_gensim_model(run)]


def make_process_benchmark(*arguments: str):
    return partial(time_process, arguments=arguments)


EMPTY_TYPER = (
    "import typer; a = typer.Typer(rich_markup_mode=None); a.command()(lambda: 0); a(['--help'])"
)
TWO_LINES = "[['all', 'that', 'glitters'], ['all', 'is', 'well']]"
CASES = [
    BenchmarkCase(
        key="counts",
        title="text to counts, window 10",
        wordvane=partial(wordvane_tasks.count_cooccurrences, **ENGLISH),
        peers={"GloVe": partial(peers.count_with_glove, **ENGLISH)},
        target_speedup=4,
    ),
    BenchmarkCase(
        key="svd",
        title="SVD, 100 dimensions",
        wordvane=time_svd,
        peers={"SciPy svds": time_scipy_svds},
        target_speedup=5,
    ),
    BenchmarkCase(
        key="svd-vectors",
        title="text to SVD vectors",
        wordvane=partial(wordvane_tasks.train_vectors, method="svd", **ENGLISH),
        peers={"hyperhyper": partial(peers.train_hyperhyper_svd, **ENGLISH)},
        target_speedup=20,
    ),
    BenchmarkCase(
        key="batch",
        title="1,000 queries, top 10",
        wordvane=time_batch_search,
        peers={"faiss": time_faiss_search},
        target_speedup=2,
    ),
    BenchmarkCase(
        key="query",
        title="one query, repeated",
        wordvane=partial(time_single_queries, load=load_model),
        peers={"gensim": partial(time_single_queries, load=load_gensim_model)},
        target_speedup=2.5,
    ),
    BenchmarkCase(
        key="neighbors-process",
        title="`wordvane neighbors`, whole process",
        wordvane=partial(time_process, arguments=get_neighbors_arguments),
        peers={"gensim": partial(time_process, arguments=get_gensim_neighbors_arguments)},
        target_speedup=4,
    ),
    BenchmarkCase(
        key="import",
        title="`import wordvane`",
        wordvane=make_process_benchmark("-c", "import wordvane"),
        peers={"import numpy": make_process_benchmark("-c", "import numpy")},
        target_speedup=0.67,
    ),
    BenchmarkCase(
        key="help",
        title="`wordvane --help`",
        wordvane=make_process_benchmark("-m", "wordvane", "--help"),
        peers={"empty Typer program": make_process_benchmark("-c", EMPTY_TYPER)},
    ),
    BenchmarkCase(
        key="two-lines",
        title="train on two sentences, whole process",
        wordvane=make_process_benchmark("-c", f"import wordvane; wordvane.train({TWO_LINES})"),
        peers={
            "gensim": make_process_benchmark(
                "-c", f"from gensim.models import Word2Vec; Word2Vec({TWO_LINES}, min_count=1)"
            )
        },
        target_speedup=1,
    ),
]
