"""95% intervals by the percentile bootstrap.

Users are resampled, and not single cases, since one user's cases move together.
"""

from typing import NamedTuple

import numpy as np

from cfcore.models.linalg.products import dense_product
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import in_blocks

RESAMPLES = 1000  # This many resamples of the users are behind every interval.
MIN_USERS = 30  # With fewer, the bootstrap's intervals are too narrow to decide anything.
_SHARE_BEYOND_EACH_END = 0.025  # A 95% interval leaves out this share on either side.
_NEGLIGIBLE = 1e-12  # A row whose values are all no larger is left out of the sums.
_ROWS_PER_PRODUCT = 128  # As floats, the counts for this many rows fit into a core's cache.
_BLOCKS = 4  # The cores share this many blocks of rows, each of which has its own array of sums.


class Estimate(NamedTuple):
    """A measured value, with the low and the high end of its 95% interval."""

    value: float
    low: float
    high: float


@cached
def _times_drawn(user_count: int, seed: int) -> Ints:
    """Return how often each bootstrap resample draws each user, as users × resamples.

    Every model gets the same resamples, which is what makes a comparison paired.
    """
    random = np.random.default_rng(seed)
    # A count takes one byte, and is held twice while the array is transposed.
    needed_bytes = 2 * RESAMPLES * user_count
    with reserved(needed_bytes, "Working out the intervals", "Test a sample of the users."):
        counts = np.empty((RESAMPLES, user_count), np.uint8)
        for resample in range(RESAMPLES):
            drawn_users = random.integers(user_count, size=user_count)
            counts[resample] = np.bincount(drawn_users, minlength=user_count)
        return np.ascontiguousarray(counts.T)


def resampled_totals(values: Floats, users: Ints, user_count: int, seed: int) -> Floats:
    """Return the sum of each column of `values` in each bootstrap resample of the users.

    Args:
        values: Rows × columns. A row counts as often as a resample draws its user.
        users: Each row's user, as a number below `user_count`.
        user_count: The number of users to draw from.
        seed: The seed of the draws.

    Returns:
        Columns × resamples.
    """
    times_drawn = _times_drawn(user_count, seed)
    # Many users have no hit, and leaving them out saves their share of the work.
    rows = np.flatnonzero((np.abs(values) > _NEGLIGIBLE).any(axis=1))
    if values.shape[1] == 1:
        # For one column, BLAS would spend most of its time on turning the counts into floats.
        one_row = Rows.of(np.array([0, len(rows)]), users[rows], values[rows, 0], user_count)
        return dense_product(one_row, times_drawn)

    def add_up(first: int, last: int) -> Floats:
        """Return the sums over the rows from `first` up to `last`."""
        sums = np.zeros((values.shape[1], RESAMPLES), np.float32)
        for start in range(first, last, _ROWS_PER_PRODUCT):
            part = rows[start : min(start + _ROWS_PER_PRODUCT, last)]
            counts = times_drawn[users[part]].astype(np.float32)
            sums += values[part].T.astype(np.float32) @ counts
        return sums

    block_size = max(len(rows) // _BLOCKS + 1, _ROWS_PER_PRODUCT)
    totals = np.zeros((values.shape[1], RESAMPLES), np.float32)
    return sum(in_blocks(add_up, len(rows), block_size), start=totals)


def bounds(resampled: Floats) -> Floats:
    """Return the ends of the range that holds the middle 95% of the values along the last axis.

    The result has the low ends at index 0 and the high ends at index 1.
    """
    ordered = np.sort(resampled)
    count_beyond = int(_SHARE_BEYOND_EACH_END * (ordered.shape[-1] - 1))
    low = ordered[..., count_beyond]
    high = ordered[..., -1 - count_beyond]
    return np.array([low, high])
