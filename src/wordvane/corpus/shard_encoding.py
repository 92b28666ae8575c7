"""Tokenization of shards with local word ids, and their conversion to vocabulary ids."""

import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.documents import Documents
from wordvane.corpus.field_schema import FieldHint, merge_field_hints
from wordvane.corpus.missing_values import clear_missing_texts
from wordvane.corpus.partitions import (
    SENTENCE_SEPARATOR_ID,
    CorpusPartition,
    LayoutBlock,
    LayoutBlockStats,
    TokenBlock,
    TokenBlockStats,
    filter_blocks,
    make_partition_blocks,
)
from wordvane.corpus.sources.batches import ReadOptions, TextBatch
from wordvane.corpus.sources.line_unwrapping import split_sentences
from wordvane.corpus.sources.resolution import FileSource, TextSource
from wordvane.corpus.sources.sharding import Shard, iter_shards, read_shard
from wordvane.corpus.string_columns import (
    StringBlock,
    StringBlockStats,
    make_empty_strings,
    make_string_block,
)
from wordvane.corpus.word_counts import WordCountBlock, WordCounts, WordCountStats
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.tokenization.arrow_arrays import (
    find_indices,
    from_numpy,
    get_string_buffers,
    make_string_scalar,
)
from wordvane.tokenization.token_batch import TokenBatch
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.progress import track_progress, warn

MAX_TOKEN_BYTES = 1000
_DROPPED_ID = SENTENCE_SEPARATOR_ID - 1


class ShardStats(NamedTuple):
    """The metadata of a block with three arrays: local word ids, sentence offsets, document ids.

    Attributes:
        ends_mid_sentence: Whether the last sentence continues in the next shard.
        continues_document: Whether the first document began in the previous shard.
        document_count: The number of documents that begin in this shard.
        text_bytes: The size of the raw text.
        is_pretokenized: Whether the source gave token lists instead of strings.
        oversized_token_count: The number of tokens dropped for exceeding `MAX_TOKEN_BYTES`.
        field_hints: What the source declares about the fields.
        token_count: The number of remaining tokens.
        word_count: The size of the shard's own dictionary.
    """

    ends_mid_sentence: bool
    continues_document: bool
    document_count: int
    text_bytes: int
    is_pretokenized: bool
    oversized_token_count: int
    field_hints: Mapping[str, FieldHint]
    token_count: int = 0
    word_count: int = 0


class TokenizedShard(NamedTuple):
    """A shard of text whose ids refer to its own dictionary.

    Attributes:
        word_counts: The dictionary, with the frequency of each word.
        tokens: The word ids, sentence offsets and document ids.
        fields: The values of each field, for the documents that begin in the shard.
        text: The original text of each sentence, or None if it is not kept.
    """

    word_counts: WordCountBlock
    tokens: Block[ShardStats]
    fields: dict[str, StringBlock]
    text: StringBlock | None

    @classmethod
    def from_blocks(cls, blocks: Sequence[Block[Any]]) -> TokenizedShard:
        """Assemble a shard from its blocks, in any order."""
        [word_counts] = filter_blocks(blocks, WordCountStats)
        [tokens] = filter_blocks(blocks, ShardStats)
        fields, text = {}, None
        for block in filter_blocks(blocks, StringBlockStats):
            if block.metadata.field_name is None:
                text = block
            else:
                fields[block.metadata.field_name] = block
        return cls(word_counts=word_counts, tokens=tokens, fields=fields, text=text)

    @property
    def stats(self) -> ShardStats:
        """The summary of the shard."""
        return self.tokens.metadata


def tokenize_source(
    source: TextSource, read_options: ReadOptions, tokenizer: Tokenizer, executor: Executor
) -> list[TokenizedShard]:
    """Read and tokenize all of `source`, in parallel."""
    with track_progress("Reading", _get_total_bytes(source)) as advance:

        def report_progress(block: Block[Any]) -> None:
            if isinstance(block.metadata, ShardStats):
                advance(block.metadata.text_bytes)

        tasks = iter_shards(source, read_options, executor.is_remote)
        results = executor.map_to_blocks(
            _tokenize_shard, tasks, read_options, tokenizer, on_block=report_progress
        )
    # A task may read several batches. The blocks of each batch start with its word counts.
    blocks_by_batch: list[list[Block[Any]]] = []
    for block in itertools.chain.from_iterable(results):
        if isinstance(block.metadata, WordCountStats):
            blocks_by_batch.append([])
        blocks_by_batch[-1].append(block)
    shards = [TokenizedShard.from_blocks(blocks) for blocks in blocks_by_batch]
    if oversized_count := sum(shard.stats.oversized_token_count for shard in shards):
        warn(
            f"tokens of over {MAX_TOKEN_BYTES:,} bytes are dropped: there were {oversized_count:,}"
        )
    return shards


def collect_documents(shards: Sequence[TokenizedShard]) -> Documents:
    """Concatenate the fields of all shards. A field that a shard lacks is empty in it."""

    def get_field_block(shard: TokenizedShard, name: str) -> StringBlock:
        if name in shard.fields:
            return shard.fields[name]
        return make_string_block(make_empty_strings(shard.stats.document_count))

    field_names = dict.fromkeys(name for shard in shards for name in shard.fields)
    columns = {name: [get_field_block(shard, name) for shard in shards] for name in field_names}
    hints = merge_field_hints(*(shard.stats.field_hints for shard in shards))
    return Documents(sum(shard.stats.document_count for shard in shards), columns, hints=hints)


def map_shards(
    shards: Sequence[TokenizedShard],
    executor: Executor,
    transform: Callable[[TokenBatch], TokenBatch],
) -> list[TokenizedShard]:
    """Apply `transform` to the tokens of each shard. It must preserve the number of sentences."""
    tasks = ([shard.word_counts, shard.tokens] for shard in shards)
    results = map(TokenizedShard.from_blocks, executor.map_to_blocks(_map_shard, tasks, transform))
    return [
        result._replace(fields=shard.fields, text=shard.text)
        for shard, result in zip(shards, results, strict=True)
    ]


def encode_shards(
    shards: Sequence[TokenizedShard], words: pa.Array, executor: Executor, *, split_at_dropped: bool
) -> list[CorpusPartition]:
    """Convert each shard to a partition whose ids index `words`.

    Args:
        shards: The tokenized shards.
        words: The vocabulary, as an Arrow string array. Other words are dropped.
        executor: Runs the conversion.
        split_at_dropped: Put a sentence separator in place of each dropped word.
    """
    # Each task hashes the vocabulary again, so it gets shards with a few times as many words.
    dictionary_size = sum(shard.stats.word_count for shard in shards)
    tasks_per_thread = 1 + dictionary_size // (3 * len(words) * executor.thread_count)
    task_count = min(len(shards), executor.thread_count * tasks_per_thread)
    index_groups = [range(start, len(shards), task_count) for start in range(task_count)]
    tasks = (
        [block for index in group for block in (shards[index].word_counts, shards[index].tokens)]
        for group in index_groups
    )
    results = executor.map_to_blocks(_encode_shard_group, tasks, words, split_at_dropped)
    document_offsets = compute_offsets([shard.stats.document_count for shard in shards]).tolist()
    partitions = {}
    for group, blocks in zip(index_groups, results, strict=True):
        token_blocks = filter_blocks(blocks, TokenBlockStats)
        layout_blocks = filter_blocks(blocks, LayoutBlockStats)
        for index, ids, layout in zip(group, token_blocks, layout_blocks, strict=True):
            shard = shards[index]
            document_offset = document_offsets[index] - int(shard.stats.continues_document)
            partitions[index] = CorpusPartition(
                ids=ids, layout=layout, text=shard.text, document_offset=document_offset
            )
    return [partitions[index] for index in range(len(shards))]


def remap_partitions(
    partitions: Sequence[CorpusPartition], new_ids: NDArray[np.int32], executor: Executor
) -> list[CorpusPartition]:
    """Replace each word id w with `new_ids[w]`, or drop the word if that is -1."""
    tasks = ([partition.ids, partition.layout] for partition in partitions)
    results = executor.map_to_blocks(_remap_partition, tasks, new_ids)
    return [
        CorpusPartition.from_blocks(blocks, partition.document_offset)._replace(text=partition.text)
        for partition, blocks in zip(partitions, results, strict=True)
    ]


def _get_total_bytes(source: TextSource) -> int | None:
    """Return the size of `source`, or None if it is unknown."""
    if not isinstance(source, FileSource):
        return None
    total_bytes = sum(file.size for file in source.files)
    return total_bytes if total_bytes < sys.maxsize else None


def _tokenize_shard(
    shard: Shard, read_options: ReadOptions, tokenizer: Tokenizer
) -> Iterator[Block[Any]]:
    for batch in read_shard(shard, read_options):
        yield from _tokenize_batch(batch, read_options, tokenizer)


def _tokenize_batch(
    batch: TextBatch, read_options: ReadOptions, tokenizer: Tokenizer
) -> Iterator[Block[Any]]:
    if not batch.is_tokenized:
        batch = batch._replace(texts=clear_missing_texts(batch.texts))
    sentences, document_ids, source_rows = split_sentences(batch, read_options)
    tokens = tokenizer.encode(sentences)
    if batch.is_tokenized or callable(tokenizer.rule):  # built-in rules give no empty tokens
        tokens = tokens.drop_empty_tokens()
    tokens, oversized_count = _drop_oversized_tokens(tokens)
    if batch.continues_document:
        source_rows = source_rows[1:]
    stats = ShardStats(
        ends_mid_sentence=batch.ends_mid_sentence,
        continues_document=batch.continues_document,
        document_count=len(source_rows),
        text_bytes=batch.texts.nbytes,
        is_pretokenized=batch.is_tokenized,
        oversized_token_count=oversized_count,
        field_hints=dict(batch.field_hints),
    )
    yield from _make_shard_blocks(tokens, document_ids, stats)
    for name, column in batch.fields.items():
        yield make_string_block(column.take(from_numpy(source_rows)), field_name=name)
    if read_options.keep_text:
        if batch.is_tokenized:
            sentences = pc.binary_join(sentences, make_string_scalar(" "))
        yield make_string_block(sentences)


def _drop_oversized_tokens(batch: TokenBatch) -> tuple[TokenBatch, int]:
    """Return the batch without tokens above `MAX_TOKEN_BYTES`, and the number dropped."""
    _, word_offsets = get_string_buffers(batch.words)
    is_oversized = np.diff(word_offsets) > MAX_TOKEN_BYTES
    if not is_oversized.any():
        return batch, 0
    dropped_positions = np.flatnonzero(is_oversized[batch.ids])
    new_ids = np.cumsum(~is_oversized, dtype=np.int32) - 1
    filtered = TokenBatch(
        words=batch.words.take(from_numpy(np.flatnonzero(~is_oversized))),
        ids=new_ids[np.delete(batch.ids, dropped_positions)],
        offsets=batch.offsets - dropped_positions.searchsorted(batch.offsets),
    )
    return filtered, len(dropped_positions)


def _make_shard_blocks(
    batch: TokenBatch, document_ids: NDArray[np.integer], stats: ShardStats
) -> tuple[WordCountBlock, Block[ShardStats]]:
    counts = np.bincount(batch.ids, minlength=len(batch.words))
    stats = stats._replace(token_count=len(batch.ids), word_count=len(counts))
    # Copy the ids, so that spilling the block frees their memory even if Arrow allocated it.
    tokens = Block(batch.ids.copy(), batch.offsets, document_ids, metadata=stats)
    return WordCounts(words=batch.words, counts=counts).to_block(), tokens


def _map_shard(
    blocks: Sequence[Block[Any]], transform: Callable[[TokenBatch], TokenBatch]
) -> tuple[WordCountBlock, Block[ShardStats]]:
    shard = TokenizedShard.from_blocks(blocks)
    ids, offsets, document_ids = shard.tokens.load_arrays()
    batch = TokenBatch(
        words=WordCounts.from_block(shard.word_counts).words, ids=ids, offsets=offsets
    )
    return _make_shard_blocks(transform(batch), document_ids, shard.stats)


def _encode_shard_group(
    blocks: Sequence[Block[Any]], words: pa.Array, split_at_dropped: bool
) -> Iterator[TokenBlock | LayoutBlock]:
    dictionaries = [
        WordCounts.from_block(block).words for block in filter_blocks(blocks, WordCountStats)
    ]
    vocabulary_ids = find_indices(pa.concat_arrays(dictionaries), words)
    id_maps = np.split(vocabulary_ids, compute_offsets(list(map(len, dictionaries)))[1:-1])
    for tokens, new_ids in zip(filter_blocks(blocks, ShardStats), id_maps, strict=True):
        ids, offsets, document_ids = tokens.load_arrays()
        sentence_ends = offsets[1:-1] if tokens.metadata.ends_mid_sentence else offsets[1:]
        yield from _remap_ids(
            ids=np.insert(ids, sentence_ends, SENTENCE_SEPARATOR_ID),
            offsets=offsets + np.minimum(np.arange(len(offsets)), len(sentence_ends)),
            document_ids=document_ids,
            new_ids=new_ids,
            split_at_dropped=split_at_dropped,
        )


def _remap_partition(
    blocks: Sequence[Block[Any]], new_ids: NDArray[np.int32]
) -> tuple[TokenBlock, LayoutBlock]:
    sentences = CorpusPartition.from_blocks(blocks).load_sentences()
    return _remap_ids(sentences.ids, sentences.offsets, sentences.document_ids, new_ids)


def _remap_ids(
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    document_ids: NDArray[np.int64],
    new_ids: NDArray[np.int32],
    *,
    split_at_dropped: bool = False,
) -> tuple[TokenBlock, LayoutBlock]:
    """Replace each word id w with `new_ids[w]`, which is negative for a dropped word."""
    replacement_id = SENTENCE_SEPARATOR_ID if split_at_dropped else _DROPPED_ID
    # The separator's id is -1, so it indexes the appended last entry and maps to itself.
    lookup_table = np.append(np.where(new_ids < 0, replacement_id, new_ids), SENTENCE_SEPARATOR_ID)
    mapped_ids = lookup_table.astype(np.int32).take(ids)
    is_dropped = mapped_ids == _DROPPED_ID
    offsets = offsets - np.flatnonzero(is_dropped).searchsorted(offsets)
    return make_partition_blocks(mapped_ids[~is_dropped], offsets, document_ids)
