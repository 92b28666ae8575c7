"""Real corpora as data frames, and simulated corpora with known ground truth."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import wordvane

TOPIC_COUNT = 12
WORDS_PER_TOPIC = 40
DIMENSIONS = 30
# Shape (TOPIC_COUNT, WORDS_PER_TOPIC).
TOPIC_WORDS = np.array(
    [[f"t{topic}w{index}" for index in range(WORDS_PER_TOPIC)] for topic in range(TOPIC_COUNT)]
)
_CONTEXT_SIZE = 6
_ON_TOPIC_PROBABILITY = 0.6


def load_reuters(data_directory: Path) -> pd.DataFrame:
    """Load the text and the first category of each Reuters article."""
    directory = data_directory / "reuters"
    entries = [line.split() for line in (directory / "cats.txt").read_text("ascii").splitlines()]
    texts = [(directory / entry[0]).read_text("latin-1") for entry in entries]
    return pd.DataFrame({"text": texts, "category": [entry[1] for entry in entries]})


def get_english_model_path(data_directory: Path, scratch_directory: Path) -> Path:
    """Return the path of a model of english.txt, training it on first use."""
    path = scratch_directory / "english.safetensors"
    if not path.exists():
        wordvane.save(wordvane.train(data_directory / "english.txt"), path)
    return path


def read_text_column(frame: pd.DataFrame, **options: object) -> wordvane.Corpus:
    """Read the column "text" as a corpus. The other columns become document fields."""
    return wordvane.read_corpus(frame, column="text", **options)


def make_topic_vectors() -> wordvane.Vectors:
    """Create embeddings of `TOPIC_WORDS`: each topic's centroid plus Gaussian noise."""
    rng = np.random.default_rng(0)
    centroids = rng.normal(size=(TOPIC_COUNT, 1, DIMENSIONS))
    matrix = centroids + rng.normal(size=(TOPIC_COUNT, WORDS_PER_TOPIC, DIMENSIONS))
    return wordvane.Vectors(TOPIC_WORDS.ravel().tolist(), matrix.reshape(-1, DIMENSIONS))


def generate_documents(
    word: str, topic_fractions: NDArray[np.floating], rng: np.random.Generator, first_topic: int = 0
) -> list[str]:
    """Generate documents in which `word` occurs in the context of one of two topics.

    Each document draws its own fraction from a beta distribution, so the occurrences within a
    document are correlated.

    Args:
        word: The word in the middle of every line.
        topic_fractions: For each document, the expected fraction of lines whose topic is
            `first_topic + 1`.
        rng: The random number generator.
        first_topic: The topic of the remaining lines.

    Returns:
        One text of one or more lines for each of `topic_fractions`.
    """
    document_count = len(topic_fractions)
    document_ids = np.repeat(np.arange(document_count), rng.geometric(0.4, document_count))
    line_count = len(document_ids)
    probabilities = rng.beta(2 * topic_fractions + 1e-9, 2 * (1 - topic_fractions) + 1e-9)
    is_second_topic = rng.random(line_count) < probabilities[document_ids]
    line_topics = (first_topic + is_second_topic) % TOPIC_COUNT
    shape = (line_count, _CONTEXT_SIZE)
    is_on_topic = rng.random(shape) < _ON_TOPIC_PROBABILITY
    topics = np.where(is_on_topic, line_topics[:, None], rng.integers(TOPIC_COUNT, size=shape))
    contexts = TOPIC_WORDS[topics, rng.integers(WORDS_PER_TOPIC, size=shape)].tolist()
    middle = _CONTEXT_SIZE // 2
    documents = [[] for _ in range(document_count)]
    for document_id, context in zip(document_ids.tolist(), contexts, strict=True):
        documents[document_id].append(" ".join([*context[:middle], word, *context[middle:]]) + ".")
    return ["\n".join(lines) for lines in documents]
