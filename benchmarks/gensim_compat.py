"""Compare `wordvane.compat.gensim` with gensim, by running the same calls on both.

    python -m benchmarks.gensim_compat DATA_DIRECTORY [CASE ...]

The directory has the inputs that docs/benchmarks.md lists. The training cases use every third line
of english.txt (7M tokens), as lists of tokens, or a tenth of that for "hs" and "fasttext".
Each row has both results, and for a time also the speedup. All cases take about four minutes.
"""

import argparse
import csv
import importlib
import itertools
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from scipy.stats import pearsonr, spearmanr

import wordvane
from benchmarks.quality import evaluate_quality

PACKAGES = {"wordvane": "wordvane.compat.gensim", "gensim": "gensim"}
# The class, its options, and the factor on the line step.
TRAINING_CASES = {
    "cbow": ("Word2Vec", {}, 1),
    "skipgram": ("Word2Vec", {"sg": 1}, 1),
    "hs": ("Word2Vec", {"hs": 1, "negative": 0}, 10),
    "fasttext": ("FastText", {}, 10),
}
QUERY_WORDS = 100_000

type Metrics = Iterator[tuple[str, float]]


def read_sentences(arguments: argparse.Namespace, step_factor: int = 1) -> list[list[str]]:
    with (arguments.data / "english.txt").open(encoding="utf-8") as file:
        lines = itertools.islice(file, 0, None, arguments.line_step * step_factor)
        return [line.split() for line in lines]


def measure_training(case: str, package: ModuleType, arguments: argparse.Namespace) -> Metrics:
    class_name, options, step_factor = TRAINING_CASES[case]
    train = partial(getattr(package.models, class_name), workers=arguments.workers, **options)
    sentences = read_sentences(arguments, step_factor)
    train(sentences[:1000])  # compiles the kernels
    start_time = time.perf_counter()
    word_vectors = train(sentences).wv
    yield "seconds", time.perf_counter() - start_time
    vectors = wordvane.Vectors(word_vectors.index_to_key, word_vectors.vectors)
    yield "quality", evaluate_quality(vectors, arguments.data)["quality"]


def measure_doc2vec(package: ModuleType, arguments: argparse.Namespace) -> Metrics:
    """Correlate with people's ratings of Lee's documents and of STS sentences."""
    preprocess, doc2vec = package.utils.simple_preprocess, package.models.doc2vec
    lee_directory = Path(importlib.import_module("gensim").__path__[0], "test", "test_data")

    def read_lee(file_name: str) -> list[list[str]]:
        return list(map(preprocess, (lee_directory / file_name).read_text("latin-1").splitlines()))

    def embed(training_texts: list[list[str]], texts: list[list[str]], dm: int) -> np.ndarray:
        documents = [doc2vec.TaggedDocument(text, [i]) for i, text in enumerate(training_texts)]
        model = doc2vec.Doc2Vec(
            documents, dm=dm, vector_size=50, min_count=2, epochs=40, workers=arguments.workers
        )
        matrix = np.array(list(map(model.infer_vector, texts)))
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)

    lee_ratings = np.loadtxt(lee_directory / "similarities0-1.txt")
    pairs = np.triu_indices(len(lee_ratings), 1)
    with (arguments.data / "stsb-test.csv").open(encoding="utf-8", newline="") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    sentences = list(map(preprocess, first + second))
    for dm in (1, 0):
        matrix = embed(read_lee("lee_background.cor"), read_lee("lee.cor"), dm)
        yield f"Lee, dm={dm}", pearsonr((matrix @ matrix.T)[pairs], lee_ratings[pairs])[0]
        cosines = np.vecdot(*np.split(embed(sentences, sentences, dm), 2))
        yield f"STS, dm={dm}", spearmanr(cosines, np.array(ratings, float))[0]


def measure_calls(package: ModuleType, arguments: argparse.Namespace) -> Metrics:
    """Time each call, in milliseconds. Both packages load files that gensim wrote."""
    models, data = package.models, arguments.data
    options = {"fname": str(data / "web-343k.bin"), "binary": True, "limit": QUERY_WORDS}
    vectors = models.KeyedVectors.load_word2vec_format(**options)
    small = vectors.vectors_for_all(vectors.index_to_key[:3000])
    sentences = read_sentences(arguments)[:5000]
    words, text = vectors.index_to_key[100:140], " ".join(sentences[0] * 10)
    phrases = models.Phrases(sentences)
    model = models.Word2Vec(sentences, epochs=1)
    subwords = models.FastText(sentences, epochs=1, bucket=50_000).wv
    documents = [models.doc2vec.TaggedDocument(tokens, [i]) for i, tokens in enumerate(sentences)]
    doc2vec = models.Doc2Vec(documents[:1000])
    with tempfile.TemporaryDirectory() as directory:
        original = importlib.import_module("gensim").models.KeyedVectors(vectors.vector_size)
        original.add_vectors(vectors.index_to_key, vectors.vectors)
        original.save(f"{directory}/original.kv")
        small.save_word2vec_format(f"{directory}/small.txt")
        calls: dict[str, Callable[[], object]] = {
            "load .kv": lambda: models.KeyedVectors.load(f"{directory}/original.kv"),
            "load .kv, mmap": lambda: models.KeyedVectors.load(f"{directory}/original.kv", "r"),
            "save .kv": lambda: vectors.save(f"{directory}/copy.kv"),
            "load binary": lambda: models.KeyedVectors.load_word2vec_format(**options),
            "save binary": lambda: vectors.save_word2vec_format(f"{directory}/b", binary=True),
            "load text": lambda: models.KeyedVectors.load_word2vec_format(f"{directory}/small.txt"),
            "save text": lambda: small.save_word2vec_format(f"{directory}/copy.txt"),
            "look up": lambda: vectors["king"],
            "similarity": lambda: vectors.similarity("king", "queen"),
            "n_similarity": lambda: vectors.n_similarity(words[:20], words[20:]),
            "doesnt_match": lambda: vectors.doesnt_match(words[:5]),
            "most_similar": lambda: vectors.most_similar("king"),
            "most_similar, small": lambda: small.most_similar(words[0]),
            "cosmul": lambda: vectors.most_similar_cosmul(["king", "woman"], ["man"]),
            "wmdistance": lambda: vectors.wmdistance(words[:20], words[20:]),
            "word pairs": lambda: vectors.evaluate_word_pairs(str(data / "wordsim353.tsv")),
            "analogies": lambda: small.evaluate_word_analogies(str(data / "questions-words.txt")),
            "unknown word": lambda: subwords["unheardof"],
            "infer_vector": lambda: doc2vec.infer_vector(sentences[1] + sentences[2]),
            "predict_output_word": lambda: model.predict_output_word(["the", "of"]),
            "train 10 sentences": lambda: model.train(sentences[:10], total_examples=10, epochs=1),
            "Phrases": lambda: models.Phrases(sentences),
            "freeze": phrases.freeze,
            "apply phrases": lambda: list(phrases[sentences]),
            "simple_preprocess": lambda: package.utils.simple_preprocess(text),
        }
        for name, call in calls.items():
            call_count = max(1, int(0.02 / timeit.timeit(call, number=1)))
            yield name, 1000 * min(timeit.repeat(call, number=call_count, repeat=2)) / call_count


def main() -> None:
    cases = {name: partial(measure_training, name) for name in TRAINING_CASES}
    cases |= {"doc2vec": measure_doc2vec, "calls": measure_calls}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", choices=cases)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--line-step", type=int, default=3)
    parser.add_argument("--only", choices=PACKAGES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)
    labels = [arguments.only] if arguments.only else list(PACKAGES)
    print(f"{'case':9} {'metric':22}", *(f"{label:>9}" for label in labels), "  speedup")
    for case in arguments.cases or cases:
        packages = [importlib.import_module(PACKAGES[label]) for label in labels]
        results = [dict(cases[case](package, arguments)) for package in packages]
        for metric in results[0]:
            values = [result[metric] for result in results]
            has_speedup = len(values) == 2 and (case == "calls" or metric == "seconds")
            speedup = f"{values[-1] / values[0]:8.1f}x" if has_speedup else ""
            print(f"{case:9} {metric:22}", *(f"{v:9.4g}" for v in values), speedup, flush=True)


if __name__ == "__main__":
    main()
