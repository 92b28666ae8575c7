"""Atomic writes, which either complete or leave the existing file unchanged."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import BinaryIO

from wordvane.exceptions import FileError
from wordvane.utils.types import PathLike

# Derived file names are truncated to this, to stay within the file system's limit.
_MAX_STEM_LENGTH = 50

_active_temporary_paths: set[Path] = set()


class SavedToFallbackError(FileError):
    """A write failed, but the data was saved to the fallback path that the message names."""


def make_fallback_path(path: PathLike) -> Path:
    """Return a random absolute path with the same directory and extensions as `path`."""
    stem, dot, extensions = Path(path).name.partition(".")
    name = f"{stem[:_MAX_STEM_LENGTH]}-{os.urandom(3).hex()}{dot}{extensions}"
    return Path(path).absolute().with_name(name)


def check_writable(path: PathLike, inputs: Iterable[str | None] = ()) -> Path:
    """Check that `path` can be written. Call this before long work, to fail early.

    Args:
        path: The output file.
        inputs: Input files, which must not be overwritten. None entries are ignored.

    Returns:
        `path` with `~` and symbolic links resolved.

    Raises:
        FileError: If `path` is a URL, a directory, a device or one of `inputs`, or if its
            directory is missing or permission is denied.
    """
    if "://" in str(path):
        raise FileError(f"cannot write {path}: only local files can be written")
    target = _resolve_path(path)
    if target.exists() and not target.is_file():
        raise FileError(f"cannot write {path}: it is a directory or a device, not a file")
    if not target.parent.is_dir():
        raise FileError(f"cannot write {path}: the directory {target.parent} does not exist")
    is_readonly_file = target.exists() and not os.access(target, os.W_OK)
    if is_readonly_file or not os.access(target.parent, os.W_OK):
        raise FileError(f"cannot write {path}: permission denied")
    if any(_resolve_path(input_path) == target for input_path in inputs if input_path):
        raise FileError(f"{path} is also an input, and would be overwritten: choose another path")
    return target


@contextmanager
def atomic_write(path: PathLike, *, fsync: bool = True) -> Iterator[BinaryIO]:
    """Open a temporary binary file that replaces `path` if the context exits without an error.

    With `fsync=False` the write is still atomic if the process dies, but not after a power failure.
    """
    target = check_writable(path)
    temporary_name = f".{target.name[:_MAX_STEM_LENGTH]}.{os.urandom(4).hex()}.partial"
    temporary_path = target.with_name(temporary_name)
    try:
        with _remove_on_exit(temporary_path):
            # Create it no more readable than the target: an open descriptor survives a chmod.
            opener = partial(os.open, mode=0o600 if target.exists() else 0o666)
            with open(temporary_path, "xb", opener=opener) as file:
                if target.exists():
                    shutil.copymode(target, temporary_path)
                yield file
                if fsync:
                    file.flush()
                    os.fsync(file.fileno())
            _replace_file(target, temporary_path)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error


def _resolve_path(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _replace_file(target: Path, temporary_path: Path) -> None:
    try:
        temporary_path.replace(target)
    except OSError as error:  # Windows cannot replace a file that a program has open.
        fallback_path = temporary_path.rename(make_fallback_path(target))
        raise SavedToFallbackError(
            f"cannot replace {target}, which may be open in a program: {error.strerror or error}; "
            f"the new file is kept as {fallback_path}"
        ) from error


@contextmanager
def _remove_on_exit(temporary_path: Path) -> Iterator[None]:
    """Remove the file on exit, and on an unhandled SIGTERM, which skips `finally` blocks."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    installs_handler = is_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if installs_handler:
        signal.signal(signal.SIGTERM, _handle_sigterm)
    _active_temporary_paths.add(temporary_path)
    try:
        yield
    finally:
        with suppress(OSError):
            temporary_path.unlink()
        _active_temporary_paths.remove(temporary_path)
        if installs_handler:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _handle_sigterm(signal_number: int, frame: FrameType | None) -> None:
    for temporary_path in list(_active_temporary_paths):
        with suppress(OSError):
            temporary_path.unlink()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
