import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import wordvane
from tests.corpus.helpers import SPEECHES, write_files
from wordvane import SettingError, read_corpus

TEXTS = ["The mill grinds.\nIt is old", "", "?!", "The baker, the mill"]


@pytest.mark.parametrize(
    "source_type", ["frame", "arrow", "records", "csv", "json", "parquet", "xlsx"]
)
def test_documents_fields_from_table_columns(tmp_path, source_type):
    source = tmp_path / f"speeches.{source_type}"
    if source_type == "json":
        SPEECHES.to_json(source, orient="records", indent=1)
    elif source_type in ("csv", "parquet", "xlsx"):
        getattr(SPEECHES, f"to_{source_type.replace('xlsx', 'excel')}")(source, index=False)
    else:
        table = pa.Table.from_pandas(SPEECHES)
        source = {"frame": SPEECHES, "arrow": table, "records": iter(table.to_pylist())}[
            source_type
        ]
    read_corpus(source, column="TEXT").save(tmp_path / "saved")
    corpus = read_corpus(tmp_path / "saved")
    documents = corpus.documents
    assert (documents.fields, list(corpus.texts())) == (("Year", "party", "code", "share"), TEXTS)
    assert (documents["year"].dtype, documents["year"][3]) == (np.int64, 1983)
    assert documents["party"].tolist() == ["D", "R", None, "D"]
    assert documents["code"].tolist() == SPEECHES.code.tolist()
    np.testing.assert_array_equal(documents["share"], SPEECHES.share)
    assert pd.DataFrame(documents.table()).shape == (4, 5)


def test_documents_fields_from_spreadsheet_export(tmp_path):
    rows = "text;share;party;region\na;0,5; D ;NA\nb;#DIV/0!;R;NA\nc;n/a;D;NA\n"
    (tmp_path / "t.csv").write_text(rows, encoding="utf-8")
    documents = read_corpus(tmp_path / "t.csv", column="text").select(party="D").documents
    np.testing.assert_array_equal(documents["share"], [0.5, np.nan])
    assert documents["region"].tolist() == ["NA", "NA"]


def test_documents_fields_from_dates_periods_and_intervals():
    dates = pd.to_datetime(["2020-01-02 00:00", "2021-03-04 10:30"])
    frame = pd.DataFrame({"text": "a", "date": dates, "year": dates.to_period("Y")})
    frame["bin"] = pd.cut([1, 9], [0, 5])
    assert read_corpus(frame, column="text").documents.rows([0, 1]) == [
        {"date": "2020-01-02", "year": 2020, "bin": "(0, 5]"},
        {"date": "2021-03-04 10:30:00", "year": 2021, "bin": None},
    ]


def test_documents_from_polars_frame():
    frame = pytest.importorskip("polars").DataFrame({"n": [1, 2], "text": ["a b", None]})
    corpus = read_corpus(frame, column="text")
    assert (list(corpus.texts()), corpus.documents["n"].tolist()) == (["a b", ""], [1, 2])
    assert list(read_corpus(frame["text"]).texts()) == ["a b", ""]


def test_documents_fields_from_nested_json(tmp_path):
    records = [
        {"text": "a", "user": {"name": "ann"}, "tags": ["x", "y"], "vector": [0.5], "seen": True},
        {"text": "b", "user": {"name": "bo"}, "tags": ["y"], "vector": [1.5], "seen": False},
    ]
    (tmp_path / "export").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    corpus = read_corpus(tmp_path / "export", column="text")
    assert corpus.documents.rows([0]) == [{"user.name": "ann", "tags": "x, y", "seen": "true"}]
    assert list(corpus.select(tags="y")) == [["a"], ["b"]]
    assert list(corpus.select(seen=False)) == [["b"]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_documents_per_line_in_single_file(tmp_path, small_shards, line_end, compress):
    lines = ["", "one two three four five six seven", "", "", "é ...", "last one"]
    (tmp_path / "t").write_bytes(compress((line_end.join(lines) + line_end).encode()))
    assert list(read_corpus(tmp_path / "t").texts()) == lines
    single_document = read_corpus(tmp_path / "t", document_per="file")
    assert (list(single_document.texts()), single_document.documents.names) == (
        [line_end.join(lines)],
        ["t"],
    )


def test_documents_path_fields_in_directory(tmp_path, small_shards):
    files = {"a/1.txt": "one\ntwo three four five six", "a/2.txt": "", "b/c/3.txt": "three"}
    corpus = read_corpus(write_files(tmp_path, files))
    assert dict(zip(corpus.documents.names, corpus.texts(), strict=True)) == files
    assert corpus.documents.rows([2]) == [{"path": "b/c/3.txt", "folder": "b/c", "name": "3.txt"}]
    assert read_corpus(f"{tmp_path}/a/*.txt").documents.names == ["1.txt", "2.txt"]
    lines = read_corpus(tmp_path, document_per="line").documents
    assert lines["name"].tolist() == ["1.txt", "1.txt", "3.txt"]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_documents_categories_in_nltk_layout(tmp_path, is_zipped):
    files = {
        "README": "about this corpus",
        "cats.txt": "test/1 trade\ntest/2 nat-gas crude\ntraining/1 crude\n",
        "stopwords": "a\nable\n",
        "test/1": "tariffs",
        "test/2": "gas",
        "training/1": "oil",
    }
    source = write_files(tmp_path / "reuters", files)
    if is_zipped:
        with zipfile.ZipFile(source := tmp_path / "reuters.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(f"reuters/{name}", text)
    corpus = read_corpus(source)
    assert corpus.documents["cats"].tolist() == ["trade", "nat-gas, crude", "crude"]
    assert list(corpus.select(cats="crude")) == [["gas"], ["oil"]]


def test_documents_cats_file_with_prose_is_text(tmp_path):
    files = {"cats.txt": 'cats purr, often\n"so, they, say\nyes, no', "dogs.txt": "dogs bark"}
    assert list(read_corpus(write_files(tmp_path, files)).texts()) == list(files.values())


@pytest.mark.parametrize(
    "table",
    [
        "file,party\nb.txt,R\na.txt,D\n",
        "party;speech\nR;b\nD;a\nX;gone\n",
        "year,source,party\n1,C:\\texts\\b.txt,R\n2,C:\\texts\\a.txt,D\n",
    ],
)
def test_fields_join_by_file_name(tmp_path, table):
    directory = write_files(tmp_path / "texts", {"x/a.txt": "one", "b.txt": "two"})
    (tmp_path / "about.csv").write_text(table, encoding="utf-8")
    frame = pd.read_csv(tmp_path / "about.csv", sep=None, engine="python")
    for fields in tmp_path / "about.csv", frame:
        assert list(read_corpus(directory, fields=fields, where={"party": "D"})) == [["one"]]
    assert list(read_corpus(tmp_path).select(party="R")) == [["two"]]


def test_fields_join_rejects_ambiguous_file_names(tmp_path):
    directory = write_files(tmp_path, {"neg/1.txt": "bad", "pos/1.txt": "good"})
    with pytest.raises(SettingError, match="names each file once"):
        read_corpus(directory, fields=pd.DataFrame({"file": ["1.txt"], "stars": [1]}))
    with pytest.warns(wordvane.WordvaneWarning, match=r"no row for 1 .*neg/1\.txt"):
        corpus = read_corpus(directory, fields=pd.DataFrame({"file": ["pos/1"], "stars": [5]}))
    np.testing.assert_array_equal(corpus.documents["stars"], [np.nan, 5])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ("name", "age", "note")),
        ({"keep_text": False}, ("age",)),
        ({"keep_text": False, "keep_fields": ["note"]}, ("note",)),
        ({"keep_fields": [], "where": {"age": 31}}, ()),
    ],
)
def test_read_corpus_stored_fields(options, expected):
    table = {
        "text": ["a", "b"],
        "name": ["Ann", "Bo"],
        "age": [31, 45],
        "note": ["was treated for asthma", "lives above the bakery"],
    }
    assert read_corpus(table, column="text", **options).documents.fields == expected


def test_read_corpus_without_text_keeps_file_names(tmp_path):
    corpus = read_corpus(write_files(tmp_path, {"a/1.txt": "x", "b/2.txt": "y"}), keep_text=False)
    assert corpus.documents.rows([1]) == [{"path": "b/2.txt", "folder": "b", "name": "2.txt"}]


@pytest.mark.parametrize(
    ("locations", "expected"),
    [
        (["ann/study/pos/1.txt", "disk/3.txt"], ["1.txt", "3.txt"]),
        (["ann/study/pos", "disk"], ["pos/1.txt", "disk/3.txt", "disk/pos/4.txt"]),
        (["ann/study/*/*.txt", "disk/3.txt"], ["study/neg/2.txt", "study/pos/1.txt", "3.txt"]),
        (["ann/study/pos/1.txt", "ann/study/neg/2.txt"], ["pos/1.txt", "neg/2.txt"]),
        (["ann/study/pos", "disk/pos"], ["study/pos/1.txt", "disk/pos/4.txt"]),
    ],
)
def test_documents_names_omit_parent_directories(tmp_path, locations, expected):
    paths = ["ann/study/pos/1.txt", "ann/study/neg/2.txt", "disk/3.txt", "disk/pos/4.txt"]
    write_files(tmp_path, dict.fromkeys(paths, "text"))
    assert read_corpus([tmp_path / location for location in locations]).documents.names == expected


def test_fields_join_keeps_declared_types(tmp_path):
    files = {"a.txt": "one", "b.txt": "two", "about.csv": "file;share\na.txt;1,125\nb.txt;2,500\n"}
    phases = pd.Categorical(["pre", "post"], ["pre", "post"], ordered=True)
    fields = pd.DataFrame({"file": ["a", "b"], "phase": phases})
    documents = read_corpus(write_files(tmp_path, files), fields=fields).documents
    assert documents["share"].tolist() == [1.125, 2.5]
    assert documents.get_field("phase").labels == ("pre", "post")
