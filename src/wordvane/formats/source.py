"""The open model file that every reader receives, with the options of the load."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane.exceptions import FileError, Option, SettingError
from wordvane.execution.memory import check_memory
from wordvane.io.encoding import (
    SURROGATE_ESCAPES,
    UTF8_BOM,
    WIDE_CODECS,
    check_encoding,
    detect_unicode_codec,
    make_decode_error,
    open_text,
)
from wordvane.io.file_types import FileType
from wordvane.io.lazy_array import LazyArray, ModificationCheckedFile
from wordvane.io.streams import (
    InputStream,
    MissingFileError,
    is_http_url,
    is_url,
    open_input,
    to_single_line,
    wrap_read_errors,
)
from wordvane.options.loading import FormatName, VectorFileOptions
from wordvane.utils.arrays import map_file_region
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word, encode_word
from wordvane.vectors.query_validation import to_unique_words

# A file that exceeds one of these limits is rejected before anything is allocated for it.
MAX_DIMENSIONS = 100_000
MAX_WORD_COUNT = 2**31 - 1
MAX_WORD_BYTES = 10_000

DOC2VEC_MEMBERS = ("documents", "words")
_COPY_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class FileLocation:
    """The location of a local, remote or archived file.

    Attributes:
        path: A local path or a URL.
        member: The file's name within the zip archive at `path`.
        download_sibling: Downloads another file of the same hub directory and returns its path.
    """

    path: str
    member: str | None = None
    download_sibling: Callable[[str], str] | None = None

    @property
    def name(self) -> str:
        """The name to show in messages."""
        return f"{self.path} ({self.member})" if self.member else self.path

    @property
    def file_name(self) -> str:
        """The base name, without the directory or a URL query."""
        _, file_name, _ = self._split_path()
        return file_name

    def resolve_sibling(self, file_name: str) -> FileLocation:
        """Return the location of `file_name` in the same directory, downloading it if needed."""
        directory, _, query = self._split_path()
        if self.member:
            return replace(self, member=directory + file_name)
        if self.download_sibling:
            return FileLocation(self.download_sibling(file_name))
        return FileLocation(directory + file_name + query)

    def _split_path(self) -> tuple[str, str, str]:
        """Return the directory, base name and URL query, which concatenate to the path."""
        path, separator, query = self.member or self.path, "", ""
        if is_http_url(path):
            path, separator, query = path.partition("?")
        file_name = os.path.basename(path)
        return path.removesuffix(file_name), file_name, separator + query


@dataclass(frozen=True, kw_only=True)
class LoadConfig:
    """Validated `LoadOptions`, with defaults filled in.

    `format` is None unless the caller specified one. `keep_ngrams` retains the subword n-grams
    even though `limit` truncates the vocabulary.
    """

    limit: int | None = None
    words: list[str] | None = None
    format: FormatName | None = None
    member: str | None = None
    vocabulary: PathLike | None = None
    encoding: str | None = None
    column: str | int | None = None
    sheet: str | int | None = None
    vector_columns: str | None = None
    verify: bool = False
    mmap: bool = False
    keep_ngrams: bool = False

    @property
    def is_partial(self) -> bool:
        """Whether only a subset of the rows is requested."""
        return self.limit is not None or self.words is not None

    @property
    def reads_ngrams(self) -> bool:
        """Whether to read n-grams, which give a word beyond `limit` a different vector."""
        return self.limit is None or self.keep_ngrams


def make_load_config(options: VectorFileOptions) -> LoadConfig:
    """Build the configuration from `options`, which `validate_options` has checked."""
    if (vocabulary := options.get("vocabulary")) is not None:
        check_path("vocabulary", vocabulary)
    words = None if (requested := options.get("words")) is None else to_unique_words(requested)
    if words == []:
        raise SettingError("words must contain at least one word, but is empty")
    fields: dict[str, Any] = {**options, "words": words}
    return LoadConfig(**fields)


class ModelFile:
    """An open file of embeddings, or an auxiliary file such as a vocabulary.

    Attributes:
        location: Where the file is stored.
        options: The options of the load.
        stream: The decompressed bytes, initially at offset 0.
        encoding: The codec of the words.
        size: The decompressed size in bytes, or None if only a stream is available.
        undecodable_count: The number of words read so far that are invalid in `encoding`.
    """

    def __init__(
        self,
        location: FileLocation,
        options: LoadConfig,
        stream: InputStream,
        exit_stack: ExitStack,
    ) -> None:
        self.location = location
        self.options = options
        self.stream = stream
        self.encoding = check_encoding(options.encoding).removesuffix("-sig")
        self.size: int | None = None
        self.undecodable_count = 0
        self._exit_stack = exit_stack
        self._local_path: str | None = None
        if stream.seekable() and not is_url(location.path):
            status, path = os.fstat(stream.fileno()), os.path.expanduser(location.path)
            if os.path.isfile(path) and os.path.samestat(status, os.stat(path)):
                self.size, self._local_path = status.st_size, path
        is_text = not re.search(rb"[\0-\x08]", self.head)
        has_cr_line_endings = is_text and b"\r" in self.head and b"\n" not in self.head
        # Binary vectors can resemble UTF-16, so only a BOM identifies it.
        has_wide_bom = options.encoding is None and detect_unicode_codec(self.head) in WIDE_CODECS
        if has_cr_line_endings or has_wide_bom or self.encoding.startswith(WIDE_CODECS):
            self._transcode_to_utf8()

    @property
    def name(self) -> str:
        """The name to show in messages."""
        return self.location.name

    @property
    def head(self) -> bytes:
        """The first bytes of the file."""
        return self.stream.head

    @cached_property
    def lines(self) -> list[str]:
        """All lines, decoded as words. Only the line endings are stripped."""
        data = self.stream.read().removeprefix(UTF8_BOM).replace(b"\r\n", b"\n")
        return self.decode_words(data.rstrip(b"\n").split(b"\n"))

    def make_error(self, cause: str, *advice: str | Option, position: str = "") -> FileError:
        """Return an error that names this file and a `position` in it, such as "line 3"."""
        prefix = f"{self.name}, {position}" if position else self.name
        return FileError(f"{prefix}: {to_single_line(cause)}", *advice)

    def check_shape(self, word_count: int, dimensions: int) -> None:
        """Raise FileError if the matrix shape that the file declares is out of range."""
        if not 1 <= dimensions <= MAX_DIMENSIONS:
            raise self.make_error(
                f"it has {dimensions:,} dimensions, but must have from 1 to {MAX_DIMENSIONS:,}"
            )
        if not 1 <= word_count <= MAX_WORD_COUNT:
            raise self.make_error(
                f"it has {word_count:,} words, but must have from 1 to {MAX_WORD_COUNT:,}"
            )

    def check_memory(self, byte_count: int) -> None:
        """Raise ResourceError, with advice on a partial load, if `byte_count` cannot fit."""
        advice = ("load a subset with ", Option("limit"), " or ", Option("words"))
        check_memory(byte_count, self.name, *advice)

    def get_local_path(self) -> str:
        """Return the path of an uncompressed local file, making a temporary copy if needed."""
        if self._local_path is None:
            with wrap_read_errors(self.name):
                blocks = iter(lambda: self.stream.read(_COPY_BLOCK_BYTES), b"")
                return self._write_temporary_copy(blocks)
        return self._local_path

    def estimate_line_count(self, dimensions: int) -> int:
        """Estimate the line count, erring high: rows that are never filled use no memory."""
        lines_per_byte = min(1.1 * self.head.count(b"\n") / len(self.head), 0.5 / dimensions)
        return int((self.size or 0) * lines_per_byte)

    def map_bytes(self) -> NDArray[np.uint8]:
        """Memory-map the entire file, read-only."""
        with wrap_read_errors(self.name), open(self.get_local_path(), "rb") as file:
            return map_file_region(file.fileno(), 0, os.fstat(file.fileno()).st_size)

    def open_lazy_array(self, offset: int, dtype: DTypeLike, shape: tuple[int, ...]) -> LazyArray:
        """Open the array at `offset` for use after the load, when a memory map would be unsafe."""
        file = ModificationCheckedFile(self.get_local_path(), self.name)
        return LazyArray(file, offset, dtype, shape)

    def open_sibling(self, *file_names: str) -> ModelFile | None:
        """Open the first of `file_names` that exists in this file's directory, if any."""
        for file_name in file_names:
            try:
                return self._open_auxiliary(self.location.resolve_sibling(file_name))
            except MissingFileError:
                continue
        return None

    def open_vocabulary_file(self, *file_names: str) -> ModelFile:
        """Open the file given by the `vocabulary` option, or else a sibling in `file_names`."""
        if self.options.vocabulary is not None:
            return self._open_auxiliary(FileLocation(os.fspath(self.options.vocabulary)))
        if (sibling := self.open_sibling(*file_names)) is None:
            raise self.make_error(
                f"it contains numbers but no words, and its directory has no {file_names[0]}; "
                "specify the vocabulary file with ",
                Option("vocabulary"),
            )
        return sibling

    def decode_words(self, encoded_words: Iterable[bytes]) -> list[str]:
        """Decode words, preserving invalid bytes as surrogate escapes."""
        try:
            words = [word.decode(self.encoding, "surrogateescape") for word in encoded_words]
        except UnicodeError as error:
            raise make_decode_error(self.name, error, self.encoding) from error
        self.count_undecodable(words)
        return words

    def count_undecodable(self, words: list[str]) -> None:
        """Add the number of `words` with surrogate escapes to `undecodable_count`."""
        if SURROGATE_ESCAPES.search("".join(words)):
            self.undecodable_count += sum(1 for word in words if SURROGATE_ESCAPES.search(word))

    def to_utf8(self, encoded_words: list[bytes]) -> list[bytes]:
        """Transcode words to UTF-8. Valid UTF-8 is returned without decoding each word."""
        is_utf8 = self.encoding == "utf-8"
        if is_utf8 and not SURROGATE_ESCAPES.search(decode_word(b" ".join(encoded_words))):
            return encoded_words
        return list(map(encode_word, self.decode_words(encoded_words)))

    def _transcode_to_utf8(self) -> None:
        """Switch to a UTF-8 copy with LF line endings, which the byte-level parsers require."""
        with open_text(self.stream, self.name, self.options.encoding, "surrogateescape") as text:
            lines = (encode_word(re.sub("\r\n?", "\n", line)) for line in text)
            path = self._write_temporary_copy(lines)
        self.stream = self._exit_stack.enter_context(open_input(path))
        self.encoding = "utf-8"

    def _write_temporary_copy(self, blocks: Iterable[bytes]) -> str:
        # Windows cannot remove a file while it is mapped, so cleanup errors are ignored.
        directory = tempfile.TemporaryDirectory(prefix="wordvane-", ignore_cleanup_errors=True)
        self._local_path = os.path.join(self._exit_stack.enter_context(directory), "copy")
        with open(self._local_path, "wb") as copy:
            copy.writelines(blocks)
            self.size = copy.tell()
        return self._local_path

    def _open_auxiliary(self, location: FileLocation) -> ModelFile:
        options = LoadConfig(encoding=self.options.encoding)
        return self._exit_stack.enter_context(open_model_file(location, options))


@contextmanager
def open_model_file(location: FileLocation, options: LoadConfig) -> Iterator[ModelFile]:
    """Open a file. Its siblings and temporary copies are released on exit."""
    if location.member in DOC2VEC_MEMBERS:
        with open_input(location.path, keep_zip=True) as stream:
            if stream.content_type is FileType.PICKLE:  # its reader applies `options.member`
                location = replace(location, member=None)
    with open_input(location.path, location.member) as stream, ExitStack() as exit_stack:
        yield ModelFile(location, options, stream, exit_stack)


def check_path(parameter_name: str, value: object) -> str:
    """Return `value` as a string, or raise SettingError if it is not a path."""
    if not isinstance(value, str | os.PathLike):
        raise SettingError(f"{parameter_name} must be a path, not {type(value).__name__}")
    return os.fsdecode(value)
