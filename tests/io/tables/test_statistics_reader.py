import datetime

import numpy as np
import pandas as pd
import pytest

from wordvane import FileError, read_corpus

TEXTS = ["très bien", "not for me", "no opinion"]


@pytest.mark.parametrize("extension", ["dta", "sav"])
def test_read_labeled_table_labels_and_dates(tmp_path, read_cells, extension):
    pyreadstat = pytest.importorskip("pyreadstat")
    days = [datetime.date(2020, 3, day) for day in (1, 2, 3)]
    frame = pd.DataFrame(
        {"answer": TEXTS, "level": [2, 1, np.nan], "scale": [1, 4, 7], "day": days}
    )
    labels = {"level": {1: "low", 2: "high"}, "scale": {1: "left", 7: "right"}}
    path = tmp_path / f"survey.{extension}"
    getattr(pyreadstat, f"write_{extension}")(frame, path, variable_value_labels=labels)
    assert read_cells(path)[1] == [
        [TEXTS[0], "high", "1", "2020-03-01"],
        [TEXTS[1], "low", "4", "2020-03-02"],
        [TEXTS[2], "", "7", "2020-03-03"],
    ]
    corpus = read_corpus(path, column="answer")
    assert list(corpus.texts()) == TEXTS
    assert list(corpus.documents.get_field("level").labels) == ["low", "high"]
    assert corpus.documents.field_types == {
        "level": "category",
        "scale": "number",
        "day": "datetime",
    }


def test_read_labeled_table_rejects_truncated_file(tmp_path):
    pytest.importorskip("pyreadstat")
    (tmp_path / "a.dta").write_bytes(b"<stata_dta><header>")
    with pytest.raises(FileError, match=r"a\.dta as Stata"):
        read_corpus(tmp_path / "a.dta", column="answer")


@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")
def test_read_r_frame_rds_and_rdata(tmp_path):
    rdata = pytest.importorskip("rdata")
    # The writer of rdata does not support the string dtype of pandas 3.
    with pd.option_context("future.infer_string", False):
        frame = pd.DataFrame({"answer": TEXTS, "group": pd.Categorical(["b", "a", "b"])})
        rdata.write_rds(tmp_path / "a.rds", frame)
        rdata.write_rda(tmp_path / "a.RData", {"pilot": frame[:1], "main": frame, "seed": 1})
    for corpus in (
        read_corpus(tmp_path / "a.rds", column="answer"),
        read_corpus(tmp_path / "a.RData", column="answer", sheet="main"),
    ):
        assert list(corpus.texts()) == TEXTS
        assert corpus.documents["group"].tolist() == ["b", "a", "b"]


def test_read_r_frame_rejects_other_objects(tmp_path):
    pytest.importorskip("rdata").write_rds(tmp_path / "a.rds", np.arange(3.0))
    with pytest.raises(FileError, match="no R data frame"):
        read_corpus(tmp_path / "a.rds", column="answer")
