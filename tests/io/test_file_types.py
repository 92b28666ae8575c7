import gzip

import pytest

from wordvane.io.file_types import FileType, has_table_extension
from wordvane.io.streams import open_input


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", b"<p>A mill", FileType.UNKNOWN),
        ("a.txt", b"1\tA mill\n", FileType.UNKNOWN),
        ("a.txt", b"1\n2\n", FileType.UNKNOWN),
        ("a.txt", b"%PDF is a format", FileType.UNKNOWN),
        ("a.txt", b"", FileType.UNKNOWN),
        ("a.txt", b'{"text": "a"}', FileType.JSON_RECORDS),
        ("a.txt", '[{"text": "a"}]'.encode("utf-16"), FileType.JSON_RECORDS),
        ("a.json", b'["a"]', FileType.JSON_TEXTS),
        ("a.ipynb", b'{"cells": []}', FileType.NOTEBOOK),
        ("a.CSV.gz", gzip.compress(b"a,b\n", mtime=0), FileType.CSV),
        ("a.csv", b"PAR1\x15", FileType.PARQUET),
        ("a.txt", b"%PDF-1.4", FileType.PDF),
        ("a.svg", b'<?xml version="1.0"?>', FileType.IMAGE),
        ("a.doc", b"\xd0\xcf\x11\xe0", FileType.DOC),
        ("a", b"\xd0\xcf\x11\xe0", FileType.WORKBOOK),
        ("a.xlsx", b"PK\x03\x04", FileType.WORKBOOK),
        ("a.pdf.zip", b"PK\x03\x04", FileType.ZIP),
        ("a", b"\x93NUMPY", FileType.NPY),
        ("a", (b"word" + b" 0.5" * 10 + b"\n") * 2, FileType.TEXT_VECTORS),
    ],
)
def test_open_input_detects_file_type(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    with open_input(tmp_path / name, keep_zip=True) as stream:
        assert stream.file_type is expected
        assert stream.read() == stream.head


def test_has_table_extension_ignores_case_and_compression():
    assert all(map(has_table_extension, ["a.csv", "a.b.TSV", "a.jsonl.gz", "a.csv.zip"]))
    assert not any(map(has_table_extension, ["csv", "a.csv.txt", "a.zip", "a.csv/b"]))
