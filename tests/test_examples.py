"""The scripts in examples/, on small texts with a planted answer and on the real data."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import wordvane

EXAMPLES = Path(__file__).parent.parent / "examples"
RING = [f"w{index}" for index in range(600)]


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    """Run a script in `tmp_path`, and return its printed lines and its variables."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        variables = runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines(), variables

    return run


def write_texts(directory, topics, *, files=1, seed=0):
    """Write, for each topic, files of its words in a random order."""
    rng = np.random.default_rng(seed)
    Path(directory).mkdir(parents=True)
    for index, words in enumerate(topics * files):
        Path(directory, f"{index}.txt").write_text(
            " ".join(rng.choice(words, 200)), encoding="utf-8"
        )


def write_ring(directory, ring, seed):
    """Write lines of words that are adjacent on a ring, so that its index defines a word."""
    rng = np.random.default_rng(seed)
    indices = np.arange(6000)[:, None] + rng.integers(-4, 5, (6000, 8))
    Path(directory).mkdir()
    text = "\n".join(map(" ".join, np.take(ring, indices, mode="wrap")))
    Path(directory, "text.txt").write_text(text, encoding="utf-8")


def is_large_image(name):
    with Image.open(name) as image:
        return image.width > 1000


def test_first_picture_finds_planted_neighbors(run_example):
    write_ring("texts", RING, seed=0)
    lines, _ = run_example("first_picture.py", "texts", "w100", "w300")
    [neighbors] = (line.split()[3:] for line in lines if line.startswith("w100 is like"))
    assert len(neighbors) == 6
    assert set(neighbors) <= set(RING[95:106])
    assert is_large_image("first-picture.png")


def test_compare_meanings_ranks_planted_shift_first(run_example):
    write_ring("one", ["mouse", *RING], seed=0)
    write_ring("two", [*RING[:300], "mouse", *RING[300:]], seed=1)
    _, variables = run_example("compare_meanings.py", "one", "two")
    assert variables["comparison"].shifts[0].word == "mouse"
    assert is_large_image("meanings.png")


def test_sklearn_pipeline_separates_classes(run_example):
    pytest.importorskip("sklearn")
    write_texts("classes/low", [RING[:20]], files=20)
    write_texts("classes/high", [RING[10:30]], files=20, seed=1)
    lines, _ = run_example("sklearn_pipeline.py", "classes")
    assert lines[-1] == "accuracy on 10 unseen texts: 1.000"


def test_reuters_crude_matches_numpy_svd(run_example):
    words = "barrels bpd ecuador energy industry kuwait oil output petroleum venezuela".split()  # noqa: SIM905
    write_texts("reuters/test", [words[:6], words[4:], ["wheat"]])
    Path("reuters/cats.txt").write_text(
        "test/0.txt crude\ntest/1.txt ship crude\ntest/2.txt grain\n", encoding="utf-8"
    )
    wordvane.save(wordvane.Vectors(words, np.random.default_rng(0).random((10, 5))), "model.bin")
    lines, variables = run_example("reuters_crude.py", "reuters", "model.bin")
    assert lines == ["2 files, 12 distinct words"]
    left, values, _ = np.linalg.svd(variables["counts"].matrix.toarray())
    expected = np.abs(left[:, :2] * values[:2])
    np.testing.assert_allclose(
        np.abs(variables["count_vectors"].matrix), expected, rtol=1e-4, atol=1e-3
    )
    assert is_large_image("crude-counts.png")
    assert is_large_image("crude-pretrained.png")


def test_capitals_evaluates_subset(run_example):
    plotted_words = "oil gas petroleum happy sad joyful city town village country continent".split()  # noqa: SIM905
    words = ["athens", "greece", "cairo", "egypt", *plotted_words, "unused"]
    matrix = np.eye(len(words))
    matrix[3] = matrix[1] - matrix[0] + matrix[2]
    wordvane.save(wordvane.Vectors(words, matrix), "model.bin")
    Path("capitals.txt").write_text("Athens Greece Cairo Egypt\n", encoding="utf-8")
    lines, _ = run_example("capitals.py", "model.bin", "capitals.txt")
    assert lines[1:] == ["raw: 1 of 1 right (100.0%)", "add: 1 of 1 right (100.0%)"]
    assert wordvane.load("subset.safetensors").words == tuple(words[:-1])
    assert is_large_image("capitals-pca.png")


def test_capitals_on_google_news(run_example, real_data):
    inputs = real_data / "word_embeddings_subset.p", real_data / "capitals.txt"
    lines, _ = run_example("capitals.py", *inputs)
    assert lines[1:] == ["raw: 4,552 of 4,952 right (91.9%)", "add: 4,522 of 4,952 right (91.3%)"]


def test_reuters_crude_on_real_data(run_example, real_data):
    lines, variables = run_example(
        "reuters_crude.py", real_data / "reuters", real_data / "web-343k.bin"
    )
    assert lines[0].startswith("578 files")
    assert len(variables["sample"]) == 10_000


def test_manifestos_finds_keywords_scale_and_trends(run_example):
    import pandas as pd

    rng = np.random.default_rng(0)
    left = ["equality", "poverty", "workers", "justice", *RING[:100]]
    right = ["enterprise", "choice", "freedom", "competition", *RING[100:200]]
    rows = []
    for year in range(1945, 2006, 4):
        for party, fraction in (("Con", 0.9), ("Lab", 0.1 + (year - 1945) / 150)):
            lines = [rng.choice(right if rng.random() < fraction else left, 12) for _ in range(60)]
            rows.append({"year": year, "party": party, "text": "\n".join(map(" ".join, lines))})
    pd.DataFrame(rows).to_csv("manifestos.csv", index=False)
    _, variables = run_example("manifestos.py", "manifestos.csv")
    assert "poverty" in variables["keyness"].keywords["Lab"]
    assert pd.read_csv("scores.csv").groupby("party").score.mean().idxmax() == "Con"
    assert variables["trends"].slopes[1].low > 0
    assert is_large_image("trends.png")
