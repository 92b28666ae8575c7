"""Files written by gensim, and gensim's reading of ours."""

import sys
from pathlib import Path

import numpy as np
import pytest

import wordvane

gensim = pytest.importorskip("gensim")
KeyedVectors = gensim.models.KeyedVectors
GENSIM_DATA_DIRECTORY = Path(gensim.__file__).parent / "test" / "test_data"


@pytest.fixture(scope="module")
def word2vec_model(sentences):
    return gensim.models.Word2Vec(sentences, vector_size=8, workers=1, epochs=1)


@pytest.mark.parametrize(
    ("format", "options"),
    [("word2vec-text", {}), ("word2vec-binary", {"binary": True}), ("glove", {})],
)
def test_word2vec_formats_round_trip_with_gensim(
    tmp_path, word2vec_model, small_vectors, format, options, assert_matches_reference
):
    path, has_header = str(tmp_path / "model"), format != "glove"
    word2vec_model.wv.save_word2vec_format(path, write_header=has_header, **options)
    assert_matches_reference(
        wordvane.load(path), word2vec_model.wv, word2vec_model.wv.index_to_key, 0
    )
    wordvane.save(small_vectors, path, format=format)
    reference = KeyedVectors.load_word2vec_format(path, no_header=not has_header, **options)
    assert reference.index_to_key == list(small_vectors) and np.array_equal(
        reference.vectors, small_vectors.matrix
    )


@pytest.mark.parametrize("name", ["m.model", "m.model.gz"])
@pytest.mark.parametrize(
    "options", [{}, {"sep_limit": 1}, {"pickle_protocol": 2}, {"pickle_protocol": 5}]
)
def test_load_gensim_model_without_gensim(tmp_path, word2vec_model, monkeypatch, name, options):
    word2vec_model.save(str(tmp_path / name), **options)
    word2vec_model.wv.save(str(tmp_path / f"kv-{name}"), **options)
    for module in [module for module in sys.modules if module.startswith("gensim")]:
        monkeypatch.setitem(sys.modules, module, None)
    for file in (name, f"kv-{name}"):
        vectors = wordvane.load(tmp_path / file)
        assert list(vectors) == word2vec_model.wv.index_to_key
        assert np.array_equal(vectors.matrix, word2vec_model.wv.vectors)
        assert np.array_equal(vectors.vocabulary.counts, word2vec_model.wv.expandos["count"])


def test_load_gensim_reports_missing_array_file(tmp_path, word2vec_model):
    word2vec_model.save(str(tmp_path / "m.model"), sep_limit=1)
    with pytest.raises(wordvane.FileError, match="numbers but no words"):
        wordvane.load(tmp_path / "m.model.wv.vectors.npy")
    (tmp_path / "m.model.wv.vectors.npy").unlink()
    with pytest.raises(wordvane.FileError, match=r"m\.model\.wv\.vectors\.npy"):
        wordvane.load(tmp_path / "m.model")


def test_load_gensim_integer_keys_and_unfilled_slots(tmp_path):
    reference = KeyedVectors(2, count=4)
    reference.add_vector(7, np.float32([1, 2]))
    reference.add_vector("a", np.float32([3, 4]))
    reference.save(str(tmp_path / "m.kv"))
    vectors = wordvane.load(tmp_path / "m.kv")
    assert (vectors.words, vectors.matrix.tolist()) == (("7", "a"), [[1, 2], [3, 4]])


@pytest.mark.parametrize("options", [{}, {"sep_limit": 1}])
def test_load_gensim_fasttext_matches_gensim(
    oov_words, tmp_path, sentences, options, assert_matches_reference
):
    model = gensim.models.FastText(sentences, vector_size=8, bucket=500, workers=1, epochs=1)
    model.save(str(tmp_path / "m.model"), **options)
    assert_matches_reference(
        wordvane.load(tmp_path / "m.model"), model.wv, model.wv.index_to_key + oov_words
    )
    for words in ["king"], ["kings"], ["kings", "dog"]:
        assert_matches_reference(wordvane.load(tmp_path / "m.model", words=words), model.wv, words)


@pytest.mark.parametrize("name", ["model-from-gensim-3.8.0.w2v", "word2vec_3.3"])
def test_load_gensim_3_model(name, assert_matches_reference):
    reference = gensim.models.Word2Vec.load(str(GENSIM_DATA_DIRECTORY / name)).wv
    assert_matches_reference(
        wordvane.load(GENSIM_DATA_DIRECTORY / name), reference, reference.index_to_key, 0
    )


def test_load_gensim_legacy_hash_drops_ngrams():
    with pytest.warns(wordvane.WordvaneWarning, match="only its in-vocabulary words"):
        assert wordvane.load(GENSIM_DATA_DIRECTORY / "ft_kv_3.6.0.model.gz").subwords is None


def test_load_gensim_projector_files(tmp_path, word2vec_model, assert_matches_reference):
    from gensim.scripts.word2vec2tensor import word2vec2tensor

    word2vec_model.wv.save_word2vec_format(str(tmp_path / "m.txt"))
    word2vec2tensor(str(tmp_path / "m.txt"), str(tmp_path / "m"))
    assert_matches_reference(
        wordvane.load(tmp_path / "m_tensor.tsv"),
        word2vec_model.wv,
        word2vec_model.wv.index_to_key,
        0,
    )


@pytest.mark.parametrize("index", [{"a": 1, "b": 0}, {"b": 0, "a": 1}, {"a": 0.0, "b": 1.0}, {}])
def test_load_gensim_prefers_key_list_to_index(tmp_path, index):
    reference = KeyedVectors(2)
    reference.add_vectors(["a", "b"], np.eye(2))
    reference.key_to_index = index
    reference.save(str(tmp_path / "m.kv"))
    vectors = wordvane.load(tmp_path / "m.kv")
    assert [vectors[word].tolist() for word in "ab"] == [[1, 0], [0, 1]]


def test_load_gensim_subset(tmp_path, word2vec_model, assert_matches_reference):
    word2vec_model.wv.save(str(tmp_path / "m.kv"))
    for options in {"limit": 3}, {"words": ["dog", "king"]}:
        subset = wordvane.load(tmp_path / "m.kv", **options)
        assert set(subset) == set(options.get("words", word2vec_model.wv.index_to_key[:3]))
        assert_matches_reference(subset, word2vec_model.wv, subset.words, 0)
        counts = [word2vec_model.wv.get_vecattr(word, "count") for word in subset]
        assert subset.vocabulary.counts.tolist() == counts


def test_convert_preserves_gensim_int32_counts(tmp_path):
    reference = KeyedVectors(2)
    reference.add_vectors(["a", "b"], np.eye(2))
    reference.expandos["count"] = np.int32([9, 4])
    reference.save(str(tmp_path / "m.kv"))
    wordvane.convert(tmp_path / "m.kv", tmp_path / "m")
    assert wordvane.load(tmp_path / "m").vocabulary.counts.tolist() == [9, 4]
