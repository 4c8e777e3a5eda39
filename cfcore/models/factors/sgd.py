"""Stochastic gradient descent for `mf`, `svdpp` and `asysvd`, on all cores and yet repeatable.

Users are cut into STRATA bands and items into STRATA groups, and a cell has the ratings of one band
for one group. The cells of one diagonal share no user and no item, so they run side by side without
locks (Gemulla et al. 2011), and the order of updates never depends on timing.

A user's vector is p_u + n^-½ Σ (y_j + d_uj x_j), over their n rated items j, where d_uj is the
rating less its baseline. The sum is called the implicit part. A visit to a cell can touch only that
cell's y and x, so each user keeps two things for every item group: that group's share of the
implicit part (`sums`), and the gradient steps that its y and x have not taken yet (`pending`).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import subroutine, vector_kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

STRATA = 4
_DECAY = 0.93  # Of the learning rate, per epoch.
_MAX_ERROR = np.float32(5)  # In standard deviations. One wild rating cannot throw the factors off.
# Every rater of an item pushes on its y and x before any of them sees the effect, so their rate
# must fall with the number of raters, or popular items overshoot. Its share of the learning rate is
# _ITEM_RATE_SCALE / (raters + _ITEM_RATE_DAMPING).
_ITEM_RATE_SCALE = 200
_ITEM_RATE_DAMPING = 1000


class Learned(NamedTuple):
    """All that is learned. A table that a model lacks has no rows.

    Attributes:
        user_bias: Each user's bias.
        item_bias: Each item's bias.
        q: Items × factors, with the vectors that a user's vector is multiplied by.
        p: Users × factors, with the free part of each user's vector.
        y: Items × factors, with what having rated an item adds to a user's vector.
        x: Items × factors, with what it adds for each unit of the rating above its baseline.
        sums: Users × item groups × factors, with each group's share of the implicit part.
        pending: Users × item groups × factors, with the steps that a group has yet to take.
    """

    user_bias: Floats
    item_bias: Floats
    q: Floats
    p: Floats
    y: Floats
    x: Floats
    sums: Floats
    pending: Floats


class _Cell(NamedTuple):
    """The ratings of one band of users for one group of items.

    Attributes:
        ratings: The standardized ratings, as the band's users × all items.
        residuals: For each of those ratings, how far it is above its baseline.
        first_user: The position of the band's first user.
        group: The number of the item group.
    """

    ratings: Rows
    residuals: Floats
    first_user: int
    group: int


@vector_kernel
def _visit_cell(
    cell: _Cell,
    order: Ints,
    norms: Floats,
    item_rates: Floats,
    learned: Learned,
    rate: np.float32,
    penalty: np.float32,
    scratch: Floats,
) -> None:
    """Improve `learned` by one gradient step for each rating of a cell, user by user.

    A cell has the ratings of one band of users for one group of items.

    Args:
        cell: The ratings.
        order: The cell's rows, in the order in which to visit them.
        norms: For each user of the data, 1 / √(their number of ratings).
        item_rates: For each item, the share of `rate` at which its y and x move.
        learned: The tables, which are changed in place.
        rate: The learning rate.
        penalty: The strength of the regularization.
        scratch: Space of 3 × factors.
    """
    p = learned.p
    factor_count = learned.q.shape[1]
    vector = scratch[0]  # The user's whole vector.
    implicit_part = scratch[1]
    step = scratch[2]
    for row in order:
        user = cell.first_user + row
        for factor in range(factor_count):
            implicit_part[factor] = 0
        if len(learned.y):
            _update_implicit_part(
                cell, row, norms[user], item_rates, learned, rate, penalty, step, implicit_part
            )
        for factor in range(factor_count):
            vector[factor] = implicit_part[factor]
            step[factor] = 0
        if len(p):
            for factor in range(factor_count):
                vector[factor] += p[user, factor]
        _fit_ratings(cell, row, learned, rate, penalty, implicit_part, vector, step)
        if len(p):
            for factor in range(factor_count):
                p[user, factor] = vector[factor] - implicit_part[factor]
        if len(learned.y):
            _add_to_each_row(learned.pending[user], step)


@subroutine
def _add_to_each_row(matrix: Floats, vector: Floats) -> None:
    """Add a vector to each row of a matrix, in place."""
    for row in range(len(matrix)):
        for column in range(len(vector)):
            matrix[row, column] += vector[column]


@subroutine
def _update_implicit_part(
    cell: _Cell,
    row: int,
    norm: np.float32,
    item_rates: Floats,
    learned: Learned,
    rate: np.float32,
    penalty: np.float32,
    step: Floats,
    implicit_part: Floats,
) -> None:
    """Let the y and x of a user's items in a cell take that user's pending gradient step.

    Then fill `implicit_part`, which must be 0, with norm × Σ (y_j + residual × x_j) over all the
    user's items j. `row` is the user's row of the cell, and `norm` is 1 / √(their rating count).
    Each item moves at its share `item_rates` of `rate`. `step` is scratch space for one vector. A
    cell has the ratings of one band of users for one group of items.
    """
    _, _, _, _, y, x, sums, pending = learned
    ratings, residuals, first_user, group = cell
    user = first_user + row
    factor_count = len(step)
    for factor in range(factor_count):
        step[factor] = norm * pending[user, group, factor]
        pending[user, group, factor] = 0
    for entry in range(np.uint64(ratings.starts[row]), np.uint64(ratings.starts[row + 1])):
        item = ratings.columns[entry]
        item_rate = rate * item_rates[item]
        for factor in range(factor_count):
            y[item, factor] += item_rate * (step[factor] - penalty * y[item, factor])
            implicit_part[factor] += y[item, factor]
        if len(x):
            residual = residuals[entry]
            for factor in range(factor_count):
                x[item, factor] += item_rate * (residual * step[factor] - penalty * x[item, factor])
                implicit_part[factor] += residual * x[item, factor]
    # That was this group's share. The other groups' shares are as their last visits left them.
    for factor in range(factor_count):
        sums[user, group, factor] = norm * implicit_part[factor]
        implicit_part[factor] = 0
    for any_group in range(STRATA):
        for factor in range(factor_count):
            implicit_part[factor] += sums[user, any_group, factor]


@subroutine
def _fit_ratings(
    cell: _Cell,
    row: int,
    learned: Learned,
    rate: np.float32,
    penalty: np.float32,
    implicit_part: Floats,
    vector: Floats,
    step: Floats,
) -> None:
    """Take a gradient step on the squared error of each rating in one user's `row` of a cell.

    The prediction is the two biases plus q_i · `vector`, the user's vector. Each step moves the
    biases and q_i. If the model has a p, it also moves what `vector` has beyond `implicit_part`.
    The gradient for the implicit part, Σ error × q_i, is added to `step` to be taken later. A cell
    has the ratings of one band of users for one group of items.
    """
    user_bias, item_bias, q, p, _, _, _, _ = learned
    ratings = cell.ratings
    user = cell.first_user + row
    shrink = np.float32(1) - rate * penalty
    bias = user_bias[user]
    for entry in range(np.uint64(ratings.starts[row]), np.uint64(ratings.starts[row + 1])):
        item = ratings.columns[entry]
        error = np.float32(ratings.values[entry]) - item_bias[item]
        for factor in range(len(vector)):
            error -= q[item, factor] * vector[factor]
        error -= bias
        if error > _MAX_ERROR:
            error = _MAX_ERROR
        elif error < -_MAX_ERROR:
            error = -_MAX_ERROR
        move = rate * error
        bias = shrink * bias + move
        item_bias[item] = shrink * item_bias[item] + move
        for factor in range(len(vector)):
            old_q = q[item, factor]
            q[item, factor] = shrink * old_q + move * vector[factor]
            step[factor] += error * old_q
            if len(p):
                free_part = vector[factor] - implicit_part[factor]
                vector[factor] = implicit_part[factor] + shrink * free_part + move * old_q
    user_bias[user] = bias


def _cut_into_cells(ratings: Rows, residuals: Floats, raters: Ints) -> dict[tuple[int, int], _Cell]:
    """Return the cells by (user band, item group). Bands, and groups, have about as many ratings.

    `ratings` is users × items. `residuals` has a value for each rating, and `raters` the number of
    ratings of each item.
    """
    rating_count = len(residuals)
    user_cuts = np.searchsorted(ratings.starts, np.arange(STRATA) * rating_count / STRATA).tolist()
    user_cuts.append(ratings.height)
    group_of_item = (np.cumsum(raters) - raters) * STRATA // rating_count
    group_of_rating = group_of_item[ratings.columns]
    cells = {}
    for group in range(STRATA):
        is_in_group = group_of_rating == group
        group_ratings = ratings.where(is_in_group)
        group_residuals = residuals[is_in_group].astype(np.float32)
        for band, (first, last) in enumerate(pairwise(user_cuts)):
            cell_residuals = group_residuals[group_ratings.starts[first] :]
            cell_ratings = group_ratings.between(first, last)
            cells[band, group] = _Cell(cell_ratings, cell_residuals, first, group)
    return cells


def descend(
    ratings: Rows,
    residuals: Floats,
    learned: Learned,
    epochs: int,
    rate: float,
    penalty: float,
    random: np.random.Generator,
) -> None:
    """Improve the tables in `learned`, in place, by stochastic gradient descent.

    Args:
        ratings: The standardized ratings, as users × items.
        residuals: For each rating, how far it is above its baseline, in the same units.
        learned: The tables, with their starting values.
        epochs: The number of passes over the ratings.
        rate: The learning rate of the first epoch.
        penalty: The strength of the regularization.
        random: The source of the order in which each epoch visits the users.
    """
    raters = np.bincount(ratings.columns, minlength=ratings.width)
    cells = _cut_into_cells(ratings, residuals, raters)
    band_sizes = [cells[band, 0].ratings.height for band in range(STRATA)]
    norms = (np.maximum(ratings.lengths, 1) ** -0.5).astype(np.float32)
    item_rates = (_ITEM_RATE_SCALE / (raters + _ITEM_RATE_DAMPING)).astype(np.float32)

    def run_diagonal(shift: int, orders: list[Ints], epoch_rate: np.float32) -> None:
        """Visit, side by side, each band's cell for the item group `shift` after its own number."""

        def visit(band: int, _: int) -> None:
            cell = cells[band, (band + shift) % STRATA]
            scratch = np.empty((3, learned.q.shape[1]), np.float32)
            order = orders[band]
            _visit_cell(
                cell, order, norms, item_rates, learned, epoch_rate, np.float32(penalty), scratch
            )

        in_blocks(visit, STRATA, 1)

    for epoch in range(epochs):
        checkpoint("Learning factors", epoch / epochs)
        orders: list[Ints] = [random.permutation(size) for size in band_sizes]
        for shift in range(STRATA):
            run_diagonal(shift, orders, np.float32(rate * _DECAY**epoch))
