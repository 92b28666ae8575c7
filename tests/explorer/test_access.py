import os
import queue
import stat
from urllib.parse import urlsplit

import pytest

import wordvane
from tests.explorer.servers import create_client, start_explorer

access = pytest.importorskip("wordvane.explorer.access")
posix_only = pytest.mark.skipif(os.name == "nt", reason="checks POSIX permissions")


@pytest.fixture
def secret_path(tmp_path, monkeypatch):
    path = tmp_path / "wordvane" / "explorer-secret"
    monkeypatch.setattr(access, "get_secret_path", lambda: path)
    return path


def test_requests_without_the_secret_are_forbidden(url):
    secret = urlsplit(url).path.strip("/")
    with create_client(url.removesuffix(f"{secret}/")) as client:
        for prefix in ("", f"{secret[:-1]}/", f"{secret}0/", "é/"):
            for path in ("", "main.js", "api/info", "api/progress"):
                response = client.get(prefix + path)
                assert response.status_code == 403
                assert secret not in response.text
        assert client.get(f"{secret}/api/info").status_code == 200
        assert client.get(secret).headers["location"] == f"/{secret}/"


def test_browser_is_opened_with_a_single_use_token(vectors, monkeypatch):
    opened_urls = queue.SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened_urls.put)
    with start_explorer(vectors, browser=True) as explorer, create_client(explorer.url) as client:
        launch_url, secret_path = opened_urls.get(timeout=30), urlsplit(explorer.url).path
        assert secret_path.strip("/") not in launch_url
        assert client.get(launch_url).headers["location"] == secret_path
        assert client.get(launch_url).status_code == 403


@posix_only
def test_load_secret_persists_in_a_private_file(secret_path):
    assert access.load_secret() == access.load_secret() == secret_path.read_text("ascii")
    assert stat.S_IMODE(secret_path.stat().st_mode) == 0o600
    assert list(secret_path.parent.iterdir()) == [secret_path]


@posix_only
def test_load_secret_replaces_an_exposed_or_malformed_secret(secret_path):
    exposed_secret = access.load_secret()
    secret_path.chmod(0o644)
    assert access.load_secret() != exposed_secret
    assert stat.S_IMODE(secret_path.stat().st_mode) == 0o600
    secret_path.write_bytes(b"")
    assert len(access.load_secret()) == 32


def test_load_secret_warns_if_it_cannot_be_stored(secret_path):
    secret_path.parent.touch()
    with pytest.warns(wordvane.WordvaneWarning, match="explorer-secret"):
        assert len(access.load_secret()) == 32
