import json

import numpy as np
import pytest

import wordvane
from tests.cli.helpers import read_csv_rows


@pytest.mark.parametrize("table", ['text\ncat\n""\ndog\n\n', "id,text\n1,cat\n\n,\n3,dog\n"])
def test_text_vectors_keeps_blank_rows(run_command, subword_model_path, tmp_path, table):
    (tmp_path / "texts.csv").write_bytes(table.encode())
    result = run_command(
        "text-vectors", subword_model_path, tmp_path / "texts.csv", "--column=text", "--json"
    )
    expected = wordvane.text_vectors(wordvane.load(subword_model_path), ["cat", "dog"]).tolist()
    assert json.loads(result.out) == [expected[0], [0] * 8, expected[1]]


def test_text_vectors_one_row_per_line(run_command, model_path, analogy_vectors, tmp_path):
    (tmp_path / "texts.txt").write_bytes(b"\xef\xbb\xbfThe King\r\n\r\n=man, woman\r\n")
    expected = [analogy_vectors["king"], [0, 0, 0, 0], [1, 0, 0, 0]]
    arguments = "text-vectors", model_path, "texts.txt", "--method=mean", "--no-unit-words"
    np.testing.assert_allclose(np.loadtxt(run_command(*arguments).out.splitlines()), expected)
    np.testing.assert_allclose(json.loads(run_command(*arguments, "--json").out), expected)
    run_command(*arguments, "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), expected)
    run_command(*arguments, "-o", "out.csv")
    assert read_csv_rows("out.csv")[3] == ["'=man, woman", "1.0", "0.0", "0.0", "0.0"]


def test_text_vectors_from_table_column(run_command, model_path, analogy_vectors, tmp_path):
    (tmp_path / "texts.csv").write_text('man;text\n1;"a\nking"\n2;\n3;queen\n', "utf-8")
    result = run_command(
        "text-vectors",
        model_path,
        "texts.csv",
        "--column=text",
        "--method=mean",
        "--no-unit-words",
        "--json",
    )
    np.testing.assert_allclose(
        json.loads(result.out), [analogy_vectors["king"], np.zeros(4), analogy_vectors["queen"]]
    )
    assert "column" in run_command("text-vectors", model_path, "texts.csv").err


def test_wmd_finite_and_infinite_distance(run_command, model_path):
    pytest.importorskip("ot")
    assert run_command("wmd", model_path, "the man", "a king", "--no-unit-words").out == "2.0000\n"
    assert json.loads(run_command("wmd", model_path, "man", "nope", "--json").out) == {
        "distance": None
    }
