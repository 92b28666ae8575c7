"""Merge, extend, transform and select from `Vectors`, without modifying the originals."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.dense import map_row_chunks
from wordvane.utils.arrays import as_readonly
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.query_validation import to_unique_words, to_word_list
from wordvane.vectors.vectors import Vectors, check_vectors
from wordvane.vectors.vocabulary import Vocabulary

MergePolicy = Literal["first", "last", "mean"]


def merge(*models: Vectors, keep: MergePolicy | None = None) -> Vectors:
    """Merge the words of several models that share one embedding space.

    Subsets of one model share a space, and so do aligned models. The n-gram table and the
    metadata come from the first model. A word's count comes from the first model that has one for
    it, or from the last if `keep="last"`; if none has one, it is 0.

    Batches of `document_vectors` keep every document, unless `keep` is given. Numbered documents
    are numbered consecutively, and a different document with an earlier name gets a suffix.

    Args:
        *models: Two or more models with the same number of dimensions.
        keep: The vector for a word that several models have: "first", "last" or their "mean".
            By default it is the first, and one warning counts the words whose vectors differ.

    Returns:
        Vectors of all the words, in order of first appearance.

    Raises:
        SettingError: If there are fewer than two models, their dimensions differ, or `keep` is
            invalid.
    """
    if keep is not None:
        check_choice("keep", keep, get_args(MergePolicy))
    if len(models) < 2 or not all(isinstance(model, Vectors) for model in models):
        raise SettingError(
            f"merge requires two or more Vectors, as in merge(a, b), but got {models!r:.80}"
        )
    dimensions = [model.dimensions for model in models]
    if len(set(dimensions)) > 1:
        raise SettingError(f"models must have equal dimensions, but have {dimensions}")

    if keep is None and all("documents" in model.metadata for model in models):
        models = _rename_colliding_documents(models)
    vocabulary = Vocabulary(dict.fromkeys(itertools.chain(*models)))
    target_rows = [vocabulary.find_all(model.words) for model in models]
    matrix, conflict_mask = _merge_matrices(models, target_rows, len(vocabulary), keep)
    if keep is None and conflict_mask.any():
        warn(
            f"{conflict_mask.sum():,} words, such as {vocabulary.words[conflict_mask.argmax()]!r}, "
            "have different vectors in these models and keep the first; independently trained "
            "models must be aligned before merging"
        )
    if any(model.vocabulary.counts is not None for model in models):
        counts = _merge_counts(models, target_rows, len(vocabulary), keep)
        vocabulary = Vocabulary(vocabulary, counts)
    return models[0].replace(
        vocabulary=vocabulary,
        matrix=as_readonly(matrix),
        is_normalized=keep != "mean" and all(model.is_normalized for model in models),
        composed_words=[word for model in models for word in model.composed_words],
    )


def extend(
    vectors: Vectors,
    words: Iterable[str],
    matrix: ArrayLike | None = None,
    *,
    replace: bool = False,
) -> Vectors:
    """Append words to a model.

    Args:
        vectors: The model to extend.
        words: The new words, or one word.
        matrix: Their vectors, of shape (len(words), dimensions). If None, a subword model
            composes them.
        replace: Overwrite the vector of a word that is already in the vocabulary.

    Returns:
        The extended model. If `vectors` has counts, the new words have a count of 0.

    Raises:
        SettingError: If a word already has a row and `replace` is false, or `matrix` has the
            wrong shape.
        UnknownWordError: If `matrix` is None and a word cannot be composed.
    """
    check_vectors(vectors)
    word_list = to_word_list(words)
    existing_mask = vectors.vocabulary.find_all(word_list, exact=True) >= 0
    if existing_mask.any() and not replace:
        raise SettingError(
            f"{word_list[existing_mask.argmax()]!r} already has a vector; to overwrite it, pass ",
            Option("replace", True),
        )
    if matrix is None:
        added = Vectors(word_list, vectors[word_list], composed_words=vectors.composed(word_list))
    else:
        added = Vectors(word_list, np.atleast_2d(matrix) if len(word_list) == 1 else matrix)
    return merge(vectors, added, keep="last")


def apply_linear_map(
    vectors: Vectors,
    linear_map: Callable[[NDArray[np.float32]], NDArray[np.float32]],
    extra_metadata: Mapping[str, object],
    *,
    unchanged_rows: NDArray[np.integer] | None = None,
) -> Vectors:
    """Apply a linear map to a model's word vectors and n-gram vectors.

    Args:
        vectors: The model to transform.
        linear_map: Transforms a chunk of rows.
        extra_metadata: Entries that describe the transformation.
        unchanged_rows: The indices of the words to exempt.
    """
    matrix = map_row_chunks(linear_map, vectors.matrix)
    if unchanged_rows is not None:
        matrix[unchanged_rows] = vectors.matrix[unchanged_rows]
    subwords = vectors.subwords
    if subwords is not None:
        ngram_matrix = map_row_chunks(linear_map, np.asarray(subwords.matrix))
        subwords = dataclasses.replace(subwords, matrix=ngram_matrix)
    return vectors.replace(
        matrix=as_readonly(matrix),
        subwords=subwords,
        extra_metadata=extra_metadata,
        basis_changed=True,
    )


def make_unique_names(values: Iterable[str]) -> list[str]:
    """Make `values` unique: a second "Reply" becomes "Reply (2)"."""
    names: dict[str, None] = {}
    duplicate_counts: Counter[str] = Counter()
    for value in values:
        name = base_name = value
        while name in names:
            duplicate_counts[base_name] += 1
            name = f"{base_name} ({duplicate_counts[base_name] + 1})"
        names[name] = None
    return list(names)


def select_words(
    vectors: Vectors, words: Iterable[str] | None, within: int | None = None
) -> tuple[tuple[str, ...], NDArray[np.float32]]:
    """Return the known `words`, or else the first `within` words, and their vectors."""
    if words is None:
        if within is not None:
            check_integer("within", within, 1)
        return vectors.words[:within], vectors.matrix[:within]
    if within is not None:
        raise SettingError("pass words or ", Option("within", within), ", not both")
    known_words, _ = split_known_words(vectors, words)
    return tuple(known_words), vectors[known_words]


def split_known_words(
    source: Vectors | Vocabulary, words: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Split `words` into known and missing ones, with a warning that lists the missing.

    Returns:
        The words that `source` has or can compose, keeping only the first of several forms that
        resolve to one row; and the missing words.

    Raises:
        SettingError: If `words` is empty.
        UnknownWordError: If no word is known.
    """
    vocabulary = source if isinstance(source, Vocabulary) else source.vocabulary
    word_list = to_unique_words(words)
    if not word_list:
        raise SettingError("words is empty")
    rows = vocabulary.find_all(word_list)
    found_mask = rows >= 0 if isinstance(source, Vocabulary) else source.lookup(word_list)[1]
    if not found_mask.any():
        raise vocabulary.make_unknown_word_error(word_list[0])
    _, first_indices = np.unique(rows, return_index=True)
    is_first_form = np.isin(np.arange(len(rows)), first_indices)
    known_words = list(itertools.compress(word_list, found_mask & (is_first_form | (rows < 0))))
    return known_words, vocabulary.report_missing_words(word_list, found_mask)


def _rename_colliding_documents(batches: Sequence[Vectors]) -> tuple[Vectors, ...]:
    """Rename the documents of `batches` so that no two different ones share a name."""
    keys: list[tuple[str, bytes]] = []
    for batch in batches:
        names = batch.words
        if names == tuple(map(str, range(len(batch)))):
            names = tuple(map(str, range(len(keys), len(keys) + len(batch))))
        keys += zip(names, (row.tobytes() for row in batch.matrix), strict=True)
    unique_keys = dict.fromkeys(keys)
    unique_names = make_unique_names(name for name, _ in unique_keys)
    new_names = map(dict(zip(unique_keys, unique_names, strict=True)).__getitem__, keys)
    return tuple(
        batch.replace(vocabulary=Vocabulary(list(itertools.islice(new_names, len(batch)))))
        for batch in batches
    )


def _merge_matrices(
    models: Sequence[Vectors],
    target_rows: Sequence[NDArray[np.int64]],
    word_count: int,
    keep: MergePolicy | None,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return the merged matrix, and a mask of the words whose vectors conflict."""
    matrix = np.empty((word_count, models[0].dimensions), np.float32)
    model_counts = np.zeros(word_count, np.float32)
    conflict_mask = np.zeros(word_count, bool)
    for model, rows in zip(models, target_rows, strict=True):
        if keep == "last":
            matrix[rows] = model.matrix
            continue
        is_shared = model_counts[rows] > 0
        shared_rows = rows[is_shared]
        previous, current = matrix[shared_rows], model.matrix[is_shared]
        model_counts[rows] += 1
        conflict_mask[shared_rows] |= (previous != current).any(axis=1)
        matrix[rows] = model.matrix
        if keep == "mean":
            matrix[shared_rows] = previous + (current - previous) / model_counts[shared_rows, None]
        else:
            matrix[shared_rows] = previous
    return matrix, conflict_mask


def _merge_counts(
    models: Sequence[Vectors],
    target_rows: Sequence[NDArray[np.int64]],
    word_count: int,
    keep: MergePolicy | None,
) -> NDArray[np.int64]:
    counts = np.zeros(word_count, np.int64)
    sources = list(zip(models, target_rows, strict=True))
    # The model that takes precedence is written last.
    if keep != "last":
        sources.reverse()
    for model, rows in sources:
        if model.vocabulary.counts is not None:
            counts[rows] = model.vocabulary.counts
    return counts
