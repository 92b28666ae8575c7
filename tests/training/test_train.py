import hashlib
import logging
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

import wordvane
from tests.synthetic import (
    compute_topic_purity,
    make_topic_lines,
    make_topic_words,
    make_zipf_sentences,
)
from wordvane import SettingError, TrainingError, train
from wordvane.options.training import Hyperparameters, MethodName
from wordvane.training import method_selection
from wordvane.training.sgd.sampling import compute_keep_probabilities

SGD_METHODS = ["skipgram", "cbow", "fasttext", "glove"]
METHODS = ["svd", *SGD_METHODS]


@pytest.fixture(scope="module")
def corpus():
    return wordvane.read_corpus(make_topic_lines(9000, 32))  # enough words for the sparse SVD


@pytest.mark.parametrize("method", METHODS)
def test_train_is_reproducible_across_workers_and_cli(corpus, method, tmp_path):
    options = {"dimensions": 100} | ({} if method == "svd" else {"epochs": 2})
    digests = set()
    for workers in 1, 2, 3, 8:
        wordvane.save(train(corpus, method, workers=workers, **options), tmp_path / "model")
        digests.add(hashlib.sha256((tmp_path / "model").read_bytes()).digest())
    corpus.save(tmp_path / "corpus")
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [
        sys.executable,
        "-m",
        "wordvane",
        "train",
        "corpus",
        "-o",
        "model",
        "--method",
        method,
    ]
    subprocess.run([*command, *flags], cwd=tmp_path, check=True, capture_output=True)
    assert digests == {hashlib.sha256((tmp_path / "model").read_bytes()).digest()}
    if method != "svd":
        other = train(corpus, method, seed=1, **options)
        assert not np.array_equal(other.matrix, wordvane.load(tmp_path / "model").matrix)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dimensions", [2, 50, 100, 300])
def test_train_separates_topics(method, dimensions):
    topics = 2 if dimensions == 2 else 12
    # GloVe learns only from pairs that occur, so some lines must mix topics to separate them.
    lines = make_topic_lines(6000, topics)
    words = np.random.default_rng(0).permutation(" ".join(lines).split())
    mixed = map(" ".join, words[:20_000].reshape(-1, 10))
    vectors = train([*lines, *mixed], method, dimensions=dimensions)
    assert vectors.dimensions == dimensions
    assert compute_topic_purity(vectors, topics) > 0.97


@pytest.mark.filterwarnings("ignore:the model learned almost nothing")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "lines",
    [
        ["a b"],
        ["all that glitters is not gold", "all is well that ends well"],
        ["spam spam spam eggs"] * 20_000,
        ["ab abab " * 30_000],
    ],
    ids=["two words", "tiny", "repetitive", "one line"],
)
def test_train_is_stable_on_degenerate_corpus(method, lines):
    vectors = train(lines, method)
    assert 0 < vectors.norms.max() < 100


def test_fasttext_is_stable_on_inflected_corpus():
    suffixes = [
        a + b for a in ("lar", "ler", "im", "in", "imiz") for b in ("", "da", "dan", "dakiler")
    ]
    vectors = train(
        make_topic_lines(12_000, 4, 30, suffixes=suffixes), "fasttext", learning_rate=0.1
    )
    assert vectors.norms.max() < 20
    assert compute_topic_purity(vectors, 4, 30) > 0.97


@pytest.mark.parametrize("method", METHODS)
def test_train_does_not_truncate_long_line(method):
    vectors = train(
        [" ".join(["filler words"] * 20_000 + make_topic_lines(5000, 4))], method, window=2
    )
    assert compute_topic_purity(vectors, 4) > 0.97


@pytest.mark.parametrize("method", SGD_METHODS)
def test_train_raises_on_divergence(corpus, method):
    with pytest.raises(TrainingError, match=r"diverged.*learning_rate=500"):
        train(corpus, method, learning_rate=500)


@pytest.mark.parametrize("method", METHODS)
def test_train_rejects_corpus_without_examples(method):
    with pytest.raises(TrainingError, match="no two words"):
        train(["a", "b", "c"], method)
    with pytest.raises(TrainingError, match="only one word"):
        train(["a a a"], method)


@pytest.mark.parametrize("method", SGD_METHODS)
def test_train_warns_if_loss_stays_at_baseline(method):
    with pytest.warns(wordvane.WordvaneWarning, match="learned almost nothing"):
        train(make_topic_lines(200), method, epochs=1, learning_rate=1e-6)


@pytest.mark.parametrize("method", SGD_METHODS)
def test_train_calls_callback_after_each_epoch(corpus, method):
    reports = []
    vectors = train(
        corpus, method, epochs=4, callback=lambda epoch: reports.append((epoch, epoch.vectors()))
    )
    losses = [epoch.loss for epoch, _ in reports]
    assert [epoch.number for epoch, _ in reports] == [1, 2, 3, 4]
    assert losses == vectors.metadata["losses"] and losses[-1] < losses[0]
    assert reports[0][0].speed > 0 == reports[-1][0].seconds_left
    np.testing.assert_array_equal(reports[-1][1].matrix, train(corpus, method, epochs=4).matrix)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("svd", {"epochs": 3}, "epochs=3 does not apply to svd"),
        ("svd", {"callback": print}, "callback= does not apply to svd"),
        ("svd", {"start": "model"}, "start= does not apply to svd"),
        ("svd", {"checkpoint": "run"}, "checkpoint= does not apply to svd"),
        ("svd", {"association": "log", "shift": 2}, "shift=2.0 requires association='ppmi'"),
        ("glove", {"negative": 3}, "only to cbow, fasttext, skipgram"),
        ("skipgram", {"min_ngram": 3}, "only to fasttext"),
        ("auto", {"power": 1, "negative": 3}, "negative=3 does not apply to svd"),
        ("auto", {"vector_size": 3}, "use dimensions"),
        ("auto", {"dimensions": 10**9}, "from 1 to 4,096"),
        ("auto", {"window": 2.5}, "window must be an integer"),
        ("cbow", {"freeze": True}, "freeze=True .* start="),
        ("word2vec", {}, "one of auto"),
    ],
)
def test_train_rejects_invalid_options(method, options, message):
    with pytest.raises(SettingError, match=message):
        train(["a b c"], method, **options)


def test_train_from_counts_requires_their_window(corpus):
    counts = wordvane.count(corpus, window=10, weighting="harmonic")
    np.testing.assert_array_equal(
        train(counts, "glove", epochs=1).matrix, train(corpus, "glove", epochs=1).matrix
    )
    with pytest.raises(SettingError, match=r"window=3 .* window=10"):
        train(counts, window=3)
    with pytest.raises(SettingError, match="counts does not apply to skipgram, only to glove, svd"):
        train(counts, "skipgram")


def test_auto_logs_and_records_selected_method(corpus, caplog):
    with caplog.at_level(logging.INFO, "wordvane"):
        metadata = train(corpus).metadata
    assert metadata["automatic"] and f"Chose {metadata['method']}" in caplog.text
    assert train(corpus, epochs=2).metadata["settings"]["epochs"] == 2


def test_fasttext_composes_oov_words_after_loading(tmp_path):
    vectors = train(make_topic_lines(6000, suffixes=("", "s", "ed")), "fasttext")
    wordvane.save(vectors, tmp_path / "model")
    loaded, stem = wordvane.load(tmp_path / "model"), make_topic_words(12, 50)[3][0]
    assert stem + "ing" not in loaded and loaded.can_compose(stem + "ing")
    np.testing.assert_array_equal(loaded[stem + "ing"], vectors[stem + "ing"])
    assert loaded.most_similar(stem + "ing")[0].word[:7] in make_topic_words(12, 50)[3]
    np.testing.assert_array_equal(loaded[stem.upper()], loaded[stem])
    assert not loaded.can_compose("日本語の単語はここにない")
    with pytest.raises(KeyError):
        loaded["日本語"]
    assert len(loaded.subwords.matrix) <= len(loaded.subwords.seen) < loaded.subwords.buckets / 10


@pytest.mark.parametrize("method", SGD_METHODS)
def test_train_is_reproducible_from_recorded_settings(corpus, method):
    first = train(corpus, method, epochs=2)
    assert (
        train(corpus, method, **first.metadata["settings"]).matrix.tobytes()
        == first.matrix.tobytes()
    )


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext"])
@pytest.mark.parametrize("repeated_phrase", ["page next", "all rights reserved by", "ha"])
def test_train_is_stable_on_repeated_phrases(method, repeated_phrase):
    lines = make_topic_lines(12_000)
    lines[6000:6000] = [f"{repeated_phrase} " * 10] * 500
    vectors = train(lines, method, sample=0, epochs=3)
    assert vectors.norms.max() < 20 and compute_topic_purity(vectors) > 0.97


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext"])
@pytest.mark.parametrize(
    "settings",
    [{"window": 40}, {"window": 500}, {"negative": 1000}, {"negative": 100, "ns_exponent": 2}],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:the model learned almost nothing")
def test_default_learning_rate_is_stable_at_extreme_settings(method, settings):
    line = [word for sentence in make_zipf_sentences(0, 1500, 1000) for word in sentence]
    vectors = train([line], method, epochs=1, **settings)
    baseline_loss = (settings.get("negative", 5) + 1) * np.log(2)
    assert vectors.metadata["losses"][0] < baseline_loss and vectors.norms.max() < 100


def test_fasttext_without_ngrams_equals_skipgram(corpus):
    without_subwords = train(corpus, "fasttext", max_ngram=0, epochs=2)
    assert without_subwords.subwords is None
    np.testing.assert_array_equal(
        without_subwords.matrix, train(corpus, "skipgram", epochs=2).matrix
    )
    assert train(corpus, **without_subwords.metadata["settings"]).subwords is None


@pytest.mark.filterwarnings("ignore:the model learned almost nothing")
@pytest.mark.parametrize("sample", [5, 1e-3])
def test_subsampling_matches_gensim(sample):
    sentences = make_zipf_sentences(0)
    reference = pytest.importorskip("gensim.models").Word2Vec(sample=sample, min_count=1)
    reference.build_vocab(sentences)
    vectors = train(sentences, "skipgram", sample=sample, min_count=1, epochs=1)
    probabilities = compute_keep_probabilities(
        vectors.vocabulary.counts, vectors.metadata["settings"]["sample"]
    )
    expected = [reference.wv.get_vecattr(word, "sample_int") / 2**32 for word in vectors.words]
    np.testing.assert_allclose(probabilities, expected, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:the model learned almost nothing")
@pytest.mark.parametrize("settings", [{"window": 500, "weighting": "flat"}, {"sample": 1e-7}])
def test_glove_default_learning_rate_is_stable_at_extreme_counts(settings):
    line = [word for sentence in make_zipf_sentences(0, 1500, 300) for word in sentence]
    assert train([line], "glove", epochs=2, x_max=0.01, **settings).norms.max() < 100


def test_declared_options_match_registered_methods():
    methods = method_selection.METHODS
    assert {"auto", *(method.name for method in methods)} == set(get_args(MethodName))
    accepted_names = set().union(*(method.config_type.get_option_names() for method in methods))
    assert accepted_names == Hyperparameters.__optional_keys__
