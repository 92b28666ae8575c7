"""Evaluation, PCA and text vectors on web-343k, compared with gensim and scikit-learn."""

import itertools
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

import wordvane
from benchmarks.files import load_gensim_model, load_model
from benchmarks.harness import BenchmarkCase, BenchmarkRun

TEXT_COUNT = 100_000


def _time_task[R](run: BenchmarkRun, task: Callable[[], R], repeats: int = 1) -> R:
    for _ in range(repeats):
        with run.measure_time():
            result = task()
    return result


def _read_sample_lines(run: BenchmarkRun) -> list[str]:
    """Return every fifth non-empty line of the corpus."""
    with (run.data_directory / "english.txt").open(encoding="utf-8") as lines:
        return list(
            itertools.islice((line for line in lines if line.strip()), 0, 5 * TEXT_COUNT, 5)
        )


def time_analogies(run: BenchmarkRun, within: int = 300_000) -> None:
    task = partial(
        wordvane.evaluate,
        load_model(run),
        run.data_directory / "questions-words.txt",
        within=within,
    )
    run.metrics["score"] = _time_task(run, task, 3).score


def time_gensim_analogies(run: BenchmarkRun, within: int = 300_000) -> None:
    task = partial(
        load_gensim_model(run).evaluate_word_analogies,
        run.data_directory / "questions-words.txt",
        restrict_vocab=within,
    )
    run.metrics["score"] = _time_task(run, task)[0]


def time_pca(run: BenchmarkRun) -> None:
    coordinates = _time_task(run, partial(wordvane.pca, np.array(load_model(run).matrix), 2), 5)
    run.metrics["variance"] = float(coordinates[:, 0].var())


def time_sklearn_pca(run: BenchmarkRun) -> None:
    from sklearn.decomposition import PCA

    coordinates = _time_task(
        run, partial(PCA(2).fit_transform, np.array(load_model(run).matrix)), 5
    )
    run.metrics["variance"] = float(coordinates[:, 0].var())


def time_text_vectors(run: BenchmarkRun, *, method: str) -> None:
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)  # some lines have no known word
    _time_task(
        run,
        partial(wordvane.text_vectors, load_model(run), _read_sample_lines(run), method=method),
        3,
    )


def time_gensim_text_vectors(run: BenchmarkRun) -> None:
    keyed_vectors, texts = load_gensim_model(run), _read_sample_lines(run)
    keyed_vectors.fill_norms()
    _time_task(
        run, lambda: np.array([keyed_vectors.get_mean_vector(text.split()) for text in texts])
    )


CASES = [
    BenchmarkCase(
        key="analogies",
        title="questions-words on web-343k",
        wordvane=time_analogies,
        peers={"gensim": time_gensim_analogies},
        target_speedup=150,
    ),
    BenchmarkCase(
        key="pca",
        title="PCA of web-343k",
        wordvane=time_pca,
        peers={"scikit-learn": time_sklearn_pca},
        target_speedup=1,
    ),
    *(
        BenchmarkCase(
            key=f"text-{method}",
            title=title,
            wordvane=partial(time_text_vectors, method=method),
            peers={"gensim": time_gensim_text_vectors},
            target_speedup=20,
        )
        for method, title in [
            ("mean", "Means of 100,000 texts"),
            ("sif", "SIF of 100,000 texts, compared with plain means"),
        ]
    ),
]
