"""Saving and loading in gensim's layout: a pickle, with large arrays in side files."""

import copy
import inspect
import logging
import os
import pickle
import sys
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from datetime import datetime
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, NoReturn, Self

import numpy as np

from wordvane.compat.gensim._errors import translate_file_errors
from wordvane.compat.gensim._legacy import upgrade_layout
from wordvane.formats.gensim_objects import (
    EXTERNAL_ARRAYS_ATTRIBUTE,
    MemoryMapMode,
    SavedObject,
    SavedReference,
    read_saved_object,
    write_side_file,
)
from wordvane.formats.output import open_output, split_compression_suffix
from wordvane.formats.source import FileLocation, LoadConfig, check_path, open_model_file
from wordvane.utils.progress import logger, warn
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from collections.abc import Callable

# The attributes in gensim's files that hold only caches, bookkeeping or methods.
_DISCARDED_ATTRIBUTES = {
    "__scipys",
    "__ignoreds",
    "__recursive_saveloads",
    "load",
    "load_fasttext_format",
    "random",
    "hashfxn",
    "callbacks",
    "cum_table",
    "buckets_word",
    "norms",
}


def call_on_class_only(*args: object, **kwargs: object) -> NoReturn:
    """Stand in for `load` on an instance, where its result would be discarded by mistake."""
    raise AttributeError("load returns a new object, so it must be called on the class")


class SaveLoad:
    """The base class of everything that can be saved.

    Attributes:
        lifecycle_events: The recorded events, such as training runs. None disables recording.
    """

    # Attributes that are recomputed or reset on loading.
    _transient_attributes: ClassVar[frozenset[str]] = frozenset()
    lifecycle_events: list[dict[str, Any]] | None

    def add_lifecycle_event(
        self, event_name: str, log_level: int | None = logging.INFO, **event: Any
    ) -> None:
        """Append `event` to `lifecycle_events`, and log it at `log_level` unless that is None."""
        event |= {"event": event_name, "datetime": datetime.now().isoformat()}
        if log_level:
            logger.log(log_level, "%s: %s", type(self).__name__, event)
        if (events := vars(self).setdefault("lifecycle_events", [])) is not None:
            events.append(event)

    def save(
        self,
        fname_or_handle: PathLike | BinaryIO,
        separately: Collection[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Save the object. A compressed file or an open file holds all arrays itself.

        Args:
            fname_or_handle: A path with any name, or a binary file.
            separately: The array attributes to store in side files, which can be memory-mapped.
            sep_limit: If `separately` is None, the size from which an array gets a side file.
            ignore: The attributes to store as None.
            pickle_protocol: The version of the pickle format.

        Raises:
            OSError: If the file cannot be written.
        """
        side_arrays: dict[str, np.ndarray[Any, Any]] = {}
        path = fname_or_handle if isinstance(fname_or_handle, str | os.PathLike) else None
        has_side_files = path is not None and not split_compression_suffix(path)[1]

        def copy_for_saving(original: SaveLoad, prefix: str) -> SaveLoad:
            saved = copy.copy(original)
            attributes, external_names = vars(saved), []
            for name, value in list(attributes.items()):
                if name in original._transient_attributes:
                    del attributes[name]
                elif name in ignore:
                    attributes[name] = None
                elif isinstance(value, SaveLoad):
                    attributes[name] = copy_for_saving(value, f"{prefix}{name}.")
                elif isinstance(value, np.ndarray):
                    attributes[name] = np.asarray(value)  # not a memory map
                    is_large = value.size >= sep_limit if separately is None else name in separately
                    if has_side_files and is_large and not value.dtype.hasobject:
                        side_arrays[prefix + name] = attributes.pop(name)
                        external_names.append(name)
            attributes[EXTERNAL_ARRAYS_ATTRIBUTE] = external_names
            return saved

        # Like gensim, this does not wait for the disk, which would take five times as long.
        output: Any = (
            nullcontext(fname_or_handle) if path is None else open_output(path, fsync=False)
        )
        with translate_file_errors(), output as file:
            # Pickling comes first, so that its failure leaves an earlier model's files intact.
            pickle.dump(copy_for_saving(self, ""), file, pickle_protocol)
            for attribute_path, array in side_arrays.items():
                assert path is not None
                write_side_file(path, attribute_path, array)

    @classmethod
    def load(cls, fname: PathLike, mmap: MemoryMapMode | None = None) -> Self:
        """Load a file that this adapter or gensim saved. No code in the file is executed.

        Args:
            fname: A path or URL.
            mmap: The mode in which to memory-map the side files, such as "r".

        Returns:
            An instance of the class that was saved.

        Raises:
            FileNotFoundError: If the file is missing.
            ValueError: If it is corrupt, or holds an object that the adapter does not provide.
        """
        location = FileLocation(check_path("fname", fname))
        with translate_file_errors(), open_model_file(location, LoadConfig()) as source:
            saved = read_saved_object(source, mmap)
        loaded: Self = _instantiate(saved, location.name)
        return loaded

    def _restore_state(self, attributes: dict[str, Any]) -> None:
        """Initialize a new, empty instance from saved attributes."""
        vars(self).update(attributes)


def find_imported_function(
    reference: SavedReference, parameter_names: Collection[str]
) -> Callable[..., Any] | None:
    """Return the function that a file names, if it is imported and has these parameters."""
    module = sys.modules.get(reference.module)
    function = vars(module).get(reference.name) if module else None
    if not inspect.isfunction(function):
        return None
    return function if inspect.signature(function).parameters.keys() >= {*parameter_names} else None


def _iter_subclasses(base: type[SaveLoad]) -> Iterator[type[SaveLoad]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _iter_subclasses(subclass)


def _instantiate(saved: object, file_name: str) -> Any:
    classes = {subclass.__name__: subclass for subclass in _iter_subclasses(SaveLoad)}
    if isinstance(saved, SavedObject):
        upgrade_layout(saved)
    if not isinstance(saved, SavedObject) or saved.class_name not in classes:
        type_name = saved.class_name if isinstance(saved, SavedObject) else type(saved).__name__
        raise ValueError(f"{file_name} holds a {type_name}, which the adapter cannot load")
    attributes = {}
    for name, value in saved.attributes.items():
        if name in _DISCARDED_ATTRIBUTES:
            continue
        if isinstance(value, SavedObject):
            upgrade_layout(value)
            if value.class_name not in classes:
                warn(f"{file_name}: skipped the attribute {name!r}, of type {value.class_name}")
                continue
            value = _instantiate(value, file_name)
        attributes[name] = value
    instance = object.__new__(classes[saved.class_name])
    instance._restore_state(attributes)
    return instance
