"""Baseline implementations of the figures, at the same resolution of 200 dpi.

adjustText is the baseline for collision-free label placement.
"""

import numpy as np

from benchmarks.survey import baselines
from benchmarks.survey.samples import Sample


def _create_axes(figure_size=(7.2, 5.4)):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    return FigureCanvasAgg(Figure(figure_size, layout="constrained")).figure.add_subplot()


def _save_png(sample: Sample, ax) -> None:
    ax.figure.savefig(sample.get_path("out.png"), dpi=200)


def plot_scatter(sample: Sample, words, matrix=None, *, has_arrows: bool = False) -> None:
    from adjustText import adjust_text

    points = baselines.project_pca(sample.keyed_vectors[words] if matrix is None else matrix)
    ax = _create_axes()
    ax.scatter(*points.T)
    ax.set(xlabel="PC 1", ylabel="PC 2")
    if has_arrows:
        for tail, head in zip(points[::2], points[1::2], strict=False):
            ax.annotate("", head, tail, arrowprops={"arrowstyle": "->"})
    adjust_text([ax.text(x, y, word) for (x, y), word in zip(points, words, strict=True)], ax=ax)
    _save_png(sample, ax)


def plot_html(sample: Sample) -> None:
    import plotly.express

    x, y = baselines.project_pca(sample.keyed_vectors[sample.plot_words]).T
    plotly.express.scatter(x=x, y=y, text=sample.plot_words).write_html(sample.get_path("out.html"))


def plot_neighbors(sample: Sample) -> None:
    plot_scatter(
        sample,
        [
            sample.word_a,
            *(word for word, _ in sample.keyed_vectors.most_similar(sample.word_a, topn=15)),
        ],
    )


def plot_drift(sample: Sample) -> None:
    rotation = baselines.fit_procrustes(sample, 20_000)
    source_words, target_words = (
        [sample.word_a, *(word for word, _ in keyed_vectors.most_similar(sample.word_a, topn=8))]
        for keyed_vectors in (sample.keyed_vectors, sample.other_keyed_vectors)
    )
    plot_scatter(
        sample,
        source_words + target_words,
        np.vstack(
            [
                sample.keyed_vectors[source_words] @ rotation,
                sample.other_keyed_vectors[target_words],
            ]
        ),
    )


def plot_heatmap(sample: Sample) -> None:
    import seaborn

    words = sample.words[:15]
    ax = _create_axes((8.3, 7.5))
    rows = np.array([sample.keyed_vectors.get_vector(word, norm=True) for word in words])
    seaborn.heatmap(rows @ rows.T, annot=True, xticklabels=words, yticklabels=words, ax=ax)
    _save_png(sample, ax)


def plot_variance(sample: Sample) -> None:
    from sklearn.decomposition import PCA

    variance_ratios = PCA(30).fit(sample.keyed_vectors.vectors).explained_variance_ratio_
    ax = _create_axes((7.2, 4.2))
    ax.bar(range(30), variance_ratios, label="each")
    ax.plot(variance_ratios.cumsum(), marker="o", label="total")
    ax.set(xlabel="Component", ylabel="Share of variance")
    ax.legend()
    _save_png(sample, ax)


def plot_sections(sample: Sample) -> None:
    import seaborn

    section_results = baselines.evaluate_analogies(sample)[1][:-1]
    ax = _create_axes((7.2, 2.4))
    scores = [
        len(section["correct"]) / len(section["correct"] + section["incorrect"])
        for section in section_results
    ]
    seaborn.barplot(x=scores, y=[section["section"] for section in section_results], ax=ax)
    ax.bar_label(ax.containers[0])
    _save_png(sample, ax)


def plot_minimal(sample: Sample, save_figure=None) -> None:
    """Save a nearly empty figure with `save_figure`, or by default with matplotlib."""
    ax = _create_axes()
    ax.plot([0, 1])
    if save_figure is None:
        _save_png(sample, ax)
    else:
        save_figure(ax.figure, sample.get_path("out.png"))


def run_demo(sample: Sample) -> None:
    from gensim.models import FastText

    from wordvane.corpus.demo_corpus import iter_stdlib_docstrings

    keyed_vectors = FastText(
        list(map(baselines.tokenize, iter_stdlib_docstrings())), bucket=200_000
    ).wv
    words = [word for query in ("thread", "file") for word, _ in keyed_vectors.most_similar(query)]
    plot_scatter(sample, words, keyed_vectors[words])
