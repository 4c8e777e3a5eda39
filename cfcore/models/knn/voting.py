"""The kernels that turn neighbors into scores.

A *row* is what has neighbors (a user in `user_knn`, the target item in `item_knn`), and a *column* is
the other axis. There are two ways in: all columns of a row at once, or chosen pairs.
"""

from typing import NamedTuple

import numpy as np

from cfcore.models.knn.keys import owner_of, pack, select_best, weight_of
from cfcore.models.knn.weighing import NeighborLists, NeighborSearch, new_scratch, weigh
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.kernels import kernel


class VotingRule(NamedTuple):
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


@kernel
def _result(rule: VotingRule, voters: int, total: float, weight: float, unit: float) -> float:
    if voters < rule.min_voters:
        return rule.fallback
    return unit * (total / weight if rule.divided else total)


@kernel
def vote_on_group(
    lists: NeighborLists, first_row: int, group: ColumnGroup, rule: VotingRule, centering: Centering, scores: Floats
) -> None:
    """Fill scores[row, column] by walking down each row's neighbors: the first k raters of a column vote."""
    starts, columns, deviations, width = group.deviations
    voters, totals, weights = np.zeros(width, np.int32), np.zeros(width), np.zeros(width)
    for at in range(len(lists.starts) - 1):
        unfilled = width
        for place in range(lists.starts[at], min(lists.starts[at + 1], lists.starts[at] + rule.reach)):
            neighbor = owner_of(lists.keys[place])
            first, last = np.uint64(starts[neighbor]), np.uint64(starts[neighbor + np.uint64(1)])
            if first == last:
                continue
            weight = np.sign(weight_of(lists.keys[place])) if rule.equal else weight_of(lists.keys[place])
            for p in range(first, last):
                column = columns[p]
                so_far = voters[column]
                if so_far < rule.k:
                    voters[column] = so_far + 1
                    totals[column] += weight * deviations[p]
                    weights[column] += abs(weight)
                    unfilled -= so_far + 1 == rule.k
            if unfilled == 0:
                break
        row = first_row + at
        for slot in range(width):
            column = group.columns[slot]
            voted = _result(rule, voters[slot], totals[slot], weights[slot], centering.units[row])
            scores[row, column] = centering.row_offsets[row] + centering.column_offsets[column] + voted
            voters[slot] = totals[slot] = weights[slot] = 0


@kernel
def vote_on_pairs(
    search: NeighborSearch,
    profiles: Rows,
    sizes: Floats,
    selves: Ints,
    first_row: int,
    last_row: int,
    wanted: Rows,
    by_column: Rows,
    rule: VotingRule,
    centering: Centering,
    scores: Floats,
) -> None:
    """Fill the score of each entry of `wanted`, by choosing the best k among its column's raters."""
    scratch = new_scratch(search)
    weights = np.zeros(search.by_entry.width, np.float32)
    ballots = np.empty(search.by_entry.width + 1, np.uint64)
    for row in range(first_row, last_row):
        if wanted.starts[row] == wanted.starts[row + 1]:
            continue
        count = select_best(scratch.keys, weigh(search, profiles, sizes, row, selves[row], scratch), rule.reach)
        for at in range(count):
            weights[owner_of(scratch.keys[at])] = weight_of(scratch.keys[at])
        for entry in range(wanted.starts[row], wanted.starts[row + 1]):
            column = wanted.columns[entry]
            raters = np.uint64(0)
            for p in range(np.uint64(by_column.starts[column]), np.uint64(by_column.starts[column + 1])):
                # Entries lie in id order, so their places break ties as the ids would.
                ballots[raters] = pack(weights[by_column.columns[p]], p)
                raters += np.uint64(weights[by_column.columns[p]] != 0)
            voters = select_best(ballots, np.int64(raters), rule.k)  # type: ignore[arg-type]
            total = total_weight = 0.0
            for at in range(voters):
                weight = np.sign(weight_of(ballots[at])) if rule.equal else weight_of(ballots[at])
                total += weight * by_column.values[owner_of(ballots[at])]
                total_weight += abs(weight)
            voted = _result(rule, voters, total, total_weight, centering.units[row])
            scores[entry] = centering.row_offsets[row] + centering.column_offsets[column] + voted
        for at in range(count):
            weights[owner_of(scratch.keys[at])] = 0
