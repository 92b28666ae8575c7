"""Token embeddings of transformers and model2vec, and their tokenizers."""

import json

import numpy as np
import pytest
from model2vec_rs import StaticModel
from safetensors.numpy import save_file

import wordvane

# Each has the structure of a published model's tokenizer.json.
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
GPT2 = {"pre_tokenizer": BYTE_LEVEL, "model": {"type": "BPE", "merges": []}}
SENTENCE_PIECE = {
    "normalizer": {"type": "NFKC"},
    "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
    "model": {"type": "BPE", "merges": []},
}
BERT = {
    "normalizer": {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": None,
        "lowercase": True,
    },
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    },
}
BERT_TOKENS = ["[UNK]", "##king", "king", "cafe", "a", "##s", "thin", "of", ","]


def write_json(path, content):
    path.write_bytes(json.dumps(content).encode())


def write_model_directory(tmp_path, definition, tokens, name="wte.weight"):
    model = definition["model"] | {"vocab": {token: row for row, token in enumerate(tokens)}}
    content = {"version": "1.0", "added_tokens": [], **definition, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps(content), encoding="utf-8")
    table = np.random.default_rng(0).normal(size=(len(tokens), 8)).astype("f4")
    save_file({name: table}, tmp_path / "model.safetensors")
    return table


@pytest.mark.parametrize(
    ("definition", "other_tokens", "expected"),
    [
        (GPT2, ["king", "King", "a"], ["Ġking", "ĠKing", "ĠcafÃ©", "Ġa"]),
        (SENTENCE_PIECE, ["king", "King", "a"], ["▁king", "▁King", "▁café", "▁a"]),
        (BERT, BERT_TOKENS, ["king", "king", "cafe", "a"]),
    ],
)
def test_lookup_returns_whole_word_token(tmp_path, definition, other_tokens, expected):
    tokens = list(dict.fromkeys(other_tokens + expected))
    table = write_model_directory(tmp_path, definition, tokens)
    wordvane.convert(tmp_path, tmp_path / "saved")
    words = ["king", "King", "café", "a"]
    for vectors in (
        wordvane.load(tmp_path),
        wordvane.load(tmp_path / "saved"),
        wordvane.load(tmp_path, words=words),
        wordvane.load(tmp_path / "saved", words=words),
    ):
        assert np.array_equal(vectors[words], table[list(map(tokens.index, expected))])
        assert np.array_equal(vectors[vectors.words], vectors.matrix)
        assert vectors.metadata["tokenizer"]["rule"] == "pieces"


@pytest.mark.parametrize("unit_length", [False, True])
def test_text_vectors_of_static_model_match_model2vec(tmp_path, unit_length):
    table = write_model_directory(tmp_path, BERT, BERT_TOKENS, "embeddings")
    (tmp_path / "config.json").write_text(json.dumps({"normalize": unit_length}), encoding="utf-8")
    wordvane.convert(tmp_path, tmp_path / "saved")
    texts = ["Kings, thinking of a zebra", "CAFÉS", "a"]
    pieces = ["king", "##s", ",", "thin", "##king", "of", "a"]
    mean = table[list(map(BERT_TOKENS.index, pieces))].mean(axis=0)
    expected = mean / np.linalg.norm(mean) if unit_length else mean
    reference = StaticModel.from_pretrained(tmp_path).encode(texts)
    for source in tmp_path, tmp_path / "saved":
        actual = wordvane.text_vectors(wordvane.load(source), texts)
        np.testing.assert_allclose(actual[0], expected, atol=1e-5)
        np.testing.assert_allclose(actual, reference, atol=1e-5)


def test_load_sharded_transformer_with_padding_and_added_tokens(tmp_path):
    table = np.arange(10, dtype=np.float16).reshape(5, 2)
    save_file({"h.wte.weight": table, "h.wpe.weight": table * 2}, tmp_path / "part2.safetensors")
    files = {"h.wte.weight": "part2.safetensors", "lm_head.weight": "part1.safetensors"}
    write_json(tmp_path / "model.safetensors.index.json", {"weight_map": files})
    with pytest.raises(wordvane.FileError, match=r"tokenizer\.json"):
        wordvane.load(tmp_path)
    added = [{"id": 3, "content": "<s>"}]
    write_json(
        tmp_path / "tokenizer.json", {"model": {"vocab": {"Ġb": 1, "a": 0}}, "added_tokens": added}
    )
    vectors = wordvane.load(tmp_path)
    assert (vectors.words, vectors.matrix.tolist()) == (
        ("a", "Ġb", "<s>"),
        table[[0, 1, 3]].tolist(),
    )


def test_load_bfloat16_embeddings(tmp_path):
    entry = {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}
    header = json.dumps({"model.embed_tokens.weight": entry}).encode()
    content = len(header).to_bytes(8, "little") + header + b"\xc0\x3f\x00\xc0"
    (tmp_path / "model.safetensors").write_bytes(content)
    (tmp_path / "vocab.txt").write_bytes(b"a\n")
    assert wordvane.load(tmp_path)["a"].tolist() == [1.5, -2]


def test_load_model2vec_with_row_mapping_and_weights(tmp_path):
    arrays = {"embeddings": np.int8([[1, 2], [3, 4]]), "mapping": np.int64([1, 0, 1])}
    save_file({**arrays, "weights": np.float64([1, 0.5, 2])}, tmp_path / "model.safetensors")
    write_json(tmp_path / "tokenizer.json", {"model": {"vocab": [["a", 0], ["b", -1], ["c", -2]]}})
    assert wordvane.load(tmp_path).matrix.tolist() == [[3, 4], [0.5, 1], [6, 8]]
