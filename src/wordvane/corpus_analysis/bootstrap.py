"""Bootstrap confidence intervals for any statistic of a model, by retraining on resamples."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.builder import read_corpus
from wordvane.corpus.corpus import Corpus
from wordvane.corpus_analysis.analysis_design import check_corpus_evidence, design_analysis
from wordvane.corpus_analysis.sampling_units import Cluster
from wordvane.corpus_analysis.term_statistics import TermStatistics
from wordvane.exceptions import Option, SettingError, UnknownWordError
from wordvane.execution.executor import Executor
from wordvane.execution.factory import create_executor
from wordvane.numerics.confidence_intervals import (
    Estimate,
    compute_t_critical,
    compute_wilson_interval,
)
from wordvane.options.corpus import CorpusOptions, CorpusSource
from wordvane.options.schema import select_options
from wordvane.options.training import TrainOptionsWithMethod
from wordvane.results import ResultRow, TabularResult
from wordvane.training.train import train
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import suppress_reporting, track_progress, warn
from wordvane.utils.validation import check_integer
from wordvane.vectors.neighbors import Neighbor
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import Terms

Statistic = Callable[[Vectors], object]

_MAX_REPLICATES = 100_000
_MIN_CLUSTERS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(TabularResult):
    """The result of `bootstrap`.

    Attributes:
        estimates: The value and 95% confidence interval of each component of the statistic.
        replicates: The values in each replicate: float64 of shape (replicate_count,
            len(estimates)), with NaN where a replicate lacked a word.
        vectors: The model that was trained on the whole corpus.
        cluster: The field of the sampling units, given or detected, or None if documents are.
        summary: A caption with the numbers of replicates and of sampling units.
        matches: The words that each term of `similarity`, `neighbors` and `weat` stands for.
    """

    estimates: dict[str, Estimate]
    replicates: NDArray[np.float64]
    vectors: Vectors
    cluster: str | None
    summary: str
    matches: dict[str, list[str]]

    def table(self) -> list[ResultRow]:
        """Build a table with a row for each component of the statistic.

        Returns:
            Dicts with the name, the estimate, and the number of replicates that gave a value.
        """
        counts = np.isfinite(self.replicates).sum(axis=0).tolist()
        return [
            {"statistic": name, **estimate._asdict(), "replicates": count}
            for (name, estimate), count in zip(self.estimates.items(), counts, strict=True)
        ]

    def _get_title(self) -> str:
        return self.summary


class _Component(NamedTuple):
    """One scalar of a statistic: a number, or the indicator that a list contains a word."""

    name: str
    is_indicator: bool


class _ResamplingPlan(NamedTuple):
    """The inputs of every replicate.

    The documents of cluster i are `document_ids[cluster_offsets[i] : cluster_offsets[i + 1]]`.
    """

    corpus: Corpus
    document_ids: NDArray[np.int64]
    cluster_offsets: NDArray[np.int64]
    statistic: Statistic
    train_options: TrainOptionsWithMethod


def bootstrap(
    corpus: CorpusSource,
    statistic: Statistic | None = None,
    replicates: int = 100,
    *,
    similarity: Terms | Sequence[Terms] | None = None,
    neighbors: Terms | None = None,
    weat: Sequence[Terms] | None = None,
    cluster: Cluster = None,
    **options: Unpack[TrainOptionsWithMethod],
) -> Bootstrap:
    """Estimate 95% confidence intervals for a statistic, by resampling documents and retraining.

    The estimate of a number is its value for the model of the whole corpus. The estimate of a word
    in that model's list is the fraction of the replicates whose list also contains it.

    Args:
        corpus: A `Corpus`, or a source for `read_corpus`.
        statistic: A function of a model that returns a number, a list of numbers or of words, or a
            dict of these. It is the alternative to `similarity`, `neighbors` and `weat`.
        replicates: The number of resampled corpora.
        similarity: Two terms whose cosine similarity to measure, or a list of such pairs. A term is
            a word, a phrase, a pattern, or an entry of a dict of named lists.
        neighbors: Terms whose 10 nearest neighbors to check for stability.
        weat: Four lists of terms, as for `weat`, whose effect size to measure.
        cluster: A field whose values are resampled as whole clusters of documents. By default, a
            field with about 8 values or more whose documents resemble each other, if there is one.
            With False, documents are resampled.
        **options: Options of `train` and `read_corpus`, except `checkpoint` and `teacher`. `seed`
            also seeds the resampling. Replicates run on `workers` threads or on a Dask `scheduler`,
            with the same result.

    Returns:
        The estimates, the values of all replicates, and the model of the whole corpus.

    Raises:
        SettingError: If an argument or the result of `statistic` is invalid, or there are fewer
            than 5 documents or clusters.
        UnknownWordError: If a term has no word in the model.
        FileError: If an input file cannot be read.
        TrainingError: If a model cannot be trained.
    """
    term_statistics = TermStatistics.from_arguments(similarity, neighbors, weat)
    term_options = Option("similarity"), ", ", Option("neighbors"), " or ", Option("weat")
    if statistic is None and not term_statistics.terms:
        raise SettingError("bootstrap requires a statistic, such as ", *term_options)
    if statistic is not None and term_statistics.terms:
        raise SettingError("statistic cannot be combined with ", *term_options)
    if not (statistic is None or callable(statistic)):
        raise SettingError(f"statistic must be a function of a model, got {statistic!r}")
    check_integer("replicates", replicates, 2, _MAX_REPLICATES)
    if (checkpoint := options.get("checkpoint")) is not None:
        raise SettingError("bootstrap does not support ", Option("checkpoint", str(checkpoint)))
    if options.get("teacher") is not None:
        raise SettingError(
            "bootstrap does not support ",
            Option("teacher"),
            ": distilled vectors hold its associations, and are no evidence about the corpus",
        )
    workers, memory, scratch = options.get("workers"), options.get("memory"), options.get("scratch")
    executor = create_executor(workers, memory, scratch, options.pop("scheduler", None))
    corpus_options = select_options(CorpusOptions, options)
    corpus = read_corpus(corpus, workers=workers, memory=memory, scratch=scratch, **corpus_options)
    design = design_analysis(corpus, None, cluster=cluster)
    included_mask = design.groups.included_mask
    cluster_ids = design.cluster_ids[included_mask]
    cluster_count = int(cluster_ids.max()) + 1
    if cluster_count < _MIN_CLUSTERS:
        raise SettingError(
            f"bootstrap requires at least {_MIN_CLUSTERS} {design.unit_name}, got {cluster_count}"
        )
    if not included_mask.all():
        corpus = corpus.select(included_mask)
    train_options = cast(
        "TrainOptionsWithMethod",
        {name: value for name, value in options.items() if name not in corpus_options},
    )
    vectors = train(corpus, **train_options)
    check_corpus_evidence(vectors)
    if statistic is None:
        statistic = term_statistics = term_statistics.resolve_terms(vectors)
    components = _flatten_statistic(statistic(vectors))

    # The automatic choices depend on the corpus size, which varies between replicates.
    train_options.update(vectors.metadata["settings"])
    train_options["method"] = vectors.metadata["method"]
    if memory is not None and not executor.is_remote:
        executor.worker_count = 1  # concurrent models would exceed the memory limit
    else:
        train_options["workers"] = 1
    create_replicate_executor = partial(Executor, train_options.get("workers"), memory, scratch)
    plan = _ResamplingPlan(
        corpus=replace(corpus, create_executor=create_replicate_executor),
        document_ids=np.argsort(cluster_ids, kind="stable"),
        cluster_offsets=compute_offsets(np.bincount(cluster_ids)),
        statistic=statistic,
        train_options=train_options,
    )
    values = _run_replicates(executor, plan, list(components), replicates)
    estimates = {}
    for (component, value), column in zip(components.items(), values.T, strict=True):
        valid_values = column[np.isfinite(column)]
        if component.is_indicator:
            estimates[component.name] = _estimate_frequency(valid_values)
        else:
            estimates[component.name] = _estimate_number(value, valid_values, cluster_count)
    return Bootstrap(
        estimates=estimates,
        replicates=values,
        vectors=vectors,
        cluster=design.cluster,
        summary=f"Bootstrap of {replicates:,} replicates; {design.summary}",
        matches=term_statistics.terms,
    )


def _run_replicates(
    executor: Executor, plan: _ResamplingPlan, components: list[_Component], replicate_count: int
) -> NDArray[np.float64]:
    values = np.full((replicate_count, len(components)), np.nan)
    with track_progress("Training replicates", replicate_count) as advance, single_threaded_blas():
        results = executor.map(_run_replicate, range(replicate_count), plan)
        for row, result in zip(values, results, strict=True):
            if result is not None:
                row[:] = [result.get(key, 0 if key.is_indicator else np.nan) for key in components]
            advance()
    if failure_count := np.count_nonzero(np.isnan(values).any(axis=1)):
        warn(
            f"{failure_count:,} of {replicate_count:,} replicates gave no value, because a word "
            "occurs in few documents"
        )
    return values


def _run_replicate(index: int, plan: _ResamplingPlan) -> dict[_Component, float] | None:
    rng = np.random.default_rng([plan.train_options.get("seed") or 0, index])
    cluster_count = len(plan.cluster_offsets) - 1
    sampled_clusters = rng.integers(cluster_count, size=cluster_count)
    sizes = np.diff(plan.cluster_offsets)[sampled_clusters]
    shifts = plan.cluster_offsets[sampled_clusters] - compute_offsets(sizes)[:-1]
    document_ids = plan.document_ids[np.arange(sizes.sum()) + np.repeat(shifts, sizes)]
    # A different seed for each replicate includes the variance of training in the interval.
    options = plan.train_options.copy()
    options["seed"] = int(rng.integers(1 << 31))
    with suppress_reporting():  # training on the whole corpus gave the same messages
        vectors = train(plan.corpus.select(document_ids), **options)
        try:
            return _flatten_statistic(plan.statistic(vectors))
        except UnknownWordError, SettingError:
            # The statistic succeeded on the whole corpus, so this resample lacks a word.
            return None


def _flatten_statistic(result: object, path: tuple[object, ...] = ()) -> dict[_Component, float]:
    """Flatten nested numbers and words into components, named by their `path` of keys."""
    if isinstance(result, str | Neighbor):
        word = result if isinstance(result, str) else result.word
        return {_Component(name=": ".join(map(str, (*path, word))), is_indicator=True): 1}
    if isinstance(result, np.ndarray | np.generic):
        result = result.tolist()
    elif hasattr(result, "_asdict"):
        result = result._asdict()
    if isinstance(result, numbers.Real):
        name = ": ".join(map(str, path)) or "statistic"
        return {_Component(name=name, is_indicator=False): float(result)}
    components: dict[_Component, float] = {}
    if isinstance(result, Mapping):
        for key, item in result.items():
            components |= _flatten_statistic(item, (*path, key))
    elif isinstance(result, Iterable):
        for index, item in enumerate(result):
            # A word's rank in a list is not part of its name.
            is_word = isinstance(item, str | Neighbor)
            components |= _flatten_statistic(item, path if is_word else (*path, index))
    else:
        raise SettingError(f"statistic must return numbers or words, got {result!r}")
    return components


def _estimate_frequency(indicators: NDArray[np.float64]) -> Estimate:
    """Estimate how often a word is listed. The interval reflects only the Monte Carlo error."""
    success_count, trial_count = int(indicators.sum()), max(len(indicators), 1)
    low, high = compute_wilson_interval(success_count, trial_count)
    return Estimate(success_count / trial_count, low, high)


def _estimate_number(value: float, replicates: NDArray[np.float64], cluster_count: int) -> Estimate:
    if len(replicates) < 2:
        return Estimate(value, None, None)
    # Duplicate documents bias each replicate's model, which would shift a percentile interval.
    # The variance alone undercovers and the mean squared error overcovers, so use their mean.
    variance = replicates.var(ddof=1) + (replicates.mean() - value) ** 2 / 2
    standard_error = np.sqrt(variance * cluster_count / (cluster_count - 1))
    half_width = float(compute_t_critical(min(cluster_count, len(replicates)) - 1) * standard_error)
    return Estimate(value, value - half_width, value + half_width)
