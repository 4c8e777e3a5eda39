"""Stochastic gradient descent for `mf`, `svdpp` and `asysvd`, on all cores and yet repeatable.

Users and items are each cut into STRATA groups. The cells of one diagonal share no user and no item, so they
run side by side without locks (Gemulla et al. 2011), and the order of updates never depends on timing.

A user's vector is p_u + n^-½ Σ (y_j + d_uj x_j). A visit to a cell can touch only that cell's y and x, so
each user keeps two things for every item group: that group's part of the sum (`sums`), and the gradient
steps that its y and x have not taken yet (`pending`).
"""

from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import vector_kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

STRATA = 4
_DECAY = 0.93  # Of the learning rate, per epoch.
_MAX_ERROR = np.float32(5)  # In standard deviations. One wild rating cannot throw the factors off.


class Learned(NamedTuple):
    """All that is learned. A table that a model lacks has no rows."""

    user_bias: Floats
    item_bias: Floats
    q: Floats
    p: Floats
    y: Floats
    x: Floats
    sums: Floats
    pending: Floats


@vector_kernel
def _visit_cell(
    cell: Rows,
    residuals: Floats,
    order: Ints,
    first_user: int,
    group: int,
    norms: Floats,
    item_rates: Floats,
    learned: Learned,
    rate: np.float32,
    penalty: np.float32,
    scratch: Floats,
) -> None:
    """One step for each rating of a cell, user by user in the given `order`.

    `norms` holds each user's n^-½, and `item_rates` the share of `rate` at which each item's y and x move.
    """
    user_bias, item_bias, q, p, y, x, sums, pending = learned
    size = q.shape[1]
    vector, start, step = scratch[0], scratch[1], scratch[2]
    keep = np.float32(1) - rate * penalty
    for row in order:
        user = first_user + row
        first, last = np.uint64(cell.starts[row]), np.uint64(cell.starts[row + 1])
        for f in range(size):
            vector[f] = 0
        if len(y):
            for f in range(size):
                step[f] = norms[user] * pending[user, group, f]
                pending[user, group, f] = 0
            for at in range(first, last):
                item = cell.columns[at]
                item_rate = rate * item_rates[item]
                for f in range(size):
                    y[item, f] += item_rate * (step[f] - penalty * y[item, f])
                    vector[f] += y[item, f]
                if len(x):
                    residual = residuals[at]
                    for f in range(size):
                        x[item, f] += item_rate * (residual * step[f] - penalty * x[item, f])
                        vector[f] += residual * x[item, f]
            for f in range(size):
                sums[user, group, f] = norms[user] * vector[f]
                vector[f] = 0
            for other in range(STRATA):
                for f in range(size):
                    vector[f] += sums[user, other, f]
        for f in range(size):
            start[f] = vector[f]
            step[f] = 0
        if len(p):
            for f in range(size):
                vector[f] += p[user, f]
        bias = user_bias[user]
        for at in range(first, last):
            item = cell.columns[at]
            error = np.float32(cell.values[at]) - item_bias[item]
            for f in range(size):
                error -= q[item, f] * vector[f]
            error -= bias
            error = (
                _MAX_ERROR if error > _MAX_ERROR else -_MAX_ERROR if error < -_MAX_ERROR else error
            )
            move = rate * error
            bias = keep * bias + move
            item_bias[item] = keep * item_bias[item] + move
            for f in range(size):
                old = q[item, f]
                q[item, f] = keep * old + move * vector[f]
                step[f] += error * old
                if len(p):
                    vector[f] = start[f] + keep * (vector[f] - start[f]) + move * old
        user_bias[user] = bias
        if len(p):
            for f in range(size):
                p[user, f] = vector[f] - start[f]
        if len(y):
            for other in range(STRATA):
                for f in range(size):
                    pending[user, other, f] += step[f]


def descend(
    ratings: Rows,
    residuals: Floats,
    learned: Learned,
    epochs: int,
    rate: float,
    penalty: float,
    random: np.random.Generator,
) -> None:
    """Improve `learned` in place. `ratings` are standardized, and `residuals` holds each one's d."""
    raters = np.bincount(ratings.columns, minlength=ratings.width)
    user_cuts = np.searchsorted(
        ratings.starts, np.arange(STRATA) * len(residuals) / STRATA
    ).tolist()
    user_cuts.append(ratings.height)
    group_of_rating = ((np.cumsum(raters) - raters) * STRATA // len(residuals))[ratings.columns]
    cells = {}
    for group in range(STRATA):
        inside = group_of_rating == group
        stripe, stripe_residuals = ratings.where(inside), residuals[inside].astype(np.float32)
        for band in range(STRATA):
            first, last = user_cuts[band], user_cuts[band + 1]
            cells[band, group] = (
                stripe.between(first, last),
                stripe_residuals[stripe.starts[first] :],
            )
    norms = (np.maximum(ratings.lengths, 1) ** -0.5).astype(np.float32)
    # Every rater of an item pushes on its y and x before any of them sees the effect, so their rate must
    # fall with their number or popular items overshoot.
    item_rates = (200 / (raters + 1000)).astype(np.float32)

    def run_diagonal(shift: int, orders: list[Ints], rate: float) -> None:
        def visit(band: int, _: int) -> None:
            group, tuning = (band + shift) % STRATA, (np.float32(rate), np.float32(penalty))
            cell, scratch = cells[band, group], np.empty((3, learned.q.shape[1]), np.float32)
            _visit_cell(
                *cell,
                orders[band],
                user_cuts[band],
                group,
                norms,
                item_rates,
                learned,
                *tuning,
                scratch,
            )

        in_blocks(visit, STRATA, 1)

    for epoch in range(epochs):
        checkpoint("Learning factors", epoch / epochs)
        orders: list[Ints] = [random.permutation(size) for size in np.diff(user_cuts)]
        for shift in range(STRATA):
            run_diagonal(shift, orders, rate * _DECAY**epoch)
