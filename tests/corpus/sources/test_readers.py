import bz2
import io
import json
import zipfile
import zlib
from pathlib import Path

import pytest

import wordvane
from wordvane import FileError
from wordvane.corpus.sources.batches import ReadOptions
from wordvane.corpus.sources.readers.registry import DOCUMENT_READERS
from wordvane.io.streams import open_input

OPTIONS = ReadOptions(
    encoding=None,
    column=None,
    is_single_file=False,
    documents=False,
    document_per=None,
    unwrap=True,
    strips_punctuation=True,
    can_split_lines=True,
    keep_text=True,
    shard_bytes=1 << 20,
    max_text_bytes=1 << 22,
)
WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
HTML = """<!DOCTYPE html><html><head><title>A  mill</title><style>p {}</style></head>
<body><nav>Home</nav><h1>The café</h1><p>It <b>g</b>rinds
 flour &amp; corn.<script>x = 1</script><br>Daily<!-- no --> too<table><tr><td>a<td>
</body></html>b"""
TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>A mill</title>
<author>Anon</author></titleStmt></fileDesc></teiHeader><text><body><head>The café</head>
<p>It <choice><sic>grins</sic><corr>grinds</corr></choice> fl
 <lb break="no"/>our<fw>12</fw>, inter-<lb/>estingly.</p>
<s><w>a</w><w>b</w></s></body></text></TEI>"""
XML = """<?xml version="1.0"?><!DOCTYPE all [<!ENTITY e "é">]>
<all><item><head>The caf&e;</head>
<body><k>It</k> gr<k>i</k>nds<hr/>&nbsp;corn</body></item></all>"""
CONLLU = "# newdoc id = café\n# text = x\n" + "".join(
    f"{line}\t_\tX\t_\t_\t0\t_\t_\t_\n" if "\t" in line else f"{line}\n"
    for line in ["1-2\tdu", "1\tde", "2\tle", "2.1\tx", "3\tcafé", "", "# newdoc", "1\tOui", ""]
)
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>The café</i>\nis open\n\n"
SRT += "2\n00:00:03,000 --> 00:00:04,000\n{\\an8}1984\n"
VTT = "WEBVTT\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>The café\nis open\n\n"
VTT += "NOTE not\nsaid\n\nend\n00:03.000 --> 00:04.000\n1984\n"
ARTICLE = {"id": "7", "url": "https://example.org/?curid=7", "title": 'The "café"'}
WIKI = '<doc id="{id}" url="{url}" title="{title}">\nCafé\n\nIt is open\n</doc>\n'.format(**ARTICLE)
WIKI_JSON = json.dumps(ARTICLE | {"text": "Café\nIt is open"}) + "\n"
SAMPLES = {
    "a.html": (HTML, [("The café\nIt grinds flour & corn.\nDaily too\na\nb", {"title": "A mill"})]),
    "a.tei": (
        TEI,
        [
            (
                "The café\nIt grinds flour, inter-\nestingly.\na b",
                {"title": "A mill", "author": "Anon"},
            )
        ],
    ),
    "a.xml": (XML, [("The café\nIt grinds corn", {})]),
    "a.conllu": (CONLLU, [("du café", {"id": "café"}), ("Oui", {})]),
    "a.srt": (SRT, [("The café is open\n1984", {})]),
    "a.vtt": (VTT, [("The café is open\n1984", {})]),
    "wiki_00": (WIKI * 2, [("Café\nIt is open", ARTICLE)] * 2),
    "wiki_01": (WIKI_JSON * 2, [("Café\nIt is open", ARTICLE)] * 2),
}


def read_documents(name, data):
    """Write `data` to the working directory, and return the text and fields of each document."""
    Path(name).write_bytes(data)
    with open_input(name, keep_zip=True) as stream:
        documents = DOCUMENT_READERS[stream.file_type](stream, OPTIONS)
        return [(document.text, document.fields) for document in documents]


def make_docx(body, **parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        for part, xml in {"document": body, **parts}.items():
            archive.writestr(f"word/{part}.xml", f'<w:x xmlns:w="{WORD_NAMESPACE}">{xml}</w:x>')
    return data.getvalue()


def make_pdf(content, trailer=b""):
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R/Resources"
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream"
        % (len(compressed := zlib.compress(content)), compressed),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R" + trailer + b">>\n%%EOF\n"


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_documents_independent_of_name_and_encoding(name, encoding):
    text, documents = SAMPLES[name]
    assert read_documents(name, text.encode(encoding)) == documents
    assert read_documents(name, text.replace("\n", "\r").encode(encoding)) == documents
    assert read_documents("export.txt", text.replace("\n", "\r\n").encode(encoding)) == documents


def test_read_html_uses_declared_encoding():
    page = '<html><meta charset="windows-1251"><p>Мельница</p>'
    assert read_documents("a.html", page.encode("cp1251")) == [("Мельница", {})]


@pytest.mark.parametrize("texts", [["The mill", None, "a b"], [["e-mail", "US"], None, ["a"]]])
def test_read_json_texts_matches_list_input(tmp_path, texts):
    (tmp_path / "a.json").write_text(json.dumps(texts, indent=1), encoding="utf-8")
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, texts)), encoding="utf-8")
    for name in "a.json", "a.jsonl":
        corpus = wordvane.read_corpus(tmp_path / name)
        assert (list(corpus), len(corpus.documents)) == (list(wordvane.read_corpus(texts)), 3)


def test_read_subtitles_deduplicates_rolling_captions():
    cues = ["the<00:00:00.500><c> mill</c>", "the mill", "the mill\ngrinds<c> corn</c>"]
    text = "WEBVTT" + "".join(f"\n\n00:00.000 --> 00:01.000\n{cue}" for cue in cues)
    assert read_documents("a.vtt", text.encode()) == [("the mill\ngrinds corn", {})]


def test_read_docx_joins_runs_and_accepts_changes():
    body = """<w:p><w:r><w:t>The mi</w:t></w:r>
      <w:del><w:r><w:delText>x</w:delText></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r>
      <w:ins><w:r><w:t>ll</w:t><w:tab/><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t></w:r></w:ins>
      </w:p><w:tbl><w:tc><w:p><w:r><w:t>cell</w:t></w:r></w:p></w:tc></w:tbl>"""
    data = make_docx(body, footnotes="<w:p><w:t>note</w:t></w:p>", header1="<w:t>page</w:t>")
    assert (
        read_documents("a.docx", data)
        == read_documents("a", data)
        == [("The mill e-mail\ncell\nnote", {})]
    )


def test_read_pdf_dehyphenates_words(tmp_path):
    pytest.importorskip("pypdfium2")
    lines = b"BT/F 12 Tf 14 TL 20 200 Td(The inter-)Tj(esting mill)'(grinds)' ET"
    (tmp_path / "a.pdf").write_bytes(make_pdf(lines))
    assert set(wordvane.read_corpus(tmp_path).words) == {"the", "interesting", "mill", "grinds"}
    with pytest.warns(wordvane.WordvaneWarning, match="scan.pdf .* OCR"):
        read_documents("scan.pdf", make_pdf(b""))


def test_read_corpus_directory_of_mixed_document_types(tmp_path):
    for name, (text, _) in SAMPLES.items():
        (tmp_path / f"{name}.bz2").write_bytes(bz2.compress(text.encode()))
    (tmp_path / "a.docx").write_bytes(make_docx("<w:p><w:t>café</w:t></w:p>"))
    corpus = wordvane.read_corpus(tmp_path)
    texts = ["café", *(text for _, documents in SAMPLES.values() for text, _ in documents)]
    assert len(corpus.documents) == len(texts)
    assert set(corpus.words) == set(wordvane.Tokenizer()("\n".join(texts)))


ENCRYPTION = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O(%b)/U(%b)>>" % (
    b"o" * 32,
    b"u" * 32,
)
NESTED_ENTITIES = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(10))
INVALID_FILES = {
    "rich.txt": (b"{\\rtf1\\ansi mill}", "RTF"),
    "pages.xml": (b'<?xml version="1.0"?>\n<mediawiki><page/></mediawiki>', "WikiExtractor"),
    "old.doc": (b"\xd0\xcf\x11\xe0", "Word 97"),
    "talk.pptx": (b"PK\x03\x04", "presentation"),
    "photo": (b"\xff\xd8\xff\xe0\0\x10JFIF", "image"),
    "locked.docx": (b"\xd0\xcf\x11\xe0", "encrypted"),
    "partial.docx": (make_docx("<w:p/>")[:-30], "truncated"),
    "partial.xml": (TEI.encode()[:-30], "as XML"),
    "entities.xml": (
        f'<!DOCTYPE a [<!ENTITY a0 "ha">{NESTED_ENTITIES}]><a>&a10;</a>'.encode(),
        "as XML",
    ),
    "deep.html": (b"<div>" * 5000 + b"lost", "cannot read"),
    "partial.conllu": (CONLLU.encode()[:-12], "ten columns"),
    "wiki_02": (WIKI.encode()[:-10], "truncated"),
    "none.srt": (b"no cues here", "as subtitles"),
    "partial.pdf": (make_pdf(b"")[:60], "corrupt"),
    "locked.pdf": (make_pdf(b"", ENCRYPTION), "encrypted"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_read_documents_error_names_file_and_cause(name):
    if name.endswith(".pdf"):
        pytest.importorskip("pypdfium2")
    data, cause = INVALID_FILES[name]
    Path(name).write_bytes(data)
    with pytest.raises(FileError, match=f"{name}.*{cause}|{cause}.*{name}"):
        wordvane.read_corpus(name)


def test_read_xml_rejects_external_entity(tmp_path):
    (tmp_path / "other").write_text("private", encoding="utf-8")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]><a>&e;</a>'
    with pytest.raises(FileError, match=r"a\.xml"):
        read_documents("a.xml", xml.encode())


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.docx", make_docx(" " * 9000)), ("a.pdf", make_pdf(b" " * 9000)), ("a.html", b" " * 9000)],
    ids=["word", "pdf", "html"],
)
def test_read_documents_rejects_oversized_document(monkeypatch, name, data):
    pytest.importorskip("pypdfium2")
    monkeypatch.setattr("wordvane.corpus.sources.readers.limits.MAX_DOCUMENT_BYTES", 5000)
    with pytest.raises(FileError, match=f"{name} expands to over"):
        read_documents(name, data)
