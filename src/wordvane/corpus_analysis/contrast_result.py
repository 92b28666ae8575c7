"""The result of `contrast`."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.snippets import Snippet, extract_snippets
from wordvane.corpus_analysis.effect_estimation import ContrastEstimator, WordEffects
from wordvane.corpus_analysis.examples import ExampleSelector, get_sample_mask
from wordvane.corpus_analysis.occurrences import Occurrences
from wordvane.exceptions import SettingError
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult
from wordvane.utils.batching import batch_by_size
from wordvane.utils.validation import check_integer
from wordvane.vectors.query_validation import to_word_list
from wordvane.vectors.vectors import Vectors

# `table` gives evidence for the significant words, and for at least this many.
_MIN_EVIDENCE_ROWS = 100
# The approximate number of a word's occurrences in each group that are searched for examples.
_EXAMPLE_SAMPLE_SIZE = 200
_EVIDENCE_BYTES_PER_GROUP = 500
_BYTES_PER_SENTENCE = 1000
_SENTENCES_PER_BATCH = 1000


class Difference(NamedTuple):
    """The test result of one word.

    Attributes:
        word: The word, or the name of the term.
        effect: The effect size, which `Contrast.effect_name` describes.
        low: The lower bound of its 95% confidence interval.
        high: The upper bound of its 95% confidence interval.
        p: The p-value for no difference between the groups.
        q: The p-value adjusted for the false discovery rate (Benjamini-Hochberg).
        uses: The word's number of occurrences in each group.
        documents: The number of documents with the word in each group.
    """

    word: str
    effect: float
    low: float
    high: float
    p: float
    q: float
    uses: dict[str, int]
    documents: dict[str, int]


class Evidence(NamedTuple):
    """Examples of how each group uses one word.

    Attributes:
        word: The word.
        leanings: The most distinctive context words of each group.
        sentences: The most distinctive sentences of each group.
    """

    word: str
    leanings: dict[str, list[str]]
    sentences: dict[str, list[Snippet]]


class _ExampleChunk(NamedTuple):
    """The evidence for some words, before its sentences are read. A set is one group of one word.

    Attributes:
        indices: An index into `Contrast.differences` for each word.
        word_lists: The distinctive context words of each set.
        set_ids: The set of each sentence.
        positions: The corpus position of the word in each sentence.
        lengths: The number of tokens of the word in each sentence.
    """

    indices: list[int]
    word_lists: list[list[str]]
    set_ids: NDArray[np.int64]
    positions: NDArray[np.int64]
    lengths: NDArray[np.int64]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Contrast(TabularResult):
    """The result of `contrast`.

    `contrast[word]` returns the word's `Difference`, and iteration yields `differences`.

    Attributes:
        by: The contrasted field.
        groups: The values or bins of `by`, or the two halves of a numeric field.
        differences: The significant words (q < 0.05) by descending `low`, then the others by
            ascending p-value.
        summary: A caption with the numbers of tested and of significant words, and the units.
        significant_count: The number of tested words with q < 0.05.
        cluster: The field of the sampling units, given or detected, or None if documents are.
        matches: What each term of `words` matched, with counts.
    """

    by: str
    groups: tuple[str, ...]
    differences: list[Difference]
    summary: str
    significant_count: int
    cluster: str | None
    matches: dict[str, dict[str, int]]
    _estimator: ContrastEstimator
    _effects: WordEffects

    @property
    def vectors(self) -> Vectors:
        """The word embeddings that were used."""
        return self._estimator.model.embedder.vectors

    @property
    def effect_name(self) -> str:
        """A description of the effect size, for captions."""
        return (
            f"{'squared' if self._estimator.model.is_alc else 'cosine'} distance between mean uses"
        )

    def __len__(self) -> int:
        return len(self.differences)

    def __iter__(self) -> Iterator[Difference]:
        return iter(self.differences)

    def __contains__(self, word: str) -> bool:
        return (
            word in self._indices_by_name
            or self._corpus.vocabulary.find(word) in self._indices_by_word_id
        )

    def __getitem__(self, word: str) -> Difference:
        return self.differences[self._get_index(word)]

    def head(self, topn: int) -> Contrast:
        """Select the first words, without recomputing their p-values or q-values.

        Args:
            topn: The number of words.

        Returns:
            A `Contrast` of the first `topn` words.

        Raises:
            SettingError: If `topn` is not a positive integer.
        """
        check_integer("topn", topn, 1)
        return dataclasses.replace(
            self, differences=self.differences[:topn], _effects=self._effects.select(slice(topn))
        )

    def evidence(
        self, words: Iterable[str], *, topn: int = 8, sentences: int = 3
    ) -> list[Evidence]:
        """Find the context words and sentences that distinguish each group's usage of `words`.

        This takes a pass over the corpus.

        Args:
            words: Words that were tested.
            topn: The maximum number of context words for each group.
            sentences: The maximum number of sentences for each group.

        Returns:
            An `Evidence` for each of `words`, in the same order.

        Raises:
            SettingError: If a word was not tested, or `topn` or `sentences` is not positive.
            UnknownWordError: If a word is not in the corpus's vocabulary.
        """
        check_integer("topn", topn, 1)
        check_integer("sentences", sentences, 1)
        indices = [self._get_index(word) for word in to_word_list(words)]
        if not indices:
            return []
        word_ids = np.unique(self._effects.word_ids[indices])
        group_bytes = _EVIDENCE_BYTES_PER_GROUP + sentences * _BYTES_PER_SENTENCE
        chunks = self._estimator.map_word_chunks(
            "Finding evidence",
            functools.partial(self._select_examples, topn=topn, sentence_count=sentences),
            word_ids,
            max_blocks=1,
            result_bytes=len(word_ids) * len(self.groups) * group_bytes,
        )
        evidence_by_index: dict[int, Evidence] = {}
        # Reading sentences has a fixed cost for each call, so chunks are read together.
        for batch in batch_by_size(chunks, lambda chunk: len(chunk.set_ids), _SENTENCES_PER_BATCH):
            evidence_by_index |= self._read_evidence(batch)
        return [evidence_by_index[index] for index in indices]

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each word. This takes a pass over the corpus.

        Returns:
            A dict for each word, with its statistics, and each group's counts, distinctive context
            words and example sentence. Beyond the first 100 words, those two are empty unless the
            word is significant, since they would describe noise.
        """
        rows = list(map(_to_row, self.differences))
        empty_cells = {
            f"{kind} {group}": "" for kind in ("leans", "sentence") for group in self.groups
        }
        for row in rows:
            row.update(empty_cells)
        words = [row["word"] for row in rows[: max(self.significant_count, _MIN_EVIDENCE_ROWS)]]
        for row, evidence in zip(rows, self.evidence(words, sentences=1), strict=False):
            for group, context_words in evidence.leanings.items():
                row[f"leans {group}"] = ", ".join(context_words)
            for group, snippets in evidence.sentences.items():
                row[f"sentence {group}"] = str(snippets[0]) if snippets else ""
        return rows

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        return list(map(_to_row, self.differences[:MAX_DISPLAY_ROWS])), len(self)

    def _get_title(self) -> str:
        return self.summary

    @property
    def _corpus(self) -> Corpus:
        return self._estimator.model.embedder.corpus

    @functools.cached_property
    def _indices_by_word_id(self) -> dict[int, int]:
        return {word_id: index for index, word_id in enumerate(self._effects.word_ids.tolist())}

    @functools.cached_property
    def _indices_by_name(self) -> dict[str, int]:
        return {difference.word: index for index, difference in enumerate(self.differences)}

    def _get_index(self, word: str) -> int:
        if word in self._indices_by_name:
            return self._indices_by_name[word]
        if word in self.matches:
            raise SettingError(f"term {word!r} is not among the tested words")
        index = self._indices_by_word_id.get(self._corpus.vocabulary.row(word))
        if index is None:
            raise SettingError(f"word {word!r} is not among the tested words")
        return index

    def _select_examples(
        self, occurrences: Occurrences, *, topn: int, sentence_count: int
    ) -> _ExampleChunk:
        indices = [self._indices_by_word_id[word_id] for word_id in occurrences.word_ids.tolist()]
        group_count = len(self.groups)
        rows, group_ids = self._estimator.model.design.groups.expand(occurrences.document_ids)
        set_ids = occurrences.word_indices[rows] * group_count + group_ids
        is_sampled = get_sample_mask(occurrences.positions[rows], set_ids, _EXAMPLE_SAMPLE_SIZE)
        sample, set_ids = occurrences.select(rows[is_sampled]), set_ids[is_sampled]
        term = self._estimator.get_compound_term(int(occurrences.word_ids[0]))
        selector = ExampleSelector(
            embedder=self._estimator.model.embedder,
            occurrences=sample,
            set_ids=set_ids,
            directions=self._effects.stack_offsets(indices),
        )
        selected = selector.find_typical_rows(sentence_count)
        positions = sample.positions[selected]
        return _ExampleChunk(
            indices=indices,
            word_lists=selector.find_distinctive_words(topn, sets_per_word=group_count),
            set_ids=set_ids[selected],
            positions=positions,
            lengths=np.ones_like(positions) if term is None else term.get_lengths(positions),
        )

    def _read_evidence(self, chunks: Sequence[_ExampleChunk]) -> dict[int, Evidence]:
        """Read the sentences of `chunks`, and return the evidence by index into `differences`."""
        positions = np.concatenate([chunk.positions for chunk in chunks])
        lengths = np.concatenate([chunk.lengths for chunk in chunks])
        snippets = iter(extract_snippets(self._corpus, positions, lengths=lengths))
        evidence_by_index, group_count = {}, len(self.groups)
        for chunk in chunks:
            snippet_lists: list[list[Snippet]] = [[] for _ in chunk.word_lists]
            for set_id in chunk.set_ids.tolist():
                snippet_lists[set_id].append(next(snippets))
            for word_index, index in enumerate(chunk.indices):
                sets = slice(word_index * group_count, (word_index + 1) * group_count)
                evidence_by_index[index] = Evidence(
                    word=self.differences[index].word,
                    leanings=dict(zip(self.groups, chunk.word_lists[sets], strict=True)),
                    sentences=dict(zip(self.groups, snippet_lists[sets], strict=True)),
                )
        return evidence_by_index


def _to_row(difference: Difference) -> ResultRow:
    row = difference._asdict()
    for name in ("uses", "documents"):
        row |= {f"{name} {group}": count for group, count in row.pop(name).items()}
    return row
