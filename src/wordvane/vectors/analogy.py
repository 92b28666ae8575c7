"""Scoring rules for analogies of the form "a is to b as c is to ?"."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

AnalogyRuleName = Literal["add", "raw", "mul"]
ANALOGY_RULES: tuple[AnalogyRuleName, ...] = get_args(AnalogyRuleName)

# Twice gensim's 1e-6, because the shifted cosines are not halved here.
_COSMUL_EPSILON = 2e-6

_Scores = NDArray[np.floating]


class AnalogyRule(NamedTuple):
    """A scoring rule in two steps, which are monotonically increasing in b and c.

    Both steps overwrite their arguments, because allocating new tiles would cost as much as the
    matrix product.

    Attributes:
        score_pair: Combines the scores of a and b.
        combine: Combines the result of `score_pair` with the scores of c.
        min_score: The lower bound of an input score.
    """

    score_pair: Callable[[_Scores, _Scores], _Scores]
    combine: Callable[[_Scores, _Scores], _Scores]
    min_score: float

    def apply(self, rows: _Scores) -> _Scores:
        """Apply the rule to the three rows a, b and c, overwriting them."""
        return self.combine(self.score_pair(rows[0], rows[1]), rows[2])


def _subtract_scores(a: _Scores, b: _Scores) -> _Scores:
    b -= a
    return b


def _add_scores(pair_scores: _Scores, c: _Scores) -> _Scores:
    c += pair_scores
    return c


def _divide_shifted_cosines(a: _Scores, b: _Scores) -> _Scores:
    b += 1
    a += 1
    a += _COSMUL_EPSILON
    b /= a
    return b


def _multiply_shifted_cosines(pair_scores: _Scores, c: _Scores) -> _Scores:
    c += 1
    c *= pair_scores
    return c


# "add" on unit vectors and "raw" on stored ones. It is linear, so it applies to vectors and scores.
OFFSET = AnalogyRule(score_pair=_subtract_scores, combine=_add_scores, min_score=-np.inf)
# Twice the 3CosMul score, from three cosine similarities.
COSMUL = AnalogyRule(
    score_pair=_divide_shifted_cosines, combine=_multiply_shifted_cosines, min_score=-1
)
