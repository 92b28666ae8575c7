from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wordvane
from tests.corpus.helpers import SPEECHES
from tests.synthetic import make_zipf_sentences
from wordvane import FileError, SettingError, read_corpus
from wordvane.io.safetensors_file import open_tensor_file, write_tensor_file


def test_read_corpus_from_saved_file(tmp_path):
    corpus = read_corpus(make_zipf_sentences(0), min_count=3)
    corpus.save(tmp_path / "corpus")
    loaded = read_corpus(tmp_path / "corpus")
    assert (list(loaded), loaded.metadata) == (list(corpus), corpus.metadata)
    with pytest.raises(SettingError, match=r"min_count=2.*min_count=3"):
        read_corpus(tmp_path / "corpus", min_count=2)
    with pytest.raises(SettingError, match="boundaries applies to raw text"):
        read_corpus(tmp_path / "corpus", boundaries=True)


def test_save_independent_of_shard_size(tmp_path, monkeypatch):
    frame = pd.DataFrame({"text": ["", "a b", "!", "once", "", "b\na"] * 900, "n": range(5400)})
    read_corpus(frame, column="text", stop_words=["once"]).save(tmp_path / "one_shard")
    monkeypatch.setattr("wordvane.corpus.builder._SHARD_BYTES", 16)
    monkeypatch.setattr("wordvane.corpus.builder._MIN_SHARD_BYTES", 16)
    read_corpus(frame, column="text", stop_words=["once"]).save(tmp_path / "many_shards")
    assert (tmp_path / "one_shard").read_bytes() == (tmp_path / "many_shards").read_bytes()


def test_load_corpus_version_1_has_document_per_sentence(tmp_path, small_shards):
    corpus = read_corpus(Path(__file__).parent / "fixtures" / "corpus-1.safetensors")
    corpus.select([1, 0]).save(tmp_path / "again")
    assert list(read_corpus(tmp_path / "again")) == list(corpus)[::-1]
    assert list(corpus.texts()) == list(map(" ".join, corpus))
    assert [quote.document for quote in wordvane.concordance(corpus, "that")] == [0, 1]


@pytest.mark.parametrize(
    "name",
    ["sentence_starts", "sentence_documents", "text_offsets", "text_bytes", "field_0_offsets"],
)
def test_load_corpus_rejects_inconsistent_arrays(tmp_path, name):
    read_corpus(SPEECHES, column="text").save(tmp_path / "saved")
    file = open_tensor_file(tmp_path / "saved")
    arrays = {n: np.array(file.read_array(n)) for n in file.entries if "checksum" not in n}
    arrays[name][1] = 255
    write_tensor_file(tmp_path / "modified", "corpus", file.description, arrays)
    with pytest.raises(FileError, match=f"corrupt: {name}"):
        read_corpus(tmp_path / "modified")


@pytest.mark.parametrize("is_counts", [False, True])
def test_load_detects_overwritten_file(tmp_path, is_counts):
    corpus = read_corpus(np.random.default_rng(0).integers(900, size=(3000, 100)))
    (wordvane.count(corpus) if is_counts else corpus).save(tmp_path / "saved")
    loaded = (wordvane.load_counts if is_counts else read_corpus)(tmp_path / "saved")
    (tmp_path / "saved").write_bytes(b"other")
    with pytest.raises(FileError, match="overwritten"):
        loaded.matrix if is_counts else list(loaded)


def test_load_corpus_version_2_gains_field_types():
    corpus = read_corpus(Path(__file__).parent / "fixtures" / "corpus-2.safetensors")
    assert list(corpus.texts()) == ["The mill grinds.", "", "The river is high."]
    assert corpus.documents.field_types == {
        "date": "datetime",
        "score": "number",
        "party": "category",
        "tags": "categories",
    }
    assert corpus.documents.rows([0, 2]) == [
        {"date": "2019-09-15", "score": 0.25, "party": "D", "tags": "mills, trade"},
        {"date": "2020-02-01", "score": 1200.5, "party": None, "tags": "rivers"},
    ]


def test_save_selection_keeps_field_types(tmp_path):
    table = {
        "text": ["a", "b", "c"],
        "date": ["1/2/2020", "3/4/2020", "13/4/2020"],
        "code": ["1", "2", "007"],
        "phase": ["late", "early", "early"],
    }
    corpus = read_corpus(table, column="text", field_types={"phase": ["late", "early"]})
    corpus.select([0, 1]).save(tmp_path / "saved")
    documents = read_corpus(tmp_path / "saved").documents
    assert documents.rows([0]) == [{"date": "2020-02-01", "code": "1", "phase": "late"}]
    assert documents.get_field("phase").labels == ("late", "early")


def test_save_selection_omits_excluded_words_phrases_and_labels(tmp_path):
    texts = [f"w{index} new york x{index}" for index in range(30)] + ["rare sarcoma"] * 5
    table = {"text": texts, "ward": ["general"] * 30 + ["oncology"] * 5}
    field_types = {"ward": ["oncology", "general"]}
    corpus = read_corpus(table, column="text", phrases=1, field_types=field_types)
    assert "rare_sarcoma" in corpus
    selection = corpus.select(ward="general")
    selection.save(tmp_path / "saved")
    content = (tmp_path / "saved").read_bytes()
    assert b"sarcoma" not in content
    assert b"oncology" not in content
    loaded = read_corpus(tmp_path / "saved")
    assert (list(loaded), loaded.tokenizer("New York")) == (list(selection), ["new_york"])
