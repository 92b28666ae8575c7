import gzip
import zipfile

import numpy as np
import pytest

from wordvane import FileError, read_corpus

LINES = ["The café, open", 'a "quoted"; thing', "last line"]
SENTENCES = [["the", "café", "open"], ["a", "quoted", "thing"], ["last", "line"]]


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("t.txt", b"plain words\0\1\2 and binary data", None, "NUL"),
        ("t.gz", gzip.compress(b"some words " * 99)[:-9], None, "truncated"),
        ("t.csv", b"id,text\n1,a, b\n", "text", "line 2.*3 cells"),
        ("t.csv", b'id,text\n1,"a\n2,b\n', "text", "line 2.*quote"),
        ("t.csv", b"id,body\n1,a\n", "text", "no column 'text'.*'body'"),
        ("t.csv", b"id,text,note\n1,a, b,\n", "text", "line 2.*4 cells"),
        ("t.json", b'{"text": "a"}', None, "is a table"),
        ("t.jsonl", b'{"text": 1984}', "text", "row 1.*not text"),
        ("t.jsonl", b'{"text": "a"}\n{"te', "text", "line 2"),
    ],
)
def test_read_corpus_error_names_invalid_file(
    tmp_path, small_shards, name, content, column, message
):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FileError, match=message):
        read_corpus(tmp_path / name, column=column)


def test_read_corpus_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        for name, line in zip(["a", "b/c", "d"], LINES, strict=True):
            archive.writestr(name, line)
        archive.writestr("__MACOSX/._a", b"\0")
    assert list(read_corpus(tmp_path / "texts.zip")) == SENTENCES
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("reviews.csv", "id,text\n1,good\n")
    with pytest.raises(FileError, match=r"reviews\.csv: it is a table"):
        read_corpus(tmp_path / "table.zip")


def test_read_corpus_directory_of_mixed_types(tmp_path):
    (tmp_path / "a.txt").write_bytes("café, text\n".encode("cp1252"))
    (tmp_path / "b.html").write_text("<html><p>a page</p></html>", encoding="utf-8")
    (tmp_path / "c.csv").write_text("id,Text\n7,a row\n", encoding="utf-8")
    (tmp_path / "d.txt").write_text("text\tid\nan export\t8\n", encoding="utf-8")
    with zipfile.ZipFile(tmp_path / "e.zip", "w") as archive:
        archive.writestr("packed.txt.gz", gzip.compress("naïve".encode("utf-16")))
    corpus = read_corpus(tmp_path, column="text")
    assert list(corpus.texts()) == ["café, text", "a page", "a row", "an export", "naïve"]
    assert corpus.documents["path"][-2:].tolist() == ["d.txt", "e.zip/packed.txt.gz"]
    np.testing.assert_array_equal(corpus.documents["id"], [np.nan, np.nan, 7, 8, np.nan])


@pytest.mark.parametrize(
    "content",
    [
        "id\tdate\tsaid\n1\t2020-01-01\thi\n2\t2020-01-02\tho\n",
        "label,text\npos,hi\n",
        '{"a": "b"}',
    ],
)
def test_select_file_type_detects_table_without_extension(tmp_path, content):
    (tmp_path / "export.txt").write_text(content, encoding="utf-8")
    with pytest.raises(FileError, match="column="):
        read_corpus(tmp_path / "export.txt")


@pytest.mark.parametrize(
    "content", ["milk,eggs\nbread,jam\n", "1\t2\n3\t4\n", "Well, text\nNo, 3\n"]
)
def test_select_file_type_keeps_item_lists_and_prose_as_text(tmp_path, content):
    (tmp_path / "t.txt").write_text(content, encoding="utf-8")
    assert read_corpus(tmp_path / "t.txt").tokens == 4
