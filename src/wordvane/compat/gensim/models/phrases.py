"""Detection of multiword phrases from co-occurrence counts."""

import inspect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from wordvane.compat.gensim._errors import warn_substitutions
from wordvane.compat.gensim._persistence import SaveLoad, find_imported_function
from wordvane.compat.gensim.interfaces import TransformedCorpus
from wordvane.compat.gensim.utils import prune_vocab, to_unicode
from wordvane.corpus.phrase_scoring import (
    compute_count_ratio,
    compute_npmi,
    list_phrase_candidates,
    segment_phrases,
)
from wordvane.formats.gensim_objects import SavedReference

type Scorer = Callable[..., float]
type Candidate = tuple[str | None, float | None]

NEGATIVE_INFINITY = -math.inf
ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
    | {"with", "without"}
)


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Score a phrase as word2vec does. This is `scoring="default"`."""
    return compute_count_ratio(
        worda_count, wordb_count, bigram_count, discount=min_count, scale=len_vocab
    )


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Score a phrase by NPMI, or -inf if it is below `min_count`. This is `scoring="npmi"`."""
    if bigram_count < min_count:
        return NEGATIVE_INFINITY
    return compute_npmi(worda_count, wordb_count, bigram_count, corpus_word_count)


_SCORER_PARAMETERS = tuple(inspect.signature(original_scorer).parameters)
_SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}


class _PhrasesTransformation(SaveLoad):
    """The application of a phrase model. A subclass implements `score_candidate`."""

    def __init__(self, connector_words: Iterable[str]) -> None:
        self.connector_words = frozenset(connector_words)

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return the phrase and its score, or (None, None) if it is not above the threshold."""
        raise NotImplementedError(f"{type(self).__name__} must implement score_candidate")

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Iterate over the phrases with their scores, and the other tokens with None."""
        return segment_phrases(list(sentence), self.connector_words, self.score_candidate)

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """Join the phrases of a list of tokens, or lazily those of an iterable of such lists."""
        iterator = iter(sentence)
        head = list(itertools.islice(iterator, 1))
        if not head or isinstance(head[0], str):
            return [token for token, _ in self.analyze_sentence([*head, *iterator])]
        is_single_use = iterator is sentence
        return TransformedCorpus(
            self, itertools.chain(head, iterator) if is_single_use else sentence
        )

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return the phrases that occur in `sentences`, with their scores."""
        tokens = itertools.chain.from_iterable(map(self.analyze_sentence, sentences))
        return {phrase: score for phrase, score in tokens if score is not None}

    def _restore_state(self, attributes: dict[str, Any]) -> None:
        scoring = attributes.get("scoring", "default")
        if isinstance(reference := scoring, SavedReference):
            built_in = {scorer.__name__: scorer for scorer in _SCORERS.values()}
            is_built_in = reference.module.endswith("gensim.models.phrases")
            scoring = built_in.get(reference.name) if is_built_in else None
            scoring = scoring or find_imported_function(reference, _SCORER_PARAMETERS)
            if scoring is None:
                raise ValueError(
                    f"the model has scoring={reference.module}.{reference.name}; "
                    "import or define that function before loading"
                )
        super()._restore_state(attributes | {"scoring": _resolve_scorer(scoring)})


class Phrases(_PhrasesTransformation):
    """Counts of words and candidate phrases, which can grow with more text.

    Args:
        sentences: Lists of tokens to count.
        min_count: The minimum frequency of a phrase.
        threshold: The score that a phrase must exceed.
        max_vocab_size: The number of counts above which the rarest are discarded.
        delimiter: The text that joins the words of a phrase.
        progress_per: Progress is not logged, so another value gives a warning.
        scoring: "default", "npmi", or a function with the parameters of `original_scorer`.
        connector_words: Words that may occur inside a phrase, but not at its ends.

    Raises:
        ValueError: If `min_count`, `threshold` or `scoring` is invalid.
    """

    corpus_word_count = 0

    def __init__(
        self,
        sentences: Iterable[Iterable[str]] | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40000000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        super().__init__(connector_words)
        if min_count <= 0:
            raise ValueError(f"min_count must be at least 1, not {min_count}")
        if scoring == "default" and threshold <= 0:
            raise ValueError(f"threshold must be positive for scoring='default', not {threshold}")
        if scoring == "npmi" and not -1 <= threshold <= 1:
            raise ValueError(f"threshold must be from -1 to 1 for scoring='npmi', not {threshold}")
        if progress_per != 10000:
            warn_substitutions("Phrases", [f"progress_per={progress_per} has no effect"])
        self.scoring = _resolve_scorer(scoring)
        self.min_count = min_count
        self.threshold = threshold
        self.max_vocab_size = max_vocab_size
        self.delimiter = delimiter
        self.progress_per = progress_per
        self.vocab: dict[str, int] = {}
        self.min_reduce = 1
        if sentences is not None:
            self.add_vocab(sentences)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    def add_vocab(self, sentences: Iterable[Iterable[str]]) -> None:
        """Add the counts of `sentences`."""
        counts: Counter[str] = Counter()
        token_count = 0
        for tokens in map(list, sentences):
            counts.update(list_phrase_candidates(tokens, self.connector_words, self.delimiter))
            token_count += len(tokens)
            self._prune_counts(counts)
        self.corpus_word_count += token_count
        if not self.vocab:
            self.vocab = dict(counts)
            return
        for key, count in counts.items():
            self.vocab[key] = self.vocab.get(key, 0) + count
        self._prune_counts(self.vocab)

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return the phrase and its score, or (None, None) if it is not above the threshold."""
        counts = self.vocab
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        if phrase not in counts or word_a not in counts or word_b not in counts:
            return None, None
        score = self.scoring(
            worda_count=counts[word_a],
            wordb_count=counts[word_b],
            bigram_count=counts[phrase],
            len_vocab=len(counts),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )
        return (phrase, score) if score > self.threshold else (None, None)

    def export_phrases(self) -> dict[str, float]:
        """Return every phrase above the threshold, with its score."""
        # The built-in scores of a rarer phrase are negative infinity or negative.
        is_built_in = self.scoring is npmi_scorer or (
            self.scoring is original_scorer and self.threshold >= 0
        )
        min_count = self.min_count if is_built_in else 0
        phrases = {}
        for key, count in self.vocab.items():
            if count >= min_count and len(words := key.split(self.delimiter)) > 1:
                _, score = self.score_candidate(words[0], words[-1], words[1:-1])
                if score is not None:
                    phrases[key] = score
        return phrases

    def freeze(self) -> FrozenPhrases:
        """Return a smaller and faster model that cannot count more text."""
        return FrozenPhrases(self)

    def _prune_counts(self, counts: dict[str, int]) -> None:
        if len(counts) > self.max_vocab_size:
            prune_vocab(counts, self.min_reduce)
            self.min_reduce += 1


class FrozenPhrases(_PhrasesTransformation):
    """The phrases of `phrases_model`, without its counts.

    Attributes:
        phrasegrams: The score of each phrase.
    """

    def __init__(self, phrases_model: Phrases) -> None:
        super().__init__(phrases_model.connector_words)
        self.threshold = phrases_model.threshold
        self.min_count = phrases_model.min_count
        self.delimiter = phrases_model.delimiter
        self.scoring = phrases_model.scoring
        self.phrasegrams = phrases_model.export_phrases()

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, "
            f"min_count={self.min_count}, threshold={self.threshold}>"
        )

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """Return the phrase and its score, or (None, None) if it is not above the threshold."""
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self.phrasegrams.get(phrase, NEGATIVE_INFINITY)
        return (phrase, score) if score > self.threshold else (None, None)


Phraser = FrozenPhrases


def _resolve_scorer(scoring: str | bytes | Scorer) -> Scorer:
    if isinstance(scoring, str | bytes):
        if (name := to_unicode(scoring)) not in _SCORERS:
            raise ValueError(f"scoring must be 'default', 'npmi' or a function, not {name!r}")
        return _SCORERS[name]
    parameters = inspect.signature(scoring).parameters
    if missing_names := [name for name in _SCORER_PARAMETERS if name not in parameters]:
        raise ValueError(f"scoring={scoring!r} lacks the parameters {missing_names}")
    return scoring
