"""Extraction of the original text around a token, by tokenizing its sentence again."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import END_TOKEN, START_TOKEN, Corpus
from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID, CorpusPartition
from wordvane.tokenization.token_batch import PHRASE_JOINER
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.batching import make_slices

_SENTENCES_PER_BATCH = 25
_BOUNDARY_TOKENS = (START_TOKEN, END_TOKEN)
_WHITESPACE = re.compile(r"\s+")
# Finding character offsets is slow, so a long sentence is split into segments, and only the segment
# that contains the token is aligned.
_SEGMENT = re.compile(r".{1000,}?[^-\s] (?![^<>]{0,200}>)|.+", re.DOTALL)


class Snippet(NamedTuple):
    """An occurrence of a word in context.

    `left + word + right`, which is also `str(snippet)`, is the original text with each sequence of
    whitespace collapsed to one space.

    Attributes:
        document: The row index of the document.
        left: The text before the word.
        word: The word or phrase, as it was written.
        right: The text after the word.
    """

    document: int
    left: str
    word: str
    right: str

    def __str__(self) -> str:
        return self.left + self.word + self.right

    def truncate_context(self, width: int) -> Snippet:
        """Keep at most `width` characters on each side, ending at a word boundary if possible."""
        left, right = self.left, self.right
        if len(left) > width:
            left = left[len(left) - width - 1 :].partition(" ")[2] or left[len(left) - width :]
        if len(right) > width:
            right = right[: width + 1].rpartition(" ")[0] or right[:width]
        return self._replace(left=left, right=right)


class AlignedSentence(NamedTuple):
    """A sentence's original text, aligned with its ids.

    Attributes:
        document_id: The row index of the document.
        text: The original text.
        words: All words, including dropped ones, with phrases split into their words.
        word_ranges: For each id of the sentence, its range in `words`.
        segment_offsets: The start of each segment in `text`, and then the text's length.
        segment_word_offsets: The start of each segment in `words`, and then the word count.
    """

    document_id: int
    text: str
    words: list[str]
    word_ranges: list[range]
    segment_offsets: list[int]
    segment_word_offsets: list[int]


class WordSpan(NamedTuple):
    """The words `sentence.words[start:stop]`."""

    sentence: AlignedSentence
    start: int
    stop: int

    @property
    def text(self) -> str:
        """The normalized words, separated by spaces."""
        return " ".join(self.sentence.words[self.start : self.stop])


def extract_snippets(
    corpus: Corpus,
    positions: Iterable[int],
    width: int = 120,
    lengths: NDArray[np.int64] | None = None,
) -> list[Snippet]:
    """Return a snippet for the token at each position, with `width` characters on each side.

    `lengths` gives the number of tokens to mark at each position, for phrases.
    """
    extractor = SnippetExtractor(corpus)
    requested = np.fromiter(positions, np.int64)
    lengths = np.ones_like(requested) if lengths is None else lengths
    partition_indices = corpus.partition_offsets.searchsorted(requested, "right") - 1
    spans: dict[int, WordSpan] = {}
    for index in np.unique(partition_indices).tolist():
        partition = corpus.cached_partitions[index]
        start_position = int(corpus.partition_offsets[index])
        request_indices = np.flatnonzero(partition_indices == index)
        local_positions = requested[request_indices] - start_position
        offsets = partition.load_sentences().offsets
        rows = offsets.searchsorted(local_positions, "right") - 1
        unique_rows = np.unique(rows)
        aligned = extractor.iter_sentences(partition, unique_rows, batch_size=len(unique_rows))
        sentences = dict(zip(unique_rows.tolist(), aligned, strict=True))
        token_indices = local_positions - offsets[rows]
        for request, row, first in zip(request_indices.tolist(), rows, token_indices, strict=True):
            ranges = sentences[row].word_ranges[first : first + lengths[request]]
            spans[request] = WordSpan(
                sentence=sentences[row], start=ranges[0].start, stop=ranges[-1].stop
            )
    return extractor.make_snippets([spans[request] for request in range(len(requested))], width)


class SnippetExtractor:
    """An aligner of a corpus's sentences with their original text.

    Attributes:
        has_phrases: Whether the corpus has joined phrases.
        tokenizer: The corpus's tokenizer, without phrase joining.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        config = corpus.metadata["tokenizer"]
        self.has_phrases = any(config.get("phrases", ()))
        # A custom function is not saved with the corpus, so whitespace splitting approximates it.
        is_custom = config.get("rule") == "function"
        self.tokenizer = Tokenizer.from_record(
            config | {"phrases": ()}, "whitespace" if is_custom else None
        )

    def split_phrase(self, token: str) -> list[str]:
        """Return the words of which `token` consists."""
        return token.split(PHRASE_JOINER) if self.has_phrases else [token]

    def split_phrases(self, tokens: list[str]) -> list[str]:
        """Replace each phrase in `tokens` with its words."""
        if not self.has_phrases:
            return tokens
        return [word for token in tokens for word in self.split_phrase(token)]

    def iter_sentences(
        self,
        partition: CorpusPartition,
        rows: NDArray[np.integer],
        batch_size: int = _SENTENCES_PER_BATCH,
    ) -> Iterator[AlignedSentence]:
        """Align the sentences at `rows`, in batches, since the caller may stop early."""
        if len(rows) == 0:
            return
        batch = partition.load_sentences()
        texts = self._corpus.iter_sentence_texts(partition, rows.tolist())
        for row_slice in make_slices(len(rows), batch_size):
            segment_lists = [
                _SEGMENT.findall(text) or [""] for text in itertools.islice(texts, batch_size)
            ]
            token_lists = iter(self.tokenizer.split(list(itertools.chain(*segment_lists))))
            for row, segments in zip(rows[row_slice].tolist(), segment_lists, strict=True):
                ids = batch.ids[batch.offsets[row] : batch.offsets[row + 1]]
                word_ids = ids[ids != SENTENCE_SEPARATOR_ID].tolist()
                yield self._align_sentence(
                    document_id=int(batch.document_ids[row]),
                    segments=segments,
                    segment_words=[self.split_phrases(next(token_lists)) for _ in segments],
                    tokens=list(self._corpus.vocabulary.words_at(word_ids)),
                )

    def make_snippets(self, spans: Sequence[WordSpan], width: int) -> list[Snippet]:
        """Return the snippet of each span, with at most `width` characters on each side."""

        @functools.lru_cache(maxsize=1)  # a span of one word starts and ends at the same token
        def locate_last_token(text: str, words: tuple[str, ...]) -> tuple[str, int, int]:
            return self.tokenizer.locate_tokens(text, words)[-1]

        def locate_word(sentence: AlignedSentence, word_index: int) -> range:
            last_segment = len(sentence.segment_offsets) - 2
            segment = bisect.bisect(sentence.segment_word_offsets, word_index) - 1
            segment = max(0, min(segment, last_segment))
            text_start, text_stop = sentence.segment_offsets[segment : segment + 2]
            word_start, word_stop = sentence.segment_word_offsets[segment : segment + 2]
            if not word_start <= word_index < word_stop:  # a boundary token
                return range(text_start, text_start)
            words = tuple(sentence.words[word_start : word_index + 1])
            _, start, stop = locate_last_token(sentence.text[text_start:text_stop], words)
            return range(text_start + start, text_start + stop)

        return [
            _make_snippet(
                span.sentence,
                start=locate_word(span.sentence, span.start).start,
                stop=locate_word(span.sentence, span.stop - 1).stop,
                width=width,
            )
            for span in spans
        ]

    def _align_sentence(
        self,
        document_id: int,
        segments: list[str],
        segment_words: list[list[str]],
        tokens: list[str],
    ) -> AlignedSentence:
        text, words = "".join(segments), list(itertools.chain(*segment_words))
        try:
            word_ranges = self._find_word_ranges(tokens, words)
        except ValueError:  # the source was pretokenized, or tokenized by a custom function
            words = self.split_phrases([token for token in tokens if token not in _BOUNDARY_TOKENS])
            word_ranges = self._find_word_ranges(tokens, words)
            segments, segment_words = [text], [words]
        return AlignedSentence(
            document_id=document_id,
            text=text,
            words=words,
            word_ranges=word_ranges,
            segment_offsets=list(itertools.accumulate(map(len, segments), initial=0)),
            segment_word_offsets=list(itertools.accumulate(map(len, segment_words), initial=0)),
        )

    def _find_word_ranges(self, tokens: list[str], words: list[str]) -> list[range]:
        """Find `tokens` as a subsequence of `words`, or raise ValueError."""
        word_ranges, stop = [], 0
        for token in tokens:
            if token in _BOUNDARY_TOKENS:
                start = stop
            elif self.has_phrases:
                token_words = self.split_phrase(token)
                start = words.index(token_words[0], stop)
                stop = start + len(token_words)
            else:
                start = words.index(token, stop)
                stop = start + 1
            word_ranges.append(range(start, stop))
        return word_ranges


def _make_snippet(sentence: AlignedSentence, start: int, stop: int, width: int) -> Snippet:
    # Collapsing whitespace shortens the context, so slice more than `width` characters.
    text, margin, stop = sentence.text, 4 * width + 100, max(start, stop)
    snippet = Snippet(
        document=sentence.document_id,
        left=_WHITESPACE.sub(" ", text[max(0, start - margin) : start]).lstrip(),
        word=_WHITESPACE.sub(" ", text[start:stop]),
        right=_WHITESPACE.sub(" ", text[stop : stop + margin]).rstrip(),
    )
    return snippet.truncate_context(width)
