"""Building `Counts` from a corpus."""

from typing import Unpack

from wordvane.cooccurrence.counting import count_rows
from wordvane.cooccurrence.counts import Counts, load_counts
from wordvane.cooccurrence.window import WindowConfig
from wordvane.corpus.builder import prepare_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.sources.resolution import FileSource, TextSource, resolve_source
from wordvane.execution.executor import Executor
from wordvane.execution.factory import create_executor
from wordvane.options.corpus import CorpusOptions, CorpusSource, ResourceOptions
from wordvane.options.schema import apply_defaults, select_options, validate_options
from wordvane.options.training import CountingOptions, CountOptions


def count(corpus: CorpusSource, **options: Unpack[CountOptions]) -> Counts:
    """Count how often each pair of words co-occurs within a window, in the same sentence.

    Args:
        corpus: A `Corpus`, or any source that `read_corpus` accepts.
        **options: The options of `read_corpus`, and those that define the context window.
            `window` is the number of context words on each side (default 5). With `weighting`,
            a word at distance d counts 1 ("flat", the default), 1/d ("harmonic") or
            (window - d + 1)/window ("linear"). `sample`, from 0 (the default: off) to 1, scales
            down each word whose relative frequency f exceeds it by sqrt(sample / f).

    Returns:
        The symmetric word-by-word co-occurrence matrix.

    Raises:
        SettingError: If an option is unknown or invalid.
        FileError: If the corpus cannot be read.
        ResourceError: If memory or scratch space is insufficient, or the Dask cluster fails.
    """
    options = validate_options(CountOptions, options, "count")
    window = WindowConfig(**select_options(CountingOptions, options))
    executor = create_executor(**apply_defaults(ResourceOptions, options))
    corpus_options = select_options(CorpusOptions, options)
    prepared_corpus = prepare_corpus(resolve_source(corpus), corpus_options, executor)
    return count_cooccurrences(prepared_corpus, window, executor)


def count_cooccurrences(corpus: Corpus, window: WindowConfig, executor: Executor) -> Counts:
    """Count the co-occurrences in a corpus that `prepare_corpus` returned."""
    blocks = count_rows(corpus, window.compute_distance_weights(), executor)
    return Counts(
        vocabulary=corpus.vocabulary, blocks=blocks, window=window, _source_metadata=corpus.metadata
    )


def resolve_corpus_or_counts(source: CorpusSource | Counts) -> Counts | Corpus | TextSource:
    """Resolve `source` as `resolve_source` does, but also accept `Counts` or a file of them."""
    if isinstance(source, Counts):
        return source
    resolved = resolve_source(source)
    if isinstance(resolved, FileSource) and resolved.saved_kind == "counts":
        return load_counts(resolved.files[0].location)
    return resolved
