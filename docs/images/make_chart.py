"""Plot quality against time from a benchmark run: make_chart.py RESULTS_DIRECTORY OUTPUT."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

WORDVANE_COLOR, PEER_COLOR = "#0072B2", "#D55E00"
# Each case, its peer's record, and for both sides a label and its offset in points.
PAIRS = [
    ("headline-svd-hyperhyper", "hyperhyper", ("svd", -17, -3), ("hyperhyper", 0, -16)),
    ("headline-skipgram-gensim", "gensim", ("skipgram", 0, 9), ("gensim skip-gram", 52, -3)),
    ("headline-skipgram-pWord2Vec", "pWord2Vec", None, ("pWord2Vec", 0, 9)),
    ("headline-cbow-gensim", "gensim", ("cbow", 0, -16), ("gensim CBOW", 0, -16)),
    ("headline-fasttext-fastText", "fastText", ("fasttext", -30, -3), ("fastText", 0, 9)),
    ("headline-glove-GloVe", "GloVe", ("glove", 0, 9), ("Stanford GloVe", -10, 9)),
]


def main(results_directory: Path, output_path: str) -> None:
    figure = Figure(figsize=(7.5, 4.2), dpi=130, layout="constrained")
    axes = figure.subplots()

    def plot_point(record: str, color: str, marker: str, label: tuple[str, int, int]):
        metrics = json.loads((results_directory / f"{record}.json").read_text(encoding="utf-8"))
        position = metrics["seconds"], metrics["quality"]
        axes.plot(*position, marker, color=color, markersize=7)
        offset = {"xytext": label[1:], "textcoords": "offset points"}
        axes.annotate(label[0], position, ha="center", color=color, **offset)
        return position

    for case, peer, wordvane_label, peer_label in PAIRS:
        wordvane_point = wordvane_label and plot_point(
            f"{case}.wordvane", WORDVANE_COLOR, "o", wordvane_label
        )
        peer_point = plot_point(f"{case}.{peer}", PEER_COLOR, "s", peer_label)
        if wordvane_point:
            axes.plot(
                *zip(wordvane_point, peer_point, strict=True), color="0.85", linewidth=1, zorder=0
            )
    axes.set(xscale="log", xlim=(1, 1000), ymargin=0.1, xticks=[1, 3, 10, 30, 100, 300, 1000])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set_xlabel("Seconds from file to vectors (8.5M tokens, 100 dimensions, 2 cores)")
    axes.set_ylabel("Mean score on seven sets")
    axes.spines[["top", "right"]].set_visible(False)
    axes.plot([], [], "o", color=WORDVANE_COLOR, label="wordvane")
    axes.plot([], [], "s", color=PEER_COLOR, label="other tools")
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(output_path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
