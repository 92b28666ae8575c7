import shlex
from pathlib import Path

import pytest

import wordvane
from tests.explorer.sample_corpus import LONG_QUESTION
from tests.explorer.servers import post_json, start_with_client
from wordvane.explorer.code_snippets import AnalysisCall, SnippetGenerator


@pytest.mark.parametrize(
    ("endpoint", "body"),
    [
        ("sentences", {"word": "bank"}),
        ("contrast", {"by": "party", "controls": [LONG_QUESTION, "date"], "cluster": False}),
        ("keyness", {"by": "tags"}),
        (
            "frequencies",
            {"word": "hap*, thank you", "by": "date", "bins": "year", "group": "party"},
        ),
        ("trend", {"word": "bank", "by": "date", "bins": "2", "group": "party"}),
        ("trend", {"word": "bank", "by": "party", "measure": "river0, river1 -> money0"}),
        ("senses", {"word": "bank", "by": "party"}),
        ("scores", {"measure": "water=river*", "by": "party", "cluster": "speaker"}),
    ],
)
def test_shell_snippet_reproduces_report(
    survey_client, run_command, endpoint, body, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    lines = post_json(survey_client, endpoint, **body).json()["recipe"]["text"].splitlines()
    assert len(lines) == (1 if endpoint == "sentences" else 2)
    for _, *arguments, output_name in map(shlex.split, lines):
        assert run_command(*arguments, output_name).status == 0
        extension = output_name.rpartition(".")[2]
        report = post_json(survey_client, "report", call=endpoint, request=body, format=extension)
        assert report.content == Path(output_name).read_bytes()


def test_python_snippet_reproduces_report_of_in_memory_corpus(speeches_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = wordvane.read_corpus(speeches_path, column="text")
    vectors = wordvane.train(corpus, "svd", dimensions=8)
    with start_with_client(vectors, corpus=corpus) as client:
        snippet = post_json(client, "senses", word="bank").json()["recipe"]
        report = post_json(client, "report", call="senses", request={"word": "bank"})
    exec(snippet["text"], {"corpus": corpus, "vectors": vectors})
    assert Path("senses.csv").read_bytes() == report.content


def test_generate_snippet_redacts_locations_and_quotes_words():
    locations = [str(Path.home() / "a b.csv"), "https://me:secret@example.org/t.csv?key=secret"]
    generator = SnippetGenerator(
        corpus_locations=locations, corpus_options={"where": {"x": [1, 2]}}
    )
    call = AnalysisCall("senses", "-$(x)", arguments={}, file_stem="senses", has_figure=False)
    text = generator.generate_snippet(call).text
    assert "secret" not in text
    assert str(Path.home()) not in text
    assert shlex.split(text)[2:6] == ["--where", "x=1", "--where", "x=2"]
    assert shlex.split(text)[-4:] == ["--", "~/a b.csv", "https://example.org/t.csv", "-$(x)"]


def test_python_snippet_runs_alone_if_the_command_cannot_express_it(
    speeches_path, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    body = {"measure": "river0 -> money0"}
    options = {"column": "text", "where": {"year": slice(1960, 1979)}}
    with start_with_client(corpus=speeches_path, **options) as client:
        snippet = post_json(client, "scores", **body).json()["recipe"]
        report = post_json(client, "report", call="scores", request=body)
    assert snippet["language"] == "python"
    exec(snippet["text"], {})
    assert Path("scores.csv").read_bytes() == report.content


@pytest.mark.parametrize("terms", ["notes.txt", "a,b", ["a,b", "c"], "a=b"])
def test_generate_snippet_uses_python_for_terms_that_the_command_would_misread(terms):
    generator = SnippetGenerator(corpus_locations=["texts.csv"], corpus_options={})
    call = AnalysisCall("senses", terms, arguments={}, file_stem="senses", has_figure=False)
    assert f"wordvane.senses('texts.csv', {terms!r})" in generator.generate_snippet(call).text
