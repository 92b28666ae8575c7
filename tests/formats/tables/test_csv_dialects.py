import csv
import io

import numpy as np
import pytest

import wordvane

ROW_COUNT = 400
SPECIAL_WORDS = [
    "a,b",
    "a;b",
    'say "x"',
    '5"',
    "two\nlines",
    "x\nw,1.5,2.5,3.5\ny",
    "in side",
    "é ü",
    "7",
]


def make_csv(seed, delimiter, *, has_index=False, has_decimal_comma=False, **dialect):
    rng = np.random.default_rng(seed)
    words = [f"word{n}" for n in range(ROW_COUNT)]
    special_words = (
        SPECIAL_WORDS if delimiter != "\t" else [w for w in SPECIAL_WORDS if not {*w} & {*'"\n'}]
    )
    for row, word in zip(rng.permutation(np.arange(40, ROW_COUNT)), special_words, strict=False):
        words[row] = word
    matrix = rng.normal(size=(ROW_COUNT, 3)).round(4)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, **dialect)
    first_column = 0 if has_index else 1
    writer.writerow(["", "word", "x", "y", "z"][first_column:])
    for number, (word, row) in enumerate(zip(words, matrix.tolist(), strict=True)):
        values = [str(v).replace(".", ",") for v in row] if has_decimal_comma else row
        writer.writerow([number, word, *values][first_column:])
    return text.getvalue(), wordvane.Vectors(words, matrix)


DIALECTS = [
    {"delimiter": ","},
    {"delimiter": ",", "lineterminator": "\n", "has_index": True},
    {"delimiter": ",", "quoting": csv.QUOTE_NONNUMERIC},
    {"delimiter": ";", "has_decimal_comma": True},
    {"delimiter": "\t", "lineterminator": "\n"},
]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_load_csv_module_output(load_bytes, assert_vectors_equal, dialect):
    for seed in range(3):
        text, expected = make_csv(seed, **dialect)
        assert_vectors_equal(load_bytes(text), expected)
        assert_vectors_equal(load_bytes(text, limit=333), expected.subset(expected.words[:333]))
        assert_vectors_equal(
            load_bytes(text, words=[expected.words[300]]), expected.subset([expected.words[300]])
        )


def test_load_strips_spaces_around_words(load_bytes):
    vectors = load_bytes("word,x,y\n mill ,0.5,1.5\nnew york\xa0,2.5,3.5\n ,4.5,5.5\n")
    assert vectors.words == ("mill", "new york", " ")


def test_load_keeps_spaces_that_distinguish_tokens(load_bytes):
    vectors = load_bytes("word,x,y\nthe,0.5,1.5\n the,2.5,3.5\n mill,4.5,5.5\n")
    assert vectors.words == ("the", " the", " mill")


def test_load_quoted_cells_with_decimal_commas(load_bytes):
    vectors = load_bytes('word;x;y\r\ncafé;0,5;-1,25\r\n"a;b";"2,5";3,75\r\n')
    assert vectors.words == ("café", "a;b")
    assert vectors.matrix.tolist() == [[0.5, -1.25], [2.5, 3.75]]


def test_load_with_column_and_vector_columns(load_bytes):
    text = "noun,verb,n,x,y,z\na,b,7,0.5,1,2\nc,d,8,1.5,3,4\n"
    vectors = load_bytes(text, column="Verb", vector_columns="x:y")
    assert (vectors.words, vectors.matrix.tolist()) == (("b", "d"), [[0.5, 1], [1.5, 3]])
    assert load_bytes(text, column=1, vector_columns="3")["c"].tolist() == [8]
