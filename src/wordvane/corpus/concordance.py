"""Keyword-in-context (KWIC) search."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.documents import Documents
from wordvane.corpus.query_matching import QueryMatcher
from wordvane.corpus.snippets import Snippet, SnippetExtractor, WordSpan
from wordvane.corpus.terms import (
    Terms,
    find_word_spans,
    iter_candidate_sentences,
    make_matchers,
    make_no_match_error,
    report_matches,
)
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult
from wordvane.utils.validation import check_integer

_PREVIEW_WIDTH = 45
_SNIPPET_COLUMNS = ("left", "word", "right", "document")


@dataclass(frozen=True, repr=False)
class Concordance(TabularResult):
    """The occurrences of terms in context. Iteration yields `quotes`.

    Attributes:
        query: The query, or the names of the terms.
        quotes: The occurrences in corpus order, as named tuples of `document` (a row index),
            `left`, `word` and `right`.
        matches: For each term, the number of `quotes` of each word or phrase that it matched.
    """

    query: str
    quotes: list[Snippet]
    matches: dict[str, dict[str, int]]
    _term_names: list[str]
    _documents: Documents

    def __len__(self) -> int:
        return len(self.quotes)

    def __iter__(self) -> Iterator[Snippet]:
        return iter(self.quotes)

    def table(self) -> list[ResultRow]:
        """Return the occurrences as rows that `pandas.DataFrame` accepts.

        Returns:
            One dict per occurrence, with "left", "word", "right", "document" (the row index),
            "term" if there are several, and the document's fields. A field with one of those names
            gets the prefix "field_".
        """
        return self._make_rows(self.quotes)

    def _make_rows(self, snippets: Sequence[Snippet]) -> list[ResultRow]:
        field_rows = self._documents.rows([snippet.document for snippet in snippets])
        rows = []
        for snippet, fields, term in zip(snippets, field_rows, self._term_names, strict=False):
            row = {name: getattr(snippet, name) for name in _SNIPPET_COLUMNS}
            if len(self.matches) > 1:
                row["term"] = term
            for name, value in fields.items():
                row[f"field_{name}" if name in row else name] = value
            rows.append(row)
        return rows

    def _get_title(self) -> str:
        return f"Occurrences of {self.query!r}"

    @property
    def _default_columns(self) -> Sequence[str]:  # type: ignore[override]
        return *_SNIPPET_COLUMNS, *self._documents.fields

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        snippets = self.quotes[:MAX_DISPLAY_ROWS]
        truncated = [snippet.truncate_context(_PREVIEW_WIDTH) for snippet in snippets]
        return self._make_rows(truncated), len(self)


def concordance(
    corpus: CorpusSource,
    query: Terms,
    *,
    limit: int | None = 50,
    width: int = 120,
    **corpus_options: Unpack[ReadCorpusOptions],
) -> Concordance:
    """Find terms in their original context (keyword in context, KWIC).

    Words that were dropped from the vocabulary are found too, by a slower search of the text.

    Args:
        corpus: A `Corpus`, or any source that `read_corpus` accepts.
        query: A word, a phrase, a pattern such as "immigr*", a list of those, or a dict of named
            lists.
        limit: The maximum number of occurrences, from the start of the corpus; None for all.
        width: The maximum number of characters of context on each side.
        **corpus_options: Options of `read_corpus`, such as `where`.

    Returns:
        The occurrences as they were written, with the fields of their documents.

    Raises:
        SettingError: If `query` has no tokens, or `limit` or `width` is negative.
        UnknownWordError: If `query` is a word or pattern that matches nothing.
    """
    if limit is not None:
        check_integer("limit", limit, 0)
    check_integer("width", width, 0)
    corpus = read_corpus(corpus, **corpus_options)
    extractor = SnippetExtractor(corpus)
    matchers_by_name = make_matchers(corpus, extractor, query, "query")
    matchers = list(itertools.chain(*matchers_by_name.values()))
    found: set[QueryMatcher] = set()
    named_spans = list(
        itertools.islice(_iter_named_spans(corpus, extractor, matchers_by_name, found), limit)
    )
    is_truncated = len(named_spans) == limit
    if not found and not is_truncated and matchers[0].is_single_unknown_word:
        raise make_no_match_error(corpus, matchers[0].query)
    counts = {name: Counter[str]() for name in matchers_by_name}
    for name, span in named_spans:
        counts[name][span.text] += 1
    matches = {name: dict(counter.most_common()) for name, counter in counts.items()}
    if found:
        # A query may first occur beyond the limit.
        found_by_query = {matcher.query: is_truncated or matcher in found for matcher in matchers}
        report_matches(corpus, found_by_query, matches)
    return Concordance(
        query=query if isinstance(query, str) else ", ".join(matches),
        quotes=extractor.make_snippets([span for _, span in named_spans], width),
        matches=matches,
        _term_names=[name for name, _ in named_spans],
        _documents=corpus.documents,
    )


def _iter_named_spans(
    corpus: Corpus,
    extractor: SnippetExtractor,
    matchers_by_name: dict[str, list[QueryMatcher]],
    found: set[QueryMatcher],
) -> Iterator[tuple[str, WordSpan]]:
    """Yield the term name and the span of each match, in corpus order."""
    all_matchers = list(itertools.chain(*matchers_by_name.values()))
    for partition in corpus.cached_partitions:
        for _, sentence in iter_candidate_sentences(extractor, partition, all_matchers):
            named_spans = [
                (name, span)
                for name, matchers in matchers_by_name.items()
                for span in find_word_spans(sentence, matchers, found)
            ]
            yield from sorted(named_spans, key=lambda named_span: named_span[1].start)
