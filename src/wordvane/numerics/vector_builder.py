"""A builder of LLVM IR for register-blocked float32 microkernels.

Python loops over `Vector`s unroll at compile time, which Numba cannot do, and compiling the result
takes a fraction of a second.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from llvmlite import ir

from wordvane.utils.object_cache import ENTRY_SYMBOL

FLOAT32, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)

type Index = ir.Value | int
type Operand = Vector | float


@dataclass(frozen=True)
class Vector:
    """A SIMD register of float32 values. A number as an operand is broadcast."""

    builder: VectorBuilder
    value: ir.Value

    # NumPy scalars then defer to the reflected operators.
    __array_ufunc__ = None

    def __add__(self, other: Operand) -> Vector:
        return self.builder.apply_binary("fadd", self, other)

    def __sub__(self, other: Operand) -> Vector:
        return self.builder.apply_binary("fsub", self, other)

    def __rsub__(self, other: Operand) -> Vector:
        return self.builder.apply_binary("fsub", other, self)

    def __mul__(self, other: Operand) -> Vector:
        return self.builder.apply_binary("fmul", self, other)

    def __truediv__(self, other: Operand) -> Vector:
        return self.builder.apply_binary("fdiv", self, other)

    def __abs__(self) -> Vector:
        name = f"llvm.fabs.v{self.builder.width}f32"
        return Vector(self.builder, self.builder.call_intrinsic(name, self.value.type, self.value))

    __radd__, __rmul__ = __add__, __mul__


class VectorBuilder(ir.IRBuilder):  # type: ignore[misc]
    """A builder of one module's entry function, with vectors of `width` lanes."""

    def __init__(self, function_type: ir.FunctionType, width: int) -> None:
        function = ir.Function(ir.Module(), function_type, ENTRY_SYMBOL)
        super().__init__(function.append_basic_block())
        self.width = width
        self._vector_type = ir.VectorType(FLOAT32, width)

    def make_constant(self, value: Operand) -> Vector:
        """Return a vector with `value` in each lane. A `Vector` is returned unchanged."""
        if isinstance(value, Vector):
            return value
        return Vector(self, self._vector_type([float(value)] * self.width))

    def apply_binary(self, instruction: str, left: Operand, right: Operand) -> Vector:
        """Emit an arithmetic instruction. Multiply-adds may be fused, but none is reordered."""
        operands = self.make_constant(left).value, self.make_constant(right).value
        return Vector(self, getattr(self, instruction)(*operands, flags=("contract",)))

    def call_intrinsic(self, name: str, return_type: ir.Type, *arguments: ir.Value) -> ir.Value:
        """Emit a call of the LLVM intrinsic with this full name."""
        function = self.module.globals.get(name) or ir.Function(
            self.module, ir.FunctionType(return_type, [value.type for value in arguments]), name
        )
        return self.call(function, arguments)

    def offset(self, pointer: ir.Value, index: Index, stride: int = 1) -> ir.Value:
        """Return the address `index * stride` elements after `pointer`."""
        index_value = INT64(index) if isinstance(index, int) else self.sext(index, INT64)
        return self.gep(pointer, [self.mul(index_value, INT64(stride))])

    def load_vector(self, pointer: ir.Value, index: Index = 0) -> Vector:
        """Load the vector with this index from an array of vectors."""
        return Vector(self, self.load(self.get_vector_pointer(pointer, index), align=4))

    def store_vector(self, pointer: ir.Value, index: Index, vector: Vector) -> None:
        """Store the vector with this index in an array of vectors."""
        self.store(vector.value, self.get_vector_pointer(pointer, index), align=4)

    def get_vector_pointer(self, pointer: ir.Value, index: Index) -> ir.Value:
        """Return the address of a vector whose lanes have the element type of `pointer`."""
        vector_type = ir.VectorType(pointer.type.pointee, self.width)
        return self.offset(self.bitcast(pointer, vector_type.as_pointer()), index)

    def allocate_array(self, element_type: ir.Type, length: int) -> ir.Value:
        """Allocate an array on the stack, aligned for vectors. Call this outside any loop."""
        pointer = self.alloca(element_type, length)
        pointer.align = 4 * self.width
        return pointer

    def broadcast(self, scalar: ir.Value) -> ir.Value:
        """Return an LLVM vector with `scalar` in each lane."""
        vector = self.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, INT32(0))
        return self._shuffle(vector, vector, [0] * self.width)

    def load_broadcast(self, pointer: ir.Value, index: Index) -> Vector:
        """Load one float32 into every lane."""
        return Vector(self, self.broadcast(self.load(self.offset(pointer, index))))

    def select_vector(self, mask: ir.Value, if_true: Operand, if_false: Operand) -> Vector:
        """Choose each lane by a vector of booleans."""
        operands = self.make_constant(if_true).value, self.make_constant(if_false).value
        return Vector(self, self.select(mask, *operands))

    def prefetch(self, pointer: ir.Value) -> None:
        """Prefetch a cache line for writing. An invalid address is safe."""
        address = self.bitcast(pointer, ir.IntType(8).as_pointer())
        for_writing, locality, data_cache = INT32(1), INT32(3), INT32(1)
        self.call_intrinsic(
            "llvm.prefetch.p0", ir.VoidType(), address, for_writing, locality, data_cache
        )

    def sum_each(self, vectors: Sequence[Vector]) -> Vector:
        """Return the sums of `width` vectors, at a third of the cost of separate reductions."""
        values = [vector.value for vector in vectors]
        # Each level of this butterfly merges pairs of vectors, so 16 sums take 15 additions.
        while half := len(values) // 2:
            # Shuffle indices from `width` upward select from the second vector of a pair.
            sources = [lane + self.width if lane & half else lane for lane in range(self.width)]
            masks = sources, [source ^ half for source in sources]
            values = [
                self.fadd(*(self._shuffle(low, high, mask) for mask in masks))
                for low, high in zip(values[:half], values[half:], strict=True)
            ]
        return Vector(self, values[0])

    def emit_loop(
        self,
        count: Index,
        body: Callable[..., Sequence[Vector] | None],
        initial: Sequence[Operand] = (),
    ) -> list[Vector]:
        """Emit `state = body(index, *state)` for each index below `count`, and return the state.

        A `count` that is not a constant must be positive. The state stays in registers.
        """
        state = [self.make_constant(operand) for operand in initial]
        if isinstance(count, int) and count == 0:
            return state
        preheader, header = self.block, self.append_basic_block()
        self.branch(header)
        self.position_at_end(header)
        phis = [self.phi(INT64), *(self.phi(self._vector_type) for _ in state)]
        new_state = list(body(phis[0], *(Vector(self, phi) for phi in phis[1:])) or ())
        next_index = self.add(phis[0], INT64(1))
        first_values = [INT64(0), *(vector.value for vector in state)]
        next_values = [next_index, *(vector.value for vector in new_state)]
        for phi, first_value, next_value in zip(phis, first_values, next_values, strict=True):
            phi.add_incoming(first_value, preheader)
            phi.add_incoming(next_value, self.block)
        exit_block = self.append_basic_block()
        limit = INT64(count) if isinstance(count, int) else count
        self.cbranch(self.icmp_unsigned("<", next_index, limit), header, exit_block)
        self.position_at_end(exit_block)
        return new_state

    def _shuffle(self, low: ir.Value, high: ir.Value, lane_indices: Iterable[int]) -> ir.Value:
        indices = list(lane_indices)
        return self.shuffle_vector(low, high, ir.VectorType(INT32, len(indices))(indices))
