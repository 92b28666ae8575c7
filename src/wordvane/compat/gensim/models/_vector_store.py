"""The storage and lookup of `KeyedVectors`."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from wordvane.compat.gensim._persistence import SaveLoad
from wordvane.numerics.dense import compute_row_norms, normalize_rows
from wordvane.utils.arrays import as_readonly
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.vocabulary import Vocabulary

# Usually a string or an integer, but any hashable value can be stored.
type Key = Any
type Matrix = NDArray[np.floating]

REAL = np.float32
KEY_TYPES = (str, int, np.integer)


def prep_vectors(
    target_shape: tuple[int, int],
    prior_vectors: Matrix | None = None,
    seed: int = 0,
    dtype: DTypeLike = REAL,
) -> Matrix:
    """Return `prior_vectors` extended to `target_shape` with values between ±1 / dimensions."""
    if prior_vectors is not None and prior_vectors.shape == target_shape:
        return prior_vectors
    vectors = np.random.default_rng(seed).random(target_shape, REAL)
    vectors -= 0.5
    vectors *= 2 / target_shape[1]
    if prior_vectors is not None:
        retained = prior_vectors[: target_shape[0]]
        vectors[: len(retained), : retained.shape[1]] = retained
    return vectors.astype(dtype, copy=False)


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> NDArray[np.float32]:
    """Return a random vector of values between ±0.5 / `size`, determined by any `seed_string`."""
    seed = None
    if seed_string:
        # The built-in hash of a string differs between processes.
        seed = zlib.crc32(seed_string.encode()) if hashfxn is hash else abs(hashfxn(seed_string))
    return np.asarray((np.random.default_rng(seed).random(size, REAL) - 0.5) / size)


def wrap_matrix(matrix: Matrix, counts: NDArray[np.integer] | None = None) -> Vectors:
    """Return `matrix` as `Vectors` whose words are row numbers, which avoids a copy."""
    return Vectors(Vocabulary(map(str, range(len(matrix))), counts), as_readonly(matrix))


def _make_removed_attribute(name: str, replacement: str) -> property:
    def reject_access(*arguments: object) -> NoReturn:
        raise AttributeError(f"{name} was removed in gensim 4; use {replacement}")

    return property(reject_access, reject_access)


class VectorStore(SaveLoad):
    """A mutable mapping from keys to vectors.

    A key is matched exactly. An integer that is not a key is a row index.

    Args:
        vector_size: The number of dimensions.
        count: The number of rows to preallocate for `add_vector`.
        dtype: The element type of `vectors`.
        mapfile_path: Unsupported.

    Attributes:
        vectors: The writable matrix, of shape (key_count, vector_size).
        index_to_key: The key of each row.
        key_to_index: The row of each key.
        expandos: Arrays with one value per key, such as "count".
        norms: The cached row norms. After writing to `vectors`, call `fill_norms(force=True)`.
        vectors_lockf: The factor on each row's training updates, or one for all rows.
    """

    _transient_attributes = frozenset({"norms"})
    norms: Matrix | None = None
    next_index = 0
    mapfile_path = None

    vocab = _make_removed_attribute("vocab", "key_to_index, index_to_key or get_vecattr")
    index2word = _make_removed_attribute("index2word", "index_to_key")
    index2entity = _make_removed_attribute("index2entity", "index_to_key")
    vectors_norm = _make_removed_attribute("vectors_norm", "get_normed_vectors()")

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = REAL,
        mapfile_path: str | None = None,
    ) -> None:
        if mapfile_path is not None:
            raise NotImplementedError(f"mapfile_path={mapfile_path!r} is not supported")
        self.vector_size = vector_size
        self.index_to_key: list[Key] = [None] * count
        self.key_to_index: dict[Key, int] = {}
        self.vectors: Matrix = np.zeros((count, vector_size), dtype)
        self.expandos: dict[str, NDArray[Any]] = {}
        self.vectors_lockf = np.ones(1, REAL)

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> Matrix:
        if isinstance(key_or_keys, KEY_TYPES):
            return self.get_vector(key_or_keys)
        return np.vstack([self.get_vector(key) for key in key_or_keys])

    def __setitem__(self, keys: Key | list[Key], weights: ArrayLike) -> None:
        self.add_vectors(keys if isinstance(keys, list) else [keys], weights, replace=True)

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Return the row of `key`. If it is absent, return `default`, or raise `KeyError`."""
        if (index := self.key_to_index.get(key)) is not None:
            return index
        if isinstance(key, int | np.integer) and 0 <= key < len(self.index_to_key):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def has_index_for(self, key: Key) -> bool:
        """Return whether `key` has a row."""
        return self.get_index(key, -1) >= 0

    def get_vector(self, key: Key, norm: bool = False) -> Matrix:
        """Return the read-only vector of `key`, scaled to unit length if `norm` is true."""
        index = self.get_index(key)
        vector: Matrix = self.vectors[index]
        if norm:
            vector = vector / (self._get_norms()[index] or 1)
        vector.setflags(write=False)
        return vector

    def word_vec(self, *args: Any, **kwargs: Any) -> Matrix:
        """Apply `get_vector`."""
        return self.get_vector(*args, **kwargs)

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """Return the value of the attribute `attr`, such as "count", for `key`."""
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: object) -> None:
        """Set the value of the attribute `attr` for `key`, creating the attribute if needed."""
        self.allocate_vecattrs([attr], [object if isinstance(val, str) else type(val)])
        self.expandos[attr][self.get_index(key)] = val

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[DTypeLike] | None = None
    ) -> None:
        """Give each of `attrs`, by default all, one value per key. New values are zero."""
        names = list(self.expandos if attrs is None else attrs)
        dtypes = [self.expandos[name].dtype for name in names] if types is None else types
        for name, dtype in zip(names, dtypes, strict=True):
            values = self.expandos.setdefault(name, np.zeros(0, dtype))
            if not np.can_cast(dtype, values.dtype, "same_kind"):
                raise TypeError(f"the attribute {name!r} has dtype {values.dtype}, not {dtype}")
            if len(values) != len(self):
                padding = np.zeros(max(0, len(self) - len(values)), values.dtype)
                self.expandos[name] = np.concatenate([values[: len(self)], padding])

    def resize_vectors(self, seed: int = 0) -> None:
        """Give each key in `index_to_key` that has no row a random vector."""
        self.vectors = prep_vectors((len(self), self.vector_size), self.vectors, seed)
        self.allocate_vecattrs()
        self.norms = None

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Store one vector, in the next preallocated row if there is one, and return its row."""
        index = self.next_index
        if key in self.key_to_index or index >= len(self) or self.index_to_key[index] is not None:
            self.add_vectors([key], vector)
            return self.key_to_index[key]
        self.vectors[index] = vector
        self.index_to_key[index], self.key_to_index[key] = key, index
        self.next_index += 1
        self.norms = None
        return index

    def add_vectors(
        self,
        keys: Key | Sequence[Key],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Store several vectors.

        Args:
            keys: The keys, or one key.
            weights: Their vectors, of shape (len(keys), vector_size).
            extras: Attributes such as "count", each with one value per key.
            replace: Overwrite the vectors of existing keys, which are otherwise retained.

        Raises:
            ValueError: If `weights` has the wrong shape. Nothing is then changed.
        """
        key_list = [keys] if isinstance(keys, KEY_TYPES) else list(keys)
        matrix = np.atleast_2d(np.asarray(weights, self.vectors.dtype))
        if matrix.shape != (expected_shape := (len(key_list), self.vector_size)):
            raise ValueError(f"weights must have shape {expected_shape}, not {matrix.shape}")
        previous_count = len(self)
        self._append_keys([key for key in dict.fromkeys(key_list) if key not in self.key_to_index])
        rows = np.array([self.key_to_index[key] for key in key_list], np.intp)
        selection = slice(None) if replace or not previous_count else rows >= previous_count
        if len(self) > previous_count:
            padding = np.empty((len(self) - previous_count, self.vector_size), matrix.dtype)
            self.vectors = np.concatenate([self.vectors, padding]) if previous_count else padding
            self.allocate_vecattrs()
        self.vectors[rows[selection]] = matrix[selection]
        for name, extra in (extras or {}).items():
            values = np.asarray(extra)
            self.allocate_vecattrs([name], [values.dtype])
            self.expandos[name][rows[selection]] = values[selection]
        self.norms = None

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms` if it is not cached, or if `force` is true."""
        if force or self.norms is None:
            self.norms = compute_row_norms(self.vectors)

    def get_normed_vectors(self) -> Matrix:
        """Return a copy of `vectors` with rows of unit length."""
        return normalize_rows(self.vectors, self._get_norms())

    def unit_normalize_all(self) -> None:
        """Scale every row of `vectors` to unit length, in place."""
        self.vectors /= np.where(self._get_norms() > 0, self._get_norms(), 1)[:, np.newaxis]
        self.norms = None

    def init_sims(self, replace: bool = False) -> None:
        """Cache the norms. With `replace`, normalize the vectors in place."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()

    def sort_by_descending_frequency(self) -> None:
        """Reorder the keys, vectors and attributes by descending "count"."""
        if len(self):
            self._reorder_rows(np.argsort(self.expandos["count"], kind="stable")[::-1])

    def _reorder_rows(self, order: NDArray[np.intp]) -> None:
        keys = [self.index_to_key[index] for index in order.tolist()]
        self.index_to_key, self.key_to_index = [], {}
        self._append_keys(keys)
        self.expandos = {name: values[order] for name, values in self.expandos.items()}
        if len(self.vectors):
            self.vectors = self.vectors[order]
        if len(self.vectors_lockf) == len(order):
            self.vectors_lockf = self.vectors_lockf[order]
        self.norms = None

    def _append_keys(self, keys: Sequence[Key]) -> None:
        self.key_to_index.update(zip(keys, range(len(self), len(self) + len(keys)), strict=True))
        self.index_to_key.extend(keys)

    def _get_norms(self) -> Matrix:
        self.fill_norms()
        assert self.norms is not None
        return self.norms

    def _restore_state(self, attributes: dict[str, Any]) -> None:
        super()._restore_state({"expandos": {}, "vectors_lockf": np.ones(1, REAL)} | attributes)
