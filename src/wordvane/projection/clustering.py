"""Clusters of similar words, by spherical k-means."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.numerics.kmeans import fit_spherical_kmeans
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult
from wordvane.utils.arrays import as_readonly, group_indices_by_label
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_integer
from wordvane.vectors.operations import select_words
from wordvane.vectors.vectors import Vectors, check_vectors

WORDS_PER_CLUSTER_NAME = 3
_PREVIEW_WORD_COUNT = 12
_MAX_DEFAULT_CLUSTERS = 100


class Cluster(NamedTuple):
    """A cluster of similar words.

    Attributes:
        name: The three most central words, separated by commas.
        words: The members, most central first.
        similarities: The cosine similarity of each word to `centre`.
        centre: The unit-norm centroid, a read-only float32 array of shape (dimensions,).
    """

    name: str
    words: tuple[str, ...]
    similarities: tuple[float, ...]
    centre: NDArray[np.floating]

    def __repr__(self) -> str:
        return f"<Cluster of {len(self.words):,} words: {self.name!r}>"


class Clusters(TabularResult, list[Cluster]):
    """A list of `Cluster`s, largest first.

    Attributes:
        composed: The out-of-vocabulary words, whose vectors were composed from character n-grams.
    """

    def __init__(self, clusters: Iterable[Cluster], composed: Sequence[str] = ()) -> None:
        super().__init__(clusters)
        self.composed = tuple(composed)

    def table(self) -> list[ResultRow]:
        """Build a table with one row for each word.

        Returns:
            Dicts that `pandas.DataFrame` accepts, with the keys "word", "cluster" (numbered from
            1), "name" and "similarity", and also "composed" if any word is.
        """
        composed = set(self.composed)
        rows = []
        for number, cluster in enumerate(self, 1):
            for word, similarity in zip(cluster.words, cluster.similarities, strict=True):
                row: ResultRow = {
                    "word": word,
                    "cluster": number,
                    "name": cluster.name,
                    "similarity": similarity,
                }
                if composed:
                    row["composed"] = word in composed
                rows.append(row)
        return rows

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        rows: list[ResultRow] = [
            {
                "cluster": number,
                "size": len(cluster.words),
                "words": ", ".join(cluster.words[:_PREVIEW_WORD_COUNT]),
            }
            for number, cluster in enumerate(self[:MAX_DISPLAY_ROWS], 1)
        ]
        return rows, len(self)


def clusters(
    vectors: Vectors,
    words: Iterable[str] | None = None,
    *,
    groups: int | None = None,
    within: int | None = None,
    seed: int = 0,
) -> Clusters:
    """Cluster words by k-means on cosine similarity.

    Words with a zero vector are skipped with a warning.

    Args:
        vectors: The word embeddings.
        words: The words to cluster; by default the whole vocabulary.
        groups: The number of clusters; by default √(word_count / 2), and at most 100. Words with
            the same direction are never separated, so the result can have fewer.
        within: Cluster only the first `within` words of the vocabulary.
        seed: The random seed.

    Returns:
        The clusters, largest first.

    Raises:
        SettingError: If an argument is out of range, or every word has a zero vector.
        UnknownWordError: If none of `words` has a vector.
    """
    check_vectors(vectors)
    check_integer("seed", seed, 0)
    selected_words, matrix = select_words(vectors, words, within)
    norms = compute_row_norms(matrix)
    nonzero_rows = np.flatnonzero(norms)
    word_count = len(nonzero_rows)
    if word_count == 0:
        raise SettingError(f"all {len(selected_words):,} word(s) have a zero vector")
    normalized = normalize_rows(matrix, norms)
    if word_count < len(selected_words):
        warn(f"skipped {len(selected_words) - word_count:,} word(s) with a zero vector")
        normalized = normalized[nonzero_rows]
    if groups is None:
        groups = min(max(2, round(math.sqrt(word_count / 2))), _MAX_DEFAULT_CLUSTERS, word_count)
    check_integer("groups", groups, 1, word_count)
    labels, centers = fit_spherical_kmeans(normalized, groups, seed)
    result = []
    for center, members in zip(centers, group_indices_by_label(labels, len(centers)), strict=True):
        if len(members) == 0:
            continue
        similarities = np.einsum("ij,j->i", normalized[members], center).clip(-1, 1)
        order = np.argsort(-similarities, kind="stable")
        ranked_words = tuple(selected_words[row] for row in nonzero_rows[members[order]].tolist())
        result.append(
            Cluster(
                name=", ".join(ranked_words[:WORDS_PER_CLUSTER_NAME]),
                words=ranked_words,
                similarities=tuple(similarities[order].tolist()),
                centre=as_readonly(center),
            )
        )
    result.sort(key=lambda cluster: (-len(cluster.words), cluster.name))
    return Clusters(result, vectors.composed(selected_words))
