"""Text vectors and tables, as written by programs and by hand."""

import numpy as np
import pytest

import wordvane

GLOVE_TEXT = "é 0.5 -1.25 3e-2\nnan 2 0.25 1\n"
EXPECTED_MATRIX = np.float32([[0.5, -1.25, 0.03], [2, 0.25, 1]])


@pytest.mark.parametrize(
    "content",
    [
        GLOVE_TEXT,
        "2 3\n" + GLOVE_TEXT,
        "\ufeff" + GLOVE_TEXT,
        "\ufeff2 3\r\n" + GLOVE_TEXT.replace("\n", " \r\n"),
        ("2 3\n" + GLOVE_TEXT).replace("\n", "\r"),
        "\n" + GLOVE_TEXT.replace("\n", "\n\n"),
        GLOVE_TEXT.replace(" ", "  "),
        ("2 3\n" + GLOVE_TEXT).replace(" ", "\t"),
        "é\t0.5 -1.25 3e-2\nnan\t2 0.25 1\n",
        GLOVE_TEXT.replace(" ", "\t"),
        GLOVE_TEXT.replace(" ", ","),
        GLOVE_TEXT.replace(" ", ", "),
        "é 0,5 -1,25 0,03\nnan 2,0 0,25 1,0\n",
        GLOVE_TEXT.replace(" ", ";").replace(".", ","),
        "word,x,y,z\r\n" + GLOVE_TEXT.replace(" ", ",").replace("\n", ",\r\n,,,,\r\n"),
        "My vectors,,,\n\nword,x,y,z\n" + GLOVE_TEXT.replace(" ", ","),
        ",0,1,2\n" + GLOVE_TEXT.replace(" ", ","),
        ",word,count,0,1,2\n0,é,9,0.5,-1.25,0.03\n1,nan,7,2,0.25,1\n",
        "x,y,z,word,tag\n0.5,-1.25,0.03,é,N\n2,0.25,1,nan,V\n",
        '"V1"\t"V2"\t"V3"\n"é"\t0.5\t-1.25\t0.03\n"nan"\t2\t0.25\t1\n',
        '"é","0.5","-1.25","0.03"\n"nan","2","0.25","1"\n',
        'word,vector\né,"[0.5, -1.25, 0.03]"\nnan,"[2, 0.25, 1]"\n',
        'word,vector\né,"[ 0.5  -1.25\n  0.03]"\nnan,[2.   0.25 1.  ]\n',
        "é,0.5 -1.25 0.03\nnan,2 0.25 1\n",
    ],
)
def test_load_text_dialects(load_bytes, assert_vectors_equal, content):
    assert_vectors_equal(load_bytes(content), wordvane.Vectors(["é", "nan"], EXPECTED_MATRIX))


@pytest.mark.parametrize("separator", [" ", ","])
def test_load_detects_utf16_bom(load_bytes, separator):
    assert load_bytes(GLOVE_TEXT.replace(" ", separator).encode("utf-16")).words == ("é", "nan")


def test_load_table_detects_cp1252(load_bytes):
    # One non-ASCII byte fits many encodings.
    with pytest.warns(wordvane.WordvaneWarning, match="cp1252, but its encoding is uncertain"):
        assert load_bytes(GLOVE_TEXT.replace(" ", ";").encode("cp1252")).words == ("é", "nan")


def test_load_text_requires_encoding_option(load_bytes):
    content = GLOVE_TEXT.encode(encoding := "cp1252")
    with pytest.raises((wordvane.FileError, wordvane.WordvaneWarning), match="encoding="):
        load_bytes(content)
    assert load_bytes(content, encoding=encoding).words == ("é", "nan")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("<!DOCTYPE html>\n<p>404", "web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"),
        ("a 1.0 2.0\nb 1.0 2.0\n\nc 1.0\n", "line 4: 'c' has 1 numbers, but 2"),
        ("a 1.0 2.0\nb 1.0 2.0\nc 1.0 2.0 3.0\n", "line 3: 'c' has 3 numbers"),
        ("a 1.0 2.0\nb 1.0 2.0\nc 0 0 0.5\n", "line 3: 'c' has 3 numbers"),
        ("2 3\na 1 2 3\nb 1\n", "line 3: 'b' has 1 numbers"),
        ("2 2\na 1.0 2.0\nb 1.0 x\n", "line 3: 'x' in the row of 'b' is not a number"),
        ("2 2\na 1.0 2.0\nb 1_0 2.0\n", "line 3: '1_0'"),
        ("2 2\na 1.0 2.0\nb -nan 1\n", "line 3: the vector of 'b' contains NaN"),
        ("a 1.0 1e39\n", "line 1: .*too large"),
        ("3 2\na 1.0 2.0\nb 1.0 2.0\n", "declares 3 words, but it ends after 2"),
        ("1 2\na 1.0 2.0\nb 1.0 2.0\n", "declares 1 words, but more follow"),
        ("2 2\na 1.0 2.0 3.0\nb 1.0 2.0 3.0\n", "line 2: 'a' has 3 numbers"),
        ("a 0.123456 0.123456\nb 0.123456 0.12", "line 2: the file is truncated"),
        ("a 0.1 0.2 0.3\nb 0.1 0.2 0.3\nc 0.1", "line 3: .*may be truncated"),
        ("2000000000 300\na \0\0\0\0", "size of 21 bytes"),
        ("2 999999999\na 1.0\n", "999,999,999 dimensions.*100,000"),
        ("0 3\n", "0 words"),
        ("the 120\nof 80\n", "words and counts"),
        ("0.5 0.25\n0.1 0.2\n", "start with decimals"),
        ("Once upon a time.\nThe end.\n", "no known vector format"),
        ("a,1.0,2.0\nb,1.0,2.0\nc,1.0\n", "line 3: the row has 2 cells"),
        ("a,1.0,2.0\nb,1.0,2.0\nc,,2.0\nd,1.0,2.0\n", "line 3: '' in the column '2'"),
        ("a;0,5;1,5\nb;1.234,5;2,5\n", r"line 2: '1\.234,5'"),
        ('a,0.5,"1,234.5"\nb,1.5,"2,234.5"\n', "line 1: '1,234.5'"),
        ("word,x\n,1.0\n,2.0\n", "line 2: the word is missing"),
        ("a,1.0,x\nb,1.0,2.0\nc,1.0,2.0\n", "line 1: 'x' in the column '3'"),
        ("a,1.0,2.0\nb,1.0,2.0\nc,NA,2.0\nd,1.0,2.0\n", "line 3: 'NA'"),
        ('a,1.0,2.0\nb,1.0,2.0\n",1.0,2.0\n', "line 3: a quote"),
        ("0.5\t0.25\n0.1\t0.2\n", "no model_metadata.tsv"),
        ("a 1.0\n" + "b" * (5 << 20), "a line is longer than 4,194,304"),
    ],
    ids=lambda value: value[:30],
)
def test_load_error_names_file_position_and_cause(load_bytes, content, message):
    with pytest.raises(wordvane.FileError, match=f"model.*{message}"):
        load_bytes(content)


def test_load_warns_once_about_words_with_spaces(load_bytes):
    words = ["a", ". . .", "Windows 7", " ", "", "\u00a0", "\x85", "b\u2028", "at a@b.com"]
    with pytest.warns(wordvane.WordvaneWarning, match="4 words contain spaces") as caught_warnings:
        vectors = load_bytes("".join(f"{word} 0.5 {i}.0\n" for i, word in enumerate(words)))
    assert (list(vectors), vectors.matrix[:, 1].tolist(), len(caught_warnings)) == (
        words,
        [*range(9)],
        1,
    )


def test_load_keeps_first_duplicate_and_warns_once(load_bytes):
    with pytest.warns(wordvane.WordvaneWarning, match="2 duplicate words") as caught_warnings:
        vectors = load_bytes("4 1\na 1.0\na 2.0\nb 3.0\na 4.0\n")
    assert (vectors.words, vectors.matrix.tolist(), len(caught_warnings)) == (
        ("a", "b"),
        [[1], [3]],
        1,
    )


def test_load_accepts_unk_row_beyond_header_count(load_bytes):
    assert load_bytes("1 2\na 1.0 2.0\n<unk> 3.0 4.0\n").words == ("a", "<unk>")


def test_load_warns_about_missing_final_newline(load_bytes):
    with pytest.warns(wordvane.WordvaneWarning, match="no final newline"):
        assert np.array_equal(load_bytes(GLOVE_TEXT.strip()).matrix, EXPECTED_MATRIX)


@pytest.mark.parametrize("separator", [" ", ","])
def test_load_detects_truncated_number_only_with_zero_padding(load_bytes, separator):
    rows = np.random.default_rng(0).random((50, 4)).round(4)
    rows[-1, -1] = 0.679

    def format_rows(format_value):
        return "\n".join(
            separator.join([f"w{n}", *map(format_value, row)]) for n, row in enumerate(rows)
        )

    for complete in format_rows(str), "a 0.1234 0.5678\nb 0.4321 0.679".replace(" ", separator):
        with pytest.warns(wordvane.WordvaneWarning, match="no final newline"):
            assert load_bytes(complete).matrix[-1, -1] == np.float32(0.679)
    with pytest.raises(wordvane.FileError, match="truncated in its last number"):
        load_bytes(format_rows("{:.4f}".format)[:-1])


def test_load_ambiguous_file_with_format(load_bytes):
    assert load_bytes("2 1\n7 3\n", format="glove").matrix.tolist() == [[1], [3]]


def test_load_limit_stops_before_malformed_line(load_bytes):
    assert load_bytes("9 2\na 1.0 2.0\nb 1.0 2.0\nc 1.", limit=2).words == ("a", "b")


def test_load_counts_lines_across_blocks(load_bytes):
    rows = [f"w{i} {i}.5 1.0\n" for i in range(30_000)]
    assert load_bytes("".join(rows)).matrix[:, 0].tolist() == [i + 0.5 for i in range(30_000)]
    rows[25_000] = "short 1.0\n"
    with pytest.raises(wordvane.FileError, match="line 25,001: 'short'"):
        load_bytes("".join(rows))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"the 30\nof 20\n", "format='glove'"),
        (b"the,30\nof,20\n", "vector_columns='2'"),
        (b"noun,verb,x\na,b,0.5\nc,d,1.5\n", "column="),
        (b"1.5\t2.5\n3.5\t4.5\n", "vocabulary="),
    ],
)
def test_load_ambiguous_file_error_names_option(load_bytes, content, advice):
    with pytest.raises(wordvane.FileError, match=advice):
        load_bytes(content)
