"""Cancelable jobs with progress reporting. Identical concurrent requests share one job."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from anyio import CapacityLimiter, to_thread

from wordvane.exceptions import WordvaneError
from wordvane.explorer.protocol import JsonObject, parse_string, parse_words
from wordvane.utils.progress import ProgressCallback, use_progress_display

# A job outlives a lost connection by this long, so that a reloaded page can rejoin it.
REJOIN_TIMEOUT_SECONDS = 20.0
_POLL_SECONDS = 0.1


class JobCancelledError(WordvaneError):
    """The user canceled the job."""

    def __init__(self) -> None:
        super().__init__("the job was canceled")


class ExplorerStoppedError(WordvaneError):
    """The server shut down before the job finished."""

    def __init__(self) -> None:
        super().__init__("the explorer has stopped")


class JobKey(NamedTuple):
    """What makes two requests identical."""

    endpoint: str
    arguments: Hashable


@dataclass
class Stage:
    """One stage of a job. `fraction_done` is None if the total is unknown."""

    description: str
    fraction_done: float | None


@dataclass(eq=False)
class Job:
    """A computation in a worker thread.

    Attributes:
        key: The request that it answers.
        request_ids: The requests that are waiting for it.
        stages: Its nested stages, innermost last.
        is_cancelled: Whether its next progress report raises `JobCancelledError`.
    """

    key: JobKey
    request_ids: set[str] = field(default_factory=set)
    stages: list[Stage] = field(default_factory=list)
    is_cancelled: bool = False

    @contextmanager
    def track_stage(self, description: str, total: float | None) -> Iterator[ProgressCallback]:
        """Act as a `ProgressDisplay`, whose callback raises once the job is canceled."""
        stage = Stage(description=description, fraction_done=0.0 if total else None)

        def advance(amount: float = 1, detail: str | None = None) -> None:
            if self.is_cancelled:
                raise JobCancelledError
            if total and stage.fraction_done is not None:
                stage.fraction_done = min(1.0, stage.fraction_done + amount / total)

        advance(0)
        self.stages.append(stage)
        try:
            yield advance
        finally:
            self.stages.pop()


class JobRegistry[R]:
    """The running jobs. Only `stop` may be called from outside the event loop's thread."""

    def __init__(self) -> None:
        self._tasks: dict[Job, asyncio.Task[R]] = {}
        self._is_stopped = False

    def submit_job(self, key: JobKey, compute: Callable[[], R], limiter: CapacityLimiter) -> Job:
        """Return the running job of `key`, or else start `compute` as a new one."""
        for running_job in self._tasks:
            if running_job.key == key and not running_job.is_cancelled:
                return running_job
        job = Job(key, is_cancelled=self._is_stopped)

        def run_job() -> R:
            if job.is_cancelled:
                raise JobCancelledError
            with use_progress_display(job.track_stage):
                return compute()

        def remove_job(task: asyncio.Task[R]) -> None:
            del self._tasks[job]
            if not task.cancelled():
                task.exception()  # Otherwise asyncio logs an error that no request waited for.

        coroutine = to_thread.run_sync(run_job, limiter=limiter, abandon_on_cancel=True)
        self._tasks[job] = asyncio.ensure_future(coroutine)
        self._tasks[job].add_done_callback(remove_job)
        return job

    async def wait_for_job(
        self, job: Job, request_id: str, is_disconnected: Callable[[], Awaitable[bool]]
    ) -> R:
        """Return the result of a job that was just submitted.

        Raises:
            JobCancelledError: If this request was canceled, or its client disconnected.
            ExplorerStoppedError: If the server is shutting down.
        """
        task = self._tasks[job]
        job.request_ids.add(request_id)
        try:
            # A job stops only at its next progress report, but the client need not wait for that.
            while True:
                await asyncio.wait([task], timeout=_POLL_SECONDS)
                if self._is_stopped:
                    raise ExplorerStoppedError
                if task.done():
                    return task.result()
                if job.is_cancelled or request_id not in job.request_ids:
                    raise JobCancelledError
                if await is_disconnected():
                    loop = asyncio.get_running_loop()
                    loop.call_later(REJOIN_TIMEOUT_SECONDS, _cancel_if_unused, job)
                    raise JobCancelledError
        finally:
            job.request_ids.discard(request_id)

    def get_progress(self, requests: object = None) -> JsonObject:
        """Handle `progress`: the innermost stage of all jobs, or of comma-separated `requests`."""
        jobs = [job for job in self._tasks if not job.is_cancelled]
        if requests is not None:
            jobs = [job for job in jobs if job.request_ids & set(str(requests).split(","))]
        stages = [
            {"call": job.key.endpoint, "stage": stage.description, "share": stage.fraction_done}
            for job in jobs
            for stage in job.stages[-1:]
        ]
        return {"work": stages}

    def cancel_jobs(self, call: object = None, requests: object = None) -> JsonObject:
        """Handle `cancel`: cancel `requests`, or else all of the endpoint `call`, or else all.

        A job continues for as long as another request is waiting for it.
        """
        endpoint = None if call is None else parse_string("call", call)
        jobs = [job for job in self._tasks if endpoint in (None, job.key.endpoint)]
        request_ids = None if requests is None else set(parse_words("requests", requests))
        if request_ids is not None:
            jobs = [job for job in jobs if job.request_ids & request_ids]
        for job in jobs:
            job.request_ids -= request_ids or job.request_ids.copy()
            _cancel_if_unused(job)
        return {"cancelled": len(jobs)}

    def stop(self) -> None:
        """Cancel every job, and make its requests report that the server has stopped."""
        self._is_stopped = True
        for job in self._tasks.copy():
            job.is_cancelled = True


def _cancel_if_unused(job: Job) -> None:
    if not job.request_ids:
        job.is_cancelled = True
