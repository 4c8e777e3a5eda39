"""Products of sparse rows with other matrices."""

import numpy as np

from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.kernels import kernel, vector_kernel
from cfcore.runtime.threads import in_blocks


@kernel
def add_sparse_product(left: Rows, right: Rows, out: Floats) -> None:
    for row in range(len(out)):
        sums = np.zeros(right.width)
        for p in range(left.starts[row], left.starts[row + 1]):
            inner, value = left.columns[p], left.values[p]
            for q in range(np.uint64(right.starts[inner]), np.uint64(right.starts[inner + 1])):
                sums[right.columns[q]] += value * right.values[q]
        for column in range(right.width):
            out[row, column] += sums[column]


def gram_matrix(rows: Rows, transposed: Rows, precision: type[np.floating]) -> Floats:
    """rows @ rowsᵀ as a dense array."""
    gram = np.zeros((rows.height, rows.height), precision)

    def fill(first: int, last: int) -> None:
        add_sparse_product(rows.between(first, last), transposed, gram[first:last])

    in_blocks(fill, rows.height, 64, "Counting co-ratings")
    return gram


@vector_kernel
def dense_product(left: Rows, right: Floats) -> Floats:
    out = np.zeros((len(left.starts) - 1, right.shape[1]), np.float32)
    for row in range(len(out)):
        for p in range(left.starts[row], left.starts[row + 1]):
            inner, value = left.columns[p], np.float32(left.values[p])
            for column in range(right.shape[1]):
                out[row, column] += value * right[inner, column]
    return out


@vector_kernel
def pair_products(pairs: Rows, left: Floats, right: Floats) -> Floats:
    """left[row] · right[column] for each entry of `pairs`."""
    out = np.empty(len(pairs.columns), np.float32)
    for row in range(len(left)):
        for p in range(pairs.starts[row], pairs.starts[row + 1]):
            total = np.float32(0)
            for factor in range(left.shape[1]):
                total += left[row, factor] * right[pairs.columns[p], factor]
            out[p] = total
    return out
