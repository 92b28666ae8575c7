"""Rank words along a semantic axis, and measure how much the axis depends on its seed words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.confidence_intervals import Estimate, compute_t_critical
from wordvane.numerics.dense import normalize_rows
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.formatting import format_preview
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import Axis, AxisLike
from wordvane.vectors.directions import (
    compute_direction,
    compute_direction_cosines,
    get_endpoint_vectors,
)
from wordvane.vectors.neighbors import Neighbor, Neighbors
from wordvane.vectors.operations import select_words
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors
from wordvane.vectors.word_patterns import expand_patterns


class Ranking(Neighbors):
    """The result of `rank_words`: a list of (word, score) pairs.

    Args:
        pairs: The items of the list.
        label: The label of the axis.
        composed: The words whose vectors are composed from n-grams.
        intervals: The confidence interval of each word.

    Attributes:
        label: The label of the axis.
        intervals: Each word's score with its 95% confidence interval over the choice of seeds,
            which `table` gives as "low" and "high". Empty if the axis is a single pair.
    """

    def __init__(
        self,
        pairs: Iterable[Neighbor],
        label: str,
        composed: Sequence[str],
        intervals: Mapping[str, Estimate],
    ) -> None:
        super().__init__(pairs, title=f"Along {label}", composed=composed)
        self.label = label
        self.intervals = intervals

    def _to_row(self, item: Neighbor) -> ResultRow:
        row = super()._to_row(item)
        if estimate := self.intervals.get(item.word):
            row |= {"low": estimate.low, "high": estimate.high}
        return row


class SeedEvaluation(NamedTuple):
    """How one seed word or pair relates to the rest of its axis.

    Attributes:
        seed: The word, or the pair as "man → woman".
        end: "start" or "end" for a word, and "pair" for a pair.
        agreement: The cosine of the seed's own direction with the axis of the other seeds. A
            negative value means that the seed points to the wrong end.
        stability: The cosine of the axis without this seed with the whole axis.
    """

    seed: str
    end: str
    agreement: float
    stability: float


@dataclass(frozen=True, repr=False)
class AxisEvaluation(TabularResult):
    """The result of `evaluate_axis`.

    Attributes:
        axis: The axis, with its patterns expanded and without its unknown words.
        label: Its label.
        seeds: The seeds that can be left out, in ascending order of agreement.
        agreement: The mean cosine between the directions of two pairs. For two lists, it is the
            mean over all pairs that share no word, and None if one list has a single word.
        composed: The seeds whose vectors are composed from n-grams.
    """

    axis: Axis
    label: str
    seeds: list[SeedEvaluation]
    agreement: float | None
    composed: tuple[str, ...]

    @property
    def stability(self) -> float:
        """The lowest cosine with the axis after leaving out one seed."""
        return min(seed.stability for seed in self.seeds)

    @property
    def summary(self) -> str:
        """The agreement, the stability, and the seeds that point to the wrong end."""
        parts = [] if self.agreement is None else [f"agreement between pairs {self.agreement:.2f}"]
        parts.append(f"lowest stability {self.stability:.2f}")
        if reversed_seeds := [seed.seed for seed in self.seeds if seed.agreement <= 0]:
            parts.append(f"at the wrong end: {format_preview(reversed_seeds, format_item=str)}")
        return f"{self.label}: {'; '.join(parts)}"

    def table(self) -> list[ResultRow]:
        """Convert `seeds` to records.

        Returns:
            A dict with the attributes of each `SeedEvaluation`.
        """
        return [seed._asdict() for seed in self.seeds]

    def _get_title(self) -> str:
        return self.summary


class _SeedSample(NamedTuple):
    """At least two exchangeable seeds: the pairs of an axis, or the words of one end.

    Attributes:
        end: As in `SeedEvaluation`.
        names: The name of each seed.
        offsets: Each seed's own direction, of shape (seed_count, dimensions). That of a word is
            from the midpoint of the other seeds, and reversed at the start.
        replicates: The unit axis without each seed, of the same shape.
    """

    end: str
    names: Sequence[str]
    offsets: NDArray[np.float64]
    replicates: NDArray[np.float64]


def rank_words(
    vectors: Vectors,
    axis: AxisLike,
    words: Iterable[str] | None = None,
    *,
    topn: int | None = None,
    within: int | None = None,
) -> Ranking:
    """Rank words by their cosine with a semantic axis.

    Args:
        vectors: The embeddings.
        axis: An `Axis`, or its endpoints, such as ("man", "woman").
        words: The words or patterns to rank. The default is the vocabulary without the seeds.
        topn: Keep only this many words at each end.
        within: Without `words`, rank only this many of the first words.

    Returns:
        The words and their cosines, those nearest the second endpoint first. With several seeds,
        each has a confidence interval over their choice.

    Raises:
        SettingError: If an argument is invalid, or both `words` and `within` are given.
        UnknownWordError: If an endpoint, or all of `words`, is out of vocabulary.
    """
    check_vectors(vectors)
    direction = compute_direction(vectors, axis)
    if topn is not None:
        check_integer("topn", topn, 1)
    if words is not None:
        words = expand_patterns(vectors.vocabulary, to_word_list(words))
    selected_words, matrix = select_words(vectors, words, within)
    direction_matrix = direction.vector[np.newaxis].astype(np.float32)
    cosines = compute_direction_cosines(direction_matrix, matrix)[:, 0]
    order = np.argsort(-cosines, kind="stable")
    if words is None:
        order = order[~np.isin(order, vectors.rows_of(direction.words))]
    if topn is not None:
        order = np.delete(order, slice(topn, -topn))
    ranking = [Neighbor(selected_words[row], float(cosines[row])) for row in order]
    intervals = {}
    if samples := _leave_out_seeds(vectors, direction.axis):
        half_widths = _compute_half_widths(samples, matrix[order]).tolist()
        intervals = {
            word: Estimate(score, max(score - half_width, -1.0), min(score + half_width, 1.0))
            for (word, score), half_width in zip(ranking, half_widths, strict=True)
        }
    composed = vectors.composed([*direction.words, *(() if words is None else selected_words)])
    return Ranking(ranking, direction.label, composed, intervals)


def evaluate_axis(vectors: Vectors, axis: AxisLike) -> AxisEvaluation:
    """Measure how well the seeds of an axis agree, and the effect of leaving each one out.

    Args:
        vectors: The embeddings.
        axis: An `Axis` with at least two pairs, or with at least two words at one end.

    Returns:
        The agreement between pairs, and each seed's agreement and stability.

    Raises:
        SettingError: If `axis` is invalid, or has a single known pair.
        UnknownWordError: If an endpoint has no known word.
    """
    check_vectors(vectors)
    direction = compute_direction(vectors, axis)
    samples = _leave_out_seeds(vectors, direction.axis)
    if not samples:
        raise SettingError(
            f"evaluate_axis requires more than one pair of known seeds, got {direction.axis!r}"
        )
    seeds = [
        SeedEvaluation(
            seed=name,
            end=sample.end,
            agreement=float(offset @ replicate),
            stability=float(direction.vector @ replicate),
        )
        for sample in samples
        for name, offset, replicate in zip(
            sample.names, normalize_rows(sample.offsets), sample.replicates, strict=True
        )
    ]
    return AxisEvaluation(
        axis=direction.axis,
        label=direction.label,
        seeds=sorted(seeds, key=lambda seed: seed.agreement),
        agreement=_compute_pair_agreement(vectors, direction.axis),
        composed=tuple(vectors.composed(direction.words)),
    )


def _leave_out_seeds(vectors: Vectors, axis: Axis) -> list[_SeedSample]:
    start, end = get_endpoint_vectors(vectors, axis)
    if axis.is_paired:
        if len(start) < 2:
            return []
        names = [f"{first} → {second}" for first, second in zip(*axis, strict=True)]
        replicates = normalize_rows(_compute_leave_one_out_means(end - start))
        return [_SeedSample("pair", names, end - start, replicates)]
    samples = []
    for name, words, sign, matrix, opposite in (
        ("start", axis.start, -1, start, end.mean(axis=0)),
        ("end", axis.end, 1, end, start.mean(axis=0)),
    ):
        if len(words) > 1:
            means = _compute_leave_one_out_means(matrix)
            offsets = sign * (matrix - (means + opposite) / 2)
            replicates = normalize_rows(sign * (means - opposite))
            samples.append(_SeedSample(name, words, offsets, replicates))
    return samples


def _compute_leave_one_out_means(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((matrix.sum(axis=0) - matrix) / (len(matrix) - 1))


def _compute_half_widths(
    samples: list[_SeedSample], matrix: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Compute each row's jackknife interval, with the Welch-Satterthwaite degrees of freedom."""
    counts = np.array([[len(sample.names) - 1] for sample in samples])
    variances = counts * [
        compute_direction_cosines(sample.replicates, matrix).var(axis=1) for sample in samples
    ]
    variances += 1e-30
    total_variances = variances.sum(axis=0)
    degrees_of_freedom = total_variances**2 / (variances**2 / counts).sum(axis=0)
    return np.asarray(compute_t_critical(degrees_of_freedom) * np.sqrt(total_variances))


def _compute_pair_agreement(vectors: Vectors, axis: Axis) -> float | None:
    """Compute the mean cosine between the offsets of two different pairs."""
    start, end = get_endpoint_vectors(vectors, axis)
    if min(len(start), len(end)) < 2:
        return None
    if axis.is_paired:
        offsets = normalize_rows(end - start)
        return float(np.vecdot(offsets, _compute_leave_one_out_means(offsets)).mean())
    # By inclusion and exclusion, subtract the products of offsets that share a word.
    start_sums, end_sums = np.zeros_like(start), np.zeros_like(end)
    squared_norms = 0.0
    for index, start_vector in enumerate(start):
        offsets = normalize_rows(end - start_vector)
        start_sums[index] = offsets.sum(axis=0)
        end_sums += offsets
        squared_norms += (offsets**2).sum()
    total = (end_sums.sum(axis=0) ** 2).sum() - (start_sums**2).sum() - (end_sums**2).sum()
    product_count = len(start) * (len(start) - 1) * len(end) * (len(end) - 1)
    return float((total + squared_norms) / product_count)
