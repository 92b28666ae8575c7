import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import wordvane
from tests.corpus.helpers import SPEECHES, write_files
from wordvane import SettingError, read_corpus


def test_select_only_empty_documents(tmp_path):
    read_corpus(["a b", ""]).select([1]).select([0, 0]).save(tmp_path / "saved")
    assert list(read_corpus(tmp_path / "saved").select([1, 0]).texts()) == ["", ""]
    with pytest.raises(wordvane.TrainingError, match="empty"):
        wordvane.train(tmp_path / "saved")


@pytest.mark.parametrize("seed", range(3))
def test_select_matches_reading_selected_documents(tmp_path, small_shards, seed):
    rng = np.random.default_rng(seed)

    def make_text():
        lines = (rng.zipf(1.5, rng.integers(8)) for _ in range(rng.integers(4)))
        return "\n".join(" ".join(f"W{n}" for n in line) for line in lines).rstrip("\n")

    texts = [make_text() for _ in range(12)]
    directory = write_files(
        tmp_path / "in", {f"{index:02}": text for index, text in enumerate(texts)}
    )
    corpus = read_corpus(directory, min_count=2)
    corpus.save(tmp_path / "saved")
    rows = rng.integers(12, size=20)
    lines = (line.lower().split() for row in rows for line in texts[row].splitlines())
    expected = [retained for line in lines if (retained := [w for w in line if w in corpus.words])]
    counts = Counter(word for line in expected for word in line)
    for source in corpus, read_corpus(tmp_path / "saved"):
        source.select(rows).save(tmp_path / "selection")
        for selection in (
            pickle.loads(pickle.dumps(source.select(rows))),
            read_corpus(tmp_path / "selection"),
        ):
            assert (list(selection), len(selection)) == (expected, len(expected))
            assert list(selection.texts()) == [texts[row] for row in rows]
            assert selection.documents["name"].tolist() == [f"{row:02}" for row in rows]
            assert selection.words == corpus.words
            assert selection.word_counts.tolist() == [counts[word] for word in corpus.words]
    assert (wordvane.count(selection).matrix != wordvane.count(expected).matrix).nnz == 0


def test_select_by_values_and_masks():
    corpus = read_corpus(SPEECHES, column="text")

    def select_years(*rows, **fields):
        return corpus.select(*rows, **fields).documents["year"].tolist()

    assert (
        select_years(party="D")
        == select_years(SPEECHES.party == "D")
        == select_years([0, -1])
        == [1980, 1983]
    )
    assert select_years(year="1981") == select_years(year=1981.0) == select_years(1) == [1981]
    assert select_years([3, 3, 1], year=range(1982, 1990), party=["D", "R"]) == [1983, 1983]
    assert select_years(party=None) == [1982]
    for rows, fields, message in [
        (None, {"party": "X"}, "party='X'.*'D', 'R'"),
        (None, {"parti": "D"}, "'parti'.*'Year', 'party'"),
        ([True], {}, "length 1, for 4"),
        ([4], {}, "index 4 is out of range"),
        ("D", {}, "rows must be .*'D'"),
        ([], {}, "no document"),
    ]:
        with pytest.raises(SettingError, match=message):
            corpus.select(rows, **fields)


def test_select_excludes_data_of_other_documents(tmp_path):
    frame = pd.DataFrame({"who": ["ann", "Hidden"], "text": ["a b c a b c", "Secret, Secret"]})
    corpus = read_corpus(frame, column="text")
    corpus.select([0]).save(tmp_path / "saved")
    assert not any(word in (tmp_path / "saved").read_bytes() for word in (b"Secret", b"Hidden"))
    assert wordvane.train(corpus.select([0])).words == ("a", "b", "c")
    assert wordvane.count(frame, column="text", where={"who": "ann"}).words == ("a", "b", "c")
    assert read_corpus(frame, column="text", where={"who": "Hidden"}, max_words=1).words == (
        "secret",
    )
