"""Streaming JSON: `json` parses each line of JSON Lines, and ijson parses everything else."""

import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from wordvane.exceptions import FileError
from wordvane.io.tables.table import make_long_row_error

_DECODER = json.JSONDecoder()
_CHUNK_CHARACTERS = 1 << 18
# The memory that ijson uses for its paths grows with the square of the nesting depth.
_MAX_DEPTH = 1000
# A string literal, which may be cut off by the end of the chunk.
_STRING = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+(?:"|\\?\Z))', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")
# Python's json module writes these numbers, but ijson rejects them.
_UNSUPPORTED_NUMBER = re.compile(r"([:,\[]\s*+)(NaN|-?Infinity|-?\d{19,}+(?![.eE]))")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_NUMBER_REPLACEMENTS = {"NaN": "null", "Infinity": '"inf"', "-Infinity": '"-inf"'}
# Group 1 is a lone surrogate. The other alternatives skip escaped backslashes and valid pairs.
_SURROGATE_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..|(u[dD][89a-fA-F]..))")


def iter_json_lines(
    lines: Iterable[str], name: str, max_row_length: int = sys.maxsize
) -> Iterator[object]:
    """Yield the value on each non-blank line. A trailing comma is ignored."""
    for line_number, line in enumerate(lines, 1):
        if len(line) >= max_row_length:
            raise make_long_row_error(name, max_row_length)
        if content := line.rstrip().removesuffix(","):
            try:
                yield _parse_json(content)
            except ValueError as error:
                reason = getattr(error, "msg", error)
                raise FileError(f"{name}, line {line_number:,}: invalid JSON: {reason}") from error
            except RecursionError as error:
                raise _make_depth_error(name) from error


def iter_json_items(
    text: TextIO, name: str, max_row_length: int = sys.maxsize, prefix: str = ""
) -> Iterator[object]:
    """Yield the items of top-level arrays, or else a sequence of top-level values.

    Args:
        text: The JSON text.
        name: The name of the file, for error messages.
        max_row_length: The approximate limit on the length of one item, in characters.
        prefix: Text that was already read from `text`.

    Yields:
        Each item, as soon as its chunk has been parsed.

    Raises:
        FileError: If the JSON is invalid, or an item is too long or nested too deeply.
    """
    import ijson

    chunks = _iter_normalized_chunks(text, name, max_row_length, prefix)
    first_chunk = next(chunks)
    path = "item" if first_chunk.lstrip().startswith("[") else ""
    items = ijson.sendable_list()
    parser = ijson.items_coro(items, path, multiple_values=True, use_float=True)
    pending_length = 0
    try:
        for chunk in filter(None, itertools.chain([first_chunk], chunks)):
            if pending_length > max_row_length:
                raise make_long_row_error(name, max_row_length)
            parser.send(chunk.encode(errors="surrogateescape"))
            pending_length = 0 if items else pending_length + len(chunk)
            yield from items
            items.clear()
        parser.close()
    except ijson.JSONError as error:
        # The message has three lines: the reason, the surrounding text, and a pointer.
        reason = " ".join(" near ".join(str(error).splitlines()[:2]).split()).removesuffix(" near")
        raise FileError(f"{name}: invalid JSON: {reason}") from error
    yield from items


def iter_json_records(text: TextIO, name: str, max_row_length: int) -> Iterator[dict[str, Any]]:
    """Yield the objects of JSON Lines, of an array, or of concatenated multi-line objects."""
    # An array may be one very long line, so find the first character before reading a line.
    prefix = text.read(1)
    while prefix[-1:].isspace() and (character := text.read(1)):
        prefix += character
    if prefix.endswith("{"):
        prefix += text.readline(max_row_length)
    if _is_complete_json(prefix):
        remaining_lines = iter(lambda: text.readline(max_row_length), "")
        lines = itertools.chain(re.split(r"\r?\n(?=\s*\S)", prefix), remaining_lines)
        values = iter_json_lines(lines, name, max_row_length)
    else:
        values = iter_json_items(text, name, max_row_length, prefix)
    for row_number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise FileError(f"{name}, row {row_number:,}: expected an object, got {value!r:.40}")
        yield value


def _parse_json(text: str) -> object:
    """Compute `json.loads(text)`, whose checks for whitespace cost as much as a short record."""
    if text.startswith("{"):
        value, end = _DECODER.raw_decode(text)
        if end == len(text):
            return value
    return json.loads(text)


def _is_complete_json(line: str) -> bool:
    try:
        json.loads(line.rstrip().removesuffix(","))
    except ValueError, RecursionError:
        return False
    return True


def _iter_normalized_chunks(
    text: TextIO, name: str, max_row_length: int, prefix: str
) -> Iterator[str]:
    """Yield chunks that end outside strings, rewritten to the strict JSON that ijson accepts."""
    remainder = prefix
    depth = 0
    top_level_bracket = ""
    is_last = False
    while not is_last:
        if len(remainder) > max_row_length:
            raise make_long_row_error(name, max_row_length)
        new_text = text.read(_CHUNK_CHARACTERS + len(remainder))
        is_last = not new_text
        chunk, syntax, remainder = _split_chunk(remainder + new_text, is_last=is_last)
        if not chunk and not is_last:
            continue
        for bracket in _BRACKET.findall(syntax):
            top_level_bracket = top_level_bracket or bracket
            if depth == 0 and bracket != top_level_bracket:
                raise FileError(f"{name}: invalid JSON: unexpected {bracket!r} at the top level")
            depth += 1 if bracket in "[{" else -1
            if depth > _MAX_DEPTH:
                raise _make_depth_error(name)
        if _may_have_unsupported_number(syntax):
            segments = _STRING.split(chunk)  # Even segments are outside string literals.
            segments[::2] = [_UNSUPPORTED_NUMBER.sub(_replace_number, s) for s in segments[::2]]
            chunk = "".join(segments)
        # Truncated text can end in half of a surrogate pair, which ijson would corrupt.
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _SURROGATE_ESCAPE.sub(lambda match: " " if match[1] else match[0], chunk)
        yield chunk


def _split_chunk(text: str, *, is_last: bool) -> tuple[str, str, str]:
    """Return the complete part of `text`, that part without its strings, and the remainder."""
    # With the escapes masked, even segments are outside strings. This is faster than `_STRING`.
    segments = text.replace("\\\\", "__").replace('\\"', "__").split('"')
    end = len(text)
    if not is_last:
        # The last string and the tokens after it may continue in the next chunk.
        deferred_count = 1 + len(segments) % 2
        end = max(0, end - sum(map(len, segments[-deferred_count:])) - deferred_count)
        del segments[-deferred_count:]
    return text[:end], "".join(segments[::2]), text[end:]


def _may_have_unsupported_number(syntax: str) -> bool:
    """Test by substring search, which is much faster than `_UNSUPPORTED_NUMBER`."""
    data = syntax.encode(errors="ignore").translate(_DIGITS_TO_ZERO)
    return any(marker in data for marker in (b"NaN", b"Infinity", b"0" * 19))


def _replace_number(match: re.Match[str]) -> str:
    """Replace NaN with null, and quote infinities and integers that overflow int64."""
    separator, number = match.groups()
    if number in _NUMBER_REPLACEMENTS:
        return f"{separator}{_NUMBER_REPLACEMENTS[number]}"
    is_int64 = len(number) <= 20 and abs(int(number)) < 2**63
    return match[0] if is_int64 else f'{separator}"{number}"'


def _make_depth_error(name: str) -> FileError:
    return FileError(f"{name}: the JSON is nested too deeply")
