"""Compilation of LLVM IR to machine code, and a disk cache of the resulting object files.

Loading a cached object needs only llvmlite, which imports in a tenth of the time that Numba takes
to import and initialize.
"""

import functools
import hashlib
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordvane.utils.progress import log_info

# The name of the function that each object exports.
ENTRY_SYMBOL = "entry"
_DIGEST_LENGTH = 16
_PACKAGE_DIRECTORY = Path(__file__).parents[1]

compile_lock = threading.RLock()
# An engine owns the memory of the code that it has loaded.
_engines: list[object] = []


def load_function(name: str, variant: object, build_modules: Callable[[], Sequence[str]]) -> int:
    """Return the address of a compiled function, which is valid until the process exits.

    Args:
        name: The function's qualified name.
        variant: The compile-time parameters, which its `repr` must identify.
        build_modules: Returns the LLVM IR modules to link, of which one defines ENTRY_SYMBOL.
            It is called only if the cache lacks the function.
    """
    import llvmlite.binding as llvm

    key = repr((variant, get_target_cpu(), llvm.llvm_version_info)).encode()
    file_name = f"{name}.{compute_source_digest()}-{_compute_digest(key)}.o"
    with compile_lock:
        object_code = _read_cached_object(file_name)
        if object_code is None:
            log_compilation()
            module, *other_modules = map(llvm.parse_assembly, build_modules())
            for other_module in other_modules:
                module.link_in(other_module)
            machine = _create_target_machine()
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            object_code = machine.emit_object(module)
            _write_cached_object(file_name, object_code)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _create_target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
        engine.finalize_object()
        _engines.append(engine)
        return int(engine.get_function_address(ENTRY_SYMBOL))


@functools.cache
def get_target_cpu() -> tuple[str, str]:
    """Return the LLVM name and features of the host CPU, or those that Numba is told to use."""
    import llvmlite.binding as llvm

    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    host_features = "" if name == "generic" else llvm.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", host_features)


@functools.cache
def compute_source_digest() -> str:
    """Return a hash of every Python source file of the package."""
    paths = sorted(map(str, _PACKAGE_DIRECTORY.rglob("*.py")))
    return _compute_digest(b"".join(Path(path).read_bytes() for path in paths))


@functools.cache
def remove_stale_cache_files(directory: str | Path) -> None:
    """Delete the kernels of other versions of the sources, which would otherwise accumulate."""
    for path in Path(directory).glob(f"*.{'[0-9a-f]' * _DIGEST_LENGTH}-*"):
        if path.suffix in (".o", ".nbi", ".nbc") and compute_source_digest() not in path.name:
            with suppress(OSError):
                path.unlink()


@functools.cache
def log_compilation() -> None:
    """Explain, once per process, the delay of a compilation."""
    log_info("Compiling kernels for this CPU; later runs use the cached result.")


def _compute_digest(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:_DIGEST_LENGTH]


def _create_target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu_name, features = get_target_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu_name, features, opt=3, jit=True)


def _get_cache_directories() -> list[Path]:
    """Return the candidate directories, in the order of preference that Numba also has."""
    # Each installation has its own directory, because it deletes the files of other versions.
    installation = f"wordvane-{_compute_digest(os.fsencode(_PACKAGE_DIRECTORY))}"
    if configured_directory := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(configured_directory, installation)]
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    user_cache = os.environ.get(variable) or os.path.expanduser("~/.cache")
    return [_PACKAGE_DIRECTORY / "__pycache__", Path(user_cache, "numba", installation)]


def _read_cached_object(file_name: str) -> bytes | None:
    for directory in _get_cache_directories():
        with suppress(OSError):
            content = (directory / file_name).read_bytes()
            object_code, checksum = content[:-_DIGEST_LENGTH], content[-_DIGEST_LENGTH:]
            # LLVM aborts the process on a corrupt object.
            if _compute_digest(object_code).encode() == checksum:
                return object_code
    return None


def _write_cached_object(file_name: str, object_code: bytes) -> None:
    """Write to the first writable directory, if any. The checksum exposes a partial write."""
    for directory in _get_cache_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            (directory / file_name).write_bytes(object_code + _compute_digest(object_code).encode())
            remove_stale_cache_files(directory)
            return
