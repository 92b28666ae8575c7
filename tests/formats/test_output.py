"""Saving never leaves a partial or misleading file."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import wordvane


@pytest.mark.parametrize("name", ["m.kv", "m.model", "m.ftz", "m.PKL", "m.npy", "m.kv.gz"])
def test_save_rejects_extension_of_another_program(
    tmp_path, small_vectors, assert_vectors_equal, name
):
    with pytest.raises(wordvane.SettingError, match=r"\.safetensors"):
        wordvane.save(small_vectors, tmp_path / name)
    assert not list(tmp_path.iterdir())
    wordvane.save(small_vectors, tmp_path / "explicit.kv", format="native")
    assert_vectors_equal(wordvane.load(tmp_path / "explicit.kv"), small_vectors)


def test_save_keeps_old_file_when_killed(tmp_path):
    (tmp_path / "m.txt").write_bytes(b"old")
    code = (
        "import os, sys, wordvane; os.fsync = lambda _: (print(flush=True), input()); "
        "wordvane.save(wordvane.Vectors(['a'], [[1]]), sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "m.txt"], **pipes) as process:
        assert process.stdout.readline()
        process.kill()
    assert (tmp_path / "m.txt").read_bytes() == b"old"


@pytest.mark.skipif(sys.platform == "win32", reason="SIGTERM cannot be caught on Windows")
def test_atomic_write_removes_partial_files_on_sigterm(tmp_path):
    code = (
        "import os, sys; from wordvane.io.atomic import atomic_write\n"
        "with atomic_write(sys.argv[1] + '/a'), atomic_write(sys.argv[1] + '/b'):\n"
        "    os.kill(os.getpid(), 15)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_save_zstd_checksum_detects_bit_flips(tmp_path, assert_vectors_equal):
    rng = np.random.default_rng(0)
    vectors = wordvane.Vectors(map(str, range(100)), rng.normal(size=(100, 8)))
    wordvane.save(vectors, path := tmp_path / "m.bin.zst")
    content = path.read_bytes()
    for bit in rng.integers(8 * 6, 8 * len(content), 60):  # skip the frame header
        corrupted = bytearray(content)
        corrupted[bit // 8] ^= 1 << bit % 8
        path.write_bytes(corrupted)
        with pytest.raises(wordvane.FileError):
            wordvane.load(path)
