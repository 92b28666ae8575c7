from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import wordvane
from benchmarks.measures import make_antonym_vectors, measure_ranking_coverage
from wordvane.vectors.directions import compute_direction


def test_rank_words_orders_by_cosine(make_random_vectors):
    vectors = make_random_vectors()
    direction = np.diff(vectors.normalized()[["w0", "w1"]], axis=0)[0]
    expected = sorted((vectors.similarity(w, direction), w) for w in vectors.words[2:])[::-1]
    result = wordvane.rank_words(vectors, ("w0", "w1"))
    assert [word for word, _ in result] == [word for _, word in expected]
    assert [score for _, score in result] == pytest.approx([s for s, _ in expected], abs=1e-6)
    expected_ends = [
        (word, pytest.approx(score, abs=1e-6)) for word, score in result[:3] + result[-3:]
    ]
    assert wordvane.rank_words(vectors, ("w0", "w1"), topn=3) == expected_ends
    assert [w for w, _ in wordvane.rank_words(vectors, ("w0", "w1"), ["w0", "w1"])] == ["w1", "w0"]


def test_rank_words_interval_is_jackknife_over_pairs():
    vectors, pairs = make_antonym_vectors(6)

    def rank_word(seeds):
        return wordvane.rank_words(vectors, wordvane.Axis.from_pairs(seeds), ["low5"])

    replicates = [rank_word(np.delete(pairs[:5], index, 0))[0].score for index in range(5)]
    [row] = rank_word(pairs[:5]).table()
    half_width = stats.t.ppf(0.975, 4) * np.sqrt(4 * np.var(replicates))
    assert (row["high"] - row["score"], row["score"] - row["low"]) == pytest.approx(
        (half_width, half_width), abs=1e-5
    )
    assert list(rank_word(pairs[:1]).table()[0]) == ["word", "score"]


def test_rank_words_intervals_cover_mean_score():
    vectors, pairs = make_antonym_vectors()
    coverages = measure_ranking_coverage(vectors, pairs[20:], pairs[:20, 0].tolist(), 6, 100)
    assert all(0.92 <= coverage <= 0.98 for coverage in coverages.values()), coverages


def test_evaluate_axis_names_reversed_pair():
    vectors, pairs = make_antonym_vectors(6)
    pairs[2] = pairs[2, ::-1]
    axis = wordvane.Axis.from_pairs(pairs)
    result = wordvane.evaluate_axis(vectors, axis)
    assert result.summary.endswith("at the wrong end: high2 → low2")
    whole, without = (
        compute_direction(vectors, wordvane.Axis.from_pairs(seeds)).vector
        for seeds in (pairs, np.delete(pairs, 2, 0))
    )
    offsets = [compute_direction(vectors, pair).vector for pair in pairs]
    assert result.seeds[0][2:] == pytest.approx((offsets[2] @ without, whole @ without))
    assert result.agreement == pytest.approx(np.mean([a @ b for a, b in permutations(offsets, 2)]))


def test_evaluate_axis_of_two_lists_averages_disjoint_pairs():
    vectors, _ = make_antonym_vectors(12)
    start, end = [*(f"low{index}" for index in range(4)), "high11"], ["high5", "high6", "high7"]
    result = wordvane.evaluate_axis(vectors, wordvane.Axis(start, end))
    cosines = [
        compute_direction(vectors, (a, c)).vector @ compute_direction(vectors, (b, d)).vector
        for a, b in permutations(start, 2)
        for c, d in permutations(end, 2)
    ]
    assert result.agreement == pytest.approx(np.mean(cosines))


def test_evaluate_axis_finds_word_in_wrong_list():
    vectors, pairs = make_antonym_vectors(41)
    result = wordvane.evaluate_axis(vectors, ([*pairs[:20, 0], "high40"], pairs[20:40, 1]))
    assert result.seeds[0][:2] == ("high40", "start")
    assert result.seeds[0].agreement < 0


def test_evaluate_axis_rejects_single_pair(make_random_vectors):
    with pytest.raises(wordvane.SettingError, match="more than one pair"):
        wordvane.evaluate_axis(make_random_vectors(), ("w0", "w1"))
