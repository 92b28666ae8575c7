import pandas as pd

from wordvane import read_corpus


def test_corpus_table_and_repr():
    corpus = read_corpus(pd.DataFrame({"text": ["b a b"] * 99, "by": "<i>"}), column="text")
    assert corpus.table() == [{"word": "b", "count": 198}, {"word": "a", "count": 99}]
    assert "&lt;i&gt;" in corpus._repr_html_() and len(repr(corpus.documents).splitlines()) < 16
