"""Streaming XML records: each element or attribute that is named like the text column is a row."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from wordvane.exceptions import FileError
from wordvane.io.parser_memory import check_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors
from wordvane.io.tables.records import VALUE_KEY, Record
from wordvane.io.tables.table import BATCH_BYTES
from wordvane.utils.batching import pop_each

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

# The number of children of the root that are buffered to find the tag of a record.
_LOOKAHEAD_CHILD_COUNT = 1000
# The memory of a buffered record, in lxml's tree and in Python objects.
_NODE_BYTES = 650
_TEXT_COPY_COUNT = 6
# One element in this many is measured. It is prime, so that no layout of records stays in phase.
_SAMPLING_INTERVAL = 31


class _RootChild(NamedTuple):
    """A child of the root element.

    Attributes:
        tag: Its local name.
        content: Its attributes and children.
        has_text: Whether it has an element or attribute that is named like the text column.
        root_attributes: The attributes of the root.
    """

    tag: str
    content: Record
    has_text: bool
    root_attributes: Record


class _BufferMeter:
    """Checks the memory of the elements that were parsed since the last complete record."""

    def __init__(self, stream: InputStream, name: str, max_row_length: int) -> None:
        self._stream = stream
        self._name = name
        self._max_row_length = max_row_length
        self.reset()

    def reset(self) -> None:
        self._node_count = 0
        self._start_offset = self._stream.get_bytes_read()

    def add_nodes(self, node_count: int) -> None:
        self._node_count += node_count
        file_bytes = self._stream.get_bytes_read() - self._start_offset
        byte_count = _NODE_BYTES * self._node_count + _TEXT_COPY_COUNT * file_bytes
        check_parser_memory(byte_count, self._name, self._max_row_length)


def iter_xml_records(
    stream: InputStream, name: str, text_column: str, encoding: str | None, max_row_length: int
) -> Iterator[Record]:
    """Yield a record for each child of the root that has the tag of one with `text_column`."""
    meter = _BufferMeter(stream, name, max_row_length)
    text_tag = text_column.rpartition(".")[2].casefold()
    children = _iter_root_children(stream, name, text_tag, encoding, meter)
    first_children, text_count = [], 0
    for child in itertools.islice(children, _LOOKAHEAD_CHILD_COUNT):
        first_children.append(child)
        text_count += child.has_text
        if text_count > 1 and stream.get_bytes_read() > BATCH_BYTES:
            break
    if not first_children:
        raise FileError(f"{name} is XML without records")
    record_tags = {child.tag for child in first_children if child.has_text}
    if sum(child.tag in record_tags for child in first_children) == 1:
        # The file is one document, and the siblings of its text are its fields.
        all_children = [*first_children, *children]
        yield all_children[0].root_attributes | _group_by_tag(
            (c.tag, c.content) for c in all_children
        )
        return
    # Without a match every child is a record, so that the error lists the available columns.
    for child in itertools.chain(pop_each(first_children), children):
        meter.reset()
        if child.has_text or child.tag in record_tags or not record_tags:
            yield {**child.root_attributes, child.tag: child.content}


def _iter_root_children(
    stream: InputStream, name: str, text_tag: str, encoding: str | None, meter: _BufferMeter
) -> Iterator[_RootChild]:
    """Yield each child of the root, or the root itself if it is the text."""
    from lxml import etree

    with wrap_read_errors(f"{name} as XML"):
        events = etree.iterparse(stream, encoding=encoding, remove_comments=True, remove_pis=True)
        for index, (_, element) in enumerate(events):
            if index % _SAMPLING_INTERVAL == 0:
                meter.add_nodes(_SAMPLING_INTERVAL * (1 + len(element.attrib)))
            parent = element.getparent()
            if parent is None:
                if _has_name(element.tag, text_tag):
                    yield _RootChild(text_tag, _convert_element(element, text_tag), True, {})
            elif parent.getparent() is None and not _has_name(parent.tag, text_tag):
                names = (key for node in element.iter() for key in (node.tag, *node.keys()))
                yield _RootChild(
                    tag=_get_local_name(element.tag),
                    content=_convert_element(element, text_tag),
                    has_text=any(_has_name(key, text_tag) for key in names),
                    root_attributes=_get_attributes(parent),
                )
                element.clear()
                del parent[: parent.index(element)]


def _convert_element(element: Element, text_tag: str) -> Record:
    """Map attributes and child elements to their values. Repeated elements give a list."""
    record = _get_attributes(element)
    if _has_name(element.tag, text_tag) or not len(element):
        return {**record, VALUE_KEY: _extract_text(element) or None}
    if _has_mixed_content(element) and not any(_has_name(n.tag, text_tag) for n in element.iter()):
        return {**record, VALUE_KEY: _extract_text(element)}
    children = (
        (_get_local_name(child.tag), _convert_element(child, text_tag)) for child in element
    )
    return record | _group_by_tag(children)


def _group_by_tag(children: Iterable[tuple[str, Record]]) -> Record:
    groups: dict[str, list[Record]] = {}
    for tag, content in children:
        groups.setdefault(tag, []).append(content)
    return {tag: contents if len(contents) > 1 else contents[0] for tag, contents in groups.items()}


def _extract_text(element: Element) -> str:
    """Return all text. Children are inline markup in mixed content, and otherwise paragraphs."""
    if not len(element):
        return (element.text or "").strip()
    if not _has_mixed_content(element):
        return "\n".join(map(_extract_text, element))
    parts = (("".join(child.itertext()) or " ") + (child.tail or "") for child in element)
    return ((element.text or "") + "".join(parts)).strip()


def _has_mixed_content(element: Element) -> bool:
    return any(text and not text.isspace() for text in (element.text, *(c.tail for c in element)))


def _get_attributes(element: Element) -> Record:
    return {_get_local_name(key): value for key, value in element.items()}


def _has_name(tag: object, casefolded_name: str) -> bool:
    return _get_local_name(tag).casefold() == casefolded_name


def _get_local_name(tag: object) -> str:
    return str(tag).rpartition("}")[2]
