"""The feature vector of a text: TF-IDF of its n-grams, its text vector, and an intercept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.ngrams import CHARACTER_KIND, count_ngrams
from wordvane.classification.svm import SparseRows
from wordvane.text_embedding.encoder import TextEncoder
from wordvane.utils.arrays import as_readonly
from wordvane.utils.jit import kernel
from wordvane.utils.progress import suppress_reporting
from wordvane.vectors.vectors import Vectors

# These were chosen by cross-validation on the training sets of the benchmark.
_IDF_EXPONENT = 0.8
_CHARACTER_BLOCK_NORM = 0.8
_INTERCEPT_VALUE = 0.5

_IGNORED_BUCKET = -1
# The sublinear term frequency of the counts 1, 2, 3 and so on.
_TERM_WEIGHTS = (1 + np.log(np.arange(1, 65))).astype(np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureExtractor:
    """A mapping from texts to features. The columns are n-grams, dimensions, then the intercept.

    Attributes:
        bucket_count: The number of hash buckets, a power of two.
        buckets: The bucket of each n-gram column.
        document_frequencies: The number of training texts that have each n-gram column.
        document_count: The number of training texts.
        vectors: The word embeddings, if text vectors are features.
        vector_norm: The length to which text vectors are scaled.
    """

    bucket_count: int
    buckets: NDArray[np.int32]
    document_frequencies: NDArray[np.int32]
    document_count: int
    vectors: Vectors | None
    vector_norm: float

    @property
    def feature_count(self) -> int:
        """The number of columns."""
        return len(self.buckets) + (0 if self.vectors is None else self.vectors.dimensions) + 1

    def transform(self, texts: Sequence[str]) -> SparseRows:
        """Compute the features of `texts`. A row does not depend on the other texts."""
        counts = count_ngrams(texts, self.bucket_count)
        dense = np.full((len(texts), 1), _INTERCEPT_VALUE, np.float32)
        if self.vectors is not None:
            encoder = TextEncoder(self.vectors, "auto", unit_length=True)
            with suppress_reporting():  # a text without known words still has n-grams
                embeddings = encoder.encode(texts)
            dense = np.hstack([np.float32(self.vector_norm) * embeddings, dense])
        return SparseRows(*_build_rows(*counts, self._column_by_bucket, self._idf, dense))

    @cached_property
    def _column_by_bucket(self) -> NDArray[np.int32]:
        columns = np.full(self.bucket_count, _IGNORED_BUCKET, np.int32)
        columns[self.buckets] = np.arange(len(self.buckets))
        return as_readonly(columns)

    @cached_property
    def _idf(self) -> NDArray[np.float32]:
        """The weight of each n-gram column, then that of an n-gram without a column."""
        frequencies = np.append(self.document_frequencies, 1)
        idf = 1 + np.log((1 + self.document_count) / (1 + frequencies))
        return as_readonly((idf**_IDF_EXPONENT).astype(np.float32))


@kernel
def _build_rows(
    count_offsets: NDArray[np.int64],
    buckets: NDArray[np.int32],
    counts: NDArray[np.int32],
    column_by_bucket: NDArray[np.int32],
    idf: NDArray[np.float32],
    dense: NDArray[np.float32],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    """Weight the counts, normalize words and characters separately, and append `dense`.

    An n-gram without a column counts toward the norm. A new text is then scaled like a held-out
    one, which calibration requires, and an unfamiliar text gets scores close to the intercepts.
    """
    ngram_column_count = len(idf) - 1
    offsets = np.zeros(len(count_offsets), np.int64)
    columns = np.empty(len(buckets) + dense.size, np.int32)
    values = np.empty(len(columns), np.float32)
    end = 0
    for row in range(len(dense)):
        entries = slice(count_offsets[row], count_offsets[row + 1])
        row_buckets, row_counts = buckets[entries], counts[entries]
        row_columns, row_values = columns[end:], values[end:]
        # Separate loops without branches let cache misses overlap, and sums vectorize.
        for index in range(len(row_buckets)):
            row_columns[index] = column_by_bucket[row_buckets[index]]
        for index in range(len(row_buckets)):
            count = row_counts[index]
            is_tabulated = count <= len(_TERM_WEIGHTS)
            weight = _TERM_WEIGHTS[count - 1] if is_tabulated else np.float32(1 + np.log(count))
            row_values[index] = weight * idf[row_columns[index]]
        word_sum = character_sum = np.float32(0)
        for index in range(len(row_buckets)):
            is_character = row_buckets[index] & 1 == CHARACTER_KIND
            square = row_values[index] * row_values[index]
            character_sum += square if is_character else np.float32(0)
            word_sum += np.float32(0) if is_character else square
        word_scale = np.float32(1 / np.sqrt(word_sum))
        character_scale = np.float32(_CHARACTER_BLOCK_NORM / np.sqrt(character_sum))
        for index in range(len(row_buckets)):
            is_character = row_buckets[index] & 1 == CHARACTER_KIND
            row_values[index] *= character_scale if is_character else word_scale
        for index in range(len(row_buckets)):
            column = row_columns[index]
            columns[end], values[end] = column, row_values[index]
            end += column != _IGNORED_BUCKET
        for index in range(dense.shape[1]):
            columns[end], values[end] = ngram_column_count + index, dense[row, index]
            end += 1
        offsets[row + 1] = end
    return offsets, columns[:end], values[:end]
