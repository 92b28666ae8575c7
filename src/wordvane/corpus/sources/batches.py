"""Texts and their metadata fields, grouped into batches for the tokenizer."""

import itertools
import numbers
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from wordvane.corpus.field_schema import FieldHint, merge_field_hints
from wordvane.corpus.missing_values import is_null
from wordvane.corpus.string_columns import make_empty_strings
from wordvane.exceptions import Option, ResourceError, SettingError
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.utils.batching import batch_by_size

_TYPICAL_TOKEN_BYTES = 12
_OFFSET_BYTES = 8

# A string, a list of tokens, or a missing text.
type RawText = str | list[object] | None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The settings for reading a source.

    Attributes:
        encoding: The text encoding, or None to detect it.
        column: The name or 1-based number of a table's text column.
        is_single_file: Whether the source is one file that the user named.
        documents: Whether each file, string or cell is one sentence.
        document_per: "line", "file", or None for the default of the source.
        unwrap: Whether to join hard-wrapped lines.
        strips_punctuation: Whether the tokenizer excludes punctuation from words.
        can_split_lines: Whether a very long line may span shards, which bounds memory use.
        keep_text: Whether the corpus stores the original text.
        shard_bytes: The target size of a shard.
        max_text_bytes: The largest text that can be tokenized at once within the memory budget.
        sheet: The name of the worksheet to read, or None for the default.
    """

    encoding: str | None
    column: str | None
    is_single_file: bool
    documents: bool
    document_per: str | None
    unwrap: bool
    strips_punctuation: bool
    can_split_lines: bool
    keep_text: bool
    shard_bytes: int
    max_text_bytes: int
    sheet: str | None = None

    @property
    def batch_bytes(self) -> int:
        """The target size of a batch."""
        return self.shard_bytes // 2

    @property
    def splits_text_file_into_lines(self) -> bool:
        """Whether the source is a single file whose lines, if it is plain text, are documents."""
        return self.is_single_file and self.document_per != "file" and not self.documents

    def check_text_size(self, size: int, name: str) -> None:
        """Raise `ResourceError` if an indivisible text of `size` bytes exceeds the budget."""
        if size > self.max_text_bytes:
            raise ResourceError(
                f"{name} has a line or document of over {self.max_text_bytes // 10**6:,} MB that "
                "must be read whole: split it into lines, or increase ",
                Option("memory"),
            )


class Document(NamedTuple):
    """A text extracted from a file.

    Attributes:
        text: A list of tokens, or a string in which LF ends a paragraph, sentence or line.
        fields: The metadata.
        is_document_per_line: Whether each line of `text` becomes a separate corpus document.
        continues_document: Whether `text` is the next part of the previous, very long, document.
    """

    text: str | list[str]
    fields: Mapping[str, str]
    is_document_per_line: bool = False
    continues_document: bool = False


class TextBatch(NamedTuple):
    """Texts and their metadata as Arrow arrays. A large file is split into batches of one text.

    Attributes:
        texts: Strings, or lists of tokens.
        fields: For each field, a string array with one value per text.
        is_document_per_line: Whether each line is a separate document.
        continues_document: Whether the first document began in the previous batch.
        ends_mid_sentence: Whether the last sentence continues in the next batch.
        wrap_width: For part of a large file, its line wrap width or 0. None means "detect it".
        field_hints: What the source declares about the types of some fields.
    """

    texts: pa.Array
    fields: Mapping[str, pa.Array]
    is_document_per_line: bool = False
    continues_document: bool = False
    ends_mid_sentence: bool = False
    wrap_width: int | None = None
    field_hints: Mapping[str, FieldHint] = {}

    @property
    def is_tokenized(self) -> bool:
        """Whether the texts are lists of tokens."""
        return bool(pa.types.is_large_list(self.texts.type))


def merge_batches(
    items: Iterable[Document | TextBatch], options: ReadOptions
) -> Iterator[TextBatch]:
    """Merge consecutive small, compatible items into batches of up to `options.batch_bytes`."""
    for group in batch_by_size(items, _estimate_item_bytes, options.batch_bytes, _get_merge_key):
        batches = [item for item in group if isinstance(item, TextBatch)]
        if batches:
            yield batches[0] if len(batches) == 1 else _concatenate_batches(batches)
        else:
            yield _make_batch([item for item in group if isinstance(item, Document)])


def split_batch(batch: TextBatch, options: ReadOptions) -> Iterator[TextBatch]:
    """Halve the rows of a table's `batch` until each part has one text or fits in a shard."""
    if len(batch.texts) == 1 or batch.texts.nbytes <= options.shard_bytes:
        yield batch
        return
    middle = len(batch.texts) // 2
    for rows in (slice(middle), slice(middle, None)):
        fields = {name: values[rows] for name, values in batch.fields.items()}
        yield from split_batch(batch._replace(texts=batch.texts[rows], fields=fields), options)


def batch_texts(items: Iterable[object], options: ReadOptions) -> Iterator[list[RawText]]:
    """Normalize user-supplied texts and group them into lists of about one batch each."""
    texts = (
        item if isinstance(item, str) or type(item) is list else _to_token_list(item)
        for item in items
    )
    return batch_by_size(texts, _estimate_text_bytes, options.batch_bytes)


def to_text_array(texts: list[RawText]) -> pa.Array:
    """Convert `texts` to Arrow. A missing text becomes empty, and an integer token its digits."""
    types = set(map(type, texts))
    if type(None) in types:
        empty_text: RawText = [] if list in types else ""
        texts = [empty_text if text is None else text for text in texts]
    try:
        return to_arrow(texts)
    except SettingError:
        if types - {list, type(None)}:
            raise
        return to_arrow([list(map(_format_token, tokens or ())) for tokens in texts])


def _estimate_item_bytes(item: Document | TextBatch) -> int:
    if isinstance(item, Document):
        field_bytes = sum(map(_estimate_text_bytes, item.fields.values()))
        return _estimate_text_bytes(item.text) + field_bytes
    return int(sum(column.nbytes for column in (item.texts, *item.fields.values())))


def _get_merge_key(item: Document | TextBatch) -> object:
    if isinstance(item, Document):
        return object() if item.continues_document else item.is_document_per_line
    if item.wrap_width is not None:
        return object()  # A unique key: parts of a large file are never merged.
    return item.texts.type, item.is_document_per_line


def _estimate_text_bytes(text: Sequence[object] | None) -> int:
    if isinstance(text, str):
        return len(text) + _OFFSET_BYTES
    return _TYPICAL_TOKEN_BYTES * (len(text or ()) + 1)


def _to_token_list(item: object) -> list[object] | None:
    if is_null(item):
        return None
    if isinstance(item, Set):
        # Shuffle deterministically: in sorted order, similar ids would share context windows.
        tokens = sorted(map(_format_token, item), key=str)
        random.Random(repr(tokens)).shuffle(tokens)
        return tokens
    if isinstance(item, bytes | Mapping) or not isinstance(item, Iterable):
        raise SettingError(f"a text must be a string or a list of tokens, not {item!r:.60}")
    return list(item.tolist() if hasattr(item, "tolist") else item)


def _format_token(token: object) -> object:
    """Format an integer id as a string. pandas stores ids as floats if any is missing."""
    if isinstance(token, float) and token.is_integer():
        return str(int(token))
    if isinstance(token, numbers.Integral) and not isinstance(token, bool):
        return str(int(token))
    return token


def _make_batch(documents: list[Document]) -> TextBatch:
    names = dict.fromkeys(itertools.chain.from_iterable(doc.fields for doc in documents))
    return TextBatch(
        texts=to_arrow([doc.text for doc in documents]),
        fields={name: to_arrow([doc.fields.get(name, "") for doc in documents]) for name in names},
        is_document_per_line=documents[0].is_document_per_line,
        continues_document=documents[0].continues_document,
    )


def _concatenate_batches(batches: list[TextBatch]) -> TextBatch:
    names = dict.fromkeys(name for batch in batches for name in batch.fields)
    fields = {
        name: pa.concat_arrays(
            [batch.fields.get(name, make_empty_strings(len(batch.texts))) for batch in batches]
        )
        for name in names
    }
    return TextBatch(
        texts=pa.concat_arrays([batch.texts for batch in batches]),
        fields=fields,
        is_document_per_line=batches[0].is_document_per_line,
        field_hints=merge_field_hints(*(batch.field_hints for batch in batches)),
    )
