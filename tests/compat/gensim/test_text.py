"""Phrases, tokens and sentence iterators equal gensim's."""

import pytest

from wordvane.compat import gensim
from wordvane.compat.gensim.models import fasttext_inner
from wordvane.compat.gensim.models.phrases import Phrases


@pytest.mark.parametrize("options", [{"threshold": 0.3}, {"scoring": "npmi", "threshold": 0.3}])
@pytest.mark.parametrize("connector_words", [[], ["t0w0", "t0w1", "t1w5"]])
def test_phrases_match_gensim(original, tmp_path, sentences, options, connector_words):
    def build_model(package):
        model = package.models.Phrases(
            sentences[:300], min_count=2, connector_words=connector_words, **options
        )
        model.add_vocab(sentences[300:])
        return model

    expected = build_model(original)
    expected.save(path := str(tmp_path / "phrases"))
    assert expected.export_phrases()
    for model in (build_model(gensim), Phrases.load(path)):
        assert model.vocab == expected.vocab
        assert model.export_phrases() == pytest.approx(expected.export_phrases())
        assert list(model[sentences]) == list(expected[sentences])
        assert list(model.freeze()[iter(sentences)]) == list(expected[sentences])


@pytest.mark.parametrize("deacc", [False, True])
def test_simple_preprocess_matches_gensim(original, deacc):
    text = "Šéf's 2nd e-mail: _x a_b İstanbul x²y 東京 antidisestablishmentarianism"
    expected = original.utils.simple_preprocess(text, deacc)
    assert gensim.utils.simple_preprocess(text.encode(), deacc) == expected


@pytest.mark.parametrize("name", ["LineSentence", "PathLineSentences", "Text8Corpus"])
def test_sentence_iterator_matches_gensim(original, tmp_path, sentences, name):
    lines = [[], *sentences * 3]
    if name == "Text8Corpus":  # gensim's joins two lines if a newline ends one of its blocks
        lines = [[token for line in lines for token in line]]
    gensim.utils.save_as_line_sentence(lines, path := str(tmp_path / "text.bz2"))
    actual, expected = (getattr(p.models.word2vec, name)(path, 7) for p in (gensim, original))
    assert list(actual) == list(actual) == list(expected)


def test_stop_words_and_common_texts_match_gensim(original):
    from gensim.test.utils import common_texts

    from wordvane.compat.gensim.test import utils

    assert gensim.parsing.preprocessing.STOPWORDS == original.parsing.preprocessing.STOPWORDS
    assert utils.common_texts == common_texts


@pytest.mark.parametrize("word", ["", "a", "walks", "étés", "日本🙂"])
def test_fasttext_inner_matches_gensim(original, word):
    expected = original.models.fasttext_inner
    assert fasttext_inner.ft_hash_bytes(word.encode()) == expected.ft_hash_bytes(word.encode())
    for name in ("compute_ngrams", "compute_ngrams_bytes"):
        for lengths in ((1, 2), (3, 6), (3, 0)):
            actual = getattr(fasttext_inner, name)(word, *lengths)
            assert actual == getattr(expected, name)(word, *lengths)
