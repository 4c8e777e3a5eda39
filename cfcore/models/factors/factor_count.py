"""How well PureSVD ranks with its first 1, 2, 3, … factors, all in one pass.

Each factor adds one term to every score, so the scores of one count are those of the count before
it plus that term.
"""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.models.linalg.products import dense_product
from cfcore.runtime.arrays import Floats, Ints, Rows, frozen
from cfcore.runtime.kernels import subroutine, vector_kernel
from cfcore.runtime.threads import in_blocks

_LIST_LENGTH = 10  # A case is a hit if it is in a list of this length.
_MOST_CELLS = 10**8  # Beyond this many users × items, a sample of the users decides.
_FEWEST_USERS = 1000  # The smallest such sample.
_USERS_IN_A_BLOCK = 64
_RIVALS_AT_ONCE = 128  # Rivals are counted this many at a time, which suits vector instructions.
_NO_RIVAL = -1e30  # A score so low that its item never comes before a case.


def hits_by_count(train: Dataset, test: Rows, cases: Rows, item_vectors: Floats) -> Ints:
    """Return how many `cases` PureSVD puts in the top ten, with its first 1, 2, 3, … factors.

    `test` and `cases`, which are a part of it, are users × items. `item_vectors` is items ×
    factors. A case competes with the items that its user has neither in `train` nor in `test`. A
    case is a held-out item that a user liked.
    """
    users = np.random.default_rng(0).permutation(np.flatnonzero(cases.lengths))
    users = users[: max(_MOST_CELLS // len(train.items), _FEWEST_USERS)]
    # With the popular items first, most cases meet ten better rivals early on.
    order = most_active(train, "item")
    by_factor = frozen(np.ascontiguousarray(item_vectors[order].T))
    places = np.argsort(order)
    item_vectors = frozen(np.ascontiguousarray(item_vectors))

    def count_block(first: int, last: int) -> Ints:
        block = users[first:last]
        history = train.by_user.take(block)
        user_vectors = dense_product(history, item_vectors)
        held_out = test.take(block)
        block_cases = cases.take(block)
        scratch = np.empty((2, len(places)), np.float32)
        hits = np.zeros(len(by_factor), np.int64)
        _count_hits(user_vectors, by_factor, places, history, held_out, block_cases, scratch, hits)
        return hits

    by_block = in_blocks(
        count_block, len(users), _USERS_IN_A_BLOCK, "Choosing the number of factors"
    )
    return np.asarray(np.sum(by_block, axis=0))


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
    """Add to `hits[f]` the number of cases that are in the top ten when factors 0 to f are used.

    Args:
        user_vectors: Users × factors.
        by_factor: The item vectors as factors × items, with the items in another order.
        places: Each item's column in `by_factor`.
        history: Users × items, with the training ratings. These items are no rivals.
        test: Users × items, with the held-out ratings. These are no rivals either.
        cases: Users × items, with the held-out items that are ranked.
        scratch: Space of 2 × items.
        hits: A count for each factor.
    """
    rival_scores = scratch[0]
    case_scores = scratch[1]
    for user in range(len(user_vectors)):
        for place in range(len(rival_scores)):
            rival_scores[place] = case_scores[place] = 0
        for rated in history, test:
            for entry in range(rated.starts[user], rated.starts[user + 1]):
                rival_scores[places[rated.columns[entry]]] = _NO_RIVAL
        case_items = cases.columns[cases.starts[user] : cases.starts[user + 1]]
        for factor in range(len(by_factor)):
            user_value = user_vectors[user, factor]
            item_values = by_factor[factor]
            for place in range(len(rival_scores)):
                rival_scores[place] += user_value * item_values[place]
            for case in range(len(case_items)):
                case_scores[case] += user_value * item_values[places[case_items[case]]]
                hits[factor] += _is_in_top(case_scores[case], rival_scores)


@subroutine
def _is_in_top(score: np.float32, rivals: Floats) -> bool:
    """Return whether fewer than `_LIST_LENGTH` of the scores `rivals` are at least `score`."""
    ahead = np.int32(0)
    for first in range(0, len(rivals), _RIVALS_AT_ONCE):
        last = min(first + _RIVALS_AT_ONCE, len(rivals))
        for index in range(np.uint64(first), np.uint64(last)):
            ahead += np.int32(rivals[index] >= score)
        if ahead >= _LIST_LENGTH:
            return False
    return True
