"""A truncated or corrupt file of any format yields a valid model or a WordvaneError."""

import gzip
import json
import pickle
import warnings

import msgpack
import numpy as np
import pytest
from safetensors.numpy import save_file

import wordvane
from wordvane.formats.output import COMPRESSION_SUFFIXES
from wordvane.formats.registry import FORMATS, WRITABLE_FILE_FORMATS

READ_ONLY_SAMPLES = (
    "pickle",
    "glove-binary",
    "npy",
    "transformer",
    "json",
    "excel",
    "gensim",
    "ftz",
)
# These do not validate a row count, so truncation at a newline can leave a valid file.
FORMATS_WITHOUT_ROW_COUNT = ("glove", "csv", "word2vec-text", "projector", "glove-binary")


def write_sample(sample_name, directory, vectors, sentences):
    path, plain_vectors = directory / "vectors", wordvane.Vectors(vectors.words, vectors.matrix)
    if sample_name in WRITABLE_FILE_FORMATS:
        wordvane.save(
            vectors if FORMATS[sample_name].has_ngrams else plain_vectors, path, format=sample_name
        )
    elif sample_name in COMPRESSION_SUFFIXES:
        wordvane.save(plain_vectors, path := directory / f"vectors.bin{sample_name}")
    elif sample_name == "pickle":
        path.write_bytes(
            pickle.dumps({word: plain_vectors[word].copy() for word in plain_vectors}, 2)
        )
    elif sample_name == "glove-binary":
        np.vstack([plain_vectors.matrix] * 2).astype(float).tofile(path)
        (directory / "vocab.txt").write_bytes(
            "".join(f"{word} 3\n" for word in plain_vectors).encode()
        )
    elif sample_name == "npy":
        with path.open("wb") as file:
            np.save(file, plain_vectors.matrix)
        (directory / "key2row").write_bytes(msgpack.packb({8566208034543834098: 0, 432: 1}))
        (directory / "strings.json").write_bytes(b'["apple"]')
    elif sample_name == "transformer":
        save_file({"wte.weight": plain_vectors.matrix}, path)
        tokens = {word: row for row, word in enumerate(plain_vectors)}
        (directory / "tokenizer.json").write_bytes(
            json.dumps({"model": {"vocab": tokens}}).encode()
        )
    elif sample_name == "json":
        path.write_bytes(
            json.dumps({word: plain_vectors[word].tolist() for word in plain_vectors}).encode()
        )
    elif sample_name == "excel":
        pytest.importorskip("openpyxl")
        with path.open("wb") as file:
            wordvane.to_pandas(plain_vectors).to_excel(file)
    elif sample_name == "gensim":
        model = pytest.importorskip("gensim").models.FastText(vector_size=2, bucket=9)
        model.build_vocab(sentences)
        model.wv.save(str(path), sep_limit=20)
    else:
        (directory / "text").write_bytes(b"__label__a the king\n__label__b a dog\n")
        options = {"dim": 2, "minn": 2, "maxn": 3, "bucket": 400, "thread": 12, "verbose": 0}
        model = pytest.importorskip("fasttext").train_supervised(str(directory / "text"), **options)
        model.quantize(cutoff=300, qnorm=True)
        model.save_model(str(path))
        (directory / "text").unlink()
    return path


def try_load(path):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            vectors = wordvane.load(path)
    except wordvane.WordvaneError as error:
        assert str(path.parent) in str(error) and "\n" not in str(error)
        return None
    assert np.isfinite(vectors[vectors.words]).all()
    return vectors


def test_samples_cover_every_format():
    assert set(FORMATS) - {"model2vec"} <= {*WRITABLE_FILE_FORMATS, *READ_ONLY_SAMPLES}


@pytest.mark.parametrize(
    "sample_name", [*WRITABLE_FILE_FORMATS, *READ_ONLY_SAMPLES, *COMPRESSION_SUFFIXES]
)
def test_load_truncated_and_corrupt_files(tmp_path, sparse_subword_vectors, sentences, sample_name):
    path = write_sample(sample_name, tmp_path, sparse_subword_vectors, sentences)
    original_matrix, rng = try_load(path).matrix.copy(), np.random.default_rng(0)
    for file in sorted(tmp_path.iterdir()):
        content = file.read_bytes()
        for end in rng.integers(0, len(content), 60):
            file.write_bytes(content[:end])
            actual = try_load(path)
            if actual is not None and file == path and sample_name not in FORMATS_WITHOUT_ROW_COUNT:
                assert np.array_equal(actual.matrix, original_matrix)
        for _ in range(200):
            corrupted = bytearray(content)
            # Half of the trials target the header, where corruption has the most effect.
            max_offset = rng.choice([min(len(content), 130), len(content)])
            for offset in rng.integers(0, max_offset, rng.integers(1, 4)):
                corrupted[offset] = rng.choice([0, 10, 32, 57, 127, 255, rng.integers(256)])
            file.write_bytes(corrupted)
            try_load(path)
        file.write_bytes(content)


def test_load_rejects_compressed_header_exceeding_memory(load_bytes):
    with pytest.raises(wordvane.ResourceError, match="limit="):
        load_bytes(gzip.compress(b"2000000000 90000\na \0\0\0\0"))
