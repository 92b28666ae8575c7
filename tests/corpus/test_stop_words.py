import pytest

import wordvane
from wordvane import SettingError, read_corpus


def test_stop_words_are_normalized():
    assert read_corpus(read_corpus(["Don’t go"]), stop_words=["Don’t"]).words == ("go",)
    with pytest.raises(SettingError, match="read_word_list"):
        read_corpus(["a b"], stop_words="stop.txt")


def test_stop_words_warn_without_effect():
    text = ["the cat of the king"]
    assert wordvane.read_corpus(text, stop_words=["The\n", "of\r\n"]).words == ("cat", "king")
    for words, message in (["the of", "cat"], "contain a space"), (["stop.txt"], "none of the"):
        with pytest.warns(wordvane.WordvaneWarning, match=message):
            wordvane.read_corpus(text, stop_words=words)
