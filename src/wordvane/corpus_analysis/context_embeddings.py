"""Embed each occurrence of a word from the vectors of its context words."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.function_words import find_function_words
from wordvane.corpus_analysis.analysis_design import check_corpus_evidence
from wordvane.corpus_analysis.occurrences import (
    MAX_OCCURRENCES,
    Occurrences,
    find_occurrences,
)
from wordvane.exceptions import Option, SettingError
from wordvane.execution.executor import Executor
from wordvane.formats.api import load
from wordvane.numerics.dense import normalize_rows
from wordvane.numerics.whitening import compute_whitening_matrix
from wordvane.options.corpus import ResourceOptions
from wordvane.options.schema import select_options
from wordvane.training.train import train
from wordvane.utils.batching import make_slices
from wordvane.utils.jit import kernel
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer
from wordvane.vectors.vectors import Vectors

# The number of occurrences that are embedded at once.
CHUNK_SIZE = 8192
# The size of the temporary index and weight arrays, for each occurrence in progress.
WORK_BYTES_PER_OCCURRENCE = 130
_MAX_WINDOW = 100
# The parameter of smooth inverse frequency weighting: the relative frequency with weight 1/2.
_SIF_SMOOTHING = 0.005
# Added to the relative variances before whitening, to limit the amplification of noise.
_WHITENING_RIDGE = 0.05
_MIN_COVERAGE = 0.5


class AnalysisInputs(NamedTuple):
    """The corpus, word vectors and executor of an analysis."""

    corpus: Corpus
    vectors: Vectors
    executor: Executor


def prepare_inputs(
    corpus: Corpus, vectors: Vectors | PathLike | None, seed: int, options: Mapping[str, object]
) -> AnalysisInputs:
    """Load or train the word vectors, and create the executor.

    Args:
        corpus: The corpus to analyze.
        vectors: The vectors or their path, or None to train them on the whole corpus.
        seed: The random seed for training.
        options: Options of `read_corpus`, of which only the `ResourceOptions` are used.
    """
    check_integer("seed", seed, 0)
    resources = select_options(ResourceOptions, options)
    if vectors is None:
        # SVD detects usage differences as well as the slower methods do.
        vectors = train(corpus, "svd", seed=seed, **resources)
    elif not isinstance(vectors, Vectors):
        vectors = load(vectors)
    check_corpus_evidence(vectors)
    executor = Executor(resources.get("workers"), resources.get("memory"), resources.get("scratch"))
    return AnalysisInputs(corpus=corpus, vectors=vectors, executor=executor)


class ContextEmbedder:
    """Embeddings of occurrences: the normalized, weighted sum of whitened context word vectors.

    The target word is excluded from its own context.

    Args:
        inputs: The corpus, word vectors and executor.
        window: The number of context words on each side.
        whitening: The strength of whitening, from 0 (none) to 1 (full).
        decay: The exponent with which a context word's weight falls with its distance.

    Attributes:
        includes_target: Whether a word may appear in its own context.
        has_vector: Whether each word of the corpus can be a context word.
        word_weights: The smooth inverse frequency weight of each word of the corpus.
        slot_weights: The distance weight of each column of a window.
        word_embeddings: The result of `transform_vectors` for each word of the corpus.
    """

    includes_target = False

    def __init__(
        self, inputs: AnalysisInputs, window: int, *, whitening: float = 1, decay: float = 0.5
    ) -> None:
        check_integer("window", window, 1, _MAX_WINDOW)
        self.corpus = corpus = inputs.corpus
        self.vectors = inputs.vectors
        self.executor = inputs.executor
        self.window = window
        required_bytes = 16 * len(corpus.words) * self.dimensions
        self.executor.reserve_memory("the corpus's word vectors", required_bytes)
        matrix, _ = self.vectors.lookup(corpus.words)
        self.has_vector = matrix.any(axis=1) & (corpus.word_counts > 0)
        frequencies = corpus.word_counts / max(corpus.tokens, 1)
        self._check_coverage(frequencies[self.has_vector].sum())
        sif_weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies)
        self.word_weights = np.where(self.has_vector, sif_weights, 0).astype(np.float32)
        self.slot_weights = np.abs(np.r_[-window:0, 1 : window + 1]).astype(np.float32) ** -decay
        self._mean, self._whitening_matrix = _fit_whitening(
            matrix, frequencies, self.word_weights, whitening
        )
        self.word_embeddings = self.transform_vectors(matrix)

    @property
    def dimensions(self) -> int:
        """The size of an embedding."""
        return self.vectors.dimensions

    @cached_property
    def function_word_mask(self) -> NDArray[np.bool_]:
        """Whether each word of the corpus is a function word, which makes a poor label."""
        return find_function_words(self.corpus)

    def transform_vectors(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        """Map word vectors into the space of the context embeddings."""
        with single_threaded_blas():
            return normalize_rows((normalize_rows(matrix) - self._mean) @ self._whitening_matrix)

    def find_occurrences(
        self,
        word_chunks: list[NDArray[np.int64]],
        included_mask: NDArray[np.bool_],
        max_sample_size: int = MAX_OCCURRENCES,
    ) -> Iterator[Occurrences]:
        """Find the occurrences of each array of word ids in the included documents."""
        return find_occurrences(
            self.corpus,
            word_chunks,
            window=self.window,
            context_mask=self.has_vector,
            included_mask=included_mask,
            include_target=self.includes_target,
            max_sample_size=max_sample_size,
        )

    def embed_windows(self, windows: NDArray[np.int32]) -> NDArray[np.floating]:
        """Compute embeddings of shape (occurrence_count, dimensions)."""
        return normalize_rows(self._sum_context_vectors(windows))

    def iter_cosines(
        self, occurrences: Occurrences, directions: NDArray[np.floating]
    ) -> Iterator[NDArray[np.floating]]:
        """Yield the cosines of each chunk of occurrences with the unit-length `directions`."""
        for rows in make_slices(len(occurrences.windows), CHUNK_SIZE):
            yield np.einsum("ij,kj->ik", self.embed_windows(occurrences.windows[rows]), directions)

    def _check_coverage(self, coverage: float) -> None:
        if coverage == 0:
            raise SettingError(Option("vectors"), " has none of the corpus's words")
        if coverage < _MIN_COVERAGE and not self.includes_target:
            warn(
                f"the vectors cover only {coverage:.0%} of the corpus's tokens; "
                "to train on the corpus instead, omit ",
                Option("vectors"),
            )

    def _sum_context_vectors(self, windows: NDArray[np.int32]) -> NDArray[np.float32]:
        sums = np.zeros((len(windows), self.dimensions), np.float32)
        _add_context_vectors(
            windows, self.word_embeddings, self.word_weights, self.slot_weights, sums
        )
        return sums


class AlaCarteEmbedder(ContextEmbedder):
    """À la carte embeddings: `transform` times the mean context vector (Khodak et al. 2018)."""

    includes_target = True

    def __init__(self, inputs: AnalysisInputs, window: int, transform: NDArray[np.float64]) -> None:
        self._transform = transform
        super().__init__(inputs, window, whitening=0, decay=0)
        self.word_weights[:] = 1

    def transform_vectors(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        """Apply the à la carte transform to word vectors."""
        with single_threaded_blas():
            return np.asarray(matrix @ self._transform.T, np.float32)

    def embed_windows(self, windows: NDArray[np.int32]) -> NDArray[np.floating]:
        """Compute unnormalized embeddings of shape (occurrence_count, dimensions)."""
        context_counts = (windows >= 0).sum(axis=1, keepdims=True)
        return np.asarray(self._sum_context_vectors(windows) / context_counts)


def _fit_whitening(
    matrix: NDArray[np.float32],
    frequencies: NDArray[np.floating],
    word_weights: NDArray[np.float32],
    power: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Compute the mean and the whitening matrix of the unit vectors, weighted as in contexts."""
    normalized, mass = normalize_rows(matrix), frequencies * word_weights
    with single_threaded_blas():
        mean = (mass / mass.sum()).astype(np.float32) @ normalized
        normalized -= mean
        normalized *= np.sqrt(mass * word_weights, dtype=np.float32)[:, np.newaxis]
        variances, axes = np.linalg.eigh((normalized.T @ normalized).astype(np.float64))
    whitening_matrix = compute_whitening_matrix(
        axes, variances, power, spectrum_type="variances", ridge=_WHITENING_RIDGE
    )
    return mean, whitening_matrix.astype(np.float32)


@kernel
def _add_context_vectors(
    windows: NDArray[np.int32],
    word_embeddings: NDArray[np.float32],
    word_weights: NDArray[np.float32],
    slot_weights: NDArray[np.float32],
    sums: NDArray[np.float32],
) -> None:
    for occurrence in range(len(windows)):
        total = sums[occurrence]
        for slot in range(windows.shape[1]):
            word_id = windows[occurrence, slot]
            if word_id >= 0:
                weight = word_weights[word_id] * slot_weights[slot]
                embedding = word_embeddings[word_id]
                for dimension in range(len(total)):
                    total[dimension] += weight * embedding[dimension]
