"""Detect the field whose documents are not independent, such as a speaker or a source document."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import DocumentGroups
from wordvane.corpus.partitions import SentenceBatch
from wordvane.exceptions import SettingError
from wordvane.execution.executor import Executor
from wordvane.numerics.dense import normalize_rows
from wordvane.utils.arrays import compute_offsets, sort_distinct

# A field is nested although a few of its values span groups, as when a speaker changes party.
_MIN_NESTED_FRACTION = 0.8
_MIN_SHARED_FRACTION = 0.05
# Without groups to be nested in, a field with fewer equally large values is a covariate, such as a
# party or a category, rather than a unit.
_MIN_UNGROUPED_UNITS = 8
# A field that only renames the values of `by` is a unit if there are this many.
_MIN_SYNONYM_UNITS = 20
_MAX_SAMPLE_SIZE = 4000
_MAX_DOCUMENTS_PER_VALUE = 50
_FEATURE_COUNT = 512
_PERMUTATION_COUNT = 40
_MIN_Z_SCORE = 3


class _Candidate(NamedTuple):
    """A field, with each document's index among its values, or -1."""

    name: str
    codes: NDArray[np.int64]
    value_count: int


def detect_cluster_field(
    corpus: Corpus,
    by: str | None,
    groups: DocumentGroups,
    executor: Executor,
    *,
    is_continuous: bool,
) -> str | None:
    """Find the coarsest field that is nested in `by`, and whose documents resemble each other.

    Args:
        corpus: The corpus.
        by: The field of interest, or None if there is none.
        groups: Its groups.
        executor: The executor for passes over the corpus.
        is_continuous: Whether `by` is fitted as a line, so that its own values can be the units.
    """
    included_mask, group_ids = groups.included_mask, groups.first_group_ids
    by_name, by_codes = None, group_ids
    if by is not None:
        by_name, by_codes = corpus.documents.get_field(by).name, _encode_cells(corpus, by)
    candidates = []
    for name, field_type in corpus.documents.field_types.items():
        if field_type == "categories" or (name == by_name and not is_continuous):
            continue
        try:
            field = corpus.documents.get_field(name)
        except SettingError:  # an ambiguous date, which the user did not ask for
            continue
        # Indexing the labels of a field of identifiers would take longer than the analysis.
        min_shared_count = _MIN_SHARED_FRACTION * np.count_nonzero(included_mask)
        if field_type == "text" and field.count_repeated_cells() < min_shared_count:
            continue
        codes = np.where(included_mask, field.membership.first_group_ids, -1)
        sizes = np.bincount(codes[codes >= 0])
        value_count = int(np.count_nonzero(sizes))
        if value_count <= len(groups.labels) or not _is_nested(codes, by_codes, group_ids):
            continue
        min_unit_count = 0
        if by is None:
            min_unit_count = _MIN_UNGROUPED_UNITS
        elif _count_pairs(codes, by_codes) == len(sort_distinct(by_codes[codes >= 0])):
            min_unit_count = _MIN_SYNONYM_UNITS
        if sizes.sum() ** 2 >= min_unit_count * (sizes**2).sum():
            candidates.append(_Candidate(name, codes, value_count))
    for candidate in sorted(candidates, key=lambda item: (item.value_count, item.name == by_name)):
        if _measure_resemblance(corpus, candidate.codes, group_ids, executor) > _MIN_Z_SCORE:
            return candidate.name
    return None


def _encode_cells(corpus: Corpus, name: str) -> NDArray[np.int64]:
    """Give equal codes to the documents that have the same value, or the same set of values."""
    membership = corpus.documents.get_field(name).membership
    if not membership.is_overlapping:
        return membership.first_group_ids
    matrix = membership.to_matrix()
    hashes = matrix @ np.random.default_rng(0).integers(1 << 40, size=matrix.shape[1])
    return np.unique(hashes, return_inverse=True)[1]


def _count_pairs(codes: NDArray[np.int64], by_codes: NDArray[np.int64]) -> int:
    """Count the combinations of a field and `by`. It equals `by`'s count if they are synonyms."""
    return len(sort_distinct((codes * len(codes) + by_codes)[codes >= 0]))


def _is_nested(
    codes: NDArray[np.int64], by_codes: NDArray[np.int64], group_ids: NDArray[np.int64]
) -> bool:
    """Return whether `by` is constant within the values that several documents share."""
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.bincount(codes[rows])[codes[rows]] > 1]
    if len(rows) < max(2, _MIN_SHARED_FRACTION * np.count_nonzero(group_ids >= 0)):
        return False
    representatives = np.zeros(codes.max() + 1, np.int64)
    representatives[codes[rows]] = by_codes[rows]
    mismatch_counts = np.bincount(codes[rows], by_codes[rows] != representatives[codes[rows]])
    is_pure = mismatch_counts[codes[rows]] == 0
    # Groups count equally, since a value can lie within one dominant group by chance.
    group_sizes = np.bincount(group_ids[rows])
    pure_fractions = np.bincount(group_ids[rows], is_pure)[group_sizes > 0]
    pure_fractions /= group_sizes[group_sizes > 0]
    return bool(pure_fractions.mean() >= _MIN_NESTED_FRACTION)


def _measure_resemblance(
    corpus: Corpus, codes: NDArray[np.int64], group_ids: NDArray[np.int64], executor: Executor
) -> float:
    """Compute the z-score of the similarity within values, against shuffles within each group."""
    rng = np.random.default_rng(0)
    document_ids = _sample_documents(codes, rng)
    strata = group_ids[document_ids]
    _, value_ids = np.unique(codes[document_ids], return_inverse=True)
    if len(sort_distinct(value_ids * len(codes) + strata)) == len(sort_distinct(strata)):
        return 0
    features = _embed_documents(corpus, document_ids, executor)
    stratum_order = np.argsort(strata, kind="stable")
    features, value_ids, strata = (
        features[stratum_order],
        value_ids[stratum_order],
        strata[stratum_order],
    )
    for stratum_features in np.split(features, np.flatnonzero(np.diff(strata)) + 1):
        stratum_features -= stratum_features.mean(axis=0)
    weights = (np.bincount(value_ids) ** -0.5).astype(np.float32)[value_ids]

    def sum_between_squares(columns: NDArray[np.int64]) -> float:
        sums = csr_array((weights, (value_ids, columns))) @ features
        return float(np.square(sums).sum(dtype=np.float64))

    null_values = [
        sum_between_squares(np.argsort(strata + rng.random(len(strata))))
        for _ in range(_PERMUTATION_COUNT)
    ]
    excess = sum_between_squares(np.arange(len(strata))) - np.mean(null_values)
    return float(excess / (np.std(null_values) + 1e-4))


def _sample_documents(codes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
    """Sample values at random, and a limited number of the documents of each."""
    rows = rng.permutation(np.flatnonzero(codes >= 0))
    sizes = np.bincount(codes[rows])
    # Values with one document come last, since they only add to the null distribution.
    priorities = np.argsort(np.argsort(rng.random(len(sizes)) + (sizes < 2)))[codes[rows]]
    order = np.argsort(priorities, kind="stable")
    ranks = np.arange(len(rows)) - compute_offsets(np.bincount(priorities))[priorities[order]]
    return np.asarray(rows[order][ranks < _MAX_DOCUMENTS_PER_VALUE][:_MAX_SAMPLE_SIZE])


def _embed_documents(
    corpus: Corpus, document_ids: NDArray[np.int64], executor: Executor
) -> NDArray[np.float32]:
    """Compute unit-length hashed bags of words, in which frequent words have less weight."""
    rows = np.full(len(corpus.documents), -1)
    rows[document_ids] = np.arange(len(document_ids))
    rng, word_count = np.random.default_rng(0), len(corpus.vocabulary)
    columns = rng.permutation(word_count) % _FEATURE_COUNT
    weights = rng.choice([-1, 1], word_count) * np.log1p(
        corpus.tokens / np.maximum(corpus.word_counts, 1) / 100
    )
    shape = len(document_ids), _FEATURE_COUNT
    executor.reserve_memory("detecting the sampling unit", 40 * shape[0] * shape[1])

    def sum_features(batch: SentenceBatch) -> csr_array:
        token_rows = rows[batch.get_token_document_ids()]
        is_sampled = (token_rows >= 0) & (batch.ids >= 0)
        ids = batch.ids[is_sampled]
        return csr_array((weights[ids], (token_rows[is_sampled], columns[ids])), shape)

    features = sum(map(sum_features, corpus.iter_sentence_batches()), csr_array(shape))
    return normalize_rows(features.toarray().astype(np.float32))
