import csv

import pytest

from wordvane import read_corpus

SPEECHES = ["we will build more homes", "taxes must come down now", "schools need more teachers"]


@pytest.fixture(params=["csv", "xlsx"])
def read_rows(request, tmp_path):
    """A function that saves rows as a CSV file or a workbook, and reads that as a corpus."""

    def write_and_read(rows, column):
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        else:
            workbook = pytest.importorskip("openpyxl").Workbook()
            for row in rows:
                workbook.active.append(row)
            workbook.save(path)
        return read_corpus(path, column=column)

    return write_and_read


@pytest.mark.parametrize(
    ("names", "labels", "texts"),
    [
        (["party", "speech"], ["D", "R", "D"], SPEECHES),
        (
            ["Speaker name", "What was said"],
            ["Ann", "Bo"] * 3,
            [f"{s} in town" for s in SPEECHES] * 2,
        ),
        (["party", "speech"], ["D", "R"] * 3, ["no", *SPEECHES, "yes", "we agree on that"]),
        (["when", "answer"], ["2020-01-05", "2020-02-07", "2021-03-09"], ["yes", "no", "maybe"]),
        (["政党", "发言"], ["甲", "乙"], ["我们要建设更多的住房", "学校需要更多的老师"]),
    ],
)
def test_detect_header_names_above_text(read_rows, names, labels, texts):
    corpus = read_rows([names, *zip(labels, texts, strict=True)], column=2)
    assert list(corpus.texts()) == texts
    assert list(corpus.documents.fields) == names[:1]


@pytest.mark.parametrize(
    ("labels", "first_text"),
    [
        (["pos", "neg", "pos", "neg"], "Great"),
        (["R1", "R2", "R3", "R4"], "Great"),
        (["Ann", "Bo", "Cy", "Di"], "Great!"),
        (["Ann", "Bo", "Cy", "Di"], "we need roads"),
    ],
)
def test_detect_header_keeps_short_first_document(read_rows, labels, first_text):
    texts = [first_text, *SPEECHES]
    assert list(read_rows(list(zip(labels, texts, strict=True)), column=2).texts()) == texts


@pytest.mark.parametrize("subheader_count", [1, 2])
@pytest.mark.parametrize("column", ["Q7", 3])
def test_merge_subheaders_skips_question_rows(read_rows, subheader_count, column):
    subheaders = [
        ["End Date", "Years in this job", "What should change?"],
        ['{"ImportId":"endDate"}', '{"ImportId":"QID3"}', '{"ImportId":"QID7_TEXT"}'],
    ]
    answers = [[f"5/{day}/2023 9:15", day, text] for day, text in enumerate(SPEECHES, 14)]
    corpus = read_rows([["EndDate", "Q3", "Q7"], *subheaders[:subheader_count], *answers], column)
    assert list(corpus.texts()) == SPEECHES
    assert corpus.documents["Q3"].tolist() == [14, 15, 16]


def test_merge_subheaders_names_spanned_columns(read_rows):
    header = [
        ["Respondent ID", "Rate us", "", "Why?"],
        ["", "Price", "Speed", "Open-Ended Response"],
    ]
    answers = [[700 + index, "good", "poor", text] for index, text in enumerate(SPEECHES)]
    corpus = read_rows([*header, *answers], "Why?")
    assert list(corpus.texts()) == SPEECHES
    assert corpus.documents.fields == ("Respondent ID", "Rate us - Price", "Rate us - Speed")


@pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")
@pytest.mark.parametrize("first_cells", [["", ""], ["unknown", "refused"], ["NA", "n.d."]])
def test_merge_subheaders_keeps_incomplete_first_row(read_rows, first_cells):
    rows = [["year", "age", "answer"], [*first_cells, "no opinion"]]
    rows += [[2001, 40, text] for text in SPEECHES]
    assert list(read_rows(rows, "answer").texts()) == ["no opinion", *SPEECHES]


@pytest.mark.parametrize("units", [["", "kg", ""], ["--", "---", "--"]])
def test_merge_subheaders_skips_units_and_rules(read_rows, units):
    rows = [["id", "weight", "answer"], units, *([n, 70.5, s] for n, s in enumerate(SPEECHES))]
    assert list(read_rows(rows, "answer").texts()) == SPEECHES


def test_read_corpus_skips_blank_rows(read_rows):
    rows = [["id", "answer"], [1, "first"], ["", ""], [2, ""], [3, "last"], *[["", ""]] * 5]
    assert list(read_rows(rows, "answer").texts()) == ["first", "", "last"]
