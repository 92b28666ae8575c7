"""The "word_count dimensions" line that starts both word2vec formats."""

import re
from typing import NamedTuple

from wordvane.exceptions import FileError
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import FLOAT32_BYTES
from wordvane.io.encoding import UTF8_BOM

HEADER_PATTERN = re.compile(rb"(?:%b)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*\r*(?:\n|\Z)" % UTF8_BOM)
TRUNCATION_HINT = "the file is truncated, or the header is incorrect"


class Word2VecHeader(NamedTuple):
    """The declared matrix shape, and the raw bytes that declare it."""

    word_count: int
    dimensions: int
    raw_bytes: bytes

    def make_count_error(self, source: ModelFile, actual_count: int) -> FileError:
        """Return the error for a file that has `actual_count` words instead of `word_count`."""
        declared = f"its header declares {self.word_count:,} words"
        if actual_count > self.word_count:
            return source.make_error(f"{declared}, but more follow")
        return source.make_error(
            f"{declared}, but it ends after {actual_count:,}: {TRUNCATION_HINT}"
        )


def read_header(source: ModelFile, *, min_bytes_per_value: int) -> Word2VecHeader:
    """Consume the header, and check that the declared shape fits the file size and the memory."""
    if (match := HEADER_PATTERN.match(source.head)) is None:
        raise source.make_error("expected the word count and the dimensions", position="line 1")
    word_count, dimensions = int(match[1]), int(match[2])
    raw_bytes = source.stream.read(match.end())
    source.check_shape(word_count, dimensions)
    # With `limit`, the start of an incomplete download is sufficient.
    value_count = min(word_count, source.options.limit or word_count) * dimensions
    if source.size is not None and value_count * min_bytes_per_value > source.size:
        raise source.make_error(
            f"its header declares {word_count:,} words of {dimensions:,} dimensions, which "
            f"exceeds its size of {source.size:,} bytes: {TRUNCATION_HINT}"
        )
    if source.options.words is None:
        source.check_memory(FLOAT32_BYTES * value_count)
    return Word2VecHeader(word_count=word_count, dimensions=dimensions, raw_bytes=raw_bytes)
