import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wordvane
from benchmarks.findings.corpora import TOPIC_WORDS
from benchmarks.measures import TOPIC_AXIS, generate_scaled_texts, measure_score_coverage


@pytest.fixture(scope="module")
def frame():
    """Documents whose share of topic 1 rises in party a, and is constant in party b."""
    rng = np.random.default_rng(0)
    year, party = 1950 + np.arange(60) // 2, np.tile(["a", "b"], 30)
    fraction = np.where(party == "a", 0.3 + 0.02 * (year - 1950), 0.3)
    text = generate_scaled_texts(fraction, rng)
    return pd.DataFrame({"text": text, "year": year, "party": party, "placebo": [*"xxyy"] * 15})


@pytest.fixture
def score(frame, topic_vectors):
    def score_frame(axis=TOPIC_AXIS, source=frame, **options):
        return wordvane.score_documents(source, axis, topic_vectors, column="text", **options)

    return score_frame


def test_score_documents_recovers_topic_share(score, frame):
    table = pd.DataFrame(score().table())
    assert list(table) == ["document", "score", "standard_error", "year", "party", "placebo"]
    assert table.score.corr(frame.text.str.count("t1w")) > 0.99


def test_score_documents_trains_vectors_by_default(frame):
    result = wordvane.score_documents(frame, TOPIC_AXIS, column="text")
    assert np.corrcoef(result.scores[:, 0], frame.text.str.count("t1w"))[0, 1] > 0.9


def test_score_documents_standard_error_is_that_of_sentence_means(score):
    sentences = ["t0w0 t0w0 t0w0.", "t1w0 t1w0 t1w0."]
    result = score(source=pd.DataFrame({"text": [*sentences, "\n".join(sentences)]}))
    assert result.scores[2, 0] == pytest.approx(result.scores[:2, 0].mean())
    assert result.standard_errors[2, 0] == pytest.approx(stats.sem(result.scores[:2, 0]))


def test_score_documents_finds_trend_of_one_group(score):
    result = score(by="year", group="party", bins=10)
    rising, constant = result.slopes
    assert rising.low > 0
    assert constant.low < 0 < constant.high
    assert result.tests[0].p < 1e-4
    assert [(row.group, row.period, row.documents) for row in result.means[:2]] == [
        ("a", "1950–1959", 10),
        ("a", "1960–1969", 10),
    ]
    assert result.means[0].score == pytest.approx(result.scores[:20:2].mean())


def test_score_documents_says_when_groups_do_not_differ(score):
    assert "different means by party" in score(by="party").summary
    assert "no difference found" in score(by="placebo", controls=["party"]).summary


@pytest.mark.parametrize("by", ["party", "year"])
def test_score_documents_gives_no_p_value_with_few_clusters(score, by):
    result = score(by=by, cluster="placebo")
    assert "too few groups or values of 'placebo' to test" in result.summary
    assert [row.p for row in result.slopes + result.tests] == [None]


def test_score_documents_lists_passages_at_each_end(score, frame):
    passages = score(topn=3).passages
    assert [passage.end for passage in passages] == ["low"] * 3 + ["high"] * 3
    for passage in passages:
        assert passage.text in frame.text[passage.document].split("\n")
        assert passage.text.startswith("t0w" if passage.end == "low" else "t1w")


def test_score_documents_scores_concepts(score, frame):
    result = score({"first": "t0w*", "second": ["t1w0 t1w1", "t1w2"]})
    correlations = np.corrcoef(frame.text.str.count("t1w"), result.scores.T)[0, 1:]
    assert correlations[0] < -0.95 < 0.95 < correlations[1]
    assert set(result.matches["first"]) == set(TOPIC_WORDS[0])
    assert [row["measure"] for row in result.table()[:2]] == ["first", "second"]


def test_score_documents_keeps_documents_without_score_or_field(score, frame):
    source = frame.assign(score=7)
    source.loc[0, "text"], source.loc[1, "party"] = "unknown", None
    with pytest.warns(wordvane.WordvaneWarning, match="1 document"):
        rows = score(source=source, by="party").table()
    assert (rows[0]["score"], rows[0]["field_score"]) == (None, 7)
    assert rows[1]["score"] is not None


@pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")
def test_score_documents_intervals_cover_truth():
    coverages = measure_score_coverage(40)
    assert all(0.9 <= coverage <= 0.99 for coverage in coverages.values()), coverages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": None}, "axis= or terms="),
        ({"axis": ["t0w0", "t0w1", "t0w2"]}, "axis must be.*terms="),
        ({"axis": [("t0w0", "t1w0"), ("t0w1", "t1w1")]}, "ambiguous"),
        ({"group": "party"}, "require by="),
        ({"by": "party", "controls": ["party"]}, "collinear"),
        ({"by": "year", "controls": ["year"], "bins": 10}, "collinear"),
    ],
)
def test_score_documents_rejects_invalid_arguments(score, options, message):
    with pytest.raises(wordvane.SettingError, match=message):
        score(**options)
