"""Nexis exports, in which one Word, PDF or text file contains many news articles."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import read_document_bytes
from wordvane.io.encoding import decode_bytes
from wordvane.io.streams import InputStream
from wordvane.utils.progress import warn

_ARTICLE_END = re.compile(r"^\s*?End of Document[^\S\n]*$", re.MULTILINE)
_NEXIS_FIELD = re.compile(r"^(?:Load-Date:|Length:\s\d+ words)", re.MULTILINE)
_HEADER_FIELD = re.compile(r"(Section|Length|Byline|Dateline|Highlight):\s*(.*)")
_FOOTER_START = re.compile(r"Classification$|Load-Date:")
# The heading of the captions, and the page header of a PDF.
_LAYOUT_LINE = re.compile(r"Graphic|Page \d+ of \d+")
_DATE = re.compile(r"[^\W\d]+ \d{1,2}, \d{4}|\d{1,2}\.? (?:de )?[^\W\d]+ (?:de )?\d{4}")
_COPY_COUNT = 16


def read_nexis(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each article of an export that was saved as plain text."""
    data = read_document_bytes(stream, options, copy_count=_COPY_COUNT)
    text = decode_bytes(data, options.encoding, stream.location)
    return split_nexis_articles("\n".join(text.splitlines()), stream.location)


def split_nexis_articles(text: str, name: str) -> Iterator[Document]:
    """Yield the headline and body of each article, or all of `text` if it is not from Nexis."""
    if not ("End of Document" in text and _NEXIS_FIELD.search(text)):
        yield Document(text, {})
        return
    unparsed_count = 0
    for article in _ARTICLE_END.split(text):
        lines = [" ".join(line.split()) for line in article.split("\n") if line.strip()]
        if "Body" in lines:
            body_index = lines.index("Body")
            yield _parse_article(lines[:body_index], lines[body_index + 1 :])
        elif lines:
            unparsed_count += 1
            yield Document("\n".join(lines), {})
    if unparsed_count:
        warn(
            f"{name} is a Nexis export with {unparsed_count:,} parts that have no Body heading: "
            "their metadata is read as text"
        )


def _parse_article(header: list[str], body: list[str]) -> Document:
    """Parse an article, whose header has a headline, a publication, a date and labeled fields."""
    fields = {}
    # Search backward, because a cover page that lists all articles may precede the first header.
    for index in reversed(range(1, len(header))):
        if labeled_field := _HEADER_FIELD.match(header[index]):
            fields[labeled_field[1].lower()] = labeled_field[2]
        elif date := _DATE.match(header[index]):
            title = header[index - 2] if index >= 2 else ""
            fields |= {"date": _to_iso_date(date[0]), "source": header[index - 1], "title": title}
            break
    else:
        fields["title"] = header[0] if header else ""
    fields.pop("length", None)
    lines = [fields["title"], fields.pop("highlight", "")]
    for line in body:
        if _FOOTER_START.match(line):
            break
        if line != fields["title"] and not _LAYOUT_LINE.fullmatch(line):
            lines.append(line)
    return Document("\n".join(filter(None, lines)), dict(reversed(fields.items())))


def _to_iso_date(date: str) -> str:
    """Convert an English date to ISO 8601, and return any other unchanged."""
    for date_format in "%B %d, %Y", "%d %B %Y":
        with suppress(ValueError):
            return datetime.date.strptime(date, date_format).isoformat()
    return date
