"""Cancelable calls of library code that has no callback, in a process that can be killed."""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, cast

from wordvane.exceptions import ResourceError
from wordvane.utils.progress import has_progress_display, track_progress

_POLL_INTERVAL_SECONDS = 0.1


class _Worker:
    """A subprocess that answers pickled calls. Unlike `multiprocessing`, it skips `__main__`."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # The resource tracker frees a killed worker's semaphores, so its warning is noise.
            [sys.executable, "-P", "-W", "ignore:resource_tracker", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl-C interrupts only the parent, which then kills the worker.
        )
        atexit.register(self.close)

    def call_function(self, function: Callable[..., object], arguments: tuple[object, ...]) -> Any:
        """Return the result of the call, or the exception that it raised."""
        assert self._process.stdin is not None and self._process.stdout is not None
        try:
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ResourceError(
                f"the process that ran {function.__name__} was terminated, possibly out of memory"
            ) from error

    def close(self) -> None:
        """Kill the process and close its pipes."""
        atexit.unregister(self.close)
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


# Workers are reused, because they keep their imports and compiled code.
_idle_workers: list[_Worker] = []


def run_cancelable[R, *Ts](description: str, function: Callable[[*Ts], R], *arguments: *Ts) -> R:
    """Call `function` as a progress stage, and stop it as soon as the display's callback raises.

    Without a progress display nothing can cancel the call, so it runs in this process.

    Args:
        description: The name of the stage.
        function: A module-level function.
        *arguments: Its picklable arguments.

    Raises:
        ResourceError: If the worker process dies.
    """
    if not has_progress_display():
        return function(*arguments)
    with track_progress(description) as advance, ThreadPoolExecutor(1) as executor:
        try:
            worker = _idle_workers.pop()
        except IndexError:
            worker = _Worker()
        try:
            future = executor.submit(worker.call_function, function, arguments)
            while wait([future], _POLL_INTERVAL_SECONDS).not_done:
                advance(0)
            outcome = future.result()
        except BaseException:
            worker.close()
            raise
    _idle_workers.append(worker)
    if isinstance(outcome, Exception):
        raise outcome
    return cast("R", outcome)


def _serve_calls() -> None:
    """Answer the calls on standard input until the parent closes it."""
    responses, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                outcome = function(*arguments)
            except Exception as error:
                outcome = error
            pickle.dump(outcome, responses)
            responses.flush()


if __name__ == "__main__":
    _serve_calls()
