"""The two ways in which this project compiles a function."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _sources_digest() -> str:
    """Of every file that defines a kernel, and of the arrays that kernels take."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    used = (source for source in sources if b"runtime.kernels" in source or b"class Rows(" in source)
    return hashlib.sha256(b"".join(used)).hexdigest()[:10]


def _compiled(function: Function, **options: Any) -> Function:
    # numba names its cache files after the function, and notices changes to that function's own file alone.
    # With the digest in the name, a change to a kernel also renews those that call it.
    function.__qualname__ += f"_{_sources_digest()}"
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))
    except RuntimeError:  # No folder for the cache can be written to.
        return cast(Function, numba.njit(nogil=True, error_model="numpy", **options)(function))


def kernel(function: Function) -> Function:
    """Compile with arithmetic in the order written."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, which lets dot products use vector instructions."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz"})
