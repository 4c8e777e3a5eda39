"""The one order of items that lists, exports and every metric follow.

Higher scores come first. Of equal scores the more-rated item does, and a seeded draw for each user
settles the rest.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA
from cfcore.models.queries import Queries
from cfcore.models.scoring import Fallback, Scorer
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import THREADS, in_blocks

T = TypeVar("T")

UNRANKED = 10**6  # A place beyond the end of any list.
_BYTES_PER_SCORE = 12  # Scoring a block may hold three float32 arrays of its size at once.
# With this many lanes of items for each place in a list, most lanes can be passed over.
_LANES_PER_PLACE = 6
_FEWEST_LANES = 256  # Shorter runs of scores gain little from vector instructions.
# Two multipliers of the generator SplitMix64, which mix the bits of a number well.
_FIRST_MIXER = 0x9E3779B97F4A7C15
_SECOND_MIXER = 0xBF58476D1CE4E5B9


class Ranker:
    """Orders items by their scores.

    Args:
        scorer: The fitted model with its stages. The ranker adds the last one, the fallback.
        repeats: Whether the items of a query's history may be listed.
        seed: The seed of the draws that settle ties.
        in_time: Whether a query without a history gets what is popular now, and not what has been
            popular at any time.
    """

    def __init__(
        self, scorer: Scorer, repeats: bool = False, seed: int = 0, in_time: bool = False
    ) -> None:
        self.scorer = Fallback(scorer, recent=in_time)
        self.data = scorer.data
        self.repeats = repeats
        self.seed = seed

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with NaN for the items that cannot be listed."""
        scores = self.scorer.scores(queries)
        if not self.repeats:
            hide(scores, queries.history)
        if queries.hidden is not None:
            hide(scores, queries.hidden)
        return scores

    def top(self, queries: Queries, scores: Floats, count: int) -> Ints:
        """Return queries × `count` item positions, best first by `scores`, padded with -1."""
        # An odd factor keeps different users' seeds different.
        seeds = _tie_seeds(self.data, queries) * np.uint64(2 * self.seed + 1)
        top = np.full((len(scores), count), -1, np.int32)
        top_scores = np.empty(count, np.float32)
        top_breakers = np.empty(count, np.int64)
        item_hashes = self.data.items.hashes
        popularity = self.data.popularity
        lanes = _promising_lanes(scores, count)
        _top_items(scores, lanes, popularity, item_hashes, seeds, top_scores, top_breakers, top)
        return top

    def lists(
        self, queries: Queries, count: int, allowed: Bools | None = None
    ) -> tuple[Ints, Floats]:
        """Return each query's best `count` items among the `allowed`, and their scores.

        Both arrays have a row for each query. A list that is too short is padded with the item -1.
        """

        def list_block(first: int, last: int) -> tuple[Ints, Floats]:
            block = queries.between(first, last)
            scores = self.scores(block)
            if allowed is not None:
                scores[:, ~allowed] = np.nan
            top = self.top(block, scores, min(count, scores.shape[1]))
            return top, np.take_along_axis(scores, top, axis=1)

        blocks = self.in_blocks(list_block, len(queries), "Recommending")
        items, scores = zip(*blocks, strict=True)
        return np.concatenate(items), np.concatenate(scores)

    def in_blocks(self, work: Callable[[int, int], T], count: int, stage: str) -> list[T]:
        """Call `work(first, last)` on all cores for `count` queries in blocks; return the results.

        Memory is reserved for each core's scores, and `stage` names the work in the progress bar.
        """
        if count > 1:  # A single query has all cores to itself, and may need only a part.
            self.scorer.prepare()
        block_size = self.scorer.model.block_size
        queries_at_once = min(count, THREADS * block_size)
        needed = _BYTES_PER_SCORE * queries_at_once * len(self.data.items)
        with reserved(needed, "Ranking", f"{SMALLER_DATA}."):
            return in_blocks(work, count, block_size, stage)


def _tie_seeds(data: Dataset, queries: Queries) -> Ints:
    """Return each query's seed for the draws that settle ties.

    A user's seed is the hash of their id, so their draws are the same in every split. Visitors have
    no id, and share one seed for each data set.
    """
    if queries.users is not None:
        return data.users.hashes[queries.users]
    # Any number would do, but another one would reorder the ties in every visitor's saved lists.
    visitor_seed = data.users.hashes[-1]
    return np.full(len(queries), visitor_seed)


class _Lanes(NamedTuple):
    """Where the best items of some rows of scores can be. Of L lanes, item i is in lane i mod L.

    Attributes:
        highest: Rows × lanes, with the highest score in each lane.
        floors: For each row, a score that every item of its list reaches.
    """

    highest: Floats
    floors: Floats


def _promising_lanes(scores: Floats, count: int) -> _Lanes:
    """Return where to look for the best `count` items in each row of `scores`.

    If `count` lanes reach some score, then so do `count` items, and no lower one is listed.
    """
    row_count, item_count = scores.shape
    lane_count = min(max(_LANES_PER_PLACE * count, _FEWEST_LANES), item_count)
    highest = np.full((row_count, lane_count), -np.inf, np.float32)
    _raise_to_highest(scores, highest)
    if count > lane_count:
        return _Lanes(highest, np.full(row_count, -np.inf, np.float32))
    return _Lanes(highest, np.partition(highest, -count)[:, -count].copy())


@kernel
def _raise_to_highest(scores: Floats, highest: Floats) -> None:
    """Raise each cell of `highest`, which is rows × lanes, to the highest score in its lane."""
    for row in range(len(scores)):
        lanes = highest[row]
        for first in range(0, scores.shape[1], len(lanes)):
            run = scores[row, first : first + len(lanes)]
            for lane in range(len(run)):
                lanes[lane] = run[lane] if run[lane] > lanes[lane] else lanes[lane]


def hide(scores: Floats, seen: Rows) -> None:
    """Set the scores of each row's `seen` items to NaN, which no comparison selects or counts.

    Both `scores` and `seen` are users × items.
    """
    scores[seen.row_indices, seen.columns] = np.nan


@subroutine
def place_among(
    score: float, popularity: int, scores: Floats, popularities: Ints
) -> tuple[int, int, int]:
    """Return the place of an item with this score and popularity among some rivals.

    That is three counts: the rivals that come before it, those that tie with it, and all rivals.
    A rival whose score is NaN is hidden, and counts nowhere.
    """
    if score != score:  # It is NaN, so the model does not rank this item at all.
        return UNRANKED, 0, UNRANKED
    # Sums that are as narrow as the scores suit the vector instructions.
    above = equal = visible = np.int32(0)
    for rival in range(len(scores)):
        above = np.int32(above + (scores[rival] > score))
        equal = np.int32(equal + (scores[rival] == score))
        visible = np.int32(visible + (scores[rival] == scores[rival]))
    more_rated = tied = 0
    if equal:
        for rival in range(len(scores)):
            more_rated += (scores[rival] == score) & (popularities[rival] > popularity)
            tied += (scores[rival] == score) & (popularities[rival] == popularity)
    return int(above) + more_rated, tied, int(visible)


@subroutine
def _tie_breaker(popularity: int, item_hash: np.uint64, seed: np.uint64) -> np.int64:
    """Return a number that orders items of equal score: their popularity above 32 random bits."""
    bits = (item_hash + seed) * np.uint64(_FIRST_MIXER)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(_SECOND_MIXER)
    return (np.int64(popularity) << 32) | np.int64(bits >> np.uint64(32))


@subroutine
def _insert(
    score: float,
    breaker: np.int64,
    item: int,
    place: int,
    top_scores: Floats,
    top_breakers: Ints,
    top_items: Ints,
) -> None:
    """Insert an item into a list that is sorted by score and tie breaker, at `place` or above.

    The three arrays hold that list. What was at `place` is overwritten.
    """
    while place > 0 and (
        top_scores[place - 1] < score
        or (top_scores[place - 1] == score and top_breakers[place - 1] < breaker)
    ):
        top_scores[place] = top_scores[place - 1]
        top_breakers[place] = top_breakers[place - 1]
        top_items[place] = top_items[place - 1]
        place -= 1
    top_scores[place] = score
    top_breakers[place] = breaker
    top_items[place] = item


@kernel
def _top_items(
    scores: Floats,
    lanes: _Lanes,
    popularity: Ints,
    item_hashes: Ints,
    seeds: Ints,
    top_scores: Floats,
    top_breakers: Ints,
    top: Ints,
) -> None:
    """Fill each row of `top` with the best items of that row of `scores`, by insertion sort.

    `seeds` has a seed for each row. `top_scores` and `top_breakers` are scratch arrays, which hold
    the scores and the tie breakers of the row's best items so far. `scores` is users × items, and
    `top` is users × places in the list.
    """
    count = len(top_scores)
    lane_count = lanes.highest.shape[1]
    for row in range(len(scores)):
        lowest = top_scores[-1] = lanes.floors[row]
        top_breakers[-1] = -1
        inserted = 0
        for lane in range(lane_count):
            if lanes.highest[row, lane] < lowest:
                continue
            for item in range(lane, scores.shape[1], lane_count):
                score = scores[row, item]
                if not score >= lowest:  # This also passes over NaN.
                    continue
                # Popularity settles most ties, which spares them the draw.
                if score == lowest and popularity[item] < top_breakers[-1] >> 32:
                    continue
                breaker = _tie_breaker(popularity[item], item_hashes[item], seeds[row])
                if score == lowest and breaker <= top_breakers[-1]:
                    continue
                place = min(inserted, count - 1)
                _insert(score, breaker, item, place, top_scores, top_breakers, top[row])
                lowest = top_scores[-1]
                inserted += 1
