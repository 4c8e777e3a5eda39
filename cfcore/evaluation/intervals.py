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
    """Columns × resamples: the totals of non-negative `values`, whose rows belong to `users`, numbered from 0."""
    values, users = frozen(values.astype(np.float32)), frozen(users.astype(np.int64))
    totals, sums = np.zeros((values.shape[1], RESAMPLES), np.float32), np.zeros(values.shape[1], np.float32)
    _add_weighted(values, users, _times_drawn(user_count, seed), sums, np.empty(RESAMPLES, np.float32), totals)
    return totals


@vector_kernel
def _add_weighted(values: Floats, users: Ints, times_drawn: Ints, sums: Floats, times: Floats, totals: Floats) -> None:
    """`sums` takes one user's total of each column, and `times` how often each resample drew that user."""
    for row in range(len(users)):
        for column in range(values.shape[1]):
            sums[column] += values[row, column]
        user = users[row]
        if row + 1 < len(users) and users[row + 1] == user:  # A user's rows are weighed together.
            continue
        for resample in range(RESAMPLES):
            times[resample] = times_drawn[user, resample]
        for column in range(len(sums)):
            amount, sums[column] = sums[column], 0
            if amount > 1e-12:
                for resample in range(RESAMPLES):
                    totals[column, resample] += amount * times[resample]


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    ordered = np.sort(resampled)
    outside = int(0.025 * (ordered.shape[-1] - 1))
    return np.array([ordered[..., outside], ordered[..., -1 - outside]])
