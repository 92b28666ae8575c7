"""The independent sampling units (clusters) of an analysis."""

from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.duplicates import DEFAULT_THRESHOLD
from wordvane.corpus.membership import Membership
from wordvane.corpus.shingles import Fingerprints, fingerprint_documents
from wordvane.corpus_analysis.repeated_passages import PassageWeigher
from wordvane.execution.executor import Executor
from wordvane.utils.progress import log_info

# The field of the sampling units, None to detect it, or False to use the documents.
Cluster = str | Literal[False] | None

# Shorter documents, such as survey answers, can be identical by chance.
_MIN_DUPLICATE_TOKENS = 10

_fingerprint_cache: WeakKeyDictionary[Corpus, Fingerprints] = WeakKeyDictionary()


def assign_sampling_units(
    corpus: Corpus, cluster: str | None, included_mask: NDArray[np.bool_], executor: Executor
) -> PassageWeigher:
    """Assign each included document to a sampling unit.

    Args:
        corpus: The corpus.
        cluster: The field that defines the units, or None. A document without a value for it forms
            a unit with its near-duplicates.
        included_mask: The documents to consider.
        executor: The executor for passes over the corpus.
    """
    if corpus not in _fingerprint_cache:
        _fingerprint_cache[corpus] = fingerprint_documents(corpus, DEFAULT_THRESHOLD, executor)
    fingerprints = _fingerprint_cache[corpus]
    can_repeat = fingerprints.token_counts >= _MIN_DUPLICATE_TOKENS
    keys = np.where(can_repeat, fingerprints.original_ids, np.arange(len(can_repeat)))
    while (keys[keys] != keys).any():
        keys = keys[keys]
    if cluster is not None:
        field = corpus.documents.get_field(cluster)
        codes = _merge_overlapping_values(field.membership, included_mask)
        keys = np.where(codes >= 0, codes, keys + len(field.labels))
    cluster_ids = np.full(len(keys), -1)
    distinct_keys, cluster_ids[included_mask] = np.unique(keys[included_mask], return_inverse=True)
    if cluster is None and (duplicate_count := included_mask.sum() - len(distinct_keys)):
        log_info(f"{duplicate_count:,} duplicate document(s) are clustered with their originals.")

    cluster_hashes = np.zeros(len(distinct_keys), np.uint64)
    np.add.at(
        cluster_hashes, cluster_ids[included_mask], fingerprints.content_hashes[included_mask]
    )
    clusters_by_rank = np.argsort(cluster_hashes, kind="stable")
    return PassageWeigher(
        cluster_ids=cluster_ids,
        can_repeat=can_repeat & included_mask,
        cluster_ranks=np.argsort(clusters_by_rank),
        clusters_by_rank=clusters_by_rank,
    )


def _merge_overlapping_values(
    membership: Membership, included_mask: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Code each document's value. Values that share a document, like coauthors, get one code."""
    codes = membership.first_group_ids
    if not membership.is_overlapping:
        return codes
    from scipy.sparse.csgraph import connected_components

    matrix = membership.to_matrix()[np.flatnonzero(included_mask)]
    _, component_ids = connected_components(matrix.T @ matrix, directed=False)
    return np.where(codes >= 0, component_ids[codes], -1)
