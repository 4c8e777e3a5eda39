"""Products of sparse rows with other matrices."""

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import kernel, vector_kernel
from cfcore.runtime.threads import in_blocks


def add_sparse_product(left: Rows, right: Rows, out: Floats) -> None:
    _add_sparse_product(left, right, np.zeros(right.width), out)


@kernel
def _add_sparse_product(left: Rows, right: Rows, sums: Floats, out: Floats) -> None:
    for row in range(len(out)):
        for p in range(left.starts[row], left.starts[row + 1]):
            inner, value = left.columns[p], left.values[p]
            for q in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
                sums[right.columns[q]] += value * right.values[q]
        for column in range(len(sums)):
            out[row, column] += sums[column]
            sums[column] = 0


def gram_matrix(rows: Rows, transposed: Rows, precision: type[np.floating]) -> Floats:
    """rows @ rowsᵀ as a dense array."""
    gram = np.zeros((rows.height, rows.height), precision)

    def fill(first: int, last: int) -> None:
        add_sparse_product(rows.between(first, last), transposed, gram[first:last])

    in_blocks(fill, rows.height, 64, "Counting co-ratings")
    return gram


def dense_product(left: Rows, right: Floats | Ints) -> Floats:
    out = np.zeros((left.height, right.shape[1]), np.float32)
    add_dense_product(left, right, out)
    return out


def add_dense_product(left: Rows, right: Floats | Ints, out: Floats) -> None:
    _add_dense_product(left, frozen(right.view()), out)


def parallel_product(left: Rows, right: Floats) -> Floats:
    """`dense_product` on all cores."""
    right = np.ascontiguousarray(right, np.float32)
    out = np.zeros((left.height, right.shape[1]), np.float32)

    def fill(first: int, last: int) -> None:
        add_dense_product(left.between(first, last), right, out[first:last])

    in_blocks(fill, left.height, max(left.height // 8 + 1, 256))
    return out


@vector_kernel
def _add_dense_product(left: Rows, right: Floats | Ints, out: Floats) -> None:
    """Four entries at a time, which spares three of four trips to `out`."""
    for row in range(len(out)):
        span = slice(left.starts[row], left.starts[row + 1])
        inner, values, sums = left.columns[span], left.values[span], out[row]
        for p in range(0, len(inner) - 3, 4):
            i, j, k, m = inner[p], inner[p + 1], inner[p + 2], inner[p + 3]
            a, b = np.float32(values[p]), np.float32(values[p + 1])
            c, d = np.float32(values[p + 2]), np.float32(values[p + 3])
            for f in range(len(sums)):
                sums[f] = (
                    sums[f] + a * right[i, f] + b * right[j, f] + c * right[k, f] + d * right[m, f]
                )
        for p in range(len(inner) - len(inner) % 4, len(inner)):
            for f in range(len(sums)):
                sums[f] += np.float32(values[p]) * right[inner[p], f]


def pair_products(pairs: Rows, left: Floats, right: Floats) -> Floats:
    """left[row] · right[column] for each entry of `pairs`."""
    out = np.empty(len(pairs.columns), np.float32)
    _pair_products(pairs, left, frozen(right.view()), out)
    return out


@vector_kernel
def _pair_products(pairs: Rows, left: Floats, right: Floats, out: Floats) -> None:
    for row in range(len(left)):
        for p in range(pairs.starts[row], pairs.starts[row + 1]):
            total = np.float32(0)
            for factor in range(left.shape[1]):
                total += left[row, factor] * right[pairs.columns[p], factor]
            out[p] = total


def matrix_product(left: Floats, right: Floats) -> Floats:
    """`left @ right` for float32, on all cores where it is large, with the same rounding for any number of them."""
    out = np.empty((len(left), right.shape[1]), np.float32)

    def fill(first: int, last: int) -> None:
        np.matmul(left[first:last], right, out=out[first:last])

    pieces = min(left.size // 5_000_000 + 1, 4)
    in_blocks(fill, len(left), -(-len(left) // pieces // 16) * 16)
    return out
