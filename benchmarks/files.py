"""Loading and saving each vector file format, compared with gensim, fastText and pandas."""

import importlib
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import wordvane
from benchmarks.harness import BenchmarkCase, BenchmarkRun

LARGE_WORD_COUNT = 342_912
MEDIUM_WORD_COUNT = 50_000


def load_model(run: BenchmarkRun, word_count: int = LARGE_WORD_COUNT) -> wordvane.Vectors:
    return wordvane.load(
        run.data_directory / "web-343k.bin",
        limit=None if word_count == LARGE_WORD_COUNT else word_count,
    )


def load_gensim_model(run: BenchmarkRun, word_count: int = LARGE_WORD_COUNT):
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(
        run.data_directory / "web-343k.bin", binary=True, limit=word_count
    )


def get_or_create_file(run: BenchmarkRun, name: str, write: Callable[[Path], object]) -> Path:
    path = run.scratch_directory / f"files-{name}"
    if not path.exists():
        write(path)
    return path


def get_saved_model(run: BenchmarkRun, name: str, word_count: int = LARGE_WORD_COUNT) -> Path:
    return get_or_create_file(
        run, f"{word_count}-{name}", lambda path: wordvane.save(load_model(run, word_count), path)
    )


def get_saved_gensim_model(run: BenchmarkRun) -> Path:
    return get_or_create_file(run, "gensim.kv", lambda path: load_gensim_model(run).save(str(path)))


def get_3m_word_model(run: BenchmarkRun) -> Path:
    def write_file(path: Path) -> None:
        words = ["king", *(f"word{n}" for n in range(2_999_999))]
        matrix = np.random.default_rng(0).random((len(words), 50), np.float32)
        wordvane.save(wordvane.Vectors(words, matrix), path)

    return get_or_create_file(run, "3m.safetensors", write_file)


def get_saved_fasttext_model(run: BenchmarkRun) -> Path:
    from wordvane.vectors.subwords import Subwords

    def write_file(path: Path) -> None:
        base = load_model(run, MEDIUM_WORD_COUNT)
        table = np.random.default_rng(0).random((200_000, 300), "f4")
        vectors = wordvane.Vectors(base.words, base.matrix, subwords=Subwords(table, 3, 6, 200_000))
        wordvane.save(vectors, path, format="fasttext")

    return get_or_create_file(run, "fasttext.bin", write_file)


def get_data_file(run: BenchmarkRun, name: str) -> Path:
    return run.data_directory / name


def time_load(run: BenchmarkRun, *, file: Callable[[BenchmarkRun], Path], repeats: int = 3) -> None:
    path, open_model, peak_gb = file(run), wordvane.load, 0.0
    for _ in range(repeats):
        with run.measure_time():
            vectors = open_model(path)
            vectors[vectors.vocabulary.word_at(len(vectors) // 2)]
        run.metrics["matrix_gb"] = vectors.matrix.nbytes / 1e9
        peak_gb = peak_gb or run.metrics["peak_gb"]
        del vectors
    run.metrics["peak_gb"] = peak_gb  # of one load: the allocator keeps some memory between repeats


def time_gensim_load(
    run: BenchmarkRun, *, file: Callable[[BenchmarkRun], Path], **options: object
) -> None:
    from gensim.models import KeyedVectors

    path = file(run)
    with run.measure_time():
        KeyedVectors.load_word2vec_format(path, **options)


def time_gensim_open(run: BenchmarkRun) -> None:
    from gensim.models import KeyedVectors

    path = str(get_saved_gensim_model(run))
    for _ in range(3):
        with run.measure_time():
            vectors = KeyedVectors.load(path, mmap="r")
            vectors["king"]
        del vectors


def time_peer_load(
    run: BenchmarkRun, *, file: Callable[[BenchmarkRun], Path], function: str, **options: object
) -> None:
    module, name = function.rsplit(".", 1)
    path, read = str(file(run)), getattr(importlib.import_module(module), name)
    with run.measure_time():
        read(path, **options)


def time_save(
    run: BenchmarkRun, *, name: str, word_count: int = LARGE_WORD_COUNT, repeats: int = 2
) -> None:
    vectors, write = load_model(run, word_count), wordvane.save
    for _ in range(repeats):
        with (
            tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory,
            run.measure_time(),
        ):
            write(vectors, Path(directory) / name)


def time_gensim_save(
    run: BenchmarkRun, *, binary: bool, word_count: int = LARGE_WORD_COUNT
) -> None:
    vectors = load_gensim_model(run, word_count)
    with tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory, run.measure_time():
        vectors.save_word2vec_format(str(Path(directory) / "model"), binary=binary)


def _make_load_case(
    key, title, file, peer, benchmark, target_speedup=1.0, **options
) -> BenchmarkCase:
    peers = {peer: partial(benchmark, file=file, **options)}
    return BenchmarkCase(
        key=key,
        title=title,
        wordvane=partial(time_load, file=file),
        peers=peers,
        target_speedup=target_speedup,
    )


def _make_save_case(key, title, name, word_count, target_speedup=1.0) -> BenchmarkCase:
    peers = {
        "gensim": partial(time_gensim_save, binary=name.endswith(".bin"), word_count=word_count)
    }
    return BenchmarkCase(
        key=key,
        title=title,
        wordvane=partial(time_save, name=name, word_count=word_count),
        peers=peers,
        target_speedup=target_speedup,
    )


_MEMORY_MAPPED_PEERS = {"gensim": time_gensim_open}
CASES = [
    _make_load_case(
        "load-text",
        "Load text vectors",
        partial(get_data_file, name="web-343k.txt"),
        "gensim",
        time_gensim_load,
        target_speedup=15,
        no_header=True,
    ),
    _make_load_case(
        "load-binary",
        "Load word2vec binary",
        partial(get_data_file, name="web-343k.bin"),
        "gensim",
        time_gensim_load,
        target_speedup=4,
        binary=True,
    ),
    _make_save_case(
        "save-text", "Save text vectors", "model.txt", LARGE_WORD_COUNT, target_speedup=5
    ),
    BenchmarkCase(
        key="open-native",
        title="Open the native file and look up one word",
        wordvane=partial(time_load, file=partial(get_saved_model, name="native")),
        peers=_MEMORY_MAPPED_PEERS,
        target_speedup=20,
    ),
    BenchmarkCase(
        key="open-native-3m",
        title="The same with 3M words, against gensim's 343k",
        wordvane=partial(time_load, file=get_3m_word_model),
        peers=_MEMORY_MAPPED_PEERS,
        target_speedup=20,
    ),
    _make_load_case(
        "load-fasttext",
        "Load a fastText .bin of 50,000 words",
        get_saved_fasttext_model,
        "fastText",
        time_peer_load,
        function="fasttext.load_model",
    ),
    _make_load_case(
        "load-csv",
        "Load 50,000 words of CSV",
        partial(get_saved_model, name="m.csv", word_count=MEDIUM_WORD_COUNT),
        "pandas",
        time_peer_load,
        function="pandas.read_csv",
        index_col=0,
    ),
    _make_load_case(
        "load-parquet",
        "Load Parquet",
        partial(get_saved_model, name="m.parquet"),
        "pandas",
        time_peer_load,
        function="pandas.read_parquet",
    ),
]
