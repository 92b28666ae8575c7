"""Format conversion and model compression, with a measure of the neighbors that are preserved."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from wordvane.exceptions import SettingError, rename_error_options
from wordvane.formats.api import open_source, read_vectors, resolve_output_format, save
from wordvane.formats.quantization import round_to_precision
from wordvane.formats.registry import FORMATS, PRECISIONS, Precision, WritableFormatName
from wordvane.formats.source import make_load_config
from wordvane.formats.vectors_builder import (
    NGRAMS_DROPPED_WARNING,
    make_row_chunks,
    subset_in_model_order,
)
from wordvane.numerics.svd import compute_truncated_svd
from wordvane.options.loading import FormatName, VectorFileOptions
from wordvane.options.schema import validate_options
from wordvane.results import ResultRow, TabularResult
from wordvane.utils.arrays import as_readonly
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.vectors import Vectors, check_vectors


@dataclass(frozen=True, repr=False, kw_only=True)
class Conversion(TabularResult):
    """A summary of the file that `convert` wrote.

    Attributes:
        path: The output file.
        format: The name of its format.
        words: The number of words written.
        dimensions: The number of dimensions written.
        precision: The storage type of the values.
        bytes: The file size.
        neighbors_kept: The fraction of each word's 10 nearest neighbors, among the words written,
            that dimensionality reduction and quantization preserved. None if only the vocabulary
            was reduced.
        has_ngrams: Whether the file stores subword n-grams.
    """

    path: str
    format: str
    words: int
    dimensions: int
    precision: str
    bytes: int
    neighbors_kept: float | None
    has_ngrams: bool

    def table(self) -> list[ResultRow]:
        """Return the summary as a table.

        Returns:
            One row, with a column for each attribute.
        """
        return [asdict(self)]


def convert(
    source: PathLike,
    target: PathLike,
    *,
    format: WritableFormatName | None = None,
    dimensions: int | None = None,
    precision: Precision = "float32",
    ngrams: bool = True,
    source_format: FormatName | None = None,
    **options: Unpack[VectorFileOptions],
) -> Conversion:
    """Convert a model to another format or a smaller size, reading only the retained words.

    Args:
        source: Anything that `load` accepts.
        target: The output file.
        format: The output format, as for `save`.
        dimensions: The number of principal components to keep, as for `shrink`.
        precision: The storage type, as for `save`.
        ngrams: Whether a subword model keeps its n-grams, even with `limit`.
        source_format: The input format, which `load` calls `format`.
        **options: The other options of `load`, such as `limit` and `words`. The checksum of a
            native file is always verified.

    Returns:
        A summary of the output file.

    Raises:
        FileError: If `source` cannot be read or `target` cannot be written.
        SettingError: If an argument is invalid, or is incompatible with the output format.
    """
    format_name = resolve_output_format(target, format, precision)
    if dimensions is not None:
        check_integer("dimensions", dimensions, 1)
    if source_format is not None:
        check_choice("source_format", source_format, FORMATS)
    config = make_load_config(validate_options(VectorFileOptions, options, "convert"))
    config = replace(config, format=source_format, verify=True, keep_ngrams=ngrams)
    with rename_error_options(format="source_format"), open_source(source, config) as file:
        original = read_vectors(file)
    if not ngrams:
        original = original.replace(subwords=None)
    reduced = shrink(original, dimensions=dimensions)
    preserved_fraction = None if config.is_partial else 1.0
    if reduced is not original or precision != "float32":
        preserved_fraction = neighbors_kept(original, shrink(reduced, precision=precision))
    save(reduced, target, format=format, precision=precision)
    return Conversion(
        path=os.fspath(target),
        format=format_name,
        words=len(reduced),
        dimensions=reduced.dimensions,
        precision=precision,
        bytes=_get_stored_bytes(target),
        neighbors_kept=preserved_fraction,
        has_ngrams=reduced.subwords is not None and FORMATS[format_name].has_ngrams,
    )


def _get_stored_bytes(target: PathLike) -> int:
    path = Path(target).expanduser()
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def shrink(
    vectors: Vectors,
    *,
    limit: int | None = None,
    words: Iterable[str] | None = None,
    dimensions: int | None = None,
    precision: Precision = "float32",
) -> Vectors:
    """Reduce a model's vocabulary, dimensions or precision.

    Removing words or dimensions drops the subword n-grams, with a warning.

    Args:
        vectors: The model to reduce.
        limit: Keep the first `limit` words.
        words: Keep these words, in the model's order. One warning lists those that are unknown.
        dimensions: Keep this many principal components of the retained words.
        precision: Round the values as a "float16" or "int8" file would.

    Returns:
        The reduced model. Its matrix is float32, whatever the `precision`.

    Raises:
        SettingError: If an argument is invalid, or `dimensions` exceeds that of `vectors`.
    """
    check_vectors(vectors)
    check_choice("precision", precision, PRECISIONS)
    reduces_dimensions = dimensions not in (None, vectors.dimensions)
    drops_ngrams = limit is not None or words is not None or reduces_dimensions
    if drops_ngrams and vectors.subwords is not None:
        warn(NGRAMS_DROPPED_WARNING)
    if limit is not None:
        check_integer("limit", limit, 1)
        vectors = vectors.replace(
            vocabulary=vectors.vocabulary.take(np.arange(min(limit, len(vectors)))),
            matrix=as_readonly(vectors.matrix[:limit].copy()),
            subwords=None,
        )
    if words is not None:
        vectors = subset_in_model_order(vectors, vectors.known(words))
    if dimensions is not None and reduces_dimensions:
        vectors = _reduce_dimensions(vectors, dimensions)
    if precision == "float32":
        return vectors
    rounded_chunks = [
        round_to_precision(vectors.matrix[chunk], precision)
        for chunk in make_row_chunks(*vectors.matrix.shape)
    ]
    return vectors.replace(matrix=as_readonly(np.concatenate(rounded_chunks)))


def neighbors_kept(
    before: Vectors, after: Vectors, *, topn: int = 10, sample: int = 500, seed: int = 0
) -> float:
    """Measure how well a reduced model preserves nearest neighbors.

    Args:
        before: The original model.
        after: The reduced model. A neighbor that is missing from it counts as lost.
        topn: The number of neighbors to compare per word.
        sample: The number of query words, drawn at random from those that both models have.
        seed: The seed of the random sample.

    Returns:
        The mean fraction of a word's neighbors in `before` that are also its neighbors in `after`.

    Raises:
        SettingError: If an argument is out of range, or the models have no word in common.
    """
    check_vectors(before, after)
    check_integer("topn", topn, 1)
    check_integer("sample", sample, 1)
    check_integer("seed", seed, 0)

    def is_valid_query(word: str) -> bool:
        if before.vocabulary.find_all([word], exact=True)[0] < 0:
            return False
        return bool(before[word].any() and after[word].any())  # a zero vector has no neighbors

    shuffled_rows = np.random.default_rng(seed).permutation(len(after))
    shuffled_words = map(after.vocabulary.word_at, shuffled_rows)
    queries = list(itertools.islice(filter(is_valid_query, shuffled_words), sample))
    if not queries:
        raise SettingError("before and after have no word in common")
    preserved_count = total_count = 0
    for expected, actual in zip(
        before.neighbors(queries, topn), after.neighbors(queries, topn), strict=True
    ):
        preserved_count += len(dict(expected).keys() & dict(actual).keys())
        total_count += len(expected)
    return preserved_count / total_count if total_count else 1.0


def _reduce_dimensions(vectors: Vectors, dimensions: int) -> Vectors:
    svd = compute_truncated_svd(vectors.matrix, dimensions, center=True)
    return vectors.replace(
        matrix=as_readonly(svd.transform(vectors.matrix)),
        subwords=None,
        extra_metadata={"reduced_from": vectors.dimensions},
        is_normalized=False,
        basis_changed=True,
    )
