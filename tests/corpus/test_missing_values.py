import numpy as np
import pandas as pd
import pytest

import wordvane

TEXTS = ["the mill", "NA", None, "[deleted]", np.nan, pd.NA, "None", "it was [deleted]"]


def test_read_corpus_missing_texts_are_empty():
    expected = ["the mill", "", "", "", "", "", "None", "it was [deleted]"]
    assert list(wordvane.read_corpus(TEXTS).texts()) == expected


def test_text_vectors_missing_texts_are_zero():
    vectors = wordvane.Vectors(["mill", "na", "deleted", "none"], np.eye(4))
    with pytest.warns(wordvane.WordvaneWarning, match="5"):
        matrix = wordvane.text_vectors(vectors, TEXTS, method="mean")
    assert np.argwhere(matrix).tolist() == [[0, 0], [6, 3], [7, 2]]
