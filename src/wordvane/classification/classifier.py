"""The `Classifier` class: everything that follows from a model's probabilities."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.examples import (
    create_local_executor,
    is_fasttext_source,
    read_examples,
    resolve_texts,
    to_strings,
    validate_reading_options,
)
from wordvane.classification.report import ClassificationReport, Decisions, Label, build_report
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.sources.resolution import FileSource, FrameSource
from wordvane.exceptions import SettingError
from wordvane.io.file_types import has_table_extension
from wordvane.io.tables.columns import format_cell
from wordvane.options.classification import LabelSource
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.results import ResultList
from wordvane.text_embedding.text_lists import Texts
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.batching import batch_by_size
from wordvane.utils.formatting import format_preview
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer, check_number

DEFAULT_THRESHOLD = 0.5
# A batch's size is its characters plus its probabilities. This many fit the cache.
_BATCH_SIZE = 1 << 16
# Each explained word costs one prediction of the whole text.
_MAX_EXPLAINED_WORDS = 1000
_MIN_PROBABILITY = 1e-15


class Model(Protocol):
    """A trained model, which a `Classifier` wraps."""

    def compute_probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Compute the probabilities, of shape (text_count, label_count)."""

    def save(self, path: PathLike, classifier: Classifier) -> None:
        """Write the model with the attributes of `classifier`."""


class Prediction(NamedTuple):
    """One label for one text.

    Attributes:
        document: The index of the text, from 0.
        label: The label, or None if no label reaches the threshold.
        probability: The probability of the label.
    """

    document: int
    label: Label | None
    probability: float | None


class Predictions(ResultList[Prediction]):
    """A list of `Prediction`s, with at least one for each text, and the most probable first."""

    _default_columns = Prediction._fields


class WordContribution(NamedTuple):
    """The effect of a word on a prediction.

    Attributes:
        word: The word, in lowercase.
        contribution: How much the label's log odds fall when the word is deleted from the text.
    """

    word: str
    contribution: float


class Explanation(ResultList[WordContribution]):
    """A list of `WordContribution`s, from the strongest support to the strongest opposition.

    Attributes:
        label: The label that is explained.
        probability: Its probability for the whole text.
    """

    _default_columns = WordContribution._fields
    label: Label
    probability: float

    def _get_title(self) -> str:
        return f"Words behind {self.label!r}, which has probability {self.probability:.3f}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classifier:
    """A text classifier. Create one with `train_classifier` or `load_classifier`.

    Attributes:
        labels: The labels, in the order of the columns of `predict_proba`.
        is_multilabel: Whether a text can have several labels.
        report: The scores on examples that were held out during training. It is None for a
            fastText model, and if no label had two distinct texts.
    """

    labels: tuple[Label, ...]
    is_multilabel: bool
    model: Model
    report: ClassificationReport | None = None
    # Whether the most probable label is predicted even if it is below the threshold.
    requires_label: bool = True
    # The `column` and `label` of training, which are the defaults of `evaluate`.
    text_column: str | int | None = None
    label_field: str | None = None

    def __repr__(self) -> str:
        return f"<Classifier: {len(self.labels):,} labels: {self._format_labels()}>"

    @overload
    def predict(self, texts: str) -> Any: ...
    @overload
    def predict(self, texts: Texts | Corpus) -> list[Any]: ...
    def predict(self, texts: str | Texts | Corpus) -> Any:
        """Predict the label of each text.

        Args:
            texts: One string; a list or a column of strings; or a `Corpus`.

        Returns:
            The most probable label of each text, or of the one string. If `is_multilabel`, each is
            instead a list of the labels with a probability of at least 0.5, most probable first.
            That list is never empty, unless some training text had no label.

        Raises:
            SettingError: If a text is neither a string nor a list of tokens.
        """
        predictions = list(itertools.chain(*self._map_batches(self._predict_batch, texts)))
        return predictions[0] if isinstance(texts, str) else predictions

    def predict_proba(self, texts: str | Texts | Corpus) -> NDArray[np.float64]:
        """Compute the probability of each label for each text.

        Args:
            texts: One string; a list or a column of strings; or a `Corpus`.

        Returns:
            An array of shape (text_count, label_count), or (label_count,) for one string.

        Raises:
            SettingError: If a text is neither a string nor a list of tokens.
        """
        batches = self._map_batches(self.model.compute_probabilities, texts)
        probabilities = np.concatenate([np.zeros((0, len(self.labels))), *batches])
        return probabilities[0] if isinstance(texts, str) else probabilities

    def classify(
        self,
        texts: str | Texts | Corpus,
        *,
        topn: int | None = None,
        threshold: float | None = None,
    ) -> Predictions:
        """List the labels of each text with their probabilities. By default, those of `predict`.

        Args:
            texts: One string; a list or a column of strings; or a `Corpus`.
            topn: List this many of the most probable labels.
            threshold: List the labels with at least this probability. A text that has none gets
                one row whose label is None.

        Returns:
            A row for each pair of a text and a label.

        Raises:
            SettingError: If an argument is invalid.
        """
        if topn is not None:
            check_integer("topn", topn, 1)
        if threshold is not None:
            check_number("threshold", threshold, 0, 1)

        def rank_batch(batch: Sequence[str]) -> list[list[tuple[Label, float]]]:
            decisions = self._decide_batch(batch)
            if topn is not None or threshold is not None:
                probabilities = decisions.probabilities
                decisions = Decisions(probabilities, probabilities >= (threshold or 0))
            return self._rank_labels(decisions, topn)

        rankings = itertools.chain.from_iterable(self._map_batches(rank_batch, texts))
        no_label: list[tuple[Label | None, float | None]] = [(None, None)]
        return Predictions(
            Prediction(document, label, probability)
            for document, ranking in enumerate(rankings)
            for label, probability in ranking or no_label
        )

    def explain(self, text: str, label: Label | None = None) -> Explanation:
        """Find the words behind a prediction, by deleting each word in turn.

        Args:
            text: The text. Of a long one, the 1,000 most frequent words are tried.
            label: The label to explain. By default, the most probable one.

        Returns:
            Each distinct word with its contribution to the label's log odds, largest first.

        Raises:
            SettingError: If `text` is not a string, or `label` is not one of `labels`.
        """
        if not isinstance(text, str):
            raise SettingError(f"text must be one string, not {text!r:.60}")
        if label is None:
            label = self.labels[_find_best_columns(self.predict_proba([text]))[0]]
        [explanation] = self.explain_batch([text], [label])
        return explanation

    def explain_batch(self, texts: Sequence[str], labels: Sequence[Label]) -> list[Explanation]:
        """Explain one label of each text, predicting all of their variants together (internal)."""
        columns_by_name = self._get_columns_by_name()
        for label in labels:
            if _format_label(label) not in columns_by_name:
                raise SettingError(f"label must be one of {self._format_labels()}, not {label!r}")
        token_lists = list(Tokenizer("social").located(list(texts)))
        word_lists = [
            [
                word
                for word, _ in Counter(word for word, _, _ in tokens).most_common(
                    _MAX_EXPLAINED_WORDS
                )
            ]
            for tokens in token_lists
        ]

        def iter_variants() -> Iterator[str]:
            for text, tokens, words in zip(texts, token_lists, word_lists, strict=True):
                yield text
                yield from (_delete_word(text, tokens, word) for word in words)

        batches = self._map_strings(self.model.compute_probabilities, iter_variants())
        rows = itertools.chain.from_iterable(batches)
        explanations = []
        for label, words in zip(labels, word_lists, strict=True):
            column = columns_by_name[_format_label(label)]
            selected = np.array([row[column] for row in itertools.islice(rows, 1 + len(words))])
            explanations.append(_build_explanation(self.labels[column], words, selected))
        return explanations

    def evaluate(
        self,
        source: CorpusSource,
        *,
        label: LabelSource | None = None,
        **options: Unpack[ReadCorpusOptions],
    ) -> ClassificationReport:
        """Score the classifier on labeled texts.

        Args:
            source: Labeled texts, as for `train_classifier`.
            label: The label field, or the labels. By default, the field used in training.
            **options: The reading options of `train_classifier`. For a table, `column` is by
                default the one used in training.

        Returns:
            The overall scores, those of each label, and the confusion matrix.

        Raises:
            SettingError: If an option is invalid, or the texts have none of the labels.
            FileError: If a file cannot be read.
        """
        from scipy.sparse import csr_array

        options = validate_reading_options(options, "evaluate")
        if label is None or isinstance(label, str):
            source = resolve_texts(source)
            if not is_fasttext_source(source):
                label, options = label or self.label_field, self.add_default_column(source, options)
        executor = create_local_executor(options)
        examples = read_examples(source, label, options, executor)
        columns_by_name = self._get_columns_by_name()
        unknown = [item for item in examples.labels if _format_label(item) not in columns_by_name]
        if unknown:
            preview = format_preview(unknown)
            if len(unknown) == len(examples.labels):
                raise SettingError(
                    f"the texts have the labels {preview}, "
                    f"but the classifier has {self._format_labels()}"
                )
            warn(f"the classifier lacks {len(unknown):,} labels, which count as errors: {preview}")
        labels = [*self.labels, *unknown]
        columns_by_name = {_format_label(item): column for column, item in enumerate(labels)}
        columns = np.array([columns_by_name[_format_label(item)] for item in examples.labels])
        targets = examples.targets
        expected = csr_array(
            (targets.data, columns[targets.indices], targets.indptr), (len(examples), len(labels))
        )
        batches = self._map_strings(
            self._decide_batch, examples.iter_texts(), executor.thread_count
        )
        return build_report(labels, expected, batches)

    def save(self, path: PathLike) -> None:
        """Save the classifier as one checksummed file, which includes any `vectors`.

        A classifier from fastText is instead written in its original format.

        Args:
            path: The file to write, such as "intents.safetensors".

        Raises:
            SettingError: If the extension of `path` belongs to another format.
            FileError: If the file cannot be written.
        """
        self.model.save(path, self)

    def add_default_column(self, source: object, options: ReadCorpusOptions) -> ReadCorpusOptions:
        """Select the text column of training, if a resolved `source` is tables (internal)."""
        is_table = isinstance(source, FrameSource) or (
            isinstance(source, FileSource)
            and all(has_table_extension(file.location) for file in source.files)
        )
        return {"column": self.text_column, **options} if is_table else options

    def decide_labels(self, probabilities: NDArray[np.float64]) -> Decisions:
        """Select the labels that `predict` returns for these probabilities (internal)."""
        is_predicted = (probabilities >= DEFAULT_THRESHOLD) & self.is_multilabel
        if self.requires_label:
            is_predicted[np.arange(len(probabilities)), _find_best_columns(probabilities)] = True
        return Decisions(probabilities, is_predicted)

    def _decide_batch(self, texts: Sequence[str]) -> Decisions:
        return self.decide_labels(self.model.compute_probabilities(texts))

    def _predict_batch(self, texts: Sequence[str]) -> list[Any]:
        if self.is_multilabel:
            rankings = self._rank_labels(self._decide_batch(texts), None)
            return [[label for label, _ in ranking] for ranking in rankings]
        columns = _find_best_columns(self.model.compute_probabilities(texts))
        return [self.labels[column] for column in columns.tolist()]

    def _rank_labels(
        self, decisions: Decisions, topn: int | None
    ) -> list[list[tuple[Label, float]]]:
        """List each text's predicted labels with their probabilities, most probable first."""
        rows, columns = decisions.is_predicted.nonzero()
        probabilities = decisions.probabilities[rows, columns]
        order = np.lexsort((-columns, -probabilities, rows))
        labels = map(self.labels.__getitem__, columns[order].tolist())
        items = list(zip(labels, probabilities[order].tolist(), strict=True))
        offsets = rows.searchsorted(np.arange(len(decisions.probabilities) + 1)).tolist()
        return [items[start:stop][:topn] for start, stop in itertools.pairwise(offsets)]

    def _map_batches[R](
        self, function: Callable[[Sequence[str]], R], texts: str | Texts | Corpus
    ) -> Iterator[R]:
        if isinstance(texts, str):
            return iter([function([texts])])
        strings = texts.texts() if isinstance(texts, Corpus) else to_strings(texts)
        return self._map_strings(function, strings)

    def _map_strings[R](
        self,
        function: Callable[[Sequence[str]], R],
        texts: Iterable[str],
        workers: int | None = None,
    ) -> Iterator[R]:
        label_count = len(self.labels)
        batches = batch_by_size(texts, lambda text: len(text) + label_count, _BATCH_SIZE)
        return parallel_map(function, batches, workers)

    def _get_columns_by_name(self) -> dict[str, int]:
        return {_format_label(label): column for column, label in enumerate(self.labels)}

    def _format_labels(self) -> str:
        return format_preview(self.labels)


def _format_label(label: Label) -> str:
    """Return a name under which 1 and "1" are equal: the type depends on the kind of file."""
    name = format_cell(label)
    return name.lower() if name.lower() in ("true", "false") else name


def _find_best_columns(probabilities: NDArray[np.float64]) -> NDArray[np.intp]:
    """Find the maximum of each row. Among ties, fastText takes the last."""
    return np.asarray(probabilities.shape[1] - 1 - probabilities[:, ::-1].argmax(axis=1))


def _build_explanation(
    label: Label, words: list[str], probabilities: NDArray[np.float64]
) -> Explanation:
    """Rank `words` by the `probabilities` of the whole text, and then of it without each word."""
    log_odds = np.log((probabilities + _MIN_PROBABILITY) / (1 - probabilities + _MIN_PROBABILITY))
    contributions = map(WordContribution, words, (log_odds[0] - log_odds[1:]).tolist(), strict=True)
    explanation = Explanation(sorted(contributions, key=lambda item: -item.contribution))
    explanation.label, explanation.probability = label, float(probabilities[0])
    return explanation


def _delete_word(text: str, tokens: Sequence[tuple[str, int, int]], word: str) -> str:
    segments, position = [], 0
    for token, start, stop in tokens:
        if token == word:
            segments.append(text[position:start])
            position = stop
    return " ".join([*segments, text[position:]])
