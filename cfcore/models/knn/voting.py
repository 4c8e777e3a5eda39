"""The kernels that turn neighbors into scores.

A *row* is what has neighbors (a user in `user_knn`, the target item in `item_knn`), and a *column* is
the other axis. There are two ways in: all columns of a row at once, or chosen pairs.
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


class VoteSettings(NamedTuple):
    """How votes become a score.

    reach       how many of a row's neighbors may vote at all
    k           how many of those vote on one column
    equal       whether each counts the same, up to its sign
    divided     whether the sum is divided by the total weight
    min_voters  how many must vote
    fallback    what is added to the offset when fewer do
    """

    reach: int
    k: int
    min_voters: int
    equal: bool
    divided: bool
    fallback: float

    @property
    def is_plain_sum(self) -> bool:
        """Whether a few fixed neighbors just add up their votes."""
        return self.reach <= 1000 and not self.divided and self.min_voters == 1


class Centering(NamedTuple):
    """offset(row, column) = row_offsets[row] + column_offsets[column]; `units` are per row."""

    row_offsets: Floats
    units: Floats
    column_offsets: Floats


class ColumnGroup(NamedTuple):
    """Columns with about as many raters each. `deviations` is possible voters × these columns."""

    columns: Ints
    deviations: Rows


def group_columns(by_column: Rows, k: int) -> list[ColumnGroup]:
    """Group columns by their number of raters.

    A walk down a row's neighbors can stop once each column of a group has its k voters. That happens
    early for the popular columns, as long as no rare column is among them.
    """
    tiers = np.log(np.maximum(by_column.lengths / k, 1)) // np.log(3)
    groups = (np.flatnonzero(tiers == tier) for tier in np.unique(tiers))
    return [ColumnGroup(columns, by_column.take(columns).transposed()) for columns in groups]


@subroutine
def _result(rule: VoteSettings, voters: float, total: float, weight: float, unit: float) -> float:
    if voters < rule.min_voters:
        return rule.fallback
    return unit * (total / weight if rule.divided else total)


@subroutine
def _counted(rule: VoteSettings, key: np.uint64) -> float:
    """The weight of a neighbor's vote."""
    weight = weight_of(key)
    return (1.0 if weight > 0 else -1.0) if rule.equal else weight


def vote_on_all(
    lists: NeighborLists,
    first_row: int,
    groups: list[ColumnGroup],
    rule: VoteSettings,
    centering: Centering,
) -> Floats:
    """Rows × columns, by walking down each row's neighbors, best first: the first k raters of a column vote."""
    scores = np.empty((len(lists.starts) - 1, len(centering.column_offsets)), np.float32)
    for group in groups:
        checkpoint()
        width = len(group.columns)
        _walk(
            lists, first_row, group, rule, centering, np.empty(width), np.empty(2 * width), scores
        )
    return scores


@kernel
def _walk(
    lists: NeighborLists,
    first_row: int,
    group: ColumnGroup,
    rule: VoteSettings,
    centering: Centering,
    seats: Floats,
    sums: Floats,
    scores: Floats,
) -> None:
    """For each column, `seats` has how many more may vote, and `sums` the sum of the votes and of their weights."""
    starts, columns, deviations, width = group.deviations
    for at in range(len(lists.starts) - 1):
        for slot in range(width):
            seats[slot], sums[2 * slot], sums[2 * slot + 1] = rule.k, 0, 0
        keys, filled = lists.keys[lists.starts[at] : lists.starts[at + 1]][: rule.reach], 0
        for place in range(len(keys)):
            # Neighbors come in no order of their ids, so the processor cannot guess whose ratings are next.
            ahead = starts[owner_of(keys[min(place + 3, len(keys) - 1)])]
            prefetch(columns, ahead)
            prefetch(deviations, ahead)
            neighbor, weight = owner_of(keys[place]), _counted(rule, keys[place])
            for p in range(np.uint64(starts[neighbor]), np.uint64(starts[neighbor + np.uint64(1)])):
                # A full column gets 0 added, since a branch here would often be mispredicted.
                column, left = columns[p], seats[columns[p]]
                taken = left if left < 1 else 1.0
                seats[column] = left - taken
                add_at(sums, 2 * column, (taken * weight * deviations[p], taken * abs(weight)))
            while filled < width and seats[filled] == 0:
                filled += 1
            if filled == width:
                break
        row = first_row + at
        for slot in range(width):
            voted = _result(
                rule, rule.k - seats[slot], sums[2 * slot], sums[2 * slot + 1], centering.units[row]
            )
            column = group.columns[slot]
            scores[at, column] = (
                centering.row_offsets[row] + centering.column_offsets[column] + voted
            )


def vote_on_pairs(
    neighbors_of: Callable[[Ints], NeighborLists],
    wanted: Rows,
    by_column: Rows,
    rule: VoteSettings,
    centering: Centering,
) -> Floats:
    """The score of each entry of `wanted`, by choosing the best k among its column's raters.

    `neighbors_of` gives the neighbors of some rows that are within the rule's reach, in any order.
    """
    rows, width, scores = (
        np.flatnonzero(wanted.lengths),
        by_column.width,
        np.empty(len(wanted.columns), np.float32),
    )

    def vote(first: int, last: int) -> None:
        block, scratch = (
            rows[first:last],
            (np.zeros(width, np.float32), np.empty(width + 1, np.uint64)),
        )
        _choose_voters(
            neighbors_of(block), block, wanted, by_column, rule, centering, *scratch, scores
        )

    in_blocks(vote, len(rows), min(len(rows) // 16, 32), "Scoring")
    return scores


@kernel
def _choose_voters(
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
    """`weights` has a row's weight for each neighbor and else 0, and `ballots` the keys of a column's raters."""
    for place in range(len(rows)):
        row, keys = rows[place], lists.keys[lists.starts[place] : lists.starts[place + 1]]
        for at in range(len(keys)):
            weights[owner_of(keys[at])] = weight_of(keys[at])
        for entry in range(wanted.starts[row], wanted.starts[row + 1]):
            column = wanted.columns[entry]
            raters = np.uint64(0)
            for p in range(
                np.uint64(by_column.starts[column]), np.uint64(by_column.starts[column + 1])
            ):
                # Entries lie in id order, so their places break ties as the ids would.
                ballots[raters] = pack(np.float64(weights[by_column.columns[p]]), p)
                raters += np.uint64(weights[by_column.columns[p]] != 0)
            voters = select_best(ballots, np.int64(raters), rule.k)  # type: ignore[arg-type]
            total = total_weight = 0.0
            for at in range(voters):
                weight = _counted(rule, ballots[at])
                total += weight * by_column.values[owner_of(ballots[at])]
                total_weight += abs(weight)
            voted = _result(rule, voters, total, total_weight, centering.units[row])
            scores[entry] = centering.row_offsets[row] + centering.column_offsets[column] + voted
        for at in range(len(keys)):
            weights[owner_of(keys[at])] = 0
