from typing import NamedTuple

import pandas as pd

from wordvane.results import ResultList


class ScoredWord(NamedTuple):
    word: str
    score: float


def test_result_list_converts_to_data_frame_and_csv(tmp_path):
    items = [ScoredWord("café", 1 / 3), ScoredWord("a, b", -2.0)]
    results = ResultList(items)
    results.save(tmp_path / "scores.csv")
    assert results == items
    for frame in pd.DataFrame(results.table()), pd.read_csv(tmp_path / "scores.csv"):
        pd.testing.assert_frame_equal(frame, pd.DataFrame(items))


def test_repr_truncates_long_results():
    results = ResultList(ScoredWord(f"w{n}" * 100, n / 3) for n in range(20_000))
    caption, header, *rows = repr(results).splitlines()
    assert caption == "ResultList (12 of 20,000 rows)"
    assert header.split() == ["word", "score"]
    assert rows[1].endswith("…  0.3333")
    assert len(repr(results)) < 1000 and len(results._repr_html_()) < 3000


def test_repr_escapes_words():
    results = ResultList([ScoredWord("<script>\x1b[2J", 1.0)])
    assert "<script>" not in results._repr_html_() and "&lt;script&gt;" in results._repr_html_()
    assert "\x1b" not in repr(results)
