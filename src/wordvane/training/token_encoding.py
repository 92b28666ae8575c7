"""Conversion of sentences to the row indices of an existing model."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID
from wordvane.tokenization.arrow_arrays import to_arrow, to_numpy
from wordvane.utils.arrays import compute_offsets

_TOKENS_PER_BATCH = 1 << 18

# Token ids, and the offset of each sentence in them.
type _IdBatch = tuple[NDArray[np.int32], list[int]]


class EncodedSentences(NamedTuple):
    """Consecutive sentences, without their out-of-vocabulary tokens.

    Attributes:
        ids: The row of each token.
        offsets: Sentence i is `ids[offsets[i]:offsets[i + 1]]`.
        raw_token_count: The number of tokens, including the out-of-vocabulary ones.
    """

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    raw_token_count: int

    @property
    def sentence_count(self) -> int:
        """The number of sentences, including empty ones."""
        return len(self.offsets) - 1

    def get_sentence_ids(self) -> NDArray[np.int64]:
        """Return the index of each token's sentence."""
        return np.repeat(np.arange(self.sentence_count), np.diff(self.offsets))

    def shuffle_tokens(self, rng: np.random.Generator) -> EncodedSentences:
        """Permute the tokens within each sentence."""
        sort_keys = self.get_sentence_ids() + rng.random(len(self.ids))
        return self._replace(ids=self.ids[sort_keys.argsort()])

    def insert_separators(self) -> NDArray[np.int32]:
        """Return the ids with a separator after each sentence."""
        return np.insert(self.ids, self.offsets[1:], SENTENCE_SEPARATOR_ID)


class IndexedSentences[K: Hashable]:
    """Sentences with an id for each distinct token, so that one pass both counts and encodes them.

    Attributes:
        token_counts: The frequency of each token, in order of first occurrence.
    """

    def __init__(self, sentences: Sequence[Iterable[K]]) -> None:
        try:
            tokens, self._batches = _index_strings(sentences)
        except TypeError, ValueError:  # a token is not a string that Arrow can split off
            tokens, self._batches = _index_hashables(sentences)
        counts = np.zeros(len(tokens), np.int64)
        for ids, _ in self._batches:
            np.add.at(counts, ids, 1)
        self.token_counts: dict[K, int] = dict(zip(tokens, counts.tolist(), strict=True))

    def encode(self, row_by_token: Mapping[K, int]) -> Iterator[EncodedSentences]:
        """Yield the same batches as `encode_sentences`."""
        rows = _look_up_rows(self.token_counts, len(self.token_counts), row_by_token)
        for ids, offsets in self._batches:
            yield _drop_unknown_tokens(rows[ids], offsets)


def encode_sentences[K: Hashable](
    sentences: Iterable[Iterable[K]], row_by_token: Mapping[K, int]
) -> Iterator[EncodedSentences]:
    """Look up the tokens of `sentences` in batches. A token may be any hashable value."""
    for tokens, offsets in _batch_tokens(sentences):
        yield _drop_unknown_tokens(_look_up_rows(tokens, offsets[-1], row_by_token), offsets)


def _index_strings(sentences: Iterable[Iterable[Any]]) -> tuple[list[Any], list[_IdBatch]]:
    """Return the result of `_index_hashables`, in under half the time."""
    chunks, batch_offsets = [], []
    for tokens, offsets in _batch_tokens(sentences):
        chunks.append(pc.split_pattern(to_arrow(["\0".join(tokens)]), "\0").flatten())
        if len(chunks[-1]) != offsets[-1]:
            raise ValueError("a token contains NUL, or the batch has no tokens")
        batch_offsets.append(offsets)
    encoded = pc.dictionary_encode(pa.chunked_array(chunks)).chunks
    ids = [to_numpy(chunk.indices) for chunk in encoded]
    return encoded[-1].dictionary.to_pylist(), list(zip(ids, batch_offsets, strict=True))


def _index_hashables[K: Hashable](
    sentences: Iterable[Iterable[K]],
) -> tuple[list[K], list[_IdBatch]]:
    """Return the distinct tokens in order of first occurrence, and batches of their indices."""
    id_by_token: dict[K, int] = defaultdict(itertools.count().__next__)
    batches = [
        (np.fromiter(map(id_by_token.__getitem__, tokens), np.int32, offsets[-1]), offsets)
        for tokens, offsets in _batch_tokens(sentences)
    ]
    return list(id_by_token), batches


def _batch_tokens[K](sentences: Iterable[Iterable[K]]) -> Iterator[tuple[Iterator[K], list[int]]]:
    """Yield the tokens of consecutive sentences, with the offset of each sentence."""
    batch: list[Sequence[K]] = []
    offsets = [0]
    for sentence in sentences:
        # A generator may refill one list for each sentence, so that is copied.
        batch.append(
            sentence if isinstance(sentences, list) and type(sentence) is list else [*sentence]
        )
        offsets.append(offsets[-1] + len(batch[-1]))
        if offsets[-1] >= _TOKENS_PER_BATCH:
            yield itertools.chain.from_iterable(batch), offsets
            batch, offsets = [], [0]
    if batch:
        yield itertools.chain.from_iterable(batch), offsets


def _look_up_rows[K: Hashable](
    tokens: Iterable[K], token_count: int, row_by_token: Mapping[K, int]
) -> NDArray[np.int32]:
    return np.fromiter(map(row_by_token.get, tokens, itertools.repeat(-1)), np.int32, token_count)


def _drop_unknown_tokens(rows: NDArray[np.int32], offsets: list[int]) -> EncodedSentences:
    is_known = rows >= 0
    return EncodedSentences(
        ids=rows[is_known], offsets=compute_offsets(is_known)[offsets], raw_token_count=len(rows)
    )
