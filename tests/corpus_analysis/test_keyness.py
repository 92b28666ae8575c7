import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wordvane

WORDS = np.array([f"w{index}" for index in range(200)])


def generate_texts(count, rng, concentration=0.5):
    """Generate bursty documents: each has its own word distribution."""
    distributions = rng.dirichlet(np.full(len(WORDS), concentration), count)
    return [" ".join(rng.choice(WORDS, 300, p=distribution)) for distribution in distributions]


@pytest.fixture(scope="module")
def frame():
    texts = generate_texts(60, np.random.default_rng(0))
    for index, text in enumerate(texts):
        texts[index] = text.replace(" ", " planted ", 6 * (index < 30) + index % 3)
    texts[0] += "".join(f" burst {word}" for word in WORDS)
    return pd.DataFrame({"text": texts, "party": np.repeat(["a", "b"], 30)})


def test_compute_keyness_finds_planted_word_and_ignores_one_burst(frame):
    result = wordvane.compute_keyness(frame, "party", column="text", min_documents=1)
    assert result.keywords == {"a": ["planted"], "b": []}
    assert result.summary.startswith("1 of 202 words")
    row = result.rows[0]
    token_counts = frame.text.str.split().str.len().groupby(frame.party).sum()
    assert (row.uses, row.rate) == pytest.approx((210, 210 / token_counts["a"] * 10_000))
    assert row.low < np.log2(row.rate / row.other_rate) < row.high
    table = pd.DataFrame(result.table())
    assert list(table)[:7] == ["word", "group", "log_ratio", "low", "high", "p", "q"]
    assert table.word.is_unique
    np.testing.assert_allclose(table.q, stats.false_discovery_control(table.p))


def test_keyness_rows_agree_by_index_iteration_and_file(frame, tmp_path):
    three_parties = frame.assign(party=np.repeat([*"abc"], 20))
    result = wordvane.compute_keyness(three_parties, "party", column="text")
    rows = list(result.rows)
    assert rows == [result.rows[index] for index in range(-len(rows), 0)] == result.rows[:]
    assert rows == sorted(
        rows, key=lambda row: (not row.is_significant, np.inf if row.low is None else -row.low)
    )
    result.save(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), pd.DataFrame(rows))


def test_compute_keyness_finds_nothing_for_random_label_of_each_speaker():
    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(12), 8)
    distributions = rng.dirichlet(np.full(len(WORDS), 1.0), 12)
    texts = [" ".join(rng.choice(WORDS, 300, p=distributions[speaker])) for speaker in speakers]
    frame = pd.DataFrame({"text": texts, "speaker": WORDS[speakers], "party": WORDS[speakers % 2]})
    result = wordvane.compute_keyness(frame, "party", column="text")
    assert result.cluster == "speaker"
    assert result.summary.startswith("None of")
    assert wordvane.compute_keyness(frame, "party", column="text", cluster=False).keywords["w0"]


def test_compute_keyness_counts_boilerplate_once(frame):
    footer = "\ncopyright of the daily courier and all its many owners"
    with_footer = frame.assign(text=frame.text + np.where(frame.party == "b", footer, ""))
    assert wordvane.compute_keyness(with_footer, "party", column="text").keywords["b"] == []


def test_compute_keyness_compares_overlapping_groups_with_the_rest(frame):
    tagged = frame[["text"]].assign(tags=[["a", "c"], ["a"]] * 15 + [["b", "c"], ["b"]] * 15)
    result = wordvane.compute_keyness(tagged, "tags", column="text")
    assert result.keywords == {"a": ["planted"], "b": [], "c": []}
    rows = {row.group: row for row in result.rows if row.word == "planted"}
    assert rows["b"].log_ratio == pytest.approx(-rows["a"].log_ratio)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (slice(26, 34), {}, "a has 4, b has 4"),
        (slice(None), {"min_documents": 61}, "min_documents=61"),
        (slice(None), {"min_documents": 0}, "min_documents"),
    ],
)
def test_compute_keyness_rejects_too_few_documents(frame, rows, options, message):
    with pytest.raises(wordvane.SettingError, match=message):
        wordvane.compute_keyness(frame[rows], "party", column="text", **options)
