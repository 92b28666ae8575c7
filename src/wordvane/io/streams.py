"""Opening input files: local or remote, uncompressed, compressed or inside a zip archive."""

import importlib
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Buffer, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from wordvane.exceptions import FileError, Option, SettingError, WordvaneError
from wordvane.io.encoding import open_text
from wordvane.io.file_types import (
    COMPRESSION_MODULES,
    FileType,
    detect_content_type,
    refine_file_type,
)
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

STANDARD_INPUT = "-"
HEAD_BYTES = 1 << 16
_MAX_COMPRESSION_LAYERS = 3
# Text compresses 3 to 10 times. Output above this size must stay within the maximum ratio.
_UNCHECKED_EXPANSION_BYTES = 100_000_000
_MAX_EXPANSION_RATIO = 200
# The timeout applies to each socket operation, so the total download time is unlimited.
_SOCKET_TIMEOUT_SECONDS = 120
# The window of `zstd --long=31`, which is 16 times the default limit.
_ZSTD_WINDOW_LOG = 31
_MAX_LISTED_MEMBERS = 20
_MAX_MESSAGE_LENGTH = 1000


class MissingFileError(FileError):
    """The file does not exist, as opposed to existing but being unreadable."""


class InputStream(io.BufferedReader):
    """A binary input stream with its detected type. Read errors are raised as `FileError`.

    Attributes:
        location: The path or URL, as shown in error messages.
        head: The first `HEAD_BYTES` bytes, or all of a shorter file.
        content_type: The type according to `head` alone, for callers that ignore file names.
        is_compressed: Whether the bytes were decompressed or extracted from an archive.
    """

    def __init__(self, raw: _ErrorWrappingStream) -> None:
        super().__init__(raw, HEAD_BYTES)
        self.location = str(raw.location)
        self.head = self.peek()
        self.content_type = detect_content_type(self.head)
        self.is_compressed = raw.origin is not raw
        self._origin = raw.origin

    @cached_property
    def file_type(self) -> FileType:
        """The type according to both the content and the file extension."""
        return refine_file_type(self.content_type, get_url_path(self.location), self.head)

    def get_bytes_read(self) -> int:
        """Return the number of bytes read so far, including those that are still buffered."""
        assert isinstance(self.raw, _ErrorWrappingStream)
        return self.raw.bytes_read

    def get_size(self) -> int:
        """Return the size in bytes. The stream must be seekable."""
        return os.fstat(self.fileno()).st_size


def is_url(location: PathLike) -> bool:
    """Return whether `location` has a URL scheme."""
    return "://" in str(location)


def is_http_url(location: PathLike) -> bool:
    """Return whether `location` is an HTTP or HTTPS URL."""
    return str(location).lower().startswith(("http://", "https://"))


def get_url_path(location: PathLike) -> str:
    """Return the path component of an HTTP URL, or any other location unchanged."""
    return unquote(urlsplit(str(location)).path) if is_http_url(location) else str(location)


def to_single_line(text: str) -> str:
    """Join the lines of `text` and truncate the result, for use in an error message."""
    return " ".join(text.splitlines())[:_MAX_MESSAGE_LENGTH]


def get_filesystem(location: PathLike) -> tuple[AbstractFileSystem, str]:
    """Return the fsspec file system of a path or URL, and the path within it."""
    import fsspec

    with wrap_read_errors(location):
        if not is_url(location):
            return fsspec.filesystem("file"), os.path.abspath(os.path.expanduser(location))
        schemes = re.findall(r"(?:^|::)(https?)://", str(location))
        options = {scheme: _make_http_options() for scheme in schemes}
        filesystem, path = fsspec.core.url_to_fs(str(location), **options)
        return filesystem, str(path)


@contextmanager
def wrap_read_errors(location: PathLike) -> Iterator[None]:
    """Convert any transport or parser exception to a `FileError` that names `location`."""
    try:
        yield
    except WordvaneError, MemoryError:
        raise
    except FileNotFoundError as error:
        cause = error.__cause__ if is_url(location) and error.__cause__ else "no such file"
        raise MissingFileError(f"cannot read {location}: {cause}") from error
    except EOFError as error:
        raise FileError(f"{location} is truncated: unexpected end of file") from error
    except TimeoutError as error:
        raise FileError(f"cannot read {location}: the connection timed out") from error
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise FileError(f"cannot read {location}: {to_single_line(reason)}") from error


@contextmanager
def open_input(
    location: PathLike, member: str | None = None, *, keep_zip: bool = False
) -> Iterator[InputStream]:
    """Open a file, decompress it as its content requires, and detect its type.

    Args:
        location: A path, a URL, or "-" for standard input.
        member: The zip member to open. It is optional if the archive has only one.
        keep_zip: Whether to yield a zip archive itself instead of one of its members.

    Yields:
        The decompressed stream, at position 0.

    Raises:
        FileError: If the file cannot be opened or read.
        SettingError: If `member` is given and the file is not a zip archive.
    """
    with ExitStack() as stack:
        with wrap_read_errors(location):
            stream = _decompress(_open_raw(location, stack), location, stack)
        for _ in range(_MAX_COMPRESSION_LAYERS):
            if keep_zip or stream.content_type is not FileType.ZIP:
                break
            stream = ensure_seekable(stream, location, stack)
            archive = stack.enter_context(open_zip(stream, location))
            selected_member = _select_member(archive, location, member)
            if selected_member is None:
                stream.seek(0)
                break
            stream = stack.enter_context(open_zip_member(archive, selected_member, location))
            member = None
        if member is not None:
            raise SettingError(f"{location} is not a zip archive, so it has no member {member!r}")
        yield stream


def open_zip(stream: InputStream, name: PathLike) -> zipfile.ZipFile:
    """Open a seekable stream as a zip archive, rejecting encryption and decompression bombs."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise FileError(f"{name} is a truncated or corrupt zip archive: {error}") from error
    entries = archive.infolist()
    if any(entry.flag_bits & 1 for entry in entries):
        raise FileError(f"{name} is encrypted: extract it first")
    _check_expansion(name, stream.seek(0, os.SEEK_END), sum(entry.file_size for entry in entries))
    return archive


def list_zip_members(archive: zipfile.ZipFile) -> list[str]:
    """List the files in `archive`, excluding directories and macOS metadata."""
    return [
        name
        for name in archive.namelist()
        if not name.startswith("__MACOSX/") and not name.endswith(("/", ".DS_Store"))
    ]


@contextmanager
def open_zip_member(archive: zipfile.ZipFile, member: str, name: PathLike) -> Iterator[InputStream]:
    """Open and decompress a member of an archive from `open_zip`. A nested zip is not extracted."""
    assert isinstance(archive.fp, InputStream)
    with ExitStack() as stack:
        with wrap_read_errors(name):
            member_file = stack.enter_context(archive.open(member))
            raw = _ErrorWrappingStream(member_file, name, parent=archive.fp)
            stream = _decompress(InputStream(raw), name, stack)
        yield stream


def ensure_seekable(stream: InputStream, location: PathLike, stack: ExitStack) -> InputStream:
    """Return `stream` if it is seekable, or else a temporary copy that `stack` closes."""
    if stream.seekable():
        return stream
    with wrap_read_errors(location):
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
    return InputStream(_ErrorWrappingStream(copy, location, parent=stream, is_local_file=True))


def read_lines(location: PathLike, encoding: str | None = None) -> list[str]:
    """Read the lines of a text file. Only LF, CR and CRLF end a line."""
    with open_input(location) as stream, open_text(stream, location, encoding) as text:
        return [line.rstrip("\r\n") for line in text]


class _ErrorWrappingStream(io.RawIOBase):
    """A raw stream that names the file in its read errors and limits the expansion ratio.

    Attributes:
        location: The path or URL, as shown in error messages.
        origin: The outermost stream, whose bytes decompress to those of this one.
        bytes_read: The number of bytes returned so far.
    """

    def __init__(
        self,
        file: Any,  # No standard type covers files, decompressors and fsspec streams.
        location: PathLike,
        *,
        parent: InputStream | None = None,
        is_local_file: bool = False,
    ) -> None:
        self.location = location
        self.origin: _ErrorWrappingStream = self if parent is None else parent._origin
        self.bytes_read = 0
        self._file = file
        self._is_local_file = is_local_file
        self._is_exhausted = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._is_local_file and bool(self._file.seekable())

    def fileno(self) -> int:
        return int(self._file.fileno()) if self._is_local_file else super().fileno()

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Buffer) -> int:
        if self._is_exhausted:  # aiohttp logs a stack trace on repeated reads after EOF.
            return 0
        with wrap_read_errors(self.location):
            byte_count = int(self._file.readinto(buffer))
        self.bytes_read += byte_count
        self._is_exhausted = byte_count == 0 and not self._is_local_file
        _check_expansion(self.location, self.origin.bytes_read, self.bytes_read)
        return byte_count


def _check_expansion(name: PathLike, compressed_bytes: int, expanded_bytes: int) -> None:
    if expanded_bytes > max(_UNCHECKED_EXPANSION_BYTES, _MAX_EXPANSION_RATIO * compressed_bytes):
        raise FileError(
            f"{name} expands to over {_MAX_EXPANSION_RATIO} times its compressed size: "
            "if you trust it, decompress it first"
        )


def _open_raw(location: PathLike, stack: ExitStack) -> InputStream:
    if location == STANDARD_INPUT:
        return InputStream(_ErrorWrappingStream(sys.stdin.buffer, "standard input"))
    if not is_url(location):
        file = stack.enter_context(open(os.path.expanduser(location), "rb"))  # noqa: SIM115
        return InputStream(_ErrorWrappingStream(file, location, is_local_file=True))
    filesystem, path = get_filesystem(location)
    # Many web servers do not support range requests, so use one streaming request.
    options = {"block_size": 0} if is_http_url(location) else {}
    remote_file = stack.enter_context(filesystem.open(path, "rb", **options))
    # A network stream returns short reads; the extra buffer blocks until the head is complete.
    return InputStream(_ErrorWrappingStream(io.BufferedReader(remote_file), location))


def _make_http_options() -> dict[str, object]:
    """Override aiohttp's defaults: a 5-minute total timeout, and no proxy variables."""
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(
        total=None, sock_connect=_SOCKET_TIMEOUT_SECONDS, sock_read=_SOCKET_TIMEOUT_SECONDS
    )
    return {"client_kwargs": {"timeout": timeout, "trust_env": True}}


def _decompress(stream: InputStream, name: PathLike, stack: ExitStack) -> InputStream:
    for _ in range(_MAX_COMPRESSION_LAYERS + 1):
        if stream.content_type is FileType.TAR:
            raise FileError(f"{name} is a tar archive: extract it first")
        if stream.content_type not in COMPRESSION_MODULES:
            return stream
        module = importlib.import_module(COMPRESSION_MODULES[stream.content_type])
        options = {}
        if stream.content_type is FileType.ZSTD:
            options["options"] = {module.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
        decompressor = stack.enter_context(module.open(stream, "rb", **options))
        stream = InputStream(_ErrorWrappingStream(decompressor, name, parent=stream))
    raise FileError(f"{name} has more than {_MAX_COMPRESSION_LAYERS} layers of compression")


def _select_member(archive: zipfile.ZipFile, location: PathLike, member: str | None) -> str | None:
    """Return the member to open, or None for a zip-based format such as .npz or .xlsx."""
    names = list_zip_members(archive)
    if member in names:
        return member
    if member is None and names:
        is_document = "[Content_Types].xml" in names or "mimetype" in names
        if is_document or all(name.endswith(".npy") for name in names):
            return None
        if len(names) == 1:
            return names[0]
    preview = ", ".join(names[:_MAX_LISTED_MEMBERS])
    if len(names) > _MAX_LISTED_MEMBERS:
        preview += ", ..."
    hint = ("; select one with ", Option("member"), f": {to_single_line(preview)}") if names else ()
    if member is None:
        raise FileError(f"{location} contains {len(names):,} files", *hint)
    raise MissingFileError(f"{location} has no member {member!r}", *hint)
