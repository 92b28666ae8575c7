"""The data that an explorer serves: one or two models, and optionally a corpus."""

import math
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import wordvane
from wordvane.exceptions import Option, SettingError
from wordvane.io.streams import STANDARD_INPUT
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.utils.progress import collect_warnings, warn
from wordvane.utils.validation import check_integer
from wordvane.vectors.vectors import Vectors

if TYPE_CHECKING:
    from wordvane.corpus.corpus import Corpus

# The value of a request's `model` that selects the document embeddings.
DOCUMENT_MODEL = "documents"
_MAX_TITLE_FIELDS = 3
_MAX_TITLE_VALUE_LENGTH = 40
_REQUEST_OVERHEAD_BYTES = 64 << 10


class CorpusInput(NamedTuple):
    """A corpus, and how it was read.

    Attributes:
        corpus: The corpus.
        source: The argument of `read_corpus`.
        locations: The paths and URLs that name `source` in a command. Empty if it has none.
        options: The options of `read_corpus`.
    """

    corpus: Corpus
    source: CorpusSource
    locations: Sequence[str]
    options: ReadCorpusOptions


class ExplorerSession:
    """The models and the corpus of one explorer.

    Args:
        models: The loaded models. If it is empty, one is trained on the corpus on first use.
        model_names: The display name of each model, including one that is yet to be trained.
        corpus_input: The corpus, if any.
        warnings: The warnings of loading these. Those of training are added to them.
    """

    def __init__(
        self,
        models: Sequence[Vectors],
        model_names: Sequence[str],
        corpus_input: CorpusInput | None,
        warnings: Sequence[str],
    ) -> None:
        self.model_names = model_names
        self.warnings = list(warnings)
        self._models = models
        self._corpus_input = corpus_input
        self._training_lock = threading.Lock()
        self._document_vectors: Vectors | None = None
        self._document_warnings: list[str] = []
        self._document_vectors_lock = threading.Lock()

    @property
    def corpus_input(self) -> CorpusInput:
        """The corpus and its source. Raises `SettingError` if the explorer has none."""
        if self._corpus_input is None:
            raise SettingError("this request requires an explorer started with ", Option("corpus"))
        return self._corpus_input

    @property
    def corpus(self) -> Corpus:
        """The corpus. Raises `SettingError` if the explorer has none."""
        return self.corpus_input.corpus

    @cached_property
    def unfiltered_corpus(self) -> Corpus:
        """The corpus with its rare words, as `compute_frequencies` reads it, if possible."""
        from wordvane.corpus.corpus import Corpus
        from wordvane.corpus.sources.resolution import resolve_source

        corpus, source, locations, options = self.corpus_input
        if (
            corpus.metadata["corpus"]["min_count"] == 1
            or options.get("min_count") is not None
            or isinstance(source, Iterator)
            or STANDARD_INPUT in locations
            or isinstance(resolve_source(source), Corpus)
        ):
            return corpus
        options = options.copy()
        options["min_count"] = 1
        with collect_warnings():  # `self.warnings` has those of the first reading.
            return wordvane.read_corpus(source, **options)

    def get_models(self) -> Sequence[Vectors]:
        """Return the models. Without one, train it, or wait for the thread that is training it."""
        with self._training_lock:
            if not self._models:
                self._models = [self._train_model()]
            return self._models

    def get_vectors(self, model: object) -> Vectors:
        """Return the model at an index, or for `DOCUMENT_MODEL` the first's document embeddings."""
        if model == DOCUMENT_MODEL:
            with self._document_vectors_lock:
                if self._document_vectors is None:
                    word_vectors = self.get_models()[0]
                    with collect_warnings() as self._document_warnings:
                        self._document_vectors = wordvane.document_vectors(
                            word_vectors, self.corpus
                        )
            for message in self._document_warnings:  # Every response that uses them has these.
                warn(message)
            return self._document_vectors
        check_integer("model", model, 0, len(self.model_names) - 1)
        assert isinstance(model, int)
        return self.get_models()[model]

    def compute_max_request_bytes(self) -> int:
        """Return the size of an `export` request that lists every word or document twice."""
        vocabularies = [vectors.vocabulary for vectors in self._models]
        # JSON escapes take at most about 3 bytes per UTF-8 byte, or 6 per character. Quotes and
        # the separator add 4 bytes per item.
        list_sizes = [
            3 * len(vocabulary.packed.data) + 4 * len(vocabulary)
            for vocabulary in vocabularies or [self.corpus.vocabulary]
        ]
        if self._corpus_input is not None:
            list_sizes.append(sum(6 * len(name) + 4 for name in self.corpus.documents.names))
        return _REQUEST_OVERHEAD_BYTES + 2 * max(list_sizes)

    def get_document_titles(self, names: Sequence[str]) -> list[str]:
        """Return each document's display title: its path, or else its first short field values."""
        documents = self.corpus.documents
        if "path" in documents.fields:
            return list(names)
        document_ids = self.get_document_ids(names)
        titles = []
        for document_id, fields in zip(document_ids, documents.rows(document_ids), strict=True):
            values = [str(value) for value in fields.values() if not is_missing(value)]
            short_values = [value for value in values if len(value) <= _MAX_TITLE_VALUE_LENGTH]
            title = " · ".join(short_values[:_MAX_TITLE_FIELDS])
            titles.append(title or f"document {document_id + 1}")
        return titles

    def get_document_ids(self, names: Sequence[str]) -> list[int]:
        """Return the index of each named document, or raise `SettingError` for an unknown name."""
        ids_by_name = self._document_ids_by_name
        try:
            return [ids_by_name[name] for name in names]
        except KeyError as error:
            raise SettingError(f"unknown document name {error.args[0]!r}") from None

    @cached_property
    def _document_ids_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.corpus.documents.names)}

    def _train_model(self) -> Vectors:
        from wordvane.corpus_analysis.context_embeddings import prepare_inputs

        with collect_warnings() as warnings:
            # The analyses train this same model by default, so code snippets reproduce it.
            inputs = prepare_inputs(self.corpus, None, 0, self.corpus_input.options)
        self.warnings += warnings
        return inputs.vectors


def is_missing(value: object) -> bool:
    """Return whether a field value is None, NaN or infinite."""
    return value is None or (isinstance(value, float) and not math.isfinite(value))
