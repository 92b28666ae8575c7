"""Construction of the partitions for a selection of documents, in any order and with repeats."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.corpus.partitions import (
    CorpusPartition,
    LayoutBlockStats,
    TokenBlock,
    TokenBlockStats,
    filter_blocks,
    make_partition_blocks,
    split_rows_by_cost,
)
from wordvane.corpus.string_columns import (
    StringBlockStats,
    TakePlan,
    make_string_block,
    read_string_block,
)
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.tokenization.arrow_arrays import get_string_buffers, make_string_array
from wordvane.tokenization.token_batch import PHRASE_JOINER
from wordvane.utils.arrays import compute_offsets
from wordvane.vectors.config import TokenizerConfig
from wordvane.vectors.vocabulary import Vocabulary

_PARTITION_BYTES = 1 << 23
_OVERHEAD_BYTES_PER_SENTENCE = 48
_BYTES_PER_ID = 4


class _SentenceIndex(NamedTuple):
    """The document id and the size in bytes of each sentence."""

    document_ids: NDArray[np.int64]
    sizes: NDArray[np.int64]


class _PartitionPlan(NamedTuple):
    """The sentences of one new partition, and their document ids in the selection."""

    sentences: TakePlan
    document_ids: NDArray[np.int64]


def select_partitions(
    partitions: Sequence[CorpusPartition], document_indices: NDArray[np.int64], executor: Executor
) -> list[CorpusPartition]:
    """Copy the sentences of the documents at `document_indices` into new partitions."""
    sentence_counts = [partition.layout.metadata.sentence_count for partition in partitions]
    max_partition_bytes = max(
        partition.ids.nbytes + (partition.text.nbytes if partition.text else 0)
        for partition in partitions
    )
    executor.reserve_memory(
        "selecting documents",
        fixed_bytes=_OVERHEAD_BYTES_PER_SENTENCE * (sum(sentence_counts) + len(document_indices)),
        per_worker_bytes=6 * _PARTITION_BYTES + max_partition_bytes,
    )
    rows, selected = _find_sentences(partitions, document_indices, executor)

    def make_task(row_slice: slice) -> list[_PartitionPlan | Block[Any]]:
        take_plan = TakePlan(sentence_counts, rows[row_slice])
        blocks = (block for index in take_plan.block_indices for block in partitions[index].blocks)
        plan = _PartitionPlan(sentences=take_plan, document_ids=selected.document_ids[row_slice])
        return [plan, *blocks]

    tasks = map(make_task, split_rows_by_cost(selected.sizes, _PARTITION_BYTES))
    has_text = partitions[0].text is not None
    results = executor.map_to_blocks(_build_partition, tasks, has_text)
    return [CorpusPartition.from_blocks(blocks) for blocks in results]


def count_word_ids(block: TokenBlock, vocabulary_size: int) -> NDArray[np.int64]:
    """Return the frequency of each word in `block`, of shape (vocabulary_size,)."""
    [ids] = block.load_arrays()
    return np.bincount(ids + 1, minlength=vocabulary_size + 1)[1:]


def drop_unused_phrases(config: TokenizerConfig, vocabulary: Vocabulary) -> TokenizerConfig:
    """Return `config` without the phrases that would reveal the text of excluded documents."""
    if not config.get("phrases"):
        return config
    assert vocabulary.counts is not None
    used_words = set(itertools.compress(vocabulary.words, vocabulary.counts))
    passes = []
    # A later pass may join the phrases of an earlier one, which are then needed too.
    for pairs in reversed(config["phrases"]):
        used_pairs = [pair for pair in pairs if PHRASE_JOINER.join(pair) in used_words]
        used_words.update(*used_pairs)
        passes.append(used_pairs)
    return config | {"phrases": passes[::-1]}


def _find_sentences(
    partitions: Sequence[CorpusPartition], document_indices: NDArray[np.int64], executor: Executor
) -> tuple[NDArray[np.int64], _SentenceIndex]:
    """Return the selected sentences' rows in the corpus, and their new document ids and sizes."""
    tasks = [
        [block for block in (partition.layout, partition.text) if block is not None]
        for partition in partitions
    ]
    indexes = list(executor.map(_index_sentences, tasks))
    document_ids = np.concatenate(
        [
            index.document_ids + partition.document_offset
            for index, partition in zip(indexes, partitions, strict=True)
        ]
    )
    first_rows = document_ids.searchsorted(document_indices)
    row_counts = document_ids.searchsorted(document_indices, "right") - first_rows
    row_shifts = np.repeat(first_rows - compute_offsets(row_counts)[:-1], row_counts)
    rows = row_shifts + np.arange(row_counts.sum())
    return rows, _SentenceIndex(
        document_ids=np.repeat(np.arange(len(document_indices)), row_counts),
        sizes=np.concatenate([index.sizes for index in indexes])[rows],
    )


def _index_sentences(blocks: Sequence[Block[Any]]) -> _SentenceIndex:
    [layout] = filter_blocks(blocks, LayoutBlockStats)
    offsets, document_ids = layout.load_arrays()
    sizes = _BYTES_PER_ID * np.diff(offsets) + _OVERHEAD_BYTES_PER_SENTENCE
    for text in filter_blocks(blocks, StringBlockStats):
        _, text_offsets = text.load_arrays()
        sizes += np.diff(text_offsets)
    return _SentenceIndex(document_ids=document_ids, sizes=sizes)


def _build_partition(task: list[Any], has_text: bool) -> Iterator[Block[Any]]:
    plan: _PartitionPlan
    plan, *blocks = task
    sources = zip(
        filter_blocks(blocks, TokenBlockStats), filter_blocks(blocks, LayoutBlockStats), strict=True
    )
    id_strings = (_view_as_strings(CorpusPartition(ids, layout)) for ids, layout in sources)
    data, byte_offsets = get_string_buffers(plan.sentences.take(id_strings))
    yield from make_partition_blocks(
        data.view(np.int32), byte_offsets // _BYTES_PER_ID, plan.document_ids
    )
    if has_text:
        texts = map(read_string_block, filter_blocks(blocks, StringBlockStats))
        yield make_string_block(plan.sentences.take(texts))


def _view_as_strings(partition: CorpusPartition) -> pa.Array:
    """View the ids of each sentence as one binary string, which Arrow copies in a single step."""
    sentences = partition.load_sentences()
    return make_string_array(sentences.ids, _BYTES_PER_ID * sentences.offsets)
