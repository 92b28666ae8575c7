"""Decoding, streaming and whitespace handling, shared by the readers of HTML, XML and Word."""

import re
from collections.abc import Iterator
from html.entities import name2codepoint

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import MAX_PART_LENGTH
from wordvane.io.encoding import UTF8_BOM, is_utf8_text, open_text
from wordvane.io.streams import InputStream, wrap_read_errors

PARAGRAPH_SEPARATOR = "\u2029"
# Marks a break inside a word. The surrounding whitespace is removed.
JOIN_MARKER = "\0"
# The text that replaces the start and end tags of an HTML element. Other elements are inline.
_HTML_BLOCK_TAGS = (
    "address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table "
    "td th tr ul"
)
HTML_SEPARATORS = {
    **dict.fromkeys(_HTML_BLOCK_TAGS.split(), PARAGRAPH_SEPARATOR),
    **dict.fromkeys(("button", "img", "label"), " "),
}

_CHUNK_LENGTH = 1 << 16
_HYPHENATED_LINE_END = re.compile(r"(?<=\w[-\xad\u2010])[^\S\n]*\n")
_ENCODING_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:\?xml|meta)\s[^<>]*?(?:encoding|charset)\s*=[\s"']*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_NAMED_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)(\w+);")
_INCOMPLETE_ENTITY = re.compile(r"&\w{0,32}\Z")


class XmlTarget:
    """The base of lxml parser targets that extract text without building an element tree.

    Attributes:
        documents: The completed documents that `stream_xml` has not yet yielded.
        text_length: The number of characters buffered for the current document.
    """

    def __init__(self) -> None:
        self.documents: list[Document] = []
        self.text_length = 0

    def flush(self) -> None:
        """Move the complete paragraphs of a long document to `documents`, if that is possible."""

    def close(self) -> None:
        """Do nothing: lxml requires this method, and calls it after errors too."""


def stream_xml(
    stream: InputStream, target: XmlTarget, encoding: str | None, options: ReadOptions
) -> Iterator[Document]:
    """Send the events of an XML file to `target`, and yield its documents as they complete."""
    from lxml import etree

    name = stream.location
    # External entities are never resolved, and libxml2 limits the expansion of internal ones.
    parser = etree.XMLParser(target=target, encoding="utf-8", huge_tree=True)
    with (
        open_text(stream, name, encoding or find_declared_codec(stream.head)) as text,
        wrap_read_errors(f"{name} as XML"),
    ):
        chunk = text.read(_CHUNK_LENGTH).lstrip()
        while chunk:
            if _INCOMPLETE_ENTITY.search(chunk[-40:]) and (character := text.read(1)):
                chunk += character
                continue
            parser.feed(_NAMED_ENTITY.sub(_to_numeric_entity, chunk).encode())
            if target.text_length > MAX_PART_LENGTH and not options.documents:
                target.flush()
            options.check_text_size(target.text_length, name)
            yield from target.documents
            target.documents.clear()
            chunk = text.read(_CHUNK_LENGTH)
        parser.close()
        # With a target, lxml only logs some errors, such as an undefined entity.
        if errors := parser.feed_error_log.filter_from_fatals():
            raise ValueError(errors[0].message)
    yield from target.documents


def find_declared_codec(head: bytes) -> str | None:
    """Return the codec that browsers use for the charset label in `head`, or None to detect it."""
    import webencodings

    labels = (match[1] for match in _ENCODING_DECLARATION.finditer(head) if match[1])
    encoding = webencodings.lookup(next(labels, b"").decode())
    if encoding is None or encoding.name.startswith(("utf", "replacement", "x-user-defined")):
        return None
    # A declaration often survives a conversion to Unicode, and Western labels are many tools'
    # default, so they count only once the bytes confirm them.
    is_confirmable = not head.isascii() or encoding.name == "windows-1252"
    if head.startswith(UTF8_BOM) or (is_confirmable and is_utf8_text(head)):
        return None
    # The Encoding Standard decodes GBK with the decoder of its superset.
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)


def normalize_paragraphs(text: str) -> str:
    """Resolve the markers of `text` and collapse its whitespace, to one paragraph per line."""
    text = "".join(map(str.strip, text.split(JOIN_MARKER)))
    # A line ending after a hyphen is kept, so that the tokenizer can dehyphenate the word.
    lines = (
        " ".join(line.split())
        for paragraph in text.split(PARAGRAPH_SEPARATOR)
        for line in _HYPHENATED_LINE_END.split(paragraph)
    )
    return "\n".join(filter(None, lines))


def get_local_name(tag: str) -> str:
    """Return a tag or attribute name without its namespace."""
    return tag.rpartition("}")[2]


def _to_numeric_entity(match: re.Match[str]) -> str:
    """Resolve an HTML entity, which XML files often define only in an external DTD."""
    return f"&#{name2codepoint[match[1]]};" if match[1] in name2codepoint else match[0]
