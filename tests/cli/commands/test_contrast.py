import json

import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings import corpora

TABLE = "talks.csv", "--column", "text"


@pytest.fixture(autouse=True)
def talks_file():
    """Documents by 4 speakers, who each use `split` with a topic of their own."""
    rng = np.random.default_rng(0)
    text = [
        document
        for speaker in range(4)
        for document in corpora.generate_documents("split", np.zeros(30), rng, speaker)
    ]
    speakers = np.arange(120) // 30
    fields = {"speaker": speakers, "party": speakers // 2, "coin": rng.integers(2, size=120)}
    pd.DataFrame({"text": text} | fields).to_csv("talks.csv", index=False)


def test_contrast_reports_too_few_clusters(run_command):
    error = run_command("contrast", *TABLE, "--by", "party").err
    assert "'speaker'" in error.splitlines()[-1]
    assert error.rstrip().endswith("--cluster none")
    output = run_command("contrast", *TABLE, "--by=party", "--cluster=none", "--words=spl*").out
    assert "q < 0.05 for 1 of 1 words" in output
    assert "\nspl*  " in output


def test_contrast_prints_no_words_without_discovery(run_command):
    [line] = run_command("contrast", *TABLE, "--by", "coin").out.splitlines()
    assert "no significant difference" in line


def test_contrast_accepts_quoted_control(run_command):
    pd.read_csv("talks.csv").rename(columns={"party": "a, b"}).to_csv("talks.csv", index=False)
    arguments = "--by=coin", "--words=split", "--controls", '"a, b"', "--json"
    [row] = json.loads(run_command("contrast", *TABLE, *arguments).out)
    expected = wordvane.contrast("talks.csv", "coin", "split", ["a, b"], column="text")
    assert row["p"] == expected["split"].p


def test_bootstrap_pools_terms(run_command):
    training = "--method=svd", "--dimensions=4", "--replicates=2", "--min-count=1"
    statistic = "--similarity", "first=t0w1*;second=split"
    [row] = json.loads(run_command("bootstrap", *TABLE, *statistic, *training, "--json").out)
    model = wordvane.train("talks.csv", "svd", column="text", dimensions=4, min_count=1)
    matrix = model[[word for word in model.words if word.startswith("t0w1")]]
    mean = (matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).mean(axis=0)
    expected = mean @ model["split"] / np.linalg.norm(mean) / np.linalg.norm(model["split"])
    assert (row["statistic"], row["value"]) == ("first ~ second", pytest.approx(expected, abs=1e-5))
