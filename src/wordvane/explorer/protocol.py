"""The response types of the JSON API, and validation of its request arguments."""

import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wordvane.exceptions import SettingError
from wordvane.utils.validation import check_integer

JsonObject = dict[str, object]

MAX_RESULT_COUNT = 1000
_MAX_PREVIEW_LENGTH = 80


class Download(NamedTuple):
    """A response that the browser saves as a file."""

    file_name: str
    content: bytes


def create_download(file_name: str, write_file: Callable[[Path], object]) -> Download:
    """Call `write_file` with a temporary path named `file_name`, and return the file's content."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, file_name)
        write_file(path)
        return Download(file_name=file_name, content=path.read_bytes())


def call_with_arguments[R](handler: Callable[..., R], arguments: object) -> R:
    """Call `handler` with a request's `arguments` as keywords.

    Raises:
        SettingError: If `arguments` is not a JSON object or does not match the signature.
    """
    if not isinstance(arguments, dict):
        raise SettingError(f"request must be a JSON object, not {format_preview(arguments)}")
    signature = inspect.signature(handler)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        parameters = ", ".join(signature.parameters) or "none"
        raise SettingError(f"{error}; valid parameters: {parameters}") from None
    return handler(**arguments)


def format_preview(value: object) -> str:
    """Return `repr(value)`, truncated because an argument may hold a whole vocabulary."""
    text = repr(value)
    return text if len(text) <= _MAX_PREVIEW_LENGTH else f"{text[:_MAX_PREVIEW_LENGTH]}..."


def parse_string(name: str, value: object) -> str:
    """Validate that the parameter `name` is a string, and return it."""
    if not isinstance(value, str):
        raise SettingError(f"{name} must be a string, not {format_preview(value)}")
    return value


def parse_optional_string(name: str, value: object) -> str | None:
    """Validate that the parameter `name` is a string or None, and return it."""
    return None if value is None else parse_string(name, value)


def parse_result_count(name: str, value: object) -> int:
    """Validate that the parameter `name` is from 1 to `MAX_RESULT_COUNT`, and return it."""
    check_integer(name, value, 1, MAX_RESULT_COUNT)
    assert isinstance(value, int)
    return value


def parse_words(name: str, value: object) -> tuple[str, ...]:
    """Validate that the parameter `name` is a non-empty list of unique strings, and return them."""
    if not isinstance(value, list) or set(map(type, value)) != {str}:
        raise SettingError(
            f"{name} must be a non-empty list of strings, not {format_preview(value)}"
        )
    if len(set(value)) < len(value):
        raise SettingError(f"{name} must not contain duplicates: {format_preview(value)}")
    return tuple(value)
