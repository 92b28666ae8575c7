import numpy as np
import pytest
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import wordvane
from wordvane.vectors.config import PoolingConfig

SENTENCES = ["the cat isn't in new york", "a café in new york", "我 喜欢 北京 the dog"] * 30
TEXTS = ["The CAT isn’t here, unknown!", "Café, in New York.", "我喜欢北京", "l'unknown dog"]


@pytest.fixture(scope="module")
def trained():
    tokenizer = wordvane.Tokenizer(phrases=[[("new", "york")]])
    return wordvane.train(SENTENCES, "svd", dimensions=6, tokenizer=tokenizer)


def embed_texts(directory, texts):
    """Embed as sentence-transformers' StaticEmbedding and Normalize modules do."""
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json")).compile()
    embeddings = load_file(directory / "model.safetensors")["embeddings"]
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False)
    means = np.array([embeddings[encoding.ids].mean(axis=0) for encoding in encodings])
    return means / np.linalg.norm(means, axis=1, keepdims=True)


@pytest.mark.parametrize("pooling", [None, PoolingConfig(scales=(1, 0.5, 2, 1, 3, 1))])
def test_write_model2vec_matches_text_vectors(pooling, trained, tmp_path):
    vectors = trained.replace(pooling=pooling)
    wordvane.save(vectors, tmp_path / "first", format="model2vec")
    expected = wordvane.text_vectors(vectors, TEXTS, unit_length=True)
    np.testing.assert_allclose(embed_texts(tmp_path / "first", TEXTS), expected, atol=1e-4)
    reloaded = wordvane.load(tmp_path / "first")
    np.testing.assert_allclose(wordvane.text_vectors(reloaded, TEXTS), expected, atol=1e-4)
    wordvane.save(reloaded, tmp_path / "second", format="model2vec")
    np.testing.assert_allclose(embed_texts(tmp_path / "second", TEXTS), expected, atol=1e-4)


@pytest.mark.parametrize("cased_words", [["NASA"], ["W1", "W2", "NASA", "Paris"]])
def test_write_model2vec_infers_case_of_foreign_model(cased_words, tmp_path):
    words = [*cased_words, *(f"w{index}" for index in range(20))]
    vectors = wordvane.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 4)))
    wordvane.save(vectors, tmp_path, format="model2vec")
    expected = wordvane.text_vectors(vectors, ["W1 w5"], unit_length=True)
    np.testing.assert_allclose(embed_texts(tmp_path, ["W1 w5"]), expected, atol=1e-4)


def test_write_model2vec_loads_in_model2vec_rs(trained, tmp_path):
    model2vec_rs = pytest.importorskip("model2vec_rs")
    wordvane.save(trained, tmp_path, format="model2vec")
    actual = model2vec_rs.StaticModel.from_pretrained(str(tmp_path)).encode(TEXTS)
    expected = wordvane.text_vectors(trained, TEXTS, unit_length=True)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_write_model2vec_replaces_only_its_own_directory(trained, tmp_path):
    for _ in range(2):
        wordvane.save(trained, tmp_path / "model", format="model2vec")
    (tmp_path / "config.json").write_bytes(b"{}")
    for path in (tmp_path, tmp_path / "config.json"):
        with pytest.raises(wordvane.FileError, match="directory"):
            wordvane.save(trained, path, format="model2vec")
    assert (tmp_path / "config.json").read_bytes() == b"{}"


def test_convert_writes_model2vec(trained, tmp_path, run_command):
    wordvane.save(trained, tmp_path / "model.safetensors")
    for _ in range(2):
        result = run_command(
            "convert", tmp_path / "model.safetensors", tmp_path / "out", "--format", "model2vec"
        )
        size = sum(path.stat().st_size for path in (tmp_path / "out").iterdir())
        assert f"{size:,} bytes" in result.out
