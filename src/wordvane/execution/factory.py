"""The choice between the thread executor and the Dask executor."""

from wordvane.execution.executor import Executor
from wordvane.utils.types import PathLike


def create_executor(
    workers: int | None, memory: str | int | None, scratch: PathLike | None, scheduler: object
) -> Executor:
    """Create an executor from the resource options.

    Args:
        workers: The number of local threads.
        memory: The memory limit of this process.
        scratch: The directory for spill files.
        scheduler: A Dask client, cluster or scheduler address, or None to use local threads.

    Returns:
        A `DaskExecutor` if `scheduler` is given, or else a thread executor.
    """
    if scheduler is None:
        return Executor(workers, memory, scratch)
    from wordvane.execution.dask_executor import DaskExecutor

    return DaskExecutor(scheduler, Executor(workers, memory, scratch))
