"""Rating scales: their middle, and the conversion from one to another."""

import numpy as np

from cfcore.runtime.arrays import Floats

Scale = tuple[float, float]


def above_middle(ratings: Floats, scale: Scale) -> Floats:
    """r − m, where m is the middle of the scale. On a scale of one value, every rating counts as 1."""
    low, high = scale
    return ratings - (low + high) / 2 if low < high else np.ones(len(ratings))


def converted(ratings: Floats, source: Scale, target: Scale) -> Floats:
    (bottom, top), (low, high) = source, target
    if all(0 <= start <= end / 5 and end % 5 == 0 for start, end in (source, target)) and high > 0:
        # Stars and points count from nothing: 8 of 10 is 4 of 5, whether the least is half a star or one.
        ratings = ratings * high / top
    else:
        ratings = low + (ratings - bottom) * (high - low) / (top - bottom)
    return ratings.clip(low, high).round(10)
