"""Seeded synthetic corpora with known structure."""

import numpy as np

STEM_LENGTH = 7


def make_zipf_sentences(seed, sentence_count=300, word_count=60, max_length=14):
    """Return token lists of the words w0, w1, ..., whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, word_count + 1)
    lengths = rng.integers(0, max_length, sentence_count)
    word_ids = rng.choice(word_count, lengths.sum(), p=weights / weights.sum())
    sentences = np.split(word_ids, np.cumsum(lengths)[:-1])
    return [[f"w{word_id}" for word_id in sentence] for sentence in sentences]


def make_topic_words(topic_count, words_per_topic):
    """Return each topic's words. They are random strings, so n-grams do not predict the topic."""
    letters = np.random.default_rng(1).choice(
        list("abcdefghijklmnopqrstuvwxyz"), (topic_count, words_per_topic, STEM_LENGTH)
    )
    return [["".join(word) for word in topic] for topic in letters]


def make_topic_lines(line_count=4000, topic_count=12, words_per_topic=50, seed=0, suffixes=("",)):
    """Return lines of ten words, each line sampled from a single topic."""
    rng = np.random.default_rng(seed)
    words = np.array(make_topic_words(topic_count, words_per_topic))
    topic_ids = rng.integers(topic_count, size=(line_count, 1))
    stems = words[topic_ids, rng.integers(words_per_topic, size=(line_count, 10))]
    return list(map(" ".join, np.char.add(stems, rng.choice(suffixes, stems.shape)).tolist()))


def compute_topic_purity(vectors, topic_count=12, words_per_topic=50):
    """Return the fraction of words whose nearest neighbor with another stem has the same topic."""
    topics = make_topic_words(topic_count, words_per_topic)
    topic_by_stem = {stem: index for index, topic in enumerate(topics) for stem in topic}
    queries = [word for word in vectors.words if word[:STEM_LENGTH] in topic_by_stem][:600]
    matches = []
    for query, neighbors in zip(queries, vectors.neighbors(queries, 40), strict=True):
        query_stem = query[:STEM_LENGTH]
        stems = (neighbor.word[:STEM_LENGTH] for neighbor in neighbors)
        nearest_stem = next(stem for stem in stems if stem != query_stem)
        matches.append(topic_by_stem[query_stem] == topic_by_stem.get(nearest_stem))
    return np.mean(matches)
