"""Progress reporting, logging and warnings. The library never prints; a front end may listen."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

from wordvane.exceptions import Option, WordvaneWarning

_PACKAGE_DIRECTORY = str(Path(__file__).parent.parent)
logger = logging.getLogger("wordvane")


class ProgressCallback(Protocol):
    """The callback that advances a progress display."""

    def __call__(self, amount: float = 1, detail: str | None = None) -> None:
        """Report `amount` more units of completed work, with an optional status text."""


# Opens the display of one stage, given its description and its total amount of work.
ProgressDisplay = Callable[[str, float | None], AbstractContextManager[ProgressCallback]]

_active_display: ContextVar[ProgressDisplay | None] = ContextVar("active_display", default=None)
_collected_warnings: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)


def track_progress(
    description: str, total: float | None = None
) -> AbstractContextManager[ProgressCallback]:
    """Open a progress stage, as a context manager that yields its `ProgressCallback`."""
    display = _active_display.get()
    return display(description, total) if display else nullcontext(_ignore_progress)


def has_progress_display() -> bool:
    """Return whether a display receives progress, and so can cancel the work by raising."""
    return _active_display.get() is not None


def use_progress_display(display: ProgressDisplay | None) -> AbstractContextManager[object]:
    """Send progress to `display` within the context. None disables progress reporting."""
    return _active_display.set(display)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Collect this thread's warning messages in a list, and suppress its log messages.

    `warnings.catch_warnings` is unsuitable because it affects every thread.
    """
    messages: list[str] = []
    with _collected_warnings.set(messages):
        yield messages


@contextmanager
def suppress_reporting() -> Iterator[None]:
    """Suppress this thread's progress, log messages and warnings, such as for repeated work."""
    with use_progress_display(None), collect_warnings():
        yield


def log_info(message: str) -> None:
    """Log `message` at INFO level, which the command line displays."""
    if _collected_warnings.get() is None:
        logger.info(message)


def warn(*fragments: str | Option) -> None:
    """Issue a `WordvaneWarning`, attributed to the first caller outside this package."""
    warning = WordvaneWarning(*fragments)
    messages = _collected_warnings.get()
    if messages is None:
        warnings.warn(warning, skip_file_prefixes=(_PACKAGE_DIRECTORY,))
    else:
        messages.append(str(warning))


def _ignore_progress(amount: float = 1, detail: str | None = None) -> None:
    pass
