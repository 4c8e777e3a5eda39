"""The two ways in which this project compiles a function.

numba caches beside the source, or in the user's cache folder where that is read-only. It notices
changes to a kernel's own file alone: after editing a kernel that others call, delete `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with arithmetic in the order written."""
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """Compile with sums free to be reordered, which lets dot products use vector instructions."""
    compiler = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
    return cast(Function, compiler(function))
