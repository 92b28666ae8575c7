"""A uniform interface to the kinds of teacher: a function from texts to embeddings."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.exceptions import SettingError
from wordvane.formats.api import load
from wordvane.numerics.coercion import as_float_array
from wordvane.options.training import TeacherSource
from wordvane.training.distillation.onnx_encoder import OnnxSentenceEncoder
from wordvane.vectors.vectors import Vectors

type EncodeFunction = Callable[[list[str]], NDArray[np.float32]]

# A user's function may hold a tokenizer or a connection that is not thread-safe.
_user_function_lock = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Teacher:
    """A model to distill.

    Attributes:
        encode: Returns one embedding per text, with zeros for a text that the model lacks.
        metadata: The description that is saved with the distilled vectors.
        encodes_passages: Whether `encode` accepts running text as well as single words.
    """

    encode: EncodeFunction
    metadata: dict[str, object]
    encodes_passages: bool = True


def load_teacher(source: TeacherSource) -> Teacher:
    """Convert the `teacher` option of `train` to a `Teacher`.

    Raises:
        SettingError: If `source` has an unsupported type.
        FileError: If the model cannot be read.
    """
    if isinstance(source, Vectors):
        return _wrap_vectors(source, "vectors")
    if callable(source):
        name = getattr(source, "__qualname__", type(source).__qualname__)
        return Teacher(encode=partial(_call_user_function, source), metadata={"name": name})
    if not isinstance(source, str | os.PathLike):
        raise SettingError(
            "teacher must be a sentence transformer's name or directory, a function or Vectors, "
            f"got {type(source).__name__}"
        )
    location = os.path.expanduser(source)
    is_on_hub = location.startswith("hf:")
    # The metadata must not disclose a local path.
    name = location if is_on_hub else os.path.basename(os.path.abspath(location))
    is_repository = is_on_hub and location.count("/") < 2
    marker_paths = (os.path.join(location, name) for name in ("tokenizer.json", "modules.json"))
    if is_repository or any(map(os.path.isfile, marker_paths)):
        encoder = OnnxSentenceEncoder(location)
        return Teacher(encode=encoder, metadata={"name": name, **encoder.metadata})
    return _wrap_vectors(load(location), name)


def _wrap_vectors(vectors: Vectors, name: str) -> Teacher:
    return Teacher(
        encode=lambda words: vectors.lookup(words)[0],
        metadata={"name": name, "words": len(vectors), "dimensions": vectors.dimensions},
        encodes_passages=False,
    )


def _call_user_function(
    function: Callable[[list[str]], ArrayLike], texts: list[str]
) -> NDArray[np.float32]:
    with _user_function_lock:
        embeddings = as_float_array(function(texts), np.float32)
    if embeddings.ndim != 2 or len(embeddings) != len(texts) or embeddings.shape[1] == 0:
        raise SettingError(
            f"teacher must return shape ({len(texts)}, dimensions), got {embeddings.shape}"
        )
    is_finite = np.isfinite(embeddings).all(axis=1)
    if not np.all(is_finite):
        raise SettingError(f"teacher returned NaN or infinity for {texts[np.argmin(is_finite)]!r}")
    return embeddings
