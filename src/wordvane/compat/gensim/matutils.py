"""The vector helpers that accompany `KeyedVectors`."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.compat.gensim._errors import make_module_getattr
from wordvane.utils.validation import check_choice

_NORM_ORDERS = {"l1": 1, "l2": None, "unique": 0}

__getattr__ = make_module_getattr(__name__)


def unitvec(vec: NDArray[Any], norm: str = "l2", return_norm: bool = False) -> Any:
    """Scale a dense vector to unit norm. A zero vector is unchanged, and its norm is given as 1.

    Args:
        vec: A NumPy array.
        norm: "l2", "l1", or "unique" for the number of nonzero values.
        return_norm: Return a pair of the vector and its original norm.

    Raises:
        NotImplementedError: If `vec` is sparse or a bag of words.
    """
    check_choice("norm", norm, _NORM_ORDERS)
    if not isinstance(vec, np.ndarray):
        raise NotImplementedError(f"unitvec requires a NumPy array, not {type(vec).__name__}")
    length = float(np.linalg.norm(vec.ravel(), _NORM_ORDERS[norm])) or 1.0
    return (vec / length, length) if return_norm else vec / length


def compute_cosine(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    """Return the cosine of two vectors, or 0 for a zero vector, with minimal per-call overhead."""
    norm_product = math.sqrt(float(first.dot(first)) * float(second.dot(second)))
    return float(first.dot(second)) / norm_product if norm_product else 0.0


def argsort(x: ArrayLike, topn: int | None = None, reverse: bool = False) -> NDArray[np.intp]:
    """Return the indices of the `topn` lowest values, or with `reverse` the highest, in order."""
    keys = -np.asarray(x) if reverse else np.asarray(x)
    if topn is None or topn >= keys.size:
        return keys.argsort(kind="stable")
    candidates = np.sort(keys.argpartition(max(topn, 0))[: max(topn, 0)])
    return candidates[keys[candidates].argsort(kind="stable")]
