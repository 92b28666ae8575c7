"""Tests against a Dask cluster of separate processes on the loopback interface."""

import socket
from contextlib import contextmanager

import psutil
import pytest

import wordvane
from tests.synthetic import make_topic_lines
from wordvane.cooccurrence import counting
from wordvane.corpus import builder
from wordvane.execution.dask_executor import RemoteBlock
from wordvane.utils.progress import use_progress_display

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def corpus_path(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "_SHARD_BYTES", 100_000)
    monkeypatch.setattr(builder, "_MIN_SHARD_BYTES", 100_000)
    monkeypatch.setattr(counting, "SEGMENT_TOKENS", 20_000)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(make_topic_lines(6000, 32)), encoding="utf-8")
    return "text.txt"


@pytest.mark.parametrize("method", ["svd", "skipgram", "glove"])
def test_train_on_cluster_matches_threads(client, corpus_path, method):
    options = {"phrases": 1, "phrase_threshold": 0.2} if method == "skipgram" else {}
    remote = wordvane.train(corpus_path, method, scheduler=client.scheduler.address, **options)
    local = wordvane.train(corpus_path, method, **options)
    assert (remote.matrix.tobytes(), remote.metadata) == (local.matrix.tobytes(), local.metadata)


def test_count_keeps_blocks_on_workers(client, corpus_path):
    counts = wordvane.count(wordvane.read_corpus(make_topic_lines(6000, 32)), scheduler=client)
    assert all(isinstance(block, RemoteBlock) for block in counts.blocks)
    assert (counts.matrix != wordvane.count(corpus_path).matrix).nnz == 0


@pytest.mark.parametrize("stage", ["Counting", "Decomposing"])
def test_train_recovers_from_lost_worker(client, corpus_path, stage):
    killed_pids = []

    @contextmanager
    def kill_worker_on_progress(description, total):
        def advance(amount=1, detail=None):
            if description == stage and not killed_pids:
                address = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
                killed_pids.append(
                    client.run(lambda: psutil.Process().pid, workers=[address])[address]
                )
                psutil.Process(killed_pids[0]).kill()

        yield advance

    client.wait_for_workers(2)
    with use_progress_display(kill_worker_on_progress):
        remote = wordvane.train(corpus_path, "svd", scheduler=client)
    assert killed_pids
    assert remote.matrix.tobytes() == wordvane.train(corpus_path, "svd").matrix.tobytes()


def test_read_corpus_propagates_worker_file_error(client, tmp_path):
    (tmp_path / "bad.txt").write_bytes("привет всем".encode("cp1251"))
    with pytest.raises(wordvane.FileError, match=r"bad\.txt.*encoding="):
        wordvane.read_corpus(tmp_path, encoding="utf-8", scheduler=client)


def test_count_reports_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr("wordvane.execution.dask_executor._CONNECT_TIMEOUT_SECONDS", 1)
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        with pytest.raises(wordvane.ResourceError, match="cannot reach a Dask scheduler"):
            wordvane.count(["a b"], scheduler=f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}")


def test_count_reuses_client_for_same_address(client):
    first, second = (wordvane.count(["a b"], scheduler=client.scheduler.address) for _ in range(2))
    assert first.blocks[0].future.client is second.blocks[0].future.client


def test_select_keeps_documents_on_workers(client):
    frame = {"text": make_topic_lines(3000, 32), "n": range(3000)}
    remote, local = (
        wordvane.read_corpus(frame, column="text", scheduler=scheduler).select(
            [7, 2999, 7, 1], n=range(5, 3000)
        )
        for scheduler in (client, None)
    )
    assert isinstance(remote.partitions[0].text, RemoteBlock)
    assert (list(remote), list(remote.texts())) == (list(local), list(local.texts()))
    assert remote.documents.table() == local.documents.table()
