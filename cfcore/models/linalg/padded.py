"""Dense matrices whose rows are padded to whole SIMD lanes, and products with some of their rows.

A padded matrix is float32, and has zeros after its real columns up to a multiple of `LANE_COUNT`.
Each of its rows starts on a cache line. So a kernel needs no code for a row's last few numbers, and
no read straddles two lines.
"""

import math

import numpy as np

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.kernels import inlined
from cfcore.runtime.simd import (
    LANE_COUNT,
    Lanes,
    add,
    broadcast,
    load,
    multiply_add,
    store,
    store_sums,
)

_CACHE_LINE_BYTES = 64
# The processor works on about this many sums at once, so the loops below keep as many going.
_SUM_COUNT = 4
_STRIP_WIDTH = _SUM_COUNT * LANE_COUNT


def padded_width(width: int) -> int:
    """Return the number of columns that a matrix of `width` columns has once it is padded."""
    return math.ceil(width / LANE_COUNT) * LANE_COUNT


def padded_zeros(height: int, width: int) -> Floats:
    """Return a padded matrix of zeros, with room for `width` columns."""
    size = height * padded_width(width)
    memory = np.zeros(size + LANE_COUNT, np.float32)  # The spare line lets the start move.
    first = (-memory.ctypes.data % _CACHE_LINE_BYTES) // memory.itemsize
    return memory[first : first + size].reshape(height, padded_width(width))


def padded(matrix: Floats) -> Floats:
    """Return a padded copy of a matrix."""
    height, width = matrix.shape
    copy = padded_zeros(height, width)
    copy[:, :width] = matrix
    return copy


@inlined
def row_dots(matrix: Floats, positions: Ints, vector: Floats, out: Floats) -> None:
    """Set the start of `out` to `matrix[positions] @ vector`, for a padded matrix and vector.

    It takes four rows at a time, and repeats the last row to fill the last four. So up to three
    further numbers of `out` are overwritten.
    """
    last = len(positions) - 1
    for index in range(0, len(positions), _SUM_COUNT):
        row_0 = matrix[positions[index]]
        row_1 = matrix[positions[np.uint64(min(index + 1, last))]]
        row_2 = matrix[positions[np.uint64(min(index + 2, last))]]
        row_3 = matrix[positions[np.uint64(min(index + 3, last))]]
        sum_0 = sum_1 = sum_2 = sum_3 = broadcast(0)
        for column in range(0, len(vector), LANE_COUNT):
            part = load(vector, column)
            sum_0 = multiply_add(load(row_0, column), part, sum_0)
            sum_1 = multiply_add(load(row_1, column), part, sum_1)
            sum_2 = multiply_add(load(row_2, column), part, sum_2)
            sum_3 = multiply_add(load(row_3, column), part, sum_3)
        store_sums(out, index, (sum_0, sum_1, sum_2, sum_3))


@inlined
def add_rows(matrix: Floats, positions: Ints, weights: Floats, out: Floats) -> None:
    """Add `weights[: len(positions)] @ matrix[positions]` to `out`. It and `matrix` are padded."""
    strips_end = len(out) - len(out) % _STRIP_WIDTH
    for column in range(0, strips_end, _STRIP_WIDTH):
        _add_strip(matrix, positions, weights, column, out)
    for column in range(strips_end, len(out), LANE_COUNT):
        _add_lanes(matrix, positions, weights, column, out)


@inlined
def _add_strip(matrix: Floats, positions: Ints, weights: Floats, column: int, out: Floats) -> None:
    """Do the work of `add_rows` for the `_STRIP_WIDTH` columns that start at `column`."""
    column_1 = column + LANE_COUNT
    column_2 = column + 2 * LANE_COUNT
    column_3 = column + 3 * LANE_COUNT
    sum_0 = load(out, column)
    sum_1 = load(out, column_1)
    sum_2 = load(out, column_2)
    sum_3 = load(out, column_3)
    for index in range(len(positions)):
        row = matrix[positions[index]]
        weight = broadcast(weights[index])
        sum_0 = multiply_add(weight, load(row, column), sum_0)
        sum_1 = multiply_add(weight, load(row, column_1), sum_1)
        sum_2 = multiply_add(weight, load(row, column_2), sum_2)
        sum_3 = multiply_add(weight, load(row, column_3), sum_3)
    store(out, column, sum_0)
    store(out, column_1, sum_1)
    store(out, column_2, sum_2)
    store(out, column_3, sum_3)


@inlined
def _add_lanes(matrix: Floats, positions: Ints, weights: Floats, column: int, out: Floats) -> None:
    """Do the work of `add_rows` for the `LANE_COUNT` columns that start at `column`."""
    sum_0 = load(out, column)
    sum_1 = sum_2 = sum_3 = broadcast(0)
    group_count = len(positions) // _SUM_COUNT
    for group in range(group_count):
        index = _SUM_COUNT * group
        sum_0 = _plus_row(sum_0, matrix, positions, weights, index, column)
        sum_1 = _plus_row(sum_1, matrix, positions, weights, index + 1, column)
        sum_2 = _plus_row(sum_2, matrix, positions, weights, index + 2, column)
        sum_3 = _plus_row(sum_3, matrix, positions, weights, index + 3, column)
    for index in range(_SUM_COUNT * group_count, len(positions)):
        sum_0 = _plus_row(sum_0, matrix, positions, weights, index, column)
    store(out, column, add(add(sum_0, sum_1), add(sum_2, sum_3)))


@inlined
def _plus_row(
    total: Lanes, matrix: Floats, positions: Ints, weights: Floats, index: int, column: int
) -> Lanes:
    """Return `total` plus `weights[index]` times the lanes at `column` of the `index`th row."""
    entry = np.uint64(index)  # An unsigned index spares numba's check for a negative one.
    row = matrix[positions[entry]]
    result: Lanes = multiply_add(broadcast(weights[entry]), load(row, column), total)
    return result
