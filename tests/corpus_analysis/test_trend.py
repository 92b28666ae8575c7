from functools import partial

import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings import calibration, corpora, trends

AXIS = corpora.TOPIC_WORDS[:2].tolist()


def test_trend_follows_drift_along_axis(corpus, topic_vectors):
    result = wordvane.trend(
        corpus, "Moved", "year", AXIS, similar_to="t0w0", bins=20, vectors=topic_vectors
    )
    assert [period[:2] for period in result.periods[:2]] == [
        ("1940–1959", 1949.5),
        ("1960–1979", 1969.5),
    ]
    axis_estimates, similarities = (
        [p.estimates[measure] for p in result.periods] for measure in result.measures
    )
    assert sorted(axis_estimates) == axis_estimates
    assert axis_estimates[0].high < 0 < axis_estimates[-1].low
    assert similarities[0].low > similarities[-1].high
    for period, topic in ((result.periods[0], "t0"), (result.periods[-1], "t1")):
        assert {neighbor.word.split("w")[0] for neighbor in period.neighbors[:5]} == {topic}
        assert topic in str(period.sentences[0])
    assert pd.DataFrame(result.table()).documents.tolist() == [40, 40, 80, 80, 80, 80, 40, 40]


def test_trend_bins_sparse_years_by_default(corpus, topic_vectors):
    sparse_corpus = corpus.select(np.arange(0, 240, 4))
    binned, unbinned = (
        wordvane.trend(sparse_corpus, "moved", "year", AXIS, bins=b, vectors=topic_vectors)
        for b in (None, 1)
    )
    assert [period.label for period in binned.periods[:2]] == ["1950–1959", "1960–1969"]
    assert (unbinned.periods[0].label, unbinned.table()[0]["low"]) == ("1950", None)


def test_trend_without_measures_lists_neighbors(corpus, topic_vectors):
    rows = wordvane.trend(corpus, "split", "party", vectors=topic_vectors).table()
    assert [(row["period"], row["neighbors"][:2]) for row in rows] == [("D", "t4"), ("R", "t5")]


def test_trend_neighbors_occur_in_their_period(speeches, topic_vectors):
    early = speeches.text.str.replace(r"t8w(\d)\d", r"t8w\1", regex=True)
    corpus = corpora.read_text_column(
        speeches.assign(text=early.where(speeches.year < 1980, speeches.text))
    )
    periods = wordvane.trend(
        corpus, "steady", "year", bins=30, vectors=topic_vectors, topn=30
    ).periods
    late_words = [{n.word for n in p.neighbors} & set(corpora.TOPIC_WORDS[8, 10:]) for p in periods]
    assert list(map(bool, late_words)) == [False, True]


def test_trend_cluster_widens_interval(speeches, topic_vectors):
    corpus = corpora.read_text_column(speeches.assign(era=speeches.year // 10))
    unclustered, clustered = (
        wordvane.trend(corpus, "moved", "party", AXIS, cluster=name, vectors=topic_vectors).table()[
            0
        ]
        for name in (None, "era")
    )
    assert clustered["high"] - clustered["low"] > 2 * (unclustered["high"] - unclustered["low"])


def test_trend_interval_coverage():
    assert calibration.measure_period_coverage(30, 199, 5000) == pytest.approx(
        [0.95, 0.95], abs=0.03
    )


@pytest.fixture(scope="module")
def drifting_corpus():
    """The topic of all words drifts, except that of `fixed`; `own` also has a drift of its own."""
    rng, years = np.random.default_rng(0), np.repeat(np.arange(2000, 2004), 30)
    shared = 0.1 + 0.15 * (years - 2000)
    fractions = {f"common{index}": shared for index in range(8)}
    fractions |= {"fixed": np.zeros(len(years)), "own": 0.02 + 0.32 * (years - 2000)}
    texts = [corpora.generate_documents(word, values, rng) for word, values in fractions.items()]
    frame = pd.DataFrame({"text": map("\n".join, zip(*texts, strict=True)), "year": years})
    return corpora.read_text_column(frame)


def test_trend_subtracts_shared_drift(drifting_corpus, topic_vectors):
    words = ["common0", "common1", "fixed", "own"]
    adjusted, raw = (
        wordvane.trend(
            drifting_corpus, words, "year", AXIS, subtract_drift=flag, vectors=topic_vectors
        )
        for flag in (True, False)
    )
    assert [test.q < 0.05 for test in raw.slopes] == [True, True, False, True]
    assert [test.q < 0.05 for test in adjusted.slopes] == [False, False, False, True]
    table = pd.DataFrame(adjusted.table())
    raw_values = [row["value"] for row in raw.table()]
    np.testing.assert_allclose(table.value + table.shared_drift, raw_values, atol=0.01)
    assert "a significant trend in 1 of 4 tests" in adjusted.summary


def test_trend_says_when_nothing_is_found(corpus, topic_vectors):
    result = wordvane.trend(corpus, "steady", "year", AXIS, bins=10, vectors=topic_vectors)
    assert result.has_finding is False
    assert "no significant trend" in repr(result)
    few = wordvane.trend(corpus.select([0, 90, 200]), "moved", "year", AXIS, vectors=topic_vectors)
    assert (few.has_finding, few.slopes[0].p) == (None, None)
    assert "too few" in few.summary


def test_trend_slope_equals_change_between_two_periods(corpus, topic_vectors):
    result = wordvane.trend(corpus, "moved", "year", AXIS, bins=30, vectors=topic_vectors)
    first, second = (row["value"] for row in result.table())
    assert result.slopes[0].slope == pytest.approx((second - first) / 30)


def test_trend_tests_divergence_of_groups(topic_vectors):
    rng, years, sides = np.random.default_rng(0), np.arange(160) // 40, np.arange(160) % 2
    lines = (
        corpora.generate_documents("apart", 0.05 + 0.3 * years * sides, rng),
        corpora.generate_documents("parallel", 0.1 + 0.2 * years + 0.2 * sides, rng, 4),
    )
    frame = pd.DataFrame({"text": map("\n".join, zip(*lines, strict=True)), "year": 2000 + years})
    corpus = corpora.read_text_column(frame.assign(side=np.array(["a", "b"])[sides]))
    apart, parallel = (
        wordvane.trend(corpus, word, "year", axis.tolist(), group="side", vectors=topic_vectors)
        for word, axis in (
            ("apart", corpora.TOPIC_WORDS[:2]),
            ("parallel", corpora.TOPIC_WORDS[4:6]),
        )
    )
    assert [(test.group, test.p < 0.01) for test in apart.slopes] == [("a", False), ("b", True)]
    assert apart.divergences[0].p < 0.001 < 0.05 < parallel.divergences[0].p
    assert [row["group"] for row in apart.table()] == [*"aaaabbbb"]


def test_trend_controls_remove_composition_change(topic_vectors):
    rng, years = np.random.default_rng(0), np.arange(300) // 100
    is_news = rng.random(300) < 0.1 + 0.4 * years
    text = corpora.generate_documents("word", 0.1 + 0.8 * is_news, rng)
    frame = pd.DataFrame({"text": text, "year": 2000 + years, "news": is_news, "era": years})
    run_trend = partial(
        wordvane.trend, frame, "word", "year", AXIS, column="text", vectors=topic_vectors
    )
    assert run_trend(cluster=False).slopes[0].p < 0.001
    assert run_trend(controls=["news"]).slopes[0].p > 0.05
    with pytest.raises(wordvane.SettingError, match="controls= are collinear"):
        run_trend(controls=["era"])


def test_trend_of_phrase_matches_trend_of_word(speeches, corpus, topic_vectors):
    split = corpora.read_text_column(speeches.assign(text=speeches.text.str.replace("Mov", "Mov ")))
    word, phrase = (
        wordvane.trend(source, term, "party", AXIS, subtract_drift=False, vectors=topic_vectors)
        for source, term in ((corpus, "moved"), (split, {"named": ["mov e*"]}))
    )
    assert phrase.matches == {"named": {"mov ed": word.matches["moved"]["moved"]}}
    assert phrase.periods[0].sentences[0].word == "Mov ed"
    for phrase_row, word_row in zip(phrase.table(), word.table(), strict=True):
        assert phrase_row["value"] == pytest.approx(word_row["value"], abs=0.002)


def test_trend_similar_to_takes_named_lists(corpus, topic_vectors):
    result = wordvane.trend(
        corpus, "split", "party", similar_to={"four": "t4w*"}, vectors=topic_vectors
    )
    first, second = (period.estimates["four"] for period in result.periods)
    assert first.low > second.high
    assert (result.tests[0].test, result.has_finding) == ("difference", True)


def test_trend_counts_document_in_each_of_its_groups(speeches, topic_vectors):
    tags = [["a"], ["b"], ["a", "b"]] * 80
    corpus = corpora.read_text_column(speeches.assign(tags=tags))
    result = wordvane.trend(corpus, "moved", "party", AXIS, group="tags", vectors=topic_vectors)
    assert [period.documents for period in result.periods] == [80] * 4


def test_trend_counts_repeated_passage_once(speeches, topic_vectors):
    passage = "t1w1 t1w2 t1w3 t1w4 t1w5 steady t1w6 t1w7 t1w8 t1w9 t1w10"
    text = speeches.text.where(speeches.year < 1980, speeches.text + "\n" + passage)
    corpus = corpora.read_text_column(speeches.assign(text=text))
    result = wordvane.trend(corpus, "steady", "year", AXIS, bins=30, vectors=topic_vectors)
    assert result.has_finding is False


@pytest.mark.parametrize("has_control", [False, True])
def test_trend_slope_coverage_under_shared_drift(has_control):
    coverage = trends.measure_drift_coverage(8, 40, has_control=has_control)
    assert list(coverage.values()) == pytest.approx([0.95, 0.95], abs=0.06)


def test_trend_slope_interval_matches_spread_under_shared_drift(topic_vectors):
    """The fitted fraction of a drift along the axis absorbs half of the slopes' noise."""
    rng, periods = np.random.default_rng(0), np.arange(160) % 4
    words = [f"word{index}" for index in range(40)]
    texts = [corpora.generate_documents(word, 0.2 + 0.2 * periods, rng) for word in words]
    frame = pd.DataFrame({"text": np.concatenate(texts), "year": np.tile(2000 + periods, 40)})
    axis = corpora.TOPIC_WORDS[:2, :4].tolist()
    result = wordvane.trend(frame, words, "year", axis, vectors=topic_vectors, column="text")
    half_width = np.median([test.high - test.slope for test in result.slopes])
    spread = np.std([test.slope for test in result.slopes])
    assert half_width == pytest.approx(1.96 * spread, rel=0.3)
