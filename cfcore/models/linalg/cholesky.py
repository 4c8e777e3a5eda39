"""LAPACK's Cholesky solver, called so that several threads can run it at once.

`scipy.linalg` holds the GIL while it solves. A call through ctypes releases it.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from cfcore.runtime.arrays import Floats

_ARGUMENT_COUNT = 8  # Those of sposv, all of which are pointers.


@cache
def _sposv() -> Any:
    """Return the function of SciPy's LAPACK that solves a positive definite system in float32."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", "sposv")
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * _ARGUMENT_COUNT)(address)


def solve_in_place(matrix: Floats, vector: Floats) -> None:
    """Overwrite `vector` b with the x for which A x = b. Both arrays are contiguous float32.

    The symmetric A is the upper left corner of the square `matrix`, with as many rows as b has
    numbers. Only its upper triangle is read, and is overwritten too.

    Raises:
        numpy.linalg.LinAlgError: If A is not positive definite.
    """
    size = ctypes.byref(ctypes.c_int(len(vector)))
    stride = ctypes.byref(ctypes.c_int(len(matrix)))
    one = ctypes.byref(ctypes.c_int(1))
    failure = ctypes.c_int()
    triangle = b"L"  # LAPACK reads by columns, so its lower triangle is NumPy's upper one.
    matrix_address = matrix.ctypes.data
    vector_address = vector.ctypes.data
    _sposv()(
        triangle, size, one, matrix_address, stride, vector_address, stride, ctypes.byref(failure)
    )
    if failure.value:
        raise np.linalg.LinAlgError
