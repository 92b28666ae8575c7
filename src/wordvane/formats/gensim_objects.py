"""The complete state of an object that gensim saved, read as data, and its side files."""

import os
import zipfile
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.numpy_arrays import StoredArray, read_array
from wordvane.formats.safe_pickle import (
    PickleStub,
    get_attributes,
    load_pickle,
    restore_numpy_value,
    restore_string,
)
from wordvane.formats.source import ModelFile
from wordvane.io.atomic import atomic_write
from wordvane.io.file_types import FileType
from wordvane.io.streams import wrap_read_errors

type MemoryMapMode = Literal["r", "r+", "c"]

# The attribute that lists the arrays that are stored in side files.
EXTERNAL_ARRAYS_ATTRIBUTE = "__numpys"
_ATOMIC_TYPES = {str, bytes, int, float, bool, type(None)}
_COLLECTION_TYPES = {"set": set, "frozenset": frozenset, "Counter": dict}


@dataclass(kw_only=True)
class SavedObject:
    """An instance of a class that was not imported.

    Attributes:
        class_name: The name of its class.
        attributes: Its attributes, which consist of built-in values, arrays and the two classes of
            this module.
    """

    class_name: str
    attributes: dict[str, Any]


class SavedReference(NamedTuple):
    """The name of a function or class."""

    module: str
    name: str


def read_saved_object(source: ModelFile, mmap_mode: MemoryMapMode | None = None) -> Any:
    """Read a pickle and its side files. Arrays are writable, unless `mmap_mode` is "r".

    Raises:
        FileError: If the pickle is corrupt, or a side file is missing.
    """
    source.check_memory(source.size or 0)
    with wrap_read_errors(source.name):
        content = load_pickle(source.stream.read(source.size))
        return _ObjectRestorer(source, mmap_mode).restore(content, "")


class _ObjectRestorer:
    """Converts the stubs in a pickle's content to arrays, collections and saved objects."""

    def __init__(self, source: ModelFile, mmap_mode: MemoryMapMode | None) -> None:
        self._source, self._mmap_mode = source, mmap_mode
        self._restored_by_id: dict[int, Any] = {}

    def restore(self, value: Any, prefix: str) -> Any:
        """Convert `value`, whose attributes have side files that start with `prefix`."""
        if type(value) in _ATOMIC_TYPES:
            return value
        if id(value) not in self._restored_by_id:
            self._restored_by_id[id(value)] = self._restore_container(value, prefix)
        return self._restored_by_id[id(value)]

    def _restore_container(self, value: Any, prefix: str) -> Any:
        restore = self.restore
        if isinstance(value, list | tuple | set | frozenset):
            is_flat = _ATOMIC_TYPES.issuperset(map(type, value))
            return value if is_flat else type(value)(restore(item, prefix) for item in value)
        if isinstance(value, dict):
            if all(_ATOMIC_TYPES.issuperset(map(type, part)) for part in (value, value.values())):
                return value
            return {restore(key, prefix): restore(item, prefix) for key, item in value.items()}
        if isinstance(value, type) and issubclass(value, PickleStub):
            return SavedReference(module=value.module, name=value.name)
        return self._restore_instance(value, prefix) if isinstance(value, PickleStub) else value

    def _restore_instance(self, stub: PickleStub, prefix: str) -> Any:
        if stub.name in _COLLECTION_TYPES:
            return _COLLECTION_TYPES[stub.name](*self.restore(stub.arguments, prefix))
        if (value := restore_numpy_value(stub)) is not stub:
            return value.copy() if isinstance(value, np.ndarray) else value
        saved = SavedObject(class_name=stub.name, attributes={})
        self._restored_by_id[id(stub)] = saved
        for name, value in get_attributes(stub).items():
            saved.attributes[name] = self.restore(value, f"{prefix}{name}.")
        for name in map(restore_string, saved.attributes.pop(EXTERNAL_ARRAYS_ATTRIBUTE, ())):
            saved.attributes[name] = _read_side_file(self._source, prefix + name, self._mmap_mode)
        return saved


def open_side_file(source: ModelFile, attribute_path: str) -> ModelFile:
    """Open the file that stores an array attribute such as "wv.vectors"."""
    stem = f"{source.location.file_name}.{attribute_path}"
    if (array_file := source.open_sibling(f"{stem}.npy", f"{stem}.npz")) is None:
        raise source.make_error(
            f"its vectors are in {stem}.npy, which is missing from its directory"
        )
    return array_file


def read_compressed_array(array_file: ModelFile) -> StoredArray:
    """Read the .npz side file of a compressed model."""
    with zipfile.ZipFile(array_file.get_local_path()) as archive, archive.open("val.npy") as stream:
        return read_array(array_file, stream)


def write_side_file(path: str | os.PathLike[str], attribute_path: str, array: NDArray[Any]) -> None:
    """Write an array attribute of the model at `path` to its own file."""
    with atomic_write(f"{os.fspath(path)}.{attribute_path}.npy", fsync=False) as file:
        np.save(file, array, allow_pickle=False)


def _read_side_file(
    source: ModelFile, attribute_path: str, mmap_mode: MemoryMapMode | None
) -> StoredArray:
    array_file = open_side_file(source, attribute_path)
    if array_file.stream.content_type is FileType.ZIP:
        if mmap_mode is not None:
            raise source.make_error(f"it is compressed, so mmap={mmap_mode!r} is impossible")
        return read_compressed_array(array_file).copy()
    array: StoredArray = np.load(array_file.get_local_path(), mmap_mode, allow_pickle=False)
    return array
