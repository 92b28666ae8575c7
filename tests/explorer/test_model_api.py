import csv
import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import wordvane
from tests.explorer.servers import JSON_HEADERS, post_json, start_with_client


def test_neighbors_match_most_similar_for_each_model(client, vectors, other_vectors):
    for index, model in enumerate([vectors, other_vectors]):
        response = client.get("api/neighbors", params={"q": "king - man", "model": index}).json()
        assert response["terms"] == [{"word": "king", "weight": 1}, {"word": "man", "weight": -1}]
        expected = [neighbor._asdict() for neighbor in model.most_similar("king", "man")]
        assert response["neighbors"] == expected


def test_neighbors_concurrent_requests(client, vectors):
    def get_nearest_word(word):
        return client.get("api/neighbors", params={"q": word}).json()["neighbors"][0]["word"]

    words = vectors.words[100:180]
    expected = [neighbors[0].word for neighbors in vectors.neighbors(words)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(get_nearest_word, words)) == expected


def test_neighbors_terms_use_stored_form():
    metadata = {"tokenizer": {"lowercase": True}}
    vectors = wordvane.Vectors(["don't", "king", "b"], np.eye(3) + 1, metadata=metadata)
    with start_with_client(vectors) as client:
        terms = client.get("api/neighbors", params={"q": "King + don’t"}).json()["terms"]
    assert [term["word"] for term in terms] == ["king", "don't"]


def test_map_defaults_to_pca_of_all_words(client, vectors):
    response = post_json(client, "map").json()
    assert tuple(response["words"]) == vectors.words
    centered = vectors.matrix - vectors.matrix.mean(axis=0)
    left_vectors, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
    expected = np.abs(left_vectors[:, :2] * singular_values[:2]).T
    assert np.abs([response["x"], response["y"]]) == pytest.approx(expected, abs=1e-3)


def test_map_axes_give_cosine_similarities(client, vectors):
    axes = [["man", "woman, queen"], [["poor"], "rich"]]
    response = post_json(client, "map", words=["king", "c++"], axes=axes).json()
    normalized = vectors.normalized()
    direction = (normalized["woman"] + normalized["queen"]) / 2 - normalized["man"]
    expected = normalized[["king", "c++"]] @ direction / np.linalg.norm(direction)
    assert response["x"] == pytest.approx(expected, abs=1e-5)
    assert response["axis_labels"] == ["man → woman, queen", "poor → rich"]


@pytest.mark.parametrize(
    "matrix", [[[1.0, 0.0]], [[1.0, 0.0], [2.0, 0.0]], [[0.0, 0.0]] * 3, [[1.0, 2.0]] * 3]
)
def test_map_and_clusters_of_degenerate_model(matrix):
    vectors = wordvane.Vectors(map(str, range(len(matrix))), matrix)
    with start_with_client(vectors) as client:
        assert len(post_json(client, "map").json()["y"]) == len(matrix)
        assert len(post_json(client, "clusters").json()["labels"]) == len(matrix)


def test_shifts_match_compare(client, vectors, other_vectors):
    expected = wordvane.compare(vectors, other_vectors, topn=3).shifts
    shifts = client.get("api/shifts?topn=3").json()["shifts"]
    assert shifts == [{"word": shift.word, "score": shift.score} for shift in expected]


def test_shifts_require_two_models(client, url):
    assert "two models" in client.get(f"{url}api/shifts").json()["error"]


def test_export_csv_escapes_formulas(client, vectors):
    text = post_json(client, "export", selected=["=1+1", "東京"]).content.decode("utf-8-sig")
    _, formula_row, tokyo_row = csv.reader(io.StringIO(text))
    assert (formula_row[0], tokyo_row[0]) == ("'=1+1", "東京")
    expected = wordvane.project(vectors)["東京"]
    assert np.array(tokyo_row[1:], float) == pytest.approx(expected, abs=1e-4)


def test_export_csv_round_trip(tmp_path):
    words = ["null", "+", "NA", "=1+1", "nan", "-"]
    vectors = wordvane.Vectors(words, np.random.default_rng(0).normal(size=(6, 4)))
    with start_with_client(vectors) as client:
        (tmp_path / "words.csv").write_bytes(post_json(client, "export", selected=words).content)
    loaded = wordvane.load(tmp_path / "words.csv")
    assert list(loaded.words) == words
    assert loaded.matrix == pytest.approx(wordvane.project(vectors).coordinates, abs=1e-5)


def test_export_safetensors_round_trip(client, vectors, special_words, tmp_path):
    response = post_json(client, "export", selected=special_words, format="safetensors")
    path = tmp_path / "words.safetensors"
    path.write_bytes(response.content)
    loaded = wordvane.load(path)
    assert list(loaded.words) == special_words
    assert np.array_equal(loaded.matrix, vectors[special_words])


def test_export_accepts_full_vocabulary(client, vectors):
    response = post_json(client, "export", words=vectors.words, selected=vectors.words)
    assert response.text.count("\n") == len(vectors) + 1


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("neighbors", None, 400, "'q'"),
        ("neighbors?q=kign", None, 404, "did you mean 'king'"),
        ("neighbors?q=king&topn=many", None, 400, "topn must be an integer from 1 to 1,000"),
        ("neighbors?q=king&topn=1001", None, 400, "topn must be"),
        ("neighbors?q=king&model=2", None, 400, "model must be"),
        ("neighbors?q=king&n=3", None, 400, "q, model, topn"),
        ("complete?q=" + "a" * 3000, None, 400, "2,000 characters"),
        ("nothing", None, 404, "Not Found"),
        ("map", None, 405, "Method Not Allowed"),
        ("map", "{", 400, "not valid JSON"),
        ("map", "[" * 50_000, 400, "not valid JSON"),
        ("map", "[]", 400, "JSON object"),
        ("map", '{"method": "magic"}', 400, "method must be one of"),
        ("map", '{"method": "axes"}', 400, "axes="),
        ("map", '{"words": []}', 400, "words must be a non-empty list"),
        ("map", '{"words": ["king", "king"]}', 400, "duplicates"),
        ("map", '{"words": ["king", "absent"]}', 404, "'absent' is not in the vocabulary"),
        ("map", '{"words": ["king"], "method": "tsne"}', 400, "at least 4 words"),
        ("map", '{"axes": [["man", "woman"]]}', 400, "axes must be two pairs"),
        ("map", '{"axes": [["man", "man"], ["poor", "rich"]]}', 400, "same"),
        ("map", '{"axes": [["man", "king - man"], ["poor", "rich"]]}', 400, "comma"),
        ("export", '{"selected": ["king"], "format": "../x"}', 400, "format must be one of"),
        ("export", '{"selected": ["king"], "words": ["man"]}', 400, "selected contains 'king'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid_request_error(client, path, body, status, message):
    method = "POST" if body else "GET"
    response = client.request(method, f"api/{path}", content=body, headers=JSON_HEADERS)
    assert response.status_code == status
    assert message in response.json()["error"]


def test_random_arguments_cause_no_server_error(client):
    values = [None, True, -1, 0, 1, 1.5, float("nan"), 10**30, "", "pca", "axes", "\ud800", {}]
    values += [[], [1], ["king"], ["\ud800"], [[]], [[{}, 1], [None, []]], [["man", "king"]] * 2]
    parameters = {
        "map": ["model", "words", "method", "axes"],
        "clusters": ["model", "words"],
        # `selected` is required, so it is drawn twice as often.
        "export": ["selected", "selected", "format", "model", "words", "method", "axes"],
    }
    rng = random.Random(0)
    for endpoint in list(parameters) * 100:
        body = {name: rng.choice(values) for name in rng.sample(parameters[endpoint], 2)}
        assert post_json(client, endpoint, **body).status_code in (200, 400, 404), (endpoint, body)
