"""Stray ratings: values that are very rare and lie far from all the others, such as a mistyped 44.

One such value would stretch the scale, and with it the middle that kNN's votes are measured from.
"""

import numpy as np

from cfcore.data.scales import Scale
from cfcore.runtime.arrays import Floats, Ints

# At each end of the scale, this share of the ratings is very rare. A handful always is too, as long
# as that is a small part of the data.
_RARE_SHARE = 0.001
_HANDFUL = 5
_LARGEST_RARE_SHARE = 0.05

# A gap is wide if it exceeds this share of the range of the common ratings. One more star on a
# scale of 1 to 5 is then just not far.
_WIDE_GAP = 0.25
# Fewer ratings than this may well leave part of their scale unused, so a gap must be wider in
# proportion.
_ENOUGH_RATINGS = 400

# Where a smaller share of the common values lies in the upper half of their range, they trail off
# as amounts do, and the largest are expected to lie far out.
_UPPER_HALF_OF_A_SCALE = 0.1

# On a scale of stars or points, a low rating can be rare and still be meant.
_MOST_STARS = 10


def range_without_strays(values: Floats, counts: Ints) -> Scale:
    """Return the lowest and the highest rating that are not strays.

    `values` are the distinct ratings in rising order, and `counts` says how often each occurs.
    """
    total = int(counts.sum())
    rare = min(max(_RARE_SHARE * total, _HANDFUL), _LARGEST_RARE_SHARE * total)
    is_common = (np.cumsum(counts) > rare) & (np.cumsum(counts[::-1])[::-1] > rare)
    common = values[is_common]
    if len(common) < 2:
        return float(values[0]), float(values[-1])

    share = _WIDE_GAP * max(1, _ENOUGH_RATINGS / total)
    widest_gap = float(max(share * np.ptp(common), np.diff(common).max()))
    low = _last_before_gap(values[values <= common[0]][::-1], widest_gap)
    high = _last_before_gap(values[values >= common[-1]], widest_gap)
    in_upper_half = counts[is_common][common > (common[0] + common[-1]) / 2].sum()
    if in_upper_half < _UPPER_HALF_OF_A_SCALE * total:
        high = float(values[-1])
    if low > 0 and high <= _MOST_STARS:
        low = float(values[values >= 0][0])
    return low, high


def _last_before_gap(outwards: Floats, widest_gap: float) -> float:
    """Walk along the values, and return the last one before a step of more than `widest_gap`."""
    is_too_far = np.abs(np.diff(outwards)) > widest_gap
    return float(outwards[is_too_far.argmax() if is_too_far.any() else -1])
