import numpy as np
import pandas as pd
import pytest

import wordvane


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    words = ["tax", "taxes", "asylum seekers", *(f"w{index}" for index in range(30))]
    return pd.DataFrame(
        {
            "text": [" ".join(rng.choice(words, rng.integers(20, 80))) for _ in range(48)],
            "date": pd.date_range("2020-01-01", periods=48, freq="MS"),
            "party": ["a", "b"] * 24,
        }
    )


def test_compute_frequencies_matches_regular_expression_counts(frame):
    terms = {"topic": ["tax*", "asylum seeker*"], "other": "w1"}
    result = wordvane.compute_frequencies(
        frame, terms, "date", group="party", bins="year", column="text"
    )
    keys = [frame.party, frame.date.dt.year]
    uses = frame.text.str.count("tax|asylum seekers").groupby(keys).sum()
    tokens = frame.text.str.split().str.len().groupby(keys).sum()
    table = pd.DataFrame(result.table()).query("term == 'topic'")
    np.testing.assert_allclose(table.rate, uses / tokens * 10_000)
    assert list(table.period) == ["2020", "2021", "2022", "2023"] * 2
    assert set(table.documents) == {6}
    assert ((table.low < table.rate) & (table.rate < table.high)).all()
    assert set(result.matches["topic"]) == {"tax", "taxes", "asylum seekers"}


def test_compute_frequencies_counts_copies_once(frame):
    copied = pd.concat([frame, *[frame[:1]] * 20])
    original, actual = (
        wordvane.compute_frequencies(source, "tax", column="text").rows[0]
        for source in (frame, copied)
    )
    assert actual[3:8] == pytest.approx(original[3:8])


def test_compute_frequencies_reports_zero_and_missing_intervals():
    frame = pd.DataFrame({"text": ["tax cut", "a b", "c d", "e f"], "party": [*"abbb"]})
    result = wordvane.compute_frequencies(frame, "tax", "party", per=100, column="text")
    assert [(row.rate, row.low) for row in result.rows] == [(50, None), (0, 0)]
    assert "no interval" in result.summary


def test_compute_frequencies_rejects_unknown_term(frame):
    with pytest.raises(wordvane.UnknownWordError, match="absent"):
        wordvane.compute_frequencies(frame, "absent", column="text")
