import fnmatch
import logging

import numpy as np
import pytest

import wordvane
from wordvane import concordance, read_corpus
from wordvane.cli.term_arguments import parse_terms
from wordvane.corpus.snippets import extract_snippets
from wordvane.corpus.terms import resolve_terms
from wordvane.vectors.word_patterns import expand_patterns

TEXTS = [
    "Immigrants and asylum seekers seek asylum.",
    "The anti-immigration vote; an Asylum Seeker.",
    "Tax, taxes and the Bank of England.",
]
LISTS = {"migration": ["immigr*", "asylum", "asylum seeker*"], "money": "tax*"}


def get_marked_text(corpus, term):
    spans = term.find_spans()
    return [s.word for s in extract_snippets(corpus, spans.positions, lengths=spans.lengths)]


def test_resolve_terms_counts_overlapping_matches_once(caplog):
    corpus = read_corpus(TEXTS)
    with caplog.at_level(logging.INFO, "wordvane"):
        migration, money = resolve_terms(corpus, LISTS)
    assert get_marked_text(corpus, migration) == [
        "Immigrants",
        "asylum seekers",
        "asylum",
        "immigration",
        "Asylum Seeker",
    ]
    assert migration.count == 5
    assert migration.count_by_document().tolist() == [3, 2, 0]
    assert money.matches == {"tax": 1, "taxes": 1}
    assert "taxes (1)" in caplog.text


def test_resolve_terms_makes_a_term_of_each_list_item():
    corpus = read_corpus(TEXTS)
    with pytest.warns(wordvane.WordvaneWarning, match="'taxs', 'zebra\\*'"):
        terms = resolve_terms(corpus, ["TAX", "tax", "taxs", "zebra*", "Anti-immigr*"])
    assert [(term.name, term.word_id) for term in terms] == [
        ("tax", corpus.words.index("tax")),
        ("Anti-immigr*", None),
    ]


def test_resolve_terms_matches_phrases_in_the_original_text():
    corpus = read_corpus([*TEXTS, "the bank in England"], stop_words=["of", "in"])
    [term] = resolve_terms(corpus, "bank of england")
    assert get_marked_text(corpus, term) == ["Bank of England"]
    assert resolve_terms(corpus, "bank * england")[0].count == 2
    with pytest.raises(wordvane.UnknownWordError, match="bank england"):
        resolve_terms(corpus, "bank england")


@pytest.mark.parametrize("terms", [[], {}, {"a": []}, "*", "...", [["tax"]], None, 1.5])
def test_resolve_terms_rejects_invalid_terms(terms):
    with pytest.raises(wordvane.SettingError, match="words"):
        resolve_terms(read_corpus(TEXTS), terms, "words")


@pytest.mark.parametrize("query", ["w1*", "*2", "w*1*", "w2 w1*", "w3 * w2", "w2 w3"])
def test_resolve_terms_and_concordance_match_brute_force(small_shards, query):
    rng = np.random.default_rng(0)
    texts = [[f"w{index}" for index in rng.zipf(1.4, 7)] for _ in range(150)]
    lines, patterns = list(map(" ".join, texts)), query.split()
    expected = [
        document_id
        for document_id, words in enumerate(texts)
        for start in range(8 - len(patterns))
        if all(map(fnmatch.fnmatch, words[start:], patterns, strict=False))
    ]
    [term] = resolve_terms(read_corpus(lines), query)
    assert term.find_spans().document_ids.tolist() == expected
    assert len(term.find_spans(3).positions) == min(3, len(expected))
    for options in ({}, {"min_count": 5}, {"phrases": 1, "phrase_threshold": 0}):
        result = concordance(lines, query, limit=None, **options)
        assert [snippet.document for snippet in result] == expected


def test_concordance_names_the_term_of_each_row():
    result = concordance(TEXTS, LISTS)
    assert [(row["term"], row["word"]) for row in result.table()][3:6] == [
        ("migration", "immigration"),
        ("migration", "Asylum Seeker"),
        ("money", "Tax"),
    ]
    assert result.matches["money"] == {"tax": 1, "taxes": 1}
    assert len(concordance(TEXTS, ["vote", "bank"])) == 2


def test_expand_patterns_keeps_other_words():
    vocabulary = wordvane.Vectors(["tax", "taxes", "t*x", "Taxi"], np.eye(4)).vocabulary
    assert expand_patterns(vocabulary, ["tax*", "t*x", "z*"]) == ["tax", "taxes", "t*x", "z*"]


def test_parse_terms_reads_each_syntax(tmp_path):
    (tmp_path / "a.json").write_text('{"money": ["tax*", "bank"]}')
    (tmp_path / "a.txt").write_text("tax*\nhealth care\n")
    assert parse_terms("health care", None) == "health care"
    assert parse_terms("war, 1,000", None) == ["war", "1,000"]
    assert parse_terms("a=x*,y z; b=w", None) == {"a": ["x*", "y z"], "b": ["w"]}
    assert parse_terms(str(tmp_path / "a.json"), None) == {"money": ["tax*", "bank"]}
    assert parse_terms(str(tmp_path / "a.txt"), None) == ["tax*", "health care"]
    with pytest.raises(wordvane.SettingError, match="'b'"):
        parse_terms("a=x;b", None)
