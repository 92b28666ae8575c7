import numpy as np
import pytest

from wordvane import concordance, read_corpus
from wordvane.corpus.snippets import extract_snippets


def format_snippets(result):
    return [f"{snippet.left}[{snippet.word}]{snippet.right}" for snippet in result]


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        (["Rare: a, b; A!"], {"stop_words": ["rare"]}, ["Rare: [a], b; A!", "Rare: a, b; [A]!"]),
        (["Rare: a, b; A!"], {"keep_text": False}, ["rare [a] b a", "rare a b [a]"]),
        (["x y|a|b"], {"tokenizer": lambda line: line.split("|")}, ["x y|[a]|b"]),
        ([["New York", "a", 7]], {}, ["New York [a] 7"]),
    ],
)
def test_extract_snippets_by_position(source, options, expected):
    corpus = read_corpus(source, **options)
    [sentences] = corpus.iter_sentence_batches()
    positions = np.flatnonzero(sentences.ids == corpus.vocabulary.row("a"))
    assert format_snippets(extract_snippets(corpus, positions[::-1])) == expected[::-1]
    assert format_snippets(concordance(corpus, "a")) == expected
    assert extract_snippets(corpus, []) == []
