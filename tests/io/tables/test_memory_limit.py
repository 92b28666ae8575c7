"""Tables are streamed in batches of bounded size, or are refused before they exceed the budget."""

import json
import tracemalloc

import pandas as pd
import pytest

from wordvane import FileError, ResourceError, read_corpus
from wordvane.corpus import builder
from wordvane.io.tables.readers import RecordSource, open_table
from wordvane.io.tables.table import BATCH_BYTES

LONG_TEXTS = [f"speech {index} " + "the river runs past the mill " * 400 for index in range(1000)]
SHORT_FRAME = pd.DataFrame({"text": [f"the mill {index}" for index in range(2000)], "year": 1990.0})


@pytest.fixture
def small_text_limit(monkeypatch):
    """Limit a text to 1 MB, whatever memory the test process holds."""
    monkeypatch.setattr(builder, "_get_max_text_bytes", lambda executor: 1_000_000)


def write_table(frame, path):
    match path.suffix:
        case ".jsonl" | ".json":
            frame.to_json(path, orient="records", lines=path.suffix == ".jsonl")
        case ".parquet":
            frame.to_parquet(path)
        case ".xml":
            frame.to_xml(path, index=False)
        case ".ris":
            path.write_text("".join(f"TY  - JOUR\nAB  - {text}\nER  - \n" for text in frame.text))
        case ".xlsx":
            frame.to_excel(path, index=False)
        case ".dta" | ".sav":
            getattr(pytest.importorskip("pyreadstat"), f"write_{path.suffix[1:]}")(frame, path)
        case ".rds":
            pytest.importorskip("rdata").write_rds(path, frame.astype({"text": object}))
    return path


def read_texts(source, column="text", **options):
    with open_table(source, text_column=column, **options) as table:
        batches = table.iter_batches([table.find_column(column, "column")])
        return [batch.columns[0].to_pylist() for batch in batches]


@pytest.mark.parametrize("extension", ["jsonl", "json", "parquet", "xml", "ris", None])
def test_open_table_bounds_batches_of_long_texts(tmp_path, extension):
    if extension == "ris":
        pytest.importorskip("rispy")
    frame = pd.DataFrame({"text": [text.strip() for text in LONG_TEXTS]})
    source = RecordSource(frame.to_dict("records"))
    if extension is not None:
        source = write_table(frame, tmp_path / f"a.{extension}")
    column = "abstract" if extension == "ris" else "text"
    batches = read_texts(source, column, max_row_length=2 * BATCH_BYTES)
    assert [text for batch in batches for text in batch] == frame.text.tolist()
    assert max(sum(map(len, batch)) for batch in batches) < 2 * BATCH_BYTES


def test_read_corpus_splits_frame_of_long_texts_under_memory_limit(small_text_limit):
    frame = pd.DataFrame({"text": LONG_TEXTS, "number": range(len(LONG_TEXTS))})
    corpus = read_corpus(frame, column="text")
    assert list(corpus.texts()) == LONG_TEXTS
    assert corpus.documents["number"].tolist() == frame.number.tolist()


@pytest.mark.parametrize("extension", ["xlsx", "dta", "sav", "rds", "parquet"])
def test_open_table_refuses_unstreamable_file_above_budget(tmp_path, extension):
    path = write_table(SHORT_FRAME, tmp_path / f"a.{extension}")
    assert read_texts(path, max_row_length=1_000_000) == [SHORT_FRAME.text.tolist()]
    with pytest.raises(ResourceError, match=rf"a\.{extension}.*memory="):
        read_texts(path, max_row_length=1000)


def test_open_table_counts_rectangle_around_outlying_cell(tmp_path):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["text"])
    workbook.active.append(["the mill"])
    # A formatted cell without a value takes no memory.
    workbook.active["AB1000000"].number_format = "0.00"
    workbook.save(tmp_path / "a.xlsx")
    assert read_texts(tmp_path / "a.xlsx", max_row_length=1_000_000) == [["the mill"]]
    workbook.active["AB1000000"] = "x"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(ResourceError, match="memory="):
        read_texts(tmp_path / "a.xlsx", max_row_length=50_000_000)


def test_open_table_refuses_nested_xml_record_above_budget(tmp_path):
    items = "<item><text>the mill</text></item>" * 20_000
    (tmp_path / "flat.xml").write_text(f"<?xml version='1.0'?><root>{items}</root>")
    (tmp_path / "nested.xml").write_text(f"<?xml version='1.0'?><root><all>{items}</all></root>")
    assert sum(map(len, read_texts(tmp_path / "flat.xml", max_row_length=500_000))) == 20_000
    with pytest.raises(ResourceError, match=r"nested\.xml.*memory="):
        read_texts(tmp_path / "nested.xml", max_row_length=500_000)


def test_open_table_stops_search_for_missing_column_at_budget():
    records = ({"body": text} for text in LONG_TEXTS)
    with open_table(RecordSource(records), text_column="text", max_row_length=BATCH_BYTES) as table:
        assert table.column_names == ["body"]
    assert len(list(records)) > len(LONG_TEXTS) // 2


def test_open_table_long_json_record_error_names_memory(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"messages": [{"text": t} for t in LONG_TEXTS]}))
    with pytest.raises(FileError, match="memory="):
        read_texts(tmp_path / "a.json", max_row_length=1_000_000)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_read_r_frame_does_not_pad_texts(tmp_path, dtype):
    rdata = pytest.importorskip("rdata")
    texts = ["speech " * 10_000, *SHORT_FRAME.text]
    rdata.write_rds(tmp_path / "a.rds", pd.DataFrame({"text": texts}, dtype=object).astype(dtype))
    tracemalloc.start()
    try:
        assert read_texts(tmp_path / "a.rds") == [texts]
        assert tracemalloc.get_traced_memory()[1] < 50_000_000  # Padding would take 560 MB.
    finally:
        tracemalloc.stop()


def test_read_corpus_refuses_fields_table_above_budget(tmp_path, small_text_limit):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.txt").write_text("the mill")
    header = "file," + ",".join(f"field{index}" for index in range(99))
    rows = (f"{name}.txt" + ",1" * 99 for name in ["a", *range(3000)])
    (tmp_path / "fields.csv").write_text("\n".join([header, *rows]))
    with pytest.raises(ResourceError, match=r"fields\.csv.*memory="):
        read_corpus(tmp_path / "texts", fields=tmp_path / "fields.csv")
