"""Where a model fails, in sentences, and one user's test in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.slices import Slicing, slicings
from cfcore.evaluation.study import Result
from cfcore.evaluation.verdicts import Standings
from cfcore.runtime.arrays import Ints
from cfcore.text import capitalized, plural
from cfcore.workflows.setup import Setup

# A group is a weak spot if its figure is below this share of the overall figure.
_WEAK_SHARE = 0.8
_MOST_WEAK_SPOTS = 3


def ways_to_slice(setup: Setup) -> dict[str, Slicing]:
    """Return {name: a way to group a test's held-out items}, with names such as "activity"."""
    return slicings(setup.study, setup.loaded.words)


class _GroupFigure(NamedTuple):
    """A model's figure on one group of cases, with the group's label and its number of users."""

    value: float
    label: str
    users: int


def weak_spots(setup: Setup, standings: Standings, result: Result) -> list[str]:
    """Return sentences on where one model does badly.

    The first gives the share of the users without a hit. The others name the groups in which the
    model's figure falls furthest below its overall figure, at most one for each way to slice.
    """
    words = setup.loaded.words
    metric = standings.sliced_metric
    n = standings.n
    sentences = []
    hit_rate = METRICS["hit_rate"].value(result, "all", n)
    if hit_rate is not None:
        sentences.append(
            f"{1 - hit_rate:.0%} of the tested {words.user}s get no hit at all in their top {n}."
        )
    overall = metric.value(result, "all", n)
    if not overall:
        return sentences

    weakest_groups = []
    for slicing in ways_to_slice(setup).values():
        if figures := _group_figures(slicing, standings, result):
            weakest_groups.append(min(figures))
    for group in sorted(weakest_groups)[:_MOST_WEAK_SPOTS]:
        if group.value < _WEAK_SHARE * overall:
            sentences.append(
                f"{group.label}. {capitalized(metric.label(n))} is {group.value:.3f} there "
                f"({plural(group.users, words.user)}), against {overall:.3f} overall."
            )
    return sentences


def _group_figures(slicing: Slicing, standings: Standings, result: Result) -> list[_GroupFigure]:
    """Return a result's figure in each of a slicing's groups that has enough users to judge."""
    figures = []
    for label, is_in_group in slicing.slices().items():
        users = len(np.unique(standings.study.cases.users[is_in_group]))
        if users >= MIN_USERS:
            curve = np.mean(standings.sliced_metric.by_run(result, is_in_group), axis=0)
            value = float(curve[standings.n - 1])
            figures.append(_GroupFigure(value, slicing.prefix + label, users))
    return figures


@dataclass(frozen=True)
class UsersTest:
    """How one user was tested in one fold. Items are given by their positions.

    Attributes:
        history: The user's training ratings, indexed by item.
        cases: The held-out items that the models should have listed.
        lists: For each model, the items that it listed, best first.
    """

    history: "pd.Series[float]"
    cases: Ints
    lists: list[Ints]


def users_test(results: Sequence[Result], user: int, group_cases: Ints, n: int) -> UsersTest:
    """Return one user's history, held-out items and top `n` from each of the results.

    A user may be tested in several folds. This takes the fold of the user's first case among
    `group_cases`, which are indices into `study.cases`, the held-out pairs of a user and an item.
    """
    study = results[0].study
    cases = study.cases
    first_case = group_cases[cases.users[group_cases] == user][0]
    list_index = cases.lists[first_case]
    fold = study.folds[cases.folds[first_case]]
    rated, ratings = fold.train.by_user.row(user)
    # A list with fewer than n items is padded with negative numbers.
    padded_lists = [result.ranks.lists[list_index, :n] for result in results]
    return UsersTest(
        history=pd.Series(ratings, rated),
        cases=cases.items[cases.lists == list_index],
        lists=[items[items >= 0] for items in padded_lists],
    )
