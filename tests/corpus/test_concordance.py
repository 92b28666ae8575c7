import numpy as np
import pandas as pd
import pytest

import wordvane
from wordvane import concordance, read_corpus

FRAME = pd.DataFrame(
    {
        "text": ["The Old Mill, they say,\tgrinds <b>mill</b>et.", "", "L’eau du MILL!\nOld  mill"],
        "word": ["x", "y", "z"],
    }
)


def format_snippets(result):
    return [f"{snippet.left}[{snippet.word}]{snippet.right}" for snippet in result]


@pytest.mark.parametrize("options", [{}, {"boundaries": True, "stop_words": ["old", "eau"]}])
def test_concordance_returns_original_text(tmp_path, small_shards, options):
    read_corpus(FRAME, column="text", **options).save(tmp_path / "saved")
    corpus = read_corpus(tmp_path / "saved")
    assert format_snippets(concordance(corpus, "Mill", width=8)) == [
        "The Old [Mill], they",
        "du [MILL]!",
        "Old [mill]",
    ]
    assert format_snippets(concordance(corpus, "old mill", width=4)) == [
        "The [Old Mill],",
        "[Old mill]",
    ]
    assert concordance(corpus, "eau").table() == [
        {"left": "L’", "word": "eau", "right": " du MILL!", "document": 2, "field_word": "z"}
    ]
    assert len(concordance(corpus, "mill", limit=2)) == 2
    assert len(concordance(corpus, "mill", where={"word": "z"})) == 2
    assert concordance(corpus, "mill old").table() == []
    with pytest.raises(wordvane.UnknownWordError, match="did you mean 'mill'"):
        concordance(corpus, "mlil")


@pytest.mark.parametrize("options", [{}, {"min_count": 9}, {"phrases": 2, "phrase_threshold": 0}])
def test_concordance_finds_each_occurrence_once(options):
    rng = np.random.default_rng(0)
    texts = [[f"w{index}" for index in rng.zipf(1.6, 9)] for _ in range(60)]
    corpus = read_corpus([", ".join(text).upper() for text in texts], **options)
    for query in ["w1"], ["w9"], ["w1", "w1"], ["w2", "w1", "w1"], ["w1", "w8", "w1"]:
        starts = [
            (document_index, index)
            for document_index, text in enumerate(texts)
            for index in range(9)
        ]
        expected = [
            document_index
            for document_index, index in starts
            if texts[document_index][index : index + len(query)] == query
        ]
        result = concordance(corpus, " ".join(query), limit=None)
        assert [snippet.document for snippet in result] == expected
        assert all(str(snippet) == ", ".join(texts[snippet.document]).upper() for snippet in result)
        assert all(", ".join(query).upper() == snippet.word for snippet in result)


def test_concordance_in_long_sentence():
    text = " ".join(f'<a href="x y">Word{index}</a>, inter-\nesting.' for index in range(500))
    corpus = read_corpus([text], documents=True)
    result = concordance(corpus, "interesting", limit=None, width=18)
    assert [snippet.left.split(">")[1] for snippet in result][1:] == [
        f"Word{index}</a" for index in range(1, 500)
    ]
    assert {snippet.word for snippet in result} == {"inter- esting"}
