import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings.corpora import make_topic_vectors
from benchmarks.measures import generate_scaled_texts

TABLE = "talks.csv --column text"
AXIS = wordvane.Axis(["t0w0", "t0w1"], ["t1w0", "t1w1"])
AXIS_ARGUMENT = "t0w0,t0w1:t1w0,t1w1"


@pytest.fixture(autouse=True)
def talks_files():
    text = generate_scaled_texts(np.tile([0.2, 0.8], 12), np.random.default_rng(0))
    fields = {"party": [*"ab"] * 12, "year": 2000 + np.arange(24) // 8}
    pd.DataFrame({"text": text} | fields).to_csv("talks.csv", index=False)
    wordvane.save(make_topic_vectors(), "model")


@pytest.mark.parametrize(
    ("command", "call_function", "expected_text"),
    [
        (
            f"compute-keyness {TABLE} --by party --cluster none",
            lambda: wordvane.compute_keyness("talks.csv", "party", column="text", cluster=False),
            "are keywords by party",
        ),
        (
            f"compute-frequencies {TABLE} first=t0w* --by year --group party --per 100",
            lambda: wordvane.compute_frequencies(
                "talks.csv", {"first": "t0w*"}, "year", group="party", per=100, column="text"
            ),
            "first  2002    b",
        ),
        (
            f"score-documents {TABLE} --axis {AXIS_ARGUMENT} --vectors model --by party",
            lambda: wordvane.score_documents("talks.csv", AXIS, "model", "party", column="text"),
            "High scores for t0w0, t0w1 → t1w0, t1w1",
        ),
        (
            f"evaluate-axis model {AXIS_ARGUMENT}",
            lambda: wordvane.evaluate_axis(wordvane.load("model"), AXIS),
            "agreement between pairs",
        ),
        (
            f"rank-words model {AXIS_ARGUMENT} -n 2",
            lambda: wordvane.rank_words(wordvane.load("model"), AXIS, topn=2),
            "high",
        ),
    ],
)
def test_command_matches_function(run_command, command, call_function, expected_text):
    expected = call_function().table()
    actual = json.loads(run_command(*command.split(), "--json", "-o", "out.csv").out)
    assert (actual["scores"] if isinstance(actual, dict) else actual) == expected
    assert pd.read_csv("out.csv").shape == (len(expected), len(expected[0]))
    assert expected_text in run_command(*command.split()).out


@pytest.mark.parametrize(
    "command",
    [
        f"plot-keyness {TABLE} --by party",
        f"plot-frequencies {TABLE} t0w0,t1w0 --by party",
        f"plot-scores {TABLE} --terms t0w0 --vectors model --by year",
        f"plot-axis model {AXIS_ARGUMENT}",
        f"plot-axis model {AXIS_ARGUMENT} --seeds",
    ],
)
def test_plot_command_writes_figure(run_command, command):
    assert run_command(*command.split(), "-o", "out.svg", "--title", "Custom").status == 0
    assert ">Custom<" in Path("out.svg").read_text(encoding="utf-8")


def test_score_documents_saves_group_means(run_command):
    command = f"score-documents {TABLE} --axis {AXIS_ARGUMENT} --vectors model --means means.csv"
    assert "--means requires --by" in run_command(*command.split()).err
    run_command(*command.split(), "--by", "party")
    expected = wordvane.score_documents("talks.csv", AXIS, "model", "party", column="text").means
    assert list(pd.read_csv("means.csv").score) == pytest.approx([row.score for row in expected])
