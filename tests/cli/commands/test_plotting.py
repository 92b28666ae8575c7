"""Each command writes the same file as the equivalent Python call."""

from pathlib import Path

import numpy as np
import pytest

import wordvane


@pytest.fixture
def vectors():
    words = ["king", "queen", "man", "woman", "oil", "gas", *(f"w{i}" for i in range(54))]
    return wordvane.Vectors(words, np.random.default_rng(0).normal(size=(60, 8)))


@pytest.fixture(autouse=True)
def input_files(vectors):
    for name in ("old", "new"):
        wordvane.save(vectors, f"{name}.safetensors")
    wordvane.count(wordvane.read_corpus(LINES)).save("counts.safetensors")
    Path("fuel.txt").write_bytes(b"\xef\xbb\xbfoil\r\ngas\r\n")
    Path("pairs.csv").write_text("king,queen\n", encoding="utf-8")
    Path("set.txt").write_text(QUESTIONS, encoding="utf-8")


CALLS = {
    "plot old.safetensors man --groups r=king,queen --groups f=fuel.txt --title T": (
        lambda vectors, path: wordvane.plot(
            wordvane.project(vectors, ["man", "king", "queen", "oil", "gas"]),
            path,
            groups={"r": ["king", "queen"], "f": ["oil", "gas"]},
            title="T",
        )
    ),
    "plot old.safetensors --within 9 --clusters 2 --dimensions 3": lambda vectors, path: (
        wordvane.plot(
            wordvane.project(vectors, vectors.words[:9], dimensions=3),
            path,
            groups={
                cluster.name: cluster.words
                for cluster in wordvane.clusters(vectors, vectors.words[:9], groups=2)
            },
        )
    ),
    "plot old.safetensors --axes man:woman --labels fuel.txt": lambda vectors, path: wordvane.plot(
        wordvane.project(vectors, axes=[("man", "woman")]), path, labels=["oil", "gas"]
    ),
    "plot-neighbors old.safetensors --words fuel.txt -n 3": lambda vectors, path: (
        wordvane.plot_neighbors(vectors, ["oil", "gas"], path, topn=3)
    ),
    "plot-analogies old.safetensors man:woman --pairs pairs.csv": lambda vectors, path: (
        wordvane.plot_analogies(vectors, {"man": "woman", "king": "queen"}, path)
    ),
    "plot-heatmap old.safetensors oil gas": lambda vectors, path: wordvane.plot_heatmap(
        vectors, ["oil", "gas"], path
    ),
    "plot-heatmap counts.safetensors": lambda vectors, path: wordvane.plot_heatmap(
        wordvane.count(wordvane.read_corpus(LINES)), path=path
    ),
    "plot-variance old.safetensors --dimensions 4": lambda vectors, path: wordvane.plot_variance(
        vectors, path, dimensions=4
    ),
    "plot-sections old.safetensors new.safetensors --questions set.txt": lambda vectors, path: (
        wordvane.plot_sections(
            dict.fromkeys(["old", "new"], wordvane.evaluate(vectors, "set.txt")), path
        )
    ),
    "plot-drift old.safetensors new.safetensors oil": lambda vectors, path: wordvane.plot_drift(
        {"old": vectors, "new": vectors}, "oil", path
    ),
}


LINES = ["all that glitters is not gold", "all is well that ends well"]


QUESTIONS = ": a\nman woman king queen\n: b\nw1 w2 w3 w4\n"


@pytest.mark.parametrize("command_line", CALLS)
def test_command_matches_function(run_command, vectors, command_line):
    result = run_command(*command_line.split(), "-o", "command.svg")
    assert (result.status, result.out, result.err) == (0, "", "")
    CALLS[command_line](vectors, "call.svg")
    assert Path("command.svg").read_bytes() == Path("call.svg").read_bytes()


def test_plot_warns_once_on_unknown_word(run_command):
    result = run_command("plot", "old.safetensors", "oil", "zzz", "gas", "-o", "a.png")
    assert result.status == 0
    [note] = result.err.splitlines()
    assert "zzz" in note


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("plot absent.bin oil -o old.safetensors", "must end in .png"),
        ("plot old.safetensors kingg -o a.png", "did you mean 'king'"),
        ("plot old.safetensors --groups oil,gas -o a.png", "--groups must be NAME=WORD"),
        (
            "plot old.safetensors --groups a=oil --clusters 2 -o a.png",
            "--groups cannot be combined with --clusters",
        ),
        ("plot old.safetensors --dimensions 4 -o a.png", "from 1 to 3"),
        ("plot-neighbors old.safetensors -o a.png", "words is empty"),
        ("plot-analogies old.safetensors man woman -o a.png", "not a pair"),
        ("plot-drift old.safetensors oil -o a.png", "two or more models"),
    ],
)
def test_plot_error_is_one_line(run_command, command_line, message):
    result = run_command(*command_line.split())
    [error] = result.err.splitlines()
    assert result.status == 1
    assert message in error
    assert not Path("a.png").exists()
