"""Only a document's own text is read, within the memory limit."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wordvane
from tests.corpus.sources.test_readers import OPTIONS, make_docx, make_pdf, read_documents
from wordvane.corpus.sources.readers.registry import DOCUMENT_READERS
from wordvane.io.streams import open_input


def read_text(name, content):
    [(text, _)] = read_documents(name, content if isinstance(content, bytes) else content.encode())
    return text


def make_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def make_field_character(character_type, content=""):
    return f'<w:r><w:fldChar w:fldCharType="{character_type}">{content}</w:fldChar></w:r>'


def make_srt(cues):
    return "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for cue in cues)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (make_run("x", "<w:vanish/>"), ""),
        (make_run("x", '<w:rStyle w:val="Derived"/>'), ""),
        (make_run("x", '<w:rStyle w:val="Derived"/><w:vanish w:val="0"/>'), "x"),
        (make_run("x", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"), "x"),
        ('<w:pPr><w:pStyle w:val="Secret"/></w:pPr>' + make_run("x"), ""),
        ("<w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>" + make_run("x"), "x"),
        ("<w:r><w:drawing><w:pctPosVOffset>9000</w:pctPosVOffset></w:drawing></w:r>", ""),
        (f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{make_run('Click here')}</w:sdt>", ""),
        (
            make_field_character("begin", "<w:fldData>PEVuZE5vdGU+</w:fldData>")
            + make_run("nested")
            + make_field_character("separate")
            + make_run("Roe 2020")
            + make_field_character("end"),
            "Roe 2020",
        ),
    ],
)
def test_read_docx_keeps_only_visible_runs(content, expected):
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Derived"><w:basedOn w:val="Secret"/></w:style>'
    data = make_docx(f"<w:p>{content}</w:p><w:p>{make_run('end')}</w:p>", styles=styles)
    assert read_text("a.docx", data) == f"{expected}\nend".strip()


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p hidden>no</p>yes", "yes"),
        ('<div style="color:red; DISPLAY : none"><p>no</div>yes', "yes"),
        ('<p style="visibility:hidden">no <b style="visibility:visible">yes</b> no', "yes"),
        ("<dialog>no</dialog><dialog open>yes</dialog><video>no</video>", "yes"),
        (
            "<style>.a.b{display:block} .a{display:none}</style><p class=a>no<p class='a b'>yes",
            "yes",
        ),
        ("<style>#a{display:none!important}</style><p id=a style='display:block'>no<p>yes", "yes"),
        ("<style>@media print{p{display:none}} p::after{display:none}</style><p>yes", "yes"),
        ("<style>p{display:none} @media (min-width:9px){p{display:block}}</style><p>yes", "yes"),
        ("<style>body{display:none} p:-x-y{display:none}</style><p>yes", "yes"),
    ],
)
def test_read_html_omits_hidden_text(page, expected):
    assert read_text("a.html", page) == expected


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("GB2312", "gb18030", "朱镕基 𠀀"),
        ("x-sjis", "cp932", "①髙橋"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("iso-8859-9", "cp1254", "“ışık”"),
        ("iso-8859-1", "cp1252", "œuvre €"),
        ("windows-1251", "utf-8", "Мельница"),
        ("utf-16", "utf-8", "café"),
        ("unknown", "utf-8", "café"),
    ],
)
def test_read_html_maps_charset_labels_like_browsers(label, codec, text):
    page = f'<html><!-- <meta charset="koi8-r"> --><meta charset="{label}"><p>{text}'
    assert read_text("a.html", page.encode(codec)) == text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<app><rdg>no</rdg><lem>yes</lem><note>no</note></app>", "yes"),
        ("y<app>\n<rdg>e</rdg>\n<rdg>no</rdg>\n</app>s", "yes"),
        ("<app><rdgGrp><rdg>no</rdg></rdgGrp><rdgGrp><lem>yes</lem></rdgGrp></app>", "yes"),
        ("<choice><unclear>yes</unclear><unclear>no</unclear></choice>", "yes"),
        ("<choice><sic>yes</sic><orig>no</orig></choice>", "yes"),
        ("<choice><expan>yes</expan><abbr>no</abbr></choice>", "yes"),
        ("a<incident><desc>no</desc></incident>b<figure><figDesc>no</figDesc></figure>", "a b"),
        ('<note type="speaker">no</note><u>yes <note>no</note></u>', "yes"),
        ('a<note>b</note> <note resp="#editor">no</note>', "a b"),
    ],
)
def test_read_xml_selects_edited_tei_reading(body, expected):
    assert read_text("a.xml", f"<TEI><teiHeader/><text><p>{body}</p></text></TEI>") == expected


@pytest.mark.parametrize("template", ["<c>{}</c>", "<TEI><teiHeader/><text>{}</text></TEI>"])
@pytest.mark.parametrize("sentence_template", ["<s>{}</s>\n", "{}"])
def test_read_xml_streams_long_document_in_parts(monkeypatch, template, sentence_template):
    monkeypatch.setattr("wordvane.corpus.sources.readers.markup.MAX_PART_LENGTH", 1000)
    sentences = np.random.default_rng(0).integers(50, size=(2000, 7)).astype(str).tolist()
    tagged = ("".join(f"<w>{word}&eacute;</w>" for word in words) for words in sentences)
    data = template.format("".join(map(sentence_template.format, tagged))).encode()
    assert len(read_documents("a.xml", data)) > 2
    corpus = wordvane.read_corpus("a.xml")
    expected = [[f"{word}é" for word in words] for words in sentences]
    assert len(corpus.documents) == 1
    assert np.concatenate(list(corpus)).tolist() == np.concatenate(expected).tolist()
    assert sentence_template == "{}" or list(corpus) == expected


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (
            ["Ann: one", "Dr. Bo Poe (she/her): two", "Ann: I said: go"],
            ["one", "two", "I said: go"],
        ),
        (["- MAN: one\n- JO: two", "Listen: go", *"abcde"], ["one two", "Listen: go", *"abcde"]),
        (["[door slams]", "one (LAUGHS) two (or so)"], ["one two (or so)"]),
        (["No.", "No.", "No. Stop.", "Why?"], ["No.", "No.", "No. Stop.", "Why?"]),
        (["a b", "a b\nc d", "c d\ne", "e\ne"], ["a b", "c d", "e", "e"]),
        (["we", "we go", "we go home"], ["we", "go", "home"]),
    ],
)
def test_read_subtitles_keeps_only_speech(cues, expected):
    assert read_text("a.srt", make_srt(cues)).split("\n") == expected


def test_read_conllu_streams_long_document_in_parts(monkeypatch):
    monkeypatch.setattr("wordvane.corpus.sources.readers.line_formats.MAX_PART_LENGTH", 20)
    sentences = "".join(f"1\tw{index}\t_\tX\t_\t_\t0\t_\t_\t_\n\n" for index in range(30))
    assert len(read_documents("a.conllu", f"# newdoc\n{sentences}".encode() * 2)) > 2
    texts = wordvane.read_corpus("a.conllu").texts()
    assert [text.split() for text in texts] == [[f"w{index}" for index in range(30)]] * 2


def test_read_corpus_warns_that_column_is_unused_for_tei():
    Path("a.xml").write_bytes(b"<TEI><teiHeader/><text>yes <del>no</del></text></TEI>")
    with pytest.warns(wordvane.WordvaneWarning, match="column='text'"):
        assert list(wordvane.read_corpus("a.xml", column="text")) == [["yes"]]


def test_read_subtitles_distinguishes_note_cue_from_comment():
    cue = "00:01.000 --> 00:02.000\nNOTE the time\nSTYLE matters"
    text = f"WEBVTT\n\nNOTE a\ncomment\n\n{cue}\n\nNOTE 2\n{cue}\n"
    assert read_text("a.vtt", text).split("\n") == ["NOTE the time STYLE matters"] * 2


@pytest.mark.parametrize(
    ("glyphs", "expected"),
    [
        (rb"(caf)-110(\302)443(e)", "café"),
        (rb"(na)30(\310)305(\365)(ve)", "naïve"),
        (rb"(gar)(c)420(\313)-90(on)", "garçon"),
        (rb"(it\302s x^a)", "it´s x^a"),
    ],
)
def test_read_pdf_combines_only_overlapping_accents(glyphs, expected):
    pytest.importorskip("pypdfium2")
    data = make_pdf(b"BT/F 12 Tf 20 200 Td[%b]TJ ET" % glyphs)
    assert read_text("a.pdf", data) == expected


@pytest.mark.parametrize("name", ["a.docx", "a.txt"])
def test_read_nexis_splits_articles_and_extracts_fields(name):
    lines = ["Job Number: 1", "Documents (2)"]
    for day in 8, 9:
        lines += [f"Lock {day}", "The Post", f"May {day}, 2020 Friday", "Copyright 2020 Post"]
        lines += [
            "Length:\xa03 words",
            "Byline:\xa0Jo Roe",
            "Body",
            "Boats wait.",
            "Classification",
        ]
        lines += ["Language: ENGLISH", "Load-Date: June 1, 2020", "End of Document"]
    paragraphs = "".join(f"<w:p>{make_run(line)}</w:p>" for line in lines)
    data = make_docx(paragraphs) if name == "a.docx" else "\r\n".join(lines).encode()
    fields = {"source": "The Post", "byline": "Jo Roe"}
    assert read_documents(name, data) == [
        (f"Lock {day}\nBoats wait.", {"title": f"Lock {day}", "date": f"2020-05-0{day}", **fields})
        for day in (8, 9)
    ]


def test_read_corpus_names_older_lexisnexis_layout():
    Path("a.txt").write_text("\n   1 of 2 DOCUMENTS\n\n  The Post\n", encoding="utf-8")
    with pytest.raises(wordvane.FileError, match="LexisNexis"):
        wordvane.read_corpus("a.txt")


@pytest.mark.parametrize(
    ("prefix", "attachment", "date"),
    [
        ("4/23/24, 9:05\u202fPM - ", "<Media omitted>", "4/23/24 9:05 PM"),
        ("23.04.24, 21:05 - ", "IMG-1.jpg (Datei angehängt)", "23.04.24 21:05"),
        ("[23/04/2024, 21:05:07] ", "\u200eimage omitted", "23/04/2024 21:05:07"),
    ],
)
def test_read_whatsapp_yields_messages(prefix, attachment, date):
    lines = ['Jo created group "a: b"', "Jo: one: two\nthree", f"Bo Poe: {attachment}"]
    data = "".join(f"{prefix}{line}\n" for line in lines).encode()
    assert read_documents("chat.txt", data) == [
        ("one: two\nthree", {"date": date, "sender": "Jo"}),
        ("", {"date": date, "sender": "Bo Poe"}),
    ]


@pytest.mark.parametrize("prefix", ["2024-04-23 21:05:07 - ", "[2024-04-23 21:05:07] "])
def test_read_corpus_keeps_log_file_as_plain_text(prefix):
    Path("log.txt").write_text(f"{prefix}ERROR: disk full\n" * 3, encoding="utf-8")
    assert "error" in wordvane.read_corpus("log.txt").words


def make_gutenberg_book(title):
    mark = "*** {} OF THIS PROJECT GUTENBERG EBOOK ***\n\n".format
    header = f"Project Gutenberg's {title}\n\nTitle: {title}\nAuthor: Jo\n\n{mark('START')}"
    return (
        f"{header}Produced by Bo\n\n{title} run.\n\nEnd of Project Gutenberg's\n{mark('END')}Pay\n"
    )


def test_read_gutenberg_strips_each_concatenated_book():
    data = (make_gutenberg_book("Boats") + make_gutenberg_book("Mills")).encode()
    assert read_documents("a.txt", data) == [
        (f"{title} run.", {"title": title, "author": "Jo"}) for title in ("Boats", "Mills")
    ]


def test_read_gutenberg_keeps_long_text_outside_marks():
    Path("a.txt").write_text(make_gutenberg_book("Boats") + "other text\n" * 5000, encoding="utf-8")
    with pytest.warns(wordvane.WordvaneWarning, match="Gutenberg"):
        assert "other" in wordvane.read_corpus("a.txt").words


OVERSIZED_FILES = {
    "a.xml": b"<a>" + b"word " * 90_000 + b"</a>",
    "a.html": b"<p>" * 1000,
    "a.docx": make_docx(f"<w:p>{make_run('word ' * 9000)}</w:p>"),
    "a.pdf": make_pdf(b"BT%b ET" % (b"(BUDGET)Tj" * 300)),
    "a.srt": make_srt(["word"] * 1000).encode(),
    "a.conllu": b"1\tword\t_\tX\t_\t_\t0\t_\t_\t_\n" * 9000,
    "a.json": json.dumps([["word"] * 90_000]).encode(),
    "a.jsonl": json.dumps("word " * 9000).encode(),
    "wiki_00": b'<doc id="1" title="a">\n' + b"word\n" * 9000 + b"</doc>",
    "chat.txt": b"1/2/24, 10:00 - Jo: a\n" + b"word\n" * 9000,
    "book.txt": make_gutenberg_book("a").replace("a run.", "word\n" * 9000).encode(),
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_document_readers_refuse_input_over_memory_budget(name):
    if name.endswith(".pdf"):
        pytest.importorskip("pypdfium2")
    Path(name).write_bytes(OVERSIZED_FILES[name])
    options = replace(OPTIONS, max_text_bytes=10_000)
    with (
        open_input(name, keep_zip=True) as stream,
        pytest.raises(wordvane.WordvaneError, match=f"{name}.*(memory|over 10,000)"),
    ):
        list(DOCUMENT_READERS[stream.file_type](stream, options))


def test_read_corpus_skips_saved_outputs_in_directory(tmp_path):
    (tmp_path / "a.txt").write_text("boats wait", encoding="utf-8")
    wordvane.read_corpus(tmp_path).save(tmp_path / "corpus.safetensors")
    (tmp_path / "run.teacher").mkdir()
    (tmp_path / "run.teacher" / f"{'0' * 32}.safetensors").write_bytes(b"\0")
    assert list(wordvane.read_corpus(tmp_path)) == [["boats", "wait"]]
