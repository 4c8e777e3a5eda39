"""The inverse of XᵀX + λI for a sparse X: its algorithm, its precision and its cost."""

from dataclasses import dataclass

import numpy as np

from cfcore.models.linalg.inverse import invert_in_place
from cfcore.models.linalg.products import gram_matrix
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.threads import in_blocks

# With this many columns for each row, it is quicker to invert a matrix of rows × rows.
_WIDE_RATIO = 8
# The trace of XᵀX over λ bounds the condition number. Below this, float32 is precise enough.
_WELL_CONDITIONED = 2e4
# A diagonal entry below this is what rounding error has left of a subtraction from 1.
_SMALLEST_DIAGONAL = 1e-10
_ROWS_IN_A_BLOCK = 256

# The bytes for each entry of the inverse. One in float64 is rounded to a float32 copy afterwards.
_BYTES_IN_FLOAT32 = 4
_BYTES_IN_FLOAT64 = 8 + 4
_HEADROOM = 1.1  # For the blocks that are worked on.
_BYTES_PER_CELL_OF_WIDE_X = 24  # A wide X leads to up to three dense arrays of its own shape.

# Nanoseconds on one core.
_PER_CUBED_COLUMN = 0.02
_PER_COLUMN_AND_ENTRY_OF_WIDE_X = 0.4
_PER_ENTRY_OF_THE_INVERSE = 15
_PER_PRODUCT = 2


def _is_wide(matrix: Rows) -> bool:
    """Return whether a matrix has far more columns than rows."""
    return _WIDE_RATIO * matrix.height <= matrix.width


def inversion_nanoseconds(matrix: Rows) -> float:
    """Return about how long one core needs to invert XᵀX + λI, for an X with these entries."""
    size = matrix.width
    if _is_wide(matrix):
        inverting = _PER_COLUMN_AND_ENTRY_OF_WIDE_X * size * len(matrix.values)
    else:
        inverting = _PER_CUBED_COLUMN * size**3
    products = float(np.square(matrix.lengths, dtype=float).sum())
    return inverting + _PER_ENTRY_OF_THE_INVERSE * size**2 + _PER_PRODUCT * products


@dataclass(frozen=True)
class RegularizedGram:
    """The matrix XᵀX + λI, which is not worked out until it is inverted.

    Attributes:
        by_row: The sparse matrix X.
        by_column: Its transpose.
        regularization: λ, which is above 0.
    """

    by_row: Rows
    by_column: Rows
    regularization: float

    @property
    def precision(self) -> type[np.floating]:
        """The type of the inverse: float32, which is twice as fast, if that is precise enough."""
        trace = float(np.square(self.by_row.values).sum())
        return np.float32 if trace / self.regularization < _WELL_CONDITIONED else np.float64

    @property
    def bytes_to_invert(self) -> float:
        """The memory that it takes to work out the inverse, and to round it to float32."""
        entry_bytes = _BYTES_IN_FLOAT32 if self.precision is np.float32 else _BYTES_IN_FLOAT64
        needed = _HEADROOM * (self.by_row.width**2 * entry_bytes)
        if _is_wide(self.by_row):
            needed += _BYTES_PER_CELL_OF_WIDE_X * self.by_row.height * self.by_row.width
        return needed

    def scaled_inverse(self) -> Floats:
        """Return a new array with the inverse, times some positive number.

        Raises:
            numpy.linalg.LinAlgError: If λ is so small that rounding leaves the matrix singular.
        """
        if _is_wide(self.by_row):
            return self._inverse_through_rows()
        return _inverse(self.by_column, self.by_row, self.regularization, self.precision)

    def _inverse_through_rows(self) -> Floats:
        """Return λ times the inverse, as I − Xᵀ (X Xᵀ + λI)⁻¹ X by Woodbury's identity."""
        precision = self.precision
        small_inverse = _inverse(self.by_row, self.by_column, self.regularization, np.float64)
        transposed = self.by_column.to_scipy().astype(np.float64)
        left = transposed.astype(precision)
        right = np.ascontiguousarray(-(transposed @ small_inverse).T, precision)
        size = self.by_column.height
        result = np.empty((size, size), precision)

        def multiply_block(first: int, last: int) -> None:
            result[first:last] = left[first:last] @ right

        in_blocks(multiply_block, size, _ROWS_IN_A_BLOCK, "Inverting")
        _add_to_diagonal(result, 1)
        if result.diagonal().min() < _SMALLEST_DIAGONAL:
            raise np.linalg.LinAlgError
        return result


def _inverse(
    rows: Rows, columns: Rows, regularization: float, precision: type[np.floating]
) -> Floats:
    """Return (A Aᵀ + λI)⁻¹, for a sparse A that is given both by rows and by columns."""
    matrix = gram_matrix(rows, columns, precision)
    _add_to_diagonal(matrix, regularization)
    invert_in_place(matrix)
    return matrix


def _add_to_diagonal(matrix: Floats, value: float) -> None:
    """Add a value to each diagonal entry of a square matrix, in place."""
    matrix.flat[:: len(matrix) + 1] += value
