import queue
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

import wordvane
from tests.explorer.servers import create_client, start_explorer


def test_explore_listens_on_loopback_until_closed(vectors):
    with start_explorer(vectors) as explorer:
        port = urlsplit(explorer.url).port
        addresses = [connection.laddr for connection in psutil.Process().net_connections()]
        assert {address.ip for address in addresses if address.port == port} == {"127.0.0.1"}
        with pytest.raises(wordvane.ResourceError, match=f"port={port}"):
            start_explorer(vectors, port=port)
    with start_explorer(vectors, port=port) as restarted:
        assert restarted.url == explorer.url


def test_explore_opens_browser_on_free_port_if_default_is_in_use(vectors, monkeypatch):
    opened_urls = queue.SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened_urls.put)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        busy_port = listener.getsockname()[1]
        monkeypatch.setattr("wordvane.explorer.server.DEFAULT_PORT", busy_port)
        with start_explorer(vectors, port=None, browser=True) as explorer:
            assert urlsplit(explorer.url).port != busy_port
            assert urlsplit(opened_urls.get(timeout=30)).netloc == urlsplit(explorer.url).netloc
            assert opened_urls.empty()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_explore_command_serves_until_sigint(vectors, tmp_path):
    pytest.importorskip("uvicorn")
    path = tmp_path / "news.safetensors"
    wordvane.save(vectors, path)
    arguments = ["-m", "wordvane", "explore", path, path, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            url = next(word for word in process.stdout.readline().split() if "://" in word)
            with create_client(url) as client:
                models = client.get("api/info").json()["models"]
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 0
    assert models[1] == {"name": "news 2", "words": len(vectors), "dimensions": 16}


def test_explore_command_reports_bad_path_port_and_missing_extra(
    run_command, tmp_path, monkeypatch
):
    pytest.importorskip("uvicorn")
    missing_path = tmp_path / "absent.txt"
    assert "absent.txt" in run_command("explore", missing_path, "--port", 0).err
    assert "port must be" in run_command("explore", missing_path, "--port", 70000).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[explorer]" in run_command("explore", missing_path).err


@pytest.mark.parametrize("arguments", [[], ["model.bin"]])
def test_explore_command_rejects_text_options_without_corpus(run_command, arguments):
    assert "--column requires --corpus" in run_command("explore", *arguments, "--column", "a").err
