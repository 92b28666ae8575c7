"""Integration tests with files that LibreOffice Calc saves and opens."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import wordvane

# Comma, double quote, UTF-8, from line 1, US English, and recognition of dates and Booleans.
TYPED_CSV_FILTER = "CSV:44,34,76,1,,1033,false,true"
# The same, with the default number recognition, and with formulas evaluated.
EXPORT_CSV_FILTER = "CSV:44,34,76,1,,1033,false,false,false,false,false,,true"
SURVEY_ROWS = [
    ["answer", "age", "date", "share"],
    ['The café said "no", twice', "34", "2020-03-15", "50%"],
    ["Two lines\nin one cell", "", "2020-04-01 14:30:00", "12.5%"],
    ["Ελληνικά κείμενα", "=20+7", "2021-12-31", "100%"],
]
WORDS = ["=1+1", "+1", "-ing", "@sum", "'=quoted", "café", "東京", 'a,"b"', "two\nlines", "null"]


@pytest.fixture(scope="module")
def convert_files(tmp_path_factory):
    """A function that opens CSV files in LibreOffice, and saves each in another format."""
    if not (executable := shutil.which("soffice")):
        pytest.skip("needs LibreOffice")
    profile_option = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def convert(paths, extension, csv_filter):
        options = ["--headless", f"--infilter={csv_filter}", "--convert-to", extension]
        command = [executable, profile_option, *options, "--outdir", paths[0].parent, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        return [path.with_suffix(f".{extension}") for path in paths]

    return convert


def read_cells(path):
    return (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_read_corpus_libreoffice_workbook(convert_files, tmp_path, extension):
    with (path := tmp_path / "survey.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(SURVEY_ROWS)
    [workbook_path] = convert_files([path], extension, TYPED_CSV_FILTER)
    assert not any(isinstance(cell, str) for cell in read_cells(workbook_path)[3][1:3])
    corpus = wordvane.read_corpus(workbook_path, column="answer")
    documents = corpus.documents
    expected_words = "the café said no twice two lines in one cell ελληνικά κείμενα"
    assert set(corpus.vocabulary) == set(expected_words.split())
    np.testing.assert_array_equal(documents["age"], [34, np.nan, 27])
    np.testing.assert_array_equal(documents["share"], [0.5, 0.125, 1])
    expected_dates = np.array([row[2] for row in SURVEY_ROWS[1:]], "datetime64[s]")
    np.testing.assert_array_equal(documents["date"], expected_dates)


def test_csv_exports_open_in_libreoffice_without_formulas(convert_files, tmp_path):
    vectors = wordvane.Vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 3)))
    projection = wordvane.project(vectors)
    paths = [tmp_path / f"{name}.csv" for name in ("control", "projection", "vectors")]
    paths[0].write_text("=1+1\n")
    projection.save(paths[1])
    wordvane.save(vectors, paths[2])
    control_path, projection_path, vectors_path = convert_files(paths, "xlsx", EXPORT_CSV_FILTER)
    assert read_cells(control_path) == [[2]]
    header, *rows = read_cells(projection_path)
    assert header == ["word", *projection.axis_labels]
    assert [row[0] for row in rows] == [f"'{word}" for word in WORDS[:5]] + WORDS[5:]
    np.testing.assert_allclose([row[1:] for row in rows], projection.coordinates, atol=1e-6)
    reloaded = wordvane.load(vectors_path)
    assert reloaded.words == vectors.words
    np.testing.assert_allclose(reloaded.matrix, vectors.matrix, atol=1e-6)
