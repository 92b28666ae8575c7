import pickle

import numpy as np
import pytest

import wordvane
from wordvane import Vectors
from wordvane.vectors.config import PoolingConfig

POOLING = PoolingConfig(unit_length=True, scales=(2.0, 3.0))
METADATA = {
    "method": "svd",
    "normalized": True,
    "pooling": {"unit_length": True, "scales": [2.0, 3.0]},
    "tokenizer": {"lowercase": True},
    "composed": ["b"],
}


@pytest.fixture
def vectors():
    return Vectors(
        ["a", "b"],
        np.eye(2),
        metadata={"method": "svd"},
        is_normalized=True,
        pooling=POOLING,
        tokenizer_config={"lowercase": True},
        composed_words=["b"],
    )


def test_typed_attributes_round_trip_through_metadata(vectors, tmp_path):
    wordvane.save(vectors, tmp_path / "model.safetensors")
    for model in (
        vectors,
        vectors.replace(),
        Vectors(["a", "b"], np.eye(2), metadata=METADATA),
        wordvane.load(tmp_path / "model.safetensors"),
        pickle.loads(pickle.dumps(vectors)),
    ):
        assert model.metadata == METADATA
        assert model.is_normalized
        assert model.pooling == POOLING
        assert model.tokenizer_config == {"lowercase": True}
        assert model.composed_words == ("b",)
        assert model.composed(["A", "B"]) == ["B"]


def test_typed_attributes_ignore_unrelated_metadata_values():
    metadata = {"tokenizer": "spacy", "pooling": "max", "composed": 1984}
    vectors = Vectors(["a"], [[1]], metadata=metadata)
    assert (vectors.tokenizer_config, vectors.pooling, vectors.composed_words) == (None, None, ())
    assert vectors.metadata == metadata


def test_tokenizer_config_returns_copy(vectors):
    vectors.tokenizer_config["lowercase"] = False
    assert vectors.tokenizer_config == {"lowercase": True}


def test_replace_clears_settings(vectors):
    changed = vectors.replace(
        extra_metadata={"reduced_from": 4},
        is_normalized=False,
        composed_words=[],
        basis_changed=True,
    )
    assert changed.metadata == {
        "method": "svd",
        "tokenizer": {"lowercase": True},
        "pooling": {"unit_length": True},
        "reduced_from": 4,
    }
    assert vectors.metadata == METADATA


def test_replace_keeps_or_drops_subwords(subword_vectors):
    assert subword_vectors.replace().subwords is subword_vectors.subwords
    assert subword_vectors.replace(subwords=None).subwords is None
