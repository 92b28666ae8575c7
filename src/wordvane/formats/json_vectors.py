"""JSON: one object that maps words to vectors, or the records of a table."""

import json
import re

from wordvane.formats.source import ModelFile
from wordvane.formats.tables.reader import read_table_vectors
from wordvane.formats.word_dicts import build_vectors_from_items
from wordvane.io.encoding import UTF8_BOM
from wordvane.io.streams import wrap_read_errors
from wordvane.vectors.vectors import Vectors

_KEY_AND_LIST_START = rb'\s*"(?:[^"\\]|\\.)*"\s*:\s*\['
# A record has a word next to its list, so its first two values are not both lists.
_OBJECT_OF_LISTS = re.compile(
    rb"\s*\{%b[^]]*+(?:\]\s*(?:,%b|\})|\Z)" % (_KEY_AND_LIST_START, _KEY_AND_LIST_START)
)
# The approximate size of a list of Python floats relative to its JSON text.
_MEMORY_PER_TEXT_BYTE = 4


def read_json(source: ModelFile) -> Vectors:
    """Read a JSON object of vectors, a JSON array of records, or JSON Lines."""
    if not _OBJECT_OF_LISTS.match(source.head.removeprefix(UTF8_BOM)):
        return read_table_vectors(source)
    source.check_memory(_MEMORY_PER_TEXT_BYTE * (source.size or 0))
    with wrap_read_errors(source.name):
        text = source.stream.read().decode(source.encoding, "surrogateescape")
        # A list of items preserves duplicate words, so that they are reported.
        items = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=list)
        return build_vectors_from_items(source, items)
