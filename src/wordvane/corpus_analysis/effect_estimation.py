"""Estimate the distance between groups' mean context embeddings, for many words at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.terms import Term
from wordvane.corpus_analysis.context_embeddings import CHUNK_SIZE, WORK_BYTES_PER_OCCURRENCE
from wordvane.corpus_analysis.hypothesis_tests import DistanceStats
from wordvane.corpus_analysis.occurrences import (
    MAX_OCCURRENCES,
    Occurrences,
    compute_sample_sizes,
    get_bytes_per_occurrence,
)
from wordvane.corpus_analysis.shared_shift import SharedShift, ShiftSample, fit_shared_shift
from wordvane.corpus_analysis.term_occurrences import find_term_occurrences
from wordvane.corpus_analysis.word_regression import WordRegression
from wordvane.utils.batching import batch_by_size
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import track_progress

# Clusters are assigned to blocks round-robin, since sums of independent clusters are independent.
# With a prime count, groups that alternate in the corpus still reach every block.
_MAX_BLOCKS = 61
_MAX_ALC_BLOCKS = 1000
# The number of values in the sufficient statistics of one chunk of words.
_CHUNK_VALUE_COUNT = 1 << 19
_WORK_BYTES_PER_VALUE = 48
# The size of one word's result for one group, excluding its offset vector.
_RESULT_BYTES_PER_GROUP = 130
_RESULT_BYTES_PER_WORD = 1200
# Buffering a fixed fraction of the occurrences keeps the pass count independent of corpus size.
_TARGET_PASS_COUNT = 6
_MIN_OCCURRENCES_PER_PASS = 2_000_000


class WordEffects(NamedTuple):
    """The estimates for each testable word.

    Attributes:
        word_ids: The id of each word, as in `ContrastEstimator`.
        occurrence_counts: Of shape (word_count, group_count).
        document_counts: Of shape (word_count, group_count).
        is_compared: Whether a group has enough units of a word, of shape (word_count, group_count).
        group_offsets: For each word, the mean embedding of each compared group minus the overall
            mean, adjusted for the controls, of shape (compared_count, dimensions).
        stats: The inputs of the hypothesis test.
    """

    word_ids: NDArray[np.int64]
    occurrence_counts: NDArray[np.int64]
    document_counts: NDArray[np.int64]
    is_compared: NDArray[np.bool_]
    group_offsets: list[NDArray[np.float32]]
    stats: DistanceStats

    def select(self, rows: NDArray[np.integer | np.bool_] | slice) -> WordEffects:
        """Return the estimates of the words that `rows` selects."""
        stats = {name: values[rows] for name, values in self.stats._asdict().items()}
        return WordEffects(
            word_ids=self.word_ids[rows],
            occurrence_counts=self.occurrence_counts[rows],
            document_counts=self.document_counts[rows],
            is_compared=self.is_compared[rows],
            group_offsets=[self.group_offsets[row] for row in np.arange(len(self.word_ids))[rows]],
            stats=DistanceStats(**stats),
        )

    def stack_offsets(self, rows: Sequence[int]) -> NDArray[np.float32]:
        """Return a row for each group of each word at `rows`, with zeros if it is not compared."""
        offsets = np.concatenate([self.group_offsets[row] for row in rows])
        is_compared = self.is_compared[rows].ravel()
        stacked = np.zeros((len(is_compared), offsets.shape[1]), np.float32)
        stacked[is_compared] = offsets
        return stacked


@dataclass(frozen=True, kw_only=True)
class ContrastEstimator:
    """The passes over the corpus that fit a regression to each of many words.

    A word id is an index into the vocabulary followed by `compound_terms`.

    Attributes:
        model: The regression.
        compound_terms: The terms that are not one word of the vocabulary under its own name.
    """

    model: WordRegression
    compound_terms: Sequence[Term]

    def get_compound_term(self, word_id: int) -> Term | None:
        """Return the term with `word_id`, or None if that is a word of the vocabulary."""
        index = word_id - len(self.model.design.corpus.vocabulary)
        return self.compound_terms[index] if index >= 0 else None

    def get_name(self, word_id: int) -> str:
        """Return the word, or the name of the term."""
        term = self.get_compound_term(word_id)
        return self.model.design.corpus.words[word_id] if term is None else term.name

    def map_word_chunks[R](
        self,
        description: str,
        function: Callable[[Occurrences], R],
        word_ids: NDArray[np.int64],
        *,
        max_blocks: int,
        result_bytes: int,
        max_sample_size: int = MAX_OCCURRENCES,
    ) -> Iterator[R]:
        """Apply `function` to the occurrences of each chunk of words, within the memory limit.

        Args:
            description: The name of the stage, for the progress display.
            function: The function, which runs on worker threads.
            word_ids: The words. They are processed by descending frequency, and terms last.
            max_blocks: The number of blocks for which `function` holds a word's statistics.
            result_bytes: The memory that the results of all words take.
            max_sample_size: The number of occurrences to sample of a more frequent word.
        """
        embedder, included_mask = self.model.embedder, self.model.design.groups.included_mask
        word_counts = embedder.corpus.word_counts
        term_ids = word_ids[word_ids >= len(word_counts)].tolist()
        word_ids = np.sort(word_ids[word_ids < len(word_counts)])
        word_ids = word_ids[np.argsort(-word_counts[word_ids], kind="stable")]
        sample_sizes = compute_sample_sizes(embedder.corpus, max_sample_size)
        term_sizes = [min(term.count, MAX_OCCURRENCES) for term in self.compound_terms]
        occurrences_per_pass = self._reserve_memory(
            description.lower(),
            max_size=max([*sample_sizes[word_ids[:1]].tolist(), *term_sizes, CHUNK_SIZE]),
            max_blocks=max_blocks,
            result_bytes=result_bytes,
        )
        value_counts = self._count_statistics(np.minimum(sample_sizes, max_blocks))
        costs = np.maximum(sample_sizes / CHUNK_SIZE, value_counts / _CHUNK_VALUE_COUNT)
        chunks = list(map(np.array, batch_by_size(word_ids, costs.__getitem__, 1)))
        sizes = np.array([sample_sizes[chunk].sum() for chunk in chunks])
        passes = batch_by_size(range(len(chunks)), sizes.__getitem__, occurrences_per_pass)
        with track_progress(description, sizes.sum()) as advance, single_threaded_blas():
            for indices in passes:
                occurrences = embedder.find_occurrences(
                    [chunks[index] for index in indices], included_mask, max_sample_size
                )
                results = embedder.executor.map(function, occurrences)
                for index, result in zip(indices, results, strict=True):
                    advance(sizes[index])
                    yield result
            for term_id in term_ids:
                term = self.compound_terms[term_id - len(word_counts)]
                found = find_term_occurrences(embedder, [term], included_mask)
                yield function(found._replace(word_ids=np.array([term_id])))

    def estimate_shared_shift(self, word_ids: NDArray[np.int64]) -> SharedShift | None:
        """Fit the shared shift to reference words, or return None if none can be tested."""

        def fit_chunk(occurrences: Occurrences) -> ShiftSample | None:
            # The shift needs no errors, so one block serves.
            fit = self.model.fit_words(occurrences, 1)
            if fit is None:
                return None
            coefficients = fit.regression.coefficients
            weights = np.minimum(fit.document_counts.sum(axis=1), _MAX_BLOCKS)
            weights *= fit.regression.is_identified(fit.contrast_matrix)
            gram_matrices = fit.contrast_matrix.mT @ fit.contrast_matrix
            gram_matrices *= weights[:, np.newaxis, np.newaxis]
            return ShiftSample(
                gram_matrices=gram_matrices,
                moments=gram_matrices @ coefficients,
                mean_embeddings=fit.mean_matrix @ coefficients,
                weights=weights,
            )

        chunks = self.map_word_chunks(
            "Estimating the shared shift",
            fit_chunk,
            word_ids,
            max_blocks=1,
            result_bytes=8 * len(word_ids) * int(self._count_statistics(1)),
        )
        samples = [sample for sample in chunks if sample is not None]
        with single_threaded_blas():
            return fit_shared_shift(samples) if samples else None

    def estimate_effects(
        self, word_ids: NDArray[np.int64], shift: SharedShift | None
    ) -> WordEffects | None:
        """Estimate the effects of words, net of `shift`, or return None if none can be tested."""
        chunks = self.map_word_chunks(
            "Testing words",
            lambda occurrences: self._estimate_chunk(occurrences, shift),
            word_ids,
            max_blocks=self._max_blocks,
            result_bytes=self._estimate_result_bytes(word_ids),
        )
        effects = [chunk for chunk in chunks if chunk is not None and len(chunk.word_ids)]
        return _concatenate_effects(effects) if effects else None

    @property
    def _max_blocks(self) -> int:
        return _MAX_ALC_BLOCKS if self.model.is_alc else _MAX_BLOCKS

    def _count_statistics(self, block_counts: NDArray[np.int64] | int) -> NDArray[np.int64]:
        """Return the number of values in the sufficient statistics of a word."""
        column_count = self.model.matrix.column_count
        variable_count = column_count + self.model.embedder.dimensions
        return np.asarray(block_counts * (column_count * variable_count + block_counts))

    def _estimate_result_bytes(self, word_ids: NDArray[np.int64]) -> int:
        """Return an upper bound on the size of the words' results."""
        design = self.model.design
        group_count = len(design.groups.labels)
        counts = np.r_[design.corpus.word_counts, [term.count for term in self.compound_terms]]
        max_groups_per_document = design.groups.to_matrix().sum(axis=1).max()
        compared_counts = counts[word_ids] * max_groups_per_document // self.model.min_documents
        offset_count = int(np.minimum(compared_counts, group_count).sum())
        word_bytes = _RESULT_BYTES_PER_WORD + group_count * _RESULT_BYTES_PER_GROUP
        return len(word_ids) * word_bytes + offset_count * 4 * self.model.embedder.dimensions

    def _reserve_memory(
        self, purpose: str, *, max_size: int, max_blocks: int, result_bytes: int
    ) -> int:
        """Reserve the memory for a stage, and return the number of occurrences for each pass."""
        embedder, executor = self.model.embedder, self.model.embedder.executor
        occurrence_bytes = get_bytes_per_occurrence(embedder.window)
        max_value_count = max(_CHUNK_VALUE_COUNT, int(self._count_statistics(max_blocks)))
        worker_bytes = (
            max_size * (WORK_BYTES_PER_OCCURRENCE + 2 * occurrence_bytes)
            + CHUNK_SIZE * 24 * embedder.dimensions
            + max_value_count * _WORK_BYTES_PER_VALUE
        )
        available_bytes = executor.budget.get_available_bytes() - result_bytes
        available_bytes -= executor.thread_count * worker_bytes
        total_size = int(compute_sample_sizes(embedder.corpus).sum())
        target = max(_MIN_OCCURRENCES_PER_PASS, total_size // _TARGET_PASS_COUNT)
        pass_size = max(max_size, min(available_bytes // (2 * occurrence_bytes), target))
        executor.reserve_memory(purpose, result_bytes + pass_size * occurrence_bytes, worker_bytes)
        return pass_size

    def _estimate_chunk(
        self, occurrences: Occurrences, shift: SharedShift | None
    ) -> WordEffects | None:
        fit = self.model.fit_words(occurrences, self._max_blocks)
        if fit is None:
            return None
        fractions, coefficients = fit.cluster_fractions, fit.regression.coefficients
        difference = fit.regression.estimate_contrast(fit.contrast_matrix, fit.correction)
        mean = fit.regression.estimate_contrast(fit.mean_matrix)
        if shift is not None:
            coefficients = shift.subtract_from(coefficients, fit.contrast_matrix, mean.estimate)
            difference = difference._replace(estimate=fit.contrast_matrix @ coefficients)
        null_distribution = difference.compute_null_distribution()
        group_means = self.model.matrix.group_rows @ coefficients
        overall_means = fractions[:, np.newaxis] @ group_means
        group_offsets = (group_means - overall_means).astype(np.float32)
        is_compared = fractions > 0
        effects = WordEffects(
            word_ids=occurrences.word_ids,
            occurrence_counts=fit.occurrence_counts,
            document_counts=fit.document_counts,
            is_compared=is_compared,
            group_offsets=[
                offsets[mask] for offsets, mask in zip(group_offsets, is_compared, strict=True)
            ],
            stats=DistanceStats(
                squared_distance=difference.compute_unbiased_squared_norm(),
                null_variance=null_distribution.variance,
                effective_dimensions=null_distribution.effective_dimensions,
                degrees_of_freedom=null_distribution.degrees_of_freedom,
                radial_variance=difference.compute_radial_variance(),
                squared_norm=mean.compute_unbiased_squared_norm(),
                squared_norm_variance=4 * mean.compute_radial_variance(),
            ),
        )
        return effects.select(difference.is_estimable)


def _concatenate_effects(chunks: Sequence[WordEffects]) -> WordEffects:
    stats = {
        name: np.concatenate([getattr(chunk.stats, name) for chunk in chunks])
        for name in DistanceStats._fields
    }
    return WordEffects(
        word_ids=np.concatenate([chunk.word_ids for chunk in chunks]),
        occurrence_counts=np.concatenate([chunk.occurrence_counts for chunk in chunks]),
        document_counts=np.concatenate([chunk.document_counts for chunk in chunks]),
        is_compared=np.concatenate([chunk.is_compared for chunk in chunks]),
        group_offsets=[offsets for chunk in chunks for offsets in chunk.group_offsets],
        stats=DistanceStats(**stats),
    )
