import gzip
import textwrap

import numpy as np
import pytest

from wordvane import read_corpus


def make_paragraphs(seed, count, terminator="."):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdé"), rng.integers(1, 11))) for _ in range(300)]

    def make_sentence():
        return " ".join(rng.choice(words, rng.integers(4, 25))) + terminator

    return [" ".join(make_sentence() for _ in range(rng.integers(2, 7))) for _ in range(count)]


@pytest.mark.parametrize(("width", "terminator"), [(45, "."), (72, ""), (100, ".")])
@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
def test_read_corpus_unwraps_hard_wrapped_text(tmp_path, width, terminator, line_end):
    paragraphs = make_paragraphs(width, 20, terminator)
    text = "\n\n".join(textwrap.fill(p, width) for p in paragraphs).replace("\n", line_end)
    (tmp_path / "book").write_bytes(text.encode())
    expected = list(read_corpus(paragraphs, min_count=1))
    for source in [text], tmp_path / "book", tmp_path:
        assert list(read_corpus(source, min_count=1)) == expected
    documents = [" ".join(text.split()) for text in read_corpus(tmp_path / "book").texts()]
    assert documents == paragraphs
    assert len(read_corpus([text], min_count=1, unwrap=False)) > 2 * len(paragraphs)


@pytest.mark.parametrize("separator", ["\n\n", "\n", None])
@pytest.mark.parametrize("options", [{}, {"boundaries": True}])
def test_read_corpus_wrapped_text_independent_of_shards(tmp_path, monkeypatch, separator, options):
    paragraphs = make_paragraphs(0, 200) if separator else [" ".join(make_paragraphs(0, 200))]
    text = (separator or "").join(textwrap.fill(paragraph, 70) for paragraph in paragraphs)
    (tmp_path / "book").write_bytes(gzip.compress(text.encode()))
    expected = read_corpus(tmp_path / "book", **options)
    monkeypatch.setattr("wordvane.corpus.builder._SHARD_BYTES", 6000)
    monkeypatch.setattr("wordvane.corpus.builder._MIN_SHARD_BYTES", 6000)
    monkeypatch.setattr("wordvane.corpus.sources.text_files._SEARCH_BLOCK_SIZE", 1000)
    sharded = read_corpus(tmp_path / "book", **options)
    assert (list(sharded), list(sharded.texts())) == (list(expected), list(expected.texts()))
    assert len(sharded) <= len(paragraphs) and (
        len(sharded.partitions) > 3 or (options and not separator)
    )


@pytest.mark.parametrize("line_type", ["ids", "topics", "sentences", "headlines", "repeated"])
def test_read_corpus_keeps_unwrapped_lines_separate(line_type):
    rng = np.random.default_rng(0)
    words = " ".join(make_paragraphs(0, 40, "")).split()

    def make_line(n):
        if line_type == "ids":
            return " ".join(map(str, rng.integers(10**5, 10**6, 10)))
        if line_type == "topics":
            return " ".join(f"t1w{w}" for w in rng.integers(50, size=rng.integers(8, 13)))
        if line_type == "repeated":
            return ["the old mill grinds flour for the baker", "a small boat drifts down a river"][
                n % 2
            ]
        return " ".join(rng.choice(words, rng.integers(5, 10))) + (
            "." if line_type == "sentences" else ""
        )

    for count in 3, 400:
        assert len(read_corpus(["\n".join(map(make_line, range(count)))], min_count=1)) == count


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_read_corpus_dehyphenates_and_keeps_line_documents(tmp_path, small_shards, line_end):
    text = "an inter-\nesting mill\n10-\n20 -\nend".replace("\n", line_end)
    (tmp_path / "t").write_bytes(text.encode())
    corpus = read_corpus(tmp_path / "t", boundaries=True)
    assert [s[1:-1] for s in corpus] == [["an", "interesting", "mill"], ["10"], ["20"], ["end"]]
    assert len(corpus.documents) == 5
    assert len(read_corpus(tmp_path / "t", tokenizer="whitespace")) == 5
