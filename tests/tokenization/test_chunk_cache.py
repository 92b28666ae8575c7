import json

import numpy as np
import pytest

import wordvane
from tests.formats.test_transformers import BERT
from wordvane.text_embedding.token_rows import find_token_rows
from wordvane.tokenization import chunk_cache
from wordvane.tokenization.word_pieces import WordPieceTokenizer

FRAGMENTS = [*"abAB é中,.[]'-\t\n\r\x0b\x00\u0301\u00a0", "[SEP]", " ", " ", "ab", "<b>", "&amp;"]


def generate_texts(seed, fragments=FRAGMENTS):
    rng = np.random.default_rng(seed)
    indices = [rng.integers(len(fragments), size=rng.integers(0, 30)) for _ in range(300)]
    return ["".join(fragments[index] for index in row) for row in indices] + ["a" * 500]


@pytest.fixture(autouse=True)
def small_table(monkeypatch):
    monkeypatch.setattr(chunk_cache, "_INITIAL_CAPACITY", 2)
    monkeypatch.setattr(chunk_cache, "_MAX_CAPACITY", 64)


def test_find_rows_matches_word_piece_library():
    tokens = ["[UNK]", "[SEP]", *"abe中,.[]'-", "##a", "##b", "##e", "ab", "##ab"]
    model = BERT["model"] | {"vocab": {token: index for index, token in enumerate(tokens)}}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added_tokens = [{"id": 1, "content": "[SEP]", "special": True, **flags}]
    definition = json.dumps(BERT | {"model": model, "added_tokens": added_tokens})
    tokenizer = WordPieceTokenizer({"rule": "pieces", "definition": definition})
    cache, texts = chunk_cache.ChunkCache(tokenizer.isolated_characters), generate_texts(0)
    for batch in [*([text] for text in texts), texts, []]:
        actual, expected = cache.find_rows(batch, tokenizer.find_rows), tokenizer.find_rows(batch)
        assert [array.tolist() for array in actual] == [array.tolist() for array in expected]


@pytest.mark.parametrize("rule", ["words", "social", "whitespace"])
def test_find_token_rows_of_one_text_matches_batch(rule):
    texts = generate_texts(1, [fragment for fragment in FRAGMENTS if fragment.isascii()])
    tokenizer = wordvane.Tokenizer(rule)
    words = sorted({token for tokens in tokenizer.split(texts) for token in tokens})[::2]
    vectors = wordvane.Vectors(words, np.ones((len(words), 2)), tokenizer_config=tokenizer.record)
    batch = find_token_rows(vectors, texts, None)
    expected = [rows.tolist() for rows in np.split(batch.rows, batch.offsets[1:-1])]
    assert [find_token_rows(vectors, [text], None).rows.tolist() for text in texts] == expected


def test_find_rows_recovers_from_tokenizer_error():
    cache = chunk_cache.ChunkCache()

    def find_lengths(chunks):
        return np.array(list(map(len, chunks))), np.arange(len(chunks) + 1)

    with pytest.raises(ZeroDivisionError):
        cache.find_rows(["abc"], lambda chunks: 1 / 0)
    assert cache.find_rows(["z abc"], find_lengths)[0].tolist() == [1, 3]
