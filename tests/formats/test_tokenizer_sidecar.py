"""Token tables keep their tokenizer through other formats, and through the removal of rows."""

import json

import numpy as np
import pytest

import wordvane
from tests.formats.test_transformers import BERT

TOKENS = ["[UNK]", "he", "has", "flu", "g", "##out", "##s", "gout", "##outs", "mumps"]


@pytest.fixture
def token_table():
    model = BERT["model"] | {"vocab": {token: index for index, token in enumerate(TOKENS)}}
    config = {"rule": "pieces", "definition": json.dumps(BERT | {"model": model})}
    metadata = {"tokenizer": config | {"lowercase": True}, "pooling": {"unit_length": True}}
    return wordvane.Vectors(TOKENS, np.eye(len(TOKENS)), metadata=metadata)


def find_tokens(vectors, text):
    return [TOKENS[index] for index in np.flatnonzero(wordvane.text_vectors(vectors, text))]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.bin", "a.csv", "a.npz", "a.parquet"])
def test_save_keeps_tokenizer_of_token_table(token_table, tmp_path, name):
    wordvane.save(token_table, tmp_path / name)
    loaded = wordvane.load(tmp_path / name)
    assert find_tokens(loaded, "He has flus") == ["he", "has", "flu", "##s"]
    assert loaded.pooling == token_table.pooling


def test_save_removes_sidecar_of_replaced_model(token_table, tmp_path):
    wordvane.save(token_table, tmp_path / "a.txt")
    wordvane.save(wordvane.Vectors(TOKENS, token_table.matrix), tmp_path / "a.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


def test_text_vectors_splits_tokens_removed_by_shrink(token_table):
    small = wordvane.shrink(token_table, limit=7)
    assert find_tokens(token_table, "he has gout") == ["he", "has", "gout"]
    assert find_tokens(small, "he has gout") == ["he", "has", "g", "##out"]
    assert find_tokens(small, "fluouts") == ["flu", "##out", "##s"]
    with pytest.warns(wordvane.WordvaneWarning, match="mumps"):
        assert find_tokens(small, "he has mumps") == ["he", "has"]
