"""The memory check, and the budget under which results that do not fit are spilled to disk."""

import ctypes
import math
import os
import re
import sys
import threading
import weakref
from typing import Any

import proclimits
import psutil

from wordvane.exceptions import Option, ResourceError, SettingError
from wordvane.execution.blocks import Block, SpillFile
from wordvane.utils.parallel import parallel_for
from wordvane.utils.types import PathLike

_DEFAULT_BUDGET_FRACTION = 0.75
# Python with its libraries loaded. Memory that the caller holds beyond this is not charged.
_INTERPRETER_BYTES = 250_000_000
# Headroom for memory that the allocator retains, and for JIT compilation.
_HEADROOM_BYTES = 80_000_000
_HEADROOM_FRACTION = 0.04
_NUMBA_IMPORT_BYTES = 130_000_000
# A quoted requirement includes a margin, because the process size varies between runs.
_QUOTED_MARGIN_FACTOR = 1.09
_QUOTED_MARGIN_BYTES = 30_000_000
_MAX_SPILL_FILES = 7
_SIZE_PATTERN = r"(?P<number>\d+\.?\d*)\s*(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?"
_PREFIX_EXPONENTS = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}

_lock = threading.RLock()
# The in-memory blocks of every budget in this process. Any budget may spill them.
_resident_blocks: weakref.WeakSet[Block[Any]] = weakref.WeakSet()


def parse_size(size: str | int) -> int:
    """Convert a byte count, or a string such as "500MB", "2 GB" or "1.5GiB", to bytes."""
    match = re.fullmatch(_SIZE_PATTERN, str(size).strip().lower())
    if not match:
        raise SettingError(f'memory must be a size such as "2GB" or "500MB", not {size!r}')
    base: int = 1024 if match["binary"] else 1000
    return int(float(match["number"]) * base ** _PREFIX_EXPONENTS[match["prefix"]])


def format_size(byte_count: float) -> str:
    """Format `byte_count` in MB or GB, rounding up so that a quoted requirement is sufficient."""
    if byte_count > 1e9:
        return f"{math.ceil(byte_count / 1e8) / 10}GB"
    return f"{math.ceil(byte_count / 1e6)}MB"


def check_memory(
    required_bytes: int, purpose: str, *advice: str | Option, limit_bytes: int | None = None
) -> None:
    """Check that an allocation fits in memory, before it is attempted.

    Args:
        required_bytes: The memory that the operation needs.
        purpose: The operation or file, as the subject of the error message.
        *advice: Message fragments that say how to make the operation fit.
        limit_bytes: The memory limit; by default the physical memory, or the container's limit
            if that is lower.

    Raises:
        ResourceError: If `required_bytes` exceeds the limit.
    """
    if limit_bytes is None:
        limit_bytes = _get_system_total_bytes()
    if required_bytes <= limit_bytes:
        return
    quoted_bytes = _QUOTED_MARGIN_FACTOR * required_bytes + _QUOTED_MARGIN_BYTES
    message = (
        f"{purpose} needs at least {format_size(quoted_bytes)} of memory, "
        f"but only {format_size(limit_bytes)} is available"
    )
    raise ResourceError(f"{message}: " if advice else message, *advice)


class MemoryBudget:
    """A limit on the resident memory of this process.

    Args:
        memory: The limit, as `parse_size` accepts it; by default 75% of the available memory.
        scratch: The directory for spill files; by default the system's temporary directory.
        workers: The number of threads that spill blocks.

    Raises:
        SettingError: If `memory` is not a size, or `scratch` is not a directory.
    """

    def __init__(
        self, memory: str | int | None, scratch: PathLike | None, workers: int = 1
    ) -> None:
        self._spill_directory = None if scratch is None else os.path.expanduser(scratch)
        if self._spill_directory is not None and not os.path.isdir(self._spill_directory):
            raise SettingError(f"the scratch directory {self._spill_directory} does not exist")
        self._worker_count = workers
        # Threads use separate files, because the operating system serializes writes to one file.
        self._spill_files: dict[int, SpillFile] = {}
        self._result_allowance_bytes = 0
        self._is_explicit = memory is not None
        block_bytes = _get_resident_block_bytes()
        if memory is None:
            self._uncharged_bytes = _get_process_bytes() - block_bytes
            default_bytes = int(_DEFAULT_BUDGET_FRACTION * _get_system_available_bytes())
            self._limit_bytes = block_bytes + default_bytes
        else:
            self._limit_bytes = parse_size(memory)
            _release_unused_memory()
            self._uncharged_bytes = max(0, _get_process_bytes() - block_bytes - _INTERPRETER_BYTES)

    def get_available_bytes(self) -> int:
        """Return the memory that a stage could use if all earlier results were spilled."""
        _release_unused_memory()
        return self._get_free_bytes() + _get_resident_block_bytes()

    def check_available(self, nbytes: int, purpose: str) -> None:
        """Raise `ResourceError` if `nbytes` more would not fit even after spilling every block."""
        used_bytes = self._limit_bytes - self.get_available_bytes()
        advice = ("increase ", Option("memory")) if self._is_explicit else ()
        check_memory(used_bytes + nbytes, purpose, *advice, limit_bytes=self._limit_bytes)

    def reserve(self, nbytes: int, purpose: str) -> None:
        """Begin a stage that needs `nbytes` of working memory, spilling blocks as necessary.

        Args:
            nbytes: The working memory. The stage's results may use the rest of the budget.
            purpose: The operation, for the error message.

        Raises:
            ResourceError: If `nbytes` does not fit, or the spill files cannot be written.
        """
        # Each stage has its own files, so that dropping its results frees their disk space.
        self._spill_files = {}
        self.check_available(nbytes, purpose)
        excess_bytes = nbytes - self._get_free_bytes()
        blocks_to_spill = []
        with _lock:
            for block in sorted(_resident_blocks, key=lambda block: -block.nbytes):
                if excess_bytes > 0:
                    blocks_to_spill.append(block)
                    excess_bytes -= block.nbytes
        if blocks_to_spill:
            parallel_for(self._spill_block, blocks_to_spill, self._worker_count)
            _release_unused_memory()
        self._result_allowance_bytes = self._get_free_bytes() - nbytes

    def store_block[M](self, block: Block[M]) -> Block[M]:
        """Keep `block` in memory if it fits the budget, or else spill it, and return it."""
        with _lock:
            if self._get_free_bytes() < 0:  # The allocator retains more than the headroom.
                _release_unused_memory()
            if block.nbytes <= self._result_allowance_bytes and self._get_free_bytes() >= 0:
                self._result_allowance_bytes -= block.nbytes
                _resident_blocks.add(block)
                return block
        self._spill_block(block)
        return block

    def _spill_block[M](self, block: Block[M]) -> None:
        file_index = threading.get_native_id() % _MAX_SPILL_FILES
        with _lock:
            if file_index not in self._spill_files:
                self._spill_files[file_index] = SpillFile(self._spill_directory)
            spill_file = self._spill_files[file_index]
            _resident_blocks.discard(block)
        block.spill(spill_file)

    def _get_free_bytes(self) -> int:
        usable_bytes = int(self._limit_bytes * (1 - _HEADROOM_FRACTION)) - _HEADROOM_BYTES
        if "numba" not in sys.modules:
            usable_bytes -= _NUMBA_IMPORT_BYTES
        return usable_bytes - (_get_process_bytes() - self._uncharged_bytes)


def _get_process_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def _get_resident_block_bytes() -> int:
    with _lock:
        return sum(block.nbytes for block in _resident_blocks)


def _get_system_total_bytes() -> int:
    total_bytes = int(psutil.virtual_memory().total)
    container = proclimits.get_memory_budget()
    return min(total_bytes, container.limit) if container else total_bytes


def _get_system_available_bytes() -> int:
    available_bytes = int(psutil.virtual_memory().available)
    container = proclimits.get_memory_budget()
    return min(available_bytes, container.available) if container else available_bytes


def _release_unused_memory() -> None:
    """Return freed memory to the operating system, so that the resident size is accurate."""
    if pyarrow := sys.modules.get("pyarrow"):
        pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
