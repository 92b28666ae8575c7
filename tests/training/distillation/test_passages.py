from collections import Counter

import numpy as np
import pytest

import wordvane
from tests.synthetic import make_zipf_sentences
from wordvane.training.distillation.passages import (
    MAX_PASSAGE_TOKENS,
    count_passage_words,
    sample_passages,
)


@pytest.mark.parametrize("seed", range(3))
def test_sample_passages_covers_corpus_within_sentence_boundaries(seed):
    sentences = [s for s in make_zipf_sentences(seed, max_length=50) if len(s) >= 3]
    corpus = wordvane.read_corpus(sentences, min_count=1)
    passages = sample_passages(corpus, 10_000, seed)
    texts = [" ".join(corpus.words[i] for i in row if i >= 0) for row in passages]
    assert len(texts) == sum(-(-len(sentence) // MAX_PASSAGE_TOKENS) for sentence in sentences)
    assert Counter(" ".join(texts).split()) == Counter(word for s in sentences for word in s)
    full_text = "\n".join(map(" ".join, sentences))
    assert all(text in full_text for text in texts)
    totals = count_passage_words(passages, len(corpus.words)).sum(axis=0)
    assert np.array_equal(totals, corpus.word_counts)


def test_sample_passages_prefers_rare_words():
    sentences = [["the", "old", "mill"]] * 2000 + [["the", "old", f"w{n}"] for n in range(100)]
    corpus = wordvane.read_corpus(sentences, min_count=1)
    passages = sample_passages(corpus, 200, 0)
    assert len(passages) == 200 and np.sum(passages[:, 2] > 2) > 50
