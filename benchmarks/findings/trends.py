"""Shared drift, false positives and coverage in `trend`, and the reproducibility of `senses`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

import wordvane
from benchmarks.findings import calibration, corpora
from benchmarks.findings.corpora import TOPIC_WORDS

ERAS = [1945, 1980, 2010]
INDUSTRY = ["industry", "production", "workers"]
SERVICES = ["services", "schools", "parents"]
# Half of the later occurrences of each second word are replaced by the first.
PLANTED_WORDS = {"policy": "school", "major": "teachers", "programme": "pupils", "future": "nhs"}
SEED_COUNT = 3


def load_manifestos(arguments: Namespace) -> pd.DataFrame:
    """Load the UK manifestos, with their year and party."""
    return pd.read_csv(arguments.data / "politics/uk-manifestos.csv.gz")


def count_disjoint_intervals(result: wordvane.Trend) -> int:
    """Count the terms whose intervals in two periods do not overlap."""
    terms = pd.DataFrame(result.table()).groupby("term")
    return int((terms.low.max() > terms.high.min()).sum())


def report_shared_drift(arguments: Namespace) -> Iterator[dict]:
    """Yield how many common words, and how many planted ones, move from industry to services."""
    frame = load_manifestos(arguments)
    corpus = corpora.read_text_column(frame)
    rng = np.random.default_rng(0)
    targets = {donor: target for target, donor in PLANTED_WORDS.items()}
    planted_texts = [
        "\n".join(
            " ".join(targets.get(w, w) if rng.random() < 0.5 else w for w in words)
            for words in corpus.tokenizer.split(text.splitlines())
        )
        if year >= ERAS[1]
        else text
        for text, year in zip(frame.text, frame.year, strict=True)
    ]
    planted_corpus = corpora.read_text_column(frame.assign(text=planted_texts))
    cases = {
        "the 50 most frequent": (corpus, corpus.words[:50]),
        "planted": (planted_corpus, list(PLANTED_WORDS)),
    }
    axis = wordvane.Axis(INDUSTRY, SERVICES)
    for name, (source, words) in cases.items():
        vectors = wordvane.train(source, "svd")
        row = {"words": name, "count": len(words)}
        for label, subtract_drift in (("", True), (", drift kept", False)):
            result = wordvane.trend(
                source,
                words,
                "year",
                axis,
                bins=ERAS,
                vectors=vectors,
                subtract_drift=subtract_drift,
            )
            row[f"disjoint{label}"] = count_disjoint_intervals(result)
            row[f"q < 0.05{label}"] = sum(test.q < 0.05 for test in result.slopes)
        yield row


def report_trend_false_positives(arguments: Namespace) -> Iterator[dict]:
    """Yield the rate of p < 0.05 on the manifestos, with shuffled years or random groups."""
    frame, rng = load_manifestos(arguments), np.random.default_rng(0)
    vectors = wordvane.train(corpora.read_text_column(frame), "svd")
    axis, words = wordvane.Axis(INDUSTRY, SERVICES), vectors.words[20:220:10]
    p_values = {"slope": [], "divergence": []}
    for _ in range(20):
        labels = {"shuffled": rng.permutation(frame.year), "side": rng.permutation(len(frame)) % 2}
        corpus = corpora.read_text_column(frame.assign(**labels))
        shuffled = wordvane.trend(corpus, words, "shuffled", axis, vectors=vectors)
        grouped = wordvane.trend(corpus, words, "year", axis, group="side", vectors=vectors)
        p_values["slope"] += [test.p for test in shuffled.slopes]
        p_values["divergence"] += [test.p for test in grouped.divergences]
    for name, values in p_values.items():
        values = np.array([value for value in values if value is not None])
        yield {"test": name, "tests": len(values), "p < 0.05": (values < 0.05).mean()}


def measure_trend_coverage(
    cell_size: int, term_count: int, reference_size: int = 20_000, *, has_control: bool = False
) -> dict[str, float]:
    """Measure the coverage of the periods' and slopes' intervals, and the divergence test's size.

    Each term has two lines over four periods, and drifts at the same rate in both. The true values
    are estimated from one more term, which occurs in `reference_size` documents.
    """
    rng = np.random.default_rng(0)
    words = [f"word{index}" for index in range(term_count + 1)]
    frames = []
    for word in words:
        size = reference_size if word == words[0] else 8 * cell_size
        sides, periods = np.divmod(np.arange(size) % 8, 4)
        shifts = rng.random(size) < 0.2 + 0.2 * periods
        fractions = 0.2 + 0.1 * periods + 0.2 * shifts * has_control
        text = corpora.generate_documents(word, fractions, rng)
        columns = {"text": text, "year": 2000 + periods, "side": sides, "shift": shifts}
        frames.append(pd.DataFrame(columns))
    result = wordvane.trend(
        corpora.read_text_column(pd.concat(frames, ignore_index=True)),
        words,
        "year",
        TOPIC_WORDS[:2].tolist(),
        group="side",
        controls=["shift"] if has_control else [],
        cluster=False,
        # Every term drifts alike, so all of the planted drift would count as shared.
        subtract_drift=False,
        vectors=corpora.make_topic_vectors(),
    )
    means = [period.estimates[result.measures[0]] for period in result.periods]
    true_means = np.resize([mean.value for mean in means[:8]], 8 * term_count)
    true_slope = np.mean([test.slope for test in result.slopes[:2]])
    return {
        "periods": calibration.compute_coverage(means[8:], true_means),
        "slopes": calibration.compute_coverage(result.slopes[2:], true_slope),
        "divergence p < 0.05": np.mean([test.p < 0.05 for test in result.divergences[1:]]),
    }


def measure_drift_coverage(
    period_size: int, term_count: int, *, has_control: bool = False
) -> dict[str, float]:
    """Measure how often intervals hold the truth of no change, when every context drifts alike.

    The drift lies along the axis, where fitting it removes most of a slope's noise.
    """
    rng = np.random.default_rng(0)
    words = [f"word{index}" for index in range(term_count)]
    periods = np.arange(4 * period_size) % 4
    frames = []
    for word in words:
        shifts = rng.random(len(periods)) < 0.2 + 0.2 * periods
        fractions = 0.2 + (0.12 * periods + 0.2 * shifts if has_control else 0.2 * periods)
        text = corpora.generate_documents(word, fractions, rng)
        frames.append(pd.DataFrame({"text": text, "year": 2000 + periods, "shift": shifts}))
    result = wordvane.trend(
        corpora.read_text_column(pd.concat(frames, ignore_index=True)),
        words,
        "year",
        TOPIC_WORDS[:2].tolist(),
        controls=["shift"] if has_control else [],
        cluster=False,
        vectors=corpora.make_topic_vectors(),
    )
    means = [period.estimates[result.measures[0]] for period in result.periods]
    true_mean = np.mean([mean.value for mean in means])
    # A control that only one of a term's documents has leaves it without intervals.
    means = [mean for mean in means if mean.low is not None]
    slopes = [test for test in result.slopes if test.low is not None]
    return {
        "periods": calibration.compute_coverage(means, true_mean),
        "slopes": calibration.compute_coverage(slopes, 0),
    }


def report_trend_coverage(arguments: Namespace) -> Iterator[dict]:
    """Yield the coverage of the 95% intervals of `trend`, in simulation."""
    for size in (5, 30):
        for has_control in (False, True):
            name = f"{size} documents a point" + ", with a control" * has_control
            # The smallest design is cheap, and the likeliest to be liberal.
            term_count = 1000 if size == 5 and not has_control else 200
            yield {"case": name} | measure_trend_coverage(size, term_count, has_control=has_control)
            term_count = 1000 if size == 5 else 500
            coverage = measure_drift_coverage(size, term_count, has_control=has_control)
            yield {"case": f"{name}, shared drift"} | coverage | {"divergence p < 0.05": None}


def count_senses_by_seed(corpus: wordvane.Corpus, words: Sequence[str]) -> pd.DataFrame:
    """Count the senses of each word (the rows) under each seed, as a default call would."""
    counts = {}
    for seed in range(SEED_COUNT):
        vectors = wordvane.train(corpus, "svd", seed=seed)
        counts[seed] = {
            word: len(wordvane.senses(corpus, word, vectors=vectors, seed=seed).senses)
            for word in words
        }
    return pd.DataFrame(counts)


def report_sense_reproducibility(arguments: Namespace) -> Iterator[dict]:
    """Yield how often three seeds give a word of the manifestos the same number of senses."""
    corpus = corpora.read_text_column(load_manifestos(arguments))
    words = list(dict.fromkeys(["the", "labour", *corpus.words[10:400:14]]))
    counts = count_senses_by_seed(corpus, words)
    is_same, is_split = counts.nunique(axis=1) == 1, counts.max(axis=1) > 1
    yield {
        "words": len(words),
        "same count": is_same.mean(),
        "with several senses": is_split.sum(),
        "same count among those": is_same[is_split].mean(),
    } | {word: " ".join(map(str, counts.loc[word])) for word in words[:2]}
