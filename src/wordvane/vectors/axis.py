"""The definition of a semantic axis by seed words, independent of any model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordvane.exceptions import SettingError
from wordvane.vectors.query_validation import to_item_list, to_unique_words, to_word_list

AxisEndpoint = str | Iterable[str]
# An `Axis`, or a plain (start, end) pair.
AxisLike = Iterable[AxisEndpoint]


@dataclass(frozen=True, init=False, repr=False)
class Axis:
    """A semantic axis: the direction from the mean of some seed words to the mean of others.

    Args:
        start: A word, a pattern such as "immigr*", or a list of those, at the negative end.
        end: The same, at the positive end.
        name: The label in tables and figures. The default lists the first words of each end.

    Attributes:
        start: The seeds at the negative end.
        end: The seeds at the positive end.
        name: The label, or None.
        is_paired: Whether `start[i]` and `end[i]` are a pair, as from `from_pairs`.

    Raises:
        SettingError: If an end is empty, or holds something other than words.
    """

    start: tuple[str, ...]
    end: tuple[str, ...]
    name: str | None
    is_paired: bool

    def __init__(self, start: AxisEndpoint, end: AxisEndpoint, name: str | None = None) -> None:
        start, end = tuple(to_unique_words(start)), tuple(to_unique_words(end))
        if not start or not end:
            raise SettingError(
                f"each endpoint of axis must have at least one word, but got {start!r} and {end!r}"
            )
        if name is not None and not isinstance(name, str):
            raise SettingError(f"the name of an axis must be a string, not {name!r}")
        vars(self).update(start=start, end=end, name=name, is_paired=False)

    @classmethod
    def from_pairs(cls, pairs: Iterable[Sequence[str]], name: str | None = None) -> Self:
        """Define an axis as the mean difference within pairs of antonyms.

        Args:
            pairs: (start, end) pairs, such as [("man", "woman"), ("he", "she")], or a table of two
                columns. A pair with an unknown word is skipped whole.
            name: The label in tables and figures.

        Returns:
            The axis.

        Raises:
            SettingError: If `pairs` is empty, or an item is not two words.
        """
        rows = np.asarray(pairs, object).tolist() if hasattr(pairs, "columns") else pairs
        word_pairs = list(dict.fromkeys(map(_to_word_pair, to_item_list(rows))))
        start, end = (tuple(pair[side] for pair in word_pairs) for side in (0, 1))
        axis = cls(start, end, name)
        # A word can be in several pairs, so the repeats that `__init__` drops are restored.
        vars(axis).update(start=start, end=end, is_paired=True)
        return axis

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        """Yield `start` and `end`."""
        return iter((self.start, self.end))

    def __repr__(self) -> str:
        name = "" if self.name is None else f", name={self.name!r}"
        if self.is_paired:
            return f"Axis.from_pairs({list(zip(self.start, self.end, strict=True))}{name})"
        return f"Axis({list(self.start)}, {list(self.end)}{name})"


def to_axis(axis: AxisLike) -> Axis:
    """Convert a plain (start, end) pair to an `Axis`.

    Raises:
        SettingError: If `axis` is not a pair, or could also be read as two pairs of antonyms.
    """
    if isinstance(axis, Axis):
        return axis
    endpoints = axis.tolist() if isinstance(axis, np.ndarray) else axis
    if isinstance(endpoints, str) or not isinstance(endpoints, Sequence) or len(endpoints) != 2:
        raise SettingError(
            f"axis must be a pair of words or of word lists, not {axis!r:.100}; "
            "for pairs of antonyms, use Axis.from_pairs(pairs)"
        )
    start, end = map(to_word_list, endpoints)
    is_tuple_of_lists = isinstance(endpoints, tuple) and not any(
        isinstance(endpoint, tuple) for endpoint in endpoints
    )
    if len(start) == len(end) == 2 and not is_tuple_of_lists:
        raise SettingError(
            f"axis={axis!r} is ambiguous: for two pairs of antonyms, use "
            f"{Axis.from_pairs([start, end])!r}; for two word lists, use {Axis(start, end)!r}"
        )
    return Axis(start, end)


def _to_word_pair(pair: Sequence[str]) -> tuple[str, str]:
    match to_word_list(pair):
        case [str(start), str(end)]:
            return start, end
    raise SettingError(f"each item of pairs must be two words, but one is {pair!r:.60}")
