import csv
import json

import numpy as np
import pytest

import wordvane


def test_train_classifier_recovers_planted_topics(classifier, make_examples):
    texts, labels = make_examples(seed=1)
    assert classifier.labels == ("food", "sport", "travel")
    assert classifier.predict(texts) == labels
    assert classifier.predict("CHEESES!") == "food"
    assert classifier.report.accuracy > 0.95


@pytest.mark.parametrize("kind", ["csv", "fasttext", "lines", "dict", "corpus", "column"])
def test_train_classifier_same_model_from_every_source(kind, classifier, make_examples, tmp_path):
    texts, labels = make_examples()
    lines = [f"__label__{label} {text}" for text, label in zip(texts, labels, strict=True)]
    (tmp_path / "train.txt").write_text("\n".join(lines) + "\n\n", encoding="utf-8")
    with open(tmp_path / "train.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("body", "topic"), *zip(texts, labels, strict=True)])
    source, options = {
        "csv": (tmp_path / "train.csv", {"column": "body", "label": "topic"}),
        "fasttext": (tmp_path / "train.txt", {}),
        "lines": (lines, {}),
        "dict": ({"text": texts, "label": labels}, {"column": "text"}),
        "corpus": (wordvane.read_corpus(tmp_path / "train.csv", column="body"), {"label": "topic"}),
        "column": (np.array(texts), {"label": np.array(labels)}),
    }[kind]
    actual = wordvane.train_classifier(source, **options)
    np.testing.assert_array_equal(actual.predict_proba(texts), classifier.predict_proba(texts))
    assert actual.evaluate(source, label=options.get("label")).accuracy == 1


def test_train_classifier_multilabel_field(make_examples, tmp_path):
    texts, labels = make_examples(400, max_labels=2)
    records = [{"text": text, "tags": tags} for text, tags in zip(texts, labels, strict=True)]
    records += [{"text": f"w{index} w{index + 1} w7 w9 w3", "tags": []} for index in range(50)]
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    classifier = wordvane.train_classifier(tmp_path / "train.jsonl", column="text", label="tags")
    assert classifier.is_multilabel
    assert sorted(classifier.predict("w1 soup bread w2 hotel beach")) == ["food", "travel"]
    assert classifier.predict(["w5 w6 w7 w9"]) == [[]]
    assert classifier.report.micro_f1 > 0.9


def test_train_classifier_same_bytes_for_any_resources(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(20, size=3000)
    texts = [" ".join(f"w{i}" for i in label * 9 + rng.integers(90, size=25)) for label in labels]
    contents = []
    for options in ({"workers": 1}, {"workers": 3, "memory": "2GB"}, {"seed": 1}):
        wordvane.train_classifier(texts, label=labels, **options).save(tmp_path / "model")
        contents.append((tmp_path / "model").read_bytes())
    assert contents[0] == contents[1] != contents[2]


def test_train_classifier_probabilities_match_label_noise(make_examples):
    texts, labels = make_examples(3000)
    rng = np.random.default_rng(0)
    noisy = np.where(rng.random(3000) < 0.3, rng.permutation(labels), labels)
    probabilities = wordvane.train_classifier(texts, label=noisy).predict_proba(
        make_examples(seed=1)[0]
    )
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max(axis=1).mean() == pytest.approx(0.73, abs=0.1)


def test_train_classifier_placebo_labels_give_base_rates(make_examples):
    texts, _ = make_examples(1000)
    labels = (np.random.default_rng(0).random(1000) < 0.8).astype(int).tolist()
    # Each text occurs three times, which would leak its label into a naive held-out split.
    classifier = wordvane.train_classifier(texts * 3, label=labels * 3)
    assert classifier.labels == (0, 1)
    assert classifier.report.accuracy < 0.84
    probabilities = classifier.predict_proba(make_examples(seed=1)[0])[:, 1]
    np.testing.assert_allclose(probabilities, 0.8, atol=0.1)


def test_train_classifier_vectors_generalize_to_unseen_words(tmp_path):
    words = ["cat", "dog", "hen", "red", "blue", "pink"]
    matrix = np.repeat(np.eye(2, 4), 3, axis=0) + np.random.default_rng(0).normal(size=(6, 4)) / 20
    classifier = wordvane.train_classifier(
        ["cat", "dog", "red", "blue"],
        label=["animal", "animal", "color", "color"],
        vectors=wordvane.Vectors(words, matrix),
    )
    classifier.save(tmp_path / "model.safetensors")
    loaded = wordvane.load_classifier(tmp_path / "model.safetensors")
    assert loaded.predict(["hen", "pink"]) == ["animal", "color"]
    np.testing.assert_array_equal(loaded.predict_proba(words), classifier.predict_proba(words))


def test_train_classifier_one_text_per_label():
    classifier = wordvane.train_classifier(["😀", "", "我很难过"], label=["happy", "none", "sad"])
    assert classifier.report is None
    assert classifier.predict(["so 😀", "难过"]) == ["happy", "sad"]


def test_train_classifier_never_opens_texts_that_look_like_locations(tmp_path):
    for texts in ([(tmp_path / name).as_uri() for name in ("cats", "dogs")], ["a/cats", "a/dogs"]):
        classifier = wordvane.train_classifier(texts, label=["cat", "dog"])
        assert classifier.evaluate(texts, label=["cat", "dog"]).accuracy == 1


def test_train_classifier_reads_list_of_files(tmp_path):
    for name, text in (("b.txt", "cats"), ("a.txt", "dogs")):
        (tmp_path / name).write_text(text, encoding="utf-8")
    paths = [tmp_path / "b.txt", tmp_path / "a.txt"]
    assert wordvane.train_classifier(paths, label=["cat", "dog"]).predict("cats") == "cat"


def test_train_classifier_keeps_boolean_field():
    classifier = wordvane.train_classifier({"text": ["a", "b"], "label": [True, False]}, column=1)
    assert classifier.predict("a") is True


def test_train_classifier_warns_about_missing_labels():
    with pytest.warns(wordvane.WordvaneWarning, match="2 texts"):
        classifier = wordvane.train_classifier(list("abcd"), label=[1.0, None, np.nan, 2.0])
    assert classifier.labels == (1, 2)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, wordvane.SettingError, "label="),
        ({"label": ["a"]}, wordvane.SettingError, "1 items.*2 texts"),
        ({"label": ["a", "b", "a"]}, wordvane.SettingError, "3 items.*2 texts"),
        ({"label": ["a", "a"]}, wordvane.TrainingError, "'a'"),
        ({"label": "topic"}, wordvane.SettingError, "'topic'"),
        ({"label": ["a", "b"], "cost": 0}, wordvane.SettingError, "cost"),
        ({"label": ["a", "b"], "phrases": 1}, wordvane.SettingError, "phrases="),
        ({"label": ["a", "b"], "memory": "10MB"}, wordvane.ResourceError, "memory="),
    ],
)
def test_train_classifier_rejects_invalid_arguments(options, error, message):
    with pytest.raises(error, match=message):
        wordvane.train_classifier(["one text", "another text"], **options)


def test_train_classifier_rejects_identifiers():
    with pytest.raises(wordvane.TrainingError, match="1,200 distinct"):
        wordvane.train_classifier(["some text"] * 1200, label=range(1200))
