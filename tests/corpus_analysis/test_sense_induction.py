import numpy as np
import pytest

import wordvane
from benchmarks.findings import corpora


def test_senses_finds_two_senses_with_group_fractions(corpus, speeches, topic_vectors):
    result = wordvane.senses(corpus, "split", by="party", vectors=topic_vectors)
    senses = {sense.name[:2]: sense for sense in result.senses}
    assert senses.keys() == {"t4", "t5"}
    assert senses["t4"].shares["D"].low > 0.7 > 0.3 > senses["t4"].shares["R"].high
    assert all("t5" in str(snippet) for snippet in senses["t5"].sentences)
    is_party_d = speeches.party.to_numpy()[result.documents] == "D"
    assert result.table()[0]["share D"] == pytest.approx((result.labels[is_party_d] == 0).mean())
    assert [sense.uses for sense in result.senses] == sorted(np.bincount(result.labels))[::-1]


@pytest.mark.parametrize("count", [1, 3, 5])
def test_senses_chooses_sense_count(topic_vectors, count):
    rng = np.random.default_rng(0)
    lines = [
        line
        for n in range(count)
        for line in corpora.generate_documents("word", np.zeros(40), rng, n)
    ]
    assert len(wordvane.senses(lines, "word", vectors=topic_vectors).senses) == count


def test_senses_with_explicit_count(corpus, topic_vectors):
    assert len(wordvane.senses(corpus, "steady", 3, vectors=topic_vectors).senses) == 3
    with pytest.raises(wordvane.SettingError, match="groups=90"):
        wordvane.senses(corpus, "t0w0", 90, vectors=topic_vectors)
    with pytest.raises(wordvane.UnknownWordError, match="'split'"):
        wordvane.senses(corpus, "spilt", vectors=topic_vectors)


def test_senses_reports_stability(corpus, topic_vectors):
    stable = wordvane.senses(corpus, "split", vectors=topic_vectors)
    forced = wordvane.senses(corpus, "steady", 3, vectors=topic_vectors)
    single = wordvane.senses(corpus, "steady", vectors=topic_vectors)
    assert min(row["stability"] for row in stable.table()) > 0.9
    assert min(sense.stability for sense in forced.senses) < 0.8
    assert "unstable" in forced.summary
    assert [sense.stability for sense in single.senses] == [None]
    assert "no distinct, stable senses" in repr(single)


def test_senses_ignores_topics_that_all_words_share(topic_vectors):
    rng = np.random.default_rng(0)
    lines = [
        line
        for word in ("word", "other", "third")
        for topic in range(3)
        for line in corpora.generate_documents(word, np.zeros(40), rng, topic)
    ]
    assert len(wordvane.senses(lines, "word", vectors=topic_vectors).senses) == 1


def test_senses_pools_terms(corpus, topic_vectors):
    result = wordvane.senses(corpus, ["stead*", "split"], vectors=topic_vectors)
    assert {sense.name[:2] for sense in result.senses} == {"t4", "t5", "t8"}
    assert result.matches["stead*, split"].keys() == {"steady", "split"}


def test_senses_names_have_no_function_words():
    rng = np.random.default_rng(0)
    topics = [
        ["the", "of", "and", "river", "water", "mud"],
        ["to", "in", "we", "loan", "cash", "debt"],
    ]
    lines = [" ".join([*rng.choice(topics[index % 2], 6), "bank"]) for index in range(100)]
    matrix = np.repeat(np.eye(2, 8), 6, axis=0) + rng.normal(0, 0.05, (12, 8))
    vectors = wordvane.Vectors(topics[0] + topics[1], matrix)
    names = [
        set(sense.name.split(", "))
        for sense in wordvane.senses(lines, "bank", 2, vectors=vectors).senses
    ]
    assert sorted(names, key=min) == [{"loan", "cash", "debt"}, {"river", "water", "mud"}]
