"""Items to ask a newcomer about."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_POOL = 120


@cached
def well_known_and_varied(data: Dataset) -> Ints:
    """The most-rated items, ordered so that each next one's raters are the least like those before it."""
    pool = most_active(data, "item", _POOL)
    raters = data.by_item.take(pool)
    matrix = raters.with_values(np.ones(len(raters.values))).to_scipy()
    counts = np.maximum(raters.lengths, 1)
    likeness = (matrix @ matrix.T).toarray() / np.sqrt(np.outer(counts, counts))
    order: list[int] = []
    nearest = np.zeros(len(pool))
    for _ in pool:
        appeal = np.sqrt(counts) * (1.001 - nearest) ** 2
        appeal[order] = -1
        order.append(int(appeal.argmax()))
        nearest = np.maximum(nearest, likeness[order[-1]])
    return pool[order]
