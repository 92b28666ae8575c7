"""Accuracy and speed of text classification, against fastText and scikit-learn.

Run `python -m benchmarks.classification DATA [SECTION ...]`. The sections are `accuracy`,
`vectors`, `vectorizer`, `languages` and `speed:NAME`, where NAME is banking77, reuters or long.
"""

import argparse
import csv
import gzip
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import wordvane
from benchmarks.harness import WORKERS

SHORT_TEXT_SETS = ("banking77", "sst2", "trec")
PRETRAINED_VECTORS = "hf:minishlab/potion-base-8M"
FASTTEXT_SETTINGS = {"epoch": 20, "lr": 0.8, "wordNgrams": 2, "thread": WORKERS, "verbose": 0}
# The long training texts have 23 MB in all.
LONG_TEXT_LENGTH, ARTICLE_LENGTH = 4000, 1000


class Dataset(NamedTuple):
    texts: list[str]
    labels: list


def read_dataset(directory: Path, name: str, split: str) -> Dataset:
    if name == "long":
        return make_long_texts(directory, split)
    if name == "reuters":
        lines = (directory / "reuters/cats.txt").read_text(encoding="utf-8").splitlines()
        rows = [line.split() for line in lines if line.startswith(split)]
        texts = [(directory / "reuters" / row[0]).read_text(encoding="latin-1") for row in rows]
        return Dataset(texts, [row[1:] for row in rows])
    path = directory / f"classification/{name}-{split}.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    return Dataset([row["text"] for row in records], [row["label"] for row in records])


def make_long_texts(directory: Path, split: str) -> Dataset:
    """Pad the start of Reuters articles that have one category with passages of general English."""
    filler = (directory / "english-raw.txt").read_text(encoding="utf-8")
    articles = zip(*read_dataset(directory, "reuters", split), strict=True)
    examples = [(text[:ARTICLE_LENGTH], labels[0]) for text, labels in articles if len(labels) == 1]
    padding = LONG_TEXT_LENGTH - ARTICLE_LENGTH
    starts = np.random.default_rng(len(examples)).integers(
        len(filler) - padding, size=len(examples)
    )
    texts = [
        " ".join(f"{text} {filler[start : start + padding]}".split())
        for (text, _), start in zip(examples, starts, strict=True)
    ]
    return Dataset(texts, [label for _, label in examples])


def measure_seconds[T](function: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """Return the function's result and its shortest time."""
    durations = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return result, min(durations)


def tokenize_for_fasttext(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", text.lower()))


def train_fasttext(dataset: Dataset) -> tuple[object, float]:
    """Train on shuffled, tokenized lines. Preparing them is not timed."""
    is_multilabel = isinstance(dataset.labels[0], list)
    lines = [
        " ".join(f"__label__{label}" for label in (labels if is_multilabel else [labels]))
        + f" {tokenize_for_fasttext(text)}\n"
        for text, labels in zip(*dataset, strict=True)
    ]
    np.random.default_rng(0).shuffle(lines)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "train.txt")
        path.write_text("".join(lines), encoding="utf-8")
        loss = "ova" if is_multilabel else "softmax"
        return measure_seconds(
            lambda: fasttext.train_supervised(str(path), loss=loss, **FASTTEXT_SETTINGS)
        )


def train_pipeline(dataset: Dataset, *, use_ngrams: bool) -> tuple[Callable, float]:
    """Train TF-IDF with a linear SVM, and return a function from texts to labels."""
    features = [TfidfVectorizer(sublinear_tf=True)]
    if use_ngrams:
        features = [
            TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), token_pattern=r"\w+|\S"),
            TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(3, 5)),
        ]
    if not isinstance(dataset.labels[0], list):
        pipeline = make_pipeline(make_union(*features), LinearSVC())
        return pipeline.predict, measure_seconds(lambda: pipeline.fit(*dataset))[1]
    binarizer = MultiLabelBinarizer().fit(dataset.labels)
    pipeline = make_pipeline(make_union(*features), OneVsRestClassifier(LinearSVC()))
    targets = binarizer.transform(dataset.labels)
    _, seconds = measure_seconds(lambda: pipeline.fit(dataset.texts, targets))
    return lambda texts: binarizer.inverse_transform(pipeline.predict(texts)), seconds


def compute_micro_f1(expected: list, predicted: list) -> float:
    """Compute micro-F1, which for one label a text is the accuracy."""
    if not isinstance(expected[0], list):
        return float(np.mean(np.array(expected) == np.array(predicted)))
    binarizer = MultiLabelBinarizer().fit([*expected, *predicted])
    return f1_score(binarizer.transform(expected), binarizer.transform(predicted), average="micro")


def print_scores(title: str, train: Dataset, test: Dataset, vectors=None) -> float:
    classifier = wordvane.train_classifier(train.texts, label=train.labels, vectors=vectors)
    report = classifier.evaluate(test.texts, label=test.labels)
    print(f"{title}: {report.micro_f1:.4f}, calibration error {report.calibration_error:.3f}")
    return report.micro_f1


def run_accuracy(directory: Path) -> None:
    for name in (*SHORT_TEXT_SETS, "reuters"):
        print_scores(name, *(read_dataset(directory, name, split) for split in ("train", "test")))


def run_vectors(directory: Path) -> None:
    vectors = wordvane.load(PRETRAINED_VECTORS)
    for name in reversed(SHORT_TEXT_SETS):
        train, test = (read_dataset(directory, name, split) for split in ("train", "test"))
        print_scores(f"{name} with vectors", train, test, vectors)
    labels, scores = np.array(train.labels), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
        indices = np.concatenate([rng.choice(group, 10, replace=False) for group in groups])
        sample = Dataset([train.texts[index] for index in indices], labels[indices].tolist())
        scores.append(print_scores(f"banking77, 10 a class, sample {seed}", sample, test, vectors))
    print(f"mean of the samples: {np.mean(scores):.4f}")


def run_vectorizer(directory: Path) -> None:
    vectors = wordvane.load(directory / "web-343k.bin")
    for name in SHORT_TEXT_SETS:
        train, test = (read_dataset(directory, name, split) for split in ("train", "test"))
        for method in ("auto", "whitened", "mean"):
            # The plain mean is the usual baseline, which does not normalize the word vectors.
            vectorizer = wordvane.TextVectorizer(
                vectors, method=method, unit_words=method != "mean"
            )
            pipeline = make_pipeline(vectorizer, LogisticRegression(max_iter=300)).fit(*train)
            print(f"{name}, TextVectorizer {method}: {pipeline.score(*test):.3f}", flush=True)


def run_speed(directory: Path, name: str) -> None:
    train, test = (read_dataset(directory, name, split) for split in ("train", "test"))
    classifier, seconds = measure_seconds(
        lambda: wordvane.train_classifier(train.texts, label=train.labels, workers=WORKERS), 2
    )
    is_multilabel = classifier.is_multilabel

    def print_row(library: str, seconds: float, predict: Callable, parse: Callable = list) -> None:
        predictions, prediction_seconds = measure_seconds(predict, 3)
        score = compute_micro_f1(test.labels, parse(predictions))
        print(
            f"{name}, {library}: {score:.4f}, training {seconds:.2f} s, "
            f"prediction {1e6 * prediction_seconds / len(test.texts):.1f} µs a text",
            flush=True,
        )

    def parse_fasttext(predictions: tuple) -> list:
        labels = [[label.removeprefix("__label__") for label in row] for row in predictions[0]]
        return labels if is_multilabel else [row[0] for row in labels]

    print_row("wordvane", seconds, lambda: classifier.predict(test.texts))
    model, seconds = train_fasttext(train)
    lines = list(map(tokenize_for_fasttext, test.texts))
    options = {"k": -1, "threshold": 0.5} if is_multilabel else {}
    print_row("fastText", seconds, lambda: model.predict(lines, **options), parse_fasttext)
    for use_ngrams, title in ((False, "words"), (True, "word and character n-grams")):
        predict, seconds = train_pipeline(train, use_ngrams=use_ngrams)
        print_row(f"scikit-learn, {title}", seconds, partial(predict, test.texts))


def run_languages(directory: Path) -> None:
    paths = sorted(directory.glob("europarl_raw/*/*"))
    lines = [
        line for path in paths for line in path.read_text("utf-8", "replace").split("\n")[:500]
    ]
    classifier = wordvane.load_classifier(directory / "lid.176.ftz")
    model = fasttext.load_model(str(directory / "lid.176.ftz"))
    labels, seconds = measure_seconds(lambda: classifier.predict(lines), 3)
    (expected, probabilities), peer_seconds = measure_seconds(lambda: model.predict(lines), 3)
    equal_count = sum([f"__label__{a}"] == b for a, b in zip(labels, expected, strict=True))
    difference = np.abs(classifier.predict_proba(lines).max(axis=1) - np.ravel(probabilities)).max()
    print(f"{equal_count:,} of {len(lines):,} labels equal; probabilities within {difference:.1e}")
    print(f"batch: wordvane {seconds:.3f} s, fastText {peer_seconds:.3f} s")
    sample = lines[::20]
    for library, predict in (("wordvane", classifier.predict), ("fastText", model.predict)):
        _, seconds = measure_seconds(lambda predict=predict: list(map(predict, sample)), 3)
        print(f"one text, {library}: {1e3 * seconds / len(sample):.3f} ms")


def main() -> None:
    sections = {
        "accuracy": run_accuracy,
        "vectors": run_vectors,
        "vectorizer": run_vectorizer,
        "languages": run_languages,
    }
    for name in ("banking77", "reuters", "long"):
        sections[f"speed:{name}"] = lambda directory, name=name: run_speed(directory, name)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the input directory; see docs/benchmarks.md")
    parser.add_argument("sections", nargs="*", choices=sections)
    arguments = parser.parse_args()
    for section in arguments.sections or sections:
        sections[section](arguments.data)


if __name__ == "__main__":
    main()
