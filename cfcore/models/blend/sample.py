"""The sample that a blend's weights are learned from: some items for each of some validation users.

A user's *candidates* are their held-out liked items, each member's top items, and some random
others, each of which stands for its share of the rest of the catalogue.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfcore.models.blend.scorers import block_size
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.threads import in_blocks

LIST_LENGTH = 10  # The N of the nDCG by which the members and their blend are compared.
_TOP_ITEMS = 40  # This many items from the top of each member's list are candidates.
_RANDOM_ITEMS = 100  # The random candidates of a user come from this many draws.


class Sample(NamedTuple):
    """The candidates of some users, user after user.

    Attributes:
        lengths: Each user's number of candidates.
        scores: Candidates × members, with each member's score.
        is_liked: Whether each candidate is a held-out liked item.
        shares: How many items each candidate stands for.
        ndcgs: Users × members, with the nDCG of each member's own list.
    """

    lengths: Ints
    scores: Floats
    is_liked: Bools
    shares: Floats
    ndcgs: Floats

    def first_users(self, count: int) -> "Sample":
        """Return the sample of only the first `count` users."""
        end = int(self.lengths[:count].sum())
        per_candidate = self.scores[:end], self.is_liked[:end], self.shares[:end]
        return Sample(self.lengths[:count], *per_candidate, self.ndcgs[:count])


def draw_sample(rankers: Sequence[Ranker], users: Ints, liked: Rows) -> Sample:
    """Score the candidates of some users with every member.

    Args:
        rankers: A ranker for each member, all fitted on the same data.
        users: The positions of the users, each of whom has a history and a held-out liked item.
        liked: Users × items, with the held-out liked items of all the data's users.
    """
    data = rankers[0].data

    def sample_block(first: int, last: int) -> Sample:
        block = users[first:last]
        random = np.random.default_rng(first)
        return _sample_of(rankers, Queries.of_users(data, block), liked.take(block), random)

    for ranker in rankers:
        ranker.scorer.prepare()
    blocks = in_blocks(sample_block, len(users), block_size(data), "Scoring validation users")
    return Sample(*map(np.concatenate, zip(*blocks, strict=True)))


def _sample_of(
    rankers: Sequence[Ranker], queries: Queries, liked: Rows, random: np.random.Generator
) -> Sample:
    """Return the sample for one block of queries. `liked` has a row for each of them."""
    all_scores = [ranker.scores(queries) for ranker in rankers]
    is_liked = _as_mask(liked)
    rows = np.arange(len(queries))[:, None]
    shares = is_liked.astype(np.float32)
    ndcgs = []
    for ranker, scores in zip(rankers, all_scores, strict=True):
        top = ranker.top(queries, scores, _TOP_ITEMS)
        is_listed = top >= 0
        shares[np.nonzero(is_listed)[0], top[is_listed]] = 1
        ndcgs.append(ndcg(top, liked))

    # A ranker gives NaN to the items that cannot be listed.
    is_other = (shares == 0) & ~np.isnan(all_scores[0])
    is_drawn = np.zeros_like(is_other)
    is_drawn[rows, random.integers(liked.width, size=(len(queries), _RANDOM_ITEMS))] = True
    is_drawn &= is_other
    drawn_counts = np.count_nonzero(is_drawn, axis=1)
    share_of_each = np.count_nonzero(is_other, axis=1) / np.maximum(drawn_counts, 1)
    shares[is_drawn] = np.repeat(share_of_each, drawn_counts)

    candidates = np.flatnonzero(shares)
    return Sample(
        lengths=np.bincount(candidates // liked.width, minlength=len(queries)),
        scores=np.column_stack([scores.ravel()[candidates] for scores in all_scores]),
        is_liked=is_liked.ravel()[candidates],
        shares=shares.ravel()[candidates],
        ndcgs=np.column_stack(ndcgs),
    )


def _as_mask(rows: Rows) -> Bools:
    """Return a dense array that is true wherever some sparse rows have an entry."""
    mask = np.zeros((rows.height, rows.width), bool)
    mask[rows.row_indices, rows.columns] = True
    return mask


def ndcg(lists: Ints, liked: Rows) -> Floats:
    """Return the nDCG of each list's first places, given a row of liked items for each list.

    `lists` has a row of item positions for each user, padded with -1.
    """
    top = lists[:, :LIST_LENGTH]
    row_offsets = np.arange(len(top)) * liked.width
    liked_codes = row_offsets[liked.row_indices] + liked.columns
    is_hit = np.isin(top + row_offsets[:, None], liked_codes) & (top >= 0)
    discounts = 1 / np.log2(np.arange(top.shape[1]) + 2)
    ideal_gains = np.cumsum(discounts)[np.minimum(liked.lengths, len(discounts)) - 1]
    return np.asarray(is_hit @ discounts / ideal_gains)
