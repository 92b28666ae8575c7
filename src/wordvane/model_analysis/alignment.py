"""Align two embedding spaces by orthogonal Procrustes."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wordvane.evaluation.translation import compute_translation_ranks, find_translations
from wordvane.evaluation.word_tables import WordTableSource, read_word_pairs
from wordvane.exceptions import Option, SettingError
from wordvane.numerics.dense import map_row_chunks, normalize_rows
from wordvane.numerics.exact_search import compute_pair_scores
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_map, single_threaded_blas
from wordvane.utils.progress import warn
from wordvane.vectors.operations import apply_linear_map
from wordvane.vectors.vectors import Vectors, check_vectors

# This many anchors determine the rotation, and less frequent words would only add noise.
_MAX_ANCHORS = 20_000
_BASELINE_RANK_RADIUS = 50
_MAX_HELD_OUT = 500
_HELD_OUT_FRACTION = 0.2
# The number of most frequent words among which a held-out word's partner is retrieved.
_TRANSLATION_CANDIDATES = 20_000
_SHARED_WORD_CANDIDATES = 1000
_ROWS_PER_CHUNK = 2048


def align(
    source: Vectors,
    target: Vectors,
    *,
    pairs: WordTableSource | None = None,
    encoding: str | None = None,
) -> Vectors:
    """Rotate `source` into the space of `target` by orthogonal Procrustes.

    Similarities within `source` are preserved, unless `target` has fewer dimensions.

    Args:
        source: The embeddings to rotate.
        target: The embeddings that define the space.
        pairs: The anchors, as a bilingual dictionary: a file, a dict, or a list of (source word,
            target word). By default, the anchors are the most frequent shared words.
        encoding: The text encoding of a `pairs` file.

    Returns:
        The words of `source`, with a float32 matrix of shape (len(source), target.dimensions).
        `metadata["alignment"]` has the number of `anchors`, and a validation on `held_out` anchors
        with a rotation fitted without them: their `mean_cosine` with their partners, and
        `precision`, the fraction whose partner ranks first by CSLS among the `candidates`.

    Raises:
        SettingError: If the models share no word, or no pair is in their vocabularies.
        FileError: If the `pairs` file cannot be read.
    """
    check_vectors(source, target)
    if pairs is None:
        source_rows, target_rows = (
            rows[:_MAX_ANCHORS] for rows in find_shared_rows(source, target)
        )
        source_anchors, target_anchors = source.matrix[source_rows], target.matrix[target_rows]
    else:
        source_words, target_words = _read_known_pairs(source, target, pairs, encoding)
        source_rows, target_rows = source.rows_of(source_words), target.rows_of(target_words)
        source_anchors, target_anchors = source[source_words], target[target_words]
    anchor_count, dimensions = len(source_anchors), min(source.dimensions, target.dimensions)
    if anchor_count < dimensions:
        warn(
            f"the rotation is underdetermined: {anchor_count} anchor(s) for {dimensions} dimensions"
        )
    cross_covariance = compute_cross_covariance(
        normalize_rows(source_anchors), normalize_rows(target_anchors)
    )
    rotation = solve_procrustes(cross_covariance)
    validation = _validate_on_held_out(
        source,
        target,
        source_rows=source_rows,
        target_rows=target_rows,
        cross_covariance=cross_covariance,
        candidate_count=_SHARED_WORD_CANDIDATES if pairs is None else _TRANSLATION_CANDIDATES,
    )
    metadata: dict[str, object] = {"alignment": {"anchors": anchor_count, **validation}}
    if target.dimensions < source.dimensions:
        metadata["normalized"] = False  # a projection shortens the vectors
    return apply_linear_map(source, lambda rows: rows @ rotation, metadata)


def compute_baseline_cosine(aligned: Vectors, target: Vectors, word: str) -> float:
    """Compute the median cosine between the models for shared words as frequent as `word`."""
    aligned_rows, target_rows = find_shared_rows(aligned, target)
    matches = np.flatnonzero(aligned_rows == aligned.rows_of([word])[0])
    rank = matches[0] if len(matches) else len(aligned_rows)
    ranks = slice(max(0, rank - _BASELINE_RANK_RADIUS), rank + _BASELINE_RANK_RADIUS)
    cosines = compute_pair_scores(
        aligned.matrix[aligned_rows[ranks]], target.matrix[target_rows[ranks]], "cosine"
    )
    return float(np.median(cosines))


def find_shared_rows(
    first: Vectors, second: Vectors
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Find the shared words' rows in each model, by descending minimum relative frequency."""
    second_rows = second.vocabulary.find_all(first.words, exact=True)
    is_shared = (second_rows >= 0) & _get_trained_mask(first)
    first_rows = np.flatnonzero(is_shared & _get_trained_mask(second)[second_rows])
    if len(first_rows) == 0:
        raise SettingError(
            "the two models share no word; to align two languages, pass ", Option("pairs")
        )
    second_rows = second_rows[first_rows]
    min_frequencies = np.minimum(
        first.vocabulary.frequencies()[first_rows], second.vocabulary.frequencies()[second_rows]
    )
    order = np.argsort(-min_frequencies, kind="stable")
    return first_rows[order], second_rows[order]


def compute_cross_covariance(
    source_matrix: NDArray[np.float32], target_matrix: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Compute `source_matrix.T @ target_matrix`, independently of the thread count."""

    def multiply_chunk(rows: slice) -> NDArray[np.float64]:
        return np.asarray(source_matrix[rows].T @ target_matrix[rows], np.float64)

    chunks = make_slices(len(source_matrix), _ROWS_PER_CHUNK)
    with single_threaded_blas():
        return np.asarray(sum(parallel_map(multiply_chunk, chunks)))


def solve_procrustes(cross_covariance: NDArray[np.float64]) -> NDArray[np.float32]:
    """Compute the semi-orthogonal matrix that maps the source rows closest to the target rows."""
    with single_threaded_blas():
        left, _, right = np.linalg.svd(cross_covariance, full_matrices=False)
        return np.asarray(left @ right, np.float32)


def _get_trained_mask(vectors: Vectors) -> NDArray[np.bool_]:
    """Return whether each row is neither zero nor composed from n-grams."""
    is_trained = vectors.norms > 0
    composed_rows = vectors.vocabulary.find_all(vectors.composed_words, exact=True)
    is_trained[composed_rows[composed_rows >= 0]] = False
    return is_trained


def _read_known_pairs(
    source: Vectors, target: Vectors, pairs: WordTableSource, encoding: str | None
) -> tuple[list[str], list[str]]:
    word_pairs = read_word_pairs(pairs, encoding)
    source_words = [pair[0] for pair in word_pairs]
    target_words = [pair[1] for pair in word_pairs]
    is_known = source.lookup(source_words)[1] & target.lookup(target_words)[1]
    if not is_known.any():
        raise SettingError(
            f"none of the {len(word_pairs):,} pairs has its first word in source and its second "
            "in target"
        )
    if not is_known.all():
        example = " ".join(word_pairs[int(is_known.argmin())])
        warn(
            f"skipped {(~is_known).sum():,} of {len(is_known):,} pairs as unknown, "
            f"such as {example!r}"
        )
    return list(compress(source_words, is_known)), list(compress(target_words, is_known))


def _validate_on_held_out(
    source: Vectors,
    target: Vectors,
    *,
    source_rows: NDArray[np.int64],
    target_rows: NDArray[np.int64],
    cross_covariance: NDArray[np.float64],
    candidate_count: int,
) -> dict[str, float | None]:
    """Refit without some anchors and score those, since a rotation can fit even random anchors."""
    is_stored = (source_rows >= 0) & (target_rows >= 0)
    shuffled_rows = np.random.default_rng(0).permutation(np.unique(source_rows[is_stored]))
    query_rows = shuffled_rows[: min(int(_HELD_OUT_FRACTION * len(shuffled_rows)), _MAX_HELD_OUT)]
    if not len(query_rows):
        return {"held_out": 0, "candidates": 0, "precision": None, "mean_cosine": None}
    is_held_out = is_stored & np.isin(source_rows, query_rows)
    source_rows, target_rows = source_rows[is_held_out], target_rows[is_held_out]
    source_matrix = normalize_rows(source.matrix[source_rows])
    target_matrix = normalize_rows(target.matrix[target_rows])
    held_out_covariance = compute_cross_covariance(source_matrix, target_matrix)
    rotation = solve_procrustes(cross_covariance - held_out_covariance)
    source_candidates = np.union1d(np.arange(min(candidate_count, len(source))), source_rows)
    target_candidates = np.union1d(np.arange(min(candidate_count, len(target))), target_rows)
    rotated = map_row_chunks(lambda rows: rows @ rotation, source.matrix[source_candidates])
    expected = [
        np.searchsorted(target_candidates, target_rows[source_rows == row]).tolist()
        for row in query_rows
    ]
    translations = find_translations(
        np.searchsorted(source_candidates, query_rows), rotated, target.matrix[target_candidates]
    )
    ranks = compute_translation_ranks(translations, expected)
    rotated_held_out = rotated[np.searchsorted(source_candidates, source_rows)]
    cosines = compute_pair_scores(rotated_held_out, target_matrix, "cosine")
    return {
        "held_out": len(query_rows),
        "candidates": len(target_candidates),
        "precision": float((ranks == 1).mean()),
        "mean_cosine": float(cosines.mean()),
    }
