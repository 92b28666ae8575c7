import json

import numpy as np
import pytest

import wordvane
from tests.cli.helpers import read_csv_rows


def test_project_pca_and_axes(run_command, model_path, analogy_vectors, tmp_path):
    (tmp_path / "words.txt").write_text("queen\nnope\n", "utf-8")
    result = run_command("project", model_path, "man", "king", "--words", "words.txt", "--json")
    parsed = json.loads(result.out)
    assert (parsed["words"], parsed["missing"]) == (["man", "king", "queen"], ["nope"])
    np.testing.assert_allclose(
        parsed["coordinates"], wordvane.pca(analogy_vectors[parsed["words"]])
    )
    run_command("project", model_path, "queen", "--axes", "man,king:woman,queen", "-o", "out.csv")
    assert float(read_csv_rows("out.csv")[1][1]) == pytest.approx(1 / np.sqrt(6))


def test_clusters_escapes_formulas_in_csv(run_command, model_path):
    wordvane.save(wordvane.Vectors(["=1+1", "b", "c"], [[1, 0], [0, 1], [0.1, 1]]), model_path)
    parsed = json.loads(
        run_command("clusters", model_path, "--groups=2", "-o", "out.csv", "--json").out
    )
    assert [sorted(cluster["words"]) for cluster in parsed] == [["b", "c"], ["=1+1"]]
    assert read_csv_rows("out.csv")[-1][:3] == ["'=1+1", "2", "'=1+1"]
    assert run_command("clusters", model_path, "--groups=2").out.splitlines()[-1].endswith("=1+1")


def test_compare_and_align_rotated_model(run_command, model_path, make_random_vectors):
    first = make_random_vectors(300)
    matrix = np.array(first.matrix[:, ::-1])
    matrix[7] *= -1
    wordvane.save(first, "a")
    wordvane.save(wordvane.Vectors(first.words, matrix), "b")
    parsed = json.loads(run_command("compare", "a", "b", "-n", 2, "--json", "-o", "out.csv").out)
    assert parsed["shifts"][0]["word"] == read_csv_rows("out.csv")[1][0] == "w7"
    assert parsed["shifts"][0]["distance"] == pytest.approx(2, abs=0.05)
    assert "\nw9  (score" in run_command("compare", "a", "b", "w9").out
    parsed = json.loads(run_command("compare", "a", "b", "w8", "ends=w*99,w9", "--json").out)
    assert parsed["matches"] == {"w8": ["w8"], "ends": ["w99", "w199", "w299", "w9"]}
    assert "300 words" in run_command("align", "a", "b", "-o", "turned").err
    assert wordvane.load("turned").similarity("w9", matrix[9]) > 0.99
