import random

import numpy as np
import pytest

import wordvane
from wordvane.vectors.autocomplete import complete_expression

WORDS = ["king", "man", "woman", "e-mail", "e", "mail", "c++", "c", "anti-", "a - b"]


def make_vectors(words):
    return wordvane.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))


def test_complete_matches_linear_scan():
    rng = random.Random(1)
    random_words = ("".join(rng.choices("12東\udcff", k=rng.randint(1, 6))) for _ in range(900))
    words = list(dict.fromkeys(random_words))
    vectors = make_vectors(words)
    for prefix in {word[:length] for word in words for length in range(4)}:
        matches = [word for word in words if word.startswith(prefix)]
        expected = sorted(matches, key=lambda word, prefix=prefix: word != prefix)[:7]
        assert wordvane.complete(vectors, prefix, 7) == expected


def test_complete_handles_case_spaces_and_typos():
    vectors = make_vectors(["newt", "New_York", "NEWS", "new", "other"])
    assert wordvane.complete(vectors, "new") == ["new", "newt", "New_York", "NEWS"]
    assert wordvane.complete(vectors, "new y") == ["New_York"]
    assert wordvane.complete(vectors, "ohter") == ["other"]
    assert wordvane.complete(vectors, "zzz") == []


def test_complete_expression_replaces_word_at_caret():
    for expression, caret in ("ki - man + woman", 2), ("kinky - man + woman", 3):
        assert complete_expression(make_vectors(WORDS), expression, caret=caret) == {
            "king": "king - man + woman"
        }


def test_complete_expression_replaces_only_last_word():
    vectors = make_vectors(WORDS)
    assert complete_expression(vectors, "king - 2 * wo") == {"woman": "king - 2 * woman"}
    assert complete_expression(vectors, "c++ + e-m") == {"e-mail": "c++ + e-mail"}
    assert complete_expression(vectors, "king + a")["a - b"] == 'king + "a - b"'
    assert complete_expression(vectors, "king + ") == {}


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("kin|-man+woman", "king", "king-man+woman"),
        ("ki|nky-man+woman", "king", "king-man+woman"),
        ("king-ma|+woman", "man", "king-man+woman"),
        ("king-man+wo|", "woman", "king-man+woman"),
        ("king-man+2*wo|", "woman", "king-man+2*woman"),
        ("king+ wo| - man", "woman", "king+ woman - man"),
        ("king+e-m|-man", "e-mail", "king+e-mail-man"),
        ("e|-mail+king", "e-mail", "e-mail+king"),
        ("c|++ - king", "c++", "c++ - king"),
        ("king,wo|,man", "woman", "king,woman,man"),
        ("kign|+woman", "king", "king+woman"),
    ],
)
def test_complete_expression_keeps_unspaced_terms(text, word, expected):
    vectors = make_vectors(WORDS)
    completions = complete_expression(vectors, text.replace("|", ""), caret=text.index("|"))
    assert completions[word] == expected
    assert word in dict(wordvane.parse_expression(vectors, expected))
