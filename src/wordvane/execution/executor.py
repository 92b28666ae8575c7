"""The executor that runs stage functions on threads. `DaskExecutor` runs the same ones on Dask."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.execution.memory import MemoryBudget
from wordvane.utils.arrays import allocate_aligned_zeros, as_readonly
from wordvane.utils.parallel import parallel_for, parallel_map, resolve_worker_count
from wordvane.utils.types import PathLike


class HasRowSlice(Protocol):
    """The metadata of a block that covers consecutive rows of a matrix."""

    @property
    def row_slice(self) -> slice:
        """The rows that the block covers."""


# Called as function(block, input_matrix, output_rows), it fills the block's rows of the output.
type RowFunction[M, F: np.floating] = Callable[[Block[M], NDArray[F], NDArray[F]], None]


class Executor:
    """A runner of stage functions on threads, within a memory budget.

    Args:
        workers: The number of threads; by default the number of usable cores.
        memory: The memory limit, such as "2GB"; by default 75% of the available memory.
        scratch: The directory for spill files.

    Attributes:
        is_remote: Whether tasks run in other processes.
        task_size_factor: How many times larger than on threads a task should be, to amortize
            its scheduling overhead.
        thread_count: The number of threads.
        worker_count: The number of threads that the current stage has enough memory for.
        budget: The memory budget of this process.
    """

    is_remote = False
    task_size_factor = 1

    def __init__(
        self,
        workers: int | None = None,
        memory: str | int | None = None,
        scratch: PathLike | None = None,
    ) -> None:
        self.thread_count = resolve_worker_count(workers)
        self.worker_count = self.thread_count
        self.budget = MemoryBudget(memory, scratch, self.thread_count)

    def get_local_executor(self) -> Executor:
        """Return the executor for work that must run in this process."""
        return self

    def get_bytes_per_worker(self) -> int:
        """Return the working memory available to each thread."""
        return self.budget.get_available_bytes() // self.thread_count

    def reserve_memory(self, purpose: str, fixed_bytes: int = 0, per_worker_bytes: int = 0) -> None:
        """Begin a stage, and set `worker_count` to the number of workers that fit the budget.

        Args:
            purpose: The operation, for the error message.
            fixed_bytes: The working memory that all workers share.
            per_worker_bytes: The additional working memory of each worker.

        Raises:
            ResourceError: If the stage does not fit even with one worker.
        """
        max_workers = (self.budget.get_available_bytes() - fixed_bytes) // max(per_worker_bytes, 1)
        self.worker_count = max(1, min(self.thread_count, max_workers))
        self.budget.reserve(fixed_bytes + self.worker_count * per_worker_bytes, purpose)

    def chain_stages[M: HasRowSlice, F: np.floating](
        self, function: RowFunction[M, F], stages: Sequence[Sequence[Block[M]]]
    ) -> Callable[[NDArray[F]], NDArray[F]]:
        """Build an operator that passes a matrix through a sequence of stages.

        Args:
            function: Computes one block's rows of a stage's output.
            stages: For each stage, blocks whose `metadata.row_slice` together cover every row.

        Returns:
            A function from a matrix to the last stage's output, of the same shape and dtype.
        """

        def run_stage(matrix: NDArray[F], blocks: Sequence[Block[M]]) -> NDArray[F]:
            inputs = as_readonly(matrix)
            outputs = allocate_aligned_zeros(len(matrix), matrix.shape[1], matrix.dtype)

            def fill_rows(block: Block[M]) -> None:
                function(block, inputs, outputs[block.metadata.row_slice])

            parallel_for(fill_rows, blocks, self.worker_count)
            return outputs

        return lambda matrix: functools.reduce(run_stage, stages, matrix)

    def map[R](
        self, function: Callable[..., R], items: Iterable[object], *shared_args: object
    ) -> Iterator[R]:
        """Call `function(item, *shared_args)` for each item.

        Args:
            function: The task function, which must be picklable to run on a cluster.
            items: The tasks. A cluster resolves an item that is a block, or a list that contains
                blocks, without sending the arrays through this process.
            *shared_args: Arguments that are common to all tasks.

        Returns:
            An iterator over the results, in the order of `items`.
        """
        return parallel_map(lambda item: function(item, *shared_args), items, self.worker_count)

    def map_to_blocks[B: Block[Any]](
        self,
        function: Callable[..., Iterable[B]],
        items: Iterable[object],
        *shared_args: object,
        on_block: Callable[[B], None] = lambda block: None,
    ) -> list[list[B]]:
        """Collect the blocks that `function(item, *shared_args)` yields, within the budget.

        Args:
            function: The task function, as for `map`.
            items: The tasks, as for `map`.
            *shared_args: Arguments that are common to all tasks.
            on_block: Called with each new block, never concurrently.

        Returns:
            The list of blocks for each item.
        """
        stop_event = threading.Event()
        callback_lock = threading.Lock()

        def run_task(item: object) -> list[B]:
            blocks = []
            for block in function(item, *shared_args):
                if stop_event.is_set():
                    break
                self.budget.store_block(block)
                blocks.append(block)
                with callback_lock:
                    on_block(block)
            return blocks

        return list(parallel_map(run_task, items, self.worker_count, on_stop=stop_event.set))
