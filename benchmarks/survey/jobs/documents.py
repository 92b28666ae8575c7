"""Jobs that analyze and classify the rows of a table with dates, speakers and tags."""

import re
from collections import Counter

import numpy as np

import wordvane
from benchmarks.survey import baselines
from benchmarks.survey.jobs.job import MODEL_FILE, Job
from benchmarks.survey.samples import MIN_COUNT, Sample

_TABLE = "table.csv --column text"
_MODEL_AND_AXIS = f"--vectors {MODEL_FILE} --axis {{word_a}}:{{word_b}}"
_SEEDS = "{word_a},{word_b}:{word_c}"


def _count_tokens(sample: Sample):
    """Tokenize the texts once, as a lower bound for an analysis that has no peer."""
    return Counter(re.findall(r"\w+", " ".join(sample.table_frame.text).lower()))


def _read_with_pandas(sample: Sample):
    return _count_tokens(Sample(sample.directory, None))


def _compute_chi_squares(sample: Sample):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import chi2

    frame = sample.table_frame
    return chi2(CountVectorizer(min_df=5).fit_transform(frame.text), frame.party)


def _count_by_month(sample: Sample):
    frame = sample.table_frame
    token_lists = frame.text.str.lower().str.findall(r"\w+")
    counts = token_lists.map(lambda tokens: tokens.count(sample.word_a))
    months = frame.date.dt.to_period("M")
    return counts.groupby(months).sum() / token_lists.str.len().groupby(months).sum()


def _average_by_speaker(sample: Sample):
    import pandas as pd

    frame = sample.table_frame
    matrix = baselines.compute_mean_vectors(sample, frame.text)
    return pd.DataFrame(matrix).groupby(frame.speaker).mean()


def _score_mean_vectors(sample: Sample):
    start, end = sample.keyed_vectors[[sample.word_a, sample.word_b]]
    return baselines.compute_mean_vectors(sample, sample.table_frame.text) @ (end - start)


def _fit_pipeline(sample: Sample):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())
    return pipeline.fit(sample.table_frame.text, sample.table_frame.label)


def _hash_ngrams(sample: Sample):
    """Extract the features only, which is most of a scikit-learn pipeline's prediction."""
    from sklearn.feature_extraction.text import HashingVectorizer

    return HashingVectorizer(ngram_range=(1, 2)).transform(sample.table_frame.text)


def _compare_pair_offsets(sample: Sample):
    starts, ends = (sample.keyed_vectors[list(words)] for words in zip(*sample.pairs, strict=True))
    return np.corrcoef(ends - starts)


JOBS = [
    Job(
        name="read_corpus, table with typed fields",
        function=lambda sample: wordvane.read_corpus(
            sample.get_path("table.csv"), column="text", min_count=MIN_COUNT
        ),
        peer="pandas",
        baseline=_read_with_pandas,
        command=f"encode {_TABLE} -o out.safetensors",
    ),
    Job(
        name="Corpus.select, dates and tags",
        function=lambda sample: sample.table_corpus.select(date=slice("2016", "2018"), tags="tag3"),
        peer="pandas",
        baseline=lambda sample: sample.table_frame[
            sample.table_frame.date.between("2016", "2018-12-31")
            & sample.table_frame.tags.str.contains("tag3")
        ],
    ),
    Job(
        name="concordance, pattern",
        function=lambda sample: wordvane.concordance(sample.table_corpus, f"{sample.word_a}*"),
        peer="pandas",
        baseline=lambda sample: sample.table_frame.text.str.contains(sample.word_a, case=False),
        command="concordance table.csv {word_a}* --column text",
    ),
    Job(
        name="compute_keyness",
        function=lambda sample: wordvane.compute_keyness(sample.table_corpus, "party"),
        peer="scikit-learn",
        baseline=_compute_chi_squares,
        command=f"compute-keyness {_TABLE} --by party",
    ),
    Job(
        name="compute_frequencies",
        function=lambda sample: wordvane.compute_frequencies(
            sample.table_corpus, sample.word_a, "date", bins="month"
        ),
        peer="pandas",
        baseline=_count_by_month,
        command=f"compute-frequencies {_TABLE} {{word_a}} --by date --bins month",
    ),
    Job(
        name="score_documents",
        function=lambda sample: wordvane.score_documents(
            sample.table_corpus, (sample.word_a, sample.word_b), sample.vectors, "tags"
        ),
        peer="gensim",
        baseline=_score_mean_vectors,
        command=f"score-documents {_TABLE} {_MODEL_AND_AXIS} --by tags",
    ),
    Job(
        name="contrast",
        function=lambda sample: wordvane.contrast(
            sample.table_corpus, "party", vectors=sample.vectors
        ),
        peer="(tokenizing)",
        baseline=_count_tokens,
        command=f"contrast {_TABLE} --by party --vectors {MODEL_FILE}",
    ),
    Job(
        name="trend, with groups and controls",
        function=lambda sample: wordvane.trend(
            sample.table_corpus,
            sample.word_c,
            "date",
            group="party",
            controls=["label"],
            axis=(sample.word_a, sample.word_b),
            vectors=sample.vectors,
        ),
        peer="(tokenizing)",
        baseline=_count_tokens,
        command=f"trend {_TABLE} {{word_c}} {_MODEL_AND_AXIS} --by date --group party "
        "--controls label",
    ),
    Job(
        name="senses",
        function=lambda sample: wordvane.senses(
            sample.table_corpus, sample.word_a, vectors=sample.vectors
        ),
        peer="(tokenizing)",
        baseline=_count_tokens,
        command=f"senses {_TABLE} {{word_a}} --vectors {MODEL_FILE}",
    ),
    Job(
        name="find_duplicates",
        function=lambda sample: wordvane.find_duplicates(sample.table_corpus),
        peer="(tokenizing)",
        baseline=_count_tokens,
        command=f"find-duplicates {_TABLE}",
    ),
    Job(
        name="document_vectors, by speaker",
        function=lambda sample: wordvane.document_vectors(
            sample.other_vectors, sample.table_corpus, by="speaker"
        ),
        peer="gensim",
        baseline=_average_by_speaker,
        command=f"document-vectors {MODEL_FILE} {_TABLE} --by speaker -o out.safetensors",
    ),
    Job(
        name="evaluate_axis",
        function=lambda sample: wordvane.evaluate_axis(
            sample.vectors, wordvane.Axis.from_pairs(sample.pairs)
        ),
        peer="(correlations)",
        baseline=_compare_pair_offsets,
        command=f"evaluate-axis {MODEL_FILE} {_SEEDS}",
    ),
    Job(
        name="train_classifier",
        function=lambda sample: wordvane.train_classifier(sample.table_frame, column="text"),
        peer="scikit-learn",
        baseline=_fit_pipeline,
        command=f"train-classifier {_TABLE} -o out.safetensors",
    ),
    Job(
        name="Classifier.classify",
        function=lambda sample: sample.classifier.classify(sample.lines),
        peer="scikit-learn",
        baseline=_hash_ngrams,
        command=f"classify classifier.safetensors {_TABLE} -o out.csv",
    ),
]
