"""Print the figures of docs/measures.md: python -m benchmarks.measures DATA [REPORT ...]."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import wordvane
from benchmarks.findings.corpora import TOPIC_WORDS, make_topic_vectors, read_text_column
from wordvane.numerics.clustered_rates import CountTable, estimate_rates
from wordvane.numerics.group_estimates import estimate_group_means
from wordvane.numerics.rate_ratios import RateComparer
from wordvane.utils.formatting import format_text_table

RUN_COUNT = 20
# The first is the example's. The defaults of `score_documents` were chosen on these seeds.
LEFT_RIGHT_SEEDS = [
    ("equality poverty workers justice", "enterprise choice freedom competition"),
    ("equality poverty welfare public", "enterprise choice market private"),
    ("equality poverty fairness planning", "enterprise choice taxes ownership"),
    ("poverty inequality unemployment need", "freedom enterprise individual responsibility"),
]
COUNT_MODELS = {
    "similar rates": lambda rng, means: rng.poisson(rng.gamma(5, means / 5)),
    "varied rates": lambda rng, means: rng.poisson(rng.gamma(0.5, means / 0.5)),
    "bursts": lambda rng, means: rng.poisson(2 * rng.poisson(means / 2)),
}
TOPIC_AXIS = wordvane.Axis(TOPIC_WORDS[0, :4], TOPIC_WORDS[1, :4])


def report_placebos(data_directory: Path) -> Iterator[dict]:
    """Yield the false positives of default calls, with labels that are independent of the text."""
    rng = np.random.default_rng(0)
    speeches = pd.read_csv(data_directory / "state-of-the-union.csv")
    speeches["speech"] = "speech " + speeches.index.astype(str)
    paragraphs = speeches.assign(text=speeches.text.str.split(r"\n+")).explode("text")
    news = pd.read_csv(data_directory / "politics" / "immigration-news.csv.gz")
    news["story"] = news.index
    for row in wordvane.find_duplicates(read_text_column(news[["text"]])).table():
        news.loc[row["document"], "story"] = row["duplicate_of"]
    axis = wordvane.Axis(["war", "military", "defense"], ["health", "education", "children"])
    cases = {
        "halves of the speeches": (speeches, "speech", [], 0.5),
        "one speech in 8": (speeches, "speech", [], 0.125),
        "each president": (speeches, "president", ["president"], 0.5),
        "each speech, paragraphs as rows": (paragraphs, "speech", ["speech"], 0.5),
        "each news story": (news, "story", [], 0.5),
    }
    for name, (frame, unit, fields, fraction) in cases.items():
        codes, levels = pd.factorize(frame[unit])
        p_values, discovery_count, score_p_values, vectors = [], 0, [], None
        for _ in range(RUN_COUNT):
            is_treated = rng.permutation(len(levels))[codes] < fraction * len(levels)
            labeled = frame[["text", *fields]].assign(label=np.where(is_treated, "a", "b"))
            corpus = read_text_column(labeled)
            keyness = wordvane.compute_keyness(corpus, "label")
            p_values += [row.p for row in keyness.rows]
            discovery_count += any(keyness.keywords.values())
            scores = wordvane.score_documents(corpus, axis, vectors, "label")
            vectors = scores.vectors
            score_p_values.append(scores.tests[0].p)
        yield {
            "random label for": name,
            "runs": RUN_COUNT,
            "with a keyword": discovery_count,
            "words with p < 0.05": np.mean(np.array(p_values) < 0.05),
            "with different scores": sum(p < 0.05 for p in score_p_values),
            "scores with p < 0.05": measure_score_test_size(scores.scores[:, 0], codes, fraction),
        }


def measure_score_test_size(scores: np.ndarray, unit_ids: np.ndarray, fraction: float) -> float:
    """Test fixed scores under 1,000 random labelings, because 20 runs give a rough rate only."""
    rng, is_scored = np.random.default_rng(0), ~np.isnan(scores)
    scores, unit_ids, unit_count = scores[is_scored], unit_ids[is_scored], unit_ids.max() + 1
    labelings = (rng.permutation(unit_count) < fraction * unit_count for _ in range(1000))
    tests = (estimate_group_means(scores, unit_ids, 1 * mask[unit_ids], 2) for mask in labelings)
    return np.mean([test.difference_p < 0.05 for test in tests])


def measure_rate_coverage(
    document_counts: tuple[int, int], rate: float, model: str, run_count: int = 20
) -> dict[str, float]:
    """Simulate overdispersed counts whose rate doubles between two groups of documents.

    Args:
        document_counts: The size of each group. Document lengths are log-normal around 2,000.
        rate: The rate of a word in the first group, per token.
        model: A key of `COUNT_MODELS`.
        run_count: The number of corpora, each with 100 words.
    """
    rng, hits = np.random.default_rng(0), defaultdict(list)
    group_ids = np.repeat([0, 1], document_counts)
    for _ in range(run_count):
        sizes = rng.lognormal(np.log(2000), 0.5, len(group_ids))
        means = (sizes * rate * (1 + group_ids))[:, None]
        counts = COUNT_MODELS[model](rng, np.repeat(means, 100, axis=1))
        counts = csr_array(counts[:, counts.any(axis=0)].astype(float))
        table = CountTable(counts, sizes, np.arange(len(sizes)), group_ids)
        for group_id, estimates in enumerate(estimate_rates(table, 2)):
            hits["rate"] += [low <= rate * (1 + group_id) <= high for _, low, high in estimates]
        ratios = RateComparer(counts, sizes, table.cluster_ids).compare_rates(group_ids == 1)
        hits["log ratio"] += list((ratios.lows <= 1) & (ratios.highs >= 1))
    return {name: np.mean(values) for name, values in hits.items()}


def generate_scaled_texts(fractions: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Generate 30 sentences for each of `fractions`, the probability of topic 1 rather than 0."""
    topics = rng.random((len(fractions), 30, 1)) < fractions[:, None, None]
    indices = rng.integers(TOPIC_WORDS.shape[1], size=(len(fractions), 30, 8))
    documents = TOPIC_WORDS[topics.astype(int), indices].tolist()
    return ["\n".join(" ".join(words) + "." for words in lines) for lines in documents]


def measure_score_coverage(run_count: int, speaker_count: int = 12) -> dict[str, float]:
    """Simulate speakers of two parties whose topics drift, with 5 documents for each speaker.

    A score is linear in the fraction of topic 1. Documents of 0 and 1 give its two ends in each
    run, and are in a third party.
    """
    rng, hits, vectors = np.random.default_rng(0), defaultdict(list), make_topic_vectors()
    speakers = np.repeat(np.arange(speaker_count), 5)
    years, parties = 2000 + np.tile(np.arange(5), speaker_count), speakers % 2
    anchors = [" ".join(TOPIC_WORDS[topic]) + "." for topic in (0, 1)]
    for _ in range(run_count):
        expected = 0.4 + 0.1 * parties + 0.02 * (years - 2000)
        fractions = expected + rng.uniform(-0.2, 0.2, speaker_count)[speakers]
        frame = pd.DataFrame({"year": years, "party": parties.astype(str), "speaker": speakers})
        frame["text"] = generate_scaled_texts(fractions, rng)
        corpus = read_text_column(pd.concat([frame, pd.DataFrame({"text": anchors})]))
        result = wordvane.score_documents(
            corpus, TOPIC_AXIS, vectors, "year", group="party", cluster="speaker"
        )
        start, end = result.scores[-2:, 0]
        errors = abs(result.scores[:-2, 0] - start - fractions * (end - start))
        hits["document"] += list(errors <= 1.96 * result.standard_errors[:-2, 0])
        for mean in result.means:
            fraction = 0.4 + 0.1 * int(mean.group) + 0.02 * (mean.position - 2000)
            hits["group mean"].append(mean.low <= start + fraction * (end - start) <= mean.high)
        hits["slope"] += [row.low <= 0.02 * (end - start) <= row.high for row in result.slopes]
    return {name: np.mean(values) for name, values in hits.items()}


def measure_ranking_coverage(
    vectors: wordvane.Vectors, pairs: np.ndarray, words: list[str], size: int, run_count: int
) -> dict[str, float]:
    """Draw axes of `size` seeds a side from `pairs`. The truth is each word's mean score."""
    rng = np.random.default_rng(0)
    draws = {
        "rank_words, pairs": lambda: wordvane.Axis.from_pairs(
            rng.choice(pairs, size, replace=False)
        ),
        "rank_words, lists": lambda: wordvane.Axis(
            *(rng.choice(side, size, replace=False) for side in pairs.T)
        ),
    }
    coverages = {}
    for name, draw_axis in draws.items():
        rankings = [wordvane.rank_words(vectors, draw_axis(), words) for _ in range(run_count)]
        scores, lows, highs = np.array([[row.intervals[w] for w in words] for row in rankings]).T
        truth = scores.mean(axis=1, keepdims=True)
        coverages[name] = np.mean((lows <= truth) & (truth <= highs))
    return coverages


def make_antonym_vectors(pair_count: int = 200) -> tuple[wordvane.Vectors, np.ndarray]:
    """Create pairs that share a random vector and differ along dimension 0, with noise."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(pair_count, 1, 50)) + 0.5 * rng.normal(size=(pair_count, 2, 50))
    matrix[:, :, 0] += [-2, 2]
    pairs = np.array([(f"low{index}", f"high{index}") for index in range(pair_count)])
    return wordvane.Vectors(pairs.ravel().tolist(), matrix.reshape(-1, 50)), pairs


def report_coverage(data_directory: Path) -> Iterator[dict]:
    """Yield the fraction of 95% intervals that contain the truth, in simulations."""
    results = {
        f"{sizes[0]} and {sizes[1]} documents, {rate * 2000:g} uses each, {model}": (
            measure_rate_coverage(sizes, rate, model)
        )
        for sizes in ((8, 8), (30, 30), (10, 100), (100, 10))
        for rate in (0.0002, 0.005)
        for model in COUNT_MODELS
    }
    results["12 speakers, 60 documents"] = measure_score_coverage(300)
    vectors, pairs = make_antonym_vectors()
    for size in (4, 10):
        words = pairs[:20].ravel().tolist()
        results[f"{size} seeds a side"] = measure_ranking_coverage(
            vectors, pairs[20:], words, size, 200
        )
    for case, coverages in results.items():
        for interval, coverage in coverages.items():
            yield {"interval": interval, "case": case, "coverage": coverage}


def report_culture(data_directory: Path) -> Iterator[dict]:
    """Yield the correlations with the survey of Kozlowski et al. and the census of Garg et al."""
    directory, vectors = data_directory / "culture", wordvane.load(data_directory / "web-343k.bin")
    survey = pd.read_csv(directory / "survey_means_weighted.csv", index_col=0)
    census = pd.read_csv(directory / "occupation_percentages_gender_occ1950.csv")
    census = census[census["Census year"] == census["Census year"].max()].set_index("Occupation")
    cases = {
        "survey, gender": ("gender_pairs.csv", survey.gender_mean),
        "survey, class": ("affluence_pairs.csv", survey.class_mean),
        "census, share of men": ("gender_pairs.csv", census.Male),
    }
    for name, (file_name, ratings) in cases.items():
        # The files give the high end of each rating first.
        axis = wordvane.Axis.from_pairs(pd.read_csv(directory / file_name, header=None)[[1, 0]])
        scores = pd.Series(dict(wordvane.rank_words(vectors, axis, ratings.index)))
        yield {"ratings": name, "words": len(scores), "r": scores.corr(ratings)}


def report_parties(data_directory: Path) -> Iterator[dict]:
    """Yield the correlation of the score with being a Conservative rather than Labour manifesto."""
    corpus = wordvane.read_corpus(data_directory / "politics/uk-manifestos.csv.gz", column="text")
    for name, texts in (("all parties", corpus), ("two", corpus.select(party=["Con", "Lab"]))):
        vectors = None
        for left, right in LEFT_RIGHT_SEEDS:
            axis = wordvane.Axis(left.split(), right.split())
            result = wordvane.score_documents(texts, axis, vectors)
            vectors, table = result.vectors, pd.DataFrame(result.table())
            table = table[table.party.isin(["Con", "Lab"])]
            correlation = table.score.corr(table.party == "Con")
            yield {"model of": name, "left": left, "right": right, "r": correlation}


REPORTS = {
    "placebos": report_placebos,
    "coverage": report_coverage,
    "culture": report_culture,
    "parties": report_parties,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of input data")
    parser.add_argument("reports", nargs="*", help=f"some of {', '.join(REPORTS)}; by default all")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)
    for name in arguments.reports or REPORTS:
        rows = list(REPORTS[name](arguments.data))
        lines = format_text_table([list(row.values()) for row in rows], list(rows[0]))
        print(name, *lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
