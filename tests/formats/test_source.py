"""Model files that are compressed, archived or remote."""

import bz2
import functools
import gzip
import http.server
import io
import lzma
import tarfile
import threading
import zipfile

import fsspec
import pandas as pd
import pyarrow as pa
import pytest

import wordvane
from wordvane.formats.registry import WRITABLE_FILE_FORMATS
from wordvane.io import streams
from wordvane.io.streams import open_input, read_lines


def compress_zip(content, *other_tokens):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("a.txt", "__MACOSX/._a.txt", *other_tokens):
            archive.writestr(name, content if name == "a.txt" else b"b 1.0\n")
    return buffer.getvalue()


COMPRESSORS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    compress_zip,
    lambda data: pa.compress(data, "zstd", asbytes=True),
    lambda data: compress_zip(gzip.compress(data)),
]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_open_input_detects_compression_and_truncation(tmp_path, compress):
    content, path = b"".join(b"%d\n" % i for i in range(30_000)), tmp_path / "file"
    path.write_bytes(compressed := compress(content))
    with open_input(path) as stream:
        assert stream.is_compressed and stream.read() == content
    path.write_bytes(compressed[:-30])
    with pytest.raises(wordvane.FileError, match=r"file.*[Tt]runcated"):
        read_lines(path)


@pytest.mark.parametrize("format", [name for name in WRITABLE_FILE_FORMATS if name != "projector"])
def test_load_every_format_with_every_compression(
    tmp_path, small_vectors, assert_vectors_equal, load_bytes, format
):
    wordvane.save(small_vectors, tmp_path / "plain", format=format)
    for compress in COMPRESSORS:
        assert_vectors_equal(load_bytes(compress((tmp_path / "plain").read_bytes())), small_vectors)


def test_load_zip_with_several_members_requires_member(load_bytes):
    content = compress_zip(b"a 2.0\n", "b.txt")
    with pytest.raises(wordvane.FileError, match=r"member=: a\.txt, b\.txt"):
        load_bytes(content)
    with pytest.raises(wordvane.FileError, match="no member 'c'"):
        load_bytes(content, member="c")
    assert load_bytes(content, member="b.txt").words == ("b",)
    with pytest.raises(wordvane.SettingError, match="not a zip"):
        load_bytes("a 1.0\n", member="b.txt")


def test_read_lines_rejects_tar_archive(tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a"))
    with pytest.raises(wordvane.FileError, match="tar archive"):
        read_lines(tmp_path / "a.tgz")


@pytest.mark.parametrize(
    "name", ["m.txt.gz", "m.bin.zip", "m.safetensors", "m.npz", "m.tsv", "m.parquet"]
)
def test_load_from_url(tmp_path, small_vectors, assert_vectors_equal, serve_http, name):
    wordvane.save(small_vectors, tmp_path / name)
    with serve_http(
        functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as url:
        assert_vectors_equal(wordvane.load(f"{url}/{name}?download=true"), small_vectors)
        with pytest.raises(wordvane.FileError, match=r"missing.*404"):
            wordvane.load(f"{url}/missing")
    fsspec.filesystem("memory").put(f"{tmp_path}/", f"/{tmp_path.name}/", recursive=True)
    assert_vectors_equal(wordvane.load(f"memory://{tmp_path.name}/{name}"), small_vectors)


def test_load_rejects_incomplete_download(serve_http):
    class TruncatingHandler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "100")
            self.end_headers()
            self.wfile.write(b"a 1.0 2.0\n")

    with serve_http(TruncatingHandler) as url, pytest.raises(wordvane.FileError, match=r"m\.txt"):
        wordvane.load(f"{url}/m.txt")


def test_read_lines_times_out_on_idle_connection(serve_http, monkeypatch):
    client_finished = threading.Event()

    class IdleHandler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            client_finished.wait(30)

    monkeypatch.setattr(streams, "_SOCKET_TIMEOUT_SECONDS", 0.3)
    with serve_http(IdleHandler) as url:
        assert streams.get_filesystem(url)[0].client_kwargs["timeout"].total is None
        with pytest.raises(wordvane.FileError, match=r"timed out|Timeout"):
            read_lines(f"{url}/m.txt")
        client_finished.set()


def test_read_lines_respects_proxy_variables(tmp_path, serve_http, monkeypatch):
    class ProxyHandler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(self.path.encode())

    (tmp_path / "a").write_bytes(b"direct")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with serve_http(ProxyHandler) as proxy, serve_http(files) as url:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert read_lines(f"{url}/a") == [f"{url}/a"]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert read_lines(f"{url}/a") == ["direct"]


def test_read_tables_from_server_without_range_requests(tmp_path, serve_http, caplog):
    frame = pd.DataFrame({"word": ["oil", "gas"]})
    frame.to_csv(tmp_path / "c.csv", index=False)
    frame.to_parquet(tmp_path / "c.parquet")
    with serve_http(
        functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as url:
        for name in "c.csv", "c.parquet":
            assert wordvane.read_word_list(f"{url}/{name}?dl=1") == ["oil", "gas"]
            corpus = wordvane.read_corpus(f"{url}/{name}?dl=1", column="word", min_count=1)
            assert list(corpus) == [["oil"], ["gas"]]
    assert not [record for record in caplog.records if record.name.startswith("aiohttp")]


@pytest.mark.parametrize("compress", [*COMPRESSORS, lambda data: compress_zip(compress_zip(data))])
def test_read_lines_rejects_excessive_expansion_ratio(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(streams, "_UNCHECKED_EXPANSION_BYTES", 100_000)
    (tmp_path / "a").write_bytes(compress(b"a\n" * 500_000))
    with pytest.raises(wordvane.FileError, match="over 200 times"):
        read_lines(tmp_path / "a")
    (tmp_path / "a").write_bytes(compress(b"".join(b"%d\n" % n for n in range(50_000))))
    assert len(read_lines(tmp_path / "a")) == 50_000


def test_read_lines_rejects_encrypted_zip(tmp_path):
    data = bytearray(compress_zip(b"a"))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    (tmp_path / "a.zip").write_bytes(data)
    with pytest.raises(wordvane.FileError, match=r"a\.zip is encrypted"):
        read_lines(tmp_path / "a.zip")
