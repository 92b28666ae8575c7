"""The model class of fastText's Python API."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.fasttext_dictionary import (
    END_OF_LINE,
    Dictionary,
    build_dictionary,
    hash_token,
)
from wordvane.classification.fasttext_model import FastTextModel
from wordvane.classification.fasttext_training import split_tokens
from wordvane.compat.fasttext.arguments import (
    FIELD_BY_ARGUMENT,
    UNSUPERVISED_DEFAULTS,
    loss_name,
    model_name,
)
from wordvane.exceptions import FileError
from wordvane.formats.fasttext import build_subwords
from wordvane.formats.fasttext_file import FastTextFile
from wordvane.io.streams import open_input
from wordvane.numerics.dense import normalize_rows
from wordvane.utils.batching import batch_by_size
from wordvane.utils.parallel import parallel_map
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word, encode_word
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors

# fastText adds this to a probability before taking its logarithm, and does not remove it.
_EPSILON = 1e-5
_BATCH_SIZE = 1 << 16


class _Ranking(NamedTuple):
    labels: list[str]
    probabilities: NDArray[np.float32]


class _TestCounts(NamedTuple):
    line_count: int
    expected: Counter[str]
    predicted: Counter[str]
    correct: Counter[str]


class _FastText:
    """A model with the methods and attributes of fastText's class of the same name.

    Args:
        file: The dictionary and matrices.
        settings: The training arguments that a file does not store, such as `lr`.
    """

    dim: int
    label: str

    def __init__(self, file: FastTextFile, settings: Mapping[str, Any] | None = None) -> None:
        self._file = file
        attributes = UNSUPERVISED_DEFAULTS | dict(settings or {})
        attributes |= {
            key: getattr(file.arguments, name) for key, name in FIELD_BY_ARGUMENT.items()
        }
        attributes |= {
            "loss": loss_name(file.arguments.loss),
            "model": model_name(file.arguments.model),
        }
        self._settings = attributes
        vars(self).update(attributes)

    @cached_property
    def words(self) -> list[str]:
        """The words, most frequent first."""
        return list(map(decode_word, self._file.words))

    @cached_property
    def labels(self) -> list[str]:
        """The labels with their prefix or, for an unsupervised model, the words."""
        return list(map(decode_word, self._file.labels)) if self._file.is_supervised else self.words

    @property
    def f(self) -> SimpleNamespace:
        """The two methods of fastText's C++ object that programs commonly call."""

        def predict(
            text: str, k: int, threshold: float, on_unicode_error: str
        ) -> list[tuple[float, str]]:
            labels, probabilities = self.predict(text.partition("\n")[0], k, threshold)
            return list(zip(probabilities.tolist(), labels, strict=True))

        return SimpleNamespace(predict=predict, getArgs=lambda: SimpleNamespace(**self._settings))

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        return self.get_word_vector(word)

    def __contains__(self, word: object) -> bool:
        return word in self._word_ids

    def is_quantized(self) -> bool:
        """Return whether the model was loaded from a .ftz file."""
        return self._file.quantized_bytes is not None

    def get_dimension(self) -> int:
        """Return the length of a vector."""
        return self._file.arguments.dimensions

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the words, or with `include_freq` the words and an array of their counts."""
        words = [word.decode("utf-8", on_unicode_error) for word in self._file.words]
        return (words, self._file.counts[: len(words)].copy()) if include_freq else words

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Return the labels, or with `include_freq` the labels and an array of their counts."""
        if not self._file.is_supervised:
            return self.get_words(include_freq, on_unicode_error)
        labels = [label.decode("utf-8", on_unicode_error) for label in self._file.labels]
        counts = self._file.counts[len(self._file.words) :].copy()
        return (labels, counts) if include_freq else labels

    def get_word_id(self, word: str) -> int:
        """Return the index of `word`, or -1."""
        return self._word_ids.get(word, -1)

    def get_label_id(self, label: str) -> int:
        """Return the index of `label`, or -1."""
        return self._label_ids.get(label, -1)

    def get_subword_id(self, subword: str) -> int:
        """Return the row of the input matrix to which a character n-gram is hashed."""
        if self._file.arguments.buckets == 0:
            raise ValueError("the model has no n-grams, because it has bucket=0")
        return len(self._file.words) + hash_token(subword) % self._file.arguments.buckets

    def get_subwords(
        self, word: str, on_unicode_error: str = "strict"
    ) -> tuple[list[str], NDArray[np.int64]]:
        """Return `word` if it is known, then its character n-grams; and their input rows."""
        subwords, rows = ([word], [self._word_ids[word]]) if word in self else ([], [])
        dictionary, wrapped = self._dictionary, f"<{word}>"
        lengths = range(max(dictionary.min_ngram, 1), dictionary.max_ngram + 1)
        starts = range(0 if word == END_OF_LINE else len(wrapped))
        for start, length in itertools.product(starts, lengths):
            is_marker = length == 1 and start in (0, len(wrapped) - 1)
            if start + length <= len(wrapped) and not is_marker:
                subwords.append(wrapped[start : start + length])
                bucket = self.get_subword_id(subwords[-1]) - dictionary.word_count
                if (row := int(dictionary.row_by_bucket[bucket])) >= 0:
                    rows.append(row)
        return subwords, np.array(rows, np.int64)

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> Any:
        """Split a line, or each of a list of lines, into its words and its known labels."""
        if isinstance(text, list):
            pairs = [self.get_line(line) for line in text]
            return [words for words, _ in pairs], [labels for _, labels in pairs]
        tokens = [*map(decode_word, split_tokens(_check_line(text))), END_OF_LINE]
        words = [token for token in tokens if not token.startswith(self.label)]
        return words, [token for token in tokens if token in self._label_ids]

    def get_word_vector(self, word: str) -> NDArray[np.float32]:
        """Return the mean of the word's row and the rows of its character n-grams."""
        return np.asarray(self._compose_words([word])[0])

    def get_sentence_vector(self, text: str) -> NDArray[np.float32]:
        """Return a classifier's hidden layer, or else the mean of the unit word vectors."""
        _check_line(text)
        if self._file.is_supervised:
            return np.asarray(self._classifier.compute_hidden([text])[0])
        words = list(map(decode_word, encode_word(text).split()))
        vectors = normalize_rows(self._compose_words(words))
        return np.asarray(vectors.sum(axis=0) / max(int(vectors.any(axis=1).sum()), 1))

    def get_input_vector(self, ind: int) -> NDArray[np.float32]:
        """Return a row of the input matrix."""
        return np.array(self._file.input_matrix[ind])

    def get_input_matrix(self) -> NDArray[np.float32]:
        """Return a copy of the rows of the words, then of the n-gram buckets."""
        return self._file.input_matrix.copy()

    def get_output_matrix(self) -> NDArray[np.float32]:
        """Return a copy of the output layer."""
        if not self._file.is_supervised and not self._file.output_matrix.any():
            raise NotImplementedError("this model has no output matrix: wordvane does not keep it")
        return self._file.output_matrix.copy()

    def set_matrices(
        self, input_matrix: NDArray[np.floating], output_matrix: NDArray[np.floating]
    ) -> None:
        """Replace both matrices with ones that have the same rows, but any number of columns."""
        file, dimensions = self._file, input_matrix.shape[-1]
        shapes = [input_matrix.shape, output_matrix.shape]
        expected = [(len(file.input_matrix), dimensions), (len(file.output_matrix), dimensions)]
        if shapes != expected or self.is_quantized():
            raise ValueError(
                f"set_matrices requires an unquantized model and shapes {expected}, got {shapes}"
            )
        file = replace(
            file,
            arguments=file.arguments._replace(dimensions=dimensions),
            input_matrix=np.array(input_matrix, np.float32, order="C"),
            output_matrix=np.array(output_matrix, np.float32, order="C"),
        )
        self.__dict__ = vars(_FastText(file, self._settings))  # discards the cached properties

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Return (cosine similarity, word) for the `k` words nearest to `word`."""
        return self._find_neighbors(self.get_word_vector(word), k, {word}, on_unicode_error)

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Return (cosine similarity, word) for the `k` words nearest to A - B + C."""
        first, second, third = normalize_rows(self._compose_words([wordA, wordB, wordC]))
        query = first - second + third
        return self._find_neighbors(query, k, {wordA, wordB, wordC}, on_unicode_error)

    def predict(
        self,
        text: str | list[str],
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
    ) -> Any:
        """Return up to `k` labels (all if -1) and their probabilities, for a line or a list."""
        if isinstance(text, str):
            [(labels, probabilities)] = self._rank_labels([_check_line(text)], k, threshold)
            return tuple(labels), probabilities.astype(np.float64)
        rankings = list(self._iter_rankings(list(map(_check_line, text)), k, threshold))
        return [item.labels for item in rankings], [item.probabilities for item in rankings]

    def test(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """Return the number of lines with a known label, the precision and the recall at `k`."""
        counts = self._count_outcomes(path, k, threshold)
        correct_count = counts.correct.total()
        precision = _divide(correct_count, counts.predicted.total())
        return counts.line_count, precision, _divide(correct_count, counts.expected.total())

    def test_label(
        self, path: PathLike, k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        """Return the "precision", "recall" and "f1score" of each label."""
        _, expected, predicted, correct = self._count_outcomes(path, k, threshold)
        return {
            label: {
                "precision": _divide(correct[label], predicted[label]),
                "recall": _divide(correct[label], expected[label]),
                "f1score": _divide(2 * correct[label], predicted[label] + expected[label]),
            }
            for label in self.labels
        }

    def save_model(self, path: PathLike) -> None:
        """Write a file that fastText itself can load."""
        try:
            self._file.save(path)
        except FileError as error:
            raise ValueError(str(error)) from error

    def quantize(self, *args: object, **kwargs: object) -> NoReturn:
        """Raise `NotImplementedError`: quantized models can be loaded, but not created."""
        raise NotImplementedError(
            "quantize is not supported; for a smaller model, lower bucket or dim"
        )

    def get_meter(self, *args: object, **kwargs: object) -> NoReturn:
        """Raise `NotImplementedError`."""
        raise NotImplementedError(
            "get_meter is not supported: use test_label, or predict with k=-1"
        )

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def _label_ids(self) -> dict[str, int]:
        return {decode_word(label): index for index, label in enumerate(self._file.labels)}

    @cached_property
    def _classifier(self) -> FastTextModel:
        if not self._file.is_supervised:
            raise ValueError("Model needs to be supervised for prediction!")
        return FastTextModel(self._file)

    @cached_property
    def _dictionary(self) -> Dictionary:
        file = self._file
        return build_dictionary(file.arguments, file.words, file.labels, file.pruning_index)

    @cached_property
    def _subwords(self) -> Subwords | None:
        return build_subwords(self._file)

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(self.words, self._compose_words(self.words))

    def _compose_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        ids = np.array([self._word_ids.get(word, -1) for word in words], np.int64)
        vectors = np.where(ids[:, None] >= 0, self._file.input_matrix[ids], np.float32(0))
        if self._subwords is not None:
            for indices in (np.flatnonzero(ids >= 0), np.flatnonzero(ids < 0)):
                if len(indices):
                    word_rows = vectors[indices] if ids[indices[0]] >= 0 else None
                    selected = [words[index] for index in indices.tolist()]
                    vectors[indices], _ = self._subwords.compose(selected, word_rows)
        return vectors

    def _find_neighbors(
        self, query: NDArray[np.float32], k: int, excluded: set[str], errors: str
    ) -> list[tuple[float, str]]:
        count = min(k + len(excluded), len(self.words))
        if query.any():
            neighbors = [
                (item.word, item.score) for item in self._vectors.most_similar(query, topn=count)
            ]
        else:  # a word without any n-gram is equally far from all words
            neighbors = [(word, 0.0) for word in self.words[:count]]
        return [
            (float(score), encode_word(word).decode("utf-8", errors))
            for word, score in neighbors
            if word not in excluded
        ][:k]

    def _iter_rankings(self, lines: list[str], k: int, threshold: float) -> Iterator[_Ranking]:
        label_count = len(self._classifier.file.labels)
        batches = batch_by_size(lines, lambda line: len(line) + label_count, _BATCH_SIZE)
        results = parallel_map(lambda batch: self._rank_labels(batch, k, threshold), batches)
        return itertools.chain.from_iterable(results)

    def _rank_labels(self, lines: list[str], k: int, threshold: float) -> list[_Ranking]:
        if k < 1 and k != -1:
            raise ValueError(f"k needs to be 1 or higher, or -1 for all labels, not {k}")
        # Reversing the columns ranks tied labels as fastText does for k=1.
        negated = -self._classifier.compute_probabilities(lines, _EPSILON)[:, ::-1]
        if k == 1:
            order = negated.argmin(axis=1, keepdims=True)
        else:
            order = negated.argsort(axis=1, kind="stable")[:, : None if k == -1 else k]
        probabilities = -negated[np.arange(len(lines))[:, None], order]
        counts = (probabilities >= threshold + _EPSILON).sum(axis=1).tolist()
        labels = self.labels
        rows = zip(order.tolist(), probabilities.astype(np.float32), counts, strict=True)
        return [
            _Ranking([labels[-1 - column] for column in columns[:count]], values[:count])
            for columns, values, count in rows
        ]

    def _count_outcomes(self, path: PathLike, k: int, threshold: float) -> _TestCounts:
        pairs = [(line, self.get_line(line)[1]) for line in read_raw_lines(path)]
        pairs = [(line, labels) for line, labels in pairs if labels]
        counts = _TestCounts(len(pairs), Counter(), Counter(), Counter())
        rankings = self._iter_rankings([line for line, _ in pairs], k, threshold)
        for (_, expected), (predicted, _) in zip(pairs, rankings, strict=True):
            counts.expected.update(expected)
            counts.predicted.update(predicted)
            counts.correct.update(label for label in predicted if label in expected)
        return counts


def read_raw_lines(path: PathLike) -> list[str]:
    """Read lines as fastText does: only LF ends one, and invalid UTF-8 is preserved.

    Raises:
        ValueError: If the file cannot be read, as in fastText.
    """
    try:
        with open_input(path) as stream:
            return [decode_word(line.removesuffix(b"\n")) for line in stream]
    except FileError as error:
        raise ValueError(str(error)) from error


def _check_line(text: str) -> str:
    if "\n" in text:
        raise ValueError("predict processes one line at a time (remove '\\n')")
    return text


def _divide(numerator: int, denominator: int) -> float:
    return numerator / denominator if denominator else math.nan
