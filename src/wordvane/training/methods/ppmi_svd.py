"""Embeddings from the truncated SVD of a word-context association matrix, PPMI by default."""

from dataclasses import dataclass

import numpy as np

from wordvane.exceptions import Option, SettingError, TrainingError
from wordvane.numerics.lanczos import estimate_solver_bytes
from wordvane.options.training import Association
from wordvane.training.association_matrix import AssociationMatrix, CountBlocks
from wordvane.training.config import LARGE_CORPUS_TOKENS, ConfigValues, CooccurrenceConfig
from wordvane.training.job import Capability, MethodNotApplicableError, TrainingJob, TrainingMethod
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import make_slices
from wordvane.utils.parallel import parallel_for
from wordvane.utils.progress import log_info
from wordvane.vectors.vectors import Vectors

# Singular values below this fraction of the largest are rounding error, with arbitrary vectors.
_RANK_TOLERANCE = 1e-7
# The solver's error can account for about this fraction of a row's squared norm.
_MIN_EXPLAINED_FRACTION = 1e-5
# If a corpus has more disjoint topics than dimensions, entire topics are unrepresented. That is
# detected as too large a fraction of tokens from frequent words whose rows are poorly explained.
_MAX_UNREPRESENTED_FRACTION = 0.005
_MIN_FREQUENT_WORD_COUNT = 5
_POORLY_EXPLAINED_FRACTION = 0.01
_WORDS_PER_TASK = 4096


@dataclass(frozen=True)
class SvdConfig(CooccurrenceConfig):
    """The hyperparameters of the SVD method."""

    sample: float = 1e-5
    association: Association = "ppmi"
    smoothing: float = 0.75
    shift: float = 1.0
    power: float = 0.0

    @classmethod
    def get_defaults(cls, options: ConfigValues, token_count: int) -> ConfigValues:
        """Subsample only for PPMI, and weight by singular value for a small corpus."""
        defaults: ConfigValues = {}
        association = options.get("association", cls.association)
        if association != "ppmi":
            if ppmi_names := {"smoothing", "shift"} & options.keys():
                name = min(ppmi_names)
                raise SettingError(
                    Option(name, options[name]),
                    " requires ",
                    Option("association", "ppmi"),
                    f", got {association!r}",
                )
            defaults["sample"] = 0.0
        if token_count < LARGE_CORPUS_TOKENS:
            defaults["power"] = 0.5  # The weaker directions are mostly noise.
        return defaults


def _estimate_memory(job: TrainingJob[SvdConfig]) -> int:
    return estimate_solver_bytes(len(job.vocabulary), job.config.dimensions)


def _train_svd(job: TrainingJob[SvdConfig]) -> Vectors:
    """Return U·S^power, with zeros in the dimensions beyond the matrix's rank."""
    config = job.config
    matrix = AssociationMatrix(
        CountBlocks.from_counts(job.take_counts(config), config.sample),
        association=config.association,
        smoothing=config.smoothing,
        shift=config.shift,
        executor=job.executor,
    )
    squared_norms = matrix.squared_row_norms
    if not squared_norms.any():
        raise TrainingError(
            "the association matrix is empty: no two words co-occur more often than by chance; "
            "use more text with several words per line, or lower ",
            Option("shift", config.shift),
        )
    svd = matrix.compute_svd(config.dimensions, config.seed)
    singular_values, components = svd.singular_values, svd.components
    rank = int(np.sum(singular_values > _RANK_TOLERANCE * singular_values[0]))
    if rank < config.dimensions:
        log_info(
            f"The matrix has rank {rank}; the rest of {config.dimensions} dimensions are zero."
        )
    embeddings = np.zeros((matrix.word_count, config.dimensions), np.float32)
    scales = singular_values[:rank] ** config.power
    eigenvalues = singular_values.astype(components.dtype) ** 2
    explained = np.empty(matrix.word_count, components.dtype)

    def fill_words(words: slice) -> None:
        columns = components[:, words]
        np.multiply(columns[:rank].T, scales, out=embeddings[words, :rank], casting="same_kind")
        explained[words] = np.einsum("ij,ij,i->j", columns, columns, eigenvalues)

    thread_count = job.executor.get_local_executor().thread_count
    parallel_for(fill_words, make_slices(matrix.word_count, _WORDS_PER_TASK), thread_count)
    is_poorly_explained = explained < _POORLY_EXPLAINED_FRACTION * squared_norms
    is_unrepresented = is_poorly_explained & (job.word_counts >= _MIN_FREQUENT_WORD_COUNT)
    unrepresented_fraction = np.average(is_unrepresented, weights=job.word_counts)
    if job.has_fallback and unrepresented_fraction > _MAX_UNREPRESENTED_FRACTION:
        raise MethodNotApplicableError(
            f"An SVD with dimensions={config.dimensions} does not represent "
            f"{unrepresented_fraction:.1%} of the tokens."
        )
    # The direction of a word that is orthogonal to every component would be rounding error.
    is_orthogonal = (explained < _MIN_EXPLAINED_FRACTION * squared_norms) | (squared_norms == 0)
    embeddings[is_orthogonal] = 0
    if zero_count := int(np.count_nonzero(is_orthogonal)):
        log_info(f"{zero_count:,} words are orthogonal to all components and have zero vectors.")
    return Vectors(job.vocabulary, as_readonly(embeddings), metadata=job.metadata)


METHOD = TrainingMethod(
    name="svd",
    config_type=SvdConfig,
    capabilities=Capability.COUNTS_INPUT,
    estimate_memory=_estimate_memory,
    train=_train_svd,
)
