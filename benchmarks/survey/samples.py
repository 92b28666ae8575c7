"""The survey's inputs at each size: a corpus, and the models and files derived from it."""

import csv
import datetime
import random
import re
import shutil
from functools import cached_property
from pathlib import Path

import numpy as np

import wordvane
from benchmarks.harness import BenchmarkRun

# The number of copies of russian.txt at each size.
SIZES = {"real": 1, "tenfold": 10}
DIMENSIONS = 300
MIN_COUNT = 2
_QUESTION_COUNT = 100
_QUERY_WORD_COUNT = 40
_SPEAKER_COUNT = 500
_TAG_COUNT = 10
_LABEL_COUNT = 8


class Sample:
    """The inputs of one size. Each is loaded lazily, so a process loads only what its job uses."""

    def __init__(
        self, directory: Path, glove_directory: Path | None, mmap_mode: str | None = None
    ) -> None:
        # gensim is fastest with mmap_mode="r" in a short process, and with None in a long one.
        self.directory, self.mmap_mode = directory, mmap_mode
        self.dimensions = DIMENSIONS
        self.run = BenchmarkRun(
            data_directory=directory,
            scratch_directory=directory,
            glove_directory=glove_directory,
            name="peer",
        )
        self.words = self.read_text("words.txt").split()
        self.word_a, self.word_b, self.word_c = self.words[:3]
        self.pairs = list(zip(self.words[:8:2], self.words[1:8:2], strict=True))
        self.groups = [self.words[start::4] for start in range(4)]
        self.sentences = " ".join(self.words[:8]) + ".", ", ".join(self.words[8:16])

    def get_path(self, name: str) -> str:
        return str(self.directory / name)

    def read_text(self, name: str) -> str:
        return (self.directory / name).read_text("utf-8")

    @cached_property
    def lines(self) -> list[str]:
        return self.read_text("text.txt").splitlines()

    @cached_property
    def subset_words(self) -> list[str]:
        """Every tenth word of the model."""
        return self.read_text("subset.txt").split()

    @cached_property
    def manifold_words(self) -> list[str]:
        """The words for t-SNE and UMAP: 1% of the vocabulary."""
        return self.subset_words[: max(_QUERY_WORD_COUNT, len(self.subset_words) // 10)]

    @cached_property
    def plot_words(self) -> list[str]:
        """The words for a labeled scatter plot: 0.1% of the vocabulary."""
        return self.subset_words[: max(10, len(self.subset_words) // 100)]

    @cached_property
    def corpus(self):
        return wordvane.read_corpus(self.get_path("text.txt"), min_count=MIN_COUNT)

    @cached_property
    def table_corpus(self):
        """The same lines as rows, with a date, a speaker, a party, tags and a label."""
        return wordvane.read_corpus(self.get_path("table.csv"), column="text", min_count=MIN_COUNT)

    @cached_property
    def table_frame(self):
        import pandas as pd

        return pd.read_csv(self.get_path("table.csv"), parse_dates=["date"], keep_default_na=False)

    @cached_property
    def classifier(self):
        return wordvane.load_classifier(self.get_path("classifier.safetensors"))

    @cached_property
    def counts(self):
        return wordvane.count(self.corpus)

    @cached_property
    def sparse_counts(self):
        from scipy import sparse

        return sparse.load_npz(self.get_path("counts.npz"))

    @cached_property
    def word_ids(self) -> dict[str, int]:
        """Each word's row in the counts and in the first model."""
        return {word: row for row, word in enumerate(self.read_text("vocabulary.txt").split())}

    @cached_property
    def vectors(self):
        return wordvane.load(self.get_path("model.bin"))

    @cached_property
    def other_vectors(self):
        return wordvane.load(self.get_path("other.safetensors"))

    @cached_property
    def halves(self):
        return [self.vectors.subset(self.vectors.words[start::2]) for start in (0, 1)]

    @cached_property
    def frame(self):
        return wordvane.to_pandas(self.vectors)

    @cached_property
    def projection(self):
        return wordvane.project(self.vectors, self.plot_words)

    @cached_property
    def keyed_vectors(self):
        return self.load_keyed_vectors("model.kv")

    @cached_property
    def other_keyed_vectors(self):
        return self.load_keyed_vectors("other.kv")

    @cached_property
    def keyed_halves(self):
        return [self.load_keyed_vectors(f"half{number}.kv") for number in (0, 1)]

    @cached_property
    def fitted_pca(self):
        from sklearn.decomposition import PCA

        return PCA(2).fit(self.keyed_vectors[self.plot_words])

    def load_keyed_vectors(self, name: str):
        from gensim.models import KeyedVectors

        return KeyedVectors.load(self.get_path(name), mmap=self.mmap_mode)


def prepare_sample_files(run: BenchmarkRun, size: str) -> Path:
    """Return the directory of the files for `size`, creating them on first use."""
    directory = run.scratch_directory / "survey" / size
    if not all((directory / name).exists() for name in ("table.csv", "words.txt")):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        text = _replicate_text((run.data_directory / "russian.txt").read_text("utf-8"), SIZES[size])
        _write_sample_files(directory, text)
    return directory


def _replicate_text(text: str, copy_count: int) -> str:
    """Concatenate copies of `text`. Each copy adds its own suffix to the longer words."""
    lines = [line for line in text.splitlines(keepends=True) if re.search(r"\w", line)]
    original = "".join(lines)
    variants = (
        re.sub(r"\w{4,}", rf"\g<0>{suffix}", original) for suffix in "бвгджзклм"[: copy_count - 1]
    )
    return original + "".join(variants)


def _write_sample_files(directory: Path, text: str) -> None:
    from scipy import sparse

    def write_lines(name: str, lines) -> None:
        (directory / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    (directory / "text.txt").write_text(text, "utf-8")
    write_lines(
        "tokens.txt", map(" ".join, wordvane.read_corpus(directory / "text.txt", min_count=1))
    )
    corpus = wordvane.read_corpus(directory / "text.txt", min_count=MIN_COUNT)
    _write_table(directory / "table.csv", text.splitlines())
    classifier = wordvane.train_classifier(directory / "table.csv", column="text")
    classifier.save(directory / "classifier.safetensors")
    counts = wordvane.count(corpus)
    counts.save(directory / "counts.safetensors")
    sparse.save_npz(directory / "counts.npz", counts.matrix, compressed=False)
    model, other_model = (
        wordvane.train(corpus, "skipgram", dimensions=DIMENSIONS, epochs=5, seed=seed)
        for seed in (0, 1)
    )
    halves = {f"half{start}": model.subset(model.words[start::2]) for start in (0, 1)}
    for name, vectors in {"model": model, "other": other_model, **halves}.items():
        wordvane.save(vectors, directory / f"{name}.safetensors")
        _to_keyed_vectors(vectors).save(str(directory / f"{name}.kv"))
    wordvane.save(model, directory / "model.bin")
    frequent_words = [word for word in model.words[50:400] if word.isalpha()]
    rng = np.random.default_rng(0)
    questions = [rng.choice(frequent_words, 4, replace=False) for _ in range(_QUESTION_COUNT)]
    write_lines("questions.txt", [": drawn at random", *map(" ".join, questions)])
    write_lines("pairs.tsv", (f"{a}\t{b}\t{rng.random():.3f}" for a, b, _, _ in questions))
    write_lines("vocabulary.txt", model.words)
    write_lines("subset.txt", model.words[::10])
    # This file is written last, because it marks the directory as complete.
    write_lines("words.txt", frequent_words[:_QUERY_WORD_COUNT])


def _write_table(path: Path, lines: list[str]) -> None:
    """Write a row for each line. Its label is its part of the text; the other fields are random."""
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "date", "speaker", "party", "tags", "label", "text"])
        for index, line in enumerate(lines):
            date = datetime.date(2015, 1, 1) + datetime.timedelta(rng.randrange(6 * 365))
            speaker = rng.randrange(_SPEAKER_COUNT)
            tags = "; ".join(f"tag{tag}" for tag in rng.sample(range(_TAG_COUNT), 2))
            label = f"part{index * _LABEL_COUNT // len(lines)}"
            writer.writerow(
                [f"row{index}", date, f"s{speaker}", "abcd"[speaker % 4], tags, label, line]
            )


def _to_keyed_vectors(vectors):
    from gensim.models import KeyedVectors

    keyed_vectors = KeyedVectors(vectors.dimensions)
    keyed_vectors.add_vectors(list(vectors), np.array(vectors.matrix))
    keyed_vectors.fill_norms()
    return keyed_vectors
