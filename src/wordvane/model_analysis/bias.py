"""Measure and remove associations in embeddings: WEAT and debiasing."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import normalize_rows
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import Axis, AxisLike
from wordvane.vectors.directions import (
    compute_directions,
)
from wordvane.vectors.operations import apply_linear_map
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors

MAX_PERMUTATIONS = 10_000_000
_VALUES_PER_BATCH = 1 << 20
_MIN_SET_SIZES = {"x": 2, "y": 2, "a": 1, "b": 1}
_MAX_CORRELATION = 0.999999


class _WeatFields(NamedTuple):
    effect_size: float
    p_value: float
    statistic: float
    exact: bool
    associations: dict[str, float]
    missing: tuple[str, ...]
    low: float
    high: float
    x: tuple[str, ...]
    composed: tuple[str, ...]


class Weat(TabularResult, _WeatFields):
    """The result of a word embedding association test.

    Attributes:
        effect_size: The mean association of X minus that of Y, in standard deviations of all
            target words.
        p_value: The one-sided p-value: the fraction of the partitions of the target words that
            favor X at least as much.
        statistic: The sum of the associations of X minus that of Y.
        exact: Whether `p_value` covers all partitions, instead of a random sample.
        associations: Each target word's mean cosine with A minus its mean cosine with B.
        missing: The out-of-vocabulary words, which were skipped.
        low: The lower bound of the effect size's 95% confidence interval over the choice of words.
        high: The upper bound of that interval.
        x: The words of X that were used.
        composed: The words whose vectors were composed from character n-grams.
    """

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each target word.

        Returns:
            Dicts with the word, its set and its association, the most associated with A first.
        """
        rows = []
        for word, association in sorted(self.associations.items(), key=lambda item: -item[1]):
            set_name = "X" if word in self.x else "Y"
            row: ResultRow = {"word": word, "set": set_name, "association": association}
            if self.composed:
                row["composed"] = word in self.composed
            rows.append(row)
        return rows

    def _get_title(self) -> str:
        effect = f"effect size {self.effect_size:.2f} ({self.low:.2f} to {self.high:.2f})"
        return f"WEAT: {effect}, p = {self.p_value:.3g}"


def weat(
    vectors: Vectors,
    x: Iterable[str],
    y: Iterable[str],
    a: Iterable[str],
    b: Iterable[str],
    *,
    permutations: int = 20_000,
    seed: int = 0,
) -> Weat:
    """Run the word embedding association test (WEAT).

    It tests whether `x` is more associated with `a`, and `y` with `b`, than the reverse.
    Out-of-vocabulary words are skipped with a warning.

    Args:
        vectors: The embeddings.
        x: The first set of target words.
        y: The second set of target words.
        a: The first set of attribute words.
        b: The second set of attribute words.
        permutations: If the target words have more partitions, this many are sampled at random.
        seed: The random seed for that sample.

    Returns:
        The effect size, its confidence interval, the p-value and each target word's association.

    Raises:
        SettingError: If a word is in both `x` and `y` or in both `a` and `b`, a target set has
            fewer than 2 known words, an attribute set has none, or a number is out of range.
    """
    from scipy.stats import permutation_test

    check_vectors(vectors)
    check_integer("permutations", permutations, 1, MAX_PERMUTATIONS)
    check_integer("seed", seed, 0)
    word_sets = dict(zip("xyab", map(to_word_list, (x, y, a, b)), strict=True))
    requested = dict.fromkeys(word for words in word_sets.values() for word in words)
    known = vectors.known(requested)
    known_set = set(known)
    missing = tuple(word for word in requested if word not in known_set)
    word_sets = _filter_word_sets(vectors, word_sets, known)
    x_count, target_words = len(word_sets["x"]), word_sets["x"] + word_sets["y"]
    targets, a_matrix, b_matrix = (
        normalize_rows(vectors[words].astype(np.float64))
        for words in (target_words, word_sets["a"], word_sets["b"])
    )
    scores = targets @ (a_matrix.mean(axis=0) - b_matrix.mean(axis=0))
    x_scores, y_scores = np.split(scores, [x_count])
    low, high = _compute_jackknife_interval(targets, x_count, a_matrix, b_matrix)
    test = permutation_test(
        (x_scores, y_scores),
        lambda first, second, axis: first.mean(axis) - second.mean(axis),
        vectorized=True,
        n_resamples=permutations,
        batch=max(1, _VALUES_PER_BATCH // len(scores)),
        alternative="greater",
        random_state=np.random.default_rng(seed),
    )
    std = scores.std()
    return Weat(
        effect_size=float(test.statistic / std) if std > 1e-12 else 0.0,
        p_value=float(test.pvalue),
        statistic=float(x_scores.sum() - y_scores.sum()),
        exact=math.comb(len(scores), x_count) <= permutations,
        associations=dict(zip(target_words, scores.tolist(), strict=True)),
        missing=missing,
        low=low,
        high=high,
        x=tuple(word_sets["x"]),
        composed=tuple(vectors.composed(known)),
    )


def remove_direction(
    vectors: Vectors, axes: Axis | Sequence[AxisLike], *, keep: Iterable[str] = ()
) -> Vectors:
    """Debias embeddings by projecting out one or more semantic axes.

    Args:
        vectors: The embeddings.
        axes: An `Axis`, or a list of axes or (from, to) pairs.
        keep: Words whose vectors stay unchanged, such as those that are gendered by definition.

    Returns:
        Embeddings of the same shape, in which the other words have no component along any axis.

    Raises:
        SettingError: If `axes` is invalid.
        UnknownWordError: If an endpoint has no known word.
    """
    check_vectors(vectors)
    directions = compute_directions(vectors, axes)
    with single_threaded_blas():
        direction_vectors = [direction.vector for direction in directions]
        _, singular_values, components = np.linalg.svd(direction_vectors, full_matrices=False)
    basis = components[singular_values > 1e-6 * singular_values[0]].astype(np.float32)
    keep_rows = vectors.rows_of(vectors.known(keep))
    labels = [direction.label for direction in directions]
    previous_labels = vectors.metadata.get("removed_directions", [])
    return apply_linear_map(
        vectors,
        lambda rows: rows - rows @ basis.T @ basis,
        {"removed_directions": [*previous_labels, *labels], "normalized": False},
        unchanged_rows=keep_rows[keep_rows >= 0],
    )


def _filter_word_sets(
    vectors: Vectors, word_sets: dict[str, list[str]], known: list[str]
) -> dict[str, list[str]]:
    """Keep one form of each `known` word in each set, and validate the sets."""
    # Forms of a word share a row. A word that is composed from n-grams has none.
    rows = vectors.rows_of(known).tolist()
    keys = {word: row if row >= 0 else word for word, row in zip(known, rows, strict=True)}
    words_by_key = {
        name: {keys[word]: word for word in words if word in keys}
        for name, words in word_sets.items()
    }
    for first, second in (("x", "y"), ("a", "b")):
        for key, word in words_by_key[first].items():
            if key in words_by_key[second]:
                raise SettingError(f"{word!r} is in both {first} and {second}")
    for name, min_size in _MIN_SET_SIZES.items():
        if (size := len(words_by_key[name])) < min_size:
            raise SettingError(f"{name} requires at least {min_size} known word(s), got {size}")
    return {name: list(words.values()) for name, words in words_by_key.items()}


def _compute_jackknife_interval(
    targets: NDArray[np.float64],
    x_count: int,
    a_matrix: NDArray[np.float64],
    b_matrix: NDArray[np.float64],
) -> tuple[float, float]:
    """Compute the effect size's interval by leaving out each word of each set in turn.

    The first `x_count` rows of `targets` are X. The effect size is proportional to the correlation
    between set membership and association, so the interval is computed on Fisher's z scale.
    """

    def compute_z(scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return _compute_fisher_z(
            count=len(scores),
            x_count=x_count,
            total=scores.sum(axis=0),
            x_total=scores[:x_count].sum(axis=0),
            sum_of_squares=(scores**2).sum(axis=0),
        )

    direction = a_matrix.mean(axis=0) - b_matrix.mean(axis=0)
    scores = targets @ direction
    is_x = np.arange(len(targets)) < x_count
    without_each_target = _compute_fisher_z(
        count=len(scores) - 1,
        x_count=x_count - is_x.astype(np.int64),
        total=scores.sum() - scores,
        x_total=scores[:x_count].sum() - scores * is_x,
        sum_of_squares=(scores**2).sum() - scores**2,
    )
    replicates_by_set = np.split(without_each_target, [x_count])
    for sign, matrix in ((1, a_matrix), (-1, b_matrix)):
        if len(matrix) > 1:
            directions = direction + sign * (matrix.mean(axis=0) - matrix) / (len(matrix) - 1)
            replicates_by_set.append(compute_z(targets @ directions.T))
    variance = sum(replicates.var() * (len(replicates) - 1) for replicates in replicates_by_set)
    # The jackknife is conservative for small sets, by about the factor that Student's t would add.
    half_width = NormalDist().inv_cdf(0.975) * np.sqrt(variance)
    low, high = np.tanh(compute_z(scores) + np.array([-half_width, half_width])) / is_x.std()
    return float(low), float(high)


def _compute_fisher_z(
    *,
    count: int,
    x_count: NDArray[np.int64] | int,
    total: NDArray[np.float64],
    x_total: NDArray[np.float64],
    sum_of_squares: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Compute atanh of the point-biserial correlation of scores with X, from their sums."""
    squared_deviations = np.maximum(sum_of_squares - total**2 / count, 1e-24)
    denominator = np.sqrt(squared_deviations * x_count * (1 - x_count / count))
    correlation = (x_total - total * x_count / count) / denominator
    return np.asarray(np.arctanh(np.clip(correlation, -_MAX_CORRELATION, _MAX_CORRELATION)))
