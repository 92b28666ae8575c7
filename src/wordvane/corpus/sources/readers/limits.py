"""The limits on the size of a document."""

from collections.abc import Iterator
from typing import TextIO

from wordvane.corpus.sources.batches import ReadOptions
from wordvane.exceptions import FileError
from wordvane.io.parser_memory import read_file_bytes
from wordvane.io.streams import InputStream

MAX_DOCUMENT_BYTES = 200_000_000
# A longer streamed document is yielded in parts. This is a constant, so that the result does not
# depend on the memory limit.
MAX_PART_LENGTH = 1 << 19


def read_document_bytes(stream: InputStream, options: ReadOptions, *, copy_count: int) -> bytes:
    """Apply `read_file_bytes` and `check_document_size`."""
    data = read_file_bytes(stream, options.max_text_bytes, copy_count=copy_count)
    check_document_size(len(data), stream.location)
    return data


def iter_bounded_lines(text: TextIO, name: str, options: ReadOptions) -> Iterator[str]:
    """Yield the lines of `text`. A line that exceeds the budget raises before it is read whole."""
    while line := text.readline(options.max_text_bytes + 1):
        options.check_text_size(len(line), name)
        yield line


def check_document_size(size: int, name: str) -> None:
    """Raise `FileError` if `size` exceeds `MAX_DOCUMENT_BYTES`."""
    if size > MAX_DOCUMENT_BYTES:
        raise FileError(
            f"{name} expands to over {MAX_DOCUMENT_BYTES // 10**6} MB, the limit for one "
            "document: split it, or save it as plain text"
        )


class LineBuffer:
    """The lines of one document, whose total length is checked against the memory budget."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self._name = name
        self._options = options
        self._lines: list[str] = []
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def append(self, line: str) -> None:
        """Add a line without its line ending."""
        self._length += len(line) + 1
        self._options.check_text_size(self._length, self._name)
        self._lines.append(line)

    def pop_text(self) -> str:
        """Return the joined lines, and empty the buffer."""
        text = "\n".join(self._lines)
        self._lines, self._length = [], 0
        return text
