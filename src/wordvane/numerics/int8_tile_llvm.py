"""The LLVM implementation of the 8-bit matrix product of one tile, for x86 processors."""

# mypy: allow-untyped-decorators

import itertools
from collections.abc import Callable
from typing import NamedTuple

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.registry import cpu_target
from numba.core.typing import Context as TypingContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from wordvane.numerics.simd import INT8_GROUP_SIZE, INT8_TILE_QUERIES, INT8_TILE_ROWS
from wordvane.numerics.simd_llvm import Args, Definition

_INT8, _INT16, _INT32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_QUERY_VECTORS_PER_PASS = 4


class InstructionSet(NamedTuple):
    """The way in which one instruction set computes a tile.

    Attributes:
        lane_count: The number of int32 sums in a register.
        rows_per_pass: The number of rows whose sums fit the registers at once.
        multiply_add: Emits `sums` plus the dot products of groups of four uint8 and int8 values.
            All three operands are vectors of int32.
    """

    lane_count: int
    rows_per_pass: int
    multiply_add: Callable[[IRBuilder, Value, Value, Value], Value]


def _emit_call(builder: IRBuilder, name: str, result_type: ir.Type, *operands: Value) -> Value:
    function_type = ir.FunctionType(result_type, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, operands)


def _multiply_add_vnni(builder: IRBuilder, sums: Value, unsigned: Value, signed: Value) -> Value:
    return _emit_call(builder, "llvm.x86.avx512.vpdpbusd.512", sums.type, sums, unsigned, signed)


def _multiply_add_avx2(builder: IRBuilder, sums: Value, unsigned: Value, signed: Value) -> Value:
    bytes_type, pairs_type = ir.VectorType(_INT8, 32), ir.VectorType(_INT16, 16)
    operands = builder.bitcast(unsigned, bytes_type), builder.bitcast(signed, bytes_type)
    pairs = _emit_call(builder, "llvm.x86.avx2.pmadd.ub.sw", pairs_type, *operands)
    ones = pairs_type([1] * pairs_type.count)
    return builder.add(sums, _emit_call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ones))


def select_instruction_set() -> InstructionSet | None:
    """Return the instruction set of Numba's target, or None if 8-bit products are no faster."""
    _, _, feature_list = cpu_target.target_context.codegen().magic_tuple()
    features = feature_list.split(",")
    if "+avx512vnni" in features:
        return InstructionSet(lane_count=16, rows_per_pass=6, multiply_add=_multiply_add_vnni)
    if "+avx2" in features and "+avx512f" not in features:
        return InstructionSet(lane_count=8, rows_per_pass=2, multiply_add=_multiply_add_avx2)
    return None


@intrinsic
def multiply_int8_tile(
    _: TypingContext,
    row_codes: types.Array,
    first_row: types.Integer,
    query_codes: types.Array,
    query_tile: types.Integer,
    products: types.Array,
) -> Definition:
    """Fill the int32 `products` of a tile of uint8 rows and int8 queries.

    Row `query_tile` of `query_codes` has the layout (group of dimensions, query, dimension).
    """
    instructions = select_instruction_set()
    assert instructions is not None
    vector_type = ir.VectorType(_INT32, instructions.lane_count)
    vector_count = INT8_TILE_QUERIES // instructions.lane_count

    def codegen(context: BaseContext, builder: IRBuilder, sig: Signature, args: Args) -> None:
        intp = args[1].type

        def get_row_pointer(argument: int, row: Value, element_type: ir.Type) -> Value:
            array_type = sig.args[argument]
            array = context.make_array(array_type)(context, builder, args[argument])
            item = cgutils.get_item_pointer(context, builder, array_type, array, [row, intp(0)])
            return builder.bitcast(item, element_type.as_pointer())

        shape = context.make_array(row_codes)(context, builder, args[0]).shape
        group_count = builder.udiv(builder.extract_value(shape, 1), intp(INT8_GROUP_SIZE))
        row_pointers = [
            get_row_pointer(0, builder.add(args[1], intp(row)), _INT32)
            for row in range(INT8_TILE_ROWS)
        ]
        query_pointer = get_row_pointer(2, args[3], vector_type)
        output_pointer = get_row_pointer(4, intp(0), vector_type)

        def emit_pass(rows: tuple[int, ...], vectors: tuple[int, ...]) -> None:
            sums = {
                key: cgutils.alloca_once_value(builder, vector_type(None))
                for key in itertools.product(rows, vectors)
            }
            with cgutils.for_range(builder, group_count) as loop:
                start = builder.gep(query_pointer, [builder.mul(loop.index, intp(vector_count))])
                for row in rows:
                    group = builder.load(builder.gep(row_pointers[row], [loop.index]), align=1)
                    first_lane = builder.insert_element(vector_type(None), group, _INT32(0))
                    broadcast = builder.shuffle_vector(first_lane, first_lane, vector_type(None))
                    for vector in vectors:
                        query = builder.load(builder.gep(start, [intp(vector)]), align=1)
                        total = builder.load(sums[row, vector])
                        total = instructions.multiply_add(builder, total, broadcast, query)
                        builder.store(total, sums[row, vector])
            for (row, vector), pointer in sums.items():
                output = builder.gep(output_pointer, [intp(row * vector_count + vector)])
                builder.store(builder.load(pointer), output, align=4)

        for vectors in itertools.batched(range(vector_count), _QUERY_VECTORS_PER_PASS, strict=True):
            for rows in itertools.batched(
                range(INT8_TILE_ROWS), instructions.rows_per_pass, strict=True
            ):
                emit_pass(rows, vectors)

    return types.none(row_codes, types.intp, query_codes, types.intp, products), codegen
