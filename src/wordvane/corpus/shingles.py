"""The similarity of documents' sets of shingles (n-grams), with MinHash to find candidate pairs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.passages import mix_hash
from wordvane.execution.executor import Executor
from wordvane.utils.arrays import as_readonly, compute_offsets, sort_distinct
from wordvane.utils.jit import kernel

_SHINGLE_LENGTH = 5
_SIGNATURE_LENGTH = 32
_MIN_RECALL = 0.99
# A document is compared with the first of its bucket and with this many before it, which keeps
# the work linear when thousands of documents share boilerplate.
_MAX_BUCKET_NEIGHBORS = 8
_BYTES_PER_DOCUMENT = 4 * _SIGNATURE_LENGTH + 96


class Fingerprints(NamedTuple):
    """A summary of each document's text.

    Attributes:
        token_counts: Of shape (document_count,).
        content_hashes: Equal for documents with the same tokens, of shape (document_count,).
        original_ids: The first earlier document that is similar enough, or the document itself.
        similarities: The Jaccard similarity with that document.
    """

    token_counts: NDArray[np.int64]
    content_hashes: NDArray[np.uint64]
    original_ids: NDArray[np.int64]
    similarities: NDArray[np.float64]


def fingerprint_documents(corpus: Corpus, threshold: float, executor: Executor) -> Fingerprints:
    """Hash each document, and match it with an earlier one of at least `threshold` similarity."""
    document_count = len(corpus.documents)
    executor.reserve_memory("finding duplicates", document_count * _BYTES_PER_DOCUMENT)
    token_counts = np.zeros(document_count, np.int64)
    content_hashes = np.zeros(document_count, np.uint64)
    signatures = np.full((document_count, _SIGNATURE_LENGTH), np.iinfo(np.uint32).max, np.uint32)
    multipliers = np.random.default_rng(0).integers(1 << 32, size=_SIGNATURE_LENGTH, dtype="u4") | 1
    for shingles, document_ids in _iter_shingles(corpus):
        _update_signatures(
            shingles, document_ids, multipliers, signatures, content_hashes, token_counts
        )

    original_ids, similarities = np.arange(document_count), np.ones(document_count)
    nonempty_ids = np.flatnonzero(token_counts)
    _, first_indices, inverse = np.unique(
        content_hashes[nonempty_ids], return_index=True, return_inverse=True
    )
    original_ids[nonempty_ids] = nonempty_ids[first_indices][inverse]
    pairs = _find_candidate_pairs(signatures, np.sort(nonempty_ids[first_indices]), threshold)
    pair_similarities = _measure_pairs(corpus, pairs, token_counts, executor)
    matches = np.flatnonzero(pair_similarities >= threshold)
    duplicate_ids, first_matches = np.unique(pairs[matches, 0], return_index=True)
    original_ids[duplicate_ids] = pairs[matches[first_matches], 1]
    similarities[duplicate_ids] = pair_similarities[matches[first_matches]]
    return Fingerprints(token_counts, content_hashes, original_ids, similarities)


def _iter_shingles(corpus: Corpus) -> Iterator[tuple[NDArray[np.uint64], NDArray[np.int64]]]:
    """Yield the hash of the shingle that ends at each token, and its document."""
    recent_ids, current_document = np.zeros(_SHINGLE_LENGTH, np.int64), np.array([-1])
    for batch in corpus.iter_sentence_batches():
        ids, document_ids = as_readonly(batch.ids), batch.get_token_document_ids()
        yield _hash_shingles(ids, document_ids, recent_ids, current_document)


def _find_candidate_pairs(
    signatures: NDArray[np.uint32], document_ids: NDArray[np.int64], threshold: float
) -> NDArray[np.int64]:
    """Return the sorted (later, earlier) pairs whose signatures agree in a band, and overall."""
    band_width = max(
        (
            width
            for width in range(1, _SIGNATURE_LENGTH // 4 + 1)
            if (1 - threshold**width) ** (_SIGNATURE_LENGTH // width) < 1 - _MIN_RECALL
        ),
        default=1,
    )
    standard_error = math.sqrt(threshold * (1 - threshold) / _SIGNATURE_LENGTH)
    min_agreement = int((threshold - 3 * standard_error) * _SIGNATURE_LENGTH)
    pair_keys = np.zeros(0, np.int64)
    for start in range(0, _SIGNATURE_LENGTH - band_width + 1, band_width):
        keys = _make_bucket_keys(signatures, document_ids, start, start + band_width)
        keys.sort()
        pair_keys = sort_distinct(
            np.concatenate([pair_keys, _pair_within_buckets(keys, signatures, min_agreement)])
        )
    return np.column_stack(np.divmod(pair_keys, len(signatures)))


def _measure_pairs(
    corpus: Corpus, pairs: NDArray[np.int64], token_counts: NDArray[np.int64], executor: Executor
) -> NDArray[np.float64]:
    """Compute the exact Jaccard similarity of each pair of documents."""
    if not len(pairs):
        return np.zeros(0)
    is_needed = np.zeros(len(token_counts), bool)
    is_needed[pairs] = True
    offsets = compute_offsets(token_counts * is_needed)
    executor.reserve_memory("comparing similar documents", 4 * int(offsets[-1]))
    shingles, filled_count = np.empty(offsets[-1], np.uint32), 0
    for hashes, document_ids in _iter_shingles(corpus):
        needed = hashes[is_needed[document_ids]]
        shingles[filled_count : filled_count + len(needed)] = needed
        filled_count += len(needed)
    for document in np.flatnonzero(is_needed).tolist():
        shingles[offsets[document] : offsets[document + 1]].sort()
    return _compute_jaccard(shingles, offsets, pairs)


@kernel
def _hash_shingles(
    ids: NDArray[np.int32],
    document_ids: NDArray[np.int64],
    recent_ids: NDArray[np.int64],
    current_document: NDArray[np.int64],
) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Hash shingles across sentence ends. The last two arguments carry over between batches."""
    hashes, owners, count = np.empty(len(ids), np.uint64), np.empty(len(ids), np.int64), 0
    for index in range(len(ids)):
        if ids[index] < 0:
            continue
        if document_ids[index] != current_document[0]:
            current_document[0] = document_ids[index]
            for slot in range(_SHINGLE_LENGTH):
                recent_ids[slot] = -1
        state = mix_hash(np.uint64(1 << 40), ids[index])
        for slot in range(_SHINGLE_LENGTH - 1):
            recent_ids[slot] = recent_ids[slot + 1]
            state = mix_hash(state, recent_ids[slot])
        recent_ids[_SHINGLE_LENGTH - 1] = ids[index]
        hashes[count], owners[count] = state, document_ids[index]
        count += 1
    return hashes[:count], owners[:count]


@kernel
def _update_signatures(
    shingles: NDArray[np.uint64],
    document_ids: NDArray[np.int64],
    multipliers: NDArray[np.uint32],
    signatures: NDArray[np.uint32],
    content_hashes: NDArray[np.uint64],
    token_counts: NDArray[np.int64],
) -> None:
    for index in range(len(shingles)):
        document, shingle = document_ids[index], np.uint32(shingles[index])
        content_hashes[document] += shingles[index]
        token_counts[document] += 1
        signature = signatures[document]
        for slot in range(len(multipliers)):
            signature[slot] = min(signature[slot], np.uint32(shingle * multipliers[slot]))


@kernel
def _make_bucket_keys(
    signatures: NDArray[np.uint32], document_ids: NDArray[np.int64], start: int, stop: int
) -> NDArray[np.int64]:
    """Return keys with the hash of a band in the high 31 bits, and the document in the low 32."""
    keys = np.empty(len(document_ids), np.int64)
    for index, document in enumerate(document_ids):
        state = np.uint64(0)
        for slot in range(start, stop):
            state = mix_hash(state, signatures[document, slot])
        keys[index] = np.int64(state >> np.uint64(33)) << 32 | document
    return keys


@kernel
def _pair_within_buckets(
    keys: NDArray[np.int64], signatures: NDArray[np.uint32], min_agreement: int
) -> NDArray[np.int64]:
    pair_keys, bucket_start = [], 0
    for index in range(1, len(keys)):
        if keys[index] >> 32 != keys[bucket_start] >> 32:
            bucket_start = index
        first = max(bucket_start, index - _MAX_BUCKET_NEIGHBORS - 1)
        for other in range(first, index):
            later = keys[index] & 0xFFFFFFFF
            earlier = keys[bucket_start if other == first else other] & 0xFFFFFFFF
            agreement = 0
            for slot in range(_SIGNATURE_LENGTH):
                agreement += signatures[later, slot] == signatures[earlier, slot]
            if agreement >= min_agreement:
                pair_keys.append(later * len(signatures) + earlier)
    return np.array(pair_keys)


@kernel
def _compute_jaccard(
    shingles: NDArray[np.uint32], offsets: NDArray[np.int64], pairs: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Compare the sorted shingles of each pair. A shingle that recurs counts each time."""
    similarities = np.empty(len(pairs))
    for row in range(len(pairs)):
        left = shingles[offsets[pairs[row, 0]] : offsets[pairs[row, 0] + 1]]
        right = shingles[offsets[pairs[row, 1]] : offsets[pairs[row, 1] + 1]]
        left_index = right_index = shared_count = 0
        while left_index < len(left) and right_index < len(right):
            left_value, right_value = left[left_index], right[right_index]
            shared_count += left_value == right_value
            left_index += left_value <= right_value
            right_index += right_value <= left_value
        similarities[row] = shared_count / (len(left) + len(right) - shared_count)
    return similarities
