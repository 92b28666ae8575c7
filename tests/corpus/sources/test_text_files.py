import bz2
import gzip
import lzma

import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane import FileError, read_corpus
from wordvane.cooccurrence import counting as cooccurrence

LINES = ["The café, open", 'a "quoted"; thing', "last line"]
SENTENCES = [["the", "café", "open"], ["a", "quoted", "thing"], ["last", "line"]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n \n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_read_corpus_line_endings_encodings_and_compression(
    tmp_path, small_shards, line_end, encoding, compress
):
    path = tmp_path / "text"
    path.write_bytes(compress(line_end.join(LINES).encode(encoding)))
    encoding_option = encoding.removesuffix("-sig") if line_end == "\r" else None
    assert list(read_corpus(path, encoding=encoding_option)) == SENTENCES


def test_read_corpus_documents_option(tmp_path):
    (tmp_path / "a").write_text("one\ntwo\n", encoding="utf-8")
    (tmp_path / "b").write_text("three", encoding="utf-8")
    assert list(read_corpus(tmp_path, documents=True)) == [["one", "two"], ["three"]]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_read_corpus_long_line_independent_of_shards(tmp_path, small_shards, monkeypatch, compress):
    monkeypatch.setattr(cooccurrence, "SEGMENT_TOKENS", 40)
    sentences = make_zipf_sentences(0, sentence_count=4, max_length=200)
    (tmp_path / "text").write_bytes(compress("\n".join(map("  ".join, sentences)).encode()))
    corpus = read_corpus(tmp_path / "text")
    assert list(corpus) == sentences
    actual = wordvane.count(corpus, window=9).matrix
    monkeypatch.undo()
    assert (actual != wordvane.count(sentences, window=9).matrix).nnz == 0


def test_read_corpus_long_tokens_and_lines(tmp_path, monkeypatch):
    with pytest.warns(wordvane.WordvaneWarning, match="over 1,000 bytes"):
        assert list(read_corpus([f"a {'x' * 1001} b", "y" * 1000])) == [["a", "b"], ["y" * 1000]]
    monkeypatch.setattr("wordvane.corpus.builder._SHARD_BYTES", 1 << 19)
    (tmp_path / "t").write_text("x" * 2_000_000, encoding="ascii")
    with pytest.raises(FileError, match="without a space"):
        read_corpus(tmp_path / "t")
    (tmp_path / "t").write_text("abcdefghi," * 200_000, encoding="ascii")
    corpus = read_corpus(tmp_path / "t")
    assert (len(corpus), corpus.tokens, len(corpus.partitions) > 1) == (1, 200_000, True)
