"""Scores and segmentation for phrases that may span connector words, as in bank_of_england.

These work on one tokenized sentence at a time, so counts can grow as text arrives.
"""

import itertools
import math
from collections.abc import Callable, Container, Iterator, Sequence

# Maps the first word, the last word and the connectors between them to a phrase and its score, or
# to (None, None) if they are not a phrase.
type CandidateScorer = Callable[[str, str, list[str]], tuple[str | None, float | None]]


def compute_count_ratio(
    left_count: int, right_count: int, phrase_count: int, *, discount: int, scale: int
) -> float:
    """Compute word2vec's phrase score (Mikolov et al. 2013, equation 6), times `scale`."""
    if not left_count or not right_count:
        return -math.inf
    return (phrase_count - discount) / (left_count * right_count) * scale


def compute_npmi(left_count: int, right_count: int, phrase_count: int, token_count: int) -> float:
    """Compute normalized pointwise mutual information (Bouma 2009), from -1 to 1."""
    if not left_count or not right_count or not 0 < phrase_count < token_count:
        return -math.inf
    pmi = math.log(phrase_count * token_count / (left_count * right_count))
    return pmi / math.log(token_count / phrase_count)


def list_phrase_candidates(
    tokens: Sequence[str], connector_words: Container[str], delimiter: str
) -> list[str]:
    """Return the words other than connectors, then the span from each of them to the next."""
    if not connector_words:
        return [*tokens, *map(delimiter.join, itertools.pairwise(tokens))]
    indices = [index for index, token in enumerate(tokens) if token not in connector_words]
    spans = (tokens[start : stop + 1] for start, stop in itertools.pairwise(indices))
    return [*map(tokens.__getitem__, indices), *map(delimiter.join, spans)]


def segment_phrases(
    tokens: Sequence[str], connector_words: Container[str], score_candidate: CandidateScorer
) -> Iterator[tuple[str, float | None]]:
    """Join phrases greedily from the left. A phrase neither starts nor ends with a connector.

    Yields:
        Each phrase with its score, and each other token with None.
    """
    pending: list[str] = []  # a word that may start a phrase, and the connectors after it
    for token in tokens:
        if token in connector_words:
            if pending:
                pending.append(token)
            else:
                yield token, None
            continue
        if pending:
            phrase, score = score_candidate(pending[0], token, pending[1:])
            if phrase is not None and score is not None:
                yield phrase, score
                pending = []
                continue
            for word in pending:
                yield word, None
        pending = [token]
    for word in pending:
        yield word, None
