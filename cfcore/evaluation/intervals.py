"""95% intervals by the percentile bootstrap. Users are resampled, since one user's cases move together."""

from typing import NamedTuple

import numpy as np

from cfcore.models.linalg.products import dense_product
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved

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
    with reserved(
        2 * RESAMPLES * user_count, "Working out the intervals", "Test a sample of the users."
    ):
        counts = np.empty((RESAMPLES, user_count), np.uint8)
        for resample in counts:
            resample[:] = np.bincount(
                random.integers(user_count, size=user_count), minlength=user_count
            )
        return np.ascontiguousarray(counts.T)


def resampled_totals(values: Floats, users: Ints, user_count: int, seed: int) -> Floats:
    """Columns × resamples: each row of `values`, times how often the resample drew its user, added up."""
    columns, rows = np.nonzero(
        np.abs(values.T) > 1e-12
    )  # Most users have no hit, and cost nothing.
    starts = np.searchsorted(columns, np.arange(values.shape[1] + 1))
    return dense_product(
        Rows.of(starts, users[rows], values[rows, columns], user_count),
        _times_drawn(user_count, seed),
    )


def bounds(resampled: Floats) -> Floats:
    """The low and the high end along the last axis."""
    ordered = np.sort(resampled)
    outside = int(0.025 * (ordered.shape[-1] - 1))
    return np.array([ordered[..., outside], ordered[..., -1 - outside]])
