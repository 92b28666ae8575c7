"""Pretrained models, downloaded from a mock hub on the loopback interface."""

import functools
import hashlib
import http.server
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import wordvane
from wordvane.formats.registry import MODELS


def make_hub_handler(directory, requests):
    class HubHandler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            path = self.path.split("?")[0].strip("/")
            if path.startswith("api/models/"):
                files = directory.joinpath(*path.split("/")[2:4]).iterdir()
                entries = [{"type": "file", "path": f.name, "size": 1, "oid": "0"} for f in files]
                content = json.dumps(entries).encode()
            else:
                owner, name, _, _, file = path.split("/", 4)
                stored_path = directory / owner / name / file
                content = stored_path.read_bytes() if stored_path.is_file() else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            if not content:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    return HubHandler


@pytest.fixture
def run_with_hub(tmp_path, serve_http):
    """Run the command in a subprocess, because the hub client reads its endpoint on import."""
    requests = []
    with serve_http(make_hub_handler(tmp_path, requests)) as url:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "cache")}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}

        def run_json_command(*arguments, **extra_environment):
            command_line = [sys.executable, "-m", "wordvane", *arguments, "--json"]
            result = subprocess.run(
                command_line,
                env=environment | extra_environment,
                capture_output=True,
                encoding="utf-8",
            )
            return json.loads(result.stdout) if result.returncode == 0 else result.stderr

        run_json_command.requests = requests
        yield run_json_command


def test_load_pretrained_model_converts_once(
    tmp_path, run_with_hub, small_vectors, assert_vectors_equal
):
    name, directory = "glove-wiki-gigaword-50", tmp_path / "fse" / "glove-wiki-gigaword-50"
    directory.mkdir(parents=True)
    reference = pytest.importorskip("gensim").models.KeyedVectors(small_vectors.dimensions)
    reference.add_vectors(list(small_vectors), small_vectors.matrix)
    reference.save(str(directory / f"{name}.model"), separately=["vectors"])
    assert run_with_hub("info", name)["format"] == "native"
    run_with_hub.requests.clear()
    run_with_hub("convert", name, str(tmp_path / "out"))
    assert_vectors_equal(wordvane.load(tmp_path / "out"), small_vectors)
    assert run_with_hub.requests == []
    assert [model["name"] for model in run_with_hub("models") if model["cached"]] == [name]
    assert run_with_hub("info", f"hf:fse/{name}", "--limit", "2")["first_words"] == ["the", "king"]


def test_load_zip_member_from_hub(tmp_path, run_with_hub):
    (directory := tmp_path / "stanfordnlp" / "glove").mkdir(parents=True)
    with zipfile.ZipFile(directory / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.1d.txt", "a 1.0\n")
        archive.writestr("glove.6B.2d.txt", "a 1.0 2.0\n")
    address = "hf:stanfordnlp/glove/glove.6B.zip"
    assert "glove.6B.1d.txt, glove.6B.2d.txt" in run_with_hub("info", address)
    assert run_with_hub("info", address, "--member", "glove.6B.2d.txt")["dimensions"] == 2
    assert "no such file" in run_with_hub("info", "hf:stanfordnlp/glove/missing.zip")


def test_load_revision_then_offline(tmp_path, run_with_hub):
    (directory := tmp_path / "owner" / "repo").mkdir(parents=True)
    (directory / "words.vec").write_bytes(b"a 1.0 2.0\nb 3.0 4.0\n")
    assert run_with_hub("info", "hf:owner/repo@v2", "--limit", "1")["words"] == 1
    assert all("/v2" in path for path in run_with_hub.requests)
    run_with_hub.requests.clear()
    assert run_with_hub("info", "hf:owner/repo@v2", HF_HUB_OFFLINE="1")["words"] == 2
    assert "not cached" in run_with_hub("info", "hf:owner/repo@v3/words.vec", HF_HUB_OFFLINE="1")
    assert run_with_hub.requests == []


def test_load_pretrained_model_from_url(
    tmp_path, serve_http, small_vectors, assert_vectors_equal, monkeypatch
):
    name = "word2vec-ruscorpora-300"
    assert MODELS[name].source.endswith(f"/{name}/{name}.gz")
    wordvane.save(small_vectors, tmp_path / "m.gz", format="word2vec-binary")
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path)
    with serve_http(
        functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as url:
        monkeypatch.setitem(MODELS, name, MODELS[name]._replace(source=f"{url}/m.gz"))
        assert_vectors_equal(wordvane.load(name), small_vectors)
    assert_vectors_equal(wordvane.load(name), small_vectors)
    assert [row["name"] for row in wordvane.models().table() if row["cached"]] == [name]


def test_load_rejects_unknown_model_name():
    with pytest.raises(wordvane.FileError, match="a name in wordvane models"):
        wordvane.load("glove-wiki-gigawords-50")
    with pytest.raises(wordvane.SettingError, match="hf:owner/repo"):
        wordvane.load("hf:gpt2")


@pytest.mark.skipif(not os.environ.get("WORDVANE_TEST_DOWNLOADS"), reason="downloads 350 MB")
def test_load_from_real_hub():
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    vectors = wordvane.load("hf:distilbert/distilgpt2")
    with safe_open(hf_hub_download("distilbert/distilgpt2", "model.safetensors"), "numpy") as file:
        assert np.array_equal(vectors.matrix, file.get_tensor("transformer.wte.weight"))
    assert "Ġqueen" in [neighbor.word for neighbor in vectors.most_similar("Ġking")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no poll()")
def test_import_limits_hub_timeouts_to_what_poll_accepts():
    program = (
        "import select\n"
        "from wordvane.formats.hub import constants\n"
        "poller = select.poll()\n"
        "poller.register(1, select.POLLOUT)\n"
        "print(len(poller.poll(1000 * constants.HF_HUB_ETAG_TIMEOUT)))"
    )
    environment = os.environ | {"HF_HUB_ETAG_TIMEOUT": "1500000000"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.strip() == "1"
