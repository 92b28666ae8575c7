"""Reading and training on other input types: small, punctuated and single-line."""

from functools import partial

import wordvane
from benchmarks import peers, wordvane_tasks
from benchmarks.generated_corpora import get_transformed_corpus, run_on_corpus
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun

CORPUS_BYTES = 12_000_000
CORPORA = {
    "raw": (
        "raw text",
        partial(
            get_transformed_corpus,
            name="raw.txt",
            transform=str,
            size=CORPUS_BYTES,
            source="english-raw.txt",
        ),
    ),
    "line": (
        "one line",
        partial(
            get_transformed_corpus,
            name="line.txt",
            transform=lambda text: text.replace("\n", " "),
            size=CORPUS_BYTES,
        ),
    ),
    "small": (
        "clean text",
        partial(get_transformed_corpus, name="small.txt", transform=str, size=CORPUS_BYTES // 10),
    ),
}


def get_corpus_path(run: BenchmarkRun, key: str):
    return CORPORA[key][1](run)


def run_without_evaluation(run: BenchmarkRun, *, benchmark, **options: object) -> None:
    benchmark(run, **options)
    run.vectors_path.unlink()


def time_read(run: BenchmarkRun, *, source, tool: str) -> None:
    """Time building a vocabulary from text or token lists."""
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    path = get_corpus_path(run, "raw")
    lines = path.read_text("utf-8").splitlines()
    text = {"file": path, "strings": lines, "token lists": [line.split() for line in lines]}[source]
    for _ in range(2):
        with run.measure_time():
            if tool == "wordvane":
                wordvane.read_corpus(text, workers=WORKERS)
            else:
                Word2Vec().build_vocab(
                    text if source == "token lists" else map(simple_preprocess, lines)
                )


def make_training_case(key: str, method: str, dimensions: int) -> BenchmarkCase:
    text = partial(get_corpus_path, key=key)
    size = "0.2M" if key == "small" else "2M"
    train = partial(
        wordvane_tasks.train_vectors, method=method, dimensions=dimensions, epochs=5, sample=1e-4
    )
    peer = partial(
        peers.train_gensim_word2vec,
        from_file=True,
        sg=method == "skipgram",
        vector_size=dimensions,
        sample=1e-4,
    )

    def wrap_benchmark(benchmark):
        return partial(
            run_without_evaluation, benchmark=partial(run_on_corpus, benchmark=benchmark, text=text)
        )

    title = f"{method}, {dimensions}-D, {size} tokens of {CORPORA[key][0]}"
    return BenchmarkCase(
        key=f"{key}-{method}",
        title=title,
        wordvane=wrap_benchmark(train),
        peers={"gensim": wrap_benchmark(peer)},
        target_speedup=1,
    )


CASES = [
    make_training_case("small", "skipgram", 100),
    make_training_case("raw", "cbow", 50),
    make_training_case("raw", "skipgram", 300),
    make_training_case("line", "skipgram", 50),
    make_training_case("line", "cbow", 300),
    *(
        BenchmarkCase(
            key=f"read-{source}",
            title=f"read 2M tokens from {source}",
            wordvane=partial(time_read, source=source, tool="wordvane"),
            peers={"gensim": partial(time_read, source=source, tool="gensim")},
            target_speedup=1,
        )
        for source in ("file", "strings", "token lists")
    ),
]
