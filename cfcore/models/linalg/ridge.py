"""Many small least-squares problems, one for each sparse row, by conjugate gradients."""

import numpy as np

from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.kernels import subroutine, vector_kernel


@subroutine
def _dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@subroutine
def _add_rows(rows: Floats, count: int, weights: Floats, out: Floats) -> None:
    """out += weights @ rows[:count], four rows at a time to spare three of four trips to `out`."""
    for row in range(0, count - 3, 4):
        a, b, c, d = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
        for f in range(len(out)):
            out[f] += (
                a * rows[row, f]
                + b * rows[row + 1, f]
                + c * rows[row + 2, f]
                + d * rows[row + 3, f]
            )
    for row in range(count - count % 4, count):
        for f in range(len(out)):
            out[f] += weights[row] * rows[row, f]


@subroutine
def _row_dots(rows: Floats, count: int, vector: Floats, out: Floats) -> None:
    """out[:count] = rows[:count] @ vector, four rows at a time to keep four sums in flight."""
    for row in range(0, count - 3, 4):
        a = b = c = d = np.float32(0)
        for f in range(len(vector)):
            a += rows[row, f] * vector[f]
            b += rows[row + 1, f] * vector[f]
            c += rows[row + 2, f] * vector[f]
            d += rows[row + 3, f] * vector[f]
        out[row], out[row + 1], out[row + 2], out[row + 3] = a, b, c, d
    for row in range(count - count % 4, count):
        out[row] = _dot(rows[row], vector)


def solve_rows(
    targets: Rows,
    weights: Floats,
    vectors: Floats,
    shared: Floats,
    ridges: Floats,
    steps: int,
    solutions: Floats,
) -> None:
    """Improve each row's x in (shared + ridge·I + Σ w_j q_j q_jᵀ) x = Σ t_j q_j, by at most `steps` steps.

    The sums run over the row's entries j, with t from `targets`, w from `weights` and q from `vectors`.
    """
    size, longest = vectors.shape[1], int(targets.lengths.max(initial=0))
    own, along = np.empty((longest, size), np.float32), np.empty(longest, np.float32)
    problem = targets, frozen(weights.view()), frozen(vectors.view()), shared.copy(), ridges
    _solve_rows(*problem, steps, own, along, np.empty((3, size), np.float32), solutions)


@vector_kernel
def _solve_rows(
    targets: Rows,
    weights: Floats,
    vectors: Floats,
    shared: Floats,
    ridges: Floats,
    steps: int,
    own: Floats,
    along: Floats,
    scratch: Floats,
    solutions: Floats,
) -> None:
    """`own` takes a row's vectors q, and `along` a number for each of them."""
    size, residual, direction, image = vectors.shape[1], scratch[0], scratch[1], scratch[2]
    for row in range(len(solutions)):
        first = np.int64(targets.starts[row])
        count, x, ridge = targets.starts[row + 1] - first, solutions[row], np.float32(ridges[row])
        if count == 0:
            for f in range(size):
                x[f] = 0
            continue
        for at in range(count):
            source = targets.columns[first + at]
            for f in range(size):
                own[at, f] = vectors[source, f]
        _row_dots(own, count, x, along)
        for at in range(count):
            along[at] = weights[first + at] * along[at] - targets.values[first + at]
        for f in range(size):
            residual[f] = ridge * x[f]
        _add_rows(shared, len(shared), x, residual)
        _add_rows(own, count, along, residual)
        for f in range(size):
            direction[f] = residual[f]
        error = _dot(residual, residual)
        enough = error * np.float32(1e-12) + np.float32(1e-30)
        for _ in range(steps):
            if error <= enough:
                break
            _row_dots(own, count, direction, along)
            for at in range(count):
                along[at] *= weights[first + at]
            for f in range(size):
                image[f] = ridge * direction[f]
            _add_rows(shared, len(shared), direction, image)
            _add_rows(own, count, along, image)
            length = error / _dot(direction, image)
            for f in range(size):
                x[f] -= length * direction[f]
                residual[f] -= length * image[f]
            previous, error = error, _dot(residual, residual)
            for f in range(size):
                direction[f] = residual[f] + error / previous * direction[f]


def solved(
    targets: Rows, weights: Floats, vectors: Floats, shared: Floats, ridges: Floats
) -> Floats:
    """`solve_rows` from 0 until it has converged."""
    solutions = np.zeros((targets.height, vectors.shape[1]), np.float32)
    solve_rows(targets, weights, vectors, shared, ridges, 4 * vectors.shape[1], solutions)
    return solutions
