"""The term resolver: which tokens a word, a phrase, a pattern or a named list matches."""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import CorpusPartition
from wordvane.corpus.query_matching import QueryMatcher, match_ids
from wordvane.corpus.snippets import AlignedSentence, SnippetExtractor, WordSpan
from wordvane.exceptions import UnknownWordError
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import log_info
from wordvane.vectors.word_patterns import MAX_REPORTED_MATCHES, find_pattern_rows, group_queries
from wordvane.vectors.word_patterns import Terms as Terms


class TermSpans(NamedTuple):
    """Occurrences of a term, in corpus order. Each array has shape (occurrence_count,).

    Attributes:
        positions: The corpus position of the first token.
        lengths: The number of tokens.
        document_ids: The document.
    """

    positions: NDArray[np.int64]
    lengths: NDArray[np.int64]
    document_ids: NDArray[np.int64]

    @classmethod
    def concatenate(cls, parts: Iterable[TermSpans]) -> TermSpans:
        """Join `parts` in order."""
        return cls(*np.concatenate([np.zeros((3, 0), np.int64), *parts], axis=1))

    def select(self, rows: NDArray[np.integer | np.bool_]) -> TermSpans:
        """Return the occurrences that `rows` selects."""
        return TermSpans(*(values[rows] for values in self))


@dataclass(frozen=True, kw_only=True, eq=False)
class Term:
    """The words and phrases of a corpus that an analysis treats as one.

    Attributes:
        corpus: The corpus.
        name: The vocabulary entry of a word, or else the query or the name of the list.
        matches: The frequency of each word and phrase that matched, in descending order.
        word_ids: The vocabulary ids of the single tokens that matched.
        phrase_spans: The occurrences of the phrases, which take precedence over single tokens.
    """

    corpus: Corpus
    name: str
    matches: dict[str, int]
    word_ids: NDArray[np.int64]
    phrase_spans: TermSpans

    @property
    def count(self) -> int:
        """The number of occurrences."""
        return sum(self.matches.values())

    @property
    def word_id(self) -> int | None:
        """The vocabulary id if the term is exactly one word, or else None."""
        is_word = len(self.word_ids) == 1 and not len(self.phrase_spans.positions)
        return int(self.word_ids[0]) if is_word else None

    def iter_spans(self) -> Iterator[TermSpans]:
        """Yield the occurrences in each partition."""
        for batch in self.corpus.iter_sentence_batches():
            starts = self.phrase_spans.positions - batch.start_position
            phrases = self.phrase_spans.select((starts >= 0) & (starts < len(batch.ids)))
            starts = phrases.positions - batch.start_position
            lengths = match_ids(batch.ids, self.word_ids).astype(np.int16)
            for offset in range(1, phrases.lengths.max(initial=0)):
                lengths[starts[phrases.lengths > offset] + offset] = 0
            lengths[starts] = phrases.lengths
            indices = np.flatnonzero(lengths)
            yield TermSpans(
                positions=indices + batch.start_position,
                lengths=lengths[indices].astype(np.int64),
                document_ids=batch.document_ids[batch.offsets.searchsorted(indices, "right") - 1],
            )

    def find_spans(self, max_count: int | None = None) -> TermSpans:
        """Find the occurrences, sampled at even steps if there are more than `max_count`."""
        total = max(self.count, 1)
        sample_size = total if max_count is None else min(total, max_count)
        parts, preceding_count = [], 0
        for spans in self.iter_spans():
            ranks = preceding_count + np.arange(len(spans.positions) + 1)
            parts.append(spans.select(np.diff(ranks * sample_size // total) > 0))
            preceding_count = int(ranks[-1])
        return TermSpans.concatenate(parts)

    def count_by_document(self) -> NDArray[np.int64]:
        """Count the occurrences in each document, as an array of shape (document_count,)."""
        counts = np.zeros(len(self.corpus.documents), np.int64)
        for spans in self.iter_spans():
            np.add.at(counts, spans.document_ids, 1)
        return counts

    def get_lengths(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the token count of the occurrence that starts at each of `positions`."""
        lengths = np.ones(len(positions), np.int64)
        is_phrase = np.isin(positions, self.phrase_spans.positions)
        rows = self.phrase_spans.positions.searchsorted(positions[is_phrase])
        lengths[is_phrase] = self.phrase_spans.lengths[rows]
        return lengths


def resolve_terms(corpus: Corpus, terms: Terms, parameter: str = "terms") -> list[Term]:
    """Find what each term matches in `corpus`, and report it.

    Args:
        corpus: The corpus.
        terms: A query (a word, a phrase or a pattern), a list with one query per term, or a dict
            with the list of queries that each name pools.
        parameter: The name of the caller's parameter, for error messages.

    Returns:
        The distinct terms that match anything, in order.

    Raises:
        SettingError: If `terms` has another type, or a query has no word.
        UnknownWordError: If no query matches anything.
    """
    extractor = SnippetExtractor(corpus)
    resolved: dict[str, Term] = {}
    found_by_query: dict[str, bool] = {}
    for name, matchers in make_matchers(corpus, extractor, terms, parameter).items():
        term, found_flags = _resolve_term(corpus, extractor, name, matchers)
        found_by_query.update(
            zip((matcher.query for matcher in matchers), found_flags, strict=True)
        )
        if term.matches:
            resolved[name] = term
    if not resolved:
        raise make_no_match_error(corpus, next(iter(found_by_query)))
    report_matches(corpus, found_by_query, {name: term.matches for name, term in resolved.items()})
    return list(resolved.values())


def resolve_pooled_term(corpus: Corpus, terms: Terms, parameter: str = "terms") -> Term:
    """Resolve all queries of `terms` as one term, for an analysis that has a single result."""
    queries_by_name = group_queries(terms, parameter)
    if len(queries_by_name) > 1:
        terms = {", ".join(queries_by_name): itertools.chain(*queries_by_name.values())}
    else:
        terms = queries_by_name if isinstance(terms, Mapping) else list(queries_by_name)
    [term] = resolve_terms(corpus, terms, parameter)
    return term


def make_matchers(
    corpus: Corpus, extractor: SnippetExtractor, terms: Terms, parameter: str
) -> dict[str, list[QueryMatcher]]:
    """Create the matchers of each term's queries, by the term's name."""
    get_name = str if isinstance(terms, Mapping) else corpus.vocabulary.get_stored_form
    return {
        get_name(name): [QueryMatcher(corpus, extractor, query, parameter) for query in queries]
        for name, queries in group_queries(terms, parameter).items()
    }


def make_no_match_error(corpus: Corpus, query: str) -> UnknownWordError:
    """Create the error for a query that matches nothing, with suggestions for a single word."""
    if len(query.split()) > 1:
        return UnknownWordError(query)
    return corpus.vocabulary.make_unknown_word_error(query)


def report_matches(
    corpus: Corpus, found_by_query: Mapping[str, bool], matches: Mapping[str, Mapping[str, int]]
) -> None:
    """Warn about the queries that were not found, and log what each pattern and list matched."""
    found_mask = np.array(list(found_by_query.values()))
    corpus.vocabulary.report_missing_words(list(found_by_query), found_mask)
    for name, counts in matches.items():
        if counts and list(counts) != [name.lower()] and list(counts) != [name]:
            items = [f"{text} ({count:,})" for text, count in counts.items()]
            preview = format_preview(items, MAX_REPORTED_MATCHES, str)
            log_info(f"{name} matched {len(items):,} form(s): {preview}")


def iter_candidate_sentences(
    extractor: SnippetExtractor, partition: CorpusPartition, matchers: Sequence[QueryMatcher]
) -> Iterator[tuple[int, AlignedSentence]]:
    """Yield the row and the words of each sentence that any of `matchers` may match."""
    rows = np.unique(np.concatenate([matcher.find_candidates(partition) for matcher in matchers]))
    return zip(rows.tolist(), extractor.iter_sentences(partition, rows), strict=True)


def find_word_spans(
    sentence: AlignedSentence, matchers: Sequence[QueryMatcher], found: set[QueryMatcher]
) -> list[WordSpan]:
    """Find one term's matches that lie in no longer one, and add their matchers to `found`."""
    ranges = []
    for matcher in matchers:
        if matches := list(matcher.iter_matches(sentence.words)):
            found.add(matcher)
            ranges += matches
    spans: list[WordSpan] = []
    for match in sorted(ranges, key=lambda match: (match.start, -match.stop)):
        if not spans or match.stop > spans[-1].stop:
            spans.append(WordSpan(sentence=sentence, start=match.start, stop=match.stop))
    return spans


def _resolve_term(
    corpus: Corpus, extractor: SnippetExtractor, name: str, matchers: list[QueryMatcher]
) -> tuple[Term, list[bool]]:
    """Resolve one term, and return whether each of its queries matched."""
    found: set[QueryMatcher] = set()
    phrase_matchers, id_arrays = [], [np.zeros(0, np.int64)]
    for matcher in matchers:
        if matcher.word_id is None and len(matcher.words) > 1:
            phrase_matchers.append(matcher)
        elif len(ids := _find_word_ids(corpus, matcher)):
            found.add(matcher)
            id_arrays.append(ids)
    word_ids = np.unique(np.concatenate(id_arrays))
    phrase_spans, counts, covered_ids = _find_phrases(corpus, extractor, phrase_matchers, found)
    for word_id in word_ids.tolist():
        word_count = int(corpus.word_counts[word_id]) - covered_ids[word_id]
        counts[corpus.vocabulary.word_at(word_id)] += word_count
    term = Term(
        corpus=corpus,
        name=name,
        matches=dict((+counts).most_common()),
        word_ids=word_ids,
        phrase_spans=phrase_spans,
    )
    return term, [matcher in found for matcher in matchers]


def _find_word_ids(corpus: Corpus, matcher: QueryMatcher) -> NDArray[np.int64]:
    """Return the ids of the tokens that match a one-token query and occur in `corpus`."""
    if matcher.word_id is not None:
        ids = np.array([matcher.word_id])
    elif matcher.has_wildcard:
        ids = find_pattern_rows(corpus.vocabulary, matcher.words[0])
    else:
        ids = corpus.vocabulary.find_all(matcher.words)
    return np.asarray(ids[(ids >= 0) & (corpus.word_counts[ids] > 0)])


def _find_phrases(
    corpus: Corpus,
    extractor: SnippetExtractor,
    matchers: Sequence[QueryMatcher],
    found: set[QueryMatcher],
) -> tuple[TermSpans, Counter[str], Counter[int]]:
    """Return the phrases' spans, the count of each phrase, and that of each token id in them.

    The text decides, because dropped words make ids adjacent that were not written next to each
    other.
    """
    records: list[tuple[int, int, int]] = []
    phrase_counts, covered_ids = Counter[str](), Counter[int]()
    partitions = corpus.cached_partitions if matchers else ()
    for partition, partition_start in zip(partitions, corpus.partition_offsets, strict=False):
        batch, previous_stop = partition.load_sentences(), 0
        for row, sentence in iter_candidate_sentences(extractor, partition, matchers):
            for span in find_word_spans(sentence, matchers, found):
                ranges, offset = sentence.word_ranges, int(batch.offsets[row])
                start = offset + bisect.bisect(ranges, span.start, key=lambda words: words.stop)
                stop = offset + bisect.bisect_left(ranges, span.stop, key=lambda words: words.start)
                if previous_stop <= start < stop:
                    records.append((partition_start + start, stop - start, sentence.document_id))
                    phrase_counts[span.text] += 1
                    covered_ids.update(batch.ids[start:stop].tolist())
                    previous_stop = stop
    return TermSpans(*np.array(records, np.int64).reshape(-1, 3).T), phrase_counts, covered_ids
