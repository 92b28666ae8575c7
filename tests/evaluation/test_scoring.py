import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wordvane
from wordvane.evaluation import analogies


def make_mixed_case_vectors(make_random_vectors, seed):
    """Create a model in which 40 words have an uppercase variant with a similar vector."""
    lowercase = make_random_vectors(400, 8, seed)
    matrix = np.array(lowercase.matrix)
    matrix[360:] = matrix[:40] + np.random.default_rng(99).normal(0, 0.3, (40, 8))
    return wordvane.Vectors([*lowercase.words[:360], *map(str.upper, lowercase.words[:40])], matrix)


def make_questions(vectors, seed, rule="add"):
    """Generate questions whose expected word is the model's first, second or third choice."""
    rng = np.random.default_rng(seed)
    queries = [[f"w{i}" for i in rng.choice(60, 3, replace=False)] for _ in range(150)]
    ranks = rng.integers(3, size=len(queries))
    return [
        (*words, vectors.analogy(*words, rule=rule, topn=3)[rank].word)
        for words, rank in zip(queries, ranks, strict=True)
    ]


def solve_by_brute_force(vectors, a, b, c, rule):
    stored = vectors.matrix.astype(float)
    unit_vectors = stored / np.linalg.norm(stored, axis=1, keepdims=True)
    a_scores, b_scores, c_scores = (
        unit_vectors @ (stored if rule == "raw" else unit_vectors)[vectors.words.index(w)]
        for w in (a, b, c)
    )
    scores = (
        (1 + b_scores) * (1 + c_scores) / (1 + a_scores + 2e-6)
        if rule == "mul"
        else b_scores - a_scores + c_scores
    )
    scores[[word.lower() in map(str.lower, (a, b, c)) for word in vectors.words]] = -np.inf
    return vectors.words[scores.argmax()]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", ["add", "raw", "mul"])
def test_evaluate_analogies_match_brute_force_across_tiles(
    make_random_vectors, monkeypatch, rule, seed
):
    monkeypatch.setattr(analogies, "_SCORES_PER_TILE", 2048)
    monkeypatch.setattr(analogies, "_TILES_PER_TASK", 1)
    vectors = make_mixed_case_vectors(make_random_vectors, seed)
    questions = [*make_questions(vectors, seed, rule), ("w1", "w2", "w3", "w2")]
    answers = [solve_by_brute_force(vectors, *question[:3], rule) for question in questions]
    pairs = zip(questions, answers, strict=True)
    wrong = [(*q, answer) for q, answer in pairs if answer.lower() != q[3].lower()]
    report = wordvane.evaluate(vectors, questions, rule=rule)
    assert [item[1:] for item in report.wrong] == wrong
    assert (report.rule, report.correct) == (rule, len(questions) - len(wrong))
    assert 0.2 < report.score < 0.6


@pytest.mark.parametrize(
    ("options", "gensim_options"),
    [
        ({}, {}),
        ({"within": 200}, {"restrict_vocab": 200}),
        ({"case_sensitive": True}, {"case_insensitive": False}),
        ({"within": 200, "count_unknown": True}, {"restrict_vocab": 200, "dummy4unknown": True}),
    ],
)
def test_evaluate_matches_gensim(make_random_vectors, to_gensim, tmp_path, options, gensim_options):
    vectors = make_mixed_case_vectors(make_random_vectors, 0)
    gensim_vectors, path = to_gensim(vectors), tmp_path / "set.txt"
    lines = [" ".join(question) for question in make_questions(vectors, 0)]
    path.write_text("\n".join([": one", *lines[:70], ": two", *lines[70:], "w1 w2 w3 no"]), "utf-8")
    score, sections = gensim_vectors.evaluate_word_analogies(str(path), **gensim_options)
    report = wordvane.evaluate(vectors, path, **options)
    assert (report.score, report.total) == (score, 151)
    assert [(s.name, s.correct, s.used - s.correct) for s in report.sections] == [
        (s["section"], len(s["correct"]), len(s["incorrect"])) for s in sections[:-1]
    ]
    rng = np.random.default_rng(0)
    rated_pairs = [(*rng.choice(vectors.words[:360], 2), rng.integers(10)) for _ in range(200)]
    path.write_text("".join(f"{a}\t{b}\t{rating}\n" for a, b, rating in rated_pairs), "utf-8")
    pearson, spearman, _ = gensim_vectors.evaluate_word_pairs(str(path), **gensim_options)
    report = wordvane.evaluate(vectors, path, **options)
    assert report.score == pytest.approx(spearman[0], abs=1e-4)
    assert report.pearson == pytest.approx(pearson[0], abs=1e-6)


def test_evaluate_accuracy_interval_matches_wilson(make_random_vectors):
    vectors = make_random_vectors()
    report = wordvane.evaluate(vectors, make_questions(vectors, 0))
    expected = stats.binomtest(report.correct, report.used).proportion_ci(method="wilson")
    assert report.interval == pytest.approx(tuple(expected))


def test_evaluate_correlation_interval_matches_bootstrap(make_random_vectors):
    vectors, rng = make_random_vectors(600), np.random.default_rng(0)
    pairs = list(zip(vectors.words[::2], vectors.words[1::2], strict=True))
    cosines = np.array([vectors.similarity(*pair) for pair in pairs])
    ratings = cosines + rng.normal(0, 0.3, 300)
    report = wordvane.evaluate(vectors, [(*p, r) for p, r in zip(pairs, ratings, strict=True)])
    resamples = rng.integers(300, size=(400, 300))
    correlations = [stats.spearmanr(cosines[indices], ratings[indices])[0] for indices in resamples]
    assert report.interval == pytest.approx(np.quantile(correlations, [0.025, 0.975]), abs=0.02)
    gaps = stats.rankdata(cosines) - stats.rankdata(ratings)
    assert abs(report.wrong[0].rank_gap) == np.abs(gaps).max()


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("rule", ["add", "raw", "mul"])
def test_evaluate_breaks_ties_by_row_order(value, rule):
    vectors = wordvane.Vectors(list("abcde"), np.full((5, 3), value))
    report = wordvane.evaluate(vectors, [tuple("abce"), tuple("cdea")], rule=rule)
    assert [(item.expected, item.answer) for item in report.wrong] == [("e", "d")]


@pytest.mark.parametrize("special_word", ["line\nbreak", "caf\udce9", ""])
def test_evaluate_handles_special_characters_in_words(analogy_vectors, special_word):
    vectors = wordvane.Vectors(
        [special_word, *analogy_vectors.words[:4], "Straße"],
        analogy_vectors.matrix[[5, 0, 1, 2, 3, 6]],
    )
    questions = [("MAN", "king", "Woman", "queen"), ("man", "king", "woman", "STRAßE")]
    report = wordvane.evaluate(vectors, questions)
    assert (report.correct, report.used, report.wrong[0].answer) == (1, 2, "queen")


def test_evaluate_question_without_candidates_is_wrong():
    vectors = wordvane.Vectors(["a", "b", "c"], np.eye(3))
    assert wordvane.evaluate(vectors, [tuple("abcc")]).wrong[0].answer is None


def test_evaluate_rejects_uncovered_datasets(analogy_vectors):
    with pytest.raises(wordvane.SettingError, match=r"0 of the 1 questions.*lacks 'x'"):
        wordvane.evaluate(analogy_vectors, [("x", "x", "man", "y")])
    datasets = [[("man", "woman", "king", "queen")], [("man", "king", 3), ("x", "y", 1)]]
    with pytest.warns(wordvane.WordvaneWarning, match="1 of the 2 pairs"):
        (report,) = wordvane.evaluate_all(analogy_vectors, datasets)
    assert report.score == 1


def test_evaluate_all_loads_complete_bundled_datasets(analogy_vectors):
    questions, pairs = wordvane.evaluate_all(analogy_vectors, count_unknown=True)
    assert (questions.total, len(questions.sections), pairs.total) == (19_544, 14, 353)
    assert [(s.name, s.correct) for s in questions.sections if s.correct] == [("family", 2)]


def test_evaluate_rejects_low_coverage(analogy_vectors):
    with pytest.raises(wordvane.SettingError, match="2 of the 19,544 questions, too few"):
        wordvane.evaluate(analogy_vectors)


def test_evaluate_prefers_exact_matches():
    words = ["masse", "maße", "länge", "gewicht", "Turkey", "turkey"]
    vectors = wordvane.Vectors(words, np.random.default_rng(0).normal(size=(6, 4)))
    pairs = [(a, b, vectors.similarity(a, b)) for a, b in itertools.combinations(words, 2)]
    assert wordvane.evaluate(vectors, pairs).pearson == pytest.approx(1)


def test_evaluate_excludes_case_variants_of_question_words(make_random_vectors):
    vectors = make_mixed_case_vectors(make_random_vectors, 0)
    queries = [(a, "w50", c, "w99") for a in ("w1", "W1") for c in ("w2", "W2", "W3")]
    answers = [wrong.answer for wrong in wordvane.evaluate(vectors, queries).wrong]
    assert answers == [solve_by_brute_force(vectors, *question[:3], "add") for question in queries]


def test_reports_convert_to_tables(analogy_vectors, tmp_path):
    reports = wordvane.evaluate_all(analogy_vectors, count_unknown=True)
    assert pd.DataFrame(reports.table()).total.tolist() == [19_544, 353]
    reports[0].save(tmp_path / "scores.csv")
    saved = pd.read_csv(tmp_path / "scores.csv", index_col="section")
    assert saved.score["all"] == pytest.approx(2 / 19_544) and len(saved) == 15
    assert "family" in repr(reports[0]) and len(repr(reports[0])) < 1500


@pytest.mark.parametrize(("rule", "correct"), [("raw", 4552), ("add", 4522)])
def test_evaluate_capitals_reference(real_data, rule, correct):
    vectors = wordvane.load(real_data / "word_embeddings_subset.p")
    report = wordvane.evaluate(vectors, real_data / "capitals.txt", rule=rule)
    assert (report.correct, report.used, report.total) == (correct, 4952, 4952)


def test_evaluate_questions_words_reference(real_data):
    vectors = wordvane.load(real_data / "web-343k.bin")
    report = wordvane.evaluate(vectors, real_data / "questions-words.txt")
    assert (report.correct, report.used, report.total) == (13_221, 18_454, 19_544)
