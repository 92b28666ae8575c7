"""The executor that runs stage functions on dask.distributed and keeps their blocks there.

Every block is the result of a task, so the scheduler can recompute the blocks of a lost worker.
"""

import itertools
import operator
import uuid
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeGuard, cast, override

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.exceptions import ResourceError, SettingError
from wordvane.execution.blocks import Block, BlockArrays
from wordvane.execution.executor import Executor, HasRowSlice, RowFunction
from wordvane.utils.arrays import as_readonly
from wordvane.utils.batching import ceil_divide
from wordvane.utils.validation import import_extra

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_TIMEOUT_SECONDS = 4
_FIRST_WORKER_TIMEOUT_SECONDS = 30
# The memory assumed for a worker that has no limit.
_DEFAULT_WORKER_BYTES = 4 << 30
_PENDING_TASKS_PER_THREAD = 4

distributed = import_extra("distributed", "dask")
# Remote blocks need their client after the call returns, so one is cached for each address.
_clients_by_address: dict[str, Client] = {}


class RemoteBlock[M](Block[M]):
    """A block that is stored on a Dask worker."""

    def __init__(self, future: Future, metadata: M, nbytes: int) -> None:
        super().__init__(metadata=metadata)
        self.future = future
        self.nbytes = nbytes

    @override
    def load_arrays(self) -> BlockArrays:
        with _wrap_cluster_errors():
            block: Block[M] = self.future.result()
        return block.load_arrays()


class DaskExecutor(Executor):
    """A runner of stage functions on a Dask cluster.

    Args:
        scheduler: A Dask client, cluster or scheduler address.
        local_executor: The executor for work that must run in this process.
    """

    is_remote = True
    task_size_factor = 4

    def __init__(self, scheduler: object, local_executor: Executor) -> None:
        self._local_executor = local_executor
        self.budget = local_executor.budget
        self._client = _connect_client(scheduler)
        # Direct connections to workers halve the traffic, but a firewall may block them.
        is_loopback = "//127.0.0.1:" in self._client.scheduler.address
        self._is_direct = bool(is_loopback or self._client.direct_to_workers)
        with _wrap_cluster_errors():
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        self.thread_count = self.worker_count = sum(worker["nthreads"] for worker in workers)
        # Half of a worker's memory is reserved for the blocks that it stores.
        self._bytes_per_worker = min(
            (worker["memory_limit"] or _DEFAULT_WORKER_BYTES) // (2 * worker["nthreads"])
            for worker in workers
        )

    @override
    def get_local_executor(self) -> Executor:
        return self._local_executor

    @override
    def get_bytes_per_worker(self) -> int:
        return int(self._bytes_per_worker)

    @override
    def reserve_memory(self, purpose: str, fixed_bytes: int = 0, per_worker_bytes: int = 0) -> None:
        """Do nothing: Dask workers enforce their own memory limits by spilling to disk."""

    @override
    def chain_stages[M: HasRowSlice, F: np.floating](
        self, function: RowFunction[M, F], stages: Sequence[Sequence[Block[M]]]
    ) -> Callable[[NDArray[F]], NDArray[F]]:
        """Build an operator whose intermediate matrices pass directly between workers."""

        def run_stages(input_future: Future) -> NDArray[F]:
            fragments = [input_future]
            for stage in stages:
                fragments = [
                    self._submit_to(address, "product", _compute_rows, function, fragments, blocks)
                    for address, blocks in self._group_by_worker(stage)
                ]
            return _assemble_matrix(self._client.gather(fragments, direct=self._is_direct))

        def apply_operator(matrix: NDArray[F]) -> NDArray[F]:
            fragment = _MatrixFragment([slice(0, len(matrix))], matrix)
            with _wrap_cluster_errors():
                try:
                    scattered = self._client.scatter(fragment, hash=False, direct=self._is_direct)
                    return run_stages(scattered)
                except CancelledError, OSError, TimeoutError:
                    # The worker that received the matrix was lost. Embedding the matrix in a task
                    # is slower, but lets the scheduler recompute it.
                    return run_stages(self._client.submit(fragment.get_self, pure=False))

        return apply_operator

    @override
    def map[R](
        self, function: Callable[..., R], items: Iterable[object], *shared_args: object
    ) -> Iterator[R]:
        with _wrap_cluster_errors():
            futures = self._submit_tasks(function.__name__, function, items, shared_args)
            for future in _submit_ahead(futures, self.thread_count):
                yield future.result()

    @override
    def map_to_blocks[B: Block[Any]](
        self,
        function: Callable[..., Iterable[B]],
        items: Iterable[object],
        *shared_args: object,
        on_block: Callable[[B], None] = lambda block: None,
    ) -> list[list[B]]:
        results = []
        with _wrap_cluster_errors():
            list_futures = self._submit_tasks(
                function.__name__, _collect_blocks, items, (function, *shared_args)
            )
            future_pairs = (
                (future, self._client.submit(_summarize_blocks, future)) for future in list_futures
            )
            for list_future, summary_future in _submit_ahead(future_pairs, self.thread_count):
                summaries = summary_future.result()
                block_futures = self._client.map(
                    operator.getitem, [list_future] * len(summaries), range(len(summaries))
                )
                blocks = [
                    cast("B", RemoteBlock(future, metadata, nbytes))
                    for future, (metadata, nbytes) in zip(block_futures, summaries, strict=True)
                ]
                results.append(blocks)
                for block in blocks:
                    on_block(block)
        return results

    def _submit_tasks(
        self,
        task_name: str,
        function: Callable[..., object],
        items: Iterable[object],
        shared_args: tuple[object, ...],
    ) -> Iterator[Future]:
        """Submit one task for each item, lazily, near the remote blocks that the item contains."""
        shared_future = self._client.submit(_SharedArguments(shared_args).get_self, pure=False)
        round_robin = itertools.cycle(sorted(self._client.nthreads()) or [None])
        for item in items:
            elements = item if type(item) is list else [item]
            remote_blocks = [element for element in elements if self._owns_block(element)]
            call = _TaskCall(
                function=function,
                elements=[None if self._owns_block(element) else element for element in elements],
                is_list=elements is item,
            )
            # A task that consists only of remote blocks runs where the largest one is. A task with
            # other elements shares its blocks with other tasks, so those are spread evenly.
            address = None
            if remote_blocks and len(remote_blocks) == len(elements):
                largest_block = max(reversed(remote_blocks), key=lambda block: block.nbytes)
                [address] = self._locate_blocks([largest_block])
            block_futures = [block.future for block in remote_blocks]
            yield self._submit_to(
                address or next(round_robin), task_name, call, shared_future, *block_futures
            )

    def _submit_to(
        self, address: str | None, task_name: str, function: Callable[..., object], *args: object
    ) -> Future:
        """Submit a task, preferably to the worker at `address`."""
        placement = {"workers": [address], "allow_other_workers": True} if address else {}
        key = f"{task_name.strip('_')}-{uuid.uuid4().hex}"
        return self._client.submit(function, *args, key=key, **placement)

    def _group_by_worker[M](
        self, blocks: Sequence[Block[M]]
    ) -> list[tuple[str | None, list[Future]]]:
        """Split remote blocks into about one group per thread, each with its worker's address."""
        remote_blocks = cast("Sequence[RemoteBlock[M]]", blocks)
        futures_by_address: dict[str | None, list[Future]] = defaultdict(list)
        for block, address in zip(remote_blocks, self._locate_blocks(remote_blocks), strict=True):
            futures_by_address[address].append(block.future)
        groups_per_worker = ceil_divide(self.thread_count, len(futures_by_address))
        return [
            (address, futures[group_index::groups_per_worker])
            for address, futures in futures_by_address.items()
            for group_index in range(min(groups_per_worker, len(futures)))
        ]

    def _owns_block(self, value: object) -> TypeGuard[RemoteBlock[Any]]:
        return isinstance(value, RemoteBlock) and value.future.client is self._client

    def _locate_blocks[M](self, blocks: Sequence[RemoteBlock[M]]) -> list[str | None]:
        """Return the address of a worker that stores each block, or None if no worker does."""
        addresses = self._client.who_has([block.future for block in blocks]) if blocks else {}
        return [min(addresses.get(block.future.key, ()), default=None) for block in blocks]


class _OpaqueValue:
    """A value that Dask does not search for tasks and keys, as it does collections and records."""

    def get_self(self) -> _OpaqueValue:
        """Return this value. Submitting this method stores the value as a recomputable task."""
        return self


class _SharedArguments(_OpaqueValue):
    """The arguments that are common to all tasks of a stage."""

    def __init__(self, args: tuple[object, ...]) -> None:
        self.args = args


class _MatrixFragment[F: np.floating](_OpaqueValue):
    """Some row ranges of a matrix, with their rows concatenated."""

    def __init__(self, row_slices: list[slice], rows: NDArray[F]) -> None:
        self.row_slices = row_slices
        self.rows = rows

    def split_rows(self) -> list[NDArray[F]]:
        """Return a view of `rows` for each of `row_slices`."""
        end_offsets = np.cumsum([row_slice.stop - row_slice.start for row_slice in self.row_slices])
        return np.split(self.rows, end_offsets[:-1])


@dataclass(frozen=True)
class _TaskCall:
    """A function and its item. None in `elements` marks a block that the scheduler supplies."""

    function: Callable[..., object]
    elements: list[object]
    is_list: bool

    def __call__(self, shared: _SharedArguments, *blocks: object) -> object:
        supplied = iter(blocks)
        elements = [next(supplied) if element is None else element for element in self.elements]
        return self.function(elements if self.is_list else elements[0], *shared.args)


def _collect_blocks[M](
    item: object, function: Callable[..., Iterable[Block[M]]], *shared_args: object
) -> list[Block[M]]:
    return list(function(item, *shared_args))


def _summarize_blocks[M](blocks: list[Block[M]]) -> list[tuple[M, int]]:
    return [(block.metadata, block.nbytes) for block in blocks]


def _compute_rows[M: HasRowSlice, F: np.floating](
    function: RowFunction[M, F], input_fragments: list[_MatrixFragment[F]], blocks: list[Block[M]]
) -> _MatrixFragment[F]:
    """Compute the rows of a stage's output that `blocks` cover."""
    inputs = as_readonly(_assemble_matrix(input_fragments))
    row_slices = [block.metadata.row_slice for block in blocks]
    row_count = sum(row_slice.stop - row_slice.start for row_slice in row_slices)
    output = _MatrixFragment(row_slices, _allocate_pooled_matrix(row_count, like=inputs))
    for block, output_rows in zip(blocks, output.split_rows(), strict=True):
        function(block, inputs, output_rows)
    return output


def _assemble_matrix[F: np.floating](fragments: list[_MatrixFragment[F]]) -> NDArray[F]:
    row_count = sum(len(fragment.rows) for fragment in fragments)
    matrix = _allocate_pooled_matrix(row_count, like=fragments[0].rows)
    for fragment in fragments:
        for row_slice, rows in zip(fragment.row_slices, fragment.split_rows(), strict=True):
            matrix[row_slice] = rows
    return matrix


def _allocate_pooled_matrix[F: np.floating](row_count: int, like: NDArray[F]) -> NDArray[F]:
    """Allocate an uninitialized, aligned matrix from Arrow's pool, which reuses freed memory.

    Dask configures malloc to release freed memory immediately, and page faults are slow.
    """
    buffer = pa.allocate_buffer(row_count * like.shape[1] * like.itemsize)
    return np.ndarray((row_count, like.shape[1]), like.dtype, buffer)


def _submit_ahead[T](submissions: Iterator[T], thread_count: int) -> Iterator[T]:
    """Read ahead in `submissions`, to keep the workers busy without submitting every task."""
    pending = deque(itertools.islice(submissions, _PENDING_TASKS_PER_THREAD * thread_count))
    while pending:
        yield pending.popleft()
        pending.extend(itertools.islice(submissions, 1))


def _connect_client(scheduler: object) -> Client:
    """Return a running client for `scheduler`, once the cluster has a worker."""
    is_client = isinstance(scheduler, distributed.Client)
    client: Client = scheduler if is_client else _get_cached_client(scheduler)
    if client.status != "running":
        raise ResourceError(f"the scheduler's Dask client is closed: status={client.status!r}")
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_TIMEOUT_SECONDS)
    except TimeoutError as error:
        raise ResourceError(
            f"the Dask scheduler has no workers after {_FIRST_WORKER_TIMEOUT_SECONDS} seconds: "
            "start some with dask worker"
        ) from error
    return client


def _get_cached_client(scheduler: object) -> Client:
    """Return the client for a cluster or an address, connecting if there is no running one."""
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str):
        raise SettingError(f"scheduler must be a Dask client or an address, not {scheduler!r}")
    client = _clients_by_address.get(address)
    if client is None or client.status != "running":
        try:
            client = distributed.Client(
                scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise ResourceError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        _clients_by_address[address] = client
    return client


@contextmanager
def _wrap_cluster_errors() -> Iterator[None]:
    """Convert the errors of a lost worker or connection to `ResourceError`."""
    cluster_errors = (
        distributed.KilledWorker,
        distributed.comm.CommClosedError,
        distributed.client.ClosedClientError,
        CancelledError,
    )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    except cluster_errors as error:
        reason = " ".join(str(error).split())[:300]
        raise ResourceError(f"a task was lost on the Dask cluster: {reason}") from error
