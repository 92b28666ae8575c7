"""Find each party's keywords, scale its manifestos from left to right, and follow its trend."""

import argparse

import wordvane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifestos", help="uk-manifestos.csv.gz: text, year and party")
arguments = parser.parse_args()

corpus = wordvane.read_corpus(arguments.manifestos, column="text").select(party=["Con", "Lab"])

keyness = wordvane.compute_keyness(corpus, by="party")
print(keyness.summary)
for party, keywords in keyness.keywords.items():
    print(f"{party}: {', '.join(keywords[:8])}")
keyness.save("keywords.csv")
wordvane.plot_keyness(keyness, "keywords.png")

left_right = wordvane.Axis(
    ["equality", "poverty", "workers", "justice"],
    ["enterprise", "choice", "freedom", "competition"],
    name="left → right",
)
scores = wordvane.score_documents(corpus, left_right, by="party")
print(wordvane.evaluate_axis(scores.vectors, left_right).summary)
print(scores.summary)
print(scores.means)
scores.save("scores.csv")

trends = wordvane.score_documents(
    corpus,
    left_right,
    scores.vectors,
    by="year",
    group="party",
    bins=[1945, 1960, 1979, 1992, 2006],
)
print(trends.summary)
print(trends.slopes)
wordvane.plot_scores(trends, "trends.png")
