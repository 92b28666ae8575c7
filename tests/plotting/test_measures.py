import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings.corpora import make_topic_vectors, read_text_column
from benchmarks.measures import TOPIC_AXIS, generate_scaled_texts


@pytest.fixture(scope="module")
def corpus():
    text = generate_scaled_texts(np.tile([0.2, 0.8], 18), np.random.default_rng(0))
    fields = {"party": [*"ab"] * 18, "placebo": [*"xxyy"] * 9, "year": 2000 + np.arange(36) // 12}
    return read_text_column(pd.DataFrame({"text": text} | fields))


def get_row_labels(ax):
    return [tick.get_text() for tick in ax.get_yticklabels()]


def get_intervals(lines):
    return [segment[:, 0] for segment in lines.get_segments() if len(segment) == 2]


def test_plot_keyness_draws_keywords_of_each_group(corpus, tmp_path):
    result = wordvane.compute_keyness(corpus, "party")
    ax = wordvane.plot_keyness(result, tmp_path / "keyness.html", topn=3)
    assert get_row_labels(ax) == result.keywords["a"][:3] + result.keywords["b"][:3]
    expected = [(row.low, row.high) for row in result.select_top_rows(3)[:3]]
    np.testing.assert_allclose(get_intervals(ax.collections[0]), expected)


def test_plot_keyness_says_when_nothing_was_found(corpus):
    ax = wordvane.plot_keyness(wordvane.compute_keyness(corpus, "placebo"))
    assert ax.get_title("left") == "No keywords by placebo"


def test_plot_frequencies_draws_line_for_each_group(corpus):
    result = wordvane.compute_frequencies(corpus, "t0w*", "year", group="party")
    ax = wordvane.plot_frequencies(result)
    rates = np.concatenate([line.get_ydata() for line in ax.lines])
    np.testing.assert_allclose(rates, [row.rate for row in result.rows])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]


def test_plot_scores_draws_means_or_extreme_documents(corpus):
    result = wordvane.score_documents(corpus, TOPIC_AXIS, make_topic_vectors(), "party")
    expected = [(mean.low, mean.high) for mean in result.means]
    np.testing.assert_allclose(get_intervals(wordvane.plot_scores(result).collections[0]), expected)
    ax = wordvane.plot_scores(wordvane.score_documents(corpus, TOPIC_AXIS, result.vectors), topn=1)
    assert get_row_labels(ax) == [str(result.scores.argmax()), str(result.scores.argmin())]


def test_plot_scores_says_when_nothing_was_found(corpus):
    result = wordvane.score_documents(corpus, TOPIC_AXIS, make_topic_vectors(), "placebo")
    assert "no difference found" in wordvane.plot_scores(result).get_title("left").replace(
        "\n", " "
    )


def test_plot_axis_draws_seeds_or_ranked_words():
    vectors = make_topic_vectors()
    evaluation = wordvane.evaluate_axis(vectors, TOPIC_AXIS)
    assert get_row_labels(wordvane.plot_axis(evaluation))[-1] == evaluation.seeds[0].seed
    ranking = wordvane.rank_words(vectors, TOPIC_AXIS, topn=2)
    expected = [estimate[1:] for estimate in ranking.intervals.values()]
    np.testing.assert_allclose(get_intervals(wordvane.plot_axis(ranking).collections[0]), expected)


@pytest.mark.parametrize("name", ["keyness", "frequencies", "scores", "axis"])
def test_plot_rejects_other_result(name):
    with pytest.raises(wordvane.SettingError, match="got list"):
        getattr(wordvane, f"plot_{name}")([])
