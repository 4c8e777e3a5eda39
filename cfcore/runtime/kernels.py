"""The ways in which this project compiles a function.

A kernel is called from Python. It fills the arrays that it is given, and returns no more than numbers: allocating
takes numba long to compile, and Ctrl-C crashes the process while numba builds a named tuple to return.
"""

import hashlib
import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS: list[Any] = []


@cache
def _sources_digest() -> str:
    """Of every file that defines a kernel or an instruction for one, and of the arrays that kernels take."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    used = (
        source
        for source in sources
        if re.search(rb"runtime\.kernels|@intrinsic|class Rows\(", source)
    )
    return hashlib.sha256(b"".join(used)).hexdigest()[:10]


def _compiled(function: Function, **options: Any) -> Function:
    # numba names its cache files after the function, and notices changes to that function's own file alone.
    # With the digest in the name, a change to a kernel also renews those that call it.
    function.__qualname__ += f"_{_sources_digest()}"
    # Without numba's runtime, a kernel that allocates does not compile. Nor does one need a wrapper for C.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    try:
        _KERNELS.append(numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder for the cache can be written to.
        _KERNELS.append(numba.njit(**options)(function))
    return cast(Function, _KERNELS[-1])


def kernel(function: Function) -> Function:
    """Compile with arithmetic in the order written."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, which lets dot products use vector instructions."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})


def subroutine(function: Function) -> Function:
    """Compile as a part of the kernels that call it, with their arithmetic."""
    return cast(
        Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    )


class _Compiler(event.Listener):  # type: ignore[misc]
    """Follows numba's compiler, which works on one kernel at a time and has nothing to do once they are cached."""

    def __init__(self) -> None:
        self.is_busy = False
        self._began = self._seconds = 0.0
        self._count = 0

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            self.is_busy, self._began = True, time.monotonic()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            self.is_busy, self._count = False, self._count + 1
            self._seconds += time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        """For the kernels that are still to be compiled, at the pace so far."""
        return sum(not each.signatures for each in _KERNELS) * self._seconds / max(self._count, 1)


COMPILER = _Compiler()
event.register("numba:compile", COMPILER)
