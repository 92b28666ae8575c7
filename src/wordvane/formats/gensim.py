"""gensim's .kv and .model files, and pickled dicts of vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.formats.gensim_objects import (
    EXTERNAL_ARRAYS_ATTRIBUTE,
    open_side_file,
    read_compressed_array,
)
from wordvane.formats.numpy_arrays import StoredArray, open_array
from wordvane.formats.safe_pickle import (
    PickleStub,
    get_attributes,
    get_type_name,
    load_pickle,
    restore_numpy_value,
    restore_string,
)
from wordvane.formats.source import DOC2VEC_MEMBERS, ModelFile
from wordvane.formats.vectors_builder import build_vectors, drop_placeholder_counts
from wordvane.formats.word_dicts import build_vectors_from_items
from wordvane.io.file_types import FileType
from wordvane.io.lazy_array import LazyArray
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.progress import warn
from wordvane.vectors.subwords import Subwords
from wordvane.vectors.vectors import Vectors

# The attribute that lists the keys, in successive versions of gensim.
_KEY_LIST_ATTRIBUTES = ("index_to_key", "index2word", "index2entity")


@dataclass(frozen=True, kw_only=True)
class _PickledKeyedVectors:
    """The state of a gensim KeyedVectors object.

    Attributes:
        source: The pickle file.
        attributes: The object's attributes.
        attribute_prefix: The object's path within its model, such as "wv.", or "".
    """

    source: ModelFile
    attributes: dict[str, Any]
    attribute_prefix: str

    def open_array(self, name: str) -> StoredArray | LazyArray | None:
        """Return an array from the pickle, or from the separate file that holds a large one."""
        external_names = map(restore_string, self.attributes.get(EXTERNAL_ARRAYS_ATTRIBUTE) or ())
        if name not in external_names:
            value = restore_numpy_value(self.attributes.get(name))
            return value if isinstance(value, np.ndarray) else None
        array_file = open_side_file(self.source, self.attribute_prefix + name)
        if array_file.stream.content_type is FileType.ZIP:
            return read_compressed_array(array_file)
        return open_array(array_file)


def read_pickle(source: ModelFile) -> Vectors:
    """Read a gensim model or a pickled dict, without importing gensim."""
    source.check_memory(source.size or 0)
    with wrap_read_errors(source.name):
        content = load_pickle(source.stream.read(source.size))
        if (documents := _select_documents(source, content)) is not None:
            return _read_documents(documents)
        if isinstance(content, dict):
            return build_vectors_from_items(source, content.items())
        attributes, prefix = get_attributes(content), ""
        if child_name := next((name for name in ("wv", "kv") if name in attributes), None):
            attributes, prefix = get_attributes(attributes[child_name]), f"{child_name}."
        key_lists = [attributes[name] for name in _KEY_LIST_ATTRIBUTES if name in attributes]
        if not key_lists:
            raise source.make_error(
                f"it is a pickled {get_type_name(content)}, not a gensim model or a dict of vectors"
            )
        model = _PickledKeyedVectors(source=source, attributes=attributes, attribute_prefix=prefix)
        return _read_keyed_vectors(model, list(restore_numpy_value(key_lists[0])))


def _select_documents(source: ModelFile, content: object) -> _PickledKeyedVectors | None:
    """Return the document vectors of a Doc2Vec model, or None if words are to be read."""
    attributes = get_attributes(content) if isinstance(content, PickleStub) else {}
    member = source.options.member if source.options.member in DOC2VEC_MEMBERS else None
    child_name = next((name for name in ("dv", "docvecs") if name in attributes), None)
    if child_name is None:
        if member == "documents":
            raise source.make_error(
                "it is not a Doc2Vec model;", " remove ", Option("member", member)
            )
        return None
    # Doc2Vec stores dm=0 as sg=1. Without dbow_words, that leaves the word vectors random.
    has_trained_words = not attributes.get("sg") or attributes.get("dbow_words")
    if member is None and has_trained_words:
        raise source.make_error(
            "it is a Doc2Vec model with two sets of vectors;",
            " specify ",
            Option("member", "documents"),
            " or ",
            Option("member", "words"),
        )
    if member == "words":
        if not has_trained_words:
            warn(f"{source.name} has dm=0 and dbow_words=0, so its word vectors are untrained")
        return None
    return _PickledKeyedVectors(
        source=source,
        attributes=get_attributes(attributes[child_name]),
        attribute_prefix=f"{child_name}.",
    )


def _read_documents(model: _PickledKeyedVectors) -> Vectors:
    attributes = model.attributes
    tags = attributes.get("index_to_key")
    matrices = map(model.open_array, ("vectors_docs", "doctag_syn0", "vectors"))
    matrix = next((matrix for matrix in matrices if matrix is not None and len(matrix)), None)
    if matrix is None:
        raise model.source.make_error("this Doc2Vec model contains no document vectors")
    if tags is None:  # gensim 3 lists only the string tags, which follow the integer ones
        string_tags = attributes.get("offset2doctag", [])
        tags = [*range(len(matrix) - len(string_tags)), *string_tags]
    names = list(map(restore_string, tags))
    return build_vectors(model.source, names, matrix, metadata={"documents": {"method": "doc2vec"}})


def _read_keyed_vectors(model: _PickledKeyedVectors, keys: list[Any]) -> Vectors:
    source, capacity = model.source, len(keys)
    while keys and keys[-1] is None:  # slots that gensim preallocated and never filled
        keys.pop()
    words = keys if set(map(type, keys)) == {str} else list(map(restore_string, keys))
    counts, subwords = _read_counts(model.attributes, keys), _read_subwords(model)
    for matrix_name in ("vectors", "syn0", "vectors_vocab"):
        if (matrix := model.open_array(matrix_name)) is not None:
            break
    else:
        raise source.make_error("this gensim model contains no word vectors")
    if len(matrix) != capacity:
        raise source.make_error(f"there are {capacity:,} words but {len(matrix):,} vectors")
    word_rows = matrix if capacity == len(words) else matrix[: len(words)]
    if subwords is not None and subwords.matrix.shape[1:] != word_rows.shape[1:]:
        raise source.make_error(
            f"its word matrix of shape {word_rows.shape} and its n-gram matrix of shape "
            f"{subwords.matrix.shape} differ in dimensions"
        )
    if subwords is None or matrix_name != "vectors_vocab":
        return build_vectors(source, words, word_rows, counts=counts, subwords=subwords)

    # gensim 4 saves only the components of a FastText word vector, not their mean.
    def compose_rows(rows: NDArray[np.int64]) -> NDArray[np.float32]:
        composed, _ = subwords.compose([words[row] for row in rows.tolist()], word_rows[rows])
        return composed

    return build_vectors(source, words, compose_rows, counts=counts, subwords=subwords)


def _read_subwords(model: _PickledKeyedVectors) -> Subwords | None:
    min_ngram = restore_numpy_value(model.attributes.get("min_n"))
    max_ngram = restore_numpy_value(model.attributes.get("max_n"))
    bucket_count = restore_numpy_value(model.attributes.get("bucket"))
    if not max_ngram or max_ngram < min_ngram or bucket_count == 0:
        return None
    matrix = model.open_array("vectors_ngrams")
    if matrix is None or not model.attributes.get("compatible_hash") or len(matrix) != bucket_count:
        warn(
            f"{model.source.name} has n-grams in a legacy gensim layout; "
            "only its in-vocabulary words are read"
        )
        return None
    ngram_matrix = matrix if matrix.dtype == np.float32 else matrix[:].astype(np.float32)
    try:
        return Subwords(
            ngram_matrix, min_ngram=min_ngram, max_ngram=max_ngram, buckets=bucket_count
        )
    except SettingError as error:
        raise model.source.make_error(f"its n-gram settings are corrupt: {error}") from error


def _read_counts(attributes: dict[str, Any], keys: list[Any]) -> NDArray[np.integer] | None:
    counts = restore_numpy_value(get_attributes(attributes.get("expandos")).get("count"))
    if isinstance(vocabulary := attributes.get("vocab"), dict):  # gensim 3
        states = (getattr(vocabulary.get(key), "state", None) or {} for key in keys)
        counts = np.array(
            [restore_numpy_value(state.get("count", state.get(b"count"))) for state in states]
        )
    if not isinstance(counts, np.ndarray) or counts.dtype.kind not in "iu":
        return None
    return drop_placeholder_counts(counts[: len(keys)]) if len(counts) >= len(keys) else None
