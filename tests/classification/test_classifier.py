import pickle

import numpy as np
import pytest

import wordvane


def test_predict_proba_is_independent_of_batch(classifier, make_examples):
    texts = make_examples(3000, seed=1)[0]
    batch = classifier.predict_proba([*texts, None, "", ["soup", "w1"]])
    np.testing.assert_array_equal(batch[2500], classifier.predict_proba(texts[2500]))
    np.testing.assert_array_equal(batch[-3:], classifier.predict_proba(["", "", "soup w1"]))
    assert classifier.predict_proba([]).shape == (0, 3)
    assert classifier.predict([]) == []


def test_classify_applies_topn_and_threshold(classifier):
    texts = ["goal match soup", ""]
    rows = classifier.classify(texts, topn=2)
    assert [row[:2] for row in rows[:2]] == [(0, "sport"), (0, "food")]
    expected = np.sort(classifier.predict_proba(texts))[:, :0:-1].ravel()
    np.testing.assert_array_equal([row.probability for row in rows], expected)
    assert classifier.classify(texts, threshold=0.8)[-1] == (1, None, None)


def test_explain_finds_planted_words(classifier):
    explanation = classifier.explain("w3 Goal w9 match, soup")
    assert explanation.label == "sport"
    assert {word for word, _ in explanation[:2]} == {"goal", "match"}
    assert explanation[-1].word == "soup"
    assert classifier.explain("w3 goal w9 match soup", "food")[0].word == "soup"
    with pytest.raises(wordvane.SettingError, match="'music'"):
        classifier.explain("goal", "music")


@pytest.mark.parametrize("max_labels", [1, 2])
def test_evaluate_matches_sklearn(max_labels, make_examples):
    metrics = pytest.importorskip("sklearn.metrics")
    from sklearn.preprocessing import MultiLabelBinarizer

    texts, labels = make_examples(max_labels=max_labels)
    classifier = wordvane.train_classifier(texts, label=labels)
    expected, predicted = labels[20:] + labels[:20], classifier.predict(texts)
    report = classifier.evaluate(texts, label=expected)
    if max_labels == 1:
        confusion = metrics.confusion_matrix(expected, predicted)
        np.testing.assert_array_equal(report.confusion_matrix, confusion)
    else:
        expected, predicted = map(MultiLabelBinarizer().fit_transform, (expected, predicted))
    assert report.accuracy == pytest.approx(metrics.accuracy_score(expected, predicted))
    assert report.micro_f1 == pytest.approx(metrics.f1_score(expected, predicted, average="micro"))
    assert report.macro_f1 == pytest.approx(metrics.f1_score(expected, predicted, average="macro"))
    np.testing.assert_allclose(
        [list(row.values())[1:] for row in report.table()],
        np.transpose(metrics.precision_recall_fscore_support(expected, predicted, average=None)),
    )


def test_evaluate_counts_unknown_labels_as_errors(classifier):
    with pytest.warns(wordvane.WordvaneWarning, match="'music'"):
        report = classifier.evaluate(["soup", "goal"], label=["food", "music"])
    assert report.accuracy == 0.5
    with pytest.raises(wordvane.SettingError, match="'music'"):
        classifier.evaluate(["goal"], label=["music"])


def test_save_round_trip(classifier, make_examples, tmp_path):
    path, (texts, _) = tmp_path / "model.safetensors", make_examples(seed=1)
    classifier.save(path)
    for copy in (wordvane.load_classifier(path), pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_array_equal(copy.predict_proba(texts), classifier.predict_proba(texts))
        assert (copy.labels, copy.report) == (classifier.labels, classifier.report)
    with pytest.raises(wordvane.FileError, match="load_classifier"):
        wordvane.load(path)
    with pytest.raises(wordvane.SettingError, match="ftz"):
        classifier.save(tmp_path / "model.ftz")


def test_load_classifier_rejects_corrupt_file(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    data = (tmp_path / "model").read_bytes()
    for position in range(0, len(data), len(data) // 20):
        corrupt = data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]
        for content in (corrupt, data[:position]):
            (tmp_path / "corrupt").write_bytes(content)
            with pytest.raises(wordvane.FileError):
                wordvane.load_classifier(tmp_path / "corrupt")


@pytest.mark.parametrize("format", ["native", "fasttext", "word2vec-text"])
def test_load_classifier_rejects_word_vectors(format, make_random_vectors, tmp_path):
    wordvane.save(make_random_vectors(), tmp_path / "vectors", format=format)
    with pytest.raises(wordvane.FileError, match="vectors"):
        wordvane.load_classifier(tmp_path / "vectors")


def test_plot_confusion_shows_most_confused_labels(classifier):
    labels = ["food", "sport", "travel", "travel"]
    report = classifier.evaluate(["soup", "goal", "goal match", "hotel"], label=labels)
    axes = wordvane.plot_confusion(report, topn=2)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["travel", "sport"]
    assert [text.get_text() for text in axes.texts] == ["1", "1", "0", "1"]
