import csv
import datetime
import gzip
import json

import numpy as np
import pandas as pd
import pytest

from wordvane import FileError, read_corpus

LINES = ["The café, open", 'a "quoted"; thing', "last line"]
SENTENCES = [["the", "café", "open"], ["a", "quoted", "thing"], ["last", "line"]]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["", "Export of 2 May\r\n\r\n"])
def test_read_corpus_csv_column_by_name(tmp_path, delimiter, title):
    with (tmp_path / "t.csv").open("w", encoding="utf-8-sig", newline="") as file:
        file.write(title)
        rows = [
            ["id", "text", "x"],
            [1, "\n".join(LINES[:2]), "y"],
            [],
            [2, "", ""],
            [3, LINES[2], ""],
        ]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert list(read_corpus(tmp_path / "t.csv", column="text")) == SENTENCES


def test_read_corpus_tsv_unmatched_quote_is_text(tmp_path):
    (tmp_path / "t.tsv").write_text('text\tid\n"open\tone\nnext\ttwo\n', encoding="utf-8")
    assert list(read_corpus(tmp_path / "t.tsv", column="text")) == [["open"], ["next"]]


def test_read_corpus_json_lines_and_parquet(tmp_path):
    records = [{"id": 1, "text": line} for line in [*LINES, None]]
    (tmp_path / "t.jsonl.gz").write_bytes(
        gzip.compress("\n".join(map(json.dumps, records)).encode())
    )
    pd.DataFrame(records).to_parquet(tmp_path / "t.parquet")
    for name in "t.jsonl.gz", "t.parquet":
        assert list(read_corpus(tmp_path / name, column="text")) == SENTENCES
        with pytest.raises(FileError, match=r"column=.*'id', 'text'"):
            read_corpus(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "sentences"),
    [
        ('text\ttitle\none\t"Great\ntwo\tbad\n\nthree\tnice\n\n', [["one"], ["two"], ["three"]]),
        ('id\ttext\n1\t"Yes" she said\n2\tno\n', [["yes", "she", "said"], ["no"]]),
        ("\ttext\n0\thello, world\n", [["hello", "world"]]),
        ("text\nhello, world\n", [["hello", "world"]]),
        ('{"text": "cut \\ud83d"}', [["cut"]]),
    ],
)
def test_read_corpus_tsv_variants(tmp_path, content, sentences):
    (tmp_path / "t.tsv").write_text(content, encoding="utf-8")
    assert list(read_corpus(tmp_path / "t.tsv", column="text")) == sentences


def test_read_corpus_headerless_table_with_short_rows(tmp_path):
    (tmp_path / "t.csv").write_text('1,"good, very",x\n2,bad\n3,fair,y\n', encoding="utf-8")
    corpus = read_corpus(tmp_path / "t.csv", column=2)
    assert list(corpus) == [["good", "very"], ["bad"], ["fair"]]
    assert corpus.documents.rows([1]) == [{"1": 2, "3": None}]
    assert list(read_corpus(pd.DataFrame([["a", "b"]]), column=1)) == [["b"]]


@pytest.mark.parametrize("format_list", [str, json.dumps, lambda tokens: str(np.array(tokens))])
def test_read_corpus_printed_token_lists(tmp_path, format_list):
    tokens = [["e-mail", "C++", "don't"], [], ['a "b"', "10\xa0km", "😀", "\\"]]
    frame = pd.DataFrame({"tokens": list(map(format_list, tokens))})
    frame.to_csv(tmp_path / "t.csv")
    assert list(read_corpus(tmp_path / "t.csv", column="tokens")) == [tokens[0], tokens[2]]
    assert list(read_corpus(frame.tokens)) == [tokens[0], tokens[2]]
    assert list(read_corpus(["[laughs]", "['tis] so"])) == [["laughs"], ["tis", "so"]]


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.xlsx"])
@pytest.mark.parametrize("column", [2, "2", "text"])
def test_read_corpus_detects_header_with_column_number(tmp_path, name, column):
    frame = pd.DataFrame({"party": ["D", "R"], "text": ["tax cuts", "health care"]})
    if name.endswith(".xlsx"):
        pytest.importorskip("openpyxl")
        frame.to_excel(tmp_path / name, index=False)
    else:
        frame.to_csv(tmp_path / name, index=False)
    corpus = read_corpus(tmp_path / name, column=column)
    assert list(corpus.texts()) == ["tax cuts", "health care"]
    assert corpus.documents["party"].tolist() == ["D", "R"]


def test_read_corpus_repeated_label_is_not_header(tmp_path):
    (tmp_path / "t.csv").write_text("review,good\nnews,bad\nreview,fair\n", encoding="utf-8")
    assert list(read_corpus(tmp_path / "t.csv", column=2).texts()) == ["good", "bad", "fair"]


def test_read_corpus_missing_text_placeholders_are_empty():
    texts = ["NA", "[removed]", "#N/A", "None", "NA is sodium"]
    corpus = read_corpus({"text": texts}, column="text")
    assert list(corpus.texts()) == ["", "", "", *texts[3:]]


@pytest.mark.parametrize("library", ["pandas", "polars", "parquet"])
def test_make_field_hint_keeps_declared_types(tmp_path, library):
    sizes = ["small", "medium", "large"]
    columns = {
        "text": LINES,
        "size": sizes[::-1],
        "tags": [["a, b"], ["c"], ["c", "d"]],
        "sent": [datetime.datetime(2021, 5, day, 9, 30, tzinfo=datetime.UTC) for day in (1, 2, 3)],
    }
    if library == "polars":
        polars = pytest.importorskip("polars")
        source = polars.DataFrame(columns, schema_overrides={"size": polars.Enum(sizes)})
    else:
        source = pd.DataFrame(columns).astype({"size": pd.CategoricalDtype(sizes, ordered=True)})
    if library == "parquet":
        source.to_parquet(tmp_path / "t.parquet")
        source = tmp_path / "t.parquet"
    documents = read_corpus(source, column="text").documents
    assert documents.field_types == {"size": "category", "tags": "categories", "sent": "datetime"}
    assert list(documents.get_field("size").labels) == sizes
    assert list(documents.get_field("tags").labels) == ["a, b", "c", "d"]
    assert documents["sent"][2] == np.datetime64("2021-05-03T09:30")


def test_make_field_hint_semicolon_implies_decimal_comma(tmp_path):
    (tmp_path / "t.csv").write_text("text;share\none;1,250\ntwo;2,500\n", encoding="utf-8")
    assert read_corpus(tmp_path / "t.csv", column="text").documents["share"].tolist() == [1.25, 2.5]


def test_read_corpus_rejects_sheet_for_csv(tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n1,one\n", encoding="utf-8")
    with pytest.raises(FileError, match="sheet="):
        read_corpus(tmp_path / "t.csv", column="text", sheet=2)


@pytest.mark.parametrize(
    ("levels", "is_ordered"), [(["low", "mid", "high"], True), (["high", "low", "mid"], False)]
)
def test_make_field_hint_unordered_categorical(levels, is_ordered):
    frame = pd.DataFrame({"text": LINES, "level": pd.Categorical(["mid", "high", "low"], levels)})
    field = read_corpus(frame, column="text").documents.get_field("level")
    assert (list(field.labels), field.is_ordered) == (levels, is_ordered)
