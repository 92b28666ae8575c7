import pytest

from wordvane import read_corpus

RIS_EXPORT = """Provider: A database

TY  - JOUR
T1  - Tides
Y1  - 1998/04//
KW  - sea
KW  - moon
N2  - The moon moves
the sea.
ER  -

TY  - BOOK
TI  - Winds
PY  - 2004
KW  - air
AB  - Air flows.
AB  - It cools.
"""
PUBMED_EXPORT = """PMID- 101
DP  - 1998 Apr
TI  - Tides
AB  - The moon moves
      the sea.
OT  - sea
OT  - moon

PMID- 102
DP  - 2004
TI  - Winds
AB  - Air flows. It cools.
OT  - air
"""


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("library", "content"), [("rispy", RIS_EXPORT), ("Bio", PUBMED_EXPORT)], ids=["RIS", "PubMed"]
)
def test_read_corpus_bibliography(tmp_path, library, content, line_ending):
    pytest.importorskip(library)
    path = tmp_path / "export.txt"
    path.write_text(content, encoding="utf-8-sig", newline=line_ending)
    corpus = read_corpus(path)
    assert list(corpus.texts()) == ["The moon moves the sea.", "Air flows. It cools."]
    assert corpus.documents["year"].tolist() == [1998, 2004]
    assert corpus.select(keywords="moon").documents["title"].tolist() == ["Tides"]
    assert list(read_corpus(path, column="title").texts()) == ["Tides", "Winds"]
