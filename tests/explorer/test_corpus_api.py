import numpy as np
import pytest

from tests.explorer.sample_corpus import generate_survey
from tests.explorer.servers import parse_csv, post_json


def test_clusters_color_documents_by_numeric_field(corpus_client):
    legend = post_json(corpus_client, "clusters", model="documents", field="year").json()
    assert legend["ordered"]
    assert legend["clusters"][0] == {"words": ["1960–1964"], "size": 5}
    assert legend["labels"] == np.repeat(range(8), 5).tolist()


def test_clusters_color_only_overrepresented_words(corpus_client):
    legend = post_json(corpus_client, "clusters", words=["early", "bank"], field="year").json()
    assert legend["labels"][0] in range(4)
    assert legend["labels"][1] == -1


def test_clusters_of_documents_are_named_by_keywords(corpus_client):
    legend = post_json(corpus_client, "clusters", model="documents").json()
    assert sum(cluster["size"] for cluster in legend["clusters"]) == 40
    for cluster in legend["clusters"]:
        assert len(cluster["words"]) == 3
        assert not any(word.isdigit() for word in cluster["words"])


def test_map_and_export_documents_on_word_axes(corpus_client):
    request = {"model": "documents", "axes": [["early", "bank"], ["river0", "money0"]]}
    x = post_json(corpus_client, "map", **request).json()["x"]
    assert np.mean(x[:20]) < np.mean(x[20:])
    content = post_json(corpus_client, "export", selected=["3"], **request).content
    [row] = parse_csv(content)
    assert (row["year"], float(row["early → bank"])) == ("1963", pytest.approx(x[3], 1e-3))


def test_clusters_color_documents_by_period(survey_client):
    for bins, expected_count in ((None, 4), ("quarter", 14)):
        legend = post_json(survey_client, "clusters", model="documents", field="date", bins=bins)
        assert len(legend.json()["clusters"]) == len(set(legend.json()["labels"])) == expected_count


def test_clusters_count_a_document_in_each_of_its_groups(survey_client):
    legend = post_json(survey_client, "clusters", model="documents", field="tags").json()
    records = list(generate_survey())
    for cluster in legend["clusters"]:
        [tag] = cluster["words"]
        expected = [index for index, record in enumerate(records) if tag in record["tags"]]
        assert (cluster["members"], cluster["size"]) == (expected, len(expected))
    legend = post_json(survey_client, "clusters", words=["levy", "bank"], field="tags").json()
    assert legend["labels"] == [
        [cluster["words"] for cluster in legend["clusters"]].index(["tax"]),
        -1,
    ]


def test_clusters_share_a_color_among_the_rarest_categories(survey_client):
    legend = post_json(survey_client, "clusters", model="documents", field="speaker").json()
    assert legend["clusters"][-1] == {"words": ["others"], "size": 12}


def test_clusters_by_field_require_a_corpus(client):
    assert "corpus" in post_json(client, "clusters", field="x").json()["error"]
