from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane import SettingError

PROVERBS = ["all that glitters is not gold", "all is well that ends well"]


def count_by_brute_force(corpus, window, weighting):
    rows = {word: row for row, word in enumerate(corpus.words)}
    matrix = np.zeros((len(rows), len(rows)))
    for sentence in corpus:
        for i, word in enumerate(sentence):
            for distance, context_word in enumerate(sentence[i + 1 : i + 1 + window], 1):
                weights = {
                    "flat": 1,
                    "harmonic": 1 / distance,
                    "linear": (window - distance + 1) / window,
                }
                matrix[rows[word], rows[context_word]] += weights[weighting]
    return matrix + matrix.T


def test_count_known_values():
    counts = wordvane.count(wordvane.read_corpus(PROVERBS, boundaries=True), window=1)
    matrix = counts.matrix.toarray()
    assert len(counts.words) == 10 and matrix.sum() == 28
    np.testing.assert_array_equal(matrix, matrix.T)
    assert (counts["<START>", "all"], counts["well", "<END>"], counts["all", "gold"]) == (2, 1, 0)
    vectors = wordvane.train(counts, method="svd", association="count", power=1, dimensions=2)
    u, s, _ = np.linalg.svd(matrix)
    expected = u[:, :2] * s[:2]
    expected *= np.sign((expected * vectors.matrix).sum(axis=0))
    np.testing.assert_allclose(vectors.matrix, expected, rtol=1e-6)


@pytest.mark.parametrize("weighting", ["flat", "harmonic", "linear"])
@pytest.mark.parametrize(
    ("window", "sentence_count", "word_count"), [(1, 20, 9), (4, 3000, 9000), (40, 60, 70)]
)
def test_count_matches_brute_force(weighting, window, sentence_count, word_count):
    corpus = wordvane.read_corpus(
        make_zipf_sentences(window, sentence_count, word_count, 3 * window + 9), min_count=2
    )
    matrix = wordvane.count(corpus, window=window, weighting=weighting).matrix
    np.testing.assert_allclose(
        matrix.toarray(), count_by_brute_force(corpus, window, weighting), rtol=1e-6
    )
    np.testing.assert_array_equal(matrix.indices, matrix.toarray().nonzero()[1])


def test_count_sample_scales_by_both_words():
    corpus = wordvane.read_corpus(make_zipf_sentences(0))
    keep_probabilities = np.minimum(1, np.sqrt(0.01 * corpus.tokens / corpus.word_counts))
    expected = count_by_brute_force(corpus, 5, "flat") * np.outer(
        keep_probabilities, keep_probabilities
    )
    np.testing.assert_allclose(wordvane.count(corpus, sample=0.01).matrix.toarray(), expected)


def test_load_counts_round_trip(tmp_path):
    counts = wordvane.count(make_zipf_sentences(0), weighting="harmonic", sample=0.01)
    wordvane.save(counts, tmp_path / "counts")
    loaded = wordvane.load_counts(tmp_path / "counts")
    assert (loaded.words, loaded.metadata) == (counts.words, counts.metadata)
    assert (loaded.matrix != counts.matrix).nnz == 0
    assert (
        wordvane.train(tmp_path / "counts").matrix.tobytes()
        == wordvane.train(counts).matrix.tobytes()
    )


def test_add_counts_matches_concatenated_corpus():
    texts = [make_zipf_sentences(seed, word_count=40 * seed) for seed in (1, 2, 3)]
    options = {"weighting": "linear", "min_count": 1}
    expected = wordvane.count([sentence for text in texts for sentence in text], **options)
    total = sum(wordvane.count(text, **options) for text in texts)
    assert (total.words, total.metadata) == (expected.words, expected.metadata)
    assert (total.matrix != expected.matrix).nnz == 0
    with pytest.raises(SettingError, match="window=2"):
        expected + wordvane.count(texts[0], window=2)


def test_add_counts_small_overlap_across_many_blocks(monkeypatch):
    monkeypatch.setattr("wordvane.cooccurrence.counting.MAX_BLOCK_NNZ", 200)
    monkeypatch.setattr("wordvane.cooccurrence.counting._MIN_BLOCK_NNZ", 200)
    texts = [make_zipf_sentences(0, word_count=300), [["w1", "new", "words"], ["alone"]]]
    total = sum(wordvane.count(text, min_count=1) for text in texts)
    expected = count_by_brute_force(
        wordvane.read_corpus(texts[0] + texts[1], min_count=1), 5, "flat"
    )
    assert len(total.blocks) > 10
    np.testing.assert_array_equal(total.matrix.toarray(), expected)
    np.testing.assert_array_equal(total.matrix.indices, expected.nonzero()[1])


def test_add_counts_exceeds_32_bits():
    counts = wordvane.count(["a b"], window=1)
    for _ in range(40):
        counts = counts + counts
    counts = counts + wordvane.count(["a b c"], window=1)
    assert counts["a", "b"] == 2**40 + 1
    assert counts.word_counts.tolist() == [2**40 + 1, 2**40 + 1, 1]
    assert counts.metadata["corpus"]["tokens"] == 2**41 + 3
    assert np.isfinite(wordvane.train(counts, "svd", dimensions=2).matrix).all()


def test_collocates_match_formulas():
    counts = wordvane.count(make_zipf_sentences(0))
    matrix = counts.matrix.toarray()
    totals = matrix.sum(axis=1)
    with np.errstate(divide="ignore"):
        pmi = np.log(matrix[5] * totals.sum() / (totals[5] * totals))
    for measure, scores in {
        "count": matrix[5],
        "dice": 2 * matrix[5] / (totals[5] + totals),
        "pmi": pmi,
    }.items():
        collocates = counts.collocates(counts.words[5], 4, measure=measure)
        np.testing.assert_allclose(
            [collocate.score for collocate in collocates], np.sort(np.delete(scores, 5))[::-1][:4]
        )


def test_table_formats_and_exports():
    table = wordvane.count([["<b>", "x", "x"]], window=1).table()
    assert str(table).splitlines()[1:] == ["word  x  <b>", "x     2    1", "<b>   1    0"]
    assert pd.DataFrame(table).set_index("word").to_numpy().tolist() == [[2, 1], [1, 0]]
    assert pd.DataFrame(wordvane.count(["word x"]).table()).shape == (2, 3)
    assert "&lt;b&gt;" in table._repr_html_() and table.to_pandas().loc["x", "<b>"] == 1


def test_load_counts_format_version_1():
    fixture_directory = Path(__file__).parent / "fixtures"
    corpus = wordvane.read_corpus(
        fixture_directory.parent.parent / "corpus" / "fixtures" / "corpus-1.safetensors"
    )
    assert list(corpus) == [["<START>", *line.split(), "<END>"] for line in PROVERBS]
    counts = wordvane.load_counts(fixture_directory / "counts-1.safetensors")
    assert counts.words == corpus.words
    np.testing.assert_allclose(counts.matrix.toarray(), count_by_brute_force(corpus, 3, "harmonic"))
