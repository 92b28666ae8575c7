import numpy as np
import pytest

import wordvane

pytestmark = pytest.mark.filterwarnings("ignore::wordvane.WordvaneWarning")


@pytest.mark.parametrize(
    ("make_plot", "message"),
    [
        (lambda v: wordvane.plot_neighbors(v, "kingg"), "did you mean 'king'"),
        (lambda v: wordvane.plot_neighbors(v, []), "words is empty"),
        (lambda v: wordvane.plot_neighbors("model.bin", "king"), "wordvane.load"),
        (lambda v: wordvane.plot_analogies(v, ["man", "woman"]), r"pairs .* got \['man'\]"),
        (lambda v: wordvane.plot_drift({"a": v}, "king"), "models .* got 1"),
        (lambda v: wordvane.plot_drift([v, v], "king"), "models .* got list"),
        (lambda v: wordvane.plot_drift({"a": v, "b": v}, "zzz"), "not in the vocabulary"),
        (
            lambda v: wordvane.plot_heatmap(wordvane.Vectors(map(str, range(101)), np.eye(101))),
            "100",
        ),
        (lambda v: wordvane.plot_variance(wordvane.project(v, axes=[("oil", "gas")])), "pca"),
        (lambda v: wordvane.plot_sections({"a": v}), "Report"),
    ],
)
def test_plots_reject_invalid_arguments(vectors, make_plot, message):
    with pytest.raises(wordvane.WordvaneError, match=message):
        make_plot(vectors)
