import warnings

import numpy as np
import pytest

from wordvane import FileError, WordvaneWarning
from wordvane.io import encoding as encoding_module
from wordvane.io.encoding import decode_bytes
from wordvane.io.streams import read_lines

WESTERN_TEXT = "“Où est le café?” – 5 €, Größe, pääte…… año ••••••• fin"


@pytest.fixture
def read_file_lines(tmp_path):
    def write_and_read(data, *encoding):
        (tmp_path / "a").write_bytes(data)
        return read_lines(tmp_path / "a", *encoding)

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_decode_bytes_detects_common_encodings(read_file_lines, encoding):
    data = WESTERN_TEXT.encode(encoding)
    assert (
        read_file_lines(data)
        == read_file_lines(data, encoding)
        == [decode_bytes(data)]
        == [WESTERN_TEXT]
    )


def test_decode_bytes_invalid_byte_affects_one_line():
    rng, line = np.random.default_rng(0), "привет café 日本語 😀\n".encode()
    for offset in range(len(line)):
        data = line + line[:offset] + bytes([rng.integers(128, 256)]) + line[offset:] + line
        with pytest.warns(WordvaneWarning, match="a.txt is UTF-8 with invalid bytes"):
            text = decode_bytes(data, name="a.txt")
        assert text.count(line.decode()) >= 2


def test_decode_bytes_concatenated_utf8_and_windows_1252():
    first, second = "Où est la rivière, à côté du café ?\n", "Elle est derrière l’école.\n"
    with pytest.warns(WordvaneWarning, match="cp1252"):
        assert decode_bytes(first.encode() + second.encode("cp1252")) == first + second


LEGACY_TEXTS = [
    ("Śnieg pokrył łąki, więc dzieci wyszły z sankami na wzgórze.", "cp1250"),
    ("Śnieg pokrył łąki, więc dzieci wyszły z sankami na wzgórze.", "iso8859-2"),
    ("Çocuklar akşam ışığında değirmenin yanında oynuyordu.", "cp1254"),
    ("Привет, как твои дела? Мы давно не виделись.", "cp1251"),
    ("Die Mühle am Fluß ist größer als die Häuser.", "mac-roman"),
    ("今天天气很好，我们去公园散步吧。", "gb18030"),
    ("今日は天気が良いので、公園を散歩しましょう。", "shift_jis"),
    ("A file without a byte order mark", "utf-16-le"),
]


@pytest.mark.parametrize(("text", "encoding"), LEGACY_TEXTS, ids=[e for _, e in LEGACY_TEXTS])
def test_read_lines_detects_legacy_encoding(read_file_lines, text, encoding):
    assert read_file_lines(text.encode(encoding)) == [text]


@pytest.mark.parametrize("text_index", [0, 2, 5])
def test_read_lines_detects_encoding_after_long_ascii_prefix(read_file_lines, text_index):
    text, encoding = LEGACY_TEXTS[text_index]
    lines = ["plain words only"] * 40_000 + [text]
    assert read_file_lines("\n".join(lines).encode(encoding)) == lines


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8", ""), ("gb18030", " ")])
def test_decode_bytes_blocks_end_between_characters(monkeypatch, encoding, separator):
    text = separator.join(["今天天气很好，我们去公园散步吧。"] * 40)
    for block_bytes in range(200, 206):
        monkeypatch.setattr(encoding_module, "_BLOCK_BYTES", block_bytes)
        assert decode_bytes(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    ["it’s", "naïve\ncafé", "word,score\ncafé,1\nthé,2", "niño\nniña", "€ 5", "però", "“yes”"],
)
def test_decode_bytes_windows_1252_wins_ties(text):
    with warnings.catch_warnings(action="ignore"):
        assert decode_bytes(text.encode("cp1252")) == text


@pytest.mark.parametrize("text", ["naïve\ncafé", "la città è bella"])
def test_decode_bytes_warns_about_ambiguous_text(text):
    with pytest.warns(WordvaneWarning, match="a.txt is read as .* uncertain.*encoding="):
        decode_bytes(text.encode("cp1252"), name="a.txt")


def test_decode_bytes_warns_about_undecodable_bytes(monkeypatch):
    monkeypatch.setattr(encoding_module, "_detect_codecs", lambda _: (["cp1252"], 1))
    with pytest.warns(WordvaneWarning, match="cp1252, but its encoding is uncertain"):
        assert decode_bytes(b"caf\xe9 \x81") == "café \ufffd"


@pytest.mark.parametrize("text_index", [0, 2, 3])
def test_decode_bytes_ignores_numbers_in_table_of_vectors(text_index):
    text, encoding = LEGACY_TEXTS[text_index]
    numbers = ",".join(f"{value:.6f}" for value in np.random.default_rng(0).normal(size=300))
    table = "".join(f"{word},{numbers}\n" for word in text.split())
    with warnings.catch_warnings(action="ignore"):
        assert decode_bytes(table.encode(encoding)) == table


def test_decode_bytes_single_nul_byte_is_not_utf16():
    assert decode_bytes(b"plain words\0 and some more") == "plain words\0 and some more"


def test_read_lines_explicit_encoding_is_strict(read_file_lines):
    with pytest.raises(FileError, match="not utf-8 text"):
        read_file_lines(b"caf\xe9", "utf-8")


def test_read_lines_splits_only_on_cr_and_lf(read_file_lines):
    assert read_file_lines("\ufeffa\x85b\r\nc\u2028\r\rd\n".encode()) == [
        "a\x85b",
        "c\u2028",
        "",
        "d",
    ]
