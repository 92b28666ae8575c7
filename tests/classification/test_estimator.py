import numpy as np
import pytest

import wordvane

pytest.importorskip("sklearn")


def test_text_classifier_in_grid_search(make_examples):
    from sklearn.model_selection import GridSearchCV

    texts, labels = make_examples()
    search = GridSearchCV(wordvane.TextClassifier(), {"cost": [0.5, 1]}, cv=2).fit(texts, labels)
    assert search.best_score_ > 0.95
    assert search.classes_[search.predict_proba(["hotel"]).argmax()] == "travel"


def test_text_classifier_keeps_label_type(make_examples):
    texts, labels = make_examples()
    numbers = np.array([{"food": 10, "sport": 9, "travel": -1}[label] for label in labels])
    np.testing.assert_array_equal(
        wordvane.TextClassifier().fit(texts, numbers).predict(texts), numbers
    )


def test_text_classifier_indicator_target(make_examples):
    texts, labels = make_examples(300, max_labels=2)
    names = ["travel", "unused", "food", "sport"]
    indicator = np.array([[name in row for name in names] for row in labels], int)
    estimator = wordvane.TextClassifier().fit(texts, indicator)
    assert estimator.score(texts, indicator) > 0.95
    assert not estimator.predict_proba(texts)[:, 1].any()
