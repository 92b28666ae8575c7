import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordvane import FileError
from wordvane.io.tables import csv_reader as csv_reader
from wordvane.io.tables import json_reader
from wordvane.io.tables.readers import open_table

COLUMN_NAMES = ["word", "x"]
ROWS = [["007", "0.5"], ["null", "-1.25"], ["NA", "2.5"], ["a, b", "3.5"]]


def make_workbook(rows):
    def format_xml_cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relationship = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'
    data = "".join(f"<row>{''.join(map(format_xml_cell, row))}</row>" for row in rows)
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationship.format(namespace, "officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relationship.format(
            namespace, "worksheet", "worksheets/s.xml"
        ),
        "xl/workbook.xml": f'<workbook xmlns:r="{namespace}"><sheets><sheet name="S" r:id="a"/>'
        "</sheets></workbook>",
        "xl/worksheets/s.xml": f"<worksheet><sheetData>{data}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def test_open_table_same_cells_for_all_formats(read_cells, read_table_file):
    typed_rows = [[word, float(x)] for word, x in ROWS]
    frame = pd.DataFrame(typed_rows, columns=COLUMN_NAMES)
    for content in (
        frame.to_csv(index=False),
        "\ufeffsep=;\r\nMy title;\r\n;\r\n" + frame.to_csv(index=False, sep=";") + ";\n \n",
        gzip.compress(frame.to_csv(index=False, sep="\t").encode()),
        gzip.compress(frame.to_parquet()),
        frame.to_json(orient="records", indent=1),
        frame.to_json(orient="records", lines=True),
        make_workbook([["My title"], COLUMN_NAMES, *typed_rows]),
    ):
        assert read_table_file(content, expected_names=["Word"]) == (COLUMN_NAMES, ROWS)
    views = pa.array(frame.word).cast(pa.string_view())
    dictionary_array = pa.DictionaryArray.from_arrays(np.arange(4), views)
    polars_tables = [
        pa.table([words, frame.x], COLUMN_NAMES) for words in (views, dictionary_array)
    ]
    for source in frame, frame.set_index("word"), pa.table(frame), *polars_tables:
        assert read_cells(source) == (COLUMN_NAMES, ROWS)
    assert read_cells(typed_rows) == (["1", "2"], ROWS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,word\n1,a, b\n", "line 2: the row has 3 cells"),
        ('id,word\n1,"a\n\nb"\n2\n', "line 5: the row has 1 cells"),
        ('id,word\n1,"a\n2,b\n', "line 2: a quote"),
        ('{"word": "a"}\n{"wo', "line 2: invalid JSON"),
    ],
)
def test_open_table_error_names_line(read_table_file, text, message):
    with pytest.raises(FileError, match=message):
        read_table_file(text, expected_names=["word"])


@pytest.mark.parametrize(
    ("start", "fragment", "end"),
    [
        ("id,word\n1,", "a b ", "\n"),
        ('id,word\n1,"', "a b\n", '"\n'),
        ('[{"word": "', "a b ", '"}]'),
        ('{"word": "a"}\n{"word": "', "a b ", '"}'),
    ],
)
def test_open_table_rejects_row_above_max_row_length(
    read_table_file, monkeypatch, start, fragment, end
):
    monkeypatch.setattr(csv_reader, "_LONG_HEAD_CHARACTERS", 100)
    monkeypatch.setattr(csv_reader, "_BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(json_reader, "_CHUNK_CHARACTERS", 100)
    text = start + fragment * 1000 + end
    assert (
        read_table_file(text, expected_names=["word"], max_row_length=5000)[1][-1][-1]
        == fragment * 1000
    )
    with pytest.raises(FileError, match="row of over 500 characters"):
        read_table_file(text, expected_names=["word"], max_row_length=500)


def test_open_table_sorts_sets():
    letters = list("abcdefghij")
    with open_table(pd.DataFrame({"ids": [set(letters), frozenset(letters)]})) as table:
        assert table.sample[0].to_pylist() == [letters, letters]


def test_open_table_workbook_preserves_cell_text(read_table_file):
    rows = [["id", "word"], ["1", 'a "b", c'], ["2", "x\ny"], ["3", "sep=;"]]
    content = make_workbook(rows)
    assert read_table_file(content, expected_names=["word"]) == (rows[0], rows[1:])


def test_open_table_workbook_error_names_sheet_row(tmp_path):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row_number, row in enumerate([["word", "x"], ["a\nb", 0.5], ["c", 1.5], ["d", "?!"]], 3):
        for column_number, value in enumerate(row, 2):
            workbook.active.cell(row_number, column_number, value)
    workbook.save(tmp_path / "t.xlsx")
    with open_table(tmp_path / "t.xlsx") as table, pytest.raises(FileError, match="row 6: '"):
        next(table.iter_batches()).to_matrix([1])


def test_open_table_rejects_empty_workbook(read_table_file):
    with pytest.raises(FileError, match="is empty"):
        read_table_file(make_workbook([]))
