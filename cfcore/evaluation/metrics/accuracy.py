"""Metrics of how well a model finds the held-out items, and how well it predicts ratings.

A case is a held-out item that a user liked, and N is the length of a list.

The formulas for lists all take the same two arrays. `hits` is lists × places, with 1 where the
listed item is a case. `case_counts` is lists × 1, with the number of cases that each list could
have found. A formula returns lists × N, with a column for each length N.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cfcore.evaluation.hits import hit_chances
from cfcore.evaluation.metrics.base import Mean, MetricRows, equally_weighted_rows
from cfcore.evaluation.ranks import Ranks
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached

_ALL_NEGATIVES = 2**31  # No catalogue has more items, so a draw of this many takes them all.


@cached
def _cached_hit_chances(ranks: Ranks, negatives: int, depth: int) -> Floats:
    """Return cases × N: the chance of making the top N = 1..depth among `negatives` drawn items."""
    return hit_chances(ranks.places, negatives, depth)


@dataclass(frozen=True)
class FullRecall(Mean):
    """The share of the held-out items that make the top N among all of their user's unrated items.

    It follows Cremonesi, Koren and Turrin (2010).
    """

    family = "recall"
    by_segment = True

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        """Return a row for each case marked `inside`, with its chance of being a hit at each N."""
        rules = result.study.rules
        negatives = rules.negatives if self.protocol == "sampled" else _ALL_NEGATIVES
        chances = _cached_hit_chances(result.ranks, negatives, rules.max_n)
        case_indices = np.flatnonzero(inside)
        return equally_weighted_rows(result, case_indices, chances.take(case_indices, axis=0))


@dataclass(frozen=True)
class SampledRecall(FullRecall):
    """The share of the held-out items that make the top N among a sample of unrated items."""

    protocol = "sampled"


@dataclass(frozen=True)
class ListAccuracy(Mean):
    """A measure of one list's hits, averaged over the lists that should hold a held-out item.

    Attributes:
        formula: A function of `hits`, which is lists × places with 1 for a hit, and `case_counts`,
            which is lists × 1 with each list's number of held-out items. It returns lists × N.
    """

    formula: Callable[[Floats, Ints], Floats]

    by_segment = True

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        """Return a row for each list that has a case marked `inside`, with its value at each N.

        Only those cases count as hits.
        """
        cases = result.study.cases
        lists = result.ranks.lists[:, : result.study.rules.max_n]
        list_of_case = cases.lists[inside]
        listed_cases, places = np.nonzero(lists[list_of_case] == cases.items[inside, None])
        hits = np.zeros(lists.shape)
        hits[list_of_case[listed_cases], places] = 1
        case_counts = np.bincount(list_of_case, minlength=len(lists))
        tested_lists = np.flatnonzero(case_counts)
        values = self.formula(hits[tested_lists], case_counts[tested_lists, None])
        return equally_weighted_rows(result, cases.first_of_list[tested_lists], values)


def _places(hits: Floats) -> Ints:
    """Return 1, 2, 3, … for the columns of an array of lists × places."""
    return np.arange(1, hits.shape[1] + 1)


def precision(hits: Floats, case_counts: Ints) -> Floats:
    """Return the share of each list's top N that is hits, for every N."""
    return np.asarray(hits.cumsum(axis=1) / _places(hits))


def recall(hits: Floats, case_counts: Ints) -> Floats:
    """Return the share of each list's held-out items that are in its top N, for every N."""
    return np.asarray(hits.cumsum(axis=1) / case_counts)


def ndcg(hits: Floats, case_counts: Ints) -> Floats:
    """Return each list's normalized discounted cumulative gain at every N.

    That is Σ 1 / log₂(place + 1) over the hits, divided by the sum for a list that has all of its
    `case_counts` held-out items at the top (Järvelin and Kekäläinen 2002).
    """
    places = _places(hits)
    gains = 1 / np.log2(places + 1)
    gained = (hits * gains).cumsum(axis=1)
    best_possible = gains.cumsum()[np.minimum(places, case_counts) - 1]
    return np.asarray(gained / best_possible)


def average_precision(hits: Floats, case_counts: Ints) -> Floats:
    """Return each list's average precision at every N.

    That is the sum of the precision at each hit, divided by the most hits possible: N or the list's
    number of held-out items, whichever is less.
    """
    places = _places(hits)
    precision_sums = (hits * hits.cumsum(axis=1) / places).cumsum(axis=1)
    return np.asarray(precision_sums / np.minimum(places, case_counts))


def any_hit(hits: Floats, case_counts: Ints) -> Floats:
    """Return, for each list and every N, 1 if its top N has a hit and 0 if not."""
    return np.maximum.accumulate(hits, axis=1)


def reciprocal_rank(hits: Floats, case_counts: Ints) -> Floats:
    """Return, for each list and every N, 1 / the place of its first hit, or 0 without one."""
    return np.maximum.accumulate(hits / _places(hits), axis=1)


@dataclass(frozen=True)
class RatingError(Mean):
    """The error over all held-out ratings: (mean of |prediction − rating|^power)^(1 / power).

    Attributes:
        power: 1 gives the MAE, and 2 the RMSE.
    """

    power: int

    family = "rating error"
    protocol = "sampled"  # Every study has this protocol.
    has_n = False
    needs_ratings = True
    sign = -1

    def sample(self, result: Result, inside: Bools) -> MetricRows | None:
        """Return a row with |error|^power for every held-out rating, whatever `inside` marks.

        Return None for a model that predicts no ratings.
        """
        if result.errors is None:
            return None
        distinct_users, user_numbers = np.unique(result.errors.users, return_inverse=True)
        powers = np.abs(result.errors.errors[:, None]) ** self.power
        return MetricRows(
            runs=result.errors.runs,
            users=user_numbers,
            user_count=len(distinct_users),
            totals=powers,
            weights=np.ones_like(powers),
        )

    def finish(self, means: Floats) -> Floats:
        """Return the root of the mean powers of the errors, which is in the ratings' own unit."""
        return means ** (1 / self.power)
