"""Fine-tuning: initialization from pretrained vectors, and merging the result back into them.

A pretrained word moves toward its trained vector by the new corpus's fraction of its occurrences,
or further if the corpus uses it in a new sense.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.builder import count_cooccurrences
from wordvane.cooccurrence.counts import Counts
from wordvane.cooccurrence.window import WindowConfig
from wordvane.exceptions import Option, TrainingError
from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.numerics.svd import compute_truncated_svd
from wordvane.options.corpus import TokenRule
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.training.config import SgdConfig
from wordvane.training.job import TrainingJob
from wordvane.training.ngram_index import NgramIndex
from wordvane.training.sense_novelty import compute_novelty_scores
from wordvane.training.sgd.model import SgdModel, estimate_table_bytes
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

# The default learning rates suit vectors of about this norm, so pretrained ones are rescaled.
_TARGET_NORM = 4.0
# A minibatch's updates add up along a direction that its words share, so that component is capped.
_MAX_COMMON_COMPONENT = 1.5
_FREQUENT_WORD_COUNT = 2000
_CENTERING_WORD_COUNT = 20_000
_CONTEXT_WINDOW = WindowConfig(window=5, weighting="linear")
# A model without counts is assumed to have seen this many tokens, at the new corpus's frequencies.
_ASSUMED_TOKEN_COUNT = 1e9
# The new corpus is usually narrower, and its output weights are trained from scratch.
_PRETRAINED_OCCURRENCE_WEIGHT = 3
# A new sense moves a word at most this fraction of the way, so that it retains its old sense.
_MAX_NOVELTY_UPDATE = 0.65
# A word with a smaller update fraction also gets a lower learning rate, which anchors the space.
_MIN_FULL_RATE_UPDATE = 0.1
_BUCKETS_PER_SLICE = 1 << 14


def choose_tokenizer(pretrained: Vectors, requested: TokenRule | None) -> TokenRule:
    """Return the `requested` tokenizer, or else one that matches the pretrained vocabulary."""
    config = pretrained.tokenizer_config
    is_custom_function = callable(requested) and not isinstance(requested, Tokenizer)
    if config and (requested is None or is_custom_function):
        return Tokenizer.from_record(config, requested).keeping(pretrained.vocabulary)
    if requested is not None:
        return requested
    word_count = min(len(pretrained), _FREQUENT_WORD_COUNT)
    frequent_words = map(pretrained.vocabulary.word_at, range(word_count))
    capitalized_count = sum(word[:1].isupper() for word in frequent_words)
    return Tokenizer(lowercase=capitalized_count <= word_count // 100).keeping(
        pretrained.vocabulary
    )


class FineTuner:
    """The correspondence between a job's vocabulary and its pretrained vectors.

    Shared words are in both vocabularies, and new words only in the job's. `_shared_ids` and
    `_new_ids` index the job's vocabulary; `_pretrained_rows` has the shared words' pretrained rows.
    """

    def __init__(self, job: TrainingJob[SgdConfig], pretrained: Vectors) -> None:
        self._pretrained = pretrained
        self._vocabulary = job.vocabulary
        rows = pretrained.vocabulary.find_all(job.vocabulary.words, exact=True)
        self._shared_ids = np.flatnonzero(rows >= 0)
        self._new_ids = np.flatnonzero(rows < 0)
        self._pretrained_rows = rows[self._shared_ids]
        self._ngram_prior: NDArray[np.float32] | None = None

        shared_matrix = pretrained.matrix[self._pretrained_rows]
        norms = pretrained.norms[self._pretrained_rows]
        is_nonzero = norms > 0
        if not is_nonzero.any():
            raise TrainingError(
                "the corpus shares no word with the vectors in ",
                Option("start"),
                "; check their case and tokenization",
            )
        frequent_rows = shared_matrix[is_nonzero][:_FREQUENT_WORD_COUNT]
        top_singular_value = compute_truncated_svd(frequent_rows, 1).singular_values[0]
        common_component = top_singular_value / np.sqrt(len(frequent_rows))
        median_norm = np.median(norms[is_nonzero])
        self._scale = np.float32(
            min(_TARGET_NORM / median_norm, _MAX_COMMON_COMPONENT / common_component)
        )

        self._novelty_scores = self._update_fractions = np.zeros(len(shared_matrix), np.float32)
        if not job.freeze:
            # A zero vector carries no information, so its word is treated as new.
            scores = self._compute_novelty_scores(job, shared_matrix)
            self._novelty_scores = np.where(is_nonzero, scores, 1)
            new_counts = job.word_counts[self._shared_ids]
            pretrained_counts = self._estimate_pretrained_counts(job)
            weighted_counts = _PRETRAINED_OCCURRENCE_WEIGHT * pretrained_counts * is_nonzero
            self._update_fractions = np.maximum(
                new_counts / (new_counts + weighted_counts),
                _MAX_NOVELTY_UPDATE * self._novelty_scores,
                dtype=np.float32,
            )

    def _compute_novelty_scores(
        self, job: TrainingJob[SgdConfig], shared_matrix: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        counts = job.source
        if not isinstance(counts, Counts):
            counts = count_cooccurrences(counts, _CONTEXT_WINDOW, job.executor)
        job.executor.get_local_executor().reserve_memory(job.description, estimate_table_bytes(job))
        mean = normalize_rows(self._pretrained.matrix[:_CENTERING_WORD_COUNT]).mean(axis=0)
        is_nonzero = compute_row_norms(shared_matrix) > 0
        centered = np.zeros((len(counts), shared_matrix.shape[1]), np.float32)
        centered[self._shared_ids] = (
            normalize_rows(normalize_rows(shared_matrix) - mean) * is_nonzero[:, np.newaxis]
        )
        return compute_novelty_scores(counts, centered)[self._shared_ids]

    def _estimate_pretrained_counts(self, job: TrainingJob[SgdConfig]) -> NDArray[np.float64]:
        """Return each shared word's frequency in the pretraining corpus."""
        scale = _ASSUMED_TOKEN_COUNT / job.word_counts.sum()
        assumed_counts: NDArray[np.float64] = job.word_counts[self._shared_ids] * scale
        counts = self._pretrained.vocabulary.counts
        # The counts of a distilled model understate what it has learned.
        if counts is None or "teacher" in self._pretrained.metadata:
            return assumed_counts
        recorded_counts = counts[self._pretrained_rows]
        return np.where(recorded_counts > 0, recorded_counts, assumed_counts)

    def initialize_model(self, model: SgdModel[SgdConfig]) -> None:
        """Load the initial vectors and the learning rate scales into `model`."""
        pretrained = self._pretrained
        matrix = np.zeros((len(self._vocabulary), pretrained.dimensions), np.float32)
        # A new sense starts near zero. From its old vector, the outputs would adapt to the word.
        retained_fractions = (1 - self._novelty_scores)[:, np.newaxis]
        matrix[self._shared_ids] = pretrained.matrix[self._pretrained_rows] * retained_fractions
        if pretrained.subwords:
            new_words = list(self._vocabulary.words_at(self._new_ids.tolist()))
            composed, is_composable = pretrained.subwords.compose(new_words)
            matrix[self._new_ids[is_composable]] = composed[is_composable]
        elif model.ngram_index:
            self._initialize_from_ngrams(matrix, model.ngram_index)
        learning_rate_scales = np.ones(len(matrix), np.float32)
        learning_rate_scales[self._shared_ids] = np.minimum(
            1, self._update_fractions / _MIN_FULL_RATE_UPDATE
        )
        model.load_pretrained(matrix * self._scale, learning_rate_scales)

    def _initialize_from_ngrams(self, matrix: NDArray[np.float32], index: NgramIndex) -> None:
        """Compose the new words from n-grams, each the mean of the shared words that contain it."""
        from scipy.sparse import csr_array

        composition = csr_array(
            (index.weights, index.rows, index.offsets), shape=(len(matrix), index.row_count)
        )
        incidence = (composition[self._shared_ids] > 0).astype(np.float32).T
        word_counts = np.maximum(1, incidence.sum(axis=1))
        prior = incidence @ matrix[self._shared_ids] / word_counts[:, np.newaxis]
        matrix[self._new_ids] = composition[self._new_ids] @ prior
        self._ngram_prior = prior[np.unique(index.bucket_rows)].astype(np.float32)

    def merge_with_pretrained(
        self, matrix: NDArray[np.float32], subwords: Subwords | None
    ) -> tuple[Vocabulary, NDArray[np.float32], Subwords | None]:
        """Merge trained weights into the pretrained model, rescaling `matrix` in place.

        Returns:
            The vocabulary, matrix and subword table. Pretrained words keep their rows, and new
            words follow them.
        """
        pretrained, words = self._pretrained, self._vocabulary.words
        matrix /= self._scale
        merged = np.concatenate([pretrained.matrix, matrix[self._new_ids]])
        updates = matrix[self._shared_ids] - merged[self._pretrained_rows]
        merged[self._pretrained_rows] += self._update_fractions[:, np.newaxis] * updates

        counts, corpus_counts = pretrained.vocabulary.counts, self._vocabulary.counts
        if counts is not None and corpus_counts is not None:
            counts = np.concatenate([counts, corpus_counts[self._new_ids]])
            counts[self._pretrained_rows] += corpus_counts[self._shared_ids]
        new_words = [words[word_id] for word_id in self._new_ids]
        vocabulary = Vocabulary([*pretrained.words, *new_words], counts)
        merged_subwords = self._merge_subwords(subwords) if subwords else pretrained.subwords
        return vocabulary, merged, merged_subwords

    def _merge_subwords(self, residual: Subwords) -> Subwords:
        """Add the trained n-gram residuals to the pretrained table, or else to the prior."""
        base = self._pretrained.subwords
        assert residual.keys is not None and residual.seen is not None
        if base is None:
            assert self._ngram_prior is not None
            summed = residual.matrix[:] / self._scale + self._ngram_prior
            return replace(residual, matrix=as_readonly(summed))
        base_buckets = np.arange(base.buckets) if base.keys is None else base.keys
        buckets = np.union1d(base_buckets, residual.keys)
        matrix = np.zeros((len(buckets), base.matrix.shape[1]), np.float32)
        sources = [(base, base_buckets, np.float32(1)), (residual, residual.keys, self._scale)]
        for table, table_buckets, scale in sources:
            for bucket_slice in make_slices(len(table_buckets), _BUCKETS_PER_SLICE):
                selected_buckets = table_buckets[bucket_slice]
                rows = table.matrix[table.find_rows(selected_buckets)]
                matrix[np.searchsorted(buckets, selected_buckets)] += rows / scale
        seen = None if base.seen is None else np.union1d(base.seen, residual.seen)
        return replace(base, matrix=matrix, keys=buckets, rows=np.arange(len(buckets)), seen=seen)
