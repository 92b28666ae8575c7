"""The LLVM implementations of the intrinsics in `simd`.

A row is an array of 16-lane vectors. LLVM legalizes these to the registers of the target CPU, so
the same source serves AVX-512, AVX2 and Arm.

Matrices must be C-contiguous. An index is either a row number, if the matrix has exactly the
padded row width, or a (row, column) tuple.
"""

# mypy: allow-untyped-decorators

import operator
from collections.abc import Callable, Iterable, Sequence

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from wordvane.numerics.simd import LANE_WIDTH
from wordvane.utils.arrays import CACHE_LINE_BYTES

type Args = Sequence[Value]
# What an intrinsic returns to Numba: its signature and its code generator.
type Definition = tuple[Signature, Callable[[BaseContext, IRBuilder, Signature, Args], Value]]
type VectorOperation = Callable[[IRBuilder, Value, Value], Value]

_INT32 = ir.IntType(32)
_MAX_L1_PREFETCH_BYTES = 512
# Multiply-adds may be fused, but no operation is reordered.
_FASTMATH_FLAGS = ("contract",)


class RowType(types.Type):  # type: ignore[misc]
    """The Numba type of a `SimdRow` with `width` elements of `dtype`."""

    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Row{width}x{dtype}")


@register_model(RowType)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, row_type: RowType) -> None:
        element_type = manager.lookup(row_type.dtype).get_value_type()
        vector_type = ir.VectorType(element_type, LANE_WIDTH)
        super().__init__(manager, row_type, ir.ArrayType(vector_type, row_type.width // LANE_WIDTH))


def _make_row_type(matrix: types.Array, lanes: types.BaseTuple) -> RowType:
    assert matrix.layout == "C"
    return RowType(matrix.dtype, LANE_WIDTH * len(lanes))


def _emit_address(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Args, row_width: int
) -> Value:
    """Emit the address of the element that `args[1]` indexes in the array `args[0]`."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    if isinstance(index_type, types.BaseTuple):
        index_pair = context.cast(builder, args[1], index_type, types.UniTuple(types.intp, 2))
        indices = cgutils.unpack_tuple(builder, index_pair)
        return cgutils.get_item_pointer(context, builder, array_type, array, indices)
    index = context.cast(builder, args[1], index_type, types.intp)
    return builder.gep(array.data, [builder.mul(index, index.type(row_width))])


def _emit_vector_pointers(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: Args, row_type: RowType
) -> list[Value]:
    """Emit a pointer to each vector of the row that `args[1]` indexes in the matrix `args[0]`."""
    llvm_type = context.get_value_type(row_type)
    address = _emit_address(context, builder, signature, args, row_type.width)
    base_pointer = builder.bitcast(address, llvm_type.element.as_pointer())
    return [builder.gep(base_pointer, [_INT32(index)]) for index in range(llvm_type.count)]


def _emit_prefetch(
    builder: IRBuilder, address: Value, byte_count: int, *, for_write: bool = False
) -> None:
    function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    prefetch = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    start = builder.bitcast(address, cgutils.voidptr_t)
    # A batch of wide rows would overflow the L1 cache, so those are prefetched only into L2.
    locality = _INT32(3 if byte_count <= _MAX_L1_PREFETCH_BYTES else 2)
    access_type, data_cache = _INT32(int(for_write)), _INT32(1)
    for offset in range(0, byte_count, CACHE_LINE_BYTES):
        pointer = builder.gep(start, [_INT32(offset)])
        builder.call(prefetch, [pointer, access_type, locality, data_cache])


def _select_lanes(builder: IRBuilder, vector: Value, lane_indices: Iterable[int]) -> Value:
    indices = list(lane_indices)
    mask = ir.Constant(ir.VectorType(_INT32, len(indices)), indices)
    return builder.shuffle_vector(vector, vector, mask)


def _unpack_row(builder: IRBuilder, row: Value) -> list[Value]:
    return [builder.extract_value(row, index) for index in range(row.type.count)]


def _emit_lanewise_dot(builder: IRBuilder, left: Value, right: Value) -> Value:
    """Emit one vector whose lanes sum to the dot product of two rows."""
    total = None
    for factors in zip(_unpack_row(builder, left), _unpack_row(builder, right), strict=True):
        product = builder.fmul(*factors, flags=_FASTMATH_FLAGS)
        total = product if total is None else builder.fadd(total, product, flags=_FASTMATH_FLAGS)
    return total


@intrinsic
def count_trailing_zeros(_: TypingContext, bits: types.Integer) -> Definition:
    """Count the trailing zero bits of a nonzero uint64."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.uint64), codegen


@intrinsic
def prefetch_item(_: TypingContext, array: types.Array, index: types.Type) -> Definition:
    """Prefetch one element into the cache. An out-of-bounds index is safe."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        _emit_prefetch(builder, _emit_address(context, builder, sig, args, 1), 1)

    return types.none(array, index), codegen


@intrinsic
def prefetch_for_write(_: TypingContext, array: types.Array, index: types.Type) -> Definition:
    """Prefetch one element, and take its cache line from any other core that holds it."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        _emit_prefetch(builder, _emit_address(context, builder, sig, args, 1), 1, for_write=True)

    return types.none(array, index), codegen


@intrinsic
def prefetch_row(
    _: TypingContext, matrix: types.Array, index: types.Type, lanes: types.BaseTuple
) -> Definition:
    """Prefetch one row into the cache. An out-of-bounds index is safe."""
    row_type = _make_row_type(matrix, lanes)

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        address = _emit_address(context, builder, sig, args, row_type.width)
        _emit_prefetch(builder, address, row_type.width * row_type.dtype.bitwidth // 8)

    return types.none(matrix, index, lanes), codegen


@intrinsic
def load_row(
    _: TypingContext, matrix: types.Array, index: types.Type, lanes: types.BaseTuple
) -> Definition:
    """Load the `SimdRow` at `index`."""
    row_type = _make_row_type(matrix, lanes)

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        pointers = _emit_vector_pointers(context, builder, sig, args, row_type)
        return cgutils.pack_array(builder, [builder.load(pointer, align=4) for pointer in pointers])

    return row_type(matrix, index, lanes), codegen


@intrinsic
def store_row(_: TypingContext, matrix: types.Array, index: types.Type, row: RowType) -> Definition:
    """Store a `SimdRow` at `index`."""
    assert matrix.mutable and matrix.layout == "C" and matrix.dtype == row.dtype

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        pointers = _emit_vector_pointers(context, builder, sig, args, row)
        for vector, pointer in zip(_unpack_row(builder, args[2]), pointers, strict=True):
            builder.store(vector, pointer, align=4)

    return types.none(matrix, index, row), codegen


@intrinsic
def make_zero_row(_: TypingContext, matrix: types.Array, lanes: types.BaseTuple) -> Definition:
    """Return a `SimdRow` of zeros with the dtype of `matrix`."""
    row_type = _make_row_type(matrix, lanes)

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        return ir.Constant(context.get_value_type(row_type), None)

    return row_type(matrix, lanes), codegen


@intrinsic
def dot(_: TypingContext, left: RowType, right: RowType) -> Definition:
    """Compute the dot product of two rows."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        total, width = _emit_lanewise_dot(builder, *args), LANE_WIDTH
        while width := width // 2:
            lower_half = _select_lanes(builder, total, range(width))
            upper_half = _select_lanes(builder, total, range(width, 2 * width))
            total = builder.fadd(lower_half, upper_half)
        return builder.extract_element(total, _INT32(0))

    return left.dtype(left, right), codegen


@intrinsic
def integer_dot(
    _: TypingContext, codes: types.Array, index: types.Integer, query: types.Array
) -> Definition:
    """Multiply an int8 row of `codes` by an int16 `query` whose length is a multiple of 32."""
    step_width = 2 * LANE_WIDTH
    product_type, sum_type = ir.VectorType(_INT32, step_width), ir.VectorType(_INT32, LANE_WIDTH)

    def load_as_int32(builder: IRBuilder, start: Value, step: Value, bit_width: int) -> Value:
        vector_type = ir.VectorType(ir.IntType(bit_width), step_width)
        pointer = builder.gep(builder.bitcast(start, vector_type.as_pointer()), [step])
        return builder.sext(builder.load(pointer, align=1), product_type)

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        codes_array = context.make_array(codes)(context, builder, args[0])
        query_array = context.make_array(query)(context, builder, args[2])
        length = query_array.nitems
        row_start = builder.gep(codes_array.data, [builder.mul(args[1], length)])
        query_start = query_array.data
        total = cgutils.alloca_once_value(builder, sum_type(None))
        with cgutils.for_range(builder, builder.udiv(length, length.type(step_width))) as loop:
            products = builder.mul(
                load_as_int32(builder, row_start, loop.index, 8),
                load_as_int32(builder, query_start, loop.index, 16),
            )
            # LLVM compiles a sum of adjacent products to one x86 pmaddwd instruction.
            even = _select_lanes(builder, products, range(0, step_width, 2))
            odd = _select_lanes(builder, products, range(1, step_width, 2))
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        reduce_add = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(_INT32, [sum_type]),
            f"llvm.vector.reduce.add.v{LANE_WIDTH}i32",
        )
        return builder.call(reduce_add, [builder.load(total)])

    return types.int32(codes, types.intp, query), codegen


@intrinsic
def atomic_load(_: TypingContext, array: types.Array, index: types.Type) -> Definition:
    """Load an element that other threads write, with acquire ordering."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        address = _emit_address(context, builder, sig, args, 1)
        return builder.load_atomic(address, "acquire", array.dtype.bitwidth // 8)

    return array.dtype(array, index), codegen


@intrinsic
def atomic_add(
    _: TypingContext, array: types.Array, index: types.Type, value: types.Type
) -> Definition:
    """Atomically add `value` to an element."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        address = _emit_address(context, builder, sig, args, 1)
        builder.atomic_rmw("add", address, args[2], "seq_cst")

    return types.none(array, index, array.dtype), codegen


@intrinsic
def call_function_pointer(
    _: TypingContext, address: types.Integer, arguments: types.BaseTuple
) -> Definition:
    """Call a C function that returns a float32. An array is passed as a pointer to its data."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        values = [
            context.make_array(item_type)(context, builder, item).data
            if isinstance(item_type, types.Array)
            else item
            for item_type, item in zip(
                arguments, cgutils.unpack_tuple(builder, args[1]), strict=True
            )
        ]
        function_type = ir.FunctionType(ir.FloatType(), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], function_type.as_pointer()), values)

    return types.float32(address, arguments), codegen


@intrinsic
def compare_and_swap(
    _: TypingContext, array: types.Array, index: types.Type, expected: types.Type, value: types.Type
) -> Definition:
    """Atomically store `value` if the element equals `expected`, and return whether it did."""

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        address = _emit_address(context, builder, sig, args, 1)
        return builder.extract_value(builder.cmpxchg(address, args[2], args[3], "seq_cst"), 1)

    return types.boolean(array, index, array.dtype, array.dtype), codegen


def _make_arithmetic(instruction: str) -> VectorOperation:
    def emit_instruction(builder: IRBuilder, left: Value, right: Value) -> Value:
        return getattr(builder, instruction)(left, right, flags=_FASTMATH_FLAGS)

    return emit_instruction


def _emit_not_equal(builder: IRBuilder, left: Value, right: Value) -> Value:
    """Emit a vector that is 1.0 in the lanes where the operands differ, and 0.0 elsewhere."""
    ones, zeros = left.type([1.0] * LANE_WIDTH), left.type(None)
    return builder.select(builder.fcmp_ordered("!=", left, right), ones, zeros)


def _register_operator(python_operator: object, operation: VectorOperation) -> None:
    """Define a binary operator on rows. A scalar left operand is broadcast."""

    def make_typer(_: TypingContext) -> Callable[[types.Type, types.Type], RowType | None]:
        return lambda left, right: right if isinstance(right, RowType) else None

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
        left_type, right_type = sig.args
        right_vectors = _unpack_row(builder, args[1])
        if isinstance(left_type, RowType):
            left_vectors = _unpack_row(builder, args[0])
        else:
            scalar = context.cast(builder, args[0], left_type, right_type.dtype)
            vector = builder.insert_element(right_vectors[0].type(None), scalar, _INT32(0))
            left_vectors = [_select_lanes(builder, vector, [0] * LANE_WIDTH)] * len(right_vectors)
        operand_pairs = zip(left_vectors, right_vectors, strict=True)
        return cgutils.pack_array(builder, [operation(builder, *pair) for pair in operand_pairs])

    type_callable(python_operator)(make_typer)
    for left_operand_type in (RowType, types.Number):
        lower_builtin(python_operator, left_operand_type, RowType)(codegen)


_register_operator(operator.add, _make_arithmetic("fadd"))
_register_operator(operator.sub, _make_arithmetic("fsub"))
_register_operator(operator.mul, _make_arithmetic("fmul"))
_register_operator(operator.truediv, _make_arithmetic("fdiv"))
_register_operator(operator.ne, _emit_not_equal)


@type_callable(abs)
def _make_abs_typer(_: TypingContext) -> Callable[[types.Type], RowType | None]:
    return lambda row: row if isinstance(row, RowType) else None


@lower_builtin(abs, RowType)
def _emit_abs(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> Value:
    vector_type = args[0].type.element
    fabs = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(vector_type, [vector_type]),
        f"llvm.fabs.v{LANE_WIDTH}f{sig.return_type.dtype.bitwidth}",
    )
    vectors = [builder.call(fabs, [vector]) for vector in _unpack_row(builder, args[0])]
    return cgutils.pack_array(builder, vectors)
