"""The `Corpus` class: text as a stream of word ids, with its documents."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.documents import Documents, RowSelector
from wordvane.corpus.partitions import (
    SENTENCE_SEPARATOR_ID,
    CorpusPartition,
    SentenceBatch,
    TokenBlock,
    count_redundant_separators,
)
from wordvane.corpus.selection import count_word_ids, drop_unused_phrases, select_partitions
from wordvane.corpus.serialization import read_partitions, write_corpus
from wordvane.corpus.storage import FileBlock, read_vocabulary
from wordvane.corpus.string_columns import read_string_block
from wordvane.exceptions import SettingError
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.io.safetensors_file import open_tensor_file
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.arrays import as_readonly, compute_offsets
from wordvane.utils.batching import make_slices
from wordvane.utils.formatting import format_html_table
from wordvane.utils.types import PathLike
from wordvane.vectors.config import TokenizerConfig
from wordvane.vectors.normalization import LookupNormalizer
from wordvane.vectors.vocabulary import Vocabulary

START_TOKEN = "<START>"
END_TOKEN = "<END>"
_ITERATION_CHUNK_SIZE = 1 << 16


@dataclass(frozen=True, eq=False)
class VocabularyMixin:
    """The base of objects that are built from text, and so have words with frequencies.

    Attributes:
        vocabulary: The words and their frequencies.
    """

    vocabulary: Vocabulary

    @property
    def words(self) -> tuple[str, ...]:
        """The words of the vocabulary, in id order."""
        return self.vocabulary.words

    @property
    def word_counts(self) -> NDArray[np.int64]:
        """The frequency of each word: int64, of shape (word_count,)."""
        assert self.vocabulary.counts is not None
        return self.vocabulary.counts

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def _set_lookup_normalizer(self, tokenizer_config: Mapping[str, Any]) -> None:
        """Make the vocabulary normalize query words as the tokenizer normalizes text."""
        normalizer = LookupNormalizer.from_tokenizer_config(tokenizer_config)
        object.__setattr__(self, "vocabulary", self.vocabulary.with_normalizer(normalizer))


@dataclass(frozen=True, eq=False)
class Corpus(VocabularyMixin):
    """Tokenized sentences, stored as ids into a vocabulary. Create one with `read_corpus`.

    Iteration yields each sentence as a list of its in-vocabulary words. `len(corpus)` is the number
    of sentences that have at least one such word.

    Attributes:
        vocabulary: The words, most frequent first.
        documents: The metadata fields, with one row per document of the source.
    """

    documents: Documents
    partitions: Sequence[CorpusPartition]
    _tokenizer_config: TokenizerConfig
    _settings: dict[str, Any]
    create_executor: Callable[[], Executor] = Executor

    def __post_init__(self) -> None:
        self._set_lookup_normalizer(self._tokenizer_config)

    @cached_property
    def cached_partitions(self) -> Sequence[CorpusPartition]:
        """The partitions for repeated lookups, loaded into memory if they fit (internal)."""
        blocks = (block for partition in self.partitions for block in partition.blocks)
        file_blocks = [block for block in blocks if isinstance(block, FileBlock)]
        if not file_blocks:
            return self.partitions
        budget = self.create_executor().budget
        if sum(block.nbytes for block in file_blocks) > budget.get_available_bytes() // 2:
            return self.partitions
        budget.reserve(0, "caching the text")

        def cache_block[M](block: Block[M]) -> Block[M]:
            if not isinstance(block, FileBlock):
                return block
            return budget.store_block(Block(*block.load_arrays(), metadata=block.metadata))

        return [
            CorpusPartition.from_blocks(
                [cache_block(block) for block in partition.blocks], partition.document_offset
            )
            for partition in self.partitions
        ]

    @cached_property
    def token_blocks(self) -> Sequence[TokenBlock]:
        """The non-empty blocks of ids (internal)."""
        blocks = (partition.ids for partition in self.partitions)
        return tuple(block for block in blocks if block.metadata.id_count)

    @cached_property
    def partition_offsets(self) -> NDArray[np.int64]:
        """The position of each partition's first id, and then the total id count (internal)."""
        return compute_offsets([partition.ids.metadata.id_count for partition in self.partitions])

    @property
    def tokens(self) -> int:
        """The number of in-vocabulary tokens."""
        return int(self.word_counts.sum())

    @property
    def metadata(self) -> dict[str, Any]:
        """The tokenizer configuration and the reading options, which trained models inherit."""
        sizes = {"tokens": self.tokens, "sentences": len(self)}
        return {"tokenizer": dict(self._tokenizer_config), "corpus": self._settings | sizes}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """A tokenizer that splits new text as the corpus was split, including its phrases."""
        return Tokenizer.from_record(self._tokenizer_config)

    def __len__(self) -> int:
        separator_count = sum(block.metadata.separator_count for block in self.token_blocks)
        return separator_count - sum(count_redundant_separators(self.token_blocks))

    def __iter__(self) -> Iterator[list[str]]:
        words = self.words
        sentence: list[str] = []
        for ids in self.iter_id_chunks(_ITERATION_CHUNK_SIZE):
            for word_id in ids.tolist():
                if word_id != SENTENCE_SEPARATOR_ID:
                    sentence.append(words[word_id])
                else:
                    yield sentence
                    sentence = []

    def __repr__(self) -> str:
        return f"<{self._format_summary()}>"

    def _repr_html_(self) -> str:
        rows = [[row["word"], row["count"]] for row in self._get_frequency_rows(MAX_DISPLAY_ROWS)]
        html = format_html_table(rows, ["word", "count"], self._format_summary())
        return html + self.documents._repr_html_() if self.documents.fields else html

    def table(self) -> list[ResultRow]:
        """Return the word frequencies as rows that `pandas.DataFrame` accepts.

        Returns:
            One dict per word, with the keys "word" and "count", most frequent first.
        """
        return self._get_frequency_rows(len(self.vocabulary))

    def select(self, rows: RowSelector | None = None, /, **fields: object) -> Corpus:
        """Return a subcorpus with the same words, whose frequencies are recounted.

        Args:
            rows: A boolean mask, or document indices in any order and with repeats.
            **fields: The value, the values or the interval that a field must have, as in
                `select(party="D", age=slice(20, 30), date="2020-02")`. A slice includes both
                ends, and None selects missing values.

        Returns:
            The corpus of the selected documents.

        Raises:
            SettingError: If `rows` is invalid, a field does not exist, or no document matches.
        """
        indices = self.documents.find_indices(rows, fields)
        return self.take_documents(self.create_executor(), indices)

    def take_documents(self, executor: Executor, indices: NDArray[np.int64]) -> Corpus:
        """Return the corpus of the documents at `indices` (internal)."""
        if len(indices) == 0:
            raise SettingError("the selection matches no documents")
        partitions = select_partitions(self.partitions, indices, executor)
        token_blocks = [partition.ids for partition in partitions]
        counts = np.asarray(sum(executor.map(count_word_ids, token_blocks, len(self.vocabulary))))
        vocabulary = Vocabulary.from_packed(self.vocabulary.packed, None, counts)
        return replace(
            self,
            vocabulary=vocabulary,
            _tokenizer_config=drop_unused_phrases(self._tokenizer_config, vocabulary),
            documents=self.documents.take(indices, executor),
            partitions=partitions,
        )

    def texts(self) -> Iterator[str]:
        """Iterate over the text of the documents.

        Yields:
            The original text of each document, or its in-vocabulary words if the corpus was read
            with `keep_text=False`.
        """
        next_document_id = 0
        groups = itertools.groupby(self._iter_document_sentences(), operator.itemgetter(0))
        for document_id, sentences in groups:
            yield from itertools.repeat("", document_id - next_document_id)
            yield "".join(text for _, text in sentences).rstrip("\r\n")
            next_document_id = document_id + 1
        yield from itertools.repeat("", len(self.documents) - next_document_id)

    def iter_sentence_texts(self, partition: CorpusPartition, rows: Iterable[int]) -> Iterator[str]:
        """Yield the text of the sentences at `rows` of a partition (internal)."""
        if partition.text is not None:
            texts = read_string_block(partition.text)
            return (texts[row].as_py() for row in rows)
        sentences = partition.load_sentences()
        ids, offsets = sentences.ids, sentences.offsets
        return (self._decode_ids(ids[offsets[row] : offsets[row + 1]]) for row in rows)

    def iter_sentence_batches(self) -> Iterator[SentenceBatch]:
        """Yield the sentences of each partition (internal)."""
        for partition, position in zip(
            self.partitions, self.partition_offsets.tolist(), strict=False
        ):
            yield partition.load_sentences(position)

    def map_partitions[R](
        self, function: Callable[..., R], *shared: object, executor: Executor | None = None
    ) -> Iterator[R]:
        """Yield `function(sentence_batch, *shared)` for each non-empty partition (internal)."""
        positions = self.partition_offsets.tolist()
        tasks = (
            [
                _PartitionOffsets(partition.document_offset, position),
                partition.ids,
                partition.layout,
            ]
            for partition, position in zip(self.partitions, positions, strict=False)
            if partition.ids.metadata.id_count
        )
        executor = executor or self.create_executor()
        return executor.map(_apply_to_partition, tasks, function, shared)

    def iter_id_chunks(self, chunk_size: int) -> Iterator[NDArray[np.int32]]:
        """Yield all ids and separators in chunks of `chunk_size`, and the rest (internal)."""
        remainder = np.zeros(0, np.int32)
        skip_counts = count_redundant_separators(self.token_blocks)
        for block, skip_count in zip(self.token_blocks, skip_counts, strict=True):
            [ids] = block.load_arrays()
            ids = ids[skip_count:]
            fill_count = -len(remainder) % chunk_size
            remainder, ids = np.concatenate([remainder, ids[:fill_count]]), ids[fill_count:]
            if len(remainder) == chunk_size:
                yield as_readonly(remainder)
                remainder = remainder[:0]
            aligned_length = len(ids) // chunk_size * chunk_size
            for id_slice in make_slices(aligned_length, chunk_size):
                yield ids[id_slice]
            remainder = np.concatenate([remainder, ids[aligned_length:]])
        if len(remainder):
            yield as_readonly(remainder)

    def save(self, path: PathLike) -> None:
        """Save the corpus with its text and fields, so that `read_corpus(path)` skips tokenization.

        A selection is saved without the words that only other documents contain.

        Args:
            path: The safetensors file to write.

        Raises:
            FileError: If the file cannot be written.
            SettingError: If the extension of `path` belongs to another format.
        """
        write_corpus(path, self.metadata, self.vocabulary, self.partitions, self.documents)

    def _format_summary(self) -> str:
        word_count = len(self.vocabulary)
        return f"Corpus: {len(self):,} sentences, {self.tokens:,} tokens, {word_count:,} words"

    def _get_frequency_rows(self, max_rows: int) -> list[ResultRow]:
        rows = np.argsort(-self.word_counts, kind="stable")[:max_rows].tolist()
        return [{"word": self.words[row], "count": int(self.word_counts[row])} for row in rows]

    def _iter_document_sentences(self) -> Iterator[tuple[int, str]]:
        """Yield the document id and the text of each sentence."""
        for partition in self.partitions:
            document_ids = partition.load_sentences().document_ids.tolist()
            if partition.text is None:
                texts = self.iter_sentence_texts(partition, range(len(document_ids)))
            else:
                texts = read_string_block(partition.text).to_pylist()
            yield from zip(document_ids, texts, strict=True)

    def _decode_ids(self, ids: NDArray[np.int32]) -> str:
        words = self.words
        text = "".join(
            "\n" if word_id == SENTENCE_SEPARATOR_ID else f"{words[word_id]} "
            for word_id in ids.tolist()
        )
        return text.replace(" \n", "\n")


def load_corpus(path: PathLike) -> Corpus:
    """Open a saved corpus, leaving its ids and text in the file."""
    file = open_tensor_file(path, "corpus")
    vocabulary = read_vocabulary(file)
    partitions, documents = read_partitions(file, vocabulary)
    return Corpus(
        vocabulary=vocabulary,
        documents=documents,
        partitions=partitions,
        _tokenizer_config=file.description["tokenizer"],
        _settings=file.description["corpus"],
    )


class _PartitionOffsets(NamedTuple):
    document_offset: int
    start_position: int


def _apply_to_partition[R](
    task: list[Any], function: Callable[..., R], shared: tuple[object, ...]
) -> R:
    offsets: _PartitionOffsets
    offsets, *blocks = task
    partition = CorpusPartition.from_blocks(blocks, offsets.document_offset)
    return function(partition.load_sentences(offsets.start_position), *shared)
