"""Jobs that run the same code with gensim and with its adapter, and the export to model2vec."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType

import wordvane
from benchmarks.harness import WORKERS
from benchmarks.survey.jobs.job import MODEL_FILE, Job, add_save_step
from benchmarks.survey.samples import MIN_COUNT, Sample

_TRAINING_OPTIONS = {"min_count": MIN_COUNT, "workers": WORKERS}


def _read_sentences(sample: Sample) -> list[list[str]]:
    return [line.split() for line in sample.read_text("tokens.txt").splitlines()]


def _train_word2vec(models: ModuleType, sample: Sample):
    return models.Word2Vec(_read_sentences(sample), **_TRAINING_OPTIONS)


def _train_doc2vec(models: ModuleType, sample: Sample):
    documents = import_module(f"{models.__name__}.doc2vec").TaggedLineDocument
    return models.Doc2Vec(documents(sample.get_path("tokens.txt")), **_TRAINING_OPTIONS)


def _join_phrases(models: ModuleType, sample: Sample):
    sentences = _read_sentences(sample)
    return list(models.Phrases(sentences).freeze()[sentences])


def _load_and_search(models: ModuleType, sample: Sample):
    return models.KeyedVectors.load(sample.get_path("model.kv")).most_similar(sample.word_a)


def _create_gensim_job(name: str, task: Callable[[ModuleType, Sample], object]) -> Job:
    def run_task(package: str, sample: Sample) -> object:
        return task(import_module(f"{package}.models"), sample)

    return Job(
        name=f"compat.gensim, {name}",
        function=partial(run_task, "wordvane.compat.gensim"),
        peer="gensim",
        baseline=partial(run_task, "gensim"),
    )


JOBS = [
    _create_gensim_job("Word2Vec", _train_word2vec),
    _create_gensim_job("Doc2Vec", _train_doc2vec),
    _create_gensim_job("Phrases", _join_phrases),
    _create_gensim_job("KeyedVectors.load and one search", _load_and_search),
    Job(
        name="save, model2vec",
        function=lambda sample: wordvane.save(
            sample.other_vectors, sample.get_path("out-model2vec"), format="model2vec"
        ),
        peer="(matrix only)",
        baseline=add_save_step(lambda sample: sample.keyed_vectors),
        command=f"convert {MODEL_FILE} out-model2vec --format model2vec",
    ),
]
