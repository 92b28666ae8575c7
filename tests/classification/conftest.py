import numpy as np
import pytest

import wordvane

TOPIC_WORDS = {
    "food": ["bread", "cheese", "soup", "café"],
    "sport": ["goal", "match", "coach", "league"],
    "travel": ["hotel", "flight", "beach", "ticket"],
}


@pytest.fixture(scope="session")
def make_examples():
    """Make texts of filler words and two words of each of their topics, sorted by label."""

    def make(count=150, seed=0, max_labels=1):
        rng = np.random.default_rng(seed)
        examples = []
        for _ in range(count):
            size = rng.integers(1, max_labels + 1)
            labels = sorted(rng.choice(list(TOPIC_WORDS), size, replace=False).tolist())
            words = [f"w{index}" for index in rng.integers(60, size=6)]
            words += [word for label in labels for word in rng.choice(TOPIC_WORDS[label], 2)]
            examples.append((labels if max_labels > 1 else labels[0], rng.permutation(words)))
        examples.sort(key=lambda example: example[0])
        return [" ".join(words) for _, words in examples], [labels for labels, _ in examples]

    return make


@pytest.fixture(scope="session")
def classifier(make_examples):
    texts, labels = make_examples()
    return wordvane.train_classifier(texts, label=labels)
