import pytest

from wordvane import FileError, read_corpus


@pytest.fixture
def read_xml(tmp_path):
    def write_and_read(content, column):
        (tmp_path / "a.xml").write_text(content, encoding="utf-8")
        return read_corpus(tmp_path / "a.xml", column=column)

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        "<all><info>export</info><item><year>1990</year><body>first one</body></item>"
        "<item><year>1991</year><body>sec<b>ond</b></body></item></all>",
        '<a xmlns="urn:x"><body year="1990">first one</body><body year="1991">second</body></a>',
        '<all><row year="1990" Body="first one"/><row year="1991" Body="second"/></all>',
        '<rss><channel><ttl>60</ttl><item year="1990"><body><![CDATA[first one]]></body></item>'
        '<item year="1991"><body><p>second</p></body></item></channel></rss>',
    ],
    ids=["elements", "repeated", "attributes", "wrapped"],
)
def test_iter_xml_records_layouts(read_xml, content):
    corpus = read_xml(content, "body")
    assert list(corpus.texts()) == ["first one", "second"]
    assert corpus.documents["year"].tolist() == [1990, 1991]


@pytest.mark.parametrize(
    "content",
    ["<a><body>one text</body><year>1990</year></a>", '<body year="1990">one text</body>'],
)
def test_iter_xml_records_file_with_one_document(read_xml, content):
    corpus = read_xml(content, "body")
    assert (list(corpus.texts()), corpus.documents["year"].tolist()) == (["one text"], [1990])


def test_iter_xml_records_keeps_record_without_text(read_xml):
    corpus = read_xml("<a><r><n>1</n></r><r><n>2</n><t><p>x</p><p>y</p></t></r></a>", "t")
    assert list(corpus) == [["x"], ["y"]]
    assert corpus.documents["n"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [("<a><r><body>x</body></r></a>", r"no column 'speech'.*body"), ("<a><speech>x", "as XML")],
)
def test_iter_xml_records_rejects_invalid_input(read_xml, content, message):
    with pytest.raises(FileError, match=message):
        read_xml(content, "speech")
