"""Every query, word list, figure and evaluation resolves words by the same rule."""

import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import wordvane as wv

STORED_FORMS = ["king", "don't", "café", "maße", "masse", "istanbul", "1984", "queen"]
TYPED_FORMS = ["King", "Don’t", "CAFE\u0301", "Maße", "MASSE", "İstanbul", 1984, "queen"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    rng = np.random.default_rng(0)
    words = [*STORED_FORMS, *(f"w{i}" for i in range(40))]
    texts = [" ".join(rng.choice(words, 30)) for _ in range(120)]
    corpus = wv.read_corpus({"text": texts, "side": ["a", "b"] * 60}, column="text")
    counts = wv.count(corpus)
    vectors, other = (wv.train(counts, "svd", dimensions=size) for size in (8, 12))
    directory = tmp_path_factory.mktemp("word_lookup")
    wv.save(vectors, directory / "model.safetensors")
    return SimpleNamespace(
        corpus=corpus, counts=counts, vectors=vectors, other=other, directory=directory
    )


def get_scores(make_pairs):
    return [score for _, score in make_pairs]


def get_column(result, name):
    return [row[name] for row in result.table()]


def get_plotted_values(ax):
    """Return the coordinates of a figure's points and the values of its image."""
    arrays = [collection.get_offsets() for collection in ax.collections] + [
        i.get_array() for i in ax.images
    ]
    assert arrays
    return np.concatenate([np.ravel(array) for array in arrays])


def make_pairs(words):
    return list(zip(words[::2], words[1::2], strict=True))


def evaluate_pairs(inputs, words):
    report = wv.evaluate(
        inputs.vectors, [(a, b, i) for i, (a, b) in enumerate(make_pairs([*words, *words[1:-1]]))]
    )
    return report.score, report.used


def evaluate_analogies(inputs, words):
    questions = [
        (*words[i : i + 3], inputs.vectors.analogy(*STORED_FORMS[i : i + 3])[0].word)
        for i in range(6)
    ]
    report = wv.evaluate(inputs.vectors, questions)
    assert (report.score, report.used) == (1, 6)
    return report.score


OPERATIONS = {
    "in": lambda inputs, words: [
        word in container
        for word in words
        for container in (inputs.vectors, inputs.counts, inputs.corpus)
    ],
    "getitem": lambda inputs, words: [
        inputs.vectors[words],
        [inputs.vectors[word] for word in words],
    ],
    "similarity": lambda inputs, words: [
        inputs.vectors.similarity(a, b) for a, b in make_pairs(words)
    ],
    "most_similar": lambda inputs, words: get_scores(
        inputs.vectors.most_similar(words[:4], words[4:], topn=50)
    ),
    "within": lambda inputs, words: get_scores(inputs.vectors.most_similar("w0", within=words)),
    "neighbors": lambda inputs, words: list(map(get_scores, inputs.vectors.neighbors(words))),
    "analogy": lambda inputs, words: get_scores(
        inputs.vectors.analogy(*words[:3]) + inputs.vectors.analogy(*words[4:7])
    ),
    "doesnt_match": lambda inputs, words: inputs.vectors[inputs.vectors.doesnt_match(words)],
    "calculate": lambda inputs, words: get_scores(
        wv.calculate(inputs.vectors, " + ".join(map(str, words)))
    ),
    "subset": lambda inputs, words: inputs.vectors.subset(words).matrix,
    "sample": lambda inputs, words: inputs.vectors.sample(8, keep=words).matrix,
    "load": lambda inputs, words: wv.load(inputs.directory / "model.safetensors", words=words)[
        STORED_FORMS
    ],
    "shrink": lambda inputs, words: wv.shrink(inputs.vectors, words=words)[STORED_FORMS],
    "embedding_matrix": lambda inputs, words: wv.embedding_matrix(inputs.vectors, words)[0],
    "counts": lambda inputs, words: [inputs.counts[pair] for pair in make_pairs(words)],
    "counts.table": lambda inputs, words: inputs.counts.table(words).values,
    "collocates": lambda inputs, words: [
        get_scores(inputs.counts.collocates(word)) for word in words
    ],
    "project": lambda inputs, words: (
        wv.project(inputs.vectors, words, axes=[(words[:3], words[3:])]).coordinates
    ),
    "projection[]": lambda inputs, words: [wv.project(inputs.vectors)[word] for word in words],
    "projection.subset": lambda inputs, words: wv.project(inputs.vectors).subset(words).coordinates,
    "clusters": lambda inputs, words: sorted(
        get_column(wv.clusters(inputs.vectors, words), "similarity")
    ),
    "rank_words": lambda inputs, words: get_scores(
        wv.rank_words(inputs.vectors, words[:2]) + wv.rank_words(inputs.vectors, words[:2], words)
    ),
    "weat": lambda inputs, words: (
        wv.weat(inputs.vectors, *make_pairs(words), permutations=100).effect_size
    ),
    "remove_direction": lambda inputs, words: (
        wv.remove_direction(inputs.vectors, [words[:2]], keep=words[2:]).matrix
    ),
    "compare": lambda inputs, words: get_column(
        wv.compare(inputs.vectors, inputs.other, words), "distance"
    ),
    "comparison[]": lambda inputs, words: [
        wv.compare(inputs.vectors, inputs.other)[word].distance for word in words
    ],
    "align": lambda inputs, words: (
        wv.align(
            inputs.vectors, inputs.vectors, pairs=list(zip(words, STORED_FORMS, strict=True))
        ).matrix
    ),
    "concordance": lambda inputs, words: [
        str(wv.concordance(inputs.corpus, word).table()) for word in words
    ],
    "senses": lambda inputs, words: (
        wv.senses(inputs.corpus, words[1], 2, vectors=inputs.vectors).labels
    ),
    "contrast": lambda inputs, words: get_column(
        wv.contrast(inputs.corpus, "side", words=words, vectors=inputs.vectors), "effect"
    ),
    "trend": lambda inputs, words: get_column(
        wv.trend(inputs.corpus, words[6], "side", axis=words[:2], vectors=inputs.vectors), "value"
    ),
    "rated pairs": evaluate_pairs,
    "analogies": evaluate_analogies,
    "plot": lambda inputs, words: get_plotted_values(
        wv.plot(wv.project(inputs.vectors), groups={"a": words[:4]}, labels=words)
    ),
    "plot_neighbors": lambda inputs, words: get_plotted_values(
        wv.plot_neighbors(inputs.vectors, words, topn=2)
    ),
    "plot_analogies": lambda inputs, words: get_plotted_values(
        wv.plot_analogies(inputs.vectors, make_pairs(words))
    ),
    "plot_drift": lambda inputs, words: get_plotted_values(
        wv.plot_drift({"then": inputs.vectors, "now": inputs.vectors}, words[1])
    ),
    "plot_heatmap": lambda inputs, words: get_plotted_values(
        wv.plot_heatmap(inputs.vectors, words)
    ),
    "plot_heatmap of counts": lambda inputs, words: get_plotted_values(
        wv.plot_heatmap(inputs.counts, words)
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_word_lookup_resolves_variant_forms_everywhere(inputs, name):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*(left out|skipped|unknown)", wv.WordvaneWarning)
        actual, expected = (
            OPERATIONS[name](inputs, words) for words in (TYPED_FORMS, STORED_FORMS)
        )
    np.testing.assert_array_equal(actual, expected)
