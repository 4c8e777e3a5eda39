"""Rating scales: their middle, and the conversion from one to another."""

import numpy as np

from cfcore.runtime.arrays import Floats

Scale = tuple[float, float]  # The lowest rating and the highest.

MOST_STARS = 10  # The usual scales of stars end here or lower.
_STARS = 5  # Scales of stars or points end at a multiple of this, such as 5, 10 or 100.
_DECIMALS = 10  # Converted ratings are rounded to this many, to remove floating-point noise.


def above_middle(ratings: Floats, scale: Scale) -> Floats:
    """Return how far each rating lies above the middle of the scale, or below it if negative.

    On a scale of one value, as implicit data has, every rating counts as 1.
    """
    low, high = scale
    return ratings - (low + high) / 2 if low < high else np.ones(len(ratings))


def converted(ratings: Floats, source: Scale, target: Scale) -> Floats:
    """Convert ratings from the `source` scale to the `target` scale.

    Stars and points count from zero, so 8 of 10 is 4 of 5, whether the least is half a star or one.
    Between other scales, the ends are mapped onto each other.
    """
    source_low, source_high = source
    low, high = target
    if _is_stars_or_points(source) and _is_stars_or_points(target) and high > 0:
        ratings = ratings * high / source_high
    else:
        ratings = low + (ratings - source_low) * (high - low) / (source_high - source_low)
    return ratings.clip(low, high).round(_DECIMALS)


def _is_stars_or_points(scale: Scale) -> bool:
    """Return whether a scale is like 1 to 5 or 0 to 100: from near zero to a multiple of five."""
    low, high = scale
    return 0 <= low <= high / _STARS and high % _STARS == 0
