"""Dimensionality reduction by PCA, SVD, t-SNE, UMAP or semantic axes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.coercion import as_float_array
from wordvane.numerics.dense import normalize_rows
from wordvane.numerics.svd import TruncatedSvd, check_finite, compute_truncated_svd
from wordvane.options.projection import ProjectionMethod, ProjectionOptions
from wordvane.options.schema import apply_defaults, validate_options
from wordvane.projection import manifolds
from wordvane.projection.inputs import as_nonempty_matrix, resolve_labeled_rows
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult
from wordvane.utils.arrays import as_readonly
from wordvane.utils.progress import warn
from wordvane.utils.validation import check_integer
from wordvane.vectors.axis import AxisLike
from wordvane.vectors.directions import compute_direction_cosines, compute_directions
from wordvane.vectors.normalization import LookupNormalizer, normalize_text
from wordvane.vectors.query_validation import to_unique_words, to_word_list
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

PROJECTION_METHODS: tuple[ProjectionMethod, ...] = get_args(ProjectionMethod)
_AXIS_PREFIXES = {"pca": "PC", "svd": "SVD", "tsne": "t-SNE", "umap": "UMAP"}


@dataclass(frozen=True, eq=False, repr=False)
class Projection(TabularResult):
    """Words and their low-dimensional coordinates. `projection[word]` is one word's coordinates.

    Attributes:
        words: The projected words.
        coordinates: A read-only float array of shape (len(words), dimensions).
        method: The method that computed the coordinates.
        axis_labels: The label of each axis.
        explained_variance_ratio: After PCA, each axis's fraction of the total variance. After
            uncentered SVD, the spread is measured around zero, not the mean. Otherwise None.
        explained_variance: The variance along each axis, under the same conditions.
        missing: The requested words that have no vector.
        unit_length: Whether each row of `coordinates` is normalized.
        composed: The out-of-vocabulary words, whose vectors were composed from character n-grams.
    """

    words: tuple[str, ...]
    coordinates: NDArray[np.floating]
    method: ProjectionMethod
    axis_labels: tuple[str, ...]
    explained_variance_ratio: NDArray[np.float64] | None = None
    explained_variance: NDArray[np.float64] | None = None
    missing: tuple[str, ...] = ()
    unit_length: bool = False
    composed: tuple[str, ...] = ()
    _transform_rows: Callable[[NDArray[np.floating]], NDArray[np.floating]] | None = None
    _source_dimensions: int = 0
    _normalizer: LookupNormalizer = field(default_factory=LookupNormalizer)

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: str) -> NDArray[np.floating]:
        row = self.find(word)
        if row is None:
            vocabulary, _ = self._lookup_index
            raise vocabulary.make_unknown_word_error(word)
        return np.asarray(self.coordinates[row])

    def find(self, word: object) -> int | None:
        """Look up a word, with the same normalization as the model that it came from.

        Args:
            word: The word to look up.

        Returns:
            Its row index in `coordinates`, or None if it is absent.
        """
        vocabulary, rows = self._lookup_index
        index = vocabulary.find(word)
        return None if index is None else rows[index]

    def table(self) -> list[ResultRow]:
        """Build a table with one row for each word.

        Returns:
            Dicts that `pandas.DataFrame` accepts, with the key "word", a key for each axis, and
            also "composed" if any word is.
        """
        return self._build_rows(len(self))

    def as_dict(self) -> dict[str, Any]:
        """Convert the projection to JSON-serializable values.

        Returns:
            The public attributes by name, with arrays as nested lists.
        """
        attributes = {item.name: getattr(self, item.name) for item in fields(self)}
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in attributes.items()
            if not name.startswith("_")
        }

    def transform(self, matrix: ArrayLike) -> NDArray[np.floating]:
        """Project new vectors onto the same axes.

        Args:
            matrix: Rows of shape (row_count, source_dimensions), or a single vector.

        Returns:
            Coordinates of shape (row_count, dimensions), or (dimensions,) for a single vector.

        Raises:
            SettingError: If the method is t-SNE or UMAP, or `matrix` has the wrong shape or is
                not finite.
        """
        if self._transform_rows is None:
            raise SettingError(
                f"a projection with method={self.method!r} cannot transform new vectors: "
                "project all words together, or use pca, svd or axes"
            )
        values = as_float_array(matrix)
        rows = as_nonempty_matrix(np.atleast_2d(values))
        if rows.shape[1] != self._source_dimensions:
            raise SettingError(
                f"matrix must have {self._source_dimensions} dimensions, not {rows.shape[1]}"
            )
        coordinates = self._transform_rows(rows)
        check_finite(coordinates)
        if self.unit_length:
            coordinates = normalize_rows(coordinates)
        return coordinates[0] if values.ndim == 1 else coordinates

    def subset(self, words: Iterable[str]) -> Projection:
        """Select some words, keeping the same axes.

        Args:
            words: The words to keep. Those that are absent are skipped with a warning.

        Returns:
            A projection of the selected words, in the given order.

        Raises:
            SettingError: If none of `words` is in the projection.
        """
        rows_by_word = {word: self.find(word) for word in to_unique_words(words)}
        rows = list(dict.fromkeys(row for row in rows_by_word.values() if row is not None))
        missing = tuple(word for word, row in rows_by_word.items() if row is None)
        if not rows:
            raise SettingError(f"none of the {len(missing):,} word(s) is in the projection")
        if missing:
            warn(f"skipped {len(missing):,} word(s) not in the projection, such as {missing[0]!r}")
        selected_words = tuple(self.words[row] for row in rows)
        composed = set(self.composed)
        return replace(
            self,
            words=selected_words,
            coordinates=as_readonly(self.coordinates[rows]),
            missing=missing,
            composed=tuple(word for word in selected_words if word in composed),
        )

    def place(self, vectors: Vectors, words: Iterable[str]) -> Projection:
        """Add words to the projection, without moving those that are already in it.

        Args:
            vectors: The word embeddings.
            words: The words to add. Those that have no vector are skipped with a warning.

        Returns:
            A new projection with the added words last.

        Raises:
            SettingError: If the method is t-SNE or UMAP, or `vectors` has other dimensions.
        """
        new_words = [word for word in to_unique_words(words) if word not in self]
        known_words = vectors.known(new_words)
        added = self.transform(vectors[known_words]) if known_words else self.coordinates[:0]
        return replace(
            self,
            words=(*self.words, *known_words),
            coordinates=as_readonly(np.concatenate([self.coordinates, added])),
            missing=_exclude_words(dict.fromkeys([*self.missing, *new_words]), known_words),
            composed=(*self.composed, *vectors.composed(known_words)),
        )

    @cached_property
    def _lookup_index(self) -> tuple[Vocabulary, list[int]]:
        """A vocabulary of the words and their normalized forms, and the row of each entry."""
        # Iterating in reverse maps a repeated word to its first row.
        rows_by_word = {word: row for row, word in reversed(list(enumerate(self.words)))}
        for row, word in enumerate(self.words):
            rows_by_word.setdefault(normalize_text(word, self._normalizer.lowercase), row)
        vocabulary = Vocabulary(rows_by_word).with_normalizer(self._normalizer)
        return vocabulary, list(rows_by_word.values())

    def _build_rows(self, row_count: int) -> list[ResultRow]:
        composed = set(self.composed)
        rows = []
        for word, values in zip(self.words, self.coordinates[:row_count].tolist(), strict=False):
            row: ResultRow = {"word": word, **dict(zip(self.axis_labels, values, strict=True))}
            if composed:
                row["composed"] = word in composed
            rows.append(row)
        return rows

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        return self._build_rows(MAX_DISPLAY_ROWS), len(self)


def pca(matrix: ArrayLike, dimensions: int = 2) -> NDArray[np.floating]:
    """Project the rows of any matrix onto its first principal components.

    For the explained variance and a reusable transform, use `project`.

    Args:
        matrix: A dense or sparse matrix of shape (row_count, column_count).
        dimensions: The number of components.

    Returns:
        An array of shape (row_count, dimensions): float32 if `matrix` is, and otherwise float64.

    Raises:
        SettingError: If `matrix` is not a finite numeric matrix, or `dimensions` exceeds its
            column count.
    """
    rows = as_nonempty_matrix(matrix.matrix if isinstance(matrix, Vectors) else matrix)
    return _apply_svd(_fit_svd(rows, dimensions, center=True), dimensions, rows)


def project(
    vectors: Vectors | ArrayLike,
    words: Iterable[str] | None = None,
    **options: Unpack[ProjectionOptions],
) -> Projection:
    """Reduce word embeddings, or the rows of a matrix, to a few dimensions.

    `method` is one of:

    - `pca` (the default) and `svd`, which is PCA without centering.
    - `tsne` and `umap`, on cosine neighbors. `neighborhood` is t-SNE's perplexity (default 30) or
      UMAP's number of neighbors (default 15), and is reduced to suit a short list.
    - `axes` (the default when `axes` is given), with one dimension for each (from, to) pair of
      words or lists of words. A coordinate is the word's cosine similarity to that direction.

    Args:
        vectors: Word embeddings, any matrix, or a data frame with the words in its index or first
            column.
        words: For embeddings, the words to project; by default the first `within`, or all. Those
            without a vector are skipped with a warning. For a matrix, the labels of its rows.
        **options: `within`, `method`, `dimensions` (default 2), `axes`, `neighborhood`, `seed`
            (default 0), and `unit_length`, which normalizes each row of coordinates afterwards.

    Returns:
        The fitted projection.

    Raises:
        SettingError: If an argument is invalid, or does not apply to `method`.
        UnknownWordError: If none of `words` has a vector.
        MissingExtraError: If the library for t-SNE or UMAP is not installed.
    """
    options = validate_options(ProjectionOptions, options, "project")
    options = apply_defaults(ProjectionOptions, options)
    axes, neighborhood = options["axes"], options["neighborhood"]
    method = options["method"] or ("pca" if axes is None else "axes")
    if axes is not None and method != "axes":
        raise SettingError("axes does not apply to ", Option("method", method))
    if neighborhood is not None and method not in ("tsne", "umap"):
        raise SettingError(
            Option("neighborhood", neighborhood),
            " applies to tsne and umap, not to ",
            Option("method", method),
        )
    requested_words = None if words is None else to_word_list(words)
    labels, rows = resolve_labeled_rows(vectors, requested_words, options["within"])
    dimensions = options["dimensions"]
    if method == "axes":
        if not isinstance(vectors, Vectors):
            raise SettingError(f"axes requires Vectors, not {type(vectors).__name__}")
        projection = _project_onto_axes(labels, rows, vectors, axes)
    elif method == "pca" or method == "svd":
        projection = _project_by_svd(labels, rows, method, dimensions)
    else:
        fit_manifold = manifolds.fit_tsne if method == "tsne" else manifolds.fit_umap
        coordinates = fit_manifold(rows, dimensions, options["seed"], neighborhood)
        projection = make_manifold_projection(labels, coordinates, method)
    if options["unit_length"]:
        coordinates = as_readonly(normalize_rows(projection.coordinates))
        projection = replace(projection, coordinates=coordinates, unit_length=True)
    if isinstance(vectors, Vectors):
        projection = attach_lookup_info(projection, vectors, requested_words)
    return projection


def make_manifold_projection(
    words: tuple[str, ...], coordinates: NDArray[np.floating], method: ProjectionMethod
) -> Projection:
    """Wrap the `coordinates` that t-SNE or UMAP computed, with numbered axis labels."""
    numbers = range(1, coordinates.shape[1] + 1)
    return Projection(
        words=words,
        coordinates=as_readonly(coordinates),
        method=method,
        axis_labels=tuple(f"{_AXIS_PREFIXES[method]} {number}" for number in numbers),
    )


def attach_lookup_info(
    projection: Projection, vectors: Vectors, requested_words: Sequence[str] | None
) -> Projection:
    """Return `projection` with the model's lookup normalizer and its missing and composed words."""
    unique_words = list(dict.fromkeys(requested_words or ()))
    oov_words = list(compress(unique_words, vectors.rows_of(unique_words) < 0))
    composed = tuple(vectors.composed(projection.words))
    return replace(
        projection,
        missing=_exclude_words(oov_words, composed),
        composed=composed,
        _normalizer=vectors.vocabulary.normalizer,
    )


def _project_onto_axes(
    words: tuple[str, ...],
    rows: NDArray[np.floating],
    vectors: Vectors,
    axes: Sequence[AxisLike] | None,
) -> Projection:
    directions = compute_directions(vectors, axes)
    direction_matrix = np.array([direction.vector for direction in directions], np.float32)
    transform_rows = partial(compute_direction_cosines, direction_matrix)
    return Projection(
        words=words,
        coordinates=as_readonly(transform_rows(rows)),
        method="axes",
        axis_labels=tuple(direction.label for direction in directions),
        _transform_rows=transform_rows,
        _source_dimensions=rows.shape[1],
    )


def _project_by_svd(
    words: tuple[str, ...],
    rows: NDArray[np.floating],
    method: Literal["pca", "svd"],
    dimensions: int,
) -> Projection:
    svd = _fit_svd(rows, dimensions, center=method == "pca")
    singular_values = svd.singular_values.astype(np.float64)
    sums_of_squares = np.pad(singular_values**2, (0, dimensions - len(singular_values)))
    ratios = sums_of_squares / (svd.total_sum_of_squares or 1)
    transform_rows = partial(_apply_svd, svd, dimensions)
    return Projection(
        words=words,
        coordinates=as_readonly(transform_rows(rows)),
        method=method,
        axis_labels=tuple(
            f"{_AXIS_PREFIXES[method]} {number} ({ratio:.1%})"
            for number, ratio in enumerate(ratios, 1)
        ),
        explained_variance_ratio=as_readonly(ratios),
        explained_variance=as_readonly(sums_of_squares / max(1, len(rows) - 1)),
        _transform_rows=transform_rows,
        _source_dimensions=rows.shape[1],
    )


def _fit_svd(rows: NDArray[np.floating], dimensions: int, *, center: bool) -> TruncatedSvd:
    check_integer("dimensions", dimensions, 1, rows.shape[1])
    return compute_truncated_svd(rows, min(dimensions, len(rows)), center=center)


def _apply_svd(
    svd: TruncatedSvd, dimensions: int, rows: NDArray[np.floating]
) -> NDArray[np.floating]:
    """Project `rows`, padding with zero columns if `svd` has fewer than `dimensions` components."""
    coordinates = svd.transform(rows)
    padding = dimensions - coordinates.shape[1]
    return np.pad(coordinates, ((0, 0), (0, padding))) if padding else coordinates


def _exclude_words(words: Iterable[str], excluded: Iterable[str]) -> tuple[str, ...]:
    excluded_set = set(excluded)
    return tuple(word for word in words if word not in excluded_set)
