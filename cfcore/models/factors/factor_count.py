"""How well PureSVD ranks with its first 1, 2, 3, … factors, all in one pass.

Each factor adds one term to every score, so the scores of one count are those of the last plus that term.
"""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.models.linalg.products import dense_product
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import subroutine, vector_kernel
from cfcore.runtime.threads import in_blocks

_N = 10
_MOST_CELLS, _FEWEST_USERS = (
    10**8,
    1000,
)  # Beyond this many users × items, a sample of the users decides.
_STRETCH = 128  # Rivals are counted this many at a time, which suits vector instructions.


def hits_by_count(train: Dataset, test: Rows, cases: Rows, item_vectors: Floats) -> Ints:
    """For each number of factors, how many `cases` are in the top ten among the items that their user lacks."""
    users = np.random.default_rng(0).permutation(np.flatnonzero(cases.lengths))
    users = users[: max(_MOST_CELLS // len(train.items), _FEWEST_USERS)]
    # With the popular items first, most cases meet ten better rivals early on.
    order = most_active(train, "item")
    by_factor, places = frozen(np.ascontiguousarray(item_vectors[order].T)), np.argsort(order)
    item_vectors = frozen(np.ascontiguousarray(item_vectors))

    def count(first: int, last: int) -> Ints:
        history, held_out, own = (
            rows.take(users[first:last]) for rows in (train.by_user, test, cases)
        )
        hits, scratch = np.zeros(len(by_factor), np.int64), np.empty((2, len(places)), np.float32)
        _count_hits(
            dense_product(history, item_vectors),
            by_factor,
            places,
            history,
            held_out,
            own,
            scratch,
            hits,
        )
        return hits

    return np.asarray(
        np.sum(in_blocks(count, len(users), 64, "Choosing the number of factors"), axis=0)
    )


@vector_kernel
def _count_hits(
    user_vectors: Floats,
    by_factor: Floats,
    places: Ints,
    history: Rows,
    test: Rows,
    cases: Rows,
    scratch: Floats,
    hits: Ints,
) -> None:
    scores, own_scores = scratch[0], scratch[1]
    for user in range(len(user_vectors)):
        for item in range(len(scores)):
            scores[item] = own_scores[item] = 0
        for rated in history, test:
            for at in range(rated.starts[user], rated.starts[user + 1]):
                scores[places[rated.columns[at]]] = -1e30  # No rival.
        own = cases.columns[cases.starts[user] : cases.starts[user + 1]]
        for factor in range(len(by_factor)):
            weight, items = user_vectors[user, factor], by_factor[factor]
            for item in range(len(scores)):
                scores[item] += weight * items[item]
            for case in range(len(own)):
                own_scores[case] += weight * items[places[own[case]]]
                hits[factor] += _is_in_top(own_scores[case], scores)


@subroutine
def _is_in_top(score: np.float32, rivals: Floats) -> bool:
    ahead = np.int32(0)
    for first in range(0, len(rivals), _STRETCH):
        for at in range(np.uint64(first), np.uint64(min(first + _STRETCH, len(rivals)))):
            ahead += np.int32(rivals[at] >= score)
        if ahead >= _N:
            return False
    return True
