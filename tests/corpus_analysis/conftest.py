import numpy as np
import pandas as pd
import pytest

from benchmarks.findings import corpora


@pytest.fixture(scope="session")
def topic_vectors():
    return corpora.make_topic_vectors()


@pytest.fixture(scope="session")
def speeches():
    """Documents in which `moved` drifts from topic 0 to 1 by year, and `split` varies by party."""
    rng, size = np.random.default_rng(0), 240
    year, party = 1950 + np.arange(size) // 4, np.tile(["D", "R"], size // 2)
    lines = (
        corpora.generate_documents("Moved", np.linspace(0.02, 0.98, size), rng),
        corpora.generate_documents("split", np.where(party == "D", 0.1, 0.9), rng, first_topic=4),
        corpora.generate_documents("steady", np.zeros(size), rng, first_topic=8),
    )
    fields = {
        "year": year,
        "party": party,
        "speaker": rng.integers(10, size=size) * 2 + (party == "D"),
    }
    return pd.DataFrame({"text": list(map("\n".join, zip(*lines, strict=True)))} | fields)


@pytest.fixture(scope="session")
def corpus(speeches):
    return corpora.read_text_column(speeches)
