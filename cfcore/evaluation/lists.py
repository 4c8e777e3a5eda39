"""Metrics of each user's top-N list."""

import numpy as np

from cfcore.evaluation.cases import Cases
from cfcore.runtime.arrays import Bools, Floats, Ints


def accuracy(lists: Ints, cases: Cases) -> dict[str, Floats]:
    """Panelists × N for precision, recall, nDCG and MAP."""
    found, place = np.nonzero(lists[cases.panelists] == cases.items[:, None])
    is_hit = np.zeros(lists.shape)
    is_hit[cases.panelists[found], place] = 1
    n, wanted = np.arange(1, lists.shape[1] + 1), np.bincount(cases.panelists, minlength=len(lists))[:, None]
    hits, discounts, achievable = is_hit.cumsum(axis=1), 1 / np.log2(n + 1), np.minimum(n, wanted)
    return {
        "ndcg": (is_hit * discounts).cumsum(axis=1) / discounts.cumsum()[achievable - 1],
        "precision": hits / n,
        "recall": hits / wanted,
        "map": (is_hit * hits / n).cumsum(axis=1) / achievable,
    }


def variety(lists: Ints, folds: Ints, rated_by: Floats, in_head: Bools) -> dict[str, float]:
    """What the lists hold, right or wrong. `folds` is per list; the other two are folds × items.

    coverage    the share of the catalogue that is in some list
    gini        0 where all items are listed equally often, near 1 where a few fill every list
    novelty     the mean of −log₂(the share of users who rated the item), in bits
    tail_share  the share of the listed items that are in the long tail
    """
    size = rated_by.shape[1]
    listed = np.bincount((folds[:, None] * size + lists)[lists >= 0], minlength=rated_by.size).reshape(-1, size)
    counts, total = np.sort(listed.sum(axis=0)), listed.sum()
    return {
        "coverage": float(np.mean(counts > 0)),
        "gini": float(((2 * np.arange(size) + 1 - size) * counts).sum() / (size * total)),
        "novelty": float((listed * -np.log2(rated_by)).sum() / total),
        "tail_share": float(listed[~in_head].sum() / total),
    }
