"""Jobs that tokenize, count and train."""

import numpy as np

import wordvane
from benchmarks.survey import baselines
from benchmarks.survey.jobs.job import (
    COUNTS_FILE,
    Job,
    JobFunction,
)
from benchmarks.survey.samples import MIN_COUNT, Sample


def _create_training_job(method: str, peer: str, baseline: JobFunction, **options: object) -> Job:
    options |= {"min_count": MIN_COUNT, "epochs": baselines.EPOCHS}
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    return Job(
        name=f"train, {method}",
        function=lambda sample: wordvane.train(
            sample.get_path("text.txt"), method, dimensions=sample.dimensions, **options
        ),
        peer=peer,
        baseline=baseline,
        command=f"train text.txt -o out.safetensors --method {method} --dimensions {{dimensions}} "
        + flags,
    )


def _read_with_progress(sample: Sample) -> None:
    with wordvane.show_progress():
        wordvane.read_corpus(sample.get_path("text.txt"))


JOBS = [
    Job(
        name="Tokenizer, one text",
        function=lambda sample: wordvane.Tokenizer()(sample.sentences[1]),
        peer="gensim",
        baseline=lambda sample: baselines.tokenize(sample.sentences[1]),
    ),
    Job(
        name="Tokenizer.encode",
        function=lambda sample: wordvane.Tokenizer().encode(sample.lines),
        peer="gensim",
        baseline=lambda sample: list(map(baselines.tokenize, sample.lines)),
    ),
    Job(
        name="read_corpus",
        function=lambda sample: wordvane.read_corpus(
            sample.get_path("text.txt"), min_count=MIN_COUNT
        ),
        peer="gensim",
        baseline=baselines.build_vocabulary,
        command=f"encode text.txt -o out.safetensors --min-count {MIN_COUNT}",
    ),
    Job(
        name="read_corpus, phrases",
        function=lambda sample: wordvane.read_corpus(sample.get_path("text.txt"), phrases=1),
        peer="gensim",
        baseline=baselines.detect_phrases,
    ),
    Job(
        name="show_progress, around read_corpus",
        function=_read_with_progress,
        peer="gensim",
        baseline=baselines.build_vocabulary,
    ),
    Job(
        name="Corpus.save",
        function=lambda sample: sample.corpus.save(sample.get_path("out.safetensors")),
        peer="(write)",
        baseline=lambda sample: np.save(
            sample.get_path("out.npy"), np.ones(sample.corpus.tokens, np.int32)
        ),
    ),
    Job(
        name="count",
        function=lambda sample: wordvane.count(
            sample.get_path("text.txt"), window=10, min_count=MIN_COUNT
        ),
        peer="GloVe",
        baseline=baselines.count_with_glove,
        command=f"count text.txt -o out.safetensors --window 10 --min-count {MIN_COUNT}",
    ),
    Job(
        name="add_counts",
        function=lambda sample: wordvane.add_counts([sample.counts, sample.counts]),
        peer="(sparse sum)",
        baseline=lambda sample: sample.sparse_counts + sample.sparse_counts,
    ),
    Job(
        name="Counts.save",
        function=lambda sample: sample.counts.save(sample.get_path("out.safetensors")),
        peer="(write)",
        baseline=baselines.save_counts,
    ),
    Job(
        name="load_counts",
        function=lambda sample: wordvane.load_counts(sample.get_path(COUNTS_FILE)),
        peer="SciPy",
        baseline=baselines.load_counts,
    ),
    Job(
        name="Counts.collocates",
        function=lambda sample: sample.counts.collocates(sample.word_a),
        peer="SciPy",
        baseline=baselines.find_collocates,
        command=f"collocates {COUNTS_FILE} {{word_a}}",
    ),
    Job(
        name="Counts.table",
        function=lambda sample: sample.counts.table(sample.words),
        peer="SciPy and pandas",
        baseline=baselines.build_count_table,
        command=f"table {COUNTS_FILE} {{words}}",
    ),
    Job(
        name="read_word_list",
        function=lambda sample: wordvane.read_word_list(sample.get_path("subset.txt")),
        peer="pandas",
        baseline=baselines.read_word_list,
    ),
    _create_training_job(
        "skipgram",
        "gensim",
        lambda sample: baselines.train_word2vec(sample, sg=True),
        sample=0.0001,
    ),
    _create_training_job(
        "cbow", "gensim", lambda sample: baselines.train_word2vec(sample, sg=False), sample=0.0001
    ),
    _create_training_job("fasttext", "fastText", baselines.train_fasttext, sample=0.0001),
    _create_training_job("glove", "GloVe", baselines.train_glove),
    Job(
        name="train, svd",
        function=lambda sample: wordvane.train(
            sample.counts, "svd", dimensions=50, association="log"
        ),
        peer="SciPy",
        baseline=baselines.compute_svd,
        command=f"train {COUNTS_FILE} -o out.safetensors --method svd "
        "--dimensions 50 --association log",
    ),
]
