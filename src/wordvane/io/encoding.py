"""Text decoding, shared by every reader.

If `encoding` is None, valid UTF-8 is decoded as such, and chardet identifies anything else.
"""

import codecs
import functools
import io
import json
import math
import re
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, suppress

from wordvane.exceptions import FileError, Option, SettingError
from wordvane.utils.progress import log_info, warn
from wordvane.utils.types import PathLike

UTF8_BOM = codecs.BOM_UTF8
SURROGATE_ESCAPES = re.compile("[\udc80-\udcff]+")
WIDE_CODECS = ("utf-16", "utf-32")
_DEFAULT_CODEC = "cp1252"
# In order of prevalence, which decides a tie. Rare code pages are excluded because they outscore
# the right one on short texts.
_CANDIDATE_CODECS = (
    *(_DEFAULT_CODEC, "cp1251", "cp1250", "cp1254", "gb18030", "cp932", "cp949"),
    *("cp1256", "cp1253", "cp1255", "cp1257", "cp1258", "cp874", "big5hkscs", "euc_jis_2004"),
    *(f"iso8859-{number}" for number in (1, 15, 2, 5, 7)),
    *("koi8-r", "koi8-u", "mac-roman", "cp850", "cp866"),
)
# The noise of a confidence that rests on one non-ASCII byte. It falls as a standard error does.
_CONFIDENCE_NOISE = 0.1
_MIN_CONFIDENCE = 0.2
_ASCII_BYTES = bytes(range(0x80))
_NUMBER = re.compile(rb"[-.,;0-9][-.,;0-9]{2,}")
_BLOCK_BYTES = 1 << 18
# No candidate codec uses a byte below 0x30 within a multibyte character.
_POSSIBLE_TRAIL_BYTES = bytes(range(0x30, 0x100))
_UTF8_TRAIL_BYTES = bytes(range(0x80, 0xC0))


def check_encoding(encoding: str | None) -> str:
    """Validate `encoding` and return the canonical codec name. None means UTF-8."""
    if encoding is None:
        return "utf-8"
    try:
        "".encode(encoding)  # Unlike codecs.lookup, this rejects binary codecs such as base64.
        return codecs.lookup(encoding).name
    except LookupError, TypeError, ValueError:
        raise SettingError(Option("encoding", encoding), " is not a known text encoding") from None


def detect_unicode_codec(head: bytes) -> str:
    """Return the Unicode codec that `head` suggests. It names a byte order if there is no BOM."""
    # The first four bytes decide, in any text. chardet takes one stray NUL byte for UTF-16.
    return json.detect_encoding(head)


def is_utf8_text(head: bytes) -> bool:
    """Return whether `head`, which may end inside a character, is UTF-8 without NUL bytes."""
    try:
        codecs.utf_8_decode(head)
    except UnicodeDecodeError:
        return False
    return b"\0" not in head


def decode_bytes(data: bytes, encoding: str | None = None, name: PathLike = "the text") -> str:
    """Decode a complete file or, unless it is UTF-16 or UTF-32, any range of its lines."""
    with open_text(io.BufferedReader(io.BytesIO(data)), name, encoding) as text:
        return text.read()


@contextmanager
def open_text(
    stream: io.BufferedReader,
    name: PathLike,
    encoding: str | None = None,
    errors: str | None = None,
) -> Iterator[io.TextIOWrapper]:
    """Wrap `stream` as text, skipping the BOM and leaving line endings untranslated.

    Args:
        stream: The bytes.
        name: The name of the file, for messages.
        encoding: The codec, or None to detect it.
        errors: The decoding error handler. If it is given, legacy encodings are not detected.
    """
    if encoding is None:
        unicode_codec = detect_unicode_codec(stream.peek())
        encoding = unicode_codec if unicode_codec.startswith(WIDE_CODECS) else None
    if encoding is None and errors is None:
        stream = io.BufferedReader(_Utf8Transcoder(stream, name))
    codec = check_encoding(encoding)
    text = io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec, errors, newline="")
    try:
        yield text
    except UnicodeDecodeError as error:
        raise make_decode_error(name, error, encoding) from error
    finally:
        text.detach()


def make_decode_error(location: PathLike, error: Exception, encoding: str | None) -> FileError:
    """Build the error for a file that cannot be decoded as `encoding`."""
    context = ""
    if isinstance(error, UnicodeDecodeError):
        nearby_bytes = bytes(error.object[max(0, error.start - 20) : error.end + 10])
        context = f" (near {repr(nearby_bytes)[1:]})"
    attempted_codec = encoding or getattr(error, "encoding", "utf-8")
    examples = "cp1251, gb18030 or shift_jis"
    if encoding not in (None, "cp1252"):
        examples = f"cp1252, {examples}"
    return FileError(
        f"{location} is not {attempted_codec} text{context}: specify its encoding with ",
        Option("encoding"),
        f", such as {examples}",
    )


class _Utf8Transcoder(io.RawIOBase):
    """Converts a stream to UTF-8 in blocks, because its first non-ASCII byte can be anywhere."""

    def __init__(self, stream: io.BufferedReader, name: PathLike) -> None:
        self._blocks = (_convert_to_utf8(block, name) for block in _iter_blocks(stream))
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        if byte_count := self._block.readinto(buffer):
            return byte_count
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(buffer)


def _iter_blocks(stream: io.BufferedReader) -> Iterator[bytes]:
    """Yield the bytes of `stream` in blocks that end between two characters."""
    data = b""
    while len(data := data + stream.read(_BLOCK_BYTES)) >= _BLOCK_BYTES:
        block = data.rstrip(_POSSIBLE_TRAIL_BYTES) or data.rstrip(_UTF8_TRAIL_BYTES)[:-1] or data
        yield block
        data = data[len(block) :]
    yield data


def _convert_to_utf8(block: bytes, name: PathLike) -> bytes:
    with suppress(UnicodeDecodeError):
        block.decode()
        return block
    valid_text = block.decode(errors="ignore")
    invalid_byte_count = len(block) - len(valid_text.encode())
    # chardet takes UTF-8 with one invalid byte for a legacy encoding.
    if len(valid_text) - len(valid_text.encode("ascii", "ignore")) >= invalid_byte_count:
        warn(f"{name} is UTF-8 with invalid bytes, which are read as {_DEFAULT_CODEC}")
        text = block.decode(errors="surrogateescape")
        return SURROGATE_ESCAPES.sub(_decode_escaped_bytes, text).encode()
    return _decode_legacy_block(block.removeprefix(UTF8_BOM), name).encode()


def _decode_escaped_bytes(match: re.Match[str]) -> str:
    return match[0].encode(errors="surrogateescape").decode(_DEFAULT_CODEC, "replace")


def _decode_legacy_block(block: bytes, name: PathLike) -> str:
    # chardet scores only the start of its input, so ASCII lines and numbers must not fill it.
    lines = b"".join(line + b"\n" for line in block.splitlines() if not line.isascii())
    candidates, confidence = _detect_codecs(_NUMBER.sub(b" ", lines))
    codec = min(candidates, key=_CANDIDATE_CODECS.index)
    text = block.decode(codec, "replace")
    is_uncertain = candidates[0] != _DEFAULT_CODEC and (
        confidence < _MIN_CONFIDENCE
        or any(block.decode(other, "replace") != text for other in candidates if other != codec)
    )
    if is_uncertain or "\ufffd" in text:
        warn(
            f"{name} is read as {codec}, but its encoding is uncertain; specify it with ",
            Option("encoding"),
        )
    _log_codec_once(codec)
    return text


def _detect_codecs(data: bytes) -> tuple[list[str], float]:
    """Return the most probable codec of `data` and any that tie with it, and its confidence."""
    import chardet

    results = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data),
        include_encodings=_CANDIDATE_CODECS,
        prefer_superset=True,
        compat_names=False,
    )
    confidence = results[0]["confidence"]
    margin = _CONFIDENCE_NOISE / math.sqrt(len(data.translate(None, _ASCII_BYTES)))
    ties = [result for result in results if result["confidence"] >= confidence - margin]
    return [result["encoding"] or _DEFAULT_CODEC for result in ties], confidence


@functools.cache
def _log_codec_once(codec: str) -> None:
    log_info(f"Text that is not UTF-8 was detected as {codec}.")
