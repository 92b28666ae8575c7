"""A type checker must catch a misspelled option or choice in a user's program."""

import re
import subprocess
import sys

import pytest

VALID_CALLS = [
    'wordvane.train("text.txt", "skipgram", window=5, min_count=2, workers=4)',
    'wordvane.train([["a", "b"]], method="svd", weighting="linear", tokenizer=str.split)',
    'wordvane.read_corpus("text.txt", tokenizer=wordvane.Tokenizer("social"))',
]
# Each call, and the text that mypy's error must contain.
INVALID_CALLS = {
    'wordvane.train("text.txt", windw=5)': "windw",
    'wordvane.train("text.txt", "skipgarm")': "skipgarm",
    'wordvane.train("text.txt", window="5")': "window",
    'wordvane.train("text.txt", "svd", 100)': "Too many",
    'wordvane.count("text.txt", weighting="cubic")': "cubic",
    'wordvane.read_corpus("text.txt", document_per="page")': "page",
}


def test_mypy_rejects_invalid_options(tmp_path):
    pytest.importorskip("mypy")
    lines = ["import wordvane", *VALID_CALLS, *INVALID_CALLS]
    (tmp_path / "program.py").write_text("\n".join(lines), encoding="utf-8")
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", "program.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    matches = re.findall(r"^program\.py:(\d+): error: (.*)", result.stdout, re.MULTILINE)
    errors = {}
    for line_number, message in matches:
        errors.setdefault(lines[int(line_number) - 1], []).append(message)
    assert errors.keys() == INVALID_CALLS.keys(), result.stdout + result.stderr
    for call, expected in INVALID_CALLS.items():
        assert expected in " ".join(errors[call])
