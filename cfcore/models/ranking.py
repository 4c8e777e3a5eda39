"""From scores to lists: the one place that leaves out seen items and takes the top N."""

import numpy as np

from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import kernel


def hide(scores: Floats, seen: Rows) -> None:
    """Mark each row's seen items with NaN, which no comparison selects or counts."""
    scores[seen.owners, seen.columns] = np.nan


@kernel
def top_items(scores: Floats, count: int) -> Ints:
    """Each row's best `count` positions, ties to the earlier one, padded with -1."""
    top = np.full((len(scores), count), -1, np.int32)
    best = np.empty(count, np.float32)
    for row in range(len(scores)):
        best[:] = -np.inf
        bar, filled = best[-1], 0
        for item in range(scores.shape[1]):
            score = scores[row, item]
            if score > bar:
                at = min(filled, count - 1)
                while at > 0 and best[at - 1] < score:
                    best[at], top[row, at] = best[at - 1], top[row, at - 1]
                    at -= 1
                best[at], top[row, at] = score, item
                bar, filled = best[-1], filled + 1
    return top
