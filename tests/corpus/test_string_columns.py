import random

import pytest

from wordvane.corpus.string_columns import has_any_match, has_only_matches, match_regex
from wordvane.tokenization.arrow_arrays import to_arrow


@pytest.mark.parametrize("pattern", [r"^-?\d+$", r"^(1|12)?$", r"^1$|^-$"])
def test_has_only_matches_agrees_with_match_regex(pattern):
    rng = random.Random(0)
    for _ in range(200):
        cells = rng.choices(["1", "1", "12", "-1", "-", "", "1\n1"], k=rng.randint(1, 4))
        strings = to_arrow(cells)[1:]
        assert has_only_matches(strings, pattern) == match_regex(strings, pattern).all(), cells


@pytest.mark.parametrize("pattern", [r"^0\d", r"\d[^\d]", r"^$"])
def test_has_any_match_agrees_with_match_regex(pattern):
    rng = random.Random(0)
    for _ in range(200):
        cells = rng.choices(["1", "01", "1a", "", "a\n01"], k=rng.randint(1, 4))
        strings = to_arrow(cells)[1:]
        assert has_any_match(strings, pattern) == match_regex(strings, pattern).any(), cells
