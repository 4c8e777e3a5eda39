"""The sampled protocol with one real draw, in which only the drawn items are scored.

A case is a held-out item that a user liked, and its negatives are the unrated items that it is
ranked against. Its place is three counts: the negatives above it, those tied with it, and all.
"""

import numpy as np

from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker, place_among
from cfcore.runtime.arrays import Floats, Ints, Rows, starts_of
from cfcore.runtime.kernels import kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

_PAIRS_AT_ONCE = 5_000_000  # This bounds the memory for the drawn items and their scores.
_CASES_IN_A_BLOCK = 512
_SEED_MIXER = 2654435761  # Knuth's multiplier, which spreads consecutive seeds far apart.


def places_among_drawn(ranker: Ranker, cases: Rows, rated: Rows, negatives: int) -> Ints:
    """Return each case's place among `negatives` items drawn from outside its user's `rated` row.

    `cases` and `rated` are users × items. The result is cases × 3, as `Ranks.places` is.
    """
    train = ranker.data
    case_users = cases.row_indices.astype(np.int64)
    places = np.empty((len(case_users), 3), np.int64)
    pairs_per_case = min(negatives + 1, cases.width)
    cases_at_once = max(1, _PAIRS_AT_ONCE // pairs_per_case)
    for first in range(0, len(case_users), cases_at_once):
        checkpoint("Drawing negatives", first / len(case_users))
        span = slice(first, first + cases_at_once)
        starts, items = draw_negatives(
            rated, case_users[span], cases.columns[span], negatives, ranker.seed
        )
        # A user's cases lie together, so all their items make one row to score.
        users, first_cases = np.unique(case_users[span], return_index=True)
        row_starts = np.append(starts[first_cases], len(items))
        wanted = Rows.of(row_starts, items, np.zeros(len(items)), cases.width)
        scores = ranker.scorer.pair_scores(Queries.of_users(train, users), wanted)
        _count_drawn(scores, train.popularity[items], starts, places[span])
    return places


def draw_negatives(
    rated: Rows, users: Ints, items: Ints, negatives: int, seed: int
) -> tuple[Ints, Ints]:
    """Draw up to `negatives` distinct items for each case, from outside its user's `rated` row.

    `users` and `items` have an entry for each case, and `rated` holds each case's own item too.
    `rated` is users × items.

    Returns:
        Where each case starts in the second array, and that array of items. In it, each case has
        its own item first and then its negatives.
    """
    unrated_counts = rated.width - rated.lengths[users]
    starts = starts_of(1 + np.minimum(negatives, unrated_counts))
    drawn = np.empty(starts[-1], np.uint32)
    users = users.astype(np.int64)
    items = items.astype(np.int64)

    def draw_block(first: int, last: int) -> None:
        taken_by = np.full(rated.width, -1, np.int32)
        _draw(rated, users[first:last], items[first:last], seed, starts[first:], taken_by, drawn)

    in_blocks(draw_block, len(users), _CASES_IN_A_BLOCK)
    return starts, drawn


@kernel
def _draw(
    rated: Rows, users: Ints, items: Ints, seed: int, starts: Ints, taken_by: Ints, drawn: Ints
) -> None:
    """Fill each case's stretch of `drawn`, from its `starts`, with its item and then its negatives.

    `users` and `items` have each case's user and held-out item. Negatives come from outside the
    user's row of `rated`, in an order that `seed` settles. `taken_by` is scratch space, which has
    the latest case for which each item cannot be drawn.
    Inside a kernel, numba offers only NumPy's older functions for random numbers.
    """
    for case in range(len(users)):
        user = users[case]
        # The seed depends on the case alone, so every model and every block size gets one draw.
        case_seed = (seed * _SEED_MIXER + user * rated.width + items[case]) % 2**32
        np.random.seed(case_seed)  # noqa: NPY002
        for entry in range(rated.starts[user], rated.starts[user + 1]):
            taken_by[rated.columns[entry]] = case
        drawn[starts[case]] = items[case]
        for index in range(starts[case] + 1, starts[case + 1]):
            item = items[case]
            while taken_by[item] == case:
                item = np.random.randint(rated.width)  # noqa: NPY002
            taken_by[item] = case
            drawn[index] = item


@kernel
def _count_drawn(scores: Floats, popularity: Ints, starts: Ints, places: Ints) -> None:
    """Fill each case's row of `places` with its place among its negatives, from `place_among`.

    From each of the `starts`, `scores` and `popularity` have a case's item and then its negatives.
    """
    for case in range(len(places)):
        own = starts[case]
        end = starts[case + 1]
        place = place_among(
            scores[own], popularity[own], scores[own + 1 : end], popularity[own + 1 : end]
        )
        places[case, 0], places[case, 1], places[case, 2] = place
