"""Training of the linear classifier, with a held-out split for calibration and the report."""

import threading
from dataclasses import replace
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.calibration import fit_calibration
from wordvane.classification.classifier import Classifier
from wordvane.classification.examples import (
    Examples,
    create_local_executor,
    read_examples,
    validate_reading_options,
)
from wordvane.classification.features import FeatureExtractor
from wordvane.classification.linear_model import LinearModel
from wordvane.classification.ngrams import MAX_BUCKET_COUNT, count_ngrams
from wordvane.classification.report import build_report
from wordvane.classification.svm import (
    GROUP_SIZE,
    FeatureBlock,
    SparseRows,
    allocate_weights,
    compute_scores,
    fit_label_group,
)
from wordvane.exceptions import Option, TrainingError
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.formats.api import load
from wordvane.options.classification import ClassifierOptions, LabelSource
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.options.schema import apply_defaults, validate_options
from wordvane.options.training import VectorsSource
from wordvane.utils.batching import ceil_divide, make_slices, round_up
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import log_info, track_progress
from wordvane.vectors.vectors import Vectors

_MIN_BUCKET_COUNT = 1 << 20
_BUCKETS_PER_CHARACTER = 4
# The most frequent n-grams are kept. These limits do not depend on `memory`, so neither does the
# result.
_MAX_WEIGHT_COUNT = 1 << 24
_MIN_NGRAM_LIMIT = 1 << 16

# With few examples of each label, text vectors generalize better than n-grams and get more weight.
_REFERENCE_EXAMPLES_PER_LABEL = 100
_VECTOR_NORM_EXPONENT = 0.2
_VECTOR_NORM_RANGE = (0.8, 1.6)

_TOLERANCE = 0.01
# Dense features correlate the examples, which slows coordinate descent.
_TOLERANCE_WITH_VECTORS = 0.001

_MIN_FOLD_COUNT = 5
_MAX_FOLD_SIZE = 10_000
# Folds are held out in turn until there are this many held-out examples.
_MIN_HELD_OUT_COUNT = 1500
_NEVER_HELD_OUT = -1

# The size of a shard is its characters, plus its examples times their dense features.
_MIN_SHARD_SIZE = 1 << 17
_MAX_SHARD_SIZE = 1 << 21
_PREFERRED_SHARD_COUNT = 16
_MEMORY_PER_SHARD_UNIT = 60
_SOLVER_MEMORY_PER_EXAMPLE = 100
_CALIBRATION_MEMORY_PER_SCORE = 48
# A label that is unique to nearly every text means that an id or a measurement was selected.
_MAX_DISTINCT_FRACTION = 0.9
_MAX_ONE_SHOT_LABELS = 1000


class _Task(NamedTuple):
    """One group of labels, to fit without the examples of `fold`, or if that is None on all."""

    fold: int | None
    columns: slice


def train_classifier(
    source: CorpusSource,
    *,
    label: LabelSource | None = None,
    vectors: VectorsSource | None = None,
    cost: float | None = None,
    seed: int = 0,
    **options: Unpack[ReadCorpusOptions],
) -> Classifier:
    """Train a linear text classifier over word and character n-grams.

    Part of the examples is first held out, to calibrate the probabilities and to compute
    `Classifier.report`. The returned model is trained on all of them.

    Args:
        source: Anything that `read_corpus` accepts, or files in fastText's format, whose lines
            have tokens such as `__label__sports`.
        label: The name of the field that has the labels; "label" by default. Or, for each text, its
            label or its list of labels. If any text has several, the classifier is multi-label.
        vectors: Word embeddings, or a path or name to load. Their text vectors are added to the
            features, which helps most when there are few examples.
        cost: The SVM's C, 0.7 by default. A lower value regularizes more.
        seed: The random seed. The same seed gives the same model with any `workers` or `memory`.
        **options: The options of `read_corpus` that select documents and fields, such as `column`,
            `encoding`, `where` and `fields`; and `workers`, `memory` and `scratch`.

    Returns:
        The classifier.

    Raises:
        SettingError: If an option is invalid, or the labels cannot be found.
        FileError: If a file cannot be read.
        TrainingError: If there are fewer than two labels, or nearly every text has its own.
        ResourceError: If the model and one shard of the texts exceed `memory`.
    """
    options = validate_reading_options(options, "train_classifier")
    settings = validate_options(ClassifierOptions, {"cost": cost, "seed": seed}, "train_classifier")
    settings = apply_defaults(ClassifierOptions, settings)
    if vectors is not None and not isinstance(vectors, Vectors):
        vectors = load(vectors)
    executor = create_local_executor(options)
    examples = read_examples(source, label, options, executor)
    classifier = fit_classifier(examples, vectors, settings, executor)
    label_field = label if isinstance(label, str) else None
    return replace(classifier, text_column=options.get("column"), label_field=label_field)


def fit_classifier(
    examples: Examples, vectors: Vectors | None, settings: ClassifierOptions, executor: Executor
) -> Classifier:
    """Fit the features, the SVMs and the calibration. `settings` must have every key."""
    _check_labels(examples)
    targets, rng = examples.targets, np.random.default_rng(settings["seed"])
    labels_per_example = np.diff(targets.indptr)
    is_multilabel = bool((labels_per_example != 1).any())
    shards, shard_memory = _make_shards(examples, vectors, rng)
    extractor = _fit_extractor(examples, shards, shard_memory, vectors, executor)

    executor.reserve_memory("computing features", 4 * extractor.bucket_count, shard_memory)
    extractor.transform(["text"])  # builds the lookup tables once, before the threads need them

    def transform_shard(indices: NDArray[np.int64]) -> list[FeatureBlock]:
        features = extractor.transform(examples.take_texts(indices))
        return [Block(*(array.copy() for array in features), metadata=indices)]

    blocks = [block for [block] in executor.map_to_blocks(transform_shard, shards)]
    folds = _assign_folds(examples, rng)
    held_out = np.flatnonzero(folds != _NEVER_HELD_OUT)
    weights, scores = _fit_weights(blocks, examples, folds, extractor, settings, executor)
    label_fractions = (targets.sum(axis=0) + 0.5) / (len(examples) + 1)
    calibration = fit_calibration(
        scores,
        targets[held_out].astype(bool).toarray(),
        label_fractions,
        is_multilabel=is_multilabel,
    )
    classifier = Classifier(
        labels=tuple(examples.labels),
        is_multilabel=is_multilabel,
        model=LinearModel(extractor=extractor, weights=weights, calibration=calibration),
        requires_label=bool(labels_per_example.all()),
    )
    log_info(f"Trained on {len(examples):,} texts with {len(examples.labels):,} labels.")
    if len(held_out) == 0:
        return classifier
    decisions = classifier.decide_labels(calibration.compute_probabilities(scores))
    return replace(classifier, report=build_report(examples.labels, targets[held_out], [decisions]))


def _check_labels(examples: Examples) -> None:
    label_count = len(examples.labels)
    if label_count == 1 and examples.targets.nnz == len(examples):
        raise TrainingError(
            f"a classifier requires at least 2 labels, but every text has {examples.labels[0]!r}"
        )
    if label_count > max(_MAX_ONE_SHOT_LABELS, _MAX_DISTINCT_FRACTION * examples.targets.nnz):
        raise TrainingError(
            Option("label"),
            f" has {label_count:,} distinct values for {len(examples):,} texts, "
            "so it is an id or a measurement instead of a category",
        )
    if not examples.text_lengths.any():
        raise TrainingError(f"all {len(examples):,} texts are empty")


def _make_shards(
    examples: Examples, vectors: Vectors | None, rng: np.random.Generator
) -> tuple[list[NDArray[np.int64]], int]:
    """Split the examples at random, since files are often sorted by label.

    Returns:
        The indices of each shard, and the working memory for the largest.
    """
    order = rng.permutation(len(examples))
    sizes = examples.text_lengths[order] + 1 + (0 if vectors is None else vectors.dimensions)
    shard_size = np.clip(sizes.sum() // _PREFERRED_SHARD_COUNT, _MIN_SHARD_SIZE, _MAX_SHARD_SIZE)
    shard_ids = sizes.cumsum() // shard_size
    shards = np.split(order, np.flatnonzero(np.diff(shard_ids)) + 1)
    return shards, _MEMORY_PER_SHARD_UNIT * int(np.bincount(shard_ids, sizes).max())


def _fit_extractor(
    examples: Examples,
    shards: list[NDArray[np.int64]],
    shard_memory: int,
    vectors: Vectors | None,
    executor: Executor,
) -> FeatureExtractor:
    """Count the texts that have each n-gram, and give the most frequent n-grams a column."""
    bucket_count = 1 << int(_BUCKETS_PER_CHARACTER * examples.text_lengths.sum()).bit_length()
    bucket_count = min(max(bucket_count, _MIN_BUCKET_COUNT), MAX_BUCKET_COUNT)
    executor.reserve_memory("counting n-grams", 6 * bucket_count, shard_memory)
    frequencies = np.zeros(bucket_count, np.int32)

    def find_buckets(indices: NDArray[np.int64]) -> NDArray[np.int32]:
        return count_ngrams(examples.take_texts(indices), bucket_count).buckets

    with track_progress("Counting n-grams", len(shards)) as advance:
        for shard_buckets in executor.map(find_buckets, shards):
            np.add.at(frequencies, shard_buckets, np.int32(1))
            advance()
    label_count = len(examples.labels)
    limit = max(_MIN_NGRAM_LIMIT, _MAX_WEIGHT_COUNT // round_up(label_count, GROUP_SIZE))
    # Raising the minimum frequency first keeps the arrays that are sorted small.
    min_frequency = 1
    while np.count_nonzero(frequencies > min_frequency) >= limit:
        min_frequency += 1 + min_frequency // 100
    buckets = np.flatnonzero(frequencies >= min_frequency).astype(np.int32)
    buckets = buckets[np.argsort(-frequencies[buckets], kind="stable")[:limit]]
    scarcity = _REFERENCE_EXAMPLES_PER_LABEL * label_count / len(examples)
    return FeatureExtractor(
        bucket_count=bucket_count,
        buckets=buckets,
        document_frequencies=frequencies[buckets],
        document_count=len(examples),
        vectors=vectors,
        vector_norm=float(np.clip(scarcity**_VECTOR_NORM_EXPONENT, *_VECTOR_NORM_RANGE)),
    )


def _assign_folds(examples: Examples, rng: np.random.Generator) -> NDArray[np.int64]:
    """Return the fold in which each example is held out, or `_NEVER_HELD_OUT`.

    Folds are stratified by an example's first label. Copies of a text share a fold, so that no
    held-out text is also a training text.
    """
    _, representatives, text_ids = np.unique(
        examples.text_hashes, return_index=True, return_inverse=True
    )
    targets = examples.targets
    first_labels = np.append(targets.indices, 0)[targets.indptr[:-1]]
    strata = np.where(np.diff(targets.indptr) > 0, first_labels + 1, 0)[representatives]
    fold_count = max(_MIN_FOLD_COUNT, len(examples) // _MAX_FOLD_SIZE)
    order = np.lexsort((rng.random(len(strata)), strata))
    folds = np.empty(len(strata), np.int64)
    folds[order] = np.arange(len(strata)) % fold_count
    used_fold_count = ceil_divide(_MIN_HELD_OUT_COUNT * fold_count, len(strata))
    # A label's only text cannot be predicted without it, which says nothing about the final model.
    is_only_text = np.bincount(strata)[strata] == 1
    folds[(folds >= used_fold_count) | is_only_text] = _NEVER_HELD_OUT
    return folds[text_ids]


def _fit_weights(
    blocks: list[FeatureBlock],
    examples: Examples,
    folds: NDArray[np.int64],
    extractor: FeatureExtractor,
    settings: ClassifierOptions,
    executor: Executor,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the weights from all examples, and the scores of the held-out examples."""
    feature_count, label_count = extractor.feature_count, len(examples.labels)
    held_out = np.flatnonzero(folds != _NEVER_HELD_OUT)
    group_bytes = 4 * GROUP_SIZE * feature_count
    groups = make_slices(label_count, GROUP_SIZE)
    executor.reserve_memory(
        "training the classifier",
        len(groups) * group_bytes + _CALIBRATION_MEMORY_PER_SCORE * len(held_out) * label_count,
        group_bytes
        + _SOLVER_MEMORY_PER_EXAMPLE * len(examples)
        + max(block.nbytes for block in blocks),
    )
    weights = allocate_weights(feature_count, label_count)
    scores = np.zeros((len(held_out), label_count), np.float32)
    targets, stop_event = examples.targets.astype(bool).tocsc(), threading.Event()

    def run_task(task: _Task) -> None:
        fold, columns = task
        if fold is None:
            group_weights = weights[columns.start // GROUP_SIZE]
        else:
            group_weights = allocate_weights(feature_count, GROUP_SIZE)[0]
        fit_label_group(
            blocks,
            targets[:, columns].toarray(order="C"),
            np.ones(len(folds), bool) if fold is None else folds != fold,
            group_weights,
            cost=settings["cost"],
            tolerance=_TOLERANCE if extractor.vectors is None else _TOLERANCE_WITH_VECTORS,
            seed=settings["seed"],
            is_cancelled=stop_event.is_set,
        )
        if fold is None:
            return
        for block in blocks:
            rows = np.flatnonzero(folds[block.metadata] == fold)
            block_scores = compute_scores(SparseRows(*block.load_arrays()), group_weights[None])
            score_rows = held_out.searchsorted(block.metadata[rows])
            scores[score_rows, columns] = block_scores[rows, : columns.stop - columns.start]

    used_folds = np.unique(folds[held_out]).tolist()
    tasks = [_Task(fold, columns) for fold in [None, *used_folds] for columns in groups]
    with track_progress("Training", len(tasks)) as advance:
        for _ in parallel_map(run_task, tasks, executor.worker_count, on_stop=stop_event.set):
            advance()
    return weights, scores
