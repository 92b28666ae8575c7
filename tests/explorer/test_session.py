import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wordvane
from tests.explorer.servers import create_client, post_json, start_explorer, start_with_client
from wordvane.utils.progress import track_progress


def test_training_reports_progress_and_restarts_after_cancel(speeches_path, monkeypatch):
    has_stopped, may_finish = threading.Event(), threading.Event()

    def train_until_released(*args, **kwargs):
        try:
            with track_progress("Training", 2) as advance:
                advance()
                while not may_finish.wait(0.01):
                    advance(0)
        finally:
            has_stopped.set()
        return wordvane.Vectors(["a", "b"], np.eye(2))

    monkeypatch.setattr("wordvane.corpus_analysis.context_embeddings.train", train_until_released)
    with (
        start_with_client(corpus=speeches_path, column="text") as client,
        ThreadPoolExecutor(1) as pool,
    ):
        expected = [{"call": "info", "stage": "Training", "share": 0.5}]
        while client.get("api/progress").json()["work"] != expected:
            assert not has_stopped.is_set()
        pool.submit(post_json, client, "cancel", call="info")
        assert has_stopped.wait(30)
        may_finish.set()
        assert client.get("api/info").json()["models"][0]["words"] == 2


def test_info_repeats_the_warnings_of_reading_the_corpus(tmp_path):
    path = tmp_path / "notes.html"
    path.write_text(
        "<html><body><p>one two three two one three</p></body></html>", encoding="utf-8"
    )
    vectors = wordvane.Vectors(["one", "two"], np.eye(2))
    with pytest.warns(wordvane.WordvaneWarning, match="column") as records:
        explorer = start_explorer(vectors, corpus=path, column="text")
    with explorer, create_client(explorer.url) as client:
        assert client.get("api/info").json()["warnings"] == [str(records[0].message)]
