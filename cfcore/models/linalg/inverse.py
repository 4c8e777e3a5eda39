"""The inverse of a symmetric positive definite matrix, in place and in blocks.

It takes the n³ operations of LAPACK's Cholesky inverse, but can report progress and be cancelled, and its
rounding does not depend on the number of threads.
"""

import numpy as np

from cfcore.runtime.arrays import Floats
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

_BLOCK = 256


def invert_in_place(matrix: Floats) -> None:
    """Sweeping every diagonal block in turn leaves −A⁻¹ in the lower triangle (Goodnight 1979)."""
    size = len(matrix)
    for first in range(0, size, _BLOCK):
        checkpoint("Inverting", first / size)
        _sweep(matrix, first, min(first + _BLOCK, size))

    def negate_and_mirror(first: int, last: int) -> None:
        matrix[first:last, :last] *= -1
        for left in range(0, first, _BLOCK):
            matrix[left : left + _BLOCK, first:last] = matrix[first:last, left : left + _BLOCK].T

    in_blocks(negate_and_mirror, size, _BLOCK)


def _sweep(matrix: Floats, start: int, end: int) -> None:
    """With the pivot D = L Lᵀ and its columns C: A −= C D⁻¹ Cᵀ, then C becomes C D⁻¹ and D becomes −D⁻¹."""
    size = len(matrix)
    root = np.linalg.inv(np.linalg.cholesky(matrix[start:end, start:end])).astype(matrix.dtype)
    whitened = np.zeros((size, end - start), matrix.dtype)

    def replace_columns(first: int, last: int) -> None:
        if first != start:
            columns = (
                matrix[first:last, start:end] if first > start else matrix[start:end, first:last].T
            )
            whitened[first:last] = columns @ root.T
            columns[:] = whitened[first:last] @ root

    def update_rows(index: int, _: int) -> None:
        first = (size - 1) // _BLOCK * _BLOCK - index * _BLOCK  # The longest rows go first.
        if first != start:
            last = first + _BLOCK
            matrix[first:last, :last] -= whitened[first:last] @ whitened[:last].T

    in_blocks(replace_columns, size, _BLOCK)
    in_blocks(update_rows, -(-size // _BLOCK), 1)
    matrix[start:end, start:end] = -root.T @ root
