"""Streaming text extraction from Word files."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import check_document_size
from wordvane.corpus.sources.readers.markup import (
    PARAGRAPH_SEPARATOR,
    XmlTarget,
    get_local_name,
    normalize_paragraphs,
    stream_xml,
)
from wordvane.corpus.sources.readers.nexis import split_nexis_articles
from wordvane.exceptions import FileError
from wordvane.io.file_types import FileType
from wordvane.io.streams import InputStream, ensure_seekable, open_zip, open_zip_member

_TEXT_MEMBER = re.compile(r"word/(document\d?|footnotes|endnotes)\.xml")
_STYLES_MEMBER = "word/styles.xml"
_RUN_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, earlier formatting, the second copy of a text box, and ruby annotations.
_SKIPPED_TAGS = {"del", "moveFrom", "rPrChange", "pPrChange", "Fallback", "rt"}
_FALSE_VALUES = ("0", "false", "off")


def read_docx(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield the visible text of the body, footnotes and endnotes, with tracked changes accepted."""
    name = stream.location
    if stream.content_type is FileType.OLE:
        raise FileError(f"{name} is encrypted or a Word 97 file: save it as unencrypted .docx")
    with ExitStack() as stack:
        archive = stack.enter_context(open_zip(ensure_seekable(stream, name, stack), name))
        members = sorted(filter(_TEXT_MEMBER.fullmatch, archive.namelist()))
        if not members:
            raise FileError(f"{name} is not a Word document: it has no word/document.xml")
        if _STYLES_MEMBER in archive.namelist():
            members.insert(0, _STYLES_MEMBER)
        check_document_size(sum(archive.getinfo(member).file_size for member in members), name)
        target = _WordTarget()
        for member in members:
            with open_zip_member(archive, member, name) as member_stream:
                list(stream_xml(member_stream, target, None, options))
    yield from split_nexis_articles(normalize_paragraphs(target.text.getvalue()), name)


class _WordTarget(XmlTarget):
    """Collects the visible text runs of all parts. It must receive the styles first."""

    def __init__(self) -> None:
        super().__init__()
        self.text = io.StringIO()
        self._tags = ["", ""]
        # While positive, the depth of the element whose remaining content is skipped.
        self._skipped_depth = 0
        self._style_id = ""
        self._parent_styles: dict[str, str] = {}
        self._vanish_by_style: dict[str, bool] = {}
        # For each open paragraph and run, whether it is hidden.
        self._hidden_states = [False]
        # For each open field, whether its instruction is still being read, not yet its result.
        self._instruction_states: list[bool] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = get_local_name(tag)
        self._tags.append(tag)
        if tag in ("p", "r"):
            self._hidden_states.append(self._hidden_states[-1])
        if self._skipped_depth:
            return
        if tag in _SKIPPED_TAGS:
            self._skipped_depth = len(self._tags)
        elif tag == "p":
            self.text.write(PARAGRAPH_SEPARATOR)
        elif tag in _RUN_CHARACTERS and self._tags[-2] == "r":
            self._write_if_visible(_RUN_CHARACTERS[tag])
        else:
            self._apply_property(tag, attributes)

    def end(self, tag: str) -> None:
        if len(self._tags) == self._skipped_depth:
            self._skipped_depth = 0
        tag = self._tags.pop()
        if tag in ("p", "r"):
            self._hidden_states.pop()
        if tag == "p" and not self._skipped_depth:
            self.text.write(PARAGRAPH_SEPARATOR)
            self._instruction_states.clear()  # An unclosed field must not hide the document.

    def data(self, text: str) -> None:
        if self._tags[-1] == "t" and not self._skipped_depth:
            self._write_if_visible(text)

    def _write_if_visible(self, text: str) -> None:
        if not self._hidden_states[-1] and not any(self._instruction_states):
            self.text_length += self.text.write(text)

    def _apply_property(self, tag: str, attributes: Mapping[str, str]) -> None:
        # Under a paragraph's properties, run properties apply only to the paragraph mark.
        match tag, self._tags[-3]:
            case "style", _:
                self._style_id = _get_attribute(attributes, "styleId")
            case "basedOn", _:
                self._parent_styles[self._style_id] = _get_attribute(attributes, "val")
            case "vanish", "style":
                self._vanish_by_style[self._style_id] = _is_enabled(attributes)
            case "vanish", "r":
                self._hidden_states[-1] = _is_enabled(attributes)
            case ("pStyle", "p") | ("rStyle", "r"):
                self._hidden_states[-1] |= self._is_hidden_style(_get_attribute(attributes, "val"))
            case "showingPlcHdr", "sdt" if _is_enabled(attributes):  # An unfilled form control.
                self._skipped_depth = len(self._tags) - 2
            case "fldChar", _:
                character_type = _get_attribute(attributes, "fldCharType")
                if character_type != "begin":
                    del self._instruction_states[-1:]
                if character_type != "end":
                    self._instruction_states.append(character_type == "begin")

    def _is_hidden_style(self, style_id: str) -> bool:
        visited = set()
        while style_id not in self._vanish_by_style and style_id not in visited:
            visited.add(style_id)
            style_id = self._parent_styles.get(style_id, style_id)
        return self._vanish_by_style.get(style_id, False)


def _is_enabled(attributes: Mapping[str, str]) -> bool:
    return _get_attribute(attributes, "val") not in _FALSE_VALUES


def _get_attribute(attributes: Mapping[str, str], name: str) -> str:
    """Ignore the namespace, which differs between strict and transitional files."""
    return next((value for key, value in attributes.items() if get_local_name(key) == name), "")
