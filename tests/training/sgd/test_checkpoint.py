"""Checkpoints and interruption by signals."""

import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import wordvane
from tests.synthetic import make_topic_lines
from wordvane import FileError, train
from wordvane.training import sgd_trainer
from wordvane.training.sgd import epochs
from wordvane.training.sgd.checkpoint import Checkpoint

SGD_METHODS = ["skipgram", "cbow", "fasttext", "glove"]


@pytest.fixture(scope="module")
def corpus():
    return wordvane.read_corpus(make_topic_lines())


@pytest.mark.parametrize("method", SGD_METHODS)
def test_checkpoint_resumes_mid_epoch_to_identical_result(corpus, method, tmp_path, monkeypatch):
    save_counter, save = itertools.count(), Checkpoint.save

    def save_then_interrupt(self, *arguments):
        save(self, *arguments)
        if next(save_counter) == 12:
            raise KeyboardInterrupt

    monkeypatch.setattr(epochs, "_CHECKPOINT_INTERVAL_SECONDS", -1)
    monkeypatch.setattr(Checkpoint, "save", save_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, method, epochs=3, checkpoint=tmp_path / "run", workers=1)
    monkeypatch.undo()
    reports = []
    resumed = train(corpus, method, epochs=3, checkpoint=tmp_path / "run", callback=reports.append)
    expected = train(corpus, method, epochs=3)
    assert [epoch.number for epoch in reports] == [2, 3]
    assert (resumed.matrix.tobytes(), resumed.metadata) == (
        expected.matrix.tobytes(),
        expected.metadata,
    )


def test_checkpoint_rejects_different_run(corpus, tmp_path, monkeypatch):
    train(corpus, "skipgram", epochs=2, checkpoint=tmp_path / "run")
    with pytest.raises(FileError, match="differs in window"):
        train(corpus, "skipgram", epochs=2, window=3, checkpoint=tmp_path / "run")
    with pytest.raises(FileError, match="differs in text"):
        train(list(corpus)[::-1], "skipgram", epochs=2, checkpoint=tmp_path / "run")
    monkeypatch.setattr(sgd_trainer, "_CHECKPOINT_VERSION", 0)
    with pytest.raises(FileError, match="differs in version"):
        train(corpus, "skipgram", epochs=2, checkpoint=tmp_path / "run")


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_train_command_preserves_output_and_resumes_after_signal(corpus, tmp_path, signal_name):
    corpus.save(tmp_path / "corpus")
    (tmp_path / "model").write_bytes(b"earlier")
    arguments = [
        "train",
        "corpus",
        "-o",
        "model",
        "--method",
        "skipgram",
        "--epochs",
        "150",
        "--checkpoint",
        "run",
    ]
    command = [sys.executable, "-m", "wordvane", *arguments]

    def restore_sigint_handler():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint_handler
    ) as process:
        next(line for line in process.stderr if line.startswith("Epoch"))
        process.send_signal(getattr(signal, signal_name))
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (130, -9)
    assert (tmp_path / "model").read_bytes() == b"earlier"
    assert (
        "Resuming" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    )
    np.testing.assert_array_equal(
        wordvane.load(tmp_path / "model").matrix, train(corpus, "skipgram", epochs=150).matrix
    )
