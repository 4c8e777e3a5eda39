"""The inverse of a symmetric positive definite matrix, in place and in blocks.

It takes the n³ operations of LAPACK's Cholesky inverse, but can report progress and be cancelled,
and its rounding does not depend on the number of threads.
"""

import math

import numpy as np

from cfcore.runtime.arrays import Floats
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

_BLOCK = 256  # The rows and the columns of one block.


def invert_in_place(matrix: Floats) -> None:
    """Overwrite a symmetric positive definite matrix A with its inverse.

    Sweeping every diagonal block in turn leaves −A⁻¹ in the lower triangle (Goodnight 1979).
    """
    size = len(matrix)
    for first in range(0, size, _BLOCK):
        checkpoint("Inverting", first / size)
        _sweep(matrix, first, min(first + _BLOCK, size))

    def negate_and_mirror(first: int, last: int) -> None:
        """Negate these rows up to their diagonal block, and copy them to the upper triangle."""
        matrix[first:last, :last] *= -1
        for left in range(0, first, _BLOCK):
            matrix[left : left + _BLOCK, first:last] = matrix[first:last, left : left + _BLOCK].T

    in_blocks(negate_and_mirror, size, _BLOCK)


def _sweep(matrix: Floats, start: int, end: int) -> None:
    """Sweep a symmetric matrix A, in its lower triangle, on the diagonal block from start to end.

    With that pivot block D and the rest C of its columns, the other blocks lose C D⁻¹ Cᵀ. Then C
    becomes C D⁻¹, and D becomes −D⁻¹.
    """
    size = len(matrix)
    # With D = L Lᵀ, these are L⁻¹ and C L⁻ᵀ, so that C D⁻¹ Cᵀ = whitened × whitenedᵀ.
    cholesky_factor = np.linalg.cholesky(matrix[start:end, start:end])
    inverse_root = np.linalg.inv(cholesky_factor).astype(matrix.dtype)
    whitened = np.zeros((size, end - start), matrix.dtype)
    block_count = math.ceil(size / _BLOCK)

    def replace_columns(first: int, last: int) -> None:
        """Fill these rows of `whitened`, and replace those of C with C D⁻¹."""
        if first == start:
            return
        # Above the pivot, the lower triangle holds C as its transpose.
        is_below = first > start
        columns = matrix[first:last, start:end] if is_below else matrix[start:end, first:last].T
        whitened[first:last] = columns @ inverse_root.T
        columns[:] = whitened[first:last] @ inverse_root

    def update_rows(index: int, _: int) -> None:
        """Subtract C D⁻¹ Cᵀ from a block of rows, counted from the end so the longest go first."""
        first = (block_count - 1 - index) * _BLOCK
        if first != start:
            last = first + _BLOCK
            matrix[first:last, :last] -= whitened[first:last] @ whitened[:last].T

    in_blocks(replace_columns, size, _BLOCK)
    in_blocks(update_rows, block_count, 1)
    matrix[start:end, start:end] = -inverse_root.T @ inverse_root
