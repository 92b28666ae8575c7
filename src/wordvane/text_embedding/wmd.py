"""Word Mover's Distance, computed with POT's exact optimal transport solver."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.numerics.dense import normalize_rows
from wordvane.options.corpus import TokenRule
from wordvane.text_embedding.text_lists import Text, Texts, to_uniform_texts
from wordvane.text_embedding.token_rows import find_token_rows
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import track_progress, warn
from wordvane.utils.validation import import_extra
from wordvane.vectors.vectors import Vectors, check_vectors

MAX_DISTINCT_WORDS = 5000
# Texts of a few thousand words reach POT's default limit, and its solution is then suboptimal.
_MAX_ITERATIONS = 10**9
# A relative squared distance below this is rounding error between identical vectors.
_ZERO_DISTANCE_TOLERANCE = 1e-12


class WordDistribution(NamedTuple):
    """The distinct words of one text, as a weighted point cloud."""

    points: NDArray[np.float64]
    squared_norms: NDArray[np.float64]
    probabilities: NDArray[np.float64]

    @classmethod
    def from_counts(
        cls, embeddings: NDArray[np.float32], counts: NDArray[np.integer], *, unit_words: bool
    ) -> WordDistribution:
        """Build the distribution of words with these `embeddings` and occurrence `counts`."""
        points = embeddings.astype(np.float64)
        if unit_words:
            points = normalize_rows(points)
        return cls(
            points=points,
            squared_norms=np.einsum("ij,ij->i", points, points),
            probabilities=counts / max(1, counts.sum()),
        )


def wmd(
    vectors: Vectors,
    first: Text,
    second: Text,
    *,
    unit_words: bool = True,
    tokenizer: TokenRule | Tokenizer | None = None,
) -> float:
    """Compute Word Mover's Distance between two texts.

    It is the minimum mean Euclidean distance over all transport plans from one text's words to
    the other's. Unknown words are skipped.

    Args:
        vectors: The word embeddings.
        first: A string or a list of tokens.
        second: A string or a list of tokens.
        unit_words: L2-normalize the word vectors first, as gensim does.
        tokenizer: The rule, function or `Tokenizer` that splits strings. By default, the model's.

    Returns:
        The distance, which is infinite if a text has no known word.

    Raises:
        SettingError: If a text is invalid or has more than 5,000 distinct words.
        MissingExtraError: If the extra "wmd" is not installed.
    """
    first_texts: Texts = [first.tolist() if hasattr(first, "tolist") else first]
    second_texts: Texts = [second.tolist() if hasattr(second, "tolist") else second]
    distances = wmd_matrix(
        vectors, first_texts, second_texts, unit_words=unit_words, tokenizer=tokenizer
    )
    return float(distances[0, 0])


def wmd_matrix(
    vectors: Vectors,
    texts: Texts,
    others: Texts | None = None,
    *,
    unit_words: bool = True,
    tokenizer: TokenRule | Tokenizer | None = None,
) -> NDArray[np.float64]:
    """Compute `wmd` for every pair of texts.

    Args:
        vectors: The word embeddings.
        texts: Strings or token lists, one per row of the result.
        others: Strings or token lists, one per column of the result. By default, `texts`.
        unit_words: L2-normalize the word vectors first, as gensim does.
        tokenizer: The rule, function or `Tokenizer` that splits strings. By default, the model's.

    Returns:
        A float64 array of shape (len(texts), len(others)), infinite where a text has no known word.

    Raises:
        SettingError: If a text is invalid or has more than 5,000 distinct words.
        MissingExtraError: If the extra "wmd" is not installed.
    """
    import_extra("ot", "wmd")
    check_vectors(vectors)
    sources = _build_distributions(vectors, texts, unit_words, tokenizer)
    targets = sources
    if others is not None:
        targets = _build_distributions(vectors, others, unit_words, tokenizer)
    is_symmetric = others is None

    distances = np.full((len(sources), len(targets)), np.inf)
    with single_threaded_blas(), track_progress("Computing distances", len(sources)) as advance:
        for row, source in enumerate(sources):
            for column in range(row if is_symmetric else 0, len(targets)):
                target = targets[column]
                if len(source.points) and len(target.points):
                    distances[row, column] = compute_transport_cost(source, target)
            advance()
    return np.minimum(distances, distances.T) if is_symmetric else distances


def compute_transport_cost(source: WordDistribution, target: WordDistribution) -> float:
    """Compute Word Mover's Distance between two non-empty distributions."""
    costs = _compute_costs(source, target)
    plan = import_extra("ot", "wmd").emd(
        source.probabilities,
        target.probabilities,
        costs,
        numItermax=_MAX_ITERATIONS,
        center_dual=False,
        check_marginals=False,
    )
    return float(np.vdot(plan, costs))


def _compute_costs(source: WordDistribution, target: WordDistribution) -> NDArray[np.float64]:
    """Compute the Euclidean distance from each source word to each target word."""
    norm_sums = source.squared_norms[:, None] + target.squared_norms
    costs = norm_sums - 2 * source.points @ target.points.T
    costs[costs < _ZERO_DISTANCE_TOLERANCE * norm_sums] = 0
    np.sqrt(costs, out=costs)
    return costs


def _build_distributions(
    vectors: Vectors, texts: Texts, unit_words: bool, tokenizer: TokenRule | Tokenizer | None
) -> list[WordDistribution]:
    tokens = find_token_rows(vectors, to_uniform_texts(texts), tokenizer)
    distributions = []
    for start, stop in itertools.pairwise(tokens.offsets.tolist()):
        text_rows = tokens.rows[start:stop]
        rows, counts = np.unique(text_rows[text_rows >= 0], return_counts=True)
        if len(rows) > MAX_DISTINCT_WORDS:
            raise SettingError(
                f"Word Mover's Distance supports at most {MAX_DISTINCT_WORDS:,} distinct words "
                f"per text, but a text has {len(rows):,}: compare text vectors instead"
            )
        points = tokens.take_vectors(vectors, rows)
        distributions.append(WordDistribution.from_counts(points, counts, unit_words=unit_words))
    if empty_count := sum(len(distribution.points) == 0 for distribution in distributions):
        warn(f"{empty_count:,} text(s) have no known word, so their distances are infinite")
    return distributions
