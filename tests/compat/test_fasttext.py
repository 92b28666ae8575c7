import gzip
import itertools
import subprocess
import sys

import numpy as np
import pytest

import wordvane
from wordvane.compat import fasttext

LOSSES = ["softmax", "hs", "ova", "ns"]
TEXTS = ["t1 w3 t1", "né t2 日本語 unseen", "", "\tt3\0t4  __label__1 __label__x w1", "t5 </s> t6"]


@pytest.fixture(scope="module")
def peer():
    module = pytest.importorskip("fasttext")
    assert not module.__name__.startswith("wordvane")
    return module


@pytest.fixture(scope="module")
def train_path(tmp_path_factory):
    """Label N goes with the word tN. Labels differ in frequency, and some are tied."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(range(8), [150, 100, 60, 60, 40, 30, 30, 30]))
    lines = [
        f"__label__{label} t{label} né " + " ".join(f"w{i}" for i in rng.integers(400, size=4))
        for label in labels
    ]
    path = tmp_path_factory.mktemp("fasttext") / "train.txt"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(path)


def assert_same_predictions(path, peer):
    expected_model, model = peer.load_model(str(path)), fasttext.load_model(path)
    classifier = wordvane.load_classifier(path)
    assert model.labels == expected_model.labels
    for text in TEXTS:
        expected = dict(zip(*expected_model.predict(text, k=-1), strict=True))
        actual = dict(zip(*model.predict(text, k=-1), strict=True))
        probabilities = dict(zip(model.labels, classifier.predict_proba(text), strict=True))
        for label in model.labels:
            assert actual.get(label, 0) == pytest.approx(expected.get(label, 0), abs=2e-5)
            assert probabilities[label] == pytest.approx(expected.get(label, 0), abs=1e-4)
        np.testing.assert_allclose(
            model.get_sentence_vector(text), expected_model.get_sentence_vector(text), atol=1e-5
        )
    expected_labels, _ = expected_model.predict(TEXTS)
    assert model.predict(TEXTS)[0] == expected_labels
    best = classifier.classify(TEXTS, topn=1)
    assert [[f"__label__{row.label}"] for row in best] == expected_labels
    return model, expected_model


@pytest.mark.parametrize(("loss", "quantized"), list(itertools.product(LOSSES, [False, True])))
def test_load_model_matches_fasttext(loss, quantized, peer, train_path, tmp_path):
    # With fewer than ten threads, fastText leaves part of its input matrix uninitialized.
    options = {"dim": 6, "minn": 1, "maxn": 3, "wordNgrams": 3, "bucket": 500, "thread": 12}
    trained = peer.train_supervised(train_path, loss=loss, lr=0.5, epoch=20, verbose=0, **options)
    if quantized:
        trained.quantize(cutoff=400, qnorm=True)
    trained.save_model(str(tmp_path / "model"))
    model, expected = assert_same_predictions(tmp_path / "model", peer)
    assert model.test(train_path, threshold=0.2) == pytest.approx(
        expected.test(train_path, threshold=0.2), abs=0.005
    )
    for word in ("né", "unseen", "</s>"):
        # fastText's word vector is this mean, which fasttext-community scales to unit length.
        rows = [expected.get_input_vector(row) for row in expected.get_subwords(word)[1]]
        np.testing.assert_allclose(model[word], np.mean(rows, axis=0), atol=1e-5)
        for actual_part, expected_part in zip(
            model.get_subwords(word), expected.get_subwords(word), strict=True
        ):
            assert quantized or list(actual_part) == list(expected_part)
    model.save_model(tmp_path / "copy")
    assert (tmp_path / "copy").stat().st_size == (tmp_path / "model").stat().st_size
    assert_same_predictions(tmp_path / "copy", peer)


@pytest.mark.parametrize("loss", LOSSES)
def test_train_supervised_saves_model_that_fasttext_loads(loss, peer, train_path, tmp_path):
    model = fasttext.train_supervised(input=train_path, loss=loss, wordNgrams=2, bucket=999, dim=16)
    assert model.predict("t3 né w1 w2")[0] == ("__label__3",)
    model.save_model(tmp_path / "model.bin")
    _, loaded = assert_same_predictions(tmp_path / "model.bin", peer)
    assert loaded.test(train_path) == model.test(train_path) == (500, 1, 1)
    assert loaded.test_label(train_path)["__label__2"] == model.test_label(train_path)["__label__2"]
    assert model.get_line("a __label__1 b") == loaded.get_line("a __label__1 b")
    assert (model.dim, model.loss.name) == (16, loss)


def test_train_supervised_keeps_pretrained_words(train_path, tmp_path):
    wordvane.save(wordvane.Vectors(["t1", "extra"], [[1, 0], [3, 4]]), tmp_path / "vectors.vec")
    model = fasttext.train_supervised(train_path, dim=2, pretrainedVectors=tmp_path / "vectors.vec")
    assert model["extra"].tolist() == [3, 4]


@pytest.mark.filterwarnings("ignore:the model learned")
@pytest.mark.parametrize("options", [{}, {"maxn": 0}, {"model": "cbow", "maxn": 0}])
def test_train_unsupervised_queries_match_fasttext(options, peer, train_path, tmp_path):
    model = fasttext.train_unsupervised(train_path, dim=16, bucket=999, minCount=2, **options)
    model.save_model(tmp_path / "model.bin")
    expected = peer.load_model(str(tmp_path / "model.bin"))
    assert model.words == expected.words
    for text in TEXTS:
        np.testing.assert_allclose(
            model.get_sentence_vector(text), expected.get_sentence_vector(text), atol=1e-5
        )
    for method, words in [("get_nearest_neighbors", ["t1"]), ("get_analogies", ["t1", "t2", "né"])]:
        scores, neighbors = zip(*getattr(model, method)(*words), strict=True)
        expected_scores, expected_words = zip(*getattr(expected, method)(*words), strict=True)
        np.testing.assert_allclose(scores, expected_scores, atol=1e-5)
        assert neighbors[0] == expected_words[0]
    with pytest.raises(ValueError, match="supervised"):
        model.predict("t1")


@pytest.mark.filterwarnings("ignore:the model learned")
def test_train_unsupervised_warns_about_substitute(train_path):
    with pytest.warns(wordvane.WordvaneWarning, match="loss='hs'"):
        fasttext.train_unsupervised(train_path, dim=16, maxn=0, loss="hs")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epochs": 3}, TypeError, "epochs"),
        ({"dim": 0}, ValueError, "dim"),
        ({"label": "#"}, ValueError, "'#'"),
        ({"lr": 1e9}, ValueError, "diverged"),
        ({"autotuneValidationFile": "valid.txt"}, NotImplementedError, "autotuneValidationFile"),
    ],
)
def test_train_supervised_rejects_invalid_arguments(options, error, message, train_path):
    with pytest.raises(error, match=message):
        fasttext.train_supervised(train_path, **options)


def test_load_model_rejects_other_files(train_path):
    for path in (train_path, "missing.bin"):
        with pytest.raises(ValueError, match=r"train\.txt|missing\.bin"):
            fasttext.load_model(path)


def test_install_registers_fasttext_modules():
    program = (
        "import wordvane.compat; wordvane.compat.install(); import fasttext, fasttext.util\n"
        "from fasttext.FastText import _FastText\n"
        "print(fasttext.load_model.__module__, fasttext.util.reduce_model.__module__)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == ["wordvane.compat.fasttext.FastText", "wordvane.compat.fasttext.util"]


def test_tokenize_matches_fasttext(peer):
    assert fasttext.tokenize("a\u00a0b\tc\n\nd") == peer.tokenize("a\u00a0b\tc\n\nd")


def test_reduce_model_keeps_predictions(train_path):
    model = fasttext.util.reduce_model(fasttext.train_supervised(train_path, dim=20), 8)
    assert model["t1"].shape == (8,)
    assert model.test(train_path)[1] == 1


def test_download_model_decompresses(tmp_path, monkeypatch):
    (tmp_path / "cc.xx.300.bin.gz").write_bytes(gzip.compress(b"model"))
    monkeypatch.setattr(fasttext.util, "_VECTORS_URL", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert (tmp_path / fasttext.util.download_model("xx")).read_bytes() == b"model"
    assert fasttext.util.download_model("xx") is None


def test_load_classifier_matches_language_identifier(peer, real_data):
    paths = sorted(real_data.glob("europarl_raw/*/ep-00-01-17.*"))
    lines = [line for path in paths for line in path.read_text("utf-8", "replace").split("\n")[:99]]
    expected, _ = peer.load_model(str(real_data / "lid.176.ftz")).predict(lines)
    actual = wordvane.load_classifier(real_data / "lid.176.ftz").predict(lines)
    assert [[f"__label__{label}"] for label in actual] == expected != []
