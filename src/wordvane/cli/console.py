"""Console output: results go to standard output, and progress and warnings to standard error."""

import json
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from wordvane.exceptions import Option, WordvaneWarning
from wordvane.utils.formatting import escape_unprintable, format_text_table
from wordvane.utils.progress import ProgressCallback, logger, use_progress_display

if TYPE_CHECKING:
    from rich.progress import Progress

_PROGRESS_BAR_DELAY_SECONDS = 0.3
_LOG_INTERVAL_SECONDS = 10


def print_json(result: object) -> None:
    """Print `result` as JSON."""
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Print rows in aligned columns."""
    for line in format_text_table(rows, header):
        print(line)


def print_escaped(text: str) -> None:
    """Print a line that may contain untrusted text, with control characters escaped."""
    print(escape_unprintable(text))


def print_status(message: str) -> None:
    """Print a line to standard error, with control characters escaped."""
    print(escape_unprintable(message), file=sys.stderr)


def show_progress() -> AbstractContextManager[None]:
    """Show progress bars, log messages and warnings on standard error, as the command does.

    Returns:
        A context manager, within which the output is enabled.
    """
    return report_to_stderr(str)


@contextmanager
def report_to_stderr(format_option: Callable[[Option], str]) -> Iterator[None]:
    """Show progress, logs and warnings. `format_option` renders the options that they mention."""

    def show_warning(message: object, *_: object, **__: object) -> None:
        if isinstance(message, WordvaneWarning):
            message = message.render_message(format_option)
        print_status(f"note: {message}")

    handler, previous_level = _StatusHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), use_progress_display(_display_stage):
            warnings.simplefilter("always", WordvaneWarning)
            warnings.showwarning = show_warning
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


class _StatusHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_status(record.getMessage())


class _StageProgress:
    """The progress of one stage: a bar in a terminal or notebook, and otherwise periodic lines."""

    def __init__(self, description: str, total: float | None) -> None:
        self._description = description
        self._total = total
        self._is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._start_time = self._last_log_time = time.monotonic()
        self._completed = 0.0
        self._detail = ""
        self._bar: Progress | None = None

    def advance(self, amount: float = 1, detail: str | None = None) -> None:
        self._completed += amount
        self._detail = escape_unprintable(detail or self._detail)
        now = time.monotonic()
        elapsed = now - self._start_time
        if self._is_interactive and elapsed > _PROGRESS_BAR_DELAY_SECONDS:
            self._bar = self._bar or _start_progress_bar(self._description, self._total)
            self._bar.update(self._bar.task_ids[0], completed=self._completed, detail=self._detail)
        elif now - self._last_log_time > _LOG_INTERVAL_SECONDS:
            self._last_log_time = now
            print_status(
                f"{self._description}: {self._format_timing(elapsed)} {self._detail}".rstrip()
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()

    def _format_timing(self, elapsed: float) -> str:
        if not (self._total and self._completed):
            return f"{elapsed:.0f} s elapsed"
        remaining = elapsed * (self._total - self._completed) / self._completed
        return f"{self._completed / self._total:.0%}, {remaining:.0f} s remaining"


@contextmanager
def _display_stage(description: str, total: float | None) -> Iterator[ProgressCallback]:
    stage = _StageProgress(description, total)
    try:
        yield stage.advance
    finally:
        stage.close()


def _start_progress_bar(description: str, total: float | None) -> Progress:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bar.add_task(escape_unprintable(description), total=total, detail="")
    bar.start()
    return bar
