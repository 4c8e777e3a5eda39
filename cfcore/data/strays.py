"""Stray ratings: values that are very rare and far from all the others, such as a mistyped 44.

One such value would stretch the scale, and with it the middle that kNN's votes are measured from.
"""

import numpy as np

from cfcore.data.scales import MOST_STARS, Scale
from cfcore.runtime.arrays import Bools, Floats, Ints

# The very rare ratings are the outermost _RARE_SHARE at each end of the scale. In small data they
# are the outermost _HANDFUL, but never more than _LARGEST_RARE_SHARE.
_RARE_SHARE = 0.001
_HANDFUL = 5
_LARGEST_RARE_SHARE = 0.05

# A value is far if it lies beyond the common ratings by more than this share of their range.
_FAR = 0.25
# With this many common values, the scale has steps, and one more step is never far.
_STEPPED_SCALE = 3
# Fewer ratings than this may well leave part of their scale unused, so a value must lie further
# out in proportion.
_ENOUGH_RATINGS = 400

# On a rating scale, at least this share of the ratings lies in the upper half of the common range.
# With less, the values have a long tail, as amounts do, and the largest are expected to be far out.
_LEAST_UPPER_HALF_SHARE = 0.1


def range_without_strays(values: Floats, counts: Ints) -> Scale:
    """Return the lowest and the highest rating that are not strays: both very rare and far out.

    `values` are the distinct ratings in rising order, and `counts` says how often each occurs.
    """
    total = int(counts.sum())
    is_common = _is_common(counts)
    common = values[is_common]
    if len(common) <= 1:
        return float(values[0]), float(values[-1])

    margin = _margin(common, total)
    low = float(values[values >= common[0] - margin][0])
    high = float(values[values <= common[-1] + margin][-1])

    middle = (common[0] + common[-1]) / 2
    upper_half_count = counts[is_common][common > middle].sum()
    if upper_half_count < _LEAST_UPPER_HALF_SHARE * total:
        # The values have a long tail, so no large one is a stray.
        high = float(values[-1])
    if low > 0 and high <= MOST_STARS:
        # These are stars or points, of which a low number is meant even if it is rare.
        low = float(values[values >= 0][0])
    return low, high


def _is_common(counts: Ints) -> Bools:
    """Return whether each rating value lies between the very rare tails at the ends of the scale.

    `counts` says how often each distinct value occurs, from the lowest value to the highest.
    """
    total = int(counts.sum())
    tail_size = min(max(_RARE_SHARE * total, _HANDFUL), _LARGEST_RARE_SHARE * total)
    counts_at_or_below = np.cumsum(counts)
    counts_at_or_above = np.cumsum(counts[::-1])[::-1]
    return (counts_at_or_below > tail_size) & (counts_at_or_above > tail_size)


def _margin(common: Floats, rating_count: int) -> float:
    """Return how far a rare value may lie beyond the sorted `common` values, and be no stray."""
    share = _FAR * max(1, _ENOUGH_RATINGS / rating_count)
    margin = share * np.ptp(common)
    if len(common) >= _STEPPED_SCALE:
        largest_step = np.diff(common).max()
        margin = max(margin, largest_step)
    return float(margin)
