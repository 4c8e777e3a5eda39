"""One small ridge regression for each column of a sparse X, on a few of the other columns.

With G = XᵀX, the weights of the columns J for the column i are (G[J, J] + λI)⁻¹ G[J, i].

G is never held. The problems are taken in batches, and each row of G that a batch needs is worked
out once and handed to all its problems. The columns are ordered from the fullest to the emptiest,
and a problem needs only the part of a row from its diagonal back. That halves the work.
"""

import numpy as np

from cfcore.models.linalg.cholesky import solve_in_place
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen, starts_of
from cfcore.runtime.kernels import kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

BATCH_BYTES = 2**29  # For the matrices of one batch. Larger batches repeat fewer rows of G.
_ROWS_IN_A_BLOCK = 64
_PROBLEMS_IN_A_BLOCK = 32


def local_ridge(by_row: Rows, targets: Rows, regularization: float) -> Rows:
    """Solve the regression of each column of X, and return the weights in the places of `targets`.

    Args:
        by_row: The sparse matrix X.
        targets: A row for each column i of X, which has the columns J and the values G[J, i].
        regularization: λ, which is above 0.

    Raises:
        numpy.linalg.LinAlgError: If λ is so small that rounding leaves a matrix singular.
    """
    fullest_first = np.argsort(-np.bincount(by_row.columns, minlength=by_row.width), kind="stable")
    ranks = np.argsort(fullest_first)
    by_column = Rows.of(
        by_row.starts, ranks[by_row.columns], by_row.values, by_row.width
    ).transposed()
    ranked_rows = by_column.transposed()  # Transposing sorts the columns within each row.
    problems = Rows.of(targets.starts, ranks[targets.columns], targets.values, targets.width)
    problems = problems.transposed().transposed()

    solutions = problems.values.astype(np.float32)
    longest = int(problems.lengths.max(initial=1))
    batch_size = max(1, BATCH_BYTES // (solutions.itemsize * _triangle_size(longest)))
    batch_size = min(batch_size, problems.height)
    triangles = np.empty(batch_size * _triangle_size(longest), np.float32)
    for first in range(0, problems.height, batch_size):
        checkpoint("Solving for each item", first / problems.height)
        last = min(first + batch_size, problems.height)
        batch = problems.between(first, last)
        row_starts = _fill_triangles(ranked_rows, by_column, batch, triangles)
        batch_solutions = solutions[problems.starts[first] : problems.starts[last]]
        _solve_batch(batch, triangles, row_starts, regularization, batch_solutions)
    return Rows.of(problems.starts, fullest_first[problems.columns], solutions, targets.width)


def _triangle_size(side: int) -> int:
    """Return the number of entries in one triangle of a square matrix, with its diagonal."""
    return max(1, side * (side + 1) // 2)


def _fill_triangles(by_row: Rows, by_column: Rows, batch: Rows, triangles: Floats) -> Ints:
    """Write the lower triangle of each problem's G[J, J] into `triangles`, row after row.

    `batch` has a row with the columns J of each problem. So each of its entries stands for one row
    of one triangle, and the result has the index at which each of those starts.
    """
    places = np.arange(len(batch.columns)) - batch.starts[batch.row_indices]
    row_starts = frozen(starts_of(places + 1))
    # For each column of X, the entries of the batch that have it.
    needs = batch.with_values(np.arange(len(batch.columns))).transposed()
    needed = frozen(np.flatnonzero(needs.lengths))

    def fill(first: int, last: int) -> None:
        gram_row = np.zeros(by_row.width, np.float32)
        columns = needed[first:last]
        _hand_out_rows(by_row, by_column, columns, needs, batch, row_starts, gram_row, triangles)

    in_blocks(fill, len(needed), _ROWS_IN_A_BLOCK)
    return row_starts


@kernel
def _hand_out_rows(
    by_row: Rows,
    by_column: Rows,
    columns: Ints,
    needs: Rows,
    batch: Rows,
    row_starts: Ints,
    gram_row: Floats,
    triangles: Floats,
) -> None:
    """Work out G's row for each of `columns`, and copy its entries into the triangles that need it.

    The arguments are those of `_fill_triangles`. `gram_row` is scratch space with a 0 for each
    column, before and after.
    """
    for column in columns:
        for holder in range(by_column.starts[column], by_column.starts[column + 1]):
            row = by_column.columns[holder]
            value = by_column.values[holder]
            for entry in range(np.uint64(by_row.starts[row]), np.uint64(by_row.starts[row + 1])):
                if by_row.columns[entry] > column:
                    break
                gram_row[by_row.columns[entry]] += value * by_row.values[entry]
        for need in range(needs.starts[column], needs.starts[column + 1]):
            own_entry = np.int64(needs.values[need])
            others = batch.columns[batch.starts[needs.columns[need]] : own_entry + 1]
            triangle_row = triangles[row_starts[own_entry] : row_starts[own_entry + 1]]
            for index in range(len(others)):
                triangle_row[index] = gram_row[others[index]]
        for other in range(column + 1):
            gram_row[other] = 0


def _solve_batch(
    batch: Rows, triangles: Floats, row_starts: Ints, regularization: float, solutions: Floats
) -> None:
    """Replace each problem's G[J, i] in `solutions` with its weights, given its triangle."""
    longest = int(batch.lengths.max())

    def solve(first: int, last: int) -> None:
        matrix = np.zeros((longest, longest), np.float32)
        for problem in range(first, last):
            start = batch.starts[problem]
            end = batch.starts[problem + 1]
            if end > start:
                _unpack(triangles[row_starts[start] :], int(end - start), regularization, matrix)
                solve_in_place(matrix, solutions[start:end])

    in_blocks(solve, batch.height, _PROBLEMS_IN_A_BLOCK)


@kernel
def _unpack(triangle: Floats, size: int, regularization: float, matrix: Floats) -> None:
    """Copy a lower triangle of `size` rows into the upper one of `matrix`, and add λI."""
    start = 0
    for row in range(size):
        for column in range(row + 1):
            matrix[column, row] = triangle[start + column]
        matrix[row, row] += regularization
        start += row + 1
