"""The decorators that compile this project's inner loops with numba.

A kernel is a compiled function that is called from Python. It fills the arrays that it is given,
and returns no more than numbers: allocating takes numba long to compile, and Ctrl-C crashes the
process while numba builds a named tuple to return.

This module and `simd` use private parts of numba. `tests/runtime/test_numba_internals.py` has a
test for each, to run before the upper bound on numba's version is raised.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# numba's dispatcher for each kernel that has been defined.
_KERNELS: list[Any] = []

# Compiled code depends on a file if it has one of these: an import of this module, the definition
# of a processor instruction, or the definition of the sparse rows that kernels take.
_KERNEL_SOURCE = re.compile(rb"runtime\.kernels|@intrinsic|class Rows\(")
_DIGEST_LENGTH = 10  # The digest is part of file names, so it is cut to this many characters.

_COMMON_OPTIONS = {
    # A division by zero gives inf or NaN, and raises nothing.
    "error_model": "numpy",
    # Nothing is called from C, so no wrapper for that needs compiling.
    "no_cfunc_wrapper": True,
    # Without numba's runtime, a function that allocates does not compile.
    "_nrt": False,
}


def _kernel_sources() -> dict[Path, bytes]:
    """Return the content of each file of this package that compiled code depends on, by path."""
    package = Path(__file__).parents[1]
    sources = {path: path.read_bytes() for path in sorted(package.rglob("*.py"))}
    return {path: source for path, source in sources.items() if _KERNEL_SOURCE.search(source)}


@cache
def _sources_digest() -> str:
    """Return a short hash that changes whenever a file that compiled code depends on does."""
    joined = b"".join(_kernel_sources().values())
    return hashlib.sha256(joined).hexdigest()[:_DIGEST_LENGTH]


def _compiled(function: Function, **options: Any) -> Function:
    """Return `function` as a kernel that releases the GIL, given further `options` for numba.

    It is compiled at its first call, and the code is cached on disk where that is possible.
    """
    # numba names its cache files after the function, and notices changes to that function's own
    # file alone. With the digest in the name, a change to a kernel also renews those that call it.
    function.__qualname__ += f"_{_sources_digest()}"
    options |= _COMMON_OPTIONS
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # No folder for the cache can be written to.
        dispatcher = numba.njit(nogil=True, **options)(function)
    _KERNELS.append(dispatcher)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function as a kernel whose arithmetic runs in the order written."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, so that they can use vector instructions."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def subroutine(function: Function) -> Function:
    """Let kernels call a function. It is compiled as a part of each, with that one's arithmetic."""
    return cast(Function, register_jitable(**_COMMON_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Make a subroutine that is copied into each caller, for work that is as short as a call.

    A call is costly, since numba passes each array as seven or more numbers.
    """
    return cast(Function, register_jitable(forceinline=True, **_COMMON_OPTIONS)(function))


class _CompilerListener(event.Listener):  # type: ignore[misc]
    """Times numba's compiling of kernels, so that the dashboard can say how long the rest takes.

    numba compiles one kernel at a time, and none that it finds in its cache.

    Attributes:
        is_busy: Whether a kernel is being compiled at this moment.
    """

    def __init__(self) -> None:
        self.is_busy = False
        self._started_at = 0.0
        self._total_seconds = 0.0
        self._compiled_count = 0

    def on_start(self, compiling: Any) -> None:
        """Start the clock, if numba's event `compiling` is about one of this project's kernels."""
        if compiling.data["dispatcher"] in _KERNELS:
            self.is_busy = True
            self._started_at = time.monotonic()

    def on_end(self, compiling: Any) -> None:
        """Record the time taken, if numba's event `compiling` is about one of the kernels."""
        if compiling.data["dispatcher"] in _KERNELS:
            self.is_busy = False
            self._compiled_count += 1
            self._total_seconds += time.monotonic() - self._started_at

    @property
    def seconds_left(self) -> float:
        """The time to compile the kernels that have no code yet, at the mean pace so far."""
        waiting_count = sum(not dispatcher.signatures for dispatcher in _KERNELS)
        return waiting_count * self._total_seconds / max(self._compiled_count, 1)


COMPILER = _CompilerListener()
event.register("numba:compile", COMPILER)


@dataclass
class CompilerWatch:
    """What `watch_compiler` saw, which is known once its block has ended.

    Attributes:
        was_active: Whether any thread compiled code, or loaded it from the cache, meanwhile.
    """

    was_active: bool = False


@contextmanager
def watch_compiler() -> Iterator[CompilerWatch]:
    """Note whether numba compiles or loads code while the block inside runs."""
    # numba takes this lock for both. A compilation that is under way has taken it already.
    with event.install_recorder("numba:compiler_lock") as lock_events:
        watch = CompilerWatch(was_active=COMPILER.is_busy)
        yield watch
    if lock_events.buffer:
        watch.was_active = True
