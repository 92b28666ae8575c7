"""Common mistakes in user input, which must not be accepted silently."""

import csv
import inspect

import numpy as np
import pytest

import wordvane
from tests.synthetic import make_topic_lines, make_topic_words
from wordvane.model_analysis.alignment import compute_baseline_cosine

FUNCTIONS_WITH_VECTORS = [
    function
    for function in (getattr(wordvane, name) for name in wordvane.__all__)
    if inspect.isfunction(function)
    and next(iter(inspect.get_annotations(function).values())) is wordvane.Vectors
]


@pytest.fixture(scope="module")
def topic_vectors():
    return wordvane.train(make_topic_lines(2000, 4), "svd", dimensions=8)


@pytest.fixture
def text_paths(tmp_path):
    (tmp_path / "news").mkdir()
    for name in "12":
        (tmp_path / "news" / name).write_text("oil prices rose", encoding="utf-8")
    return ["news/1", "news/2"]


@pytest.mark.parametrize(
    "function",
    [*FUNCTIONS_WITH_VECTORS, wordvane.pca, wordvane.project],
    ids=lambda function: function.__name__,
)
def test_functions_reject_path_as_vectors(function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    required = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    arguments = [["ab", "cd"]] * len(required)
    if function is wordvane.plot_analogies:
        arguments = [[("a", "b")]]
    with pytest.raises(wordvane.SettingError, match=r"wordvane\.load|two or more Vectors"):
        function("model.bin", *arguments)


def test_file_names_rejected_as_text(text_paths, topic_vectors):
    assert wordvane.read_corpus(text_paths).words == ("oil", "prices", "rose")
    for call in (
        lambda: wordvane.read_corpus(np.array(text_paths)),
        lambda: wordvane.read_corpus({"path": text_paths}, column="path"),
        lambda: wordvane.text_vectors(topic_vectors, text_paths),
    ):
        with pytest.raises(wordvane.SettingError, match="names of files"):
            call()
    with pytest.raises(wordvane.FileError, match="elsewhere/1"):
        wordvane.read_corpus(["elsewhere/1", "elsewhere/2"])
    assert wordvane.read_corpus(["and/or", "this and/or that"]).words[:2] == ("and", "or")


def test_stop_words_flag_rejects_language_name(run_command, text_paths):
    assert (
        "--stop-words english"
        in run_command("encode", "news", "-o", "c", "--stop-words", "english").err
    )
    run_command("encode", "news", "-o", "c", "--stop-words", "oil,")
    assert wordvane.read_corpus("c").words == ("prices", "rose")


def test_lookup_ignores_case_in_lowercased_model(topic_vectors, tmp_path):
    (a, b, *_), *_ = make_topic_words(4, 50)
    wordvane.save(topic_vectors, tmp_path / "model")
    loaded = wordvane.load(tmp_path / "model")
    assert loaded.most_similar(a.upper()) == topic_vectors.most_similar(a)
    assert wordvane.project(loaded, [a.title(), b]).words == (a.title(), b)
    with pytest.raises(KeyError):
        wordvane.Vectors(topic_vectors.words, topic_vectors.matrix)[a.upper()]


def test_compare_warns_on_different_methods_and_saves_csv(topic_vectors, tmp_path):
    other = wordvane.Vectors(
        topic_vectors.vocabulary, topic_vectors.matrix[::-1], metadata={"method": "cbow"}
    )
    with pytest.warns(wordvane.WordvaneWarning, match="svd and cbow"):
        comparison = wordvane.compare(topic_vectors, other, topn=2, neighbors=2)
    wordvane.save(comparison, tmp_path / "shifts.csv")
    with (tmp_path / "shifts.csv").open(encoding="utf-8-sig", newline="") as file:
        row, _ = csv.DictReader(file)
    shift = comparison.shifts[0]
    assert (row["word"], float(row["score"])) == (shift.word, shift.score)
    assert row["first_neighbors"].split(", ") == [
        neighbor.word for neighbor in shift.first_neighbors
    ]


def test_compute_baseline_cosine_uses_similar_frequency():
    words, rows = [f"w{n}" for n in range(400)], np.random.default_rng(0).normal(size=(400, 5))
    signs = np.repeat([1, -1], [100, 300])[:, None]
    models = wordvane.Vectors(words, rows), wordvane.Vectors(words, rows * signs)
    assert compute_baseline_cosine(*models, "w10") == pytest.approx(1)
    assert compute_baseline_cosine(*models, "w300") == pytest.approx(-1)


def test_plot_variance_accepts_numeric_title(topic_vectors):
    assert wordvane.plot_variance(topic_vectors, title=2020).get_title("left") == "2020"


def test_text_vectors_rejects_dict(topic_vectors):
    with pytest.raises(wordvane.SettingError, match="pass its values"):
        wordvane.text_vectors(topic_vectors, {"first": "a text"})


def test_read_corpus_deduplicates_recursive_listing(text_paths, tmp_path):
    corpus = wordvane.read_corpus([tmp_path, *tmp_path.rglob("*")])
    assert corpus.word_counts.tolist() == [2, 2, 2]
    assert wordvane.read_corpus([*text_paths, text_paths[0]]).word_counts.tolist() == [3, 3, 3]


@pytest.mark.parametrize("word_count", [3, 30_000])
def test_read_corpus_names_vector_file_and_truncated_document(text_paths, tmp_path, word_count):
    matrix = np.random.default_rng(0).normal(size=(word_count, 10))
    wordvane.save(wordvane.Vectors(map(str, range(word_count)), matrix), "news/model.txt")
    with pytest.raises(wordvane.FileError, match=r"model\.txt contains word vectors"):
        wordvane.read_corpus("news")
    (tmp_path / "essay.docx").write_bytes(b"PK\3\4")
    with pytest.raises(wordvane.FileError, match=r"essay\.docx .*truncated"):
        wordvane.read_corpus("essay.docx")
