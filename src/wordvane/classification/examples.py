"""Labeled texts, from a corpus with a label field, from two lists, or from fastText's format."""

import itertools
import numbers
import os
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.report import Label
from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.documents import Documents
from wordvane.corpus.sources.resolution import FileSource, resolve_source
from wordvane.corpus.string_columns import (
    StringBlock,
    TakePlan,
    make_string_block,
    read_string_block,
)
from wordvane.exceptions import Option, SettingError
from wordvane.execution.executor import Executor
from wordvane.io.encoding import open_text
from wordvane.io.streams import STANDARD_INPUT, open_input
from wordvane.io.tables.readers import is_data_frame
from wordvane.options.classification import INAPPLICABLE_CORPUS_OPTIONS, LabelSource
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions, ResourceOptions
from wordvane.options.schema import select_options, validate_options
from wordvane.text_embedding.text_lists import to_text_list
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.utils.batching import batch_by_size
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LABEL_PREFIX = "__label__"
_LABEL_TOKEN = re.compile(rf"(?<!\S){LABEL_PREFIX}(\S+)")
_DEFAULT_LABEL_FIELDS = ("label", "labels")
_BLOCK_CHARACTERS = 1 << 22
_BLOCK_MEMORY = 16 * _BLOCK_CHARACTERS

# A text and its labels, which are None if they are unknown.
type _Example = tuple[str, Sequence[Label] | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """Texts with their labels.

    Attributes:
        text_blocks: The texts, which may be spilled to disk.
        text_lengths: The number of characters of each text.
        text_hashes: A hash of each text that ignores case, to recognize duplicates.
        labels: The distinct labels, sorted.
        targets: An integer indicator matrix of shape (example_count, label_count).
    """

    text_blocks: list[StringBlock]
    text_lengths: NDArray[np.int64]
    text_hashes: NDArray[np.int64]
    labels: list[Label]
    targets: csr_array

    def __len__(self) -> int:
        return len(self.text_lengths)

    def take_texts(self, indices: NDArray[np.int64]) -> list[str]:
        """Return the texts at `indices`."""
        plan = TakePlan([block.metadata.string_count for block in self.text_blocks], indices)
        blocks = (self.text_blocks[index] for index in plan.block_indices)
        return list(plan.take(map(read_string_block, blocks)).to_pylist())

    def iter_texts(self) -> Iterator[str]:
        """Yield all texts in order."""
        for block in self.text_blocks:
            yield from read_string_block(block).to_pylist()


def validate_reading_options(
    options: Mapping[str, object], function_name: str
) -> ReadCorpusOptions:
    """Validate the options of `read_corpus`, and reject those that a classifier cannot apply."""
    validated = validate_options(ReadCorpusOptions, options, function_name)
    if inapplicable := validated.keys() & INAPPLICABLE_CORPUS_OPTIONS:
        raise SettingError(
            Option(min(inapplicable)),
            f" does not apply to {function_name}, which extracts its own features on one machine",
        )
    return validated


def create_local_executor(options: ReadCorpusOptions) -> Executor:
    """Create the executor that the resource options describe."""
    return Executor(options.get("workers"), options.get("memory"), options.get("scratch"))


def read_examples(
    source: CorpusSource, label: LabelSource | None, options: ReadCorpusOptions, executor: Executor
) -> Examples:
    """Read the texts of `source` and their labels. Texts whose labels are missing are skipped.

    Raises:
        SettingError: If the labels cannot be found, or their number differs from the texts'.
    """
    if label is None or isinstance(label, str):
        examples = _iter_corpus_examples(source, label, options)
    else:
        examples = _pair_texts_with_labels(iter_texts(source, options), label)
    first_examples = list(itertools.islice(examples, 1))  # reads the corpus, in stages of its own
    executor.reserve_memory("reading labeled texts", _BLOCK_MEMORY)
    return _collect_examples(itertools.chain(first_examples, examples), executor)


def resolve_texts(source: CorpusSource) -> CorpusSource:
    """Classify `source` once. `read_corpus` accepts the result, as it does a public source."""
    return cast("CorpusSource", resolve_source(source))


def iter_texts(source: CorpusSource, options: ReadCorpusOptions) -> Iterator[str]:
    """Iterate over the texts that go with a list of labels.

    Strings in memory are texts even if they look like URLs, which must never be downloaded. Only a
    list of local files is read as a corpus.
    """
    is_named = isinstance(source, str | os.PathLike | Mapping | Corpus) or is_data_frame(source)
    if not is_named and isinstance(source, Iterable):
        items = list(source.to_pylist() if hasattr(source, "to_pylist") else source)
        are_files = all(isinstance(x, str | os.PathLike) and os.path.isfile(x) for x in items)
        if items and are_files:
            source = items
        elif _get_selection_options(options):
            source = np.fromiter(items, object)
        else:
            return iter(to_strings(items))
    return read_documents(source, options).texts()


def read_documents(source: CorpusSource, options: ReadCorpusOptions) -> Corpus:
    """Read the texts and fields of `source`, with the least work on tokens."""
    resolved = resolve_texts(source)
    if not isinstance(resolved, Corpus):
        options = {"tokenizer": "whitespace", "min_count": 1, "max_words": 1, **options}
    return read_corpus(resolved, **options)


def to_strings(texts: object) -> list[str]:
    """Convert a list or a column to strings. Tokens are joined, and a missing text is empty."""
    items = to_text_list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)
    if set(map(type, items)) <= {str}:
        return items
    return list(map(_to_string, items))


def is_fasttext_source(source: object) -> TypeGuard[FileSource]:
    """Return whether a resolved source is text files whose first line has a `__label__` token."""
    if not isinstance(source, FileSource) or source.files[0].location == STANDARD_INPUT:
        return False
    with open_input(source.files[0].location, keep_zip=True) as stream:
        first_line, _, _ = stream.head.decode("utf-8-sig", "replace").lstrip().partition("\n")
    return bool(_LABEL_TOKEN.search(first_line))


def _iter_corpus_examples(
    source: CorpusSource, field: str | None, options: ReadCorpusOptions
) -> Iterator[_Example]:
    resolved = resolve_texts(source)
    if field is None and not _get_selection_options(options) and is_fasttext_source(resolved):
        # The corpus reader could join these lines as hard-wrapped text, or take a file as one text.
        for file in resolved.files:
            with (
                open_input(file.location) as stream,
                open_text(stream, file.location, options.get("encoding")) as lines,
            ):
                yield from _parse_fasttext_lines(lines)
        return
    corpus = read_documents(resolved, options)
    fields = corpus.documents.fields
    field = field or next((name for name in fields if name.lower() in _DEFAULT_LABEL_FIELDS), None)
    if field is not None:
        yield from zip(corpus.texts(), _get_field_labels(corpus.documents, field), strict=True)
    elif _LABEL_TOKEN.search(next(filter(None, corpus.texts()), "")):
        yield from _parse_fasttext_lines(corpus.texts())
    else:
        raise SettingError(
            Option("label"),
            f" is required: the texts have no {LABEL_PREFIX} tokens and no field named 'label'; "
            f"available fields: {format_preview(fields) or 'none'}",
        )


def _get_selection_options(options: ReadCorpusOptions) -> set[str]:
    """Return the names of the options that only the corpus reader can apply."""
    return options.keys() - select_options(ResourceOptions, options).keys() - {"encoding"}


def _parse_fasttext_lines(lines: Iterable[str]) -> Iterator[_Example]:
    for line in lines:
        if line.strip():
            parts = _LABEL_TOKEN.split(line)
            yield "".join(parts[::2]).strip(), parts[1::2] or None


def _get_field_labels(documents: Documents, name: str) -> Iterable[Sequence[Label] | None]:
    field = documents.get_field(name)
    if field.type == "number":
        return map(_to_labels, field.values.tolist())
    names: Sequence[Label] = field.labels
    if sorted(name.lower() for name in field.labels) == ["false", "true"]:
        names = [name.lower() == "true" for name in field.labels]
    labels = [names[index] for index in field.membership.indices.tolist()]
    # An empty cell of a multi-valued field is a text with no labels. Otherwise it is unknown.
    empty: list[Label] | None = [] if field.type == "categories" else None
    spans = itertools.pairwise(field.membership.offsets.tolist())
    return (labels[start:stop] or empty for start, stop in spans)


def _pair_texts_with_labels(texts: Iterator[str], labels: object) -> Iterator[_Example]:
    if isinstance(labels, Mapping) or not isinstance(labels, Iterable):
        raise SettingError(f"label must be a field's name or a list of labels, not {labels!r:.60}")
    if len(getattr(labels, "shape", ())) > 1:
        raise SettingError("label must have one label or one list of labels per text, not 2 axes")
    values = list(labels.to_pylist() if hasattr(labels, "to_pylist") else labels)
    text_count = 0
    for value, text in zip(values, texts, strict=False):
        text_count += 1
        yield text, _to_labels(value)
    text_count += sum(1 for _ in texts)
    if text_count != len(values):
        raise SettingError(f"label has {len(values):,} items, but there are {text_count:,} texts")


def _to_labels(value: object) -> list[Label] | None:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_to_label(item) for item in value if not _is_missing(item)]
    return None if _is_missing(value) else [_to_label(value)]


def _to_label(value: object) -> Label:
    """Convert a label to a JSON type. A column of integers with missing values has floats."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return int(value) if float(value).is_integer() else float(value)  # type: ignore[call-overload]
    return str(value)


def _to_string(text: object) -> str:
    if isinstance(text, str):
        return str(text)
    if _is_missing(text):
        return ""
    if isinstance(text, list | tuple | np.ndarray) and all(isinstance(t, str) for t in text):
        return " ".join(text)
    raise SettingError(f"a text must be a string or a list of tokens, not {text!r:.60}")


def _is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return value is None or bool(is_nan) or type(value).__name__ == "NAType"


def _collect_examples(examples: Iterable[_Example], executor: Executor) -> Examples:
    from scipy.sparse import csr_array

    label_ids: dict[Label, int] = {}
    text_blocks, unlabeled_count = [], 0
    lengths, hashes, ids, offsets = array("q"), array("q"), array("q"), array("q", [0])
    for batch in batch_by_size(examples, lambda example: len(example[0]) + 8, _BLOCK_CHARACTERS):
        texts = []
        for text, labels in batch:
            if labels is None:
                unlabeled_count += 1
                continue
            texts.append(text)
            ids.extend({label_ids.setdefault(label, len(label_ids)) for label in labels})
            offsets.append(len(ids))
        text_blocks.append(executor.budget.store_block(make_string_block(to_arrow(texts))))
        lengths.extend(map(len, texts))
        hashes.extend(zlib.crc32(text.strip().lower().encode()) for text in texts)
    if not label_ids:
        raise SettingError(f"none of the {len(lengths) + unlabeled_count:,} texts has a label")
    if unlabeled_count:
        warn(f"{unlabeled_count:,} texts are skipped because their label is missing")
    sorted_labels = sorted(label_ids, key=lambda label: (isinstance(label, str), label))
    columns = np.argsort([label_ids[label] for label in sorted_labels])[np.asarray(ids)]
    targets = csr_array(
        (np.ones(len(ids), np.int64), columns, np.asarray(offsets)),
        shape=(len(lengths), len(sorted_labels)),
    )
    targets.sort_indices()
    return Examples(
        text_blocks=text_blocks,
        text_lengths=np.asarray(lengths),
        text_hashes=np.asarray(hashes),
        labels=sorted_labels,
        targets=targets,
    )
