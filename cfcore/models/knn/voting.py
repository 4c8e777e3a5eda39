"""The kernels that turn neighbors into scores.

A *row* is what has neighbors (a user in `user_knn`, the target item in `item_knn`), and a *column*
is the other axis. There are two ways in: all columns of a row at once, or chosen pairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cfcore.models.knn.keys import owner_of, pack, select_best, weight_of
from cfcore.models.knn.weighing import NeighborLists
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.simd import add_at, prefetch
from cfcore.runtime.threads import in_blocks

_MOST_REACH_OF_PLAIN_SUM = 1000  # The most neighbors per row that are kept as a sparse matrix.
# Above k, a group's columns differ in their number of raters by up to this factor.
_GROUP_RATIO = 3
_PREFETCH_DISTANCE = 3  # How many neighbors ahead the processor is told which ratings are next.
_FEWEST_BLOCKS = 16  # The rows are cut into at least this many blocks for the threads to share.
_MOST_ROWS_IN_A_BLOCK = 32


class VoteSettings(NamedTuple):
    """How the votes of a row's neighbors become a score.

    Attributes:
        reach: How many of the nearest neighbors may vote at all.
        k: How many of those vote on one column. They are the nearest that have a rating for it.
        min_voters: How many must vote.
        equal: Whether each vote has a weight of 1 or −1, in place of the neighbor's own.
        divided: Whether the sum of the votes is divided by that of their absolute weights.
        fallback: What is added to the offset where too few vote.
    """

    reach: int
    k: int
    min_voters: int
    equal: bool
    divided: bool
    fallback: float

    @property
    def is_plain_sum(self) -> bool:
        """Whether a few fixed neighbors just add up their votes, as a sparse product does."""
        return self.reach <= _MOST_REACH_OF_PLAIN_SUM and not self.divided and self.min_voters == 1

    def adds_up_all(self, count: int) -> bool:
        """Return whether all of `count` possible neighbors vote, and their votes just add up."""
        return min(self.reach, self.k) >= count and not self.divided and self.min_voters == 1


class Centering(NamedTuple):
    """What puts a vote back on the rating scale: row offset + column offset + unit × vote.

    Attributes:
        row_offsets: Each row's part of the offset.
        units: Each row's unit.
        column_offsets: Each column's part of the offset.
    """

    row_offsets: Floats
    units: Floats
    column_offsets: Floats


class ColumnGroup(NamedTuple):
    """Columns that have about as many raters each.

    Attributes:
        columns: Their positions.
        deviations: The centered ratings, as possible voters × these columns.
    """

    columns: Ints
    deviations: Rows


def group_columns(by_column: Rows, k: int) -> list[ColumnGroup]:
    """Group the columns by their number of raters. `by_column` is columns × raters.

    A walk down a row's neighbors can stop once each column of a group has its k voters. That
    happens early for the popular columns, as long as no rare column is among them. In user kNN the
    columns are items and the raters users. In item kNN it is the reverse.
    """
    tiers = np.log(np.maximum(by_column.lengths / k, 1)) // np.log(_GROUP_RATIO)
    groups = []
    for tier in np.unique(tiers):
        columns = np.flatnonzero(tiers == tier)
        groups.append(ColumnGroup(columns, by_column.take(columns).transposed()))
    return groups


@subroutine
def _combined_vote(
    rule: VoteSettings, voters: float, total: float, total_weight: float, unit: float
) -> float:
    """Return what the votes add to the offset, or the rule's fallback if there are too few voters.

    `total` is the sum of weight × deviation, and `total_weight` that of the absolute weights.
    """
    if voters < rule.min_voters:
        return rule.fallback
    return unit * (total / total_weight if rule.divided else total)


@subroutine
def _vote_weight(rule: VoteSettings, key: np.uint64) -> float:
    """Return the weight in a neighbor's key, or just its sign if all votes count equally."""
    weight = weight_of(key)
    if rule.equal:
        return 1.0 if weight > 0 else -1.0
    return weight


def vote_on_all(
    lists: NeighborLists,
    first_row: int,
    groups: list[ColumnGroup],
    rule: VoteSettings,
    centering: Centering,
) -> Floats:
    """Return the scores of some consecutive rows for all columns, as rows × columns.

    `lists` has the rows' neighbors, best first. `first_row` is where they start in `centering`. In
    user kNN the rows are users and the columns items. In item kNN it is the reverse.
    """
    row_count = len(lists.starts) - 1
    scores = np.empty((row_count, len(centering.column_offsets)), np.float32)
    for group in groups:
        checkpoint()
        seats = np.empty(len(group.columns))
        sums = np.empty(2 * len(group.columns))
        _vote_on_group(lists, first_row, group, rule, centering, seats, sums, scores)
    return scores


@kernel
def _vote_on_group(
    lists: NeighborLists,
    first_row: int,
    group: ColumnGroup,
    rule: VoteSettings,
    centering: Centering,
    seats: Floats,
    sums: Floats,
    scores: Floats,
) -> None:
    """Fill a group's columns of `scores`, which has a row for each of `lists`, by a neighbor vote.

    It walks down each row's neighbors, best first, and the first k raters of a column vote on it.
    `first_row` is the first list's index in `centering`. The rest is scratch space: for each column
    of the group, `seats` has how many more may vote, and `sums` has two numbers, the sum of weight
    × deviation and that of the absolute weights. In user kNN the rows are users and the columns
    items. In item kNN it is the reverse.
    """
    starts, columns, deviations, width = group.deviations
    for list_index in range(len(lists.starts) - 1):
        for slot in range(width):
            seats[slot] = rule.k
            sums[2 * slot] = sums[2 * slot + 1] = 0
        keys = lists.keys[lists.starts[list_index] : lists.starts[list_index + 1]][: rule.reach]
        full_count = 0  # This many columns, from the first on, have all their voters.
        for rank in range(len(keys)):
            # Neighbors are not in the order of their ids, so the processor cannot guess the next.
            upcoming = starts[owner_of(keys[min(rank + _PREFETCH_DISTANCE, len(keys) - 1)])]
            prefetch(columns, upcoming)
            prefetch(deviations, upcoming)
            neighbor = owner_of(keys[rank])
            weight = _vote_weight(rule, keys[rank])
            end = np.uint64(starts[neighbor + np.uint64(1)])
            for rating in range(np.uint64(starts[neighbor]), end):
                # A full column gets 0 added, since a branch here would often be mispredicted.
                column = columns[rating]
                free_seats = seats[column]
                taken = free_seats if free_seats < 1 else 1.0
                seats[column] = free_seats - taken
                add_at(sums, 2 * column, (taken * weight * deviations[rating], taken * abs(weight)))
            while full_count < width and seats[full_count] == 0:
                full_count += 1
            if full_count == width:
                break
        row = first_row + list_index
        for slot in range(width):
            voters = rule.k - seats[slot]
            unit = centering.units[row]
            vote = _combined_vote(rule, voters, sums[2 * slot], sums[2 * slot + 1], unit)
            column = group.columns[slot]
            offset = centering.row_offsets[row] + centering.column_offsets[column]
            scores[list_index, column] = offset + vote


def vote_on_pairs(
    neighbors_of: Callable[[Ints], NeighborLists],
    wanted: Rows,
    by_column: Rows,
    rule: VoteSettings,
    centering: Centering,
) -> Floats:
    """Return a score for each entry of `wanted`, from the k nearest among its column's raters.

    In user kNN the rows are users and the columns items. In item kNN it is the reverse.

    Args:
        neighbors_of: Gives some rows' neighbors that are within the rule's reach, in any order.
        wanted: The pairs to score, as rows × columns.
        by_column: The centered ratings, as columns × possible voters.
        rule: How the votes are combined.
        centering: What puts a vote back on the rating scale.
    """
    rows = np.flatnonzero(wanted.lengths)
    scores = np.empty(len(wanted.columns), np.float32)

    def vote_on_block(first: int, last: int) -> None:
        block = rows[first:last]
        weights = np.zeros(by_column.width, np.float32)
        ballots = np.empty(by_column.width + 1, np.uint64)
        lists = neighbors_of(block)
        _vote_on_entries(lists, block, wanted, by_column, rule, centering, weights, ballots, scores)

    block_size = min(len(rows) // _FEWEST_BLOCKS, _MOST_ROWS_IN_A_BLOCK)
    in_blocks(vote_on_block, len(rows), block_size, "Scoring")
    return scores


@kernel
def _vote_on_entries(
    lists: NeighborLists,
    rows: Ints,
    wanted: Rows,
    by_column: Rows,
    rule: VoteSettings,
    centering: Centering,
    weights: Floats,
    ballots: Ints,
    scores: Floats,
) -> None:
    """Fill `scores`, which has a place for each entry of `wanted`, for the entries of some `rows`.

    `lists` has those rows' neighbors, and `by_column` the centered ratings as columns × raters. The
    k nearest neighbors among a column's raters vote on it. The rest is scratch space with a place
    for each rater: `weights` has the current row's weight for them, and is 0 before and after, and
    `ballots` has the keys of those who could vote on the current column. In user kNN the rows are
    users and the columns items. In item kNN it is the reverse.
    """
    for list_index in range(len(rows)):
        row = rows[list_index]
        keys = lists.keys[lists.starts[list_index] : lists.starts[list_index + 1]]
        for index in range(len(keys)):
            weights[owner_of(keys[index])] = weight_of(keys[index])
        for entry in range(wanted.starts[row], wanted.starts[row + 1]):
            column = wanted.columns[entry]
            ballot_count = np.uint64(0)
            end = np.uint64(by_column.starts[column + 1])
            for rating in range(np.uint64(by_column.starts[column]), end):
                # A ballot's owner is the rating's index, which breaks ties as the rater's id would.
                rater_weight = weights[by_column.columns[rating]]
                ballots[ballot_count] = pack(np.float64(rater_weight), rating)
                ballot_count += np.uint64(rater_weight != 0)
            voters = select_best(ballots, np.int64(ballot_count), rule.k)  # type: ignore[arg-type]
            total = total_weight = 0.0
            for index in range(voters):
                weight = _vote_weight(rule, ballots[index])
                total += weight * by_column.values[owner_of(ballots[index])]
                total_weight += abs(weight)
            vote = _combined_vote(rule, voters, total, total_weight, centering.units[row])
            scores[entry] = centering.row_offsets[row] + centering.column_offsets[column] + vote
        for index in range(len(keys)):
            weights[owner_of(keys[index])] = 0
