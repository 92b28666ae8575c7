import os
import time
from contextlib import contextmanager

import pytest

import wordvane
from wordvane.utils.progress import use_progress_display
from wordvane.utils.validation import import_extra
from wordvane.utils.worker_process import run_cancelable


class CanceledError(Exception):
    pass


def use_display(*, cancel):
    def advance(amount=1, detail=None):
        if cancel:
            raise CanceledError

    @contextmanager
    def open_stage(description, total):
        yield advance if description in ("stage", "UMAP") else lambda *_: None

    return use_progress_display(open_stage)


def test_run_cancelable_without_display_runs_in_process():
    assert run_cancelable("stage", os.getpid) == os.getpid()


def test_run_cancelable_reuses_worker_and_kills_it_on_cancel():
    with use_display(cancel=False):
        worker_id = run_cancelable("stage", os.getpid)
        with pytest.raises(wordvane.MissingExtraError, match="umap"):
            run_cancelable("stage", import_extra, "absent_module", "umap")
        assert run_cancelable("stage", os.getpid) == worker_id != os.getpid()
    with use_display(cancel=True), pytest.raises(CanceledError):
        run_cancelable("stage", time.sleep, 3600)
    with pytest.raises(ProcessLookupError):
        os.kill(worker_id, 0)


def test_run_cancelable_reports_dead_worker():
    with use_display(cancel=False):
        with pytest.raises(wordvane.ResourceError, match="_exit"):
            run_cancelable("stage", os._exit, 1)
        assert run_cancelable("stage", divmod, 7, 2) == (3, 1)


def test_project_umap_stops_on_cancel(make_random_vectors):
    with use_display(cancel=True), pytest.raises(CanceledError):
        wordvane.project(make_random_vectors(), method="umap")
