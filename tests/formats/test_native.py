"""The native safetensors format."""

import mmap
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import wordvane
from wordvane.io import safetensors_file
from wordvane.numerics.quantized_matrix import QuantizedMatrix


def test_load_format_version_1():
    vectors = wordvane.load(Path(__file__).parent / "fixtures" / "version-1.safetensors")
    assert vectors.words == ("the", "été", "a b")
    assert vectors.matrix.tolist() == [[3, 4], [-1, 0.5], [0, 0]]
    assert vectors.vocabulary.counts.tolist() == [9, 4, 2]
    assert vectors.metadata == {"method": "fixture"}
    assert vectors["ÉTÉ"].tolist() == [-1, 0.5]
    assert vectors["then"].tolist() == [1, 2]


def test_native_round_trip_preserves_all_attributes(
    tmp_path, sparse_subword_vectors, assert_vectors_equal
):
    wordvane.save(sparse_subword_vectors, tmp_path / "m.anything")
    vectors = wordvane.load(tmp_path / "m.anything")
    assert_vectors_equal(vectors, sparse_subword_vectors)
    assert vectors.metadata == sparse_subword_vectors.metadata
    assert np.array_equal(vectors.vocabulary.counts, sparse_subword_vectors.vocabulary.counts)
    for name, value in vars(sparse_subword_vectors.subwords).items():
        assert np.array_equal(getattr(vectors.subwords, name), value)
    arrays = safetensors.numpy.load_file(tmp_path / "m.anything")
    assert np.array_equal(arrays["matrix"], vectors.matrix)
    subset = wordvane.load(tmp_path / "m.anything", words=["kings", "the"])
    assert_vectors_equal(subset, sparse_subword_vectors.subset(["the", "kings"]))


def test_load_imports_no_heavy_dependency(tmp_path, small_vectors):
    wordvane.save(small_vectors, tmp_path / "m")
    code = "import sys, wordvane; wordvane.load(sys.argv[1])['king']; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m"], text=True)
    assert not {"fsspec", "pyarrow", "scipy", "numba", "huggingface_hub"} & set(modules.split())


@pytest.mark.parametrize(("precision", "error"), [("float16", 2**-11), ("int8", 1 / 254)])
def test_quantization_error_is_bounded_at_any_scale(
    tmp_path, sparse_subword_vectors, assert_vectors_equal, precision, error
):
    scales = np.array([0, 1e-20, 1, 1e6, 1e30])[:, None]
    vectors = wordvane.Vectors(
        list("abcde"), np.random.default_rng(0).normal(size=(5, 40)) * scales
    )
    wordvane.save(vectors, tmp_path / "m", precision=precision)
    stored = wordvane.load(tmp_path / "m")
    bound = np.abs(vectors.matrix).max(axis=1, keepdims=True) * error * 1.001
    assert (np.abs(stored.matrix - vectors.matrix) <= bound).all()
    assert_vectors_equal(stored, wordvane.shrink(vectors, precision=precision))
    assert safetensors.numpy.load_file(tmp_path / "m")["matrix"].dtype == precision
    wordvane.save(sparse_subword_vectors, tmp_path / "m", precision=precision)
    composed = wordvane.load(tmp_path / "m")["kings"]
    np.testing.assert_allclose(composed, sparse_subword_vectors["kings"], atol=4 * error)


def test_info_and_convert_verify_checksum(tmp_path, small_vectors, run_command, monkeypatch):
    monkeypatch.setattr(safetensors_file, "_EAGER_READ_BYTES", 0)
    wordvane.save(small_vectors, path := tmp_path / "m")
    path.write_bytes(
        path.read_bytes().replace(small_vectors["king"].tobytes(), small_vectors["the"].tobytes())
    )
    for result in run_command("info", path), run_command("convert", path, tmp_path / "out"):
        assert result.status == 1 and "checksum" in result.err


def test_load_rejects_saved_counts_and_corpus(tmp_path):
    corpus = wordvane.read_corpus(["all that glitters", "all is well"])
    for kind, value, loader_name in (
        ("corpus", corpus, "read_corpus"),
        ("counts", wordvane.count(corpus), "load_counts"),
    ):
        wordvane.save(value, tmp_path / kind)
        assert wordvane.info(tmp_path / kind)["kind"] == kind
        with pytest.raises(wordvane.FileError, match=loader_name):
            wordvane.load(tmp_path / kind)


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("words", [["the"], ["King"], ["Kings", "the", "KING"]])
def test_load_words_matches_full_model(tmp_path, sparse_subword_vectors, precision, words):
    subwords = replace(sparse_subword_vectors.subwords, lowercase=True)
    attributes = {"subwords": subwords, "metadata": {"tokenizer": {"lowercase": True}}}
    lowercased = wordvane.Vectors(
        sparse_subword_vectors.words, sparse_subword_vectors.matrix, **attributes
    )
    wordvane.save(lowercased, tmp_path / "m", precision=precision)
    subset = wordvane.load(tmp_path / "m", words=words)
    assert set(subset) == {"king" if word.lower() == "king" else word for word in words}
    assert np.array_equal(subset[words], wordvane.load(tmp_path / "m")[words])


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_load_mmap_shares_verified_file(make_random_vectors, tmp_path, precision):
    path = tmp_path / "model.safetensors"
    wordvane.save(make_random_vectors(500, 64), path, precision=precision)
    expected, mapped = wordvane.load(path), wordvane.load(path, mmap=True)
    owner = getattr(mapped.stored_matrix, "codes", mapped.stored_matrix)
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
    wordvane.save(make_random_vectors(5), path)
    assert list(mapped.most_similar("w3")) == list(expected.most_similar("w3"))


def test_load_mmap_rejects_corrupt_or_unshareable_file(make_random_vectors, tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.io.safetensors_file._EAGER_READ_BYTES", 0)
    vectors, path = make_random_vectors(500, 64), tmp_path / "model.safetensors"
    wordvane.save(vectors, path)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(wordvane.FileError, match="corrupt"):
        wordvane.load(path, mmap=True)
    wordvane.save(vectors, path, precision="float16")
    with pytest.raises(wordvane.FileError, match=r"float16.*mmap=True"):
        wordvane.load(path, mmap=True)
    wordvane.save(vectors, tmp_path / "model.txt")
    with pytest.raises(wordvane.SettingError, match="mmap=True"):
        wordvane.load(tmp_path / "model.txt", mmap=True)


@pytest.mark.parametrize("dimensions", [64, 50])
def test_int8_model_is_queried_without_dequantizing(
    make_random_vectors, tmp_path, monkeypatch, dimensions
):
    monkeypatch.setattr("wordvane.numerics.exact_search._TILE_VALUES", 1 << 16)
    original, path = make_random_vectors(6000, dimensions), tmp_path / "model.safetensors"
    wordvane.save(original, path, precision="int8")
    widened = wordvane.shrink(original, precision="int8")
    monkeypatch.delattr(QuantizedMatrix, "__array__")
    loaded = wordvane.load(path)

    def run_queries(vectors):
        results = [
            vectors.most_similar("w1"),
            vectors.most_similar("w1", within=100),
            vectors.analogy("w1", "w2", "w3", rule="mul", topn=3),
            *vectors.neighbors(["w4", "w5"], metric="euclidean"),
        ]
        vectors.prepare_search()
        return list(map(list, [*results, vectors.most_similar("w7", topn=3)]))

    assert run_queries(loaded) == run_queries(widened)
    np.testing.assert_allclose(
        *(wordvane.text_vectors(vectors, "w1 w9 w1") for vectors in (loaded, widened)), atol=1e-6
    )
    assert loaded.stored_matrix.codes.dtype == np.int8
