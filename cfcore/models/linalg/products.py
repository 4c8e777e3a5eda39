"""Products of sparse rows with other matrices."""

import math

import numpy as np

from cfcore.models.linalg.padded import add_rows, padded, padded_zeros
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import kernel, vector_kernel
from cfcore.runtime.threads import in_blocks

_GRAM_ROWS_IN_A_BLOCK = 64
# A sparse matrix is shared among the threads in up to this many blocks. It gets one more for each
# so many multiplications, which take about as long as waking a thread.
_MOST_SPARSE_BLOCKS = 8
_PRODUCTS_IN_A_BLOCK = 2_000_000
# A dense matrix gets one more block for each so many cells, up to a limit.
_CELLS_IN_A_DENSE_BLOCK = 5_000_000
_MOST_DENSE_BLOCKS = 4
_ROW_MULTIPLE = 16  # The rows of a dense block are rounded up to a multiple of this.


def add_sparse_product(left: Rows, right: Rows, out: Floats) -> None:
    """Add the product of two sparse matrices, `left @ right`, to the dense matrix `out`."""
    _add_sparse_product(left, right, np.zeros(right.width), out)


@kernel
def _add_sparse_product(left: Rows, right: Rows, sums: Floats, out: Floats) -> None:
    """Add `left @ right` to `out`, which is left's rows × right's columns.

    Each row is first added up in `sums`, which has a 0 for each column before and after.
    """
    for row in range(len(out)):
        for left_entry in range(left.starts[row], left.starts[row + 1]):
            inner = left.columns[left_entry]
            value = left.values[left_entry]
            end = np.uint64(right.starts[inner + 1])
            for right_entry in range(np.uint64(right.starts[inner]), end):
                sums[right.columns[right_entry]] += value * right.values[right_entry]
        for column in range(len(sums)):
            out[row, column] += sums[column]
            sums[column] = 0


def gram_matrix(rows: Rows, transposed: Rows, precision: type[np.floating]) -> Floats:
    """Return the dot products of all pairs of `rows` as a dense matrix, given their transpose."""
    gram = np.zeros((rows.height, rows.height), precision)

    def fill(first: int, last: int) -> None:
        add_sparse_product(rows.between(first, last), transposed, gram[first:last])

    in_blocks(fill, rows.height, _GRAM_ROWS_IN_A_BLOCK, "Counting co-ratings")
    return gram


def dense_product(left: Rows, right: Floats | Ints) -> Floats:
    """Return the product of a sparse and a dense matrix, `left @ right`, in float32."""
    out = np.zeros((left.height, right.shape[1]), np.float32)
    add_dense_product(left, right, out)
    return out


def add_dense_product(left: Rows, right: Floats | Ints, out: Floats) -> None:
    """Add the product of a sparse and a dense matrix, `left @ right`, to `out`."""
    _add_dense_product(left, frozen(right.view()), out)


def parallel_product(left: Rows, right: Floats) -> Floats:
    """Return the product of a sparse and a dense matrix in float32, using all cores.

    It pads a copy of `right`, which pays off when `left` reads each of its rows several times.
    """
    width = right.shape[1]
    right = frozen(padded(right))
    out = padded_zeros(left.height, width)

    def fill(first: int, last: int) -> None:
        _add_padded_product(left, first, last, right, out)

    block_count = min(len(left.values) * width // _PRODUCTS_IN_A_BLOCK + 1, _MOST_SPARSE_BLOCKS)
    in_blocks(fill, left.height, math.ceil(left.height / block_count))
    return np.ascontiguousarray(out[:, :width])


@kernel
def _add_padded_product(left: Rows, first: int, last: int, right: Floats, out: Floats) -> None:
    """Add the rows of `left @ right` from `first` up to `last` to those of `out`.

    Both dense matrices are padded.
    """
    for row in range(first, last):
        span = slice(left.starts[row], left.starts[row + 1])
        add_rows(right, left.columns[span], left.values[span], out[row])


@vector_kernel
def _add_dense_product(left: Rows, right: Floats | Ints, out: Floats) -> None:
    """Add `left @ right` to `out`, which is left's rows × right's columns.

    It takes four entries of `left` at a time, which spares three of four trips to `out`.
    """
    for row in range(len(out)):
        span = slice(left.starts[row], left.starts[row + 1])
        inner = left.columns[span]  # The rows of `right` that this row adds up.
        values = left.values[span]
        sums = out[row]
        for entry in range(0, len(inner) - 3, 4):
            inner_0 = inner[entry]
            inner_1 = inner[entry + 1]
            inner_2 = inner[entry + 2]
            inner_3 = inner[entry + 3]
            value_0 = np.float32(values[entry])
            value_1 = np.float32(values[entry + 1])
            value_2 = np.float32(values[entry + 2])
            value_3 = np.float32(values[entry + 3])
            for column in range(len(sums)):
                sums[column] = (
                    sums[column]
                    + value_0 * right[inner_0, column]
                    + value_1 * right[inner_1, column]
                    + value_2 * right[inner_2, column]
                    + value_3 * right[inner_3, column]
                )
        for entry in range(len(inner) - len(inner) % 4, len(inner)):
            for column in range(len(sums)):
                sums[column] += np.float32(values[entry]) * right[inner[entry], column]


def pair_products(pairs: Rows, left: Floats, right: Floats) -> Floats:
    """Return the dot product of `left[row]` and `right[column]` for each entry of `pairs`."""
    out = np.empty(len(pairs.columns), np.float32)
    _pair_products(pairs, left, frozen(right.view()), out)
    return out


@vector_kernel
def _pair_products(pairs: Rows, left: Floats, right: Floats, out: Floats) -> None:
    """Fill `out` with `left[row] · right[column]` for each entry of `pairs`.

    `left` is rows × factors, and `right` is columns × factors.
    """
    for row in range(len(left)):
        for entry in range(pairs.starts[row], pairs.starts[row + 1]):
            total = np.float32(0)
            for factor in range(left.shape[1]):
                total += left[row, factor] * right[pairs.columns[entry], factor]
            out[entry] = total


def matrix_product(left: Floats, right: Floats) -> Floats:
    """Return the product of two dense matrices in float32, on several cores if `left` is large.

    The blocks depend on its size alone, so the rounding is the same for any number of cores.
    """
    out = np.empty((len(left), right.shape[1]), np.float32)

    def fill(first: int, last: int) -> None:
        np.matmul(left[first:last], right, out=out[first:last])

    block_count = min(left.size // _CELLS_IN_A_DENSE_BLOCK + 1, _MOST_DENSE_BLOCKS)
    block_size = math.ceil(len(left) / (block_count * _ROW_MULTIPLE)) * _ROW_MULTIPLE
    in_blocks(fill, len(left), block_size)
    return out
