"""The entry point for training embeddings with any method."""

from typing import Unpack, get_args

from wordvane.cooccurrence.builder import resolve_corpus_or_counts
from wordvane.cooccurrence.counts import Counts
from wordvane.corpus.builder import prepare_corpus
from wordvane.corpus.config import find_non_default_options
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.sources.resolution import TextSource
from wordvane.exceptions import Option, SettingError, TrainingError
from wordvane.execution.executor import Executor
from wordvane.execution.factory import create_executor
from wordvane.formats.api import load
from wordvane.io.atomic import check_writable
from wordvane.options.corpus import CorpusOptions, CorpusSource
from wordvane.options.schema import select_options, validate_options
from wordvane.options.training import Hyperparameters, MethodName, TrainOptions
from wordvane.training.config import ConfigValues, SgdConfig, TrainingConfig
from wordvane.training.finetuning import choose_tokenizer
from wordvane.training.job import Capability, MethodNotApplicableError, TrainingJob
from wordvane.training.method_selection import (
    METHODS,
    AnyMethod,
    filter_by_capability,
    filter_by_option,
    get_auto_defaults,
    rank_methods,
)
from wordvane.utils.progress import log_info
from wordvane.utils.validation import check_choice
from wordvane.vectors.vectors import Vectors

# The approximate memory that one worker needs to stream the training data.
_STREAMING_BYTES = 80_000_000
_CAPABILITY_BY_OPTION = {
    "start": Capability.FINE_TUNING,
    "checkpoint": Capability.CHECKPOINTS,
    "callback": Capability.EPOCH_CALLBACK,
}
_OPTION_BY_GENSIM_NAME = {
    "vector_size": "dimensions",
    "alpha": "learning_rate",
    "sg": "method",
    "iter": "epochs",
    "min_n": "min_ngram",
    "max_n": "max_ngram",
    "max_final_vocab": "max_words",
}


def train(
    source: CorpusSource | Counts, method: MethodName = "auto", **options: Unpack[TrainOptions]
) -> Vectors:
    """Train word embeddings.

    Training is reproducible: the same `seed` gives byte-identical results for any number of
    workers, memory limit or cluster.

    Args:
        source: A `Corpus`, `Counts` (for "svd" and "glove"), or anything that `read_corpus`
            accepts.
        method: "svd", "skipgram", "cbow", "fasttext", "glove", or "auto", which selects a method
            by the size and type of the corpus.
        **options: The options of `read_corpus`, the method's hyperparameters (such as `window`,
            `epochs` and `learning_rate`), and the following.

            - `dimensions`: The embedding size: 100, or that of `start`.
            - `seed`: The random seed, 0 by default.
            - `start`: Pretrained `Vectors` to fine-tune, or their path. New words are added.
              Existing words move only as far as the corpus provides evidence.
            - `freeze`: Whether to leave the vectors of `start` unchanged.
            - `teacher`: A model to distill into the result: a sentence transformer (hf:owner/repo
              or a directory), a function from a list of texts to a matrix, or `Vectors`.
            - `checkpoint`: A file that is updated during training. If it exists, training resumes
              from it.
            - `callback`: A function that is called with an `Epoch` after each epoch.
            - `workers`, `memory`, `scratch`, `scheduler`: The number of threads, a memory limit
              such as "2GB", a directory for data that spills to disk, and a Dask cluster.

    Returns:
        Vectors with a float32 matrix of shape (word_count, dimensions). Their metadata records the
        method and its hyperparameters.

    Raises:
        SettingError: If an option is unknown, invalid or does not apply to the method or source.
        TrainingError: If the corpus has too little data, or training diverges.
        FileError: If an input cannot be read, or `checkpoint` belongs to a different run.
        ResourceError: If the model does not fit in `memory`.
        MissingExtraError: If `teacher` or `scheduler` needs a package that is not installed.
    """
    options = validate_options(TrainOptions, options, "train", aliases=_OPTION_BY_GENSIM_NAME)
    hyperparameters: ConfigValues = dict(select_options(Hyperparameters, options))
    methods = _find_candidate_methods(method, options)
    _check_run_options(options)

    start, teacher_source = options.get("start"), options.get("teacher")
    pretrained = start if start is None or isinstance(start, Vectors) else load(start)
    resolved_source = resolve_corpus_or_counts(source)
    if teacher_source is not None and isinstance(resolved_source, Counts):
        raise SettingError(Option("teacher"), " requires text, but source is Counts")
    teacher = None
    if teacher_source is not None:
        # This module imports the tokenizers and the Hugging Face client, which are slow to load.
        from wordvane.training.distillation.teacher import load_teacher

        teacher = load_teacher(teacher_source)
    executor = create_executor(
        workers=options.get("workers"),
        memory=options.get("memory"),
        scratch=options.get("scratch"),
        scheduler=options.get("scheduler"),
    )
    data = _load_training_data(
        resolved_source, select_options(CorpusOptions, options), pretrained, executor
    )
    del source, resolved_source
    if isinstance(data, Counts):
        methods = filter_by_capability(methods, Capability.COUNTS_INPUT, "training from counts")
        hyperparameters = _apply_counting_options(hyperparameters, data)
    methods = rank_methods(methods, data, pretrained=pretrained, has_teacher=teacher is not None)

    is_automatic = method == "auto"
    for candidate in methods:
        job = TrainingJob(
            method_name=candidate.name,
            source=data,
            config=_build_config(
                candidate, hyperparameters, data, pretrained, is_automatic=is_automatic
            ),
            executor=executor,
            is_automatic=is_automatic,
            pretrained=pretrained,
            freeze=options.get("freeze", False),
            checkpoint_path=options.get("checkpoint"),
            callback=options.get("callback"),
            has_fallback=candidate is not methods[-1],
        )
        if not job.has_fallback and teacher is None:
            del data  # The job now has the only reference, so the method can free the data.
        executor.get_local_executor().budget.check_available(
            candidate.estimate_memory(job) + _STREAMING_BYTES, job.description
        )
        try:
            vectors = candidate.train(job)
            break
        except MethodNotApplicableError as error:
            log_info(str(error))
    if teacher is None:
        return vectors

    # This module imports SciPy, which is slow to load.
    from wordvane.training.distillation.distill import distill_vectors

    assert isinstance(data, Corpus)
    return distill_vectors(
        vectors,
        corpus=data,
        teacher=teacher,
        executor=executor,
        seed=job.config.seed,
        checkpoint_path=job.checkpoint_path,
    )


def _find_candidate_methods(method_name: MethodName, options: TrainOptions) -> list[AnyMethod]:
    """Return the methods that `method_name` permits and that support all of `options`."""
    check_choice("method", method_name, get_args(MethodName))
    methods = [method for method in METHODS if method_name in ("auto", method.name)]
    for name, value in select_options(Hyperparameters, options).items():
        methods = filter_by_option(methods, Option(name, value))
    for name, capability in _CAPABILITY_BY_OPTION.items():
        if name in options:
            methods = filter_by_capability(methods, capability, Option(name))
    return methods


def _check_run_options(options: TrainOptions) -> None:
    callback: object = options.get("callback")
    if callback is not None and not callable(callback):
        raise SettingError(f"callback must be callable, got {callback!r}")
    if options.get("freeze") and "start" not in options:
        raise SettingError(
            Option("freeze", True), " requires pretrained vectors; pass ", Option("start")
        )
    if "teacher" in options and "start" in options:
        raise SettingError(Option("teacher"), " cannot be combined with ", Option("start"))
    if (checkpoint_path := options.get("checkpoint")) is not None:
        check_writable(checkpoint_path)


def _load_training_data(
    source: Counts | Corpus | TextSource,
    options: CorpusOptions,
    pretrained: Vectors | None,
    executor: Executor,
) -> Corpus | Counts:
    data: Corpus | Counts
    if isinstance(source, Counts):
        if names := find_non_default_options(options):
            name = min(names)
            raise SettingError(Option(name), " applies only to text, but source is Counts")
        data = source
    else:
        if pretrained is not None and isinstance(source, TextSource):
            options = {
                **options,
                "tokenizer": choose_tokenizer(pretrained, options.get("tokenizer")),
            }
        data = prepare_corpus(source, options, executor)
    if len(data.vocabulary) < 2:
        raise TrainingError(
            f"the vocabulary has only one word, {data.words[0]!r}; training requires at least 2"
        )
    return data


def _apply_counting_options(hyperparameters: ConfigValues, counts: Counts) -> ConfigValues:
    """Require the window that `counts` was built with, and use its `sample` as the default."""
    window = counts.window
    constraints: ConfigValues = {"window": window.window, "weighting": window.weighting}
    _check_constraints(hyperparameters, constraints, "the counts, which were built with")
    defaults: ConfigValues = {"sample": window.sample} if window.sample else {}
    return defaults | hyperparameters | constraints


def _build_config(
    method: AnyMethod,
    hyperparameters: ConfigValues,
    data: Corpus | Counts,
    pretrained: Vectors | None,
    *,
    is_automatic: bool,
) -> TrainingConfig:
    token_count = int(data.word_counts.sum())
    values = hyperparameters
    if is_automatic:
        defaults = get_auto_defaults(method, values, token_count=token_count, pretrained=pretrained)
        values = defaults | values
    if pretrained is not None:
        constraints = method.config_type.get_fine_tuning_constraints(pretrained)
        _check_constraints(hyperparameters, constraints, "the pretrained vectors, which require")
        values = values | constraints
    config: TrainingConfig = method.config_type.from_options(values, token_count)
    if is_automatic:
        epochs = f" for {config.epochs} epochs" if isinstance(config, SgdConfig) else ""
        word_count = len(data.vocabulary)
        log_info(
            f"Chose {method.name}{epochs}, for {token_count:,} tokens of {word_count:,} words."
        )
    return config


def _check_constraints(options: ConfigValues, constraints: ConfigValues, reason: str) -> None:
    for name, required_value in constraints.items():
        if options.get(name, required_value) != required_value:
            raise SettingError(
                Option(name, options[name]),
                f" conflicts with {reason} ",
                Option(name, required_value),
            )
