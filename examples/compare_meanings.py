"""Train on two corpora, and rank the words by their semantic change between them."""

import argparse
from pathlib import Path

import wordvane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("first", type=Path, help="a text file or a directory of them")
parser.add_argument("second", type=Path, help="another")
parser.add_argument("--output", default="meanings.png")
parser.add_argument("--encoding", default="utf-8")
arguments = parser.parse_args()

# Name the method: "auto" could select a different one for the larger corpus.
first = wordvane.train(arguments.first, method="svd", encoding=arguments.encoding)
second = wordvane.train(arguments.second, method="svd", encoding=arguments.encoding)

comparison = wordvane.compare(first, second, topn=10, neighbors=5)
print(f"Of {len(comparison.words):,} words that are frequent in both, these differ most:")
for shift in comparison.shifts:
    print(f"\n{shift.word} (score {shift.score:.1f})")
    print("  first: ", *(neighbor.word for neighbor in shift.first_neighbors))
    print("  second:", *(neighbor.word for neighbor in shift.second_neighbors))

models = {"first": first, "second": second}
wordvane.plot_drift(models, comparison.shifts[0].word, arguments.output)
