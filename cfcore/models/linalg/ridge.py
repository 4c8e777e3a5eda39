"""Many small least-squares problems, one for each sparse row, by conjugate gradients.

A row's problem is A x = b, with A = diag(d) + λI + Σ w_j q_j q_jᵀ and b = Σ t_j q_j. The sums run
over the row's entries j. Each has a target t and a weight w, and its column has a vector q. All
rows share the diagonal d, and each has a ridge λ of its own. A is never formed: multiplying by it
takes a dot product with each q, and then a weighted sum of them.
"""

from typing import NamedTuple

import numpy as np

from cfcore.models.linalg.padded import add_rows, padded, padded_zeros, row_dots
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import inlined, vector_kernel
from cfcore.runtime.simd import LANE_COUNT, broadcast, load, multiply_add, store

# A row is solved once its squared residual is this share of the first one, plus this floor.
_RELATIVE_TOLERANCE = np.float32(1e-12)
_ABSOLUTE_TOLERANCE = np.float32(1e-30)
_STEPS_PER_UNKNOWN = 4  # One would do in exact arithmetic, but rounding slows the convergence.
# A row's vectors are taken in batches of about this many numbers. A batch is then still in the
# processor's first cache when it is read again, for the weighted sum.
_NUMBERS_IN_A_BATCH = 4096


class _Scratch(NamedTuple):
    """The padded vectors that one thread reuses from row to row.

    Attributes:
        diagonal: The diagonal d + λ of the row's A.
        residual: A x − b.
        direction: The direction in which the next step moves x.
        image: A × direction.
        coefficients: A number for each entry of a batch.
    """

    diagonal: Floats
    residual: Floats
    direction: Floats
    image: Floats
    coefficients: Floats


def solved(
    targets: Rows, weights: Floats, vectors: Floats, diagonal: Floats, ridges: Floats
) -> Floats:
    """Return rows × factors: the x for each row that solves (diag(d) + λI + Σ w q qᵀ) x = Σ t q.

    The arguments are those of `solve_rows`, but `vectors` need not be padded.
    """
    entry_count = len(targets.columns)
    if entry_count < len(vectors):  # A few rows should not pay for padding all vectors.
        vectors = vectors[targets.columns]
        targets = Rows.of(targets.starts, np.arange(entry_count), targets.values, entry_count)
    factor_count = vectors.shape[1]
    solutions = padded_zeros(targets.height, factor_count)
    steps = _STEPS_PER_UNKNOWN * factor_count
    solve_rows(targets, weights, padded(vectors), diagonal, ridges, steps, solutions)
    return np.ascontiguousarray(solutions[:, :factor_count])


def solve_rows(
    targets: Rows,
    weights: Floats,
    vectors: Floats,
    diagonal: Floats,
    ridges: Floats,
    steps: int,
    solutions: Floats,
) -> None:
    """Improve each row's solution x of (diag(d) + λI + Σ w_j q_j q_jᵀ) x = Σ t_j q_j, in place.

    The sums run over the row's entries j. A row without entries gets x = 0.

    Args:
        targets: A sparse row for each problem, with the values t.
        weights: The w of each entry of `targets`.
        vectors: The q of each column of `targets`, as a padded matrix of columns × factors.
        diagonal: The d of each factor.
        ridges: Each row's λ.
        steps: The most steps of conjugate gradients that a row takes.
        solutions: A padded matrix of rows × factors, with the x to start from.
    """
    width = vectors.shape[1]
    row_diagonal, residual, direction, image = padded_zeros(4, width)
    # The batch is padded too, which leaves room for all that `row_dots` writes.
    coefficients = padded_zeros(1, max(_NUMBERS_IN_A_BATCH // width, 1))[0]
    _solve_rows(
        targets,
        frozen(weights.view()),
        frozen(vectors.view()),
        padded(diagonal[None])[0],
        ridges,
        steps,
        _Scratch(row_diagonal, residual, direction, image, coefficients),
        solutions,
    )


@vector_kernel
def _solve_rows(
    targets: Rows,
    weights: Floats,
    vectors: Floats,
    shared_diagonal: Floats,
    ridges: Floats,
    steps: int,
    scratch: _Scratch,
    solutions: Floats,
) -> None:
    """Do the work of `solve_rows`, whose `diagonal` comes padded as `shared_diagonal`."""
    diagonal, residual, direction, image, coefficients = scratch
    for row in range(len(solutions)):
        span = slice(targets.starts[row], targets.starts[row + 1])
        columns = targets.columns[span]
        row_targets = targets.values[span]
        row_weights = weights[span]
        solution = solutions[row]
        if len(columns) == 0:
            for factor in range(len(solution)):
                solution[factor] = 0
            continue
        for factor in range(len(solution)):
            diagonal[factor] = shared_diagonal[factor] + np.float32(ridges[row])

        _multiply(diagonal, solution, residual)
        _add_entries(vectors, columns, row_weights, row_targets, solution, coefficients, residual)
        for first in range(0, len(solution), LANE_COUNT):
            store(direction, first, load(residual, first))
        error = _dot(residual, residual)
        tolerance = error * _RELATIVE_TOLERANCE + _ABSOLUTE_TOLERANCE

        for _ in range(steps):
            if error <= tolerance:
                break
            _multiply(diagonal, direction, image)
            _add_entries(vectors, columns, row_weights, None, direction, coefficients, image)
            error = _take_step(solution, residual, direction, image, error)


@inlined
def _add_entries(
    vectors: Floats,
    columns: Ints,
    weights: Floats,
    targets: Floats | None,
    point: Floats,
    coefficients: Floats,
    out: Floats,
) -> None:
    """Add Σ (w_j q_j·point − t_j) q_j to `out`, over one row's entries. No `targets` means t = 0.

    The q are the rows of `vectors` at `columns`. `coefficients` is scratch space for one batch.
    """
    for first in range(0, len(columns), len(coefficients)):
        batch = columns[first : first + len(coefficients)]
        row_dots(vectors, batch, point, coefficients)
        for index in range(len(batch)):
            entry = np.uint64(first + index)
            coefficient = weights[entry] * coefficients[index]
            if targets is not None:
                coefficient -= targets[entry]
            coefficients[index] = coefficient
        add_rows(vectors, batch, coefficients, out)


@inlined
def _take_step(
    solution: Floats, residual: Floats, direction: Floats, image: Floats, error: np.float32
) -> np.float32:
    """Take one step of conjugate gradients on A x = b, and return the new squared residual.

    The `solution` x, the `residual` A x − b and the search `direction` are updated in place.
    `image` is A × direction, and `error` is the squared residual before the step.
    """
    length = error / _dot(direction, image)
    _scale_and_add(-length, direction, solution, solution)
    _scale_and_add(-length, image, residual, residual)
    new_error = _dot(residual, residual)
    _scale_and_add(new_error / error, direction, residual, direction)
    return new_error


@inlined
def _dot(left: Floats, right: Floats) -> np.float32:
    """Return the dot product of two vectors, summed in float32."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@inlined
def _multiply(left: Floats, right: Floats, out: Floats) -> None:
    """Set `out` to `left * right`, for padded vectors."""
    for first in range(0, len(out), LANE_COUNT):
        store(out, first, multiply_add(load(left, first), load(right, first), broadcast(0)))


@inlined
def _scale_and_add(scale: np.float32, vector: Floats, addend: Floats, out: Floats) -> None:
    """Set `out` to `scale * vector + addend`, for padded vectors. `out` may be one of the two."""
    for first in range(0, len(out), LANE_COUNT):
        store(out, first, multiply_add(broadcast(scale), load(vector, first), load(addend, first)))
