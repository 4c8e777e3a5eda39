"""95% intervals by the percentile bootstrap. Users are resampled, since one user's cases move together."""

from typing import NamedTuple

import numpy as np

from cfcore.models.linalg.products import dense_product
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached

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


def resampled_totals(by_user: Floats, seed: int) -> Floats:
    """From users × columns to columns × resamples: each user's values, times how often the resample drew that user."""
    columns, users = np.nonzero(by_user.T > 1e-12)  # Most users have no hit, and cost nothing.
    starts = np.searchsorted(columns, np.arange(by_user.shape[1] + 1))
    return dense_product(
        Rows.of(starts, users, by_user[users, columns], len(by_user)), _times_drawn(len(by_user), seed)
    )


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    ordered = np.sort(resampled)
    outside = int(0.025 * (ordered.shape[-1] - 1))
    return np.array([ordered[..., outside], ordered[..., -1 - outside]])
