import itertools

import numpy as np
import pytest

from wordvane import read_corpus
from wordvane.corpus.function_words import find_function_words

ENGLISH = "The world of research is at home, but not upon the sea"
GERMAN = "Der Hund und die Katze sind nicht auf dem Dach"


def get_content_words(texts, **options):
    corpus = read_corpus(texts, **options)
    return set(itertools.compress(corpus.words, ~find_function_words(corpus)))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([ENGLISH], "world research home sea"),
        ([GERMAN], "hund katze dach"),
        (["Кошка и собака не на крыше"], "кошка собака крыше"),
        (["他和她的学校在北京"], "学校 北京"),
        ([ENGLISH, GERMAN], "world research home sea hund katze dach"),
        # "die" and "war" are function words only in German.
        ([ENGLISH] * 9 + ["they die in the war"], "world research home sea die war"),
    ],
)
def test_find_function_words_detects_languages(texts, expected):
    assert get_content_words(texts) - {"她的"} == set(expected.split())


def test_find_function_words_uses_frequency_without_a_list():
    rng = np.random.default_rng(0)
    content_words = [f"w{index}" for index in range(200)]
    texts = [f"zuq {a} qix {b}" for a, b in rng.choice(content_words, (2000, 2))]
    assert get_content_words(texts) == set(content_words)
