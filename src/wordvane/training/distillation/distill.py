"""Distillation: combining a teacher's embeddings with those trained on the corpus (the student).

1. The teacher encodes each word in isolation.
2. Those vectors are refitted so that the words of a passage sum to the teacher's embedding of the
   passage. Each direction then reflects the word's sense in this corpus, and each norm its weight.
3. Each vector is combined with the student's, whose weight grows with the word's frequency.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from wordvane.corpus.corpus import END_TOKEN, START_TOKEN, Corpus
from wordvane.exceptions import TrainingError
from wordvane.execution.executor import Executor
from wordvane.numerics.dense import (
    compute_row_norms,
    map_row_chunks,
    normalize_rows,
    safe_reciprocal,
)
from wordvane.numerics.ridge import RIDGE_COLUMNS_PER_TASK, fit_linear_map, solve_sparse_ridge
from wordvane.numerics.svd import compute_truncated_svd
from wordvane.training.distillation.cached_encoder import CachedTeacherEncoder
from wordvane.training.distillation.passages import (
    MIN_PASSAGE_TOKENS,
    PADDING_ID,
    count_passage_words,
    sample_passages,
)
from wordvane.training.distillation.teacher import Teacher
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike
from wordvane.vectors.config import PoolingConfig
from wordvane.vectors.subwords import Subwords, compute_ngram_hashes
from wordvane.vectors.vectors import Vectors

# Projections are fitted to the most frequent words, for which both models are the most reliable.
_MAX_FIT_WORDS = 30_000
_MIN_COMPONENTS = 256
_WHITENING_POWER = 0.4
_SINGULAR_VALUE_FLOOR = 0.25
_MAX_PASSAGES = 300_000
_PASSAGES_PER_SLICE = 8192
# A word's prior norm is its smooth inverse frequency (SIF) weight times that of a rare word.
_SIF_SMOOTHING = 1e-3
_RARE_WORD_NORM = 0.55
# The typical cosine similarity between a passage's summed vectors and its teacher embedding.
_EXPECTED_PASSAGE_COSINE = 0.9
# The encoding of a word in isolation has the weight of two passages that contain only that word.
_RIDGE_PENALTY = 2
_SOLVER_ITERATIONS = 6
_REFIT_ROUNDS = 3
# The student's weight is (count / _EQUAL_WEIGHT_COUNT) ** _COUNT_EXPONENT; the teacher's is 1.
_EQUAL_WEIGHT_COUNT = 300
_COUNT_EXPONENT = 0.1
# Disagreement with the teacher increases that weight, by half the maximum at this word count.
_MAX_DISAGREEMENT_BOOST = 2
_HALF_BOOST_COUNT = 100
# Tuned on the quality of the vectors composed for held-out words.
_NGRAM_RIDGE_PENALTY = 0.02
# The n-grams of an unseen word partly cancel, so their mean has half the norm of a rare word.
_NGRAM_SCALE = 2
_ENCODER_BYTES_PER_WORKER = 150_000_000


def distill_vectors(
    student: Vectors,
    *,
    corpus: Corpus,
    teacher: Teacher,
    executor: Executor,
    seed: int,
    checkpoint_path: PathLike | None,
) -> Vectors:
    """Combine `student`, which was trained on `corpus`, with the teacher's embeddings.

    Returns:
        Vectors with the student's vocabulary and dimensions.

    Raises:
        TrainingError: If the teacher does not distinguish any of the words.
    """
    local_executor = executor.get_local_executor()
    cache_directory = None
    if checkpoint_path:
        cache_directory = Path(f"{os.path.expanduser(checkpoint_path)}.teacher")
    encoder = CachedTeacherEncoder(
        teacher=teacher,
        executor=executor if teacher.encodes_passages else local_executor,
        cache_directory=cache_directory,
    )
    component_count = max(_MIN_COMPONENTS, student.dimensions)
    local_executor.reserve_memory(
        "distillation",
        _estimate_memory(student, corpus, component_count),
        _ENCODER_BYTES_PER_WORKER,
    )
    worker_count = local_executor.worker_count

    texts = list(map(_to_plain_text, student.words) if teacher.encodes_passages else student.words)
    teacher_matrix, projection = _encode_words(encoder, texts, student, component_count)
    if teacher.encodes_passages:
        teacher_matrix = _refit_to_passages(
            teacher_matrix,
            projection=projection,
            encoder=encoder,
            corpus=corpus,
            word_texts=texts,
            seed=seed,
        )
    matrix = _combine_embeddings(teacher_matrix, student, corpus.word_counts)
    pooling = None
    if teacher.encodes_passages:
        matrix, scales = _rotate_for_pooling(matrix, teacher_matrix)
        pooling = PoolingConfig(unit_length=False, scales=tuple(scales.round(4).tolist()))
    del teacher_matrix
    subwords = None
    if student.subwords:
        subwords = _refit_subwords(student.subwords, student.words, matrix, worker_count)
    return student.replace(
        matrix=as_readonly(matrix),
        subwords=subwords,
        extra_metadata={"teacher": teacher.metadata},
        pooling=pooling,
    )


def _estimate_memory(student: Vectors, corpus: Corpus, component_count: int) -> int:
    ngram_count = len(student.subwords.matrix) if student.subwords else 0
    passage_count = min(_MAX_PASSAGES, corpus.tokens // MIN_PASSAGE_TOKENS)
    float32_count = (
        6 * len(student) * component_count
        + 2 * ngram_count * student.dimensions
        + passage_count * (component_count // 2 + 4 * RIDGE_COLUMNS_PER_TASK)
    )
    return 4 * float32_count


def _to_plain_text(word: str) -> str:
    """Split a phrase token into words, and replace the surrogates that tokenizers reject."""
    if word in (START_TOKEN, END_TOKEN):
        return "."
    return (word.replace("_", " ").strip() or word).encode(errors="replace").decode()


def _encode_words(
    encoder: CachedTeacherEncoder, texts: list[str], student: Vectors, component_count: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return unit vectors in the teacher's whitened principal components, and that projection."""
    batches = encoder.encode_batches(texts, "Encoding words")
    embeddings = np.concatenate([batch_embeddings for _, batch_embeddings in batches])
    is_known = embeddings.any(axis=1)
    fit_ids = np.flatnonzero(is_known)[:_MAX_FIT_WORDS]
    if (embeddings[fit_ids] == embeddings[fit_ids[:1]]).all():
        raise TrainingError(
            f"teacher returned identical or zero embeddings for all {len(texts):,} words"
        )
    rank = min(component_count, embeddings.shape[1], len(fit_ids) - 1)
    svd = compute_truncated_svd(embeddings[fit_ids], rank, center=True)
    projection = svd.get_whitening_matrix(_WHITENING_POWER, _SINGULAR_VALUE_FLOOR).astype(
        np.float32
    )
    mean = svd.mean.astype(np.float32)
    matrix = map_row_chunks(lambda rows: normalize_rows((rows - mean) @ projection), embeddings)
    if not np.all(is_known):
        log_info(f"The teacher lacks {np.sum(~is_known):,} words; they use only the corpus.")
        student_to_teacher = fit_linear_map(
            normalize_rows(student.matrix[fit_ids]), matrix[fit_ids]
        )
        matrix[~is_known] = _map_and_normalize(student.matrix[~is_known], student_to_teacher)
    return matrix, projection


def _map_and_normalize(
    matrix: NDArray[np.float32], linear_map: NDArray[np.float32]
) -> NDArray[np.float32]:
    return map_row_chunks(lambda rows: normalize_rows(rows @ linear_map), matrix)


def _refit_to_passages(
    word_matrix: NDArray[np.float32],
    *,
    projection: NDArray[np.float32],
    encoder: CachedTeacherEncoder,
    corpus: Corpus,
    word_texts: list[str],
    seed: int,
) -> NDArray[np.float32]:
    """Refit the word vectors so that each passage's sum approximates its teacher embedding."""
    frequencies = corpus.word_counts / corpus.tokens
    sif_weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies).astype(np.float32)
    prior: NDArray[np.float32] = word_matrix * (_RARE_WORD_NORM * sif_weights[:, np.newaxis])
    passages = sample_passages(corpus, _MAX_PASSAGES, seed)
    if len(passages) < 2:
        return prior
    texts = [
        " ".join(word_texts[word_id] for word_id in passage[passage != PADDING_ID])
        for passage in passages
    ]
    targets = _encode_passages(encoder, texts, projection)
    term_counts = count_passage_words(passages, len(word_texts))
    worker_count = encoder.executor.get_local_executor().worker_count
    passage_slices = make_slices(len(texts), _PASSAGES_PER_SLICE)
    fitted = prior
    for _ in range(_REFIT_ROUNDS):
        # The teacher provides only a direction, so each passage's sum is normalized first.
        norms = np.concatenate([compute_row_norms(term_counts[s] @ fitted) for s in passage_slices])
        design = diags_array(_EXPECTED_PASSAGE_COSINE * safe_reciprocal(norms)) @ term_counts
        fitted = solve_sparse_ridge(
            csr_array(design), targets, prior, _RIDGE_PENALTY, _SOLVER_ITERATIONS, worker_count
        )
    return fitted


def _encode_passages(
    encoder: CachedTeacherEncoder, texts: list[str], projection: NDArray[np.float32]
) -> NDArray[np.float16]:
    """Return centered unit embeddings, as float16 because this is the largest array."""
    matrix = np.empty((len(texts), projection.shape[1]), np.float16)
    for batch, embeddings in encoder.encode_batches(texts, "Encoding passages"):
        matrix[batch] = map_row_chunks(lambda rows: rows @ projection, embeddings)
    mean = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    for row_slice in make_slices(len(matrix), _PASSAGES_PER_SLICE):
        matrix[row_slice] = normalize_rows(matrix[row_slice] - mean)
    return matrix


def _combine_embeddings(
    teacher_matrix: NDArray[np.float32], student: Vectors, word_counts: NDArray[np.integer]
) -> NDArray[np.float32]:
    """Concatenate both unit vectors, reduce them by SVD, and restore the teacher's norms."""
    teacher_rows, student_rows = normalize_rows(teacher_matrix), normalize_rows(student.matrix)
    weights = _compute_student_weights(student_rows, teacher_rows, word_counts)
    concatenated = np.hstack([teacher_rows, student_rows * weights[:, np.newaxis]])
    del teacher_rows, student_rows
    rank = min(student.dimensions, len(concatenated))
    svd = compute_truncated_svd(concatenated[:_MAX_FIT_WORDS], rank)
    directions = normalize_rows(svd.transform(concatenated))
    norms = compute_row_norms(teacher_matrix)
    return np.pad(directions * norms[:, np.newaxis], [(0, 0), (0, student.dimensions - rank)])


def _compute_student_weights(
    student_rows: NDArray[np.float32],
    teacher_rows: NDArray[np.float32],
    word_counts: NDArray[np.integer],
) -> NDArray[np.float32]:
    """Weight frequent words more, especially those on which student and teacher disagree."""
    student_to_teacher = fit_linear_map(
        student_rows[:_MAX_FIT_WORDS], teacher_rows[:_MAX_FIT_WORDS]
    )
    cosines = np.einsum(
        "ij,ij->i", _map_and_normalize(student_rows, student_to_teacher), teacher_rows
    )
    median_cosine = max(np.median(cosines[:_MAX_FIT_WORDS]), 1e-6)
    disagreement = np.clip(1 - cosines / median_cosine, 0, 1)
    base_weights = (word_counts / _EQUAL_WEIGHT_COUNT) ** _COUNT_EXPONENT
    boosts = (
        _MAX_DISAGREEMENT_BOOST * disagreement * word_counts / (word_counts + _HALF_BOOST_COUNT)
    )
    return np.asarray(base_weights * (1 + boosts), np.float32)


def _rotate_for_pooling(
    matrix: NDArray[np.float32], teacher_matrix: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Rotate `matrix` so that per-dimension scales best approximate the teacher's geometry.

    That geometry is better for comparing texts. The rotation preserves cosines between words.

    Returns:
        The rotated matrix and the scales, of shape (dimensions,).
    """
    to_teacher = fit_linear_map(matrix[:_MAX_FIT_WORDS], teacher_matrix[:_MAX_FIT_WORDS])
    with single_threaded_blas():
        basis, singular_values, _ = np.linalg.svd(to_teacher.astype(np.float64))
    rotation = basis.astype(np.float32)
    scales = np.pad(singular_values / singular_values[0], (0, len(basis) - len(singular_values)))
    return map_row_chunks(lambda rows: rows @ rotation, matrix), scales


def _refit_subwords(
    subwords: Subwords, words: tuple[str, ...], matrix: NDArray[np.float32], worker_count: int
) -> Subwords:
    """Refit the n-gram table so that it composes vectors in the distilled space."""
    hashes, offsets = compute_ngram_hashes(words, subwords.min_ngram, subwords.max_ngram)
    ngram_counts = np.diff(offsets)
    weights = np.repeat(safe_reciprocal(ngram_counts.astype(np.float32)), ngram_counts)
    composition = csr_array(
        (weights, subwords.find_rows(hashes), offsets), shape=(len(words), len(subwords.matrix))
    )
    student_table = np.asarray(subwords.matrix)
    to_distilled = fit_linear_map(composition @ student_table, matrix)
    prior = map_row_chunks(lambda rows: rows @ to_distilled, student_table)
    table = solve_sparse_ridge(
        composition, matrix, prior, _NGRAM_RIDGE_PENALTY, _SOLVER_ITERATIONS, worker_count
    )
    return replace(subwords, matrix=table * _NGRAM_SCALE)
