import numpy as np
import pytest

from tests.formats.conftest import serve_http as serve_http


@pytest.fixture(scope="session")
def original():
    return pytest.importorskip("gensim")


@pytest.fixture(scope="session")
def sentences():
    """Sentences that each draw from one of four topics, such as the words "t2w0" to "t2w19"."""
    rng = np.random.default_rng(0)
    return [[f"t{index % 4}w{word}" for word in rng.integers(20, size=12)] for index in range(600)]
