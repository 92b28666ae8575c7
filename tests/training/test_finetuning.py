import numpy as np
import pytest

import wordvane
from tests.synthetic import compute_topic_purity, make_topic_lines, make_topic_words
from wordvane import SettingError, Vectors, train

SGD_METHODS = ["skipgram", "cbow", "fasttext", "glove"]
TOPICS = make_topic_words(12, 50)


@pytest.fixture(scope="module")
def corpus():
    return wordvane.read_corpus(make_topic_lines())


@pytest.fixture(scope="module")
def pretrained():
    """Vectors without counts, each the sum of a topic vector and a word-specific component."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(12, 1, 100)) + 0.7 * rng.normal(size=(12, 50, 100))
    return Vectors([word for topic in TOPICS for word in topic], matrix.reshape(-1, 100))


def compute_cosines_to_start(tuned, start, words):
    """Return the cosine between each word's new vector and its old one."""
    return np.array([tuned.similarity(word, start[word]) for word in words])


@pytest.mark.parametrize("method", SGD_METHODS)
def test_finetune_moves_only_new_words_and_senses(pretrained, method):
    polysemous_word, sense_donor, new_word_donor = TOPICS[0][0], *TOPICS[5][:2]
    lines = [line for line in make_topic_lines() if polysemous_word not in line]
    lines = [
        line.replace(sense_donor, polysemous_word).replace(new_word_donor, "unheard")
        for line in lines
    ]
    tuned = train(lines, method, start=pretrained, epochs=15)
    assert compute_cosines_to_start(tuned, pretrained, pretrained.words[1:]).min() > 0.999
    assert tuned.most_similar("unheard", within=pretrained.words[1:])[0].word in TOPICS[5]
    new_sense, old_sense = (pretrained[TOPICS[topic][2:]].mean(axis=0) for topic in (5, 0))
    assert (
        tuned.similarity(polysemous_word, new_sense)
        > pretrained.similarity(polysemous_word, new_sense) + 0.25
    )
    assert tuned.similarity(polysemous_word, old_sense) > 0.25


def test_finetune_learns_new_sense_from_single_topic(pretrained):
    polysemous_word, words = TOPICS[0][0], np.array([TOPICS[0][0], *TOPICS[5][:20]])
    tuned = train(np.random.default_rng(0).choice(words, (300, 8)).tolist(), start=pretrained)
    assert (
        compute_cosines_to_start(tuned, pretrained, [polysemous_word])
        < 0.95
        < compute_cosines_to_start(tuned, pretrained, words[1:]).min()
    )


def test_finetune_update_decreases_with_pretrained_count(pretrained, corpus):
    counts = np.tile([3, 3000], len(pretrained) // 2)
    start = Vectors(wordvane.Vocabulary(pretrained.words, counts), pretrained.matrix)
    cosines = compute_cosines_to_start(train(corpus, start=start, epochs=10), start, start.words)
    assert cosines[counts == 3].max() < 0.999 < cosines[counts == 3000].min()


@pytest.mark.parametrize("method", SGD_METHODS)
def test_finetune_inherits_method_and_window(corpus, method):
    tuned = train(corpus, start=train(corpus, method, window=2, epochs=4), epochs=4)
    assert (tuned.metadata["method"], tuned.metadata["settings"]["window"]) == (method, 2)


def test_finetune_ignores_counts_of_distilled_model(pretrained, corpus):
    vocabulary = wordvane.Vocabulary(pretrained.words, np.full(len(pretrained), 3))
    start = Vectors(vocabulary, pretrained.matrix, metadata={"teacher": {"name": "any"}})
    tuned = train(corpus, start=start, epochs=10)
    assert compute_cosines_to_start(tuned, start, start.words).min() > 0.999
    assert tuned.metadata["teacher"] == {"name": "any"}


def test_finetune_does_not_split_pretrained_tokens(pretrained):
    start = Vectors(["e-mail", "#river", *pretrained.words[2:]], pretrained.matrix)
    tuned = train(
        [f"e-mail {line} #river" for line in make_topic_lines(300)], start=start, epochs=3
    )
    assert not {"e", "mail", "river"} & set(tuned.words)


@pytest.mark.parametrize("method", SGD_METHODS)
@pytest.mark.parametrize("freeze", [False, True])
def test_finetune_embeds_new_words_in_pretrained_space(corpus, method, freeze):
    svd_vectors = train(make_topic_lines(seed=1), "svd")
    held_out = {topic[0] for topic in make_topic_words(12, 50)}
    known_words = [word for word in svd_vectors.words if word not in held_out]
    start = Vectors(
        [*known_words, "absent"], 37 * np.vstack([svd_vectors[known_words], svd_vectors.matrix[:1]])
    )
    tuned = train(corpus, method, start=start, freeze=freeze)
    assert tuned.words[: len(start)] == start.words and set(tuned.words[len(start) :]) == held_out
    np.testing.assert_array_equal(tuned["absent"], start["absent"])
    assert np.array_equal(tuned[known_words], start[known_words]) == freeze
    # The space is unchanged: each tuned vector's nearest pretrained vector has the same topic.
    for topic in make_topic_words(12, 50):
        assert {neighbor.word for [neighbor] in start.neighbors(tuned[topic], 1)} <= {
            *topic,
            "absent",
        }
    for topic in make_topic_words(12, 50):
        assert tuned.most_similar(topic[0], within=known_words)[0].word in topic
    assert compute_topic_purity(tuned) > 0.97


def test_finetune_preserves_pretrained_subwords(corpus):
    start = train([*make_topic_lines(), *["привет мирок"] * 9], "fasttext")
    tuned = train([*make_topic_lines(seed=5), *["γειασου κοσμε"] * 9], start=start)
    assert tuned.metadata["method"] == "fasttext"
    assert tuned.similarity("приветы", start["приветы"]) > 0.95
    assert tuned.can_compose("κοσμεε") and not start.can_compose("κοσμεε")
    with pytest.raises(SettingError, match=r"dimensions=50 .* dimensions=100"):
        train(corpus, start=start, dimensions=50)


def test_finetune_reuses_pretrained_tokenizer():
    lines = [f"{line.title()} New York" for line in make_topic_lines(500)]
    start = train(lines, "svd", tokenizer="whitespace", phrases=1)
    tuned = train(lines, start=start)
    assert "New_York" in start and tuned.words == start.words
    assert tuned.metadata["tokenizer"] == start.metadata["tokenizer"]
    without_phrases = start.subset([word for word in start.words if "_" not in word])
    assert "york" not in train(lines, start=Vectors(without_phrases.words, without_phrases.matrix))


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_finetune_is_stable_with_frozen_anisotropic_vectors(corpus, method):
    svd_vectors = train(corpus, "svd")
    start = Vectors(svd_vectors.words, svd_vectors.normalized().matrix + 0.3)
    losses = train(corpus, method, start=start, freeze=True, epochs=4).metadata["losses"]
    assert max(losses) < 6 * np.log(2)
