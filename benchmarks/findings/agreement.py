"""Agreement of the analyses with planted semantic changes and with human annotations."""

import re
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score, average_precision_score

import wordvane
from benchmarks.findings import corpora

PLANTED_WORD_COUNT = 60
SEED_COUNT = 3


def compare_group_models(corpus: wordvane.Corpus, field: str) -> wordvane.Comparison:
    """Train an SVD model on each group of documents, and run `compare` on them."""
    groups = pd.Series(corpus.texts()).groupby(corpus.documents[field])
    models = (wordvane.train(list(texts), "svd", tokenizer=corpus.tokenizer) for _, texts in groups)
    return wordvane.compare(*models)


def report_planted_changes(arguments: Namespace) -> Iterator[dict]:
    """Yield the average precision with which each method ranks planted changes in Reuters."""
    corpus = corpora.read_text_column(corpora.load_reuters(arguments.data))
    documents = [corpus.tokenizer(text) for text in corpus.texts()]
    for min_count, max_count in ((200, 2000), (100, 2000)):
        is_candidate = (corpus.word_counts >= min_count) & (corpus.word_counts <= max_count)
        candidates = np.array(corpus.words)[is_candidate]
        for fraction in (1, 0.3):
            scores = [
                _score_planted_changes(documents, candidates, fraction, seed)
                for seed in range(SEED_COUNT)
            ]
            row = {"occurrences": f"{min_count} to {max_count:,}", "fraction changed": fraction}
            yield row | pd.DataFrame(scores).mean().to_dict()


def _score_planted_changes(
    documents: list[list[str]], candidates: NDArray[np.str_], fraction: float, seed: int
) -> dict:
    """Replace donor words by target words in `fraction` of one random half of `documents`."""
    rng = np.random.default_rng(seed)
    targets, donors = rng.choice(candidates, (2, PLANTED_WORD_COUNT), replace=False).tolist()
    replacements = dict(zip(donors, targets, strict=True))
    halves = rng.integers(2, size=len(documents))
    changed_mask = (halves == 1) & (rng.random(len(documents)) < fraction)
    texts = [
        " ".join(replacements.get(word, word) if is_changed else word for word in words)
        for words, is_changed in zip(documents, changed_mask, strict=True)
    ]
    corpus = corpora.read_text_column(pd.DataFrame({"text": texts, "half": halves}))

    def compute_average_precision(words, scores) -> float:
        # Targets that a method did not rank count as misses.
        is_target = np.isin(words, targets)
        return average_precision_score(is_target, scores) * is_target.sum() / PLANTED_WORD_COUNT

    ranking = [difference.word for difference in wordvane.contrast(corpus, "half").differences]
    comparison = compare_group_models(corpus, "half")
    return {
        "contrast": compute_average_precision(ranking, -np.arange(len(ranking))),
        "compare": compute_average_precision(comparison.words, comparison.scores),
        "compare distance": compute_average_precision(comparison.words, comparison.distances),
    }


def report_human_agreement(arguments: Namespace) -> Iterator[dict]:
    """Yield Spearman's correlation with human ratings on samples of SemEval-2020 task 1."""
    directory = arguments.data / "semantic-change"
    for language in ("english", "german"):
        lines = (directory / f"{language}-rated.tsv").read_text("utf-8").splitlines()
        words, rating_texts = zip(*map(str.split, lines), strict=True)
        ratings = list(map(float, rating_texts))
        corpus = wordvane.read_corpus(
            directory / f"{language}.csv.gz", column="text", tokenizer="whitespace"
        )
        contrast = wordvane.contrast(corpus, "period", words)
        comparison = compare_group_models(corpus, "period")
        scores = {
            "contrast": [contrast[word].effect for word in words],
            "compare": [comparison[word].score for word in words],
            "compare distance": [comparison[word].distance for word in words],
        }
        correlations = {name: spearmanr(values, ratings)[0] for name, values in scores.items()}
        yield {"language": language} | correlations


def report_sense_agreement(arguments: Namespace) -> Iterator[dict]:
    """Yield the adjusted Rand index against Senseval's labels, with a model of english.txt."""
    vectors = wordvane.load(corpora.get_english_model_path(arguments.data, arguments.scratch))
    for word in ("hard", "interest", "line", "serve"):
        markup = (arguments.data / f"senseval/{word}.pos").read_text("latin-1")
        instances = re.findall(r'(?s)senseid="(.*?)".*?<context>(.*?)</context>', markup)
        labels, contexts = zip(*instances, strict=True)
        # One token replaces the labeled occurrence, whatever its inflection.
        lines = [
            re.sub(r"<.*?>|\s", " ", re.sub("(?s)<head>.*</head>", " headword ", context))
            for context in contexts
        ]
        corpus = wordvane.read_corpus(lines, min_count=1)
        sense_count = len(set(labels))
        row = {"word": word, "senses": sense_count}
        for name, groups in (("count given", sense_count), ("count inferred", None)):
            result = wordvane.senses(corpus, "headword", groups, vectors=vectors)
            row[name] = adjusted_rand_score(np.take(labels, result.documents), result.labels)
        yield row | {"inferred count": len(result.senses)}
