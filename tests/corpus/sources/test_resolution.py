import io

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordvane import FileError, SettingError, read_corpus

LINES = ["The café, open", 'a "quoted"; thing', "last line"]
SENTENCES = [["the", "café", "open"], ["a", "quoted", "thing"], ["last", "line"]]
TEXT = "\n".join(LINES)


def test_read_corpus_directories_globs_lists_and_urls(tmp_path, small_shards):
    for name, line in zip(["a.txt", "b/c.txt", "d [1].txt"], LINES, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(line, encoding="utf-8")
        fsspec.filesystem("memory").pipe(f"/texts/{name}", line.encode())
    (tmp_path / ".DS_Store").write_bytes(b"\0\0")
    paths = sorted(tmp_path.rglob("*.txt"))
    for source in (
        tmp_path,
        f"{tmp_path}/**/*.txt",
        paths,
        list(map(str, paths)),
        iter(paths),
        "memory://texts",
    ):
        assert list(read_corpus(source)) == SENTENCES


def test_read_corpus_in_memory_sources(small_shards, monkeypatch):
    def yield_reused_list():
        tokens = []
        for sentence in SENTENCES:
            tokens[:] = sentence
            yield tokens

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode()), encoding="utf-8"))
    series = pd.Series([LINES[0], None, *LINES[1:]])
    for source in (
        LINES,
        [TEXT],
        iter(LINES),
        SENTENCES,
        yield_reused_list(),
        series,
        np.array(LINES),
        io.StringIO(TEXT),
        "-",
    ):
        assert list(read_corpus(source)) == SENTENCES
    assert list(read_corpus(pd.DataFrame({"id": 1, "text": LINES}), column="text")) == SENTENCES


def test_read_corpus_rejects_missing_path(tmp_path):
    (tmp_path / "a.txt").write_text("a", encoding="utf-8")
    for source in (
        "missing",
        ["missing.txt"],
        ["my missing.txt"],
        [str(tmp_path / "a.txt"), "missing"],
    ):
        with pytest.raises(FileError, match="missing"):
            read_corpus(source)
    with pytest.raises(SettingError, match="column"):
        read_corpus(pd.DataFrame({"text": LINES}))


def test_read_corpus_integer_tokens():
    id_lists = [[101, 205], [205, 7]]
    expected = [["101", "205"], ["205", "7"]]
    for source in (
        id_lists,
        np.array(id_lists),
        np.array(id_lists, float),
        map(tuple, id_lists),
        pd.Series([*map(np.array, id_lists), None]),
        pa.array(id_lists),
    ):
        assert list(read_corpus(source, min_count=0)) == expected
    assert list(read_corpus({"items": id_lists}, column="items")) == expected
    [shuffled] = read_corpus([set(range(100, 200))])
    assert shuffled != sorted(shuffled) == list(map(str, range(100, 200)))
    assert list(read_corpus([frozenset(reversed(shuffled))])) == [shuffled]
    for source in [[0.5]], [[True]], [["a", None]], [1, 2]:
        with pytest.raises(SettingError):
            read_corpus(source)


def test_read_corpus_sentences_that_end_in_file_names():
    for sentences in ["please open the file notes.txt"], ["see notes.txt", "data.csv"]:
        assert list(read_corpus(sentences).texts()) == sentences
