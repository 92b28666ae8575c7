"""The memory limit of parsers that cannot stream a file.

The limit follows from `max_text_bytes`, the largest text that the memory budget can tokenize.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wordvane.exceptions import Option, ResourceError
from wordvane.io.streams import InputStream

_BLOCK_BYTES = 1 << 20
# Half of the memory for tokenizing the largest text. The other half stays with the other workers.
_PARSER_BYTES_PER_TEXT_BYTE = 16
# Parsers hold the GIL or are not thread-safe, so running one at a time costs no throughput.
_parser_lock = threading.Lock()


def get_parser_budget(max_text_bytes: int) -> int:
    """Return the number of bytes that one parser may use."""
    return _PARSER_BYTES_PER_TEXT_BYTE * max_text_bytes


def check_parser_memory(byte_count: int, name: str, max_text_bytes: int) -> None:
    """Raise `ResourceError` if a parser that needs `byte_count` bytes exceeds the budget."""
    if byte_count > (budget := get_parser_budget(max_text_bytes)):
        raise ResourceError(
            f"parsing {name} requires more than the {budget // 10**6:,} MB that one file may "
            "use: split it, save it as plain text or CSV, or increase ",
            Option("memory"),
        )


@contextmanager
def reserve_parser_memory(byte_count: int, name: str, max_text_bytes: int) -> Iterator[None]:
    """Run one in-memory parser at a time, if its estimated `byte_count` fits the budget."""
    check_parser_memory(byte_count, name, max_text_bytes)
    with _parser_lock:
        yield


def read_file_bytes(stream: InputStream, max_text_bytes: int, *, copy_count: int) -> bytes:
    """Read all of `stream`, if `copy_count` copies of it fit the memory budget."""
    data = io.BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        data.write(block)
        check_parser_memory(copy_count * data.tell(), stream.location, max_text_bytes)
    return data.getvalue()
