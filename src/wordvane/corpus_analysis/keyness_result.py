"""The result of `compute_keyness`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.corpus_analysis.frequencies import DEFAULT_RATE_BASE
from wordvane.numerics.rate_ratios import RateRatios
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult

_BATCH_SIZE = 1 << 15


class Keyword(NamedTuple):
    """The frequency of a word in one group, compared with the rest of the corpus.

    Attributes:
        word: The word.
        group: The group.
        log_ratio: The base-2 logarithm of the ratio of the rates: 1 is twice as frequent.
        low: The lower bound of its 95% confidence interval, or None if the group lacks the word.
        high: The upper bound, or None if only this group has the word.
        p: The two-sided p-value of equal rates.
        q: The p-value adjusted for the false discovery rate over all rows.
        rate: The occurrences per 10,000 tokens in the group.
        other_rate: The same in the other groups.
        uses: The occurrences in the group, with a repeated passage counted once.
    """

    word: str
    group: str
    log_ratio: float
    low: float | None
    high: float | None
    p: float
    q: float
    rate: float
    other_rate: float
    uses: float

    @property
    def is_significant(self) -> bool:
        """Whether the group uses the word more than the rest, at q < 0.05."""
        return self.q < FDR_THRESHOLD and self.log_ratio > 0


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class KeywordRows(Sequence[Keyword]):
    """A sequence that builds each `Keyword` on access, since many groups give millions of rows.

    Attributes:
        words: The words that were tested.
        ratios: The comparison of each group with the rest.
        word_indices: Each row's index in `words`.
        group_indices: Each row's index in `ratios`.
        q_values: Each row's q-value.
        significant_count: The number of leading rows that are keywords.
    """

    words: list[str]
    ratios: dict[str, RateRatios]
    word_indices: NDArray[np.intp]
    group_indices: NDArray[np.intp]
    q_values: NDArray[np.float64]
    significant_count: int

    def __len__(self) -> int:
        return len(self.q_values)

    @overload
    def __getitem__(self, index: int) -> Keyword: ...
    @overload
    def __getitem__(self, index: slice) -> list[Keyword]: ...
    def __getitem__(self, index: int | slice) -> Keyword | list[Keyword]:
        return self.take_rows(index) if isinstance(index, slice) else self.take_rows([index])[0]

    def __iter__(self) -> Iterator[Keyword]:
        for start in range(0, len(self), _BATCH_SIZE):
            yield from self[start : start + _BATCH_SIZE]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<{len(self):,} rows of Keyword>"

    def take_rows(self, indices: slice | list[int]) -> list[Keyword]:
        """Build the rows at `indices`."""
        word_indices, group_indices = self.word_indices[indices], self.group_indices[indices]
        groups = list(self.ratios)
        columns = np.empty((7, len(word_indices)))
        for group_index in np.unique(group_indices).tolist():
            result, mask = self.ratios[groups[group_index]], group_indices == group_index
            arrays = result.log_ratios, result.lows, result.highs, result.p_values, *result.rates
            columns[:, mask] = [array[word_indices[mask]] for array in (*arrays, result.counts[1])]
        log_ratios, lows, highs, p_values, other_rates, rates, uses = columns
        return list(
            map(
                Keyword,
                [self.words[index] for index in word_indices.tolist()],
                [groups[index] for index in group_indices.tolist()],
                log_ratios.tolist(),
                _to_optional_floats(lows),
                _to_optional_floats(highs),
                p_values.tolist(),
                self.q_values[indices].tolist(),
                (rates * DEFAULT_RATE_BASE).tolist(),
                (other_rates * DEFAULT_RATE_BASE).tolist(),
                uses.round(6).tolist(),
                strict=True,
            )
        )


@dataclass(frozen=True, repr=False)
class Keyness(TabularResult):
    """The result of `compute_keyness`.

    Attributes:
        by: The field that defines the groups.
        groups: The groups that were tested.
        cluster: The field whose values are the sampling units, or None if documents are.
        rows: Every test: the keywords first, each part in descending order of `Keyword.low`. With
            two groups a word has one row, for the group that uses it more.
        summary: The number of keywords and of sampling units, as a sentence.
    """

    by: str
    groups: tuple[str, ...]
    cluster: str | None
    rows: KeywordRows
    summary: str

    @property
    def keywords(self) -> dict[str, list[str]]:
        """The words that each group uses more at q < 0.05, in the order of `rows`."""
        keywords: dict[str, list[str]] = {group: [] for group in self.groups}
        for row in self.rows[: self.rows.significant_count]:
            keywords[row.group].append(row.word)
        return keywords

    def select_top_rows(self, topn: int) -> list[Keyword]:
        """Select the first keywords of each group.

        Args:
            topn: The maximum number of rows for each group.

        Returns:
            The rows, by group. If there is no keyword at all, they are the first of the others.
        """
        group_indices = self.rows.group_indices[: self.rows.significant_count or None]
        return [
            row
            for index in range(len(self.groups))
            for row in self.rows.take_rows(np.flatnonzero(group_indices == index)[:topn].tolist())
        ]

    def table(self) -> list[ResultRow]:
        """Convert `rows` to records.

        Returns:
            A dict with the attributes of each `Keyword`.
        """
        return list(self._iter_rows())

    def _iter_rows(self) -> Iterator[ResultRow]:
        return (row._asdict() for row in self.rows)

    def _get_title(self) -> str:
        return self.summary

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        return [row._asdict() for row in self.rows[:MAX_DISPLAY_ROWS]], len(self.rows)


def _to_optional_floats(values: NDArray[np.float64]) -> list[float | None]:
    """Convert `values` to a list with None in place of each infinite bound."""
    return [value if math.isfinite(value) else None for value in values.tolist()]
