"""What `contrast` finds by default when documents are clustered or repeat each other."""

import re
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd

import wordvane
from benchmarks.findings import corpora
from benchmarks.findings.calibration import RUN_COUNT, measure_false_positives

_STORY_SIMILARITY = 0.4


def draw_cluster_labels(clusters: pd.Series, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Draw `RUN_COUNT` fields that each split the clusters into random halves."""
    codes, values = pd.factorize(clusters)
    return {f"run{run}": rng.permutation(len(values))[codes] % 2 for run in range(RUN_COUNT)}


def split_paragraphs(speeches: pd.DataFrame) -> pd.DataFrame:
    """Make each paragraph a row, with the index of its speech as a field."""
    paragraphs = speeches.text.map(lambda text: re.findall(r"\S.*", text))
    return speeches.assign(text=paragraphs, speech=speeches.index).explode("text")


def find_stories(news: pd.DataFrame) -> pd.Series:
    """Give the same id to the articles that are versions of one story."""
    stories = np.arange(len(news))
    duplicates = wordvane.find_duplicates(news, _STORY_SIMILARITY, column="text").duplicates
    for duplicate in duplicates:
        stories[duplicate.document] = stories[duplicate.duplicate_of]
    return pd.Series(stories)


def report_default_false_positives(arguments: Namespace) -> Iterator[dict]:
    """Yield the false positive rates of default calls, with a random label for each cluster."""
    rng = np.random.default_rng(0)
    speeches = pd.read_csv(arguments.data / "state-of-the-union.csv")
    paragraphs = split_paragraphs(speeches)
    news = pd.read_csv(arguments.data / "politics/immigration-news.csv.gz")
    cases = {
        "speeches, a label for each president": (speeches, speeches.president),
        "paragraphs, a label for each speech": (paragraphs, paragraphs.speech),
        "immigration news, a label for each story": (news, find_stories(news)),
    }
    for name, (frame, clusters) in cases.items():
        vectors = wordvane.train(corpora.read_text_column(frame), "svd")
        labels = draw_cluster_labels(clusters, rng)
        corpus = corpora.read_text_column(frame.assign(**labels))
        yield {"labels": name} | measure_false_positives(corpus, vectors, RUN_COUNT)


def report_default_findings(arguments: Namespace) -> Iterator[dict]:
    """Yield the discoveries of default calls with real labels."""
    speeches, news = "state-of-the-union.csv", "politics/immigration-news.csv.gz"
    for name, by in ((speeches, "year"), (speeches, "party"), (news, "paper")):
        result = wordvane.contrast(arguments.data / name, by, column="text")
        yield {
            "data": name,
            "by": by,
            "cluster": result.cluster,
            "discoveries": result.significant_count,
            "first 25": " ".join(difference.word for difference in result.differences[:25]),
        }
