"""The compile-time parameters and the buffer layout that the microkernel and its callers share."""

from typing import NamedTuple

MAX_BATCH_SIZE = 16
# The columns of a minibatch's int32 record: each example's input row, each example's target row,
# the number of examples, and the negatives' rows.
INPUTS_COLUMN, TARGETS_COLUMN = 0, MAX_BATCH_SIZE
SIZE_COLUMN, NEGATIVES_COLUMN = 2 * MAX_BATCH_SIZE, 2 * MAX_BATCH_SIZE + 1


class MicrokernelConfig(NamedTuple):
    """The parameters for which the negative sampling update is compiled.

    Attributes:
        dimensions: The number of columns in use. Any padding after them must be zero.
        row_width: The number of columns of both tables, including padding.
        negative_count: The number of negatives that a minibatch shares.
        overwrite_inputs: Whether to replace each input row with its update, instead of adding the
            update times the row's scale.
    """

    dimensions: int
    row_width: int
    negative_count: int
    overwrite_inputs: bool
