"""Matching of a query against original text: ids select sentences, and their words confirm."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import CorpusPartition
from wordvane.corpus.snippets import SnippetExtractor
from wordvane.corpus.string_columns import match_regex, read_string_block
from wordvane.exceptions import SettingError
from wordvane.tokenization.arrow_arrays import make_string_array
from wordvane.vectors.word_patterns import WILDCARD, compile_pattern


class QueryMatcher:
    """A query as a sequence of single words or patterns, several of which may be in one token.

    Args:
        corpus: The corpus to search.
        extractor: The aligner of its sentences.
        query: A word, a phrase or a pattern.
        parameter: The name of the caller's parameter, for error messages.

    Attributes:
        query: The query as given.
        word_id: The vocabulary id of the whole query, or None.
        words: The normalized words or word patterns.
        has_wildcard: Whether any of `words` is a pattern.
    """

    def __init__(
        self, corpus: Corpus, extractor: SnippetExtractor, query: str, parameter: str
    ) -> None:
        self._vocabulary = corpus.vocabulary
        self._extractor = extractor
        self.query = query
        self.word_id = corpus.vocabulary.find(query)
        self.has_wildcard = self.word_id is None and WILDCARD in query
        if self.word_id is None:
            self.words = self._tokenize_query(query)
        else:
            self.words = extractor.split_phrase(corpus.vocabulary.word_at(self.word_id))
        if self.word_id is None and not "".join(self.words).strip(WILDCARD):
            raise SettingError(f"{parameter} must contain a word, got {query!r}")
        self._regexes = [
            compile_pattern(word) if self.has_wildcard else re.compile(re.escape(word))
            for word in self.words
        ]
        self._ids_by_word: list[list[int]] | None = None

    @property
    def is_single_unknown_word(self) -> bool:
        """Whether the query is one word, or one pattern, that matches nothing in the vocabulary."""
        return len(self.words) == 1 and not self._get_ids_by_word()[0]

    def find_candidates(self, partition: CorpusPartition) -> NDArray[np.int64]:
        """Return the rows of a superset of the sentences that match."""
        # A pattern may also match words that were dropped from the vocabulary, and so have no id.
        id_lists = [
            ids
            for word, ids in zip(self.words, self._get_ids_by_word(), strict=True)
            if ids and not (self._is_pattern(word) and partition.text is not None)
        ]
        if not id_lists:
            return self._search_text(partition)
        sentences = partition.load_sentences()
        positions = np.flatnonzero(match_ids(sentences.ids, id_lists[0]))
        if not self.has_wildcard:
            for next_ids in id_lists[1:]:
                # The next word is in the next token, or else in the same phrase token.
                has_phrases = self._extractor.has_phrases
                positions = np.union1d(positions, positions + 1) if has_phrases else positions + 1
                next_tokens = sentences.ids.take(positions, mode="clip")
                positions = positions[match_ids(next_tokens, next_ids)]
        positions = positions[positions < len(sentences.ids)]
        return np.unique(sentences.offsets.searchsorted(positions, "right") - 1)

    def iter_matches(self, words: list[str]) -> Iterator[range]:
        """Yield each range of `words` that matches the query."""
        first_regex, length = self._regexes[0], len(self.words)
        for start in range(len(words) - length + 1):
            if first_regex.fullmatch(words[start]) and all(
                map(re.Pattern.fullmatch, self._regexes, words[start : start + length], strict=True)
            ):
                yield range(start, start + length)

    def _is_pattern(self, word: str) -> bool:
        return self.has_wildcard and WILDCARD in word

    def _tokenize_query(self, query: str) -> list[str]:
        """Tokenize the text between wildcards, and attach each wildcard to the words it touches."""
        tokenizer = self._extractor.tokenizer
        words: list[str] = []
        is_word_open = False
        for index, literal in enumerate(query.split(WILDCARD)):
            if index:
                words.append((words.pop() if is_word_open else "") + WILDCARD)
                is_word_open = True
            if not literal:
                continue
            tokens = self._extractor.split_phrases(tokenizer(literal))
            spelling = tokenizer.spelling(literal)
            ends_with_token = bool(tokens) and spelling.endswith(tokens[-1])
            if is_word_open and tokens and spelling.startswith(tokens[0]):
                words[-1] += tokens.pop(0)
            words += tokens
            is_word_open = ends_with_token
        return words

    def _search_text(self, partition: CorpusPartition) -> NDArray[np.int64]:
        if partition.text is None:
            return np.zeros(0, np.int64)
        rows = np.flatnonzero(
            match_regex(read_string_block(partition.text), f"(?i){_find_literal(self.words)}")
        )
        # The ids also find words whose original spelling differs from the normalized one.
        ids = min(self._get_ids_by_word(), key=len)
        sentences = partition.load_sentences()
        positions = np.flatnonzero(match_ids(sentences.ids, ids))
        return np.union1d(rows, sentences.offsets.searchsorted(positions, "right") - 1)

    def _get_ids_by_word(self) -> list[list[int]]:
        if self._ids_by_word is None:
            self._ids_by_word = list(
                map(self._find_containing_ids, self.words, self._regexes, strict=True)
            )
        return self._ids_by_word

    def _find_containing_ids(self, word: str, regex: re.Pattern[str]) -> list[int]:
        """Return the ids of the words that match, and of the phrases that contain one."""
        vocabulary = self._vocabulary
        if not self._extractor.has_phrases and not self._is_pattern(word):
            return [row for row in vocabulary.find_all([word], exact=True).tolist() if row >= 0]
        has_literal = match_regex(make_string_array(*vocabulary.packed), _find_literal([word]))
        return [
            row
            for row in np.flatnonzero(has_literal).tolist()
            if any(map(regex.fullmatch, self._extractor.split_phrase(vocabulary.word_at(row))))
        ]


def match_ids(
    ids: NDArray[np.int32], target_ids: list[int] | NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Return a mask of the `ids` that are among `target_ids`."""
    # A comparison is much faster than `np.isin` in the usual case of one id.
    return np.asarray(ids == target_ids[0] if len(target_ids) == 1 else np.isin(ids, target_ids))


def _find_literal(words: list[str]) -> str:
    """Return the longest run of word characters in `words`, which every match must contain."""
    return max(re.findall(r"\w+", " ".join(words)), key=len, default="")
