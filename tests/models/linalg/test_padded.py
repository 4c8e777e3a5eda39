"""The kernels on padded matrices, at widths and row lengths that reach each of their loops."""

import numpy as np
import pytest

from cfcore.models.linalg.padded import padded
from cfcore.models.linalg.products import parallel_product
from cfcore.models.linalg.ridge import solved
from cfcore.runtime.arrays import Rows, starts_of

WIDTHS = [1, 16, 17, 64, 100, 130]
LENGTHS = [0, 1, 2, 3, 4, 5, 0, 63, 64, 65, 300]
COLUMN_COUNT = 300


def random_rows(random, lengths):
    columns = [np.sort(random.choice(COLUMN_COUNT, length, replace=False)) for length in lengths]
    values = random.normal(size=sum(lengths))
    return Rows.of(starts_of(lengths), np.concatenate(columns), values, COLUMN_COUNT)


@pytest.mark.parametrize(("width", "padded_width"), [(0, 0), (1, 16), (16, 16), (50, 64)])
def test_a_padded_copy_ends_in_zeros_and_starts_on_a_cache_line(width, padded_width):
    copy = padded(np.ones((3, width)))
    assert copy.tolist() == [[1] * width + [0] * (padded_width - width)] * 3
    assert copy.size == 0 or copy.ctypes.data % 64 == 0


@pytest.mark.parametrize("width", [0, *WIDTHS])
def test_a_parallel_product_equals_scipys(width):
    random = np.random.default_rng(width)
    left = random_rows(random, LENGTHS * 80)
    right = random.normal(size=(COLUMN_COUNT, width))
    np.testing.assert_allclose(parallel_product(left, right), left.to_scipy() @ right, atol=1e-4)


@pytest.mark.parametrize("lengths", [LENGTHS, [5, 0, 2], [0]])
@pytest.mark.parametrize("width", WIDTHS)
def test_each_row_is_solved_as_lapack_solves_it(width, lengths):
    random = np.random.default_rng(width)
    targets = random_rows(random, lengths)
    weights = random.uniform(0, 3, sum(lengths))
    vectors = random.normal(size=(COLUMN_COUNT, width))
    diagonal = random.uniform(0, 20, width)
    ridges = random.uniform(5, 10, len(lengths))
    solutions = solved(targets, weights, vectors, diagonal, ridges)
    for row, row_weights in enumerate(np.split(weights, targets.starts[1:-1])):
        columns, values = targets.row(row)
        rated = vectors[columns]
        system = np.diag(diagonal + ridges[row]) + rated.T * row_weights @ rated
        expected = np.linalg.solve(system, values @ rated)
        np.testing.assert_allclose(solutions[row], expected, atol=1e-4)
