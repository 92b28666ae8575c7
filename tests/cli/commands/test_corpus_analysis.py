import json

import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings import corpora

TABLE = "talks.csv", "--column", "text"


@pytest.fixture(autouse=True)
def talks_files():
    party, year = np.tile(["=D", "R"], 60), 1950 + np.arange(120) // 3
    text = corpora.generate_documents(
        "split", np.where(party == "R", 0.9, 0.1), np.random.default_rng(0)
    )
    pd.DataFrame({"text": text, "party": party, "year": year}).to_csv("talks.csv", index=False)
    wordvane.save(corpora.make_topic_vectors(), "model")


@pytest.mark.parametrize(
    ("name", "flags", "options", "expected_text"),
    [
        (
            "contrast",
            "--by party --controls year --words split,t0w0x",
            {"by": "party", "controls": ["year"], "words": "split"},
            "\nsplit  1.",
        ),
        (
            "trend",
            "split --by year --bins 1950,1970,1990 --axis t0w0:t1w0 --similar-to t2w0",
            {
                "word": "split",
                "by": "year",
                "bins": [1950, 1970, 1990],
                "axis": ("t0w0", "t1w0"),
                "similar_to": "t2w0",
            },
            "1970–1989  t0w0 → t1w0",
        ),
        (
            "senses",
            "split --by party --groups 2",
            {"word": "split", "by": "party", "groups": 2},
            "  2 (4",
        ),
    ],
)
def test_command_matches_function(run_command, name, flags, options, expected_text):
    arguments = name, *TABLE, *flags.split(), "--vectors", "model"
    expected = getattr(wordvane, name)(
        "talks.csv", column="text", vectors="model", **options
    ).table()
    assert json.loads(run_command(*arguments, "--json", "-o", "out.csv").out) == expected
    assert pd.read_csv("out.csv").shape == (len(expected), len(expected[0]))
    assert expected_text in run_command(*arguments).out


def test_trend_command_takes_terms_and_saves_tests(run_command):
    flags = "--by year --bins 20 --group party --no-subtract-drift --vectors model --tests t.csv"
    measures = "--similar-to", "t0w0", "--similar-to", "one=t1w*"
    result = run_command("trend", *TABLE, "all=spl*", *flags.split(), *measures)
    tests = pd.read_csv("t.csv")
    assert list(tests.measure.unique()) == ["t0w0", "one"]
    assert list(tests.test[:3]) == ["slope", "slope", "divergence"]
    assert result.out.startswith("all by year: no significant trend")
    assert "all matched 1 form(s): split" in result.err


def test_bootstrap_matches_trained_model(run_command):
    word_lists = ["t0w0,t0w1,t0w2", "t1w0,t1w1,t1w2", "t0w3,t0w4", "t1w3,t1w4"]
    statistics = "--similarity", "t0w0,t1w0", "--neighbors", "split", "--weat", *word_lists
    training = "--method=svd", "--dimensions=4", "--replicates=3", "--min-count=1"
    rows = json.loads(run_command("bootstrap", *TABLE, *statistics, *training, "--json").out)
    model = wordvane.train("talks.csv", "svd", column="text", dimensions=4, min_count=1)
    assert rows[0]["value"] == model.similarity("t0w0", "t1w0")
    assert [row["statistic"] for row in rows[1:-1]] == [
        f"near split: {w}" for w, _ in model.most_similar("split")
    ]
    assert (
        rows[-1]["value"]
        == wordvane.weat(model, *(words.split(",") for words in word_lists)).effect_size
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("contrast --by party -o talks.csv", "talks.csv"),
        ("contrast --by party --cluster party", "--min-documents 5"),
        ("trend split --by year --bins decades", "--bins decades is not a width"),
        ("senses split --bins 10", "--by"),
        ("bootstrap", "--similarity, --neighbors or --weat"),
    ],
)
def test_command_error_is_one_line(run_command, flags, message):
    name, *arguments = flags.split()
    result = run_command(name, *TABLE, *arguments)
    assert (result.status, result.out) == (1, "")
    assert message in result.err.splitlines()[-1]
