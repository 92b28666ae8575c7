"""False positive rates of the hypothesis tests, and coverage of the confidence intervals."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

import wordvane
from benchmarks.findings import corpora
from benchmarks.findings.corpora import TOPIC_COUNT, TOPIC_WORDS

RUN_COUNT = 20


def measure_false_positives(
    corpus: wordvane.Corpus, vectors: wordvane.Vectors, run_count: int, **options
) -> dict:
    """Run `contrast` on the fields run0, run1, ..., which must be independent of the text."""
    results = [
        wordvane.contrast(corpus, f"run{run}", vectors=vectors, **options)
        for run in range(run_count)
    ]
    p_values = np.array([difference.p for result in results for difference in result.differences])
    min_q_values = [min(difference.q for difference in result.differences) for result in results]
    return {
        "words": len(p_values) // run_count,
        "p < 0.05": (p_values < 0.05).mean(),
        "p < 0.001": (p_values < 0.001).mean(),
        "runs": run_count,
        "with a discovery": sum(q < 0.05 for q in min_q_values),
    }


def report_false_positives(arguments: Namespace) -> Iterator[dict]:
    """Yield the false positive rates on real corpora with random labels."""
    rng = np.random.default_rng(0)
    news = corpora.load_reuters(arguments.data)
    speeches = pd.read_csv(arguments.data / "state-of-the-union.csv")
    news["kind"] = news.category.where(news.category.isin(["earn", "acq"]), "other")
    propensities = news.kind.map({"earn": 0.85, "acq": 0.4, "other": 0.15}).to_numpy()
    draw_uniform = partial(rng.random, len(news))

    cases = {
        "Reuters, equal groups": (news, lambda: draw_uniform() < 0.5, {}),
        "Reuters, 1:9": (news, lambda: draw_uniform() < 0.1, {}),
        "Reuters, four groups": (news, lambda: rng.choice([*"aaaabbbccd"], len(news)), {}),
        "Reuters, through a control": (
            news,
            lambda: draw_uniform() < propensities,
            {"controls": ["kind"]},
        ),
        "speeches, by party": (speeches, lambda: rng.permutation(speeches.party), {}),
        "speeches, by year": (speeches, lambda: rng.permutation(speeches.year), {}),
    }
    models = {
        id(frame): wordvane.train(corpora.read_text_column(frame), "svd")
        for frame in (news, speeches)
    }
    for name, (frame, draw_labels, options) in cases.items():
        labels = {f"run{run}": draw_labels() for run in range(RUN_COUNT)}
        corpus = corpora.read_text_column(frame.assign(**labels))
        rates = measure_false_positives(corpus, models[id(frame)], RUN_COUNT, **options)
        yield {"labels": name} | rates


def compute_coverage(estimates, true_values) -> float:
    """Return the fraction of the confidence intervals that contain their true value."""
    lows, highs = np.array([(estimate.low, estimate.high) for estimate in estimates]).T
    return float(np.mean((lows <= true_values) & (true_values <= highs)))


def measure_contrast_coverage(
    group_sizes: Sequence[int],
    topic_fractions: Sequence[float],
    word_count: int,
    cluster_size: int = 1,
    reference_size: int = 10_000,
) -> float:
    """Measure the coverage of the intervals of `contrast` over `word_count` simulated words.

    The words of a topic are identically distributed. Their true effect is estimated from one
    more word of that topic, which occurs in `reference_size` documents.
    """
    rng = np.random.default_rng(0)
    words = [f"word{index}" for index in range(TOPIC_COUNT + word_count)]
    frames = []
    for index, word in enumerate(words):
        scale = reference_size // sum(group_sizes) if index < TOPIC_COUNT else 1
        author_groups = np.repeat(np.arange(2), np.multiply(group_sizes, scale) // cluster_size)
        fractions = np.take(topic_fractions, author_groups)
        if cluster_size > 1:
            fractions = rng.beta(8 * fractions, 8 * (1 - fractions))
        authors = np.repeat(np.arange(len(author_groups)), cluster_size)
        columns = {
            "text": corpora.generate_documents(word, fractions[authors], rng, index % TOPIC_COUNT),
            "group": author_groups[authors],
            "author": authors + index * reference_size,
        }
        frames.append(pd.DataFrame(columns))
    corpus = corpora.read_text_column(pd.concat(frames, ignore_index=True))
    vectors = corpora.make_topic_vectors()
    result = wordvane.contrast(corpus, "group", words, cluster="author", vectors=vectors)
    true_effects = [result[word].effect for word in words[:TOPIC_COUNT]]
    estimates = [result[word] for word in words[TOPIC_COUNT:]]
    return compute_coverage(estimates, np.resize(true_effects, word_count))


def measure_period_coverage(
    period_size: int, period_count: int, reference_size: int = 20_000
) -> tuple[float, float]:
    """Measure the coverage of the intervals of `trend` and of `senses`.

    All periods are identically distributed. The true values are estimated from one more period
    of `reference_size` documents.
    """
    rng = np.random.default_rng(0)
    periods = np.repeat(
        np.arange(period_count + 1), [period_size] * period_count + [reference_size]
    )
    texts = corpora.generate_documents("word", np.full(len(periods), 0.3), rng)
    corpus = corpora.read_text_column(pd.DataFrame({"text": texts, "period": periods}))
    vectors = corpora.make_topic_vectors()
    trend = wordvane.trend(corpus, "word", "period", TOPIC_WORDS[:2].tolist(), vectors=vectors)
    *positions, true_position = (period.estimates[trend.measures[0]] for period in trend.periods)
    senses = wordvane.senses(corpus, "word", 2, "period", vectors=vectors)
    *fractions, true_fraction = senses.senses[0].shares.values()
    return (
        compute_coverage(positions, true_position.value),
        compute_coverage(fractions, true_fraction.value),
    )


def measure_weat_coverage(list_size: int, bias: float, trial_count: int) -> float:
    """Measure WEAT's coverage on word lists sampled from populations of known effect size."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(4, 2000, 30))
    matrix[:, :, 0] += np.array([bias, -bias, 2, -2])[:, None]
    populations = np.arange(8000).astype(str).reshape(4, -1)
    vectors = wordvane.Vectors(populations.ravel().tolist(), matrix.reshape(-1, 30))
    run_weat = partial(wordvane.weat, vectors, permutations=1)
    estimates = []
    for _ in range(trial_count):
        word_lists = [rng.choice(words, list_size, replace=False).tolist() for words in populations]
        estimates.append(run_weat(*word_lists))
    return compute_coverage(estimates, run_weat(*populations.tolist()).effect_size)


def measure_bootstrap_coverage(lines: list[str], sample_count: int = 15, **train_options) -> float:
    """Measure the coverage of `bootstrap` on disjoint samples of 1/200 of `lines` each.

    The true similarity for a sample is the mean over the other samples.
    """
    rng = np.random.default_rng(0)
    line_indices = rng.permutation(len(lines))[: sample_count * (len(lines) // 200)]
    samples = [
        wordvane.read_corpus([lines[index] for index in indices])
        for indices in line_indices.reshape(sample_count, -1)
    ]
    pairs = rng.permutation(samples[0].words[50:350]).reshape(-1, 2).tolist()

    def compute_similarities(vectors: wordvane.Vectors) -> list[float]:
        return [vectors.similarity(*pair) for pair in pairs]

    results = [
        wordvane.bootstrap(sample, compute_similarities, 20, **train_options) for sample in samples
    ]
    estimates = [estimate for result in results for estimate in result.estimates.values()]
    values = np.reshape([estimate.value for estimate in estimates], (sample_count, -1))
    leave_one_out_means = (values.sum(axis=0) - values) / (sample_count - 1)
    return compute_coverage(estimates, leave_one_out_means.ravel())


def report_coverage(arguments: Namespace) -> Iterator[dict]:
    """Yield the coverage of each kind of 95% confidence interval."""
    coverage = {}
    for sizes, cluster_size in (((10, 10), 1), ((100, 100), 1), ((20, 180), 1), ((60, 60), 10)):
        for fractions in ((0.3, 0.5), (0.2, 0.8)):
            name = f"contrast, {sizes[0]} and {sizes[1]} documents, fractions {fractions}"
            if cluster_size > 1:
                name += f", {cluster_size} per author"
            coverage[name] = measure_contrast_coverage(sizes, fractions, 480, cluster_size)
    for size in (10, 100):
        trend_coverage, senses_coverage = measure_period_coverage(size, 199, 100_000)
        coverage[f"trend, {size} documents"] = trend_coverage
        coverage[f"sense fractions, {size} documents"] = senses_coverage
    for size, bias in ((8, 0.3), (8, 1), (25, 0.3), (25, 1)):
        name = f"WEAT, {size} words per list, bias {bias}"
        coverage[name] = measure_weat_coverage(size, bias, 500)
    lines = (arguments.data / "english.txt").read_text("utf-8").splitlines()
    for method, options in (("svd", {}), ("skipgram", {"epochs": 5})):
        coverage[f"bootstrap, {method}"] = measure_bootstrap_coverage(
            lines, method=method, dimensions=30, **options
        )
    for name, fraction in coverage.items():
        yield {"interval": name, "coverage": fraction}
