"""The LLVM IR of the negative sampling update of one minibatch.

The first pass computes every score, from the weights as they were before the minibatch. The second
applies the errors one SIMD vector of columns at a time, with the negatives and their gradients in
registers. Each pass prefetches half of the next minibatch's rows. The C signature is:

    float entry(float *inputs, float *outputs, float *input_scales, int32 *records, float *errors,
                float learning_rate)

`records` holds this minibatch's record and then the next one's. `errors` is a scratch matrix of
shape (negative_count + 1, MAX_BATCH_SIZE). The result is the summed loss.
"""

from collections.abc import Callable

from llvmlite import ir

from wordvane.numerics.approximations import approximate_exp_negative, approximate_log1p
from wordvane.numerics.vector_builder import FLOAT32, INT32, INT64, Index, Vector, VectorBuilder
from wordvane.training.sgd.microkernel_layout import (
    INPUTS_COLUMN,
    MAX_BATCH_SIZE,
    NEGATIVES_COLUMN,
    SIZE_COLUMN,
    TARGETS_COLUMN,
    MicrokernelConfig,
)
from wordvane.utils.batching import ceil_divide

# Five negatives, their gradients and four temporaries fit in the 16 registers of AVX2.
GROUP_SIZE = 5
_POINTER = FLOAT32.as_pointer()
_SIGNATURE = ir.FunctionType(
    FLOAT32, [_POINTER, _POINTER, _POINTER, INT32.as_pointer(), _POINTER, FLOAT32]
)


def build_microkernel(config: MicrokernelConfig, vector_width: int) -> str:
    """Return the IR module for registers of `vector_width` float32 lanes, either 8 or 16."""
    return str(_MicrokernelEmitter(config, vector_width).emit_module())


class _MicrokernelEmitter:
    """Negatives are processed in groups. The last group, which may be smaller, adds the targets."""

    def __init__(self, config: MicrokernelConfig, vector_width: int) -> None:
        self.config = config
        self.builder = builder = VectorBuilder(_SIGNATURE, vector_width)
        self.vector_count = ceil_divide(config.dimensions, vector_width)
        self.full_group_count = (config.negative_count - 1) // GROUP_SIZE
        self.inputs, self.outputs, self.input_scales, self.record, self.errors, rate = (
            builder.function.args
        )
        self.learning_rate = Vector(builder, builder.broadcast(rate))
        self.next_record = builder.offset(self.record, NEGATIVES_COLUMN + config.negative_count)
        self.batch_size = builder.zext(self.load_field(self.record, SIZE_COLUMN), INT64)
        self.pair_count = builder.udiv(builder.add(self.batch_size, INT64(1)), INT64(2))
        self.partial_dots = builder.allocate_array(
            FLOAT32, (GROUP_SIZE + 1) * MAX_BATCH_SIZE * vector_width
        )
        self.partial_updates = builder.allocate_array(FLOAT32, MAX_BATCH_SIZE * vector_width)
        self.scales = builder.allocate_array(FLOAT32, MAX_BATCH_SIZE)
        # The addresses of each example's input row, target row, and the next minibatch's target.
        self.input_rows, self.target_rows, self.next_target_rows = (
            builder.allocate_array(_POINTER, MAX_BATCH_SIZE) for _ in range(3)
        )

    def emit_module(self) -> ir.Module:
        builder = self.builder
        # Scoring takes two examples at a time. An unused slot holds valid rows and is masked.
        builder.emit_loop(builder.mul(self.pair_count, INT64(2)), self.emit_example_setup)
        losses = builder.emit_loop(
            self.full_group_count, lambda group, loss: [loss + self.emit_scoring(group)], [0]
        )
        loss = losses[0] + self.emit_scoring(None)
        builder.emit_loop(self.vector_count, self.emit_column_update)
        builder.ret(
            builder.extract_element(builder.sum_each([loss] * builder.width).value, INT32(0))
        )
        return builder.module

    def load_field(self, record: ir.Value, column: int, index: Index = 0) -> ir.Value:
        return self.builder.load(self.builder.offset(self.builder.offset(record, column), index))

    def get_row(self, table: ir.Value, record: ir.Value, column: int, index: Index) -> ir.Value:
        row = self.load_field(record, column, index)
        return self.builder.offset(table, row, self.config.row_width)

    def load_address(self, addresses: ir.Value, slot: Index) -> ir.Value:
        return self.builder.load(self.builder.offset(addresses, slot))

    def get_negative_indices(self, group: ir.Value | None) -> list[ir.Value]:
        """Return the index of each negative of a full group, or of the last group if None."""
        if group is None:
            first_index = GROUP_SIZE * self.full_group_count
            return [INT64(index) for index in range(first_index, self.config.negative_count)]
        start = self.builder.mul(group, INT64(GROUP_SIZE))
        return [self.builder.add(start, INT64(index)) for index in range(GROUP_SIZE)]

    def get_error_row(self, negative_index: Index) -> ir.Value:
        """Return a negative's errors. The index `negative_count` gives those of the targets."""
        return self.builder.offset(self.errors, negative_index, MAX_BATCH_SIZE)

    def emit_example_setup(self, slot: ir.Value) -> None:
        builder = self.builder
        for addresses, table, record, column in [
            (self.input_rows, self.inputs, self.record, INPUTS_COLUMN),
            (self.target_rows, self.outputs, self.record, TARGETS_COLUMN),
            (self.next_target_rows, self.outputs, self.next_record, TARGETS_COLUMN),
        ]:
            row = self.get_row(table, record, column, slot)
            builder.store(row, builder.offset(addresses, slot))
        if not self.config.overwrite_inputs:
            row_index = self.load_field(self.record, INPUTS_COLUMN, slot)
            scale = builder.load(builder.offset(self.input_scales, row_index))
            builder.store(scale, builder.offset(self.scales, slot))

    def emit_scoring(self, group: ir.Value | None) -> Vector:
        """Store the errors of one group, and return a vector whose lanes sum to its loss."""
        builder, indices = self.builder, self.get_negative_indices(group)
        negative_rows = [
            self.get_row(self.outputs, self.record, NEGATIVES_COLUMN, index) for index in indices
        ]
        builder.emit_loop(
            self.pair_count,
            lambda pair: self.emit_dots(pair, negative_rows, has_target=group is None),
        )

        def score_negative(position: ir.Value, loss: Vector) -> list[Vector]:
            return [loss + self.emit_errors(position, builder.add(indices[0], position))]

        [loss] = builder.emit_loop(len(indices), score_negative, [0])
        return loss + self.emit_errors(len(indices), None) if group is None else loss

    def emit_dots(self, pair: ir.Value, negative_rows: list[ir.Value], *, has_target: bool) -> None:
        """Store the per-lane dot products of two examples, which share each load of a negative."""
        builder = self.builder
        slots = [builder.add(builder.mul(pair, INT64(2)), INT64(index)) for index in range(2)]
        input_rows = [self.load_address(self.input_rows, slot) for slot in slots]
        target_rows = [self.load_address(self.target_rows, slot) for slot in slots]
        next_rows = [
            self.get_row(self.inputs, self.next_record, INPUTS_COLUMN, slot) for slot in slots
        ]

        def accumulate(column: ir.Value, *totals: Vector) -> list[Vector]:
            hidden = [builder.load_vector(row, column) for row in input_rows]
            products = []
            for row in negative_rows:
                negative = builder.load_vector(row, column)
                products += [vector * negative for vector in hidden]
            if has_target:
                for vector, row, next_row in zip(hidden, target_rows, next_rows, strict=True):
                    builder.prefetch(builder.offset(next_row, column, builder.width))
                    products.append(vector * builder.load_vector(row, column))
            return [total + product for total, product in zip(totals, products, strict=True)]

        total_count = len(slots) * (len(negative_rows) + has_target)
        totals = builder.emit_loop(self.vector_count, accumulate, [0] * total_count)
        for index, total in enumerate(totals):
            position, example = divmod(index, len(slots))
            builder.store_vector(self.get_partial_dots(position), slots[example], total)

    def get_partial_dots(self, position: Index) -> ir.Value:
        return self.builder.offset(self.partial_dots, position, MAX_BATCH_SIZE * self.builder.width)

    def emit_errors(self, position: Index, negative_index: ir.Value | None) -> Vector:
        """Store the scaled errors of one negative, or if None of the targets; return the losses."""
        builder, width = self.builder, self.builder.width
        partial_dots, total_loss = self.get_partial_dots(position), builder.make_constant(0)
        for part, first_slot in enumerate(range(0, MAX_BATCH_SIZE, width)):
            slots = list(range(first_slot, first_slot + width))
            scores = builder.sum_each([builder.load_vector(partial_dots, slot) for slot in slots])
            batch_size = builder.broadcast(builder.trunc(self.batch_size, INT32))
            is_active = builder.icmp_signed("<", batch_size.type(slots), batch_size)
            if negative_index is None:
                sigmoid, loss = self.emit_sigmoid_and_softplus(0 - scores)
                errors = self.learning_rate * sigmoid
                error_row = self.get_error_row(self.config.negative_count)
            else:
                negative = self.load_field(self.record, NEGATIVES_COLUMN, negative_index)
                targets_field = builder.offset(self.record, TARGETS_COLUMN)
                targets = builder.load(builder.get_vector_pointer(targets_field, part), align=4)
                is_not_target = builder.icmp_signed("!=", targets, builder.broadcast(negative))
                is_active = builder.and_(is_active, is_not_target)
                sigmoid, loss = self.emit_sigmoid_and_softplus(scores)
                errors = (0 - self.learning_rate) * sigmoid
                error_row = self.get_error_row(negative_index)
            builder.store_vector(error_row, part, builder.select_vector(is_active, errors, 0))
            total_loss += builder.select_vector(is_active, loss, 0)
        return total_loss

    def emit_sigmoid_and_softplus(self, scores: Vector) -> tuple[Vector, Vector]:
        """Return 1 / (1 + exp(-score)) and log(1 + exp(score))."""
        builder, magnitude = self.builder, abs(scores)
        exponential = approximate_exp_negative(magnitude)
        is_positive = builder.fcmp_ordered(">", scores.value, builder.make_constant(0).value)
        sigmoid = builder.select_vector(is_positive, 1, exponential) / (1 + exponential)
        return sigmoid, approximate_log1p(exponential) + 0.5 * (scores + magnitude)

    def emit_column_update(self, column: ir.Value) -> None:
        """Update one vector of columns in every row of the minibatch."""
        builder, zero = self.builder, self.builder.make_constant(0)

        def defer_update(slot: ir.Value, _hidden: Vector, update: Vector) -> None:
            builder.store_vector(self.partial_updates, slot, update)

        def apply_update(slot: ir.Value, hidden: Vector, update: Vector) -> None:
            next_target_row = self.load_address(self.next_target_rows, slot)
            builder.prefetch(builder.offset(next_target_row, column, builder.width))
            target_row = self.load_address(self.target_rows, slot)
            target = builder.load_vector(target_row, column)
            error = builder.load_broadcast(self.get_error_row(self.config.negative_count), slot)
            builder.store_vector(target_row, column, target + error * hidden)
            update += error * target
            if not self.config.overwrite_inputs:
                update = hidden + builder.load_broadcast(self.scales, slot) * update
            builder.store_vector(self.load_address(self.input_rows, slot), column, update)

        if self.full_group_count:
            builder.emit_loop(self.batch_size, lambda slot: defer_update(slot, zero, zero))
        builder.emit_loop(
            self.full_group_count, lambda group: self.emit_group_update(column, group, defer_update)
        )
        self.emit_group_update(column, None, apply_update)

    def emit_group_update(
        self,
        column: ir.Value,
        group: ir.Value | None,
        finish_example: Callable[[ir.Value, Vector, Vector], None],
    ) -> None:
        """Update a group's negatives, and pass on each slot, input vector and summed update."""
        builder, indices = self.builder, self.get_negative_indices(group)
        rows = []
        for index in indices:
            next_row = self.get_row(self.outputs, self.next_record, NEGATIVES_COLUMN, index)
            builder.prefetch(builder.offset(next_row, column, builder.width))
            rows.append(self.get_row(self.outputs, self.record, NEGATIVES_COLUMN, index))
        negatives = [builder.load_vector(row, column) for row in rows]
        error_rows = [self.get_error_row(index) for index in indices]

        def update_example(slot: ir.Value, *gradients: Vector) -> list[Vector]:
            hidden = builder.load_vector(self.load_address(self.input_rows, slot), column)
            update = (
                builder.load_vector(self.partial_updates, slot) if self.full_group_count else None
            )
            new_gradients = []
            for error_row, negative, gradient in zip(error_rows, negatives, gradients, strict=True):
                error = builder.load_broadcast(error_row, slot)
                update = error * negative if update is None else update + error * negative
                new_gradients.append(gradient + error * hidden)
            assert update is not None
            finish_example(slot, hidden, update)
            return new_gradients

        gradients = builder.emit_loop(self.batch_size, update_example, [0] * len(rows))
        # A row is reloaded because it may also be a target, or a negative twice.
        for row, gradient in zip(rows, gradients, strict=True):
            builder.store_vector(row, column, builder.load_vector(row, column) + gradient)
