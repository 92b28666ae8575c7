import numpy as np
import pytest

import wordvane
from benchmarks.findings import corpora
from tests.explorer.sample_corpus import generate_speeches


@pytest.fixture(scope="module")
def run_analysis():
    corpus = wordvane.read_corpus(list(generate_speeches()), column="text")
    vectors = wordvane.train(corpus, "svd", dimensions=8)
    return lambda name, *args, **kwargs: getattr(wordvane, name)(
        corpus, *args, vectors=vectors, **kwargs
    )


def test_plot_contrast_draws_intervals_and_fills_significant_dots(
    run_analysis, assert_labels_disjoint
):
    result = run_analysis("contrast", "party")
    ax = wordvane.plot_contrast(result, topn=40)
    differences = result.differences[:40]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [
        difference.word for difference in differences
    ]
    lines, dots = ax.collections
    intervals = [(difference.low, difference.high) for difference in differences]
    np.testing.assert_allclose(np.array(lines.get_segments())[:, :, 0], intervals)
    np.testing.assert_allclose(
        dots.get_offsets()[:, 0], [difference.effect for difference in differences]
    )
    is_hollow = (dots.get_facecolor() == 1).all(axis=1).tolist()
    assert is_hollow == [difference.q >= 0.05 for difference in differences]
    assert set(is_hollow) == {True, False}
    boxes = assert_labels_disjoint(ax)
    assert ", ".join(result.evidence(["bank"], topn=2)[0].leanings["left"]) in boxes
    assert all(ax.figure.bbox.contains(*box.max) for box in boxes.values())


def test_plot_trend_draws_line_and_band(run_analysis):
    result = run_analysis("trend", "bank", "year", similar_to=["early"], bins=10)
    values, lows, highs = np.array([period.estimates["early"] for period in result.periods]).T
    ax = wordvane.plot_trend(result)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), values)
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*lows, *highs}
    assert ax.get_xticklabels()[0].get_text() == "1960–1969"
    with pytest.raises(wordvane.SettingError, match="axis= or similar_to="):
        wordvane.plot_trend(run_analysis("trend", "bank", "year"))


def test_plot_senses_draws_bar_for_each_group(run_analysis):
    result = run_analysis("senses", "bank", 2, "party")
    estimates = np.array([list(sense.shares.values()) for sense in result.senses]).reshape(-1, 3)
    ax = wordvane.plot_senses(result)
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], estimates[:, 0])
    intervals = np.concatenate([lines.get_segments() for lines in ax.collections])[:, :, 0]
    np.testing.assert_allclose(intervals, estimates[:, 1:])
    with pytest.raises(wordvane.SettingError, match=r"wordvane\.contrast"):
        wordvane.plot_contrast(result)


def get_texts(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.texts)


def test_plot_trend_draws_line_for_each_group_with_sample_sizes(run_analysis):
    result = run_analysis("trend", "bank", "year", similar_to="early", bins=20, group="party")
    ax = wordvane.plot_trend(result)
    groups = [text.get_text() for text in ax.get_legend().get_texts()]
    assert groups == list(dict.fromkeys(period.group for period in result.periods))
    first_label = result.period_labels[0]
    use_count = sum(period.uses for period in result.periods if period.label == first_label)
    assert f"n = {use_count}" in get_texts(ax)
    assert "diverge" in get_texts(ax)


def test_plot_titles_say_when_nothing_is_found():
    rng = np.random.default_rng(0)
    dates = np.datetime64("2020-01-01") + np.arange(120) * 5
    texts = corpora.generate_documents("word", np.zeros(120), rng)
    table = {"text": texts, "date": dates.astype(str).tolist(), "side": ["a", "b"] * 60}
    corpus, vectors = wordvane.read_corpus(table, column="text"), corpora.make_topic_vectors()
    trend = wordvane.trend(corpus, "word", "date", ("t0w0", "t1w0"), bins="month", vectors=vectors)
    ax = wordvane.plot_trend(trend)
    assert "no significant trend" in ax.get_title("left")
    assert [tick.get_text() for tick in ax.get_xticklabels()][:2] == ["2020-01", "2020-04"]
    ax = wordvane.plot_senses(wordvane.senses(corpus, "word", vectors=vectors))
    assert ax.get_title("left") == "No distinct senses of word"
    ax = wordvane.plot_contrast(wordvane.contrast(corpus, "side", ["word"], vectors=vectors))
    assert ax.get_title("left").startswith("No significant")
