"""The transform matrix of à la carte embeddings (Khodak et al. 2018): loaded, or fitted."""

import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.corpus_analysis.context_embeddings import CHUNK_SIZE, AlaCarteEmbedder, AnalysisInputs
from wordvane.corpus_analysis.occurrences import get_bytes_per_occurrence
from wordvane.exceptions import FileError, Option, SettingError
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike

_MIN_OCCURRENCES = 5
_MAX_WORD_COUNT = 10_000
_MAX_SAMPLE_SIZE = 500
_WORDS_PER_PASS = 2000
# Relative to the mean variance of the context vectors.
_RIDGE = 1e-6


def fit_transform(inputs: AnalysisInputs, window: int) -> NDArray[np.float64]:
    """Regress the frequent words' vectors on their mean context vectors, weighted by log count."""
    corpus, dimensions = inputs.corpus, inputs.vectors.dimensions
    embedder = AlaCarteEmbedder(inputs, window, np.eye(dimensions))
    counts = corpus.word_counts * embedder.word_embeddings.any(axis=1)
    word_ids = np.argsort(-counts, kind="stable")[:_MAX_WORD_COUNT]
    word_ids = word_ids[counts[word_ids] >= _MIN_OCCURRENCES]
    if len(word_ids) < dimensions:
        raise SettingError(
            f"fitting the transform requires {dimensions} words with a vector and "
            f"{_MIN_OCCURRENCES} occurrences, but the corpus has {len(word_ids)}; give ",
            Option("transform"),
        )
    pass_size = int(np.minimum(counts[word_ids[:_WORDS_PER_PASS]], _MAX_SAMPLE_SIZE).sum())
    inputs.executor.reserve_memory(
        "fitting the transform",
        pass_size * get_bytes_per_occurrence(window)
        + 32 * (len(word_ids) + CHUNK_SIZE) * dimensions,
    )
    included_mask, means = np.ones(len(corpus.documents), bool), []
    for rows in make_slices(len(word_ids), _WORDS_PER_PASS):
        chunks = list(word_ids[rows, np.newaxis])
        for occurrences in embedder.find_occurrences(chunks, included_mask, _MAX_SAMPLE_SIZE):
            embeddings = embedder.embed_windows(occurrences.windows)
            means.append(embeddings.sum(axis=0) / max(len(embeddings), 1))
    contexts = np.array(means)
    with single_threaded_blas():
        weighted = contexts.T * np.log(counts[word_ids])
        gram_matrix = weighted @ contexts
        gram_matrix += _RIDGE * gram_matrix.trace() / dimensions * np.eye(dimensions)
        solution = np.linalg.solve(gram_matrix, weighted @ embedder.word_embeddings[word_ids])
    log_info(f"Fitted the à la carte transform to {len(word_ids):,} words of the corpus.")
    return np.asarray(solution.T, np.float64)


def load_transform(transform: ArrayLike | PathLike, dimensions: int) -> NDArray[np.float64]:
    """Read and check a matrix of shape (dimensions, dimensions)."""
    try:
        if isinstance(transform, str | os.PathLike):
            is_npy = str(transform).endswith(".npy")
            transform = np.load(transform) if is_npy else np.loadtxt(transform)
        matrix = np.asarray(transform, np.float64)
    except (OSError, ValueError, EOFError) as error:
        raise FileError(f"cannot read transform as .npy or as rows of numbers: {error}") from error
    if matrix.shape != (dimensions, dimensions):
        raise SettingError(
            f"transform must have shape {(dimensions, dimensions)} to match the vectors, "
            f"got {matrix.shape}"
        )
    if not np.isfinite(matrix).all():
        raise SettingError("transform contains NaN or infinity")
    return matrix
