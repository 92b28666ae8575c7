"""Streaming text extraction from TEI and from other XML."""

import io
import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.markup import (
    HTML_SEPARATORS,
    JOIN_MARKER,
    PARAGRAPH_SEPARATOR,
    XmlTarget,
    get_local_name,
    normalize_paragraphs,
    stream_xml,
)
from wordvane.io.file_types import to_ascii_compatible
from wordvane.io.streams import InputStream

# XML forbids these control characters, so they can mark decisions that depend on later content.
# The first two are paragraph breaks unless an ancestor has mixed content.
_BREAK_OR_NOTHING, _BREAK_OR_SPACE, _NOTE_START, _NOTE_END = "\1\2\3\4"
_NOTE = re.compile(f"{_NOTE_START}[^{_NOTE_END}]*")
_WORD_TAGS = {"w", "c", "pc", "word", "token"}

_TEI_START_TAG = re.compile(rb"<(?:\w+:)?(?:TEI|teiHeader)\b")
_TEI_BLOCK_TAGS = (
    "ab back body byline cell closer dateline div front head item l opener p s salute signed sp "
    "speaker stage text titlePart trailer u"
)
_TEI_DESCRIPTION_TAGS = "desc figDesc gap incident kinesic pause shift vocal"
_TEI_SKIPPED_TAGS = {
    *_TEI_DESCRIPTION_TAGS.split(),
    *("teiHeader", "facsimile", "binaryObject", "standOff", "fw", "del", "index", "metamark"),
    *("fs", "interp", "wit", "witDetail"),
}
_TEI_SEPARATORS = {
    **dict.fromkeys(_TEI_BLOCK_TAGS.split(), PARAGRAPH_SEPARATOR),
    **dict.fromkeys(("w", "note", "space", *_TEI_DESCRIPTION_TAGS.split()), " "),
    **dict.fromkeys(("lb", "pb", "cb"), "\n"),
}
# Of the children of these elements, only the first with the highest priority is text.
_TEI_ALTERNATIVE_PARENTS = {"app", "rdgGrp", "choice"}
_TEI_PRIORITIES = {
    **dict.fromkeys(("lem", "corr", "reg", "expan", "ex", "supplied"), 2),
    **dict.fromkeys(("note", "wit", "witDetail"), 0),
}
_TEI_DEFAULT_PRIORITY = 1
_TEI_FIELD_TAGS = ("title", "author")


def is_tei(stream: InputStream) -> bool:
    """Return whether an XML file follows the Text Encoding Initiative (TEI) guidelines."""
    return _TEI_START_TAG.search(to_ascii_compatible(stream.head)) is not None


def read_xml(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield each text of a TEI file without its header, or all the text of any other XML."""
    return stream_xml(
        stream, _TeiTarget() if is_tei(stream) else _GenericTarget(), options.encoding, options
    )


@dataclass(slots=True)
class _OpenElement:
    """An element whose end tag has not been read."""

    tag: str
    separator: str = ""
    text: io.StringIO = field(default_factory=io.StringIO)
    has_own_text: bool = False
    is_skipped: bool = False
    alternative_priority: int = 0
    fields: dict[str, str] | None = None  # None, unless the element is a document.


class _BufferingTarget(XmlTarget, ABC):
    """Buffers the text of each open element, until it is appended to that of its parent."""

    def __init__(self) -> None:
        super().__init__()
        self._stack = [_OpenElement("")]
        self._is_continuation = False

    def data(self, text: str) -> None:
        element = self._stack[-1]
        if text.isspace():  # Indentation can be most of a file.
            text = "\n" if "\n" in text else " "
        else:
            element.has_own_text = True
        self.text_length += element.text.write(text)

    def flush(self) -> None:
        elements = list(itertools.takewhile(_is_container, self._stack))
        document_indices = [index for index, item in enumerate(elements) if item.fields is not None]
        if not document_indices:
            return
        elements = elements[document_indices[-1] :]
        text = self._resolve_markers(
            "".join(item.separator + item.text.getvalue() for item in elements)
        )
        part, _, remainder = text.rpartition(PARAGRAPH_SEPARATOR)
        if len(remainder) > len(part):  # A sequence of words without sentence elements.
            part, remainder = text, ""
        for element in elements:
            element.text = io.StringIO()
        elements[-1].text.write(remainder)
        self._add_document(part, elements[0], is_complete=False)
        self.text_length = sum(element.text.tell() for element in self._stack)

    @abstractmethod
    def _resolve_markers(self, text: str) -> str:
        """Replace the markers that are specific to this target."""

    def _add_document(self, text: str, element: _OpenElement, *, is_complete: bool) -> None:
        text = normalize_paragraphs(self._resolve_markers(text))
        # The line ending keeps the parts apart in the corpus's original text.
        text += "" if is_complete or not text else "\n"
        self.documents.append(
            Document(text, element.fields or {}, continues_document=self._is_continuation)
        )
        self._is_continuation = not is_complete
        self.text_length = 0


class _GenericTarget(_BufferingTarget):
    """Treats an element within mixed content as inline, and any other as a paragraph."""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = get_local_name(tag)
        separator = " " if tag in _WORD_TAGS else HTML_SEPARATORS.get(tag, _BREAK_OR_NOTHING)
        self._stack.append(
            _OpenElement(tag, separator, fields={} if len(self._stack) == 1 else None)
        )

    def end(self, tag: str) -> None:
        element = self._stack.pop()
        text = element.text.getvalue()
        if element.has_own_text:
            text = text.replace(_BREAK_OR_NOTHING, "").replace(_BREAK_OR_SPACE, " ")
        if element.fields is not None:
            self._add_document(text, element, is_complete=True)
            return
        separator = element.separator if text or element.tag in _WORD_TAGS else _BREAK_OR_SPACE
        self._stack[-1].text.write(f"{separator}{text}{separator}")
        self.text_length += 2 * len(separator)

    def _resolve_markers(self, text: str) -> str:
        text = text.replace(_BREAK_OR_NOTHING, PARAGRAPH_SEPARATOR)
        return text.replace(_BREAK_OR_SPACE, PARAGRAPH_SEPARATOR)


class _TeiTarget(_BufferingTarget):
    """Extracts the edited reading of each element that has a header."""

    def __init__(self) -> None:
        super().__init__()
        self._has_utterances = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = get_local_name(tag)
        element = _OpenElement(
            tag, _TEI_SEPARATORS.get(tag, ""), is_skipped=tag in _TEI_SKIPPED_TAGS
        )
        if attributes and attributes.get("break") == "no":
            element.separator = JOIN_MARKER
        if tag == "note":
            is_by_author = "author" in attributes.get("resp", "author").lower()
            element.is_skipped = not is_by_author or attributes.get("type") == "editorial"
        elif tag == "u":
            self._has_utterances = True
        elif tag == "TEI":
            element.fields = {}
        elif tag == "teiHeader" and self._stack[-1].tag != "teiCorpus":
            self._stack[-1].fields = {}
        self._stack.append(element)

    def end(self, tag: str) -> None:
        element = self._stack.pop()
        parent = self._stack[-1]
        text = element.text.getvalue()
        if element.fields is not None:
            self._add_document(text, element, is_complete=True)
            self._has_utterances = False
            return
        if element.is_skipped:
            self.text_length -= len(text)
            text = ""
        elif element.tag == "note":
            text = f"{_NOTE_START}{_remove_note_markers(text)}{_NOTE_END}"
        elif parent.tag == "titleStmt" and element.tag in _TEI_FIELD_TAGS:
            self._set_field(element.tag, text)
        text = f"{element.separator}{text}{element.separator}"
        self.text_length += 2 * len(element.separator)
        if parent.tag not in _TEI_ALTERNATIVE_PARENTS:
            parent.text.write(text)
            return
        priority = _TEI_PRIORITIES.get(element.tag, _TEI_DEFAULT_PRIORITY)
        if element.tag == "rdgGrp":
            priority = element.alternative_priority
        if priority > parent.alternative_priority:
            parent.alternative_priority = priority
            parent.text = io.StringIO(text)
            parent.text.seek(0, io.SEEK_END)

    def data(self, text: str) -> None:
        if not (self._stack[-1].tag in _TEI_ALTERNATIVE_PARENTS and text.isspace()):
            super().data(text)

    def _set_field(self, name: str, text: str) -> None:
        documents = [element for element in self._stack if element.fields is not None]
        if documents and (fields := documents[-1].fields) is not None:
            fields.setdefault(name, " ".join(_remove_note_markers(text).split()))

    def _resolve_markers(self, text: str) -> str:
        if self._has_utterances:  # In a transcript of speech, every note is the transcriber's.
            text = _NOTE.sub("", text)
        return _remove_note_markers(text)


def _is_container(element: _OpenElement) -> bool:
    """Return whether the buffered text of `element` is final, whatever follows it."""
    is_conditional = element.tag == "note" or element.tag in _TEI_ALTERNATIVE_PARENTS
    return not (element.has_own_text or element.is_skipped or is_conditional)


def _remove_note_markers(text: str) -> str:
    return text.replace(_NOTE_START, "").replace(_NOTE_END, "")
