"""Items to ask a newcomer about."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_POOL_SIZE = 120  # This many of the most-rated items are offered.
# This is just above the largest cosine, so that popularity still orders items with the same raters.
_ABOVE_ANY_COSINE = 1.001


@cached
def starter_items(data: Dataset) -> Ints:
    """Return the positions of the most-rated items, in an order that covers many tastes early.

    Each next item is chosen greedily: it has many raters, and they overlap little with the raters
    of any item before it.
    """
    pool = most_active(data, "item", _POOL_SIZE)
    raters = data.by_item.take(pool)
    has_rated = raters.with_values(np.ones(len(raters.values))).to_scipy()
    rater_counts = np.maximum(raters.lengths, 1)
    shared_raters = (has_rated @ has_rated.T).toarray()
    cosines = shared_raters / np.sqrt(np.outer(rater_counts, rater_counts))

    chosen: list[int] = []
    cosine_to_chosen = np.zeros(len(pool))  # Each item's largest cosine with a chosen one.
    for _ in pool:
        appeal = np.sqrt(rater_counts) * (_ABOVE_ANY_COSINE - cosine_to_chosen) ** 2
        appeal[chosen] = -1
        best = int(appeal.argmax())
        chosen.append(best)
        cosine_to_chosen = np.maximum(cosine_to_chosen, cosines[best])
    return pool[chosen]
