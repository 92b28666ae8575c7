import numpy as np
import pandas as pd
import pytest

import wordvane
from benchmarks.findings import calibration, corpora


def get_significant_words(result):
    return [difference.word for difference in result.differences if difference.q < 0.05]


def test_contrast_ranks_injected_difference_first_with_evidence(corpus, speeches, topic_vectors):
    result = wordvane.contrast(corpus, "party", vectors=topic_vectors)
    assert get_significant_words(result) == ["split"]
    split, (evidence,) = result["Split"], result.evidence("split")
    assert 0.3 < split.low < split.effect < split.high
    assert split.uses == speeches.text.str.count("split").groupby(speeches.party).sum().to_dict()
    assert split.documents == {"D": 120, "R": 120}
    for party, topic in (("D", "t4"), ("R", "t5")):
        assert {word[:2] for word in evidence.leanings[party]} == {topic}
        for snippet in evidence.sentences[party]:
            assert speeches.party[snippet.document] == party
            assert str(snippet).count(topic) >= 4
    row = pd.DataFrame(result.head(2).table()).iloc[0]
    assert (row["word"], row["q"], row["leans R"]) == (
        "split",
        split.q,
        ", ".join(evidence.leanings["R"]),
    )


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({}, ("year < 1980", "year ≥ 1980")),
        ({"bins": 25}, ("1950–1974", "1975–1999", "2000–2024")),
        ({"cluster": "speaker", "controls": "party"}, ("year < 1980", "year ≥ 1980")),
    ],
)
def test_contrast_by_numeric_field(corpus, topic_vectors, options, groups):
    result = wordvane.contrast(corpus, "year", vectors=topic_vectors, **options)
    assert (result.groups, get_significant_words(result)) == (groups, ["moved"])
    assert "Moved" in str(result.evidence("moved")[0].sentences[groups[0]][0])


def test_contrast_is_reproducible_across_worker_counts(speeches):
    serial, parallel = (
        wordvane.contrast(speeches, "party", column="text", **options)
        for options in ({"workers": 1}, {"workers": 3, "memory": "4GB"})
    )
    assert serial.differences[0].word == "split"
    assert serial.table() == parallel.table()


def test_contrast_result_is_independent_of_word_selection(corpus, topic_vectors):
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        single_word = wordvane.contrast(corpus, "party", ["steady", "nope"], vectors=topic_vectors)
    all_words = wordvane.contrast(corpus, "party", vectors=topic_vectors)
    assert single_word["steady"][1:5] == pytest.approx(all_words["steady"][1:5], abs=1e-6)


def test_contrast_false_positive_rate_with_random_labels(speeches, topic_vectors):
    rng = np.random.default_rng(0)
    labels = {f"run{n}": rng.random(len(speeches)) < (0.5, 0.1)[n % 2] for n in range(4)}
    result = calibration.measure_false_positives(
        corpora.read_text_column(speeches.assign(**labels)), topic_vectors, 4
    )
    assert 0.005 < result["p < 0.05"] <= 0.06
    assert result["with a discovery"] == 0


@pytest.mark.parametrize(("control", "word"), [("party", "split"), ("year", "moved")])
def test_contrast_control_removes_confounding(speeches, topic_vectors, control, word):
    is_high = (speeches.party == "R") if control == "party" else speeches.year >= 1980
    group = np.random.default_rng(0).random(len(speeches)) < np.where(is_high, 0.8, 0.2)
    corpus = corpora.read_text_column(speeches.assign(side=group))
    assert get_significant_words(wordvane.contrast(corpus, "side", vectors=topic_vectors)) == [word]
    assert (
        get_significant_words(
            wordvane.contrast(corpus, "side", controls=[control], vectors=topic_vectors)
        )
        == []
    )


def test_contrast_cluster_is_sampling_unit(topic_vectors):
    rng, author = np.random.default_rng(3), np.arange(480) // 40
    topic_fractions = np.array([0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1]) * 0.8 + 0.1
    frame = pd.DataFrame(
        {"text": corpora.generate_documents("word", topic_fractions[author], rng), "author": author}
    )
    corpus = corpora.read_text_column(frame.assign(side=author >= 6))
    naive, clustered, detected = (
        wordvane.contrast(corpus, "side", "word", cluster=name, vectors=topic_vectors)["word"]
        for name in (False, "author", None)
    )
    assert naive.p < 0.001
    assert clustered.p > 0.05
    assert detected == clustered


def test_contrast_clusters_duplicate_documents(corpus, topic_vectors):
    unique, duplicated = (
        wordvane.contrast(corpus.select(rows), "party", "steady", vectors=topic_vectors)["steady"]
        for rows in (np.arange(60), np.tile(np.arange(60), 4))
    )
    assert duplicated.documents == {"D": 120, "R": 120}
    assert duplicated.p == pytest.approx(unique.p, abs=0.15)
    assert duplicated.high == pytest.approx(unique.high, rel=0.3)


def test_contrast_removes_shared_shift(speeches, topic_vectors):
    rng, lines = np.random.default_rng(0), []
    for text, party in zip(speeches.text, speeches.party, strict=True):
        words = text.split(" ")
        has_extra_word = (rng.random(len(words)) < 0.3) & (party == "R")
        extra_words = np.char.add(rng.choice(corpora.TOPIC_WORDS[11], len(words)), " ")
        lines.append(" ".join(np.char.add(np.where(has_extra_word, extra_words, ""), words)))
    corpus = corpora.read_text_column(speeches.assign(text=lines))
    result = wordvane.contrast(corpus, "party", vectors=topic_vectors)
    assert get_significant_words(result)[0] == "split"
    assert result["steady"].effect < 0.05
    assert np.mean([difference.p < 0.05 for difference in result.differences]) < 0.1
    unadjusted = wordvane.contrast(corpus, "party", vectors=topic_vectors, method="alc")
    assert np.mean([difference.p < 0.05 for difference in unadjusted.differences]) > 0.3


def test_contrast_interval_coverage():
    assert (
        0.92
        <= calibration.measure_contrast_coverage((20, 40), (0.2, 0.8), 240, reference_size=2000)
        <= 0.98
    )


def test_contrast_alc_matches_reference_regression(corpus, speeches, topic_vectors):
    matrix = np.random.default_rng(0).normal(size=(30, 30))
    x, y = [], []
    for text, party, year in speeches[["text", "party", "year"]].to_numpy():
        for words in (line.rstrip(".").split() for line in text.splitlines() if "split" in line):
            x.append([party == "R", year, 1])
            y.append(matrix @ topic_vectors[words[1:3] + words[4:6]].mean(axis=0))
    x, y = np.array(x, float), np.array(y)
    loadings = np.linalg.pinv(x)
    errors = loadings**2 @ (y - x @ loadings @ y) ** 2 * len(x) / (len(x) - 3)
    expected = ((loadings @ y) ** 2 - errors).sum(axis=1)
    options = {"vectors": topic_vectors, "method": "alc", "window": 2, "transform": matrix}
    result = wordvane.contrast(corpus, "party", "split", ["year"], cluster=False, **options)
    assert result["split"].effect == pytest.approx(expected[0], rel=1e-5)


def test_contrast_fixed_phrase_has_no_effect(speeches, topic_vectors):
    phrases = speeches.assign(text="t0w0 t1w1 fixed t2w2.")
    corpus = corpora.read_text_column(pd.concat([speeches, phrases]))
    fixed = wordvane.contrast(corpus, "party", vectors=topic_vectors)["fixed"]
    assert fixed.high < 1e-6
    assert fixed.p > 0.3


def test_contrast_counts_boilerplate_once(speeches, topic_vectors):
    footers = speeches.party.map({"D": "t0w0 t0w1 steady t0w2", "R": "t1w0 t1w1 steady t1w2"})
    corpus = corpora.read_text_column(speeches.assign(text=speeches.text + "\n" + footers))
    result = wordvane.contrast(corpus, "party", vectors=topic_vectors)
    assert get_significant_words(result) == ["split"]


def test_contrast_compares_numeric_codes_as_groups(speeches, topic_vectors):
    codes = np.where(speeches.party == "R", 2, 1 + speeches.index % 4)
    corpus = corpora.read_text_column(speeches.assign(code=codes))
    result = wordvane.contrast(corpus, "code", vectors=topic_vectors)
    assert (result.groups, get_significant_words(result)) == (("1", "2", "3"), ["split"])
    line = wordvane.contrast(corpus, "code", "split", bins=0, vectors=topic_vectors)
    assert (line.groups, line.significant_count) == (("code < 2", "code ≥ 2"), 0)


def test_contrast_by_date_matches_year(speeches, corpus, topic_vectors):
    dated = corpora.read_text_column(speeches.assign(date=speeches.year.astype(str) + "-01-01"))
    for bins, year_bins in ((None, None), ("decade", 10)):
        actual = wordvane.contrast(dated, "date", "moved", bins=bins, vectors=topic_vectors)
        expected = wordvane.contrast(corpus, "year", "moved", bins=year_bins, vectors=topic_vectors)
        assert actual["moved"].effect == pytest.approx(expected["moved"].effect, rel=1e-3)


def test_contrast_multi_valued_field_matches_repeated_rows(speeches, topic_vectors):
    frame = speeches[["text"]].assign(
        tags=[[party, "all"] for party in speeches.party], row=speeches.index
    )
    tagged, exploded = (
        wordvane.contrast(
            rows, "tags", "split", cluster="row", vectors=topic_vectors, column="text"
        )
        for rows in (frame, frame.explode("tags"))
    )
    assert tagged["split"].documents == {"all": 240, "D": 120, "R": 120}
    assert tagged["split"].effect == pytest.approx(exploded["split"].effect, rel=0.1)
    assert tagged["split"].q < 0.05


def test_contrast_terms_match_equivalent_word(speeches, corpus, topic_vectors):
    texts = speeches.text.str.replace("split", "split up")
    texts = texts.where(speeches.year < 1980, speeches.text.str.replace("split", "divided"))
    terms = {"division": ["split up", "divid*"], "other": "steady"}
    result = wordvane.contrast(
        speeches.assign(text=texts), "party", terms, vectors=topic_vectors, column="text"
    )
    expected = wordvane.contrast(corpus, "party", "split", vectors=topic_vectors)["split"]
    assert [difference.word for difference in result] == ["division", "other"]
    assert set(result.matches["division"]) == {"split up", "divided"}
    assert result["division"].uses == expected.uses
    assert result["division"].effect == pytest.approx(expected.effect, rel=0.02)
    [evidence] = result.evidence(["division"], sentences=20)
    assert {snippet.word for snippet in evidence.sentences["D"]} == {"split up", "divided"}


def test_contrast_evidence_omits_function_words(speeches):
    inserts = speeches.party.map({"D": "the of split and", "R": "in to split that"})
    texts = [text.replace("split", new) for text, new in zip(speeches.text, inserts, strict=True)]
    result = wordvane.contrast(speeches.assign(text=texts), "party", "split", column="text")
    leanings = result.evidence("split")[0].leanings
    assert leanings["D"]
    assert set(leanings["D"] + leanings["R"]) <= set(corpora.TOPIC_WORDS.ravel())


def test_contrast_summary_reports_no_finding(corpus, topic_vectors):
    result = wordvane.contrast(corpus, "party", "steady", vectors=topic_vectors)
    assert result.significant_count == 0
    assert "no significant difference" in repr(result)


def test_contrast_alc_fits_transform(corpus, topic_vectors):
    contexts = {word: [] for word in topic_vectors.words}
    for sentence in corpus:
        for index, word in enumerate(sentence):
            window = sentence[max(index - 5, 0) : index] + sentence[index + 1 : index + 6]
            if word in contexts:
                known = [other for other in window if other in contexts]
                contexts[word].append(topic_vectors[known].mean(axis=0))
    words = [word for word in contexts if len(contexts[word]) >= 5]
    roots = np.sqrt(np.log([[len(contexts[word])] for word in words]))
    means = np.array([np.mean(contexts[word], axis=0) for word in words])
    expected = np.linalg.lstsq(roots * means, roots * topic_vectors[words])[0].T
    fitted, given = (
        wordvane.contrast(
            corpus, "party", "split", vectors=topic_vectors, method="alc", transform=transform
        )["split"]
        for transform in (None, expected)
    )
    assert fitted.effect == pytest.approx(given.effect, rel=1e-3)


def test_contrast_rejects_distilled_vectors(corpus, topic_vectors):
    words = list(topic_vectors.words)
    distilled = wordvane.Vectors(words, topic_vectors[words], metadata={"teacher": {"name": "a"}})
    with pytest.raises(wordvane.SettingError, match=r"vectors=.*teacher="):
        wordvane.contrast(corpus, "party", vectors=distilled)


def test_contrast_excludes_documents_with_missing_field(speeches, topic_vectors):
    corpus = corpora.read_text_column(
        speeches.assign(party=speeches.party.where(speeches.index >= 10))
    )
    with pytest.warns(wordvane.WordvaneWarning, match="10 document.* 'party'"):
        result = wordvane.contrast(corpus, "party", "split", vectors=topic_vectors)
    assert result["split"].documents == {"D": 115, "R": 115}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "party", "cluster": "party"}, "min_documents=5 values of 'party'.* D has 1"),
        ({"by": "party", "min_documents": 121}, "min_documents=121"),
        ({"by": "party", "words": "t0w0", "min_documents": 100}, "word .*min_documents=100"),
        ({"by": "party", "controls": ["party"]}, "by='party' is collinear"),
        ({"by": "parti"}, "no field .?parti"),
        ({"by": "party", "bins": 10}, "bins=10 .*by='party'"),
        ({"by": "year", "bins": [1990, 1960]}, r"bins .* got \[1990, 1960\]"),
        ({"by": "year", "bins": 1000, "where": {"year": 1950}}, "by='year' gives 1"),
        ({"by": "party", "transform": np.eye(30)}, "method='alc'"),
        (
            {"by": "party", "method": "alc", "transform": np.eye(3)},
            r"transform .*\(30, 30\).* \(3, 3\)",
        ),
    ],
)
def test_contrast_rejects_invalid_arguments(corpus, topic_vectors, options, message):
    with pytest.raises(wordvane.SettingError, match=message):
        wordvane.contrast(corpus, vectors=topic_vectors, **options)


def test_contrast_rejects_insufficient_memory(corpus, topic_vectors):
    with pytest.raises(wordvane.ResourceError, match="needs at least"):
        wordvane.contrast(corpus, "party", vectors=topic_vectors, memory="50MB")


def test_contrast_with_many_groups_ignores_groups_without_word(topic_vectors):
    rng, group_ids = np.random.default_rng(0), np.arange(700) % 70
    is_used = group_ids >= 67
    texts = np.where(
        is_used,
        corpora.generate_documents("rare", (group_ids == 69) * 0.8 + 0.1, rng),
        corpora.generate_documents("common", np.full(700, 0.5), rng),
    )
    frame = pd.DataFrame({"text": texts, "group": [f"g{index:02}" for index in group_ids]})
    options = {"column": "text", "min_count": 1, "vectors": topic_vectors}
    result = wordvane.contrast(frame, "group", ["rare", "common"], **options)
    assert result["rare"].p < 0.05
    alone = wordvane.contrast(frame, "group", "rare", **options)["rare"]
    assert (alone.effect, alone.p) == pytest.approx((result["rare"].effect, result["rare"].p))
    [evidence] = result.evidence("rare")
    assert [group for group, words in evidence.leanings.items() if words] == ["g67", "g68", "g69"]
    assert {word[:2] for word in evidence.leanings["g69"][:3]} == {"t1"}
