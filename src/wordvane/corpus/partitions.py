"""The partitions of a corpus, and the blocks of which they consist.

An executor's tasks and results are flat lists of blocks, so that Dask can track each block. The
type of a block's metadata identifies its role in such a list.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.string_columns import StringBlock, StringBlockStats
from wordvane.execution.blocks import Block

SENTENCE_SEPARATOR_ID = -1


class TokenBlockStats(NamedTuple):
    """The metadata of a block with one int32 array: word ids and sentence separators."""

    id_count: int
    separator_count: int
    starts_with_separator: bool
    ends_mid_sentence: bool

    @classmethod
    def from_ids(cls, ids: NDArray[np.int32]) -> TokenBlockStats:
        """Summarize an array of ids."""
        is_separator = ids == SENTENCE_SEPARATOR_ID
        return cls(
            id_count=len(ids),
            separator_count=int(np.count_nonzero(is_separator)),
            starts_with_separator=bool(is_separator[:1].any()),
            ends_mid_sentence=not is_separator[-1:].any(),
        )


class LayoutBlockStats(NamedTuple):
    """The metadata of a block with two int64 arrays: sentence offsets and document ids."""

    sentence_count: int


type TokenBlock = Block[TokenBlockStats]
type LayoutBlock = Block[LayoutBlockStats]


class SentenceBatch(NamedTuple):
    """The sentences of one partition, in memory.

    Sentence i is `ids[offsets[i]:offsets[i + 1]]`, including its separator. It may be empty if all
    its words were dropped. A very long sentence is split in several, and the last has the
    separator.

    Attributes:
        ids: Word ids and separators, of shape (id_count,).
        offsets: The start of each sentence in `ids`, of shape (sentence_count + 1,).
        document_ids: The document of each sentence, of shape (sentence_count,).
        start_position: The position of `ids[0]` in the corpus.
    """

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    document_ids: NDArray[np.int64]
    start_position: int

    def get_token_document_ids(self) -> NDArray[np.int64]:
        """Return the document id of each entry of `ids`."""
        return np.repeat(self.document_ids, np.diff(self.offsets))


class CorpusPartition(NamedTuple):
    """A range of consecutive sentences of a corpus.

    Attributes:
        ids: The word ids, with a separator after each sentence.
        layout: The offset and the document id of each sentence.
        text: The original text of each sentence, or None if it was not kept.
        document_offset: The number to add to the document ids in `layout`.
    """

    ids: TokenBlock
    layout: LayoutBlock
    text: StringBlock | None = None
    document_offset: int = 0

    @classmethod
    def from_blocks(cls, blocks: Sequence[Block[Any]], document_offset: int = 0) -> CorpusPartition:
        """Assemble a partition from its `blocks`, in any order."""
        [ids] = filter_blocks(blocks, TokenBlockStats)
        [layout] = filter_blocks(blocks, LayoutBlockStats)
        text = next(iter(filter_blocks(blocks, StringBlockStats)), None)
        return cls(ids=ids, layout=layout, text=text, document_offset=document_offset)

    @property
    def blocks(self) -> list[Block[Any]]:
        """The blocks, as a list that an executor accepts as a task."""
        return [block for block in (self.ids, self.layout, self.text) if block is not None]

    def load_sentences(self, start_position: int = 0) -> SentenceBatch:
        """Load the ids and the layout. `start_position` is the partition's offset in the corpus."""
        [ids] = self.ids.load_arrays()
        offsets, document_ids = self.layout.load_arrays()
        return SentenceBatch(
            ids=ids,
            offsets=offsets - offsets[0],
            document_ids=document_ids + np.int64(self.document_offset),
            start_position=start_position,
        )


def filter_blocks[M](blocks: Iterable[Block[Any]], metadata_type: type[M]) -> list[Block[M]]:
    """Return the blocks whose metadata is an instance of `metadata_type`, in order."""
    return [block for block in blocks if isinstance(block.metadata, metadata_type)]


def make_partition_blocks(
    ids: NDArray[np.int32], offsets: NDArray[np.int64], document_ids: NDArray[np.int64]
) -> tuple[TokenBlock, LayoutBlock]:
    """Create the token and layout blocks of a partition, collapsing consecutive separators."""
    is_separator = ids == SENTENCE_SEPARATOR_ID
    repeated = np.flatnonzero(is_separator[1:] & is_separator[:-1]) + 1
    if len(repeated):
        ids = np.delete(ids, repeated)
    layout = Block(
        offsets - repeated.searchsorted(offsets),
        document_ids,
        metadata=LayoutBlockStats(sentence_count=len(document_ids)),
    )
    return Block(ids, metadata=TokenBlockStats.from_ids(ids)), layout


def count_redundant_separators(token_blocks: Sequence[TokenBlock]) -> list[int]:
    """Return the number of leading sentence separators to skip in each block (0 or 1).

    A leading separator is redundant unless the previous non-empty block ends mid-sentence.
    Skipping it makes the token stream independent of the shard boundaries.
    """
    skip_counts = []
    sentence_is_open = False
    for block in token_blocks:
        stats = block.metadata
        skip_counts.append(int(stats.starts_with_separator and not sentence_is_open))
        if stats.id_count > 0:
            sentence_is_open = stats.ends_mid_sentence
    return skip_counts


def split_rows_by_cost(costs: NDArray[np.integer], limit: int) -> list[slice]:
    """Split rows into one or more consecutive slices whose `costs` each sum to about `limit`."""
    cumulative_costs = np.cumsum(costs, dtype=np.int64)
    split_indices = np.searchsorted(cumulative_costs, np.arange(limit, costs.sum(), limit), "right")
    bounds = sorted({0, *split_indices.tolist(), len(costs)})
    return [slice(start, stop) for start, stop in itertools.pairwise(bounds)] or [slice(0, 0)]
