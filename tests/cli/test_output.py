import errno
import os
import re
from pathlib import Path

import pytest

import wordvane
from wordvane.cli.output import check_output, save_result


@pytest.mark.parametrize(
    "command_line",
    [
        "text-vectors model list.csv --column word -o list.csv",
        "project model --words list.csv -o list.csv",
        "clusters model --words list.csv -o list.csv",
        "compare model model --words list.csv -o list.csv",
        "align model model --pairs list.csv -o list.csv",
        "align other model -o model",
        "remove-direction model cat:dog --keep list.csv -o list.csv",
        "convert model list.csv --words list.csv",
    ],
)
def test_commands_reject_input_as_output(
    run_command, subword_model_path, monkeypatch, command_line
):
    monkeypatch.chdir(subword_model_path.parent)
    list_path, model_bytes = (
        subword_model_path.with_name("list.csv"),
        subword_model_path.read_bytes(),
    )
    list_path.write_bytes(content := b"word,note\ncat,a\ndog,b\nfox,c\n")
    assert "also an input" in run_command(*command_line.split()).err
    assert (list_path.read_bytes(), subword_model_path.read_bytes()) == (content, model_bytes)


@pytest.mark.parametrize("kind", ["vectors", "corpus", "counts"])
@pytest.mark.parametrize("name", ["m.safetensors.gz", "m.pkl", "gone/m", "input"])
def test_check_output_rejects_invalid_path(tmp_path, kind, name):
    with pytest.raises(wordvane.WordvaneError):
        check_output(tmp_path / name, kind, [str(tmp_path / "input")])


def test_save_result_falls_back_to_native_format(tmp_path, assert_vectors_equal):
    vectors = wordvane.Vectors(["new york"], [[1, 2]])
    with pytest.raises(wordvane.FileError, match=r"'new york'.*saved as") as exc_info:
        save_result(vectors, tmp_path / "m.txt")
    [fallback_path] = tmp_path.iterdir()
    assert str(exc_info.value).endswith(str(fallback_path))
    assert_vectors_equal(wordvane.load(fallback_path), vectors)
    assert os.name == "nt" or fallback_path.stat().st_mode & 0o777 == 0o600


def test_save_result_falls_back_when_replace_fails(
    tmp_path, analogy_vectors, assert_vectors_equal, monkeypatch
):
    def raise_access_denied(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    (tmp_path / "m.bin").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", raise_access_denied)
    with pytest.raises(wordvane.FileError, match="Access is denied") as exc_info:
        save_result(analogy_vectors, tmp_path / "m.bin")
    assert_vectors_equal(
        wordvane.load(re.search("kept as (.*)", str(exc_info.value))[1]), analogy_vectors
    )
    assert (tmp_path / "m.bin").read_bytes() == b"old" and len(list(tmp_path.iterdir())) == 2
