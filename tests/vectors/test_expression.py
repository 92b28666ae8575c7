import contextlib
import json
import random

import numpy as np
import pytest

import wordvane
from wordvane.vectors.expression import quote_word
from wordvane.vectors.subwords import Subwords

WORDS = [
    *("king", "man", "woman", "e-mail", "e", "mail", "c++", "c", "java", "-1", "1", "2", "+", "-"),
    *("well", "being", "New York", "San_Jose", "anti-", "a - b", '"', ",", "1,000", "2*3", ":)"),
]


def make_vectors(words):
    return wordvane.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))


@pytest.fixture
def vectors():
    """Random vectors in which queen is parallel to king - man + woman."""
    matrix = np.random.default_rng(0).normal(size=(200, 16))
    man, woman, king = matrix[:3] / np.linalg.norm(matrix[:3], axis=1, keepdims=True)
    matrix[3] = 3 * (king - man + woman)
    return wordvane.Vectors(["man", "woman", "king", "queen", *map(str, range(196))], matrix)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("king - man + woman", [("king", 1), ("man", -1), ("woman", 1)]),
        ("king-man+woman", [("king", 1), ("man", -1), ("woman", 1)]),
        ("  king -man +woman\n", [("king", 1), ("man", -1), ("woman", 1)]),
        ("king − man", [("king", 1), ("man", -1)]),
        ("king\u00a0–\u00a0man", [("king", 1), ("man", -1)]),
        ("e-mail", [("e-mail", 1)]),
        ("e-mail - mail", [("e-mail", 1), ("mail", -1)]),
        ("e-mail+king", [("e-mail", 1), ("king", 1)]),
        ("c++ - c + java", [("c++", 1), ("c", -1), ("java", 1)]),
        ("c+++java", [("c++", 1), ("java", 1)]),
        ("anti- + king", [("anti-", 1), ("king", 1)]),
        ("king+ woman", [("king", 1), ("woman", 1)]),
        ("king- man+ woman", [("king", 1), ("man", -1), ("woman", 1)]),
        ("e-mail- man", [("e-mail", 1), ("man", -1)]),
        ("e-mail-man+king", [("e-mail", 1), ("man", -1), ("king", 1)]),
        ("king,man", [("king", 1), ("man", 1)]),
        ("1,000,king , man", [("1,000", 1), ("king", 1), ("man", 1)]),
        ("-king", [("king", -1)]),
        ("-1 + 2", [("-1", 1), ("2", 1)]),
        ("2 - -1", [("2", 1), ("-1", -1)]),
        ("2 - 1", [("2", 1), ("1", -1)]),
        ('"2*3" + king', [("2*3", 1), ("king", 1)]),
        ("2 * king - .5*man", [("king", 2), ("man", -0.5)]),
        ("king-man+2*woman", [("king", 1), ("man", -1), ("woman", 2)]),
        ("New York - king", [("New York", 1), ("king", -1)]),
        ("king, man, 1,000", [("king", 1), ("man", 1), ("1,000", 1)]),
        ("+", [("+", 1)]),
        ("king + +", [("king", 1), ("+", 1)]),
        ("king + :)", [("king", 1), (":)", 1)]),
        ("a - b", [("a - b", 1)]),
        ('"a - b" - “New York”', [("a - b", 1), ("New York", -1)]),
    ],
)
def test_parse_expression_valid_input(text, terms):
    assert wordvane.parse_expression(make_vectors(WORDS), text) == terms


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expression is empty"),
        ("well-being", "'well-being' is not in the vocabulary"),
        ("king man", "'king man' is not in the vocabulary"),
        ("king -", "a word must follow '-'"),
        ("king - man +", "a word must follow '.'"),
        ("king - king", "cancel out"),
        ("0 * king", "cancel out"),
        ("king - (man - woman)", "only ., - and weights"),
        ("king * 2", "only ., - and weights"),
        ("king - mna", "did you mean 'man'"),
        ("new york", "did you mean 'New York'"),
        ("king + NEW_YORK", "did you mean 'New York'"),
        ("king,mna", "did you mean 'man'"),
        ("c++ java", "'c.. java' is not in the vocabulary"),
        ("man:woman", "is an axis.*'woman - man'"),
        ("man -> woman", "is an axis"),
        ("San Jose", "did you mean 'San_Jose'"),
        (r'"a\x"', "backslash"),
        ("king + " * 400, "expression.*2,000.*2,800"),
        (None, "expression.*NoneType"),
    ],
)
def test_parse_expression_rejects_invalid_input(text, message):
    with pytest.raises(wordvane.WordvaneError, match=message):
        wordvane.parse_expression(make_vectors(WORDS), text)


def test_parse_expression_suggests_mixed_case_phrase():
    with pytest.raises(wordvane.UnknownWordError) as raised:
        wordvane.parse_expression(make_vectors(["Bank of America", "bank"]), "bank of america")
    assert raised.value.suggestions == ("Bank of America",)


def test_parse_expression_random_text_parses_or_raises_wordvane_error():
    rng, vectors = random.Random(0), make_vectors(WORDS)
    pieces = ["king", "e", "mail", "1", "000", "c", *'++--,,  *:"']
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 8)))
        with contextlib.suppress(wordvane.WordvaneError):
            assert all(word in vectors for word, _ in wordvane.parse_expression(vectors, text))


def test_quote_word_round_trips():
    rng = random.Random(0)
    letters = 'ab1.+-−*, "“”\\\t\udce9é('
    words = sorted({"".join(rng.choices(letters, k=rng.randint(1, 5))) for _ in range(600)})
    vectors = make_vectors(words)
    for _ in range(2000):
        a, b, c = rng.sample(words, 3)
        text = f"{quote_word(a)} - {quote_word(b)} + 0.5 * {quote_word(c)}"
        assert wordvane.parse_expression(vectors, text) == [(a, 1), (b, -1), (c, 0.5)], text


def test_calculate_matches_brute_force(vectors):
    unit_vectors = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    man, woman, king = unit_vectors[:3]
    query = king - 0.5 * man + 2 * woman
    cosines = unit_vectors[3:] @ query / np.linalg.norm(query)
    best_rows = np.argsort(-cosines)[:5]
    neighbors = wordvane.calculate(vectors, "king - 0.5 * man + 2 * woman", 5)
    assert [word for word, _ in neighbors] == [vectors.words[row + 3] for row in best_rows]
    assert [score for _, score in neighbors] == pytest.approx(cosines[best_rows], abs=1e-6)


def test_calculate_composes_oov_words_but_rejects_syntax_errors():
    table = Subwords(np.random.default_rng(0).normal(size=(50, 8)).astype(np.float32), 2, 3, 50)
    vectors = wordvane.Vectors(WORDS, make_vectors(WORDS).matrix, subwords=table)
    assert wordvane.calculate(vectors, "kingly-man+woman") == vectors.most_similar(
        [("kingly", 1), ("man", -1), ("woman", 1)]
    )
    for expression in ("king man", "king * 2", "(king + man)", "king -", "man:woman"):
        with pytest.raises(wordvane.WordvaneError):
            wordvane.calculate(vectors, expression)


def test_calculate_command(run_command, vectors, tmp_path):
    wordvane.save(vectors, path := tmp_path / "model.safetensors")
    result = run_command("calculate", path, "king - man + woman", "-n", 1, "--json")
    assert json.loads(result.out) == [{"word": "queen", "score": pytest.approx(1)}]
    result = run_command("calculate", path, "king", "-", "man", "+", "woman")
    assert result.out.splitlines()[1].split() == ["queen", "1.0000"]
    result = run_command("calculate", path, "king - mna")
    assert (result.status, result.err.count("\n")) == (1, 1)
