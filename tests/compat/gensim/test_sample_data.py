"""gensim's sample files come from an installed gensim, or from one verified download."""

import hashlib
import http.server
import importlib
from pathlib import Path

import pytest

import wordvane
from wordvane.compat import gensim
from wordvane.compat.gensim import _sample_data, downloader
from wordvane.compat.gensim.test.utils import datapath

CONTENT = b"one document\n"


@pytest.fixture
def requested_paths(tmp_path, monkeypatch, serve_http):
    """Hide any installed gensim and serve the Lee files locally. The value lists the requests."""
    paths = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path)

        def log_message(self, *arguments):
            paths.append(self.path)

    for name in ("lee.cor", "lee_background.cor"):
        (tmp_path / name).write_bytes(CONTENT)
        checksum = hashlib.sha256(CONTENT).hexdigest()
        monkeypatch.setitem(_sample_data.SHA256_BY_FILE_NAME, name, checksum)
    monkeypatch.setattr(_sample_data, "PathFinder", importlib.machinery.BuiltinImporter)
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "cache"))
    with serve_http(Handler) as url:
        monkeypatch.setattr(_sample_data, "DOWNLOAD_BASE_URL", url)
        yield paths


def test_datapath_uses_installed_gensim(original, requested_paths, monkeypatch):
    monkeypatch.setattr(_sample_data, "PathFinder", importlib.machinery.PathFinder)
    assert gensim.__path__[0] == original.__path__[0]
    for name in ("questions-words.txt", "simlex999.txt", "wordsim353.tsv"):
        checksum = hashlib.sha256(Path(datapath(name)).read_bytes()).hexdigest()
        assert checksum == _sample_data.SHA256_BY_FILE_NAME[name]
    assert requested_paths == []


def test_datapath_downloads_once(requested_paths):
    assert Path(datapath("lee.cor")).read_bytes() == CONTENT
    requested_paths.clear()
    assert Path(datapath("lee.cor")).read_bytes() == CONTENT
    assert requested_paths == []


def test_datapath_does_not_request_unknown_name(requested_paths):
    assert Path(datapath("my_model")).parent.is_dir()
    assert requested_paths == []


def test_datapath_rejects_wrong_checksum(requested_paths, tmp_path):
    (tmp_path / "lee.cor").write_bytes(b"altered")
    with pytest.raises(OSError, match="checksum"):
        datapath("lee.cor")
    assert not list((tmp_path / "cache").rglob("lee.cor"))


def test_datapath_failed_download_names_destination(requested_paths):
    with pytest.raises(OSError, match=r"copy gensim's simlex999\.txt to .*cache"):
        datapath("simlex999.txt")


def test_package_path_downloads_only_when_indexed(requested_paths):
    assert list(gensim.__path__) == [str(Path(gensim.__file__).parent)]
    assert requested_paths == []
    assert Path(gensim.__path__[0], "test", "test_data", "lee.cor").read_bytes() == CONTENT


def test_package_path_warns_if_download_fails(requested_paths, tmp_path):
    (tmp_path / "lee.cor").unlink()
    with pytest.warns(wordvane.WordvaneWarning, match="offline"):
        assert Path(gensim.__path__[0]).is_dir()
