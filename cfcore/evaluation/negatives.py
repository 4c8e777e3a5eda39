"""The sampled protocol with one real draw, in which only the drawn items are scored."""

import numpy as np

from cfcore.models.base import Queries
from cfcore.models.ranking import Ranker, place_among
from cfcore.runtime.arrays import Floats, Ints, Rows, starts_of
from cfcore.runtime.kernels import kernel
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks

_PAIRS_AT_ONCE = 5_000_000


def places_among_drawn(ranker: Ranker, cases: Rows, rated: Rows, negatives: int) -> Ints:
    """Each case's place among `negatives` items drawn from outside its user's row of `rated`."""
    train, owners = ranker.model.data, cases.row_indices.astype(np.int64)
    places, at_once = (
        np.empty((len(owners), 3), np.int64),
        max(1, _PAIRS_AT_ONCE // min(negatives + 1, cases.width)),
    )
    for first in range(0, len(owners), at_once):
        checkpoint("Drawing negatives", first / len(owners))
        span = slice(first, first + at_once)
        starts, items = draw_negatives(
            rated, owners[span], cases.columns[span], negatives, ranker.seed
        )
        users, first_cases = np.unique(owners[span], return_index=True)
        wanted = Rows.of(
            np.append(starts[first_cases], len(items)), items, np.zeros(len(items)), cases.width
        )
        scores = ranker.pair_scores(Queries.of_users(train, users), wanted)
        _count_drawn(scores, train.popularity[items], starts, places[span])
    return places


def draw_negatives(
    rated: Rows, users: Ints, items: Ints, negatives: int, seed: int
) -> tuple[Ints, Ints]:
    """For each case, its item and then its drawn negatives, laid end to end. Returns where each case starts too."""
    starts = starts_of(1 + np.minimum(negatives, rated.width - rated.lengths[users]))
    drawn = np.empty(starts[-1], np.uint32)
    users, items = users.astype(np.int64), items.astype(np.int64)

    def draw(first: int, last: int) -> None:
        taken_by = np.full(rated.width, -1, np.int32)
        _draw(rated, users[first:last], items[first:last], seed, starts[first:], taken_by, drawn)

    in_blocks(draw, len(users), 512)
    return starts, drawn


@kernel
def _draw(
    rated: Rows, users: Ints, items: Ints, seed: int, starts: Ints, taken_by: Ints, drawn: Ints
) -> None:
    for case in range(len(users)):
        # Seeded by the case alone: every model, and every way of cutting the work, gets the same draw.
        np.random.seed((seed * 2654435761 + users[case] * rated.width + items[case]) % 2**32)  # noqa: NPY002
        for p in range(rated.starts[users[case]], rated.starts[users[case] + 1]):
            taken_by[rated.columns[p]] = case
        drawn[starts[case]] = items[case]
        for at in range(starts[case] + 1, starts[case + 1]):
            item = items[case]
            while taken_by[item] == case:
                item = np.random.randint(rated.width)  # noqa: NPY002
            taken_by[item], drawn[at] = case, item


@kernel
def _count_drawn(scores: Floats, popularity: Ints, starts: Ints, places: Ints) -> None:
    for case in range(len(places)):
        own, end = starts[case], starts[case + 1]
        place = place_among(
            scores[own], popularity[own], scores[own + 1 : end], popularity[own + 1 : end]
        )
        places[case, 0], places[case, 1], places[case, 2] = place
