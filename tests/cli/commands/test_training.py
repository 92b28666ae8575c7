import io
import json
from pathlib import Path

import pytest

import wordvane
from wordvane import read_corpus


def test_commands_check_output_early_and_save_fallback(run_command, monkeypatch):
    for name in "train", "count", "encode":
        assert "m.kv" in run_command(name, "missing.txt", "-o", "m.kv").err
    Path("t.txt").write_text("a b", encoding="utf-8")
    monkeypatch.setattr("wordvane.cli.corpus_arguments.check_writable", lambda path, *_: Path(path))
    monkeypatch.setattr("wordvane.cli.output.check_writable", lambda *_: None)
    stderr = run_command("encode", "t.txt", "-o", "missing/c.safetensors").err
    assert list(read_corpus(stderr.split("saved as ")[1].strip())) == [["a", "b"]]


def test_train_same_from_text_corpus_and_counts(run_command, trained_model_directory):
    assert run_command("encode", "text.txt", "-o", "corpus").status == 0
    assert run_command("count", "corpus", "-o", "counts", "--weighting", "linear").status == 0
    expected = wordvane.train("text.txt", "svd", dimensions=8, window=5, weighting="linear").matrix
    for source in "text.txt", "corpus", "counts":
        options = ["--method=svd", "--dimensions=8", "--window=5", "--weighting=linear", "--json"]
        assert json.loads(run_command("train", source, "-o", "new", *options).out)["words"] == 200
        assert wordvane.load("new").matrix.tobytes() == expected.tobytes()
    run_command("count", "counts", "counts", "-o", "twice")
    assert wordvane.load_counts("twice").matrix.sum() == pytest.approx(
        2 * wordvane.load_counts("counts").matrix.sum()
    )


def test_demo_prints_neighbors_and_writes_image(run_command, trained_model_directory):
    result = json.loads(run_command("demo", "--json").out)
    assert "lock" in [neighbor["word"] for neighbor in result["neighbors"]["thread"]]
    assert (trained_model_directory / result["picture"]).read_bytes().startswith(b"\x89PNG")


def test_encode_from_stdin(run_command, trained_model_directory, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a b\nb c\n"), encoding="utf-8"))
    assert run_command("encode", "-", "-o", "corpus").status == 0
    assert list(wordvane.read_corpus("corpus")) == [["a", "b"], ["b", "c"]]


def test_encode_with_field_options(run_command, tmp_path):
    source, output = tmp_path / "survey.csv", tmp_path / "corpus"
    source.write_text("text,day,age,id\na,01/02/2020,20.5,1\nb,01/03/2020,31,2\n", encoding="utf-8")
    arguments = ["encode", source, "--column", "text", "-o", output, "--where", "day=2020-02.."]
    assert "--field-types day=%d/%m/%Y" in run_command(*arguments).err
    arguments += ["--field-types", "day=%d/%m/%Y", "--where", "age=20..30"]
    assert (
        "day (datetime), age (number)." in run_command(*arguments, "--keep-fields", "day,age").err
    )
    assert wordvane.read_corpus(output).documents.rows([-1]) == [{"day": "2020-02-01", "age": 20.5}]
