"""Project Gutenberg books, without the header and license around each of them."""

import re
from collections.abc import Iterable, Iterator

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import LineBuffer, iter_bounded_lines
from wordvane.io.encoding import open_text
from wordvane.io.streams import InputStream
from wordvane.utils.progress import warn

_START_MARK = re.compile(
    r"^\W{0,2}\*{3} ?START OF TH\w+ PROJECT GUTENBERG|^\*END\W+THE SMALL PRINT",
    re.IGNORECASE | re.MULTILINE,
)
_END_MARK = re.compile(r"[\s*]*END OF (?:TH\w+ )?PROJECT GUTENBERG", re.IGNORECASE)
_HEADER_FIELD = re.compile(r"^(Title|Author) ?: *(.*\S)", re.MULTILINE)
# The rest of a start mark that spans two lines, and the credit of the volunteers.
_PREAMBLE = re.compile(
    r"\A(?:[^\n*]*\*{3}\n)?\s*(?:(?:Produced|E-?text prepared|Transcribed) by (?:.+\n){1,5}\n)?"
)
# The license has about 19,000 characters, and the longest headers 15,000.
_MAX_BOILERPLATE_LENGTH = 40_000


def read_gutenberg(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each book of a plain text file, which may be a concatenation of several."""
    name = stream.location
    with open_text(stream, name, options.encoding) as text:
        lines = (line.rstrip("\r\n") for line in iter_bounded_lines(text, name, options))
        for book in split_gutenberg_books(lines, name, options):
            # As in any other plain text file, the paragraphs of a single file are its documents.
            yield book._replace(is_document_per_line=options.splits_text_file_into_lines)


def has_gutenberg_marks(text: str) -> bool:
    """Return whether a Project Gutenberg header ends near the start of `text`."""
    head = text[:_MAX_BOILERPLATE_LENGTH]
    return "GUTENBERG" in head and _START_MARK.search(head) is not None


def split_gutenberg_books(
    lines: Iterable[str], name: str, options: ReadOptions
) -> Iterator[Document]:
    """Yield the text between each pair of marks, with the title and author from its header."""
    buffer = LineBuffer(name, options)
    fields: dict[str, str] | None = None  # None outside a book.

    def finish_section(text: str) -> Iterator[Document]:
        if fields is not None:
            yield Document(_PREAMBLE.sub("", text).strip("\n"), fields)
        elif len(text) > _MAX_BOILERPLATE_LENGTH:
            warn(
                f"{name} has {len(text):,} characters outside its Project Gutenberg START and END "
                "marks. That is too long for a license, so they are read as text"
            )
            yield Document(text, {})

    for line in lines:
        if _START_MARK.match(line):
            text = buffer.pop_text()
            yield from finish_section(text)
            header_fields = _HEADER_FIELD.findall(text[-_MAX_BOILERPLATE_LENGTH:])
            fields = {key.lower(): value for key, value in header_fields}
        elif fields is not None and _END_MARK.match(line):
            yield from finish_section(buffer.pop_text())
            fields = None
        else:
            buffer.append(line)
    yield from finish_section(buffer.pop_text())
