import json
from compression import zstd

import pandas as pd
import pytest

from wordvane import FileError, read_corpus
from wordvane.io.tables import records as records_module

TEXTS = ["rain is coming", "bring a coat"]


@pytest.fixture
def read_json(tmp_path):
    """A function that saves its arguments as JSON Lines, and reads that as a corpus."""

    def write_and_read(*values, column):
        (tmp_path / "a.json").write_text("\n".join(map(json.dumps, values)), encoding="utf-8")
        return read_corpus(tmp_path / "a.json", column=column)

    return write_and_read


def test_iter_record_batches_dotted_path(read_json, tmp_path):
    records = [{"post": {"body": text, "user": {"age": 30 + n}}} for n, text in enumerate(TEXTS)]
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    for corpus in (
        read_json(*records, column="post.body"),
        read_corpus(records, column="post.body"),
        read_corpus(tmp_path / "a.parquet", column="post.body"),
    ):
        assert list(corpus.texts()) == TEXTS
        assert corpus.documents["post.user.age"].tolist() == [30, 31]


@pytest.mark.parametrize(
    ("column", "inner_id", "outer_id"),
    [("body", "id", "parent.id"), ("posts.body", "posts.id", "id")],
)
def test_iter_record_batches_nested_list_gives_rows(read_json, column, inner_id, outer_id):
    threads = [
        {"id": 7, "posts": [{"id": n, "body": text} for n, text in enumerate(TEXTS)]},
        {"id": 8, "posts": []},
        {"id": 9, "posts": [{"id": 2, "body": "thanks"}]},
    ]
    corpus = read_json(*threads, column=column)
    assert list(corpus.texts()) == [*TEXTS, "thanks"]
    assert corpus.documents[inner_id].tolist() == [0, 1, 2]
    assert corpus.documents[outer_id].tolist() == [7, 7, 9]


def test_iter_record_batches_error_lists_nested_columns(read_json):
    with pytest.raises(FileError, match=r"no column 'turns'.*'turns.role', 'turns.content'"):
        read_json({"turns": [{"role": "user", "content": "hello"}]}, column="turns")


def test_iter_record_batches_list_of_objects_is_multi_valued(read_json):
    tags = [[{"name": "sky"}, {"name": "wet"}], [{"name": "wear"}]]
    records = [{"body": text, "tags": cell} for text, cell in zip(TEXTS, tags, strict=True)]
    corpus = read_json(*records, column="body")
    assert list(corpus.select(**{"tags.name": "wet"}).texts()) == TEXTS[:1]


def test_iter_record_batches_joins_styled_spans(read_json):
    spans = ["bring ", {"style": "italic", "text": "a co"}, "at"]
    corpus = read_json({"body": TEXTS[0]}, {"body": spans}, column="body")
    assert list(corpus.texts()) == TEXTS


def test_iter_record_batches_late_keys(read_json, monkeypatch):
    monkeypatch.setattr(records_module, "BATCH_ROW_COUNT", 2)
    records = [{"id": n} for n in range(3)] + [{"body": TEXTS[0]}, {"body": TEXTS[1], "lang": "en"}]
    for corpus in read_json(*records, column="body"), read_corpus(iter(records), column="body"):
        assert list(corpus.texts()) == ["", "", "", *TEXTS]
        assert corpus.documents["lang"].tolist() == [None] * 4 + ["en"]


@pytest.mark.parametrize("orient", ["dict", "list", "index"])
def test_iter_record_batches_table_in_one_object(read_json, orient):
    table = pd.DataFrame({"body": TEXTS, "age": [30, 31]}).to_dict(orient)
    corpus = read_json(table, column="body")
    assert (list(corpus.texts()), corpus.documents["age"].tolist()) == (TEXTS, [30, 31])


def test_open_table_json_after_comment_is_a_syntax_error(tmp_path):
    (tmp_path / "a.jsonl").write_text('// an export\n{"id": 1, "body": "a"}\n', encoding="utf-8")
    with pytest.raises(FileError, match="invalid JSON"):
        read_corpus(tmp_path / "a.jsonl", column="body")


def test_open_input_zstd_with_long_window(tmp_path):
    options = {zstd.CompressionParameter.window_log: 30}
    with zstd.open(tmp_path / "dump.zst", "wt", options=options, encoding="utf-8") as file:
        file.writelines(json.dumps({"body": text}) + "\n" for text in TEXTS)
    assert list(read_corpus(tmp_path / "dump.zst", column="body").texts()) == TEXTS
