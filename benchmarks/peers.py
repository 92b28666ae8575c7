"""Benchmarks of other libraries from a text file to counts, phrases and vectors.

Build pWord2Vec, GloVe and fastText with `-march=native`, as their own build files do. The wheel of
fasttext-community has no AVX instructions, so install it with `--no-binary` and that flag in
CXXFLAGS. On an AMD processor, link pWord2Vec so that MKL takes its Intel code path.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import WORKERS, BenchmarkRun


def train_gensim_word2vec(
    run: BenchmarkRun, *, corpus: str, from_file: bool, workers: int = WORKERS, **settings: float
) -> None:
    from gensim.models import Word2Vec

    path = run.data_directory / corpus
    with run.measure_time():
        if from_file:
            model = Word2Vec(corpus_file=str(path), workers=workers, **settings)
        else:
            model = Word2Vec(_read_sentences(path), workers=workers, **settings)
    run.save_vectors(model.wv.index_to_key, model.wv.vectors)


def train_pword2vec(
    run: BenchmarkRun, *, corpus: str, dimensions: int, workers: int = WORKERS
) -> None:
    """Run Intel's skip-gram, which shares negatives within a window, with wordvane's settings."""
    import wordvane

    if run.pword2vec_path is None:
        raise FileNotFoundError("pass --pword2vec PROGRAM, a build of Intel's pWord2Vec")
    options = f"-size {dimensions} -threads {workers} -window 5 -sample 1e-4 -alpha 0.05 -iter 5"
    options += " -negative 5 -min-count 5 -batch-size 11 -binary 1 -debug 0"
    with tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory:
        output = Path(directory) / "vectors.bin"
        files = ["-train", run.data_directory / corpus, "-output", output]
        with run.measure_time():
            subprocess.run([run.pword2vec_path, *files, *options.split()], check=True)
        vectors = wordvane.load(output)
    run.save_vectors(vectors.words[1:], vectors.matrix[1:])  # the first row is </s>


def detect_gensim_phrases(run: BenchmarkRun, *, corpus: str) -> None:
    from gensim.models import Phrases

    with run.measure_time():
        sentences = _read_sentences(run.data_directory / corpus)
        phrases = Phrases(sentences, scoring="npmi", threshold=0.5).freeze()
        run.metrics["tokens"] = sum(len(phrases[sentence]) for sentence in sentences)


def train_fasttext(
    run: BenchmarkRun, *, corpus: str, dimensions: int, workers: int = WORKERS
) -> None:
    import fasttext

    with run.measure_time():
        model = fasttext.train_unsupervised(
            str(run.data_directory / corpus), dim=dimensions, thread=workers, verbose=0
        )
    words = [word for word in model.words if word != "</s>"]
    run.save_vectors(words, np.stack([model[word] for word in words]))


def train_hyperhyper_svd(run: BenchmarkRun, *, corpus: str) -> None:
    import hyperhyper

    with tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory, run.measure_time():
        peer_corpus = hyperhyper.Corpus.from_file(
            run.data_directory / corpus, no_below=5, keep_n=None
        )
        bunch = hyperhyper.Bunch(Path(directory) / "bunch", peer_corpus)
        vectors = bunch.svd(dim=100, window=5, keyed_vectors=True, evaluate=False)
    frequency = {
        word: peer_corpus.vocab.cfs[row] for word, row in peer_corpus.vocab.token2id.items()
    }
    words = sorted(vectors.index_to_key, key=lambda word: -frequency.get(word, 0))
    run.save_vectors(words, vectors[words])


def count_with_glove(
    run: BenchmarkRun, *, corpus: str, memory: int = 4, min_count: int = 5
) -> None:
    with tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory, run.measure_time():
        _run_glove_counting(run, Path(directory), run.data_directory / corpus, memory, min_count)
        run.metrics["cells"] = (Path(directory) / "counts.bin").stat().st_size // 16


def train_glove(
    run: BenchmarkRun,
    *,
    corpus: str,
    dimensions: int,
    memory: int = 4,
    min_count: int = 5,
    epochs: int = 15,
    workers: int = WORKERS,
) -> None:
    with tempfile.TemporaryDirectory(dir=run.scratch_directory) as directory_name:
        directory = Path(directory_name)
        with run.measure_time():
            _run_glove_counting(run, directory, run.data_directory / corpus, memory, min_count)
            _run_glove_program(
                run,
                directory,
                f"shuffle -memory {memory}",
                directory / "counts.bin",
                "shuffled.bin",
            )
            options = f"-x-max 10 -iter {epochs} -vector-size {dimensions} -threads {workers}"
            files = "-input-file shuffled.bin -vocab-file vocab.txt -save-file vectors -binary 1"
            _run_glove_program(
                run, directory, f"glove {options} {files}", directory / "vocab.txt", "log.txt"
            )
        words = [line.split(" ")[0] for line in (directory / "vocab.txt").read_text().splitlines()]
        weight_tables = np.fromfile(directory / "vectors.bin").reshape(
            2, len(words), dimensions + 1
        )
    run.save_vectors(words, weight_tables.sum(axis=0)[:, :dimensions])


def _read_sentences(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as lines:
        return [line.split() for line in lines]


def _run_glove_counting(
    run: BenchmarkRun, directory: Path, corpus: Path, memory: int, min_count: int
) -> None:
    _run_glove_program(run, directory, f"vocab_count -min-count {min_count}", corpus, "vocab.txt")
    options = f"-memory {memory} -vocab-file vocab.txt -window-size 10"
    _run_glove_program(run, directory, f"cooccur {options}", corpus, "counts.bin")


def _run_glove_program(
    run: BenchmarkRun, directory: Path, command: str, input_path: Path, output_name: str
) -> None:
    if run.glove_directory is None:
        raise FileNotFoundError(
            "pass --glove DIRECTORY, the directory of Stanford GloVe's executables"
        )
    program, *options = command.split()
    with input_path.open("rb") as stdin, (directory / output_name).open("wb") as stdout:
        arguments = [run.glove_directory / program, *options, "-verbose", "0"]
        subprocess.run(
            arguments,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            cwd=directory,
            check=True,
        )
