"""Conversion of the objects that gensim 1 to 3 saved to the attribute layout of gensim 4."""

from typing import Any

import numpy as np

from wordvane.formats.gensim_objects import SavedObject
from wordvane.formats.safe_pickle import restore_string

_CURRENT_CLASS_NAMES = {
    "Word2VecKeyedVectors": "KeyedVectors",
    "EuclideanKeyedVectors": "KeyedVectors",
    "Doc2VecKeyedVectors": "KeyedVectors",
    "DocvecsArray": "KeyedVectors",
    "Phraser": "FrozenPhrases",
}
_CURRENT_ATTRIBUTE_NAMES = {
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "syn0": "vectors",
    "vectors_docs": "vectors",
    "doctag_syn0": "vectors",
    "iter": "epochs",
    "docvecs": "dv",
    "common_terms": "connector_words",
}
_OBSOLETE_ATTRIBUTES = (
    "syn0norm",
    "vectors_norm",
    "syn0_lockf",
    "vectors_docs_lockf",
    "doctag_syn0_lockf",
    "doctags",
)


def upgrade_layout(saved: SavedObject) -> None:
    """Rename and restructure the attributes of `saved` in place. This is idempotent."""
    saved.class_name = _CURRENT_CLASS_NAMES.get(saved.class_name, saved.class_name)
    attributes = saved.attributes
    for name in ("vocabulary", "trainables"):
        if isinstance(part := attributes.get(name), SavedObject):
            del attributes[name]
            attributes.update(part.attributes | attributes)
            for suffix in ("lockf", "vocab_lockf", "ngrams_lockf"):
                attributes.pop(f"vectors_{suffix}", None)
    for old_name, new_name in _CURRENT_ATTRIBUTE_NAMES.items():
        if old_name in attributes and (value := attributes.pop(old_name)) is not None:
            attributes[new_name] = value
    for name in _OBSOLETE_ATTRIBUTES:
        attributes.pop(name, None)
    if saved.class_name.endswith("KeyedVectors") and "key_to_index" not in attributes:
        _upgrade_keyed_vectors(attributes)
    elif saved.class_name.endswith("Phrases") and isinstance(attributes.get("delimiter"), bytes):
        _upgrade_phrases(attributes)


def _upgrade_keyed_vectors(attributes: dict[str, Any]) -> None:
    records = attributes.pop("vocab", {})
    if "offset2doctag" in attributes:
        string_tags = attributes.pop("offset2doctag")
        keys = [*range(len(attributes["vectors"]) - len(string_tags)), *string_tags]
    else:
        keys = attributes["index_to_key"]
        counts = [records[key].attributes.get("count", 1) for key in keys]
        attributes["expandos"] = {"count": np.array(counts, np.int64)}
    keys = [restore_string(key) if isinstance(key, bytes) else key for key in keys]
    attributes["index_to_key"] = keys
    attributes["key_to_index"] = {key: index for index, key in enumerate(keys)}
    attributes["vector_size"] = attributes["vectors"].shape[1]


def _upgrade_phrases(attributes: dict[str, Any]) -> None:
    delimiter = attributes["delimiter"] = restore_string(attributes["delimiter"])
    connector_words = attributes.get("connector_words", ())
    attributes["connector_words"] = frozenset(map(restore_string, connector_words))
    if "vocab" in attributes:
        counts = attributes["vocab"].items()
        attributes["vocab"] = {restore_string(key): count for key, count in counts}
    if "phrasegrams" in attributes:
        # Before gensim 3.7 each value is a pair of the count and the score.
        attributes["phrasegrams"] = {
            delimiter.join(map(restore_string, words)): (
                value[1] if isinstance(value, tuple) else value
            )
            for words, value in attributes["phrasegrams"].items()
        }
