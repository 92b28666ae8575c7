import functools
import re
import subprocess
import sys

import pytest

import wordvane
from wordvane.cli.registry import COMMANDS
from wordvane.exceptions import Option
from wordvane.utils.progress import warn


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("neighbors model nosuchword", "not in the vocabulary"),
        ("neighbors missing word", "missing"),
        ("train text.txt", "--output"),
        ("train text.txt -o no/directory", "does not exist"),
        ("train text.txt -o text.txt", "would be overwritten"),
        ("train . -o text.txt", "would be overwritten"),
        ("encode data/wiki -o new", "not a file"),
        ("encode text.txt missing -o new", "not a file"),
        ("train text.txt -o new --dimensions many", "--dimensions"),
        ("train text.txt -o new --method svd --epochs 3", "does not apply"),
        ("train text.txt -o new --memory 10MB", "needs"),
        ("train model -o new", "contains vectors"),
        ("nonsense", "No such command"),
    ],
)
def test_main_error_is_one_line(run_command, trained_model_directory, arguments, message):
    result = run_command(*arguments.split())
    assert result.status != 0 and result.out == ""
    [line] = result.err.splitlines()
    assert message in line


def test_help_lists_each_command_once(run_command):
    lines = run_command("--help").out.splitlines()
    command_names = [line.split()[0] for line in lines if re.match(r"  [a-z]", line)]
    assert sorted(command_names) == sorted(COMMANDS)
    assert lines[lines.index("Start here:") + 1].split()[0] == "train"


@pytest.mark.parametrize(
    ("name", "option", "expected_keyword", "expected_flag"),
    [
        ("train", Option("min_count", 1), "min_count=1", "--min-count 1"),
        ("train", Option("freeze", True), "freeze=True", "--freeze"),
        ("info", Option("format", "glove"), "format='glove'", "--format glove"),
        ("neighbors", Option("format"), "format=", "wordvane convert --source-format"),
    ],
)
def test_main_formats_options_as_flags(
    run_command, monkeypatch, name, option, expected_keyword, expected_flag
):
    @functools.wraps(COMMANDS[name])
    def raise_with_option(**_):
        warn("try ", option)
        raise wordvane.FileError("'--format' is odd; try ", option)

    monkeypatch.setitem(COMMANDS, name, raise_with_option)
    arguments = {"train": "x -o y", "info": "x", "neighbors": "x y"}[name].split()
    assert run_command(name, *arguments).err.splitlines() == [
        f"note: try {expected_flag}",
        f"wordvane: '--format' is odd; try {expected_flag}",
    ]
    assert str(wordvane.FileError("try ", option)) == f"try {expected_keyword}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "missing.txt"], "no such file"),
        (["evaluate", "--rule", "sum"], "add, raw, mul"),
        (["project", "--axes", "man"], "not an axis"),
        (["project", "-o", "analogy.safetensors"], ".csv or .tsv"),
        (["rank-words", "man:womn"], "did you mean 'woman'"),
        (["weat", "typo.txt", "a,b", "c", "d"], "no such file"),
        (["clusters", "--groups", "0"], "groups must be"),
    ],
)
def test_main_model_command_error_is_one_line(run_command, model_path, arguments, message):
    result = run_command(arguments[0], model_path, *arguments[1:])
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err


@pytest.mark.parametrize("name", COMMANDS)
def test_help_of_each_command(run_command, name):
    result = run_command(name, "--help")
    assert result.status == 0
    assert result.out.startswith(f"Usage: wordvane {name}")


def test_help_does_not_import_numpy():
    program = (
        "import atexit, sys; from wordvane.cli.main import main; "
        "atexit.register(lambda: print('numpy' in sys.modules)); main(['--help'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("False\n")
