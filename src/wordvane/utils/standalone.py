"""Kernels that Numba compiles but that run without it, through a C entry point.

The arguments are flattened into one buffer of 8-byte fields, which the entry point unpacks. There
is no wrapper for Python objects, which also makes compilation faster.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from wordvane.utils.object_cache import ENTRY_SYMBOL, compile_lock, load_function

# Returns Numba's status code. A CFUNCTYPE call releases the GIL.
_ENTRY_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)
_FIELD_BYTES = 8

# The compile-time type of an argument: an array's dtype and ndim, a tuple's class and the types
# of its items, or the name of a scalar type.
type _ArgumentType = tuple[np.dtype[Any], int] | tuple[type, tuple[_ArgumentType, ...]] | str


class _Specialization(NamedTuple):
    entry: Callable[[bytes, object], int]
    packer: struct.Struct


class StandaloneFunction:
    """A function that is compiled, or loaded from the cache, for each list of argument types."""

    def __init__(self, function: FunctionType, create_dispatcher: Callable[[], Any]) -> None:
        code = function.__code__
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._parameter_names = code.co_varnames[: code.co_argcount]
        self._create_dispatcher = create_dispatcher
        self._specializations: dict[_ArgumentType, _Specialization] = {}

    def __call__(self, *args: object, **kwargs: object) -> int:
        """Call the compiled code, and return its integer result, or 0 if it has none."""
        arguments = args + tuple(kwargs[name] for name in self._parameter_names[len(args) :])
        fields: list[float] = []
        signature = _flatten_argument(arguments, fields)
        entry, packer = self._specializations.get(signature) or self._load(signature, fields)
        result = ctypes.c_int64()
        if entry(packer.pack(*fields), ctypes.byref(result)):
            raise RuntimeError(f"the kernel {self._name} raised an exception")
        return result.value

    def _load(self, signature: _ArgumentType, fields: list[float]) -> _Specialization:
        with compile_lock:
            if signature not in self._specializations:
                address = load_function(
                    self._name,
                    signature,
                    lambda: _build_modules(self._create_dispatcher(), signature),
                )
                codes = "".join("d" if isinstance(field, float) else "q" for field in fields)
                self._specializations[signature] = _Specialization(
                    entry=_ENTRY_PROTOTYPE(address), packer=struct.Struct(codes)
                )
            return self._specializations[signature]


def _flatten_argument(value: object, fields: list[float]) -> _ArgumentType:
    """Append the fields that represent `value`, and return its type."""
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.dtype.isnative):
            raise TypeError(
                f"a kernel requires C-contiguous arrays in native byte order, got shape "
                f"{value.shape}, strides {value.strides} and dtype {value.dtype}"
            )
        fields += value.ctypes.data, *value.shape
        return value.dtype, value.ndim
    if isinstance(value, tuple):
        return type(value), tuple([_flatten_argument(item, fields) for item in value])
    if isinstance(value, int | np.integer):
        fields.append(int(value))
        return "int64"
    if isinstance(value, float | np.floating):
        fields.append(float(value))
        return "float32" if isinstance(value, np.float32) else "float64"
    raise TypeError(f"a kernel takes arrays, numbers and tuples of them, got {value!r}")


def _convert_to_numba_type(argument_type: Any) -> Any:
    import numba

    if isinstance(argument_type, str):
        return getattr(numba.types, argument_type)
    if isinstance(argument_type[0], np.dtype):
        dtype, ndim = argument_type
        return numba.types.Array(numba.from_dtype(dtype), ndim, "C")
    tuple_class, item_types = argument_type
    numba_types = [_convert_to_numba_type(item_type) for item_type in item_types]
    return numba.types.BaseTuple.from_types(numba_types, tuple_class)


def _build_modules(dispatcher: Any, signature: _ArgumentType) -> list[str]:
    """Return the LLVM IR of the entry point, and that of the function which it calls."""
    from llvmlite import ir
    from numba import types

    argument_types = tuple(_convert_to_numba_type(signature))
    dispatcher.compile(argument_types)
    compiled = dispatcher.overloads[argument_types]
    context, return_type = compiled.target_context, compiled.signature.return_type
    int32, int64 = ir.IntType(32), ir.IntType(64)
    module = context.create_module(ENTRY_SYMBOL)
    entry = ir.Function(module, ir.FunctionType(int32, [int64.as_pointer()] * 2), ENTRY_SYMBOL)
    builder = ir.IRBuilder(entry.append_basic_block())
    field_buffer, result_pointer = entry.args

    def iter_fields() -> Iterator[Any]:
        pointer = field_buffer
        while True:
            yield builder.load(pointer, align=_FIELD_BYTES)
            pointer = builder.gep(pointer, [int64(1)])

    fields = iter_fields()
    arguments = [_emit_argument(context, builder, item, fields) for item in argument_types]
    callee = context.declare_function(module, compiled.fndesc)
    status, result = context.call_conv.call_function(
        builder, callee, return_type, argument_types, arguments
    )
    if return_type != types.none:
        builder.store(context.cast(builder, result, return_type, types.int64), result_pointer)
    builder.ret(builder.zext(status.is_error, int32))
    return [str(module), dispatcher.inspect_llvm(argument_types)]


def _emit_argument(context: Any, builder: Any, numba_type: Any, fields: Iterator[Any]) -> Any:
    """Emit the value that `_flatten_argument` turned into the next of `fields`."""
    from numba import types

    if isinstance(numba_type, types.BaseTuple):
        items = [_emit_argument(context, builder, item, fields) for item in numba_type]
        return context.make_tuple(builder, numba_type, items)
    if isinstance(numba_type, types.Float):
        value = builder.bitcast(next(fields), context.get_value_type(types.float64))
        return context.cast(builder, value, types.float64, numba_type)
    if not isinstance(numba_type, types.Array):
        return next(fields)
    array = context.make_array(numba_type)(context, builder)
    data = builder.inttoptr(next(fields), array.data.type)
    shape = [next(fields) for _ in range(numba_type.ndim)]
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(data.type.pointee))
    strides = [item_size]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None
    )
    return array._getvalue()
