"""Selection of the reader for a model file. Extensions are ignored: five formats use .bin.

`wordvane.io.file_types` recognizes the formats that have a signature. This module distinguishes
the remaining ones by the structure of their first lines.
"""

import re

from wordvane.formats.registry import FLORET_DESCRIPTION
from wordvane.formats.source import ModelFile
from wordvane.formats.text_lines import count_trailing_numbers, sample_lines
from wordvane.formats.word2vec_header import HEADER_PATTERN
from wordvane.io.encoding import UTF8_BOM
from wordvane.io.file_types import FileType
from wordvane.io.tables.header import is_vector_header
from wordvane.options.loading import FormatName

_FORMAT_BY_CONTENT_TYPE: dict[FileType, FormatName] = {
    FileType.NATIVE: "native",
    FileType.SAFETENSORS: "transformer",
    FileType.FASTTEXT: "fasttext",
    FileType.PICKLE: "pickle",
    FileType.NPY: "npy",
    FileType.ZIP: "excel",
    FileType.OLE: "excel",
    FileType.PARQUET: "parquet",
    FileType.JSON_RECORDS: "json",
    FileType.WIKI_JSON: "json",
}
# Files that are commonly mistaken for a model, and their descriptions.
_NON_MODEL_PATTERNS = {
    rb"version https://git-lfs": "a Git LFS pointer, not the model: fetch it with git lfs pull",
    # The lookahead accepts a text model whose first word is a tag.
    rb"(?i)\s*<(!doctype|html|head|body|\?xml)[\s>](?![-\d. ]+\n)": (
        "a web page, not a model: the download failed, or the link is to a page about the file"
    ),
    rb"(\d+ ){6}\S \S\r?\n": FLORET_DESCRIPTION,
}
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_LIST_CELL = re.compile(rb'[,;\t]"?\[ *-?\d')
_NUMBER_CELL = re.compile(rb'[,;|\t] *"?[-+]?[.,]?\d')
_PROJECTOR_ROW = re.compile(rb"-?\d+\.\d+(e[-+]\d+)?\t")
# A header with this many columns can fill the entire head.
_WIDE_HEADER_COLUMN_COUNT = 1000


def detect_format(source: ModelFile) -> FormatName:
    """Return the `format` option or else the detected format. Raise `FileError` if unknown."""
    if source.options.format:
        return source.options.format
    head = source.head.removeprefix(UTF8_BOM)
    if not head.strip():
        raise source.make_error("the file is empty")
    if source.location.file_name.endswith(".index.json") and b'"weight_map"' in head:
        return "transformer"
    if source.stream.file_type is FileType.NPZ:
        return "npz"
    if source.stream.content_type in _FORMAT_BY_CONTENT_TYPE:
        return _FORMAT_BY_CONTENT_TYPE[source.stream.content_type]
    for pattern, description in _NON_MODEL_PATTERNS.items():
        if re.match(pattern, head):
            raise source.make_error(f"it is {description}")
    header = HEADER_PATTERN.match(head)
    # "0 1" is the header that pandas writes for two columns.
    if header and header.groups() != (b"0", b"1"):
        is_text = _is_text_body(head[header.end() :], dimensions=int(header[2]))
        return "word2vec-text" if is_text else "word2vec-binary"
    if text_format := _detect_text_format(head):
        return text_format
    if _CONTROL_BYTE.search(head) and (
        source.options.vocabulary or source.open_sibling("vocab.txt")
    ):
        return "glove-binary"
    raise source.make_error(
        f"it starts with {repr(head[:40])[1:]}, which matches no known vector format "
        "(GloVe's vectors.bin requires vocab.txt in its directory; to embed a text, use train)"
    )


def _is_text_body(body: bytes, dimensions: int) -> bool:
    """Return whether the bytes after a word2vec header are text, even if malformed."""
    lines = filter(bytes.strip, body.lstrip().split(b"\n", 3)[:3])
    counts = list(map(count_trailing_numbers, lines))
    if counts and (min(counts) >= dimensions or max(counts) >= 4):
        return True
    # The head may end inside a multibyte character.
    is_utf8 = "\ufffd" not in body.decode(errors="replace")[:-1]
    is_printable = is_utf8 and not _CONTROL_BYTE.search(body)
    return is_printable and (len(body) > 64 or bool(re.search(rb"\s-?\d+\.?\d*\s", body)))


def _detect_text_format(head: bytes) -> FormatName | None:
    lines = sample_lines(head)
    if any(map(_LIST_CELL.search, lines[:3])):
        return "csv"
    if 2 * sum(map(_is_glove_row, lines)) >= len(lines):
        has_quoted_words = all(line.startswith(b'"') for line in lines)  # As R writes them.
        first_row = [cell.decode(errors="replace") for cell in lines[0].split()]
        dimensions = count_trailing_numbers(lines[min(1, len(lines) - 1)])
        return "csv" if has_quoted_words or is_vector_header(first_row, dimensions) else "glove"
    is_only_header = len(lines) == 1 and lines[0].count(b",") > _WIDE_HEADER_COLUMN_COUNT
    rows = [line for line in lines[1:] or lines if re.search(rb"\d", line)]
    if is_only_header or 2 * len(list(filter(_NUMBER_CELL.search, rows))) > len(rows):
        return "projector" if _PROJECTOR_ROW.match(lines[0]) else "csv"
    return None


def _is_glove_row(line: bytes) -> bool:
    """Return whether space-separated numbers follow a word, and not a cell of a delimited row."""
    line = line.rstrip(b"eE+- \r")  # The head may end inside a number.
    word = next(iter(line.rsplit(None, count_trailing_numbers(line))), b"")
    return b" " in line[len(word) :] and not re.search(rb".[,;][-\d.e]*$", word)
