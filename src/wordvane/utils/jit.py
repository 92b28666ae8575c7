"""Lazy JIT compilation. Numba is slow to import, so it is loaded on the first kernel call."""

import functools
import operator
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from wordvane.utils.object_cache import (
    compile_lock,
    compute_source_digest,
    log_compilation,
    remove_stale_cache_files,
)

# _nrt=False disables reference counting, which causes contention on arrays that threads share.
_NATIVE_OPTIONS = {"_nrt": False, "no_cpython_wrapper": True}


class Kernel[**P, R]:
    """A proxy for the compiled function or intrinsic that `build` returns on first use."""

    def __init__(self, build: Callable[[], Callable[P, R]]) -> None:
        self._build = build
        self._compiled: Callable[P, R] | None = None
        self._target: Callable[P, R] = lambda *args, **kwargs: self.get_compiled()(*args, **kwargs)

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
            """Call the compiled function, building it if necessary."""
            ...
    else:
        # A method would add a Python frame, which takes as long as a short kernel runs.
        __call__ = property(operator.attrgetter("_target"))

    def get_compiled(self) -> Callable[P, R]:
        """Return the Numba dispatcher or intrinsic, building it if necessary."""
        with compile_lock:
            if self._compiled is None:
                self._compiled = self._target = self._build()
            return self._compiled


def kernel[**P, R](function: Callable[P, R]) -> Kernel[P, R]:
    """Compile a function that Python calls, with a disk cache and without the GIL.

    Kernels do not check array bounds, so the caller must validate indices.
    """
    return Kernel(lambda: _compile_function(function, cache=True))


def standalone_kernel[**P, R: (int, None)](function: Callable[P, R]) -> Kernel[P, R]:
    """Compile like `kernel`, but so that calling the cached code does not import Numba.

    The function cannot allocate. It takes C-contiguous arrays, numbers and tuples of those, and
    returns an integer or nothing. Only Python can call it.
    """

    def build() -> Callable[P, R]:
        from wordvane.utils.standalone import StandaloneFunction

        assert isinstance(function, types.FunctionType)
        create_dispatcher = functools.partial(_compile_function, function, **_NATIVE_OPTIONS)
        return cast("Callable[P, R]", StandaloneFunction(function, create_dispatcher))

    return Kernel(build)


def inline_kernel[**P, R](function: Callable[P, R]) -> Kernel[P, R]:
    """Compile a small function that only kernels call. It cannot allocate or return arrays."""
    return Kernel(lambda: _compile_function(function, forceinline=True, **_NATIVE_OPTIONS))


def _compile_function[**P, R](function: Callable[P, R], **options: bool) -> Callable[P, R]:
    """Compile a copy of `function` whose globals refer to compiled kernels, not to proxies."""
    assert isinstance(function, types.FunctionType)
    namespace = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(namespace.get(name), Kernel):
            namespace[name] = namespace[name].get_compiled()
    copy = types.FunctionType(
        function.__code__, namespace, function.__name__, function.__defaults__
    )
    functools.update_wrapper(copy, function)
    # Numba names a cache file after the function, and validates it only against the function's own
    # file. The digest also invalidates it when an inlined helper or a constant changes elsewhere.
    copy.__qualname__ = f"{function.__qualname__}.{compute_source_digest()}"
    create_dispatcher: Callable[..., Any] = functools.partial(
        _import_numba().njit,
        copy,
        nogil=True,
        error_model="numpy",
        # These two flags let sums vectorize, and unlike full fastmath they preserve NaN tests.
        fastmath={"reassoc", "contract"},
        no_cfunc_wrapper=True,
    )
    try:
        dispatcher = create_dispatcher(**options)
    except RuntimeError:  # No cache directory is writable.
        dispatcher = create_dispatcher(**options | {"cache": False})
    if dispatcher.stats.cache_path is not None:
        remove_stale_cache_files(dispatcher.stats.cache_path)
    return cast("Callable[P, R]", dispatcher)


@functools.cache
def _import_numba() -> Any:
    """Import Numba, and register a listener that logs the first compilation."""
    import numba
    from numba.core import event

    class CompilationListener(event.Listener):  # type: ignore[misc]
        def on_start(self, compile_event: event.Event) -> None:
            module_name = compile_event.data["dispatcher"].py_func.__module__ or ""
            if module_name.startswith("wordvane."):
                log_compilation()

        def on_end(self, compile_event: event.Event) -> None:
            pass

    event.register("numba:compile", CompilationListener())
    return numba
