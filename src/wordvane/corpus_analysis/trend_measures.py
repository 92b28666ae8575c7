"""The directions along which `trend` and `score_documents` measure embeddings."""

from collections.abc import Mapping, Sized

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.context_embeddings import ContextEmbedder
from wordvane.numerics.dense import normalize_rows
from wordvane.results import format_composed_note, mark_composed_words
from wordvane.utils.progress import warn
from wordvane.vectors.axis import AxisLike
from wordvane.vectors.directions import compute_direction
from wordvane.vectors.operations import split_known_words
from wordvane.vectors.query_validation import to_unique_words
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import Terms, expand_queries, group_queries


def compute_measure_directions(
    embedder: ContextEmbedder,
    axis: AxisLike | None,
    similar_to: Terms | None,
    parameter: str = "similar_to",
) -> tuple[dict[str, NDArray[np.floating]], dict[str, list[str]]]:
    """Compute the unit vector of each measure in the space of the context embeddings.

    `parameter` is the caller's name for `similar_to`, for error messages.

    Returns:
        The vector of each measure, and the known words that define it, both by name.
    """
    vectors = embedder.vectors
    composed_words: list[str] = []
    words_by_name: dict[str, list[str]] = {}

    def embed_words(words: list[str]) -> NDArray[np.float32]:
        composed_words.extend(vectors.composed(words))
        return embedder.transform_vectors(vectors[words])

    directions: dict[str, NDArray[np.floating]] = {}
    if axis is not None:
        resolved = compute_direction(vectors, axis)
        words = to_unique_words(resolved.words)
        direction = compute_direction(Vectors(words, embed_words(words)), resolved.axis)
        directions[direction.label] = direction.vector
        words_by_name[direction.label] = words
    queries_by_name = {}
    if similar_to is not None and not (isinstance(similar_to, Sized) and len(similar_to) == 0):
        queries_by_name = group_queries(similar_to, parameter)
    for name, queries in queries_by_name.items():
        words, _ = split_known_words(vectors, expand_queries(vectors.vocabulary, queries))
        if not isinstance(similar_to, Mapping):
            [name] = mark_composed_words([name], vectors.composed(words))
        [directions[name]] = normalize_rows(embed_words(words).mean(axis=0, keepdims=True))
        words_by_name[name] = words
    if composed_words:
        warn(format_composed_note(composed_words))
    return directions, words_by_name
