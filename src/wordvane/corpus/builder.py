"""Construction of a `Corpus`: tokenize once, count the words, filter them, and assign ids."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from wordvane.corpus.config import find_non_default_options, resolve_corpus_options
from wordvane.corpus.corpus import END_TOKEN, START_TOKEN, Corpus
from wordvane.corpus.documents import Documents
from wordvane.corpus.phrases import PhraseConfig, learn_phrases
from wordvane.corpus.shard_encoding import (
    TokenizedShard,
    collect_documents,
    encode_shards,
    map_shards,
    remap_partitions,
    tokenize_source,
)
from wordvane.corpus.sources.batches import ReadOptions
from wordvane.corpus.sources.metadata_join import join_fields
from wordvane.corpus.sources.resolution import FileSource, TextSource, resolve_source
from wordvane.corpus.stop_words import count_stop_word_tokens, expand_stop_words
from wordvane.corpus.word_counts import WordCounts, count_words
from wordvane.exceptions import Option, SettingError, TrainingError
from wordvane.execution.executor import Executor
from wordvane.execution.factory import create_executor
from wordvane.options.corpus import CorpusOptions, CorpusSource, ReadCorpusOptions, ResourceOptions
from wordvane.options.schema import apply_defaults, select_options, validate_options
from wordvane.tokenization.arrow_arrays import find_indices
from wordvane.tokenization.token_batch import PhraseTable, TokenBatch
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.progress import log_info
from wordvane.vectors.vocabulary import Vocabulary

_SHARD_BYTES = 1 << 23
_MIN_SHARD_BYTES = 1 << 19
# The peak memory of tokenization per byte of text, if every token is distinct.
_MEMORY_PER_TEXT_BYTE = 32
_MEMORY_PER_VOCABULARY_WORD = 150
# A single text of up to this size is accepted under any memory limit.
_MIN_TEXT_SIZE_LIMIT = 1 << 22
_LOGGED_WORD_COUNT = 15
_LOGGED_WORD_LENGTH = 30
# The default min_count, by the minimum token count at which it applies.
_DEFAULT_MIN_COUNTS = {1_000_000: 5, 100_000: 3, 10_000: 2, 0: 1}
_FIELD_OPTIONS = {"fields", "field_types"}
_OPTIONS_FOR_TOKENIZED_CORPUS = {"min_count", "max_words", "stop_words", "where", *_FIELD_OPTIONS}


def read_corpus(source: CorpusSource, **options: Unpack[ReadCorpusOptions]) -> Corpus:
    """Read and tokenize text once, into word ids and documents.

    Each line is a sentence, unless the text is hard-wrapped.

    Args:
        source: A file, directory, glob or URL; a list of those; "-" for standard input; a data
            frame; an iterable of strings or of token lists (which are not split further); a saved
            corpus; or a `Corpus`.
        **options: The keyword arguments below.

    Keyword Args:
        min_count: Drop words with a lower frequency. The default grows with the corpus, from 1
            to 5.
        max_words: Keep only the most frequent words. Ties are broken by code point order.
        stop_words: Words to drop. Dropped words leave no gap in a context window.
        tokenizer: "words" (the default), "social", "whitespace", a function from a line to its
            tokens, or a `Tokenizer`.
        boundaries: Wrap each sentence in `<START>` and `<END>`, which are counted like words.
        phrases: The number of passes that join bigrams into phrases, as in new_york.
        phrase_score: "npmi" (the default), or "ratio", the default score of word2vec and gensim.
        phrase_threshold: The score above which words are a phrase: by default 0.5 for "npmi" and
            10 for "ratio".
        connector_words: Words that may only be inside a phrase, as in bank_of_england.
        documents: Treat each file, string or cell as one sentence, whatever lines it has.
        column: The text column of a table, by name or by number from 1. The other columns become
            fields.
        sheet: The sheet of a workbook, by name or by number from 1. By default, the longest visible
            sheet that has `column`.
        encoding: The text encoding. By default it is detected, and doubly encoded text is repaired.
        where: Keep the documents whose fields have these values, as in `{"party": "D"}`.
        fields: A table of additional fields, in which one column names the files.
        field_types: Overrides of the inferred types, as in `{"zip": "category"}`. A value is
            "number", "datetime", "category", "categories" (multi-valued) or "text"; a date format
            such as "%d/%m/%Y"; or a list of labels in order.
        keep_fields: The fields to store. The default is all of them, or with `keep_text=False` all
            but those of type "text".
        document_per: "line" or "file". The default is "line" for a single text file, and otherwise
            "file".
        unwrap: Join the lines of text that is hard-wrapped in mid-sentence. On by default.
        keep_text: Store the original text for `concordance`, and save it with the corpus. On by
            default. Without it, the corpus still holds the in-vocabulary tokens in order.
        workers: The number of threads; all cores by default.
        memory: A memory limit, such as "2GB".
        scratch: The directory for data that spills to disk.
        scheduler: A Dask client, cluster or scheduler address.

    Returns:
        The corpus, whose vocabulary is sorted by descending frequency.

    Raises:
        SettingError: If an option is unknown or invalid, or does not apply to `source`.
        FileError: If a file cannot be found, read or decoded.
        TrainingError: If the text has no tokens, or no word reaches `min_count`.
        ResourceError: If the memory limit, the scratch directory or the cluster is insufficient.
    """
    options = validate_options(ReadCorpusOptions, options, "read_corpus")
    options.setdefault("keep_text", True)
    corpus_options = resolve_corpus_options(select_options(CorpusOptions, options))
    resources = apply_defaults(ResourceOptions, options)
    executor_factory = partial(create_executor, **resources)
    text_source, executor = resolve_source(source), executor_factory()
    corpus = _build_corpus(text_source, corpus_options, executor)
    if not corpus_options["keep_text"]:
        partitions = [partition._replace(text=None) for partition in corpus.partitions]
        corpus = replace(corpus, partitions=partitions)
    names = _choose_stored_fields(corpus.documents, corpus_options)
    if names != corpus.documents.fields:
        corpus = replace(corpus, documents=corpus.documents.keep_fields(names))
    # Any warning about a field is raised by this call.
    corpus.documents.infer_schemas(executor.thread_count)
    # Without new resource options, an existing corpus keeps its own limits and its caches.
    if any(resources.values()):
        corpus = replace(corpus, create_executor=executor_factory)
    return corpus


def prepare_corpus(
    source: Corpus | TextSource, options: CorpusOptions, executor: Executor
) -> Corpus:
    """Build a corpus for counting or training: all its words occur, most frequent first."""
    corpus = _build_corpus(source, resolve_corpus_options(options), executor)
    counts = corpus.word_counts
    if counts[-1] > 0 and (np.diff(counts) <= 0).all():
        return corpus
    return _filter_vocabulary(corpus, executor, min_count=1, max_words=None, stop_words=[])


def _choose_stored_fields(documents: Documents, options: CorpusOptions) -> tuple[str, ...]:
    if options["keep_fields"] is not None:
        return tuple(options["keep_fields"])
    if options["keep_text"]:
        return documents.fields
    text_fields = [name for name, kind in documents.field_types.items() if kind == "text"]
    if dropped := [name for name in text_fields if not documents.is_file_name_field(name)]:
        log_info(f"Dropped the free-text fields {', '.join(dropped)}.")
    return tuple(name for name in documents.fields if name not in dropped)


def _build_corpus(
    source: Corpus | TextSource, options: CorpusOptions, executor: Executor
) -> Corpus:
    """Read or filter `source`. Every key of `options` must be present."""
    option_names = find_non_default_options(options)
    if isinstance(source, Corpus):
        if inapplicable := option_names - _OPTIONS_FOR_TOKENIZED_CORPUS:
            raise SettingError(
                f"{min(inapplicable)} applies to raw text, but this corpus is already tokenized"
            )
        corpus = source
        needs_filtering = bool(option_names - _FIELD_OPTIONS)
    else:
        # With `where`, the most frequent words are known only after the documents are selected.
        needs_filtering = bool(options["where"])
        text_options = options.copy()
        if needs_filtering:
            text_options["max_words"] = None
        corpus = _build_from_text(source, text_options, executor)
    if options["fields"] is not None:
        documents = join_fields(
            corpus.documents, options["fields"], options["encoding"], _get_max_text_bytes(executor)
        )
        corpus = replace(corpus, documents=documents)
    if options["field_types"]:
        documents = corpus.documents.with_field_types(options["field_types"])
        corpus = replace(corpus, documents=documents)
    if options["where"]:
        indices = corpus.documents.find_indices(None, options["where"])
        log_info(f"Selected {len(indices):,} of {len(corpus.documents):,} documents.")
        corpus = corpus.take_documents(executor, indices)
    return _apply_word_filters(corpus, options, executor) if needs_filtering else corpus


def _build_from_text(source: TextSource, options: CorpusOptions, executor: Executor) -> Corpus:
    rule = options["tokenizer"]
    tokenizer = rule if isinstance(rule, Tokenizer) else Tokenizer(rule)
    read_options = _make_read_options(source, options, tokenizer, executor)
    shard_memory = _MEMORY_PER_TEXT_BYTE * read_options.shard_bytes
    executor.reserve_memory("reading text", per_worker_bytes=shard_memory)
    shards = tokenize_source(source, read_options, tokenizer, executor)
    documents = collect_documents(shards)
    token_count = sum(shard.stats.token_count for shard in shards)
    if token_count == 0:
        raise TrainingError("empty corpus: the text contains no tokens")
    is_pretokenized = all(
        shard.stats.is_pretokenized for shard in shards if shard.stats.token_count
    )
    if rule == "words" and is_pretokenized:
        tokenizer = Tokenizer("whitespace")  # the tokens kept their case, so new text must too
    stop_words = expand_stop_words(options["stop_words"], tokenizer)
    min_count = options["min_count"] or _get_default_min_count(token_count)

    def encode_corpus(
        shards: Sequence[TokenizedShard],
        *,
        min_count: int,
        stop_words: list[str],
        max_words: int | None,
        split_at_dropped: bool,
    ) -> Corpus:
        blocks = [shard.word_counts for shard in shards]
        word_counts = count_words(executor, blocks, min_count, stop_words, max_words)
        vocabulary = _make_vocabulary(word_counts, token_count, min_count)
        executor.reserve_memory(
            "assigning word ids",
            per_worker_bytes=shard_memory // 2 + _MEMORY_PER_VOCABULARY_WORD * len(vocabulary),
        )
        return Corpus(
            vocabulary=vocabulary,
            documents=documents,
            partitions=encode_shards(
                shards, word_counts.words, executor, split_at_dropped=split_at_dropped
            ),
            _tokenizer_config=tokenizer.record,
            _settings={
                "min_count": min_count,
                "max_words": max_words,
                "stop_words": stop_words,
                "boundaries": options["boundaries"],
                "documents": options["documents"],
            },
        )

    phrase_config = PhraseConfig(
        score=options["phrase_score"],
        threshold=options["phrase_threshold"],
        min_count=min_count,
        connector_words=expand_stop_words(options["connector_words"], tokenizer),
    )
    for _ in range(options["phrases"]):
        unjoined = encode_corpus(
            shards,
            # The scale of the ratio score counts rare words too.
            min_count=1 if phrase_config.score == "ratio" else min_count,
            stop_words=sorted({*stop_words} - {*phrase_config.connector_words}),
            max_words=None,
            split_at_dropped=True,  # or else the words on either side would count as a bigram
        )
        phrases = learn_phrases(unjoined, token_count, phrase_config, executor)
        del unjoined
        log_info(f"Found {len(phrases):,} phrases.")
        tokenizer = tokenizer.with_phrases(phrases)
        executor.reserve_memory("joining phrases", per_worker_bytes=shard_memory)
        join_phrases = partial(TokenBatch.join_phrases, phrases=PhraseTable.from_tuples(phrases))
        shards = map_shards(shards, executor, join_phrases)
    if options["boundaries"]:
        executor.reserve_memory("adding sentence boundaries", per_worker_bytes=shard_memory)
        add_boundaries = partial(
            TokenBatch.add_boundary_tokens, start_token=START_TOKEN, end_token=END_TOKEN
        )
        shards = map_shards(shards, executor, add_boundaries)
    stop_word_count = 0
    if stop_words:
        blocks = [shard.word_counts for shard in shards]
        stop_word_count = count_stop_word_tokens(stop_words, blocks, executor)
    corpus = encode_corpus(
        shards,
        min_count=min_count,
        stop_words=stop_words,
        max_words=options["max_words"],
        split_at_dropped=False,
    )
    token_count = sum(shard.stats.token_count for shard in shards)
    _log_summary(corpus, token_count, stop_word_count, options["max_words"])
    return corpus


def _get_default_min_count(token_count: int) -> int:
    return next(count for size, count in _DEFAULT_MIN_COUNTS.items() if token_count >= size)


def _get_max_text_bytes(executor: Executor) -> int:
    # On threads, a single large text may use the memory of all workers.
    sharing_workers = 1 if executor.is_remote else executor.thread_count
    available_bytes = executor.get_bytes_per_worker() * sharing_workers
    return max(_MIN_TEXT_SIZE_LIMIT, available_bytes // _MEMORY_PER_TEXT_BYTE)


def _make_read_options(
    source: TextSource, options: CorpusOptions, tokenizer: Tokenizer, executor: Executor
) -> ReadOptions:
    text_bytes_per_worker = executor.get_bytes_per_worker() // _MEMORY_PER_TEXT_BYTE
    # A custom function may give a line any meaning, so it receives each line unchanged.
    is_custom = callable(tokenizer.rule)
    needs_full_lines = is_custom or options["boundaries"] or options["phrases"] or tokenizer.phrases
    return ReadOptions(
        encoding=options["encoding"],
        column=None if options["column"] is None else str(options["column"]),
        sheet=None if options["sheet"] is None else str(options["sheet"]),
        is_single_file=isinstance(source, FileSource) and source.is_single_file,
        documents=options["documents"],
        document_per=options["document_per"],
        unwrap=options["unwrap"] and not is_custom,
        strips_punctuation=tokenizer.rule in ("words", "social"),
        can_split_lines=not needs_full_lines,
        keep_text=options["keep_text"],
        shard_bytes=max(_MIN_SHARD_BYTES, min(text_bytes_per_worker // 2, _SHARD_BYTES)),
        max_text_bytes=_get_max_text_bytes(executor),
    )


def _log_summary(
    corpus: Corpus, token_count: int, stop_word_count: int, max_words: int | None
) -> None:
    """Log token counts and the most frequent words, which reveal bad input before a long job."""
    document_count, vocabulary = len(corpus.documents), corpus.vocabulary
    noun = "document" if document_count == 1 else "documents"
    if max_words == 1:
        # Callers that need only the texts, such as classifiers, discard the vocabulary this way.
        log_info(f"Read {document_count:,} {noun}.")
        return
    dropped = f"{1 - (corpus.tokens + stop_word_count) / token_count:.1%} dropped as rare"
    if stop_word_count:
        dropped += f" and {stop_word_count / token_count:.1%} as stop words"
    log_info(
        f"Read {document_count:,} {noun}: {token_count:,} tokens, {dropped}, "
        f"which leaves {len(vocabulary):,} words."
    )
    top_words = map(vocabulary.word_at, range(min(_LOGGED_WORD_COUNT, len(vocabulary))))
    log_info(f"Most frequent: {' '.join(word[:_LOGGED_WORD_LENGTH] for word in top_words)}")


def _apply_word_filters(corpus: Corpus, options: CorpusOptions, executor: Executor) -> Corpus:
    """Apply `min_count`, `max_words` and `stop_words` to a tokenized corpus."""
    metadata = corpus.metadata
    original_min_count = metadata["corpus"]["min_count"]
    min_count = options["min_count"] or original_min_count
    if min_count < original_min_count:
        raise SettingError(
            Option("min_count", min_count),
            " is below the ",
            Option("min_count", original_min_count),
            " with which this corpus was read",
        )
    # Only the normalization matters here, so any function can replace a custom rule.
    is_custom = metadata["tokenizer"]["rule"] == "function"
    tokenizer = Tokenizer.from_record(metadata["tokenizer"], str.split if is_custom else None)
    stop_words = expand_stop_words(options["stop_words"], tokenizer)
    return _filter_vocabulary(
        corpus, executor, min_count=min_count, max_words=options["max_words"], stop_words=stop_words
    )


def _filter_vocabulary(
    corpus: Corpus,
    executor: Executor,
    *,
    min_count: int,
    max_words: int | None,
    stop_words: list[str],
) -> Corpus:
    """Drop words from a tokenized corpus, and renumber the rest by descending frequency."""
    original = WordCounts.from_vocabulary(corpus.vocabulary)
    retained = original.filter_words(min_count, stop_words).sort_by_frequency(max_words)
    vocabulary = _make_vocabulary(retained, corpus.tokens, min_count)
    max_block_bytes = max(block.nbytes for block in corpus.token_blocks)
    executor.reserve_memory("assigning word ids", per_worker_bytes=6 * max_block_bytes)
    new_ids = find_indices(original.words, retained.words)
    partitions = remap_partitions(corpus.partitions, new_ids, executor)
    settings = corpus.metadata["corpus"]
    settings = settings | {
        "min_count": max(min_count, settings["min_count"]),
        "max_words": max_words or settings["max_words"],
        "stop_words": sorted({*settings["stop_words"], *stop_words}),
    }
    return replace(corpus, vocabulary=vocabulary, partitions=partitions, _settings=settings)


def _make_vocabulary(word_counts: WordCounts, token_count: int, min_count: int) -> Vocabulary:
    if token_count == 0:
        raise TrainingError("empty corpus: its documents contain no in-vocabulary tokens")
    if len(word_counts.counts) == 0:
        raise TrainingError(
            "empty vocabulary: no word other than stop words reaches ",
            Option("min_count", min_count),
            f" in {token_count:,} tokens",
        )
    return word_counts.to_vocabulary()
