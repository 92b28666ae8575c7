import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import wordvane


def count_shingles(text):
    words = [None] * 4 + text.split()
    return Counter(tuple(words[index : index + 5]) for index in range(len(words) - 4))


@pytest.fixture(scope="module")
def texts():
    """Random documents, of which the later ones are edited copies of the first 30."""
    rng = np.random.default_rng(0)
    originals = rng.integers(500, size=(60, 200))
    copies = originals[rng.integers(30, size=60)]
    is_edited = rng.random(copies.shape) < np.linspace(0, 0.1, 60)[:, np.newaxis]
    copies[is_edited] = rng.integers(500, size=is_edited.sum())
    return [" ".join(f"w{word}" for word in row) for row in np.vstack([originals, copies])]


@pytest.mark.parametrize("threshold", [0.5, 0.8, 1])
def test_find_duplicates_matches_brute_force(texts, threshold):
    shingles, expected = list(map(count_shingles, texts)), {}
    for earlier, later in itertools.combinations(range(len(texts)), 2):
        first, second = shingles[earlier], shingles[later]
        similarity = (first & second).total() / (first | second).total()
        if similarity >= threshold:
            expected.setdefault(later, (later, earlier, similarity))
    result = wordvane.find_duplicates(texts, threshold, min_count=1)
    assert expected
    assert result.duplicates == sorted(expected.values())


def test_find_duplicates_ignores_line_breaks_and_empty_documents():
    frame = pd.DataFrame({"text": ["a b c d e f", "", "A b c.\nD e f", "", "f e d c b a"]})
    result = wordvane.find_duplicates(frame, column="text")
    assert result.table() == [{"document": 2, "duplicate_of": 0, "similarity": 1}]


def test_drop_duplicates_keeps_first_copy_with_fields(texts):
    frame = pd.DataFrame({"text": [texts[0], texts[1], texts[0], texts[2]], "day": [1, 2, 3, 4]})
    corpus = wordvane.find_duplicates(frame, column="text").drop_duplicates()
    assert corpus.documents["day"].tolist() == [1, 2, 4]


def test_find_duplicates_saves_header_without_rows(texts, tmp_path):
    wordvane.find_duplicates(texts[:5]).save(tmp_path / "duplicates.csv")
    assert list(pd.read_csv(tmp_path / "duplicates.csv")) == list(wordvane.Duplicate._fields)


def test_find_duplicates_rejects_invalid_threshold(texts):
    with pytest.raises(wordvane.SettingError, match=r"threshold .* 80"):
        wordvane.find_duplicates(texts, 80)
