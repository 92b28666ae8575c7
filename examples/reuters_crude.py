"""Plot ten words of the oil trade with count-based and with pretrained embeddings."""

import argparse
from pathlib import Path

import wordvane

WORDS = (
    "barrels", "bpd", "ecuador", "energy", "industry",
    "kuwait", "oil", "output", "petroleum", "venezuela",
)  # fmt: skip

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reuters", type=Path, help="NLTK's reuters directory, which holds cats.txt")
parser.add_argument("model", help="pretrained vectors that have lower-case words")
parser.add_argument("--output", type=Path, default=Path(), help="the directory for the pictures")
arguments = parser.parse_args()


def plot_words(vectors, name, title):
    """Plot the words on the first two singular vectors of all of `vectors`, normalized."""
    fitted = wordvane.project(vectors, method="svd", unit_length=True)
    words = tuple(vectors.known(WORDS))
    projection = wordvane.Projection(
        words, fitted.transform(vectors[words]), "svd", ("SVD 1", "SVD 2")
    )
    wordvane.plot(projection, arguments.output / name, title=title)


# Each line of cats.txt names a file and then its categories.
lines = (arguments.reuters / "cats.txt").read_text(encoding="utf-8").splitlines()
files = [
    arguments.reuters / name for name, *categories in map(str.split, lines) if "crude" in categories
]

corpus = wordvane.read_corpus(
    files, min_count=1, boundaries=True, documents=True, encoding="latin-1"
)
counts = wordvane.count(corpus, window=4, weighting="flat")
count_vectors = wordvane.train(counts, method="svd", association="count", power=1, dimensions=2)
print(f"{len(files):,} files, {len(count_vectors):,} distinct words")
plot_words(count_vectors, "crude-counts.png", "From counts in Reuters' news on crude oil")

pretrained = wordvane.load(arguments.model)
sample = pretrained.sample(10_000, keep=pretrained.known(WORDS), seed=0)
plot_words(sample, "crude-pretrained.png", f"From {len(sample):,} pretrained vectors")
