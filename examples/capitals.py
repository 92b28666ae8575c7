"""Take a small subset of a large model, evaluate it on capitals, and plot a few words by PCA."""

import argparse
from pathlib import Path

import wordvane

GROUPS = {
    "fuels": ["oil", "gas", "petroleum"],
    "feelings": ["happy", "sad", "joyful"],
    "places": ["city", "town", "village", "country", "continent"],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="pretrained embeddings, in any format")
parser.add_argument("capitals", type=Path, help="analogies such as: Athens Greece Cairo Egypt")
parser.add_argument("--output", type=Path, default=Path(), help="the output directory")
arguments = parser.parse_args()

plotted_words = [word for words in GROUPS.values() for word in words]
required_words = {*plotted_words, *arguments.capitals.read_text(encoding="utf-8").lower().split()}

# Some models have "Athens" and others "athens". Evaluation ignores case, so keep either.
model = wordvane.load(arguments.model)
subset = model.subset(word for word in model if word.lower() in required_words)
wordvane.save(subset, arguments.output / "subset.safetensors")
print(subset)

for rule in ("raw", "add"):
    report = wordvane.evaluate(subset, arguments.capitals, rule=rule)
    print(f"{rule}: {report.correct:,} of {report.used:,} right ({report.score:.1%})")

projection = wordvane.project(subset, plotted_words, method="pca")
wordvane.plot(projection, arguments.output / "capitals-pca.png", groups=GROUPS)
