"""95% intervals by the percentile bootstrap. Users are resampled, since one user's cases move together."""

from typing import NamedTuple

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, frozen
from cfcore.runtime.cache import cached
from cfcore.runtime.kernels import vector_kernel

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


def resampled_totals(values: Floats, users: Ints, user_count: int, seed: int) -> Floats:
    """Each column's total in each resample, and then the number of rows. `users` count from 0 and come in runs.

    The totals of separate groups of rows add up to those of their union.
    """
    values, users = frozen(values.astype(np.float32)), frozen(users.astype(np.int64))
    return _weighted_totals(values, users, _times_drawn(user_count, seed))


def means_of(totals: Floats) -> Floats:
    """Columns × resamples, without the resamples that drew no row."""
    drawn = totals[:, totals[-1] > 0]
    return np.asarray(drawn[:-1] / drawn[-1])


@vector_kernel
def _weighted_totals(values: Floats, users: Ints, times_drawn: Ints) -> Floats:
    totals = np.zeros((values.shape[1] + 1, RESAMPLES), np.float32)
    sums, times = np.zeros(len(totals), np.float32), np.empty(RESAMPLES, np.float32)
    for row in range(len(users)):
        for column in range(values.shape[1]):
            sums[column] += values[row, column]
        sums[-1] += 1
        user = users[row]
        if row + 1 < len(users) and users[row + 1] == user:
            continue
        for resample in range(RESAMPLES):
            times[resample] = times_drawn[user, resample]
        for column in range(len(sums)):
            amount, sums[column] = sums[column], 0
            if amount > 1e-12:
                for resample in range(RESAMPLES):
                    totals[column, resample] += amount * times[resample]
    return totals


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    ordered = np.sort(resampled)
    outside = int(0.025 * (ordered.shape[-1] - 1))
    return np.array([ordered[..., outside], ordered[..., -1 - outside]])
