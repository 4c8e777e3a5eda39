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

# A value is far if it lies beyond the common ratings by more than this share of their range.
_FAR = 0.25
# With this many common values, the scale has steps, and one more step is never far.
_STEPPED_SCALE = 3
# Fewer ratings than this may well leave part of their scale unused, so a value must lie further
# out in proportion.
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

    share = _FAR * max(1, _ENOUGH_RATINGS / total)
    reach = share * np.ptp(common)
    if len(common) >= _STEPPED_SCALE:
        reach = max(reach, np.diff(common).max())
    low = float(values[values >= common[0] - reach][0])
    high = float(values[values <= common[-1] + reach][-1])
    in_upper_half = counts[is_common][common > (common[0] + common[-1]) / 2].sum()
    if in_upper_half < _UPPER_HALF_OF_A_SCALE * total:
        high = float(values[-1])
    if low > 0 and high <= _MOST_STARS:
        low = float(values[values >= 0][0])
    return low, high
