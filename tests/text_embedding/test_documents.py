import json

import numpy as np
import pytest

import wordvane


@pytest.fixture
def search_data():
    """A model with a strong common component, texts of mostly frequent words, and their titles."""
    rng = np.random.default_rng(0)
    counts = 10**5 // np.arange(1, 1001)
    words = wordvane.Vocabulary([f"w{i}" for i in range(1000)], counts)
    matrix = 3 + rng.normal(size=(1000, 40)) * np.geomspace(5, 1, 40)
    topic_words = rng.integers(200, 1000, (100, 4))
    frequent_words = rng.choice(50, (100, 16), p=counts[:50] / counts[:50].sum())
    texts, titles = (
        [" ".join(f"w{i}" for i in row) for row in rows]
        for rows in (np.hstack([frequent_words, topic_words]), topic_words)
    )
    return wordvane.Vectors(words, matrix), texts, titles


def test_document_vectors_default_outperforms_mean_in_search(search_data):
    vectors, texts, titles = search_data

    def compute_accuracy(**options):
        documents = wordvane.document_vectors(vectors, texts, **options)
        nearest = documents.neighbors(wordvane.text_vectors(vectors, titles, **options), 1)
        return np.mean(
            [n[0].word == name for n, name in zip(nearest, documents.words, strict=True)]
        )

    assert compute_accuracy() > 0.9 > 0.5 > compute_accuracy(method="mean")


def test_document_vectors_match_text_vectors_with_unique_names(search_data, monkeypatch):
    vectors, texts, _ = search_data
    monkeypatch.setattr("wordvane.text_embedding.documents._BATCH_CHARACTERS", 50)
    table = {"text": [texts[0], "", texts[1], texts[0]], "title": ["A", "A (2)", "A", None]}
    corpus = wordvane.read_corpus(table, column="text")
    with pytest.warns(wordvane.WordvaneWarning, match="1 of 4 texts"):
        documents = wordvane.document_vectors(vectors, corpus, name="title")
        expected = wordvane.text_vectors(vectors, table["text"])
    assert documents.words == ("A", "A (2)", "A (3)", "untitled")
    np.testing.assert_array_equal(documents.matrix, expected)
    assert documents.most_similar("A", topn=1) == [("untitled", pytest.approx(1))]


def test_document_vectors_command_saves_and_searches(
    search_data, run_command, tmp_path, monkeypatch
):
    vectors, texts, titles = search_data
    monkeypatch.chdir(tmp_path)
    wordvane.save(vectors, "model.safetensors")
    (tmp_path / "news").mkdir()
    for number, text in enumerate(texts[:9]):
        (tmp_path / "news" / f"{number}.txt").write_text(text, encoding="utf-8")
    arguments = "document-vectors", "model.safetensors", "news"
    result = run_command(*arguments, "-o", "news.safetensors", "--query", titles[4], "--json")
    assert json.loads(result.out)[0]["document"].endswith("4.txt")
    saved = wordvane.load("news.safetensors")
    np.testing.assert_array_equal(saved.matrix, wordvane.text_vectors(vectors, texts[:9]))
    assert "also an input" in run_command(*arguments, "-o", "model.safetensors").err


def test_merge_numbers_document_batches_consecutively(analogy_vectors, assert_vectors_equal):
    texts = ["king", "queen", "king", "man"]
    batches = [wordvane.document_vectors(analogy_vectors, part) for part in (texts[:2], texts[2:])]
    assert_vectors_equal(
        wordvane.merge(*batches), wordvane.document_vectors(analogy_vectors, texts)
    )


def test_merge_keeps_different_documents_with_one_name(analogy_vectors):
    first, second = (
        wordvane.document_vectors(
            analogy_vectors, {"id": ["a", "b"], "text": texts}, column="text", name="id"
        )
        for texts in (["king", "queen"], ["king", "man"])
    )
    merged = wordvane.merge(first, second)
    assert merged.words == ("a", "b", "b (2)")
    np.testing.assert_array_equal(merged["b (2)"], second["b"])


def test_document_vectors_rejects_result_above_memory(make_random_vectors):
    vectors = make_random_vectors(size=2, dimensions=4000)
    with pytest.raises(wordvane.ResourceError, match=r"50,000 documents.*memory="):
        wordvane.document_vectors(vectors, ["w0"] * 50_000, method="mean", memory="700MB")


def test_document_vectors_by_pools_each_group(analogy_vectors):
    table = {
        "text": ["king", "queen man", "", "woman"],
        "tags": [["a"], ["a", "b"], ["b"], ["b"]],
    }
    with pytest.warns(wordvane.WordvaneWarning, match="no known word"):
        documents = wordvane.document_vectors(analogy_vectors, table, column="text").matrix
        groups = wordvane.document_vectors(analogy_vectors, table, column="text", by="tags")
    assert groups.words == ("a", "b")
    assert groups.vocabulary.counts.tolist() == [2, 2]
    expected = [documents[[0, 1]].mean(axis=0), documents[[1, 3]].mean(axis=0)]
    np.testing.assert_allclose(groups.matrix, expected, atol=1e-6)


def test_document_vectors_command_pools_periods(analogy_vectors, run_command, tmp_path):
    model, table, output = (tmp_path / name for name in ("m.safetensors", "t.csv", "o.safetensors"))
    wordvane.save(analogy_vectors, model)
    table.write_text("date,text\n2020-01-05,king\n2020-07-01,man\n2021-02-03,queen\n", "utf-8")
    flags = "--column", "text", "--by", "date", "--bins", "year"
    assert run_command("document-vectors", model, table, "-o", output, *flags).status == 0
    assert wordvane.load(output).words == ("2020", "2021")
