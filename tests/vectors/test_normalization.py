import unicodedata

import numpy as np
import pytest

import wordvane
from wordvane import SettingError, UnknownWordError, Vectors
from wordvane.vectors.normalization import LookupNormalizer, fold_presentation_forms, normalize_text


def make_vectors(words, dimensions=6, **tokenizer):
    matrix = np.random.default_rng(0).normal(size=(len(words), dimensions))
    return Vectors(words, matrix, metadata={"tokenizer": tokenizer} if tokenizer else None)


def find_stored_form(vectors, query):
    row = vectors.vocabulary.find(query)
    return None if row is None else vectors.words[row]


@pytest.mark.parametrize(
    ("words", "tokenizer", "query", "expected"),
    [
        (["king", "King"], {"lowercase": True}, "King", "King"),
        (["king"], {"lowercase": True}, "KING", "king"),
        (["king"], {}, "King", None),
        (["don't"], {}, "don’t", "don't"),
        (["don’t"], {}, "don't", "don’t"),
        (["don't", "don’t"], {}, "don’t", "don’t"),
        (["café"], {}, "cafe\u0301", "café"),
        (["cafe\u0301"], {}, "café", "cafe\u0301"),
        (["cafe"], {"lowercase": True}, "café", None),
        (["cafe"], {"lowercase": True, "strip_accents": True}, "Café", "cafe"),
        (["masse"], {"lowercase": True}, "Maße", None),
        (["masse", "maße"], {"lowercase": True}, "Maße", "maße"),
        (["maße"], {"lowercase": True}, "MASSE", None),
        (["istanbul"], {"lowercase": True}, "İstanbul", "istanbul"),
        (["İstanbul".lower()], {"lowercase": True}, "İstanbul", "İstanbul".lower()),
        (["new_york"], {"lowercase": True, "phrases": [[["new", "york"]]]}, "New York", "new_york"),
        (["new_york"], {"lowercase": True}, "New York", None),
        (["ĠcafÃ©"], {"word_start": "Ġ"}, "café", "ĠcafÃ©"),
        (["▁café"], {"word_start": "▁", "lowercase": True}, "Café", "▁café"),
        (["42"], {}, np.int32(42), "42"),
        (["1", "True"], {}, True, None),
    ],
)
def test_find_resolves_variant_forms(words, tokenizer, query, expected):
    assert find_stored_form(make_vectors(words, **tokenizer), query) == expected


def test_find_matches_between_saved_index_and_memory(tmp_path):
    rng = np.random.default_rng(0)
    queries = ["".join(rng.choice(list("aAéÉß'’\u0301"), 3)) for _ in range(400)]
    vectors = make_vectors([*dict.fromkeys(queries[:100]), *map(str, range(200))], lowercase=True)
    wordvane.save(vectors, tmp_path / "model.safetensors")
    loaded = wordvane.load(tmp_path / "model.safetensors").vocabulary
    assert [loaded.find(word) for word in queries] == list(map(vectors.vocabulary.find, queries))
    for word in queries[100:]:
        if expected := find_stored_form(vectors, word):
            canonical_forms = (
                unicodedata.normalize("NFD", w.lower().replace("’", "'")) for w in (word, expected)
            )
            assert len(set(canonical_forms)) == 1


def test_mark_subword_tokens_keeps_every_row_reachable():
    tokens = ["king", "Ġking", "ked", "#", "Ġ#", "###", "Ġqueen"]
    vectors = make_vectors(
        LookupNormalizer(word_start="Ġ").mark_subword_tokens(tokens), word_start="Ġ"
    )
    assert vectors.words == ("##king", "Ġking", "##ked", *tokens[3:])
    assert vectors.rows_of(["king", "queen", "Ġking"]).tolist() == [1, 6, 1]
    np.testing.assert_array_equal(vectors[vectors.words], vectors.matrix)
    with pytest.raises(UnknownWordError, match="did you mean '##ked'"):
        vectors.most_similar("ked")


def test_queries_accept_integer_ids():
    vectors = make_vectors(range(100, 130), 4)
    np.testing.assert_array_equal(vectors[101], vectors.matrix[1])
    np.testing.assert_array_equal(vectors[np.array([103, 101])], vectors.matrix[[3, 1]])
    assert vectors.similarity(101, 102) == vectors.similarity("101", "102")
    assert vectors.analogy(101, 102, 103) == vectors.analogy("101", "102", "103")
    assert vectors.neighbors({102, 101}) == vectors.neighbors(["101", "102"])
    for ids, words in [
        (101, "101"),
        ((101, 102), ["101", "102"]),
        ((101, -0.5), ("101", -0.5)),
        ([(101, 2), 102], [("101", 2), "102"]),
        ({101: 2, 102: -1}, {"101": 2, "102": -1}),
        ([1, 0, 0, 2], np.array([1.0, 0, 0, 2])),
    ]:
        assert vectors.most_similar(ids) == vectors.most_similar(words)
    with pytest.raises(SettingError, match="ids or one vector"):
        vectors.most_similar([101, 102, 103, 104])
    for unknown in (99, [101, 99]):
        with pytest.raises(UnknownWordError, match="'99' is not"):
            vectors.most_similar(unknown)


@pytest.mark.parametrize(
    ("expected", "query"),
    [
        ("river_NOUN", "river"),
        ("river|NOUN", "River"),
        ("/c/en/river", "river"),
        ("/c/en/new_york", "New York"),
        ("river.n.01", "river"),
        ("#river", "river"),
        ("москва", "масква"),
        ("Москва", "москва"),
        ("θάλασσα", "θαλασσα"),
        ("مدرسة", "مدرسه"),
        ("图书馆", "图书官"),
        ("über", "uber"),
    ],
)
def test_unknown_word_error_suggests_spellings(expected, query):
    with pytest.raises(UnknownWordError) as exc_info:
        make_vectors(["boat", expected, "run"])[query]
    assert exc_info.value.suggestions == (expected,)


def test_known_warning_includes_suggestions():
    with pytest.warns(wordvane.WordvaneWarning, match="'Tom', 'xyzzy'; did you mean 'tom'.$"):
        assert make_vectors(["tom", "amy"]).known(["Tom", "xyzzy", "amy"]) == ["amy"]


def test_normalize_text_folds_only_compatibility_characters():
    text = "ﬁne Ｗｉｄｅ ﾊﾟ Ĳſ \ufffd x² \ufeb3\udce9"
    assert normalize_text(text, lowercase=False) == "fine Wide パ IJs \ufffd x² \ufeb3\udce9"
    assert fold_presentation_forms(text) == text.replace("\ufeb3", "\u0633")


def test_generate_forms_shortcut_omits_no_form(monkeypatch):
    normalizer = LookupNormalizer(lowercase=True, phrases=True, strip_accents=True)
    words = [f"a{chr(code)}" for code in [*range(0x2000), *range(0xFB00, 0x10000)]]
    words.append("\u1100\u1161")  # Two Hangul letters, which NFC composes.
    actual = list(map(normalizer.generate_forms, words))
    monkeypatch.setattr("wordvane.vectors.normalization._has_one_form", lambda word: False)
    assert actual == list(map(normalizer.generate_forms, words))
