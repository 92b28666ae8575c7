"""`KeyedVectors` gives gensim's results and exceptions."""

import inspect
import os
import pickle

import numpy as np
import pytest

import wordvane
from wordvane.compat import gensim
from wordvane.compat.gensim.models import KeyedVectors

KEYS = [*"abcdefghij", "A", "é", 3, 40]
MATRIX = np.random.default_rng(0).normal(size=(len(KEYS), 6)).astype(np.float32)


def create_vectors(package, keys=KEYS):
    vectors = package.models.KeyedVectors(MATRIX.shape[1])
    vectors.add_vectors(keys, MATRIX[: len(keys)])
    return vectors


def assert_same(actual, expected):
    if isinstance(expected, list | tuple):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_same(actual_item, expected_item)
    elif isinstance(expected, float | np.floating | np.ndarray):
        np.testing.assert_allclose(actual, expected, atol=2e-6, rtol=2e-5)
    else:
        assert actual == expected


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("__getitem__", [["a", 3, 4, 40]]),
        ("__getitem__", ["B"]),
        ("__getitem__", [-1]),
        ("__contains__", ["3"]),
        ("get_vector", ["é", True]),
        ("get_mean_vector", [["a", "unknown", "b"], [1, 2, -3]]),
        ("get_mean_vector", [[]]),
        ("most_similar", [["a", ("b", 0.3)], [MATRIX[2], ("d", 2)], 4]),
        ("most_similar", ["a", None, None]),
        ("most_similar", ["e", None, 3, 2, 9]),
        ("most_similar", ["a", None, 20, 0, None, 5]),
        ("most_similar", [3]),
        ("most_similar", []),
        ("most_similar_cosmul", [["a", "b"], ["c"]]),
        ("most_similar_to_given", ["a", ["b", "c", "d"]]),
        ("similar_by_vector", [MATRIX[1], 3]),
        ("similarity", ["a", 40]),
        ("n_similarity", [["a", "unknown", "b"], ["c"]]),
        ("n_similarity", [[], ["c"]]),
        ("distances", [MATRIX[0], ["b", "c"]]),
        ("closer_than", ["a", "b"]),
        ("rank", ["a", "c"]),
        ("rank_by_centrality", [list("abcdz"), False]),
        ("doesnt_match", [list("abcdz")]),
        ("doesnt_match", [["z"]]),
        ("relative_cosine_similarity", ["a", "b", 3]),
        ("wmdistance", [list("abbz"), list("cda")]),
        ("wmdistance", [list("abb"), list("cd"), False]),
        ("wmdistance", [["z"], ["a"]]),
    ],
)
def test_query_matches_gensim(original, method, arguments):
    call = getattr(create_vectors(gensim), method)
    try:
        expected = getattr(create_vectors(original), method)(*arguments)
    except (KeyError, ValueError, ZeroDivisionError) as error:
        with pytest.raises(type(error)):
            call(*arguments)
    else:
        assert_same(call(*arguments), expected)


@pytest.mark.parametrize("name", ["KeyedVectors", "Word2Vec", "FastText", "Doc2Vec", "Phrases"])
def test_constructor_signature_matches_gensim(original, name):
    def get_defaults(package):
        parameters = inspect.signature(getattr(package.models, name)).parameters.values()
        return [(parameter.name, parameter.default) for parameter in parameters]

    assert get_defaults(gensim) == get_defaults(original)


@pytest.mark.parametrize("case_insensitive", [True, False])
@pytest.mark.parametrize("dummy4unknown", [True, False])
def test_evaluation_matches_gensim(original, tmp_path, case_insensitive, dummy4unknown):
    rng, words = np.random.default_rng(1), [*KEYS[:12], "z"]
    questions = [" ".join(rng.choice(words, 4, replace=False)) for _ in range(200)]
    (tmp_path / "analogies").write_text("\n".join([": s", *questions]), "utf-8")
    pairs = ["\t".join([*rng.choice(words, 2), str(rng.random())]) for _ in range(50)]
    (tmp_path / "pairs").write_text("\n".join(["# header", *pairs]), "utf-8")

    def evaluate(package):
        vectors = create_vectors(package, KEYS[:12])
        options = {"case_insensitive": case_insensitive, "dummy4unknown": dummy4unknown}
        pearson, _, unknown = vectors.evaluate_word_pairs(str(tmp_path / "pairs"), **options)
        analogies = vectors.evaluate_word_analogies(str(tmp_path / "analogies"), **options)
        return analogies, pearson[0], unknown

    assert_same(evaluate(gensim), evaluate(original))


def test_add_vectors_refreshes_queries_and_rejects_wrong_shape():
    vectors = create_vectors(gensim)
    vectors.most_similar("a")
    vectors["copy"] = 3 * MATRIX[0]
    assert vectors.most_similar("a")[0] == ("copy", pytest.approx(1))
    with pytest.raises(ValueError, match="weights"):
        vectors.add_vectors(["x", "y"], MATRIX[:3])
    assert len(vectors) == len(vectors.vectors) == len(KEYS) + 1


@pytest.mark.parametrize("file_name", ["no_extension", "vectors.bin", "vectors.kv.gz"])
@pytest.mark.parametrize("sep_limit", [0, 10**6])
@pytest.mark.parametrize("is_original", [False, True])
def test_load_restores_saved_keys(request, tmp_path, file_name, sep_limit, is_original):
    package = request.getfixturevalue("original") if is_original else gensim
    create_vectors(package).save(path := str(tmp_path / file_name), sep_limit=sep_limit)
    loaded = KeyedVectors.load(path)
    assert loaded.index_to_key == KEYS
    np.testing.assert_array_equal(loaded.vectors, MATRIX)
    np.testing.assert_array_equal(wordvane.load(path).matrix, MATRIX)
    assert loaded.vectors.flags.writeable


def test_load_maps_side_file_and_survives_overwriting(tmp_path):
    create_vectors(gensim).save(path := tmp_path / "vectors", sep_limit=0)
    mapped = KeyedVectors.load(path, mmap="r")
    assert isinstance(mapped.vectors, np.memmap)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(mapped))["b"], MATRIX[1])


def test_load_never_executes_pickled_code(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    vectors = create_vectors(gensim)
    vectors.extra = DirectoryCreator()
    vectors.save(tmp_path / "vectors")
    with pytest.warns(wordvane.WordvaneWarning, match="'extra'"):
        KeyedVectors.load(tmp_path / "vectors")
    assert not (tmp_path / "created").exists()
    with pytest.raises(FileNotFoundError):
        KeyedVectors.load(tmp_path / "missing")


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_format_is_interchangeable_with_gensim(original, tmp_path, binary):
    path = str(tmp_path / "vectors.gz")
    for writer, reader in [(gensim, original), (original, gensim)]:
        create_vectors(writer, KEYS[:12]).save_word2vec_format(path, binary=binary)
        loaded = reader.models.KeyedVectors.load_word2vec_format(path, binary=binary)
        assert loaded.index_to_key == KEYS[:12]
        np.testing.assert_array_equal(loaded.vectors, MATRIX[:12])
        assert loaded.vectors.flags.writeable


def test_downloader_load_uses_gensim_data_directory(tmp_path, monkeypatch):
    from wordvane.compat.gensim import downloader

    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path))
    for name in ("glove-twitter-25", "text8"):
        (tmp_path / name).mkdir()
    path = tmp_path / "glove-twitter-25" / "glove-twitter-25.gz"
    create_vectors(gensim, KEYS[:12]).save_word2vec_format(path)
    gensim.utils.save_as_line_sentence([["one", "two"]], tmp_path / "text8" / "text8.gz")
    np.testing.assert_array_equal(downloader.load("glove-twitter-25")["b"], MATRIX[1])
    assert list(downloader.load("text8")) == [["one", "two"]]
    with pytest.raises(ValueError, match="name='unknown'"):
        downloader.load("unknown")
