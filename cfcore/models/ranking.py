"""The one order of items that lists, exports and every metric follow.

Higher scores come first. Of equal scores the more-rated item does, and a seeded draw for each user settles the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from cfcore.models.base import SMALLER_DATA, Model, Queries
from cfcore.models.simple import UserCounts, popular_items
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.memory import reserved
from cfcore.runtime.threads import THREADS, in_blocks

T = TypeVar("T")

UNRANKED = 10**6  # A place beyond the end of any list.


@dataclass(frozen=True)
class Ranker:
    """Orders items by a model's scores.

    With `repeats`, the items of the history stay in. With `in_time`, a query without a history gets
    what is popular now, and otherwise what has been popular at any time.
    """

    model: Model
    repeats: bool = False
    seed: int = 0
    in_time: bool = False

    @property
    def fallback(self) -> UserCounts:
        """The model that scores the queries which `model` has nothing to say about."""
        return popular_items(self.model.data, recent=self.in_time)

    def scores(self, queries: Queries) -> Floats:
        """Queries × items, with NaN for the items that cannot be listed."""
        scores = self.model.scores(queries)
        falls_back = self.model.lacks_scores(queries)
        if falls_back.any():
            scores[falls_back] = self.fallback.values
        if not self.repeats:
            hide(scores, queries.history)
        if queries.hidden is not None:
            hide(scores, queries.hidden)
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """The same scores for the entries of `wanted` alone, which has a row of items for each query."""
        scores = self.model.pair_scores(queries, wanted)
        falls_back = self.model.lacks_scores(queries)[wanted.row_indices]
        scores[falls_back] = self.fallback.values[wanted.columns[falls_back]]
        return scores

    def top(self, queries: Queries, scores: Floats, count: int) -> Ints:
        """Queries × `count` item positions, best first, padded with -1."""
        data = self.model.data
        # Draws follow the ids, so they are the same wherever a user and an item meet. A visitor borrows a user's.
        seeds = data.users.hashes.take(queries.users, mode="clip") * np.uint64(2 * self.seed + 1)
        top, best = np.full((len(scores), count), -1, np.int32), np.empty(count, np.float32)
        _top_items(
            scores, data.popularity, data.items.hashes, seeds, best, np.empty(count, np.int64), top
        )
        return top

    def lists(
        self, queries: Queries, count: int, allowed: Bools | None = None
    ) -> tuple[Ints, Floats]:
        """Queries × `count` positions of the best `allowed` items, padded with -1, and their scores."""

        def of_block(first: int, last: int) -> tuple[Ints, Floats]:
            block = queries.between(first, last)
            scores = self.scores(block)
            if allowed is not None:
                scores[:, ~allowed] = np.nan
            top = self.top(block, scores, min(count, scores.shape[1]))
            return top, np.take_along_axis(scores, top, axis=1)

        items, scores = zip(*self.in_blocks(of_block, len(queries), "Recommending"), strict=True)
        return np.concatenate(items), np.concatenate(scores)

    def in_blocks(self, work: Callable[[int, int], T], count: int, stage: str) -> list[T]:
        """Run `work` on `count` queries, with memory for a few arrays of scores on each core."""
        self.model.prepare()
        at_once = min(count, THREADS * self.model.block_size)
        with reserved(12 * at_once * len(self.model.data.items), "Ranking", f"{SMALLER_DATA}."):
            return in_blocks(work, count, self.model.block_size, stage)


def hide(scores: Floats, seen: Rows) -> None:
    """Mark each row's seen items with NaN, which no comparison selects or counts."""
    scores[seen.row_indices, seen.columns] = np.nan


@subroutine
def place_among(
    score: float, popularity: int, scores: Floats, popularities: Ints
) -> tuple[int, int, int]:
    """Of the items with these `scores`: how many come before an item, how many tie with it, and how many there are."""
    if score != score:  # The model does not rank this item at all.
        return UNRANKED, 0, UNRANKED
    above = equal = count = np.int32(
        0
    )  # Sums as narrow as the scores suit the vector instructions.
    for at in range(len(scores)):
        above = np.int32(above + (scores[at] > score))
        equal = np.int32(equal + (scores[at] == score))
        count = np.int32(
            count + (scores[at] == scores[at])
        )  # Hidden items are NaN, which equals nothing.
    more_rated = tied = 0
    for at in range(len(scores) if equal else 0):
        more_rated += (scores[at] == score) & (popularities[at] > popularity)
        tied += (scores[at] == score) & (popularities[at] == popularity)
    return int(above) + more_rated, tied, int(count)


@subroutine
def _tie_breaker(popularity: int, item_hash: np.uint64, seed: np.uint64) -> np.int64:
    """Popularity in the high bits, above 32 random ones."""
    bits = (item_hash + seed) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64(popularity) << 32 | np.int64(bits >> np.uint64(32))


@kernel
def _top_items(
    scores: Floats,
    popularity: Ints,
    item_hashes: Ints,
    seeds: Ints,
    best: Floats,
    breakers: Ints,
    top: Ints,
) -> None:
    """`best` and `breakers` take the scores and the tie breakers of one row's `top`."""
    count = len(best)
    for row in range(len(scores)):
        best[-1], breakers[-1] = -np.inf, -1
        lowest, filled = best[-1], 0
        for item in range(scores.shape[1]):
            score = scores[row, item]
            if not score >= lowest or (score == lowest and popularity[item] < breakers[-1] >> 32):
                continue
            breaker = _tie_breaker(popularity[item], item_hashes[item], seeds[row])
            if score == lowest and breaker <= breakers[-1]:
                continue
            at = min(filled, count - 1)
            while at > 0 and (
                best[at - 1] < score or (best[at - 1] == score and breakers[at - 1] < breaker)
            ):
                best[at], breakers[at], top[row, at] = (
                    best[at - 1],
                    breakers[at - 1],
                    top[row, at - 1],
                )
                at -= 1
            best[at], breakers[at], top[row, at] = score, breaker, item
            lowest, filled = best[-1], filled + 1
