import numpy as np
import pytest

import wordvane
from tests.explorer.sample_corpus import TOPIC_WORDS_BY_PARTY, generate_survey
from tests.explorer.servers import post_json


def test_contrast_ranks_planted_word_first(corpus_client):
    top = post_json(corpus_client, "contrast", by="party").json()["differences"][0]
    assert top["word"] == "bank"
    assert top["q"] < 0.01 < top["low"] < top["effect"] < top["high"]


def test_trend_returns_neighbors_and_sentences_per_group(corpus_client):
    for period in post_json(corpus_client, "trend", word="bank", by="party").json()["periods"]:
        assert period["neighbors"][0] in TOPIC_WORDS_BY_PARTY[period["label"]]
        assert {snippet["fields"]["party"] for snippet in period["quotes"]} == {period["label"]}


def test_analyses_report_the_detected_or_chosen_sampling_unit(survey_client):
    for cluster, expected in ((None, "speaker"), (False, None), ("speaker", "speaker")):
        response = post_json(survey_client, "keyness", by="party", cluster=cluster).json()
        assert response["cluster"] == expected


def test_keyness_counts_a_document_in_each_of_its_groups(survey_client):
    groups = post_json(survey_client, "keyness", by="tags", cluster=False).json()["groups"]
    keywords = {group["label"]: [row["word"] for row in group["keywords"]] for group in groups}
    assert "levy" in keywords.pop("tax")
    assert keywords == {"other": [], "war": []}


def test_frequencies_count_rare_words_by_period(survey_client):
    response = post_json(survey_client, "frequencies", word="hapax", by="date", bins="year").json()
    actual = [(row["period"], row["uses"]) for row in response["rows"]]
    assert actual == [("2020", 1), ("2021", 0), ("2022", 0), ("2023", 0)]


def test_trend_has_a_line_for_each_group_and_obeys_controls(survey_client, survey_path):
    design = {"by": "date", "bins": "year", "group": "party", "cluster": False}
    slopes = []
    for controls in ([], ["tags"]):
        body = {"word": "bank", "measure": "river0:money0", "controls": controls, **design}
        actual = post_json(survey_client, "trend", **body).json()["tests"]
        expected = wordvane.trend(
            survey_path,
            "bank",
            axis=("river0", "money0"),
            controls=controls,
            column="text",
            **design,
        )
        assert actual == expected.tests.table()
        assert {test["group"] for test in actual} == {*TOPIC_WORDS_BY_PARTY, None}
        slopes.append(actual[0]["slope"])
    assert slopes[0] != slopes[1]


def test_trend_figure_says_that_its_default_words_were_picked(corpus_client):
    request = {"word": "bank", "by": "year"}
    figure = post_json(corpus_client, "report", call="trend", request=request, format="html")
    assert "picked for changing most" in figure.text


def test_scores_rank_documents_from_both_ends(survey_client):
    [measure] = post_json(survey_client, "scores", measure="river* -> money*").json()["measures"]
    low, high = ([row["score"] for row in measure[end]["documents"]] for end in ("low", "high"))
    assert low == sorted(low) == high[::-1]
    texts = [record["text"] for record in generate_survey()]
    ranked_texts = [texts[int(row["document"])] for row in measure["low"]["documents"]]
    balances = [text.count("money") - text.count("river") for text in ranked_texts]
    assert np.corrcoef(low, balances)[0, 1] > 0.8
    assert "money" in measure["high"]["passages"][0]["text"]


def test_warnings_are_those_of_the_library(survey_client, survey_path):
    with pytest.warns(wordvane.WordvaneWarning) as records:
        wordvane.compute_frequencies(survey_path, ["bank", "absent"], column="text")
    actual = post_json(survey_client, "frequencies", word="bank, absent").json()["warnings"]
    assert actual == [str(record.message) for record in records]


def test_page_error_names_the_controls_of_the_page(survey_client):
    response = post_json(survey_client, "keyness", by="party", bins="year").json()
    assert "bins='year'" in response["error"]
    assert "“Period: year”" in response["page_error"]


def test_invalid_arguments_cause_no_server_error(corpus_client):
    values = [None, True, 0, 1.5, "", "year", "bank", "a -> b -> c", "sentences", {}, [], [1], [[]]]
    base_requests = {
        "sentences": {"word": "bank", "limit": 1},
        "contrast": {"by": "nothing", "cluster": None, "controls": [], "bins": None},
        "keyness": {"by": "year", "bins": 10},
        "frequencies": {"word": "bank", "by": "year", "group": None},
        "scores": {"measure": "bank"},
        "trend": {"word": "bank", "by": "party", "cluster": None, "measure": None},
        "document": {"name": "0", "passage": "bank", "repeat": 0},
        "documents": {"word": "bank"},
        "clusters": {"model": 0, "field": "year", "bins": None},
        "report": {"call": "sentences", "request": {"word": "bank"}, "format": "csv"},
        "cancel": {"call": "map", "requests": None},
    }
    for endpoint, body in base_requests.items():
        for override in ({name: value} for name in body for value in values):
            status = post_json(corpus_client, endpoint, **body | override).status_code
            assert status in (200, 400, 404), (endpoint, override)
