"""Many small least-squares problems, one for each sparse row, by conjugate gradients."""

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import subroutine, vector_kernel

# A row is solved once its squared residual is this share of the first one, plus this floor.
_RELATIVE_TOLERANCE = np.float32(1e-12)
_ABSOLUTE_TOLERANCE = np.float32(1e-30)
_STEPS_PER_UNKNOWN = 4  # One would do in exact arithmetic, but rounding slows the convergence.


@subroutine
def _dot(left: Floats, right: Floats) -> np.float32:
    """Return the dot product of two vectors, summed in float32."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@subroutine
def _add_rows(rows: Floats, count: int, weights: Floats, out: Floats) -> None:
    """Add `weights[:count] @ rows[:count]` to the vector `out`.

    It takes four rows at a time, which spares three of four trips to `out`.
    """
    for row in range(0, count - 3, 4):
        weight_0 = weights[row]
        weight_1 = weights[row + 1]
        weight_2 = weights[row + 2]
        weight_3 = weights[row + 3]
        for column in range(len(out)):
            out[column] += (
                weight_0 * rows[row, column]
                + weight_1 * rows[row + 1, column]
                + weight_2 * rows[row + 2, column]
                + weight_3 * rows[row + 3, column]
            )
    for row in range(count - count % 4, count):
        for column in range(len(out)):
            out[column] += weights[row] * rows[row, column]


@subroutine
def _row_dots(rows: Floats, count: int, vector: Floats, out: Floats) -> None:
    """Set `out[:count]` to `rows[:count] @ vector`.

    It takes four rows at a time, so that the processor can work on four sums at once.
    """
    for row in range(0, count - 3, 4):
        sum_0 = sum_1 = sum_2 = sum_3 = np.float32(0)
        for column in range(len(vector)):
            sum_0 += rows[row, column] * vector[column]
            sum_1 += rows[row + 1, column] * vector[column]
            sum_2 += rows[row + 2, column] * vector[column]
            sum_3 += rows[row + 3, column] * vector[column]
        out[row] = sum_0
        out[row + 1] = sum_1
        out[row + 2] = sum_2
        out[row + 3] = sum_3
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
    """Improve each row's solution x of (shared + ridge·I + Σ w_j q_j q_jᵀ) x = Σ t_j q_j, in place.

    The sums run over the row's entries j.

    Args:
        targets: A sparse row for each problem, with the values t.
        weights: The w of each entry of `targets`.
        vectors: The q of each column of `targets`, as columns × factors.
        shared: A symmetric matrix of factors × factors, or one without rows to leave it out.
        ridges: Each row's ridge.
        steps: The most steps of conjugate gradients that a row takes.
        solutions: Rows × factors, with the x to start from.
    """
    factor_count = vectors.shape[1]
    longest = int(targets.lengths.max(initial=0))
    _solve_rows(
        targets,
        frozen(weights.view()),
        frozen(vectors.view()),
        shared.copy(),
        ridges,
        steps,
        np.empty((longest, factor_count), np.float32),
        np.empty(longest, np.float32),
        np.empty((3, factor_count), np.float32),
        solutions,
    )


@vector_kernel
def _solve_rows(
    targets: Rows,
    weights: Floats,
    vectors: Floats,
    shared: Floats,
    ridges: Floats,
    steps: int,
    row_vectors: Floats,
    coefficients: Floats,
    scratch: Floats,
    solutions: Floats,
) -> None:
    """Improve each row x of `solutions` by at most `steps` steps of conjugate gradients on A x = b.

    A = shared + ridge·I + Σ w_j q_j q_jᵀ and b = Σ t_j q_j, over the entries j of that row of
    `targets`. They have the values t and the `weights` w, and their columns have the `vectors` q.
    A row without entries gets x = 0. The rest is scratch space: `row_vectors` (entries × factors)
    takes one row's q, `coefficients` a number for each of those, and `scratch` is 3 × factors.
    """
    factor_count = vectors.shape[1]
    residual = scratch[0]  # A x − b
    direction = scratch[1]
    image = scratch[2]  # A × direction
    for row in range(len(solutions)):
        first = np.int64(targets.starts[row])
        count = targets.starts[row + 1] - first
        solution = solutions[row]
        ridge = np.float32(ridges[row])
        if count == 0:
            for factor in range(factor_count):
                solution[factor] = 0
            continue
        _gather_rows(vectors, targets.columns[first : first + count], row_vectors)

        _row_dots(row_vectors, count, solution, coefficients)
        for index in range(count):
            entry = first + index
            coefficients[index] = weights[entry] * coefficients[index] - targets.values[entry]
        _sum_terms(ridge, shared, solution, row_vectors, count, coefficients, residual)
        for factor in range(factor_count):
            direction[factor] = residual[factor]
        error = _dot(residual, residual)
        tolerance = error * _RELATIVE_TOLERANCE + _ABSOLUTE_TOLERANCE

        for _ in range(steps):
            if error <= tolerance:
                break
            _row_dots(row_vectors, count, direction, coefficients)
            for index in range(count):
                coefficients[index] *= weights[first + index]
            _sum_terms(ridge, shared, direction, row_vectors, count, coefficients, image)
            error = _take_step(solution, residual, direction, image, error)


@subroutine
def _gather_rows(matrix: Floats, positions: Ints, out: Floats) -> None:
    """Copy the rows of `matrix` at `positions` into the first rows of `out`."""
    for index in range(len(positions)):
        position = positions[index]
        for column in range(matrix.shape[1]):
            out[index, column] = matrix[position, column]


@subroutine
def _sum_terms(
    ridge: np.float32,
    shared: Floats,
    vector: Floats,
    rows: Floats,
    count: int,
    coefficients: Floats,
    out: Floats,
) -> None:
    """Set `out` to `ridge * vector + vector @ shared + coefficients[:count] @ rows[:count]`."""
    for factor in range(len(out)):
        out[factor] = ridge * vector[factor]
    _add_rows(shared, len(shared), vector, out)
    _add_rows(rows, count, coefficients, out)


@subroutine
def _take_step(
    solution: Floats, residual: Floats, direction: Floats, image: Floats, error: np.float32
) -> np.float32:
    """Take one step of conjugate gradients on A x = b, and return the new squared residual.

    The `solution` x, the `residual` A x − b and the search `direction` are updated in place.
    `image` is A × direction, and `error` is the squared residual before the step.
    """
    length = error / _dot(direction, image)
    for factor in range(len(solution)):
        solution[factor] -= length * direction[factor]
        residual[factor] -= length * image[factor]
    new_error = _dot(residual, residual)
    for factor in range(len(solution)):
        direction[factor] = residual[factor] + new_error / error * direction[factor]
    return new_error


def solved(
    targets: Rows, weights: Floats, vectors: Floats, shared: Floats, ridges: Floats
) -> Floats:
    """Return rows × factors: the x for each row that solves (S + λI + Σ w q qᵀ) x = Σ t q.

    The sums run over the row's entries in `targets`. An entry's value is t, its number in `weights`
    is w, and its column's row of `vectors` is q. S is the matrix `shared`, and λ is the row's
    number in `ridges`.
    """
    factor_count = vectors.shape[1]
    solutions = np.zeros((targets.height, factor_count), np.float32)
    steps = _STEPS_PER_UNKNOWN * factor_count
    solve_rows(targets, weights, vectors, shared, ridges, steps, solutions)
    return solutions
