"""95% intervals by the percentile bootstrap. Users are resampled, since one user's cases move together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.runtime.threads import in_blocks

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
    """Columns × resamples: the totals of `values`, whose rows belong to `users`, numbered from 0.

    That is each user's totals, times how often each resample drew that user.
    """
    owners = sparse.csc_array(
        (np.ones(len(users), np.float32), users, np.arange(len(users) + 1)), (user_count, len(users))
    )
    by_user, times_drawn = owners @ values.astype(np.float32), _times_drawn(user_count, seed)

    def of_block(first: int, last: int) -> Floats:
        return np.asarray(by_user[first:last].T @ times_drawn[first:last].astype(np.float32))

    return np.asarray(np.sum(in_blocks(of_block, user_count, 512), axis=0))


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    ordered = np.sort(resampled)
    outside = int(0.025 * (ordered.shape[-1] - 1))
    return np.array([ordered[..., outside], ordered[..., -1 - outside]])
