import re

import numpy as np
import pytest

import wordvane
from tests.explorer.sample_corpus import generate_speeches, generate_survey
from tests.explorer.servers import parse_csv, post_json, start_with_client


def test_sentences_return_original_text_and_fields(corpus_client):
    speeches = list(generate_speeches())
    response = post_json(corpus_client, "sentences", word="BANK", limit=1).json()
    [snippet] = response["quotes"]
    assert (snippet["word"], snippet["fields"]) == ("Bank", {"party": "left", "year": 1960})
    document = post_json(corpus_client, "document", name=snippet["document"]).json()
    assert document["text"].split()[-8:] == speeches[0]["text"].split()[-8:]
    assert document["title"] == "left · 1960"


@pytest.mark.parametrize(
    ("query", "pattern"),
    [
        ("BANK", r"\bbank\b"),
        ("thank you", "thank you"),
        ("river*", r"\briver\d+"),
        ("levy, hapax", "levy|hapax"),
    ],
)
def test_sentences_count_and_save_every_occurrence(survey_client, query, pattern):
    expected = sum(len(re.findall(pattern, row["text"].lower())) for row in generate_survey())
    request = {"word": query, "limit": 5}
    response = post_json(survey_client, "sentences", **request).json()
    assert (len(response["quotes"]), response["uses"]) == (5, expected)
    assert not response["is_lower_bound"]
    report = post_json(survey_client, "report", call="sentences", request=request)
    assert len(parse_csv(report.content)) == expected


def test_sentences_mark_a_capped_count_as_a_lower_bound(survey_client, monkeypatch):
    monkeypatch.setattr("wordvane.explorer.text_api.MAX_COUNTED_OCCURRENCES", 100)
    response = post_json(survey_client, "sentences", word="money*").json()
    assert (response["uses"], response["is_lower_bound"]) == (100, True)


def test_document_marks_each_copy_of_a_passage(survey_client):
    text = next(generate_survey())["text"]
    for repeat, start in enumerate([text.index("Thank you."), text.rindex("Thank you.")]):
        response = post_json(
            survey_client, "document", name="0", passage="Thank you.", repeat=repeat
        )
        assert response.json()["mark"] == [start, start + len("Thank you.")]


def test_document_includes_a_passage_beyond_the_length_limit():
    texts = ["one two\n" * 30_000 + "the  last\tsentence", "two one"]
    with start_with_client(wordvane.Vectors(["one", "two"], np.eye(2)), corpus=texts) as client:
        document = post_json(client, "document", name="0", passage="the last sentence").json()
    assert document["start"] > 0
    assert document["text"][slice(*document["mark"])] == "the  last\tsentence"


def test_documents_match_a_pattern(survey_client):
    documents = post_json(survey_client, "documents", word="lev*").json()["neighbors"]
    assert documents == [{"word": str(index), "uses": 12} for index in range(0, 40, 3)]


def test_sentences_count_a_phrase_in_real_speeches(real_data):
    path = real_data / "state-of-the-union.csv"
    # A phrase also matches its hyphenated form.
    expected = len(re.findall("social[ -]security", path.read_text("utf-8").lower()))
    with start_with_client(wordvane.Vectors(["a"], [[1]]), corpus=path, column="text") as client:
        assert post_json(client, "sentences", word="social security").json()["uses"] == expected
