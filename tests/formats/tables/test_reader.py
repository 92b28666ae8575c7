import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import wordvane
from wordvane.io.tables.csv_writer import write_table

WORDS = ["word", '12"', "new york", '"', *(f"w{n}" for n in range(56))]


@pytest.fixture
def vectors():
    return wordvane.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 10)))


@pytest.fixture
def frame(vectors):
    return wordvane.to_pandas(vectors)


def format_as_r_table(vectors, separator, *, header=True):
    lines = [[f'"V{n + 1}"' for n in range(vectors.dimensions)]] if header else []
    for word, row in zip(vectors.words, vectors.matrix, strict=True):
        lines.append(['"{}"'.format(word.replace('"', r"\"")), *map(str, row)])
    return "".join(separator.join(line) + "\n" for line in lines)


@pytest.mark.parametrize("name", [None, "word", "lemma"])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_load_numeric_header(load_bytes, assert_vectors_equal, vectors, frame, name, separator):
    frame.index.name = name
    assert_vectors_equal(load_bytes(frame.to_csv(sep=separator)), vectors)
    with pytest.raises(
        wordvane.FileError, match=r"line 42: (the header is repeated|the row has 10 cells)"
    ):
        load_bytes(frame[:40].to_csv(sep=separator) + frame[40:].to_csv(sep=separator))


@pytest.mark.parametrize("number_format", ["{:.2f}", "{:.2E}"])
def test_load_header_formatted_as_decimals(
    load_bytes, assert_vectors_equal, vectors, frame, number_format
):
    assert_vectors_equal(load_bytes(frame.rename(columns=number_format.format).to_csv()), vectors)
    assert_vectors_equal(
        load_bytes(frame.rename(columns={0: number_format.format(0)}).to_csv()), vectors
    )


def test_load_unescapes_formulas_with_restyled_header(load_bytes):
    assert load_bytes("Dimension 1,Dimension 2,WORD\n0.5,1.5,'-a\n2.5,3.5,b\n").words == ("-a", "b")


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_load_r_write_table_output(load_bytes, assert_vectors_equal, vectors, separator, header):
    assert_vectors_equal(load_bytes(format_as_r_table(vectors, separator, header=header)), vectors)


def test_load_excludes_row_numbers_from_words(load_bytes, assert_vectors_equal, vectors, frame):
    assert_vectors_equal(load_bytes(frame.reset_index().to_csv(sep=" ")), vectors)
    with pytest.raises(wordvane.FileError, match="column of integers"):
        load_bytes(frame.reset_index().to_csv(sep=" ", header=False))


@pytest.mark.parametrize("format", ["glove", "projector"])
def test_save_rejects_all_quoted_words(tmp_path, format):
    with pytest.raises(wordvane.FileError, match="only quoted words"):
        wordvane.save(wordvane.Vectors(['"a"', '"b"'], np.eye(2)), tmp_path / "m", format=format)


def test_load_explicit_format_keeps_quotes(load_bytes, tmp_path):
    assert load_bytes('"a" 0.5 1.5\n', format="glove").words == ('"a"',)
    (tmp_path / "m_metadata.tsv").write_bytes(b'"a"\n')
    assert load_bytes("0.5\t1.5\n", "m.tsv", format="projector").words == ('"a"',)


def test_load_rejects_empty_last_dimension(load_bytes, frame):
    frame.iloc[:45, -1] = None
    with pytest.raises(wordvane.FileError, match="line 2: '' in the column '9' is not a number"):
        load_bytes(frame.to_csv())


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_load_two_numbered_dimensions(load_bytes, separator):
    table = pd.DataFrame([[0.5, 1.5], [2.5, 3.5]], ["cat", "dog"])
    assert load_bytes(table.to_csv(sep=separator))["dog"].tolist() == [2.5, 3.5]


def test_load_space_separated_integers(load_bytes):
    table = pd.DataFrame([[1, 2, 3], [4, 5, 6]], ["cat", "dog"])
    assert load_bytes(table.to_csv(sep=" ")).words == ("cat", "dog")
    assert load_bytes("word 1 2 3\ndog 0.5 0.1 0.2\n").words == ("word", "dog")
    assert load_bytes("word 0 1 2\ndog 0.5 0.1 0.2\n", format="glove").words == ("word", "dog")
    assert load_bytes("".join(f"w{n} {(-1) ** n} 0.{n}5\n" for n in range(9))).dimensions == 2


def test_load_workbook_and_arrow_frames(tmp_path, assert_vectors_equal, vectors, frame):
    pytest.importorskip("openpyxl")
    frame.to_excel(tmp_path / "m.xlsx")
    assert_vectors_equal(wordvane.load(tmp_path / "m.xlsx"), vectors)
    for table in (
        frame.rename(columns=str).reset_index(),
        pd.DataFrame({"word": WORDS, "e": list(vectors.matrix)}),
    ):
        arrow = pa.Table.from_pandas(table)
        assert_vectors_equal(wordvane.from_pandas(arrow), vectors)
        assert_vectors_equal(
            wordvane.from_pandas(pytest.importorskip("polars").from_arrow(arrow)), vectors
        )


def test_load_preserves_missing_value_and_formula_words(tmp_path):
    words = ["null", "+", "NA", "nan", "=1+1", "-ing", "'+", "007"]
    rows = [(word, n + 0.5, -1.5) for n, word in enumerate(words)]
    write_table(tmp_path / "map.csv", rows, ["word", "PC 1 (3.1%)", "man → woman"])
    vectors = wordvane.load(tmp_path / "map.csv")
    assert [(word, *vectors[word]) for word in vectors] == rows


def test_load_error_names_command_flag(tmp_path, run_command):
    (path := tmp_path / "counts").write_bytes(b"the 30\nof 20\n")
    assert "specify --format glove" in run_command("info", path).err
    assert "specify --source-format glove" in run_command("convert", path, tmp_path / "out").err
    assert "wordvane convert --source-format glove" in run_command("neighbors", path, "the").err
