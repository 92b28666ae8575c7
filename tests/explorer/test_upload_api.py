import gc
import io
import shlex
import tempfile
import zipfile
from pathlib import Path

import fsspec
import pytest

from tests.explorer.sample_corpus import generate_speeches, generate_survey
from tests.explorer.servers import post_json, start_with_client


@pytest.fixture
def client():
    with start_with_client() as client:
        yield client


def upload_file(client, name, content):
    headers = {"Content-Type": "application/octet-stream"}
    return client.post("api/upload", params={"name": name}, content=content, headers=headers)


def preview_file(client, name, content, **options):
    upload = upload_file(client, name, content).json()["upload"]
    return post_json(client, "preview", upload=upload, **options).json() | {"upload": upload}


def make_zip(contents_by_name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents_by_name.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_preview_guesses_the_text_column_and_field_types(client, survey_path):
    preview = preview_file(client, "survey.csv", survey_path.read_bytes())
    first_record = next(generate_survey())
    assert (preview["column"], preview["columns"]) == ("text", list(first_record))
    assert [field["type"] for field in preview["fields"]] == (
        ["number", "category", "category", "datetime", "categories", "category"]
    )
    assert first_record["text"].startswith(preview["rows"][0]["text"])
    assert preview["rows"][0]["values"][3:5] == ["2020-01-15", "tax, war"]


def test_open_uses_the_confirmed_types_and_writes_no_file(
    client, speeches_path, run_command, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert client.get("api/info").json()["models"] == []
    upload = upload_file(client, "my speeches.csv", speeches_path.read_bytes()).json()["upload"]
    post_json(client, "open", upload=upload, column="text", field_types={"year": "text"})
    corpus = client.get("api/info").json()["corpus"]
    assert (corpus["name"], corpus["fields"]) == ("my speeches.csv", ["party"])
    request = {"word": "bank", "by": "party"}
    command = post_json(client, "frequencies", **request).json()["recipe"]["text"].splitlines()[0]
    report = post_json(client, "report", call="frequencies", request=request)
    assert list(tmp_path.iterdir()) == []

    Path("my speeches.csv").write_bytes(speeches_path.read_bytes())
    assert run_command(*shlex.split(command)[1:]).status == 0
    assert Path("frequencies.csv").read_bytes() == report.content


def test_preview_reads_a_zip_of_documents_or_of_tables(client, speeches_path):
    texts = {f"{i % 2}/{i}.txt": row["text"] for i, row in enumerate(generate_speeches())}
    preview = preview_file(client, "texts.zip", make_zip(texts))
    assert (preview["documents"], preview["columns"]) == (40, [])
    assert preview["rows"][0]["values"] == ["0/0.txt", 0, "0.txt"]
    tables = dict.fromkeys(["a.csv", "b.csv"], speeches_path.read_bytes())
    preview = preview_file(client, "tables.zip", make_zip(tables))
    assert (preview["documents"], preview["column"]) == (80, "text")


def test_preview_offers_the_sheets_of_a_workbook(client):
    workbook, buffer = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    for sheet, row_count in ((workbook.active, 5), (workbook.create_sheet("Short"), 3)):
        sheet.append(["group", "answer"])
        for index in range(row_count):
            sheet.append(["ab"[index % 2], f"answer number {index} of a survey"])
    workbook.save(buffer)
    preview = preview_file(client, "survey.xlsx", buffer.getvalue())
    assert (preview["sheets"], preview["documents"]) == (["Sheet", "Short"], 5)
    assert preview["warnings"][0].startswith("survey.xlsx")
    assert preview_file(client, "survey.xlsx", buffer.getvalue(), sheet="Short")["documents"] == 3


@pytest.mark.parametrize("name", ["../a.csv", "a*[1].csv", "zip::b.csv", ".csv", "東京.csv"])
def test_preview_never_treats_the_name_as_a_location(client, name):
    assert preview_file(client, name, b"n,text\n1,a b c\n2,c d e\n")["documents"] == 2


def test_preview_names_the_file_in_errors(client):
    error = preview_file(client, "broken.zip", b"PK\x03\x04 not an archive")["error"]
    assert "broken.zip" in error
    assert "memory:" not in error


def test_upload_replaces_the_previous_file(client):
    first = preview_file(client, "first-file.txt", b"one two")
    preview_file(client, "second-file.txt", b"three four")
    gc.collect()
    assert fsspec.filesystem("memory").glob("/*/first-file.txt") == []
    assert post_json(client, "open", upload=first["upload"]).status_code == 400


def test_upload_rejects_a_file_above_either_limit(monkeypatch):
    monkeypatch.setattr("wordvane.explorer.upload_api.MAX_UPLOAD_BYTES", 1000)
    monkeypatch.setattr("wordvane.explorer.upload_api.MAX_UNPACKED_BYTES", 5000)
    with start_with_client() as client:
        assert client.get("api/info").json()["max_upload_bytes"] == 1000
        assert upload_file(client, "a.txt", b"a" * 1001).status_code == 413
        assert "5,000" in upload_file(client, "a.zip", make_zip({"a.txt": "a" * 5001})).text


def test_upload_is_unavailable_if_the_explorer_was_given_data(corpus_client):
    assert upload_file(corpus_client, "a.txt", b"a").status_code == 404
