"""Safe unpickling. Nothing that a pickle names is imported or called, not even NumPy."""

import io
import math
import pickle
import re
import struct
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.pickle_scan import check_declared_sizes
from wordvane.vectors.packed_words import decode_word

_DICT_SUBCLASS_NAMES = {"OrderedDict", "defaultdict"}


class PickleStub:
    """A placeholder for a pickled object, which only records how it would be constructed.

    Attributes:
        module: The module of the pickled class or function.
        name: Its name.
        arguments: The arguments of the call.
        state: The argument of `__setstate__`.
    """

    module = ""
    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: object, **_: object) -> Self:
        """Record `arguments` here, because the NEWOBJ opcode does not call `__init__`."""
        stub = super().__new__(cls)
        stub.arguments = arguments
        return stub

    def __setstate__(self, state: object) -> None:
        self.state = state

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def extend(self, items: object) -> None:
        """Discard the items of a pickled list subclass."""


def load_pickle(data: bytes) -> Any:
    """Unpickle built-in containers, strings and numbers, with a stub for any other object."""
    try:
        check_declared_sizes(data)
        return _StubUnpickler(io.BytesIO(data), encoding="bytes").load()
    except (KeyError, IndexError, OverflowError, struct.error, pickle.UnpicklingError) as error:
        raise ValueError("the pickle is truncated or corrupt") from error


def get_attributes(value: object) -> dict[str, Any]:
    """Return the attributes of a pickled object. Python 2 pickled their names as bytes."""
    state = value.state if isinstance(value, PickleStub) else value
    if not isinstance(state, dict):
        return {}
    return {restore_string(name): attribute for name, attribute in state.items()}


def get_type_name(value: object) -> str:
    """Return the name of the type that `value` has, or would have if it were not a stub."""
    return value.name if isinstance(value, PickleStub) else type(value).__name__


def restore_string(value: object) -> str:
    """Convert a key to a string. It may be a str, bytes, an int or a NumPy scalar of those."""
    value = restore_numpy_value(value)
    if isinstance(value, bytes):
        return decode_word(value)
    if not isinstance(value, str | int):
        raise ValueError(f"a key has type {get_type_name(value)}, which is not a word")
    return str(value)


def restore_numpy_value(value: object) -> Any:
    """Rebuild a NumPy array or scalar from its stub. Any other value is returned unchanged."""
    if not isinstance(value, PickleStub):
        return value
    match value.name:
        case "scalar":
            dtype, data = value.arguments
            return _restore_array(data, dtype, (), "C").item()
        case "_frombuffer":
            data, dtype, shape, order, *_ = value.arguments
            return _restore_array(data, dtype, shape, order)
        case "_reconstruct":
            *_, shape, dtype, is_fortran, data = value.state
            return _restore_array(data, dtype, shape, "F" if is_fortran else "C")
    return value


def _restore_array(
    data: Any, dtype: PickleStub, shape: tuple[int, ...], order: Literal["C", "F"]
) -> NDArray[np.generic]:
    type_code, byte_order = restore_string(dtype.arguments[0]), restore_string(dtype.state[1])
    if type_code.startswith("O") and isinstance(data, list) and len(data) == math.prod(shape):
        return np.fromiter(data, object, len(data)).reshape(shape)
    if not re.fullmatch(r"[<>|=][fiubUS]\d+", byte_order + type_code):
        raise ValueError(f"it contains an array of unsupported dtype {type_code!r}")
    if type_code[1:] == "0":  # an empty string has an item size of 0
        return np.zeros((), type_code[0])
    return np.frombuffer(data, byte_order + type_code).reshape(shape, order=order)


class _StubUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., object]:
        # Each result is a new object, because a pickle can set attributes on what it receives.
        if (module, name) == ("_codecs", "encode"):  # protocol 2 stores bytes this way
            return lambda text, _: str.encode(text, "latin-1")
        if module == "collections" and name in _DICT_SUBCLASS_NAMES:
            return lambda items=(): dict(items) if isinstance(items, list) else {}
        return type("PickleStub", (PickleStub,), {"module": module, "name": name})
