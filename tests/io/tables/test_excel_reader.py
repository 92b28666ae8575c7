import datetime

import pytest

from wordvane import FileError, WordvaneWarning, load, read_corpus

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def workbook_path(tmp_path):
    """A workbook with two visible waves, a longer codebook and a still longer hidden sheet."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, name, row_count in [
        ("2023", "answer", 2),
        ("2024", "answer", 3),
        ("Codebook", "meaning", 6),
        ("Draft", "answer", 9),
    ]:
        sheet = workbook.create_sheet(title)
        for row in [["id", name], *([index, f"from {title}"] for index in range(row_count))]:
            sheet.append(row)
    workbook["Draft"].sheet_state = "hidden"
    workbook.save(tmp_path / "survey.xlsx")
    return tmp_path / "survey.xlsx"


def test_read_workbook_table_default_sheet_is_visible_and_has_column(workbook_path):
    with pytest.warns(WordvaneWarning, match="'2024' is read.*'2023', 'Codebook';.*sheet="):
        assert list(read_corpus(workbook_path, column="answer").texts()) == ["from 2024"] * 3


@pytest.mark.parametrize(
    ("sheet", "title"), [("2023", "2023"), (2024, "2024"), (1, "2023"), ("draft", "Draft")]
)
def test_read_workbook_table_sheet_by_name_or_number(workbook_path, sheet, title):
    assert set(read_corpus(workbook_path, column="answer", sheet=sheet).texts()) == {
        f"from {title}"
    }


def test_load_selects_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["word", "x", "y"])
    sheet = workbook.create_sheet("trees")
    sheet.append(["word", "x", "y"])
    sheet.append(["oak", 0.5, 1.5])
    workbook.save(tmp_path / "a.xlsx")
    assert load(tmp_path / "a.xlsx", sheet="trees").words == ("oak",)


def test_read_workbook_table_rejects_unknown_sheet(workbook_path):
    with pytest.raises(FileError, match=r"no sheet '2025'.*sheet=.*'2023'"):
        read_corpus(workbook_path, column="answer", sheet="2025")


@pytest.mark.parametrize("has_ids", [True, False])
def test_read_workbook_table_stray_cell_in_last_row(tmp_path, has_ids):
    workbook = openpyxl.Workbook()
    for row in [["answer", "id"], ["first", 1], [None, 2], ["third", 3]]:
        workbook.active.append(row if has_ids else row[:1])
    workbook.active["A1048576"] = "stray"
    workbook.save(tmp_path / "a.xlsx")
    texts = read_corpus(tmp_path / "a.xlsx", column="answer").texts()
    assert list(texts) == ["first", "", "third", "stray"]


def test_read_workbook_table_dates_are_iso(tmp_path, read_cells):
    workbook = openpyxl.Workbook()
    workbook.active.append(["text", "day", "time"])
    workbook.active.append(["a", datetime.date(2021, 2, 3), datetime.datetime(2021, 2, 3, 4, 5)])
    workbook.save(tmp_path / "a.xlsx")
    assert read_cells(tmp_path / "a.xlsx")[1] == [["a", "2021-02-03", "2021-02-03 04:05:00"]]
