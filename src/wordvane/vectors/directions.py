"""Semantic directions that are defined by words, such as man → woman."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.dense import (
    compute_row_norms,
    map_row_chunks,
    normalize_rows,
    safe_reciprocal,
)
from wordvane.results import mark_composed_words
from wordvane.vectors.axis import Axis, AxisLike, to_axis
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import expand_patterns

_MAX_LABEL_WORDS = 3
# Endpoints whose unit vectors are closer than this differ only by rounding error.
_MIN_DIRECTION_NORM = 1e-6


class Direction(NamedTuple):
    """A direction in embedding space.

    Attributes:
        vector: A unit vector of shape (dimensions,).
        axis: The axis, with its patterns expanded and without its unknown words.
        label: The display name, such as "man → woman".
    """

    vector: NDArray[np.float64]
    axis: Axis
    label: str

    @property
    def words(self) -> tuple[str, ...]:
        """The words of both endpoints."""
        return self.axis.start + self.axis.end


def compute_direction(vectors: Vectors, axis: AxisLike) -> Direction:
    """Compute the direction from the mean unit vector of one endpoint to that of the other.

    Unknown words are skipped with a warning, each with the other word of its pair.

    Raises:
        SettingError: If `axis` is invalid or ambiguous, or its endpoints have the same vector.
        UnknownWordError: If an endpoint has no known word.
    """
    axis = _resolve_words(vectors, to_axis(axis))
    start, end = get_endpoint_vectors(vectors, axis)
    vector = end.mean(axis=0) - start.mean(axis=0)
    label = axis.name or " → ".join(format_word_set(vectors, words) for words in axis)
    norm = math.sqrt(vector.dot(vector))
    if norm < _MIN_DIRECTION_NORM:
        raise SettingError(f"axis {label} has no direction: its endpoints have the same vector")
    return Direction(vector=vector / norm, axis=axis, label=label)


def compute_directions(vectors: Vectors, axes: Iterable[AxisLike] | None) -> list[Direction]:
    """Compute the direction of each of `axes`, which must not be empty, or of one `Axis`."""
    axes = [axes] if isinstance(axes, Axis) else axes
    directions = [] if axes is None else [compute_direction(vectors, axis) for axis in axes]
    if not directions:
        raise SettingError(
            Option("axes"), f" requires (from, to) pairs such as ('man', 'woman'), but got {axes!r}"
        )
    return directions


def get_endpoint_vectors(vectors: Vectors, axis: Axis) -> list[NDArray[np.float64]]:
    """Return the unit vectors of the words of each endpoint, all of which must be known."""
    return [normalize_rows(vectors[words].astype(np.float64)) for words in axis]


def compute_direction_cosines[F: np.floating](
    directions: NDArray[F], rows: NDArray[np.float32], norms: NDArray[np.float32] | None = None
) -> NDArray[F]:
    """Compute the cosine similarity of each row to each direction.

    Args:
        directions: Unit vectors of shape (direction_count, dimensions).
        rows: Vectors of shape (row_count, dimensions).
        norms: The norms of `rows`, if they are already known.

    Returns:
        An array of shape (row_count, direction_count).
    """
    cosines: NDArray[F] = map_row_chunks(lambda chunk: chunk @ directions.T, rows)
    cosines *= safe_reciprocal(compute_row_norms(rows) if norms is None else norms)[:, None]
    return cosines


def format_word_set(vectors: Vectors, words: Sequence[str]) -> str:
    """Format the first of `words` as a label, and mark those that are composed from n-grams."""
    names = mark_composed_words(words[:_MAX_LABEL_WORDS], vectors.composed(words))
    if len(words) > _MAX_LABEL_WORDS:
        names.append("…")
    return ", ".join(names)


def _resolve_words(vectors: Vectors, axis: Axis) -> Axis:
    """Expand the patterns of `axis`, and drop the unknown words and the pairs that have one."""
    start, end = (expand_patterns(vectors.vocabulary, words) for words in axis)
    for words in (start, end):
        if not vectors.lookup(words)[1].any():
            raise vectors.vocabulary.make_unknown_word_error(words[0])
    known = set(vectors.known(dict.fromkeys(start + end)))
    if not axis.is_paired:
        start, end = ([word for word in words if word in known] for words in (start, end))
        return Axis(start, end, axis.name)
    if (tuple(start), tuple(end)) != tuple(axis):
        raise SettingError(f"the pairs of axis must be words, not patterns, but got {axis!r}")
    pairs = [pair for pair in zip(start, end, strict=True) if known.issuperset(pair)]
    if not pairs:
        raise SettingError(f"no pair of axis has two known words: {axis!r}")
    return Axis.from_pairs(pairs, axis.name)
