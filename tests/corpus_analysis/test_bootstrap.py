import numpy as np
import pytest

import wordvane
from benchmarks.findings import corpora

SMALL_MODEL_OPTIONS = {"method": "svd", "dimensions": 4}


def test_bootstrap_interval_of_count_matches_theory(corpus, speeches):
    def get_word_count(vectors):
        return vectors.vocabulary.counts[vectors.vocabulary.row("split")]

    counts = speeches.text.str.count("split")
    value, low, high = wordvane.bootstrap(
        corpus, get_word_count, 40, cluster=False, **SMALL_MODEL_OPTIONS
    ).estimates["statistic"]
    assert value == counts.sum()
    assert (high - low) / 2 == pytest.approx(2 * counts.std() * np.sqrt(len(counts)), rel=0.25)


def test_bootstrap_is_identical_on_threads_and_dask(corpus):
    distributed = pytest.importorskip("distributed")

    def run_bootstrap(**options):
        def compute_statistic(vectors):
            return {
                "pair": [vectors.similarity("t0w0", "t0w1")],
                "near": vectors.most_similar("t0w0", topn=3),
            }

        return wordvane.bootstrap(
            corpus, compute_statistic, 3, cluster="speaker", **SMALL_MODEL_OPTIONS, **options
        )

    serial = run_bootstrap(workers=1)
    with distributed.Client(
        processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None
    ) as client:
        assert (
            serial.table()
            == run_bootstrap(workers=2).table()
            == run_bootstrap(scheduler=client).table()
        )
    neighbor_names = [f"near: {word}" for word, _ in serial.vectors.most_similar("t0w0", topn=3)]
    assert list(serial.estimates) == ["pair: 0", *neighbor_names]
    assert serial.estimates[neighbor_names[0]].value == serial.replicates[:, 1].mean()
    assert len(set(serial.replicates[:, 0])) == 3


def test_bootstrap_warns_when_replicates_lack_word(speeches):
    corpus = corpora.read_text_column(
        speeches.assign(text=speeches.text.where(speeches.index > 0, "once t0w0")), min_count=1
    )
    with pytest.warns(wordvane.WordvaneWarning, match="of 8 replicates gave no value"):
        result = wordvane.bootstrap(
            corpus, lambda v: v.similarity("once", "t0w0"), 8, **SMALL_MODEL_OPTIONS
        )
    assert 2 <= result.table()[0]["replicates"] < 8


def test_bootstrap_rejects_invalid_arguments(corpus):
    with pytest.raises(wordvane.SettingError, match="5 values of 'party', got 2"):
        wordvane.bootstrap(corpus, len, cluster="party")
    with pytest.raises(wordvane.SettingError, match=r"statistic .* got None"):
        wordvane.bootstrap(corpus, lambda vectors: None, **SMALL_MODEL_OPTIONS)


def test_bootstrap_terms_match_equivalent_function(corpus):
    options = {"replicates": 2, **SMALL_MODEL_OPTIONS}
    result = wordvane.bootstrap(corpus, similarity=("spl*", "t4w0 t4w1"), **options)
    assert result.matches == {"spl*": ["split"], "t4w0 t4w1": ["t4w0", "t4w1"]}

    def compute_similarity(vectors):
        matrix = vectors[["t4w0", "t4w1"]]
        return vectors.similarity("split", (matrix.T / np.linalg.norm(matrix, axis=1)).sum(axis=1))

    expected = wordvane.bootstrap(corpus, compute_similarity, **options)
    np.testing.assert_allclose(result.replicates, expected.replicates, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"similarity": "split"}, "must be 2 terms"),
        ({"weat": ["a", "b"]}, "must be 4 lists"),
        ({"statistic": len, "neighbors": "split"}, "cannot be combined"),
    ],
)
def test_bootstrap_rejects_invalid_terms(corpus, options, message):
    with pytest.raises(wordvane.SettingError, match=message):
        wordvane.bootstrap(corpus, **options)
