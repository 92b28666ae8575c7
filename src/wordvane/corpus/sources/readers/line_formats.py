"""Readers of line-oriented formats: WikiExtractor output, JSON texts and CoNLL-U."""

import html
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import MAX_PART_LENGTH, LineBuffer, iter_bounded_lines
from wordvane.exceptions import FileError
from wordvane.io.encoding import open_text
from wordvane.io.file_types import JSON_LINES_EXTENSIONS, get_extension
from wordvane.io.parser_memory import check_parser_memory
from wordvane.io.streams import InputStream, get_url_path, wrap_read_errors
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.readers import open_table

# WikiExtractor does not escape quotes in a title, so its output is not valid XML.
_WIKI_ATTRIBUTE = re.compile(r'(\w+)="(.*?)"(?= \w+="|>\s*$)')
# Non-standard names prevent the conllu library from parsing the unused columns.
_CONLLU_COLUMNS = ("id", "form", *"3456789", "last")
_CONLLU_COPY_COUNT = 32


def read_wiki_text(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each article in WikiExtractor's default format."""
    name = stream.location
    with open_text(stream, name, options.encoding) as text:
        lines = filter(None, map(str.strip, iter_bounded_lines(text, name, options)))
        for start_tag in lines:
            if not start_tag.startswith("<doc "):
                raise FileError(f"{name} has text outside an article: {start_tag[:40]!r}")
            attributes = _WIKI_ATTRIBUTE.findall(start_tag)
            fields = {key: html.unescape(value) for key, value in attributes}
            paragraphs = LineBuffer(name, options)
            while (line := next(lines, None)) != "</doc>":
                if line is None:
                    raise FileError(f"{name} is truncated in the article {fields.get('title')!r}")
                paragraphs.append(line)
            yield Document(paragraphs.pop_text(), fields)


def read_wiki_json(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each article in WikiExtractor's JSON format."""
    with open_table(
        stream, stream.location, encoding=options.encoding, max_row_length=options.max_text_bytes
    ) as table:
        for batch in table.iter_batches():
            for row in zip(*map(to_strings, batch.columns), strict=True):
                fields = dict(zip(table.column_names, row, strict=True))
                yield Document(fields.pop("text"), fields)


def read_json_texts(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each string or token list of a JSON array or of JSON Lines."""
    from wordvane.io.tables.json_reader import iter_json_items, iter_json_lines

    name = stream.location
    is_json_lines = get_extension(get_url_path(name)) in JSON_LINES_EXTENSIONS
    text: str | list[str] = ""
    with open_text(stream, name, options.encoding) as file:
        if is_json_lines:
            items = iter_json_lines(iter_bounded_lines(file, name, options), name)
        else:
            items = iter_json_items(file, name, options.max_text_bytes)
        for item in items:
            if not isinstance(item, str | list | None):
                raise FileError(f"{name}: {item!r:.40} is neither a text nor a list of tokens")
            # A batch has one type, so null becomes an empty text of the previous item's type.
            text = type(text)() if item is None else item
            yield Document(text, {})


def read_conllu(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each CoNLL-U document, with one sentence per line and spaces between tokens."""
    import conllu

    name = stream.location
    lines = LineBuffer(name, options)
    fields: dict[str, str] = {}
    is_continuation = False
    with open_text(stream, name, options.encoding) as text, wrap_read_errors(f"{name} as CoNLL-U"):
        text.reconfigure(newline=None)
        for block in _iter_sentence_blocks(text, name, options):
            [sentence] = conllu.parse(block, fields=_CONLLU_COLUMNS)
            if "newdoc" in sentence.metadata or "newdoc id" in sentence.metadata:
                if lines:
                    yield Document(lines.pop_text(), fields, continues_document=is_continuation)
                is_continuation = False
                document_id = sentence.metadata.get("newdoc id")
                fields = {"id": document_id} if document_id else {}
            elif len(lines) > MAX_PART_LENGTH and not options.documents:
                yield Document(f"{lines.pop_text()}\n", fields, continues_document=is_continuation)
                is_continuation = True
            lines.append(" ".join(_iter_surface_forms(sentence)))
    yield Document(lines.pop_text(), fields, continues_document=is_continuation)


def _iter_sentence_blocks(text: TextIO, name: str, options: ReadOptions) -> Iterator[str]:
    """Yield the text between blank lines, but raise before it is too long to parse."""
    for is_blank, lines in itertools.groupby(iter_bounded_lines(text, name, options), str.isspace):
        if not is_blank:
            block = io.StringIO()
            for line in lines:
                block.write(line)
                check_parser_memory(_CONLLU_COPY_COUNT * block.tell(), name, options.max_text_bytes)
            yield block.getvalue()


def _iter_surface_forms(tokens: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield multiword tokens (French "du") instead of their parts, and skip empty nodes."""
    multiword_end = 0
    for token in tokens:
        if "last" not in token:
            raise ValueError(f"the line of {token.get('form')!r} has fewer than ten columns")
        match token["id"]:
            case (int(start), "-", int(end)) if start > multiword_end:
                multiword_end = end
                yield token["form"]
            case int(word_id) if word_id > multiword_end:
                multiword_end = 0
                yield token["form"]
            case None:
                raise ValueError(f"the line of {token['form']!r} has no id")
