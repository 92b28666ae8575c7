"""Reading text with markup, and retrieving Reuters articles by headline.

To print the scores of the tokenizer and of text vectors: python -m benchmarks.text DATA
"""

import argparse
import csv
import itertools
import re
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import wordvane
from benchmarks.harness import WORKERS, BenchmarkCase, BenchmarkRun

REVIEW_BYTES = 25_000_000


def get_reviews_file(run: BenchmarkRun) -> Path:
    """Return a CSV file with ten paragraphs of english-raw.txt per row, marked up as HTML."""
    path = run.scratch_directory / "reviews.csv"
    if not path.exists():
        text = (run.data_directory / "english-raw.txt").read_text(encoding="utf-8")[:REVIEW_BYTES]
        lines = text.replace("&", "&amp;").replace('"', "&quot;").replace("'", "&#39;").splitlines()
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["review", "stars"])
            for start in range(0, len(lines), 10):
                first, *rest = lines[start : start + 10]
                link = f'<a href="https://example.org/{start}">more</a>'
                writer.writerow(["<br /><br />".join([f"<i>{first}</i>", *rest, link]), start % 7])
                if file.tell() > REVIEW_BYTES:
                    break
    return path


def time_read_reviews(run: BenchmarkRun) -> None:
    read_file = partial(wordvane.read_corpus, get_reviews_file(run), column="review", min_count=1)
    with run.measure_time():
        run.metrics["tokens"] = read_file(workers=WORKERS).tokens


def time_beautifulsoup_reviews(run: BenchmarkRun) -> None:
    from bs4 import BeautifulSoup
    from gensim.utils import simple_preprocess

    with get_reviews_file(run).open(encoding="utf-8", newline="") as file, run.measure_time():
        texts = (BeautifulSoup(row["review"], "lxml").get_text(" ") for row in csv.DictReader(file))
        run.metrics["tokens"] = sum(len(simple_preprocess(text)) for text in texts)


def read_news(data_directory: Path) -> tuple[list[str], list[str]]:
    """Return the headlines and bodies of the articles that have at least 20 words."""
    files = sorted((data_directory / "reuters").glob("t*/*"))
    split_files = (file.read_text(encoding="latin-1").partition("\n") for file in files)
    articles = [
        (headline, " ".join(body.split()))
        for headline, _, body in split_files
        if len(body.split()) >= 20
    ]
    return [headline for headline, _ in articles], [body for _, body in articles]


def compute_mean_reciprocal_rank(
    headlines: NDArray[np.floating], articles: NDArray[np.floating]
) -> float:
    """Return the mean reciprocal rank of each headline's article, by cosine similarity."""
    from sklearn.metrics.pairwise import cosine_similarity

    scores = cosine_similarity(headlines, articles)
    true_scores = scores.diagonal()[:, None]
    # A headline with no known word ties with every article, so it scores 0.
    return float(
        np.mean((true_scores[:, 0] != 0) / (1 + (scores > true_scores + 1e-6).sum(axis=1)))
    )


def time_retrieval(run: BenchmarkRun, *, include_training: bool) -> None:
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)
    headlines, bodies = read_news(run.data_directory)
    model = None if include_training else wordvane.train(bodies)
    with run.measure_time():
        vectors = model or wordvane.train(bodies, "svd")
        articles = wordvane.document_vectors(vectors, bodies).matrix
        queries = wordvane.text_vectors(vectors, headlines)
    run.metrics["reciprocal_rank"] = compute_mean_reciprocal_rank(queries, articles)


def time_doc2vec(run: BenchmarkRun) -> None:
    """Time plain DBOW, the fastest mode. Training word vectors too takes six times as long."""
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    headlines, bodies = map(wordvane.Tokenizer().split, read_news(run.data_directory))
    tagged = [TaggedDocument(words, [row]) for row, words in enumerate(bodies)]
    with run.measure_time():
        model = Doc2Vec(tagged, dm=0, vector_size=100, epochs=20, workers=WORKERS)
        queries = np.array([model.infer_vector(words) for words in headlines])
    run.metrics["reciprocal_rank"] = compute_mean_reciprocal_rank(queries, model.dv.vectors)


def compute_segmentation_f1(data_directory: Path) -> float:
    """Return the word segmentation F1 on the Sinica Treebank."""
    lines = (data_directory / "sinica_treebank" / "parsed").read_text(encoding="utf-8").splitlines()
    leaves = (re.findall(r":([^:|()]+)(?=[|)])", line.rpartition("#")[0]) for line in lines)
    tokenizer = wordvane.Tokenizer()
    gold = [[word for word in words if word.isalnum()] for words in leaves]
    predicted = tokenizer.located(["".join(words) for words in gold])
    correct_count = sum(
        len(
            {(start, stop) for _, start, stop in tokens}
            & set(itertools.pairwise([0, *itertools.accumulate(map(len, words))]))
        )
        for words, tokens in zip(gold, predicted, strict=True)
    )
    return 2 * correct_count / sum(map(len, gold + predicted))


def compute_sts_correlation(vectors: wordvane.Vectors, path: Path, method: str) -> float:
    """Return the Spearman correlation with human ratings of sentence similarity."""
    from scipy.stats import spearmanr

    with path.open(encoding="utf-8", newline="") as file:
        *columns, ratings = zip(*csv.reader(file), strict=True)
    first, second = (
        wordvane.text_vectors(vectors, sentences, method=method, unit_length=True)
        for sentences in columns
    )
    return float(spearmanr((first * second).sum(axis=1), list(map(float, ratings)))[0])


def main() -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)
    print(f"F1 on the Sinica Treebank: {compute_segmentation_f1(data_directory):.3f}")
    headlines, bodies = read_news(data_directory)
    for is_sublinear in False, True:
        vectorizer = TfidfVectorizer(sublinear_tf=is_sublinear).fit(bodies)
        score = compute_mean_reciprocal_rank(
            vectorizer.transform(headlines), vectorizer.transform(bodies)
        )
        print(f"Headlines by TF-IDF, sublinear_tf={is_sublinear}: {score:.3f}")
    models = {f"Reuters, {size}-D": wordvane.train(bodies, dimensions=size) for size in (100, 300)}
    models["web-343k"] = wordvane.load(data_directory / "web-343k.bin")
    print("| Model | Method | Headlines | STS-B dev | STS-B test |\n|---|---|---|---|---|")
    for (name, vectors), method in itertools.product(models.items(), ("mean", "sif", "whitened")):
        embeddings = (
            wordvane.text_vectors(vectors, texts, method=method) for texts in (headlines, bodies)
        )
        scores = [compute_mean_reciprocal_rank(*embeddings)]
        scores += [
            compute_sts_correlation(vectors, data_directory / f"stsb-{split}.csv", method)
            for split in ("dev", "test")
        ]
        print(f"| {name} | {method} | {' | '.join(f'{score:.3f}' for score in scores)} |")


CASES = [
    BenchmarkCase(
        key="reviews",
        title="Read 25 MB of reviews with HTML",
        wordvane=time_read_reviews,
        peers={"BeautifulSoup and gensim": time_beautifulsoup_reviews},
        target_speedup=5,
    ),
    *(
        BenchmarkCase(
            key=key,
            title=title,
            wordvane=partial(time_retrieval, include_training=include_training),
            peers={"Doc2Vec": time_doc2vec},
            target_speedup=10,
        )
        for key, title, include_training in [
            ("headlines", "Vectors for Reuters articles and headlines, from a model", False),
            ("headlines-svd", "The same, with training by the SVD", True),
        ]
    ),
]

if __name__ == "__main__":
    main()
