"""95% intervals by the percentile bootstrap. Users are resampled, since one user's cases move together."""

from typing import NamedTuple

import numpy as np

from cfcore.arrays import Floats, Ints, frozen
from cfcore.cache import cached
from cfcore.kernel import vector_kernel

RESAMPLES = 1000
MIN_USERS = 30  # With fewer, the bootstrap's intervals are too narrow to decide anything.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@cached
def _times_drawn(user_count: int, seed: int) -> Ints:
    """Users × resamples. Every model gets the same, which is what pairs a comparison."""
    random = np.random.default_rng(seed)
    counts = np.empty((RESAMPLES, user_count), np.uint8)
    for resample in counts:
        resample[:] = np.bincount(random.integers(user_count, size=user_count), minlength=user_count)
    return np.ascontiguousarray(counts.T)


def resampled_means(values: Floats, users: Ints, user_count: int, seed: int) -> Floats:
    """Columns × resamples: each column's mean over the rows, whose `users` count from 0 and come in runs.

    Resamples that drew none of the rows are left out.
    """
    run_starts = np.flatnonzero(np.diff(users, prepend=-1))
    sums = np.add.reduceat(np.column_stack([values, np.ones(len(values))]), run_starts).astype(np.float32)
    totals = _weighted_totals(sums, frozen(users[run_starts]), _times_drawn(user_count, seed))
    totals = totals[:, totals[-1] > 0]
    return np.asarray(totals[:-1] / totals[-1])


@vector_kernel
def _weighted_totals(sums: Floats, users: Ints, times_drawn: Ints) -> Floats:
    totals = np.zeros((sums.shape[1], RESAMPLES), np.float32)
    times = np.empty(RESAMPLES, np.float32)
    for row in range(len(users)):
        for resample in range(RESAMPLES):
            times[resample] = times_drawn[users[row], resample]
        for column in range(sums.shape[1]):
            amount = sums[row, column]
            if amount > 1e-12:
                for resample in range(RESAMPLES):
                    totals[column, resample] += amount * times[resample]
    return totals


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    return np.asarray(np.quantile(np.sort(resampled), [0.025, 0.975], axis=-1))
