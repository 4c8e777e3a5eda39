"""Where a model fails, in sentences, and one user's test in full."""

from collections.abc import Sequence
from dataclasses import dataclass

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


def ways_to_slice(setup: Setup) -> dict[str, Slicing]:
    return slicings(setup.study, setup.loaded.words)


def weak_spots(setup: Setup, standings: Standings, result: Result) -> list[str]:
    """The share of the users without a hit, and the slices in which the figure falls furthest below the whole."""
    words, metric, n, sentences = setup.loaded.words, standings.sliced_metric, standings.n, []
    if (hit_rate := METRICS["hit_rate"].value(result, "all", n)) is not None:
        sentences.append(
            f"{1 - hit_rate:.0%} of the tested {words.user}s get no hit at all in their top {n}."
        )
    overall, weakest = metric.value(result, "all", n) or 0, []
    for slicing in ways_to_slice(setup).values() if overall else []:
        figures = [
            (
                float(np.mean(metric.by_run(result, inside), axis=0)[n - 1]),
                slicing.prefix + label,
                users,
            )
            for label, inside in slicing.slices().items()
            if (users := len(np.unique(setup.study.cases.users[inside]))) >= MIN_USERS
        ]
        weakest += sorted(figures)[:1]
    return sentences + [
        f"{label}. {capitalized(metric.label(n))} is {value:.3f} there ({plural(users, words.user)}), "
        f"against {overall:.3f} overall."
        for value, label, users in sorted(weakest)[:3]
        if value < 0.8 * overall
    ]


@dataclass(frozen=True)
class UsersTest:
    """One user in one fold, by item position: their training `history`, their `cases`, and each result's list."""

    history: "pd.Series[float]"
    cases: Ints
    lists: list[Ints]


def users_test(results: Sequence[Result], user: int, inside: Ints, n: int) -> UsersTest:
    """In the fold of the user's first case among those `inside`."""
    study, cases = results[0].study, results[0].study.cases
    first = inside[cases.users[inside] == user][0]
    number = cases.lists[first]
    rated, ratings = study.folds[cases.folds[first]].train.by_user.row(user)
    lists = [result.ranks.lists[number, :n] for result in results]
    return UsersTest(
        pd.Series(ratings, rated),
        cases.items[cases.lists == number],
        [each[each >= 0] for each in lists],
    )
